//! What another config would change in a store.

use std::collections::BTreeMap;

use chrono::{Months, NaiveDate, NaiveTime};
use serde::Serialize;
use utoipa::ToSchema;

use super::{ChangeKind, ClockId, ConfigVersion, DefinitionChange, ReportFigure, RunId, TimerId};
use crate::calendar::{Cycle, Zone};
use crate::clock::Timestamp;
use crate::text::Text;

/// What to plan for. Build it with `..PlanRequest::default()`, since it gains fields.
#[derive(Clone, Debug, PartialEq)]
pub struct PlanRequest {
    /// The period of the attainment runs from this instant. With neither `from` nor `to`, it is the
    /// last whole calendar quarter.
    pub from: Option<Timestamp>,
    /// The period runs up to this instant and does not include it.
    pub to: Option<Timestamp>,
    /// The zone whose calendar the quarter follows.
    pub zone: Zone,
    /// The most timers and runs to list of each kind. The counts are always whole.
    pub limit: usize,
}

impl Default for PlanRequest {
    fn default() -> Self {
        Self { from: None, to: None, zone: Zone::GMT, limit: 100 }
    }
}

impl PlanRequest {
    pub(crate) fn period(&self, now: Timestamp) -> (Option<Timestamp>, Option<Timestamp>) {
        if self.from.is_some() || self.to.is_some() {
            return (self.from, self.to);
        }
        let today = self.zone.local(now).date();
        let (this_quarter, _) = Cycle::Quarter.around(today);
        let midnight = |date: NaiveDate| self.zone.instant(date.and_time(NaiveTime::MIN));
        (Some(midnight(this_quarter - Months::new(3))), Some(midnight(this_quarter)))
    }
}

/// What a config would change against the one in force.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct ConfigPlan {
    /// The config that it is compared with. Null stands for the built-in defaults.
    pub in_force: Option<ConfigVersion>,
    pub definitions: Vec<DefinitionChange>,
    /// Live work that would lack a definition, and likely slips in the config.
    #[serde(serialize_with = "each_in_english")]
    #[schema(value_type = Vec<String>)]
    pub warnings: Vec<Text>,
    /// What `recalculate` would do while no run has migrated.
    #[serde(flatten)]
    pub recalculation: Recalculation,
    /// The live runs that would be outdated.
    pub runs: Vec<PlannedRun>,
    pub run_totals: RunTotals,
    /// What it would do to those timers for which the migration of their run makes a difference.
    pub after_migration: Recalculation,
    /// Each SLA that is new, or that would count otherwise.
    pub slas: Vec<PlannedSla>,
    /// The start of the period that the SLAs' figures are for.
    pub from: Option<Timestamp>,
    /// Its end, which is not included.
    pub to: Option<Timestamp>,
    /// If it is set, pruning has cut into the period: history before it may be missing.
    pub pruned_before: Option<Timestamp>,
    /// What brings all this about, in order. Each follows `waitdeck --config FILE`.
    pub commands: Vec<String>,
}

