//! What goes into an attempt, and what comes out of it.

use crate::calendar::format_duration;
use crate::clock::Duration;
use crate::model::Action;

/// How many bytes of output an attempt keeps.
pub const OUTPUT_LIMIT: usize = 2048;

/// What an action receives.
#[derive(Clone, Debug)]
pub struct Message {
    /// The delivery's id. It is the same in every attempt, so that a receiver can tell a repeat.
    pub delivery: String,
    pub json: String,
}

/// How an attempt ended.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub succeeded: bool,
    /// A few words on the ending, such as `exit 0` or `HTTP 503`.
    pub status: String,
    /// The start of what the command printed or the receiver answered, without secrets.
    pub output: String,
    /// How long the receiver asked us to stay away.
    pub retry_after: Option<Duration>,
}

impl Reply {
    pub fn failed(status: impl Into<String>) -> Self {
        Self { status: status.into(), ..Self::default() }
    }

    pub(super) fn timed_out(action: &Action) -> Self {
        Self::failed(format!("timed out after {}", format_duration(action.timeout)))
    }
}

/// Cuts an attempt's output to what is stored of it.
pub fn cut_to_limit(output: &str) -> String {
    output[..output.floor_char_boundary(OUTPUT_LIMIT)].trim().to_owned()
}
