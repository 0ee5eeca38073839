//! The sections about one workflow run.

use super::rows::Row;
use crate::model::{
    AnyOperation, Branch, BranchStatus, DeliveryOperation, Operation, Remedy, Route, Run,
    RunOperation, State, Step, Stuck, TimerId, Visit, Workflow,
};
use crate::text::Language;
use crate::{tr, words};

/// The settings that a run works with.
pub fn run_definition(run: &Run, language: Language) -> Vec<Row> {
    let workflow = &run.workflow;
    let schedule = run.schedule.as_ref().map(|schedule| schedule.name());
    Row::with_values([
        ("Workflow", Some(run.name())),
        (language.pick("Description", "Beschreibung"), workflow.description.as_deref()),
        (language.pick("Record", "Datensatz"), Some(&run.record)),
        (language.pick("Key", "Schlüssel"), run.key.as_deref()),
        (language.pick("Schedule", "Zeitplan"), schedule),
        (language.pick("Time zone", "Zeitzone"), Some(run.zone_in_force().name())),
        (language.pick("Pauses when", "Hält an, wenn"), workflow.pause_when.as_deref()),
        (language.pick("Cancelled when", "Abbruch, wenn"), workflow.cancel_when.as_deref()),
    ])
}

/// A run's state in a word. A paused run counts as running in the store, but not for people.
pub fn run_state(run: &Run, language: Language) -> &'static str {
    if run.is_paused() {
        words::state(State::Paused, language)
    } else {
        words::run_state(run.state, language)
    }
}

/// The names of the steps at which a run's branches stand.
pub fn current_steps(run: &Run) -> Option<String> {
    if run.awaits_start() {
        return None;
    }
    let steps = run.progress.branches.iter().filter_map(|branch| run.step_of(branch));
    let names: Vec<&str> = steps.map(|step| step.name.as_str()).collect();
    if names.is_empty() { None } else { Some(names.join(", ")) }
}

/// Tells that a run has ended because its timer was cancelled.
pub fn run_ended_too(run: &Run, language: Language) -> String {
    let id = run.id;
    let state = words::run_state(run.state, language);
    tr!(language, "Run {id} has ended too ({state}).", "Auch Lauf {id} ist beendet ({state}).")
}

/// One step of a run's workflow, and how far the run has come with it.
pub struct StepRow<'a> {
    pub step: &'a Step,
    /// What the step does, on one line.
    pub summary: String,
    pub progress: StepProgress<'a>,
}

#[derive(Clone, Copy)]
pub enum StepProgress<'a> {
    /// This branch stands at the step, or waits there for the run's start.
    Current(&'a Branch),
    /// No branch stands at the step, and this is how it last ended.
    Ended(&'a Visit),
    NotReached,
}

/// One row for each step, in the order of the workflow.
pub fn step_rows(run: &Run, language: Language) -> Vec<StepRow<'_>> {
    let row = |(index, step)| {
        let branch = run.progress.branches.iter().find(|branch| branch.step == Some(index));
        let progress = match (branch, run.progress.visits.get(&index)) {
            (Some(branch), _) => StepProgress::Current(branch),
            (None, Some(visit)) => StepProgress::Ended(visit),
            (None, None) => StepProgress::NotReached,
        };
        StepRow { step, summary: words::step(step, language), progress }
    };
    run.workflow.steps.iter().enumerate().map(row).collect()
}

/// The timer that waits for the run's start, while that lies ahead.
pub fn start_timer(run: &Run) -> Option<TimerId> {
    run.progress.branches.iter().find_map(|branch| match branch.status {
        BranchStatus::Starting(timer) => Some(timer),
        _ => None,
    })
}

/// The names of the steps that a route leads to.
pub fn successors(workflow: &Workflow, route: &Route) -> Vec<String> {
    let steps = route.to.iter().filter_map(|index| workflow.steps.get(*index));
    steps.map(|step| step.name.clone()).collect()
}

/// The operation that mends what is stuck, and its target. Other remedies need more from the user.
pub fn remedy_operation(stuck: &Stuck) -> Option<(AnyOperation, i64)> {
    match stuck.remedy {
        Remedy::RetryTimer => Some((Operation::Retry.into(), stuck.timer?)),
        Remedy::FireTimer => Some((Operation::Fire.into(), stuck.timer?)),
        Remedy::MigrateClock => Some((crate::model::ClockOperation::Migrate.into(), stuck.clock?)),
        Remedy::CancelTimer => Some((Operation::Cancel.into(), stuck.timer?)),
        Remedy::RetryRun => Some((RunOperation::Retry.into(), stuck.run?)),
        Remedy::CancelRun => Some((RunOperation::Cancel.into(), stuck.run?)),
        Remedy::RetryDelivery => Some((DeliveryOperation::Retry.into(), stuck.delivery?)),
        Remedy::ChooseOutcome | Remedy::EditRecord | Remedy::EditConfig => None,
    }
}
