//! What a record's timeline is made of. No read gives more than its limit.

use crate::Result;
use crate::model::{Delivery, Event, Run, RunId, RunState, SlaClock, State, Timer, TimerId};
use crate::service::Service;

impl Service {
    /// Gives a record's timers in one state, each with its latest events, oldest first. They are the
    /// live timers that come first, or the latest ended ones.
    pub(crate) fn timers_of_record(
        &self,
        key: &str,
        state: State,
        most_timers: usize,
        most_events: usize,
    ) -> Result<Vec<(Timer, Vec<Event>)>> {
        self.read(|view| {
            let mut timers = Vec::new();
            for timer in view.timers_of_record(key, state, most_timers)? {
                let events = view.history(&timer, most_events)?;
                timers.push((timer, events));
            }
            Ok(timers)
        })
    }

    /// Gives a record's latest runs in one state, newest first.
    pub(crate) fn runs_of_record(
        &self,
        key: &str,
        state: RunState,
        limit: usize,
    ) -> Result<Vec<Run>> {
        self.read(|view| view.runs_of_record(key, state, limit))
    }

    /// Gives a record's latest clock of each SLA, and then its earlier ones, newest first.
    pub(crate) fn clocks_of_record(&self, key: &str, limit: usize) -> Result<Vec<SlaClock>> {
        self.read(|view| view.clocks_of_record(key, limit))
    }

    /// Gives the latest deliveries of these timers and runs, newest first.
    pub(crate) fn deliveries_of_all(
        &self,
        timers: &[TimerId],
        runs: &[RunId],
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        self.read(|view| view.deliveries_of_all(timers, runs, limit))
    }
}
