//! The timers that `recalculate` would move under the new config.

use super::sends::{self, Sends};
use crate::clock::Timestamp;
use crate::model::{Catalog, FailingTimer, PlannedTimer, Recalculation, Run, State, Timer};
use crate::service::Service;
use crate::store::View;
use crate::{Result, engine};

impl Service {
    pub(super) fn plan_timers(
        &self,
        old: &Catalog,
        new: &Catalog,
        limit: usize,
    ) -> Result<Recalculation> {
        let mut tally = TimerTally::new(new, self.now(), limit);
        let mut outdated_already = 0;
        self.each_stale_timer(new, |view, timer| {
            let run = view.run_of(&timer)?;
            let Some(due) = engine::revised_due(&view, &timer, run.as_ref(), new)? else {
                return Ok(());
            };
            let moves = due.as_ref().is_ok_and(|due| timer.due != Some(*due));
            outdated_already += u64::from(moves && engine::drift(&view, &timer, old)?.is_some());
            tally.add(view, &timer, run.as_ref(), due)
        })?;
        let mut found = tally.finish();
        found.timer_totals.outdated_already = outdated_already;
        Ok(found)
    }
}

/// Counts every timer, and lists up to `limit` of each kind.
pub struct TimerTally<'a> {
    catalog: &'a Catalog,
    found: Recalculation,
    now: Timestamp,
    limit: u64,
}

impl<'a> TimerTally<'a> {
    pub fn new(catalog: &'a Catalog, now: Timestamp, limit: usize) -> Self {
        Self { catalog, found: Recalculation::default(), now, limit: limit as u64 }
    }

    /// `due` is what a recalculation would give the timer.
    pub fn add(
        &mut self,
        view: View,
        timer: &Timer,
        run: Option<&Run>,
        due: Result<Timestamp>,
    ) -> Result<()> {
        match (timer.due, due) {
            (Some(old), Ok(new)) if old != new => {
                self.add_moving(self.planned(view, timer, run, old, new)?);
            }
            (_, Ok(_)) => {}
            (_, Err(error)) => {
                self.found.timer_totals.failing += 1;
                if self.found.timer_totals.failing <= self.limit {
                    let (id, name) = (timer.id, timer.name.clone());
                    self.found.failing_timers.push(FailingTimer { id, name, error: error.message });
                }
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Recalculation {
        self.found.timers.sort_by_key(|timer| timer.id);
        self.found.failing_timers.sort_by_key(|timer| timer.id);
        self.found
    }

    fn planned(
        &self,
        view: View,
        timer: &Timer,
        run: Option<&Run>,
        old: Timestamp,
        new: Timestamp,
    ) -> Result<PlannedTimer> {
        let mut firings = 0;
        if timer.state == State::Waiting && new <= self.now {
            firings = engine::firings_once_recalculated(&view, timer, self.catalog, self.now)?;
        }
        let sends = match timer.spec.series() {
            _ if firings == 0 => Sends::default(),
            Some(series) => {
                let last_run = timer.details.series.run.map(|id| view.find_run(id)).transpose()?;
                let is_busy = last_run.flatten().is_some_and(|run| run.is_live());
                let name = series.workflow.as_ref().filter(|_| !is_busy);
                let workflow = name.and_then(|name| self.catalog.workflows.get(name));
                sends::after_series(timer, firings, workflow.map(AsRef::as_ref))
            }
            None => sends::after_firing(timer, run),
        };
        Ok(PlannedTimer {
            id: timer.id,
            name: timer.name.clone(),
            schedule: timer.setup.schedule_name().map(str::to_owned),
            run: timer.run,
            old,
            new,
            fires_at_once: firings > 0,
            sends: sends.certain,
            may_send: sends.possible,
        })
    }

    fn add_moving(&mut self, timer: PlannedTimer) {
        let totals = &mut self.found.timer_totals;
        totals.moving += 1;
        totals.firing_at_once += u64::from(timer.fires_at_once);
        for action in &timer.sends {
            *totals.sends.entry(action.clone()).or_default() += 1;
        }
        for action in &timer.may_send {
            *totals.may_send.entry(action.clone()).or_default() += 1;
        }
        let of_its_kind = if timer.fires_at_once {
            totals.firing_at_once
        } else {
            totals.moving - totals.firing_at_once
        };
        if of_its_kind <= self.limit {
            self.found.timers.push(timer);
        }
    }
}
