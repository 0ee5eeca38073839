//! Cuts a JSON file into its objects, one at a time and each with its line.

use std::io::{BufRead, BufReader, Read};

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::input::{BUFFER, Input, as_text, line_ends, on_line, undecodable, unreadable};
use crate::model::{OptionGroup, TimerOption};
use crate::text::excerpt;
use crate::transfer::headings::{self, DUE_DATES, TICKET_DUE_DATES, gist};
use crate::{Error, Result, text};

/// The keys under which ticket systems put their list, in an object around it.
const LISTS: [&str; 9] =
    ["records", "result", "results", "issues", "tickets", "timers", "items", "data", "value"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonShape {
    /// One object on each line.
    Lines,
    /// Indented objects, one after the other, as `jq` writes them.
    Indented,
    /// An array of objects, with the offset of its opening bracket. It may lie within an object.
    Array(usize),
}

impl JsonShape {
    /// Tells the shape from a file's start. It returns `None` if that is not like JSON, as a title
    /// such as `[Draft]` is not.
    pub fn of(head: &[u8]) -> Option<Self> {
        let text = head.trim_ascii_start();
        let after_first = text.get(1..)?.trim_ascii_start();
        match text[0] {
            b'[' if matches!(after_first.first(), Some(b'{' | b']' | b'[' | b'"') | None) => {
                Some(Self::Array(head.len() - text.len()))
            }
            b'{' => Some(Self::of_objects(head)),
            _ => None,
        }
    }

    fn of_objects(head: &[u8]) -> Self {
        let mut lines = head.trim_ascii().split(|byte| *byte == b'\n');
        let first_line = lines.next().unwrap_or_default().trim_ascii();
        let is_whole = serde_json::from_slice::<IgnoredAny>(first_line).is_ok();
        match list_within(head) {
            _ if is_whole && lines.next().is_some() => Self::Lines,
            Some(bracket) => Self::Array(bracket),
            None if first_line == b"{" => Self::Indented,
            None => Self::Lines,
        }
    }
}

/// Where the list opens in an object such as `{"total": 2, "issues": [...]}`.
fn list_within(head: &[u8]) -> Option<usize> {
    let mut nesting = Nesting::default();
    for (offset, byte) in head.iter().enumerate() {
        if *byte == b'[' && nesting.depth == 1 && !nesting.in_string {
            let before = head[..offset].trim_ascii_end().strip_suffix(b":")?.trim_ascii_end();
            let key = before.rsplit(|byte| *byte == b'"').nth(1)?;
            let holds_objects = matches!(head[offset + 1..].trim_ascii_start(), [b'{' | b']', ..]);
            if holds_objects && LISTS.iter().any(|list| list.as_bytes() == key) {
                return Some(offset);
            }
        }
        if nesting.closes(*byte) {
            break;
        }
    }
    None
}

/// Checks the object around the list of rows, which arrives here with that list emptied. Only the
/// list is imported, so the object must hold no other timers, and must not be one itself.
fn check_wrapper(wrapper: &Map<String, Value>) -> Result<()> {
    let is_timer = |item: &Value| {
        item.as_object().is_some_and(|object| object.keys().any(|key| gives_due_time(key)))
    };
    for (key, value) in wrapper {
        let is_rows =
            |item: &Value| is_timer(item) || item.is_object() && LISTS.contains(&key.as_str());
        let name = excerpt(key);
        if value.as_array().is_some_and(|items| items.iter().any(is_rows)) {
            return Err(Error::invalid(text!(
                "The JSON object has a second list of rows, \"{name}\". Import each list by itself, or join them in one array.",
                "Das JSON-Objekt hat eine zweite Liste von Zeilen, „{name}“. Importieren Sie jede Liste für sich, oder fassen Sie sie in einem Array zusammen."
            )));
        }
        // The other options' names also serve for paging.
        let is_option = ["name", "key", "record", "set", "zone", "schedule", "action", "percent"]
            .contains(&gist(key).as_str());
        if (is_option || gives_due_time(key)) && !value.is_null() {
            return Err(Error::invalid(text!(
                "The JSON object has a list of rows, but also \"{name}\", as a timer does. If it is one timer, put [ and ] around it. Otherwise remove that key.",
                "Das JSON-Objekt hat eine Liste von Zeilen, aber wie ein Timer auch „{name}“. Ist es ein einzelner Timer, setzen Sie es in [ und ]. Entfernen Sie sonst diesen Schlüssel."
            )));
        }
    }
    Ok(())
}

fn gives_due_time(key: &str) -> bool {
    let sources: Vec<_> =
        TimerOption::in_group(OptionGroup::Source).map(TimerOption::key).collect();
    let key = gist(key);
    [&sources[..], &DUE_DATES, TICKET_DUE_DATES].iter().any(|names| headings::is_among(names, &key))
}

/// Follows brackets and strings byte by byte, to find where a value ends without parsing it.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    /// Takes the next byte, and says whether it closes the outermost bracket.
    fn closes(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' if self.in_string => self.is_escaped = true,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => {
                self.depth = self.depth.saturating_sub(1);
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}

/// Reads a JSON file object by object, so that its size does not matter.
pub struct Objects {
    reader: BufReader<Input>,
    shape: JsonShape,
    /// What stands before an array's first object, to be checked with what follows its last.
    opening: Vec<u8>,
    /// The line that the next byte is on.
    line: u64,
    is_first: bool,
    is_done: bool,
    bytes: Vec<u8>,
}

impl Objects {
    pub fn new(input: Input) -> Result<Self> {
        let shape = JsonShape::of(input.head()).unwrap_or(JsonShape::Lines);
        let mut reader = BufReader::with_capacity(BUFFER, input);
        let mut opening = Vec::new();
        if let JsonShape::Array(bracket) = shape {
            opening.resize(bracket + 1, 0);
            reader.read_exact(&mut opening).map_err(unreadable)?;
        }
        let line = 1 + line_ends(&opening);
        Ok(Self { reader, shape, opening, line, is_first: true, is_done: false, bytes: Vec::new() })
    }

    pub fn reopen(&self) -> Result<Self> {
        Self::new(self.reader.get_ref().reopen()?)
    }

    /// The text of the next object, which may still be malformed, and the line that it starts on.
    pub fn next_object(&mut self) -> Result<Option<(u64, &str)>> {
        self.reader.get_mut().start_row();
        self.bytes.clear();
        if self.is_done || !self.move_to_object()? {
            self.is_done = true;
            return Ok(None);
        }
        let line = self.line;
        let read = match self.shape {
            JsonShape::Lines => self.reader.read_until(b'\n', &mut self.bytes).map(drop),
            _ => self.read_nested(),
        };
        read.map_err(unreadable).map_err(on_line(line))?;
        self.line += if self.shape == JsonShape::Lines { 1 } else { line_ends(&self.bytes) };
        let text = as_text(&self.bytes, self.reader.get_ref().is_transcoded);
        Ok(Some((line, text.map_err(on_line(line))?.trim_end())))
    }

    /// Skips to the start of the next object, and returns false if none follows.
    fn move_to_object(&mut self) -> Result<bool> {
        let mut next = self.peek()?;
        if matches!(self.shape, JsonShape::Array(_)) {
            match next {
                Some(b']') => {
                    self.check_closing()?;
                    return Ok(false);
                }
                Some(b',') if !self.is_first => {
                    self.reader.consume(1);
                    next = self.peek()?;
                }
                Some(_) if !self.is_first => return Err(self.unexpected("\",\" / \"]\"")),
                _ => {}
            }
            if next.is_none() {
                return Err(on_line(self.line)(Error::invalid(text!(
                    "The file ends before its JSON array is closed. Was it cut short?",
                    "Die Datei endet, bevor ihr JSON-Array geschlossen ist. Wurde sie abgeschnitten?"
                ))));
            }
        }
        self.is_first = false;
        match next {
            Some(b'{') => Ok(true),
            Some(_) => Err(self.unexpected("\"{\"")),
            None => Ok(false),
        }
    }

    /// The next byte that is not blank. Files that were joined carry a byte order mark within.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let buffer = self.reader.fill_buf().map_err(unreadable).map_err(on_line(self.line))?;
            match buffer.first().copied() {
                Some(b'\n') => self.line += 1,
                Some(b' ' | b'\t' | 0xef | 0xbb | 0xbf) => {}
                other => return Ok(other),
            }
            self.reader.consume(1);
        }
    }

    fn read_nested(&mut self) -> std::io::Result<()> {
        let mut nesting = Nesting::default();
        loop {
            let buffer = self.reader.fill_buf()?;
            let end = buffer.iter().position(|byte| nesting.closes(*byte));
            let count = end.map_or(buffer.len(), |end| end + 1);
            self.bytes.extend_from_slice(&buffer[..count]);
            self.reader.consume(count);
            if end.is_some() || count == 0 {
                return Ok(());
            }
        }
    }

    /// The file without the array's objects must be whole JSON, or rows could hide in its rest.
    fn check_closing(&mut self) -> Result<()> {
        let mut frame = std::mem::take(&mut self.opening);
        let first_line = self.line - line_ends(&frame);
        self.reader.read_to_end(&mut frame).map_err(unreadable).map_err(on_line(self.line))?;
        match serde_json::from_slice(&frame).map_err(|error| malformed(&error, first_line))? {
            Value::Object(wrapper) => check_wrapper(&wrapper),
            _ => Ok(()),
        }
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let rest = self.reader.buffer().split(|byte| *byte == b'\n').next().unwrap_or_default();
        if rest.contains(&0) {
            return on_line(self.line)(undecodable());
        }
        let found = excerpt(&String::from_utf8_lossy(rest));
        on_line(self.line)(Error::invalid(text!(
            "Expected {wanted}, but found \"{found}\". JSON must be an array of objects, or have one object on each line. For CSV pass --format csv.",
            "Erwartet wurde {wanted}, gefunden „{found}“. JSON muss ein Array von Objekten sein oder in jeder Zeile ein Objekt haben. Für CSV nutzen Sie --format csv."
        )))
    }
}

/// The error for invalid JSON whose text starts on `first_line` of the file.
pub fn malformed(error: &serde_json::Error, first_line: u64) -> Error {
    let line = first_line + (error.line() as u64).saturating_sub(1);
    let reason = reason(error);
    on_line(line)(Error::invalid(text!(
        "This is not valid JSON: {reason}.",
        "Das JSON ist ungültig: {reason}."
    )))
}

/// Serde's message without its line and column, which count from the object's start and would
/// mislead.
pub fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason);
    reason.chars().take(200).collect()
}
