//! Moves a run's branches from step to step, as far as they go without a script or a wait.

use super::joins::complete_join;
use super::pauses::inherit_pauses;
use super::records::ask_for_check;
use super::timers::{
    adopt, append_log, completes_at_once, executing, fault_reason, log_fault, transition,
};
use super::{By, Work, refusable};
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due::{self, Inputs};
use crate::model::{
    Branch, BranchStatus, EventKind, Fault, Fields, LogLevel, LogLine, Run, RunState, State, Step,
    StepKind, Timer, TimerSpec, Visit, limits, outcome,
};
use crate::store::Held;
use crate::text::{Text, excerpt};
use crate::{Result, text};

impl Work<'_, '_> {
    /// Takes every step that can be taken now, and saves the run.
    pub(super) fn advance(&mut self, run: &mut Run) -> Result<()> {
        while run.state == RunState::Running && !run.is_paused() && !run.place.unchecked {
            if let Some(index) =
                run.place.branches.iter().position(|it| it.status == BranchStatus::Ready)
            {
                self.enter_step(run, index)?;
            } else if let Some(join) = complete_join(run) {
                self.merge(run, join)?;
            } else {
                break;
            }
        }
        self.tx.save_run(run)
    }

    fn enter_step(&mut self, run: &mut Run, index: usize) -> Result<()> {
        let workflow = run.workflow.clone();
        let Some(step) = run.place.branches[index].step.and_then(|step| workflow.steps.get(step))
        else {
            return self.leave(run, index, outcome::COMPLETED, &By::system());
        };
        run.place.spins += 1;
        if let Some(message) = excess(run, step) {
            return self.fail_step(run, index, Fault { message, line: None });
        }
        let branch = &mut run.place.branches[index];
        branch.since = self.tx.now;
        match &step.kind {
            StepKind::Timer(spec) => {
                branch.status = BranchStatus::Timer;
                return self.start_timer(run, index, spec);
            }
            StepKind::WaitFor { .. } => {
                branch.status = BranchStatus::Condition;
                ask_for_check(run, self.tx.now);
            }
            StepKind::Script(_) | StepKind::If(_) => branch.status = BranchStatus::Script,
            StepKind::Manual(_) => branch.status = BranchStatus::Manual,
            StepKind::Join => branch.status = BranchStatus::Join,
            StepKind::End => {
                visit(run, index, outcome::COMPLETED, self.tx.now);
                return self.end_run(run, RunState::Finished, &By::system());
            }
            StepKind::Action(action) => {
                let fired = branch.fired.map(|id| self.tx.timer(id)).transpose()?;
                self.enqueue(action, fired.as_deref(), Some(run), Some(&step.name))?;
                return self.complete_step(run, index, outcome::COMPLETED, &By::system());
            }
            StepKind::Set(changes) => {
                return self.set_and_complete(run, index, changes, outcome::COMPLETED);
            }
            StepKind::Log(template) => {
                let message = fill(template, &self.tx.fields(Some(&run.record))?);
                let by = By::system().because(Text::verbatim(message.clone()));
                append_log(
                    &mut run.place.log,
                    [LogLine { at: self.tx.now, level: LogLevel::Info, message }],
                );
                return self.complete_step(run, index, outcome::COMPLETED, &by);
            }
            StepKind::Parallel => {
                return self.complete_step(run, index, outcome::COMPLETED, &By::system());
            }
        }
        Ok(())
    }

    pub(super) fn set_and_complete(
        &mut self,
        run: &mut Run,
        index: usize,
        changes: &Fields,
        outcome: &str,
    ) -> Result<()> {
        if !changes.is_empty() {
            let key = run.record.clone();
            if let Err(error) =
                refusable(self.change_record(&key, changes, Some(run), &By::system()))?
            {
                return self.fail_step(run, index, error.into());
            }
        }
        self.complete_step(run, index, outcome, &By::system())
    }

