//! Holds the rows of an import of records in a temporary file, and gives them back by record.

use rusqlite::{Connection, params};

use super::tx::{from_json, to_json};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{DatedChange, Fields};

/// The rows that one call of [`Spool::records_after`] reads, unless one record has more.
const ROWS_AT_ONCE: usize = 4000;
const BYTES_AT_ONCE: usize = 4 << 20;

#[derive(Debug)]
pub struct Spool(Connection);

/// A key that has more rows than an import allows.
#[derive(Debug)]
pub struct RepeatedKey {
    pub key: String,
    pub first_row: i64,
    pub last_row: i64,
}

impl Spool {
    pub fn new() -> Result<Self> {
        let db = Connection::open("")?;
        db.execute_batch(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -16000; PRAGMA temp_store = FILE;
             CREATE TABLE rows (key TEXT NOT NULL, at INTEGER NOT NULL, row INTEGER NOT NULL, actor TEXT, fields TEXT NOT NULL);
             BEGIN",
        )?;
        Ok(Self(db))
    }

    pub fn add(
        &self,
        key: &str,
        row: i64,
        at: Timestamp,
        actor: Option<&str>,
        values: &Fields,
    ) -> Result<()> {
        let mut insert = self.0.prepare_cached("INSERT INTO rows VALUES (?, ?, ?, ?, ?)")?;
        insert.execute(params![key, at, row, actor, to_json(values)?])?;
        Ok(())
    }

    /// Sorts the rows once they are all there, which is much faster than keeping them sorted.
    pub fn sort(&self) -> Result<()> {
        Ok(self.0.execute_batch("CREATE INDEX IF NOT EXISTS rows_by_key ON rows (key, at)")?)
    }

    /// Finds a key that has more than `most` rows. With `by_values`, equal rows count once.
    pub fn key_with_more_than(&self, most: i64, by_values: bool) -> Result<Option<RepeatedKey>> {
        let count = if by_values { "count(DISTINCT fields)" } else { "count(*)" };
        let sql = format!(
            "SELECT key, min(row), max(row) FROM rows
             WHERE key IN (SELECT key FROM rows GROUP BY key HAVING count(*) > ?1)
             GROUP BY key HAVING {count} > ?1 LIMIT 1"
        );
        let mut statement = self.0.prepare(&sql)?;
        let mut found = statement.query_map([most], |row| {
            Ok(RepeatedKey { key: row.get(0)?, first_row: row.get(1)?, last_row: row.get(2)? })
        })?;
        Ok(found.next().transpose()?)
    }

    pub fn has(&self, key: &str) -> Result<bool> {
        Ok(self.0.prepare_cached("SELECT 1 FROM rows WHERE key = ?")?.exists([key])?)
    }

    /// Gives the next few records whose keys come after `after`. Each has all its rows, in the
    /// order of their times and then of their arrival.
    pub fn records_after(&self, after: &str) -> Result<Vec<(String, Vec<DatedChange>)>> {
        let sql = "SELECT key, at, actor, fields FROM rows WHERE key > ? ORDER BY key, at, rowid";
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query([after])?;
        let mut records: Vec<(String, Vec<DatedChange>)> = Vec::new();
        let mut count = 0;
        let mut bytes = 0;
        while let Some(row) = rows.next()? {
            let key: String = row.get(0)?;
            let change =
                DatedChange { at: row.get(1)?, actor: row.get(2)?, values: from_json(row, 3)? };
            let size = change.values.rough_size();
            match records.last_mut() {
                Some((last, changes)) if *last == key => changes.push(change),
                _ if count >= ROWS_AT_ONCE || bytes >= BYTES_AT_ONCE => break,
                _ => records.push((key, vec![change])),
            }
            count += 1;
            bytes += size;
        }
        Ok(records)
    }
}
