//! Standard output, for people or for scripts.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use serde::Serialize;

use super::failure::{Failure, Outcome, cannot_write};
use super::style::Style;
use super::table::Table;
use crate::text;
use crate::text::{Text, steers};
use crate::views::Row;

const PROSE_WIDTH: usize = 80;

pub struct Output {
    json: bool,
    pub style: Style,
    writer: BufWriter<Box<dyn Write>>,
}

impl Output {
    pub fn new(json: bool, style: Style) -> Self {
        Self::to(TerminalGuard::new(io::stdout().lock()), json, style)
    }

    /// Writes to `sink` in place of standard output.
    pub fn to(sink: impl Write + 'static, json: bool, style: Style) -> Self {
        Self { json, style, writer: BufWriter::with_capacity(64 * 1024, Box::new(sink)) }
    }

    pub fn line(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.writer, "{}", self.style.plain(text))
    }

    /// Prints prose in lines that fit a small terminal. `first` and `rest` begin them.
    pub fn paragraph(&mut self, first: &str, rest: &str, text: &str) -> io::Result<()> {
        let options = textwrap::Options::new(PROSE_WIDTH)
            .initial_indent(first)
            .subsequent_indent(rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .break_words(false);
        writeln!(self.writer, "{}", textwrap::fill(&self.style.plain(text), options))
    }

    /// Prints a command's whole answer: `value` for scripts, or what `describe` writes for people.
    pub fn answer(
        mut self,
        value: &impl Serialize,
        describe: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> Outcome {
        if self.json { write_json_line(&mut self.writer, value) } else { describe(&mut self) }?;
        Ok(self.flush()?)
    }

    /// Prints `value` for scripts, or one sentence for people.
    pub fn sentence(self, value: &impl Serialize, sentence: &Text) -> Outcome {
        self.answer(value, |out| out.line(sentence.get(out.style.language)))
    }

    /// Prints `value` for scripts, where people are told on stderr.
    pub fn json_only(self, value: &impl Serialize) -> Outcome {
        self.answer(value, |_| Ok(()))
    }

    /// Starts a list. `headings` are separated by `|`.
    pub fn list(self, headings: &str) -> List {
        List { table: Table::with_headings(headings, self.style), output: self, count: 0 }
    }

    /// Prints aligned rows without headings.
    pub fn rows<const N: usize>(
        &mut self,
        indent: usize,
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        let mut table = Table::indented(indent, self.style);
        for row in rows {
            table.push(&row, &mut self.writer)?;
        }
        table.flush(&mut self.writer)
    }

    /// Prints rows under a title, or nothing at all if there are none.
    pub fn section<const N: usize>(
        &mut self,
        title: &str,
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_some() {
            self.line("")?;
            self.line(title)?;
        }
        self.rows(2, rows)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

/// Passes bytes on as they are, but a terminal gets nothing that would steer it.
struct TerminalGuard<W> {
    inner: W,
    is_terminal: bool,
    /// A write may end inside a character, so a terminal gets whole lines.
    unfinished: Vec<u8>,
}

impl<W: Write + IsTerminal> TerminalGuard<W> {
    fn new(inner: W) -> Self {
        Self { is_terminal: inner.is_terminal(), inner, unfinished: Vec::new() }
    }
}

impl<W: Write> TerminalGuard<W> {
    /// Passes on the first `length` bytes that were held back.
    fn pass_on(&mut self, length: usize) -> io::Result<()> {
        let text = String::from_utf8_lossy(&self.unfinished[..length]);
        let text = text.replace(|c| steers(c) && !matches!(c, '\n' | '\t'), "");
        self.unfinished.drain(..length);
        self.inner.write_all(text.as_bytes())
    }
}

impl<W: Write> Write for TerminalGuard<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return self.inner.write(bytes);
        }
        self.unfinished.extend_from_slice(bytes);
        if let Some(last_break) = self.unfinished.iter().rposition(|byte| *byte == b'\n') {
            self.pass_on(last_break + 1)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pass_on(self.unfinished.len())?;
        self.inner.flush()
    }
}

/// JSON Lines or a table, written as the items come.
pub struct List {
    output: Output,
    table: Table,
    pub count: usize,
}

impl List {
    /// Marks the column, counted from 0, that holds commands to paste. It is never cut.
    pub fn with_commands_in(mut self, column: usize) -> Self {
        self.table.command_column = Some(column);
        self
    }

    pub fn push<Cells: AsRef<[String]>>(
        &mut self,
        value: &impl Serialize,
        cells: impl FnOnce() -> Cells,
    ) -> io::Result<()> {
        self.count += 1;
        if self.output.json {
            write_json_line(&mut self.output.writer, value)
        } else {
            self.table.push(cells().as_ref(), &mut self.output)
        }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.table.flush(&mut self.output)?;
        self.output.flush()
    }

    /// Ends the list. People read `if_empty` in place of a table without rows.
    pub fn finish(mut self, if_empty: &str) -> Outcome {
        if self.count == 0 && !self.output.json {
            self.output.line(if_empty)?;
        }
        Ok(self.flush()?)
    }

    /// Ends a list of at most `limit` rows. With a limit of 0, being empty says nothing.
    pub fn finish_up_to(mut self, limit: Option<usize>, if_empty: &str) -> Outcome {
        if limit == Some(0) { Ok(self.flush()?) } else { self.finish(if_empty) }
    }
}

/// The cells of labelled rows. A value of several lines has its label on the first.
pub fn labelled(rows: impl IntoIterator<Item = Row>) -> Vec<[String; 2]> {
    let mut cells = Vec::new();
    for Row { mut label, value } in rows {
        cells.extend(value.lines().map(|line| [std::mem::take(&mut label), line.to_owned()]));
    }
    cells
}

/// Joins headings for [`Output::list`]. They may be users' fields, whose bars would split them.
pub fn headings(names: &[String]) -> String {
    names.iter().map(|name| name.replace('|', "/")).collect::<Vec<_>>().join("|")
}

/// A cell that may have no value.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// JSON escapes only the ASCII controls by itself. This escapes all that would steer a terminal.
struct TerminalSafeJson;

impl serde_json::ser::Formatter for TerminalSafeJson {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (index, c) in text.char_indices().filter(|(_, c)| steers(*c)) {
            write!(out, "{}\\u{:04x}", &text[written..index], u32::from(c))?;
            written = index + c.len_utf8();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

pub fn write_json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafeJson))?;
    out.write_all(b"\n")
}

