//! A timer's states, and what an operator may do in each.

use super::named_enum;
use crate::calendar::DateInput;

named_enum! {
    /// In the order of the default list: problems first.
    State {
        Error = "error",
        Executing = "executing",
        Waiting = "waiting",
        Paused = "paused",
        Finished = "finished",
        Cancelled = "cancelled",
    }
}

named_enum! {
    TimerResult {
        Completed = "completed",
        Cancelled = "cancelled",
    }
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

named_enum! {
    /// What an operator does to a run.
    RunOperation {
        Cancel = "cancel",
        Pause = "pause",
        Resume = "resume",
        /// Tries its failed steps and timers again.
        Retry = "retry",
    }
}

named_enum! {
    /// What an operator does to a delivery that has not succeeded.
    DeliveryOperation {
        Retry = "retry",
        Skip = "skip",
    }
}
