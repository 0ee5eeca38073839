//! Commits. Threads that write at the same time share one transaction, and so one flush to disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::MutexGuard;
use rusqlite::Connection;

use super::write_connection::{SharedCommit, WriteConnection};
use super::{Store, Tx, failure};
use crate::{Error, Result, platform};

/// How long a transaction stays open for more writers to join it.
const JOIN_WINDOW: Duration = Duration::from_millis(2);
/// It is longer than the pause between another process's tries at the lock, so that one gets in.
const PAUSE_AFTER_BULK: Duration = Duration::from_micros(400);
/// Readers that overlap keep the log from starting over. At this size they are waited for.
const LARGE_LOG: u64 = 40 << 20;

/// With fewer free bytes than this, the next commit may fail.
pub const RESERVE: u64 = 1 << 20;

/// How a change shares the store with other writers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommitMode {
    /// A small change, which may share its commit.
    Shared,
    /// Commits by itself, without waiting for others to join.
    Alone,
    /// One of many large changes: alone, and then gives other processes their turn.
    Bulk,
}

impl Store {
    /// Makes a change, and returns once it is on disk. After an error, none of it is.
    pub fn write<T>(
        &self,
        mode: CommitMode,
        change: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<T> {
        let is_shared = mode == CommitMode::Shared;
        self.writer.joining.fetch_add(is_shared.into(), Ordering::SeqCst);
        let mut connection = self.writer.connection.lock();
        self.writer.joining.fetch_sub(is_shared.into(), Ordering::SeqCst);
        if !is_shared {
            self.commit(&mut connection);
        }

        // The first writer begins the transaction. A later one gets a savepoint, to fail alone.
        let is_first = connection.open.is_none();
        let begun = if is_first { connection.begin() } else { connection.run("SAVEPOINT member") };
        if let Err(error) = begun {
            connection.close(Err(error.clone()));
            return Err(error);
        }
        let changes_before = connection.db.total_changes();
        let result = self.apply(&connection.db, change);
        let group = connection.open.get_or_insert_with(|| SharedCommit {
            began: Instant::now(),
            changes_before,
            is_urgent: false,
            outcome: Arc::default(),
        });
        group.is_urgent |= matches!(result, Ok((_, true)));
        let outcome = group.outcome.clone();
        let has_room = group.began.elapsed() < JOIN_WINDOW;
        let transaction_state = match &result {
            Ok(_) if is_first => Ok(()),
            Ok(_) => connection.run("RELEASE member"),
            // After some failures, such as a full disk, SQLite has rolled everything back itself.
            Err(error) if is_first || connection.db.is_autocommit() => Err(error.clone()),
            Err(_) => {
                connection.run("ROLLBACK TO member").and_then(|()| connection.run("RELEASE member"))
            }
        };
        // The last writer commits for all.
        let others_join = is_shared && has_room && self.writer.joining.load(Ordering::SeqCst) > 0;
        if transaction_state.is_err() {
            connection.close(transaction_state);
        } else if !others_join {
            self.commit(&mut connection);
        }

        if is_shared {
            drop(connection);
        } else {
            MutexGuard::unlock_fair(connection);
        }
        if mode == CommitMode::Bulk {
            std::thread::sleep(PAUSE_AFTER_BULK);
        }
        outcome.wait().clone()?;
        result.map(|(value, _)| value)
    }

    /// Runs a change. Returns its value, and whether it gave the engine something to do.
    fn apply<T>(
        &self,
        db: &Connection,
        change: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<(T, bool)> {
        let mut tx = Tx::new(self.view(db), self.clock.now());
        // A panic must not leave the transaction open with other threads waiting on it.
        let value = catch_unwind(AssertUnwindSafe(|| change(&mut tx)))
            .unwrap_or_else(|_| Err(Error::unavailable(failure::panicked())))?;
        Ok((value, tx.finish()?))
    }

    fn commit(&self, connection: &mut WriteConnection) {
        let Some(group) = &connection.open else { return };
        let is_urgent = group.is_urgent;
        let has_written = connection.db.total_changes() != group.changes_before;
        let log_size = self.log_size();
        let is_log_large = log_size.as_ref().is_ok_and(|size| *size > LARGE_LOG);
        let outcome = log_size.and_then(|_| connection.run("COMMIT"));
        if outcome.is_ok() && has_written {
            connection.has_failed = false;
            self.committed.raise();
            if is_urgent {
                self.urgent.raise();
            }
        }
        connection.close(outcome);
        if is_log_large && has_written {
            connection.shorten_log();
        }
    }

    /// Fails if a change could not be committed now. Unless `thorough` is set, it writes to the
    /// disk only after a failure, so that an idle store stays idle.
    pub fn check_writable(&self, thorough: bool) -> Result<()> {
        if self.free_space().is_some_and(|free| free < RESERVE) {
            return Err(failure::disk_full());
        }
        let must_write = thorough || self.writer.connection.lock().has_failed;
        self.write(CommitMode::Shared, |tx| {
            if must_write {
                tx.execute("REPLACE INTO meta VALUES ('checked', random())", [])?;
            }
            Ok(())
        })
    }

    pub(super) fn free_space(&self) -> Option<u64> {
        self.path.as_deref().and_then(platform::free_space)
    }
}
