//! The store as the engine's queue: what is due, in the whole store and on one record.

use const_format::formatcp;
use rusqlite::{Row, params};

use super::codes::{EXECUTING, FINISHED, RUNNING, WAITING};
use super::columns::sql_count;
use super::event_row::Member;
use super::timers::COLUMNS;
use super::tx::array;
use super::{NewEvent, StoredTimer, Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{EventId, State, TimerId};

/// Selects waiting timers, but for those of a record that is behind: whoever brings that record up
/// to date fires them.
const DUE_TIMERS: &str = formatcp!(
    "SELECT id, due, since, event, plan,
         record IS NOT NULL AND EXISTS (
             SELECT 1 FROM runs WHERE runs.record = timers.record AND runs.state = {RUNNING}),
         record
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
    /// The instant at which it got its due time.
    pub since: Timestamp,
    pub record: Option<String>,
    last_event: EventId,
    /// The setup that it is counted under, if nothing follows from its firing or can move it.
    plain_setup: Option<i64>,
}

impl DueTimer {
    /// Tells whether the timer has no action, no series, and no live run on its record, so that it can be
    /// fired in bulk.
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
    /// Gives the earliest due time of a waiting timer.
    pub fn first_due(&self) -> Result<Option<Timestamp>> {
        self.next_due(QueuePosition::START.0)
    }

    /// Gives the first due time after `after`.
    pub fn next_due(&self, after: Timestamp) -> Result<Option<Timestamp>> {
        const SQL: &str = formatcp!(
            "SELECT due FROM timers WHERE state = {WAITING} AND due > ? ORDER BY due LIMIT 1"
        );
        self.value(SQL, [after])
    }

    /// Lists up to `limit` timers that are due by `now` and come after `after`, in due order. It
    /// may list fewer than there are, but is empty only if there is none.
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
            let timers = self.all(AT, params![due, id, sql_count(limit)], read)?;
            if !timers.is_empty() {
                return Ok(timers);
            }
        }
        self.all(LATER, params![due, now, sql_count(limit)], read)
    }

    /// Reads those of the timers that are waiting, in the order of their ids.
    pub fn waiting_timers(&self, due: &[DueTimer]) -> Result<Vec<StoredTimer>> {
        const SQL: &str = formatcp!(
            "SELECT {COLUMNS} FROM timers WHERE id IN rarray(?) AND +state = {WAITING} ORDER BY id"
        );
        self.all(SQL, [array(due.iter().map(|timer| timer.id))], |row| self.read_timer(row))
    }

    fn read_due_timer(&self, row: &Row) -> Result<DueTimer> {
        let (id, due, since, last_event, plan, has_runs): (_, _, _, _, _, bool) = row.try_into()?;
        // A damaged key must not hold up the other timers.
        let record = row.get(6).unwrap_or_default();
        // A plan that cannot be read is not plain: its timer then fails alone.
        let mut plain_setup = None;
        if !has_runs
            && let Ok(plan) = self.plan(plan)
            && plan.shape.action.is_none()
            && plan.shape.series().is_none()
        {
            plain_setup = Some(plan.setup_id);
        }
        Ok(DueTimer { id, due, since, record, last_event, plain_setup })
    }

    /// Finds the first of the record's timers that are due by `now`. One that was given a due time
    /// in the past has its turn when that happened.
    pub fn first_due_timer(&self, record: &str, now: Timestamp) -> Result<Option<RecordTimer>> {
        const SQL: &str = formatcp!(
            "SELECT id, turn FROM (
                 SELECT id, max(due, since) AS turn, due FROM timers INDEXED BY timers_by_record
                 WHERE record = ? AND state = {WAITING} ORDER BY max(due, since), due, id LIMIT 1)
             WHERE due <= ?"
        );
        self.first(SQL, params![record, now], read_record_timer)
    }

    /// Whether a timer of this name on the record has fired that was due after `after`.
    pub fn has_fired_on(&self, record: &str, name: &str, after: Timestamp) -> Result<bool> {
        const SQL: &str = formatcp!(
            "SELECT 1 FROM timers INDEXED BY timers_by_record
             WHERE record = ? AND state = {FINISHED} AND name = ? AND due > ?"
        );
        self.exists(SQL, params![record, name, after])
    }

    /// Lists the records that have a run with an overdue timer, but for those that wait for a
    /// script.
    pub fn records_with_overdue_runs(&self, now: Timestamp) -> Result<Vec<String>> {
        const SQL: &str = formatcp!(
            "SELECT record FROM timers INDEXED BY timers_by_state
             WHERE state = {WAITING} AND due <= ? AND run IS NOT NULL AND record IS NOT NULL
             EXCEPT SELECT record FROM backlog"
        );
        self.column(SQL, [now])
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
    Ok(RecordTimer { id: row.get(0)?, at: row.get(1)? })
}

impl Tx<'_> {
    /// Finishes plain timers that this transaction read as due, a row of events at a time.
    pub fn fire_plain(&mut self, timers: &[DueTimer], event: &NewEvent) -> Result<()> {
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
        self.set_finished(&rows)
    }

    /// Saves waiting timers in which nothing has changed but that they have fired.
    pub fn save_fired(&mut self, timers: &[StoredTimer]) -> Result<()> {
        for timer in timers {
            self.tally.count((timer.saved.setup, State::Waiting), -1);
            self.tally.count((timer.saved.setup, State::Finished), 1);
        }
        let rows: Vec<_> = timers.iter().map(|timer| (timer.last_event, timer.id)).collect();
        self.set_finished(&rows)
    }

    /// Each timer comes with the row of its last event.
    fn set_finished(&mut self, rows: &[(EventId, TimerId)]) -> Result<()> {
        const SQL: &str = formatcp!(
            "UPDATE timers SET state = {FINISHED}, since = ?, event = ?
             WHERE id IN rarray(?) AND +state = {WAITING}"
        );
        for same_row in rows.chunk_by(|(one, _), (next, _)| one == next) {
            let (event_row, _) = same_row[0];
            let ids = array(same_row.iter().map(|(_, id)| *id));
            self.update(same_row.len(), SQL, params![self.now, event_row, ids])?;
        }
        Ok(())
    }

    /// Tells whether a timer has been given a due time that has come, since the last call of
    /// [`Tx::take_earliest_new_due`].
    pub fn has_made_a_timer_due(&self) -> bool {
        self.earliest_new_due.is_some_and(|due| due <= self.now)
    }

    /// Gives the earliest due time that a timer has been given since the last call.
    pub fn take_earliest_new_due(&mut self) -> Option<Timestamp> {
        self.earliest_new_due.take()
    }
}
