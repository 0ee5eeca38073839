//! The stuck list by cause, and where the runs of a workflow stand.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::Service;
use crate::Result;
use crate::model::{
    Filter, FilterKey, Flag, Grouping, RunsAtStep, RunsByStep, Step, Stuck, StuckGroup, Term, Test,
};
use crate::store::CauseMember;
use crate::text::fold_case;

impl Service {
    /// Groups all that needs an operator by its cause, the largest group first. It reads every
    /// entry of the stuck list, so the counts are true.
    pub fn stuck_groups(&self) -> Result<Vec<StuckGroup>> {
        self.stuck_groups_among(|_| true)
    }

    pub(crate) fn stuck_groups_among(
        &self,
        is_wanted: impl Fn(&Stuck) -> bool,
    ) -> Result<Vec<StuckGroup>> {
        let mut grouping = Grouping::default();
        self.each_stuck(|stuck| {
            if is_wanted(&stuck) {
                grouping.add(stuck);
            }
            ControlFlow::Continue(())
        })?;
        Ok(grouping.finish())
    }

    /// Lists up to `limit` members of the group with this id.
    pub fn stuck_with_cause(&self, id: &str, limit: usize) -> Result<Vec<Stuck>> {
        self.first_stuck(limit, |stuck| stuck.has_cause(id))
    }

    /// Finds what the `cause:` terms of a filter select.
    pub(super) fn members_of_causes(&self, filter: &Filter) -> Result<Vec<CauseMember>> {
        let mut causes = Vec::new();
        for term in &filter.terms {
            if let Test::Name(FilterKey::Cause, ids) = &term.test {
                causes.extend(ids);
            }
        }
        let mut members = Vec::new();
        if causes.is_empty() {
            return Ok(members);
        }
        self.each_stuck(|stuck| {
            for id in causes.iter().filter(|id| stuck.has_cause(id)) {
                let Stuck { timer, run, clock, .. } = stuck;
                members.push(CauseMember { cause: (*id).clone(), timer, run, clock });
            }
            ControlFlow::Continue(())
        })?;
        Ok(members)
    }

    /// Counts the live runs of a workflow at each of its steps, and those of them that are stuck.
    pub fn runs_by_step(&self, workflow: &str) -> Result<RunsByStep> {
        let tests = [
            Test::Is(vec![Flag::Live]),
            Test::Name(FilterKey::Workflow, vec![workflow.to_owned()]),
        ];
        let live = Filter { terms: tests.map(|test| Term { negated: false, test }).into() };
        let context = self.context(self.engine().as_ref());
        let (runs, counts) = self.read(|view| {
            Ok((view.count_runs(&live, &context)?, view.count_runs_by_step(workflow, &context)?))
        })?;
        let empty = |step: &Step| RunsAtStep {
            step: step.name.clone(),
            kind: step.kind.name(),
            runs: 0,
            stuck: 0,
            next_due: None,
        };
        let today = self.catalog().workflows.get(workflow).cloned();
        let mut steps: Vec<_> = today.iter().flat_map(|today| &today.steps).map(empty).collect();
        let mut indexes: HashMap<_, _> =
            steps.iter().map(|known| fold_case(&known.step)).zip(0..).collect();
        for count in counts {
            let Some(step) = count.workflow.steps.get(count.step) else { continue };
            let index = *indexes.entry(fold_case(&step.name)).or_insert(steps.len());
            if index == steps.len() {
                steps.push(empty(step));
            }
            let at = &mut steps[index];
            at.runs += count.runs;
            at.stuck += count.stuck;
            at.next_due = at.next_due.into_iter().chain(count.next_due).min();
        }
        Ok(RunsByStep { workflow: workflow.to_owned(), today, runs, steps })
    }
}
