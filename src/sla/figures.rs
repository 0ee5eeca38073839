//! The time that a clock has used, its breach, and when its alerts are due.

use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Alert, ClockFigures, ClockState, Fault, Percent, SlaClock, Stretch, Terms};

/// Counts as far as it can. The fault tells of a time that the schedule's holidays do not cover.
pub fn count(stretches: &[Stretch], at_risk: Percent) -> (ClockFigures, Option<Fault>) {
    let mut figures = ClockFigures::default();
    for (index, stretch) in stretches.iter().enumerate() {
        let Some(terms) = &stretch.terms else { break };
        let end = stretches.get(index + 1).map(|next| next.from);
        let is_last_to_count = stretches[index + 1..].iter().all(|it| it.state.has_ended());
        if let Err(error) = add_stretch(&mut figures, stretch, terms, end, is_last_to_count) {
            return (figures, Some(error.into()));
        }
        if end.is_none() && stretch.state == ClockState::Running && !figures.was_breached {
            figures.at_risk =
                when_used(stretch, terms, figures.used, at_risk.of(terms.allowed)).ok();
        }
    }
    (figures, None)
}

/// `end` is None for the present stretch.
fn add_stretch(
    figures: &mut ClockFigures,
    stretch: &Stretch,
    terms: &Terms,
    end: Option<Timestamp>,
    is_last_to_count: bool,
) -> Result<()> {
    if stretch.state.has_ended() {
        return Ok(());
    }
    if !figures.was_breached {
        // A new target may be less than the time used.
        figures.was_breached = figures.used > terms.allowed;
        figures.due = figures.was_breached.then_some(stretch.from);
    }
    let counted = end.map_or(Duration::ZERO, |end| stretch.working_time(end));
    if stretch.state == ClockState::Paused {
        figures.paused += counted;
        return Ok(());
    }
    if let Some(end) = end {
        terms.setup.calendar.check_coverage(stretch.from)?;
        terms.setup.calendar.check_coverage(end)?;
    }
    let is_used_up = figures.used + counted >= terms.allowed;
    if !figures.was_breached && (is_used_up || is_last_to_count) {
        let due = when_used(stretch, terms, figures.used, terms.allowed);
        // A clock that ended in time is met, even if its due time lay beyond the known holidays.
        figures.due = if is_used_up || end.is_none() { Some(due?) } else { due.ok() };
        figures.was_breached = is_used_up && end > figures.due;
    }
    figures.used += counted;
    Ok(())
}

/// The instant at which a running stretch brings the time used from `used` to `wanted`.
fn when_used(
    stretch: &Stretch,
    terms: &Terms,
    used: Duration,
    wanted: Duration,
) -> Result<Timestamp> {
    terms.setup.calendar.add(stretch.from, (wanted - used).max(Duration::ZERO))
}

/// When the clock reaches an alert's percentage. Returns None if it is paused before that, and
/// the beginning of the present stretch if it had reached it by then.
fn time_of(clock: &SlaClock, percent: Percent) -> Option<Timestamp> {
    let stretch = clock.present();
    let terms = stretch.terms.as_ref()?;
    let wanted = percent.of(terms.allowed);
    if stretch.state != ClockState::Running && clock.figures.used < wanted {
        return None;
    }
    when_used(stretch, terms, clock.figures.used, wanted).ok()
}

/// The percentages that the clock has yet to send, in rising order.
fn unsent<'a>(
    clock: &SlaClock,
    alerts: &'a [Alert],
) -> impl DoubleEndedIterator<Item = Percent> + use<'a> {
    let highest = clock.past_alerts.iter().map(|alert| alert.percent).max();
    alerts.iter().map(|alert| alert.percent).filter(move |percent| Some(*percent) > highest)
}

/// The highest unsent alert that a live clock has reached by `now`, and when it did.
pub fn passed_alert(
    clock: &SlaClock,
    alerts: &[Alert],
    now: Timestamp,
) -> Option<(Percent, Timestamp)> {
    if clock.fault.is_some() || clock.state().has_ended() {
        return None;
    }
    let timed =
        unsent(clock, alerts).filter_map(|percent| Some((percent, time_of(clock, percent)?)));
    timed.rev().find(|(_, at)| *at <= now)
}

/// The highest alert that an ended clock had reached and held back for a higher one, which it then
/// did not reach. That happens when it catches up after downtime.
pub fn held_back_alert(clock: &SlaClock, alerts: &[Alert]) -> Option<Percent> {
    if clock.fault.is_some() || !clock.state().has_ended() {
        return None;
    }
    let awaited = clock.next_alert?.percent;
    unsent(clock, alerts).rfind(|percent| *percent < awaited && time_of(clock, *percent).is_some())
}

/// The alert that a live clock sends next, and when. The time is None while the clock is paused or
/// stuck. Of several that have passed, only the highest is sent.
pub fn next_alert(
    clock: &SlaClock,
    alerts: &[Alert],
    now: Timestamp,
) -> Option<(Percent, Option<Timestamp>)> {
    if clock.state().has_ended() {
        return None;
    }
    if let Some((percent, _)) = passed_alert(clock, alerts, now) {
        return Some((percent, Some(now)));
    }
    let percent = unsent(clock, alerts).next()?;
    Some((percent, if clock.fault.is_some() { None } else { time_of(clock, percent) }))
}
