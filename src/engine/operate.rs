//! What operators do to a timer or a run. The steps that follow are left to `catch_up`.

use super::catch_up::work_on_task;
use super::prepare::live_run;
use super::{Actor, Work, alerts, branches, recount, resolve, revision, series, timers};
use crate::due;
use crate::model::{
    AnyOperation, BranchStatus, EventKind, NewTime, Operation, PauseReason, Run, RunId,
    RunOperation, RunState, State, Step, Timer, outcome,
};
use crate::store::{StoredTimer, Task};
use crate::text::{Text, fold_case};
use crate::{Error, Result, text, tr, words};

/// Does what was due on a record before an operator acts. What needs a script is left as a task.
pub fn do_what_is_due(work: &mut Work, record: &str) -> Result<()> {
    let task = Task::Record(record.to_owned());
    // A record that fails here must still be open to the operator's remedy.
    work.part(|work| work_on_task(work, &task, work.tx.now)).map(drop)
}

/// Fails unless the timer is in one of the `fitting` states.
pub fn check_state(timer: &Timer, fitting: &[State]) -> Result<()> {
    if fitting.contains(&timer.state) { Ok(()) } else { Err(wrong_state(timer, fitting)) }
}

fn wrong_state(timer: &Timer, fitting: &[State]) -> Error {
    let id = timer.id;
    Error::conflict(match timer.state {
        State::Finished => {
            text!("Timer {id} has already fired.", "Timer {id} hat schon ausgelöst.")
        }
        State::Cancelled => {
            text!("Timer {id} was already cancelled.", "Timer {id} wurde schon storniert.")
        }
        state => Text::each(|language| {
            let fitting: Vec<_> =
                fitting.iter().map(|state| words::state(*state, language)).collect();
            let fitting = fitting.join(language.pick(" or ", " oder "));
            let state = words::state(state, language);
            tr!(
                language,
                "Timer {id} has the state {state}. This works only in the state {fitting}.",
                "Timer {id} hat den Status {state}. Das geht nur im Status {fitting}."
            )
        }),
    })
}

pub fn operate_on_timer(
    work: &mut Work,
    operation: Operation,
    timer: &mut StoredTimer,
    actor: &Actor,
) -> Result<()> {
    if !operation.applies_to(timer.state) {
        let fitting = State::LIVE.iter().copied().filter(|state| operation.applies_to(*state));
        let refusal = wrong_state(timer, &fitting.collect::<Vec<_>>());
        return Err(series::naming_its_live_timer(work.tx, timer, refusal));
    }
    let run = work.tx.run_of(timer)?;
    if operation == Operation::Cancel {
        return cancel(work, timer, run, actor);
    }
    timer.check_readable()?;
    if let Some(run) = &run {
        run.check_readable()?;
    }
    let now = work.tx.now;
    match operation {
        Operation::Cancel => Ok(()),
        Operation::Pause => timers::pause(work.tx, timer, PauseReason::Operator, now, actor),
        Operation::Resume => {
            resume(work, timer, run.as_ref(), actor)?;
            series::skip_what_passed(work, timer, actor)
        }
        Operation::Fire => fire(work, timer, run, actor),
        Operation::Retry => retry(work, timer, run, actor),
        Operation::Recalculate => recalculate(work, timer, run, actor),
        Operation::Reschedule(date) => reschedule(work, timer, NewTime::Date(date), actor),
        Operation::RescheduleTo(time) => reschedule(work, timer, time, actor),
        Operation::Skip => series::skip_one(work, timer, actor),
    }
}

fn reschedule(
    work: &mut Work,
    timer: &mut StoredTimer,
    time: NewTime,
    actor: &Actor,
) -> Result<()> {
    let now = work.tx.now;
    let due = due::new_time(time, timer, now).map_err(|error| error.at("at"))?;
    let actor = actor.doing(text!("rescheduled", "verschoben"));
    timers::change_timing(work.tx, timer, now, &actor, |timer| {
        timer.details.rescheduled = Some(due);
        recount::restart_pauses(timer, now);
        timers::update_due(timer, now)
    })
}

