//! Records: the data that timers and conditions read.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::limits;
use crate::clock::Timestamp;
use crate::text::excerpt;
use crate::{Error, Result, text};

/// Starts the key of a record that was made for one timer or run.
pub const UNNAMED: char = '@';

/// A JSON object, addressed by dotted paths.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(transparent)]
#[schema(value_type = Object)]
pub struct Fields(pub Map<String, Value>);

#[derive(Clone, Debug, PartialEq, Serialize, utoipa::ToSchema)]
pub struct Record {
    /// A record made without a key is `@` and a number.
    pub key: String,
    pub fields: Fields,
    pub updated: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct FieldChange {
    pub path: String,
    pub old: Value,
    pub new: Value,
}

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &str) -> Option<&Value> {
        let mut parts = path.split('.');
        let top = self.0.get(parts.next()?)?;
        parts.try_fold(top, |value, part| value.get(part))
    }

    /// A field as text; None if it is missing, null or blank.
    pub fn text(&self, path: &str) -> Option<String> {
        self.get(path).map(value_text).filter(|text| !text.trim().is_empty())
    }

    /// Reads `PATH=VALUE` pairs as changes for [`Fields::apply`].
    pub fn from_assignments<S: AsRef<str>>(pairs: impl IntoIterator<Item = S>) -> Result<Self> {
        let mut changes = Self::default();
        for pair in pairs {
            let Some((path, value)) = pair.as_ref().split_once('=') else {
                let message = text!(
                    "\"{}\" is not of the form PATH=VALUE.",
                    "„{}“ hat nicht die Form PFAD=WERT.",
                    excerpt(pair.as_ref())
                );
                return Err(Error::invalid(message).at("set"));
            };
            changes.0.insert(path.trim().to_owned(), typed_value(value));
        }
        Ok(changes)
    }

    /// Writes `changes`, whose keys may be dotted paths. Objects merge, and null removes a field.
    pub fn apply(&mut self, changes: &Fields) -> Result<Vec<FieldChange>> {
        let mut changed = Vec::new();
        for (path, new) in changes.leaves() {
            check_path(&path).map_err(|error| error.at("set"))?;
            let old = self.replace(&path, new);
            if old != *new {
                changed.push(FieldChange { path, old, new: new.clone() });
            }
        }
        Ok(changed)
    }

    /// Every value that is not an object, with its dotted path.
    pub fn leaves(&self) -> Vec<(String, &Value)> {
        fn walk<'a>(map: &'a Map<String, Value>, prefix: &str, out: &mut Vec<(String, &'a Value)>) {
            for (key, value) in map {
                match value {
                    Value::Object(inner) => walk(inner, &format!("{prefix}{key}."), out),
                    _ => out.push((format!("{prefix}{key}"), value)),
                }
            }
        }
        let mut leaves = Vec::new();
        walk(&self.0, "", &mut leaves);
        leaves
    }

    /// The JSON to store, unless it is past the limits on size and nesting.
    pub fn to_checked_json(&self, field: &str) -> Result<String> {
        fn fits(value: &Value, depth: usize) -> bool {
            match value {
                Value::Object(map) => depth > 0 && map.values().all(|inner| fits(inner, depth - 1)),
                Value::Array(list) => depth > 0 && list.iter().all(|inner| fits(inner, depth - 1)),
                _ => true,
            }
        }
        if !self.0.values().all(|value| fits(value, limits::RECORD_DEPTH - 1)) {
            return Err(too_deep().at(field));
        }
        let json = serde_json::to_string(self).unwrap_or_default();
        limits::check(field, json.len(), limits::RECORD)?;
        Ok(json)
    }

    fn replace(&mut self, path: &str, new: &Value) -> Value {
        if new.is_null() && self.get(path).is_none() {
            return Value::Null;
        }
        let (parents, leaf) = path.rsplit_once('.').unwrap_or(("", path));
        let mut map = &mut self.0;
        for part in parents.split('.').filter(|part| !part.is_empty()) {
            let inner = map.entry(part).or_insert(Value::Null);
            if !inner.is_object() {
                *inner = Value::Object(Map::new());
            }
            let Value::Object(inner) = inner else { return Value::Null };
            map = inner;
        }
        let old =
            if new.is_null() { map.remove(leaf) } else { map.insert(leaf.to_owned(), new.clone()) };
        old.unwrap_or_default()
    }
}

/// Typed text as a value: `true`, `false` and numbers that read back the same keep their type, so
/// `007` and `1.10` stay text.
pub fn typed_value(text: &str) -> Value {
    // Scripts hold numbers as doubles, which keep 15 digits.
    let could_be_typed =
        text.len() <= 15 && text.starts_with(|c: char| "-0123456789tf".contains(c));
    match could_be_typed.then(|| text.parse::<Value>()) {
        Some(Ok(value @ (Value::Bool(_) | Value::Number(_)))) if value_text(&value) == text => {
            value
        }
        _ => Value::String(text.to_owned()),
    }
}

/// A value as someone would type it.
pub fn value_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub fn check_path(path: &str) -> Result<()> {
    if path.len() > limits::NAME || path.split('.').any(str::is_empty) {
        return Err(Error::invalid(text!(
            "\"{}\" is not a field path. Write names with dots between, such as request.due_date.",
            "„{}“ ist kein Feldpfad. Trennen Sie Namen durch Punkte, etwa request.due_date.",
            excerpt(path)
        )));
    }
    if path.split('.').count() > limits::RECORD_DEPTH { Err(too_deep()) } else { Ok(()) }
}

fn too_deep() -> Error {
    Error::too_large(text!(
        "Fields nest deeper than the limit of {} levels.",
        "Felder sind tiefer als {} Ebenen verschachtelt.",
        limits::RECORD_DEPTH
    ))
}
