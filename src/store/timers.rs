//! Timers as they are read from their rows. `timer_writes.rs` writes them.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use const_format::formatcp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::codes::{Code, FINISHED};
use super::columns::{columns, sql_count};
use super::definitions::Plan;
use super::figures::{Figures, with_given};
use super::tx::array;
use super::{View, failure};
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Details, EventId, NO_DUE, RunId, Setup, Source, State, Timer, TimerId, TimerSpec,
};
use crate::{Error, ErrorKind, Result, text};

columns!(
    ID,
    STATE,
    DUE,
    SINCE,
    EVENT,
    PLAN,
    RUN,
    NAME,
    STARTED,
    GIVEN,
    DATE,
    WHOLE,
    AMOUNT,
    CALCULATED,
    KEY,
    FINGERPRINT,
    RECORD,
    DETAILS,
    SERIES
);
pub(super) const COLUMNS: &str = column::LIST;

/// A timer that a transaction may change and save.
#[derive(Debug)]
pub struct StoredTimer {
    /// It is boxed, because an import moves each timer many times.
    pub timer: Box<Timer>,
    /// A hash of the request that made it, if it has a key.
    pub fingerprint: Option<i64>,
    pub(super) saved: Saved,
    /// Why its row cannot be read. Its definition is then a blank, and its fault is this too.
    pub(super) damage: Option<Error>,
}

/// What a timer's row held when it was last read or written. The timer is counted under this setup
/// and state, and an update requires this state and event.
#[derive(Clone, Copy, Debug)]
pub(super) struct Saved {
    pub setup: i64,
    pub state: State,
    pub last_event: EventId,
}

impl Saved {
    pub fn of(timer: &Timer, setup: i64) -> Self {
        Self { setup, state: timer.state, last_event: timer.last_event }
    }
}

impl StoredTimer {
    /// Makes one that is yet to be inserted.
    pub fn new(timer: Box<Timer>, fingerprint: Option<i64>) -> Self {
        Self { saved: Saved::of(&timer, 0), timer, fingerprint, damage: None }
    }

    pub fn check_readable(&self) -> Result<()> {
        self.damage.clone().map_or(Ok(()), Err)
    }

    pub fn into_timer(self) -> Timer {
        *self.timer
    }
}

impl Deref for StoredTimer {
    type Target = Timer;

    fn deref(&self) -> &Timer {
        &self.timer
    }
}

impl DerefMut for StoredTimer {
    fn deref_mut(&mut self) -> &mut Timer {
        &mut self.timer
    }
}

/// A row of `timers`. An import is staged in this form too, so its fields are part of the store's
/// format.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct TimerRow {
    pub id: TimerId,
    pub state: i64,
    pub due: i64,
    pub since: i64,
    pub event: i64,
    pub plan: i64,
    pub run: Option<RunId>,
    pub name: String,
    pub started: i64,
    pub figures: Figures,
    pub key: Option<String>,
    pub fingerprint: Option<i64>,
    pub record: Option<String>,
    pub details: Option<String>,
    /// What is staged is never a later timer of a series.
    #[serde(skip)]
    pub series: Option<TimerId>,
}

fn read_row(row: &Row) -> Result<TimerRow> {
    // Text that cannot be read takes the place of the details, which marks the timer as damaged.
    let mut unreadable = None;
    let mut text = |column| {
        row.get(column).unwrap_or_else(|error| {
            unreadable = Some(error.to_string());
            None
        })
    };
    let key = text(column::KEY);
    let record = text(column::RECORD);
    let details = text(column::DETAILS);
    Ok(TimerRow {
        id: row.get(column::ID)?,
        state: row.get(column::STATE)?,
        due: row.get(column::DUE)?,
        since: row.get(column::SINCE)?,
        event: row.get(column::EVENT)?,
        plan: row.get(column::PLAN)?,
        run: row.get(column::RUN)?,
        name: row.get(column::NAME).unwrap_or_default(),
        started: row.get(column::STARTED)?,
        figures: Figures {
            given: row.get(column::GIVEN)?,
            date: row.get(column::DATE)?,
            whole: row.get(column::WHOLE)?,
            amount: row.get(column::AMOUNT)?,
            calculated: row.get(column::CALCULATED)?,
        },
        key,
        fingerprint: row.get(column::FINGERPRINT)?,
        record,
        details: unreadable.or(details),
        series: row.get(column::SERIES)?,
    })
}

