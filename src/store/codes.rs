//! The numbers that stand for states in the store. A number never changes its meaning.

use strum::VariantArray;

use super::failure;
use crate::Result;
use crate::model::{ClockState, DeliveryState, Move, RunState, State};

// Timers. They rise in the order of the default list, which the index on state and due time gives.
pub const ERROR: i64 = 0;
pub const EXECUTING: i64 = 1;
pub const WAITING: i64 = 2;
pub const PAUSED: i64 = 3;
/// Every state below this one is live.
pub const FINISHED: i64 = 4;
pub const CANCELLED: i64 = 5;

// Runs.
pub const RUNNING: i64 = 0;
pub const RUN_FINISHED: i64 = 1;
pub const RUN_CANCELLED: i64 = 2;

// What a run does next. Of two runs, the lower goes first.
pub const NO_MOVE: i64 = 0;
pub const CHECK: i64 = 1;
pub const STEP: i64 = 2;

// Deliveries.
pub const PENDING: i64 = 0;
pub const DELIVERED: i64 = 1;
pub const FAILED: i64 = 2;
pub const SKIPPED: i64 = 3;

/// A value that is stored as a number.
pub const CLOCK_RUNNING: i64 = 0;
pub const CLOCK_PAUSED: i64 = 1;
/// A clock in a state below this one is live.
pub const CLOCK_STOPPED: i64 = 2;
pub const CLOCK_CANCELLED: i64 = 3;

pub trait Code: Copy + 'static {
    const VALUES: &[Self];

    fn code(self) -> i64;

    fn from_code(code: i64) -> Result<Self> {
        let found = Self::VALUES.iter().copied().find(|value| value.code() == code);
        found.ok_or_else(|| failure::bad_row(format_args!("unknown state {code}")))
    }
}

impl Code for State {
    const VALUES: &[Self] = Self::VARIANTS;

    fn code(self) -> i64 {
        match self {
            Self::Error => ERROR,
            Self::Executing => EXECUTING,
            Self::Waiting => WAITING,
            Self::Paused => PAUSED,
            Self::Finished => FINISHED,
            Self::Cancelled => CANCELLED,
        }
    }
}

impl Code for RunState {
    const VALUES: &[Self] = Self::VARIANTS;

    fn code(self) -> i64 {
        match self {
            Self::Running => RUNNING,
            Self::Finished => RUN_FINISHED,
            Self::Cancelled => RUN_CANCELLED,
        }
    }
}

impl Code for Option<Move> {
    const VALUES: &[Self] = &[None, Some(Move::Check), Some(Move::Step)];

    fn code(self) -> i64 {
        match self {
            None => NO_MOVE,
            Some(Move::Check) => CHECK,
            Some(Move::Step) => STEP,
        }
    }
}

impl Code for DeliveryState {
    const VALUES: &[Self] = Self::VARIANTS;

    fn code(self) -> i64 {
        match self {
            Self::Pending => PENDING,
            Self::Delivered => DELIVERED,
            Self::Failed => FAILED,
            Self::Skipped => SKIPPED,
        }
    }
}

impl Code for ClockState {
    const VALUES: &[Self] = Self::VARIANTS;

    fn code(self) -> i64 {
        match self {
            Self::Running => CLOCK_RUNNING,
            Self::Paused => CLOCK_PAUSED,
            Self::Stopped => CLOCK_STOPPED,
            Self::Cancelled => CLOCK_CANCELLED,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A cursor holds a state's position in the list, and is compared with its code.
    #[test]
    fn a_timers_code_is_its_states_position_in_the_default_list() {
        assert!(State::VARIANTS.iter().all(|state| state.code() == *state as i64));
    }
}
