//! Deletes what ended long ago. Nothing with an undelivered action goes, nor a live run's timers.

use std::collections::{BTreeSet, HashSet};

use const_format::formatcp;
use rusqlite::params;

use super::codes::{Code, FAILED, FINISHED, PENDING, RUNNING};
use super::columns::sql_count;
use super::fields::Table;
use super::tx::array;
use super::tx::to_json;
use super::{Tx, View};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{EventId, RunId, State, TimerId, UNNAMED};

/// Holds for a run that ended before `?1` and has nothing left to deliver.
const OLD_RUN: &str = formatcp!(
    "+state > {RUNNING} AND ended < ?1
     AND NOT EXISTS (SELECT 1 FROM deliveries WHERE run = runs.id AND +state IN ({PENDING}, {FAILED}))"
);
/// Holds for a timer outside a run that ended before `?1` and has nothing left to deliver.
const OLD_TIMER: &str = formatcp!(
    "+state >= {FINISHED} AND since < ?1 AND +run IS NULL
     AND NOT EXISTS (SELECT 1 FROM deliveries WHERE timer = timers.id AND +state IN ({PENDING}, {FAILED}))"
);

impl View<'_> {
    /// Lists up to `limit` runs above the id `after` that may be pruned.
    pub fn old_runs(&self, before: Timestamp, after: RunId, limit: usize) -> Result<Vec<RunId>> {
        let sql = format!("SELECT id FROM runs WHERE {OLD_RUN} AND id > ?2 ORDER BY id LIMIT ?3");
        self.column(&sql, params![before, after, sql_count(limit)])
    }

    /// Lists up to `limit` timers above the id `after` that may be pruned. A run's timers go with
    /// their run, and are not listed.
    pub fn old_timers(
        &self,
        before: Timestamp,
        after: TimerId,
        limit: usize,
    ) -> Result<Vec<TimerId>> {
        let sql =
            format!("SELECT id FROM timers WHERE {OLD_TIMER} AND id > ?2 ORDER BY id LIMIT ?3");
        self.column(&sql, params![before, after, sql_count(limit)])
    }

    /// Lists the next `limit` keys after `after` of the records that may have a past before `before`.
    pub fn old_records(&self, before: Timestamp, after: &str, limit: usize) -> Result<Vec<String>> {
        let sql = "SELECT key FROM records
                   WHERE key > ?1 AND ifnull(created, updated) < ?2 AND ifnull(pruned_until <= updated, 1)
                       AND (version > 1 OR clocks_config IS NOT NULL)
                   ORDER BY key LIMIT ?3";
        self.column(sql, params![after, before, sql_count(limit)])
    }
}

