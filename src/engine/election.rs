//! Chooses the process that is the engine. It is the one that holds the lock, and a server always wins.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use super::Core;
use super::duties::{DUTIES, Duties};
use super::health::{EngineStatus, Health, SILENCE};
use crate::clock::{Clock, Timestamp};
use crate::model::EngineInfo;
use crate::store::{Badge, Lock, Signal};
use crate::text::{Text, excerpt};
use crate::{Error, Result};

/// How often a candidate tries, and the engine shows that it lives.
const HEARTBEAT: Duration = Duration::from_millis(200);
const CHECK_STORE_EVERY: Duration = Duration::from_secs(1);

/// The engine's threads. They run while this process holds the store's lock, and otherwise stand
/// by to take over. Dropping it stops them.
#[derive(Debug)]
pub struct Engine {
    candidate: Arc<Candidate>,
    threads: Vec<JoinHandle<()>>,
}

#[derive(Debug)]
struct Candidate {
    core: Arc<Core>,
    role: String,
    health: Health,
    is_stopping: AtomicBool,
    stopped: Signal,
}

/// The lock of the engine, and who holds it.
struct EngineLock {
    lock: Lock,
    info: EngineInfo,
}

/// What a server keeps while it waits to become the engine, and while it is.
#[derive(Default)]
struct ServerClaim {
    lock: Option<Lock>,
    /// The heartbeat of the present engine, and since when it has stood still.
    rival: Option<(Timestamp, Instant)>,
}

impl Engine {
    pub(crate) fn start(core: Arc<Core>, role: &str) -> Result<Self> {
        let candidate = Arc::new(Candidate {
            core,
            role: excerpt(role),
            health: Health::new(),
            is_stopping: AtomicBool::new(false),
            stopped: Signal::default(),
        });
        let mut claim = ServerClaim::default();
        let engine_lock = candidate.try_to_become_engine(&mut claim)?;
        let mut engine = Self { candidate, threads: Vec::new() };
        engine.spawn("engine", move |candidate| candidate.run(engine_lock, claim))?;
        engine.spawn("store", Candidate::watch_store)?;
        Ok(engine)
    }

    fn spawn(
        &mut self,
        name: &'static str,
        work: impl FnOnce(&Candidate) + Send + 'static,
    ) -> Result<()> {
        let candidate = self.candidate.clone();
        let thread = Builder::new()
            .name(name.into())
            .spawn(move || candidate.stop_on_panic(name, || work(&candidate)));
        self.threads.push(thread.map_err(Error::of_system)?);
        Ok(())
    }

    pub fn status(&self) -> EngineStatus {
        self.candidate.health.status()
    }

