//! Writes timers to their rows, and keeps the totals in step.

use std::sync::LazyLock;

use rusqlite::{Statement, params};

use super::caches::PlanIds;
use super::codes::Code;
use super::figures::{Figures, with_given};
use super::timers::{Saved, StoredTimer, TimerRow, details_json};
use super::{NewEvent, Task, Tx, failure};
use crate::Result;
use crate::clock::Duration;
use crate::model::{NO_DUE, State, Timer, TimerId};

/// The engine looks for new work this often by itself; a timer due sooner must wake it.
const SOON: Duration = Duration::millis(100);

/// The columns of a row.
const WIDTH: usize = 19;
/// A statement opens every index anew, so new timers share one. This many do.
const ROWS_AT_ONCE: usize = 32;

/// `OR FAIL` spares a journal for the statement. Whoever fails is rolled back anyway.
fn insert_sql(rows: usize) -> String {
    let row = format!("({})", ["?"; WIDTH].join(","));
    format!("INSERT OR FAIL INTO timers VALUES {}", vec![row; rows].join(","))
}

static INSERT_ONE: LazyLock<String> = LazyLock::new(|| insert_sql(1));
static INSERT_MANY: LazyLock<String> = LazyLock::new(|| insert_sql(ROWS_AT_ONCE));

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
        let (many, rest) = timers.split_at_mut(timers.len() / ROWS_AT_ONCE * ROWS_AT_ONCE);
        let many = many.chunks_mut(ROWS_AT_ONCE).map(|rows| (&*INSERT_MANY, rows));
        for (sql, rows) in many.chain(rest.chunks_mut(1).map(|row| (&*INSERT_ONE, row))) {
            let mut statement = self.db.prepare_cached(sql)?;
            for (index, timer) in rows.iter_mut().enumerate() {
                let ids = self.bind(&mut statement, index * WIDTH, timer)?;
                timer.saved = Saved::of(timer, ids.setup);
            }
            statement.raw_execute()?;
            for timer in rows {
                self.count_saved(timer);
            }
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
                       WHERE id = ?1 AND +state = ?20 AND event = ?21";
            let mut statement = self.db.prepare_cached(sql)?;
            let ids = self.bind(&mut statement, 0, timer)?;
            statement.raw_bind_parameter(WIDTH + 1, saved.state.code())?;
            statement.raw_bind_parameter(WIDTH + 2, saved.last_event)?;
            failure::check_changed(statement.raw_execute()?, 1)?;
            ids.setup
        };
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
            timer.fingerprint = None;
        }
        Ok(timer.key.take())
    }

    pub fn rebind_record(&mut self, timer: &mut StoredTimer, record: String) -> Result<()> {
        self.update(1, "UPDATE timers SET record = ? WHERE id = ?", params![record, timer.id])?;
        timer.record = Some(record);
        Ok(())
    }

    /// Pins its plan, and gives the row that `View::unpack` reads back.
    pub(super) fn pack(&mut self, timer: Box<Timer>, fingerprint: Option<i64>) -> Result<TimerRow> {
        Ok(TimerRow {
            id: timer.id,
            state: timer.state.code(),
            due: timer.due.unwrap_or(NO_DUE).as_millis(),
            since: timer.since.as_millis(),
            event: timer.last_event,
            plan: self.pin_plan(with_given(&timer.spec, 0), &timer.setup)?.plan,
            run: timer.run,
            started: timer.started.as_millis(),
            figures: Figures::of(&timer),
            details: details_json(&timer)?,
            fingerprint,
            name: timer.name,
            key: timer.key,
            record: timer.record,
        })
    }

    /// Pins the timer's plan, and binds its columns to the parameters that follow the first `skipped`.
    fn bind(
        &mut self,
        statement: &mut Statement,
        skipped: usize,
        timer: &StoredTimer,
    ) -> Result<PlanIds> {
        let ids = self.pin_plan(with_given(&timer.spec, 0), &timer.setup)?;
        let Figures { given, date, whole, amount, calculated } = Figures::of(timer);
        let columns = params![
            timer.id,
            timer.state.code(),
            timer.due.unwrap_or(NO_DUE),
            timer.since,
            timer.last_event,
            ids.plan,
            timer.run,
            timer.name,
            timer.started,
            given,
            date,
            whole,
            amount,
            calculated,
            timer.key,
            timer.fingerprint,
            timer.record,
            details_json(timer)?,
            timer.details.series.first
        ];
        for (index, value) in columns.iter().enumerate() {
            statement.raw_bind_parameter(skipped + index + 1, value)?;
        }
        Ok(ids)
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
