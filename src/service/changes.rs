//! Notice of commits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::store::{Probe, Store};

const POLL: Duration = Duration::from_millis(50);

/// Tells when the store has changed, by this process at once and by another within 50 ms.
#[derive(Debug)]
pub struct Changes {
    store: Arc<Store>,
    seen: u64,
    probe: Probe,
}

impl Changes {
    pub(super) fn new(store: Arc<Store>) -> Self {
        let mut seen = 0;
        store.committed.take(&mut seen);
        Self { probe: store.probe(), store, seen }
    }

    /// Ends at the first change since the last call, or since `Service::changes`. Cancel-safe.
    pub async fn next(&mut self) {
        loop {
            let is_ours = tokio::time::timeout(POLL, self.store.committed.raised(&mut self.seen))
                .await
                .is_ok();
            // Asked either way, or it would report our own commit a second time.
            if self.probe.has_changed() || is_ours {
                return;
            }
        }
    }

    /// The same without tokio. False if `timeout` passed first.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        let began = Instant::now();
        loop {
            let is_ours = self
                .store
                .committed
                .wait(&mut self.seen, timeout.saturating_sub(began.elapsed()).min(POLL));
            let has_changed = self.probe.has_changed() || is_ours;
            if has_changed || began.elapsed() >= timeout {
                return has_changed;
            }
        }
    }
}
