//! Notes what has changed since it was indexed. A store without an index notes nothing.

use std::collections::BTreeSet;

use rusqlite::params;

use super::part::{BLOCK, Part};
use crate::Result;
use crate::store::fields::Table;
use crate::store::{Tx, View};

/// With more changes or newer rows than this, a query leaves the index alone.
const MOST_BEHIND: i64 = 100_000;

/// How far a list's index can be trusted.
pub struct Coverage {
    /// The rows after this one are newer than the index.
    pub until: i64,
    pub last_row: i64,
    pub changed: Vec<i64>,
}

impl View<'_> {
    /// Gives None if the list has no index that is worth using.
    pub(super) fn coverage(&self, table: Table) -> Result<Option<Coverage>> {
        let (list, name) = (table.list(), table.name());
        let Some(until) = self.value("SELECT until FROM search_lists WHERE list = ?", [list])?
        else {
            return Ok(None);
        };
        let last_row = self.last_row(table)?;
        let sql = "SELECT count(*) FROM (SELECT 1 FROM search_changes LIMIT ?)";
        let is_behind = self.value(sql, [MOST_BEHIND])? == Some(MOST_BEHIND)
            || last_row - until > MOST_BEHIND.min(until)
            || last_row >= Part::MOST_BLOCKS * BLOCK;
        if is_behind {
            return Ok(None);
        }
        let sql = format!(
            "SELECT row FROM search_changes WHERE list = ? AND row IS NOT NULL
             UNION ALL SELECT id FROM {name} WHERE record IN (SELECT record FROM search_changes)"
        );
        Ok(Some(Coverage { until, last_row, changed: self.column(&sql, [list])? }))
    }

    /// Gives an id that no live row is below, if the list has an index.
    pub(in crate::store) fn before_live_rows(&self, table: Table) -> Result<Option<i64>> {
        let first_part = Part { table, is_ended: false, block: 0 }.id();
        let sql = "SELECT min(until,
                       ifnull((SELECT (min(id) - ?2) * ?4 FROM search_parts WHERE id >= ?2 AND id < ?2 + ?3), until),
                       ifnull((SELECT min(row) FROM search_changes WHERE list = ?1 AND row IS NOT NULL), until))
                   FROM search_lists WHERE list = ?1";
        self.value(sql, [table.list(), first_part, Part::MOST_BLOCKS, BLOCK])
    }

    pub(super) fn last_row(&self, table: Table) -> Result<i64> {
        Ok(self.value(&format!("SELECT max(id) FROM {}", table.name()), [])?.unwrap_or(0))
    }

    pub(super) fn may_hold_deleted_rows(&self, table: Table) -> Result<bool> {
        self.exists("SELECT 1 FROM search_changes WHERE +list = ? AND is_pressing", [table.list()])
    }

    fn has_index(&self, table: Table) -> Result<bool> {
        self.exists("SELECT 1 FROM search_lists WHERE list = ?", [table.list()])
    }
}

impl Tx<'_> {
    /// What was deleted is taken out of the index soon. Other changes wait until there are many.
    pub(in crate::store) fn note_changed_record(&self, key: &str, is_deleted: bool) -> Result<()> {
        if self.exists("SELECT 1 FROM search_lists", [])? {
            let sql = "INSERT INTO search_changes (record, is_pressing) VALUES (?, ?)";
            self.execute(sql, params![key, is_deleted])?;
        }
        Ok(())
    }

    /// Notes a row that has another name or record, or that changes after it has ended.
    pub(in crate::store) fn note_changed_row(&self, table: Table, id: i64) -> Result<()> {
        if self.has_index(table)? { self.note(table, id, false) } else { Ok(()) }
    }

    /// Notes a row that is about to be saved, if it is stored as ended.
    pub(in crate::store) fn note_if_ended(&self, table: Table, id: i64) -> Result<()> {
        if !self.has_index(table)? {
            return Ok(());
        }
        let sql =
            format!("SELECT 1 FROM {} WHERE id = ? AND NOT ({})", table.name(), table.is_live());
        if self.exists(&sql, [id])? { self.note(table, id, false) } else { Ok(()) }
    }

    /// Has the blocks of these rows built anew soon. Until then, queries are only slower.
    pub(in crate::store) fn renew_blocks_of(&self, table: Table, ids: &[i64]) -> Result<()> {
        if !self.has_index(table)? {
            return Ok(());
        }
        let blocks: BTreeSet<_> = ids.iter().map(|id| id / BLOCK).collect();
        blocks.into_iter().try_for_each(|block| self.note(table, block * BLOCK, true))
    }

    fn note(&self, table: Table, id: i64, is_pressing: bool) -> Result<()> {
        let sql = "INSERT INTO search_changes (list, row, is_pressing) VALUES (?, ?, ?)";
        self.execute(sql, params![table.list(), id, is_pressing]).map(drop)
    }
}
