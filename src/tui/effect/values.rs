//! Finds the values to offer for a record's fields. Calls block.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Result;
use crate::model::{Catalog, Fields, Filter, typed_value, value_text};
use crate::service::Service;
use crate::tui::list::ListKind;

/// The list of records has its values from this many of them.
const SAMPLE: usize = 1000;
const MOST_PATHS: usize = 100;
const MOST_VALUES: usize = 100;
const LONGEST_VALUE: usize = 60;

/// Each field's values by their text, with the number of records that have them.
type Tally = BTreeMap<String, BTreeMap<String, (Value, usize)>>;

/// Gives each field with its values, the most used first. A field in which every record has a
/// value of its own, such as a summary, is left out.
pub fn in_use(service: &Service, kind: ListKind) -> Result<Vec<(String, Vec<Value>)>> {
    let mut tally = Tally::new();
    let count = |fields: &Fields| {
        for (path, value) in fields.leaves() {
            add(&mut tally, path, value, 1);
        }
    };
    if let Some(subject) = kind.subject() {
        service.each_sampled_record(subject, count)?;
    } else {
        let records = service.find_records(&Filter::default(), None, SAMPLE)?;
        records.iter().map(|record| &record.fields).for_each(count);
    }
    tally.retain(|_, values| values.len() <= 12 || values.values().any(|(_, count)| *count > 2));
    // The first ticket to wait needs a value that none has yet.
    for (path, value) in compared_by_slas(&service.catalog()) {
        add(&mut tally, path, &value, 0);
    }
    let mut fields = Vec::new();
    for (path, values) in tally {
        let mut values: Vec<_> = values.into_values().collect();
        values.sort_by_key(|(_, count)| usize::MAX - count);
        let values: Vec<_> = values.into_iter().take(MOST_VALUES).map(|(value, _)| value).collect();
        fields.push((path, values));
    }
    fields.sort_by_key(|(_, values)| values.len());
    fields.truncate(MOST_PATHS);
    Ok(fields)
}

fn add(tally: &mut Tally, path: String, value: &Value, count: usize) {
    let text = value_text(value);
    if (1..=LONGEST_VALUE).contains(&text.len()) && !value.is_array() {
        tally.entry(path).or_default().entry(text).or_insert_with(|| (value.clone(), 0)).1 += count;
    }
}

fn compared_by_slas(catalog: &Catalog) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for (_, sla) in catalog.slas.iter() {
        let of_targets = sla.targets.iter().filter_map(|target| target.when.as_ref());
        let optional = sla.pause_when.iter().chain(&sla.cancel_when).chain(of_targets);
        for condition in [&sla.start_when, &sla.stop_when].into_iter().chain(optional) {
            found.extend(compared_in(condition));
        }
    }
    found
}

/// Reads `current.state == 'waiting'` and `['a', 'b'].includes(current.state)`. The values are only
/// offers, so other ways to write a condition may go unread.
fn compared_in(condition: &str) -> Vec<(String, Value)> {
    let mut found = Vec::new();
    for (at, prefix) in condition.match_indices("current.") {
        let (before, rest) = (&condition[..at], &condition[at + prefix.len()..]);
        let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
        let path = &rest[..rest.len() - after.len()];
        let after = after.trim_start();
        let listed = before.strip_suffix("].includes(").and_then(|list| list.rsplit_once('['));
        let literals = match listed {
            Some((_, list)) => list.split(',').collect(),
            None if after.starts_with("==") || after.starts_with("!=") => {
                vec![after.trim_start_matches(['=', '!'])]
            }
            None => Vec::new(),
        };
        found
            .extend(literals.into_iter().filter_map(literal).map(|value| (path.to_owned(), value)));
    }
    found
}

/// Reads the string, number or truth value at the start of `text`.
fn literal(text: &str) -> Option<Value> {
    let text = text.trim_start();
    if let Some(rest) = text.strip_prefix(['\'', '"']) {
        let (inside, _) = rest.split_once(&text[..1])?;
        return (!inside.contains('\\')).then(|| inside.into());
    }
    let word = text.split(|c: char| !c.is_alphanumeric() && c != '.').next()?;
    Some(typed_value(word)).filter(|value| !value.is_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_values_that_a_condition_looks_for_are_found() {
        let condition = r#"current.state==='on hold' || (current.a.b != 3 && current.c == current.d)
            || ["x", 'y'].includes(current.team) || current.e > 5 || current.f == 'it\'s'"#;
        let expected = json!([["state", "on hold"], ["a.b", 3], ["team", "x"], ["team", "y"]]);
        assert_eq!(json!(compared_in(condition)), expected);
    }
}
