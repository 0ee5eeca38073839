//! Finds the quotation marks that would make a CSV parser join, split or change cells.

use super::input::on_line;
use crate::calendar::TimeValue;
use crate::{Error, text};

/// A quotation mark that was not meant as the parser reads it. Each variant holds the offsets of
/// its marks in the row.
#[derive(Debug, PartialEq, Eq)]
pub enum StrayQuote {
    NeverClosed(usize),
    /// Text follows the closing mark, so that mark was not meant to close the cell.
    ClosedMidway(usize, usize),
    /// As in `a, "b, c"`: the blank keeps the parser from seeing that the cell is quoted.
    AfterBlank(usize),
    /// The cell is well formed, but its lines are rows of the table.
    AroundRows(usize, usize),
}

/// Finds the first stray mark. `row` is as it stands in the file, and the header has `width` cells.
pub fn find_stray(row: &str, delimiter: u8, width: usize) -> Option<StrayQuote> {
    if !row.contains('"') {
        return None;
    }
    let row = row.strip_suffix('\n').unwrap_or(row);
    let delimiter = char::from(delimiter);
    let cell_end = |from: usize| row[from..].find(delimiter).map_or(row.len(), |at| from + at);
    let mut start = 0;
    while start < row.len() {
        if !row[start..].starts_with('"') {
            let cell = &row[start..cell_end(start)];
            if cell.trim_start().starts_with('"') && cell.matches('"').count() % 2 == 1 {
                return Some(StrayQuote::AfterBlank(start));
            }
            start += cell.len() + 1;
            continue;
        }
        let Some(close) = closing_mark(row, start) else {
            return Some(StrayQuote::NeverClosed(start));
        };
        let end = cell_end(close);
        if !row[close + 1..end].trim().is_empty() {
            return Some(StrayQuote::ClosedMidway(start, close));
        }
        if row[start..close].contains('\n') && holds_rows(row, (start, close), delimiter, width) {
            return Some(StrayQuote::AroundRows(start, close));
        }
        start = end + 1;
    }
    None
}

/// Finds the mark that closes a quoted cell. Within the cell, two marks stand for one.
fn closing_mark(row: &str, open: usize) -> Option<usize> {
    let mut from = open + 1;
    loop {
        let mark = from + row[from..].find('"')?;
        if !row[mark + 1..].starts_with('"') {
            return Some(mark);
        }
        from = mark + 2;
    }
}

/// A line on which a quoted cell starts or ends, as it would be read if that mark were text.
struct EdgeLine {
    cells: Vec<String>,
    /// The cell with the mark.
    column: usize,
}

impl EdgeLine {
    fn around(mark: usize, row: &str, delimiter: char) -> Self {
        let start = row[..mark].rfind('\n').map_or(0, |end| end + 1);
        let end = row[mark..].find('\n').map_or(row.len(), |end| mark + end);
        let cells = cells_of(&[&row[start..mark], &row[mark + 1..end]].concat(), delimiter);
        Self { cells, column: cells_of(&row[start..mark], delimiter).len() - 1 }
    }

    fn is_mark_alone(&self) -> bool {
        self.cells[self.column].is_empty()
    }
}

/// Whether the lines of a quoted cell would be rows of the table, if its marks were text.
fn holds_rows(row: &str, (open, close): (usize, usize), delimiter: char, width: usize) -> bool {
    // Prose has a blank after its commas.
    let is_row = |cells: &[String]| {
        (2..=width).contains(&cells.len()) && !cells[1..].iter().any(|cell| cell.starts_with(' '))
    };
    let first = EdgeLine::around(open, row, delimiter);
    let last = EdgeLine::around(close, row, delimiter);
    let pairs = || first.cells.iter().zip(&last.cells);
    let are_full = first.cells.len() == width && last.cells.len() == width;
    let is_time = |cell: &String| TimeValue::is_plausible(cell);
    if are_full && pairs().any(|(a, b)| is_time(a) && is_time(b)) {
        return true;
    }
    // A letter may end in "Regards,". Two marks that each stand alone say "ditto".
    let ends_in_comma = last.is_mark_alone() && !first.is_mark_alone();
    let are_aligned = are_full || first.column == last.column;
    if !are_aligned || ends_in_comma || !is_row(&first.cells) || !is_row(&last.cells) {
        return false;
    }
    let lines: Vec<&str> = row[open..=close].lines().filter(|line| !line.is_empty()).collect();
    let between = &lines[1..lines.len() - 1];
    let rows_between = between.iter().filter(|line| is_row(&cells_of(line, delimiter))).count();
    if rows_between > 0 {
        return 2 * rows_between >= between.len();
    }
    // Two lines prove little, so they must also be alike, which a name and "12,50" are not.
    let is_number = |cell: &String| cell.parse::<f64>().is_ok();
    let start_alike = pairs().take(first.column).all(|(a, b)| is_number(a) == is_number(b));
    let is_inches = row[..close].ends_with(|c: char| c.is_ascii_digit());
    start_alike && (is_inches || between.is_empty() && first.cells.len() == last.cells.len())
}

