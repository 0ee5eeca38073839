//! Evaluates a run's `cancel_when`, `pause_when` and `wait_for` against its record.

use super::{Actor, Work, branches, timers};
use crate::model::{
    BranchStatus, Catalog, EventKind, Fault, FieldSet, Fields, LogLine, PauseReason, Run, RunState,
    StepKind, outcome,
};
use crate::script::{Call, Purpose, Scope};
use crate::store::{StoredRecord, Tx};
use crate::text::{Text, excerpt};
use crate::{Result, text};

type Verdict = Result<bool, Fault>;

struct Verdicts {
    cancels: Verdict,
    pauses: Verdict,
    /// The verdict of each `wait_for`, with the index of the branch that waits for it.
    awaited: Vec<(usize, Verdict)>,
    log: Vec<LogLine>,
    watched: FieldSet,
}

/// What a script of the run sees. `branch` is the one whose step it belongs to.
pub fn scope<'a>(
    run: &'a Run,
    branch: Option<usize>,
    record: &'a Fields,
    catalog: &'a Catalog,
) -> Scope<'a> {
    Scope {
        now: run.clock,
        zone: run.zone_in_force(),
        schedule: run.schedule.as_ref(),
        record,
        scratchpad: &run.progress.scratchpad,
        inputs: &run.progress.inputs,
        previous: branch.and_then(|index| run.progress.branches[index].previous.as_deref()),
        catalog,
    }
}

/// The fields that a run watches besides those of its conditions: its later steps that count from
/// its start must know when they changed.
pub fn fields_of_later_steps(run: &Run) -> FieldSet {
    let mut fields = FieldSet::default();
    for timer in run.workflow.timers().filter(|timer| timer.from_run) {
        fields.add_each(timer.fields());
    }
    fields
}

/// Evaluates the conditions and acts on them. If an answer is missing, `run.needs_check` stays set.
pub fn check(work: &mut Work, record: &mut StoredRecord, run: &mut Run) -> Result<()> {
    let Some(verdicts) = evaluate(work, &record.fields, run) else { return Ok(()) };
    run.needs_check = false;
    run.watched = verdicts.watched;
    record.watch(run.watched.paths());
    timers::append_log(&mut run.progress.log, verdicts.log);
    if verdicts.cancels == Ok(true) {
        let actor =
            Actor::system().because(quoted("cancel_when", run.workflow.cancel_when.as_deref()));
        return branches::end_run(work.tx, run, RunState::Cancelled, &actor);
    }
    pause_or_resume(work.tx, run, verdicts.cancels, verdicts.pauses)?;
    if run.is_paused() {
        return Ok(());
    }
    // From the last, because a branch that moves on shifts those after it.
    for (index, verdict) in verdicts.awaited.into_iter().rev() {
        match verdict {
            Ok(true) => stop_waiting(work.tx, run, index)?,
            Ok(false) => keep_waiting(work, record, run, index)?,
            Err(fault) => branches::fail_step(work.tx, run, index, fault)?,
        }
    }
    Ok(())
}

/// Has the scripts run whose answers a check of the run would lack.
pub fn request_answers(work: &mut Work, record: &StoredRecord, run: &Run) {
    evaluate(work, &record.fields, run);
}

