//! What a waiting timer's due time would be under today's config and zone rules.

use std::sync::Arc;

use super::calculate::{Read, calculate};
use super::{Resolution, after_pauses, earlier_answer, read};
use crate::Result;
use crate::calendar::{Schedule, Zone, tzdb_version};
use crate::clock::Timestamp;
use crate::model::{
    Catalog, Drift, Fields, Origin, Relative, Setup, Source, State, Timer, TimerSpec, zone_in_force,
};

/// Whether a timer like this was calculated with definitions that have changed since.
pub fn is_stale(spec: &TimerSpec, setup: &Setup, catalog: &Catalog) -> bool {
    let schedule_changed = setup.schedule.as_ref().is_some_and(|pinned| {
        catalog.schedule(pinned.name()).is_ok_and(|now| now.fingerprint() != pinned.fingerprint())
    });
    let relative_changed = match (&spec.source, &setup.relative) {
        (Source::Relative(name), Some(pinned)) => catalog
            .relatives
            .get(name)
            .is_some_and(|now| matches!(now, Relative::Days(_)) && now != pinned),
        _ => false,
    };
    schedule_changed || relative_changed || *setup.tzdb != *tzdb_version()
}

/// The zone in force once the timer has `schedule`, which may have gained or lost its own zone.
fn revised_zone(timer: &Timer, schedule: Option<&Schedule>) -> Zone {
    let old = &timer.setup;
    let has_no_own_zone = match timer.spec.zone {
        Origin::None => true,
        Origin::Workflow => {
            old.run_zone.is_none() && old.zone == zone_in_force(None, old.schedule.as_deref(), None)
        }
        Origin::Named(_) | Origin::Field(_) => false,
    };
    if has_no_own_zone { zone_in_force(None, schedule, old.run_zone) } else { old.zone }
}

/// The timer's setup with today's definitions. One that has left the config stays as it was.
pub(super) fn revised_setup(timer: &Timer, catalog: &Catalog) -> Setup {
    let Timer { spec, setup: old, .. } = timer;
    let schedule = old
        .schedule
        .as_ref()
        .map(|pinned| catalog.schedule(pinned.name()).unwrap_or(pinned).clone());
    let zone = revised_zone(timer, schedule.as_deref());
    let relative = match &spec.source {
        Source::Relative(name) => catalog.relatives.get(name).or(old.relative.as_ref()).cloned(),
        _ => None,
    };
    Setup { run_zone: old.run_zone, ..Setup::new(schedule, zone, relative) }
}

/// Resolves the timer with today's definitions, but with what it read from its record or script.
pub fn recalculated(timer: &Timer, catalog: &Catalog) -> Resolution {
    let spec = &timer.spec;
    let setup = revised_setup(timer, catalog);
    let reading = if let (Source::Field(_), Some(earlier)) = (&spec.source, timer.calculation) {
        Ok(match (earlier.local, earlier.working_days) {
            (Some(local), _) => Read::LocalDate(local, setup.zone),
            (None, Some(days)) => Read::WorkingDays(days),
            (None, None) => earlier.reading.into(),
        })
    } else {
        let served = timer.details.series.served;
        let answer = earlier_answer(timer.calculation);
        read(spec, &setup, timer.started, served, &Fields::default(), answer)
    };
    let calculation = reading.and_then(|read| {
        Ok(calculate(spec, &setup.calendar, timer.started, timer.details.carried, read)?)
    });
    Resolution { start: timer.started, setup: Arc::new(setup), calculation }
}

/// The due time that a recalculation would give, or why it would fail. It is None if the timer's
/// definitions have not changed, or if an operator rescheduled it.
pub fn revised_due(timer: &Timer, catalog: &Catalog) -> Option<Result<Timestamp>> {
    let is_counting = matches!(timer.state, State::Waiting | State::Paused);
    if !is_counting
        || timer.details.rescheduled.is_some()
        || !is_stale(&timer.spec, &timer.setup, catalog)
    {
        return None;
    }
    let Resolution { setup, calculation, .. } = recalculated(timer, catalog);
    Some(match calculation {
        Ok(new) => after_pauses(new.due, timer.details.pauses.spans(), &setup.calendar),
        Err(failure) => Err(failure.error),
    })
}

/// The move that a recalculation would make. A timer that an operator rescheduled has none.
pub fn drift(timer: &Timer, catalog: &Catalog) -> Option<Drift> {
    let new = revised_due(timer, catalog)?.ok()?;
    let old = timer.due.filter(|old| *old != new)?;
    let schedule = timer.setup.schedule_name().map(str::to_owned);
    Some(Drift { timer: timer.id, name: timer.name.clone(), schedule, old, new })
}
