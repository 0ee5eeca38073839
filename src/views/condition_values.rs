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
    for path in conditions.iter().flat_map(|source| fields.named_in(source)) {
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
