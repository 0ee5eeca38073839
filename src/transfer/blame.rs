//! Puts a row's error into the terms of its file.

use super::columns::Columns;
use super::headings::{self, gist};
use super::requests::time_kind;
use super::table::{Table, TimeKind, requote};
use crate::calendar::DateInput;
use crate::model::{TimerOption, TimerRequest, ValueKind};
use crate::text::{Text, excerpt};
use crate::{Error, text};

/// Names the column in place of the option, and quotes the cell as it was typed.
pub fn in_table(mut error: Error, table: &Table, columns: &Columns) -> Error {
    let at_fault = error.field.take().unwrap_or_default();
    let option = TimerOption::from_key(&at_fault);
    let index = match option {
        Some(option) => column_of_option(option, table, columns),
        None => at_fault.strip_prefix("set.").and_then(|path| column_of_field(path, columns)),
    };
    let has_cell = index.is_some_and(|index| table.cell(index).is_some());
    if let Some(option) = option
        && !has_cell
        && is_from_flag(option, &columns.defaults)
    {
        return on_command_line(error, option);
    }
    let Some(index) = index else { return error };
    let heading = &columns.headings[index];
    if let (Some(option), Some(cell)) = (option, table.cell(index)) {
        let kind =
            if option == TimerOption::Field { Some(TimeKind::Either) } else { time_kind(option) };
        if let Some(Ok(Some(read))) = kind.map(|kind| table.time(index, kind)) {
            error = as_typed(error, &read, cell);
        }
        let names_way_out = error.message.en.contains("--");
        if may_be_data(option, heading, &columns.defaults) && !names_way_out {
            let heading = excerpt(heading);
            error.message = error.message.then(&text!(
                "If this column is only data, pass --map \"set.{at_fault}={heading}\".",
                "Enthält diese Spalte nur Daten, nutzen Sie --map \"set.{at_fault}={heading}\"."
            ));
        }
    }
    error.at(heading)
}

/// Whether a column that its heading made an option may never have been meant as one.
fn may_be_data(option: TimerOption, heading: &str, defaults: &TimerRequest) -> bool {
    // Whoever passes `--zone` or `--schedule` does not expect a column to replace it.
    let replaces_flag =
        matches!(option, TimerOption::Zone | TimerOption::Schedule) && defaults.has(option);
    let gist = gist(heading);
    let is_by_heading = headings::option(&gist).or_else(|| headings::synonym(&gist)).is_some();
    is_by_heading && (option.row().may_be_data || replaces_flag)
}

/// Makes an error quote the cell as it was `typed`, where it quotes what was `read` from it.
pub fn as_typed(error: Error, read: &str, typed: &str) -> Error {
    let error = requote(error, read, typed);
    match DateInput::parse(read) {
        Ok(date) => requote(error, &date.to_string(), typed),
        Err(_) => error,
    }
}

/// Whether a fault in an option that the row does not give lies with the command line. A flag
/// that names a field is not to blame for what the row has in that field.
pub fn is_from_flag(option: TimerOption, defaults: &TimerRequest) -> bool {
    defaults.has(option) && !matches!(option.kind(), ValueKind::FieldPath | ValueKind::Values)
}

/// Starts the message with the option's flag, in place of naming a column.
pub fn on_command_line(error: Error, option: TimerOption) -> Error {
    let flag = option.file_flag().unwrap_or_else(|| option.flag());
    Error { field: None, ..error.within(Text::verbatim(format!("--{flag}:"))) }
}

/// For an option that names a field, the fault lies in that field's column.
fn column_of_option(option: TimerOption, table: &Table, columns: &Columns) -> Option<usize> {
    let own_column = columns.column_of(option);
    if option.kind() != ValueKind::FieldPath {
        return own_column;
    }
    let path = own_column.and_then(|index| table.cell(index)).or(columns.defaults.text(option));
    path.and_then(|path| columns.field(path)).map(|(index, _)| index).or(own_column)
}

fn column_of_field(path: &str, columns: &Columns) -> Option<usize> {
    columns.field(path).map(|(index, _)| index).or(columns.column_of(TimerOption::Set))
}
