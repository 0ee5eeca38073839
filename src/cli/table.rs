//! Columns aligned by display width, in constant memory.

use std::io::{self, Write};

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::output::Style;

/// Rows are held back in batches of this size, to learn how wide their columns must be.
const BATCH: usize = 1000;
/// Every column but the last is cut here, so that one long name cannot push the rest off screen.
const WIDEST: usize = 56;

pub struct Table {
    style: Style,
    indent: usize,
    /// Shown with the first row.
    headings: Vec<String>,
    widths: Vec<usize>,
    held: Vec<Vec<String>>,
}

impl Table {
    pub fn indented(indent: usize, style: Style) -> Self {
        Self { style, indent, headings: Vec::new(), widths: Vec::new(), held: Vec::new() }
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
            self.hold(&headings);
        }
        self.hold(cells);
        if self.held.len() >= BATCH { self.flush(out) } else { Ok(()) }
    }

    pub fn flush(&mut self, out: &mut impl Write) -> io::Result<()> {
        let mut line = String::new();
        for row in self.held.drain(..) {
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

    fn hold(&mut self, cells: &[String]) {
        self.widths.resize(self.widths.len().max(cells.len()), 0);
        let row = cells.iter().zip(&mut self.widths).enumerate().map(|(column, (cell, width))| {
            let mut cell = self.style.plain(cell).into_owned();
            if column + 1 < cells.len() && cell.width() > WIDEST {
                cell = clipped(&cell, &self.style.plain("…"));
            }
            *width = cell.width().max(*width);
            cell
        });
        self.held.push(row.collect());
    }
}

fn clipped(text: &str, ellipsis: &str) -> String {
    let mut width = ellipsis.width();
    let fits = |grapheme: &&str| {
        width += grapheme.width();
        width <= WIDEST
    };
    text.graphemes(true).take_while(fits).chain([ellipsis]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::Zone;
    use crate::text::Language;

    fn render(rows: &[[&str; 2]]) -> String {
        let style = Style { language: Language::English, zone: Zone::UTC, ascii: false };
        let (mut table, mut out) = (Table::with_headings("NAME|N", style), Vec::new());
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
    fn only_the_last_column_may_be_long() {
        let long = "x".repeat(100);
        let expected = format!("{}…  {long}\n", &long[..WIDEST - 1]);
        assert!(render(&[[&long, &long]]).ends_with(&expected));
    }
}
