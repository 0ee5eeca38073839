//! A snapshot to read, and a transaction to change. Their operations are in the sibling modules.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::rc::Rc;

use rusqlite::types::{FromSql, Value};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::caches::{Definitions, Interned};
use super::codes::Code;
use super::columns::sql_count;
use super::event_row::{EventRow, NewEvent};
use super::tally::{Tally, minute_of};
use super::{Task, failure};
use crate::clock::Timestamp;
use crate::model::{Activity, EventId, RunId, TimerId};
use crate::{Error, ErrorKind, Result};

/// Reads the store as it was at one moment.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) db: &'a Connection,
    pub(super) definitions: &'a Definitions,
}

/// Changes the store, and reads it as a [`View`] does. Events, counts and tasks gather in memory,
/// and are written just before the commit.
pub struct Tx<'a> {
    view: View<'a>,
    /// The time of every change in it. It is read once the write lock is held, so that events'
    /// times follow their order.
    pub now: Timestamp,
    /// Whether deliveries get numbers as their tokens, as they do in a simulation.
    pub numbers_tokens: bool,
    pub(super) journal: Journal,
    pub(super) tally: Tally,
    pub(super) interned: Interned,
    pub(super) next_timer: Option<TimerId>,
    pub(super) next_run: Option<RunId>,
    pub(super) tasks: BTreeSet<Task>,
    /// The tasks that were taken from `tasks`. They return there if their finishing is undone.
    pub(super) finished_tasks: Vec<Task>,
    pub(super) timers_set_executing: usize,
    pub(super) earliest_new_due: Option<Timestamp>,
    /// Whether the engine should look at the store as soon as this is committed.
    pub(super) is_urgent: bool,
}

/// The events that a transaction has logged and not yet written.
#[derive(Default)]
pub(super) struct Journal {
    /// The id of the next event. It is None until the store has been asked.
    pub next_id: Option<EventId>,
    /// The row that still takes more events.
    pub open: Option<EventRow>,
    /// The open row's column `run`: None for events about timers, else their run, or 0 for none.
    pub owner: Option<RunId>,
}

/// The state that [`Tx::roll_back`] returns to.
pub struct Savepoint {
    next_event: Option<EventId>,
    tally: Tally,
    next_timer: Option<TimerId>,
    next_run: Option<RunId>,
    finished_tasks: usize,
}

impl<'a> Deref for Tx<'a> {
    type Target = View<'a>;

    fn deref(&self) -> &View<'a> {
        &self.view
    }
}

impl<'a> Tx<'a> {
    pub(super) fn new(view: View<'a>, now: Timestamp) -> Self {
        Self {
            view,
            now,
            numbers_tokens: false,
            journal: Journal::default(),
            tally: Tally::default(),
            interned: Interned::default(),
            next_timer: None,
            next_run: None,
            tasks: BTreeSet::new(),
            finished_tasks: Vec::new(),
            timers_set_executing: 0,
            earliest_new_due: None,
            is_urgent: false,
        }
    }

    /// Writes what has gathered in memory, and tells whether the engine should look at once.
    pub(super) fn finish(mut self) -> Result<bool> {
        self.flush_events()?;
        self.flush_tally()?;
        self.flush_tasks()?;
        Ok(self.is_urgent)
    }

    /// Writes the open row of events.
    pub fn flush_events(&mut self) -> Result<()> {
        let Some(row) = self.journal.open.take() else { return Ok(()) };
        let NewEvent { kind, from, to, fired, actor, reason } = &row.note;
        let english = reason.as_ref().map(|text| &text.en);
        let german = reason.as_ref().map(|text| &text.de).filter(|de| Some(*de) != english);
        self.execute(
            "INSERT INTO events VALUES (?1, ?2, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)",
            params![
                row.id,
                sql_count(row.members.len()),
                row.at,
                kind.into_str(),
                from.map(Code::code),
                to.map(Code::code),
                fired,
                actor,
                english,
                german,
                self.journal.owner,
                row.packed()?
            ],
        )?;
        Ok(())
    }

    fn flush_tally(&mut self) -> Result<()> {
        let Tally { timers, activity } = std::mem::take(&mut self.tally);
        for ((setup, state), change) in timers {
            if change != 0 {
                let sql = "INSERT INTO counts VALUES (?, ?, ?)
                           ON CONFLICT DO UPDATE SET timers = timers + excluded.timers";
                self.execute(sql, [setup, state.code(), change])?;
            }
        }
        if activity != Activity::default() {
            self.execute(
                "INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                 SET completed = completed + ?2, cancelled = cancelled + ?3, failed = failed + ?4,
                     worst_late = max(worst_late, ?5)",
                params![
                    minute_of(self.now),
                    activity.completed.cast_signed(),
                    activity.cancelled.cast_signed(),
                    activity.failed.cast_signed(),
                    activity.worst_late
                ],
            )?;
        }
        Ok(())
    }

