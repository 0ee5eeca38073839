//! A CSV file's rows as cells of text, with the lines that they stand on.

use std::io::{self, Read};

use csv::{ByteRecord, StringRecord};

use super::cells::as_typed;
use super::export::cause;
use super::header::csv_reader;
use super::input::{Input, as_text, on_line, undecodable, unreadable};
use crate::{Error, Result, text};

/// The parser takes the rest of the file into a cell whose quotation mark is never closed, without
/// a word. These line ends follow the file, and arrive in a cell only then.
const END: &[u8] = b"\n\n\x03\n";

pub struct Rows<'a> {
    reader: csv::Reader<io::Chain<Input<'a>, &'static [u8]>>,
    /// Kept for its buffers, which the next row is read into.
    row: Option<StringRecord>,
}

impl<'a> Rows<'a> {
    pub fn new(input: Input<'a>, delimiter: u8) -> Self {
        Self { reader: csv_reader(delimiter).from_reader(input.chain(END)), row: None }
    }

    /// False at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        let mut bytes =
            self.row.take().map_or_else(ByteRecord::new, StringRecord::into_byte_record);
        let input = self.reader.get_mut().get_mut().0;
        input.start_row();
        let is_transcoded = input.is_transcoded;
        let first_line = self.reader.position().line();
        let found = self
            .reader
            .read_byte_record(&mut bytes)
            .map_err(|error| on_line(first_line)(unreadable(cause(error))))?;
        if !found || bytes.as_slice() == END.trim_ascii() {
            return Ok(false);
        }
        let is_unclosed = bytes.as_slice().ends_with(END);
        if is_unclosed {
            return Err(on_line(self.line_of(bytes.as_slice()) + 1)(Error::invalid(text!(
                "A quotation mark opens a cell and is never closed.",
                "Ein Anführungszeichen öffnet eine Zelle und wird nie geschlossen."
            ))));
        }
        as_text(bytes.as_slice(), is_transcoded)
            .map_err(|it| on_line(self.line_of(bytes.as_slice()))(it))?;
        self.row = Some(
            StringRecord::from_byte_record(bytes)
                .map_err(|_| on_line(first_line)(undecodable()))?,
        );
        Ok(true)
    }

    /// Passes over empty rows, and the header where joined files or printed pages repeat it.
    pub fn advance_to_data(&mut self, headings: &[String]) -> Result<bool> {
        while self.advance()? {
            let cells = || self.cells().map(|cell| cell.trim_start_matches('\u{feff}').trim());
            if !cells().all(str::is_empty) && !cells().eq(headings) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.row.iter().flatten()
    }

    /// None if it is empty, or the row ends before it.
    pub fn cell(&self, index: usize) -> Option<&str> {
        Some(as_typed(self.row.as_ref()?.get(index)?)).filter(|cell| !cell.is_empty())
    }

    /// The line that the row starts on.
    pub fn line(&self) -> u64 {
        self.line_of(self.row.as_ref().map_or("", StringRecord::as_slice).as_bytes())
    }

    /// Counts back from the row's end, because the parser's own figure includes empty lines before it.
    fn line_of(&self, row: &[u8]) -> u64 {
        let breaks = row.iter().filter(|byte| **byte == b'\n').count() as u64;
        self.reader.position().line().saturating_sub(breaks + 1)
    }
}
