//! Finds what was meant by a value that a clock cannot use.
//!
//! A ticket that merely moves on corrects nothing: the next team after a misspelt one may be a real
//! reassignment. So a value is corrected only by one that replaces it at the same instant, that
//! is the field's first or brings back what it had, or that mends a typo in it.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::typos::is_typo_of;
use super::verdict::{RecordAt, RunCondition};
use crate::clock::Timestamp;
use crate::model::{Borrowed, Correction, Fault, Fields, Timeline, value_text};
use crate::text;
use crate::text::Text;

/// Corrections that are wrong themselves are followed this far, so that long histories stay quick.
const MOST_TRIES: usize = 100;
/// A clock's explanation lists no more borrowed values than this.
const MOST_BORROWED: usize = 20;
/// A longer value is no name of a schedule.
const LONGEST_NAME: usize = 200;

/// Why a clock is stuck, and the change of its record that would mend it.
#[derive(Debug)]
pub struct Flaw {
    pub fault: Fault,
    pub correction: Option<Box<Correction>>,
}

impl From<Fault> for Flaw {
    fn from(fault: Fault) -> Self {
        Self { fault, correction: None }
    }
}

/// A value of one field, from the version that set it to the one that changed it.
#[derive(Clone, Debug)]
pub struct Held {
    version: i64,
    since: Timestamp,
    until: Option<Timestamp>,
    /// The field was empty in all versions before.
    is_first: bool,
    pub value: Value,
}

impl Held {
    pub fn is_empty(&self) -> bool {
        self.value.is_null() || self.value.as_str().is_some_and(|text| text.trim().is_empty())
    }

    /// Says how the field at `path` is corrected, given the `fault` that this value causes.
    pub fn flaw(&self, path: &str, mut fault: Fault) -> Flaw {
        // A field's first value fills the time before it, whenever it comes.
        let at = (!self.is_empty() || !self.is_first).then_some(self.since);
        if let Some((since, until)) = at.zip(self.until) {
            let (path, value) = (text::excerpt(path), text::excerpt(&value_text(&self.value)));
            let was = if self.is_empty() {
                text!("empty", "leer")
            } else {
                text!("\"{value}\"", "„{value}“")
            };
            let Text { en, de } = was;
            fault.message = fault.message.then(&text!(
                "(\"{path}\" was {en} from {since} to {until}, so a correction needs `record set --at {since}`.)",
                "(„{path}“ war von {since} bis {until} {de}; eine Korrektur braucht daher `record set --at {since}`.)"
            ));
        }
        let wrong = value_text(&self.value);
        let wrong = (!self.is_empty() && wrong.len() <= LONGEST_NAME).then_some(wrong);
        let correction = Correction { field: Some(path.to_owned()), at, wrong, is_start: false };
        Flaw { fault, correction: Some(Box::new(correction)) }
    }
}

/// What a history offers in the place of one value.
pub struct StandIns {
    /// In the order in which to try them.
    pub values: Vec<Held>,
    /// How many of the first were dated at the value's own time. The others are inferred.
    dated: usize,
    /// The value to correct if none of them helps.
    pub last: Held,
}

/// Looks through a record's history for corrections.
pub struct Corrections<'a> {
    history: &'a Timeline,
    /// The time from which the history's base holds.
    begins: Timestamp,
    /// The values of the fields that were asked for, oldest first.
    by_path: HashMap<String, Vec<Held>>,
    were_sought: bool,
    /// The SLA's `start_field` and the time of the first version that has it, if earlier versions
    /// took their missing fields from that.
    completion: Option<(String, Timestamp)>,
    /// What has stood in for the present version's values.
    borrowed: Vec<Borrowed>,
}

impl<'a> Corrections<'a> {
    pub fn new(history: &'a Timeline, begins: Timestamp) -> Self {
        Self {
            history,
            begins,
            by_path: HashMap::new(),
            were_sought: false,
            completion: None,
            borrowed: Vec::new(),
        }
    }

    /// Notes that the history's first versions were completed from the one at `at`.
    pub fn note_completion(&mut self, start_field: &str, at: Timestamp) {
        self.completion = Some((start_field.to_owned(), at));
    }

    /// The time at which a change sets the start of a clock that the version at `at` has started.
    pub(super) fn time_of_start_field(&self, at: Timestamp) -> Timestamp {
        self.completion.as_ref().map_or(at, |(_, completed_at)| at.max(*completed_at))
    }

