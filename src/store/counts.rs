//! Running totals: timers by setup and state, and endings by the minute.

use std::sync::Arc;

use const_format::formatcp;
use rusqlite::params;

use super::View;
use super::codes::{Code, FINISHED, WAITING};
use super::columns::sql_count;
use super::tally::minute_of;
use crate::clock::Timestamp;
use crate::model::{Activity, Setup, State, StateCounts};
use crate::{ErrorKind, Result};

/// How many timers in one state share a setup.
pub struct Usage {
    pub setup_id: i64,
    pub setup: Arc<Setup>,
    pub state: State,
    pub timers: u64,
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

    /// Counts the live timers for each setup and state.
    pub fn live_usage(&self) -> Result<Vec<Usage>> {
        const SQL: &str = formatcp!(
            "SELECT setup, state, timers FROM counts WHERE state < {FINISHED} AND timers > 0"
        );
        let mut usage = Vec::new();
        self.each(SQL, [], |row| {
            let (setup_id, state, timers): (i64, i64, i64) = row.try_into()?;
            let state = State::from_code(state)?;
            let timers = timers.unsigned_abs();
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

    /// Counts the waiting timers whose schedule is closed at `now`.
    pub fn off_hours(&self, now: Timestamp) -> Result<Vec<Usage>> {
        let mut usage = self.live_usage()?;
        usage.retain(|group| group.state == State::Waiting && !group.setup.calendar.is_open(now));
        Ok(usage)
    }

    /// Counts the waiting timers that are due in `from..to`, and stops at `limit`.
    pub fn count_due(&self, from: Timestamp, to: Timestamp, limit: usize) -> Result<u64> {
        self.count(
            formatcp!("SELECT count(*) FROM (SELECT 1 FROM timers WHERE state = {WAITING} AND due >= ? AND due < ? LIMIT ?)"),
            params![from, to, sql_count(limit)],
        )
    }

    /// Adds up the endings from the minute that holds `from` until the one that holds `to`.
    pub fn activity(&self, from: Timestamp, to: Timestamp) -> Result<Activity> {
        let sql =
            "SELECT ifnull(sum(completed), 0), ifnull(sum(cancelled), 0), ifnull(sum(failed), 0),
                       ifnull(max(worst_late), 0)
                   FROM activity WHERE minute >= ? AND minute < ?";
        let found = self.first(sql, [minute_of(from), minute_of(to)], |row| {
            let (completed, cancelled, failed, worst_late): (i64, i64, i64, _) = row.try_into()?;
            Ok(Activity {
                completed: completed.unsigned_abs(),
                cancelled: cancelled.unsigned_abs(),
                failed: failed.unsigned_abs(),
                worst_late,
            })
        })?;
        Ok(found.unwrap_or_default())
    }
}
