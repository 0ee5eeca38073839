//! The engine's threads, while this process holds the engine's lock. One fires timers and waits for nothing else; the
//! others work off the backlog, deliver actions and keep house.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::dispatch::{self, Dispatcher};
use super::driver::Driver;
use super::fire::Firing;
use super::health::Health;
use super::{ConfigRole, Core};
use crate::Result;
use crate::store::{CommitMode, QueuePosition, Signal};

/// The longest sleep of the firing thread. It bounds how long another process's timer goes
/// unseen, and how late a timer is after a suspend or a jump of the clock.
const LONGEST_FIRING_SLEEP: Duration = Duration::from_millis(50);
/// The shortest sleep lets other processes write between the batches of a burst.
const SHORTEST_SLEEP: Duration = Duration::from_micros(200);
/// The longest sleep of the other threads, and everyone's pause after a failure.
const IDLE_SLEEP: Duration = Duration::from_secs(1);
/// How long deliveries under way may take to end when the engine stops. The rest are sent again.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);
const PRUNE_EVERY: Duration = Duration::from_mins(10);
/// A store with more events than this within a second is busy.
const BUSY: i64 = 100;

type Duty = fn(&Duties<'_>);

pub const DUTIES: [(&str, Duty); 4] = [
    ("firing", |duties| duties.fire()),
    ("backlog", |duties| duties.work_off_backlog()),
    ("delivery", |duties| duties.deliver()),
    ("housekeeping", |duties| duties.do_housekeeping()),
];

/// What the threads share from the election of this process until it stops being the engine.
pub struct Duties<'a> {
    core: &'a Arc<Core>,
    health: &'a Health,
    is_over: AtomicBool,
    ended: Signal,
    backlog: Arc<Signal>,
    outbox: Signal,
}

impl<'a> Duties<'a> {
    pub fn new(core: &'a Arc<Core>, health: &'a Health) -> Self {
        Self {
            core,
            health,
            is_over: AtomicBool::new(false),
            ended: Signal::default(),
            backlog: Arc::default(),
            outbox: Signal::default(),
        }
    }

    /// Has every duty return.
    pub fn end(&self) {
        self.is_over.store(true, Ordering::SeqCst);
        for signal in [&self.ended, &self.backlog, &self.outbox, &self.core.store.urgent] {
            signal.raise();
        }
    }

    fn is_over(&self) -> bool {
        self.is_over.load(Ordering::SeqCst)
    }

    /// Reports a duty's result to the health check, and sleeps after a failure.
    fn report<T>(&self, duty: &'static str, result: Result<T>) -> Option<T> {
        let value = self.health.watch(duty, result);
        if value.is_none() {
            self.ended.wait(&mut 0, IDLE_SLEEP);
        }
        value
    }

    fn fire(&self) {
        let (store, clock) = (&self.core.store, self.core.store.clock());
        let mut probe = store.probe();
        let mut seen = 0;
        let mut firing = Firing::Done(None);
        let mut round_began = Instant::now();
        // A change may have put a timer before the position that a round has reached.
        let mut needs_round = true;
        while !self.is_over() {
            needs_round |= probe.has_changed();
            let position = match firing {
                Firing::At(position) if round_began.elapsed() < IDLE_SLEEP => Some(position),
                Firing::Done(next) if !needs_round && next.is_none_or(|due| due > clock.now()) => {
                    None
                }
                _ => {
                    needs_round = false;
                    round_began = Instant::now();
                    Some(QueuePosition::START)
                }
            };
            if let Some(position) = position {
                let fired = self.core.fire_due(position);
                let fired = fired.and_then(|firing| {
                    self.wake_others()?;
                    Ok(firing)
                });
                let fired = self.report("firing", fired);
                needs_round |= fired.is_none();
                firing = fired.unwrap_or(Firing::Done(None));
            }
            self.health.note_tick();
            let sleep = match firing {
                Firing::At(_) => SHORTEST_SLEEP,
                Firing::Done(_) if needs_round => SHORTEST_SLEEP,
                Firing::Done(next) => next
                    .map_or(LONGEST_FIRING_SLEEP, |due| clock.until(due))
                    .clamp(SHORTEST_SLEEP, LONGEST_FIRING_SLEEP),
            };
            needs_round |= store.urgent.wait(&mut seen, sleep);
        }
    }

