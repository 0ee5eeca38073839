//! Commits. Threads that write at the same time share one transaction, and so one flush to disk.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rusqlite::Connection;

use super::{Store, Tx, failure};
use crate::{Error, Result, text};

/// How long a transaction stays open for more writers to join it.
const GATHER: Duration = Duration::from_millis(2);
/// Longer than the pause between another process's tries at the lock.
const COURTESY: Duration = Duration::from_micros(400);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// A small change, which may share its commit.
    Shared,
    /// Commits by itself, without waiting for others to join.
    Alone,
    /// One of many large changes: alone, and then gives other processes their turn.
    Bulk,
}

#[derive(Debug)]
pub struct Writer {
    desk: Mutex<Desk>,
    /// Threads that are about to join the open transaction; the last of them commits it.
    joining: AtomicUsize,
}

#[derive(Debug)]
struct Desk {
    db: Connection,
    open: Option<Group>,
}

#[derive(Debug)]
struct Group {
    began: Instant,
    is_urgent: bool,
    outcome: Arc<OnceLock<Result<()>>>,
}

impl Writer {
    pub fn new(db: Connection) -> Self {
        Self { desk: Mutex::new(Desk { db, open: None }), joining: AtomicUsize::new(0) }
    }

    pub fn borrow<T>(&self, read: impl FnOnce(&Connection) -> T) -> T {
        read(&self.desk.lock().db)
    }
}

impl Desk {
    fn run(&self, sql: &str) -> Result<()> {
        self.db.prepare_cached(sql)?.execute([])?;
        Ok(())
    }

    /// Ends the open transaction, and tells its writers how it went.
    fn close(&mut self, outcome: Result<()>) {
        if !self.db.is_autocommit() {
            let _ = self.run("ROLLBACK");
        }
        if let Some(group) = self.open.take() {
            let _ = group.outcome.set(outcome);
        }
    }
}

impl Store {
    /// Returns once the change is on disk. After an error, none of it is.
    pub fn write<T>(&self, pace: Pace, change: impl FnOnce(&mut Tx) -> Result<T>) -> Result<T> {
        let joins = usize::from(pace == Pace::Shared);
        self.writer.joining.fetch_add(joins, Ordering::SeqCst);
        let mut desk = self.writer.desk.lock();
        self.writer.joining.fetch_sub(joins, Ordering::SeqCst);
        if pace != Pace::Shared {
            self.commit(&mut desk);
        }

        let is_first = desk.open.is_none();
        if let Err(error) = desk.run(if is_first { "BEGIN IMMEDIATE" } else { "SAVEPOINT member" })
        {
            desk.close(Err(error.clone()));
            return Err(error);
        }
        let result = self.apply(&desk.db, change);
        let group = desk.open.get_or_insert_with(|| Group {
            began: Instant::now(),
            is_urgent: false,
            outcome: Arc::default(),
        });
        group.is_urgent |= matches!(result, Ok((_, true)));
        let (outcome, has_room) = (group.outcome.clone(), group.began.elapsed() < GATHER);
        let kept = match &result {
            Ok(_) if is_first => Ok(()),
            Ok(_) => desk.run("RELEASE member"),
            // After some failures, such as a full disk, SQLite has rolled everything back itself.
            Err(error) if is_first || desk.db.is_autocommit() => Err(error.clone()),
            Err(_) => desk.run("ROLLBACK TO member").and_then(|()| desk.run("RELEASE member")),
        };
        let others_join =
            pace == Pace::Shared && has_room && self.writer.joining.load(Ordering::SeqCst) > 0;
        if kept.is_err() {
            desk.close(kept);
        } else if !others_join {
            self.commit(&mut desk);
        }

        if pace == Pace::Shared {
            drop(desk);
        } else {
            MutexGuard::unlock_fair(desk);
        }
        if pace == Pace::Bulk {
            std::thread::sleep(COURTESY);
        }
        outcome.wait().clone()?;
        result.map(|(value, _)| value)
    }

    /// The change's value, and whether it gave the engine something to do.
    fn apply<T>(
        &self,
        db: &Connection,
        change: impl FnOnce(&mut Tx) -> Result<T>,
    ) -> Result<(T, bool)> {
        let mut tx = Tx::new(self.view(db), self.clock.now());
        // A panic must not leave the transaction open with other threads waiting on it.
        let value = catch_unwind(AssertUnwindSafe(|| change(&mut tx))).unwrap_or_else(|_| {
            Err(Error::unavailable(text!(
                "An internal error stopped the change; nothing of it was stored.",
                "Ein interner Fehler hat die Änderung abgebrochen; nichts davon wurde gespeichert."
            )))
        })?;
        Ok((value, tx.finish()?))
    }

    fn commit(&self, desk: &mut Desk) {
        let Some(is_urgent) = desk.open.as_ref().map(|group| group.is_urgent) else { return };
        let outcome = self.check_in_place().and_then(|()| desk.run("COMMIT"));
        if outcome.is_ok() {
            self.committed.raise();
            if is_urgent {
                self.urgent.raise();
            }
        }
        desk.close(outcome);
    }

    /// A deleted file still takes writes, and loses them all at exit.
    pub fn check_in_place(&self) -> Result<()> {
        match &self.path {
            Some(path) => {
                std::fs::metadata(path).map(drop).map_err(|error| failure::file(path, error))
            }
            None => Ok(()),
        }
    }
}
