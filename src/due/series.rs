//! How a series begins, and where it goes on after its timer.

use std::sync::Arc;

use chrono::{NaiveDate, Timelike};

use super::calculate::{Read, calculate};
use super::revise::{is_stale, revised_setup};
use super::{Failure, Inputs, Resolution, ambiguous_date, find_setup};
use crate::calendar::{DateInput, Repeat, TimeOfDay};
use crate::clock::Timestamp;
use crate::model::{Catalog, Fields, Series, Setup, Source, Timer, TimerSpec};
use crate::{Error, Result, text};

/// Gives a series what only the config and its start can tell. `old` is the timer that it replaces.
pub fn complete_series(
    spec: &mut TimerSpec,
    start: &mut DateInput,
    inputs: &mut Inputs,
    old: Option<&Timer>,
    now: Timestamp,
) -> Result<()> {
    let Some(mut series) = spec.series().map(|series| Series::clone(series)) else {
        return Ok(());
    };
    if inputs.run.is_some() {
        let message = text!(
            "A timer in a workflow run cannot repeat.",
            "Ein Timer in einem Workflow-Lauf kann sich nicht wiederholen."
        );
        return Err(Error::invalid(message).at(spec.source.kind().into_str()));
    }
    if let Some(name) = &mut series.workflow {
        let workflow = inputs.catalog.workflow(name).map_err(|error| error.at("workflow"))?;
        name.clone_from(&workflow.name);
    }
    let (setup, _) = find_setup(spec, *inputs);
    let zone = setup.zone;
    if let Repeat::WorkingDays { time: time @ None, .. } = &mut series.repeat {
        let of_start = zone.local(start.in_zone(zone)).time();
        *time = of_start.with_nanosecond(0).map(TimeOfDay::At);
    }
    if let Some(old) = old {
        let earlier = old.details.series.earlier;
        if series.times.is_some_and(|times| u64::from(times) <= earlier) {
            let message = text!(
                "The series has had {earlier} occurrences already. Cancel it to end it.",
                "Die Serie hatte schon {earlier} Termine. Stornieren Sie sie, um sie zu beenden."
            );
            return Err(Error::invalid(message).at("times"));
        }
        let earliest = earliest_start(old, &series, &setup, now);
        if start.in_zone(zone) < earliest {
            *start = DateInput::Exact(earliest);
        }
        inputs.served = still_served(old, &series.repeat);
    }
    spec.source = Source::Series(Arc::new(series));
    Ok(())
}

/// A changed rule makes up for no occurrence that it would have had, and brings back none that was
/// skipped or fired early.
fn earliest_start(old: &Timer, series: &Series, setup: &Setup, now: Timestamp) -> Timestamp {
    let has_same_rule = old.spec.series().is_some_and(|it| it.repeat == series.repeat);
    let is_first = old.details.series.earlier == 0;
    let start = if !has_same_rule {
        old.started.max(now)
    } else if setup.counts_like(&old.setup) {
        old.started
    } else {
        start_in_new_setup(old, setup, now)
    };
    // A start that lies ahead is the user's own, and may be moved.
    if is_first { start.min(now) } else { start }
}

/// Where a waiting timer's series goes on from once it has `setup`. Of the occurrences that would
/// have passed in that, it owes only the one for which the timer stands.
pub fn start_in_new_setup(timer: &Timer, setup: &Setup, now: Timestamp) -> Timestamp {
    let (Some(series), Some(planned)) = (timer.spec.series(), timer.calculation) else {
        return timer.started;
    };
    let old = series.occurrences(&timer.setup.calendar, timer.setup.zone, None);
    let new = series.occurrences(&setup.calendar, setup.zone, timer.details.series.served);
    let (passed, last) = new.count(timer.started, now, u64::MAX);
    if passed == 0 {
        timer.started
    } else if new.is_daily_at_most()
        && new.last_date_served(last) == old.last_date_served(planned.due)
    {
        new.count(timer.started, now, passed - 1).1
    } else if new.is_daily_at_most() {
        last
    } else {
        now
    }
}

/// A month that has had its occurrence has none at a new time. To a daily rule, only that day has.
fn still_served(old: &Timer, new: &Repeat) -> Option<NaiveDate> {
    let served = old.details.series.served?;
    let is_alike = match (&old.spec.series()?.repeat, new) {
        (Repeat::Cycle { cycle: old, .. }, Repeat::Cycle { cycle: new, .. }) => old == new,
        (Repeat::Cron { .. }, Repeat::Cron { .. }) => true,
        _ => false,
    };
    Some(if is_alike { served } else { served.min(old.setup.zone.local(old.started).date()) })
}

/// Refuses a series with days or times from someone who is not on UTC and has named no zone.
pub fn check_series_has_zone(spec: &TimerSpec) -> Result<()> {
    let Some(series) = spec.series() else { return Ok(()) };
    match (&series.repeat, series.until) {
        (Repeat::Interval(_), Some(DateInput::Local(local))) => {
            Err(ambiguous_date(local).at("until"))
        }
        (Repeat::Interval(_), _) => Ok(()),
        _ => {
            let message = text!(
                "The days and times of the series could be this machine's or GMT's. Choose a time zone (--zone).",
                "Tage und Uhrzeiten der Serie können Ortszeit oder GMT sein. Wählen Sie eine Zeitzone (--zone)."
            );
            Err(Error::invalid(message).at(spec.source.kind().into_str()))
        }
    }
}

/// What follows the occurrence that a timer stands for.
#[derive(Clone)]
pub struct Following {
    /// How many occurrences are passed over.
    pub passed: u64,
    /// The last date that they and the timer stand for.
    pub served: Option<NaiveDate>,
    /// The next timer's figures. It is None if the series ends.
    pub next: Option<Resolution>,
}

/// Finds the first occurrence after the timer's own that is later than `pass_until`. Like any new
/// timer, it takes today's schedule and reads today's record.
pub fn following(
    timer: &Timer,
    series: &Series,
    catalog: &Catalog,
    record: &Fields,
    pass_until: Timestamp,
) -> Following {
    let spec = &timer.spec;
    let mut setup = timer.setup.clone();
    if is_stale(spec, &setup, catalog) {
        setup = Arc::new(revised_setup(timer, catalog));
    }
    let mut failure = None;
    if spec.reads_record() {
        let inputs = Inputs { pinned: Some(&setup), ..Inputs::new(catalog, record, None) };
        let (found, cause) = find_setup(spec, inputs);
        setup = Arc::new(found);
        failure = cause;
    }
    let left = series.left_after(&timer.details.series);
    let own = timer.calculation.map_or(timer.started, |calculation| calculation.due);
    let as_planned = series.occurrences(&timer.setup.calendar, timer.setup.zone, None);
    let served = timer.calculation.and_then(|_| as_planned.last_date_served(own));
    let mut occurrences =
        series.occurrences(&setup.calendar, setup.zone, served.max(timer.details.series.served));
    let (passed, start) =
        if failure.is_some() { (0, own) } else { occurrences.count(own, pass_until, left) };
    if passed > 0 {
        occurrences.served = occurrences.last_date_served(start);
    }
    let served = occurrences.served;
    if passed >= left {
        return Following { passed, served, next: None };
    }
    let next = match failure {
        Some(failure) => Some(Err(failure)),
        None => occurrences.next(start).map_err(Failure::from).transpose(),
    };
    let calculation =
        next.map(|next| Ok(calculate(spec, &setup.calendar, start, None, Read::Date(next?))?));
    let next = calculation.map(|calculation| Resolution { start, setup, calculation });
    Following { passed, served, next }
}
