//! The record fields that a condition names.

use serde_json::Value;

use super::Fields;

impl Fields {
    /// Lists each field that the source of a condition names, once. It reads the text and runs nothing.
    pub(crate) fn named_in<'a>(&self, source: &'a str) -> Vec<&'a str> {
        let mut fields = Vec::new();
        for path in named_paths(source) {
            let field = self.field_within(path);
            if !fields.contains(&field) {
                fields.push(field);
            }
        }
        fields
    }

    /// Cuts off what is no field, such as the method in `summary.includes`.
    fn field_within<'a>(&self, path: &'a str) -> &'a str {
        for (dot, _) in path.match_indices('.') {
            if !self.get(&path[..dot]).is_some_and(Value::is_object) {
                return &path[..dot];
            }
        }
        path
    }
}

/// Finds what follows `current.` or stands in `current['…']`.
fn named_paths(source: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    for rest in source.split("current").skip(1) {
        if let Some(dotted) = rest.strip_prefix('.').or(rest.strip_prefix("?.")) {
            let is_end = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
            paths.extend(dotted.split(is_end).next());
        } else if let Some(quoted) = rest.strip_prefix("['").or(rest.strip_prefix("[\"")) {
            paths.extend(quoted.split(['\'', '"']).next());
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}
