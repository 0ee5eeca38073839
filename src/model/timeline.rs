//! Puts versions that carry their own time into their place in a record's history.
//!
//! A version says what some fields were at its time, whether or not that changed them. Both kinds
//! are kept: a value that changed nothing on arrival matters once an earlier version turns up.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{FieldChange, Fields, SYSTEM};
use crate::Result;
use crate::clock::Timestamp;

/// Values that a record had at a given time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DatedChange {
    pub at: Timestamp,
    /// By dotted path, as for [`Fields::apply`].
    pub values: Fields,
    /// Who made the change at its source. If it is missing or blank, it is whoever reports it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
}

impl DatedChange {
    /// The actor of its version. A name that could pass for one of this program's own is quoted
    /// beside the `reporter`'s, since nobody has checked it.
    fn actor_for(&self, reporter: &str) -> String {
        let name = self.actor.as_deref().unwrap_or_default().trim();
        if name.is_empty() || name == reporter {
            return reporter.to_owned();
        }
        let folded = name.to_lowercase();
        let has_interface = ["(cli)", "(console)", "(api)"].iter().any(|it| folded.contains(it));
        if has_interface || [SYSTEM, "api"].contains(&folded.as_str()) {
            return format!("\"{name}\" via {reporter}");
        }
        name.to_owned()
    }
}

/// A version as the store keeps it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub at: Timestamp,
    pub actor: String,
    pub changes: Vec<FieldChange>,
    /// The paths that it was given and that are not among `changes`, mostly because they had that
    /// value already.
    pub confirmed: Vec<String>,
}

impl Entry {
    /// Makes the entry of a version that was given `patches`, and so made `changes`.
    pub fn new(at: Timestamp, actor: &str, patches: &[Fields], changes: Vec<FieldChange>) -> Self {
        let paths = patches.iter().flat_map(Fields::leaves).map(|(path, _)| path);
        let confirmed = paths.filter(|path| !is_among(path, &changes)).collect();
        Self { at, actor: actor.to_owned(), changes, confirmed }
    }

    /// Tells what it says of the record, given the `fields` just after it.
    pub fn values(&self, fields: &Fields) -> Vec<(String, Value)> {
        let given = self.changes.iter().filter(|change| !makes_object(change));
        let changed = given.map(|change| (change.path.clone(), change.new.clone()));
        let value = |path: &String| (path.clone(), fields.get(path).cloned().unwrap_or_default());
        changed.chain(self.confirmed.iter().map(value)).collect()
    }
}

fn is_among(path: &str, changes: &[FieldChange]) -> bool {
    changes.iter().any(|change| change.path == path && !makes_object(change))
}

/// Such a change only follows from the fields that were set in the object, and says nothing of
/// its other fields.
fn makes_object(change: &FieldChange) -> bool {
    change.new.as_object().is_some_and(|fields| !fields.is_empty())
}

/// The end of a record's history, from some version on.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// The record's fields before the first entry.
    pub base: Fields,
    /// The number of the first entry's version.
    pub first_version: i64,
    pub entries: Vec<Entry>,
}

/// What becomes of a timeline when dated changes are added.
#[derive(Debug)]
pub struct Merged {
    /// How many of its first entries stay as they are.
    pub kept: i64,
    /// These replace the others.
    pub entries: Vec<Entry>,
    /// How many of the changes were new. The others were in the timeline already.
    pub added: usize,
    /// The record's fields after the last entry.
    pub fields: Fields,
    last_kept: Option<Entry>,
}

/// A stored entry, with what it says of the record.
struct Known {
    entry: Entry,
    values: Vec<(String, Value)>,
}

impl Timeline {
    /// Adds `changes`, which are in the order of their times. One goes after the entries of the
    /// same instant, unless it repeats one of them.
    pub fn merge(self, changes: &[DatedChange], actor: &str) -> Result<Merged> {
        let mut fields = self.base.clone();
        let mut known = VecDeque::new();
        for entry in self.entries {
            fields.redo(&entry.changes);
            known.push_back(Known { values: entry.values(&fields), entry });
        }
        let mut merged =
            Merged { kept: 0, entries: Vec::new(), added: 0, fields: self.base, last_kept: None };
        for of_instant in changes.chunk_by(|one, next| one.at == next.at) {
            let at = of_instant[0].at;
            while let Some(earlier) = known.pop_front_if(|it| it.entry.at < at) {
                merged.keep(earlier);
            }
            let mut same_instant: VecDeque<_> =
                std::iter::from_fn(|| known.pop_front_if(|it| it.entry.at == at)).collect();
            let mut of_instant = of_instant.iter();
            if tell_the_same(&same_instant, of_instant.as_slice(), &merged.fields) {
                for (earlier, change) in same_instant.drain(..).zip(&mut of_instant) {
                    merged.revise(earlier, change)?;
                }
            }
            // They are matched in order, so that a repeated file adds nothing.
            for change in of_instant {
                let repeated = same_instant.iter().position(|it| it.is_repeated_by(change));
                let passed = repeated.map_or(same_instant.len(), |index| index + 1);
                for earlier in same_instant.drain(..passed) {
                    merged.keep(earlier);
                }
                if repeated.is_none() && !merged.has_just_said(change) {
                    merged.add(change, actor)?;
                }
            }
            for later in same_instant {
                merged.keep(later);
            }
        }
        for later in known {
            merged.keep(later);
        }
        Ok(merged)
    }
}

