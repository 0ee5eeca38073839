//! Completes the versions that lie before the first one with a `start_field`.
//!
//! A late change that is dated before a ticket's first export has only the fields that it set. It
//! would otherwise start a clock with no date, priority or team.

use serde_json::{Map, Value};

use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::model::{Entry, Fields, Sla, Timeline};

/// No zone is further ahead of GMT.
const MOST_OFFSET: Duration = Duration::hours(14);

/// Gives the history with its partial versions completed, and the time of the version that
/// completes them. It is None if there are none. What that version says has held since its date, so
/// if the first version says otherwise, a version 0 comes before it.
pub fn complete_first_versions(history: &Timeline, sla: &Sla) -> Option<(Timeline, Timestamp)> {
    let path = sla.start_field.as_deref()?;
    let first = history.entries.first().filter(|_| history.first_version == 1)?;
    let mut fields = Fields::default();
    let index = history.entries.iter().position(|entry| {
        fields.redo(&entry.changes);
        fields.text(path).is_some()
    });
    let index = index.filter(|index| *index > 0)?;
    let at = history.entries[index].at;
    let said = history.entries[index].values(&fields);
    // What a partial version sets has not held before that version.
    let mut full = Fields::default();
    for (field, value) in &said {
        full.put(field, value).ok()?;
    }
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
    let others = || said.iter().filter(|(field, _)| field != path);
    // A late "replied" or "on hold" that the export does not repeat must not hold from the start.
    if others().next().is_some() {
        let conditions = [Some(&sla.stop_when), sla.pause_when.as_ref(), sla.cancel_when.as_ref()];
        for source in conditions.into_iter().flatten() {
            for field in first_values.named_in(source) {
                opening.put(field, &Value::Null).ok()?;
            }
        }
    }
    for (field, value) in others() {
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
