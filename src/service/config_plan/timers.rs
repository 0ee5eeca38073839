//! The timers that `recalculate` would move under the new config.

use super::sends::{self, Sends};
use crate::Result;
use crate::clock::Timestamp;
use crate::due;
use crate::model::{Catalog, ConfigPlan, FailingTimer, PlannedTimer, Run, State, Timer};
use crate::service::Service;

impl Service {
    pub(super) fn plan_timers(
        &self,
        old: &Catalog,
        new: &Catalog,
        limit: usize,
        plan: &mut ConfigPlan,
    ) -> Result<()> {
        let now = self.now();
        let mut list = TimerList { plan, limit: limit as u64 };
        self.each_stale_timer(new, |view, timer| {
            match due::revised_due(&timer, new) {
                Some(Ok(due)) if timer.due != Some(due) => {
                    // A run that cannot be read takes no step, so it sends nothing.
                    let run = if due <= now { view.run_of(&timer).ok().flatten() } else { None };
                    let was_outdated = due::drift(&timer, old).is_some();
                    list.add_moving(planned(&timer, due, run.as_ref(), now), was_outdated);
                }
                Some(Err(error)) => {
                    let Timer { id, name, .. } = timer;
                    list.add_failing(FailingTimer { id, name, error: error.message });
                }
                _ => {}
            }
        })?;
        plan.timers.sort_by_key(|timer| timer.id);
        plan.failing_timers.sort_by_key(|timer| timer.id);
        Ok(())
    }
}

/// Describes the move of a timer to `new`. `run` is needed only if that time has passed.
pub fn planned(timer: &Timer, new: Timestamp, run: Option<&Run>, now: Timestamp) -> PlannedTimer {
    let fires_at_once = timer.state == State::Waiting && new <= now;
    let sends = if fires_at_once { sends::after_firing(timer, run) } else { Sends::default() };
    PlannedTimer {
        id: timer.id,
        name: timer.name.clone(),
        schedule: timer.setup.schedule_name().map(str::to_owned),
        run: timer.run,
        old: timer.due.unwrap_or(new),
        new,
        fires_at_once,
        sends: sends.certain,
        may_send: sends.possible,
    }
}

/// Counts every timer, and lists up to `limit` of each kind.
struct TimerList<'a> {
    plan: &'a mut ConfigPlan,
    limit: u64,
}

impl TimerList<'_> {
    fn add_moving(&mut self, timer: PlannedTimer, was_outdated: bool) {
        let totals = &mut self.plan.timer_totals;
        totals.moving += 1;
        totals.firing_at_once += u64::from(timer.fires_at_once);
        totals.outdated_already += u64::from(was_outdated);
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
            self.plan.timers.push(timer);
        }
    }

    fn add_failing(&mut self, timer: FailingTimer) {
        self.plan.timer_totals.failing += 1;
        if self.plan.timer_totals.failing <= self.limit {
            self.plan.failing_timers.push(timer);
        }
    }
}