/// Returns None if an answer is missing. It still asks for all of them, so that they run in one batch.
fn evaluate(work: &mut Work, record: &Fields, run: &Run) -> Option<Verdicts> {
    let mut log = Vec::new();
    let mut watched = fields_of_later_steps(run);
    let mut is_complete = true;
    let mut verdict = |source: Option<&String>, branch| {
        let Some(source) = source else { return Ok(false) };
        let scope = scope(run, branch, record, work.catalog);
        let call = Call { purpose: Purpose::Condition, source, scope, turn: None };
        let Some(evaluation) = work.calls.answer(&call) else {
            is_complete = false;
            return Ok(false);
        };
        let ran = evaluation.typed(run.clock);
        log.extend(ran.log);
        watched.add_each(ran.depends_on.paths());
        ran.answer
    };
    let cancels = verdict(run.workflow.cancel_when.as_ref(), None);
    let pauses = verdict(run.workflow.pause_when.as_ref(), None);
    let mut awaited = Vec::new();
    for (index, branch) in run.progress.branches.iter().enumerate() {
        if let BranchStatus::Condition { .. } = branch.status
            && let Some(StepKind::WaitFor { condition, .. }) =
                run.step_of(branch).map(|step| &step.kind)
        {
            awaited.push((index, verdict(Some(condition), Some(index))));
        }
    }
    is_complete.then_some(Verdicts { cancels, pauses, awaited, log, watched })
}

fn quoted(key: &str, source: Option<&str>) -> Text {
    Text::verbatim(format!("{key}: {}", excerpt(source.unwrap_or_default())))
}

/// A condition that fails pauses the run, so that a typo releases nothing.
fn pause_or_resume(tx: &mut Tx, run: &mut Run, cancels: Verdict, pauses: Verdict) -> Result<()> {
    let named = |key: &str, fault: Fault| Fault {
        message: Text::verbatim(key).then(&fault.message),
        line: fault.line,
    };
    let reason = match (cancels, pauses) {
        (Err(fault), _) => PauseReason::Fault(named("cancel_when:", fault)),
        (_, Err(fault)) => PauseReason::Fault(named("pause_when:", fault)),
        (_, Ok(true)) => PauseReason::Condition,
        (_, Ok(false)) if !run.is_paused() => return Ok(()),
        (_, Ok(false)) => {
            let why = text!("no condition pauses it any more", "keine Bedingung hält ihn mehr an");
            let actor = Actor::system().because(why);
            return branches::change_pause(tx, run, &actor, |pauses, at| {
                pauses.set_by_conditions(None, at);
            });
        }
    };
    pause_for(tx, run, reason)
}

/// Pauses the run for its `pause_when` or for a fault, in place of any such reason before.
pub fn pause_for(tx: &mut Tx, run: &mut Run, reason: PauseReason) -> Result<()> {
    let actor = Actor::system().because(match &reason {
        PauseReason::Fault(fault) => fault.message.clone(),
        _ => quoted("pause_when", run.workflow.pause_when.as_deref()),
    });
    if let PauseReason::Fault(fault) = &reason
        && !run.progress.pauses.has(&reason)
    {
        timers::log_fault(&mut run.progress.log, fault, run.clock);
        tx.log_general(&actor.event(EventKind::StepFailed), Some(run.id))?;
    }
    branches::change_pause(tx, run, &actor, |pauses, at| {
        pauses.set_by_conditions(Some(reason), at);
    })
}

fn stop_waiting(tx: &mut Tx, run: &mut Run, index: usize) -> Result<()> {
    if let Some(timeout) = run.progress.branches[index].timer() {
        let reason = text!("its condition was met", "seine Bedingung ist erfüllt");
        timers::cancel(tx, &mut tx.timer(timeout)?, &Actor::system().because(reason))?;
    }
    branches::complete_step(tx, run, index, outcome::COMPLETED, &Actor::system())
}

/// The timeout starts only now, so that a condition which holds on entry leaves no timer.
fn keep_waiting(
    work: &mut Work,
    record: &mut StoredRecord,
    run: &mut Run,
    index: usize,
) -> Result<()> {
    let workflow = run.workflow.clone();
    let branch = &mut run.progress.branches[index];
    let timeout = branch.step.and_then(|step| workflow.steps.get(step)?.kind.timer());
    match timeout {
        Some(spec) if branch.timer().is_none() => {
            let status = |id| BranchStatus::Condition { timeout: Some(id) };
            branches::start_timer(work, record, run, index, spec, status)
        }
        _ => {
            branch.just_fired.clear();
            Ok(())
        }
    }
}