    fn flush_tasks(&mut self) -> Result<()> {
        for task in std::mem::take(&mut self.tasks) {
            let sql = "INSERT OR IGNORE INTO backlog (record, timer) VALUES (?, ?)";
            self.is_urgent |= self.execute(sql, task.columns())? > 0;
        }
        Ok(())
    }

    /// Gives a mark that changes with each row and event that this transaction writes.
    pub fn written(&self) -> (u64, Option<EventId>) {
        (self.db.total_changes(), self.journal.next_id)
    }

    /// How often this transaction has saved a timer that waits for its calculation.
    pub fn timers_set_executing(&self) -> usize {
        self.timers_set_executing
    }

    /// Starts a part that can be undone. The result must be given to [`Tx::release`] or
    /// [`Tx::roll_back`].
    pub fn savepoint(&mut self) -> Result<Savepoint> {
        self.flush_events()?;
        self.execute("SAVEPOINT part", [])?;
        Ok(Savepoint {
            next_event: self.journal.next_id,
            tally: self.tally.clone(),
            next_timer: self.next_timer,
            next_run: self.next_run,
            finished_tasks: self.finished_tasks.len(),
        })
    }

    /// Keeps what was done since the savepoint.
    pub fn release(&mut self, _: Savepoint) -> Result<()> {
        self.execute("RELEASE part", []).map(drop)
    }

    /// Undoes what was done since the savepoint.
    pub fn roll_back(&mut self, to: Savepoint) -> Result<()> {
        self.execute("ROLLBACK TO part", [])?;
        self.journal = Journal { next_id: to.next_event, ..Journal::default() };
        self.tally = to.tally.clone();
        self.interned = Interned::default();
        self.next_timer = to.next_timer;
        self.next_run = to.next_run;
        self.tasks.extend(self.finished_tasks.drain(to.finished_tasks..));
        self.release(to)
    }

    /// Gives the error of a part that panicked.
    pub fn panicked() -> Error {
        Error::new(ErrorKind::Damaged, failure::panicked())
    }

    /// Runs a statement whose WHERE names the state that its rows must be in, and fails unless it
    /// changes exactly `rows` of them.
    pub(super) fn update(&self, rows: usize, sql: &str, params: impl Params) -> Result<()> {
        failure::check_changed(self.execute(sql, params)?, rows)
    }

    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }
}

impl View<'_> {
    /// Visits rows until `visit` returns false, and tells whether it came to the end.
    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<bool> {
        let mut statement = self.db.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            if !visit(row)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.each(sql, params, |row| {
            found.push(read(row)?);
            Ok(true)
        })?;
        Ok(found)
    }

    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.db.prepare_cached(sql)?;
        let found = statement.query_row(params, |row| Ok(read(row))).optional()?;
        found.transpose()
    }

    /// Gives the first column of every row.
    pub(super) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| Ok(row.get(0)?))
    }

    /// Gives the first column of the first row. It is None if there is no row, or if it is NULL.
    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.first(sql, params, |row| Ok(row.get::<_, Option<T>>(0)?))?.flatten())
    }

    pub(super) fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.db.prepare_cached(sql)?.exists(params)?)
    }

    pub(super) fn count(&self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.value::<i64>(sql, params)?.map_or(0, i64::unsigned_abs))
    }

    /// Gives an id that is above every id that `table` has or had.
    pub(super) fn next_id(&self, table: &str) -> Result<i64> {
        let sql = format!(
            "SELECT 1 + max(ifnull((SELECT max(id) FROM {table}), 0),
                            ifnull((SELECT value FROM meta WHERE key = '{table}'), 0))"
        );
        Ok(self.value(&sql, [])?.unwrap_or(1))
    }
}

/// Makes a parameter for `IN rarray(?)`.
pub fn array<T: Into<Value>>(values: impl IntoIterator<Item = T>) -> Rc<Vec<Value>> {
    Rc::new(values.into_iter().map(Into::into).collect())
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(failure::bad_row)
}

pub fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let json = row.get_ref(column)?.as_str().map_err(failure::bad_row)?;
    serde_json::from_str(json).map_err(failure::bad_row)
}
