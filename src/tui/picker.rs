//! A list to choose from, narrowed by typing.

use std::path::PathBuf;

use serde_json::Value;

use super::command::Command;
use super::entry::Entry;
use super::form::{Choice, Field};
use super::report::Period;
use crate::model::{HoldScope, ListColumn, OrderKey, RunId, field_path, typed_value, value_text};
use crate::text::Language;
use crate::tr;

#[derive(Clone, Debug, PartialEq)]
pub enum Pick {
    Command(Command),
    Sort(OrderKey),
    /// The list shows this column as well, or no longer.
    Column(ListColumn),
    UsualColumns,
    /// The list is grouped by the field with this path, or by none.
    GroupRows(Option<String>),
    UsualList,
    SaveView,
    ViewName(String),
    ViewKey {
        name: String,
        key: Option<String>,
    },
    /// The field with this path gets the value.
    Set(String, Value),
    Folder(String),
    FileToImport(String),
    KeyColumn {
        file: PathBuf,
        heading: String,
    },
    FileToExport(String),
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

/// What a picker asks for, where that may be more than its first offers.
#[derive(Clone, Debug, PartialEq)]
pub enum Asking {
    /// The choice goes into this field of the form.
    FormField(Field),
    Sort,
    Columns,
    Group,
    ViewName,
    /// It holds the view's name.
    ViewKey(String),
    Assignment,
    FileToImport,
    KeyColumn(PathBuf),
    FileToExport,
}

impl Asking {
    /// Makes an offer of the typed text itself, with its rank among the others.
    fn offer_typed(&self, text: &str, language: Language) -> Option<(u8, Offer)> {
        let path = || field_path(text).ok().filter(|_| text.starts_with('.'));
        let (rank, pick) = match self {
            Self::FormField(_) | Self::KeyColumn(_) => return None,
            Self::Sort => (TYPED_LAST, Pick::Sort(OrderKey::Field(path()?))),
            Self::Columns => (TYPED_LAST, Pick::Column(ListColumn::Field(path()?))),
            Self::Group => (TYPED_LAST, Pick::GroupRows(Some(path()?))),
            Self::ViewName => (TYPED_FIRST, Pick::ViewName(text.to_owned())),
            Self::ViewKey(name) => {
                (TYPED_FIRST, Pick::ViewKey { name: name.clone(), key: Some(text.to_owned()) })
            }
            Self::FileToImport => (TYPED_LAST, Pick::FileToImport(text.to_owned())),
            Self::FileToExport => (TYPED_FIRST, Pick::FileToExport(text.to_owned())),
            Self::Assignment => {
                let (path, value) = text.split_once('=')?;
                let value = typed_value(value.trim());
                let note = if value == "" {
                    tr!(language, "removes the field", "entfernt das Feld")
                } else {
                    tr!(language, "as typed", "wie eingegeben")
                };
                let offer = Offer::assignment(&field_path(path.trim()).ok()?, value);
                return Some((TYPED_AFTER_PREFIXES, Offer { note, ..offer }));
            }
        };
        Some((rank, Offer::new(text, "", pick)))
    }
}

// These are the ranks of offers, from the best to the worst.
const SAME: u8 = 0;
const TYPED_FIRST: u8 = 1;
const PREFIX: u8 = 2;
const TYPED_AFTER_PREFIXES: u8 = 3;
const STARTS_OF_WORDS: u8 = 4;
const WORDS_IN_NAME: u8 = 5;
const WORDS_IN_NOTE: u8 = 6;
const TYPED_LAST: u8 = 7;

#[derive(Clone, Debug)]
pub struct Offer {
    pub label: String,
    pub note: String,
    /// It has a tick: a column that is shown, or a field whose value has the type asked for.
    pub fits: bool,
    pub pick: Pick,
}

impl Offer {
    pub fn new(label: impl Into<String>, note: impl Into<String>, pick: Pick) -> Self {
        Self { label: label.into(), note: note.into(), fits: false, pick }
    }

    pub fn assignment(path: &str, value: Value) -> Self {
        Self::new(format!("{path} = {}", value_text(&value)), "", Pick::Set(path.to_owned(), value))
    }

    /// An offer that does not match has no rank.
    fn rank(&self, typed: &str) -> Option<u8> {
        let other_name = match &self.pick {
            Pick::Text(_, value) => value.clone(),
            Pick::Command(command) => command.name().to_owned(),
            Pick::Set(path, value) => format!("{path}={}", value_text(value)),
            _ => self.label.trim_start_matches('.').to_owned(),
        };
        let names = [self.label.to_lowercase(), other_name.to_lowercase()];
        let all = format!("{} {} {}", names[0], names[1], self.note.to_lowercase());
        let holds_every_word =
            |text: &str| typed.split_whitespace().all(|word| text.contains(word));
        let starts_a_word = |word: &str| {
            let mut starts = names[0].match_indices(word).map(|(at, _)| &names[0][..at]);
            starts.any(|before| !before.ends_with(char::is_alphanumeric))
        };
        let (value, is_number) = match &self.pick {
            Pick::Set(_, value) => (Some(value_text(value).to_lowercase()), value.is_number()),
            _ => (None, false),
        };
        let mut whole = names.iter().chain(&value);
        // 1 is not the start of 10, as "wait" is of "waiting".
        let is_other_number = is_number && typed.ends_with(|last: char| last.is_ascii_digit());
        if !typed.is_empty() && whole.clone().any(|name| name == typed) {
            Some(SAME)
        } else if !is_other_number && whole.any(|name| name.starts_with(typed)) {
            Some(PREFIX)
        } else if typed.split_whitespace().all(starts_a_word) {
            Some(STARTS_OF_WORDS)
        } else if names.iter().any(|name| holds_every_word(name)) {
            Some(WORDS_IN_NAME)
        } else {
            holds_every_word(&all).then_some(WORDS_IN_NOTE)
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
    pub asking: Option<Asking>,
}

impl Picker {
    pub fn new(title: impl Into<String>, offers: Vec<Offer>, current: Option<&Pick>) -> Self {
        let cursor = offers.iter().position(|offer| Some(&offer.pick) == current);
        let cursor = cursor.or_else(|| offers.iter().position(|offer| offer.fits)).unwrap_or(0);
        Self { title: title.into(), entry: Entry::default(), offers, cursor, asking: None }
    }

    pub fn asking(self, asking: Asking) -> Self {
        Self { asking: Some(asking), ..self }
    }

    pub fn matches(&self, language: Language) -> Vec<Offer> {
        let text = self.entry.text().trim();
        let typed = text.to_lowercase();
        let mut ranked = Vec::new();
        for offer in &self.offers {
            ranked.extend(offer.rank(&typed).map(|rank| (rank, offer.clone())));
        }
        let asking = self.asking.as_ref().filter(|_| !text.is_empty());
        if let Some((rank, own)) = asking.and_then(|asking| asking.offer_typed(text, language)) {
            match ranked.iter_mut().find(|(_, offer)| offer.label == own.label) {
                Some((known, _)) => *known = SAME,
                None => ranked.push((rank, own)),
            }
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        ranked.into_iter().map(|(_, offer)| offer).collect()
    }

    pub fn step(&mut self, by: isize) {
        let last = self.matches(Language::English).len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(by).min(last);
    }

    pub fn chosen(&self) -> Option<Pick> {
        let offer = self.matches(Language::English).into_iter().nth(self.cursor)?;
        Some(offer.pick).filter(|pick| *pick != Pick::Nothing)
    }
}
