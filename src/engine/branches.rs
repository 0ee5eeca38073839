//! How a run's branches start and leave their steps, and how the run pauses and ends.
//!
//! All of it happens at the run's own clock. The caller holds the run, and saves it afterwards.

use super::{Actor, Work, recount, resolve, timers};
use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::due::{self, Inputs, Resolution};
use crate::model::{
    Branch, BranchStatus, EventKind, Fault, Firing, PauseReason, Pauses, Run, RunState, Source,
    State, StepKind, Timer, TimerId, TimerSpec, Visit, outcome,
};
use crate::store::{StoredRecord, StoredTimer, Tx};
use crate::text::{Text, excerpt};
use crate::{Result, text};

/// Starts the timer of a branch. One that needs a script stays executing until that has run.
/// `status` is what the branch then has.
pub fn start_timer(
    work: &mut Work,
    record: &mut StoredRecord,
    run: &mut Run,
    index: usize,
    spec: &TimerSpec,
    status: impl FnOnce(TimerId) -> BranchStatus,
) -> Result<()> {
    record.watch(spec.fields());
    let branch = &run.progress.branches[index];
    // A branch that is still queued waits for the run's start, and not in its first step.
    let step = if branch.status == BranchStatus::Queued { "start" } else { run.step_name(branch) };
    let inputs = Inputs::new(work.catalog, &record.fields, Some(run));
    let start = DateInput::Exact(timer_start(run, branch, spec));
    let mut resolution = due::resolve(spec, start, inputs, due::earlier_answer(None));
    let mut timer = timers::executing(run.with_record(step), spec.clone(), &resolution, run.clock);
    timer.id = work.tx.new_timer_id()?;
    timer.run = Some(run.id);
    timer.record = Some(run.record.clone());
    recount::inherit_pauses(&mut timer, run, &resolution);
    if recount::inherit_time_used(&mut timer, inputs, &resolution) {
        resolution = resolve::with_pinned(&timer, work.catalog, &record.fields, Some(run));
    }
    let reason = text!("step {step} of {}", "Schritt {step} von {}", run.name());
    work.tx.log(&Actor::system().because(reason).transition(None, State::Executing), &mut timer)?;
    run.progress.branches[index].status = status(timer.id);
    if due::needs_script(spec, &timer.setup) {
        work.tx.insert_timer(timer, None)?;
        return Ok(());
    }
    let state = timers::apply_resolution(&mut timer, resolution, run.clock);
    timer.state = stop_spinning(run, &mut timer, state);
    work.tx.log(&timers::first_outcome(&timer), &mut timer)?;
    let timer = work.tx.insert_timer(timer, None)?;
    // A route for errors could lead straight back, so a loop that was stopped takes none.
    if state == State::Error { timer_failed(work.tx, run, &timer) } else { Ok(()) }
}

fn timer_start(run: &Run, branch: &Branch, spec: &TimerSpec) -> Timestamp {
    if spec.from_run {
        return run.started;
    }
    // Counted from the instant at which it has just fired, "until 16:30" would be over at once.
    let is_again = matches!(spec.source, Source::Relative(_)) && branch.last_firing().is_some();
    if is_again { branch.since + Duration::millis(1) } else { branch.since }
}

/// Whether a script in a loop has aimed at the instant at which its timer has just fired. It is then
/// asked again from just after. Doing that always would make a steady loop drift.
pub fn must_count_from_later(run: &Run, timer: &Timer, resolution: &Resolution) -> bool {
    let Some(branch) = run.branch_of(timer.id).map(|index| &run.progress.branches[index]) else {
        return false;
    };
    let is_at_once = resolution.calculation.as_ref().is_ok_and(|found| found.due <= timer.started);
    is_at_once && branch.last_firing().is_some() && timer.started == branch.since
}

