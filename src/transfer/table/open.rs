//! Tells a file's format, and hands it to that format's reader.

use encoding_rs::Encoding;
use serde_json::{Map, Value};

use super::date_order::DateOrder;
use super::header::IsKnown;
use super::input::Input;
use super::objects::{JsonShape, Objects};
use super::row::Opened;
use super::source::Source;
use super::unit::ColumnUnit;
use super::{csv, json, workbook};
use crate::{Error, Result, text};

/// The format of a file that is imported or exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    /// One JSON object on each line. An import also takes an array, or indented objects.
    JsonLines,
    Workbook,
}

/// What the user says about a file, where its content does not tell.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Without a format, the content decides. A workbook is known by its content in any case.
    pub format: Option<Format>,
    pub encoding: Option<&'static Encoding>,
    pub sheet: Option<String>,
    pub date_order: Option<DateOrder>,
    pub units: Vec<ColumnUnit>,
}

/// A file whose format is known.
pub struct Content(Kind);

enum Kind {
    Csv(Input),
    Json(Input),
    Workbook(Source, Option<String>),
}

impl Content {
    pub fn of(source: Source, options: &ReadOptions) -> Result<Self> {
        if workbook::is_workbook(&source)? {
            return Ok(Self(Kind::Workbook(source, options.sheet.clone())));
        }
        if options.format == Some(Format::Workbook) || options.sheet.is_some() {
            return Err(Error::invalid(text!(
                "The file is not a workbook. If it is CSV, pass --format csv and no --sheet. If a spreadsheet opens it, save it there as .xlsx, .ods or CSV.",
                "Die Datei ist keine Arbeitsmappe. Ist sie CSV, nutzen Sie --format csv ohne --sheet. Öffnet eine Tabellenkalkulation sie, speichern Sie sie dort als .xlsx, .ods oder CSV."
            )));
        }
        let input = Input::new(source, options.encoding)?;
        let is_json = match options.format {
            Some(format) => format == Format::JsonLines,
            None => JsonShape::of(input.head()).is_some(),
        };
        Ok(Self(if is_json { Kind::Json(input) } else { Kind::Csv(input) }))
    }

    /// If the file is JSON Lines, returns its objects and the keys of the first.
    pub fn json_lines(&self) -> Result<Option<(Objects, Vec<String>)>> {
        let Kind::Json(input) = &self.0 else { return Ok(None) };
        if JsonShape::of(input.head()).is_some_and(|shape| shape != JsonShape::Lines) {
            return Ok(None);
        }
        let mut objects = serde_json::Deserializer::from_slice(input.head()).into_iter();
        let first: Map<String, Value> = objects.next().and_then(Result::ok).unwrap_or_default();
        Ok(Some((Objects::new(input.reopen()?)?, first.into_iter().map(|(key, _)| key).collect())))
    }

    pub(super) fn open(self, is_known: IsKnown) -> Result<Option<Opened>> {
        match self.0 {
            Kind::Csv(input) => csv::open(input, is_known),
            Kind::Json(input) => json::open(input),
            Kind::Workbook(source, sheet) => workbook::open(source, sheet.as_deref(), is_known),
        }
    }
}
