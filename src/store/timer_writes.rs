//! Writes timers to their rows, and keeps the totals in step.

use std::sync::{Arc, LazyLock};

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Statement, params};

use super::caches::PlanIds;
use super::codes::Code;
use super::fields::Table;
use super::figures::{Figures, with_given};
use super::timers::{Saved, StoredTimer, TimerRow};
use super::tx::to_json;
use super::{NewEvent, Task, Tx, failure};
use crate::Result;
use crate::clock::Duration;
use crate::model::{Details, NO_DUE, State, Timer, TimerId};

/// The engine looks for new work this often by itself; a timer due sooner must wake it.
const SOON: Duration = Duration::millis(100);

/// The columns of a row.
const WIDTH: usize = 19;
/// A statement opens every index anew, so new timers share one. This many do.
const ROWS_AT_ONCE: usize = 64;

/// `OR FAIL` spares a journal for the statement. Whoever fails is rolled back anyway.
fn insert_sql(rows: usize) -> String {
    let row = format!("({})", ["?"; WIDTH].join(","));
    format!("INSERT OR FAIL INTO timers VALUES {}", vec![row; rows].join(","))
}

static INSERT_ONE: LazyLock<String> = LazyLock::new(|| insert_sql(1));
static INSERT_MANY: LazyLock<String> = LazyLock::new(|| insert_sql(ROWS_AT_ONCE));

/// Writes details as JSON. It remembers the last, because timers that are stored together mostly
/// have the same.
#[derive(Default)]
struct DetailsWriter {
    details: Details,
    json: Option<String>,
}

impl DetailsWriter {
    /// Gives None for details that are empty.
    fn json_of(&mut self, timer: &Timer) -> Result<Option<&str>> {
        let mut details = timer.details.clone();
        details.series.first = None;
        if details != self.details {
            self.json = if details == Details::default() { None } else { Some(to_json(&details)?) };
            self.details = details;
        }
        Ok(self.json.as_deref())
    }
}

/// Binds the timer's columns to the parameters that follow the first `skipped`. A statement comes
/// from the cache with every parameter NULL, so those are left out.
fn bind(
    statement: &mut Statement,
    skipped: usize,
    timer: &StoredTimer,
    plan: i64,
    details: Option<&str>,
) -> Result<()> {
    let number = |number: Option<i64>| number.map_or(ValueRef::Null, ValueRef::Integer);
    let Figures { given, date, whole, amount, calculated } = Figures::of(timer);
    let columns: [ValueRef; WIDTH] = [
        ValueRef::Integer(timer.id),
        ValueRef::Integer(timer.state.code()),
        ValueRef::Integer(timer.due.unwrap_or(NO_DUE).as_millis()),
        ValueRef::Integer(timer.since.as_millis()),
        ValueRef::Integer(timer.last_event),
        ValueRef::Integer(plan),
        number(timer.run),
        timer.name.as_str().into(),
        ValueRef::Integer(timer.started.as_millis()),
        number(given),
        number(date),
        number(whole),
        number(amount),
        number(calculated),
        timer.key.as_deref().into(),
        number(timer.fingerprint),
        timer.record.as_deref().into(),
        details.into(),
        number(timer.details.series.first),
    ];
    for (index, value) in columns.into_iter().enumerate() {
        if value != ValueRef::Null {
            statement.raw_bind_parameter(skipped + index + 1, ToSqlOutput::Borrowed(value))?;
        }
    }
    Ok(())
}

