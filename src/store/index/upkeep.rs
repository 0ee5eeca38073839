//! Brings the index up to date, a block at a time. Blocks are read without holding the write lock.

use std::collections::HashMap;

use rusqlite::params;

use super::part::{self, BLOCK, LISTS, Part};
use crate::Result;
use crate::store::fields::Table;
use crate::store::{CommitMode, Store, Tx, View};

/// A list with fewer rows is searched fast enough without an index.
const LEAST_ROWS: i64 = BLOCK;
/// Each of these is tested in SQL by every query, which takes some microseconds.
const MOST_NEW_ROWS: i64 = 500;
const MOST_CHANGED_ROWS: i64 = 1000;
const MOST_CHANGED_RECORDS: i64 = 200;
/// The live rows are counted at most once in this many events.
const EVENTS_BETWEEN_COUNTS: i64 = 20_000;

/// A row of `search_lists`.
#[derive(Clone, Copy)]
struct Progress {
    until: i64,
    stamp: i64,
    event: i64,
}

impl Store {
    /// Does one small piece of work on the index. It returns false if there was none to do.
    pub fn improve_index(&self) -> Result<bool> {
        if self.read(|view| view.has_many_changed_records())? {
            self.write(CommitMode::Bulk, |tx| tx.find_rows_of_changed_records())?;
            return Ok(true);
        }
        for table in LISTS {
            if self.improve_list(table)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn improve_list(&self, table: Table) -> Result<bool> {
        let Some(progress) = self.read(|view| view.progress(table))? else {
            return self.begin_list(table);
        };
        if let Some(block) = self.read(|view| view.block_to_build(table, progress.until))? {
            self.build(table, block, progress)?;
            return Ok(true);
        }
        let event = self.read(|view| view.last_event())?;
        if event - progress.event < EVENTS_BETWEEN_COUNTS {
            return Ok(false);
        }
        let mut worn = self.read(|view| view.worn_blocks(table))?;
        if table == Table::Timers {
            worn.extend(self.read(|view| view.blocks_of_other_zone_rules())?);
        }
        self.write(CommitMode::Bulk, |tx| {
            tx.execute("UPDATE search_lists SET event = ? WHERE list = ?", [event, table.list()])?;
            tx.renew_blocks_of(table, &worn)
        })?;
        Ok(true)
    }

    /// Writers note their changes from this commit on, and so before any block is read.
    fn begin_list(&self, table: Table) -> Result<bool> {
        if self.read(|view| view.last_row(table))? < LEAST_ROWS {
            return Ok(false);
        }
        self.write(CommitMode::Bulk, |tx| {
            let sql = "INSERT OR IGNORE INTO search_lists VALUES (?, 0, random(), ?)";
            tx.execute(sql, [table.list(), tx.last_event()?])
        })?;
        Ok(true)
    }

    fn build(&self, table: Table, block: i64, progress: Progress) -> Result<()> {
        let (first, last) = (block * BLOCK, (block + 1) * BLOCK - 1);
        let (parts, ranges, until, last_change) = self.read(|view| {
            let last_change: Option<i64> = view.value("SELECT max(id) FROM search_changes", [])?;
            let until = progress.until.max(last.min(view.last_row(table)?));
            let ranges = (table == Table::Timers).then(|| view.read_ranges(block)).transpose()?;
            Ok((view.read_block(table, block)?, ranges, until, last_change))
        })?;
        self.write(CommitMode::Bulk, |tx| {
            let sql =
                "UPDATE search_lists SET until = ?, stamp = random() WHERE list = ? AND stamp = ?";
            // Another process has come first, and may have seen later changes.
            if tx.execute(sql, [until, table.list(), progress.stamp])? == 0 {
                return Ok(());
            }
            parts.iter().try_for_each(|part| tx.save_part(part))?;
            if let Some(ranges) = &ranges {
                tx.save_ranges(block, ranges)?;
            }
            let sql =
                "DELETE FROM search_changes WHERE list = ? AND row BETWEEN ? AND ? AND +id <= ?";
            tx.execute(sql, params![table.list(), first, last, last_change]).map(drop)
        })
    }
}

impl View<'_> {
    fn progress(&self, table: Table) -> Result<Option<Progress>> {
        let sql = "SELECT until, stamp, event FROM search_lists WHERE list = ?";
        self.first(sql, [table.list()], |row| {
            let (until, stamp, event) = row.try_into()?;
            Ok(Progress { until, stamp, event })
        })
    }

    fn has_many_changed_records(&self) -> Result<bool> {
        let sql = "SELECT count(*) > ?1 OR max(is_pressing)
                   FROM (SELECT is_pressing FROM search_changes WHERE record IS NOT NULL LIMIT ?1 + 1)";
        Ok(self.value(sql, [MOST_CHANGED_RECORDS])?.unwrap_or(false))
    }

    /// New rows come first, since the index may have no gaps. Then comes the oldest change.
    fn block_to_build(&self, table: Table, until: i64) -> Result<Option<i64>> {
        let sql = format!("SELECT min(id) FROM {} WHERE id > ?", table.name());
        let first_new: Option<i64> = self.value(&sql, [until])?;
        let sql = "SELECT count(*) > ?2
                   FROM (SELECT 1 FROM search_changes WHERE list = ?1 AND row IS NOT NULL LIMIT ?2 + 1)";
        let has_many = self.value(sql, [table.list(), MOST_CHANGED_ROWS])?.unwrap_or(false);
        let sql = "SELECT row FROM search_changes WHERE +list = ? AND (is_pressing OR ?) ORDER BY id LIMIT 1";
        let changed: Option<i64> = self.value(sql, params![table.list(), has_many])?;
        let row = match (first_new, changed) {
            (Some(_), _) if self.last_row(table)? - until > MOST_NEW_ROWS => first_new,
            (Some(new), Some(changed)) => Some(new.min(changed)),
            _ => changed,
        };
        Ok(row.map(|row| row / BLOCK).filter(|block| (0..Part::MOST_BLOCKS).contains(block)))
    }

    /// Gives the first id of each block in which half of the rows that were live have ended.
    fn worn_blocks(&self, table: Table) -> Result<Vec<i64>> {
        let mut live = HashMap::<i64, usize>::new();
        let sql = format!("SELECT id / {BLOCK} FROM {} WHERE {}", table.name(), table.is_live());
        self.each(&sql, [], |row| {
            *live.entry(row.get(0)?).or_default() += 1;
            Ok(true)
        })?;
        let mut parts = self.parts(table, true)?;
        parts.retain(|stored| {
            let held = part::offsets(&stored.members).chain(part::offsets(&stored.left_out));
            live.get(&stored.part.block).unwrap_or(&0) * 2 <= held.count()
        });
        Ok(parts.iter().map(|stored| stored.part.first_row()).collect())
    }
}

impl Tx<'_> {
    /// Replaces the oldest notes about records with notes about the rows that have them.
    fn find_rows_of_changed_records(&mut self) -> Result<()> {
        const OLDEST: &str = "FROM search_changes WHERE record IS NOT NULL ORDER BY id LIMIT 1000";
        for table in LISTS {
            let (list, name) = (table.list(), table.name());
            let sql = format!(
                "INSERT INTO search_changes (list, row, is_pressing)
                 SELECT {list}, {name}.id, changed.is_pressing
                 FROM (SELECT record, max(is_pressing) AS is_pressing FROM (SELECT * {OLDEST}) GROUP BY record) AS changed
                     CROSS JOIN {name} ON {name}.record = changed.record
                 WHERE EXISTS (SELECT 1 FROM search_lists WHERE list = {list})"
            );
            self.execute(&sql, [])?;
        }
        self.execute(&format!("DELETE FROM search_changes WHERE id IN (SELECT id {OLDEST})"), [])?;
        self.execute("UPDATE search_lists SET stamp = random()", []).map(drop)
    }

    /// Deletes the index. The engine builds it anew.
    pub(in crate::store) fn clear_index(&mut self) -> Result<()> {
        Ok(self.db.execute_batch(
            "DELETE FROM search_lists; DELETE FROM search_parts; DELETE FROM search_columns;
             DELETE FROM search_grams; DELETE FROM search_ranges; DELETE FROM search_changes;",
        )?)
    }
}
