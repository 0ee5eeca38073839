//! A table's row as the request for a timer.

use std::borrow::Cow;

use serde_json::Value;

use super::cells;
use super::columns::{Columns, fields_read};
use super::headings;
use super::intake::Entry;
use super::settings::{Role, Settings};
use super::table::{
    OrderEvidence, Table, TimeKind, check_paths, data_with_year_first, is_numeric_date,
};
use crate::calendar::{TimeValue, parse_working_days};
use crate::model::{
    Fields, OptionGroup, TimerOption, TimerRequest, ValueKind, check_path, typed_value,
};
use crate::service::Amendments;
use crate::{Error, Result, text};

/// What the column of an option holds, if that is a time.
pub fn time_kind(option: TimerOption) -> Option<TimeKind> {
    match option.kind() {
        ValueKind::Date => Some(TimeKind::Date),
        ValueKind::Duration => Some(TimeKind::Duration),
        _ => None,
    }
}

/// Reads the table's current row. An error names the option at fault, or a record field as
/// `set.PATH`.
pub fn entry(table: &Table, columns: &Columns, settings: &Settings) -> Result<Entry> {
    table.check_width()?;
    let mut row = TimerRequest::default();
    for (index, role) in &columns.roles {
        if let Role::Option(option) = role {
            read_option(&mut row, *option, table, *index, columns)
                .map_err(|error| error.at(option.key()))?;
        }
    }
    if let Some(order) = settings.reading.date_order {
        rewrite_texts(&mut row.set, |_, text| data_with_year_first(text, order))?;
    }
    let due_field = match &row.field {
        Some(own) => Some(own),
        None if has_source(&row) => None,
        None => columns.defaults.field.as_ref(),
    };
    for (index, path) in columns.fields() {
        let value = if due_field.is_some_and(|due| due == path) {
            due_value(table, index).map_err(|error| error.at(TimerOption::Field.key()))?
        } else {
            table.value(index).map_err(|error| error.at(&format!("set.{path}")))?
        };
        if let Some(value) = value {
            row.set.0.insert(path.to_owned(), value);
        }
    }
    let mut amendments = Amendments::default();
    if settings.reading.date_order.is_none() {
        amendments.values =
            proved_dates(&row.set, |path| match columns.fields().find(|(_, own)| *own == path) {
                Some(_) if due_field.is_some_and(|due| due == path) => OrderEvidence::default(),
                Some((index, _)) => table.data_evidence(index),
                None => table.evidence_in_set(path),
            });
    }
    if settings.options.update {
        amendments.emptied = emptied(table, columns);
    }
    row.fill_from(&columns.defaults);
    let has_no_due_time = match &row.field {
        Some(path) => !row.set.0.contains_key(path) && columns.field(path).is_some(),
        None => !has_source(&row),
    };
    let is_left_out = has_no_due_time && (settings.skip_empty || cells::is_total(table.cells()));
    if has_no_due_time && !is_left_out && row.field.is_none() {
        return Err(no_due_time(columns));
    }
    // An emptied cell must also empty the field that the timer reads from an earlier import.
    let absent: Vec<String> = fields_read(&row)
        .filter(|path| !row.set.0.contains_key(*path) && columns.field(path).is_some())
        .map(str::to_owned)
        .collect();
    row.set.0.extend(absent.into_iter().map(|path| (path, Value::Null)));
    if row.name.is_none() && !columns.has_name_column {
        row.name = row.key.clone().or_else(|| Some(format!("Line {}", table.line())));
    }
    Ok(Entry { request: row, amendments, is_left_out })
}

/// The paths of the fields for which the row has no value.
fn emptied(table: &Table, columns: &Columns) -> Vec<String> {
    let cells = columns.fields().filter(|(index, _)| table.cell(*index).is_none());
    let objects = table.missing_objects().iter().map(|key| headings::path(key));
    let paths = cells.map(|(_, path)| path.to_owned()).chain(objects);
    paths.filter(|path| check_path(path).is_ok()).collect()
}