/// Fails a step's timer that has just been calculated if it would fire again without a wait, so
/// that a loop sends nothing more. `state` is the one that its figures call for, and the result
/// the one that it is to have.
pub fn stop_spinning(run: &mut Run, timer: &mut Timer, state: State) -> State {
    let Some(index) = run.branch_of(timer.id) else { return state };
    let branch = &mut run.progress.branches[index];
    if state != State::Waiting || timer.due > Some(timer.started.max(run.clock)) {
        branch.just_fired.clear();
        return state;
    }
    let reading = timer.calculation.map(|calculation| calculation.reading);
    let is_repeat = |last: &Firing| last.was_at_once || Some(last.reading) == reading;
    if !branch.last_firing().is_some_and(is_repeat) {
        return state;
    }
    let message = text!(
        "Its step was reached again as soon as it had fired, and it would fire again at once, so the loop would never wait. Give the step a later time, such as a relative duration with a cutoff.",
        "Sein Schritt wurde gleich nach dem Auslösen wieder erreicht, und er würde sofort erneut auslösen; die Schleife würde also nie warten. Geben Sie dem Schritt eine spätere Zeit, etwa eine relative Dauer mit cutoff."
    );
    timers::mark_failed(timer, message.into(), run.clock)
}

/// Finishes a timer of the run at `at`, and moves its branch on. `operator` is None when its time
/// has come.
pub fn fire(
    tx: &mut Tx,
    record: &StoredRecord,
    run: &mut Run,
    timer: &mut StoredTimer,
    at: Timestamp,
    operator: Option<&Actor>,
) -> Result<()> {
    let was_at_once = operator.is_none() && timer.due <= Some(timer.started.max(timer.since));
    timers::finish(tx, timer, Some(record), Some(run), operator)?;
    let Some(index) = run.branch_of(timer.id) else { return Ok(()) };
    run.clock = at;
    if !was_at_once {
        run.wake_at(at);
    }
    let is_timeout = run
        .step_of(&run.progress.branches[index])
        .is_some_and(|step| matches!(step.kind, StepKind::WaitFor { .. }));
    let branch = &mut run.progress.branches[index];
    if let BranchStatus::Starting(_) = branch.status {
        branch.status = BranchStatus::Ready;
        return Ok(());
    }
    branch.fired = Some(timer.id);
    branch.just_fired.retain(|firing| was_at_once && Some(firing.step) != branch.step);
    if let (Some(step), Some(calculation), None) = (branch.step, timer.calculation, operator) {
        branch.just_fired.push(Firing { step, reading: calculation.reading, was_at_once });
    }
    let outcome = if is_timeout { outcome::TIMEOUT } else { outcome::COMPLETED };
    leave(tx, run, index, outcome, &Actor::system())
}

/// A step whose timer has gone into error takes its route for that. Without one it stays.
pub fn timer_failed(tx: &mut Tx, run: &mut Run, timer: &Timer) -> Result<()> {
    if let Some(index) = run.branch_of(timer.id)
        && let Some(fault) = &timer.details.fault
        && has_error_route(run, index)
    {
        fail_step(tx, run, index, fault.clone())?;
    }
    Ok(())
}

fn has_error_route(run: &Run, index: usize) -> bool {
    let step = run.step_of(&run.progress.branches[index]);
    step.is_some_and(|step| step.route(outcome::ERROR).is_some())
}

/// The step takes its route for errors if it has one, and otherwise holds its branch.
pub fn fail_step(tx: &mut Tx, run: &mut Run, index: usize, fault: Fault) -> Result<()> {
    let takes_route = has_error_route(run, index);
    hold_step(tx, run, index, fault)?;
    if !takes_route {
        return Ok(());
    }
    if let Some(id) = run.progress.branches[index].timer() {
        let reason = text!("its step failed", "sein Schritt schlug fehl");
        timers::cancel(tx, &mut tx.timer(id)?, &Actor::system().because(reason))?;
    }
    leave(tx, run, index, outcome::ERROR, &Actor::system())
}

/// The branch stays at its failed step until an operator retries it.
pub fn hold_step(tx: &mut Tx, run: &mut Run, index: usize, fault: Fault) -> Result<()> {
    let name = run.step_name(&run.progress.branches[index]);
    let actor = Actor::system().because(Text::verbatim(format!("{name}:")).then(&fault.message));
    tx.log_general(&actor.event(EventKind::StepFailed), Some(run.id))?;
    timers::log_fault(&mut run.progress.log, &fault, run.clock);
    let branch = &mut run.progress.branches[index];
    branch.status = BranchStatus::Failed { fault, timeout: branch.timer() };
    branch.since = run.clock;
    Ok(())
}

