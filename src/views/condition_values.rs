//! The values of the record fields that a condition names.

use crate::model::Fields;
use crate::text::{Language, excerpt};
use crate::tr;

/// Such as `priority = P2, team is empty`. It is None if the conditions name no field.
pub(super) fn named_values(
    conditions: &[&str],
    fields: &Fields,
    language: Language,
) -> Option<String> {
    let mut values = Vec::new();
    for path in conditions.iter().flat_map(|source| named_paths(source)) {
        let path = field_within(path, fields);
        let value = match fields.text(path) {
            Some(value) => format!("{path} = {}", excerpt(&value)),
            None => tr!(language, "{path} is empty", "{path} ist leer"),
        };
        if !values.contains(&value) {
            values.push(value);
        }
    }
    if values.is_empty() { None } else { Some(values.join(", ")) }
}

/// Finds what follows `current.` or stands in `current['…']`. It reads the text and runs nothing.
fn named_paths(source: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    for rest in source.split("current").skip(1) {
        if let Some(dotted) = rest.strip_prefix('.') {
            let is_end = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
            paths.extend(dotted.split(is_end).next());
        } else if let Some(quoted) = rest.strip_prefix("['").or(rest.strip_prefix("[\"")) {
            paths.extend(quoted.split(['\'', '"']).next());
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

/// Cuts off what is no field, such as the method in `summary.includes`.
fn field_within<'a>(path: &'a str, fields: &Fields) -> &'a str {
    for (dot, _) in path.match_indices('.') {
        if !fields.get(&path[..dot]).is_some_and(serde_json::Value::is_object) {
            return &path[..dot];
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_values_are_those_of_the_fields_that_the_conditions_name() {
        let fields = ["priority=P2", "caller.vip=true", "summary=No mail", "cost centre=7", "x=1"];
        let conditions = [
            "current.priority == 'P1' || current.caller.vip",
            "current.summary.includes('VPN') && current['cost centre'] && current.priority",
            "current.owner",
        ];
        let fields = Fields::default().with(&[Fields::from_assignments(fields).unwrap()]).unwrap();
        assert_eq!(
            named_values(&conditions, &fields, Language::English).unwrap(),
            "priority = P2, caller.vip = true, summary = No mail, cost centre = 7, owner is empty"
        );
        assert_eq!(named_values(&["true"], &fields, Language::English), None);
    }
}
