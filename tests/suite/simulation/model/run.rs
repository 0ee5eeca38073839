//! The model of a run.

mod mend;

use std::collections::BTreeMap;

use serde_json::json;
use waitdeck::clock::Timestamp;
use waitdeck::model::{Operation, RunOperation, RunState, State};

use super::timer::{Pauses, Timer};
use super::{Act, Name, RunContext, Values};
use crate::simulation::outcome::{RunOutcome, TimerOutcome};
use crate::simulation::workflows::{
    BAD, CLOSING, Condition, Kind, Source, Step, Wait, Workflow, workflow,
};

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Ready,
    Waiting,
    Failed,
}

struct Branch {
    step: Step,
    status: Status,
    /// An index into the run's timers.
    timer: Option<usize>,
}

pub struct Run {
    pub record: Name,
    name: Name,
    workflow: Workflow,
    /// When its copy of the schedule closes.
    closing: i64,
    start: i64,
    state: RunState,
    branches: Vec<Branch>,
    timers: Vec<Timer>,
    pauses: Pauses,
    is_paused_by_operator: bool,
    /// What its conditions say about pausing. None if one throws.
    must_pause: Option<bool>,
    deadline_changed: i64,
    visits: BTreeMap<String, (String, Timestamp, u32)>,
    deliveries: Vec<String>,
}

impl RunContext<'_> {
    /// Evaluates a condition, and returns `None` if it throws.
    fn evaluate(&self, Condition(field, value): Condition) -> Option<bool> {
        let found = self.values.get(field).and_then(|it| it.as_str());
        (found != Some(BAD)).then_some(found == Some(value))
    }

    fn note(&mut self, feature: Name) {
        self.reached.insert(feature);
    }
}

impl Run {
    pub fn new(name: Name, edition: usize, record: Name, now: i64) -> Self {
        let workflow = workflow(name, edition);
        Self {
            record,
            name,
            branches: vec![Branch { step: workflow.steps[0], status: Status::Ready, timer: None }],
            workflow,
            closing: CLOSING[edition],
            start: now,
            state: RunState::Running,
            timers: Vec::new(),
            pauses: Pauses::default(),
            is_paused_by_operator: false,
            must_pause: Some(false),
            deadline_changed: now,
            visits: BTreeMap::new(),
            deliveries: Vec::new(),
        }
    }

    fn is_live(&self) -> bool {
        self.state == RunState::Running
    }

    fn is_paused(&self) -> bool {
        self.is_live() && self.pauses.since.is_some()
    }

    fn has_fault(&self) -> bool {
        let has_failed_step = self.branches.iter().any(|it| it.status == Status::Failed);
        self.is_live() && (self.must_pause.is_none() || has_failed_step)
    }

    fn branch_of(&self, timer: usize) -> usize {
        self.branches.iter().position(|it| it.timer == Some(timer)).unwrap()
    }

    /// The due time, number and index of the timer that fires next.
    pub fn next_timer(&self) -> Option<(i64, usize, usize)> {
        let waiting = self.timers.iter().enumerate().filter(|(_, it)| it.state() == State::Waiting);
        waiting.filter_map(|(index, it)| Some((it.due()?, it.number, index))).min()
    }

    fn next_branch(&self) -> Option<usize> {
        let is_complete_join = |branch: &Branch| {
            matches!(branch.step.kind, Kind::Join)
                && !self
                    .branches
                    .iter()
                    .any(|it| self.workflow.leads(it.step.name, branch.step.name))
        };
        let ready = self.branches.iter().position(|it| it.status == Status::Ready);
        ready.or_else(|| self.branches.iter().position(is_complete_join))
    }

    pub fn has_step(&self) -> bool {
        !self.is_paused() && self.next_branch().is_some()
    }

