//! A workflow run and the place that it has reached.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Fault, Fields, LogLine, Pause, RunId, Step, TimerId, UNNAMED, Workflow, named_enum,
    zone_in_force,
};
use crate::calendar::{Schedule, Zone};
use crate::clock::Timestamp;

named_enum! {
    RunState {
        Running = "running",
        Finished = "finished",
        Cancelled = "cancelled",
    }
}

/// In JSON it is a [`RunJson`].
#[derive(Clone, Debug)]
pub struct Run {
    pub id: RunId,
    pub state: RunState,
    /// As it was when the run started.
    pub workflow: Arc<Workflow>,
    pub schedule: Option<Arc<Schedule>>,
    pub zone: Option<Zone>,
    pub record: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// Counts its changes, so that a script's result is dropped if the run moved meanwhile.
    pub revision: i64,
    pub place: Place,
}

/// Everything about a run that changes as it goes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    pub branches: Vec<Branch>,
    /// The latest ending of each step, by its index.
    pub visits: BTreeMap<usize, Visit>,
    pub inputs: Fields,
    pub scratchpad: Fields,
    pub log: Vec<LogLine>,
    /// The last one is open while the run is paused.
    pub pauses: Vec<Pause>,
    /// Whether `pause_when` held when it was last checked.
    pub on_hold: bool,
    pub paused_by_operator: bool,
    /// The record changed and the conditions have not seen it yet. Its timers hold until they have.
    pub unchecked: bool,
    /// When the conditions last had something new to see. A pause that they cause starts or ends there.
    pub changed: Option<Timestamp>,
    /// A failure of `pause_when` or `cancel_when`. It pauses the run.
    pub fault: Option<Fault>,
    /// When each field that a timer counting from the run's start reads was last changed.
    pub field_changes: BTreeMap<String, Timestamp>,
    /// Steps taken since the run last waited for time to pass or for someone to act.
    pub spins: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// None for a timer that was attached to the run.
    pub step: Option<usize>,
    pub status: BranchStatus,
    pub since: Timestamp,
    /// The timer that the step waits on.
    pub timer: Option<TimerId>,
    /// The timer that fired last on the way here; an action reports it.
    pub fired: Option<TimerId>,
    /// How the step before ended; scripts see it as `activity.result`.
    pub previous: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BranchStatus {
    /// About to enter its step.
    Ready,
    Timer,
    Condition,
    Script,
    Manual,
    Join,
    Failed(Fault),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub outcome: String,
    pub at: Timestamp,
    pub count: u32,
}

impl Branch {
    pub fn ready(step: Option<usize>, since: Timestamp) -> Self {
        Self { step, status: BranchStatus::Ready, since, timer: None, fired: None, previous: None }
    }
}

impl BranchStatus {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Timer => "timer",
            Self::Condition => "condition",
            Self::Script => "script",
            Self::Manual => "manual",
            Self::Join => "join",
            Self::Failed(_) => "failed",
        }
    }
}

impl Run {
    pub fn name(&self) -> &str {
        &self.workflow.name
    }

    pub fn is_paused(&self) -> bool {
        self.state == RunState::Running && Pause::open(&self.place.pauses).is_some()
    }

    pub fn step_of(&self, branch: &Branch) -> Option<&Step> {
        self.workflow.steps.get(branch.step?)
    }

    /// Empty for an attached timer.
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
        zone_in_force(self.zone, self.schedule.as_deref())
    }

    /// The branch that has waited longest for a condition with no timeout, or for an operator.
    pub fn longest_idle(&self) -> Option<&Branch> {
        let idle = self.place.branches.iter().filter(|branch| {
            matches!(branch.status, BranchStatus::Condition | BranchStatus::Manual)
                && branch.timer.is_none()
        });
        idle.min_by_key(|branch| branch.since).filter(|_| !self.is_paused())
    }

    /// The first branch whose script is to be run now.
    pub fn next_script(&self) -> Option<usize> {
        let scripted = |branch: &Branch| branch.status == BranchStatus::Script;
        self.place.branches.iter().position(scripted).filter(|_| !self.is_paused())
    }

    /// The first failure that holds it up, not counting its timers'.
    pub fn fault(&self) -> Option<&Fault> {
        let of_step = self.place.branches.iter().find_map(|branch| match &branch.status {
            BranchStatus::Failed(fault) => Some(fault),
            _ => None,
        });
        self.place.fault.as_ref().or(of_step)
    }
}

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = Run)]
pub struct RunJson<'a> {
    id: RunId,
    name: &'a str,
    state: RunState,
    paused: bool,
    record: &'a str,
    schedule: Option<&'a str>,
    zone: Option<&'a str>,
    started: Timestamp,
    ended: Option<Timestamp>,
    error: Option<&'a str>,
    /// Where each live branch stands.
    at: Vec<BranchJson<'a>>,
}

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = Branch)]
pub struct BranchJson<'a> {
    step: Option<&'a str>,
    status: &'a str,
    since: Timestamp,
    timer: Option<TimerId>,
}

impl Serialize for Run {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let at = self.place.branches.iter().map(|branch| BranchJson {
            step: self.step_of(branch).map(|step| step.name.as_str()),
            status: branch.status.name(),
            since: branch.since,
            timer: branch.timer,
        });
        RunJson {
            id: self.id,
            name: self.name(),
            state: self.state,
            paused: self.is_paused(),
            record: &self.record,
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
