//! CSV as spreadsheets and ticket systems save it, turned into requests.

use std::convert::identity;

use super::cells::{self, DateOrder, as_typed};
use super::columns::{self, Columns, Role};
use super::csv_rows::Rows;
use super::exported::Exported;
use super::header;
use super::import::{Intake, Layout, Settings, complete};
use super::input::{Input, on_line, undecodable};
use crate::calendar::{TimeValue, format_duration};
use crate::model::{Fields, TimerRequest, typed_value};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// None for a file with nothing in it, or an export of ours.
pub fn read(input: Input, settings: &Settings, intake: &mut Intake) -> Result<Option<Layout>> {
    let Some(header) = header::find(input.head(), columns::is_known(settings)) else {
        return without_header(input.head()).map(|()| None);
    };
    let mut rows = Rows::new(input, header.delimiter);
    for _ in 0..=header.row {
        rows.advance()?;
    }
    let header_line = rows.line();
    let headings: Vec<String> = rows.cells().map(|cell| as_typed(cell).to_owned()).collect();
    if Exported::is_marked_by(|key| headings.iter().any(|heading| heading == key)) {
        return read_export(rows, &headings, settings, intake).map(|()| None);
    }
    let columns = Columns::new(headings, settings).map_err(on_line(header_line))?;
    while intake.wants_more() && rows.advance_to_data(&columns.headings)? {
        let row = request(&rows, &columns, settings, header.delimiter);
        intake.take(row, || rows.line(), |error| locate(error, &rows, &columns))?;
    }
    let options = columns.roles.iter().filter_map(|(index, role)| match role {
        Role::Option(option) => Some((*option, columns.headings[*index].clone())),
        _ => None,
    });
    let labelled = columns.fields().filter(|(index, _)| !columns.headings[*index].is_empty());
    Ok(Some(Layout {
        header_line,
        options: options.collect(),
        fields: labelled.map(|(_, path)| path.to_owned()).collect(),
        due_field: columns.defaults.field.clone(),
    }))
}

fn without_header(head: &[u8]) -> Result<()> {
    if head.contains(&0) {
        return Err(undecodable());
    }
    if head.trim_ascii().is_empty() {
        return Ok(());
    }
    let first_line = head.trim_ascii().split(|byte| *byte == b'\n').next().unwrap_or_default();
    let first_line = excerpt(&String::from_utf8_lossy(first_line));
    Err(Error::invalid(text!(
        "No header was found; the file starts with \"{first_line}\". Head the columns with option names such as name, duration and at, or say which is which with --map name=COLUMN and --field COLUMN.",
        "Es wurde keine Kopfzeile gefunden; die Datei beginnt mit „{first_line}“. Überschreiben Sie die Spalten mit Optionsnamen wie name, duration und at, oder ordnen Sie sie mit --map name=SPALTE und --field SPALTE zu."
    )))
}

fn read_export(
    mut rows: Rows,
    headings: &[String],
    settings: &Settings,
    intake: &mut Intake,
) -> Result<()> {
    while intake.wants_more() && rows.advance_to_data(headings)? {
        let mut row = Exported::request(|key| rows.cell(headings.iter().position(|it| it == key)?));
        row.iter_mut().for_each(|row| complete(row, &settings.defaults));
        intake.take(Ok(row), || rows.line(), identity)?;
    }
    Ok(())
}

/// None for a row that is not meant as a timer.
fn request(
    rows: &Rows,
    columns: &Columns,
    settings: &Settings,
    delimiter: u8,
) -> Result<Option<TimerRequest>> {
    let width = columns.headings.len();
    if let Some(extra) = rows.cells().skip(width).find(|cell| !cell.trim().is_empty()) {
        return Err(Error::invalid(text!(
            "\"{}\" stands beyond the header's {width} columns. Put quotation marks around a cell that contains the delimiter.",
            "„{}“ steht jenseits der {width} Spalten der Kopfzeile. Setzen Sie eine Zelle, die das Trennzeichen enthält, in Anführungszeichen.",
            excerpt(extra)
        )));
    }
    let mut row = TimerRequest::default();
    for (index, role) in &columns.roles {
        match (role, rows.cell(*index)) {
            (Role::Option(option), Some(cell)) => {
                set_option(&mut row, option, cell, columns).map_err(|error| error.at(option))?;
            }
            (Role::Field(path), Some(cell)) => {
                // Spreadsheets take the semicolon where the comma is the decimal mark.
                let number = (delimiter == b';').then(|| cells::with_decimal_point(cell)).flatten();
                row.set.0.insert(path.clone(), typed_value(number.as_deref().unwrap_or(cell)));
            }
            _ => {}
        }
    }
    if let Some(order) = settings.date_order {
        order.apply(&mut row);
    }
    complete(&mut row, &columns.defaults);
    let has_no_due_time = match &row.field {
        Some(path) => !row.set.0.contains_key(path) && columns.field(path).is_some(),
        None => [&row.duration, &row.at, &row.relative, &row.script].iter().all(|it| it.is_none()),
    };
    if has_no_due_time && (settings.skip_empty || cells::is_total(rows.cells())) {
        return Ok(None);
    }
    // An emptied cell must also empty the field that the timer reads from an earlier import.
    for path in [&row.field, &row.schedule_field, &row.zone_field].into_iter().flatten() {
        if columns.field(path).is_some() {
            row.set.0.entry(path).or_insert(serde_json::Value::Null);
        }
    }
    // A due date that cannot be read is a bad row, not a timer in `error`.
    if let Some(value) = row.field.as_ref().and_then(|path| row.set.0.get(path)?.as_str()) {
        TimeValue::parse(value).map_err(|error| error.at("field"))?;
    }
    if row.name.is_none() && !columns.has_name_column {
        row.name = row.key.clone().or_else(|| Some(format!("Line {}", rows.line())));
    }
    Ok(Some(row))
}

