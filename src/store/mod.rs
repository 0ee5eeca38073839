//! The SQLite store. All SQL lives here, behind whole operations: a [`View`] reads one snapshot,
//! and a [`Tx`] changes the store durably or not at all.

mod check;
mod conditions;
mod counts;
mod definitions;
mod deliveries;
mod events;
mod failure;
mod lists;
mod locks;
mod open;
mod prune;
mod queue;
mod records;
mod runs;
mod search;
mod signal;
mod staging;
mod timers;
mod tx;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::Connection;

pub use conditions::Facts;
pub use deliveries::Outgoing;
pub use events::Note;
pub use locks::Lock;
pub use queue::Task;
pub use signal::Signal;
pub use staging::SeenKeys;
pub use timers::{Held, TimerRow};
pub use tx::{Agenda, Tx, View};
pub use writer::Pace;

use crate::Result;
use crate::clock::Clock;
use definitions::Definitions;
use writer::Writer;

/// Idle read connections that are kept; each has a page cache.
const IDLE_READERS: usize = 4;

#[derive(Debug)]
pub struct Store {
    /// None in memory.
    path: Option<PathBuf>,
    clock: Clock,
    // Dropped before the writer, which can then fold the log into the file as the last connection.
    readers: Mutex<Vec<Connection>>,
    writer: Writer,
    definitions: Definitions,
    /// Raised by each commit of this process.
    pub committed: Signal,
    /// Raised by those of them that give the engine something to do soon.
    pub urgent: Signal,
}

impl Store {
    pub fn open(path: &Path, clock: Clock) -> Result<Self> {
        let (path, db) = open::writer(path)?;
        Ok(Self::over(Some(path), db, clock))
    }

    pub fn in_memory(clock: Clock) -> Result<Self> {
        Ok(Self::over(None, open::in_memory()?, clock))
    }

    fn over(path: Option<PathBuf>, db: Connection, clock: Clock) -> Self {
        Self {
            path,
            clock,
            readers: Mutex::default(),
            writer: Writer::new(db),
            definitions: Definitions::default(),
            committed: Signal::default(),
            urgent: Signal::default(),
        }
    }

    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(":memory:"))
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Reads what is committed, without waiting for any writer.
    pub fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        if self.path.is_none() {
            return self.writer.borrow(|db| query(self.view(db)));
        }
        let db = self.begin_reading()?;
        let result = query(self.view(&db));
        self.end_reading(db);
        result
    }

    /// A snapshot to keep for many small reads.
    pub fn snapshot(self: &Arc<Self>) -> Result<Snapshot> {
        let db = self.path.is_some().then(|| self.begin_reading()).transpose()?;
        Ok(Snapshot { store: self.clone(), db })
    }

    /// A way to notice commits by any process.
    pub fn probe(&self) -> Probe {
        let mut probe = Probe { path: self.path.clone(), db: None, version: None };
        probe.has_changed();
        probe
    }

    fn view<'a>(&'a self, db: &'a Connection) -> View<'a> {
        View { db, definitions: &self.definitions }
    }

    fn begin_reading(&self) -> Result<Connection> {
        let idle = self.readers.lock().pop();
        let db = idle.map_or_else(|| open::reader(self.path()), Ok)?;
        db.prepare_cached("BEGIN")?.execute([])?;
        Ok(db)
    }

    fn end_reading(&self, db: Connection) {
        let ended = db.prepare_cached("COMMIT").and_then(|mut commit| commit.execute([])).is_ok();
        let mut idle = self.readers.lock();
        if ended && idle.len() < IDLE_READERS {
            idle.push(db);
        }
    }
}

#[derive(Debug)]
pub struct Snapshot {
    store: Arc<Store>,
    db: Option<Connection>,
}

impl Snapshot {
    pub fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        match &self.db {
            Some(db) => query(self.store.view(db)),
            None => self.store.read(query),
        }
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(db) = self.db.take() {
            self.store.end_reading(db);
        }
    }
}

#[derive(Debug)]
pub struct Probe {
    path: Option<PathBuf>,
    db: Option<Connection>,
    version: Option<i64>,
}

impl Probe {
    /// Takes microseconds. Starting or ceasing to fail is a change too, so that the caller looks.
    pub fn has_changed(&mut self) -> bool {
        if self.db.is_none() {
            self.db = self.path.as_deref().and_then(|path| open::reader(path).ok());
        }
        let version = self.db.as_ref().and_then(|db| {
            db.prepare_cached("PRAGMA data_version").ok()?.query_row([], |row| row.get(0)).ok()
        });
        std::mem::replace(&mut self.version, version) != version
    }
}
