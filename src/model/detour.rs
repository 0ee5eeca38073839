//! Which step of a run an operator's `skip` or `goto` ends, and what that does to its joins.

use std::collections::BTreeSet;

use super::joins::complete_join;
use super::{Branch, BranchStatus, Run, Step, StepKind, TimerId, Workflow, outcome};
use crate::text::{excerpt, fold_case};
use crate::{Error, Result, text};

impl Run {
    /// The steps at which its branches stand, each once.
    pub(crate) fn live_steps(&self) -> Vec<&Step> {
        let mut steps: Vec<&Step> = Vec::new();
        for step in self.progress.branches.iter().filter_map(|branch| self.entered_step(branch)) {
            if steps.iter().all(|other| other.name != step.name) {
                steps.push(step);
            }
        }
        steps
    }

    /// Finds the branch at the step of this name. Without a name, it is the one at the only step
    /// that has failed, or else at the only one that is no join, or else at the only one.
    pub(crate) fn branch_to_move(
        &self,
        name: Option<&str>,
        has_failed: impl Fn(&Branch) -> bool,
    ) -> Result<usize> {
        let branches = &self.progress.branches;
        let mut live: Vec<usize> = (0..branches.len())
            .filter(|index| self.entered_step(&branches[*index]).is_some())
            .collect();
        if live.is_empty() {
            return Err(Error::conflict(text!(
                "It is at no step yet, or at none any more.",
                "Er steht noch bei keinem Schritt, oder bei keinem mehr."
            )));
        }
        let urgency = |index: &usize| {
            let branch = &branches[*index];
            (!has_failed(branch), branch.status == BranchStatus::Join)
        };
        live.sort_by_key(urgency);
        let names: Vec<_> = self.live_steps().iter().map(|step| excerpt(&step.name)).collect();
        let names = names.join(", ");
        if let Some(name) = name {
            let step = self.workflow.find_step(name)?;
            return live.into_iter().find(|index| branches[*index].step == Some(step)).ok_or_else(
                || {
                    let name = excerpt(name);
                    Error::conflict(text!(
                        "It is not at the step \"{name}\", but at: {names}.",
                        "Er steht nicht beim Schritt „{name}“, sondern bei: {names}."
                    ))
                },
            );
        }
        let first = live[0];
        let is_rival = |index: &usize| {
            urgency(index) == urgency(&first) && branches[*index].step != branches[first].step
        };
        if live.iter().any(is_rival) {
            return Err(Error::invalid(text!(
                "It is at several steps. Name the one to leave: {names}.",
                "Er steht bei mehreren Schritten. Nennen Sie den, den er verlassen soll: {names}."
            )));
        }
        Ok(first)
    }

    /// Names the joins to which fewer branches can come than steps lead there, and than could in
    /// `before`. A join to which none comes is passed by, and does not count.
    pub(crate) fn joins_cut_short_since(&self, before: &Self) -> Vec<String> {
        let mut names = Vec::new();
        for (index, step) in self.workflow.steps.iter().enumerate() {
            if step.kind != StepKind::Join {
                continue;
            }
            let earlier = before.workflow.step_named(&step.name);
            if self.missing_at(index) > earlier.map_or(0, |join| before.missing_at(join)) {
                names.push(step.name.clone());
            }
        }
        names
    }

    /// Names the steps that would be done twice if the branch at `index` went to the step `to`,
    /// because another branch is at them or on its way there.
    pub(crate) fn steps_doubled_by(&self, index: usize, to: usize) -> Vec<String> {
        let workflow = &self.workflow;
        let branches = &self.progress.branches;
        let Some(left) = branches[index].step else { return Vec::new() };
        let others = branches.iter().enumerate().filter(|(other, _)| *other != index);
        let others: BTreeSet<usize> = others.filter_map(|(_, branch)| branch.step).collect();
        let after_move = workflow.reachable(to, None);
        let mut doubled = BTreeSet::new();
        for other in others {
            let after_other = workflow.reachable(other, None);
            let unites = |step: usize| {
                workflow.steps[step].kind == StepKind::Join && after_move[step] && after_other[step]
            };
            // From the step that it has left, the branch goes on as it would have anyway.
            let of_moved = workflow.reachable_until(to, |step| unites(step) || step == left);
            let of_other = workflow.reachable_until(other, unites);
            let without_move = workflow.reachable_until(left, unites);
            let follows_other = other != left && of_moved.get(other) == Some(&true);
            let shared =
                (0..workflow.steps.len()).filter(|step| of_moved[*step] && of_other[*step]);
            doubled.extend(shared.filter(|step| follows_other || !without_move[*step]));
        }
        let steps = doubled.into_iter().map(|index| &workflow.steps[index]);
        let does_work = |step: &&Step| {
            !matches!(step.kind, StepKind::Join | StepKind::Parallel | StepKind::End)
        };
        steps.filter(does_work).map(|step| step.name.clone()).collect()
    }

