//! What a waiting timer's due time would be under today's config and zone rules.

use std::sync::Arc;

use super::{Resolution, after_pauses, earlier_answer, read, reckon};
use crate::calendar::tzdb_version;
use crate::model::{
    Catalog, Drift, Fields, Origin, Reading, Relative, Setup, Source, State, Timer, zone_in_force,
};

/// Whether a timer with this setup may have been reckoned by definitions that have changed since.
pub fn is_stale(setup: &Setup, catalog: &Catalog) -> bool {
    let schedule_changed = setup.schedule.as_ref().is_some_and(|pinned| {
        catalog.schedule(pinned.name()).is_ok_and(|now| now.fingerprint() != pinned.fingerprint())
    });
    let relative_changed = setup.relative.as_ref().is_some_and(|pinned| {
        matches!(pinned, Relative::Days(_))
            && !catalog.relatives.iter().any(|(_, now)| now == pinned)
    });
    schedule_changed || relative_changed || *setup.tzdb != *tzdb_version()
}

/// The timer with today's definitions, but with what it read from its record or script. A
/// definition that has left the config stays as it was.
pub fn recalculated(timer: &Timer, catalog: &Catalog) -> Resolution {
    let (spec, old) = (&timer.spec, &timer.setup);
    let schedule = old
        .schedule
        .as_ref()
        .map(|pinned| catalog.schedule(pinned.name()).unwrap_or(pinned).clone());
    let zone = match (&spec.zone, &schedule) {
        (Origin::None, Some(schedule)) => zone_in_force(None, Some(schedule)),
        _ => old.zone,
    };
    let relative = match &spec.source {
        Source::Relative(name) => catalog.relatives.get(name).or(old.relative.as_ref()).cloned(),
        _ => None,
    };
    let setup = Setup::new(schedule, zone, relative);
    let reading = match (&spec.source, timer.reckoning) {
        (Source::Field(_), Some(earlier)) => {
            let anew = earlier.local.map(|local| Reading::Date(zone.instant(local)));
            Ok((anew.unwrap_or(earlier.reading), earlier.local))
        }
        _ => read(spec, &setup, timer.started, &Fields::default(), earlier_answer(timer.reckoning)),
    };
    let reckoning = reading.and_then(|(reading, local)| {
        Ok(reckon(spec, &setup.calendar, timer.started, reading, local)?)
    });
    Resolution { start: timer.started, setup: Arc::new(setup), reckoning }
}

/// The move that a recalculation would make. A timer that an operator rescheduled has none.
pub fn drift(timer: &Timer, catalog: &Catalog) -> Option<Drift> {
    let is_counting = matches!(timer.state, State::Waiting | State::Paused);
    if !is_counting || timer.extras.rescheduled.is_some() || !is_stale(&timer.setup, catalog) {
        return None;
    }
    let Resolution { setup, reckoning, .. } = recalculated(timer, catalog);
    let new = after_pauses(reckoning.ok()?.due, &timer.extras.pauses, &setup.calendar).ok()?;
    let old = timer.due.filter(|old| *old != new)?;
    let schedule = timer.setup.schedule_name().map(str::to_owned);
    Some(Drift { timer: timer.id, name: timer.name.clone(), schedule, old, new })
}
