//! What calamine leaves out of an `.ods` workbook: percentages, merged cells, and how large its
//! repeated cells make it.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use calamine::Dimensions;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::grid::{CellPosition, check_size};
use crate::{Error, Result};

#[derive(Default)]
pub struct Formats {
    pub percentages: HashSet<CellPosition>,
    pub merged: Vec<Dimensions>,
}

/// Reads the formats of each sheet, by its name, from the workbook's `content.xml`.
pub fn formats(
    content: impl BufRead,
    damaged: fn(quick_xml::Error) -> Error,
) -> Result<HashMap<String, Formats>> {
    let mut reader = Reader::from_reader(content);
    reader.config_mut().expand_empty_elements = true;
    let mut scan = SheetScan::default();
    let mut buffer = Vec::new();
    let mut skipped = Vec::new();
    loop {
        buffer.clear();
        let start = reader.buffer_position();
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) => match tag.name().0 {
                "table:table" => scan.start_sheet(&tag),
                "table:table-row" => scan.start_row(&tag),
                "table:table-cell" | "table:covered-table-cell" => {
                    reader.read_to_end_into(tag.name(), &mut skipped).map_err(damaged)?;
                    scan.take_cell(&tag, reader.buffer_position() - start)?;
                }
                _ => {}
            },
            Event::Eof => return Ok(scan.sheets.into_iter().collect()),
            _ => {}
        }
    }
}

/// How far the scan has come, and how large the sheets are so far.
#[derive(Default)]
struct SheetScan {
    sheets: Vec<(String, Formats)>,
    /// The rows that the current element stands for.
    rows: std::ops::Range<u32>,
    column: u32,
    width: u32,
    /// The cells that calamine would hold: the whole rectangle around each sheet's filled cells.
    cells: u64,
    cells_of_earlier_sheets: u64,
    bytes: u64,
}

impl SheetScan {
    fn start_sheet(&mut self, tag: &BytesStart) {
        self.sheets.push((attribute(tag, "table:name").unwrap_or_default(), Formats::default()));
        self.cells_of_earlier_sheets = self.cells;
        self.rows = 0..0;
        self.width = 0;
    }

    fn start_row(&mut self, tag: &BytesStart) {
        let repeats = count(tag, "table:number-rows-repeated");
        self.rows = self.rows.end..self.rows.end.saturating_add(repeats);
        self.column = 0;
    }

    fn take_cell(&mut self, tag: &BytesStart, bytes: u64) -> Result<()> {
        let repeats = count(tag, "table:number-columns-repeated");
        let columns = self.column..self.column.saturating_add(repeats);
        self.column = columns.end;
        let kind = attribute(tag, "office:value-type");
        if kind.is_none() && attribute(tag, "table:formula").is_none() {
            return Ok(());
        }
        self.width = self.width.max(columns.end);
        self.cells =
            self.cells_of_earlier_sheets + u64::from(self.width) * u64::from(self.rows.end);
        let copies = u64::from(repeats) * self.rows.len() as u64;
        self.bytes = self.bytes.saturating_add(bytes.saturating_mul(copies));
        check_size(self.cells, self.bytes)?;

        let Some((_, formats)) = self.sheets.last_mut() else { return Ok(()) };
        if kind.as_deref() == Some("percentage") {
            for row in self.rows.clone() {
                formats.percentages.extend(columns.clone().map(|column| (row, column)));
            }
        }
        let spanned = count(tag, "table:number-rows-spanned");
        if spanned > 1 {
            let top = (self.rows.start, columns.start);
            formats.merged.push(Dimensions::new(top, (top.0.saturating_add(spanned - 1), top.1)));
        }
        Ok(())
    }
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    let found = tag.try_get_attribute(name).ok()??;
    found.normalized_value(XmlVersion::Implicit1_0).ok().map(String::from)
}

/// A count in an attribute, which is 1 by default. An unreadable one counts as too large.
fn count(tag: &BytesStart, name: &str) -> u32 {
    attribute(tag, name).map_or(1, |text| text.parse().unwrap_or(u32::MAX))
}
