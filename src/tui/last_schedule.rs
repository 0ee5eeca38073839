//! Finds the schedule that the user last gave a timer. The store is its only memory.

use crate::Result;
use crate::model::{Cursor, Filter, FilterKey, Origin, Page, Sort, SortKey, Test, Timer};
use crate::service::Service;

/// The console starts after this search, so it reads no more than this many pages of the newest timers.
const MOST_PAGES: usize = 10;
const PAGE_LENGTH: usize = 200;
/// Each look at who made a timer is a read of its own.
const MOST_CANDIDATES: usize = 50;

/// Returns the schedule of the user's newest timer, or None if that has none or is long ago.
pub fn find(service: &Service) -> Result<Option<String>> {
    let sort = Sort { descending: true, ..Sort::by(SortKey::Id) };
    let mut page = Page::First;
    let mut candidates_left = MOST_CANDIDATES;
    for _ in 0..MOST_PAGES {
        let timers = service.timers(&Filter::default(), sort, &page, PAGE_LENGTH)?;
        for timer in timers.iter().filter(|timer| tells_of_a_choice(timer)) {
            if is_users(service, timer)? {
                return Ok(timer.setup.schedule_name().map(str::to_owned));
            }
            candidates_left -= 1;
            if candidates_left == 0 {
                return Ok(None);
            }
        }
        let Some(last) = timers.last() else { break };
        page = Page::After(Cursor::of(last, sort));
    }
    Ok(None)
}

/// Nobody chose the schedule of a workflow's timer, an SLA's alert or a series' later occurrence.
pub fn tells_of_a_choice(timer: &Timer) -> bool {
    timer.run.is_none()
        && timer.details.clock.is_none()
        && timer.details.series.first.is_none()
        && matches!(timer.spec.schedule, Origin::None | Origin::Named(_))
}

fn is_users(service: &Service, timer: &Timer) -> Result<bool> {
    let history = Filter::of(Test::Number(FilterKey::Timer, vec![timer.id]));
    let created = service.events(&history, &Page::First, 1)?;
    Ok(created.first().is_some_and(|event| user_of(&event.actor) == user_of(service.actor_name())))
}

/// `ana (cli)` and `ana (console)` are one person.
fn user_of(actor: &str) -> &str {
    actor.rsplit_once(" (").map_or(actor, |(user, _)| user)
}
