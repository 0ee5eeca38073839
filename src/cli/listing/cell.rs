//! One cell of a list. People read it in a table, and programs in CSV.

use serde::Serialize;
use serde_json::Value;

use crate::cli::output::or_dash;
use crate::cli::style::Style;
use crate::clock::Timestamp;
use crate::model::{UNNAMED, value_text};
use crate::{tr, views};

pub enum Cell {
    Empty,
    /// It is the same for people and for programs.
    Plain(Value),
    Instant(Timestamp),
    /// People get the words, and programs the value.
    Worded(String, Value),
}

impl Cell {
    pub fn plain(value: impl Into<Value>) -> Self {
        Self::Plain(value.into())
    }

    pub fn instant(at: Option<Timestamp>) -> Self {
        at.map_or(Self::Empty, Self::Instant)
    }

    pub fn worded(words: impl Into<String>, value: impl Serialize) -> Self {
        Self::Worded(words.into(), serde_json::json!(value))
    }

    /// The time until `due`, which programs get in seconds.
    pub fn countdown(due: Option<Timestamp>, now: Timestamp, style: Style) -> Self {
        match due {
            Some(due) if due >= now => Self::worded(views::time_span(due - now), due - now),
            Some(due) => Self::worded(tr!(style.language, "overdue", "überfällig"), due - now),
            None => Self::Empty,
        }
    }

    /// The key of a record that was made for one timer or run tells people nothing.
    pub fn record(key: Option<&str>) -> Self {
        match key {
            Some(key) if key.starts_with(UNNAMED) => Self::worded("-", key),
            key => Self::plain(key),
        }
    }

    pub fn into_text(self, style: Style) -> String {
        let text = match self {
            Self::Empty => None,
            Self::Plain(Value::String(text)) | Self::Worded(text, _) => Some(text),
            Self::Plain(value) => Some(value_text(&value)),
            Self::Instant(at) => Some(style.stamp(at)),
        };
        or_dash(text.filter(|text| !text.is_empty()))
    }

    pub fn into_value(self) -> Value {
        match self {
            Self::Empty => Value::Null,
            Self::Plain(value) | Self::Worded(_, value) => value,
            Self::Instant(at) => at.to_string().into(),
        }
    }
}
