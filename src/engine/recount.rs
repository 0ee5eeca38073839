//! What a timer keeps of its past when its date, its schedule or its zone changes.

use crate::calendar::Calendar;
use crate::clock::Timestamp;
use crate::due::{self, Inputs, Resolution};
use crate::model::{Calculation, FieldChange, Reading, Run, Source, Timer, TimerSpec};

fn has_date(calculation: Option<&Calculation>) -> bool {
    calculation.is_some_and(|calculation| matches!(calculation.reading, Reading::Date(_)))
}

/// Forgets the time paused so far, because the timer has a new due date.
pub fn restart_pauses(timer: &mut Timer, at: Timestamp) {
    let from = at.max(timer.counts_from());
    timer.details.pauses.restart(from);
}

/// A new date supersedes all that was counted and paused before it. A new duration does not.
pub fn note_new_reading(timer: &mut Timer, resolution: &Resolution, at: Timestamp) {
    let new = resolution.calculation.as_ref().ok();
    let is_same = timer.calculation.map(|old| old.reading) == new.map(|new| new.reading);
    if has_date(new) && !is_same && timer.details.rescheduled.is_none() {
        timer.details.carried = None;
        restart_pauses(timer, at);
    }
}

/// Keeps the time that a timer has used of its duration, before it gets another schedule or zone.
pub fn carry_time_used(timer: &mut Timer, at: Timestamp) {
    if !counts_to_date(timer, timer.calculation.as_ref()) {
        let setup = timer.setup.clone();
        carry(timer, &setup.calendar, at);
    }
}

/// Keeps the time used of a timer that has no due time, and whose setup may be incomplete or old.
/// `inputs` has the record after `changes`.
pub fn carry_time_used_in_error(
    timer: &mut Timer,
    inputs: Inputs,
    changes: &[FieldChange],
    at: Timestamp,
) {
    if !timer.spec.follow || counts_to_date(timer, timer.calculation.as_ref()) {
        return;
    }
    let mut record = inputs.record.clone();
    record.undo(changes);
    let before = Inputs { record: &record, pinned: Some(&timer.setup), ..inputs };
    if let Some(calendar) = calendar_ended_by(changes, &timer.spec, before) {
        carry(timer, &calendar, at);
    }
}

fn counts_to_date(timer: &Timer, calculation: Option<&Calculation>) -> bool {
    matches!(timer.spec.source, Source::At(_) | Source::Relative(_) | Source::Series(_))
        || has_date(calculation)
}

/// The calendar that held `before` the changes, if they concern it. While the record named no
/// usable schedule there is none, so that time counts in the next one.
fn calendar_ended_by(
    changes: &[FieldChange],
    spec: &TimerSpec,
    before: Inputs,
) -> Option<Calendar> {
    let is_changed = |path| changes.iter().any(|change| change.touches(path));
    if !spec.calendar_fields().any(is_changed) {
        return None;
    }
    match due::find_setup(spec, before) {
        (setup, None) => Some(setup.calendar),
        (_, Some(_)) => None,
    }
}

/// Adds what `calendar` counts up to `until` to the time used.
fn carry(timer: &mut Timer, calendar: &Calendar, until: Timestamp) {
    let details = &mut timer.details;
    let pauses = details.pauses.spans();
    let carried = due::carry(timer.started, details.carried, calendar, pauses, until);
    details.pauses.forget_before(carried.at);
    details.carried = Some(carried);
}

/// A new timer that starts in the past was paused whenever its run was, since its date was last set.
pub fn inherit_pauses(timer: &mut Timer, run: &Run, resolution: &Resolution) {
    let mut from = resolution.start;
    if has_date(resolution.calculation.as_ref().ok())
        && let Some(set) =
            timer.spec.source_field().and_then(|path| run.progress.date_changes.get(path))
    {
        from = from.max(*set);
    }
    timer.details.pauses = run.progress.pauses.ended_after(from);
}

/// A new timer that counts a duration from its run's start has used time in each schedule that
/// the record named since. Tells whether there was any but the present one.
pub fn inherit_time_used(timer: &mut Timer, inputs: Inputs, resolution: &Resolution) -> bool {
    let Some(run) = inputs.run else { return false };
    if !timer.spec.from_run {
        return false;
    }
    let schedule_changes = &run.progress.schedule_changes;
    if schedule_changes.is_empty() || counts_to_date(timer, resolution.calculation.as_ref().ok()) {
        return false;
    }
    // The calendars before each change, found by undoing the changes from the latest.
    let mut record = inputs.record.clone();
    let mut earlier = Vec::new();
    for change in schedule_changes.iter().rev() {
        record.undo(&change.changes);
        let before = Inputs { record: &record, ..inputs };
        if let Some(calendar) = calendar_ended_by(&change.changes, &timer.spec, before) {
            earlier.push((change.at, calendar));
        }
    }
    for (until, calendar) in earlier.iter().rev() {
        carry(timer, calendar, *until);
    }
    !earlier.is_empty()
}