fn cancel(work: &mut Work, timer: &mut StoredTimer, run: Option<Run>, actor: &Actor) -> Result<()> {
    timers::cancel(work.tx, timer, actor)?;
    alerts::skip(work, timer)?;
    let Some(mut run) = run else { return Ok(()) };
    let Some(index) = run.branch_of(timer.id) else { return Ok(()) };
    run.wake_at(work.tx.now);
    let branch = &mut run.progress.branches[index];
    branch.just_fired.clear();
    if let BranchStatus::Starting(_) = branch.status {
        branches::end_run(work.tx, &mut run, RunState::Cancelled, actor)?;
    } else {
        branches::leave(work.tx, &mut run, index, outcome::CANCELLED, actor)?;
    }
    work.tx.save_run(&mut run)
}

/// Takes back an operator's pause. While the timer's run is paused, the timer stays paused too.
fn resume(
    work: &mut Work,
    timer: &mut StoredTimer,
    run: Option<&Run>,
    actor: &Actor,
) -> Result<()> {
    let now = work.tx.now;
    if let Some(clock) = timer.details.clock
        && !timer.details.pauses.has(&PauseReason::Operator)
    {
        let id = timer.id;
        return Err(Error::conflict(text!(
            "Timer {id} stays paused, because its SLA clock {clock} is paused or stuck. Change its record.",
            "Timer {id} bleibt angehalten, weil seine SLA-Uhr {clock} angehalten oder festgefahren ist. Ändern Sie seinen Datensatz."
        )));
    }
    let Some(run) = run.filter(|run| run.is_paused()) else {
        timer.details.pauses.remove(&PauseReason::Run, now);
        return timers::resume(work.tx, timer, &PauseReason::Operator, now, actor);
    };
    if !timer.details.pauses.has(&PauseReason::Operator) {
        let id = timer.id;
        let run = run.id;
        return Err(Error::conflict(text!(
            "Timer {id} stays paused, because its run {run} is. Resume the run, or change its record.",
            "Timer {id} bleibt angehalten, weil sein Lauf {run} es ist. Setzen Sie den Lauf fort, oder ändern Sie seinen Datensatz."
        )));
    }
    timer.details.pauses.add(PauseReason::Run, now);
    timers::resume(work.tx, timer, &PauseReason::Operator, now, actor)
}

fn fire(work: &mut Work, timer: &mut StoredTimer, run: Option<Run>, actor: &Actor) -> Result<()> {
    let record = timer.record.as_ref().map(|key| work.tx.stored_record(key)).transpose()?;
    if let Some(record) = &record {
        record.check_readable()?;
    }
    match (run, &record) {
        (Some(mut run), Some(record)) => {
            branches::fire(work.tx, record, &mut run, timer, work.tx.now, Some(actor))?;
            work.tx.save_run(&mut run)
        }
        (None, Some(record)) if timer.details.clock.is_some() => {
            alerts::fire(work, record, timer, work.tx.now, Some(actor))
        }
        _ => {
            let mut record = record;
            series::fire(work, timer, record.as_mut(), Some(actor))?;
            record.map_or(Ok(()), |mut record| work.tx.save_record(&mut record))
        }
    }
}

/// Has the timer computed again from its start, with today's definitions.
pub fn retry(
    work: &mut Work,
    timer: &mut StoredTimer,
    run: Option<Run>,
    actor: &Actor,
) -> Result<()> {
    if let Some(mut run) = run {
        renew_definitions(work, &mut run)?;
        run.wake_at(work.tx.now);
        if let Some(index) = run.branch_of(timer.id) {
            run.progress.branches[index].just_fired.clear();
        }
        work.tx.save_run(&mut run)?;
    }
    compute_again(work, timer, actor)
}

