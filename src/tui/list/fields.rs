//! Chooses which of the records' own fields the list of clocks shows.

use std::collections::BTreeSet;

use super::row::{ClockRow, Item, Row};
use crate::model::{Catalog, Fields, SlaClock, value_text};
use crate::service::ClockInspection;

/// A row keeps this many fields, and this many letters of each. A record can hold a megabyte.
const MOST_FIELDS: usize = 200;
const MOST_LETTERS: usize = 200;
const MOST_COLUMNS: usize = 4;

/// Ticket systems have these names for a ticket's priority, its team and its owner.
const USUAL_NAMES: [&[&str]; 3] = [
    &["priority", "severity", "urgency", "priorität"],
    &["team", "assignment_group", "group", "queue", "gruppe"],
    &["owner", "assignee", "assigned_to", "agent", "bearbeiter"],
];
const SUMMARY_NAMES: &[&str] =
    &["summary", "short_description", "title", "subject", "betreff", "titel", "description"];

/// These are the paths of the fields that get a column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FieldColumns {
    /// The most telling comes first.
    pub short: Vec<String>,
    pub summary: Option<String>,
}

impl ClockRow {
    /// `fields` are the values that the clock goes by.
    pub fn new(clock: SlaClock, fields: &Fields) -> Self {
        let leaves = fields.leaves().into_iter().take(MOST_FIELDS);
        let shortened = |value| value_text(value).chars().take(MOST_LETTERS).collect();
        let fields = leaves.map(|(path, value)| (path, shortened(value)));
        Self { fields: fields.collect(), clock }
    }
}

pub fn clock_rows(rows: &[Row]) -> impl Iterator<Item = &ClockRow> {
    rows.iter().filter_map(|row| match &row.item {
        Item::Clock(row) => Some(&**row),
        _ => None,
    })
}

pub fn field_paths(rows: &[Row]) -> BTreeSet<&str> {
    clock_rows(rows).flat_map(|row| row.fields.keys()).map(String::as_str).collect()
}

impl FieldColumns {
    /// Takes the fields that decide the targets, and then those that usually tell most.
    pub fn choose(rows: &[Row], catalog: &Catalog) -> Self {
        let paths = field_paths(rows);
        let named = |names: &[&str]| {
            let has_name = |path: &&str, name: &str| {
                path.rsplit('.').next().is_some_and(|last| last.to_lowercase() == name)
            };
            names.iter().find_map(|name| paths.iter().copied().find(|path| has_name(path, name)))
        };
        let targets = || catalog.slas.iter().flat_map(|(_, sla)| &sla.targets);
        let mut wanted: Vec<&str> = Vec::new();
        for condition in targets().filter_map(|target| target.when.as_deref()) {
            wanted.extend(paths.iter().filter(|path| is_read_by(condition, path)));
        }
        wanted.extend(targets().filter_map(|target| target.spec.schedule.field()));
        wanted.extend(USUAL_NAMES.iter().filter_map(|names| named(names)));
        let summary = named(SUMMARY_NAMES).or_else(|| wordiest(rows, &paths));
        let mut short: Vec<String> = Vec::new();
        for path in wanted {
            let is_new = short.iter().all(|chosen| chosen != path) && Some(path) != summary;
            if is_new && paths.contains(path) && short.len() < MOST_COLUMNS {
                short.push(path.to_owned());
            }
        }
        Self { short, summary: summary.map(str::to_owned) }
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

/// Finds the field that most often holds a phrase. A date with a space in it is no phrase.
fn wordiest<'a>(rows: &[Row], paths: &BTreeSet<&'a str>) -> Option<&'a str> {
    let is_phrase = |text: &&String| text.contains(' ') && text.starts_with(char::is_alphabetic);
    let phrases = |path: &str| {
        clock_rows(rows).filter_map(|row| row.fields.get(path)).filter(is_phrase).count()
    };
    paths.iter().copied().filter(|path| phrases(path) > 0).max_by_key(|path| phrases(path))
}