impl View<'_> {
    /// Reads a row that begins with [`COLUMNS`].
    pub(super) fn read_timer(&self, row: &Row) -> Result<StoredTimer> {
        self.unpack(read_row(row)?)
    }

    pub(super) fn timer_row(&self, id: TimerId) -> Result<Option<TimerRow>> {
        self.first(formatcp!("SELECT {COLUMNS} FROM timers WHERE id = ?"), [id], read_row)
    }

    /// Makes a timer of a row. One whose definition or details cannot be read comes back as
    /// damaged.
    pub(super) fn unpack(&self, row: TimerRow) -> Result<StoredTimer> {
        let readable = self.plan(row.plan).and_then(|plan| {
            let details = row.details.as_deref().map(serde_json::from_str).transpose();
            Ok((plan, details.map_err(failure::bad_row)?.unwrap_or_default()))
        });
        let (plan, mut details, damage) = match readable {
            Ok((plan, details)) => (plan, details, None),
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Err(error) => {
                let error = error.within(text!("Timer {}:", "Timer {}:", row.id));
                let blank = Plan {
                    shape: TimerSpec::of(Source::Duration(Duration::ZERO)),
                    setup: Arc::new(Setup::new(None, Zone::GMT, None)),
                    setup_id: self.setup_of_plan(row.plan)?,
                };
                let details = Details { fault: Some(error.clone().into()), ..Details::default() };
                (Arc::new(blank), details, Some(error))
            }
        };
        details.series.first = row.series;
        let calculation = row.figures.calculation(&plan.shape, row.due);
        let due = Timestamp::from_millis(row.due);
        let timer = Box::new(Timer {
            id: row.id,
            name: row.name,
            state: State::from_code(row.state)?,
            started: Timestamp::from_millis(row.started),
            due: if due == NO_DUE { None } else { Some(due) },
            since: Timestamp::from_millis(row.since),
            key: row.key,
            record: row.record,
            run: row.run,
            spec: with_given(&plan.shape, row.figures.given.unwrap_or_default()),
            setup: plan.setup.clone(),
            calculation: if damage.is_some() { None } else { calculation },
            details,
            last_event: row.event,
        });
        let saved = Saved::of(&timer, plan.setup_id);
        Ok(StoredTimer { timer, fingerprint: row.fingerprint, saved, damage })
    }

    /// Gives the setup that timers with this plan are counted under, also if the plan is damaged or
    /// gone.
    pub(super) fn setup_of_plan(&self, plan: i64) -> Result<i64> {
        match self.plan(plan) {
            Ok(plan) => Ok(plan.setup_id),
            Err(_) => Ok(self.value("SELECT setup FROM plans WHERE id = ?", [plan])?.unwrap_or(0)),
        }
    }

    pub fn find_timer(&self, id: TimerId) -> Result<Option<StoredTimer>> {
        self.timer_row(id)?.map(|row| self.unpack(row)).transpose()
    }

    pub fn timer(&self, id: TimerId) -> Result<StoredTimer> {
        self.find_timer(id)?.ok_or_else(|| {
            Error::not_found(text!("There is no timer {id}.", "Es gibt keinen Timer {id}."))
        })
    }

    /// Lists the record's live timers whose definition `is_wanted` or cannot be read, oldest first.
    pub fn live_timers_on(
        &self,
        record: &str,
        mut is_wanted: impl FnMut(&TimerSpec) -> bool,
    ) -> Result<Vec<TimerId>> {
        const SQL: &str = formatcp!(
            "SELECT id, plan FROM timers INDEXED BY timers_by_record WHERE record = ? AND state < {FINISHED}"
        );
        let mut ids = Vec::new();
        self.each(SQL, [record], |row| {
            match self.plan(row.get(1)?) {
                Ok(plan) if !is_wanted(&plan.shape) => {}
                _ => ids.push(row.get(0)?),
            }
            Ok(true)
        })?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// Lists a run's live timers without reading the run, whose branches may be damaged.
    pub fn live_timers_of_run(&self, run: RunId) -> Result<Vec<TimerId>> {
        self.column(formatcp!("SELECT id FROM timers WHERE run = ? AND +state < {FINISHED}"), [run])
    }

    /// Lists those of `ids` that are live and in a run, each with its run.
    pub fn live_timers_in_runs(&self, ids: &[TimerId]) -> Result<Vec<(TimerId, RunId)>> {
        let sql = formatcp!(
            "SELECT id, run FROM timers WHERE id IN rarray(?) AND +state < {FINISHED} AND +run IS NOT NULL"
        );
        self.all(sql, [array(ids.iter().copied())], |row| Ok(row.try_into()?))
    }

    /// Gives the latest `limit` timers of a run, oldest first.
    pub fn timers_of_run(&self, run: RunId, limit: usize) -> Result<Vec<Timer>> {
        const SQL: &str =
            formatcp!("SELECT {COLUMNS} FROM timers WHERE run = ? ORDER BY id DESC LIMIT ?");
        let latest = self.all(SQL, [run, sql_count(limit)], |row| self.read_timer(row))?;
        Ok(latest.into_iter().rev().map(StoredTimer::into_timer).collect())
    }
}
