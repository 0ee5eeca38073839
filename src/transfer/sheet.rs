//! CSV, as spreadsheets and ticket systems save it.

use std::io::{self, Read};

use csv::{ByteRecord, StringRecord};

use super::cells::{DateOrder, as_typed};
use super::columns::{self, Columns, Role};
use super::export::cause;
use super::exported::Exported;
use super::header::{self, csv_reader};
use super::import::{BadRow, Intake, Layout, Settings, complete};
use super::input::{Input, as_text, on_line, undecodable, unreadable};
use crate::calendar::TimeValue;
use crate::model::{Fields, TimerRequest, typed_value};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// The parser takes the rest of the file into a cell whose quotation mark is never closed, without
/// a word. These line ends follow the file, and arrive in a cell only then.
const END: &[u8] = b"\n\n\x03\n";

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
        let row = request(&rows, &columns, settings).map(Some);
        intake.take(row, |error| locate(error, &rows, &columns))?;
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
        intake.take(Ok(row), |it| BadRow {
            line: rows.line(),
            column: it.field,
            message: it.message,
        })?;
    }
    Ok(())
}

struct Rows<'a> {
    reader: csv::Reader<io::Chain<Input<'a>, &'static [u8]>>,
    /// Kept for its buffers, which the next row is read into.
    row: Option<StringRecord>,
}

impl<'a> Rows<'a> {
    fn new(input: Input<'a>, delimiter: u8) -> Self {
        Self { reader: csv_reader(delimiter).from_reader(input.chain(END)), row: None }
    }

    /// False at the end of the file.
    fn advance(&mut self) -> Result<bool> {
        let mut bytes =
            self.row.take().map_or_else(ByteRecord::new, StringRecord::into_byte_record);
        let input = self.reader.get_mut().get_mut().0;
        input.start_row();
        let is_transcoded = input.is_transcoded;
        let first_line = self.reader.position().line();
        let found = self
            .reader
            .read_byte_record(&mut bytes)
            .map_err(|error| on_line(first_line)(unreadable(cause(error))))?;
        if !found || bytes.as_slice() == END.trim_ascii() {
            return Ok(false);
        }
        let is_unclosed = bytes.as_slice().ends_with(END);
        if is_unclosed {
            return Err(on_line(self.line_of(bytes.as_slice()) + 1)(Error::invalid(text!(
                "A quotation mark opens a cell and is never closed.",
                "Ein Anführungszeichen öffnet eine Zelle und wird nie geschlossen."
            ))));
        }
        as_text(bytes.as_slice(), is_transcoded)
            .map_err(|it| on_line(self.line_of(bytes.as_slice()))(it))?;
        self.row = Some(
            StringRecord::from_byte_record(bytes)
                .map_err(|_| on_line(first_line)(undecodable()))?,
        );
        Ok(true)
    }

    /// Passes over empty rows, and the header where joined files or printed pages repeat it.
    fn advance_to_data(&mut self, headings: &[String]) -> Result<bool> {
        while self.advance()? {
            let cells = || self.cells().map(|cell| cell.trim_start_matches('\u{feff}').trim());
            if !cells().all(str::is_empty) && !cells().eq(headings) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.row.iter().flatten()
    }

    /// None if it is empty, or the row ends before it.
    fn cell(&self, index: usize) -> Option<&str> {
        Some(as_typed(self.row.as_ref()?.get(index)?)).filter(|cell| !cell.is_empty())
    }

    /// The line that the row starts on.
    fn line(&self) -> u64 {
        self.line_of(self.row.as_ref().map_or("", StringRecord::as_slice).as_bytes())
    }

    /// Counts back from the row's end, because the parser's own figure includes empty lines before it.
    fn line_of(&self, row: &[u8]) -> u64 {
        let breaks = row.iter().filter(|byte| **byte == b'\n').count() as u64;
        self.reader.position().line().saturating_sub(breaks + 1)
    }
}

fn request(rows: &Rows, columns: &Columns, settings: &Settings) -> Result<TimerRequest> {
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
                row.set.0.insert(path.clone(), typed_value(cell));
            }
            _ => {}
        }
    }
    if let Some(order) = settings.date_order {
        order.apply(&mut row);
    }
    complete(&mut row, &columns.defaults);
    // A due date that cannot be read is a bad row, not a timer in `error`.
    if let Some(value) = row.field.as_ref().and_then(|path| row.set.0.get(path)?.as_str()) {
        TimeValue::parse(value).map_err(|error| error.at("field"))?;
    }
    if row.name.is_none() && !columns.has_name_column {
        row.name = row.key.clone().or_else(|| Some(format!("Line {}", rows.line())));
    }
    Ok(row)
}

fn set_option(row: &mut TimerRequest, option: &str, cell: &str, columns: &Columns) -> Result<()> {
    let text = || Some(cell.to_owned());
    let path = || Some(columns.field(cell).map_or(cell, |(_, path)| path).to_owned());
    match option {
        "name" => row.name = text(),
        "duration" => row.duration = text(),
        "at" => row.at = text(),
        "relative" => row.relative = text(),
        "field" => row.field = path(),
        "script" => row.script = text(),
        "percent" => row.percent = text(),
        "before" => row.before = text(),
        "after" => row.after = text(),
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

fn locate(error: Error, rows: &Rows, columns: &Columns) -> BadRow {
    let option = error.field.as_deref().unwrap_or_default();
    let read = || {
        let own = columns.column_of("field").and_then(|index| rows.cell(index));
        let path = own.or(columns.defaults.field.as_deref()).filter(|_| option == "field")?;
        columns.field(path).map(|(index, _)| index)
    };
    let index = read().or(columns.column_of(option));
    let column = index.map(|index| columns.headings[index].clone());
    let mut message = error.message;
    if index.and_then(|index| rows.cell(index)).is_some_and(DateOrder::matters_to) {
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
    BadRow { line: rows.line(), column, message }
}
