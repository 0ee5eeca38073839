//! A CSV file's rows, with the lines that they stand on.

use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};

use super::header::{self, IsKnown, PREAMBLE_ROWS};
use super::input::{BUFFER, Input, as_text, line_ends, on_line, undecodable, unreadable};
use super::quotes;
use super::row::{Dialect, Opened, Row, Rows};
use crate::Result;

/// Finds the delimiter and the header. It returns `None` for a file with nothing in it.
pub fn open(input: Input, is_known: IsKnown) -> Result<Option<Opened>> {
    let Some(layout) = find_layout(input.head(), is_known) else {
        check_is_blank(input.head())?;
        return Ok(None);
    };
    let (rows, header) = CsvRows::below_header(input, layout)?;
    let dialect = if layout.delimiter == b';' { Dialect::DecimalComma } else { Dialect::Plain };
    Ok(Some(Opened { header, rows: Box::new(rows), dialect, sheet: None }))
}

#[derive(Clone, Copy)]
struct CsvLayout {
    delimiter: u8,
    rows_above_header: usize,
}

fn parser(delimiter: u8) -> ReaderBuilder {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(BUFFER);
    builder
}

/// Tries each delimiter, and takes the one that gives the best header. Excel's `sep=;` line is
/// passed over like any title.
fn find_layout(head: &[u8], is_known: IsKnown) -> Option<CsvLayout> {
    let mut candidates = Vec::new();
    // Of equal candidates the last wins, so the commonest delimiter comes last.
    for delimiter in [b'|', b'\t', b';', b','] {
        let rows = parser(delimiter).from_reader(head).into_byte_records().map_while(Result::ok);
        for (index, cells) in rows.take(PREAMBLE_ROWS + 1).enumerate() {
            let cells = StringRecord::from_byte_record_lossy(cells);
            if let Some(rank) = header::rank(&cells, index, is_known) {
                candidates.push((rank, CsvLayout { delimiter, rows_above_header: index }));
            }
        }
    }
    candidates.into_iter().max_by_key(|(rank, _)| *rank).map(|(_, layout)| layout)
}

/// A file without a header is an error unless it is blank.
fn check_is_blank(head: &[u8]) -> Result<()> {
    if head.contains(&0) {
        return Err(undecodable());
    }
    match String::from_utf8_lossy(head).trim().lines().next() {
        Some(first_line) => Err(header::not_found(first_line)),
        None => Ok(()),
    }
}

struct CsvRows {
    reader: csv::Reader<RawInput>,
    layout: CsvLayout,
    /// How many cells the header has. It is `None` for the rows above the header, which go
    /// unchecked.
    width: Option<usize>,
}

impl CsvRows {
    fn below_header(input: Input, layout: CsvLayout) -> Result<(Self, Row)> {
        let raw_input = RawInput { input, bytes: Vec::new(), offset: 0, row_start: 0 };
        let reader = parser(layout.delimiter).from_reader(raw_input);
        let mut rows = Self { reader, layout, width: None };
        let mut header = Row::default();
        for _ in 0..layout.rows_above_header {
            rows.read(&mut header)?;
        }
        // No row fits a width of zero, so only the header's quotation marks are checked.
        rows.width = Some(0);
        rows.read(&mut header)?;
        rows.width = Some(header.cells.len());
        Ok((rows, header))
    }
}

impl Rows for CsvRows {
    fn read(&mut self, row: &mut Row) -> Result<bool> {
        let start = self.reader.position().clone();
        self.reader.get_mut().start_row(start.byte());
        let found = match self.reader.read_record(&mut row.cells).map_err(csv::Error::into_kind) {
            Ok(found) => found,
            Err(csv::ErrorKind::Io(error)) => return Err(on_line(start.line())(unreadable(error))),
            // Bytes that are not UTF-8 are reported below, with their line.
            Err(_) => true,
        };
        let raw_input = self.reader.get_ref();
        let raw = raw_input.row_until(self.reader.position().byte());
        let empty_lines = raw.iter().take_while(|byte| **byte == b'\n').count();
        row.line = start.line() + empty_lines as u64;
        let raw = as_text(&raw[empty_lines..], raw_input.input.is_transcoded);
        let raw = raw.map_err(on_line(row.line))?;
        if let Some(width) = self.width
            && let Some(stray) = quotes::find_stray(raw, self.layout.delimiter, width)
        {
            let line_at = |offset: usize| row.line + line_ends(&raw.as_bytes()[..offset]);
            return Err(stray.explain(line_at));
        }
        Ok(found)
    }

    fn reopen(&self) -> Result<Box<dyn Rows>> {
        let input = self.reader.get_ref().input.reopen()?;
        Ok(Box::new(Self::below_header(input, self.layout)?.0))
    }
}

/// Keeps the current row as it was written. The parser forgives any quotation mark, and its cells
/// no longer show where one stood.
struct RawInput {
    input: Input,
    bytes: Vec<u8>,
    /// Where in the text `bytes` starts.
    offset: u64,
    row_start: u64,
}

impl RawInput {
    fn start_row(&mut self, position: u64) {
        self.row_start = position;
        self.input.start_row();
    }

    fn row_until(&self, end: u64) -> &[u8] {
        &self.bytes[self.index_of(self.row_start)..self.index_of(end)]
    }

    /// Where a position in the text lies in `bytes`.
    fn index_of(&self, position: u64) -> usize {
        usize::try_from(position - self.offset).unwrap_or(self.bytes.len())
    }
}

impl Read for RawInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.drain(..self.index_of(self.row_start));
        self.offset = self.row_start;
        let count = self.input.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
