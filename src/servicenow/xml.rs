//! Streams the records out of an export, whichever container holds them.

use std::io::{self, BufRead, Read};

use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::export::Export;
use super::record::Record;
use crate::text;
use crate::text::{Text, excerpt};

const ROOTS: [&str; 3] = ["record_update", "unload", "xml"];
const WRAPPERS: [&str; 2] = ["sys_update_xml", "sys_metadata_link"];
/// An update set holds links, which hold records.
const MOST_WRAPPERS: usize = 4;
const MOST_DEPTH: usize = 256;
/// The most that one field, tag or payload may hold, as each is in memory whole.
const PIECE_MIB: usize = 64;

#[derive(Debug)]
pub struct Malformed {
    pub line: usize,
    pub cause: Text,
}

/// Adds a document's records to `export`, and tells whether it was an export at all.
pub fn read(source: impl BufRead, export: &mut Export) -> Result<bool, Malformed> {
    Document::new(source, 1, 0).read(export)
}

struct Document<R> {
    reader: Reader<CountingReader<R>>,
    buffer: Vec<u8>,
    /// How many payloads it lies within.
    wrappers: usize,
}

enum Piece {
    Open(BytesStart<'static>),
    Text,
    Close,
    End,
}

impl<R: BufRead> Document<R> {
    fn new(source: R, line: usize, wrappers: usize) -> Self {
        let mut reader = Reader::from_reader(CountingReader { source, line, piece: 0 });
        reader.config_mut().expand_empty_elements = true;
        Self { reader, buffer: Vec::new(), wrappers }
    }

    fn read(mut self, export: &mut Export) -> Result<bool, Malformed> {
        let mut is_export = false;
        loop {
            match self.next(None)? {
                Piece::Open(root) if ROOTS.contains(&root.name().0) => is_export = true,
                Piece::Open(_) | Piece::End => return Ok(is_export),
                Piece::Text | Piece::Close => continue,
            }
            while let Some(tag) = self.child()? {
                self.record(&tag, export)?;
            }
        }
    }

    fn record(&mut self, tag: &BytesStart, export: &mut Export) -> Result<(), Malformed> {
        let table = tag.name().0;
        if WRAPPERS.contains(&table) {
            return self.wrapper(tag, export);
        }
        let action = self.attribute(tag, "action")?;
        let is_record = matches!(action.as_deref(), None | Some("INSERT_OR_UPDATE" | "DELETE"));
        if !is_record {
            return self.content(None);
        }
        let Some(wanted) = Export::fields_of(table) else {
            export.pass_over(table);
            return self.content(None);
        };
        let mut record = Record::default();
        record.is_deleted = action.as_deref() == Some("DELETE");
        while let Some(field) = self.child()? {
            let Some(name) = wanted.clone().find(|name| *name == field.name().0) else {
                self.content(None)?;
                continue;
            };
            let mut value = String::new();
            self.content(Some(&mut value))?;
            record.set(name, &value, self.attribute(&field, "display_value")?);
        }
        export.add(table, record);
        Ok(())
    }

    fn wrapper(&mut self, tag: &BytesStart, export: &mut Export) -> Result<(), Malformed> {
        // Deleting a link takes its record out of the application.
        let is_deleted = self.attribute(tag, "action")?.as_deref() == Some("DELETE");
        while let Some(field) = self.child()? {
            if field.name().0 != "payload" || is_deleted {
                self.content(None)?;
                continue;
            }
            if self.wrappers >= MOST_WRAPPERS {
                return Err(self.too_deep(MOST_WRAPPERS));
            }
            let line = self.reader.get_ref().line;
            let mut payload = String::new();
            self.content(Some(&mut payload))?;
            Document::new(payload.as_bytes(), line, self.wrappers + 1).read(export)?;
        }
        Ok(())
    }

    /// Finds the next element within the open one, or gives None at its end.
    fn child(&mut self) -> Result<Option<BytesStart<'static>>, Malformed> {
        loop {
            match self.next(None)? {
                Piece::Open(tag) => return Ok(Some(tag)),
                Piece::Text => {}
                Piece::Close => return Ok(None),
                Piece::End => return Err(self.cut_short()),
            }
        }
    }

