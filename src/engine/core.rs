//! What all handles on one store share.

use std::sync::Arc;
use std::time::Instant;

use super::calls::ScriptCalls;
use super::config::Configs;
use super::simulated::Simulated;
use super::work::{Isolation, Work};
use crate::Result;
use crate::model::Catalog;
use crate::script::Scripts;
use crate::store::{CommitMode, Store, Task};

#[derive(Debug)]
pub struct Core {
    pub store: Arc<Store>,
    pub configs: Configs,
    pub scripts: Scripts,
    pub simulate_actions: bool,
    /// It is set if this is the engine of a simulation.
    pub simulated: Option<Arc<Simulated>>,
}

impl Core {
    pub fn new(store: Store, own: Arc<Catalog>, scripts: Scripts, simulate_actions: bool) -> Self {
        let store = Arc::new(store);
        let configs = Configs::new(store.clone(), own);
        Self { store, configs, scripts, simulate_actions, simulated: None }
    }

    /// Commits a change, and returns with its value the tasks that it left unfinished. `change`
    /// is called a second time if one of its parts fails halfway.
    pub fn commit<T>(
        &self,
        mode: CommitMode,
        mut change: impl FnMut(&mut Work) -> Result<T>,
    ) -> Result<(T, Vec<Task>)> {
        let mut isolation = Isolation::Optimistic;
        let first = self.commit_with(mode, &mut isolation, &mut change);
        if isolation != Isolation::NeedsRetry {
            return first;
        }
        self.commit_with(mode, &mut Isolation::Savepoints, &mut change)
    }

    fn commit_with<T>(
        &self,
        mode: CommitMode,
        isolation: &mut Isolation,
        change: &mut impl FnMut(&mut Work) -> Result<T>,
    ) -> Result<(T, Vec<Task>)> {
        self.store.write(mode, |tx| {
            let in_force = self.configs.seen_in(tx)?;
            tx.numbers_tokens = self.simulated.is_some();
            let mut work = Work {
                tx,
                catalog: &in_force.catalog,
                config: in_force.version(),
                in_force: &in_force,
                calls: ScriptCalls::new(&self.scripts, &in_force.catalog),
                isolation: *isolation,
                began: Instant::now(),
                queued: None,
                simulated: self.simulated.as_deref(),
            };
            let value = change(&mut work);
            *isolation = work.isolation;
            Ok((value?, work.tx.tasks()))
        })
    }
}
