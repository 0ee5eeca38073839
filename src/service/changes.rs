//! Notice of commits.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Service;
use crate::store::{Probe, Store};

const POLL: Duration = Duration::from_millis(50);

/// Tells when the store has changed, by this process at once and by another within 50 ms.
#[derive(Debug)]
pub struct Changes {
    store: Arc<Store>,
    seen: u64,
    probe: Probe,
}

impl Service {
    /// Starts to watch the store for changes by any process.
    pub fn changes(&self) -> Changes {
        let store = self.core.store.clone();
        let mut seen = 0;
        store.committed.take(&mut seen);
        Changes { probe: store.probe(), store, seen }
    }
}

impl Changes {
    /// Waits for the first change since the last call, or since [`Service::changes`]. It is safe to
    /// cancel.
    pub async fn next(&mut self) {
        loop {
            let commit = self.store.committed.raised(&mut self.seen);
            let is_ours = tokio::time::timeout(POLL, commit).await.is_ok();
            // The probe is asked either way, or it would report our own commit a second time.
            if self.probe.has_changed() || is_ours {
                return;
            }
        }
    }

    /// Blocks until the first change since the last call, and needs no tokio. Returns false if
    /// `timeout` passed first.
    pub fn wait(&mut self, timeout: Duration) -> bool {
        let began = Instant::now();
        loop {
            let left = timeout.saturating_sub(began.elapsed());
            let is_ours = self.store.committed.wait(&mut self.seen, left.min(POLL));
            let has_changed = self.probe.has_changed() || is_ours;
            if has_changed || began.elapsed() >= timeout {
                return has_changed;
            }
        }
    }
}
