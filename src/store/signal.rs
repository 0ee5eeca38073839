//! Wakes threads and tasks when something happened.

use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

/// A counter that can be waited on. A waiter passes the count that it last saw, so it misses nothing.
#[derive(Debug, Default)]
pub struct Signal {
    count: Mutex<u64>,
    threads: Condvar,
    tasks: Notify,
}

impl Signal {
    pub fn raise(&self) {
        *self.count.lock() += 1;
        self.threads.notify_all();
        self.tasks.notify_waiters();
    }

    /// Tells whether the signal was raised since the count `seen`, and brings `seen` up to date.
    pub fn take(&self, seen: &mut u64) -> bool {
        let count = *self.count.lock();
        std::mem::replace(seen, count) != count
    }

    /// Blocks until the signal has been raised since `seen`. Returns false if `timeout` passed
    /// first.
    pub fn wait(&self, seen: &mut u64, timeout: std::time::Duration) -> bool {
        self.threads.wait_while_for(&mut self.count.lock(), |count| *count == *seen, timeout);
        self.take(seen)
    }

    /// Waits in async code until the signal has been raised since `seen`.
    pub async fn raised(&self, seen: &mut u64) {
        loop {
            let notified = self.tasks.notified();
            if self.take(seen) {
                return;
            }
            notified.await;
        }
    }
}
