//! The actions that follow at once when a timer fires.

use crate::model::{BranchStatus, Run, StepKind, Timer, Workflow, outcome};

#[derive(Debug, Default)]
pub struct Sends {
    pub certain: Vec<String>,
    /// Whether the run comes to these depends on a script, a condition or a join.
    pub possible: Vec<String>,
}

/// Finds the timer's own action, and those of the steps up to where its run next waits.
pub fn after_firing(timer: &Timer, run: Option<&Run>) -> Sends {
    let mut sends =
        Sends { certain: timer.spec.action.iter().cloned().collect(), possible: vec![] };
    let Some(run) = run else { return sends };
    let workflow = &run.workflow;
    let mut seen = vec![false; workflow.steps.len()];
    let undecided = walk(workflow, next_steps(run, timer), false, &mut seen, &mut sends.certain);
    walk(workflow, undecided, true, &mut seen, &mut sends.possible);
    sends
}

/// Finds what a series sends if it fires so many times: its own action, and those that its
/// `workflow` comes to at once. A run starts only when the one before has ended.
pub fn after_series(timer: &Timer, firings: usize, workflow: Option<&Workflow>) -> Sends {
    let own = timer.spec.action.iter().cycle().take(firings);
    let mut sends = Sends { certain: own.cloned().collect(), possible: Vec::new() };
    let Some(workflow) = workflow else { return sends };
    let mut seen = vec![false; workflow.steps.len()];
    let mut of_run = Sends::default();
    let has_condition = workflow.pause_when.is_some() || workflow.cancel_when.is_some();
    let mut undecided = vec![0];
    if !has_condition {
        undecided = walk(workflow, undecided, false, &mut seen, &mut of_run.certain);
    }
    walk(workflow, undecided, true, &mut seen, &mut of_run.possible);
    for _ in 1..firings {
        sends.possible.extend(of_run.certain.iter().chain(&of_run.possible).cloned());
    }
    sends.certain.extend(of_run.certain);
    sends.possible.extend(of_run.possible);
    sends
}

fn next_steps(run: &Run, timer: &Timer) -> Vec<usize> {
    let Some(index) = run.branch_of(timer.id) else { return Vec::new() };
    let branch = &run.progress.branches[index];
    if let BranchStatus::Starting(_) = branch.status {
        return branch.step.into_iter().collect();
    }
    let Some(step) = run.step_of(branch) else { return Vec::new() };
    let is_timeout = matches!(step.kind, StepKind::WaitFor { .. });
    let route = step.route(if is_timeout { outcome::TIMEOUT } else { outcome::COMPLETED });
    route.unwrap_or_default().to_vec()
}

/// Collects the actions on the way from the `open` steps. Unless it `takes_every_route`, it stops
/// where the way is not known beforehand, and returns the steps that may come next.
fn walk(
    workflow: &Workflow,
    mut open: Vec<usize>,
    takes_every_route: bool,
    seen: &mut [bool],
    actions: &mut Vec<String>,
) -> Vec<usize> {
    let mut undecided = Vec::new();
    while let Some(index) = open.pop() {
        let Some(step) = workflow.steps.get(index).filter(|_| !seen[index]) else { continue };
        seen[index] = true;
        let onward = step.route(outcome::COMPLETED).unwrap_or_default();
        match &step.kind {
            StepKind::Timer(_) | StepKind::Manual(_) | StepKind::End => {}
            StepKind::Action(name) => {
                actions.push(name.clone());
                open.extend(onward);
            }
            StepKind::Set(_) | StepKind::Log(_) | StepKind::Parallel => open.extend(onward),
            StepKind::WaitFor { .. } => undecided.extend(onward),
            StepKind::Script(_) | StepKind::If(_) | StepKind::Join => {
                undecided.extend(step.successors());
            }
        }
        if takes_every_route {
            open.append(&mut undecided);
        }
    }
    undecided
}