    /// Why it has ended by itself. It will not work again, so its process should end too.
    pub fn crash(&self) -> Option<Error> {
        self.candidate.health.crash()
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.candidate.stop();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl Candidate {
    fn stop(&self) {
        self.is_stopping.store(true, Ordering::SeqCst);
        self.stopped.raise();
    }

    /// Sleeps for `time` or until the engine is stopped, and tells whether to go on.
    fn sleep(&self, time: Duration) -> bool {
        self.stopped.wait(&mut 0, time);
        !self.is_stopping.load(Ordering::SeqCst)
    }

    /// Ends every thread when one of them panics, so that the lock passes to an engine that works.
    fn stop_on_panic(&self, duty: &str, work: impl FnOnce()) {
        if catch_unwind(AssertUnwindSafe(work)).is_err() {
            self.crash(duty);
        }
    }

    fn crash(&self, duty: &str) {
        self.health.note_crash(duty);
        self.stop();
    }

    /// An idle engine writes nothing, and would not notice by itself that it no longer can.
    fn watch_store(&self) {
        while self.sleep(CHECK_STORE_EVERY) {
            self.health.watch("store", self.core.store.check_writable(false));
            self.health.note_store_check();
        }
    }

    fn run(&self, mut engine_lock: Option<EngineLock>, mut claim: ServerClaim) {
        loop {
            if let Some(engine_lock) = engine_lock.take() {
                self.run_duties(&engine_lock, &mut claim);
                self.health.note_standby();
            }
            if !self.sleep(HEARTBEAT) {
                return;
            }
            engine_lock =
                self.health.watch("election", self.try_to_become_engine(&mut claim)).flatten();
        }
    }

    fn try_to_become_engine(&self, claim: &mut ServerClaim) -> Result<Option<EngineLock>> {
        let store = &self.core.store;
        store.check_in_place()?;
        if self.core.configs.is_server() {
            self.renew_claim(claim)?;
            self.depose_frozen_rival(claim);
        } else if store.has_server() {
            return Ok(None);
        }
        let info = EngineInfo {
            pid: std::process::id(),
            role: self.role.clone(),
            since: store.clock().now(),
        };
        let Some(lock) = store.try_become_engine(&self.badge(&info))? else { return Ok(None) };
        self.health.note_tick();
        Ok(Some(EngineLock { lock, info }))
    }

    fn renew_claim(&self, claim: &mut ServerClaim) -> Result<()> {
        if !claim.lock.as_ref().is_some_and(Lock::is_in_place) {
            claim.lock = self.core.store.try_claim_for_server()?;
        }
        Ok(())
    }

    /// A console that is stopped by a signal cannot hand over.
    fn depose_frozen_rival(&self, claim: &mut ServerClaim) {
        let rival = self.core.store.engine_badge().filter(|badge| !badge.is_server);
        let Some(Badge { heartbeat, info, .. }) = rival else {
            claim.rival = None;
            return;
        };
        match claim.rival {
            Some((seen, since)) if seen == heartbeat => {
                if since.elapsed() > SILENCE && claim.lock.is_some() {
                    tracing::warn!(
                        pid = info.pid,
                        "taking the engine from a process that does not answer"
                    );
                    self.core.store.depose_engine();
                }
            }
            _ => claim.rival = Some((heartbeat, Instant::now())),
        }
    }

    /// Runs the duties until this process is to stop or to step down.
    fn run_duties(&self, engine_lock: &EngineLock, claim: &mut ServerClaim) {
        let duties = Duties::new(&self.core, &self.health);
        std::thread::scope(|threads| {
            for (name, duty) in DUTIES {
                let duties = &duties;
                let work = move || self.stop_on_panic(name, || duty(duties));
                if Builder::new().name(name.into()).spawn_scoped(threads, work).is_err() {
                    self.crash(name);
                }
            }
            self.stop_on_panic("engine", || {
                while self.sleep(HEARTBEAT) && self.may_stay_engine(engine_lock, claim) {
                    engine_lock.lock.show(&self.badge(&engine_lock.info));
                }
            });
            duties.end();
        });
    }

    fn may_stay_engine(&self, engine_lock: &EngineLock, claim: &mut ServerClaim) -> bool {
        if !engine_lock.lock.is_in_place() {
            tracing::error!(
                "the engine's lock files were deleted; it stops, and stands for election again"
            );
            return false;
        }
        if !self.core.configs.is_server() {
            return !self.core.store.has_server();
        }
        self.health.watch("election", self.renew_claim(claim));
        true
    }

    fn badge(&self, info: &EngineInfo) -> Badge {
        // The badge has a fixed size, so long messages are cut.
        let short =
            |text: Text| Text::each(|language| text.get(language).chars().take(300).collect());
        let failure = match self.health.status() {
            EngineStatus::Failing(error) => Some(short(error.message)),
            EngineStatus::Running | EngineStatus::Standby => None,
        };
        Badge {
            info: info.clone(),
            is_server: self.core.configs.is_server(),
            heartbeat: Clock::system().now(),
            failure,
            not_delivering: self.health.not_delivering().map(short),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::script::Scripts;
    use crate::store::Store;

    #[test]
    fn a_thread_that_panics_ends_the_engine_and_frees_its_lock() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&folder.path().join("store.db"), Clock::system()).unwrap();
        let core = Arc::new(Core::new(store, Arc::default(), Scripts::new(None), false));
        let mut engine = Engine::start(core.clone(), "test").unwrap();
        assert_eq!((engine.status(), engine.crash()), (EngineStatus::Running, None));

        engine.spawn("faulty", |_| panic!("a bug")).unwrap();
        engine.threads.drain(..).for_each(|thread| thread.join().unwrap());
        assert!(engine.crash().unwrap().to_string().contains("faulty"));
        assert!(matches!(engine.status(), EngineStatus::Failing(_)));
        assert_eq!(core.store.engine(), None);
    }
}
