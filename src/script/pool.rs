//! Lends each caller a worker of its own.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::Scope;
use super::process::{Process, Stopped};
use super::protocol::{Job, Outcome};
use crate::model::{Fault, LogLine};

/// Further callers wait for their turn.
const MOST_WORKERS: usize = 32;
/// The spare workers of a burst end with the first script that runs this much later.
const SPARE_FOR: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Pool {
    executable: PathBuf,
    workers: Mutex<Workers>,
    returned: Condvar,
}

#[derive(Debug, Default)]
struct Workers {
    /// With the time of their last use; the latest is last.
    idle: Vec<(Instant, Process)>,
    lent: usize,
}

/// A place in the pool, given back when dropped.
struct Loan<'a> {
    pool: &'a Pool,
    process: Option<Process>,
}

impl Pool {
    pub fn new(executable: PathBuf) -> Self {
        Self { executable, workers: Mutex::default(), returned: Condvar::new() }
    }

    pub fn run(&self, job: &Job, scope: &Scope, log: &mut Vec<LogLine>) -> Result<Outcome, Fault> {
        let policy = &scope.catalog.policy;
        let mut loan = self.lend();
        let mut used = loan.process.take().filter(|it| it.memory_mib == policy.script_memory_mib);
        loop {
            let is_new = used.is_none();
            let mut process = match used.take() {
                Some(process) => process,
                None => Process::start(&self.executable, policy.script_memory_mib)?,
            };
            match process.run(job, scope, log) {
                Ok(ended) => {
                    loan.process = Some(process);
                    return ended;
                }
                // It may have been killed while idle, or been full of another script's garbage.
                // A script has no effect until it ends, so it is safe to run it again.
                Err(Stopped::Died) if !is_new => log.clear(),
                Err(stopped) => return Err(process.explain(stopped, policy)),
            }
        }
    }

    fn lend(&self) -> Loan<'_> {
        let mut workers = self.workers.lock();
        self.returned.wait_while(&mut workers, |workers| workers.lent >= MOST_WORKERS);
        workers.lent += 1;
        let process = workers.idle.pop().map(|(_, process)| process);
        let stale = workers.idle.partition_point(|(since, _)| since.elapsed() > SPARE_FOR);
        let spare: Vec<_> = workers.idle.drain(..stale).collect();
        // Ending a process takes a moment, which other callers should not wait for.
        drop(workers);
        drop(spare);
        Loan { pool: self, process }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut workers = self.pool.workers.lock();
        workers.lent -= 1;
        workers.idle.extend(self.process.take().map(|process| (Instant::now(), process)));
        self.pool.returned.notify_one();
    }
}
