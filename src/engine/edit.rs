//! Gives a live timer other options. It keeps its id, its key and its history.

use super::changes::unnamed_record;
use super::operate::{check_state, retry};
use super::prepare::has_zone;
use super::{Actor, Work, records, recount, revision, series};
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due::{self, Cause, Inputs, Resolution, ambiguous_date};
use crate::model::{
    BranchStatus, EventKind, Fields, Run, Source, State, Timer, TimerEdit, TimerOption,
    TimerRequest, TimerSpec, limits,
};
use crate::store::{StoredRecord, StoredTimer};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// `needs_zones` says that a date without an offset could mean two instants.
pub fn edit_timer(
    work: &mut Work,
    edit: &TimerEdit,
    timer: &mut StoredTimer,
    needs_zones: bool,
    actor: &Actor,
) -> Result<()> {
    check_state(timer, State::LIVE)
        .map_err(|refusal| series::naming_its_live_timer(work.tx, timer, refusal))?;
    timer.check_readable()?;
    let mut run = work.tx.run_of(timer)?;
    check_is_editable(timer, run.as_ref())?;
    let before = timer.options();
    let mut is_revised = false;
    if let Some(run) = &mut run {
        revision::renew_definitions(run, work.catalog);
        // The timer is computed again, so what a migration has left for that is not to be lost.
        if bears_on_timing(edit) {
            let fields = revision::fields_of(work.tx, run)?;
            is_revised = revision::take_options(timer, run, &fields, work.catalog).is_some();
        }
    }
    let request = edit.applied_to(&timer.options())?;
    let record = record_after(work, timer, &request)?;
    let fields = record.as_ref().map(|record| work.tx.fields_with_queue(record)).transpose()?;
    let fields = fields.unwrap_or_default();
    let mut inputs = Inputs::new(work.catalog, &fields, run.as_ref());
    let request = with_full_dates(request, inputs, work.tx.now)?;
    let name = request.name.clone().unwrap_or_default();
    limits::check_name("name", &name)?;
    let mut spec = request.spec()?;
    if let Some(action) =
        spec.action.as_mut().filter(|it| Some(&**it) != timer.spec.action.as_ref())
    {
        *action = work.catalog.action_name(action).map_err(|error| error.at("action"))?.to_owned();
    }
    let mut start = start_after(timer, &request, &spec, run.as_ref())?;
    let has_new_record = request.record.is_some() && request.record != timer.record;
    due::complete_series(&mut spec, &mut start, &mut inputs, Some(timer), work.tx.now)?;
    let resolution = due::resolve(&spec, start, inputs, due::earlier_answer(None));

    let mut same_timing = TimerSpec { action: timer.spec.action.clone(), ..spec.clone() };
    // Where a series ends, and what it does when it fires, does not move its present occurrence.
    if let (Some(old), Some(new)) = (timer.spec.series(), spec.series())
        && old.repeat == new.repeat
        && resolution.calculation.is_ok()
    {
        same_timing.source = timer.spec.source.clone();
    }
    let has_new_timing = same_timing != timer.spec
        || resolution.start != timer.started
        || has_new_record
        || is_revised;
    let is_computed_again = has_new_timing || timer.state == State::Error;
    if !is_computed_again && name == timer.name && spec == timer.spec {
        let id = timer.id;
        return Err(Error::conflict(text!(
            "Timer {id} has these options already.",
            "Timer {id} hat diese Optionen schon."
        )));
    }
    if has_new_timing {
        if let Err(failure) = &resolution.calculation
            && failure.cause == Cause::Definition
        {
            return Err(failure.error.clone());
        }
        if needs_zones && !has_zone(&spec, &resolution.setup, run.as_ref()) {
            check_dates_are_clear(timer, &spec, start)?;
        }
    }

    timer.name = name;
    if has_new_timing {
        timer.details.series.served = inputs.served;
        take_timing(work, timer, &spec, &resolution, run.as_ref());
    } else if let Some(revision) = &mut timer.details.revision {
        revision.spec.action.clone_from(&spec.action);
    }
    timer.spec = spec;
    attach_record(work, timer, record, actor)?;
    let what = describe(&before, &timer.options());
    work.tx.log(&actor.doing(what).event(EventKind::Edited), timer)?;
    if is_computed_again { retry(work, timer, run, actor) } else { work.tx.save_timer(timer) }
}

fn bears_on_timing(edit: &TimerEdit) -> bool {
    edit.changes().any(|(option, _)| !matches!(option, TimerOption::Name | TimerOption::Action))
}

/// Writes out dates such as `tomorrow 9:00`. They are read from now, since the start may be long ago.
fn with_full_dates(
    mut request: TimerRequest,
    inputs: Inputs,
    now: Timestamp,
) -> Result<TimerRequest> {
    let zone = due::find_setup(&request.with_fixed_dates().spec()?, inputs).0.zone;
    let start = request.with_full_dates(now, zone).start.clone();
    request.start = None;
    Ok(TimerRequest { start, ..request.with_full_dates(now, zone).into_owned() })
}