pub fn compute_again(work: &mut Work, timer: &mut StoredTimer, actor: &Actor) -> Result<()> {
    // It has no due time left to keep, so it takes the options of its migrated step.
    if timer.details.revision.is_some()
        && let Some(run) = work.tx.run_of(timer)?
    {
        revision::take_options(timer, &run, &revision::fields_of(work.tx, &run)?, work.catalog);
    }
    timer.details.fault = None;
    timer.due = None;
    timers::enter(work.tx, timer, State::Executing, work.tx.now, actor)
}

fn renew_definitions(work: &mut Work, run: &mut Run) -> Result<()> {
    revision::renew_definitions(run, work.catalog);
    work.tx.save_run_definitions(run)
}

fn recalculate(
    work: &mut Work,
    timer: &mut StoredTimer,
    mut run: Option<Run>,
    actor: &Actor,
) -> Result<()> {
    let now = work.tx.now;
    let actor = actor.doing(text!("recalculated", "neu berechnet"));
    if let Some(run) = &mut run {
        renew_definitions(work, run)?;
        if timer.details.revision.is_some() {
            return take_revision(work, timer, run, &actor);
        }
    }
    let mut resolution = due::recalculated(timer, work.catalog);
    // A timer that was rescheduled out of an error has no figures, and perhaps no schedule yet.
    // Any rescheduled timer has not followed its record, and now does again.
    let has_no_figures = timer.calculation.is_none();
    if has_no_figures || (timer.details.rescheduled.is_some() && timer.spec.follow) {
        let record = timer.record.as_ref().map(|key| work.tx.record_with_queue(key)).transpose()?;
        let fields = record.flatten().map(|record| record.fields).unwrap_or_default();
        let revised = Timer { setup: resolution.setup, ..Timer::clone(timer) };
        resolution = resolve::with_pinned(&revised, work.catalog, &fields, run.as_ref());
    }
    if has_no_figures && resolution.lacks_only_its_script() {
        timer.details.rescheduled = None;
        return compute_again(work, timer, &actor);
    }
    if let Err(failure) = resolution.calculation {
        let id = timer.id;
        return Err(failure
            .error
            .within(text!("Timer {id} keeps its time.", "Timer {id} behält seine Zeit.")));
    }
    timers::change_timing(work.tx, timer, now, &actor, |timer| {
        if timer.details.rescheduled.take().is_some() {
            recount::note_new_reading(timer, &resolution, now);
        }
        timers::apply_resolution(timer, resolution, now)
    })
}

/// Gives a timer the options of its migrated step, and the due time that they call for.
fn take_revision(work: &mut Work, timer: &mut StoredTimer, run: &Run, actor: &Actor) -> Result<()> {
    let revised = revision::applied(timer, run, &revision::fields_of(work.tx, run)?, work.catalog);
    if let Some(fault) = revised.details.fault {
        let id = timer.id;
        let keeps = text!("Timer {id} keeps its time.", "Timer {id} behält seine Zeit.");
        return Err(Error::conflict(keeps.then(&fault.message)));
    }
    timers::change_timing(work.tx, timer, work.tx.now, actor, |timer| {
        *timer = revised;
        timer.state
    })
}

pub fn operate_on_run(
    work: &mut Work,
    operation: RunOperation,
    id: RunId,
    actor: &Actor,
) -> Result<()> {
    let mut run = live_run(work.tx, id)?;
    if operation != RunOperation::Cancel {
        run.check_readable()?;
    }
    let mut failed =
        if operation == RunOperation::Retry { failed_timers(work, &run)? } else { Vec::new() };
    let spec = AnyOperation::from(operation).spec();
    if let Some(refusal) = spec.run_refusal(&run, !failed.is_empty()) {
        return Err(Error::conflict(refusal));
    }
    run.wake_at(work.tx.now);
    match operation {
        RunOperation::Cancel => branches::end_run(work.tx, &mut run, RunState::Cancelled, actor)?,
        RunOperation::Retry => retry_run(work, &mut run, &mut failed, actor)?,
        RunOperation::Pause => {
            branches::change_pause(work.tx, &mut run, actor, |pauses, at| {
                pauses.add(PauseReason::Operator, at);
            })?;
        }
        RunOperation::Resume => {
            branches::change_pause(work.tx, &mut run, actor, |pauses, at| {
                pauses.remove(&PauseReason::Operator, at);
            })?;
            run.ask_for_check();
        }
    }
    work.tx.save_run(&mut run)
}