fn set_option(row: &mut TimerRequest, option: &str, cell: &str, columns: &Columns) -> Result<()> {
    let text = || Some(cell.to_owned());
    // ServiceNow exports a duration as a date in 1970.
    let duration = || match cell.starts_with("197").then(|| TimeValue::parse(cell)) {
        Some(Ok(TimeValue::Duration(length))) => Some(format_duration(length)),
        _ => text(),
    };
    let path = || Some(columns.field(cell).map_or(cell, |(_, path)| path).to_owned());
    match option {
        "name" => row.name = text(),
        "duration" => row.duration = duration(),
        "at" => row.at = text(),
        "relative" => row.relative = text(),
        "field" => row.field = path(),
        "script" => row.script = text(),
        "percent" => row.percent = text(),
        "before" => row.before = duration(),
        "after" => row.after = duration(),
        "schedule" => row.schedule = text(),
        "schedule_field" => row.schedule_field = path(),
        "zone" => row.zone = text(),
        "zone_field" => row.zone_field = path(),
        "record" => row.record = text(),
        "start" => row.start = text(),
        "from" => row.from = text(),
        "action" => row.action = text(),
        "key" => row.key = text(),
        "follow" => row.follow = Some(yes_or_no(cell)?),
        "run" => row.run = Some(run_id(cell)?),
        _ => {
            let fields =
                serde_json::from_str(cell).or_else(|_| Fields::from_assignments([cell]))?;
            row.set.0.extend(fields.0);
        }
    }
    Ok(())
}

fn yes_or_no(cell: &str) -> Result<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "yes" | "1" | "wahr" | "ja" => Ok(true),
        "false" | "no" | "0" | "falsch" | "nein" => Ok(false),
        _ => Err(Error::unknown(&text!("value", "Der Wert"), cell, ["true", "false"])),
    }
}

fn run_id(cell: &str) -> Result<i64> {
    cell.parse().map_err(|_| {
        let cell = excerpt(cell);
        Error::invalid(text!("\"{cell}\" is not a run's id.", "„{cell}“ ist keine ID eines Laufs."))
    })
}

/// Names the column in place of the option, and adds what may help with a spreadsheet.
fn locate(error: Error, rows: &Rows, columns: &Columns) -> Error {
    let option = error.field.as_deref().unwrap_or_default();
    let read = || {
        let own = columns.column_of("field").and_then(|index| rows.cell(index));
        let path = own.or(columns.defaults.field.as_deref()).filter(|_| option == "field")?;
        columns.field(path).map(|(index, _)| index)
    };
    let index = read().or(columns.column_of(option));
    let column = index.map(|index| columns.headings[index].clone());
    let mut message = error.message;
    let cell = index.and_then(|index| rows.cell(index));
    if ["at", "start", "field"].contains(&option) && cell.is_some_and(cells::is_serial_date) {
        message = message.then(&text!(
            "If it is a spreadsheet's number for a day, format the column as a date and save again.",
            "Ist es die Tageszahl einer Tabellenkalkulation, formatieren Sie die Spalte als Datum und speichern Sie erneut."
        ));
    }
    if cell.is_some_and(DateOrder::matters_to) {
        message = message.then(&text!(
            "--date-order dmy or mdy settles it for the whole file.",
            "--date-order dmy oder mdy legt es für die ganze Datei fest."
        ));
    }
    // Ticket exports have columns of these names that were never meant as options.
    if let (Some(heading), "start" | "from" | "action" | "run" | "follow" | "script" | "set") =
        (&column, option)
    {
        message = message.then(&text!(
            "If this column is only data, pass --map \"set.{option}={heading}\".",
            "Enthält diese Spalte nur Daten, nutzen Sie --map \"set.{option}={heading}\"."
        ));
    }
    Error { kind: error.kind, field: column, message }
}