    /// Reads to the end of the open element, and appends its text to `text` if that is given.
    fn content(&mut self, mut text: Option<&mut String>) -> Result<(), Malformed> {
        let mut depth = 1;
        while depth > 0 {
            match self.next(text.as_deref_mut())? {
                Piece::Open(_) if depth == MOST_DEPTH => return Err(self.too_deep(MOST_DEPTH)),
                Piece::Open(_) => depth += 1,
                Piece::Text => {}
                Piece::Close => depth -= 1,
                Piece::End => return Err(self.cut_short()),
            }
        }
        Ok(())
    }

    fn next(&mut self, text: Option<&mut String>) -> Result<Piece, Malformed> {
        self.buffer.clear();
        self.reader.get_mut().piece = text.as_ref().map_or(0, |text| text.len());
        let piece = match self.reader.read_event_into(&mut self.buffer) {
            Ok(event) => piece_of(event, text),
            Err(error) => Err(parser_message(error)),
        };
        piece.map_err(|cause| self.malformed(cause))
    }

    fn attribute(&self, tag: &BytesStart, name: &str) -> Result<Option<String>, Malformed> {
        let found =
            tag.try_get_attribute(name).map_err(|error| self.malformed(parser_message(error)))?;
        let value = found
            .map(|attribute| attribute.normalized_value(XmlVersion::Implicit1_0).map(String::from));
        value.transpose().map_err(|error| self.malformed(parser_message(error)))
    }

    fn malformed(&self, cause: Text) -> Malformed {
        Malformed { line: self.reader.get_ref().line, cause }
    }

    fn cut_short(&self) -> Malformed {
        self.malformed(text!(
            "The XML ends before its elements are closed.",
            "Das XML endet, bevor seine Elemente geschlossen sind."
        ))
    }

    fn too_deep(&self, limit: usize) -> Malformed {
        self.malformed(text!(
            "The XML nests deeper than {limit} levels.",
            "Das XML ist tiefer als {limit} Ebenen verschachtelt."
        ))
    }
}

/// Sorts an event of the parser, and appends any text in it to `text`.
fn piece_of(event: Event, text: Option<&mut String>) -> Result<Piece, Text> {
    match (event, text) {
        (Event::Start(tag), _) => return Ok(Piece::Open(tag.into_owned())),
        (Event::End(_), _) => return Ok(Piece::Close),
        (Event::Eof, _) => return Ok(Piece::End),
        (Event::Text(part), Some(text)) => *text += &part.xml10_content(),
        (Event::CData(part), Some(text)) => *text += &part.xml10_content(),
        (Event::GeneralRef(name), text) => {
            // An unknown entity is refused even in a field that is not kept.
            let character = character(&name)?;
            if let Some(text) = text {
                text.push(character);
            }
        }
        _ => {}
    }
    Ok(Piece::Text)
}

/// Only what XML itself defines is resolved: an entity of a DTD could be a file, or endless.
fn character(reference: &BytesRef) -> Result<char, Text> {
    let name = reference.xml10_content();
    let predefined = || quick_xml::escape::resolve_xml_entity(&name)?.chars().next();
    reference.resolve_char_ref().map_err(parser_message)?.or_else(predefined).ok_or_else(|| {
        text!(
            "The entity &{}; is not one of XML's own, and no other is expanded.",
            "Die Entität &{}; gehört nicht zu XML selbst, und andere werden nicht aufgelöst.",
            excerpt(&name)
        )
    })
}

fn parser_message(error: impl std::fmt::Display) -> Text {
    let words: String = error.to_string().chars().take(200).collect();
    Text::verbatim(format!("{}.", text::printable(&words)))
}

/// Counts lines, and ends a piece that grows past the limit.
struct CountingReader<R> {
    source: R,
    line: usize,
    /// The bytes of the present field or tag that have been read.
    piece: usize,
}

impl<R: BufRead> Read for CountingReader<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(into)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: BufRead> BufRead for CountingReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece > PIECE_MIB << 20 {
            return Err(io::Error::other(format!("one field is larger than {PIECE_MIB} MiB")));
        }
        self.source.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        if count > 0
            && let Ok(bytes) = self.source.fill_buf()
        {
            self.line += bytes.iter().take(count).filter(|byte| **byte == b'\n').count();
        }
        self.piece += count;
        self.source.consume(count);
    }
}