/// Splits a line at each delimiter outside quotation marks, and drops the marks.
fn cells_of(line: &str, delimiter: char) -> Vec<String> {
    let mut is_quoted = false;
    let ends_cell = |c| {
        is_quoted ^= c == '"';
        c == delimiter && !is_quoted
    };
    line.split(ends_cell).map(|cell| cell.replace('"', "")).collect()
}

impl StrayQuote {
    /// The error for this mark. `line_at` gives the line of an offset in the row.
    pub fn explain(self, line_at: impl Fn(usize) -> u64) -> Error {
        let (open, cause) = match self {
            Self::NeverClosed(open) => (
                open,
                text!(
                    "A quotation mark opens a cell and is never closed.",
                    "Ein Anführungszeichen öffnet eine Zelle und wird nie geschlossen."
                ),
            ),
            Self::ClosedMidway(open, close) => (
                open,
                text!(
                    "A quotation mark opens a cell, and the next one, on line {}, is not at a cell's end.",
                    "Ein Anführungszeichen öffnet eine Zelle, und das nächste, in Zeile {}, steht nicht am Ende einer Zelle.",
                    line_at(close)
                ),
            ),
            Self::AfterBlank(open) => (
                open,
                text!(
                    "A blank stands before a quotation mark, so the mark does not hold its cell together. Remove the blank.",
                    "Vor einem Anführungszeichen steht ein Leerzeichen, daher hält es seine Zelle nicht zusammen. Entfernen Sie das Leerzeichen."
                ),
            ),
            Self::AroundRows(open, close) => (
                open,
                text!(
                    "A quotation mark opens a cell that would take in the rows up to line {}. If those lines are one cell, import the file as a workbook.",
                    "Ein Anführungszeichen öffnet eine Zelle, die alles bis Zeile {} aufnähme. Sind diese Zeilen eine Zelle, importieren Sie die Datei als Arbeitsmappe.",
                    line_at(close)
                ),
            ),
        };
        let way_out = text!(
            "If the mark is part of the text, double it and quote the whole cell: \"\"\"5 inch\".",
            "Gehört das Zeichen zum Text, verdoppeln Sie es und setzen Sie die ganze Zelle in Anführungszeichen: \"\"\"5 Zoll\"."
        );
        on_line(line_at(open))(Error::invalid(cause.then(&way_out)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_quoting_is_not_stray() {
        let rows = [
            "a,1h,5\" disk\n",
            "\"a, \"\"b\"\"\",1h,\"\"\n",
            "\"a\" ,1h, \"b\"",
            "a,1h,\"first\nsecond, third, fourth\"\n",
            "=\"007\",1h,\"\"\"\"",
        ];
        for row in rows {
            assert_eq!(find_stray(row, b',', 3), None, "{row}");
        }
    }

    #[test]
    fn each_kind_of_stray_mark_is_found() {
        let cases = [
            ("a,1h,\"5 inch\nb,1h,x\n", StrayQuote::NeverClosed(5)),
            ("a,1h,\"5 inch\nb,1h,\"x\"\n", StrayQuote::ClosedMidway(5, 18)),
            ("\"Big\" sale,1h,\n", StrayQuote::ClosedMidway(0, 4)),
            ("a,1h, \"b, c\"\n", StrayQuote::AfterBlank(5)),
            ("a,1h,\"5 inch\nb,2h,7\"\n", StrayQuote::AroundRows(5, 19)),
            ("\"5 inch,1h,\n7\",2h,\n", StrayQuote::AroundRows(0, 13)),
        ];
        for (row, stray) in cases {
            assert_eq!(find_stray(row, b',', 3), Some(stray), "{row}");
        }
    }
}
