//! Reading beside the writers. No read may last, or the write-ahead log could not start over.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::Connection;

use super::{Store, View, connect};
use crate::{Error, Result};

/// The most read connections that are kept while idle. Each has a page cache.
const IDLE_READERS: usize = 4;
const SNAPSHOT_AGE: Duration = Duration::from_millis(250);

impl Store {
    /// Reads what is committed, without waiting for any writer.
    pub fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        if self.is_private() {
            return self.writer.borrow(|db| query(self.view(db)));
        }
        let db = self.begin_reading()?;
        let result = query(self.view(&db));
        self.end_reading(db);
        result
    }

    /// Makes a probe, which notices commits by any process.
    pub fn probe(&self) -> Probe {
        let path = if self.is_private() { None } else { self.path.clone() };
        let mut probe = Probe { path, db: None, version: None };
        probe.has_changed();
        probe
    }

    fn begin_reading(&self) -> Result<Connection> {
        let idle = self.readers.lock().pop();
        let db = if let Some(db) = idle {
            db
        } else {
            // A new connection would open whatever file has the name now.
            self.check_in_place()?;
            connect::reader(self.path())?
        };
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

/// A read transaction that many small reads share. It is renewed a few times a second, also while
/// its owner waits for input.
#[derive(Debug)]
pub struct Snapshot {
    // Dropped before the store, for the reason given at `Store::readers`.
    db: Arc<Mutex<Option<Connection>>>,
    store: Arc<Store>,
}

impl Snapshot {
    pub fn new(store: Arc<Store>) -> Result<Self> {
        let db: Arc<Mutex<Option<Connection>>> = Arc::default();
        let watched = Arc::downgrade(&db);
        let renew = move || {
            loop {
                std::thread::sleep(SNAPSHOT_AGE);
                let Some(db) = watched.upgrade() else { return };
                // A connection that fails is dropped, and the next read opens another.
                db.lock().take_if(|db| db.execute_batch("COMMIT; BEGIN").is_err());
            }
        };
        let thread = std::thread::Builder::new().name("snapshot".into());
        thread.spawn(renew).map_err(Error::of_system)?;
        Ok(Self { db, store })
    }

    pub fn read<T>(&self, query: impl FnOnce(View) -> Result<T>) -> Result<T> {
        if self.store.is_private() {
            return self.store.read(query);
        }
        let mut held = self.db.lock();
        let db = match &mut *held {
            Some(db) => db,
            none => none.insert(self.store.begin_reading()?),
        };
        query(self.store.view(db))
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if let Some(db) = self.db.lock().take() {
            self.store.end_reading(db);
        }
    }
}

/// Notices commits by any process, on a connection of its own.
#[derive(Debug)]
pub struct Probe {
    path: Option<PathBuf>,
    db: Option<Connection>,
    version: Option<i64>,
}

impl Probe {
    /// Tells whether anything was committed since the last call, which takes microseconds. Starting
    /// or ceasing to fail is a change too, so that the caller looks.
    pub fn has_changed(&mut self) -> bool {
        if self.db.is_none() {
            self.db = self.path.as_deref().and_then(|path| connect::reader(path).ok());
        }
        let version = self.db.as_ref().and_then(|db| {
            db.prepare_cached("PRAGMA data_version").ok()?.query_row([], |row| row.get(0)).ok()
        });
        std::mem::replace(&mut self.version, version) != version
    }
}
