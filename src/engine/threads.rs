//! The engine's threads: one fires timers and never waits for anything else; others run scripts,
//! deliver actions and keep house.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Core;
use super::dispatch::{self, Dispatcher};
use crate::model::EngineInfo;
use crate::store::{Lock, Signal, Task};
use crate::{Error, Result, text};

/// The longest sleep of the firing thread. It bounds how long another process's timer goes
/// unseen, and how late a timer is after a suspend or a jump of the clock.
const LOOK: Duration = Duration::from_millis(50);
const STANDBY: Duration = Duration::from_millis(200);
/// The longest sleep of the other threads, and everyone's pause after a failure.
const REST: Duration = Duration::from_millis(1000);
const STALLED: Duration = Duration::from_secs(5);
/// How long deliveries under way may take to end when the engine stops. The rest are sent again.
const GRACE: Duration = Duration::from_secs(2);
const PRUNE_EVERY: Duration = Duration::from_secs(600);
const THREADS_PER_LANE: usize = 2;

/// The engine's threads. They run while this process holds the store's lock, and otherwise stand
/// by to take over. Dropping it stops them.
#[derive(Debug)]
pub struct Engine {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EngineStatus {
    Running,
    /// Another process runs the engine.
    Standby,
    /// Its last tick failed or is overdue.
    Failing(Error),
}

#[derive(Debug)]
struct Shared {
    core: Arc<Core>,
    role: String,
    is_stopping: AtomicBool,
    stopped: Signal,
    scripts: Signal,
    outbox: Signal,
    /// None on standby.
    last_tick: Mutex<Option<Instant>>,
    /// The standing failure of each duty.
    failures: Mutex<BTreeMap<&'static str, Error>>,
}

/// Timers' scripts, script steps and conditions queue apart, so that none can starve another.
struct Lane {
    duty: &'static str,
    task: Task,
    /// What is next, and what a thread has in hand.
    jobs: Mutex<(VecDeque<i64>, HashSet<i64>)>,
}

impl Engine {
    pub fn start(core: Arc<Core>, role: &str) -> Result<Self> {
        let shared = Arc::new(Shared {
            core,
            role: role.to_owned(),
            is_stopping: AtomicBool::new(false),
            stopped: Signal::default(),
            scripts: Signal::default(),
            outbox: Signal::default(),
            last_tick: Mutex::default(),
            failures: Mutex::default(),
        });
        let (lock, own) = (shared.stand_for_election()?, shared.clone());
        let thread =
            std::thread::Builder::new().name("engine".to_owned()).spawn(move || own.serve(lock));
        let thread = thread.map_err(Error::of_system)?;
        Ok(Self { shared, thread: Some(thread) })
    }

    pub fn status(&self) -> EngineStatus {
        if let Some(error) = self.shared.failures.lock().values().next() {
            return EngineStatus::Failing(error.clone());
        }
        match self.shared.last_tick.lock().map(|tick| tick.elapsed()) {
            None => EngineStatus::Standby,
            Some(silence) if silence < STALLED => EngineStatus::Running,
            Some(silence) => EngineStatus::Failing(Error::unavailable(text!(
                "The engine has not ticked for {} s. Is the store locked by another process?",
                "Die Engine steht seit {} s still. Sperrt ein anderer Prozess den Speicher?",
                silence.as_secs()
            ))),
        }
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.shared.stop();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Ends every thread when one of them panics, so that the lock passes to an engine that works.
struct StopOnExit<'a>(&'a Shared);

impl Drop for StopOnExit<'_> {
    fn drop(&mut self) {
        self.0.stop();
    }
}

impl Shared {
    fn stop(&self) {
        self.is_stopping.store(true, Ordering::SeqCst);
        [&self.stopped, &self.scripts, &self.outbox, &self.core.store.urgent]
            .into_iter()
            .for_each(Signal::raise);
    }

    fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst)
    }

    fn rest(&self, time: Duration) {
        self.stopped.wait(&mut 0, time);
    }

    /// Keeps the status true, and logs a failure once however long it lasts.
    fn watch<T>(&self, duty: &'static str, result: Result<T>) -> Option<T> {
        let standing = match &result {
            Ok(_) => self.failures.lock().remove(duty),
            Err(error) => self.failures.lock().insert(duty, error.clone()),
        };
        match (&result, standing) {
            (Ok(_), Some(_)) => tracing::info!(duty, "the engine has recovered"),
            (Err(error), standing) if standing.as_ref() != Some(error) => {
                tracing::error!(duty, %error, "the engine is failing")
            }
            _ => {}
        }
        result.inspect_err(|_| self.rest(REST)).ok()
    }

    fn stand_for_election(&self) -> Result<Option<Lock>> {
        let info = EngineInfo {
            pid: std::process::id(),
            role: self.role.clone(),
            since: self.core.store.clock().now(),
        };
        let lock = self.core.store.try_become_engine(&info)?;
        *self.last_tick.lock() = lock.as_ref().map(|_| Instant::now());
        Ok(lock)
    }

    fn serve(&self, mut lock: Option<Lock>) {
        while lock.is_none() {
            self.rest(STANDBY);
            if self.is_stopping() {
                return;
            }
            lock = self.watch("election", self.stand_for_election()).flatten();
        }
        let lanes =
            [("scripts", Task::Resolve), ("steps", Task::Step), ("conditions", Task::Check)]
                .map(|(duty, task)| Lane { duty, task, jobs: Mutex::default() });
        std::thread::scope(|threads| {
            let duty = |work: &dyn Fn()| {
                let _guard = StopOnExit(self);
                work();
            };
            for lane in lanes.iter().flat_map(|lane| [lane; THREADS_PER_LANE]) {
                threads.spawn(move || duty(&|| self.run_scripts(lane)));
            }
            threads.spawn(move || duty(&|| self.deliver()));
            threads.spawn(move || duty(&|| self.keep_house()));
            duty(&|| self.fire());
        });
    }

    fn fire(&self) {
        let (store, clock) = (&self.core.store, self.core.store.clock());
        let (mut probe, mut seen) = (store.probe(), 0);
        let (mut next, mut must_look) = (None, true);
        while !self.is_stopping() {
            let is_due = next.is_some_and(|due| due <= clock.now());
            if is_due || must_look || probe.has_changed() {
                let fired = self.watch("firing", self.core.fire_due());
                must_look = fired.is_none() || self.watch("looking", self.wake_others()).is_none();
                next = fired.and_then(|(next, _)| next);
            }
            *self.last_tick.lock() = Some(Instant::now());
            // The shortest sleep lets other processes write between the batches of a burst.
            let sleep =
                next.map_or(LOOK, |due| clock.until(due)).clamp(Duration::from_micros(200), LOOK);
            must_look |= store.urgent.wait(&mut seen, sleep);
        }
    }

    fn wake_others(&self) -> Result<()> {
        self.core.store.read(|view| {
            if !view.pending_agenda(1)?.is_empty() {
                self.scripts.raise();
            }
            if !view.pending_actions()?.is_empty() {
                self.outbox.raise();
            }
            Ok(())
        })
    }

    fn run_scripts(&self, lane: &Lane) {
        let mut seen = 0;
        while !self.is_stopping() {
            if self.watch(lane.duty, self.run_next_script(lane)) == Some(false) {
                self.scripts.wait(&mut seen, STALLED);
            }
        }
    }

    /// False if there was none.
    fn run_next_script(&self, lane: &Lane) -> Result<bool> {
        let mut jobs = lane.jobs.lock();
        let (queue, in_hand) = &mut *jobs;
        if queue.is_empty() {
            let pending = self.core.store.read(|view| view.pending(lane.task, 256))?;
            queue.extend(pending.into_iter().filter(|id| !in_hand.contains(id)));
        }
        let Some(id) = queue.pop_front() else { return Ok(false) };
        in_hand.insert(id);
        drop(jobs);
        let left = if lane.task == Task::Resolve {
            self.core.settle_timer(id)
        } else {
            self.core.settle_run(id)
        };
        lane.jobs.lock().1.remove(&id);
        if !left?.is_empty() {
            self.scripts.raise();
        }
        Ok(true)
    }

    fn deliver(&self) {
        let Some(runtime) = self.watch("delivery", dispatch::runtime()) else { return };
        let clock = self.core.store.clock();
        runtime.block_on(async {
            let (mut dispatcher, mut seen) = (Dispatcher::new(&self.core), 0);
            while !self.is_stopping() {
                let next = self.watch("delivery", dispatcher.record().and_then(|_| dispatcher.launch(clock.now())));
                tokio::select! {
                    () = dispatcher.collect() => {}
                    () = self.outbox.raised(&mut seen) => {}
                    () = tokio::time::sleep(next.flatten().map_or(REST, |due| clock.until(due)).min(REST)) => {}
                }
            }
            let drain = async {
                while dispatcher.is_busy() {
                    dispatcher.collect().await;
                }
            };
            let _ = tokio::time::timeout(GRACE, drain).await;
            let _ = dispatcher.record();
        });
        runtime.shutdown_background();
    }

    fn keep_house(&self) {
        let mut last_prune: Option<Instant> = None;
        while !self.is_stopping() {
            self.watch("store", self.core.store.check_in_place());
            self.watch("import", self.core.finish_abandoned_import(&|| self.is_stopping()));
            let age = self.core.catalog().policy.prune_after;
            if let Some(age) =
                age.filter(|_| last_prune.is_none_or(|last| last.elapsed() > PRUNE_EVERY))
            {
                let pruned = self.watch("pruning", self.core.prune(age, &|| self.is_stopping()));
                last_prune = pruned.map(|_| Instant::now());
            }
            self.rest(REST);
        }
    }
}
