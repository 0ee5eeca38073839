//! Lays out columns, and drops the least needed when the window is narrow.

use super::line::{Line, blank, line, muted, widest, width, wrap};
use crate::tui::theme::Role;

const GAP: usize = 2;
/// A spare column shows only if each stretching one has this much of what it wants.
const COMFORTABLE: usize = 36;
/// A column that was measured stretches at most this far beyond its cells.
const SLACK: usize = 6;

#[derive(Default)]
pub struct Column {
    pub title: String,
    /// A column is as wide as its cells, but no narrower than this, so that it seldom jumps.
    least: usize,
    /// A column that stretches is cut to the room that the others leave.
    stretches: bool,
    is_right: bool,
    /// The column with the highest number is dropped first. One with zero always stays.
    drop_order: u8,
    is_spare: bool,
    /// This is the width of its widest cell, of the rows out of view too.
    measured: Option<usize>,
}

impl Column {
    pub fn new(title: impl Into<String>, least: usize, drop_order: u8) -> Self {
        Self { title: title.into(), least, drop_order, ..Self::default() }
    }

    pub fn stretching(self) -> Self {
        Self { stretches: true, ..self }
    }

    pub fn right(self) -> Self {
        Self { is_right: true, ..self }
    }

    pub fn spare(self, is_spare: bool) -> Self {
        Self { is_spare, ..self }
    }

    pub fn measured(self, width: usize) -> Self {
        Self { measured: Some(width), ..self }
    }
}

/// In a row with fewer cells than columns, the last cell runs on to the end.
pub struct Table {
    columns: Vec<Column>,
    /// A column that was dropped has no width.
    widths: Vec<Option<usize>>,
}

impl Table {
    pub fn fit(columns: Vec<Column>, rows: &[Vec<Line>], room: usize) -> Self {
        let mut wanted = Vec::new();
        let mut widths = Vec::new();
        for (index, column) in columns.iter().enumerate() {
            // A cell that runs on to the end does not widen its own column.
            let rows =
                rows.iter().filter(|row| row.len() == columns.len() || index + 1 < row.len());
            let content = widest(rows.filter_map(|row| row.get(index))).max(width(&column.title));
            let content = content.max(column.measured.unwrap_or(0));
            wanted.push(content);
            widths.push(match content {
                0 => None,
                _ if column.stretches => Some(column.least),
                _ => Some(column.least.max(content.min(room / 2))),
            });
        }
        let mut table = Self { columns, widths };
        table.drop_columns(&wanted, room);
        table.stretch_columns(&wanted, room);
        table
    }

    /// Returns the indexes of the columns that have not been dropped.
    fn shown(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|&index| self.widths[index].is_some())
    }

    fn drop_columns(&mut self, wanted: &[usize], room: usize) {
        while let Some(last) = self.shown().max_by_key(|&index| self.columns[index].drop_order) {
            let mut needed = span(&self.widths);
            if self.columns[last].is_spare {
                for index in self.shown().filter(|&index| self.columns[index].stretches) {
                    needed +=
                        wanted[index].min(COMFORTABLE).saturating_sub(self.columns[index].least);
                }
            }
            if needed <= room || self.columns[last].drop_order == 0 {
                return;
            }
            self.widths[last] = None;
        }
    }

    /// Spare room goes evenly to the stretching columns whose cells are still cut. The last
    /// stretching column gives up what is missing. It also takes the rest, as far as it may.
    fn stretch_columns(&mut self, wanted: &[usize], room: usize) {
        let stretching: Vec<_> =
            self.shown().filter(|&index| self.columns[index].stretches).collect();
        let Some(&last) = stretching.last() else { return };
        for _ in span(&self.widths)..room {
            let width = |index: usize| self.widths[index].unwrap_or(0);
            let cut = stretching.iter().copied().filter(|&index| width(index) < wanted[index]);
            let may_grow = |&index: &usize| {
                self.columns[index].measured.is_none() || width(index) < wanted[index] + SLACK
            };
            let shortest = cut.min_by_key(|&index| width(index) - self.columns[index].least);
            let Some(index) = shortest.or_else(|| stretching.iter().copied().rfind(may_grow))
            else {
                break;
            };
            self.widths[index] = Some(width(index) + 1);
        }
        let excess = span(&self.widths).saturating_sub(room);
        self.widths[last] = self.widths[last].map(|width| width.saturating_sub(excess));
    }

    pub fn header(&self) -> Line {
        self.row(self.columns.iter().map(|column| muted(&column.title)).collect())
    }

    pub fn row(&self, mut cells: Vec<Line>) -> Line {
        let running_on = if cells.len() < self.columns.len() { cells.pop() } else { None };
        let rest = span(&self.widths[cells.len().min(self.widths.len())..]);
        let mut padded = Vec::new();
        for ((cell, column), width) in cells.into_iter().zip(&self.columns).zip(&self.widths) {
            let Some(width) = *width else { continue };
            padded.push(if column.is_right { cell.pad_left(width) } else { cell.pad(width) });
        }
        padded.extend(running_on.map(|cell| cell.pad(rest)));
        padded.into_iter().reduce(|row, cell| row.then(blank(GAP)).then(cell)).unwrap_or_default()
    }

    /// Returns a column's offset and width, unless it was dropped.
    pub fn span_of(&self, index: usize) -> Option<(usize, usize)> {
        let width = (*self.widths.get(index)?)?;
        Some((span(&self.widths[..=index]) - width, width))
    }
}

/// Returns the width of columns side by side.
fn span(widths: &[Option<usize>]) -> usize {
    widths.iter().flatten().map(|width| width + GAP).sum::<usize>().saturating_sub(GAP)
}

/// Aligns rows without a header. A cell that is too wide is cut.
pub fn aligned(columns: Vec<Column>, rows: Vec<Vec<Line>>, room: usize) -> Vec<Line> {
    let table = Table::fit(columns, &rows, room);
    rows.into_iter().map(|cells| table.row(cells)).collect()
}

/// Aligns rows without a header. A cell that is too wide goes on in the next line.
pub fn wrapped(columns: Vec<Column>, rows: &[Vec<(Role, &str)>], room: usize) -> Vec<Line> {
    let whole =
        |row: &Vec<(Role, &str)>| row.iter().map(|(role, text)| line(*role, text)).collect();
    let table = Table::fit(columns, &rows.iter().map(whole).collect::<Vec<_>>(), room);
    let mut lines = Vec::new();
    for row in rows {
        let cells = row.iter().zip(&table.widths).map(|((role, text), width)| {
            width.map(|width| wrap(*role, text, width)).unwrap_or_default()
        });
        let cells: Vec<_> = cells.collect();
        for index in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let parts = cells.iter().map(|cell| cell.get(index).cloned().unwrap_or_default());
            lines.push(table.row(parts.collect()));
        }
    }
    lines
}