    /// Returns what the step writes to the record.
    pub fn take_step(&mut self, context: &mut RunContext) -> Option<Values> {
        let index = self.next_branch().unwrap();
        let was = std::mem::replace(&mut self.branches[index].status, Status::Waiting);
        match self.branches[index].step.kind {
            Kind::Timer(wait) => self.start_timer(context, index, wait),
            Kind::WaitFor(..) => self.check(context),
            Kind::If(condition) => match context.evaluate(condition) {
                Some(evaluate) => self.leave(context, index, if evaluate { "yes" } else { "no" }),
                None => self.fail(context, index),
            },
            Kind::Set(field, value) => {
                self.leave(context, index, "completed");
                return Some([(field.to_owned(), json!(value))].into());
            }
            Kind::Count if context.values["gate"] == BAD => self.fail(context, index),
            Kind::Count => {
                self.leave(context, index, "completed");
                let count = context.values["count"].as_i64().unwrap();
                return Some([("count".to_owned(), json!(count + 1))].into());
            }
            Kind::Mail => {
                self.deliveries.push("mail".to_owned());
                self.leave(context, index, "completed");
            }
            Kind::Parallel => self.leave(context, index, "completed"),
            Kind::Join if was == Status::Waiting => self.join(context, index),
            Kind::Join | Kind::Manual => {}
            Kind::End => {
                self.leave(context, index, "completed");
                self.end(RunState::Finished);
            }
        }
        None
    }

    fn join(&mut self, context: &mut RunContext, index: usize) {
        let name = self.branches[index].step.name;
        let arrived: Vec<_> = self.branches.extract_if(.., |it| it.step.name == name).collect();
        let ways = self.workflow.steps.iter().filter(|it| it.successors().any(|to| to == name));
        let outcome = if arrived.len() < ways.count() { "incomplete" } else { "completed" };
        context.note(if outcome == "completed" { "a complete join" } else { "an incomplete join" });
        self.branches.extend(arrived.into_iter().take(1));
        self.leave(context, self.branches.len() - 1, outcome);
    }

    fn start_timer(&mut self, context: &mut RunContext, index: usize, wait: Wait) {
        *context.timers_made += 1;
        let start = if wait.from_run { self.start } else { context.now };
        let step = self.branches[index].step.name;
        let mut timer = Timer::new(*context.timers_made, step, wait, start, self.closing);
        timer.pauses = self.pauses.clone();
        timer.pauses.forget_before(start);
        if wait.source == Source::Deadline {
            timer.pauses.forget_before(self.deadline_changed);
        }
        if wait.at_desk && self.closing != context.closing {
            context.note("a step by an earlier config");
        }
        self.branches[index].timer = Some(self.timers.len());
        self.timers.push(timer);
        self.compute(context, self.timers.len() - 1);
    }

    fn compute(&mut self, context: &mut RunContext, timer: usize) {
        self.timers[timer].read(context.values);
        if self.timers[timer].state() != State::Error {
            return;
        }
        let index = self.branch_of(timer);
        if self.branches[index].step.route("error").is_some() {
            context.note("a timer's error with a route");
            self.leave(context, index, "error");
        } else {
            context.note("a timer's error without a route");
        }
    }

    fn fail(&mut self, context: &mut RunContext, index: usize) {
        if self.branches[index].step.route("error").is_some() {
            context.note("a step's error with a route");
            self.leave(context, index, "error");
        } else {
            context.note("a step's error without a route");
            self.branches[index].status = Status::Failed;
        }
    }

    fn leave(&mut self, context: &RunContext, index: usize, outcome: &str) {
        let Branch { step, timer, .. } = self.branches.remove(index);
        if let Some(timer) = timer {
            self.timers[timer].end.get_or_insert(State::Cancelled);
        }
        let count = self.visits.get(step.name).map_or(0, |visit| visit.2) + 1;
        self.visits.insert(
            step.name.to_owned(),
            (outcome.to_owned(), Timestamp::from_millis(context.now), count),
        );
        let route = step.route(outcome).or((outcome == "incomplete").then_some(step.next));
        let next = route.unwrap_or_default().iter().map(|name| Branch {
            step: self.workflow.step(name),
            status: Status::Ready,
            timer: None,
        });
        self.branches.splice(index..index, next);
        if self.branches.is_empty() {
            let is_cancelled = outcome == "cancelled" && route.is_none();
            self.end(if is_cancelled { RunState::Cancelled } else { RunState::Finished });
        }
    }

