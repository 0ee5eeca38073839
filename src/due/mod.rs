//! From a timer's definition to its due time. Pure: scripts are run by the caller.

mod calculate;
mod new_time;
mod revise;
mod series;

use std::sync::Arc;

use chrono::{NaiveDate, NaiveDateTime};

pub use new_time::new_time;
pub use revise::{drift, is_stale, recalculated, revised_due};
pub use series::{
    Following, check_series_has_zone, complete_series, following, start_in_new_setup,
};

use calculate::{Read, calculate};

use crate::calendar::{
    Calendar, DateInput, Schedule, TimeValue, Zone, parse_working_days, tzdb_version,
};
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Calculation, Carried, Catalog, Fault, Fields, Origin, Pause, Reading, Relative, Run, Setup,
    Source, Timer, TimerSpec, zone_in_force,
};
use crate::text::{excerpt, fold_case};
use crate::{Error, Result, text};

/// What a due time depends on, besides the definition and the start.
#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub catalog: &'a Catalog,
    pub record: &'a Fields,
    pub run: Option<&'a Run>,
    /// The definitions that the timer has pinned. They win over its run's and the catalog's.
    pub pinned: Option<&'a Setup>,
    pub carried: Option<Carried>,
    /// The last date that the earlier occurrences of its series stood for.
    pub served: Option<NaiveDate>,
}

impl<'a> Inputs<'a> {
    /// Makes the inputs of a timer that has pinned and counted nothing yet.
    pub fn new(catalog: &'a Catalog, record: &'a Fields, run: Option<&'a Run>) -> Self {
        Self { catalog, record, run, pinned: None, carried: None, served: None }
    }

    /// Adds what the timer has counted so far.
    #[must_use]
    pub fn going_on_from(self, timer: &Timer) -> Self {
        Self { carried: timer.details.carried, served: timer.details.series.served, ..self }
    }
}

/// A script that the caller is asked to run, with its clock at `start`.
pub struct ScriptCall<'a> {
    pub source: &'a str,
    /// Whether it is a relative duration's, which gives a date.
    pub is_relative: bool,
    pub start: Timestamp,
    pub setup: &'a Setup,
}

#[derive(Clone)]
pub struct Resolution {
    pub start: Timestamp,
    /// After a failure, as much of it as could be found.
    pub setup: Arc<Setup>,
    pub calculation: Result<Calculation, Failure>,
}