fn check_is_editable(timer: &Timer, run: Option<&Run>) -> Result<()> {
    let id = timer.id;
    if timer.details.clock.is_some() {
        return Err(Error::conflict(text!(
            "Timer {id} is the alert of an SLA clock, and follows that SLA's definition.",
            "Timer {id} ist die Warnung einer SLA-Uhr und folgt der Definition dieses SLA."
        )));
    }
    let Some(run) = run else { return Ok(()) };
    if run.branch_that_is(&BranchStatus::Starting(id)).is_some() {
        return Err(Error::conflict(text!(
            "Timer {id} only waits for the start of its run. Reschedule or fire it instead.",
            "Timer {id} wartet nur auf den Beginn seines Laufs. Verschieben Sie ihn, oder lösen Sie ihn aus."
        )));
    }
    run.check_readable()
}

/// Reads the record that the timer has after the edit.
fn record_after(
    work: &Work,
    timer: &Timer,
    request: &TimerRequest,
) -> Result<Option<StoredRecord>> {
    let refuse = |message| Err(Error::invalid(message).at(TimerOption::Record.key()));
    if request.record != timer.record {
        if timer.run.is_some() {
            return refuse(text!(
                "A timer in a run reads the run's record.",
                "Ein Timer in einem Lauf liest dessen Datensatz."
            ));
        }
        if request.record.is_none() {
            return refuse(text!(
                "A timer's record can be replaced, but not taken away.",
                "Der Datensatz eines Timers lässt sich ersetzen, aber nicht entfernen."
            ));
        }
    }
    request.record.as_deref().map(|key| records::open(work.tx, key)).transpose()
}

fn start_after(
    timer: &Timer,
    request: &TimerRequest,
    spec: &TimerSpec,
    run: Option<&Run>,
) -> Result<DateInput> {
    match (&request.start, run) {
        (Some(start), _) => DateInput::parse(start).map_err(|error| error.at("start")),
        (None, Some(run)) if spec.from_run => Ok(DateInput::Exact(run.started)),
        (None, None) if spec.from_run => Err(Error::invalid(text!(
            "Only a timer in a workflow run can count from the run's start.",
            "Nur ein Timer in einem Workflow-Lauf kann ab dessen Beginn zählen."
        ))
        .at("from")),
        (None, run) => {
            let branch = run.and_then(|run| run.progress.branches.get(run.branch_of(timer.id)?));
            Ok(DateInput::Exact(branch.map_or(timer.started, |branch| branch.since)))
        }
    }
}

fn check_dates_are_clear(timer: &Timer, spec: &TimerSpec, start: DateInput) -> Result<()> {
    due::check_series_has_zone(spec)?;
    match (&spec.source, start) {
        (Source::At(DateInput::Local(local)), _) if spec.source != timer.spec.source => {
            Err(ambiguous_date(*local).at("at"))
        }
        (_, DateInput::Local(local)) => Err(ambiguous_date(local).at("start")),
        _ => Ok(()),
    }
}

/// Drops what belonged to the old timing. The due time itself is computed in the timer's turn.
fn take_timing(
    work: &Work,
    timer: &mut Timer,
    spec: &TimerSpec,
    resolution: &Resolution,
    run: Option<&Run>,
) {
    let counts_alike = (&spec.schedule, &spec.zone) == (&timer.spec.schedule, &timer.spec.zone);
    if !counts_alike || resolution.start != timer.started {
        timer.details.carried = None;
    }
    timer.details.rescheduled = None;
    timer.details.revision = None;
    let of_run = run.map(|run| run.progress.pauses.clone()).unwrap_or_default();
    timer.details.pauses.count_from(resolution.start, timer.started, &of_run);
    timer.started = resolution.start;
    if spec.source != timer.spec.source {
        recount::note_new_reading(timer, resolution, work.tx.now);
    }
    timer.setup = resolution.setup.clone();
    timer.calculation = None;
}

/// A timer that now reads a field and has no record gets one, so that an operator can supply the value.
fn attach_record(
    work: &mut Work,
    timer: &mut StoredTimer,
    record: Option<StoredRecord>,
    actor: &Actor,
) -> Result<()> {
    let mut record = match record {
        Some(record) => record,
        None if timer.spec.reads_record() => {
            unnamed_record(work, &timer.id.to_string(), &Fields::default(), actor)?
        }
        None => return Ok(()),
    };
    if timer.record.as_ref() != Some(&record.key) {
        work.tx.rebind_record(timer, record.key.clone())?;
        timer.details.read_ahead = work.tx.last_queued_change(&record.key)?;
    }
    record.watch(timer.spec.fields());
    work.tx.save_record(&mut record)
}

/// Lists each option that has changed, with its old and its new value.
fn describe(old: &TimerRequest, new: &TimerRequest) -> Text {
    let shown = |value: &str| if value.is_empty() { "-".to_owned() } else { excerpt(value) };
    let (forwards, backwards) = (TimerEdit::between(old, new), TimerEdit::between(new, old));
    let changes = forwards.changes().zip(backwards.changes());
    let changes: Vec<_> = changes
        .map(|((option, new), (_, old))| {
            format!("{} {} → {}", option.key(), shown(old), shown(new))
        })
        .collect();
    if changes.is_empty() {
        return text!("no option changed", "keine Option geändert");
    }
    Text::verbatim(changes.join(", "))
}
