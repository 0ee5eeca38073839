//! Lets a later version mend a condition that threw on an earlier one.
//!
//! A ticket that merely moves on corrects nothing. Otherwise a condition that throws only while the
//! ticket waits would in effect be read as false.

use std::collections::HashMap;

use serde_json::Value;

use super::verdict::{RecordAt, RunCondition};
use crate::model::{Fault, FieldChange, Timeline};

/// The changes of a record's history that may correct what a condition reads.
pub struct Corrections<'a> {
    history: &'a Timeline,
    /// By the source of a condition, with their versions. Only conditions that threw are here.
    by_condition: HashMap<String, Vec<(i64, &'a FieldChange)>>,
}

impl<'a> Corrections<'a> {
    pub fn new(history: &'a Timeline) -> Self {
        Self { history, by_condition: HashMap::new() }
    }

    /// Runs a condition. If it throws, it is asked again with the later corrections, until it
    /// answers. The record's other values stay as they were at the time.
    pub fn run(
        &mut self,
        source: &str,
        record_at: RecordAt,
        run: &mut RunCondition,
    ) -> Result<bool, Fault> {
        let fault = match run(source, record_at) {
            Ok(answer) => return Ok(answer),
            Err(fault) => fault,
        };
        let history = self.history;
        let all =
            self.by_condition.entry(source.to_owned()).or_insert_with(|| find(history, source));
        let later = &all[all.partition_point(|(version, _)| *version <= record_at.version)..];
        let mut fields = record_at.fields.clone();
        for of_one_version in later.chunk_by(|one, next| one.0 == next.0) {
            let mut is_corrected = false;
            for (_, change) in of_one_version {
                if fields.get(&change.path).unwrap_or(&Value::Null) == &change.old {
                    fields.redo(std::slice::from_ref(*change));
                    is_corrected = true;
                }
            }
            if is_corrected
                && let Ok(answer) = run(source, RecordAt { fields: &fields, ..record_at })
            {
                return Ok(answer);
            }
        }
        Err(fault)
    }
}

fn find<'a>(history: &'a Timeline, source: &str) -> Vec<(i64, &'a FieldChange)> {
    let mut found = Vec::new();
    for (version, entry) in (history.first_version..).zip(&history.entries) {
        let corrections = entry.changes.iter().filter(|change| is_correction(change, source));
        found.extend(corrections.map(|change| (version, change)));
    }
    found
}

/// A correction fills or rewrites a field that the condition names. A value that the condition
/// names itself, such as `waiting`, is no mistake.
fn is_correction(change: &FieldChange, source: &str) -> bool {
    let field = change.path.split('.').next().unwrap_or_default();
    if !source.contains(field) {
        return false;
    }
    let is_named = |value: &Value| value.as_str().is_some_and(|text| source.contains(text));
    match (&change.old, &change.new) {
        (_, Value::Null) => false,
        (Value::Null, _) => true,
        (Value::String(old), _) if old.is_empty() => true,
        (Value::String(_), _) => !is_named(&change.old) && !is_named(&change.new),
        // A number or a switch is a mistake only if a value of another type takes its place.
        (old, new) => std::mem::discriminant(old) != std::mem::discriminant(new),
    }
}
