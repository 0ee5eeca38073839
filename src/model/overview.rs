//! What the store as a whole looks like.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{ClockId, DeliveryId, Hold, RunId, State, TimerId};
use crate::clock::{Duration, Timestamp};
use crate::text::Text;

/// The store's totals and its engine. Reading them is cheap at any size of store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct Summary {
    pub timers: StateCounts,
    /// Waiting timers whose schedule is closed now.
    pub off_hours: u64,
    /// Waiting timers more than a second past their due time, counted up to 10,000.
    pub overdue: u64,
    /// Entries of the stuck list, counted up to 10,000.
    pub stuck: u64,
    /// None while no engine runs.
    pub engine: Option<EngineInfo>,
    /// What keeps changes or deliveries from being made, apart from a missing engine.
    pub obstacles: Vec<Obstacle>,
    /// Operators' holds on actions.
    pub holds: Vec<Hold>,
}

impl Summary {
    /// Counts that need a search stop at this number.
    pub const MOST_COUNTED: usize = 10_000;
}

/// Something about the config or the engine that stops work in the whole store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Obstacle {
    /// The cause and the way out.
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub message: Text,
}

/// A config that a store took.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct ConfigVersion {
    /// Counts from 1.
    pub version: i64,
    pub at: Timestamp,
    pub actor: String,
    /// Null if a program gave it.
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct StateCounts {
    pub error: u64,
    pub executing: u64,
    pub waiting: u64,
    pub paused: u64,
    pub finished: u64,
    pub cancelled: u64,
}

impl StateCounts {
    pub fn of(mut self, state: State) -> u64 {
        *self.slot(state)
    }

    pub fn slot(&mut self, state: State) -> &mut u64 {
        match state {
            State::Error => &mut self.error,
            State::Executing => &mut self.executing,
            State::Waiting => &mut self.waiting,
            State::Paused => &mut self.paused,
            State::Finished => &mut self.finished,
            State::Cancelled => &mut self.cancelled,
        }
    }

    pub fn total(self) -> u64 {
        State::VARIANTS.iter().map(|state| self.of(*state)).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct EngineInfo {
    pub pid: u32,
    /// Such as `console` or `serve`.
    pub role: String,
    pub since: Timestamp,
}

/// What ended in one stretch of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct Activity {
    pub completed: u64,
    pub cancelled: u64,
    pub failed: u64,
    /// The greatest lateness of a firing.
    pub worst_late: Duration,
}

/// Something that needs an operator.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Stuck {
    pub name: String,
    /// Set when a delivery is what failed.
    pub delivery: Option<DeliveryId>,
    pub timer: Option<TimerId>,
    pub run: Option<RunId>,
    /// It is set when an SLA clock is what is stuck.
    pub clock: Option<ClockId>,
    pub since: Timestamp,
    /// One sentence.
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub cause: Text,
    /// What sets it going once its cause is mended. `advice` says what helps now.
    pub remedy: Remedy,
    pub advice: Advice,
    /// The same for all that are stuck at the same place for the same cause.
    pub cause_id: String,
    /// The cause without an age, an attempt's number or a record's key.
    #[serde(skip)]
    pub shared_cause: Text,
    pub workflow: Option<String>,
    pub step: Option<String>,
    pub action: Option<String>,
    pub sla: Option<String>,
    pub record: Option<String>,
}

/// What can work, given all that has changed since something got stuck.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Advice {
    pub remedy: Remedy,
    /// Why, and what follows. It is empty where the cause says enough.
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub message: Text,
    /// The field to set, if the failure names one.
    pub field: Option<String>,
    /// The pairs `OLD=NEW` that a migration needs, because steps seem to be renamed.
    pub map: Vec<String>,
    /// A skip must name one of these, because the step decides the route.
    pub outcomes: Vec<String>,
}

impl Advice {
    pub(crate) fn new(remedy: Remedy, message: Text) -> Self {
        Self { remedy, message, field: None, map: Vec::new(), outcomes: Vec::new() }
    }

    /// Adds a sentence to the message.
    pub(crate) fn and(self, sentence: &Text) -> Self {
        let message =
            if self.message.en.is_empty() { sentence.clone() } else { self.message.then(sentence) };
        Self { message, ..self }
    }
}

/// The action that mends what is stuck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum Remedy {
    RetryTimer,
    FireTimer,
    RetryDelivery,
    RetryRun,
    CancelRun,
    ChooseOutcome,
    EditRecord,
    EditConfig,
    CancelTimer,
    MigrateClock,
    MigrateRun,
    SkipStep,
    EditTimer,
    /// Mend the workflow in the config, and then migrate.
    EditWorkflow,
    /// Mend a schedule, relative duration or SLA in the config. Then retry, or migrate a clock.
    EditDefinition,
}

/// A timer that would move if it were recalculated with today's config and zone rules.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Drift {
    pub timer: TimerId,
    pub name: String,
    pub schedule: Option<String>,
    pub old: Timestamp,
    pub new: Timestamp,
}

/// One result of checking the store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Finding {
    /// Such as `integrity` or `holidays`.
    #[schema(value_type = String)]
    pub check: &'static str,
    pub verdict: Verdict,
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub message: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum Verdict {
    Ok,
    Warning,
    Failed,
}
