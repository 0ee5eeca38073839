//! Pruning, in batches small enough that timers fire between them, and repair.

use serde::Serialize;

use super::{Core, timers};
use crate::Result;
use crate::clock::Duration;
use crate::store::CommitMode;

const TIMERS_IN_BATCH: usize = 2000;
const RUNS_IN_BATCH: usize = 200;
const RECORDS_IN_BATCH: usize = 200;

/// How much was deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Pruned {
    pub timers: u64,
    pub runs: u64,
    /// Earlier versions of records.
    pub versions: u64,
    /// SLA clocks.
    pub clocks: u64,
}

impl Core {
    /// Deletes what ended longer ago than `older_than`, until `is_stopping`.
    pub fn prune(&self, older_than: Duration, is_stopping: &dyn Fn() -> bool) -> Result<Pruned> {
        let store = &self.store;
        let before = store.clock().now() - older_than;
        let mut pruned = Pruned::default();
        // Acts go first, so that none outlasts the versions that undoing it would read.
        while !is_stopping() {
            if store.write(CommitMode::Bulk, |tx| tx.prune_acts(before, TIMERS_IN_BATCH))? == 0 {
                break;
            }
        }
        // Candidates are found by a reader, because the search may pass a million rows.
        let mut after = 0;
        while !is_stopping() {
            let ids = store.read(|view| view.old_runs(before, after, RUNS_IN_BATCH))?;
            let Some(last) = ids.last() else { break };
            after = *last;
            let (runs, timers) = store.write(CommitMode::Bulk, |tx| tx.prune_runs(&ids, before))?;
            pruned.runs += runs as u64;
            pruned.timers += timers as u64;
        }
        after = 0;
        while !is_stopping() {
            let ids = store.read(|view| view.old_timers(before, after, TIMERS_IN_BATCH))?;
            let Some(last) = ids.last() else { break };
            after = *last;
            let timers = store.write(CommitMode::Bulk, |tx| tx.prune_timers(&ids, before))?;
            pruned.timers += timers as u64;
        }
        while !is_stopping() {
            if store.write(CommitMode::Bulk, |tx| tx.prune_general(before, TIMERS_IN_BATCH))? == 0 {
                break;
            }
        }
        let mut after = String::new();
        while !is_stopping() {
            let keys = store.read(|view| view.old_records(before, &after, RECORDS_IN_BATCH))?;
            let Some(last) = keys.last() else { break };
            after.clone_from(last);
            let prune = |tx: &mut crate::store::Tx| {
                keys.iter().map(|key| tx.prune_history(key, before)).collect()
            };
            let counts: Vec<(usize, usize)> = store.write(CommitMode::Bulk, prune)?;
            for (clocks, versions) in counts {
                pruned.clocks += clocks as u64;
                pruned.versions += versions as u64;
            }
        }
        Ok(pruned)
    }

    /// Rebuilds what follows from other rows, and sets aside the timers and runs that cannot be read.
    pub fn repair(&self) -> Result<()> {
        let damaged = self.store.read(|view| view.damaged_rows())?;
        self.store.write(CommitMode::Alone, |tx| {
            for key in &damaged.records {
                tx.salvage_record(key)?;
            }
            for id in damaged.live_timers {
                // One whose very state cannot be read stays as it is, and `doctor` goes on naming it.
                let Ok(Some(mut timer)) = tx.find_timer(id) else { continue };
                if !timer.state.has_ended()
                    && let Err(error) = timer.check_readable()
                {
                    timers::fail(tx, &mut timer, error.into(), tx.now)?;
                }
            }
            for id in damaged.clocks {
                let clock = tx.clock(id)?;
                tx.save_clock(&clock)?;
            }
            for id in damaged.live_runs {
                let mut run = tx.run(id)?;
                tx.save_run(&mut run)?;
            }
            Ok(())
        })?;
        self.store.write(CommitMode::Alone, |tx| tx.rebuild_derived_data())
    }
}
