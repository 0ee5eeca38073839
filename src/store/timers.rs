//! Timers to rows and back.

use std::ops::{Deref, DerefMut};
use std::sync::LazyLock;

use chrono::NaiveDateTime;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::definitions::PlanIds;
use super::tx::{array, sql_limit, to_json, variant};
use super::{Tx, View, failure};
use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Extras, NO_DUE, Reading, Reckoning, RunId, Source, State, Timer, TimerId, TimerSpec,
};
use crate::{Error, Result, text};

/// The engine looks for new work this often by itself; a timer due sooner must wake it.
const SOON: Duration = Duration(100);

pub(super) const COLUMNS: &str = "id, state, due, since, event, plan, run, name, started, given, date, \
     whole, amount, reckoned, key, fingerprint, record, extras";

/// A timer that a transaction may change and save.
#[derive(Debug)]
pub struct Held {
    /// Boxed, because an import passes each timer through many hands.
    pub timer: Box<Timer>,
    /// A hash of the request that made it, if it has a key.
    pub fingerprint: Option<i64>,
    /// The setup and state that it is counted under.
    counted: (i64, State),
}

impl Held {
    pub fn into_timer(self) -> Timer {
        *self.timer
    }
}

impl Deref for Held {
    type Target = Timer;

    fn deref(&self) -> &Timer {
        &self.timer
    }
}

impl DerefMut for Held {
    fn deref_mut(&mut self) -> &mut Timer {
        &mut self.timer
    }
}

/// A row of `timers`; also the form in which an import is staged.
#[derive(Debug, Serialize, Deserialize)]
pub struct TimerRow {
    id: TimerId,
    state: i64,
    due: i64,
    since: i64,
    event: i64,
    plan: i64,
    run: Option<RunId>,
    name: String,
    started: i64,
    figures: Figures,
    key: Option<String>,
    fingerprint: Option<i64>,
    record: Option<String>,
    extras: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Figures {
    given: Option<i64>,
    date: Option<i64>,
    whole: Option<i64>,
    amount: Option<i64>,
    reckoned: Option<i64>,
}

fn millis(local: NaiveDateTime) -> i64 {
    local.and_utc().timestamp_millis()
}

fn local(millis: i64) -> NaiveDateTime {
    Timestamp(millis).to_utc().naive_utc()
}

/// The definition with `given` as its duration or date.
fn with_given(spec: &TimerSpec, given: i64) -> TimerSpec {
    let mut spec = spec.clone();
    match &mut spec.source {
        Source::Duration(duration) => duration.0 = given,
        Source::At(DateInput::Exact(instant)) => instant.0 = given,
        Source::At(DateInput::Local(date)) => *date = local(given),
        Source::Relative(_) | Source::Field(_) | Source::Script(_) => {}
    }
    spec
}

impl Figures {
    fn of(timer: &Timer) -> Self {
        let reckoning = timer.reckoning.as_ref();
        Self {
            given: match timer.spec.source {
                Source::Duration(duration) => Some(duration.0),
                Source::At(DateInput::Exact(instant)) => Some(instant.0),
                Source::At(DateInput::Local(date)) => Some(millis(date)),
                _ => reckoning.and_then(|it| it.local).map(millis),
            },
            date: reckoning.and_then(|it| {
                if let Reading::Date(date) = it.reading { Some(date.0) } else { None }
            }),
            whole: reckoning.map(|it| it.whole.0),
            amount: reckoning.filter(|it| it.amount != it.whole).map(|it| it.amount.0),
            reckoned: reckoning.filter(|it| Some(it.due) != timer.due).map(|it| it.due.0),
        }
    }

