//! Timers and events as CSV, with the keys of their JSON as columns.

use std::borrow::Borrow;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::cells::as_inert;

/// The table of timer options says which of these an import reads again.
pub const TIMER_COLUMNS: &[&str] = &[
    "id",
    "name",
    "state",
    "result",
    "started",
    "due",
    "ended",
    "source",
    "schedule",
    "zone",
    "key",
    "record",
    "run",
    "action",
    "error",
    "series",
    "occurrence",
    "missed",
    "repeats",
];

pub const EVENT_COLUMNS: &[&str] =
    &["id", "at", "kind", "timer", "run", "from", "to", "actor", "reason", "due", "late"];

pub struct CsvExport<W: Write> {
    writer: csv::Writer<W>,
    columns: Vec<String>,
}

impl<W: Write> CsvExport<W> {
    pub fn new(out: W, columns: &[impl AsRef<str>], delimiter: u8) -> io::Result<Self> {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
        let columns: Vec<_> = columns.iter().map(|name| name.as_ref().to_owned()).collect();
        let headings = columns.iter().map(|name| as_inert(name).into_owned());
        writer.write_record(headings).map_err(io_error)?;
        Ok(Self { writer, columns })
    }

    /// Writes the keys of the item's JSON that are columns.
    pub fn write(&mut self, item: &impl Serialize) -> io::Result<()> {
        let item = serde_json::to_value(item)?;
        write_row(&mut self.writer, self.columns.iter().map(|column| &item[column]))
    }

    /// Writes a row that has a value for each column.
    pub fn write_values(&mut self, values: impl Iterator<Item = Value>) -> io::Result<()> {
        write_row(&mut self.writer, values)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

fn write_row(
    writer: &mut csv::Writer<impl Write>,
    values: impl Iterator<Item = impl Borrow<Value>>,
) -> io::Result<()> {
    for value in values {
        let written = match value.borrow() {
            Value::Null => writer.write_field(""),
            Value::String(text) => writer.write_field(&*as_inert(text)),
            other => writer.write_field(other.to_string()),
        };
        written.map_err(io_error)?;
    }
    writer.write_record(None::<&[u8]>).map_err(io_error)
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
