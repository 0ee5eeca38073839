//! The model of migrate, skip and goto.

use waitdeck::clock::Timestamp;
use waitdeck::model::{RunOperation, State};

use super::{Branch, Run, Status};
use crate::simulation::model::{Act, Mend, Name, RunContext};
use crate::simulation::workflows::{CLOSING, Kind, Wait, Workflow, renamed, workflow};

fn wait_of(kind: Kind) -> Option<Wait> {
    match kind {
        Kind::Timer(wait) | Kind::WaitFor(_, Some(wait)) => Some(wait),
        _ => None,
    }
}

impl Run {
    pub fn mend(&mut self, context: &mut RunContext, mend: Mend, edition: usize) {
        if self.is_paused() {
            context.note("a paused run mended");
        }
        match mend {
            Mend::Migrate(map) => self.migrate(context, workflow(self.name, edition), map),
            Mend::Skip(step, outcome) => {
                context.note("a step skipped");
                let index = self.stop_step(step);
                self.leave(context, index, outcome);
            }
            Mend::Goto(from, to) => {
                context.note("a run sent to another step");
                let index = self.stop_step(from);
                let count = self.visits.get(from).map_or(0, |visit| visit.2) + 1;
                let visit = ("cancelled".to_owned(), Timestamp::from_millis(context.now), count);
                self.visits.insert(from.to_owned(), visit);
                self.branches[index] =
                    Branch { step: self.workflow.step(to), status: Status::Ready, timer: None };
            }
        }
    }

    /// Cancels the timer of the branch at this step, and gives the branch's index. Of several, one
    /// that has failed is meant. All that wait at a join become one.
    fn stop_step(&mut self, step: Name) -> usize {
        let waits_at_join =
            |it: &Branch| it.step.kind == Kind::Join && it.status == Status::Waiting;
        let has_failed = |it: &Branch| {
            it.status == Status::Failed
                || it.timer.is_some_and(|timer| self.timers[timer].state() == State::Error)
        };
        let here = self.branches.iter().enumerate().filter(|(_, it)| it.step.name == step);
        let (index, branch) =
            here.min_by_key(|(_, it)| (!has_failed(it), waits_at_join(it))).unwrap();
        if let Some(timer) = branch.timer {
            self.timers[timer].end = Some(State::Cancelled);
        }
        if !waits_at_join(branch) {
            return index;
        }
        let is_merged = |it: &mut Branch| it.step.name == step && waits_at_join(it);
        let merged: Vec<_> = self.branches.extract_if(.., is_merged).collect();
        self.branches.extend(merged.into_iter().take(1));
        self.branches.len() - 1
    }

    fn migrate(&mut self, context: &mut RunContext, today: Workflow, map: Option<(Name, Name)>) {
        context.note("a run migrated");
        let new_name = |name| map.filter(|(old, _)| *old == name).map_or(name, |(_, new)| new);
        for branch in &mut self.branches {
            let new = today.step(new_name(branch.step.name));
            let old = std::mem::replace(&mut branch.step, new);
            let Some(timer) = branch.timer.map(|index| &mut self.timers[index]) else { continue };
            timer.step = new.name;
            if wait_of(old.kind) != wait_of(new.kind) || timer.revised.is_some() {
                timer.revised = wait_of(new.kind);
                if timer.is_outdated(context.closing) {
                    context.note("a timer outdated by a migration");
                } else {
                    timer.take_revision(context.closing);
                }
            }
        }
        if let Some((old, new)) = map
            && let Some(visit) = self.visits.remove(old)
        {
            self.visits.insert(new.to_owned(), visit);
        }
        self.workflow = today;
        self.closing = context.closing;
        self.operate(context, RunOperation::Retry);
    }

    pub fn is_outdated(&self, edition: usize) -> bool {
        self.is_live()
            && (self.workflow != workflow(self.name, edition) || self.closing != CLOSING[edition])
    }

    pub fn mending_acts(&self, id: i64, edition: usize) -> Vec<Act> {
        let mut mends = Vec::new();
        if self.is_outdated(edition) {
            mends.push(Mend::Migrate(renamed(&self.workflow, &workflow(self.name, edition))));
        }
        for Branch { step, .. } in &self.branches {
            let mut outcomes: Vec<_> = step.on.iter().map(|(outcome, _)| *outcome).collect();
            outcomes.extend(match step.kind {
                Kind::Manual => &[][..],
                Kind::If(_) => &["yes", "no"],
                Kind::Timer(_) | Kind::WaitFor(..) => &["completed", "cancelled"],
                _ => &["completed"],
            });
            mends.extend(outcomes.into_iter().map(|outcome| Mend::Skip(step.name, outcome)));
            mends.extend(self.workflow.steps.iter().map(|to| Mend::Goto(step.name, to.name)));
        }
        mends.into_iter().map(|mend| Act::Mend(id, mend)).collect()
    }
}
