//! Running totals: timers by setup and state, and endings by the minute.

use std::collections::BTreeMap;
use std::sync::Arc;

use const_format::formatcp;
use rusqlite::params;

use super::codes::{Code, FINISHED, WAITING};
use super::tx::sql_limit;
use super::{Tx, View};
use crate::clock::{Duration, Timestamp};
use crate::model::{Activity, Setup, State, StateCounts};
use crate::{ErrorKind, Result};

const MINUTE: i64 = 60_000;

/// One transaction's changes to the totals.
#[derive(Clone, Default)]
pub struct Tally {
    timers: BTreeMap<(i64, State), i64>,
    activity: Activity,
}

impl Tally {
    pub fn count(&mut self, setup_and_state: (i64, State), change: i64) {
        *self.timers.entry(setup_and_state).or_default() += change;
    }

    pub fn transition(&mut self, to: State, late: Option<Duration>) {
        match to {
            State::Finished => self.activity.completed += 1,
            State::Cancelled => self.activity.cancelled += 1,
            State::Error => self.activity.failed += 1,
            State::Executing | State::Waiting | State::Paused => {}
        }
        self.activity.worst_late = self.activity.worst_late.max(late.unwrap_or_default());
    }
}

/// How many timers in one state share a setup.
pub struct Usage {
    pub setup_id: i64,
    pub setup: Arc<Setup>,
    pub state: State,
    pub timers: u64,
}

impl Tx<'_> {
    pub(super) fn flush_tally(&mut self) -> Result<()> {
        let Tally { timers, activity } = std::mem::take(&mut self.tally);
        for ((setup, state), change) in timers.into_iter().filter(|(_, change)| *change != 0) {
            self.execute(
                "INSERT INTO counts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET timers = timers + excluded.timers",
                [setup, state.code(), change],
            )?;
        }
        if activity != Activity::default() {
            let [completed, cancelled, failed] =
                [activity.completed, activity.cancelled, activity.failed].map(u64::cast_signed);
            self.execute(
                "INSERT INTO activity VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                 SET completed = completed + ?2, cancelled = cancelled + ?3, failed = failed + ?4,
                     worst_late = max(worst_late, ?5)",
                [
                    self.now.as_millis().div_euclid(MINUTE),
                    completed,
                    cancelled,
                    failed,
                    activity.worst_late.as_millis(),
                ],
            )?;
        }
        Ok(())
    }
}

impl View<'_> {
    pub fn state_counts(&self) -> Result<StateCounts> {
        let mut counts = StateCounts::default();
        self.each("SELECT state, timers FROM counts", [], |row| {
            *counts.slot(State::from_code(row.get(0)?)?) += row.get::<_, i64>(1)?.unsigned_abs();
            Ok(true)
        })?;
        Ok(counts)
    }

    pub fn live_usage(&self) -> Result<Vec<Usage>> {
        const SQL: &str = formatcp!(
            "SELECT setup, state, timers FROM counts WHERE state < {FINISHED} AND timers > 0"
        );
        let mut usage = Vec::new();
        self.each(SQL, [], |row| {
            let (setup_id, state, timers): (i64, i64, i64) = row.try_into()?;
            let (state, timers) = (State::from_code(state)?, timers.unsigned_abs());
            match self.setup(setup_id) {
                Ok(setup) => usage.push(Usage { setup_id, setup, state, timers }),
                Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
                // Its timers are damaged, and say so themselves.
                Err(_) => {}
            }
            Ok(true)
        })?;
        Ok(usage)
    }

    /// Waiting timers whose schedule is closed at `now`.
    pub fn off_hours(&self, now: Timestamp) -> Result<Vec<Usage>> {
        let mut usage = self.live_usage()?;
        usage.retain(|it| it.state == State::Waiting && !it.setup.calendar.is_open(now));
        Ok(usage)
    }

    /// Waiting timers due in `from..to`, counted up to `limit`.
    pub fn count_due(&self, from: Timestamp, to: Timestamp, limit: usize) -> Result<u64> {
        self.count(
            formatcp!("SELECT count(*) FROM (SELECT 1 FROM timers WHERE state = {WAITING} AND due >= ? AND due < ? LIMIT ?)"),
            [from.as_millis(), to.as_millis(), sql_limit(limit)],
        )
    }

    /// The minutes that start in `from..to`; `from` counts for its whole minute.
    pub fn activity(&self, from: Timestamp, to: Timestamp) -> Result<Activity> {
        let sql =
            "SELECT total(completed), total(cancelled), total(failed), ifnull(max(worst_late), 0)
                   FROM activity WHERE minute >= ? AND minute < ?";
        let found = self.first(
            sql,
            params![from.as_millis().div_euclid(MINUTE), to.as_millis().div_euclid(MINUTE)],
            |row| {
                let (completed, cancelled, failed, late): (f64, f64, f64, i64) = row.try_into()?;
                Ok(Activity {
                    completed: completed as u64,
                    cancelled: cancelled as u64,
                    failed: failed as u64,
                    worst_late: Duration::millis(late),
                })
            },
        )?;
        Ok(found.unwrap_or_default())
    }
}