impl Resolution {
    /// Whether its schedule, zone and relative duration were found, and its script gave no answer.
    pub fn lacks_only_its_script(&self) -> bool {
        matches!(self.calculation, Err(Failure { cause: Cause::Script { .. }, .. }))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub cause: Cause,
    pub error: Error,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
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
    let (setup, failure) = find_setup(spec, inputs);
    let start = start.in_zone(setup.zone);
    let calculation = match failure.or_else(|| missing_workflow(spec, inputs.catalog)) {
        Some(failure) => Err(failure),
        None => read(spec, &setup, start, inputs.served, inputs.record, script)
            .and_then(|read| Ok(calculate(spec, &setup.calendar, start, inputs.carried, read)?)),
    };
    Resolution { start, setup: Arc::new(setup), calculation }
}

/// A series whose workflow is gone would fail again when it fires, so a retry must not pass.
fn missing_workflow(spec: &TimerSpec, catalog: &Catalog) -> Option<Failure> {
    let error = catalog.workflow(spec.series()?.workflow.as_deref()?).err()?;
    Some(error.at("workflow").into())
}

/// Resolves a timer again from `record`, in the setup that it has. Returns None if it has no
/// figures yet, or if that setup is from other zone rules.
pub fn resolve_in_own_setup(timer: &Timer, record: &Fields) -> Option<Resolution> {
    if timer.calculation.is_none() || *timer.setup.tzdb != *tzdb_version() {
        return None;
    }
    let Timer { spec, setup, started: start, .. } = timer;
    let served = timer.details.series.served;
    let reading = read(spec, setup, *start, served, record, earlier_answer(timer.calculation));
    let calculation = reading.and_then(|read| {
        Ok(calculate(spec, &setup.calendar, *start, timer.details.carried, read)?)
    });
    Some(Resolution { start: *start, setup: setup.clone(), calculation })
}

/// Finds as much of the setup as it can, and returns it with the first failure.
pub fn find_setup(spec: &TimerSpec, inputs: Inputs) -> (Setup, Option<Failure>) {
    let mut failure = None;
    let relative = or_note(relative(spec, inputs), &mut failure);
    let schedule = or_note(schedule(spec, inputs), &mut failure);
    let own_zone = or_note(zone(spec, inputs), &mut failure);
    let run_zone = inputs.run.and_then(|run| run.zone);
    let in_force = match inputs.pinned {
        Some(pinned) if keeps_zone(spec, pinned, schedule.as_deref()) => pinned.zone,
        _ => zone_in_force(own_zone, schedule.as_deref(), run_zone),
    };
    (Setup { run_zone, ..Setup::new(schedule, in_force, relative) }, failure)
}

/// Keeps the first failure in `first`, so that the search can go on.
fn or_note<T>(found: Result<Option<T>, Failure>, first: &mut Option<Failure>) -> Option<T> {
    found.unwrap_or_else(|failure| {
        first.get_or_insert(failure);
        None
    })
}

/// A timer keeps the zone that it started with, unless a field names another zone or schedule.
fn keeps_zone(spec: &TimerSpec, pinned: &Setup, schedule: Option<&Schedule>) -> bool {
    spec.zone == Origin::None && pinned.schedule_name() == schedule.map(Schedule::name)
}

/// Whether a timer with this setup calls for a script.
pub fn needs_script(spec: &TimerSpec, setup: &Setup) -> bool {
    matches!(spec.source, Source::Script(_)) || matches!(setup.relative, Some(Relative::Script(_)))
}

/// Gives [`resolve`] the answer that the script gave before, since a script runs once for each start.
pub fn earlier_answer(
    calculation: Option<Calculation>,
) -> impl FnOnce(ScriptCall) -> Result<Reading, Fault> {
    move |_| {
        let message = || {
            text!("The script has not given an answer.", "Das Skript hat keine Antwort geliefert.")
        };
        calculation.map(|earlier| earlier.reading).ok_or_else(|| message().into())
    }
}

/// `due`, later by the pauses that have ended, counted as the timer counts.
pub fn after_pauses(due: Timestamp, pauses: &[Pause], calendar: &Calendar) -> Result<Timestamp> {
    let ended = pauses.iter().filter_map(|pause| Some(calendar.between(pause.from, pause.to?)));
    match ended.fold(Duration::ZERO, |sum, length| sum + length.max(Duration::ZERO)) {
        Duration::ZERO => Ok(due),
        total => calendar.add(due, total),
    }
}

/// The time used up to `at` by a timer that counted in `calendar` from `start`, or from `earlier`.
pub fn carry(
    start: Timestamp,
    earlier: Option<Carried>,
    calendar: &Calendar,
    pauses: &[Pause],
    at: Timestamp,
) -> Carried {
    let Carried { at: from, mut used } =
        earlier.unwrap_or(Carried { at: start, used: Duration::ZERO });
    let at = at.max(from);
    used += calendar.between(from, at);
    for pause in pauses {
        let paused_until = pause.to.unwrap_or(at).clamp(from, at);
        used = used - calendar.between(pause.from.clamp(from, at), paused_until);
    }
    Carried { at, used }
}

fn schedule(spec: &TimerSpec, inputs: Inputs) -> Result<Option<Arc<Schedule>>, Failure> {
    let pinned = inputs.pinned.and_then(|setup| setup.schedule.as_ref());
    let by_name = |name: &str| {
        let of_run = inputs.run.and_then(|run| run.pinned.schedules.get(name));
        let found = of_run.map_or_else(|| inputs.catalog.schedule(name), Ok);
        match (found, pinned) {
            (Ok(found), Some(pinned)) if found.name() == pinned.name() => Ok(pinned.clone()),
            (Err(_), Some(pinned)) if fold_case(pinned.name()) == fold_case(name) => {
                Ok(pinned.clone())
            }
            (found, _) => found.cloned(),
        }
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
    let of_timer = inputs.pinned.and_then(|setup| setup.relative.as_ref());
    let of_run = inputs.run.and_then(|run| run.pinned.relatives.get(name));
    let relative = match of_timer.or(of_run) {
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
            "The record has no value in the field \"{shown}\": it is empty or missing.",
            "Der Datensatz hat keinen Wert im Feld „{shown}“: Es ist leer oder fehlt."
        );
        if let Some(other) = misspelt_field(record, path) {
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

/// Finds a field whose name is one or two typos away from `path`. A more distant one would be a
/// guess, because the field that was meant may simply be empty.
fn misspelt_field(record: &Fields, path: &str) -> Option<String> {
    if record.get(path).is_some() {
        return None;
    }
    let typed = fold_case(&excerpt(path));
    let most_slips = if typed.len() < 6 { 1 } else { 2 };
    let mut others = record.leaves().into_iter().map(|(other, _)| excerpt(&other));
    others.find(|other| strsim::damerau_levenshtein(&typed, &fold_case(other)) <= most_slips)
}

fn read(
    spec: &TimerSpec,
    setup: &Setup,
    start: Timestamp,
    served: Option<NaiveDate>,
    record: &Fields,
    script: impl FnOnce(ScriptCall) -> Result<Reading, Fault>,
) -> Result<Read, Failure> {
    Ok(match (&spec.source, &setup.relative) {
        (Source::Duration(duration), _) => Read::Duration(*duration),
        (Source::WorkingDays(days), _) => Read::WorkingDays(*days),
        (Source::At(date), _) => Read::Date(date.in_zone(setup.zone)),
        (Source::Field(path), _) => {
            field(record, path, "field", |text| read_field(text, setup.zone))?
        }
        (Source::Series(series), _) => {
            let next = series.occurrences(&setup.calendar, setup.zone, served).next(start);
            let next = next.map_err(|error| error.at(spec.source.kind().into_str()))?;
            Read::Date(next.ok_or_else(ends_before_it_occurs)?)
        }
        (Source::Relative(_), Some(Relative::Days(days))) => {
            Read::Date(days.target(start, &setup.calendar).map_err(|error| error.at("relative"))?)
        }
        (Source::Relative(_), Some(Relative::Script(source))) => {
            script(ScriptCall { source, is_relative: true, start, setup })?.into()
        }
        (Source::Script(source) | Source::Relative(source), _) => {
            script(ScriptCall { source, is_relative: false, start, setup })?.into()
        }
    })
}

fn read_field(text: &str, zone: Zone) -> Result<Read> {
    Ok(match TimeValue::parse(text) {
        Ok(TimeValue::Duration(duration)) => Read::Duration(duration),
        Ok(TimeValue::Date(DateInput::Exact(instant))) => Read::Date(instant),
        Ok(TimeValue::Date(DateInput::Local(local))) => Read::LocalDate(local, zone),
        Err(error) => Read::WorkingDays(parse_working_days(text)?.ok_or(error)?),
    })
}

fn ends_before_it_occurs() -> Error {
    let message = text!(
        "The series has no occurrence before its end.",
        "Die Serie hat vor ihrem Ende keinen Termin."
    );
    Error::invalid(message).at("until")
}

/// The refusal of a date that has neither an offset nor a zone, from someone who is not on UTC.
pub fn ambiguous_date(local: NaiveDateTime) -> Error {
    let message = text!(
        "\"{local}\" could be this machine's time or GMT. Choose a time zone (--zone), or add an offset such as Z or +01:00.",
        "„{local}“ kann Ortszeit oder GMT sein. Wählen Sie eine Zeitzone (--zone), oder ergänzen Sie einen Versatz wie Z oder +01:00."
    );
    Error::invalid(message)
}
