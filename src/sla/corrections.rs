//! Finds what was meant by a value that a clock cannot use.
//!
//! A ticket that merely moves on corrects nothing: the next team after a misspelt one may be a real
//! reassignment. So a value is corrected only by one that replaces it at the same instant, that
//! fills it if it was empty, or that mends a typo in it.

use std::collections::HashMap;

use serde_json::Value;

use super::typos::is_typo_of;
use super::verdict::{RecordAt, RunCondition};
use crate::clock::Timestamp;
use crate::model::{Correction, Fault, Fields, Timeline, value_text};
use crate::text;

/// Corrections that are wrong themselves are followed this far, so that long histories stay quick.
const MOST_TRIES: usize = 100;

/// Why a clock is stuck, and the change of its record that would mend it.
#[derive(Debug)]
pub struct Flaw {
    pub fault: Fault,
    pub correction: Option<Correction>,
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
    pub value: Value,
}

impl Held {
    fn is_empty(&self) -> bool {
        self.value.is_null() || self.value.as_str().is_some_and(|text| text.trim().is_empty())
    }

    /// Says how the field at `path` is corrected, given the `fault` that this value causes.
    pub fn flaw(&self, path: &str, mut fault: Fault) -> Flaw {
        let at = (!self.is_empty()).then_some(self.since);
        if let Some((since, until)) = at.zip(self.until) {
            let (path, value) = (text::excerpt(path), text::excerpt(&value_text(&self.value)));
            fault.message = fault.message.then(&text!(
                "(\"{path}\" was \"{value}\" from {since} to {until}, so a correction needs `record set --at {since}`.)",
                "(„{path}“ war von {since} bis {until} „{value}“; eine Korrektur braucht daher `record set --at {since}`.)"
            ));
        }
        Flaw { fault, correction: Some(Correction { field: Some(path.to_owned()), at }) }
    }
}

/// What a history offers in the place of one value.
pub struct StandIns {
    /// In the order in which to try them.
    pub values: Vec<Held>,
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
}

impl<'a> Corrections<'a> {
    pub fn new(history: &'a Timeline, begins: Timestamp) -> Self {
        Self { history, begins, by_path: HashMap::new(), were_sought: false }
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
    pub fn later_values(&mut self, path: &str, version: i64) -> Vec<Value> {
        let (_, _, later) = self.values_around(path, version);
        later.iter().take(MOST_TRIES).map(|held| held.value.clone()).collect()
    }

    /// Finds the corrections of the value that a field has at a version. `names` are the values
    /// that are known to be right: a typo that is close to two of them is not obvious.
    pub fn stand_ins(&mut self, path: &str, record_at: RecordAt, names: &[&str]) -> StandIns {
        let (earlier, own, later) = self.values_around(path, record_at.version);
        let mut values: Vec<Held> = correction_before(earlier, own).into_iter().cloned().collect();
        let mut last = own;
        for next in later.iter().take(MOST_TRIES) {
            let wrong = value_text(&last.value);
            let is_obvious = is_typo_of(&wrong, &value_text(&next.value))
                && names.iter().filter(|name| is_typo_of(&wrong, name)).count() <= 1;
            let is_at_once = next.since == last.since.max(record_at.at);
            if !is_at_once && !last.is_empty() && !is_obvious {
                break;
            }
            values.push(next.clone());
            last = next;
        }
        StandIns { values, last: last.clone() }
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
        for path in suspect_fields(source, record_at.fields) {
            let StandIns { values, last } = self.stand_ins(path, record_at, &[]);
            tries.extend(values.into_iter().map(|held| (path, held)));
            suspects.push((path, last));
        }
        tries.sort_by_key(|(_, held)| held.version);
        let mut fields = record_at.fields.clone();
        for of_one_version in tries.chunk_by(|one, next| one.1.version == next.1.version) {
            for (path, held) in of_one_version {
                // A field that cannot take the value keeps its own, and the condition throws again.
                let _ = fields.put(path, &held.value);
            }
            if let Ok(answer) = run(source, RecordAt { fields: &fields, ..record_at }) {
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
            Flaw { fault, correction: Some(Correction { field: None, at: Some(record_at.at) }) }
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

/// Each row of an export repeats a wrong value, and so undoes a dated correction of the row before.
/// That correction still holds.
fn correction_before<'h>(earlier: &'h [Held], own: &Held) -> Option<&'h Held> {
    let (previous, before_it) = earlier.split_last().filter(|_| !own.is_empty())?;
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
    let mut present = Held { version, since: begins, until: None, value: value_in(&fields) };
    for (version, entry) in (history.first_version..).zip(&history.entries) {
        fields.redo(&entry.changes);
        if fields.get(path).unwrap_or(&Value::Null) != &present.value {
            values.push(Held { until: Some(entry.at), ..present });
            present = Held { version, since: entry.at, until: None, value: value_in(&fields) };
        }
    }
    values.push(present);
    values
}