/// Writes a whole file or none of it, and replaces an existing one only if `force`.
pub fn write_file(
    path: &Path,
    force: bool,
    content: impl FnOnce(&mut dyn Write) -> Outcome,
) -> Outcome {
    let write = || {
        // Renaming would replace a link, or a device such as /dev/stdout, and not write to it.
        let path = path.canonicalize().unwrap_or(path.to_owned());
        match path.metadata() {
            Ok(found) if !found.is_file() => {
                let mut out =
                    BufWriter::new(TerminalGuard::new(File::options().write(true).open(path)?));
                content(&mut out)?;
                return Ok(out.flush()?);
            }
            Ok(_) if !force => return Err(io::Error::from(io::ErrorKind::AlreadyExists).into()),
            _ => {}
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        crate::platform::create_private_folder(folder)?;
        let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(folder)?);
        content(&mut out)?;
        let file = out.into_inner().map_err(io::Error::from)?;
        file.as_file().sync_all()?;
        let kept = if force { file.persist(&path) } else { file.persist_noclobber(&path) };
        Ok(kept.map(drop).map_err(io::Error::from)?)
    };
    write().map_err(|failure| match failure {
        Failure::Output(error) => cannot_write(path, &error).into(),
        other => other,
    })
}

/// Reports a file that a command has written.
pub fn report_written(path: &Path, output: Output) -> Outcome {
    let path = path.display().to_string();
    let sentence = text!("Wrote {path}.", "{path} wurde geschrieben.");
    output.sentence(&serde_json::json!({ "path": path }), &sentence)
}
