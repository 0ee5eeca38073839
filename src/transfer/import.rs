//! Reads a file's rows into one import: all of them, or none.

use std::io::Read;

use encoding_rs::Encoding;
use serde::Serialize;

use super::input::Input;
use super::{DateOrder, Mapping, json_rows, sheet};
use crate::model::TimerRequest;
use crate::service::{Import, ImportOptions, Imported, Service};
use crate::text::Text;
use crate::{Error, ErrorKind, Result, text};

/// Reading stops at this many bad rows.
pub const BAD_ROWS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    JsonLines,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// None goes by the file's first character.
    pub format: Option<Format>,
    pub encoding: Option<&'static Encoding>,
    pub date_order: Option<DateOrder>,
    pub mappings: Vec<Mapping>,
    /// Leaves out the CSV rows that give no due time.
    pub skip_empty: bool,
    /// Options for every row that does not give its own.
    pub defaults: TimerRequest,
    pub options: ImportOptions,
}

#[derive(Debug)]
pub enum Verdict {
    Accepted(Summary),
    /// Nothing was stored.
    Refused(Vec<BadRow>),
}

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub imported: Imported,
    /// Totals, rows that `skip_empty` left out, and rows of an export whose timer was not waiting.
    pub skipped: u64,
    pub first_skipped_line: Option<u64>,
    /// None for JSON Lines.
    pub layout: Option<Layout>,
}

/// How a CSV file's columns were understood.
#[derive(Debug, Serialize)]
pub struct Layout {
    pub header_line: u64,
    /// Each option with the heading of its column.
    pub options: Vec<(&'static str, String)>,
    /// The paths of the record fields.
    pub fields: Vec<String>,
    /// The field that gives every row's due time.
    pub due_field: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct BadRow {
    pub line: u64,
    /// The column's heading, or the key in JSON.
    pub column: Option<String>,
    #[serde(serialize_with = "Text::english")]
    pub message: Text,
}

/// `stored` hears how many rows are stored so far, and of how many.
pub fn import(
    service: &Service,
    bytes: impl Read,
    settings: &Settings,
    mut stored: impl FnMut(u64, u64),
) -> Result<Verdict> {
    let input = Input::new(bytes, settings.encoding)?;
    let looks_like_json =
        matches!(input.head().trim_ascii_start(), [b'{', ..] | [b'[', b'{' | b'\n', ..]);
    let guessed = if looks_like_json { Format::JsonLines } else { Format::Csv };
    let import = service.import(settings.options)?;
    let mut intake =
        Intake { import, accepted: 0, skipped: 0, first_skipped_line: None, bad_rows: Vec::new() };
    let layout = match settings.format.unwrap_or(guessed) {
        Format::Csv => sheet::read(input, settings, &mut intake)?,
        Format::JsonLines if settings.mappings.is_empty() => {
            json_rows::read(input, settings, &mut intake)?;
            None
        }
        Format::JsonLines => {
            return Err(Error::invalid(text!(
                "--map is for the columns of a CSV file. In JSON Lines, use the options' names as keys.",
                "--map gilt für die Spalten einer CSV-Datei. In JSON Lines sind die Namen der Optionen die Schlüssel."
            )));
        }
    };
    let Intake { import, accepted, skipped, first_skipped_line, bad_rows } = intake;
    if !bad_rows.is_empty() {
        return Ok(Verdict::Refused(bad_rows));
    }
    let imported = import.commit(|count| stored(count, accepted))?;
    Ok(Verdict::Accepted(Summary { imported, skipped, first_skipped_line, layout }))
}

/// Where the readers put their rows.
pub(super) struct Intake {
    import: Import,
    accepted: u64,
    skipped: u64,
    first_skipped_line: Option<u64>,
    bad_rows: Vec<BadRow>,
}

impl Intake {
    /// None is a row to leave out. `explain` puts an error into the file's terms.
    pub fn take(
        &mut self,
        row: Result<Option<TimerRequest>>,
        line: impl FnOnce() -> u64,
        explain: impl FnOnce(Error) -> Error,
    ) -> Result<()> {
        match row.and_then(|row| row.map(|request| self.import.push(&request)).transpose()) {
            Ok(Some(())) => self.accepted += 1,
            Ok(None) => {
                self.skipped += 1;
                self.first_skipped_line.get_or_insert_with(line);
            }
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            Err(error) => {
                let Error { field: column, message, .. } = explain(error);
                self.bad_rows.push(BadRow { line: line(), column, message });
            }
        }
        Ok(())
    }

    pub fn wants_more(&self) -> bool {
        self.bad_rows.len() < BAD_ROWS
    }
}

/// Fills in `defaults`. Options that exclude each other go as a group, so a row's `before`
/// replaces the default `percent`.
pub(super) fn complete(row: &mut TimerRequest, defaults: &TimerRequest) {
    macro_rules! groups {
        ($([$($option:ident),+])+) => {$(
            if $(row.$option.is_none())&&+ {
                $(row.$option.clone_from(&defaults.$option);)+
            }
        )+};
    }
    groups! {
        [duration, at, relative, field, script] [percent, before, after]
        [schedule, schedule_field] [zone, zone_field]
        [record] [start, from] [follow] [action] [run]
    }
    for (path, value) in &defaults.set.0 {
        if row.set.get(path).is_none() {
            row.set.0.entry(path).or_insert_with(|| value.clone());
        }
    }
}
