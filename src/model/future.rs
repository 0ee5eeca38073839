//! What a run will do if nothing changes.

use serde::Serialize;
use utoipa::ToSchema;

use super::RunId;
use crate::clock::Timestamp;
use crate::text::Text;

/// The course that a run takes from now on, if nobody acts and its record gets no change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct RunFuture {
    pub run: RunId,
    /// The next steps in their order, at most 20.
    pub steps: Vec<FutureStep>,
    /// How many further steps come before `end`, at the same instant as the last one listed.
    pub steps_left_out: usize,
    pub end: FutureEnd,
}

impl RunFuture {
    pub const MOST_STEPS: usize = 20;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct FutureStep {
    pub at: Timestamp,
    /// Null for what belongs to no step, such as a pause.
    pub step: Option<String>,
    /// The action that is sent.
    pub sends: Option<String>,
    /// That action is on hold, so its delivery only waits. JSON has this only if it is true.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pub held: bool,
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub text: Text,
}

/// How the preview ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct FutureEnd {
    pub kind: FutureEndKind,
    /// Null if the run is in that state already, or goes on.
    pub at: Option<Timestamp>,
    #[serde(serialize_with = "Text::english")]
    #[schema(value_type = String)]
    pub text: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FutureEndKind {
    Finished,
    Cancelled,
    /// No timer moves it on. It waits for a change of its record, or for an operator.
    Waiting,
    /// A step or a timer fails, and holds it.
    Stuck,
    /// It has more steps than the preview plays.
    Continues,
}
