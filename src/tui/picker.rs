//! A list to choose from, narrowed by typing.

use super::command::Command;
use super::entry::Entry;
use super::form::{Choice, Field};
use super::report::Period;
use crate::model::{HoldScope, RunId, SortKey};

#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    Command(Command),
    Sort(SortKey),
    Period(Period),
    /// The report is grouped by this as well, or no longer.
    Group(String),
    Text(Field, String),
    Choice(Field, Choice),
    Hold(HoldScope),
    Release(HoldScope),
    Outcome {
        run: RunId,
        step: String,
        outcome: String,
    },
    /// A branch of the field tree is shown, but cannot be chosen.
    Nothing,
}

#[derive(Clone, Debug)]
pub struct Offer {
    pub label: String,
    pub note: String,
    /// The offer is a record's field, and its value has the type that is asked for.
    pub fits: bool,
    pub pick: Pick,
}

impl Offer {
    pub fn new(label: impl Into<String>, note: impl Into<String>, pick: Pick) -> Self {
        Self { label: label.into(), note: note.into(), fits: false, pick }
    }

    /// A lower rank is a better match. An offer that does not match has none.
    fn rank(&self, typed: &str) -> Option<u8> {
        let value = match &self.pick {
            Pick::Text(_, value) => value.as_str(),
            Pick::Command(command) => command.name(),
            _ => "",
        };
        let names = [self.label.to_lowercase(), value.to_lowercase()];
        let all = format!("{} {} {}", names[0], names[1], self.note.to_lowercase());
        let holds_every_word =
            |text: &str| typed.split_whitespace().all(|word| text.contains(word));
        if !typed.is_empty() && names.iter().any(|name| name == typed) {
            Some(0)
        } else if names.iter().any(|name| name.starts_with(typed)) {
            Some(1)
        } else if names.iter().any(|name| holds_every_word(name)) {
            Some(2)
        } else {
            holds_every_word(&all).then_some(3)
        }
    }
}

#[derive(Clone, Debug)]
pub struct Picker {
    pub title: String,
    pub entry: Entry,
    pub offers: Vec<Offer>,
    /// The cursor is an index into the matches.
    pub cursor: usize,
    /// The choice goes into this field of the form.
    pub field: Option<Field>,
}

impl Picker {
    pub fn new(title: impl Into<String>, offers: Vec<Offer>, current: Option<&Pick>) -> Self {
        let cursor = offers.iter().position(|offer| Some(&offer.pick) == current);
        let cursor = cursor.or_else(|| offers.iter().position(|offer| offer.fits)).unwrap_or(0);
        Self { title: title.into(), entry: Entry::default(), offers, cursor, field: None }
    }

    pub fn matches(&self) -> Vec<&Offer> {
        let typed = self.entry.text().trim().to_lowercase();
        let ranked = self.offers.iter().filter_map(|offer| Some((offer.rank(&typed)?, offer)));
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, offer)| offer).collect()
    }

    pub fn step(&mut self, by: isize) {
        let last = self.matches().len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(by).min(last);
    }

    pub fn chosen(&self) -> Option<Pick> {
        let pick = self.matches().get(self.cursor).map(|offer| offer.pick.clone());
        pick.filter(|pick| *pick != Pick::Nothing)
    }
}