    fn end(&mut self, state: RunState) {
        self.state = state;
        self.branches.clear();
        for timer in &mut self.timers {
            timer.end.get_or_insert(State::Cancelled);
        }
    }

    pub fn fire(&mut self, context: &mut RunContext, timer: usize) {
        self.timers[timer].end = Some(State::Finished);
        if self.timers[timer].wait.rings {
            self.deliveries.push("ring".to_owned());
        }
        let index = self.branch_of(timer);
        if matches!(self.branches[index].step.kind, Kind::WaitFor(..)) {
            context.note("a timeout");
            self.leave(context, index, "timeout");
        } else {
            self.leave(context, index, "completed");
        }
    }

    pub fn see_version(&mut self, context: &mut RunContext, changes: &Values) {
        if changes.contains_key("deadline") {
            self.deadline_changed = context.now;
        }
        for index in 0..self.timers.len() {
            let timer = &mut self.timers[index];
            let field = match timer.wait.source {
                Source::Deadline => "deadline",
                Source::Effort => "effort",
                _ => continue,
            };
            if timer.end.is_some() || !changes.contains_key(field) {
                continue;
            }
            // A new date supersedes the pauses, and a new duration keeps them.
            if field == "deadline" {
                timer.pauses.forget_before(context.now);
            }
            if timer.state() != State::Error {
                context.note("a timer follows its field");
                self.compute(context, index);
            }
        }
        self.check(context);
    }

    pub fn check(&mut self, context: &mut RunContext) {
        if !self.is_live() {
            return;
        }
        let evaluate =
            |guard: Option<Condition>| guard.map_or(Some(false), |it| context.evaluate(it));
        let cancels = evaluate(self.workflow.cancel_when);
        self.must_pause = cancels.and(evaluate(self.workflow.pause_when));
        if cancels == Some(true) {
            context.note("cancel_when");
            return self.end(RunState::Cancelled);
        }
        match self.must_pause {
            Some(true) => context.note("pause_when"),
            None => context.note("a guard that throws"),
            Some(false) => {}
        }
        self.update_pauses(context.now);
        if self.is_paused() {
            return;
        }
        for index in (0..self.branches.len()).rev() {
            let Branch { step, status, timer } = self.branches[index];
            let (Kind::WaitFor(condition, timeout), Status::Waiting) = (step.kind, status) else {
                continue;
            };
            match (context.evaluate(condition), timeout, timer) {
                (None, ..) => self.fail(context, index),
                (Some(true), ..) => {
                    if timer.is_some() {
                        context.note("a condition met before its timeout");
                    }
                    self.leave(context, index, "completed");
                }
                (Some(false), Some(timeout), None) => self.start_timer(context, index, timeout),
                (Some(false), ..) => {}
            }
        }
    }

    fn update_pauses(&mut self, now: i64) {
        let is_paused = self.is_paused_by_operator || self.must_pause != Some(false);
        self.pauses.set(is_paused, now);
        for timer in self.timers.iter_mut().filter(|it| it.end.is_none()) {
            timer.pauses.set(is_paused || timer.is_paused_by_operator, now);
        }
    }

    pub fn choose(&mut self, context: &mut RunContext, outcome: &str) {
        context.note("a manual choice");
        let waits = |it: &Branch| it.step.kind == Kind::Manual && it.status == Status::Waiting;
        let index = self.branches.iter().position(waits);
        self.leave(context, index.unwrap(), outcome);
    }