    fn reckoning(&self, spec: &TimerSpec, due: i64) -> Option<Reckoning> {
        let whole = Duration(self.whole?);
        Some(Reckoning {
            reading: self
                .date
                .map_or(Reading::Duration(whole), |date| Reading::Date(Timestamp(date))),
            local: spec.source_field().and(self.given).map(local),
            whole,
            amount: self.amount.map_or(whole, Duration),
            due: Timestamp(self.reckoned.unwrap_or(due)),
        })
    }
}

fn extras_json(timer: &Timer) -> Result<Option<String>> {
    (timer.extras != Extras::default()).then(|| to_json(&timer.extras)).transpose()
}

impl View<'_> {
    /// From a row that begins with [`COLUMNS`].
    pub(super) fn read_timer(&self, row: &Row) -> Result<Held> {
        self.unpack(TimerRow {
            id: row.get(0)?,
            state: row.get(1)?,
            due: row.get(2)?,
            since: row.get(3)?,
            event: row.get(4)?,
            plan: row.get(5)?,
            run: row.get(6)?,
            name: row.get(7)?,
            started: row.get(8)?,
            figures: Figures {
                given: row.get(9)?,
                date: row.get(10)?,
                whole: row.get(11)?,
                amount: row.get(12)?,
                reckoned: row.get(13)?,
            },
            key: row.get(14)?,
            fingerprint: row.get(15)?,
            record: row.get(16)?,
            extras: row.get(17)?,
        })
    }

    pub fn unpack(&self, row: TimerRow) -> Result<Held> {
        let plan = self.plan(row.plan)?;
        let extras = row
            .extras
            .as_deref()
            .map(serde_json::from_str)
            .transpose()
            .map_err(failure::damaged)?;
        let timer = Box::new(Timer {
            id: row.id,
            name: row.name,
            state: variant(State::ALL, row.state)?,
            started: Timestamp(row.started),
            due: Some(Timestamp(row.due)).filter(|due| *due != NO_DUE),
            since: Timestamp(row.since),
            key: row.key,
            record: row.record,
            run: row.run,
            spec: with_given(&plan.shape, row.figures.given.unwrap_or_default()),
            setup: plan.setup.clone(),
            reckoning: row.figures.reckoning(&plan.shape, row.due),
            extras: extras.unwrap_or_default(),
            last_event: row.event,
        });
        Ok(Held { counted: (plan.setup_id, timer.state), fingerprint: row.fingerprint, timer })
    }

    fn timers_where(&self, condition: &str, params: impl rusqlite::Params) -> Result<Vec<Held>> {
        self.all(&format!("SELECT {COLUMNS} FROM timers WHERE {condition}"), params, |row| {
            self.read_timer(row)
        })
    }

    pub fn find_timer(&self, id: TimerId) -> Result<Option<Held>> {
        static SQL: LazyLock<String> =
            LazyLock::new(|| format!("SELECT {COLUMNS} FROM timers WHERE id = ?"));
        self.first(&SQL, [id], |row| self.read_timer(row))
    }

    pub fn timer(&self, id: TimerId) -> Result<Held> {
        self.find_timer(id)?.ok_or_else(|| {
            Error::not_found(text!("There is no timer {id}.", "Es gibt keinen Timer {id}."))
        })
    }

    pub fn timer_with_key(&self, key: &str) -> Result<Option<Held>> {
        Ok(self.timers_where("key = ?", [key])?.pop())
    }

    /// The live timers on a record. Of many, only those that are executing or that `is_concerned`,
    /// so that a change costs no more than what it changes.
    pub fn live_timers_reading(
        &self,
        record: &str,
        is_concerned: impl Fn(&TimerSpec) -> bool,
    ) -> Result<Vec<TimerId>> {
        const MANY: usize = 64;
        let sql = "SELECT id, plan, state = 1 FROM timers WHERE record = ? AND +state < 4";
        let timers: Vec<(TimerId, i64, bool)> =
            self.all(sql, [record], |row| Ok(row.try_into()?))?;
        let mut ids = Vec::new();
        for &(id, plan, is_executing) in &timers {
            if timers.len() <= MANY || is_executing || is_concerned(&self.plan(plan)?.shape) {
                ids.push(id);
            }
        }
        Ok(ids)
    }