    /// Notes that `held` stands in for the field's value at `needed_at`.
    pub(super) fn borrow(&mut self, path: &str, held: &Held, needed_at: Timestamp) {
        let value = Some(text::excerpt(&value_text(&held.value)));
        let field = path.to_owned();
        self.borrowed.push(Borrowed { field, value, needed_at, given_at: held.since });
    }

    /// Moves what was borrowed for the version at `at` to the list of the clock that it concerns.
    pub(super) fn hand_over(&mut self, at: Timestamp, list: Option<&mut Vec<Borrowed>>) {
        let mut borrowed = std::mem::take(&mut self.borrowed);
        let Some(list) = list else { return };
        if let Some((field, given_at)) = self.completion.clone().filter(|(_, given)| at < *given) {
            borrowed.insert(0, Borrowed { field, value: None, needed_at: at, given_at });
        }
        for new in borrowed {
            let is_known = list.iter().any(|known| {
                (&known.field, &known.value, known.given_at)
                    == (&new.field, &new.value, new.given_at)
            });
            if !is_known && list.len() < MOST_BORROWED {
                list.push(new);
            }
        }
    }

    /// Whether a clock has met a value that it cannot use. That takes the whole history.
    pub fn were_sought(&self) -> bool {
        self.were_sought
    }

    /// Splits the values of a field into those before a version, its own, and the later ones.
    fn values_around(&mut self, path: &str, version: i64) -> (&[Held], &Held, &[Held]) {
        self.were_sought = true;
        let (history, begins) = (self.history, self.begins);
        let all =
            self.by_path.entry(path.to_owned()).or_insert_with(|| values_of(history, begins, path));
        let own = all.partition_point(|held| held.version <= version).saturating_sub(1);
        (&all[..own], &all[own], &all[own + 1..])
    }

    /// Lists the values that a field had after a version.
    pub fn later_values(&mut self, path: &str, version: i64) -> Vec<Held> {
        let (_, _, later) = self.values_around(path, version);
        later.iter().take(MOST_TRIES).cloned().collect()
    }

    /// The value that replaces a version's own at the same instant, if one does.
    pub fn replacement(&mut self, path: &str, record_at: RecordAt) -> Option<Held> {
        // The latest version has none, and so needs no history.
        let next = usize::try_from(record_at.version + 1 - self.history.first_version).ok()?;
        self.history.entries.get(next).filter(|entry| entry.at == record_at.at)?;
        let (_, _, later) = self.values_around(path, record_at.version);
        split_instant(later, record_at.at).0.last().cloned()
    }

    /// Finds the corrections of the value that a field has at a version. `names` are the values
    /// that are known to be right: a typo that is close to two of them is not obvious.
    pub fn stand_ins(&mut self, path: &str, record_at: RecordAt, names: &[&str]) -> StandIns {
        let (earlier, own, later) = self.values_around(path, record_at.version);
        let mut values: Vec<Held> = correction_before(earlier, own).into_iter().cloned().collect();
        let (at_once, mut later) = split_instant(later, record_at.at);
        values.extend_from_slice(at_once);
        let dated = values.len();
        let mut last = at_once.last().unwrap_or(own);

        let so_far = earlier.iter().chain([own]).chain(at_once);
        let mut before_gap = so_far.rev().find(|held| !held.is_empty());
        while let Some(next) = later.first()
            && last.is_empty()
            && values.len() < MOST_TRIES
            && (next.is_empty() || before_gap.is_none_or(|before| before.value == next.value))
        {
            let (filling, rest) = split_instant(later, next.since);
            values.extend_from_slice(filling);
            before_gap = filling.iter().rfind(|held| !held.is_empty()).or(before_gap);
            (last, later) = (filling.last().unwrap_or(next), rest);
        }

        let wrong = value_text(&last.value);
        if let Some(next) = later.first()
            && is_typo_of(&wrong, &value_text(&next.value))
            && names.iter().filter(|name| is_typo_of(&wrong, name)).count() <= 1
        {
            values.push(next.clone());
        }
        StandIns { values, dated, last: last.clone() }
    }

