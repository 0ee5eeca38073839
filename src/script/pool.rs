//! Lends each caller a worker of its own.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::process::{Process, Stopped};
use super::request::{Call, Evaluation};

/// When this many workers are busy, further callers wait for their turn.
const MOST_WORKERS: usize = 32;
/// The spare workers of a burst end with the first script that runs this much later.
const SPARE_FOR: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Pool {
    pub(super) executable: PathBuf,
    /// Whether a call draws the same random numbers each time.
    is_seeded: bool,
    workers: Mutex<Workers>,
    returned: Condvar,
}

#[derive(Debug, Default)]
struct Workers {
    /// Each idle worker with the time of its last use, the most recent last.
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
        Self { executable, is_seeded: false, workers: Mutex::default(), returned: Condvar::new() }
    }

    /// Makes another pool with the same executable, whose calls are seeded.
    pub fn seeded(&self) -> Self {
        Self { is_seeded: true, ..Self::new(self.executable.clone()) }
    }

    /// Runs the calls in order, and tells `done` of each as it ends.
    pub fn run(&self, calls: &[Call], mut done: impl FnMut(usize, Evaluation)) {
        if calls.is_empty() {
            return;
        }
        let mut loan = self.lend();
        let mut next = 0;
        while let Some(first) = calls.get(next) {
            let memory_mib = first.scope.catalog.policy.script_memory_mib;
            // A worker's memory cap is fixed when it starts.
            let reusable = loan.process.take().filter(|process| process.memory_mib == memory_mib);
            let is_new_worker = reusable.is_none();
            let first_index = next;
            let started = match reusable {
                Some(process) => Ok(process),
                None => Process::start(&self.executable, memory_mib),
            };
            let mut process = match started {
                Ok(process) => process,
                Err(fault) => {
                    done(next, Evaluation::failed(fault));
                    next += 1;
                    continue;
                }
            };
            let mut log = Vec::new();
            let result = process.run(&calls[next..], self.is_seeded, &mut log, |evaluation| {
                done(next, evaluation);
                next += 1;
            });
            let had_worker_to_itself = is_new_worker && next == first_index;
            match result {
                Ok(()) => loan.process = Some(process),
                // It may have been killed while idle, or been full of another script's garbage.
                // A script has no effect until it ends, so it is safe to run it again.
                Err(Stopped::Died) if !had_worker_to_itself => {}
                Err(stopped) => {
                    let fault = process.into_fault(stopped, &calls[next].scope.catalog.policy);
                    done(next, Evaluation { log, ..Evaluation::failed(fault) });
                    next += 1;
                }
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
        if let Some(process) = self.process.take() {
            workers.idle.push((Instant::now(), process));
        }
        self.pool.returned.notify_one();
    }
}
