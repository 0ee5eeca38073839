//! Our own export of timers, read again.

use crate::Result;
use crate::model::{State, TimerOption, TimerRequest};

/// Whether a row is from an export. `has` tells whether it has a column or key.
pub fn is_export(has: impl Fn(&str) -> bool) -> bool {
    ["id", "name", "state", "result", "started", "due", "ended", "source"].into_iter().all(has)
}

/// The request for a timer that fires when the exported one would, and repeats as it does, or None if that one was not
/// waiting. Its record and its run stay behind, because the export holds neither.
pub fn request<'a>(cell: impl Fn(&str) -> Option<&'a str>) -> Result<Option<TimerRequest>> {
    if cell("state") != Some(State::Waiting.into_str()) {
        return Ok(None);
    }
    let mut request = TimerRequest::default();
    for option in TimerOption::all() {
        if let Some(text) = option.row().export_column.and_then(&cell) {
            request.put(option, text)?;
        }
    }
    if let Some(options) = cell("repeats") {
        request.at = None;
        request.put_options(options)?;
    }
    Ok(Some(request))
}
