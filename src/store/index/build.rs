//! Reads a block's rows into its parts, and stores them.

use std::collections::{BTreeMap, HashMap};

use rusqlite::types::ValueRef;
use rusqlite::{Row, params};
use serde_json::{Map, Value};

use super::column::{NAME, NESTED, NewColumn, OTHER, RECORD};
use super::grams::{self, SLICES, slice_id};
use super::part::{self, BLOCK, NO_ROWS, Part, Rows};
use crate::Result;
use crate::model::{sortable, value_text};
use crate::store::fields::{FIELDS_OF_CLOCK, Table};
use crate::store::words::each_text;
use crate::store::{Tx, View};
use crate::text::fold_case;

/// A part leaves out the rows that would take it past one of these limits. They bound the memory
/// for a block, and how long storing it keeps timers from firing.
const MOST_BYTES_OF_RECORD: usize = 64 << 10;
const MOST_BYTES: usize = 4 << 20;
const MOST_COLUMNS: usize = 1000;

/// A part that is ready to be stored.
pub struct NewPart {
    part: Part,
    members: Rows,
    left_out: Rows,
    columns: Vec<(String, NewColumn)>,
    slices: Vec<Vec<u8>>,
}

/// The rows of a part, while they are being read.
struct Gathering {
    members: Rows,
    left_out: Rows,
    columns: BTreeMap<String, HashMap<String, Vec<u16>>>,
    bytes: usize,
}

impl Gathering {
    fn new() -> Self {
        Self { members: NO_ROWS, left_out: NO_ROWS, columns: BTreeMap::new(), bytes: 0 }
    }

    /// Takes a row of [`rows_sql`]. It gives None if SQL has to test that row.
    fn take(&mut self, row: &Row, offset: u16) -> Option<()> {
        if self.bytes > MOST_BYTES || self.columns.len() > MOST_COLUMNS {
            return None;
        }
        let text = |column| match row.get_ref(column).ok()? {
            ValueRef::Null => Some(""),
            value => value.as_str().ok().filter(|text| !text.contains('\0')),
        };
        let (name, key, record, json) = (text(2)?, text(3)?, text(4)?, text(5)?);
        // A missing record may be made later, and no change is noted for that.
        let fields = match json {
            _ if record.is_empty() => Map::new(),
            _ if json.len() > MOST_BYTES_OF_RECORD || json.contains("\\u0000") => return None,
            _ => serde_json::from_str(json).ok()?,
        };
        self.add(NAME, name, offset);
        self.add(OTHER, key, offset);
        self.add(RECORD, record, offset);
        self.add_fields(&mut String::new(), &fields, offset);
        Some(())
    }

    fn add_fields(&mut self, path: &mut String, fields: &Map<String, Value>, offset: u16) {
        let length = path.len();
        for (name, value) in fields {
            path.extend([".", name]);
            match value {
                // No path leads to such a field.
                _ if name.is_empty() || name.contains('.') => self.add_items(value, offset),
                Value::Object(inner) => {
                    self.add(path, NESTED, offset);
                    self.add_fields(path, inner, offset);
                }
                Value::Array(_) => {
                    self.add(path, NESTED, offset);
                    self.add_items(value, offset);
                }
                Value::String(text) => self.add(path, text, offset),
                _ => self.add(path, &value_text(value), offset),
            }
            path.truncate(length);
        }
    }

    fn add_items(&mut self, value: &Value, offset: u16) {
        each_text(value, &mut |text| self.add(OTHER, text, offset));
    }

    fn add(&mut self, column: &str, value: &str, offset: u16) {
        if value.is_empty() {
            return;
        }
        if !self.columns.contains_key(column) {
            self.columns.insert(column.to_owned(), HashMap::new());
        }
        let Some(values) = self.columns.get_mut(column) else { return };
        let rows = values.entry(fold_case(value)).or_default();
        self.bytes += if rows.is_empty() { value.len() + 2 } else { 2 };
        rows.push(offset);
    }

    fn finish(self, part: Part) -> NewPart {
        let mut columns = Vec::new();
        for (name, values) in self.columns {
            let mut values: Vec<_> = values.into_iter().collect();
            if name.starts_with('.') {
                values.sort_by_cached_key(|(value, _)| sortable(value));
            } else {
                values.sort_unstable();
            }
            let mut column = NewColumn::default();
            for (value, rows) in values {
                column.push(&value, &rows);
            }
            columns.push((name, column));
        }
        let slices = grams::filter_of(columns.iter().flat_map(|(_, column)| column.values()));
        NewPart { part, members: self.members, left_out: self.left_out, columns, slices }
    }
}

/// Selects a row's id, whether it is live, its name, its key, its record's key and its fields.
fn rows_sql(table: Table) -> String {
    let name = table.name();
    let of_record = format!("(SELECT fields FROM records WHERE key = {name}.record)");
    let texts = match table {
        Table::Timers => format!("name, key, record, iif(record IS NULL, NULL, {of_record})"),
        Table::Runs => format!("name, key, record, {of_record}"),
        Table::Clocks => format!("sla, NULL, record, {FIELDS_OF_CLOCK}"),
    };
    format!(
        "SELECT id, {}, {texts} FROM {name} WHERE id >= ?1 AND id < ?1 + {BLOCK}",
        table.is_live()
    )
}

impl View<'_> {
    pub(super) fn read_block(&self, table: Table, block: i64) -> Result<[NewPart; 2]> {
        let (mut live, mut ended) = (Gathering::new(), Gathering::new());
        self.each(&rows_sql(table), [block * BLOCK], |row| {
            let offset = u16::try_from(row.get::<_, i64>(0)? % BLOCK).unwrap_or_default();
            let rows = if row.get(1)? { &mut live } else { &mut ended };
            match rows.take(row, offset) {
                Some(()) => part::add(&mut rows.members, offset),
                None => part::add(&mut rows.left_out, offset),
            }
            Ok(true)
        })?;
        let part = |is_ended| Part { table, is_ended, block };
        Ok([live.finish(part(false)), ended.finish(part(true))])
    }
}

impl Tx<'_> {
    /// Stores a part in place of what it was.
    pub(super) fn save_part(&mut self, new: &NewPart) -> Result<()> {
        let id = new.part.id();
        if self.execute("DELETE FROM search_parts WHERE id = ?", [id])? > 0 {
            self.execute("DELETE FROM search_columns WHERE part = ?", [id])?;
            for slice in 0..SLICES {
                self.execute("DELETE FROM search_grams WHERE id = ?", [slice_id(new.part, slice)])?;
            }
        }
        if new.members == NO_ROWS && new.left_out == NO_ROWS {
            return Ok(());
        }
        let sql = "INSERT INTO search_parts VALUES (?, ?, ?)";
        self.execute(
            sql,
            params![id, new.members, Some(new.left_out).filter(|rows| *rows != NO_ROWS)],
        )?;
        for (name, column) in &new.columns {
            let sql = "INSERT INTO search_columns VALUES (?, ?, ?, ?, ?, ?)";
            let NewColumn { sizes, rows, text, letters } = column;
            self.execute(sql, params![id, name, letters, sizes, rows, text])?;
        }
        for (slice, bits) in (0..).zip(&new.slices) {
            let sql = "INSERT INTO search_grams VALUES (?, ?)";
            self.execute(sql, params![slice_id(new.part, slice), bits])?;
        }
        Ok(())
    }
}
