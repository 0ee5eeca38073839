//! Pruning, in batches small enough that timers fire between them.

use serde::Serialize;

use super::Core;
use crate::Result;
use crate::clock::Duration;
use crate::store::Pace;

const TIMERS: usize = 2000;
const RUNS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct Pruned {
    pub timers: u64,
    pub runs: u64,
}

impl Core {
    pub fn prune(&self, older_than: Duration, is_stopping: &dyn Fn() -> bool) -> Result<Pruned> {
        let (store, mut pruned) = (&self.store, Pruned::default());
        let before = store.clock().now() - older_than;
        // Candidates are found by a reader, because the search may pass a million rows.
        let mut after = 0;
        while let ids @ [.., last] =
            store.read(|view| view.old_runs(before, after, RUNS))?.as_slice()
            && !is_stopping()
        {
            let (runs, timers) = store.write(Pace::Bulk, |tx| tx.prune_runs(ids, before))?;
            (pruned.runs, pruned.timers, after) =
                (pruned.runs + runs as u64, pruned.timers + timers as u64, *last);
        }
        after = 0;
        while let ids @ [.., last] =
            store.read(|view| view.old_timers(before, after, TIMERS))?.as_slice()
            && !is_stopping()
        {
            pruned.timers += store.write(Pace::Bulk, |tx| tx.prune_timers(ids, before))? as u64;
            after = *last;
        }
        while !is_stopping() && store.write(Pace::Bulk, |tx| tx.prune_general(before, TIMERS))? > 0
        {
        }
        Ok(pruned)
    }
}
