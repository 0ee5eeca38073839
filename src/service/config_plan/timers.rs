//! The timers that `recalculate` would move under the new config.

use super::sends::{self, Sends};
use crate::clock::Timestamp;
use crate::model::{Catalog, FailingTimer, PlannedTimer, Recalculation, Run, State, Timer};
use crate::service::Service;
use crate::{Result, engine};

impl Service {
    pub(super) fn plan_timers(
        &self,
        old: &Catalog,
        new: &Catalog,
        limit: usize,
    ) -> Result<Recalculation> {
        let mut tally = TimerTally::new(self.now(), limit);
        let mut outdated_already = 0;
        self.each_stale_timer(new, |view, timer| {
            let run = view.run_of(&timer)?;
            let Some(due) = engine::revised_due(&view, &timer, run.as_ref(), new)? else {
                return Ok(());
            };
            let moves = due.as_ref().is_ok_and(|due| timer.due != Some(*due));
            outdated_already += u64::from(moves && engine::drift(&view, &timer, old)?.is_some());
            tally.add(&timer, run.as_ref(), due);
            Ok(())
        })?;
        let mut found = tally.finish();
        found.timer_totals.outdated_already = outdated_already;
        Ok(found)
    }
}

/// Counts every timer, and lists up to `limit` of each kind.
pub struct TimerTally {
    found: Recalculation,
    now: Timestamp,
    limit: u64,
}

impl TimerTally {
    pub fn new(now: Timestamp, limit: usize) -> Self {
        Self { found: Recalculation::default(), now, limit: limit as u64 }
    }

    /// `due` is what a recalculation would give the timer.
    pub fn add(&mut self, timer: &Timer, run: Option<&Run>, due: Result<Timestamp>) {
        match (timer.due, due) {
            (Some(old), Ok(new)) if old != new => {
                self.add_moving(self.planned(timer, run, old, new));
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
    }

    pub fn finish(mut self) -> Recalculation {
        self.found.timers.sort_by_key(|timer| timer.id);
        self.found.failing_timers.sort_by_key(|timer| timer.id);
        self.found
    }

    fn planned(
        &self,
        timer: &Timer,
        run: Option<&Run>,
        old: Timestamp,
        new: Timestamp,
    ) -> PlannedTimer {
        let fires_at_once = timer.state == State::Waiting && new <= self.now;
        let sends = if fires_at_once { sends::after_firing(timer, run) } else { Sends::default() };
        PlannedTimer {
            id: timer.id,
            name: timer.name.clone(),
            schedule: timer.setup.schedule_name().map(str::to_owned),
            run: timer.run,
            old,
            new,
            fires_at_once,
            sends: sends.certain,
            may_send: sends.possible,
        }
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
