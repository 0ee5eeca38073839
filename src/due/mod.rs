//! From a timer's definition to its due time. Pure: scripts are run by the caller.

mod revise;

use std::sync::Arc;

use chrono::NaiveDateTime;

pub use revise::{drift, is_stale, recalculated};

use crate::calendar::{Calendar, DateInput, Schedule, TimeValue, Zone};
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Catalog, Fault, Fields, Origin, Pause, Reading, Reckoning, Relative, Run, Setup, Source,
    TimerSpec, zone_in_force,
};
use crate::text::{excerpt, nearest};
use crate::{Error, Result, text};

/// What a due time depends on, besides the definition and the start.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub catalog: &'a Catalog,
    pub record: &'a Fields,
    pub run: Option<&'a Run>,
    /// The definitions that the timer has pinned; they win over the catalog's of the same name.
    pub pinned: Option<&'a Setup>,
}

/// A script that the caller is asked to run, with its clock at `start`.
pub struct ScriptCall<'a> {
    pub source: &'a str,
    /// Whether it is a relative duration's, which gives a date.
    pub is_relative: bool,
    pub start: Timestamp,
    pub setup: &'a Setup,
}

pub struct Resolution {
    pub start: Timestamp,
    /// After a failure, as much of it as could be found.
    pub setup: Arc<Setup>,
    pub reckoning: Result<Reckoning, Failure>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The options or the config.
    Definition,
    EmptyField,
    UnreadableField,
    Script {
        line: Option<u32>,
    },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { cause: Cause::Definition, error }
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self {
            cause: Cause::Script { line: fault.line },
            error: Error::invalid(fault.message).at("script"),
        }
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        let line = if let Cause::Script { line } = failure.cause { line } else { None };
        Self { message: failure.error.message, line }
    }
}

/// The one way to a due time: for previews, new timers, workflow steps and recalculation.
pub fn resolve(
    spec: &TimerSpec,
    start: DateInput,
    inputs: Inputs,
    script: impl FnOnce(ScriptCall) -> Result<Reading, Fault>,
) -> Resolution {
    let (schedule, zone, relative) =
        (schedule(spec, inputs), zone(spec, inputs), relative(spec, inputs));
    let found = schedule.clone().ok().flatten();
    let in_force = zone_in_force(zone.clone().ok().flatten(), found.as_deref());
    let setup = Setup::new(found, in_force, relative.clone().ok().flatten());
    let start = start.in_zone(in_force);
    let reckoning = relative.and(schedule).and(zone).and_then(|_| {
        let (reading, local) = read(spec, &setup, start, inputs.record, script)?;
        Ok(reckon(spec, &setup.calendar, start, reading, local)?)
    });
    Resolution { start, setup: Arc::new(setup), reckoning }
}

/// Whether [`resolve`] will call for a script.
pub fn needs_script(spec: &TimerSpec, catalog: &Catalog) -> bool {
    match &spec.source {
        Source::Script(_) => true,
        Source::Relative(name) => catalog.is_scripted(name),
        _ => false,
    }
}

/// For [`resolve`]: the answer that the script gave before. A script runs once for each start.
pub fn earlier_answer(
    reckoning: Option<Reckoning>,
) -> impl FnOnce(ScriptCall) -> Result<Reading, Fault> {
    move |_| {
        let message = || {
            text!("The script has not given an answer.", "Das Skript hat keine Antwort geliefert.")
        };
        reckoning.map(|it| it.reading).ok_or_else(|| Fault { message: message(), line: None })
    }
}

/// `due`, later by the pauses that have ended, counted as the timer counts.
pub fn after_pauses(due: Timestamp, pauses: &[Pause], calendar: &Calendar) -> Result<Timestamp> {
    let ended = pauses.iter().filter_map(|pause| Some(calendar.between(pause.from, pause.to?)));
    match ended.fold(Duration::ZERO, |sum, paused| sum + paused.max(Duration::ZERO)) {
        Duration::ZERO => Ok(due),
        paused => calendar.add(due, paused),
    }
}

fn schedule(spec: &TimerSpec, inputs: Inputs) -> Result<Option<Arc<Schedule>>, Failure> {
    let pinned = inputs.pinned.and_then(|setup| setup.schedule.as_ref());
    let by_name = |name: &str| match (inputs.catalog.schedule(name), pinned) {
        (Ok(found), Some(pinned)) if found.name() == pinned.name() => Ok(pinned.clone()),
        (Err(_), Some(pinned)) if pinned.name().eq_ignore_ascii_case(name) => Ok(pinned.clone()),
        (found, _) => found.cloned(),
    };
    Ok(match &spec.schedule {
        Origin::None => None,
        Origin::Workflow => pinned.or(run_for("schedule", inputs)?.schedule.as_ref()).cloned(),
        Origin::Named(name) => Some(by_name(name).map_err(|error| error.at("schedule"))?),
        Origin::Field(path) => Some(field(inputs.record, path, "schedule_field", by_name)?),
    })
}

