//! Finds a CSV file's delimiter and its header, below whatever stands above it.

use std::cmp::Reverse;

use csv::{ByteRecord, ReaderBuilder};

use super::input::BUFFER;

/// How many rows may stand above the header.
const PREAMBLE_ROWS: usize = 30;

#[derive(Clone, Copy)]
pub struct Header {
    pub delimiter: u8,
    /// How many rows stand above it.
    pub row: usize,
}

pub fn csv_reader(delimiter: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(BUFFER);
    builder
}

/// The first row with the most headings that `is_known`, under any delimiter. A title is one cell,
/// so it loses to a row of several. Excel's `sep=;` line is just another title.
pub fn find(head: &[u8], is_known: impl Fn(&str) -> bool) -> Option<Header> {
    let rank = |cells: &ByteRecord| {
        let mut known: Vec<&[u8]> =
            cells.iter().filter(|cell| is_known(&String::from_utf8_lossy(cell))).collect();
        known.sort_unstable();
        known.dedup();
        (known.len(), cells.iter().filter(|cell| !cell.trim_ascii().is_empty()).count())
    };
    let candidates = [b'|', b'\t', b';', b','].into_iter().flat_map(|delimiter| {
        let rows =
            csv_reader(delimiter).from_reader(head).into_byte_records().map_while(Result::ok);
        rows.take(PREAMBLE_ROWS + 1)
            .enumerate()
            .map(move |(row, cells)| (Header { delimiter, row }, cells))
    });
    candidates
        .map(|(header, cells)| (header, rank(&cells)))
        .filter(|(_, (known, _))| *known > 0)
        .max_by_key(|(header, (known, filled))| (*known, *filled > 1, Reverse(header.row), *filled))
        .map(|(header, _)| header)
}
