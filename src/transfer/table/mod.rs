//! A file as rows of named cells, whatever its format. Nothing here knows what a timer is.

mod conventions;
mod csv;
mod date_order;
mod grid;
mod header;
mod input;
mod json;
mod objects;
mod ods;
mod open;
mod quotes;
mod reader;
mod row;
mod source;
mod unit;
mod workbook;

pub use date_order::{
    DateOrder, OrderEvidence, data_with_year_first, date_with_year_first, is_numeric_date,
};
pub use input::{encoding_named, on_line};
pub use json::check_paths;
pub use objects::{Objects, reason};
pub use open::{Content, Format, ReadOptions};
pub use reader::{Table, TimeKind};
pub use row::JsonKind;
pub use source::Source;
pub(crate) use unit::Unit;
pub use unit::{ColumnUnit, requote};
