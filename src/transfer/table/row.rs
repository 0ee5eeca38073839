//! What the reader of each format gives.

use csv::StringRecord;

use crate::Result;

pub const MOST_COLUMNS: usize = 2000;

#[derive(Default)]
pub struct Row {
    /// The line that it starts on, or its number in a sheet.
    pub line: u64,
    pub cells: StringRecord,
    /// For JSON, what each cell held.
    pub kinds: Vec<JsonKind>,
    /// For JSON, the keys that are null here, and hold an object in other rows.
    pub missing_objects: Vec<String>,
}

/// What a JSON object has under one of the table's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonKind {
    Absent,
    Null,
    String,
    /// The cell holds the value's JSON text.
    Other,
}

pub trait Rows {
    /// Reads the next row into `row`, and returns false at the end.
    fn read(&mut self, row: &mut Row) -> Result<bool>;

    /// Another reader, which starts at the first row below the header.
    fn reopen(&self) -> Result<Box<dyn Rows>>;
}

/// What a format means for the text of its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Plain,
    /// Spreadsheets take the semicolon where the comma is the decimal mark.
    DecimalComma,
    /// A workbook whose reader cannot tell 50% from 0.5.
    BarePercentages,
    Json,
}

/// A file whose header has been read.
pub struct Opened {
    pub header: Row,
    pub rows: Box<dyn Rows>,
    pub dialect: Dialect,
    pub sheet: Option<String>,
}
