//! A timer's states.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

/// Where a timer stands. The variants are in the order of the default list, which has problems first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum State {
    Error,
    Executing,
    Waiting,
    Paused,
    Finished,
    Cancelled,
}

/// How a timer ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum TimerResult {
    Completed,
    Cancelled,
}

impl State {
    /// The states of a timer that has not ended.
    pub const LIVE: &[Self] = &[Self::Error, Self::Executing, Self::Waiting, Self::Paused];

    pub fn result(self) -> Option<TimerResult> {
        match self {
            Self::Finished => Some(TimerResult::Completed),
            Self::Cancelled => Some(TimerResult::Cancelled),
            _ => None,
        }
    }

    pub fn has_ended(self) -> bool {
        self.result().is_some()
    }
}