/// The dates among `fields` whose order `evidence` proves, by path and with the year first.
/// `evidence` may read the whole file, so it is asked only for a field that holds such a date.
pub fn proved_dates(fields: &Fields, evidence: impl Fn(&str) -> OrderEvidence) -> Fields {
    fn holds_date(value: &Value) -> bool {
        match value {
            Value::Object(inner) => inner.values().any(holds_date),
            _ => value.as_str().is_some_and(is_numeric_date),
        }
    }
    if !fields.0.values().any(holds_date) {
        return Fields::default();
    }
    let dates = fields.leaves().into_iter().filter_map(|(path, value)| {
        let text = value.as_str().filter(|text| is_numeric_date(text))?;
        let date = data_with_year_first(text, evidence(&path).order()?).ok()??;
        Some((path, Value::String(date)))
    });
    Fields(dates.collect())
}

/// Calls `rewrite` with the path and the text of each field, and keeps any new text that it gives.
pub fn rewrite_texts(
    fields: &mut Fields,
    rewrite: impl Fn(&str, &str) -> Result<Option<String>>,
) -> Result<()> {
    fn walk(
        path: &str,
        value: &mut Value,
        rewrite: &dyn Fn(&str, &str) -> Result<Option<String>>,
    ) -> Result<()> {
        match value {
            Value::String(text) => {
                let rewritten =
                    rewrite(path, text).map_err(|error| error.at(&format!("set.{path}")))?;
                if let Some(rewritten) = rewritten {
                    *text = rewritten;
                }
            }
            Value::Object(inner) => {
                for (key, value) in inner {
                    walk(&format!("{path}.{key}"), value, rewrite)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
    fields.0.iter_mut().try_for_each(|(path, value)| walk(path, value, &rewrite))
}

fn has_source(row: &TimerRequest) -> bool {
    TimerOption::in_group(OptionGroup::Source).any(|source| row.has(source))
}

/// A due date that cannot be read is a bad row, not a timer in `error`.
fn due_value(table: &Table, index: usize) -> Result<Option<Value>> {
    let Some(text) = table.time(index, TimeKind::Either)? else { return Ok(None) };
    if parse_working_days(&text)?.is_none() {
        TimeValue::parse(&text)?;
    }
    Ok(Some(typed_value(&text)))
}

fn no_due_time(columns: &Columns) -> Error {
    let message = text!(
        "The cell is empty, so the row has no due time. --skip-empty leaves out such rows.",
        "Die Zelle ist leer, daher hat die Zeile keine Fälligkeit. --skip-empty lässt solche Zeilen aus."
    );
    Error::invalid(message).at(columns.source().unwrap_or(TimerOption::Duration).key())
}

fn read_option(
    row: &mut TimerRequest,
    option: TimerOption,
    table: &Table,
    index: usize,
    columns: &Columns,
) -> Result<()> {
    let cell = match time_kind(option) {
        Some(kind) => table.time(index, kind)?,
        None if option.kind() == ValueKind::Percent => table.percentage(index)?,
        None => table.cell(index).map(Cow::Borrowed),
    };
    let Some(cell) = cell else { return Ok(()) };
    let cell = &*cell;
    match option.kind() {
        ValueKind::Key | ValueKind::Record => row.put(option, cells::as_key(cell)?),
        // A cell may name a field by its column's heading.
        ValueKind::FieldPath => row.put(option, columns.field(cell).map_or(cell, |(_, path)| path)),
        ValueKind::Values => {
            let fields =
                serde_json::from_str(cell).or_else(|_| Fields::from_assignments([cell]))?;
            check_paths(&fields)?;
            row.set.0.extend(fields.0);
            Ok(())
        }
        _ => row.put(option, cell),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::option_examples::request_with;
    use crate::transfer::columns::is_known;
    use crate::transfer::table::{Content, Source};

    #[test]
    fn every_option_survives_a_row_of_a_table() {
        for option in TimerOption::all() {
            let mut request = request_with(option);
            request.put(TimerOption::Name, TimerOption::Name.row().example).unwrap();
            let keys: Vec<_> = request.given().map(|(given, _)| given.key()).collect();
            let cells: Vec<_> = request.given().map(|(given, _)| given.row().example).collect();
            let file = format!("{}\n\"{}\"\n", keys.join(","), cells.join("\",\""));

            let settings = Settings::default();
            let source = Source::file(std::io::Cursor::new(file));
            let content = Content::of(source, &settings.reading).unwrap();
            let mut table =
                Table::open(content, &settings.reading, &is_known(&settings)).unwrap().unwrap();
            let columns = Columns::new(table.headings.clone(), &settings).unwrap();
            assert!(table.advance().unwrap());
            assert_eq!(entry(&table, &columns, &settings).unwrap().request, request, "{option:?}");
        }
    }
}
