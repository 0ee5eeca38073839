//! Timers and records from files, and timers and events into files.
//!
//! `table` turns a file of any format into rows of named cells. `columns` and `requests` turn
//! those into timers, and `records` turns them into records.

mod bad_rows;
mod blame;
mod cells;
mod columns;
mod export;
mod exported;
mod headings;
mod ical;
mod import;
mod intake;
mod json_lines;
mod list_export;
mod outcome;
pub mod records;
mod report;
mod requests;
mod settings;
mod table;

pub use bad_rows::BAD_ROWS;
pub use export::{CsvExport, EVENT_COLUMNS, TIMER_COLUMNS};
pub use ical::CalendarExport;
pub use import::import;
pub(crate) use list_export::ListExport;
pub use outcome::{BadRow, NamedRow, Overdue, Sample, Summary, Verdict};
pub use report::report_csv;
pub use settings::{Mapping, Settings};
pub use table::{ColumnUnit, DateOrder, Format, ReadOptions, Source, encoding_named};
