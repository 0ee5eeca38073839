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
