//! What a run will do if nothing changes.

use crate::clock::Timestamp;
use crate::model::{FutureEndKind, RunFuture};
use crate::text::Language;
use crate::tr;

pub struct FutureRow {
    /// It is None for a step at the time of the one before, and where there is no time to give.
    pub at: Option<Timestamp>,
    pub text: String,
    /// Such as `sends chat`. It may be empty.
    pub sends: String,
    /// It is set on the last row.
    pub end: Option<FutureEndKind>,
}

pub fn future_title(language: Language) -> &'static str {
    language.pick("If nothing changes", "Wenn sich nichts ändert")
}

/// One row for each step, and a last one for how the run ends.
pub fn future_rows(future: &RunFuture, language: Language) -> Vec<FutureRow> {
    let mut last_time = None;
    let mut if_new = |at: Timestamp| (last_time.replace(at) != Some(at)).then_some(at);
    let mut rows = Vec::new();
    for step in &future.steps {
        let sends = step.sends.as_ref().map(|action| {
            if step.held {
                tr!(language, "queues {action} (on hold)", "reiht {action} ein (gesperrt)")
            } else {
                tr!(language, "sends {action}", "sendet {action}")
            }
        });
        rows.push(FutureRow {
            at: if_new(step.at),
            text: step.text.get(language).to_owned(),
            sends: sends.unwrap_or_default(),
            end: None,
        });
    }
    let more = future.steps_left_out;
    if more > 0 {
        let text = tr!(language, "… and {more} more", "… und {more} weitere");
        rows.push(FutureRow { at: None, text, sends: String::new(), end: None });
    }
    // The end always has its time, because a small pane leaves out the steps before it.
    let end = future.end.text.get(language);
    rows.push(FutureRow {
        at: future.end.at,
        text: tr!(language, "The run {end}", "Der Lauf {end}"),
        sends: String::new(),
        end: Some(future.end.kind),
    });
    rows
}
