//! Records.

use rusqlite::{Row, params};

use super::conditions::Condition;
use super::tx::{from_json, sql_limit};
use super::{Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{Fields, Record};

fn read(row: &Row) -> Result<Record> {
    Ok(Record { key: row.get(0)?, updated: Timestamp(row.get(1)?), fields: from_json(row, 2)? })
}

impl View<'_> {
    pub fn record(&self, key: &str) -> Result<Option<Record>> {
        self.first("SELECT key, updated, fields FROM records WHERE key = ?", [key], read)
    }

    /// Empty where there is no such record.
    pub fn fields(&self, key: Option<&str>) -> Result<Fields> {
        let record = key.map(|key| self.record(key)).transpose()?.flatten();
        Ok(record.map(|record| record.fields).unwrap_or_default())
    }

    pub fn records(&self, containing: &str, after: &str, limit: usize) -> Result<Vec<Record>> {
        let mut condition = Condition::default();
        let found = condition.contains(&["key"], containing);
        let (after, limit) = (condition.bind(after.to_owned()), condition.bind(sql_limit(limit)));
        let sql = format!(
            "SELECT key, updated, fields FROM records WHERE key > {after} AND {found} ORDER BY key LIMIT {limit}"
        );
        self.all(&sql, condition.params(), read)
    }
}

impl Tx<'_> {
    pub fn save_record(&mut self, key: &str, fields: &Fields) -> Result<()> {
        self.execute(
            "REPLACE INTO records VALUES (?, ?, ?)",
            params![key, self.now.0, fields.to_checked_json("set")?],
        )?;
        Ok(())
    }
}
