//! Rows about records, events and deliveries.

use super::holds::hold_origin;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{Delivery, DeliveryState, Event, Fields, RunId, TimerId, value_text};
use crate::text::Language;
use crate::{tr, words};

/// A label and its value, which may have several lines.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub label: String,
    pub value: String,
}

impl Row {
    pub fn new(label: impl Into<String>, value: impl Into<String>) -> Self {
        Self { label: label.into(), value: value.into() }
    }

    /// The rows that have a value.
    pub fn with_values<'a, V: Into<String>>(
        rows: impl IntoIterator<Item = (&'a str, Option<V>)>,
    ) -> Vec<Self> {
        rows.into_iter().filter_map(|(label, value)| Some(Self::new(label, value?))).collect()
    }
}

/// One row for each field, labelled with its dotted path.
pub fn field_rows(fields: &Fields) -> impl Iterator<Item = Row> {
    fields.leaves().into_iter().map(|(path, value)| Row::new(path, value_text(value)))
}

/// One line of a history, without its time and actor, which need no wording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventRow {
    /// Such as `#42` or `run 7`. An event about the whole store has none.
    pub subject: Option<String>,
    /// Such as `waiting → finished`.
    pub what: String,
    /// Such as `completed, 12 ms after due`. It may be empty.
    pub detail: String,
}

/// Names the timer that something is about, or else its run: `#42` or `run 7`.
pub fn subject(timer: Option<TimerId>, run: Option<RunId>, language: Language) -> Option<String> {
    match (timer, run) {
        (Some(timer), _) => Some(format!("#{timer}")),
        (None, Some(run)) => Some(tr!(language, "run {run}", "Lauf {run}")),
        (None, None) => None,
    }
}

pub fn event_row(event: &Event, zone: Zone, language: Language) -> EventRow {
    let subject = subject(event.timer, event.run, language);
    let (what, detail) = words::event(event, zone, language);
    EventRow { subject, what, detail }
}

pub fn delivery_state(state: DeliveryState, language: Language) -> &'static str {
    let german = match state {
        DeliveryState::Pending => "ausstehend",
        DeliveryState::Delivered => "zugestellt",
        DeliveryState::Failed => "fehlgeschlagen",
        DeliveryState::Skipped => "übersprungen",
    };
    language.pick(state.into_str(), german)
}

/// Such as `next attempt 16:05`, with the time as `show_time` puts it. Empty if none is planned.
/// A held delivery names its hold instead.
pub fn delivery_next_attempt(
    delivery: &Delivery,
    show_time: impl Fn(Timestamp) -> String,
    language: Language,
) -> String {
    if let Some(hold) = &delivery.hold {
        let origin = hold_origin(hold, show_time, language);
        return tr!(language, "on hold {origin}", "gesperrt {origin}");
    }
    match delivery.next_attempt {
        Some(at) => tr!(language, "next attempt {}", "nächster Versuch {}", show_time(at)),
        None => String::new(),
    }
}
