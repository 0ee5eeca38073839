//! Deletes what ended long ago. Nothing with an undelivered action goes, nor a live run's timers.

use std::collections::{BTreeSet, HashSet};

use const_format::formatcp;
use rusqlite::params;

use super::codes::{Code, FAILED, FINISHED, PENDING, RUNNING};
use super::tx::{array, sql_limit};
use super::{Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{EventId, RunId, State, TimerId, UNNAMED};

const OLD_RUN: &str = formatcp!(
    "+state > {RUNNING} AND ended < ?1
     AND NOT EXISTS (SELECT 1 FROM deliveries WHERE run = runs.id AND +state IN ({PENDING}, {FAILED}))"
);
const OLD_TIMER: &str = formatcp!(
    "+state >= {FINISHED} AND since < ?1 AND +run IS NULL
     AND NOT EXISTS (SELECT 1 FROM deliveries WHERE timer = timers.id AND +state IN ({PENDING}, {FAILED}))"
);

impl View<'_> {
    pub fn old_runs(&self, before: Timestamp, after: RunId, limit: usize) -> Result<Vec<RunId>> {
        let sql = format!("SELECT id FROM runs WHERE {OLD_RUN} AND id > ?2 ORDER BY id LIMIT ?3");
        self.column(&sql, [before.as_millis(), after, sql_limit(limit)])
    }

    /// Those outside runs.
    pub fn old_timers(
        &self,
        before: Timestamp,
        after: TimerId,
        limit: usize,
    ) -> Result<Vec<TimerId>> {
        let sql =
            format!("SELECT id FROM timers WHERE {OLD_TIMER} AND id > ?2 ORDER BY id LIMIT ?3");
        self.column(&sql, [before.as_millis(), after, sql_limit(limit)])
    }
}

impl Tx<'_> {
    /// Deletes those of `ids` that are still old, and returns how many runs and timers went.
    pub fn prune_runs(&mut self, ids: &[RunId], before: Timestamp) -> Result<(usize, usize)> {
        let sql = format!("SELECT id FROM runs WHERE {OLD_RUN} AND id IN rarray(?2)");
        let ids = array(
            self.column::<RunId>(&sql, params![before.as_millis(), array(ids.iter().copied())])?,
        );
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
        let ids = self.column(&sql, params![before.as_millis(), array(ids.iter().copied())])?;
        self.delete_timers(&ids)?;
        Ok(ids.len())
    }

    /// Deletes up to `limit` old events that are about no timer or run, and returns how many.
    pub fn prune_general(&mut self, before: Timestamp, limit: usize) -> Result<usize> {
        self.execute("DELETE FROM activity WHERE minute < ? / 60000", [before.as_millis()])?;
        self.execute(
            "DELETE FROM events WHERE id IN (
                 SELECT id FROM events WHERE run = 0 AND at < ? AND id < (SELECT max(id) FROM events) LIMIT ?)",
            [before.as_millis(), sql_limit(limit)],
        )
    }

    fn delete_timers(&mut self, ids: &[TimerId]) -> Result<()> {
        self.keep_ids_used("timers")?;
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
        let (mut rows, mut records) = (BTreeSet::new(), Vec::new());
        for (plan, state, event, record) in deleted {
            let counted = (self.setup_of_plan(plan)?, State::from_code(state)?);
            self.tally.count(counted, -1);
            rows.insert(event);
            records.extend(record);
        }
        // Newest first, so that each row of events is read once for all the timers that it holds.
        let gone: HashSet<TimerId> = ids.iter().copied().collect();
        while let Some(id) = rows.pop_last() {
            let members = self.event_row(id)?.map(|row| row.members).unwrap_or_default();
            let members: Vec<_> =
                members.iter().filter(|member| gone.contains(&member.timer)).collect();
            rows.extend(
                members.iter().map(|member| member.previous).filter(|it| (1..id).contains(it)),
            );
            self.execute(
                "UPDATE events SET kept = kept - ? WHERE id = ?",
                [members.len() as i64, id],
            )?;
            // The last row stays, because the next event's id follows from it.
            self.execute("DELETE FROM events WHERE id = ? AND kept <= 0 AND id < (SELECT max(id) FROM events)", [id])?;
        }
        self.delete_unnamed_records(records)
    }

    fn keep_ids_used(&self, table: &str) -> Result<()> {
        self.execute("REPLACE INTO meta VALUES (?, ?)", params![table, self.next_id(table)? - 1])
            .map(drop)
    }

    /// A record that users named is theirs to keep; one made for a timer or run goes with its last reader.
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
