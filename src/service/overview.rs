//! The store as a whole: totals, past and coming firings, and timers that would move.

use std::collections::BTreeMap;

use super::Service;
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::due;
use crate::model::{Activity, DeliveryState, Drift, Summary, Timer};
use crate::store::View;

/// Where counts that need a search stop.
const COUNTED: usize = 10_000;

fn stretches(
    from: Timestamp,
    each: Duration,
    count: usize,
) -> impl Iterator<Item = (Timestamp, Timestamp)> {
    std::iter::successors(Some(from), move |start| Some(*start + each))
        .map(move |start| (start, start + each))
        .take(count)
}

impl Service {
    pub fn summary(&self) -> Result<Summary> {
        self.core.store.check_in_place()?;
        let engine = self.engine();
        let facts = self.facts(engine.as_ref());
        self.read(|view| {
            let (timers, runs) = view.stuck(&facts, COUNTED)?;
            let stuck = (timers.len() + runs.len()) as u64
                + view.count_deliveries(DeliveryState::Failed)?;
            Ok(Summary {
                timers: view.state_counts()?,
                off_hours: view.off_hours(facts.now)?.iter().map(|usage| usage.timers).sum(),
                overdue: view.count_due(Timestamp::MIN, facts.overdue_mark(), COUNTED)?,
                stuck: stuck.min(COUNTED as u64),
                engine,
            })
        })
    }

    /// `count` stretches of length `each` (whole minutes) from `from`.
    pub fn activity(&self, from: Timestamp, each: Duration, count: usize) -> Result<Vec<Activity>> {
        self.read(|view| {
            stretches(from, each, count).map(|(from, to)| view.activity(from, to)).collect()
        })
    }

    /// How many waiting timers are due in each of `count` stretches of length `each` from `from`.
    pub fn forecast(&self, from: Timestamp, each: Duration, count: usize) -> Result<Vec<u64>> {
        self.read(|view| {
            stretches(from, each, count)
                .map(|(from, to)| view.count_due(from, to, usize::MAX))
                .collect()
        })
    }

    /// Live timers by the name of their schedule.
    pub fn schedule_usage(&self) -> Result<Vec<(String, u64)>> {
        let mut by_name: BTreeMap<String, u64> = BTreeMap::new();
        for usage in self.read(|view| view.live_usage())? {
            if let Some(name) = usage.setup.schedule_name() {
                *by_name.entry(name.to_owned()).or_default() += usage.timers;
            }
        }
        Ok(by_name.into_iter().collect())
    }

    /// How many timers would move, and the first `limit`. Instant while no definition has changed,
    /// a scan otherwise. The filter `is:outdated` selects them.
    pub fn drift(&self, limit: usize) -> Result<(u64, Vec<Drift>)> {
        let (mut count, mut first) = (0, Vec::new());
        self.read(|view| {
            self.each_drift(view, |drift| {
                count += 1;
                first.extend(Some(drift).filter(|_| count <= limit as u64));
            })
        })?;
        Ok((count, first))
    }

    /// Pure: for flagging the rows on screen.
    pub fn drift_of(&self, timer: &Timer) -> Option<Drift> {
        due::drift(timer, &self.catalog())
    }

    pub(super) fn each_drift(&self, view: View, mut visit: impl FnMut(Drift)) -> Result<()> {
        let catalog = self.catalog();
        let mut stale = view.live_usage()?;
        stale.retain(|usage| due::is_stale(&usage.setup, &catalog));
        if stale.is_empty() {
            return Ok(());
        }
        let setups = stale.into_iter().map(|usage| usage.setup_id).collect();
        view.each_timer_with_setup(setups, &self.facts(None), |timer| {
            due::drift(&timer, &catalog).into_iter().for_each(&mut visit)
        })
    }
}
