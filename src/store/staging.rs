//! Room for a large import between being checked and being applied.

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::columns::sql_count;
use super::migrations::FORMAT;
use super::timers::TimerRow;
use super::tx::to_json;
use super::writer::RESERVE;
use super::{Store, Tx, View, failure};
use crate::model::{Fields, Timer, TimerId};
use crate::{Error, Result, text};

/// A timer that is ready to be stored.
#[derive(Clone, Debug)]
pub struct Draft {
    pub timer: Box<Timer>,
    /// The fields to write to the timer's record.
    pub changes: Fields,
    pub fingerprint: Option<i64>,
    /// The timer of the same key that it updates.
    pub replaces: Option<TimerId>,
}

/// A draft as it is stored, in postcard. That counts fields by position, so any change to this type
/// needs a migration of the table `staged`.
#[derive(Serialize, Deserialize)]
struct StagedRow {
    timer: TimerRow,
    /// The fields are kept as JSON, because postcard cannot read back a value of unknown shape.
    changes: Option<String>,
    replaces: Option<TimerId>,
}

impl Store {
    /// Fails unless the store's disk has room for this many bytes more.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        match self.free_space() {
            Some(free) if free < bytes.saturating_add(RESERVE) => Err(Error::unavailable(text!(
                "The disk that holds the store is too full for this import ({} KiB free). Free some space and try again.",
                "Der Datenträger des Speichers ist für diesen Import zu voll ({} KiB frei). Schaffen Sie Platz und versuchen Sie es erneut.",
                free / 1024
            ))),
            _ => Ok(()),
        }
    }
}

impl View<'_> {
    pub fn has_staged(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM staged", [])
    }

    /// Tells who imported what is staged. It is None until the import is accepted.
    pub fn staged_by(&self) -> Result<Option<String>> {
        self.value("SELECT value FROM meta WHERE key = 'import_actor'", [])
    }
}

impl Tx<'_> {
    /// Stores one part of an import, and returns its size in bytes.
    pub fn stage(&mut self, part: impl Iterator<Item = Draft>) -> Result<u64> {
        let mut rows = Vec::new();
        for Draft { timer, changes, fingerprint, replaces } in part {
            let changes = if changes.is_empty() { None } else { Some(to_json(&changes)?) };
            rows.push(StagedRow { timer: self.pack(timer, fingerprint)?, changes, replaces });
        }
        let body = postcard::to_stdvec(&rows).map_err(failure::bad_row)?;
        let sql = "INSERT INTO staged (body, format) VALUES (?, ?)";
        self.execute(sql, params![body, sql_count(FORMAT)])?;
        Ok(body.len() as u64)
    }

    /// From this commit on, all that is staged will be applied, by whoever comes to it.
    pub fn accept_staged(&mut self, actor: &str) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES ('import_actor', ?)", [actor]).map(drop)
    }

    /// Removes and returns the first part. With the last, the import is over.
    pub fn take_staged(&mut self) -> Result<Vec<Draft>> {
        let sql = "SELECT body, format FROM staged ORDER BY id LIMIT 1";
        let rows: Option<Vec<StagedRow>> = self.first(sql, [], |row| {
            if row.get::<_, i64>(1)? != sql_count(FORMAT) {
                return Err(failure::bad_row("a part of an import is in another format"));
            }
            let body = row.get_ref(0)?.as_blob().map_err(failure::bad_row)?;
            postcard::from_bytes(body).map_err(failure::bad_row)
        })?;
        self.drop_staged(1)?;
        rows.into_iter().flatten().map(|row| self.unstage(row)).collect()
    }

    fn unstage(&self, row: StagedRow) -> Result<Draft> {
        let stored = self.unpack(row.timer)?;
        stored.check_readable()?;
        let changes = row.changes.as_deref().map(serde_json::from_str).transpose();
        Ok(Draft {
            changes: changes.map_err(failure::bad_row)?.unwrap_or_default(),
            fingerprint: stored.fingerprint,
            replaces: row.replaces,
            timer: stored.timer,
        })
    }

    /// Deletes the first `parts` parts, and tells whether more are left.
    pub fn drop_staged(&mut self, parts: i64) -> Result<bool> {
        self.execute(
            "DELETE FROM staged WHERE id IN (SELECT id FROM staged ORDER BY id LIMIT ?)",
            [parts],
        )?;
        let has_more = self.has_staged()?;
        if !has_more {
            self.execute("DELETE FROM meta WHERE key = 'import_actor'", [])?;
        }
        Ok(has_more)
    }
}

/// The keys of an import so far. They spill to a temporary file, so memory stays constant.
#[derive(Debug)]
pub struct SeenKeys(Connection);

impl SeenKeys {
    pub fn new() -> Result<Self> {
        let db = Connection::open("")?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000;
             CREATE TABLE seen (key TEXT PRIMARY KEY, fingerprint INTEGER NOT NULL) WITHOUT ROWID; BEGIN",
        )?;
        Ok(Self(db))
    }

    /// Notes a key. If it was seen before, this returns the fingerprint that it had then.
    pub fn insert(&self, key: &str, fingerprint: i64) -> Result<Option<i64>> {
        let mut insert = self.0.prepare_cached("INSERT OR IGNORE INTO seen VALUES (?, ?)")?;
        if insert.execute(params![key, fingerprint])? == 1 {
            return Ok(None);
        }
        let mut earlier = self.0.prepare_cached("SELECT fingerprint FROM seen WHERE key = ?")?;
        Ok(earlier.query_row([key], |row| row.get(0)).optional()?)
    }
}