    /// Starts the timer of a branch's step. One that needs a script stays executing until it has run.
    pub(super) fn start_timer(
        &mut self,
        run: &mut Run,
        index: usize,
        spec: &TimerSpec,
    ) -> Result<()> {
        let branch = &run.place.branches[index];
        let start = if spec.from_run { run.started } else { branch.since };
        let step = run.step_name(branch);
        let name = run.with_record(step);
        let record = if spec.reads_record() {
            self.tx.fields(Some(&run.record))?
        } else {
            Fields::default()
        };
        let inputs =
            Inputs { catalog: self.catalog, record: &record, run: Some(run), pinned: None };
        let resolution =
            due::resolve(spec, DateInput::Exact(start), inputs, due::earlier_answer(None));

        let mut timer = executing(name, spec.clone(), &resolution, self.tx.now);
        (timer.id, timer.run, timer.record) =
            (self.tx.new_timer_id()?, Some(run.id), Some(run.record.clone()));
        let by =
            By::system().because(text!("step {step} of {}", "Schritt {step} von {}", run.name()));
        self.tx.log(&transition(&by, None, State::Executing), &mut timer)?;
        run.place.branches[index].timer = Some(timer.id);
        inherit_pauses(&mut timer, run, &resolution);
        if !due::needs_script(spec, self.catalog) {
            timer.state = adopt(&mut timer, resolution, self.tx.now);
            let mut resolved = transition(&By::system(), Some(State::Executing), timer.state);
            resolved.reason = fault_reason(&timer);
            self.tx.log(&resolved, &mut timer)?;
        }
        let mut timer = self.tx.insert_timer(timer, None)?;
        self.proceed_in(run, &mut timer)
    }

    /// A timer that is new, or has just got its due time, pauses with its run, or completes if no time is left.
    pub(super) fn proceed_in(&mut self, run: &mut Run, timer: &mut Held) -> Result<()> {
        if run.is_paused() && !timer.is_pausing() && !timer.state.has_ended() {
            self.pause(
                timer,
                self.tx.now,
                true,
                &By::system().because(text!("its run is paused", "sein Lauf ist angehalten")),
            )
        } else if completes_at_once(timer, self.tx.now) && !run.place.unchecked {
            self.fire_in(run, timer, None)
        } else {
            Ok(())
        }
    }

    pub(super) fn fire_in(
        &mut self,
        run: &mut Run,
        timer: &mut Held,
        by: Option<&By>,
    ) -> Result<()> {
        let index = branch_of(run, timer);
        self.finish(timer, Some(run), by)?;
        let Some(index) = index else { return Ok(()) };
        let branch = &mut run.place.branches[index];
        if by.is_some() || timer.due > Some(branch.since) {
            run.place.spins = 0;
        }
        (branch.timer, branch.fired) = (None, Some(timer.id));
        let is_timeout = run
            .step_of(&run.place.branches[index])
            .is_some_and(|it| matches!(it.kind, StepKind::WaitFor { .. }));
        self.leave(
            run,
            index,
            if is_timeout { outcome::TIMEOUT } else { outcome::COMPLETED },
            &By::system(),
        )
    }

    /// Logs how a step that is not a timer ended, and leaves it.
    pub(super) fn complete_step(
        &mut self,
        run: &mut Run,
        index: usize,
        outcome: &str,
        by: &By,
    ) -> Result<()> {
        let name = run.step_name(&run.place.branches[index]);
        let what = if outcome == outcome::COMPLETED {
            name.to_owned()
        } else {
            format!("{name} → {}", excerpt(outcome))
        };
        self.tx.log_general(&by.doing(Text::verbatim(what)).note(EventKind::Step), Some(run.id))?;
        self.leave(run, index, outcome, by)
    }

    /// Replaces a branch by those that its outcome leads to. The run ends with its last branch.
    pub(super) fn leave(
        &mut self,
        run: &mut Run,
        index: usize,
        outcome: &str,
        by: &By,
    ) -> Result<()> {
        let workflow = run.workflow.clone();
        let step = run.place.branches[index].step.and_then(|step| workflow.steps.get(step));
        let route = step.and_then(|step| match step.kind {
            StepKind::Script(_) | StepKind::Join => {
                step.route(outcome).or(step.route(outcome::COMPLETED))
            }
            _ => step.route(outcome),
        });
        let next = route.unwrap_or_default();
        visit(run, index, outcome, self.tx.now);
        let Branch { fired, previous, .. } = run.place.branches.remove(index);
        // An `if` only routes, so that a chain of them can all test the same result.
        let is_routing = step.is_some_and(|step| matches!(step.kind, StepKind::If(_)));
        let previous = if is_routing { previous } else { Some(outcome.to_owned()) };
        let ready = |step: &usize| Branch {
            fired,
            previous: previous.clone(),
            ..Branch::ready(Some(*step), self.tx.now)
        };
        run.place.branches.splice(index..index, next.iter().map(ready));
        match (run.place.branches.is_empty(), route) {
            (false, _) => Ok(()),
            (true, None) if outcome == outcome::CANCELLED => {
                self.end_run(run, RunState::Cancelled, by)
            }
            (true, _) => self.end_run(run, RunState::Finished, &By::system()),
        }
    }

