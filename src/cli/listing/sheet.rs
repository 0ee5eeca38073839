//! Writes rows as a table, as JSON Lines or as CSV.

use serde::Serialize;

use super::cell::Cell;
use crate::cli::context::Context;
use crate::cli::failure::Outcome;
use crate::cli::output::{List, Output, headings};
use crate::cli::style::Style;
use crate::cli::table_format::TableFormat;
use crate::transfer::CsvExport;

pub enum Sheet {
    /// A table, or JSON Lines.
    List(List, Style),
    Csv(Box<CsvExport<Output>>),
}

impl Sheet {
    /// CSV has the `names` of the columns, and a table their `titles`.
    pub fn start(
        format: &TableFormat,
        names: &[String],
        titles: &[String],
        context: &Context,
    ) -> Outcome<Self> {
        let mut out = context.output();
        if !format.is_csv() {
            return Ok(Self::List(out.list(&headings(titles)), context.style()));
        }
        format.start_csv(&mut out)?;
        Ok(Self::Csv(Box::new(CsvExport::new(out, names, format.delimiter())?)))
    }

    /// Only a table has the `note`.
    pub fn push(
        &mut self,
        json: &impl Serialize,
        cells: impl Iterator<Item = Cell>,
        note: impl FnOnce() -> Option<String>,
    ) -> Outcome {
        match self {
            Self::List(list, style) => list.push(json, || {
                cells.map(|cell| cell.into_text(*style)).chain(note()).collect::<Vec<_>>()
            })?,
            Self::Csv(csv) => csv.write_values(cells.map(Cell::into_value))?,
        }
        Ok(())
    }

    pub fn finish(self, limit: Option<usize>, if_empty: &str) -> Outcome {
        match self {
            Self::List(list, _) => list.finish_up_to(limit, if_empty),
            Self::Csv(csv) => Ok(csv.finish()?),
        }
    }
}
