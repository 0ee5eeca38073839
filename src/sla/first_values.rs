//! Completes the versions that lie before the first one with a `start_field`.
//!
//! A late change that is dated before a ticket's first export has only the fields that it set. It
//! would otherwise start a clock with no date, priority or team.

use serde_json::{Map, Value};

use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::model::{Entry, Fields, Timeline};

/// No zone is further ahead of GMT.
const MOST_OFFSET: Duration = Duration::hours(14);

/// Gives the history with its partial versions completed, and the time of the version that
/// completes them. It is None if there are none. What that version says has held since its date, so
/// if the first version says otherwise, a version 0 comes before it.
pub fn complete_first_versions(history: &Timeline, path: &str) -> Option<(Timeline, Timestamp)> {
    let first = history.entries.first().filter(|_| history.first_version == 1)?;
    let mut fields = Fields::default();
    let index = history.entries.iter().position(|entry| {
        fields.redo(&entry.changes);
        fields.text(path).is_some()
    });
    let index = index.filter(|index| *index > 0)?;
    let at = history.entries[index].at;
    let mut full = fields.clone();
    let said = history.entries[index].values(&full);
    let mut date = read_date(&full, path);
    for entry in &history.entries[index + 1..] {
        fields.redo(&entry.changes);
        match fields.get(path) {
            Some(correction) if entry.at == at => {
                full.put(path, correction).ok()?;
                date = read_date(&full, path);
            }
            _ => date = date.or_else(|| read_date(&fields, path)),
        }
    }
    // A record that is older than the date has simply got the field later, as on an escalation.
    if date.is_some_and(|date| date > first.at) {
        return None;
    }
    let mut completed = history.clone();
    let (mut own, mut before) = (Fields::default(), Fields::default());
    for (position, entry) in completed.entries[..=index].iter_mut().enumerate() {
        own.redo(&entry.changes);
        let mut after = own.clone();
        if position < index {
            fill(&mut after.0, &full.0);
            // The date may be there, but blank.
            after.put(path, full.get(path).unwrap_or(&Value::Null)).ok()?;
        }
        entry.changes = before.changes_to(&after);
        before = after;
    }
    let mut first_values = Fields::default();
    first_values.redo(&completed.entries[0].changes);
    let mut opening = first_values.clone();
    for (field, value) in said.iter().filter(|(field, _)| field != path) {
        opening.put(field, value).ok()?;
    }
    if opening != first_values {
        completed.entries[0].changes = opening.changes_to(&first_values);
        let changes = Fields::default().changes_to(&opening);
        completed.entries.insert(0, Entry { changes, ..first.clone() });
        completed.first_version = 0;
    }
    Some((completed, at))
}

/// The earliest instant that the field can mean.
fn read_date(fields: &Fields, path: &str) -> Option<Timestamp> {
    Some(match DateInput::parse(fields.text(path)?.trim()).ok()? {
        DateInput::Exact(instant) => instant,
        DateInput::Local(local) => {
            Timestamp::from_millis(local.and_utc().timestamp_millis()) - MOST_OFFSET
        }
    })
}

fn fill(own: &mut Map<String, Value>, full: &Map<String, Value>) {
    for (name, value) in full {
        match (own.get_mut(name), value) {
            (Some(Value::Object(own)), Value::Object(full)) => fill(own, full),
            (None, _) => {
                own.insert(name.clone(), value.clone());
            }
            (Some(_), _) => {}
        }
    }
}