    pub(super) fn fail_step(&mut self, run: &mut Run, index: usize, fault: Fault) -> Result<()> {
        let name = run.step_name(&run.place.branches[index]);
        let by = By::system().because(Text::verbatim(format!("{name}:")).then(&fault.message));
        self.tx.log_general(&by.note(EventKind::StepFailed), Some(run.id))?;
        log_fault(&mut run.place.log, &fault, self.tx.now);
        let branch = &mut run.place.branches[index];
        (branch.status, branch.since) = (BranchStatus::Failed(fault), self.tx.now);
        Ok(())
    }

    /// Makes one branch of all that wait at the step `join`, and sends it on.
    fn merge(&mut self, run: &mut Run, join: usize) -> Result<()> {
        let is_here =
            |branch: &mut Branch| branch.status == BranchStatus::Join && branch.step == Some(join);
        let arrived: Vec<Branch> = run.place.branches.extract_if(.., is_here).collect();
        let expected =
            run.workflow.steps.iter().filter(|step| step.successors().any(|to| to == join)).count();
        run.place.branches.push(Branch {
            fired: arrived
                .iter()
                .max_by_key(|branch| (branch.fired.is_some(), branch.since))
                .and_then(|branch| branch.fired),
            ..Branch::ready(Some(join), self.tx.now)
        });
        let outcome =
            if arrived.len() < expected { outcome::INCOMPLETE } else { outcome::COMPLETED };
        self.complete_step(run, run.place.branches.len() - 1, outcome, &By::system())
    }

    pub(super) fn keep_scratchpad(&self, run: &mut Run, scratchpad: Option<Fields>) {
        if let Some(scratchpad) = scratchpad {
            run.place.scratchpad = scratchpad;
            ask_for_check(run, self.tx.now);
        }
    }
}

pub fn branch_of(run: &Run, timer: &Timer) -> Option<usize> {
    run.place.branches.iter().position(|branch| branch.timer == Some(timer.id))
}

/// The limit that entering `step` would break.
fn excess(run: &Run, step: &Step) -> Option<Text> {
    let forks = step.routes.iter().map(|route| route.to.len()).max().unwrap_or_default();
    if run.place.spins > limits::STEPS_WITHOUT_WAITING {
        Some(text!(
            "The run took {} steps without waiting, so a loop spins. Put a timer or a condition into it.",
            "Der Lauf hat {} Schritte ohne Warten gemacht: Eine Schleife dreht leer. Sie braucht einen Timer oder eine Bedingung.",
            limits::STEPS_WITHOUT_WAITING
        ))
    } else {
        (forks > 1 && run.place.branches.len() + forks > limits::BRANCHES + 1)
            .then(too_many_branches)
    }
}

pub fn too_many_branches() -> Text {
    text!(
        "The run would have more than {} branches at once.",
        "Der Lauf hätte mehr als {} Zweige zugleich.",
        limits::BRANCHES
    )
}

fn visit(run: &mut Run, index: usize, outcome: &str, at: Timestamp) {
    if let Some(step) = run.place.branches[index].step {
        let count = run.place.visits.get(&step).map_or(0, |visit| visit.count).saturating_add(1);
        run.place.visits.insert(step, Visit { outcome: outcome.to_owned(), at, count });
    }
}

/// Replaces each `${path}` by the record's value.
fn fill(template: &str, record: &Fields) -> String {
    let mut parts = template.split("${");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}') {
            Some((path, rest)) => {
                text.extend([&record.text(path.trim()).unwrap_or_default(), rest])
            }
            None => text.extend(["${", part]),
        }
        text.truncate(text.floor_char_boundary(limits::REASON));
    }
    text
}
