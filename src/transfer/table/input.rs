//! A file's bytes as UTF-8 with plain line ends, in rows of bounded size.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::source::Source;
use crate::text::excerpt;
use crate::{Error, Result, text};

/// The most that one row may hold: a full record and a full script, with room for quoting.
pub const ROW_BYTES: usize = 4 * 1024 * 1024;
/// What readers take at a time, and so may have read past a row's end.
pub const BUFFER: usize = 64 * 1024;
/// The part of a file that its format and its header are looked for in.
const HEAD_BYTES: u64 = 256 * 1024;

/// Finds an encoding by any of its usual names, such as `latin1` or `utf-16le`.
pub fn encoding_named(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::invalid(text!(
            "Unknown encoding \"{}\". Common ones are utf-8, windows-1252 and utf-16le.",
            "Die Kodierung „{}“ ist unbekannt. Üblich sind utf-8, windows-1252 und utf-16le.",
            excerpt(label)
        ))
    })
}

/// Reads a file as UTF-8. Its first part is kept, so that its format can be told before it is read.
pub struct Input {
    source: Source,
    encoding: Option<&'static Encoding>,
    head: io::Cursor<Vec<u8>>,
    rest: PlainLineEnds<Box<dyn Read>>,
    /// Whether the file is in another encoding. The decoder then marks what it cannot decode, while
    /// UTF-8 passes through unchecked.
    pub is_transcoded: bool,
    /// How many bytes the current row may still take.
    row_bytes_left: usize,
}

impl Input {
    /// A byte order mark overrides `encoding`, which is UTF-8 by default.
    pub fn new(source: Source, encoding: Option<&'static Encoding>) -> Result<Self> {
        let mut mark = Vec::new();
        source.clone().take(3).read_to_end(&mut mark).map_err(unreadable)?;
        let encoding = Encoding::for_bom(&mark).map(|(marked, _)| marked).or(encoding);
        let encoding = encoding.filter(|encoding| *encoding != UTF_8);
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source.clone());
        let mut rest = PlainLineEnds { inner: Box::new(decoded) as Box<dyn Read>, after_cr: false };
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
        let is_transcoded = encoding.is_some();
        let head = io::Cursor::new(head);
        Ok(Self { source, encoding, head, rest, is_transcoded, row_bytes_left: ROW_BYTES })
    }

    /// Another reader of the same text, from its start.
    pub fn reopen(&self) -> Result<Self> {
        Self::new(self.source.clone(), self.encoding)
    }

    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }

    /// Gives the next row its full limit of bytes.
    pub fn start_row(&mut self) {
        self.row_bytes_left = ROW_BYTES + BUFFER;
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.head.by_ref().chain(&mut self.rest).read(buffer)?;
        self.row_bytes_left =
            self.row_bytes_left.checked_sub(count).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(count)
    }
}

/// Turns CRLF and CR into LF, so that lines count alike however the file was saved.
struct PlainLineEnds<R> {
    inner: R,
    after_cr: bool,
}

impl<R: Read> Read for PlainLineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.inner.read(buffer)?;
            if count == 0 || !(self.after_cr || buffer[..count].contains(&b'\r')) {
                return Ok(count);
            }
            let mut kept = 0;
            for index in 0..count {
                let byte = buffer[index];
                let is_lf_after_cr = self.after_cr && byte == b'\n';
                self.after_cr = byte == b'\r';
                if !is_lf_after_cr {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// One row's bytes as text. NUL is what UTF-16 without a mark, or a binary file, looks like.
pub fn as_text(bytes: &[u8], is_transcoded: bool) -> Result<&str> {
    let is_garbled = |text: &str| bytes.contains(&0) || is_transcoded && text.contains('\u{fffd}');
    str::from_utf8(bytes).ok().filter(|text| !is_garbled(text)).ok_or_else(undecodable)
}

#[expect(clippy::naive_bytecount, reason = "it counts within one row, which needs no crate")]
pub fn line_ends(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|byte| **byte == b'\n').count() as u64
}

pub fn undecodable() -> Error {
    Error::invalid(text!(
        "These bytes are not text in the expected encoding, or hold a NUL. Name the file's with --encoding, such as windows-1252 or utf-16le, or save it as UTF-8.",
        "Diese Bytes sind in der erwarteten Kodierung kein Text oder enthalten ein NUL. Geben Sie die Kodierung mit --encoding an, etwa windows-1252 oder utf-16le, oder speichern Sie die Datei als UTF-8."
    ))
}

#[expect(clippy::needless_pass_by_value, reason = "it is passed to `map_err`")]
pub fn unreadable(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::FileTooLarge {
        return Error::too_large(text!(
            "The row is longer than the limit of {ROW_BYTES} bytes. Is a quotation mark left open?",
            "Die Zeile ist länger als die erlaubten {ROW_BYTES} Bytes. Fehlt ein schließendes Anführungszeichen?"
        ));
    }
    Error::unavailable(text!(
        "Cannot read the file: {error}.",
        "Die Datei lässt sich nicht lesen: {error}."
    ))
}

/// Puts the line before an error that ends the reading, as opposed to one that spoils a row.
pub fn on_line(line: u64) -> impl Fn(Error) -> Error {
    move |error| error.within(text!("Line {line}:", "Zeile {line}:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_end_split_between_two_reads_counts_once() {
        let inner = b"a\r".chain(&b"\n"[..]).chain(&b"b\rc\r\n\r\nd"[..]);
        let text = io::read_to_string(PlainLineEnds { inner, after_cr: false }).unwrap();
        assert_eq!(text, "a\nb\nc\n\nd");
    }
}
