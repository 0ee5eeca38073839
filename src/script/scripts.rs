//! What the rest of the program calls to have scripts run, and where their workers come from.

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;

use super::pool::Pool;
use super::protocol::{self, MissingName, Purpose};
use super::queue::{Answers, Queue};
use super::request::{Call, Evaluation, Request, Scope};
use super::worker;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Catalog, Fault, Fields, limits};
use crate::platform;

static OWN_EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// Call this first in `main`. In a process that was started as a script worker it never returns.
/// In any other it notes that workers can be started from this executable.
pub fn serve_if_worker() {
    if let Some(memory_mib) = worker_memory_argument() {
        worker::serve(memory_mib);
    }
    if let Ok(path) = platform::own_executable() {
        OWN_EXECUTABLE.get_or_init(|| path);
    }
}

/// The memory cap in this process's arguments, if they are those of a worker.
fn worker_memory_argument() -> Option<u64> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != protocol::WORKER_FLAG {
        return None;
    }
    arguments.next()?.to_str()?.parse().ok()
}

/// A pool of workers, started on demand. Calls may come from several threads at once.
#[derive(Debug)]
pub struct Scripts {
    queue: Arc<Queue>,
    /// Numbers the single evaluations, so that equal ones get different seeds.
    evaluations: AtomicI64,
}

impl Scripts {
    /// `worker` is the executable to start. By default it is this one if it called
    /// [`serve_if_worker`], and else `waitdeck` on the `PATH`.
    pub fn new(worker: Option<PathBuf>) -> Self {
        let executable = worker.or_else(|| OWN_EXECUTABLE.get().cloned());
        let pool = Pool::new(executable.unwrap_or_else(|| "waitdeck".into()));
        Self::with_pool(pool)
    }

    /// Makes workers for a simulation, in which `Math.random` gives the same numbers each time.
    #[must_use]
    pub fn repeatable(&self) -> Self {
        Self::with_pool(self.queue.pool.seeded())
    }

    fn with_pool(pool: Pool) -> Self {
        Self { queue: Arc::new(Queue::new(pool)), evaluations: AtomicI64::new(0) }
    }

    /// Gives the executable that runs the scripts.
    pub(crate) fn worker(&self) -> PathBuf {
        self.queue.pool.executable.clone()
    }

    /// Parses `source` without running it.
    pub fn check_syntax(&self, source: &str, catalog: &Catalog) -> Result<(), Fault> {
        self.inspect(Purpose::Syntax, source, catalog)
    }

    /// Lists the names that `source` uses and scripts here do not have, without running it.
    pub fn find_missing(&self, source: &str, catalog: &Catalog) -> Result<Vec<MissingName>, Fault> {
        self.inspect(Purpose::FindMissing, source, catalog)
    }

    /// Asks a worker about a script's text, for which it needs no record and no clock.
    fn inspect<T: DeserializeOwned>(
        &self,
        purpose: Purpose,
        source: &str,
        catalog: &Catalog,
    ) -> Result<T, Fault> {
        let nothing = Fields::default();
        let scope = Scope {
            now: Timestamp::default(),
            zone: Zone::GMT,
            schedule: None,
            record: &nothing,
            scratchpad: &nothing,
            inputs: &nothing,
            previous: None,
            catalog,
        };
        self.evaluate(Call { purpose, source, scope, turn: None }).typed(scope.now).answer
    }

    /// Finds an earlier evaluation that shows what `call` would give. It never waits for a worker.
    pub fn recall(&self, call: &Call) -> Option<Arc<Evaluation>> {
        self.queue.cache.get(call)
    }

    /// Gives what is remembered of `call`, and else runs it and blocks until it has ended.
    pub fn recall_or_evaluate(&self, call: Call) -> Arc<Evaluation> {
        self.recall(&call).unwrap_or_else(|| {
            let evaluation = Arc::new(self.evaluate(call));
            self.queue.cache.insert(&call, &evaluation);
            evaluation
        })
    }

    /// Runs `requests` in the background, and then calls `when_done`. There must be at least one.
    pub fn submit(&self, requests: Vec<Request>, when_done: impl FnOnce(Answers) + Send + 'static) {
        self.queue.submit(requests, when_done);
    }

    /// Runs one script, and blocks this thread until it has ended.
    pub fn evaluate(&self, call: Call) -> Evaluation {
        if let Err(error) = limits::check("script", call.source.len(), limits::SCRIPT) {
            return Evaluation::failed(error.into());
        }
        let mut result = Evaluation::failed(protocol::worker_failure("no answer"));
        let turn = call.turn.or(Some((0, self.evaluations.fetch_add(1, Ordering::Relaxed))));
        self.queue.pool.run(&[Call { turn, ..call }], |_, evaluation| result = evaluation);
        result
    }
}
