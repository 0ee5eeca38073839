//! Reads a file's rows into one import: all of them, or none.

use std::collections::BTreeSet;
use std::convert::identity;

use super::columns::{self, Columns};
use super::headings::{self, gist};
use super::intake::{Entry, Intake, no_keys};
use super::outcome::{Layout, Verdict};
use super::settings::{Role, Settings};
use super::table::{Content, Source, Table, on_line};
use super::{blame, exported, json_lines, requests};
use crate::Result;
use crate::model::TimerOption;
use crate::service::Service;

/// Imports a file. `on_progress` is told how many rows are stored so far, and of how many.
pub fn import(
    service: &Service,
    source: Source,
    settings: &Settings,
    on_progress: impl FnMut(u64, u64),
) -> Result<Verdict> {
    let content = Content::of(source, &settings.reading)?;
    if let Some((objects, keys)) = content.json_lines()?
        && !names_columns(settings, &keys)
    {
        let mut intake = Intake::new(service.import(settings.options)?, settings);
        json_lines::read(objects, content, settings, &mut intake)?;
        return intake.finish(None, settings, on_progress);
    }
    let table = Table::open(content, &settings.reading, &columns::is_known(settings))?;
    let mut intake = Intake::new(service.import(settings.options)?, settings);
    let layout = match table {
        Some(table)
            if exported::is_export(|key| table.headings.iter().any(|heading| heading == key)) =>
        {
            read_export(table, settings, &mut intake)?;
            None
        }
        Some(table) => Some(read_table(table, settings, &mut intake)?),
        None => None,
    };
    intake.finish(layout, settings, on_progress)
}

/// Whether the user speaks of the `keys` of JSON Lines as columns, so that it is read as a table.
fn names_columns(settings: &Settings, keys: &[String]) -> bool {
    let is_due_field = |key: &String| {
        let top = settings.defaults.field.as_ref().and_then(|path| path.split('.').next());
        top.is_some_and(|top| gist(top) == gist(key)) && headings::option(&gist(key)).is_none()
    };
    !settings.mappings.is_empty()
        || !settings.reading.units.is_empty()
        || keys.iter().any(is_due_field)
}

fn read_table(mut table: Table, settings: &Settings, intake: &mut Intake) -> Result<Layout> {
    let columns =
        Columns::new(table.headings.clone(), settings).map_err(on_line(table.header_line))?;
    if settings.options.update && columns.column_of(TimerOption::Key).is_none() {
        return Err(no_keys(columns.likely_key().unwrap_or("COLUMN")));
    }
    let mut dated_fields = BTreeSet::new();
    if let Some(line) = table.units_line {
        intake.skip(line);
    }
    while intake.wants_more() && table.advance()? {
        let row = requests::entry(&table, &columns, settings).map(Some);
        if let Ok(Some(entry)) = &row {
            dated_fields.extend(entry.amendments.values.0.keys().cloned());
        }
        intake.take(row, table.line(), |error| blame::in_table(error, &table, &columns))?;
    }
    Ok(layout(&table, &columns, &dated_fields))
}

fn read_export(mut table: Table, settings: &Settings, intake: &mut Intake) -> Result<()> {
    while intake.wants_more() && table.advance()? {
        let cell =
            |key: &str| table.cell(table.headings.iter().position(|heading| heading == key)?);
        let mut row = exported::request(cell);
        if let Ok(Some(request)) = &mut row {
            request.fill_from(&settings.defaults);
        }
        intake.take(row.map(|request| request.map(Entry::from)), table.line(), identity)?;
    }
    Ok(())
}

/// `dated_fields` has the paths of the fields whose dates were read in the order that they prove.
fn layout(table: &Table, columns: &Columns, dated_fields: &BTreeSet<String>) -> Layout {
    let heading = |index: usize| table.headings[index].clone();
    let mut layout = Layout {
        sheet: table.sheet.clone(),
        header_line: table.header_line,
        options: Vec::new(),
        fields: Vec::new(),
        due_field: columns.defaults.field.clone(),
        date_orders: Vec::new(),
        units: Vec::new(),
    };
    for &(index, ref role) in &columns.roles {
        let holds_times = match role {
            Role::Option(option) => {
                layout.options.push((option.key(), heading(index)));
                requests::time_kind(*option).is_some()
            }
            Role::Field(path) if !table.headings[index].is_empty() => {
                layout.fields.push(path.clone());
                layout.due_field.as_ref() == Some(path) || dated_fields.contains(path)
            }
            _ => false,
        };
        if holds_times {
            layout
                .date_orders
                .extend(table.proved_order(index).map(|order| (heading(index), order)));
            layout.units.extend(table.unit(index).map(|unit| (heading(index), unit)));
        }
    }
    layout
}