    pub fn operate(&mut self, context: &mut RunContext, operation: RunOperation) {
        match operation {
            RunOperation::Cancel => self.end(RunState::Cancelled),
            RunOperation::Pause => self.is_paused_by_operator = true,
            RunOperation::Resume => {
                context.note("a run paused and resumed");
                self.is_paused_by_operator = false;
            }
            RunOperation::Retry => {
                for branch in self.branches.iter_mut().filter(|it| it.status == Status::Failed) {
                    context.note("a step retried");
                    // A condition keeps the timeout that is running for it.
                    branch.status =
                        if branch.timer.is_some() { Status::Waiting } else { Status::Ready };
                }
                for timer in 0..self.timers.len() {
                    if self.timers[timer].state() == State::Error {
                        self.operate_on_timer(context, timer, Operation::Retry);
                    }
                }
            }
        }
        self.check(context);
    }

    pub fn operate_on_timer(
        &mut self,
        context: &mut RunContext,
        timer: usize,
        operation: Operation,
    ) {
        match operation {
            Operation::Cancel => self.leave(context, self.branch_of(timer), "cancelled"),
            Operation::Fire => self.fire(context, timer),
            Operation::Pause | Operation::Resume => {
                self.timers[timer].is_paused_by_operator = operation == Operation::Pause;
                self.update_pauses(context.now);
            }
            // Both take today's schedule, for the run's later steps too.
            Operation::Retry | Operation::Recalculate => {
                self.closing = context.closing;
                self.timers[timer].take_revision(context.closing);
                if operation == Operation::Recalculate {
                    return context.note("a timer recalculated");
                }
                self.compute(context, timer);
                if self.timers[timer].due().is_some() {
                    context.note("a timer mended by a retry");
                }
            }
            Operation::Reschedule(_) => unreachable!("no history has it"),
        }
    }

    pub fn operator_acts(&self, id: i64, closing: i64) -> Vec<Act> {
        if !self.is_live() {
            return Vec::new();
        }
        let turn =
            if self.is_paused_by_operator { RunOperation::Resume } else { RunOperation::Pause };
        let mut acts = vec![Act::Run(id, RunOperation::Cancel), Act::Run(id, turn)];
        if self.has_fault() || self.timers.iter().any(|it| it.state() == State::Error) {
            acts.push(Act::Run(id, RunOperation::Retry));
        }
        for Branch { step, status, .. } in &self.branches {
            if matches!(step.kind, Kind::Manual) && *status == Status::Waiting {
                acts.extend(step.on.iter().map(|(outcome, _)| Act::Choose(id, outcome)));
            }
        }
        for (index, timer) in self.timers.iter().enumerate().filter(|(_, it)| it.end.is_none()) {
            let mut operations = vec![Operation::Cancel, Operation::Fire];
            match timer.state() {
                State::Error => operations.push(Operation::Retry),
                State::Waiting => operations.push(Operation::Pause),
                _ if timer.is_paused_by_operator => operations.push(Operation::Resume),
                _ => {}
            }
            if timer.is_outdated(closing) {
                operations.push(Operation::Recalculate);
            }
            acts.extend(operations.into_iter().map(|it| Act::Timer(id, index, it)));
        }
        acts
    }

    pub fn outcome(&self, edition: usize) -> RunOutcome {
        let mut at: Vec<_> = self.branches.iter().map(|it| it.step.name.to_owned()).collect();
        at.sort();
        let timers = self.timers.iter().map(|timer| TimerOutcome {
            name: format!("{} {}", timer.step, self.record),
            state: timer.state(),
            start: Timestamp::from_millis(timer.start),
            due: timer.due().map(Timestamp::from_millis),
            is_outdated: timer.is_outdated(CLOSING[edition]),
        });
        RunOutcome {
            state: self.state,
            is_paused: self.is_paused(),
            has_fault: self.has_fault(),
            is_outdated: self.is_outdated(edition),
            at,
            visits: self.visits.clone(),
            timers: timers.collect(),
            deliveries: self.deliveries.clone(),
        }
    }
}
