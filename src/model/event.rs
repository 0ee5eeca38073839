//! The audit trail.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{EventId, RunId, State, TimerId};
use crate::clock::{Duration, Timestamp};
use crate::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum EventKind {
    /// A timer changed state.
    Transition,
    /// A timer's due time changed, and its state did not.
    Moved,
    /// A series passed over occurrences, or started no run.
    Skipped,
    /// An operator changed a timer's options.
    Edited,
    RecordChanged,
    RecordDeleted,
    /// The store took a config.
    ConfigApplied,
    RunStarted,
    RunPaused,
    RunResumed,
    RunRetried,
    RunMigrated,
    /// An operator sent a branch to another step.
    RunMoved,
    RunFinished,
    RunCancelled,
    /// A run that had ended is live again, because an operation was undone.
    RunRestored,
    /// A step that is not a timer ended.
    Step,
    StepFailed,
    StepSkipped,
    Delivered,
    DeliveryFailed,
    DeliveryRetried,
    DeliverySkipped,
    /// An operator held one action or all.
    ActionHeld,
    ActionReleased,
    ClockStarted,
    ClockPaused,
    ClockResumed,
    /// An SLA clock stopped in time.
    ClockMet,
    /// An SLA clock stopped too late.
    ClockMissed,
    ClockCancelled,
    /// An SLA clock got stuck.
    ClockFailed,
    ClockMigrated,
    ClockRemoved,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Event {
    /// Rises by one with each event, in the order of commits.
    pub id: EventId,
    pub at: Timestamp,
    pub kind: EventKind,
    pub timer: Option<TimerId>,
    pub run: Option<RunId>,
    /// Null when the timer was created, and in events that are not transitions.
    pub from: Option<State>,
    pub to: Option<State>,
    #[schema(value_type = String)]
    pub actor: Arc<str>,
    /// The operator's words, or the engine's account of what happened.
    #[serde(serialize_with = "in_english")]
    #[schema(value_type = Option<String>)]
    pub reason: Option<Arc<Text>>,
    /// The timer's due time after the event.
    pub due: Option<Timestamp>,
    /// Seconds after the due time, when the engine fired it.
    pub late: Option<Duration>,
}

#[expect(clippy::ref_option, reason = "serde passes a reference to the field")]
fn in_english<S: Serializer>(text: &Option<Arc<Text>>, serializer: S) -> Result<S::Ok, S::Error> {
    text.as_ref().map(|text| &text.en).serialize(serializer)
}
