//! An operator's act: one operation as it was carried out, on however many targets.

use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use super::{DeliveryId, DeliveryState, OperationSpec, RunId, TargetKind, Verb};
use crate::clock::Timestamp;
use crate::text::Language;

pub type ActId = i64;

/// What an operator did. The command line and HTTP call it an operation.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = Operation)]
pub struct Act {
    pub id: ActId,
    pub at: Timestamp,
    pub actor: String,
    pub reason: Option<String>,
    /// Such as `cancel`.
    pub verb: String,
    /// `timer`, `run`, `delivery` or `clock`.
    #[serde(serialize_with = "by_name")]
    #[schema(value_type = String)]
    pub target: TargetKind,
    /// How many targets it changed.
    pub count: usize,
    /// Whether it is of a kind that can be undone.
    pub reversible: bool,
    /// For how many of its targets it has been undone.
    pub undone: usize,
    /// When the latest of those was undone.
    pub undone_at: Option<Timestamp>,
    pub undone_by: Option<String>,
    /// Runs with a higher id were started after it.
    #[serde(skip)]
    pub(crate) last_run: RunId,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn by_name<S: Serializer>(kind: &TargetKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.noun(1, Language::English))
}

impl Act {
    /// The verb of ending a manual step, which has no row in the table of operations.
    pub const CHOOSE: &str = "choose";

    /// Such as `3 timers cancelled`.
    pub fn summary(&self, language: Language) -> String {
        let done = match OperationSpec::find(self.target, &self.verb) {
            Some(spec) => spec.verb.done.get(language),
            None if self.verb == Self::CHOOSE => language.pick("decided", "entschieden"),
            None => &self.verb,
        };
        format!("{} {} {done}", self.count, self.target.noun(self.count, language))
    }

    pub fn is_cancel(&self) -> bool {
        self.verb == Verb::CANCEL.name
    }
}

impl OperationSpec {
    /// Whether `undo` can reverse it. An operation that is not named here cannot be undone.
    pub fn is_reversible(&self) -> bool {
        const VERBS: [Verb; 5] =
            [Verb::CANCEL, Verb::PAUSE, Verb::RESUME, Verb::RESCHEDULE, Verb::RECALCULATE];
        match self.kind() {
            TargetKind::Timer => VERBS.contains(self.verb) || *self.verb == Verb::SKIP,
            TargetKind::Run => VERBS.contains(self.verb),
            TargetKind::Delivery | TargetKind::Clock => false,
        }
    }
}

/// A delivery for one of an act's timers or runs that was queued, tried or skipped after that act.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct DeliverySince {
    pub id: DeliveryId,
    pub action: String,
    pub state: DeliveryState,
}
