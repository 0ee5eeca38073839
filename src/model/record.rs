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
///
/// ```
/// use waitdeck::model::Fields;
///
/// let mut ticket = Fields::default();
/// ticket.apply(&Fields::from_assignments(["priority=2", "caller.name=Service desk"])?)?;
/// assert_eq!(ticket.get("priority"), Some(&2.into()));
/// assert_eq!(ticket.text("caller.name").as_deref(), Some("Service desk"));
/// # Ok::<(), waitdeck::Error>(())
/// ```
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

impl Record {
    /// What to say of a key that names none.
    pub fn missing(key: &str) -> text::Text {
        text!("There is no record \"{}\".", "Es gibt keinen Datensatz „{}“.", excerpt(key))
    }
}

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &str) -> Option<&Value> {
        let mut parts = path.split('.');
        let top = self.0.get(parts.next()?)?;
        parts.try_fold(top, |value, part| match value {
            Value::Array(items) => items.get(position(part)?),
            _ => value.get(part),
        })
    }

    /// Returns a field as text, or None if it is missing, null or blank.
    pub fn text(&self, path: &str) -> Option<String> {
        self.get(path).map(value_text).filter(|text| !text.trim().is_empty())
    }

    /// Returns a field as filters, orders and groups see it. It is empty if the field is missing,
    /// and a path does not reach into a list.
    pub fn listed_text(&self, path: &str) -> String {
        let mut names = path.split('.');
        let top = names.next().and_then(|name| self.0.get(name));
        let value = top.and_then(|top| names.try_fold(top, |value, name| value.get(name)));
        value.map(value_text).unwrap_or_default()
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

    /// Writes `changes`, whose keys may be dotted paths. Objects merge, a number in a path is a
    /// position in a list, and null removes a field.
    pub fn apply(&mut self, changes: &Fields) -> Result<()> {
        let mut leaves = changes.leaves();
        // A list is edited by the positions that the caller saw: removals go last, from the end.
        leaves.sort_by_cached_key(|(path, new)| {
            let last = path.rsplit_once('.').and_then(|(_, last)| position(last));
            last.map(|at| if new.is_null() { usize::MAX - at } else { at })
        });
        for (path, new) in leaves {
            check_path(&path).map_err(|error| error.at("set"))?;
            self.put(&path, new).map_err(|error| error.at("set"))?;
        }
        Ok(())
    }

    /// Refuses changes that no record could take, because of a bad path or their size.
    pub(crate) fn check_as_changes(&self) -> Result<()> {
        for (path, _) in self.leaves() {
            check_path(&path).map_err(|error| error.at("set"))?;
        }
        // Writing the JSON is needed only where it could be too large or too deep.
        let is_flat = self.0.values().all(|value| !value.is_object() && !value.is_array());
        if !is_flat || self.rough_size() > limits::RECORD / 8 {
            self.to_checked_json("set")?;
        }
        Ok(())
    }

    /// Applies each of `patches`, or none of them.
    pub fn apply_all(&mut self, patches: &[Fields]) -> Result<()> {
        *self = self.with(patches)?;
        Ok(())
    }

    /// A copy with each of `patches` applied.
    pub fn with(&self, patches: &[Fields]) -> Result<Self> {
        let mut changed = self.clone();
        for patch in patches {
            changed.apply(patch)?;
        }
        Ok(changed)
    }

    /// Every value that is not an object, with its dotted path.
    pub fn leaves(&self) -> Vec<(String, &Value)> {
        fn walk<'a>(map: &'a Map<String, Value>, prefix: &str, out: &mut Vec<(String, &'a Value)>) {
            for (key, value) in map {
                match value {
                    // A path past the limit is refused later, and is not repeated for each child.
                    Value::Object(inner) if prefix.len() + key.len() <= limits::NAME => {
                        walk(inner, &format!("{prefix}{key}."), out);
                    }
                    _ => out.push((format!("{prefix}{key}"), value)),
                }
            }
        }
        let mut leaves = Vec::new();
        walk(&self.0, "", &mut leaves);
        leaves
    }

    /// Estimates the size of its JSON in bytes, without writing it.
    pub fn rough_size(&self) -> usize {
        fn size(value: &Value) -> usize {
            match value {
                Value::String(text) => text.len(),
                Value::Array(items) => items.iter().map(|item| 8 + size(item)).sum(),
                Value::Object(fields) => {
                    fields.iter().map(|(key, inner)| key.len() + size(inner)).sum()
                }
                _ => 8,
            }
        }
        self.0.iter().map(|(key, value)| key.len() + size(value)).sum()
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

    /// Replaces the value at `path`, making its parents as needed.
    pub(crate) fn put(&mut self, path: &str, new: &Value) -> Result<()> {
        if new.is_null() && self.get(path).is_none() {
            return Ok(());
        }
        let mut root = Value::Object(std::mem::take(&mut self.0));
        let outcome = put(&mut root, path, path, new);
        if let Value::Object(fields) = root {
            self.0 = fields;
        }
        outcome
    }
}

/// Writes `new` below `parent`. `rest` is what is left of `path` from there.
fn put(parent: &mut Value, path: &str, rest: &str, new: &Value) -> Result<()> {
    let (name, below) = match rest.split_once('.') {
        Some((name, below)) => (name, Some(below)),
        None => (rest, None),
    };
    let removes = below.is_none() && new.is_null();
    let slot = match parent {
        Value::Array(items) => {
            let at = position(name).filter(|at| *at <= items.len());
            let at = at.ok_or_else(|| outside_list(path, items.len()))?;
            if at == items.len() {
                items.push(Value::Null);
            }
            if removes {
                items.remove(at);
                return Ok(());
            }
            &mut items[at]
        }
        Value::Object(fields) if removes => {
            fields.remove(name);
            return Ok(());
        }
        Value::Object(fields) => fields.entry(name).or_insert(Value::Null),
        scalar => {
            *scalar = Value::Object(Map::new());
            return put(scalar, path, rest, new);
        }
    };
    match below {
        Some(below) => put(slot, path, below, new)?,
        None => slot.clone_from(new),
    }
    Ok(())
}

fn position(name: &str) -> Option<usize> {
    if name.bytes().all(|byte| byte.is_ascii_digit()) { name.parse().ok() } else { None }
}

fn outside_list(path: &str, length: usize) -> Error {
    Error::invalid(text!(
        "\"{}\" reaches into a list of {length}. Give a position from 0 to {length}, or replace the whole list.",
        "„{}“ greift in eine Liste der Länge {length}. Nennen Sie eine Position von 0 bis {length}, oder ersetzen Sie die ganze Liste.",
        excerpt(path)
    ))
}

/// Typed text as a value: `true`, `false` and numbers that read back the same keep their type, so
/// `007` and `1.10` stay text.
pub fn typed_value(text: &str) -> Value {
    // Scripts hold numbers as doubles, which keep 15 digits.
    let could_be_typed =
        text.len() <= 15 && text.starts_with(|c: char| "-0123456789tf".contains(c));
    if could_be_typed
        && let Ok(value @ (Value::Bool(_) | Value::Number(_))) = text.parse()
        && value_text(&value) == text
    {
        return value;
    }
    Value::String(text.to_owned())
}

/// A value as someone would type it.
pub fn value_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Reads a field path, with or without the dot that it has in a filter.
pub fn field_path(text: &str) -> Result<String> {
    let path = text.strip_prefix('.').unwrap_or(text);
    check_path(path)?;
    Ok(path.to_owned())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_past_the_limit_is_refused_without_being_repeated() {
        let inner: Map<String, Value> = (0..100).map(|n| (n.to_string(), n.into())).collect();
        let changes = Fields(Map::from_iter([("k".repeat(2000), inner.into())]));
        assert_eq!(changes.leaves().len(), 1);
        assert_eq!(Fields::default().apply(&changes).unwrap_err().kind, crate::ErrorKind::Invalid);
    }
}
