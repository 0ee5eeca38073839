//! The holidays that an SLA clock does not count.

use std::collections::BTreeMap;

use super::schedules::day_hours;
use crate::clock::{Duration, Timestamp};
use crate::model::{ClockState, SlaClock};
use crate::text::Language;
use crate::{tr, words};

const MOST_NAMED: usize = 8;

/// Names the holidays in the time that the clock has run, and will run until it is due. Each is a
/// day of the schedule that holds then.
pub(super) fn skipped_holidays(
    clock: &SlaClock,
    now: Timestamp,
    language: Language,
) -> Option<String> {
    let horizon = clock.figures.due.map_or(now, |due| due.max(now));
    let mut days = BTreeMap::new();
    for (stretch, end) in clock.spans(horizon) {
        let is_counted = stretch.state == ClockState::Running && end > stretch.from;
        let Some(terms) = stretch.terms.as_ref().filter(|_| is_counted) else { continue };
        let Some(schedule) = &terms.setup.schedule else { continue };
        let calendar = &terms.setup.calendar;
        let first = calendar.zone().local(stretch.from).date();
        let last = calendar.zone().local(end - Duration::millis(1)).date();
        for holiday in schedule.holidays(first, last) {
            days.insert(holiday.date, calendar);
        }
    }
    let mut names = Vec::new();
    for (date, calendar) in days.iter().take(MOST_NAMED) {
        let day = calendar.day(*date);
        let title = day.note.as_ref().map_or("", |note| note.get(language));
        let hours = if day.open.is_empty() {
            tr!(language, "skipped", "übersprungen")
        } else {
            day_hours(&day, calendar.zone(), language)
        };
        names.push(format!("{} {title} ({hours})", words::day(*date, language)));
    }
    if days.len() > MOST_NAMED {
        names.push(tr!(language, "and {} more", "und {} weitere", days.len() - MOST_NAMED));
    }
    (!names.is_empty()).then(|| names.join("; "))
}
