//! The store as a whole: totals, past and coming firings, and timers that would move.

mod record;

use std::collections::BTreeMap;

use super::Service;
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Activity, Catalog, DeliveryState, Drift, Summary, Timer};
use crate::store::View;
use crate::{due, engine};

const MOST_COUNTED: usize = Summary::MOST_COUNTED;

/// Gives the start and the end of `count` stretches of time, one after the other.
pub(super) fn stretches(
    from: Timestamp,
    each: Duration,
    count: usize,
) -> impl Iterator<Item = (Timestamp, Timestamp)> {
    std::iter::successors(Some(from), move |start| Some(*start + each))
        .map(move |start| (start, start + each))
        .take(count)
}

impl Service {
    /// Counts the timers by state, tells what is overdue or stuck, and names the engine. The counts
    /// of what is overdue or stuck stop at 10,000.
    pub fn summary(&self) -> Result<Summary> {
        self.core.store.check_in_place()?;
        let engine = self.engine();
        let context = self.context(engine.as_ref());
        self.read(|view| {
            let (timers, runs) = view.stuck(&context, MOST_COUNTED)?;
            let stuck = (timers.len()
                + runs.len()
                + view.stuck_clocks(MOST_COUNTED)?.len()
                + self.missing_actions(&view)?.len()) as u64
                + view.count_deliveries(DeliveryState::Failed)?;
            Ok(Summary {
                timers: view.state_counts()?,
                off_hours: view.off_hours(context.now)?.iter().map(|usage| usage.timers).sum(),
                overdue: view.count_due(Timestamp::MIN, context.overdue_mark(), MOST_COUNTED)?,
                stuck: stuck.min(MOST_COUNTED as u64),
                engine,
                obstacles: self.obstacles(&view)?,
                holds: view.holds()?,
            })
        })
    }

    /// Counts the timers that ended in each of `count` stretches of length `each`, starting at
    /// `from`. Endings are counted by the minute, so `each` should be whole minutes.
    pub fn activity(&self, from: Timestamp, each: Duration, count: usize) -> Result<Vec<Activity>> {
        self.read(|view| {
            stretches(from, each, count).map(|(from, to)| view.activity(from, to)).collect()
        })
    }

    /// Counts the live timers by the name of their schedule.
    pub fn schedule_usage(&self) -> Result<Vec<(String, u64)>> {
        let mut by_name: BTreeMap<String, u64> = BTreeMap::new();
        for usage in self.read(|view| view.live_usage())? {
            if let Some(name) = usage.setup.schedule_name() {
                *by_name.entry(name.to_owned()).or_default() += usage.timers;
            }
        }
        Ok(by_name.into_iter().collect())
    }

    /// Counts the timers that would move under today's definitions, and lists the first `limit`. It
    /// scans the timers only if a definition has changed. The filter `is:outdated` selects the same
    /// timers.
    pub fn drift(&self, limit: usize) -> Result<(u64, Vec<Drift>)> {
        let mut count = 0;
        let mut first = Vec::new();
        self.each_drift(|drift| {
            count += 1;
            if first.len() < limit {
                first.push(drift);
            }
        })?;
        Ok((count, first))
    }

    /// Tells how this timer would move under today's definitions, if it would.
    pub fn drift_of(&self, timer: &Timer) -> Option<Drift> {
        let catalog = self.catalog();
        if timer.details.revision.is_none() {
            return due::drift(timer, &catalog);
        }
        self.read(|view| engine::drift(&view, timer, &catalog)).ok()?
    }

    pub(super) fn each_drift(&self, mut visit: impl FnMut(Drift)) -> Result<()> {
        let catalog = self.catalog();
        self.each_stale_timer(&catalog, |view, timer| {
            if let Some(drift) = engine::drift(&view, &timer, &catalog)? {
                visit(drift);
            }
            Ok(())
        })
    }

    /// Visits the timers that have new options, or whose definitions may differ from `catalog`'s.
    pub(super) fn each_stale_timer(
        &self,
        catalog: &Catalog,
        mut visit: impl FnMut(View, Timer) -> Result<()>,
    ) -> Result<()> {
        let context = self.context(None);
        self.read(|view| {
            for id in view.revised_timers()? {
                visit(view, view.timer(id)?.into_timer())?;
            }
            let mut stale = Vec::new();
            for usage in view.live_usage()? {
                let specs = view.shapes_with_setup(usage.setup_id)?;
                if specs.iter().any(|spec| due::is_stale(spec, &usage.setup, catalog)) {
                    stale.push(usage.setup_id);
                }
            }
            if stale.is_empty() {
                return Ok(());
            }
            let mut visited = Ok(());
            view.each_timer_with_setup(stale, &context, |timer| {
                if visited.is_ok() && timer.details.revision.is_none() {
                    visited = visit(view, timer);
                }
            })?;
            visited
        })
    }
}