fn zone(spec: &TimerSpec, inputs: Inputs) -> Result<Option<Zone>, Failure> {
    Ok(match &spec.zone {
        Origin::None => None,
        Origin::Workflow => run_for("zone", inputs)?.zone,
        Origin::Named(zone) => Some(*zone),
        Origin::Field(path) => Some(field(inputs.record, path, "zone_field", Zone::parse)?),
    })
}

fn relative(spec: &TimerSpec, inputs: Inputs) -> Result<Option<Relative>, Failure> {
    let Source::Relative(name) = &spec.source else { return Ok(None) };
    let relative = match inputs.pinned.and_then(|setup| setup.relative.as_ref()) {
        Some(pinned) => pinned,
        None => inputs.catalog.relative(name).map_err(|error| error.at("relative"))?,
    };
    Ok(Some(relative.clone()))
}

fn run_for<'a>(option: &str, inputs: Inputs<'a>) -> Result<&'a Run> {
    inputs.run.ok_or_else(|| {
        let message = text!(
            "\"{option}\" can be the workflow's only for a timer in a workflow run.",
            "„{option}“ kann nur bei einem Timer in einem Workflow-Lauf vom Workflow kommen."
        );
        Error::invalid(message).at(option)
    })
}

/// Reads the field at `path`, which `option` names.
fn field<T>(
    record: &Fields,
    path: &str,
    option: &str,
    parse: impl FnOnce(&str) -> Result<T>,
) -> Result<T, Failure> {
    let Some(value) = record.text(path) else {
        let shown = excerpt(path);
        let mut message = text!(
            "The record has no value in the field \"{shown}\".",
            "Der Datensatz hat keinen Wert im Feld „{shown}“."
        );
        let others =
            record.leaves().into_iter().map(|(other, _)| other).filter(|other| other != path);
        if let Some(other) = nearest(path, others).filter(|_| record.get(path).is_none()) {
            message = message.then(&text!("Did you mean \"{other}\"?", "Meinten Sie „{other}“?"));
        }
        return Err(Failure {
            cause: Cause::EmptyField,
            error: Error::invalid(message).at(option),
        });
    };
    parse(value.trim()).map_err(|error| Failure {
        cause: Cause::UnreadableField,
        error: error.within(text!("Field \"{}\":", "Feld „{}“:", excerpt(path))).at(option),
    })
}

fn read(
    spec: &TimerSpec,
    setup: &Setup,
    start: Timestamp,
    record: &Fields,
    script: impl FnOnce(ScriptCall) -> Result<Reading, Fault>,
) -> Result<(Reading, Option<NaiveDateTime>), Failure> {
    let reading = match (&spec.source, &setup.relative) {
        (Source::Duration(duration), _) => Reading::Duration(*duration),
        (Source::At(date), _) => Reading::Date(date.in_zone(setup.zone)),
        (Source::Field(path), _) => match field(record, path, "field", TimeValue::parse)? {
            TimeValue::Duration(duration) => Reading::Duration(duration),
            TimeValue::Date(DateInput::Exact(instant)) => Reading::Date(instant),
            TimeValue::Date(DateInput::Local(local)) => {
                return Ok((Reading::Date(setup.zone.instant(local)), Some(local)));
            }
        },
        (Source::Relative(_), Some(Relative::Days(days))) => Reading::Date(
            days.target(start, &setup.calendar).map_err(|error| error.at("relative"))?,
        ),
        (Source::Relative(_), Some(Relative::Script(source))) => {
            script(ScriptCall { source, is_relative: true, start, setup })?
        }
        (Source::Script(source) | Source::Relative(source), _) => {
            script(ScriptCall { source, is_relative: false, start, setup })?
        }
    };
    Ok((reading, None))
}

fn reckon(
    spec: &TimerSpec,
    calendar: &Calendar,
    start: Timestamp,
    reading: Reading,
    local: Option<NaiveDateTime>,
) -> Result<Reckoning> {
    let at_source = |error: Error| error.at(spec.source.kind().name());
    let whole = match reading {
        Reading::Duration(duration) => duration,
        Reading::Date(date) => {
            if date > start {
                calendar.check_coverage(date).map_err(at_source)?;
            }
            calendar.between(start, date)
        }
    };
    let amount = spec.wait.apply(whole);
    let due = match reading {
        Reading::Date(date) if date > start && amount == whole => {
            let is_closing_time = calendar.is_open(date - Duration(1));
            let stands = is_closing_time || matches!(spec.source, Source::Relative(_));
            if stands { Ok(date) } else { calendar.next_open(date) }
        }
        _ if amount <= Duration::ZERO => Ok(start),
        _ => calendar.add(start, amount),
    };
    Ok(Reckoning { reading, local, whole, amount, due: due.map_err(at_source)? })
}
