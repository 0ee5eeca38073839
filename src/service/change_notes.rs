//! Why a change of a record has done less than its author may expect.

use serde_json::Value;

use super::{ClockEffect, RecordChange, Service};
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::model::{Fields, SlaClock, Timeline, value_text};
use crate::text::{Text, excerpt};
use crate::{Result, text};

impl Service {
    /// Says which of the `values` that led to `changed` have not taken effect, and what would help.
    /// `at` is the time that the change carried.
    pub(super) fn notes_on_change(
        &self,
        changed: &RecordChange,
        values: &Fields,
        at: Option<Timestamp>,
    ) -> Result<Vec<Text>> {
        if changed.is_pending || !changed.has_clocks {
            return Ok(Vec::new());
        }
        let key = &changed.record.key;
        self.read(|view| {
            let record = view.stored_record(key)?;
            let mut notes = Vec::new();
            let mut seen_slas = record.pruned_slas.clone();
            for clock in view.clocks_on(key, true)? {
                // Only an SLA's first clock counts from the field.
                if seen_slas.contains(&clock.sla) {
                    continue;
                }
                seen_slas.push(clock.sla.clone());
                let sla = self.core.configs.seen_in(&view)?.sla_of(&view, &clock)?.sla;
                if let Some(path) = &sla.start_field
                    && ignores_start(&clock, values, path)
                {
                    let history = view.timeline(&record, Timestamp::MIN)?;
                    notes.extend(note_on_start(&clock, path, &history));
                }
            }
            // A correction also holds for the rows that repeat the mistake.
            let is_correction = changed.clocks.iter().any(|change| {
                matches!(change.effect, ClockEffect::Mended | ClockEffect::Regrouped)
            });
            if let Some(at) = at.filter(|_| !is_correction) {
                let history = view.timeline(&record, at)?;
                let leaves = values.leaves();
                notes.extend(
                    leaves
                        .iter()
                        .find_map(|(path, value)| note_on_value(path, value, at, &history)),
                );
            }
            Ok(notes)
        })
    }
}

fn ignores_start(clock: &SlaClock, values: &Fields, path: &str) -> bool {
    let given = values.leaves().into_iter().find(|(given, _)| given == path);
    let date = given.and_then(|(_, value)| DateInput::parse(value_text(value).trim()).ok());
    clock.fault.is_none()
        && matches!(date, Some(DateInput::Exact(start)) if start != clock.started())
}

fn note_on_start(clock: &SlaClock, path: &str, history: &Timeline) -> Option<Text> {
    let index = usize::try_from(clock.stretches[0].version - history.first_version).ok();
    let at = clock.completed_at().or_else(|| Some(history.entries.get(index?)?.at))?;
    let (id, sla, path) = (clock.id, &clock.sla, excerpt(path));
    Some(text!(
        "#{id} {sla} keeps its start, since it reads \"{path}\" only once. To move it, make the change with `record set --at {at}`.",
        "#{id} {sla} behält ihren Start, da sie „{path}“ nur einmal liest. Um ihn zu verschieben, ändern Sie das Feld mit `record set --at {at}`."
    ))
}

/// `history` begins at `at`, the time for which `value` was given.
fn note_on_value(path: &str, value: &Value, at: Timestamp, history: &Timeline) -> Option<Text> {
    let value_in = |fields: &Fields| fields.get(path).cloned().unwrap_or_default();
    let name = excerpt(path);
    let mut fields = history.base.clone();
    let before = value_in(&fields);
    let (of_instant, later) =
        history.entries.split_at(history.entries.partition_point(|entry| entry.at <= at));
    for entry in of_instant {
        fields.redo(&entry.changes);
    }
    if of_instant.len() > 1 && value_in(&fields) != *value {
        let stays = excerpt(&value_text(&value_in(&fields)));
        return Some(text!(
            "\"{name}\" stays \"{stays}\": this change repeats an earlier one of the same instant. To make it a new one, set another field with it, such as corrected=true.",
            "„{name}“ bleibt „{stays}“: Diese Änderung wiederholt eine frühere desselben Zeitpunkts. Damit sie als neue gilt, setzen Sie ein weiteres Feld mit, etwa corrected=true."
        ));
    }
    let next = later.iter().find(|entry| {
        fields.redo(&entry.changes);
        value_in(&fields) != *value
    })?;
    // Any other later value is a change of its own, which nobody expects this one to replace.
    if !before.is_null() && value_in(&fields) != before {
        return None;
    }
    let (until, then) = (next.at, excerpt(&value_text(&value_in(&fields))));
    Some(text!(
        "It holds only until {until}, when a later version sets \"{name}\" to \"{then}\". If that is wrong, make the change for that time too.",
        "Sie gilt nur bis {until}; dann setzt eine spätere Version „{name}“ auf „{then}“. Ist das falsch, ändern Sie das Feld auch für diese Zeit."
    ))
}
