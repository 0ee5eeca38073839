//! A workflow run, and how far it has come.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::joins::complete_join;
use super::{
    Branch, BranchStatus, Fault, FieldChange, FieldSet, Fields, LogLine, Pauses, Pinned, RunId,
    Step, Timer, TimerId, UNNAMED, Workflow, zone_in_force,
};
use crate::calendar::{Schedule, Zone};
use crate::clock::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum RunState {
    Running,
    Finished,
    Cancelled,
}

/// One run of a workflow. In JSON it is a [`RunJson`].
#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub state: RunState,
    /// The workflow as it was when the run started.
    pub workflow: Arc<Workflow>,
    pub pinned: Arc<Pinned>,
    pub schedule: Option<Arc<Schedule>>,
    pub zone: Option<Zone>,
    pub record: String,
    pub key: Option<String>,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// The instant at which its next step is taken: that of the last firing, change or act that
    /// moved it. So a run that is moved late takes the same course as one that is moved on time.
    pub clock: Timestamp,
    /// The record's fields whose change it must hear of.
    pub watched: FieldSet,
    /// Its conditions have a change to see. It takes no step until they have.
    pub needs_check: bool,
    /// How often it has been saved. An update that starts from an older copy fails.
    pub revision: i64,
    /// Its row cannot be read, and [`Run::fault`] says why. It can only be cancelled.
    pub is_damaged: bool,
    pub progress: RunProgress,
}

/// Where a run stands, and what it has gathered on the way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunProgress {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Branch>,
    /// The latest ending of each step, by its index.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub visits: BTreeMap<usize, Visit>,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub inputs: Fields,
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub scratchpad: Fields,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<LogLine>,
    #[serde(skip_serializing_if = "Pauses::is_empty")]
    pub pauses: Pauses,
    /// When a run with an earlier start was really created, or when an undo left it with lost time
    /// to make up. Its changes are dated no earlier.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// When the date field of each timer that counts from the run's start was last changed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub date_changes: BTreeMap<String, Timestamp>,
    /// The changes to the schedule and zone fields of those timers, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schedule_changes: Vec<ScheduleChange>,
    /// The series that has started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub series: Option<TimerId>,
    /// Steps taken since the run last waited for time to pass or for someone to act.
    #[serde(skip_serializing_if = "is_zero")]
    pub steps_without_waiting: u32,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(count: &u32) -> bool {
    *count == 0
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScheduleChange {
    pub at: Timestamp,
    pub changes: Vec<FieldChange>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub outcome: String,
    pub at: Timestamp,
    pub count: u32,
}

/// What a run can do without waiting for time to pass or for someone to act.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    /// Evaluate its conditions.
    Check,
    Step,
}

impl Run {
    pub fn name(&self) -> &str {
        &self.workflow.name
    }

    pub fn is_live(&self) -> bool {
        self.state == RunState::Running
    }

    pub fn is_paused(&self) -> bool {
        self.is_live() && self.progress.pauses.is_paused()
    }

    /// Whether its start lies ahead, so that it has entered no step.
    pub fn awaits_start(&self) -> bool {
        self.progress
            .branches
            .iter()
            .any(|branch| matches!(branch.status, BranchStatus::Starting(_)))
    }

    /// The timer that waits for its start, while that lies ahead.
    pub(crate) fn start_timer(&self) -> Option<TimerId> {
        self.progress.branches.iter().find_map(|branch| match branch.status {
            BranchStatus::Starting(timer) => Some(timer),
            _ => None,
        })
    }

    pub fn step_of(&self, branch: &Branch) -> Option<&Step> {
        self.workflow.steps.get(branch.step?)
    }

    /// Finds the index of the step that started a timer. An ended timer is known by its name.
    pub fn step_of_timer(&self, timer: &Timer) -> Option<usize> {
        let Some(branch) = self.branch_of(timer.id).map(|index| &self.progress.branches[index])
        else {
            let has_name =
                |step: &Step| [&step.name, &self.with_record(&step.name)].contains(&&timer.name);
            return self.workflow.steps.iter().position(has_name);
        };
        match branch.status {
            BranchStatus::Starting(_) => None,
            _ => branch.step.filter(|index| *index < self.workflow.steps.len()),
        }
    }

    /// Names it by its workflow, and by its record if users gave that a key.
    pub fn title(&self) -> String {
        if self.record.starts_with(UNNAMED) {
            return self.name().to_owned();
        }
        format!("{} · {}", self.name(), self.record)
    }

    /// Lists the manual steps at which it waits, each with the index of its branch.
    pub fn manual_steps(&self) -> impl Iterator<Item = (usize, &Step)> {
        let branches = self.progress.branches.iter().enumerate();
        let manual = branches.filter(|(_, branch)| branch.status == BranchStatus::Manual);
        manual.filter_map(|(index, branch)| Some((index, self.step_of(branch)?)))
    }

    /// The name of the branch's step. It is empty for a timer that was attached to the run.
    pub fn step_name(&self, branch: &Branch) -> &str {
        self.step_of(branch).map_or("", |step| &step.name)
    }

