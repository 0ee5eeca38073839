//! Finishes tasks: it has the scripts run that they need, and then gives each its next turn.
//!
//! Callers drive their own tasks, and the engine drives the backlog. Where two have the same task,
//! they share each script's evaluation, and the first to commit moves the record for both.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Core;
use super::catch_up::work_on_task;
use crate::Result;
use crate::clock::Timestamp;
use crate::script::{Answers, Request};
use crate::store::{CommitMode, Signal, Task};

/// While an engine runs, a caller waits this long for what follows from its change.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(200);

pub struct Driver<'a> {
    core: &'a Core,
    /// Every task that is not finished.
    open: HashSet<Task>,
    ready: VecDeque<(Task, Answers)>,
    /// Filled by the threads that run scripts.
    answered: Arc<Mutex<Vec<(Task, Answers)>>>,
    /// Raised when `answered` has grown.
    signal: Arc<Signal>,
}

enum Outcome {
    Finished,
    /// The scripts to run before its next turn, if any, and the answers to keep for it.
    Unfinished(Vec<Request>, Answers),
}

impl<'a> Driver<'a> {
    pub fn new(core: &'a Core, signal: Arc<Signal>) -> Self {
        Self {
            core,
            open: HashSet::new(),
            ready: VecDeque::new(),
            answered: Arc::default(),
            signal,
        }
    }

    pub fn add(&mut self, task: Task) {
        if self.open.insert(task.clone()) {
            self.ready.push_back((task, Answers::new()));
        }
    }

    /// Gives the tasks that can go on a turn, in one commit, up to `until` or else the present.
    /// Returns false if no task could go on.
    pub fn turn(&mut self, until: Option<Timestamp>) -> Result<bool> {
        let mut answered = self.answered.lock();
        // In a simulation, it must not matter which script ends first.
        if self.core.simulated.is_some() {
            if self.ready.len() + answered.len() < self.open.len() {
                return Ok(false);
            }
            answered.sort_by(|(one, _), (other, _)| one.cmp(other));
        }
        self.ready.extend(answered.drain(..));
        drop(answered);
        if self.ready.is_empty() {
            return Ok(false);
        }
        let (outcomes, _) = self.core.commit(CommitMode::Shared, |work| {
            let mut outcomes = Vec::new();
            for (task, answers) in &self.ready {
                work.calls.begin_task(answers.clone());
                let worked =
                    work.part(|work| work_on_task(work, task, until.unwrap_or(work.tx.now)))?;
                let (missing, kept) = work.calls.end_task();
                outcomes.push(match worked {
                    Ok(true) => Outcome::Finished,
                    Ok(false) => Outcome::Unfinished(missing, kept),
                    Err(error) => {
                        tracing::error!(?task, %error, "a task cannot be finished");
                        Outcome::Finished
                    }
                });
                if work.is_out_of_time() {
                    break;
                }
            }
            Ok(outcomes)
        })?;
        let tasks: Vec<_> = self.ready.drain(..outcomes.len()).collect();
        for ((task, _), outcome) in tasks.into_iter().zip(outcomes) {
            match outcome {
                Outcome::Finished => {
                    self.open.remove(&task);
                }
                Outcome::Unfinished(missing, kept) if missing.is_empty() => {
                    self.ready.push_back((task, kept));
                }
                Outcome::Unfinished(missing, kept) => self.run_scripts(task, missing, kept),
            }
        }
        Ok(true)
    }

    fn run_scripts(&self, task: Task, missing: Vec<Request>, mut kept: Answers) {
        let answered = self.answered.clone();
        let signal = self.signal.clone();
        self.core.scripts.submit(missing, move |answers| {
            kept.extend(answers);
            answered.lock().push((task, kept));
            signal.raise();
        });
    }
}

impl Core {
    /// Waits for what follows from a change, so that its caller sees that whether or not an engine
    /// runs. The change stands either way, and the engine finds what is left in the backlog.
    pub fn await_tasks(&self, tasks: Vec<Task>) {
        let began = Instant::now();
        let may_leave = || began.elapsed() > LONGEST_WAIT && self.store.engine().is_some();
        if let Err(error) = self.finish_tasks(tasks, may_leave) {
            tracing::warn!(%error, "work is left to the engine");
        }
    }

    /// Lets the runs that were due before new definitions go on under the old ones, as they would
    /// have with an engine. It never fails, and waits for no script that is known to be slow, since
    /// the new config may be the cure.
    pub fn prepare_for_config(&self, by_force: bool) {
        if self.configs.would_affect_runs(by_force) != Ok(true) {
            return;
        }
        let now = self.store.clock().now();
        let records = self.store.read(|view| view.records_with_overdue_runs(now));
        self.await_tasks(records.unwrap_or_default().into_iter().map(Task::Record).collect());
    }

    /// Gives the records their clocks after this process has published other SLAs, unless an engine
    /// does that.
    pub fn attach_new_slas(&self) {
        if self.configs.take_new_slas()
            && !self.configs.is_server()
            && self.store.engine().is_none()
        {
            let backlog = self.store.read(|view| view.backlog(0)).unwrap_or_default();
            self.await_tasks(backlog.into_iter().map(|(_, task)| task).collect());
        }
    }

    fn is_past_simulation_limit(&self) -> Result<bool> {
        let Some(simulated) = &self.simulated else { return Ok(false) };
        Ok(simulated.limit_at(self.store.read(|view| view.last_event())?).is_some())
    }

    /// Does what `tasks` have to do up to now, or until `may_leave`.
    pub(super) fn finish_tasks(
        &self,
        tasks: Vec<Task>,
        may_leave: impl Fn() -> bool,
    ) -> Result<()> {
        if tasks.is_empty() {
            return Ok(());
        }
        let until = self.store.clock().now();
        let signal = Arc::new(Signal::default());
        let mut driver = Driver::new(self, signal.clone());
        for task in tasks {
            driver.add(task);
        }
        let mut seen = 0;
        while !driver.open.is_empty() && !may_leave() && !self.is_past_simulation_limit()? {
            if !driver.turn(Some(until))? {
                signal.wait(&mut seen, POLL);
            }
        }
        Ok(())
    }
}