    /// Runs a condition. If it throws, it is asked again with the corrections of the fields that it
    /// names, until it answers. The record's other values stay as they were at the time.
    pub fn run(
        &mut self,
        source: &str,
        record_at: RecordAt,
        run: &mut RunCondition,
    ) -> Result<bool, Flaw> {
        let fault = match run(source, record_at) {
            Ok(answer) => return Ok(answer),
            Err(fault) => fault,
        };
        // No value mends a misspelt variable, although another value may lead past it.
        if fault.message.en.contains("ReferenceError") {
            return Err(fault.into());
        }
        self.were_sought = true;
        let mut suspects = Vec::new();
        let mut tries = Vec::new();
        let paths = suspect_fields(source, record_at.fields);
        for path in paths.iter().copied() {
            let StandIns { mut values, dated, last } = self.stand_ins(path, record_at, &[]);
            // Among several fields, a later value of a sound one could lead past the wrong one.
            if paths.len() > 1 {
                values.truncate(dated);
            }
            tries.extend(values.into_iter().map(|held| (path, held)));
            suspects.push((path, last));
        }
        tries.sort_by_key(|(_, held)| held.version);
        let mut fields = record_at.fields.clone();
        let mut standing_in = BTreeMap::new();
        for of_one_version in tries.chunk_by(|one, next| one.1.version == next.1.version) {
            for (path, held) in of_one_version {
                // A field that cannot take the value keeps its own, and the condition throws again.
                let _ = fields.put(path, &held.value);
                standing_in.insert(*path, held);
            }
            if let Ok(answer) = run(source, RecordAt { fields: &fields, ..record_at }) {
                for (path, held) in standing_in {
                    self.borrow(path, held, record_at.at);
                }
                return Ok(answer);
            }
        }
        // A condition may also read fields that it does not name.
        if let Some(fields) = self.at_end_of_instant(record_at)
            && let Ok(answer) = run(source, RecordAt { fields: &fields, ..record_at })
        {
            return Ok(answer);
        }
        Err(if let [(path, last)] = suspects.as_slice() {
            last.flaw(path, fault)
        } else {
            let correction = Correction { at: Some(record_at.at), ..Correction::default() };
            Flaw { fault, correction: Some(Box::new(correction)) }
        })
    }

    /// The record after the later versions of the same instant, if there are any.
    fn at_end_of_instant(&self, record_at: RecordAt) -> Option<Fields> {
        let next = usize::try_from(record_at.version + 1 - self.history.first_version).ok()?;
        let later = self.history.entries.get(next..)?.iter().take(MOST_TRIES);
        let mut fields = None;
        for entry in later.take_while(|entry| entry.at == record_at.at) {
            fields.get_or_insert_with(|| record_at.fields.clone()).redo(&entry.changes);
        }
        fields
    }
}

/// Splits off the values that were set at `at`. Of very many it gives the latest, since a
/// correction comes last.
fn split_instant(values: &[Held], at: Timestamp) -> (&[Held], &[Held]) {
    let (at_once, later) = values.split_at(values.partition_point(|held| held.since <= at));
    (&at_once[at_once.len().saturating_sub(MOST_TRIES)..], later)
}

/// Each row of an export repeats a wrong value, and so undoes a dated correction of the row before.
/// That correction still holds.
fn correction_before<'h>(earlier: &'h [Held], own: &Held) -> Option<&'h Held> {
    let (previous, before_it) = earlier.split_last()?;
    let replaced = before_it.iter().rev().take(MOST_TRIES);
    let mut replaced_at_once = replaced.take_while(|held| held.since == previous.since);
    replaced_at_once.any(|held| held.value == own.value).then_some(previous)
}

/// A value that the condition names itself, such as `waiting`, is no mistake.
fn suspect_fields<'s>(source: &'s str, fields: &Fields) -> Vec<&'s str> {
    let is_quoted = |value: String| {
        source.contains(&format!("'{value}'")) || source.contains(&format!("\"{value}\""))
    };
    let mut paths = fields.named_in(source);
    paths.retain(|path| !fields.text(path).is_some_and(is_quoted));
    paths
}

fn values_of(history: &Timeline, begins: Timestamp, path: &str) -> Vec<Held> {
    let value_in = |fields: &Fields| fields.get(path).cloned().unwrap_or_default();
    let mut fields = history.base.clone();
    let mut values = Vec::new();
    let version = history.first_version - 1;
    let value = value_in(&fields);
    let mut present = Held { version, since: begins, until: None, is_first: true, value };
    for (version, entry) in (history.first_version..).zip(&history.entries) {
        fields.redo(&entry.changes);
        // A history that was not pruned has no values before its first version.
        if version == history.first_version && version <= 1 {
            present = Held { version, since: entry.at, value: value_in(&fields), ..present };
        } else if fields.get(path).unwrap_or(&Value::Null) != &present.value {
            let (is_first, value) = (present.is_first && present.is_empty(), value_in(&fields));
            values.push(Held { until: Some(entry.at), ..present });
            present = Held { version, since: entry.at, until: None, is_first, value };
        }
    }
    values.push(present);
    values
}
