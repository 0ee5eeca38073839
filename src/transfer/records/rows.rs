//! A table's row as a record's values.
//!
//! A date with a time of day is stored as an instant. Left without an offset, it would be read in
//! the zone of whichever target the ticket has, and so differ from the row's own time.

use std::collections::BTreeSet;

use chrono::{NaiveDateTime, NaiveTime};
use serde_json::Value;

use super::outcome::Layout;
use super::settings::Settings;
use crate::calendar::{DateInput, TimeValue};
use crate::clock::Timestamp;
use crate::model::check_path;
use crate::service::{RecordRow, ambiguous_date};
use crate::transfer::settings::{Mapping, Role};
use crate::transfer::table::{
    JsonKind, Table, TimeKind, Unit, data_with_year_first, is_numeric_date, requote,
};
use crate::transfer::{cells, headings};
use crate::{Error, Result, text};

/// A column that becomes a field.
struct FieldColumn {
    index: usize,
    path: String,
    /// It is known to hold instants, so a day alone is its midnight and a number may be a date.
    holds_instants: bool,
}

/// Knows what each column is, and keeps track of how their dates were read.
pub struct RowReader<'a> {
    settings: &'a Settings,
    key: usize,
    at: Option<usize>,
    actor: Option<usize>,
    fields: Vec<FieldColumn>,
    dates: DateNotes,
}

/// The time of the first row, and the columns whose dates needed more than their own text.
#[derive(Default)]
struct DateNotes {
    first_time: Option<Timestamp>,
    without_offset: BTreeSet<usize>,
    with_proved_order: BTreeSet<usize>,
    without_order: BTreeSet<usize>,
}

impl<'a> RowReader<'a> {
    /// `start_fields` are the paths of the fields that SLAs count from.
    pub fn new(table: &Table, settings: &'a Settings, start_fields: &[String]) -> Result<Self> {
        let find = |option: &str, name: &str| {
            headings::find(&table.headings, name).map_err(|error| error.at(option))
        };
        let key = find("key", &settings.key)?;
        let at = settings.at.as_ref().map(|name| find("at", name)).transpose()?;
        let actor = settings.actor.as_ref().map(|name| find("actor", name)).transpose()?;
        let mut paths = Vec::new();
        let mut has_role = BTreeSet::from([key]);
        for Mapping { role, column } in &settings.mappings {
            let index = find("map", column)?;
            has_role.insert(index);
            if let Role::Field(path) = role {
                paths.push((index, path.clone()));
            }
        }
        for index in (0..table.headings.len()).filter(|index| !has_role.contains(index)) {
            let is_taken = |path: &str| paths.iter().any(|(_, taken)| taken == path);
            paths.push((index, headings::free_path(&table.headings, index, is_taken)));
        }
        paths.sort_unstable();
        let fields = paths.into_iter().map(|(index, path)| {
            let holds_instants = at == Some(index) || start_fields.contains(&path);
            FieldColumn { index, path, holds_instants }
        });
        Ok(Self { settings, key, at, actor, fields: fields.collect(), dates: DateNotes::default() })
    }

    /// Whether the row sums up those above it. It has its label, or nothing, in place of a key.
    pub fn is_total(&self, table: &Table) -> bool {
        cells::is_total(table.cells())
            && table.cell(self.key).is_none_or(|key| cells::is_total([key].into_iter()))
    }

    /// Reads the table's current row. An error's field is the heading of the column at fault.
    pub fn read(&mut self, table: &Table) -> Result<RecordRow> {
        table.check_width()?;
        let in_column = |index: usize| move |error: Error| error.at(&table.headings[index]);
        let key = read_key(table, self.key).map_err(in_column(self.key))?;
        let mut row = RecordRow { number: table.line(), key, ..RecordRow::default() };
        row.actor = self.actor.and_then(|index| table.cell(index)).map(str::to_owned);
        if let Some(index) = self.at {
            let time = self.dates.read_time(table, index, self.settings);
            row.at = time.map_err(in_column(index))?;
            self.dates.first_time = self.dates.first_time.or(row.at);
        }
        for column in &self.fields {
            let value = match table.cell(column.index) {
                Some(cell) => self
                    .dates
                    .read_value(table, column, cell, self.settings)
                    .map_err(in_column(column.index))?,
                None if self.empties_field(table.json_kind(column.index)) => Value::Null,
                None => continue,
            };
            row.values.0.insert(column.path.clone(), value);
        }
        for key in table.missing_objects() {
            let path = headings::path(key);
            if check_path(&path).is_ok() {
                row.values.0.insert(path, Value::Null);
            }
        }
        Ok(row)
    }

    /// Whether an empty cell empties its field.
    fn empties_field(&self, kind: Option<JsonKind>) -> bool {
        match kind {
            Some(JsonKind::Absent) => false,
            Some(JsonKind::Null) => true,
            _ => !self.settings.is_sparse,
        }
    }