    /// Finds the join that waits only for this timer's branch, and goes on if that ends.
    pub(crate) fn join_waiting_for(&self, timer: TimerId) -> Option<&Step> {
        let mut branches = self.progress.branches.clone();
        branches.remove(self.branch_of(timer)?);
        self.workflow.steps.get(complete_join(&self.workflow, &branches)?)
    }

    /// How many branches the join will lack at least, if any comes to it.
    fn missing_at(&self, join: usize) -> usize {
        let workflow = &self.workflow;
        let feeders = feeders(workflow, join);
        let leads_to_join = leading_to(workflow, join);
        let forks = |step: &Step| {
            let arms = |to: &[usize]| to.iter().filter(|step| leads_to_join[**step]).count();
            step.routes.iter().any(|route| arms(&route.to) > 1)
        };
        let mut arrivals = 0;
        for from in self.progress.branches.iter().filter_map(|branch| branch.step) {
            if leads_to_join.get(from) != Some(&true) {
                continue;
            }
            let ahead = workflow.reachable(from, Some(join));
            let mut steps = workflow.steps.iter().enumerate();
            let may_fork = steps.any(|(index, step)| ahead[index] && index != join && forks(step));
            let feeders_ahead = feeders.iter().filter(|step| ahead[**step]).count();
            arrivals += if may_fork { feeders_ahead } else { 1 };
        }
        if arrivals == 0 { 0 } else { feeders.len().saturating_sub(arrivals) }
    }
}

/// The steps with a route straight to `join`.
fn feeders(workflow: &Workflow, join: usize) -> Vec<usize> {
    let feeds = |index: &usize| workflow.steps[*index].successors().any(|to| to == join);
    (0..workflow.steps.len()).filter(feeds).collect()
}

/// For each step, whether a branch can come from it to `join`.
fn leading_to(workflow: &Workflow, join: usize) -> Vec<bool> {
    let mut earlier = vec![Vec::new(); workflow.steps.len()];
    for (index, step) in workflow.steps.iter().enumerate() {
        for next in step.successors() {
            earlier[next].push(index);
        }
    }
    let mut seen = vec![false; workflow.steps.len()];
    let mut open = vec![join];
    while let Some(index) = open.pop() {
        if !seen[index] {
            seen[index] = true;
            open.extend(&earlier[index]);
        }
    }
    seen
}

impl Workflow {
    /// Names the actions that branches at these steps send before any wait or decision.
    pub(crate) fn actions_sent_from(&self, steps: &[usize]) -> Vec<&str> {
        let mut actions = Vec::new();
        let mut seen = BTreeSet::new();
        let mut open: Vec<_> = steps.iter().rev().copied().collect();
        while let Some(index) = open.pop() {
            let Some(step) = self.steps.get(index).filter(|_| seen.insert(index)) else { continue };
            match &step.kind {
                StepKind::Action(name) => actions.push(name.as_str()),
                StepKind::Log(_) | StepKind::Set(_) | StepKind::Parallel => {}
                _ => continue,
            }
            open.extend(step.route(outcome::COMPLETED).unwrap_or_default().iter().rev());
        }
        actions
    }
}

impl Step {
    /// The outcomes by which an operator may skip it.
    pub(crate) fn outcomes(&self) -> Vec<&str> {
        let mut outcomes: Vec<_> = self.routes.iter().map(|route| route.outcome.as_str()).collect();
        let unnamed = match self.kind {
            StepKind::Timer(_) | StepKind::WaitFor { .. } => Some(outcome::CANCELLED),
            StepKind::Join => Some(outcome::INCOMPLETE),
            StepKind::End => Some(outcome::COMPLETED),
            _ => None,
        };
        outcomes.extend(unnamed.filter(|unnamed| self.route(unnamed).is_none()));
        outcomes
    }

    /// The outcome of a skip that names none. A step that decides between routes has none.
    pub(crate) fn usual_outcome(&self) -> Option<&str> {
        match (&self.kind, self.routes.as_slice()) {
            (StepKind::Manual(_), [only]) => Some(&only.outcome),
            (StepKind::Manual(_) | StepKind::If(_), _) => None,
            _ => Some(outcome::COMPLETED),
        }
    }

    /// Finds the outcome of this name as the step spells it, or else the usual one.
    pub(crate) fn outcome_to_skip_by(&self, name: Option<&str>) -> Result<&str> {
        let outcomes = self.outcomes();
        let Some(name) = name else {
            let (step, outcomes) = (excerpt(&self.name), outcomes.join(", "));
            return self.usual_outcome().ok_or_else(|| {
                Error::invalid(text!(
                    "The step \"{step}\" decides the route, so name its outcome: {outcomes}.",
                    "Der Schritt „{step}“ entscheidet über den Weg. Nennen Sie sein Ergebnis: {outcomes}."
                ))
            });
        };
        let exact = outcomes.iter().find(|known| **known == name);
        let found = exact.or(outcomes.iter().find(|known| fold_case(known) == fold_case(name)));
        found
            .copied()
            .ok_or_else(|| Error::unknown(&text!("outcome", "Das Ergebnis"), name, &outcomes))
    }
}
