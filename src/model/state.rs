//! A timer's states, and what an operator may do in each.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::calendar::DateInput;

/// In the order of the default list: problems first.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum TimerResult {
    Completed,
    Cancelled,
}

impl State {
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

/// What an operator does to a timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Cancel,
    Pause,
    Resume,
    Fire,
    /// A date without an offset is read in the timer's zone.
    Reschedule(DateInput),
    Retry,
    Recalculate,
}

impl Operation {
    pub fn applies_to(self, state: State) -> bool {
        match self {
            Self::Cancel | Self::Fire => !state.has_ended(),
            Self::Pause => state == State::Waiting,
            Self::Resume => state == State::Paused,
            Self::Reschedule(_) => matches!(state, State::Waiting | State::Paused | State::Error),
            Self::Retry => state == State::Error,
            Self::Recalculate => matches!(state, State::Waiting | State::Paused),
        }
    }
}

/// What an operator does to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum RunOperation {
    Cancel,
    Pause,
    Resume,
    /// Tries its failed steps and timers again.
    Retry,
}

/// What an operator does to a delivery that has not succeeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum DeliveryOperation {
    Retry,
    Skip,
}