impl Tx<'_> {
    /// Deletes a record's clocks and its versions before `before`, and returns how many of each.
    /// A clock needs the whole history, so nothing goes until all of them had ended by then.
    pub fn prune_history(&mut self, key: &str, before: Timestamp) -> Result<(usize, usize)> {
        let sql = "SELECT 1 FROM clocks WHERE record = ? AND (stuck OR ifnull(ended >= ?, 1))";
        let record = self.stored_record(key)?;
        if record.is_in_backlog || self.exists(sql, params![key, before])? {
            return Ok((0, 0));
        }
        let versions = self.execute(
            "WITH RECURSIVE chain (id, previous, version, at) AS (
                 SELECT id, previous, version, at FROM versions WHERE id = ?1 AND record = ?2 AND version = ?3
                 UNION ALL SELECT v.id, v.previous, v.version, v.at FROM chain JOIN versions v
                     ON v.id = chain.previous AND v.record = ?2 AND v.version = chain.version - 1)
             DELETE FROM versions WHERE id IN (SELECT id FROM chain WHERE at < ?4)",
            params![record.latest, key, record.version, before],
        )?;
        let mut slas: Vec<String> =
            self.column("SELECT DISTINCT sla FROM clocks WHERE record = ?", [key])?;
        let mut clocks = 0;
        if !slas.is_empty() {
            self.keep_ids_used("clocks")?;
            let ids = self.column("DELETE FROM clocks WHERE record = ? RETURNING id", [key])?;
            self.renew_blocks_of(Table::Clocks, &ids)?;
            clocks = ids.len();
            let sql = "INSERT INTO meta VALUES ('clocks_pruned_before', ?1) ON CONFLICT DO UPDATE SET value = max(value, ?1)";
            self.execute(sql, [before])?;
        }
        if clocks + versions > 0 {
            slas.extend(record.pruned_slas);
            slas.sort_unstable();
            slas.dedup();
            // Nothing was lost after its last version, so a change from then still has its place.
            let until = before.min(record.updated + Duration::millis(1));
            let sql = "UPDATE records SET pruned_until = max(ifnull(pruned_until, ?2), ?2), pruned_slas = ?3
                       WHERE key = ?1";
            self.update(1, sql, params![key, until, to_json(&slas)?])?;
        }
        Ok((clocks, versions))
    }

    /// Deletes those of `ids` that are still old, and returns how many runs and timers went.
    pub fn prune_runs(&mut self, ids: &[RunId], before: Timestamp) -> Result<(usize, usize)> {
        let sql = format!("SELECT id FROM runs WHERE {OLD_RUN} AND id IN rarray(?2)");
        let old: Vec<RunId> = self.column(&sql, params![before, array(ids.iter().copied())])?;
        self.renew_blocks_of(Table::Runs, &old)?;
        let ids = array(old);
        let timers = self.column("SELECT id FROM timers WHERE run IN rarray(?)", [&ids])?;
        self.delete_timers(&timers)?;
        self.keep_ids_used("runs")?;
        self.execute(
            "REPLACE INTO pruned_keys SELECT 'run', key, id, fingerprint FROM runs WHERE id IN rarray(?) AND +key IS NOT NULL",
            [&ids],
        )?;
        let records =
            self.column("DELETE FROM runs WHERE id IN rarray(?) RETURNING record", [&ids])?;
        self.execute("DELETE FROM deliveries WHERE run IN rarray(?)", [&ids])?;
        self.execute(
            "DELETE FROM events WHERE run IN rarray(?) AND id < (SELECT max(id) FROM events)",
            [&ids],
        )?;
        self.delete_unnamed_records(records)?;
        Ok((ids.len(), timers.len()))
    }

    /// Deletes those of `ids` that are still old, and returns how many.
    pub fn prune_timers(&mut self, ids: &[TimerId], before: Timestamp) -> Result<usize> {
        let sql = format!("SELECT id FROM timers WHERE {OLD_TIMER} AND id IN rarray(?2)");
        let ids = self.column(&sql, params![before, array(ids.iter().copied())])?;
        self.delete_timers(&ids)?;
        Ok(ids.len())
    }

    /// Deletes up to `limit` old events that are about no timer or run, and returns how many.
    pub fn prune_general(&mut self, before: Timestamp, limit: usize) -> Result<usize> {
        self.execute("DELETE FROM activity WHERE minute < ? / 60000", [before])?;
        self.execute(
            "DELETE FROM events WHERE id IN (
                 SELECT id FROM events WHERE run = 0 AND at < ? AND id < (SELECT max(id) FROM events) LIMIT ?)",
            params![before, sql_count(limit)],
        )
    }

    fn delete_timers(&mut self, ids: &[TimerId]) -> Result<()> {
        self.keep_ids_used("timers")?;
        self.renew_blocks_of(Table::Timers, ids)?;
        let list = array(ids.iter().copied());
        self.execute(
            "REPLACE INTO pruned_keys SELECT 'timer', key, id, fingerprint FROM timers WHERE id IN rarray(?) AND +key IS NOT NULL",
            [&list],
        )?;
        let deleted = self.all(
            "DELETE FROM timers WHERE id IN rarray(?) RETURNING plan, state, event, record",
            [&list],
            |row| Ok(<(i64, i64, EventId, Option<String>)>::try_from(row)?),
        )?;
        self.execute("DELETE FROM deliveries WHERE timer IN rarray(?)", [&list])?;
        let mut last_rows = BTreeSet::new();
        let mut records = Vec::new();
        for (plan, state, event, record) in deleted {
            let counted = (self.setup_of_plan(plan)?, State::from_code(state)?);
            self.tally.count(counted, -1);
            last_rows.insert(event);
            records.extend(record);
        }
        self.delete_histories(ids, last_rows)?;
        self.delete_unnamed_records(records)
    }

    /// Takes deleted timers off their rows of events, starting from `rows`, which hold their last
    /// events. A row is deleted once none of its timers is left.
    fn delete_histories(&self, timers: &[TimerId], mut rows: BTreeSet<EventId>) -> Result<()> {
        let gone: HashSet<TimerId> = timers.iter().copied().collect();
        // Newest first, so that each row of events is read once for all the timers that it holds.
        while let Some(id) = rows.pop_last() {
            let members = self.event_row(id)?.map(|row| row.members).unwrap_or_default();
            let mut removed: i64 = 0;
            for member in members.iter().filter(|member| gone.contains(&member.timer)) {
                removed += 1;
                if (1..id).contains(&member.previous) {
                    rows.insert(member.previous);
                }
            }
            self.execute("UPDATE events SET kept = kept - ? WHERE id = ?", [removed, id])?;
            // The last row stays, because the next event's id follows from it.
            let sql = "DELETE FROM events
                       WHERE id = ? AND kept <= 0 AND id < (SELECT max(id) FROM events)";
            self.execute(sql, [id])?;
        }
        Ok(())
    }

    /// Notes the highest id of `table`, so that a deleted row's id is never given out again.
    pub(super) fn keep_ids_used(&self, table: &str) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES (?, ?)", params![table, self.next_id(table)? - 1])
            .map(drop)
    }

    /// Deletes those of the records that were made for a timer or run and have no reader left. A
    /// record that users named is theirs to keep.
    fn delete_unnamed_records(&self, keys: Vec<String>) -> Result<()> {
        self.execute(
            "DELETE FROM records WHERE key IN rarray(?)
                 AND NOT EXISTS (SELECT 1 FROM timers WHERE record = records.key)
                 AND NOT EXISTS (SELECT 1 FROM runs WHERE record = records.key)",
            [array(keys.into_iter().filter(|key| key.starts_with(UNNAMED)))],
        )?;
        Ok(())
    }
}
