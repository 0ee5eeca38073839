//! Chooses the records' own fields that tell a list's rows apart.

use std::collections::{BTreeMap, BTreeSet};

use super::row::Row;
use crate::model::Catalog;
use crate::service::ClockInspection;

const MOST_SHORT: usize = 4;
const MOST_EXTRA: usize = 8;
/// A field whose values are longer than this on average is prose, and no column of its own.
const MOST_LETTERS: usize = 26;

/// Ticket systems have these names for a ticket's priority, its owner, its team and its state.
const USUAL_NAMES: [&[&str]; 4] = [
    &["priority", "severity", "urgency", "priorität"],
    &["owner", "assignee", "assigned_to", "agent", "bearbeiter"],
    &["team", "assignment_group", "group", "queue", "gruppe"],
    STATE_NAMES,
];
const STATE_NAMES: &[&str] = &["state", "status"];
const SUMMARY_NAMES: &[&str] =
    &["summary", "short_description", "title", "subject", "betreff", "titel", "description"];

/// These are the paths of the fields that get a column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldColumns {
    /// The most telling comes first.
    pub short: Vec<String>,
    pub summary: Option<String>,
    /// These only take width that is spare.
    pub extra: Vec<String>,
    /// These are the paths of all fields that the choice was made among.
    pub known: BTreeSet<String>,
}

/// How the rows use one field.
#[derive(Default)]
struct Usage<'a> {
    rows: usize,
    letters: usize,
    phrases: usize,
    values: BTreeSet<&'a str>,
}

fn usage(rows: &[Row]) -> BTreeMap<&str, Usage<'_>> {
    let mut all: BTreeMap<&str, Usage> = BTreeMap::new();
    for row in rows {
        // A field that repeats the record's key tells nothing new.
        let fields = row.fields.iter().filter(|(_, text)| row.item.record_key() != Some(text));
        for (path, text) in fields {
            let usage = all.entry(path).or_default();
            usage.rows += 1;
            usage.letters += text.chars().count();
            // A date with a space in it is no phrase.
            usage.phrases +=
                usize::from(text.contains(' ') && text.starts_with(char::is_alphabetic));
            usage.values.insert(text);
        }
    }
    all
}

pub fn field_paths(rows: &[Row]) -> BTreeSet<&str> {
    rows.iter().flat_map(|row| row.fields.keys()).map(String::as_str).collect()
}

fn find_named<'a>(paths: impl Iterator<Item = &'a str>, names: &[&str]) -> Option<&'a str> {
    let paths: Vec<_> = paths.collect();
    let has_name = |path: &str, name: &str| {
        path.rsplit('.').next().is_some_and(|last| last.to_lowercase().replace(' ', "_") == name)
    };
    names.iter().find_map(|name| paths.iter().copied().find(|path| has_name(path, name)))
}

impl FieldColumns {
    /// Takes the fields that decide SLAs' targets, those that usually tell most, and then those
    /// that sort the rows into the fewest kinds.
    pub fn choose(rows: &[Row], catalog: &Catalog) -> Self {
        let mut usage = usage(rows);
        // A column that is mostly empty is not worth its width.
        usage.retain(|_, field| field.rows * 4 >= rows.len());
        let paths = || usage.keys().copied();
        let targets = || catalog.slas.iter().flat_map(|(_, sla)| &sla.targets);
        let mut wanted: Vec<&str> = Vec::new();
        for condition in targets().filter_map(|target| target.when.as_deref()) {
            wanted.extend(paths().filter(|path| is_read_by(condition, path)));
        }
        let usual = USUAL_NAMES.map(|names| find_named(paths(), names));
        wanted.extend(usual[..2].iter().flatten());
        wanted.extend(targets().filter_map(|target| target.spec.schedule.field()));
        wanted.extend(usual[2..].iter().flatten());
        wanted.retain(|path| usage.contains_key(path));

        let wordy = paths().filter(|path| usage[path].phrases > 0 && !wanted.contains(path));
        let wordiest = wordy.max_by_key(|path| (usage[path].phrases, usage[path].letters));
        let summary = find_named(paths(), SUMMARY_NAMES).or(wordiest);

        let varies =
            |field: &Usage| field.values.len() > 1 && field.letters <= MOST_LETTERS * field.rows;
        let mut others: Vec<_> = paths().filter(|path| varies(&usage[path])).collect();
        others.sort_by_key(|path| usage[path].values.len());

        let mut chosen = Self { summary: summary.map(str::to_owned), ..Self::default() };
        for path in &wanted {
            if chosen.short.len() < MOST_SHORT && !chosen.has(path) {
                chosen.short.push((*path).to_owned());
            }
        }
        for path in wanted.into_iter().chain(others) {
            if chosen.extra.len() < MOST_EXTRA && !chosen.has(path) {
                chosen.extra.push(path.to_owned());
            }
        }
        chosen.known = field_paths(rows).into_iter().map(str::to_owned).collect();
        chosen
    }

    /// Gives the chosen paths, the most telling first.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.short.iter().chain(&self.summary).chain(&self.extra)
    }

    /// Gives the chosen paths, and then the others.
    pub fn all_paths(&self) -> impl Iterator<Item = &String> {
        self.paths().chain(self.known.iter().filter(|path| !self.has(path)))
    }

    /// Finds the field that holds a ticket's state, which is the one that changes most.
    pub fn state(&self) -> Option<&str> {
        find_named(self.known.iter().map(String::as_str), STATE_NAMES)
    }

    fn has(&self, path: &str) -> bool {
        self.paths().any(|chosen| chosen == path)
    }
}

/// Finds the field that an operator most likely wants to change: the one that names a missing
/// schedule, or else the one that stops the clock.
pub fn field_to_edit(found: &ClockInspection) -> Option<String> {
    let present = found.clock.present();
    let target = found.sla.targets.get(present.target).filter(|_| present.terms.is_none());
    if let Some(path) = target.and_then(|target| target.spec.schedule.field()) {
        return Some(path.to_owned());
    }
    let mut paths = found.record.fields.leaves().into_iter().map(|(path, _)| path);
    paths.find(|path| is_read_by(&found.sla.stop_when, path))
}

fn is_read_by(condition: &str, path: &str) -> bool {
    let goes_on = |rest: &str| rest.starts_with(|next: char| next.is_alphanumeric() || next == '_');
    let mut after_current = condition.split("current.").skip(1);
    after_current.any(|text| text.strip_prefix(path).is_some_and(|rest| !goes_on(rest)))
}
