//! Which rows a list holds, and in what order.

use super::kind::ListKind;
use crate::calendar::Zone;
use crate::model::{Cursor, DeliveryState, Filter, Sort, SortKey, names};
use crate::text::Language;
use crate::{Error, Result, text};

/// A source says which rows to read for a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub kind: ListKind,
    pub text: String,
    pub filter: Filter,
    pub delivery_state: Option<DeliveryState>,
    /// Runs, events and deliveries go by id, newest first.
    pub sort: Sort,
}

impl Source {
    /// Returns the source of everything of a kind.
    pub fn all(kind: ListKind) -> Self {
        let sort = match kind {
            ListKind::Timers | ListKind::Clocks => Sort::by(SortKey::Due),
            _ => Sort { descending: kind.is_paged(), ..Sort::by(SortKey::Id) },
        };
        Self { kind, text: String::new(), filter: Filter::default(), delivery_state: None, sort }
    }

    pub fn filtered(&self, text: &str, zone: Zone) -> Result<Self> {
        let text = text.trim();
        let mut source = Self { text: text.to_owned(), sort: self.sort, ..Self::all(self.kind) };
        if let Some(subject) = self.kind.subject() {
            source.filter = Filter::parse(text, subject, zone)?;
        } else if self.kind == ListKind::Deliveries && !text.is_empty() {
            let name = text.strip_prefix("state:").unwrap_or(text);
            let Ok(state) = name.parse() else {
                return Err(Error::unknown(
                    &text!("state", "Status"),
                    name,
                    names::<DeliveryState>(),
                ));
            };
            source.delivery_state = Some(state);
        }
        Ok(source)
    }

    pub fn is_default(&self) -> bool {
        self.text == self.kind.default_filter()
    }

    pub fn precedes(&self, one: &Cursor, other: &Cursor) -> bool {
        if self.sort.descending { one > other } else { one < other }
    }
}

pub fn sort_label(key: SortKey, language: Language) -> &'static str {
    match key {
        SortKey::Due => language.pick("fire time", "Fälligkeit"),
        SortKey::Id => language.pick("id", "ID"),
        SortKey::Name => language.pick("name", "Name"),
        SortKey::State => language.pick("state", "Status"),
        SortKey::Started => language.pick("start", "Start"),
        SortKey::Left => language.pick("work left", "Restzeit"),
        SortKey::Progress => language.pick("progress", "Fortschritt"),
    }
}
