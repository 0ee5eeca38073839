//! Timers from files, and timers and events into files.

mod cells;
mod columns;
mod csv_rows;
mod export;
mod exported;
mod header;
mod headings;
mod ical;
mod import;
mod input;
mod json_rows;
mod sheet;

pub use cells::DateOrder;
pub use columns::Mapping;
pub use export::{CsvExport, EVENT_COLUMNS, TIMER_COLUMNS};
pub use ical::CalendarExport;
pub use import::{BAD_ROWS, BadRow, Format, Layout, Settings, Summary, Verdict, import};
pub use input::{ROW_BYTES, encoding_named};
