//! The `sys_variable_value` records of an activity.

use std::collections::HashMap;

use super::record::Record;
use crate::script;

/// An activity's settings, by the id of each variable.
pub struct Variables<'a>(HashMap<&'a str, &'a Record>);

impl<'a> Variables<'a> {
    pub fn new(values: &[&'a Record]) -> Self {
        let mut values = values.to_vec();
        // Of two values for one variable, the later replaces the earlier.
        values.sort_by_key(|value| value.updated());
        Self(values.into_iter().map(|value| (value.get("variable"), value)).collect())
    }

    pub fn get(&self, variable: &str) -> &'a str {
        self.code(variable).trim_start()
    }

    /// A value with its leading blank lines, which count for the line numbers of a script.
    pub fn code(&self, variable: &str) -> &'a str {
        self.0.get(variable).map_or("", |value| value.verbatim("value"))
    }

    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.0.keys().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn is_on(&self, variable: &str) -> bool {
        matches!(self.get(variable), "1" | "true")
    }

    pub fn all(&self) -> impl Iterator<Item = &'a str> {
        self.0.values().map(|value| value.verbatim("value"))
    }

    /// A script, unless it is only the comments that the form starts with.
    pub fn script(&self, variable: &str) -> Option<&'a str> {
        let code = self.code(variable);
        if script::is_blank(code) { None } else { Some(code) }
    }
}
