//! A record's history, and which changes concern whom.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Fields;
use crate::clock::Timestamp;

/// One change of a record.
#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Version {
    /// Counts from 1, which is the record's creation.
    pub version: i64,
    pub at: Timestamp,
    pub actor: String,
    pub changes: Vec<FieldChange>,
}

/// The old and the new value of one field. Null stands for a field that is not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FieldChange {
    pub path: String,
    pub old: Value,
    pub new: Value,
}

impl FieldChange {
    /// Whether it reaches `path`: at it, inside it, or by replacing what held it.
    pub fn touches(&self, path: &str) -> bool {
        let holds = |outer: &str, inner: &str| {
            inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        path == FieldSet::ALL || holds(&self.path, path) || holds(path, &self.path)
    }
}

impl Fields {
    /// What turns these fields into `later`. A list counts as one value.
    pub fn changes_to(&self, later: &Self) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        compare(&self.0, &later.0, "", &mut changes);
        changes
    }

    /// Makes `changes` again, to the fields that they were first made to.
    pub(crate) fn redo(&mut self, changes: &[FieldChange]) {
        for change in changes {
            // The path was checked when the change was made.
            let _ = self.put(&change.path, &change.new);
        }
    }

    /// Returns the fields as they were before `changes`, which must be the latest.
    pub(crate) fn before(&self, changes: &[FieldChange]) -> Self {
        let mut earlier = self.clone();
        earlier.undo(changes);
        earlier
    }

    /// Takes back `changes`, which must be the latest.
    pub fn undo(&mut self, changes: &[FieldChange]) {
        for change in changes.iter().rev() {
            // The path was checked when the change was made.
            let _ = self.put(&change.path, &change.old);
            if change.old.is_null() {
                self.remove_empty_parents(&change.path);
            }
        }
    }

    /// Removes the objects that were made only to hold the field at `path`.
    fn remove_empty_parents(&mut self, mut path: &str) {
        while let Some((parent, _)) = path.rsplit_once('.')
            && self.get(parent).and_then(Value::as_object).is_some_and(Map::is_empty)
        {
            let _ = self.put(parent, &Value::Null);
            path = parent;
        }
    }
}

fn compare(
    old: &Map<String, Value>,
    new: &Map<String, Value>,
    prefix: &str,
    changes: &mut Vec<FieldChange>,
) {
    let added = new.keys().filter(|key| !old.contains_key(*key));
    for key in old.keys().chain(added) {
        let before = old.get(key).unwrap_or(&Value::Null);
        let after = new.get(key).unwrap_or(&Value::Null);
        if before == after {
            continue;
        }
        let path = format!("{prefix}{key}");
        match (before, after) {
            (Value::Object(before), Value::Object(after)) => {
                compare(before, after, &format!("{path}."), changes);
            }
            (Value::Null, Value::Object(after)) if !after.is_empty() => {
                compare(&Map::new(), after, &format!("{path}."), changes);
            }
            _ => changes.push(FieldChange { path, old: before.clone(), new: after.clone() }),
        }
    }
}

/// The fields that something reads, so that a change to any other can pass it by.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct FieldSet(Vec<String>);

impl FieldSet {
    /// The path of the record as a whole.
    pub const ALL: &str = "";
    /// A longer list would cost more to test than it saves.
    const MOST: usize = 64;

    pub fn all() -> Self {
        Self(vec![Self::ALL.to_owned()])
    }

    /// Stands for the fact that `path` holds an object, whatever is in it.
    pub fn shape_of(path: &str) -> String {
        format!("{path}.")
    }

    /// Adds a path, and tells whether the set has grown.
    pub fn add(&mut self, path: &str) -> bool {
        if self.0.first().is_some_and(|first| first == Self::ALL) {
            return false;
        }
        let Err(position) = self.0.binary_search_by(|known| known.as_str().cmp(path)) else {
            return false;
        };
        if path == Self::ALL || self.0.len() >= Self::MOST {
            *self = Self::all();
        } else {
            self.0.insert(position, path.to_owned());
        }
        true
    }

    /// Adds paths, and tells whether the set has grown.
    pub fn add_each<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) -> bool {
        let mut has_grown = false;
        for path in paths {
            has_grown |= self.add(path);
        }
        has_grown
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn is_touched_by(&self, changes: &[FieldChange]) -> bool {
        changes.iter().any(|change| self.paths().any(|path| change.touches(path)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields(value: Value) -> Fields {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn undoing_the_changes_gives_the_earlier_values() {
        let before = fields(json!({ "a": 1, "b": { "c": [1, 2], "d": "x" }, "e": { "f": 1 } }));
        let after = fields(json!({ "a": { "z": 2 }, "b": { "c": [1, 3], "g": true }, "e": 5 }));
        let mut undone = after.clone();
        undone.undo(&before.changes_to(&after));
        assert_eq!(undone, before);
    }

    #[test]
    fn a_set_is_touched_by_its_fields_their_parents_and_their_parts() {
        let mut set = FieldSet::default();
        set.add_each(["owner.team", FieldSet::shape_of("caller").as_str()]);
        let is_touched = |path: &str| {
            set.is_touched_by(&[FieldChange { path: path.into(), old: json!(1), new: json!(2) }])
        };
        assert!(["owner", "owner.team", "owner.team.name", "caller"].into_iter().all(is_touched));
        assert!(!["owner.name", "owners", "caller.vip"].into_iter().any(is_touched));
    }
}
