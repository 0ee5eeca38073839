//! Every command and query, once, each with an actor. Calls block; a `Service` is cheap to clone
//! and may be used from many threads, whose writes then share commits.
#![allow(unused_variables)]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::calendar::Zone;
use crate::clock::{Clock, Duration, Timestamp};
use crate::model::*;
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub catalog: Arc<Catalog>,
    pub clock: Clock,
    /// The executable that runs scripts; see `script::Scripts::new`.
    pub script_worker: Option<PathBuf>,
    /// Records each delivery as done without running a command or sending a request.
    pub simulate_actions: bool,
}

#[derive(Clone, Debug)]
pub struct Service {}

#[derive(Clone, Debug)]
pub struct Preview {
    pub explanation: Explanation,
    pub log: Vec<LogLine>,
}

#[derive(Clone, Debug)]
pub struct Created {
    /// It may be in `error`.
    pub timer: Timer,
    /// False when its key was known.
    pub is_new: bool,
}

/// One timer with everything around it.
#[derive(Clone, Debug)]
pub struct Inspection {
    pub timer: Timer,
    pub history: Vec<Event>,
    pub deliveries: Vec<Delivery>,
    pub run: Option<Run>,
    pub record: Option<Record>,
    pub stuck: Vec<Stuck>,
    pub drift: Option<Drift>,
}

/// One run with everything around it. Lists hold the latest 1,000 entries, oldest first.
#[derive(Clone, Debug)]
pub struct RunInspection {
    pub run: Run,
    pub timers: Vec<Timer>,
    /// Its own events and its timers'.
    pub history: Vec<Event>,
    pub deliveries: Vec<Delivery>,
    pub record: Option<Record>,
    pub stuck: Vec<Stuck>,
}

/// The result of an operation on several things, each of which succeeds or is refused by itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub done: Vec<i64>,
    pub refused: Vec<Refusal>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub id: i64,
    /// The timer's state, where that is the obstacle.
    pub state: Option<State>,
    /// `NotFound`, `Conflict` or `Invalid`.
    pub error: Error,
}

