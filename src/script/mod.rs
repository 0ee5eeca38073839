//! JavaScript, run by boa in worker processes with a deadline and a memory cap.
#![allow(unused_variables)]

use std::path::PathBuf;
use std::sync::Arc;

use crate::calendar::{Schedule, Zone};
use crate::clock::{Duration, Timestamp};
use crate::model::{Catalog, Fault, Fields, LogLine};

/// Call this first in `main`. In a process started as a script worker it never returns; in any
/// other it lets [`Scripts`] start workers from this executable.
pub fn serve_if_worker() {}

/// What a script sees.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// The script's clock stands still here.
    pub now: Timestamp,
    pub zone: Zone,
    /// The schedule of the timer or run.
    pub schedule: Option<&'a Arc<Schedule>>,
    pub record: &'a Fields,
    pub scratchpad: &'a Fields,
    pub inputs: &'a Fields,
    /// `activity.result`: how the step before ended.
    pub previous: Option<&'a str>,
    /// Properties, schedules by name, and the limits in `policy`.
    pub catalog: &'a Catalog,
}

/// What came of a script.
#[derive(Clone, Debug)]
pub struct Ran<T> {
    /// A fault's message names the line, where one is known.
    pub answer: Result<T, Fault>,
    /// After a fault, the last line is its message.
    pub log: Vec<LogLine>,
    /// The whole scratchpad, if the script changed it.
    pub scratchpad: Option<Fields>,
    /// What it assigned to `current`, by dotted path. Only a step's assignments are kept.
    pub assigned: Fields,
}

/// A pool of workers, started on demand. Calls block, and may come from several threads at once.
#[derive(Debug)]
pub struct Scripts {}

impl Scripts {
    /// `worker` is the executable to start. By default it is this one if it called
    /// [`serve_if_worker`], and else `waitdeck` on the `PATH`.
    pub fn new(worker: Option<PathBuf>) -> Self {
        Self {}
    }
    /// A timer script: `answer` in seconds. It may be negative.
    pub fn duration(&self, source: &str, scope: &Scope) -> Ran<Duration> {
        todo!()
    }
    /// A scripted relative duration: where `calculator` ends.
    pub fn relative(&self, source: &str, scope: &Scope) -> Ran<Timestamp> {
        todo!()
    }
    /// An expression, or statements that set `answer` (a boolean, or `yes` or `no`).
    pub fn condition(&self, source: &str, scope: &Scope) -> Ran<bool> {
        todo!()
    }
    /// A script step: the `activity.result` that it set, if any.
    pub fn step(&self, source: &str, scope: &Scope) -> Ran<Option<String>> {
        todo!()
    }
    /// Parses `source` without running it.
    pub fn check_syntax(&self, source: &str, catalog: &Catalog) -> Result<(), Fault> {
        todo!()
    }
}
