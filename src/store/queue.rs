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
use crate::model::{EventId, State, TimerId, TimerSpec};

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

/// Whether nothing follows from the firing of a timer with this definition.
fn has_no_effect(spec: &TimerSpec) -> bool {
    spec.action.is_none() && spec.series().is_none()
}

/// Just enough of a timer to save that it has fired.
#[derive(Clone, Copy, Debug)]
pub struct FiredTimer {
    id: TimerId,
    /// The row that holds the event of its firing.
    event: EventId,
    setup: i64,
}

impl StoredTimer {
    /// It stands for a timer that was waiting, and in which nothing has changed but that it has fired.
    pub fn as_fired(&self) -> FiredTimer {
        FiredTimer { id: self.id, event: self.last_event, setup: self.saved.setup }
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

    /// Reads `first` and the timers that follow it at the same instant, up to `limit` in all. It
    /// stops at one that is plain or has a record.
    pub fn timers_due_with(&self, first: &DueTimer, limit: usize) -> Result<Vec<StoredTimer>> {
        const SQL: &str = formatcp!(
            "SELECT {COLUMNS} FROM timers INDEXED BY timers_by_state
             WHERE state = {WAITING} AND due = ? AND id >= ? ORDER BY id LIMIT ?"
        );
        let mut timers = Vec::new();
        self.each(SQL, params![first.due, first.id, sql_count(limit)], |row| {
            let timer = self.read_timer(row)?;
            // A damaged timer looks plain, so it is taken only as the first.
            let belongs =
                timer.id == first.id || (timer.record.is_none() && !has_no_effect(&timer.spec));
            if belongs {
                timers.push(timer);
            }
            Ok(belongs)
        })?;
        Ok(timers)
    }

    fn read_due_timer(&self, row: &Row) -> Result<DueTimer> {
        let (id, due, since, last_event, plan, has_runs): (_, _, _, _, _, bool) = row.try_into()?;
        // A damaged key must not hold up the other timers.
        let record = row.get(6).unwrap_or_default();
        // A plan that cannot be read is not plain: its timer then fails alone.
        let mut plain_setup = None;
        if !has_runs
            && let Ok(plan) = self.plan(plan)
            && has_no_effect(&plan.shape)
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
        let mut fired = Vec::with_capacity(timers.len());
        for timer in timers {
            let Some(setup) = timer.plain_setup else { continue };
            let member = Member {
                timer: timer.id,
                run: None,
                previous: timer.last_event,
                due: Some(timer.due),
            };
            let event = self.append(event, None, member)?;
            fired.push(FiredTimer { id: timer.id, event, setup });
        }
        self.save_fired(&fired)
    }

    pub fn save_fired(&mut self, timers: &[FiredTimer]) -> Result<()> {
        const SQL: &str = formatcp!(
            "UPDATE timers SET state = {FINISHED}, since = ?, event = ?
             WHERE id IN rarray(?) AND +state = {WAITING}"
        );
        for same_row in timers.chunk_by(|one, next| one.event == next.event) {
            let ids = array(same_row.iter().map(|timer| timer.id));
            self.update(same_row.len(), SQL, params![self.now, same_row[0].event, ids])?;
        }
        for same_setup in timers.chunk_by(|one, next| one.setup == next.setup) {
            let (setup, count) = (same_setup[0].setup, sql_count(same_setup.len()));
            self.tally.count((setup, State::Waiting), -count);
            self.tally.count((setup, State::Finished), count);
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
