//! A snapshot to read, and a transaction to change. Their operations are in the sibling modules.

use std::ops::Deref;
use std::rc::Rc;

use rusqlite::types::{FromSql, Value};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::counts::Tally;
use super::definitions::{Definitions, Interned};
use super::events::Journal;
use super::failure;
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{RunId, TimerId};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) db: &'a Connection,
    pub(super) definitions: &'a Definitions,
}

/// Events and counts gather in memory, and are written just before the commit.
pub struct Tx<'a> {
    view: View<'a>,
    /// Read once the write lock is held, so that events' times follow their order.
    pub now: Timestamp,
    pub(super) journal: Journal,
    pub(super) tally: Tally,
    pub(super) interned: Interned,
    pub(super) next_timer: Option<TimerId>,
    pub(super) is_urgent: bool,
    /// What this transaction has left for scripts to do.
    pub agenda: Agenda,
}

/// Timers whose script is to run, and runs with a script or conditions to evaluate.
#[derive(Clone, Debug, Default)]
pub struct Agenda {
    pub timers: Vec<TimerId>,
    pub runs: Vec<RunId>,
}

impl Agenda {
    pub fn is_empty(&self) -> bool {
        self.timers.is_empty() && self.runs.is_empty()
    }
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
            journal: Journal::default(),
            tally: Tally::default(),
            interned: Interned::default(),
            next_timer: None,
            is_urgent: false,
            agenda: Agenda::default(),
        }
    }

    /// Whether the engine should look at once.
    pub(super) fn finish(mut self) -> Result<bool> {
        self.flush_events()?;
        self.flush_tally()?;
        Ok(self.is_urgent)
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
        self.db.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    pub(super) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| Ok(row.get(0)?))
    }

    /// None for no row, and for NULL.
    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.first(sql, params, |row| Ok(row.get::<_, Option<T>>(0)?))?.flatten())
    }

    pub(super) fn count(&self, sql: &str, params: impl Params) -> Result<u64> {
        Ok(self.value::<i64>(sql, params)?.map_or(0, i64::unsigned_abs))
    }

    /// One above every id that `table` has or had.
    pub(super) fn next_id(&self, table: &str) -> Result<i64> {
        let sql = format!(
            "SELECT 1 + max(ifnull((SELECT max(id) FROM {table}), 0),
                            ifnull((SELECT value FROM meta WHERE key = '{table}'), 0))"
        );
        Ok(self.value(&sql, [])?.unwrap_or(1))
    }
}

/// A list for `IN rarray(?)`.
pub fn array<T: Into<Value>>(values: impl IntoIterator<Item = T>) -> Rc<Vec<Value>> {
    Rc::new(values.into_iter().map(Into::into).collect())
}

pub fn sql_limit(limit: usize) -> i64 {
    i64::try_from(limit).unwrap_or(i64::MAX)
}

/// The variant that the store keeps as its position.
pub fn variant<T: Copy>(all: &[T], position: i64) -> Result<T> {
    let found = usize::try_from(position).ok().and_then(|position| all.get(position));
    found.copied().ok_or_else(|| failure::damaged(format_args!("unknown state {position}")))
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(failure::damaged)
}

pub fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    let json = row.get_ref(column)?.as_str().map_err(failure::damaged)?;
    serde_json::from_str(json).map_err(failure::damaged)
}
