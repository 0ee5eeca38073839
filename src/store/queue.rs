//! The store as the engine's queue: what is due, in the whole store and on one record.

use const_format::formatcp;
use rusqlite::{Row, params};

use super::codes::{EXECUTING, FINISHED, RUNNING, WAITING};
use super::events::Member;
use super::tx::{array, sql_limit};
use super::{NewEvent, Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{EventId, State, TimerId};

/// The timers of a record that is behind are fired by whoever brings it up to date.
const DUE_TIMERS: &str = formatcp!(
    "SELECT id, due, since, event, plan, record,
         record IS NOT NULL AND EXISTS (
             SELECT 1 FROM runs WHERE runs.record = timers.record AND runs.state = {RUNNING})
     FROM timers INDEXED BY timers_by_state
     WHERE state = {WAITING}
         AND (record IS NULL OR NOT EXISTS (SELECT 1 FROM backlog WHERE backlog.record = timers.record))"
);

/// A place in the order of firing: a due time, and an id to break ties.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuePosition(pub Timestamp, pub TimerId);

impl QueuePosition {
    pub const START: Self = Self(Timestamp::from_millis(i64::MIN), 0);
}

/// Just enough of a timer to fire it.
#[derive(Debug)]
pub struct DueTimer {
    pub id: TimerId,
    pub due: Timestamp,
    /// When it got its due time.
    pub since: Timestamp,
    pub record: Option<String>,
    last_event: EventId,
    /// The setup that it is counted under, if nothing follows from its firing or can move it.
    plain_setup: Option<i64>,
}

impl DueTimer {
    pub fn is_plain(&self) -> bool {
        self.plain_setup.is_some()
    }

    pub fn position(&self) -> QueuePosition {
        QueuePosition(self.due, self.id)
    }
}

/// A timer of one record, and the instant at which it has its turn.
#[derive(Clone, Copy, Debug)]
pub struct RecordTimer {
    pub id: TimerId,
    pub at: Timestamp,
}

impl View<'_> {
    pub fn first_due(&self) -> Result<Option<Timestamp>> {
        self.next_due(QueuePosition::START.0)
    }

    /// The first due time after `after`.
    pub fn next_due(&self, after: Timestamp) -> Result<Option<Timestamp>> {
        const SQL: &str = formatcp!(
            "SELECT due FROM timers WHERE state = {WAITING} AND due > ? ORDER BY due LIMIT 1"
        );
        Ok(self.value(SQL, [after.as_millis()])?.map(Timestamp::from_millis))
    }

    /// Up to `limit` of those due by `now` that come after `after`, in due order. Empty only if
    /// there is none.
    pub fn due_timers(
        &self,
        after: QueuePosition,
        now: Timestamp,
        limit: usize,
    ) -> Result<Vec<DueTimer>> {
        // The position's own due time is searched apart: a burst may have 100,000 timers at it.
        const AT: &str = formatcp!("{DUE_TIMERS} AND due = ? AND id > ? ORDER BY id LIMIT ?");
        const LATER: &str =
            formatcp!("{DUE_TIMERS} AND due > ? AND due <= ? ORDER BY due, id LIMIT ?");
        let QueuePosition(due, id) = after;
        let read = |row: &Row| self.read_due_timer(row);
        // The clock may have been set back since the position was reached.
        if due <= now {
            let timers = self.all(AT, [due.as_millis(), id, sql_limit(limit)], read)?;
            if !timers.is_empty() {
                return Ok(timers);
            }
        }
        self.all(LATER, [due.as_millis(), now.as_millis(), sql_limit(limit)], read)
    }

    fn read_due_timer(&self, row: &Row) -> Result<DueTimer> {
        let has_runs: bool = row.get(6)?;
        // A plan that cannot be read is not plain: its timer then fails alone.
        let plan = if has_runs { None } else { self.plan(row.get(4)?).ok() };
        Ok(DueTimer {
            id: row.get(0)?,
            due: Timestamp::from_millis(row.get(1)?),
            since: Timestamp::from_millis(row.get(2)?),
            last_event: row.get(3)?,
            record: row.get(5).unwrap_or_default(),
            plain_setup: plan.filter(|it| it.shape.action.is_none()).map(|it| it.setup_id),
        })
    }

    /// The first of the record's timers that are due by `now`. One that was given a due time in
    /// the past has its turn when that happened.
    pub fn first_due_timer(&self, record: &str, now: Timestamp) -> Result<Option<RecordTimer>> {
        const SQL: &str = formatcp!(
            "SELECT id, turn FROM (
                 SELECT id, max(due, since) AS turn, due FROM timers INDEXED BY timers_by_record
                 WHERE record = ? AND state = {WAITING} ORDER BY max(due, since), due, id LIMIT 1)
             WHERE due <= ?"
        );
        self.first(SQL, params![record, now.as_millis()], read_record_timer)
    }

    /// The records that have a run with an overdue timer, but for those that wait for a script.
    pub fn records_with_overdue_runs(&self, now: Timestamp) -> Result<Vec<String>> {
        const SQL: &str = formatcp!(
            "SELECT record FROM timers INDEXED BY timers_by_state
             WHERE state = {WAITING} AND due <= ? AND run IS NOT NULL AND record IS NOT NULL
             EXCEPT SELECT record FROM backlog"
        );
        self.column(SQL, [now.as_millis()])
    }

    pub fn first_executing_timer(&self, record: &str) -> Result<Option<RecordTimer>> {
        const SQL: &str = formatcp!(
            "SELECT id, since FROM timers INDEXED BY timers_by_record
             WHERE record = ? AND state = {EXECUTING} ORDER BY max(due, since), due, id LIMIT 1"
        );
        self.first(SQL, [record], read_record_timer)
    }
}

fn read_record_timer(row: &Row) -> Result<RecordTimer> {
    Ok(RecordTimer { id: row.get(0)?, at: Timestamp::from_millis(row.get(1)?) })
}

impl Tx<'_> {
    /// Finishes plain timers that this transaction read as due, a row of events at a time.
    pub fn fire_plain(&mut self, timers: &[DueTimer], event: &NewEvent) -> Result<()> {
        const SQL: &str = formatcp!(
            "UPDATE timers SET state = {FINISHED}, since = ?, event = ?
             WHERE id IN rarray(?) AND +state = {WAITING}"
        );
        let mut rows = Vec::with_capacity(timers.len());
        for timer in timers {
            let Some(setup) = timer.plain_setup else { continue };
            let member = Member {
                timer: timer.id,
                run: None,
                previous: timer.last_event,
                due: Some(timer.due),
            };
            rows.push((self.append(event, None, member)?, timer.id));
            self.tally.count((setup, State::Waiting), -1);
            self.tally.count((setup, State::Finished), 1);
        }
        for row in rows.chunk_by(|one, next| one.0 == next.0) {
            let ids = array(row.iter().map(|(_, id)| *id));
            self.update(row.len(), SQL, params![self.now.as_millis(), row[0].0, ids])?;
        }
        Ok(())
    }

    /// Whether a timer has been given a due time that has come, since that was last taken.
    pub fn has_made_a_timer_due(&self) -> bool {
        self.earliest_new_due.is_some_and(|due| due <= self.now)
    }

    /// The earliest due time that a timer has been given since the last call.
    pub fn take_earliest_new_due(&mut self) -> Option<Timestamp> {
        self.earliest_new_due.take()
    }
}
