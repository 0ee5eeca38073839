//! Columns aligned by display width, in constant memory.

use std::io::{self, Write};

use unicode_truncate::UnicodeTruncateStr;
use unicode_width::UnicodeWidthStr;

use super::style::Style;

/// Rows are held back in batches of this size, to learn how wide their columns must be.
const BATCH: usize = 1000;
/// Every column but the last is cut here, so that one long name cannot push the rest off screen.
const WIDEST: usize = 56;

pub struct Table {
    style: Style,
    indent: usize,
    /// They are printed with the first row, so an empty list has none.
    headings: Vec<String>,
    widths: Vec<usize>,
    /// This column holds commands, which are there to be pasted and so are never cut.
    pub command_column: Option<usize>,
    pending_rows: Vec<Vec<String>>,
}

impl Table {
    pub fn indented(indent: usize, style: Style) -> Self {
        Self {
            style,
            indent,
            headings: Vec::new(),
            widths: Vec::new(),
            command_column: None,
            pending_rows: Vec::new(),
        }
    }

    pub fn with_headings(headings: &str, style: Style) -> Self {
        Self {
            headings: headings.split('|').map(str::to_owned).collect(),
            ..Self::indented(0, style)
        }
    }

    pub fn push(&mut self, cells: &[String], out: &mut impl Write) -> io::Result<()> {
        let headings = std::mem::take(&mut self.headings);
        if !headings.is_empty() {
            self.add_row(&headings);
        }
        self.add_row(cells);
        if self.pending_rows.len() >= BATCH { self.flush(out) } else { Ok(()) }
    }

    pub fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut line = String::new();
        for row in self.pending_rows.drain(..) {
            line.clear();
            let mut gap = self.indent;
            for (cell, width) in row.iter().zip(&self.widths) {
                line.extend(std::iter::repeat_n(' ', gap));
                line.push_str(cell);
                gap = width - cell.width() + 2;
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }

    fn add_row(&mut self, cells: &[String]) {
        self.widths.resize(self.widths.len().max(cells.len()), 0);
        let mut row = Vec::with_capacity(cells.len());
        for (column, cell) in cells.iter().enumerate() {
            let mut cell = self.style.plain(cell).into_owned();
            let may_be_cut = column + 1 < cells.len() && self.command_column != Some(column);
            if may_be_cut && cell.width() > WIDEST {
                let ellipsis = self.style.plain("…");
                cell = format!("{}{ellipsis}", cell.unicode_truncate(WIDEST - ellipsis.width()).0);
            }
            self.widths[column] = self.widths[column].max(cell.width());
            row.push(cell);
        }
        self.pending_rows.push(row);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::Zone;
    use crate::text::Language;

    fn render(rows: &[[&str; 2]]) -> String {
        let style = Style { language: Language::English, zone: Zone::UTC, ascii: false };
        let mut table = Table::with_headings("NAME|N", style);
        let mut out = Vec::new();
        for row in rows {
            table.push(&row.map(str::to_owned), &mut out).unwrap();
        }
        table.flush(&mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn wide_and_control_characters_keep_the_columns() {
        let text = render(&[["東京都", "1"], ["a\u{1b}\nb", "2"]]);
        assert_eq!(text, "NAME    N\n東京都  1\na b     2\n");
    }

    #[test]
    fn only_a_column_of_commands_stays_whole() {
        let command = format!("waitdeck {}", "x".repeat(100));
        let style = Style { language: Language::English, zone: Zone::UTC, ascii: false };
        let mut table = Table { command_column: Some(1), ..Table::indented(0, style) };
        let mut out = Vec::new();
        table.push(&[command.clone(), command.clone(), "1".to_owned()], &mut out).unwrap();
        table.flush(&mut out).unwrap();
        let expected = format!("{}…  {command}  1\n", &command[..WIDEST - 1]);
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }

    #[test]
    fn only_the_last_column_may_be_long() {
        let long = "x".repeat(100);
        let expected = format!("{}…  {long}\n", &long[..WIDEST - 1]);
        assert!(render(&[[&long, &long]]).ends_with(&expected));
    }
}