/// Whether `changes` begin with the same steps as the `known` entries of their instant, as when an
/// export comes again with other columns. Adding them would stop a ticket, reopen it and stop it.
fn tell_the_same(known: &VecDeque<Known>, changes: &[DatedChange], before: &Fields) -> bool {
    let steps = known.iter().skip(1).flat_map(|it| &it.entry.changes);
    let varying: BTreeSet<&str> = steps.map(|change| change.path.as_str()).collect();
    if varying.is_empty() || changes.len() < known.len() {
        return false;
    }
    let mut fields = before.clone();
    known.iter().zip(changes).all(|(earlier, change)| {
        earlier.put_into(&mut fields);
        let mut shared = change.values.leaves();
        shared.retain(|(path, _)| varying.contains(path.as_str()));
        !shared.is_empty()
            && shared.iter().all(|(path, value)| fields.get(path).unwrap_or(&Value::Null) == *value)
    })
}

impl Known {
    fn put_into(&self, fields: &mut Fields) {
        for (path, value) in &self.values {
            // A position in a list may be gone, now that an earlier version has replaced the list.
            let _ = fields.put(path, value);
        }
    }

    /// A change that has only some of its values is no repeat: it may take back a later entry.
    fn is_repeated_by(&self, change: &DatedChange) -> bool {
        let given = change.values.leaves();
        let is_given = |path: &String| given.iter().any(|(given, _)| is_within(given, path));
        says(&self.values, &change.values) && self.values.iter().all(|(path, _)| is_given(path))
    }
}

/// Whether `path` is `outer`, or a place in it such as a position in a list.
fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether `known` has each value of `values`.
fn says(known: &[(String, Value)], values: &Fields) -> bool {
    // A version says an object only by emptying a field and then setting others in it.
    let is_same =
        |known: &Value, given: &Value| known == given || (known.is_object() && given.is_null());
    let is_known =
        |path: &str, value: &Value| known.iter().any(|it| it.0 == path && is_same(&it.1, value));
    values.leaves().iter().all(|(path, value)| is_known(path, value))
}

impl Merged {
    fn keep(&mut self, known: Known) {
        if self.entries.is_empty() {
            self.fields.redo(&known.entry.changes);
            self.kept += 1;
            self.last_kept = Some(known.entry);
            return;
        }
        let mut after = self.fields.clone();
        known.put_into(&mut after);
        self.rewrite(known, after);
    }

    /// Keeps an entry, with the values that a second report of it has besides or instead.
    fn revise(&mut self, mut known: Known, change: &DatedChange) -> Result<()> {
        if says(&known.values, &change.values) {
            self.keep(known);
            return Ok(());
        }
        let mut after = self.fields.clone();
        known.put_into(&mut after);
        after.apply(&change.values)?;
        let given = change.values.leaves();
        known.values.retain(|(path, _)| given.iter().all(|(given, _)| given != path));
        known.values.extend(given.into_iter().map(|(path, value)| (path, value.clone())));
        self.rewrite(known, after);
        self.added += 1;
        Ok(())
    }

    fn rewrite(&mut self, known: Known, after: Fields) {
        let changes = self.fields.changes_to(&after);
        let paths = known.values.into_iter().map(|(path, _)| path);
        let confirmed = paths.filter(|path| !is_among(path, &changes)).collect();
        self.entries.push(Entry { changes, confirmed, ..known.entry });
        self.fields = after;
    }

    /// Whether the entry before is of the same instant, and the change would add nothing to it.
    fn has_just_said(&self, change: &DatedChange) -> bool {
        let Some(last) = self.entries.last().or(self.last_kept.as_ref()) else { return false };
        last.at == change.at && says(&last.values(&self.fields), &change.values)
    }

    fn add(&mut self, change: &DatedChange, actor: &str) -> Result<()> {
        let patches = std::slice::from_ref(&change.values);
        let after = self.fields.with(patches)?;
        let actor = change.actor_for(actor);
        self.entries.push(Entry::new(change.at, &actor, patches, self.fields.changes_to(&after)));
        self.fields = after;
        self.added += 1;
        Ok(())
    }
}

/// What has happened to a record that its clocks and the workflows' `start_when` have yet to see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unseen {
    /// When it arrived, in the record's own order of things.
    pub at: Timestamp,
    pub history: UnseenHistory,
    /// How the record's present values have changed.
    pub changes: Vec<FieldChange>,
    pub is_new_record: bool,
    /// The count of the run whose step made the change.
    pub steps_without_waiting: u32,
    /// The alerts that have passed by now are not to be sent.
    pub skips_past_alerts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnseenHistory {
    /// One version was added at the end.
    Latest,
    /// The clocks must be worked out from the beginning.
    Whole,
}

impl Unseen {
    /// Asks for the clocks to be worked out again, although the record has not changed.
    pub fn whole_history(at: Timestamp) -> Self {
        Self {
            at,
            history: UnseenHistory::Whole,
            changes: Vec::new(),
            is_new_record: false,
            steps_without_waiting: 0,
            skips_past_alerts: false,
        }
    }

    /// Adds what happened after it.
    pub fn append(&mut self, later: Self) {
        self.at = later.at;
        self.history = UnseenHistory::Whole;
        self.changes.extend(later.changes);
    }
}