    fn wake_others(&self) -> Result<()> {
        self.core.store.read(|view| {
            if view.has_backlog()? {
                self.backlog.raise();
            }
            if !view.pending_actions()?.is_empty() {
                self.outbox.raise();
            }
            Ok(())
        })
    }

    fn work_off_backlog(&self) {
        let mut driver = Driver::new(self.core, self.backlog.clone());
        let mut last_task = 0;
        let mut turn = || {
            for (number, task) in self.core.store.read(|view| view.backlog(last_task))? {
                last_task = number;
                driver.add(task);
            }
            driver.turn(None)
        };
        let mut seen = 0;
        while !self.is_over() {
            match self.report("backlog", turn()) {
                Some(false) => drop(self.backlog.wait(&mut seen, IDLE_SLEEP)),
                _ => std::thread::sleep(SHORTEST_SLEEP),
            }
        }
    }

    fn deliver(&self) {
        let runtime = loop {
            match self.report("delivery", dispatch::runtime()) {
                Some(runtime) => break runtime,
                None if self.is_over() => return,
                None => {}
            }
        };
        // A console may lack a server's secrets, and must not use up attempts for want of them.
        let mut dispatcher = Dispatcher::new(self.core.clone(), self.core.configs.is_server());
        runtime.block_on(async {
            let mut seen = 0;
            while !self.is_over() {
                self.deliver_some(&mut dispatcher, &mut seen).await;
            }
            let finish =
                async { while dispatcher.is_busy() && dispatcher.progress().await.is_ok() {} };
            let _ = tokio::time::timeout(SHUTDOWN_GRACE, finish).await;
            // Ends the attempts that are still under way, and their commands with them.
            drop(dispatcher);
        });
        runtime.shutdown_timeout(SHUTDOWN_GRACE);
    }

    async fn deliver_some(&self, dispatcher: &mut Dispatcher, seen: &mut u64) {
        let clock = self.core.store.clock();
        let next = self.report("delivery", dispatcher.launch(clock.now())).flatten();
        self.health.note_not_delivering(dispatcher.obstacle.clone());
        let sleep = next.map_or(IDLE_SLEEP, |due| clock.until(due).min(IDLE_SLEEP));
        tokio::select! {
            stored = dispatcher.progress() => {
                if stored != Ok(0) {
                    self.report("storing deliveries", stored);
                }
            }
            () = self.outbox.raised(seen) => {}
            () = tokio::time::sleep(sleep) => {}
        }
    }

    fn do_housekeeping(&self) {
        let mut last_prune = None;
        while !self.is_over() {
            self.report("import", self.core.finish_abandoned_import(&|| self.is_over()));
            self.report("config", self.look_at_missing_actions());
            self.report("pruning", self.prune_when_due(&mut last_prune));
            if self.report("search index", self.improve_index()) != Some(true) {
                self.ended.wait(&mut 0, IDLE_SLEEP);
            }
        }
    }

    /// Works on the search index for a while, but stops when the store is busy with
    /// other work. Returns whether to go on at once.
    fn improve_index(&self) -> Result<bool> {
        let store = &self.core.store;
        let began = Instant::now();
        let last_event = store.read(|view| view.last_event())?;
        while began.elapsed() < IDLE_SLEEP && !self.is_over() {
            if !store.improve_index()? || store.read(|view| view.last_event())? > last_event + BUSY
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The search for missing actions is slow, so it is switched off once it finds none.
    fn look_at_missing_actions(&self) -> Result<()> {
        let cleared = self.core.store.read(|view| {
            let Some(config) = view.config()?.filter(|config| config.lacks_actions) else {
                return Ok(None);
            };
            let catalog = self.core.configs.in_force(&view)?;
            Ok(view.missing_actions(&catalog)?.is_empty().then_some(config.version.version))
        })?;
        let Some(config) = cleared else { return Ok(()) };
        self.core.store.write(CommitMode::Shared, |tx| tx.note_that_no_action_is_missing(config))
    }

    fn prune_when_due(&self, last: &mut Option<Instant>) -> Result<()> {
        let catalog = self.core.store.read(|view| self.core.configs.in_force(&view))?;
        if let Some(age) = catalog.policy.prune_after
            && last.is_none_or(|last| last.elapsed() > PRUNE_EVERY)
            && self.core.configs.role()? == ConfigRole::Owner
        {
            self.core.prune(age, &|| self.is_over())?;
            *last = Some(Instant::now());
        }
        Ok(())
    }
}
