//! The sections about one workflow run.

use super::rows::Row;
use crate::model::{
    Branch, BranchStatus, Route, Run, State, Step, Timer, TimerId, Visit, Workflow, outcome,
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

/// Says what follows when a timer of this run ends with `result`.
pub fn what_follows(run: &Run, timer: &Timer, result: &str, language: Language) -> String {
    if start_timer(run) == Some(timer.id) {
        return match result {
            outcome::COMPLETED => tr!(language, "the workflow starts", "der Workflow startet"),
            _ => tr!(language, "the workflow is cancelled", "der Workflow wird abgebrochen"),
        };
    }
    let step = run.step_of_timer(timer).map(|index| &run.workflow.steps[index]);
    let has_timeout = step.is_some_and(|step| step.route(outcome::TIMEOUT).is_some());
    let result =
        if has_timeout && result == outcome::COMPLETED { outcome::TIMEOUT } else { result };
    let to = step.and_then(|step| step.route(result)).unwrap_or_default();
    let names: Vec<_> = to
        .iter()
        .filter_map(|index| Some(format!("{} {}", index + 1, run.workflow.steps.get(*index)?.name)))
        .collect();
    if !names.is_empty() {
        tr!(language, "on to step {}", "weiter mit Schritt {}", names.join(", "))
    } else if let Some(join) = run.join_waiting_for(timer.id) {
        join_goes_on(&run.workflow, join, language)
    } else if run.progress.branches.len() > 1 {
        tr!(language, "this branch ends", "dieser Zweig endet")
    } else {
        tr!(language, "the workflow ends", "der Workflow endet")
    }
}

fn join_goes_on(workflow: &Workflow, join: &Step, language: Language) -> String {
    let name = &join.name;
    let goes_on = tr!(
        language,
        "this branch ends, and the join {name} goes on without it",
        "dieser Zweig endet, und der Join {name} geht ohne ihn weiter"
    );
    let to = join.route(outcome::INCOMPLETE).or(join.route(outcome::COMPLETED));
    let sent = workflow.actions_sent_from(to.unwrap_or_default()).join(", ");
    if sent.is_empty() {
        return goes_on;
    }
    tr!(language, "{goes_on}, which sends {sent}", "{goes_on}; das sendet {sent}")
}

/// One row for each way in which a live timer of this run can end, with what follows.
pub fn outcome_rows(run: &Run, timer: &Timer, language: Language) -> Vec<Row> {
    if timer.state.has_ended() {
        return Vec::new();
    }
    let follows = |result| Some(what_follows(run, timer, result, language));
    let step = run.step_of_timer(timer).map(|index| &run.workflow.steps[index]);
    let has_error_route = step.is_some_and(|step| step.route(outcome::ERROR).is_some());
    Row::with_values([
        (language.pick("If completed", "Abgeschlossen"), follows(outcome::COMPLETED)),
        (language.pick("If cancelled", "Abgebrochen"), follows(outcome::CANCELLED)),
        (
            language.pick("If it fails", "Bei Fehler"),
            if has_error_route { follows(outcome::ERROR) } else { None },
        ),
    ])
}
