//! When the branches that wait at a join may go on.

use super::{Branch, BranchStatus, StepKind, Workflow};

/// Finds a join that no other branch can still reach in this round. Should joins wait only for each
/// other, the earliest step goes first.
pub fn complete_join(workflow: &Workflow, branches: &[Branch]) -> Option<usize> {
    let mut joins: Vec<usize> = branches
        .iter()
        .filter(|branch| branch.status == BranchStatus::Join)
        .filter_map(|branch| branch.step)
        .collect();
    joins.sort_unstable();
    joins.dedup();
    let is_complete = |&join: &usize| {
        let later = later_joins(workflow, join);
        let mut others =
            branches.iter().filter_map(|branch| branch.step).filter(|step| *step != join);
        !others.any(|step| {
            workflow.reachable_until(step, |step| step == join || later.contains(&step))[join]
        })
    };
    if let Some(join) = joins.iter().copied().find(is_complete) {
        return Some(join);
    }
    let waits = |branch: &Branch| branch.status == BranchStatus::Join || branch.step.is_none();
    if branches.iter().all(waits) { joins.first().copied() } else { None }
}

/// The joins that follow `join` in the same round of a loop. A branch that must pass one of them
/// to come to `join` comes only in the next round, and is not waited for.
fn later_joins(workflow: &Workflow, join: usize) -> Vec<usize> {
    let after = workflow.reachable(join, None);
    let mut later: Vec<usize> = (0..workflow.steps.len())
        .filter(|step| {
            *step != join && after[*step] && workflow.steps[*step].kind == StepKind::Join
        })
        .collect();
    if !later.is_empty() {
        // A round begins anew at a step that every way to `join` passes.
        let begins_round = |step: usize| step != join && !workflow.reachable(0, Some(step))[join];
        let this_round = workflow.reachable_until(join, begins_round);
        later.retain(|step| this_round[*step] && !begins_round(*step));
    }
    later
}
