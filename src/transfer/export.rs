//! Timers and events as CSV, with the keys of their JSON as columns.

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
    columns: &'static [&'static str],
}

impl<W: Write> CsvExport<W> {
    pub fn new(out: W, columns: &'static [&'static str], delimiter: u8) -> io::Result<Self> {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
        writer.write_record(columns).map_err(io_error)?;
        Ok(Self { writer, columns })
    }

    pub fn write(&mut self, item: &impl Serialize) -> io::Result<()> {
        let item = serde_json::to_value(item)?;
        for column in self.columns {
            let written = match &item[column] {
                Value::Null => self.writer.write_field(""),
                Value::String(text) => self.writer.write_field(&*as_inert(text)),
                other => self.writer.write_field(other.to_string()),
            };
            written.map_err(io_error)?;
        }
        self.writer.write_record(None::<&[u8]>).map_err(io_error)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => io::Error::other(format!("{other:?}")),
    }
}