/// Logs how a step that is not a timer ended, and leaves it.
pub fn complete_step(
    tx: &mut Tx,
    run: &mut Run,
    index: usize,
    outcome: &str,
    actor: &Actor,
) -> Result<()> {
    let name = run.step_name(&run.progress.branches[index]);
    let what = match outcome {
        outcome::COMPLETED => name.to_owned(),
        other => format!("{name} → {}", excerpt(other)),
    };
    tx.log_general(&actor.doing(Text::verbatim(what)).event(EventKind::Step), Some(run.id))?;
    leave(tx, run, index, outcome, actor)
}

/// Replaces a branch by those that its outcome leads to. The run ends with its last branch.
pub fn leave(tx: &mut Tx, run: &mut Run, index: usize, outcome: &str, actor: &Actor) -> Result<()> {
    note_visit(run, index, outcome);
    let old = run.progress.branches.remove(index);
    let step = old.step.and_then(|step| run.workflow.steps.get(step));
    let route = step.and_then(|step| match step.kind {
        StepKind::Script(_) | StepKind::Join => {
            step.route(outcome).or(step.route(outcome::COMPLETED))
        }
        _ => step.route(outcome),
    });
    // An `if` only routes, so that a chain of them can all test the same result.
    let only_routes = step.is_some_and(|step| matches!(step.kind, StepKind::If(_)));
    let previous = if only_routes && outcome != outcome::ERROR {
        old.previous
    } else {
        Some(outcome.to_owned())
    };
    let ready = |step: &usize| Branch {
        fired: old.fired,
        previous: previous.clone(),
        just_fired: old.just_fired.clone(),
        ..Branch::new(Some(*step), BranchStatus::Ready, run.clock)
    };
    run.progress.branches.splice(index..index, route.unwrap_or_default().iter().map(ready));
    if !run.progress.branches.is_empty() {
        return Ok(());
    }
    if route.is_none() && outcome == outcome::CANCELLED {
        end_run(tx, run, RunState::Cancelled, actor)
    } else {
        end_run(tx, run, RunState::Finished, &Actor::system())
    }
}

pub fn note_visit(run: &mut Run, index: usize, outcome: &str) {
    let Some(step) = run.progress.branches[index].step else { return };
    let count = run.progress.visits.get(&step).map_or(0, |visit| visit.count).saturating_add(1);
    run.progress.visits.insert(step, Visit { outcome: outcome.to_owned(), at: run.clock, count });
}

/// Ends a run, and cancels the timers that it still has.
pub fn end_run(tx: &mut Tx, run: &mut Run, state: RunState, actor: &Actor) -> Result<()> {
    let is_cancelled = state == RunState::Cancelled;
    let live = if run.is_damaged { tx.live_timers_of_run(run.id)? } else { run.timers() };
    for id in live {
        let why = if is_cancelled {
            text!("its run was cancelled", "sein Lauf wurde abgebrochen")
        } else {
            text!("its run finished", "sein Lauf ist fertig")
        };
        if let Some(mut timer) = tx.find_timer(id)?.filter(|timer| !timer.state.has_ended()) {
            timers::cancel(tx, &mut timer, &actor.doing(why))?;
        }
    }
    run.state = state;
    run.ended = Some(tx.now);
    run.needs_check = false;
    run.progress.branches.clear();
    let kind = if is_cancelled { EventKind::RunCancelled } else { EventKind::RunFinished };
    tx.log_general(&actor.event(kind), Some(run.id))
}

/// Changes the run's reasons to pause. If that pauses or resumes it, its timers follow.
pub fn change_pause(
    tx: &mut Tx,
    run: &mut Run,
    actor: &Actor,
    change: impl FnOnce(&mut Pauses, Timestamp),
) -> Result<()> {
    let was_paused = run.is_paused();
    change(&mut run.progress.pauses, run.clock);
    if run.is_paused() == was_paused {
        return Ok(());
    }
    let kind = if was_paused { EventKind::RunResumed } else { EventKind::RunPaused };
    tx.log_general(&actor.event(kind), Some(run.id))?;
    for id in run.timers() {
        // A timer that cannot be read fails alone, when it is due.
        let Some(mut timer) = tx.find_timer(id)?.filter(|timer| timer.check_readable().is_ok())
        else {
            continue;
        };
        if was_paused {
            timers::resume(tx, &mut timer, &PauseReason::Run, run.clock, actor)?;
        } else {
            timers::pause(tx, &mut timer, PauseReason::Run, run.clock, actor)?;
        }
    }
    Ok(())
}
