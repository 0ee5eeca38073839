//! Starts the workflows whose `start_when` a change of their record has made true.

use std::sync::Arc;

use super::actor::Actor;
use super::clocks::condition_call;
use super::work::Work;
use super::{branches, new_run};
use crate::model::{BranchStatus, EventKind, Fault, Fields, RunRequest, Unseen, Workflow};
use crate::sla::RecordAt;
use crate::store::StoredRecord;
use crate::text::{Text, excerpt, fold_case};
use crate::{Error, Result, text};

/// A workflow to start, with the fault of its `start_when` if that failed.
pub struct Trigger(Arc<Workflow>, Option<Fault>);

/// Finds the workflows that the change starts. Returns None if a condition has yet to be run.
pub fn find(work: &mut Work, record: &StoredRecord, unseen: &Unseen) -> Option<Vec<Trigger>> {
    let catalog = work.catalog;
    let mut triggers = Vec::new();
    if unseen.changes.is_empty() && !unseen.is_new_record {
        return Some(triggers);
    }
    let mut before: Option<Fields> = None;
    let mut is_complete = true;
    for (_, workflow) in catalog.workflows.iter() {
        let Some(source) = &workflow.start_when else { continue };
        let mut verdict = |fields: &Fields| {
            let record_at = RecordAt { version: record.version, at: unseen.at, fields };
            let evaluation = work.calls.answer(&condition_call(source, record_at, catalog));
            is_complete &= evaluation.is_some();
            evaluation.map_or(Ok(false), |evaluation| evaluation.verdict())
        };
        let now = verdict(&record.fields);
        if now == Ok(false) {
            continue;
        }
        let earlier = if unseen.is_new_record {
            Ok(false)
        } else {
            verdict(before.get_or_insert_with(|| record.fields.before(&unseen.changes)))
        };
        if earlier.as_ref().ok() != now.as_ref().ok() {
            triggers.push(Trigger(workflow.clone(), now.err()));
        }
    }
    is_complete.then_some(triggers)
}

/// Starts a run, unless the record has a live one of that workflow. If `start_when` failed, the run
/// is held before its first step: an operator then decides, and the start is not lost.
pub fn start(
    work: &mut Work,
    record: &mut StoredRecord,
    unseen: &Unseen,
    trigger: &Trigger,
) -> Result<()> {
    let Trigger(workflow, fault) = trigger;
    for id in work.tx.live_runs_on(&record.key, usize::MAX)? {
        if fold_case(work.tx.run(id)?.name()) == fold_case(&workflow.name) {
            return Ok(());
        }
    }
    let request = RunRequest { workflow: workflow.name.clone(), ..RunRequest::default() };
    let mut run = new_run::from_request(work.catalog, &request, false, unseen.at)?;
    run.id = work.tx.new_run_id()?;
    run.record.clone_from(&record.key);
    // Workflows that start each other have not waited, and must come to the limit of a loop.
    run.progress.steps_without_waiting = unseen.steps_without_waiting;
    let source = excerpt(workflow.start_when.as_deref().unwrap_or_default());
    let actor = Actor::system().because(Text::verbatim(format!("start_when: {source}")));
    work.tx.log_general(
        &actor.doing(new_run::title(&run)).event(EventKind::RunStarted),
        Some(run.id),
    )?;
    new_run::begin(work, record, &mut run)?;
    if let (Some(fault), Some(index)) = (fault.as_ref(), run.branch_that_is(&BranchStatus::Ready)) {
        let way_out = text!(
            "Retry the run to start it anyway, or cancel it.",
            "Wiederholen Sie den Lauf, um ihn dennoch zu starten, oder brechen Sie ihn ab."
        );
        let message = Text::verbatim("start_when:").then(&fault.message).then(&way_out);
        branches::hold_step(work.tx, &mut run, index, Fault { message, line: fault.line })?;
    }
    work.tx.insert_run(&mut run, None)
}

/// Tells operators of a run that could not be started.
pub fn log_failure(
    work: &mut Work,
    record: &StoredRecord,
    trigger: &Trigger,
    error: &Error,
) -> Result<()> {
    let (key, workflow) = (excerpt(&record.key), &trigger.0.name);
    let what: Text = text!(
        "{key}: the workflow {workflow} could not be started.",
        "{key}: Der Workflow {workflow} ließ sich nicht starten."
    );
    let actor = Actor::system().because(what.then(&error.message));
    work.tx.log_general(&actor.event(EventKind::StepFailed), None)
}