fn each_in_english<S: serde::Serializer>(texts: &[Text], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(texts.iter().map(|text| &text.en))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Recalculation {
    /// The timers that would move.
    pub timers: Vec<PlannedTimer>,
    /// The timers for which the config gives no due time. They keep the one that they have.
    pub failing_timers: Vec<FailingTimer>,
    pub timer_totals: TimerTotals,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct PlannedTimer {
    pub id: TimerId,
    pub name: String,
    pub schedule: Option<String>,
    pub run: Option<RunId>,
    /// Its due time. For a paused timer, both times leave out the present pause.
    pub old: Timestamp,
    pub new: Timestamp,
    pub fires_at_once: bool,
    /// The actions that it would deliver at once: its own, and those of the steps right after it.
    pub sends: Vec<String>,
    /// Those that its run would deliver at once if a script, condition or join leads there.
    pub may_send: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct FailingTimer {
    pub id: TimerId,
    pub name: String,
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub error: Text,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct TimerTotals {
    /// All that would move, those that would fire at once included.
    pub moving: u64,
    pub firing_at_once: u64,
    /// Of those that would move, how many are outdated under the config in force too.
    pub outdated_already: u64,
    pub failing: u64,
    /// How many deliveries of each action would follow at once.
    pub sends: BTreeMap<String, u64>,
    pub may_send: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct PlannedRun {
    pub id: RunId,
    pub workflow: String,
    pub record: String,
    pub can_migrate: bool,
    /// Why it cannot.
    #[serde(serialize_with = "english_if_any")]
    #[schema(value_type = Option<String>)]
    pub cause: Option<Text>,
    /// Its waiting timers that `recalculate` would move once it has migrated.
    pub timers: Vec<TimerId>,
}

#[expect(clippy::ref_option, reason = "serde passes a reference")]
fn english_if_any<S: serde::Serializer>(
    text: &Option<Text>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    text.as_ref().map(|text| &text.en).serialize(serializer)
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct RunTotals {
    pub outdated: u64,
    pub can_migrate: u64,
    pub cannot_migrate: u64,
    /// Of those that can migrate, how many have a failure that the migration tries again.
    pub retried: u64,
    pub at_once: MigrationEffects,
    /// The outdated runs by their workflow and by what keeps them from migrating. Those that can
    /// migrate come last.
    pub groups: Vec<RunGroup>,
}

/// What the runs would do as soon as they migrate. It is found by migrating copies of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct MigrationEffects {
    pub finished: u64,
    pub cancelled: u64,
    /// How many would be stuck on a failure, be it the same or a new one.
    pub failing: u64,
    /// The failure of the first of those.
    #[serde(serialize_with = "english_if_any")]
    #[schema(value_type = Option<String>)]
    pub failure: Option<Text>,
    /// How many deliveries of each action would follow.
    pub sends: BTreeMap<String, u64>,
    /// How many runs can migrate and were not tried, and so are not in these figures.
    pub untried: u64,
}

impl MigrationEffects {
    /// Whether all runs were tried, and none would end, fail or send.
    pub fn is_quiet(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct RunGroup {
    pub workflow: String,
    /// Null for the runs that can migrate.
    #[serde(serialize_with = "english_if_any")]
    #[schema(value_type = Option<String>)]
    pub cause: Option<Text>,
    /// The pairs `OLD=NEW` with which they could migrate, if their steps seem to be renamed.
    pub map: Vec<String>,
    pub runs: u64,
    /// The lowest ids among them.
    pub first: Vec<RunId>,
}

/// An SLA's figures as they are, and as they would be with all of its clocks migrated.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct PlannedSla {
    pub sla: String,
    pub change: ChangeKind,
    /// How many clocks it has now, live or ended. Only `sla migrate` changes these.
    pub to_migrate: u64,
    pub before: PeriodFigures,
    pub after: PeriodFigures,
    pub live: LiveClockTotals,
    /// The first live clocks that would change, up to 100 of those breached at once and 100 others.
    pub clocks: Vec<PlannedClock>,
    /// How many clocks of any period would be stuck, such as on a condition that throws.
    pub stuck: u64,
    /// The first five causes of that.
    pub stuck_causes: Vec<StuckCause>,
}

/// The figures that `report` gives for the period.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct PeriodFigures {
    pub met: u64,
    pub breached: u64,
    /// From 0 to 1. It is null if no clock stopped in the period.
    pub attainment: Option<f64>,
    pub open_breaches: u64,
    pub cancelled: u64,
    pub stuck: u64,
}

impl PeriodFigures {
    pub(crate) fn add(&mut self, figure: ReportFigure) {
        match figure {
            ReportFigure::Met => self.met += 1,
            ReportFigure::Breached => self.breached += 1,
            ReportFigure::OpenBreaches => self.open_breaches += 1,
            ReportFigure::Cancelled => self.cancelled += 1,
            ReportFigure::Stuck => self.stuck += 1,
        }
        let stopped = self.met + self.breached;
        self.attainment = (stopped > 0).then(|| self.met as f64 / stopped as f64);
    }
}

/// What would become of the clocks that are live now, or would be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct LiveClockTotals {
    /// They stay live, with another due time.
    pub moving: u64,
    /// They would be live and breached, and are not breached now. New clocks count too.
    pub breached_at_once: u64,
    pub no_longer_breached: u64,
    /// Records that have no live clock, and would have one.
    pub starting: u64,
    /// Records that have a live clock, and would have none.
    pub ending: u64,
    /// How many alerts each action would deliver at once on `sla migrate`.
    pub sends: BTreeMap<String, u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct PlannedClock {
    /// Null for a clock that does not exist yet.
    pub id: Option<ClockId>,
    pub record: String,
    /// Its due time. Null while it is paused in time, stuck, or not there.
    pub old: Option<Timestamp>,
    pub new: Option<Timestamp>,
    pub breached_at_once: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct StuckCause {
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub cause: Text,
    pub clocks: u64,
    /// The record of the first of them.
    pub record: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_period_is_the_last_whole_quarter_in_the_zone() {
        let zone = Zone::parse("Europe/Berlin").unwrap();
        let period = |now: &str| {
            let request = PlanRequest { zone, ..PlanRequest::default() };
            let (from, to) = request.period(now.parse().unwrap());
            [from, to].map(|instant| instant.unwrap().to_string())
        };
        let last_of_2026 = ["2026-09-30T22:00:00Z", "2026-12-31T23:00:00Z"];
        assert_eq!(period("2026-12-31T23:00:00Z"), last_of_2026);
        assert_eq!(period("2027-03-31T21:59:59Z"), last_of_2026);
        assert_eq!(
            period("2027-05-31T12:00:00Z"),
            ["2026-12-31T23:00:00Z", "2027-03-31T22:00:00Z"]
        );
    }
}
