//! Adds up one SLA's clocks as they are and as they would be, in constant memory.

use crate::clock::Timestamp;
use crate::engine::TriedClocks;
use crate::model::{
    ChangeKind, ClockStatus, ConfigPlan, LiveClockTotals, PeriodFigures, PlannedClock, PlannedSla,
    ReportFigure, SlaClock, StuckCause,
};

/// The most clocks that are listed of those breached at once, and of the others.
const MOST_CLOCKS: usize = 100;
const MOST_CAUSES: usize = 5;

pub struct SlaTally {
    pub planned: PlannedSla,
    from: Timestamp,
    to: Timestamp,
    now: Timestamp,
    listed_breaches: usize,
    listed_others: usize,
}

impl SlaTally {
    pub fn new(name: &str, change: ChangeKind, plan: &ConfigPlan, now: Timestamp) -> Self {
        let planned = PlannedSla {
            sla: name.to_owned(),
            change,
            to_migrate: 0,
            before: PeriodFigures::default(),
            after: PeriodFigures::default(),
            live: LiveClockTotals::default(),
            clocks: Vec::new(),
            stuck: 0,
            stuck_causes: Vec::new(),
        };
        let from = plan.from.unwrap_or(Timestamp::MIN);
        let to = plan.to.unwrap_or(Timestamp::MAX);
        Self { planned, from, to, now, listed_breaches: 0, listed_others: 0 }
    }

    /// Counts one record, whose clocks are `stored` and would be `tried`.
    pub fn add(&mut self, record: &str, stored: &[SlaClock], tried: &TriedClocks) {
        self.planned.to_migrate += stored.len() as u64;
        self.add_figures(stored, &tried.clocks);
        self.add_live(record, live_one(stored), live_one(&tried.clocks));
        for action in &tried.sends {
            *self.planned.live.sends.entry(action.clone()).or_default() += 1;
        }
        for clock in &tried.clocks {
            self.add_if_stuck(record, clock);
        }
    }

    pub fn add_unchanged(&mut self, stored: &[SlaClock]) {
        self.add_figures(stored, stored);
    }

    fn add_figures(&mut self, before: &[SlaClock], after: &[SlaClock]) {
        for clock in before {
            if let Some(figure) = self.figure(clock) {
                self.planned.before.add(figure);
            }
        }
        for clock in after {
            if let Some(figure) = self.figure(clock) {
                self.planned.after.add(figure);
            }
        }
    }

    /// The figure of the period's report in which the clock counts, if any.
    fn figure(&self, clock: &SlaClock) -> Option<ReportFigure> {
        let status = clock.status(self.now);
        if status == ClockStatus::Stuck {
            return (clock.started() < self.to).then_some(ReportFigure::Stuck);
        }
        let Some(ended) = clock.ended() else {
            let was_due = clock.figures.due.is_some_and(|due| due < self.to);
            let is_open_breach = status == ClockStatus::Breached && was_due;
            return is_open_breach.then_some(ReportFigure::OpenBreaches);
        };
        let figure = match status {
            ClockStatus::Cancelled => ReportFigure::Cancelled,
            ClockStatus::Breached => ReportFigure::Breached,
            _ => ReportFigure::Met,
        };
        (self.from..self.to).contains(&ended).then_some(figure)
    }

    fn add_live(&mut self, record: &str, before: Option<&SlaClock>, after: Option<&SlaClock>) {
        let totals = &mut self.planned.live;
        let Some(after) = after else {
            totals.ending += u64::from(before.is_some());
            return;
        };
        let old = before.and_then(|clock| clock.figures.due);
        let new = after.figures.due;
        let was_breached = before.is_some_and(|clock| clock.is_breached(self.now));
        let is_breached = after.is_breached(self.now);
        let breached_at_once = is_breached && !was_breached;
        totals.starting += u64::from(before.is_none());
        totals.moving += u64::from(before.is_some() && old != new);
        totals.breached_at_once += u64::from(breached_at_once);
        totals.no_longer_breached += u64::from(was_breached && !is_breached);

        let listed =
            if breached_at_once { &mut self.listed_breaches } else { &mut self.listed_others };
        if (old != new || breached_at_once) && *listed < MOST_CLOCKS {
            *listed += 1;
            let id = before.map(|clock| clock.id);
            let record = record.to_owned();
            self.planned.clocks.push(PlannedClock { id, record, old, new, breached_at_once });
        }
    }

    fn add_if_stuck(&mut self, record: &str, clock: &SlaClock) {
        let Some(fault) = &clock.fault else { return };
        self.planned.stuck += 1;
        let causes = &mut self.planned.stuck_causes;
        if let Some(known) = causes.iter_mut().find(|known| known.cause == fault.message) {
            known.clocks += 1;
        } else if causes.len() < MOST_CAUSES {
            let cause = fault.message.clone();
            causes.push(StuckCause { cause, clocks: 1, record: record.to_owned() });
        }
    }
}

/// A record has at most one live clock for an SLA.
fn live_one(clocks: &[SlaClock]) -> Option<&SlaClock> {
    clocks.iter().rfind(|clock| clock.ended().is_none())
}