    /// Names the column in place of the part of a `RecordRow` that the import has refused.
    pub fn blame(&self, error: Error, table: &Table) -> Error {
        let index = match error.field.as_deref() {
            Some("record") => Some(self.key),
            Some("at") => self.at,
            Some("actor") => self.actor,
            _ => None,
        };
        Error { field: index.map(|index| table.headings[index].clone()), ..error }
    }

    pub fn layout(&self, table: &Table) -> Layout {
        let heading = |index: usize| table.headings[index].clone();
        let headings = |indexes: &BTreeSet<usize>| indexes.iter().copied().map(heading).collect();
        let with_order = |index: &usize| Some((heading(*index), table.proved_order(*index)?));
        let fields = self.fields.iter().map(|column| (heading(column.index), column.path.clone()));
        Layout {
            sheet: table.sheet.clone(),
            header_line: table.header_line,
            key: heading(self.key),
            at: self.at.map(heading),
            first_time: self.dates.first_time,
            actor: self.actor.map(heading),
            fields: fields.filter(|(heading, _)| !heading.is_empty()).collect(),
            date_orders: self.dates.with_proved_order.iter().filter_map(with_order).collect(),
            without_offset: headings(&self.dates.without_offset),
            without_order: headings(&self.dates.without_order),
        }
    }
}

fn read_key(table: &Table, index: usize) -> Result<String> {
    let Some(cell) = table.cell(index) else {
        return Err(Error::invalid(text!(
            "The row has no key.",
            "Die Zeile hat keinen Schlüssel."
        )));
    };
    cells::as_key(cell).map(str::to_owned)
}

impl DateNotes {
    /// Reads the time of a row of a history.
    fn read_time(
        &mut self,
        table: &Table,
        index: usize,
        settings: &Settings,
    ) -> Result<Option<Timestamp>> {
        let Some(text) = table.time(index, TimeKind::Date)? else { return Ok(None) };
        let typed = table.cell(index).unwrap_or_default();
        if is_numeric_date(typed) {
            self.with_proved_order.insert(index);
        }
        match DateInput::parse(&text).map_err(|error| requote(error, &text, typed))? {
            DateInput::Exact(instant) => Ok(Some(instant)),
            DateInput::Local(local) => self.in_zone(local, index, settings).map(Some),
        }
    }

    /// Reads a filled cell. One that cannot be understood stays as it was typed, so that it
    /// affects only its own record. The one error is a date that needs a zone.
    fn read_value(
        &mut self,
        table: &Table,
        column: &FieldColumn,
        cell: &str,
        settings: &Settings,
    ) -> Result<Value> {
        let index = column.index;
        let mut value =
            table.value(index).ok().flatten().unwrap_or_else(|| table.typed(index, cell));
        if table.unit(index) == Some(Unit::Text) {
            return Ok(value);
        }
        if settings.reading.date_order.is_none() && is_numeric_date(cell) {
            if let Some(date) = self.in_proved_order(table, index, cell) {
                value = date.into();
            }
        } else if column.holds_instants
            && let Ok(Some(date)) = table.time(index, TimeKind::Date)
            && date != cell
        {
            value = date.into_owned().into();
        }
        let Some(text) = value.as_str().filter(|text| may_be_date(text)) else { return Ok(value) };
        let Ok(TimeValue::Date(DateInput::Local(local))) = TimeValue::parse(text) else {
            return Ok(value);
        };
        let is_day_alone = local.time() == NaiveTime::MIN && !text.contains(':');
        if is_day_alone && !column.holds_instants {
            return Ok(value);
        }
        Ok(self.in_zone(local, index, settings)?.to_string().into())
    }

    /// Rewrites a date such as `03/04/2027` with its year first, if its column proves an order.
    fn in_proved_order(&mut self, table: &Table, index: usize, cell: &str) -> Option<String> {
        let Some(order) = table.evidence(index).order() else {
            if TimeValue::is_ambiguous(cell) {
                self.without_order.insert(index);
            }
            return None;
        };
        self.with_proved_order.insert(index);
        data_with_year_first(cell, order).ok()?
    }

    fn in_zone(
        &mut self,
        local: NaiveDateTime,
        index: usize,
        settings: &Settings,
    ) -> Result<Timestamp> {
        let zone = settings.zone.ok_or_else(|| ambiguous_date(local))?;
        self.without_offset.insert(index);
        Ok(zone.instant(local))
    }
}

/// Spares most cells the attempt to read them as a date.
fn may_be_date(text: &str) -> bool {
    const LONGEST: usize = 64;
    const FEWEST_DIGITS: usize = 3;
    text.len() <= LONGEST && text.bytes().filter(u8::is_ascii_digit).count() >= FEWEST_DIGITS
}
