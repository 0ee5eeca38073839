//! Our own export of timers, read again.

use crate::model::{State, TimerRequest};

pub struct Exported;

impl Exported {
    /// Whether a row with these columns or keys is one.
    pub fn is_marked_by(has: impl Fn(&str) -> bool) -> bool {
        ["id", "name", "state", "result", "started", "due", "ended", "source"].into_iter().all(has)
    }

    /// A timer that fires when the exported one would. None unless that was waiting. Its record
    /// and its run stay behind, as the export holds neither.
    pub fn request<'a>(cell: impl Fn(&str) -> Option<&'a str>) -> Option<TimerRequest> {
        let owned = |key| cell(key).map(str::to_owned);
        (cell("state") == Some(State::Waiting.into_str())).then(|| TimerRequest {
            name: owned("name"),
            at: owned("due"),
            start: owned("started"),
            schedule: owned("schedule"),
            zone: owned("zone"),
            key: owned("key"),
            action: owned("action"),
            ..TimerRequest::default()
        })
    }
}