    /// Those of `ids` that are live and in a run, each with its run.
    pub fn live_timers_in_runs(&self, ids: &[TimerId]) -> Result<Vec<(TimerId, RunId)>> {
        let sql =
            "SELECT id, run FROM timers WHERE id IN rarray(?) AND +state < 4 AND +run IS NOT NULL";
        self.all(sql, [array(ids.iter().copied())], |row| Ok(row.try_into()?))
    }

    /// The latest `limit`, oldest first.
    pub fn timers_of_run(&self, run: RunId, limit: usize) -> Result<Vec<Timer>> {
        let latest =
            self.timers_where("run = ? ORDER BY id DESC LIMIT ?", [run, sql_limit(limit)])?;
        Ok(latest.into_iter().rev().map(Held::into_timer).collect())
    }
}

impl Tx<'_> {
    pub fn new_timer_id(&mut self) -> Result<TimerId> {
        let id = self.next_timer.map_or_else(|| self.next_id("timers"), Ok)?;
        self.next_timer = Some(id + 1);
        Ok(id)
    }

    pub fn insert_timer(&mut self, timer: Box<Timer>, fingerprint: Option<i64>) -> Result<Held> {
        let ids = self.put(
            "INSERT INTO timers VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18)",
            &timer,
            fingerprint,
        )?;
        Ok(Held { counted: (ids.setup, timer.state), fingerprint, timer })
    }

    /// Its run, key and record are left as they are, which spares their indexes.
    pub fn save_timer(&mut self, held: &mut Held) -> Result<()> {
        let ids = self.put(
            "UPDATE timers SET state = ?2, due = ?3, since = ?4, event = ?5, plan = ?6, name = ?8, started = ?9,
                 given = ?10, date = ?11, whole = ?12, amount = ?13, reckoned = ?14, fingerprint = ?16, extras = ?18
             WHERE id = ?1",
            held,
            held.fingerprint,
        )?;
        self.tally.count(held.counted, -1);
        held.counted = (ids.setup, held.state);
        Ok(())
    }

    pub fn rebind_record(&mut self, held: &mut Held, record: String) -> Result<()> {
        self.execute("UPDATE timers SET record = ? WHERE id = ?", params![record, held.id])?;
        held.record = Some(record);
        Ok(())
    }

    /// Pins its plan, and gives the row that [`View::unpack`] reads back.
    pub fn pack(&mut self, timer: Box<Timer>, fingerprint: Option<i64>) -> Result<TimerRow> {
        Ok(TimerRow {
            id: timer.id,
            state: timer.state as i64,
            due: timer.due.unwrap_or(NO_DUE).0,
            since: timer.since.0,
            event: timer.last_event,
            plan: self.pin_plan(with_given(&timer.spec, 0), &timer.setup)?.plan,
            run: timer.run,
            started: timer.started.0,
            figures: Figures::of(&timer),
            extras: extras_json(&timer)?,
            fingerprint,
            name: timer.name,
            key: timer.key,
            record: timer.record,
        })
    }

    /// Runs `sql` with the timer's columns as its parameters, and counts the timer.
    fn put(&mut self, sql: &str, timer: &Timer, fingerprint: Option<i64>) -> Result<PlanIds> {
        let ids = self.pin_plan(with_given(&timer.spec, 0), &timer.setup)?;
        let Figures { given, date, whole, amount, reckoned } = Figures::of(timer);
        let due = timer.due.unwrap_or(NO_DUE);
        self.execute(
            sql,
            params![
                timer.id,
                timer.state as i64,
                due.0,
                timer.since.0,
                timer.last_event,
                ids.plan,
                timer.run,
                timer.name,
                timer.started.0,
                given,
                date,
                whole,
                amount,
                reckoned,
                timer.key,
                fingerprint,
                timer.record,
                extras_json(timer)?
            ],
        )?;
        self.tally.count((ids.setup, timer.state), 1);
        if timer.state == State::Executing {
            self.agenda.timers.push(timer.id);
        }
        self.is_urgent |= timer.state == State::Waiting && due < self.now + SOON;
        Ok(ids)
    }
}
