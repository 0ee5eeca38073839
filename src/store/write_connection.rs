//! The one connection that writes, and the transaction that is open on it.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::Connection;

use super::migrations::FORMAT;
use super::{connect, failure};
use crate::{ErrorKind, Result};

/// How long readers get to finish, so that a large log can start over.
const WAIT_FOR_READERS: Duration = Duration::from_millis(20);
/// The pause before they are waited for again, so that one slow reader slows writers little.
const AFTER_WAITING: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub struct Writer {
    pub connection: Mutex<WriteConnection>,
    /// The number of threads that are about to join the open transaction. The last of them commits
    /// it.
    pub joining: AtomicUsize,
}

#[derive(Debug)]
pub struct WriteConnection {
    pub db: Connection,
    pub open: Option<SharedCommit>,
    /// Whether the store itself failed the last transaction that wrote anything.
    pub has_failed: bool,
    waited_for_readers: Option<Instant>,
}

/// An open transaction, and the writers in it.
#[derive(Debug)]
pub struct SharedCommit {
    pub began: Instant,
    /// SQLite's count of changed rows when it began.
    pub changes_before: u64,
    pub is_urgent: bool,
    pub outcome: Arc<OnceLock<Result<()>>>,
}

impl Writer {
    pub fn new(db: Connection) -> Self {
        let connection =
            WriteConnection { db, open: None, has_failed: false, waited_for_readers: None };
        Self { connection: Mutex::new(connection), joining: AtomicUsize::new(0) }
    }

    /// Lends out the connection, while no other thread can use it.
    pub fn borrow<T>(&self, work: impl FnOnce(&mut Connection) -> T) -> T {
        work(&mut self.connection.lock().db)
    }
}

impl WriteConnection {
    pub fn run(&self, sql: &str) -> Result<()> {
        self.db.prepare_cached(sql)?.execute([])?;
        Ok(())
    }

    pub fn begin(&self) -> Result<()> {
        self.run("BEGIN IMMEDIATE")?;
        // A newer waitdeck may have upgraded the store since this one opened it.
        let mut version = self.db.prepare_cached("PRAGMA user_version")?;
        let format: i64 = version.query_row([], |row| row.get(0))?;
        if usize::try_from(format) != Ok(FORMAT) {
            return Err(failure::other_format(format, FORMAT));
        }
        Ok(())
    }

    /// Ends the open transaction, and tells its writers how it went.
    pub fn close(&mut self, outcome: Result<()>) {
        if !self.db.is_autocommit() {
            let _ = self.run("ROLLBACK");
        }
        self.has_failed |=
            outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Unavailable);
        if let Some(group) = self.open.take() {
            let _ = group.outcome.set(outcome);
        }
    }

    /// Waits briefly for readers, so that the write-ahead log can start over.
    pub fn shorten_log(&mut self) {
        if self.waited_for_readers.is_some_and(|at| at.elapsed() < AFTER_WAITING) {
            return;
        }
        // If this fails, the log only stays as it is.
        let _ = self.db.busy_timeout(WAIT_FOR_READERS);
        let _ = self.db.execute_batch("PRAGMA wal_checkpoint(RESTART)");
        let _ = connect::wait_when_busy(&mut self.db);
        self.waited_for_readers = Some(Instant::now());
    }
}