impl Tx<'_> {
    pub fn new_timer_id(&mut self) -> Result<TimerId> {
        let id = match self.next_timer {
            Some(id) => id,
            None => self.next_id("timers")?,
        };
        self.next_timer = Some(id + 1);
        Ok(id)
    }

    pub fn insert_timer(
        &mut self,
        timer: Box<Timer>,
        fingerprint: Option<i64>,
    ) -> Result<StoredTimer> {
        let mut timer = StoredTimer::new(timer, fingerprint);
        self.insert_timers(std::slice::from_mut(&mut timer))?;
        Ok(timer)
    }

    /// Stores timers that [`StoredTimer::new`] has made.
    pub fn insert_timers(&mut self, timers: &mut [StoredTimer]) -> Result<()> {
        let has_same_plan = |one: &StoredTimer, next: &StoredTimer| {
            Arc::ptr_eq(&one.setup, &next.setup) && one.spec == next.spec
        };
        let mut rows = Vec::with_capacity(timers.len());
        for alike in timers.chunk_by_mut(has_same_plan) {
            let ids = self.pin_plan_of(&alike[0])?;
            for timer in alike {
                timer.saved = Saved::of(timer, ids.setup);
                rows.push((&*timer, ids.plan));
            }
        }
        let mut details = DetailsWriter::default();
        let many = rows.chunks_exact(ROWS_AT_ONCE);
        let single = many.remainder().chunks(1).map(|row| (&INSERT_ONE, row));
        for (sql, rows) in many.map(|rows| (&INSERT_MANY, rows)).chain(single) {
            let mut statement = self.db.prepare_cached(sql)?;
            for (index, (timer, plan)) in rows.iter().enumerate() {
                bind(&mut statement, index * WIDTH, timer, *plan, details.json_of(timer)?)?;
            }
            statement.raw_execute()?;
        }
        for timer in timers {
            self.count_saved(timer);
        }
        Ok(())
    }

    /// Fails if the timer has moved on through another copy since this one was read. Its run, key
    /// and record are left as they are, which spares their indexes.
    pub fn save_timer(&mut self, timer: &mut StoredTimer) -> Result<()> {
        let saved = timer.saved;
        let setup = if timer.damage.is_some() {
            self.put_state(timer)?;
            saved.setup
        } else {
            let sql = "UPDATE timers SET state = ?2, due = ?3, since = ?4, event = ?5, plan = ?6, name = ?8, started = ?9,
                           given = ?10, date = ?11, whole = ?12, amount = ?13, calculated = ?14, fingerprint = ?16, details = ?18
                       WHERE id = ?1 AND +state = ?20 AND event = ?21 AND (name = ?8 OR ?22)";
            let mut statement = self.db.prepare_cached(sql)?;
            let ids = self.pin_plan_of(timer)?;
            bind(&mut statement, 0, timer, ids.plan, DetailsWriter::default().json_of(timer)?)?;
            statement.raw_bind_parameter(WIDTH + 1, saved.state.code())?;
            statement.raw_bind_parameter(WIDTH + 2, saved.last_event)?;
            // A name seldom changes, so only a second try finds that it has.
            if statement.raw_execute()? == 0 {
                statement.raw_bind_parameter(WIDTH + 3, true)?;
                failure::check_changed(statement.raw_execute()?, 1)?;
                self.note_changed_row(Table::Timers, timer.id)?;
            }
            ids.setup
        };
        if saved.state.has_ended()
            && (timer.state, timer.last_event) != (saved.state, saved.last_event)
        {
            self.note_changed_row(Table::Timers, timer.id)?;
        }
        self.tally.count((saved.setup, saved.state), -1);
        timer.saved = Saved::of(timer, setup);
        self.count_saved(timer);
        Ok(())
    }

    /// Saves a damaged timer. What could not be read is left as it is, for whoever mends it.
    fn put_state(&mut self, timer: &StoredTimer) -> Result<()> {
        let saved = timer.saved;
        self.update(
            1,
            "UPDATE timers SET state = ?, since = ?, event = ? WHERE id = ? AND +state = ?",
            params![
                timer.state.code(),
                timer.since,
                timer.last_event,
                timer.id,
                saved.state.code()
            ],
        )
    }

    /// Adds an event to the history of a timer that does not change otherwise.
    pub fn log_unchanged(&mut self, event: &NewEvent, mut timer: StoredTimer) -> Result<()> {
        self.log(event, &mut timer)?;
        let sql = "UPDATE timers SET event = ? WHERE id = ? AND event = ?";
        self.update(1, sql, [timer.last_event, timer.id, timer.saved.last_event])
    }

    /// Takes the timer's key from it, so that another timer can have it.
    pub fn take_key(&mut self, timer: &mut StoredTimer) -> Result<Option<String>> {
        if timer.key.is_some() {
            let sql = "UPDATE timers SET key = NULL, fingerprint = NULL WHERE id = ?";
            self.update(1, sql, [timer.id])?;
            self.note_changed_row(Table::Timers, timer.id)?;
            timer.fingerprint = None;
        }
        Ok(timer.key.take())
    }

    pub fn rebind_record(&mut self, timer: &mut StoredTimer, record: String) -> Result<()> {
        self.update(1, "UPDATE timers SET record = ? WHERE id = ?", params![record, timer.id])?;
        timer.record = Some(record);
        self.note_changed_row(Table::Timers, timer.id)
    }

    /// Pins its plan, and gives the row that `View::unpack` reads back.
    pub(super) fn pack(&mut self, timer: Box<Timer>, fingerprint: Option<i64>) -> Result<TimerRow> {
        Ok(TimerRow {
            id: timer.id,
            state: timer.state.code(),
            due: timer.due.unwrap_or(NO_DUE).as_millis(),
            since: timer.since.as_millis(),
            event: timer.last_event,
            plan: self.pin_plan_of(&timer)?.plan,
            run: timer.run,
            started: timer.started.as_millis(),
            figures: Figures::of(&timer),
            details: DetailsWriter::default().json_of(&timer)?.map(str::to_owned),
            series: timer.details.series.first,
            fingerprint,
            name: timer.name,
            key: timer.key,
            record: timer.record,
        })
    }

    fn pin_plan_of(&mut self, timer: &Timer) -> Result<PlanIds> {
        self.pin_plan(with_given(&timer.spec, 0), &timer.setup)
    }

    /// Counts a timer that has just been written, and notes the work that it brings.
    fn count_saved(&mut self, timer: &StoredTimer) {
        self.tally.count((timer.saved.setup, timer.state), 1);
        match timer.state {
            _ if timer.damage.is_some() => {}
            State::Executing => {
                self.timers_set_executing += 1;
                self.add_task(Task::of(timer));
            }
            State::Waiting => {
                let due = timer.due.unwrap_or(NO_DUE);
                let earliest = self.earliest_new_due.unwrap_or(due);
                self.earliest_new_due = Some(earliest.min(due));
                self.is_urgent |= due < self.now + SOON;
            }
            _ => {}
        }
    }
}
