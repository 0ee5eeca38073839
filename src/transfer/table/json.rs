//! JSON objects as rows: their keys are the headings, and nested keys are joined by dots.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::rc::Rc;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::input::{Input, on_line};
use super::objects::{Objects, malformed};
use super::row::{Dialect, JsonKind, MOST_COLUMNS, Opened, Row, Rows};
use crate::model::{Fields, limits};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// The option whose object is one cell, so that its keys stay exactly as they are written.
const SET: &str = "set";

/// The most bytes in the path to a nested object, which each of its keys repeats.
const LONGEST_PATH: usize = limits::NAME;

/// Collects the headings, and returns `None` if there are no objects. Any object may bring a new
/// key, so this reads them all once.
pub fn open(input: Input) -> Result<Option<Opened>> {
    let mut objects = Objects::new(input)?;
    let mut header = Row::default();
    let mut headings = Vec::new();
    let mut is_filled = HashMap::new();
    while headings.len() <= MOST_COLUMNS
        && let Some((line, cells)) = next_cells(&mut objects)?
    {
        if headings.is_empty() {
            header.line = line;
        }
        for (key, value) in cells {
            if !is_filled.contains_key(&key) {
                headings.push(key.clone());
            }
            *is_filled.entry(key).or_default() |= !value.is_null() && value != "";
        }
    }
    if header.line == 0 {
        return Ok(None);
    }
    if headings.len() <= MOST_COLUMNS {
        // Null or "" stands for a nested object that is missing, and is no column of its own.
        let has_children = |key: &str| {
            is_filled
                .keys()
                .filter_map(|path| path.strip_prefix(key))
                .any(|rest| rest.starts_with('.'))
        };
        headings.retain(|key| is_filled[key] || !has_children(key));
    }
    header.cells = headings.iter().collect();
    let columns = Rc::new(headings.into_iter().zip(0..).collect());
    let rows = Box::new(JsonRows { objects: objects.reopen()?, columns });
    Ok(Some(Opened { header, rows, dialect: Dialect::Json, sheet: None }))
}

struct JsonRows {
    objects: Objects,
    columns: Rc<HashMap<String, usize>>,
}

impl Rows for JsonRows {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let Some((line, cells)) = next_cells(&mut self.objects)? else { return Ok(false) };
        let mut values = vec![None; self.columns.len()];
        row.missing_objects.clear();
        for (key, value) in cells {
            match self.columns.get(&key) {
                Some(index) => values[*index] = Some(value),
                None => row.missing_objects.push(key),
            }
        }
        row.line = line;
        row.cells.clear();
        row.kinds.clear();
        for value in values {
            let (kind, text) = match value {
                None => (JsonKind::Absent, String::new()),
                Some(Value::Null) => (JsonKind::Null, String::new()),
                Some(Value::String(text)) => (JsonKind::String, text),
                Some(other) => (JsonKind::Other, other.to_string()),
            };
            row.kinds.push(kind);
            row.cells.push_field(&text);
        }
        Ok(true)
    }

    fn reopen(&self) -> Result<Box<dyn Rows>> {
        Ok(Box::new(Self { objects: self.objects.reopen()?, columns: self.columns.clone() }))
    }
}

type Cells = Vec<(String, Value)>;

/// The next object's line, and its values under their dotted paths.
fn next_cells(objects: &mut Objects) -> Result<Option<(u64, Cells)>> {
    let Some((line, text)) = objects.next_object()? else { return Ok(None) };
    let OrderedEntries(entries) =
        serde_json::from_str(text).map_err(|error| malformed(&error, line))?;
    let mut cells = Vec::new();
    for (key, value) in entries {
        flatten(key, value, &mut cells).map_err(on_line(line))?;
    }
    let mut seen = HashSet::new();
    for (key, _) in &cells {
        if seen.insert(key.as_str()) {
            continue;
        }
        let key = excerpt(key);
        return Err(on_line(line)(Error::invalid(text!(
            "The key \"{key}\" is given twice.",
            "Der Schlüssel „{key}“ kommt zweimal vor."
        ))));
    }
    Ok(Some((line, cells)))
}

/// Adds a cell for each value within `value`. It stops once there are more cells than a table may
/// have columns.
fn flatten(key: String, value: Value, cells: &mut Cells) -> Result<()> {
    match value {
        _ if cells.len() > MOST_COLUMNS => {}
        Value::Object(_) if key.len() > LONGEST_PATH => return Err(too_long(&key)),
        Value::Object(inner) if key != SET => {
            for (inner_key, value) in inner {
                flatten(format!("{key}.{inner_key}"), value, cells)?;
            }
        }
        _ => cells.push((key, value)),
    }
    Ok(())
}

/// Holds the objects within `set` to `LONGEST_PATH`, before anything spells out their paths.
pub fn check_paths(fields: &Fields) -> Result<()> {
    fn walk(fields: &Map<String, Value>, above: usize) -> Result<()> {
        fields.iter().try_for_each(|(key, value)| match value {
            Value::Object(_) if above + key.len() > LONGEST_PATH => Err(too_long(key)),
            Value::Object(inner) => walk(inner, above + key.len() + 1),
            _ => Ok(()),
        })
    }
    walk(&fields.0, 0)
}

fn too_long(path: &str) -> Error {
    let path = excerpt(path);
    Error::too_large(text!(
        "The path with \"{path}\" is longer than the limit of {LONGEST_PATH} bytes.",
        "Der Pfad mit „{path}“ ist länger als die erlaubten {LONGEST_PATH} Bytes."
    ))
}

/// An object's values in the order of the file, which `serde_json`'s own map does not keep.
struct OrderedEntries(Cells);

impl<'de> Deserialize<'de> for OrderedEntries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(OrderedEntries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for OrderedEntries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
