//! Room for a large import between being checked and being applied.

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, Tx, View, failure};
use crate::{Error, Result, platform, text};

/// Free disk space that an import leaves for the engine.
const RESERVE: u64 = 1 << 20;

impl Store {
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        match self.path.as_deref().and_then(platform::free_space) {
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
        Ok(self.value::<i64>("SELECT 1 FROM staged LIMIT 1", [])?.is_some())
    }

    /// Who imported what is staged; None until the import is accepted.
    pub fn staged_by(&self) -> Result<Option<String>> {
        self.value("SELECT value FROM meta WHERE key = 'import_actor'", [])
    }
}

impl Tx<'_> {
    /// Returns its size in bytes.
    pub fn stage(&mut self, part: &impl Serialize) -> Result<u64> {
        let body = postcard::to_stdvec(part).map_err(failure::damaged)?;
        self.execute("INSERT INTO staged (body) VALUES (?)", [&body])?;
        Ok(body.len() as u64)
    }

    /// From this commit on, all that is staged will be applied, by whoever comes to it.
    pub fn accept_staged(&mut self, actor: &str) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES ('import_actor', ?)", [actor]).map(drop)
    }

    /// Removes and returns the first part. With the last, the import is over.
    pub fn take_staged<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let part = self.first("SELECT body FROM staged ORDER BY id LIMIT 1", [], |row| {
            postcard::from_bytes(row.get_ref(0)?.as_blob().map_err(failure::damaged)?)
                .map_err(failure::damaged)
        })?;
        self.drop_staged(1)?;
        Ok(part)
    }

    /// Tells whether more is left.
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

    /// The fingerprint that `key` had before, if it was seen.
    pub fn insert(&self, key: &str, fingerprint: i64) -> Result<Option<i64>> {
        if self
            .0
            .prepare_cached("INSERT OR IGNORE INTO seen VALUES (?, ?)")?
            .execute(params![key, fingerprint])?
            == 1
        {
            return Ok(None);
        }
        let mut earlier = self.0.prepare_cached("SELECT fingerprint FROM seen WHERE key = ?")?;
        Ok(earlier.query_row([key], |row| row.get(0)).optional()?)
    }
}