/// What else a cancellation would take with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Consequences {
    pub timers: u64,
    /// Runs that end as cancelled.
    pub runs: u64,
    /// Runs that go on, on another branch or by a route for `cancelled`.
    pub runs_continuing: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions {
    /// A changed row with a known key moves its timer, and is no conflict.
    pub update: bool,
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Imported {
    pub created: u64,
    pub updated: u64,
    /// Rows whose key was known with the same options.
    pub unchanged: u64,
    /// Of the created and updated, those in `error`: their script failed or their field is empty.
    pub failed: u64,
    /// Of the created and updated, those whose time had passed, and which completed at once.
    pub completed: u64,
}

/// An import under way. Dropping it stores nothing.
#[derive(Debug)]
pub struct Import {}

impl Import {
    /// An error of kind `Unavailable` ends the import. Any other is about this row: go on to
    /// find the other bad rows, but `commit` will then refuse.
    pub fn push(&mut self, request: &TimerRequest) -> Result<()> {
        todo!()
    }
    /// `progress` hears how many rows are stored so far.
    pub fn commit(self, progress: impl FnMut(u64)) -> Result<Imported> {
        todo!()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Pruned {
    pub timers: u64,
    pub runs: u64,
}

/// Tells when the store has changed, by this process at once and by another within 25 ms.
#[derive(Debug)]
pub struct Changes {}

impl Changes {
    /// Ends at the first change since the last call, or since `Service::changes`. Cancel-safe.
    pub async fn next(&mut self) {
        todo!()
    }
    /// The same without tokio. False if `timeout` passed first.
    pub fn wait(&mut self, timeout: std::time::Duration) -> bool {
        todo!()
    }
}

/// The engine's threads. They run while this process holds the store's lock, and otherwise stand
/// by to take over. Dropping it stops them.
#[derive(Debug)]
pub struct Engine {}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EngineStatus {
    Running,
    /// Another process runs the engine.
    Standby,
    /// It holds the lock, but its last tick failed or is overdue.
    Failing(Error),
}

impl Engine {
    pub fn status(&self) -> EngineStatus {
        todo!()
    }
}

impl Service {
    /// Opens or creates the store. The actor is `library`.
    pub fn open(path: &Path, options: Options) -> Result<Self> {
        todo!()
    }
    /// A service over an empty store in memory, for previews where no store exists.
    pub fn in_memory(options: Options) -> Result<Self> {
        todo!()
    }
    /// The same store under another actor, such as `ops1 (console)`.
    #[must_use]
    pub fn acting_as(&self, actor: &str) -> Self {
        todo!()
    }
    /// The same store, refusing every change.
    #[must_use]
    pub fn read_only(&self) -> Self {
        todo!()
    }
    /// For someone at a machine in `zone`: unless that is UTC, a date without an offset needs a zone.
    #[must_use]
    pub fn at_machine_in(&self, zone: Zone) -> Self {
        todo!()
    }
    pub fn is_read_only(&self) -> bool {
        todo!()
    }
    pub fn path(&self) -> &Path {
        todo!()
    }
    pub fn now(&self) -> Timestamp {
        todo!()
    }
    pub fn catalog(&self) -> Arc<Catalog> {
        todo!()
    }
    /// For every clone, and the engine. No timer moves.
    pub fn set_catalog(&self, catalog: Arc<Catalog>) {
        todo!()
    }
    pub fn changes(&self) -> Changes {
        todo!()
    }

    /// `role` is shown to others, such as `console` or `serve`.
    pub fn start_engine(&self, role: &str) -> Result<Engine> {
        todo!()
    }
    /// Who runs the engine, in any process.
    pub fn engine(&self) -> Option<EngineInfo> {
        todo!()
    }
    /// Does all that is due now, scripts included but not deliveries, on this thread. Returns the
    /// next due time. For programs and tests that drive the clock themselves.
    pub fn tick(&self) -> Result<Option<Timestamp>> {
        todo!()
    }
    /// Makes one attempt at each delivery that is due, on this thread. Returns how many.
    pub fn deliver(&self) -> Result<usize> {
        todo!()
    }

    /// Computes a due time and stores nothing. What would put the timer into `error` is an error here.
    pub fn preview(&self, request: &TimerRequest) -> Result<Preview> {
        todo!()
    }
    pub fn create(&self, request: &TimerRequest) -> Result<Created> {
        todo!()
    }
    /// Independent creations in one commit.
    pub fn create_each(&self, requests: &[TimerRequest]) -> Vec<Result<Created>> {
        todo!()
    }
    /// All or none, in one commit. An error's field is such as `3.duration`.
    pub fn create_all(&self, requests: &[TimerRequest]) -> Result<Vec<Created>> {
        todo!()
    }
    /// All or none, in constant memory, without holding up the engine.
    pub fn import(&self, options: ImportOptions) -> Result<Import> {
        todo!()
    }
    pub fn operate(
        &self,
        operation: Operation,
        ids: &[TimerId],
        reason: Option<&str>,
    ) -> Result<Report> {
        todo!()
    }
    pub fn cancel_consequences(&self, timers: &[TimerId], runs: &[RunId]) -> Result<Consequences> {
        todo!()
    }

    pub fn timer(&self, id: TimerId) -> Result<Timer> {
        todo!()
    }
    pub fn inspect(&self, id: TimerId) -> Result<Inspection> {
        todo!()
    }
    pub fn timers(
        &self,
        filter: &Filter,
        sort: Sort,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<Timer>> {
        todo!()
    }
    /// Visits every match, from one snapshot, until `visit` returns false.
    pub fn each_timer(
        &self,
        filter: &Filter,
        sort: Sort,
        visit: impl FnMut(Timer) -> bool,
    ) -> Result<()> {
        todo!()
    }
    /// Instant for a filter on states alone; others may scan.
    pub fn count_timers(&self, filter: &Filter) -> Result<u64> {
        todo!()
    }
    /// The matches to operate on. For `Recalculate`, rescheduled timers are left out.
    pub fn select_timers(
        &self,
        filter: &Filter,
        operation: Option<Operation>,
    ) -> Result<Vec<TimerId>> {
        todo!()
    }
    pub fn summary(&self) -> Result<Summary> {
        todo!()
    }
    /// `count` stretches of length `each` (whole minutes) from `from`.
    pub fn activity(&self, from: Timestamp, each: Duration, count: usize) -> Result<Vec<Activity>> {
        todo!()
    }
    /// How many waiting timers are due in each of `count` stretches of length `each` from `from`.
    pub fn forecast(&self, from: Timestamp, each: Duration, count: usize) -> Result<Vec<u64>> {
        todo!()
    }
    /// Live timers by the name of their schedule.
    pub fn schedule_usage(&self) -> Result<Vec<(String, u64)>> {
        todo!()
    }
    pub fn stuck(&self, limit: usize) -> Result<Vec<Stuck>> {
        todo!()
    }
    /// How many timers would move, and the first `limit`. Instant while no definition has changed,
    /// a scan otherwise. The filter `is:outdated` selects them.
    pub fn drift(&self, limit: usize) -> Result<(u64, Vec<Drift>)> {
        todo!()
    }
    /// Pure: for flagging the rows on screen.
    pub fn drift_of(&self, timer: &Timer) -> Option<Drift> {
        todo!()
    }

    /// Oldest first.
    pub fn events(
        &self,
        filter: &Filter,
        page: &Page<EventId>,
        limit: usize,
    ) -> Result<Vec<Event>> {
        todo!()
    }
    /// Zero in an empty store.
    pub fn last_event(&self) -> Result<EventId> {
        todo!()
    }

    pub fn record(&self, key: &str) -> Result<Record> {
        todo!()
    }
    /// In the order of their keys, from the first above `after`.
    pub fn records(
        &self,
        containing: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Record>> {
        todo!()
    }
    /// Creates or changes a record, moves the timers that follow it, and checks its runs' conditions.
    pub fn set_record(&self, key: &str, changes: &Fields) -> Result<Record> {
        todo!()
    }

    pub fn start_run(&self, request: &RunRequest) -> Result<Run> {
        todo!()
    }
    pub fn run(&self, id: RunId) -> Result<Run> {
        todo!()
    }
    pub fn inspect_run(&self, id: RunId) -> Result<RunInspection> {
        todo!()
    }
    /// Newest first.
    pub fn runs(&self, filter: &Filter, page: &Page<RunId>, limit: usize) -> Result<Vec<Run>> {
        todo!()
    }
    pub fn select_runs(&self, filter: &Filter) -> Result<Vec<RunId>> {
        todo!()
    }
    pub fn count_runs(&self, filter: &Filter) -> Result<u64> {
        todo!()
    }
    pub fn operate_runs(
        &self,
        operation: RunOperation,
        ids: &[RunId],
        reason: Option<&str>,
    ) -> Result<Report> {
        todo!()
    }
    /// Ends a manual step. `step` is needed only while the run waits at several.
    pub fn choose(
        &self,
        run: RunId,
        step: Option<&str>,
        outcome: &str,
        reason: Option<&str>,
    ) -> Result<Run> {
        todo!()
    }

    /// Oldest first.
    pub fn deliveries(
        &self,
        state: Option<DeliveryState>,
        page: &Page<DeliveryId>,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        todo!()
    }
    pub fn count_deliveries(&self, state: DeliveryState) -> Result<u64> {
        todo!()
    }
    pub fn operate_deliveries(
        &self,
        operation: DeliveryOperation,
        ids: &[DeliveryId],
        reason: Option<&str>,
    ) -> Result<Report> {
        todo!()
    }

    /// Deletes timers and runs that ended longer ago, with their history, in small batches.
    pub fn prune(&self, older_than: Duration) -> Result<Pruned> {
        todo!()
    }
    /// A consistent copy, while the engine runs. Refuses to overwrite.
    pub fn backup(&self, to: &Path) -> Result<()> {
        todo!()
    }
    /// Checks integrity, the invariants, the engine, the zone rules and holiday coverage.
    pub fn doctor(&self) -> Result<Vec<Finding>> {
        todo!()
    }
    /// The holiday sources that end within 90 days. It reads every preset in use.
    pub fn coverage_warnings(&self) -> Vec<crate::text::Text> {
        todo!()
    }
    /// Syntax errors in the scripts and conditions of the catalog.
    pub fn check_scripts(&self) -> Vec<Error> {
        todo!()
    }
}
