//! What a transaction adds to the running totals.

use std::collections::BTreeMap;

use crate::clock::{Duration, Timestamp};
use crate::model::{Activity, State};

/// Gives the number of the minute that holds `instant`, which is the key of the table `activity`.
pub fn minute_of(instant: Timestamp) -> i64 {
    instant.as_millis().div_euclid(60_000)
}

/// One transaction's changes to the totals.
#[derive(Clone, Default)]
pub struct Tally {
    /// The change in the number of timers, for each setup's id and state.
    pub timers: BTreeMap<(i64, State), i64>,
    pub activity: Activity,
}

impl Tally {
    pub fn count(&mut self, setup_and_state: (i64, State), change: i64) {
        *self.timers.entry(setup_and_state).or_default() += change;
    }

    /// Notes that a timer reached the state `to`, and how late it was if the engine fired it.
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
