//! Which rows a list holds, and in what order.

use super::kind::ListKind;
use crate::calendar::Zone;
use crate::model::{Cursor, DeliveryState, Filter, Order, OrderKey, Term, Test, names};
use crate::text::Language;
use crate::{Error, Result, text};

/// A source says which rows to read for a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub kind: ListKind,
    pub text: String,
    /// This is what the text says, and that rows are in the chosen group.
    pub filter: Filter,
    pub group: Option<Group>,
    pub delivery_state: Option<DeliveryState>,
    /// Events and deliveries go by id, newest first.
    pub order: Order,
}

/// The rows are counted by a field of their records.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub path: String,
    /// Only the rows with this value are listed. Without one, all are.
    pub value: Option<String>,
}

impl Source {
    /// Returns the source of everything of a kind.
    pub fn all(kind: ListKind) -> Self {
        let order = match kind.viewed() {
            Some(_) => Order::by(OrderKey::Due),
            None => Order { descending: kind.is_paged(), ..Order::by(OrderKey::Id) },
        };
        let filter = Filter::default();
        Self { kind, text: String::new(), filter, group: None, delivery_state: None, order }
    }

    pub fn filtered(&self, text: &str, zone: Zone) -> Result<Self> {
        let text = text.trim();
        let mut source =
            Self { text: text.to_owned(), order: self.order.clone(), ..Self::all(self.kind) };
        if let Some(subject) = self.kind.subject() {
            source.filter = Filter::parse(text, subject, zone)?;
        } else if self.kind == ListKind::Records {
            source.filter = Filter::parse_for_records(text)?;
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
        Ok(source.grouped(self.group.clone()))
    }

    pub fn grouped(&self, group: Option<Group>) -> Self {
        let mut filter = self.filter_of_all_groups();
        if let Some(Group { path, value: Some(value) }) = &group {
            let test = Test::Field(path.clone(), vec![value.clone()]);
            filter.terms.push(Term { negated: false, test });
        }
        Self { filter, group, ..self.clone() }
    }

    pub fn filter_of_all_groups(&self) -> Filter {
        let mut filter = self.filter.clone();
        if self.group.as_ref().is_some_and(|group| group.value.is_some()) {
            filter.terms.pop();
        }
        filter
    }

    /// Gives the text without its term `is:live`, if it has one.
    pub fn without_live(&self) -> Option<String> {
        let live = format!(" {} ", self.kind.default_filter());
        let text = format!(" {} ", self.text);
        let (before, after) = text.split_once(&live).filter(|_| self.kind.hides_ended())?;
        Some(format!("{before} {after}").trim().to_owned())
    }

    pub fn is_default(&self) -> bool {
        self.text == self.kind.default_filter()
    }

    pub fn precedes(&self, one: &Cursor, other: &Cursor) -> bool {
        if self.order.descending { one > other } else { one < other }
    }
}

pub fn order_label(key: &OrderKey, kind: ListKind, language: Language) -> String {
    let label = match (key, kind) {
        (OrderKey::Field(path), _) => return format!(".{path}"),
        (OrderKey::Due, ListKind::Runs) => language.pick("next move", "Fälligkeit"),
        (OrderKey::Due, ListKind::Clocks) => language.pick("due time", "Fälligkeit"),
        (OrderKey::Due, _) => language.pick("fire time", "Fälligkeit"),
        (OrderKey::Id, _) => language.pick("id", "ID"),
        (OrderKey::Name, ListKind::Runs) => language.pick("workflow", "Workflow"),
        (OrderKey::Name, ListKind::Clocks) => "SLA",
        (OrderKey::Name, _) => language.pick("name", "Name"),
        (OrderKey::State, _) => language.pick("state", "Status"),
        (OrderKey::Started, _) => language.pick("start", "Start"),
        (OrderKey::Left, _) => language.pick("work left", "Restzeit"),
        (OrderKey::Progress, ListKind::Clocks) => language.pick("share used", "Verbrauch"),
        (OrderKey::Progress, _) => language.pick("progress", "Fortschritt"),
        (OrderKey::Record, _) => language.pick("record", "Datensatz"),
    };
    label.to_owned()
}