    /// `name`, followed by the key of its record if users gave it one.
    pub fn with_record(&self, name: &str) -> String {
        if self.record.starts_with(UNNAMED) {
            name.to_owned()
        } else {
            format!("{name} {}", self.record)
        }
    }

    /// The zone in force for its scripts.
    pub fn zone_in_force(&self) -> Zone {
        zone_in_force(self.zone, self.schedule.as_deref(), None)
    }

    /// The join step whose branches may go on, if there is one.
    pub(crate) fn complete_join(&self) -> Option<usize> {
        complete_join(&self.workflow, &self.progress.branches)
    }

    pub(crate) fn next_move(&self) -> Option<Move> {
        if !self.is_live() || self.branch_that_is(&BranchStatus::Queued).is_some() {
            return None;
        }
        if self.needs_check {
            return Some(Move::Check);
        }
        let can_go =
            |branch: &Branch| matches!(branch.status, BranchStatus::Ready | BranchStatus::Script);
        let has_step = self.progress.branches.iter().any(can_go) || self.complete_join().is_some();
        if has_step && !self.is_paused() { Some(Move::Step) } else { None }
    }

    /// Has its conditions evaluated again, if it has any.
    pub(crate) fn ask_for_check(&mut self) {
        let waits = |branch: &Branch| matches!(branch.status, BranchStatus::Condition { .. });
        let has_failed = self.progress.pauses.fault().is_some();
        self.needs_check |=
            self.workflow.has_guards() || has_failed || self.progress.branches.iter().any(waits);
    }

    /// Takes over what a script has left in the scratchpad, which its conditions may read.
    pub(crate) fn keep_scratchpad(&mut self, changed: Option<Fields>) {
        if let Some(scratchpad) = changed {
            self.progress.scratchpad = scratchpad;
            self.ask_for_check();
        }
    }

    pub(crate) fn check_readable(&self) -> crate::Result<()> {
        match self.progress.pauses.fault() {
            Some(fault) if self.is_damaged => {
                Err(crate::Error::new(crate::ErrorKind::Damaged, fault.message.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Time has passed or someone has acted, so what follows is no spinning loop.
    pub(crate) fn wake_at(&mut self, at: Timestamp) {
        self.clock = at;
        self.progress.steps_without_waiting = 0;
    }

    /// The live timers of its branches.
    pub fn timers(&self) -> Vec<TimerId> {
        self.progress.branches.iter().filter_map(Branch::timer).collect()
    }

    /// The index of the branch that waits on `timer`.
    pub fn branch_of(&self, timer: TimerId) -> Option<usize> {
        self.progress.branches.iter().position(|branch| branch.timer() == Some(timer))
    }

    /// The index of the first branch with this status.
    pub fn branch_that_is(&self, status: &BranchStatus) -> Option<usize> {
        self.progress.branches.iter().position(|branch| branch.status == *status)
    }

    /// The branch that has waited longest for a condition with no timeout, or for an operator.
    pub fn longest_idle(&self) -> Option<&Branch> {
        if self.is_paused() {
            return None;
        }
        let idle = self.progress.branches.iter().filter(|branch| {
            matches!(
                branch.status,
                BranchStatus::Condition { timeout: None } | BranchStatus::Manual
            )
        });
        idle.min_by_key(|branch| branch.since)
    }

    /// The first failure that holds it up, not counting its timers'.
    pub fn fault(&self) -> Option<&Fault> {
        if !self.is_live() {
            return None;
        }
        let of_step = self.progress.branches.iter().find_map(Branch::fault);
        self.progress.pauses.fault().or(of_step)
    }
}

#[derive(Serialize, ToSchema)]
#[schema(as = Run)]
pub struct RunJson<'a> {
    id: RunId,
    name: &'a str,
    state: RunState,
    paused: bool,
    record: &'a str,
    key: Option<&'a str>,
    schedule: Option<&'a str>,
    zone: Option<&'a str>,
    started: Timestamp,
    ended: Option<Timestamp>,
    error: Option<&'a str>,
    /// Where each live branch stands.
    at: Vec<BranchJson<'a>>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Branch)]
pub struct BranchJson<'a> {
    step: Option<&'a str>,
    status: &'a str,
    since: Timestamp,
    timer: Option<TimerId>,
}

impl Serialize for Run {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let at = self.progress.branches.iter().map(|branch| BranchJson {
            step: self.step_of(branch).map(|step| step.name.as_str()),
            status: branch.status.name(),
            since: branch.since,
            timer: branch.timer(),
        });
        RunJson {
            id: self.id,
            name: self.name(),
            state: self.state,
            paused: self.is_paused(),
            record: &self.record,
            key: self.key.as_deref(),
            schedule: self.schedule.as_deref().map(Schedule::name),
            zone: self.zone.map(Zone::name),
            started: self.started,
            ended: self.ended,
            error: self.fault().map(|fault| fault.message.en.as_str()),
            at: at.collect(),
        }
        .serialize(serializer)
    }
}