fn failed_timers(work: &Work, run: &Run) -> Result<Vec<StoredTimer>> {
    let mut failed = Vec::new();
    for id in run.timers() {
        let timer = work.tx.timer(id)?;
        if timer.state == State::Error {
            timer.check_readable()?;
            failed.push(timer);
        }
    }
    Ok(failed)
}

fn retry_run(
    work: &mut Work,
    run: &mut Run,
    failed: &mut [StoredTimer],
    actor: &Actor,
) -> Result<()> {
    work.tx.log_general(&actor.event(EventKind::RunRetried), Some(run.id))?;
    if !failed.is_empty() {
        renew_definitions(work, run)?;
    }
    for timer in failed {
        compute_again(work, timer, actor)?;
    }
    try_steps_again(run);
    Ok(())
}

/// Has the run's failed steps and its conditions tried again.
pub fn try_steps_again(run: &mut Run) {
    for branch in &mut run.progress.branches {
        branch.just_fired.clear();
        branch.status = match branch.status {
            // A condition keeps the timeout that is running for it.
            BranchStatus::Failed { timeout: timeout @ Some(_), .. } => {
                BranchStatus::Condition { timeout }
            }
            BranchStatus::Failed { timeout: None, .. } => BranchStatus::Ready,
            _ => continue,
        };
    }
    run.ask_for_check();
}

/// Ends a manual step. `step` is needed only while the run waits at several.
pub fn choose(
    work: &mut Work,
    id: RunId,
    step: Option<&str>,
    outcome: &str,
    actor: &Actor,
) -> Result<()> {
    let mut run = live_run(work.tx, id)?;
    run.check_readable()?;
    let (index, step) = manual_step(&run, step)?;
    let outcomes = || step.routes.iter().map(|route| route.outcome.as_str());
    let chosen = outcomes().find(|known| fold_case(known) == fold_case(outcome.trim()));
    let unknown =
        || Error::unknown(&text!("outcome", "Das Ergebnis"), outcome, outcomes()).at("outcome");
    let chosen = chosen.ok_or_else(unknown)?.to_owned();
    run.wake_at(work.tx.now);
    branches::complete_step(work.tx, &mut run, index, &chosen, actor)?;
    work.tx.save_run(&mut run)
}

/// Finds the branch that waits at the manual step of this name, or at the only one.
fn manual_step<'a>(run: &'a Run, name: Option<&str>) -> Result<(usize, &'a Step)> {
    let id = run.id;
    let waiting: Vec<_> = run.manual_steps().collect();
    let names = || waiting.iter().map(|(_, step)| step.name.as_str());
    match (name, waiting.as_slice()) {
        (_, []) => Err(Error::conflict(text!(
            "Run {id} waits at no manual step.",
            "Lauf {id} wartet an keinem manuellen Schritt."
        ))),
        (None, [first, rest @ ..]) if rest.iter().all(|other| other.1.name == first.1.name) => {
            Ok(*first)
        }
        (None, _) => {
            let names = names().collect::<Vec<_>>().join(", ");
            let message = text!(
                "Run {id} waits at several manual steps. Name one: {names}.",
                "Lauf {id} wartet an mehreren manuellen Schritten. Nennen Sie einen: {names}."
            );
            Err(Error::invalid(message).at("step"))
        }
        (Some(name), _) => {
            let found = waiting.iter().find(|(_, step)| fold_case(&step.name) == fold_case(name));
            let unknown =
                || Error::unknown(&text!("manual step", "Der manuelle Schritt"), name, names());
            found.copied().ok_or_else(|| unknown().at("step"))
        }
    }
}
