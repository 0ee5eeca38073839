//! Lays out columns, and drops the least needed when the window is narrow.

use super::line::{Line, blank, line, muted, widest, width, wrap};
use crate::model::SortKey;
use crate::tui::theme::Role;

const GAP: usize = 2;

pub struct Column {
    pub title: String,
    /// It is as wide as its cells, but no narrower than this, so that it seldom jumps.
    least: usize,
    /// A column that stretches is cut to the room that the others leave.
    stretches: bool,
    is_right: bool,
    /// The highest number goes first; zero stays.
    expendable: u8,
    sorts_by: Option<SortKey>,
}

impl Column {
    pub fn new(title: impl Into<String>, least: usize, expendable: u8) -> Self {
        Self {
            title: title.into(),
            least,
            stretches: false,
            is_right: false,
            expendable,
            sorts_by: None,
        }
    }

    pub fn stretching(self) -> Self {
        Self { stretches: true, ..self }
    }

    pub fn right(self) -> Self {
        Self { is_right: true, ..self }
    }

    pub fn sorting(self, key: SortKey) -> Self {
        Self { sorts_by: Some(key), ..self }
    }
}

/// In a row with fewer cells than columns, the last cell runs on to the end.
pub struct Table {
    columns: Vec<Column>,
    /// None for a column that was dropped.
    widths: Vec<Option<usize>>,
}

impl Table {
    pub fn fit(columns: Vec<Column>, rows: &[Vec<Line>], room: usize) -> Self {
        let content = |index: usize| {
            let own = rows.iter().filter(|row| row.len() == columns.len() || index + 1 < row.len());
            widest(own.filter_map(|row| row.get(index))).max(width(&columns[index].title))
        };
        let needed = |(index, column): (usize, &Column)| match content(index) {
            0 => None,
            _ if column.stretches => Some(column.least),
            content => Some(column.least.max(content.min(room / 2))),
        };
        let mut widths: Vec<_> = columns.iter().enumerate().map(needed).collect();
        while span(&widths) > room {
            let kept = (0..columns.len())
                .filter(|index| widths[*index].is_some() && columns[*index].expendable > 0);
            let Some(index) = kept.max_by_key(|index| columns[*index].expendable) else { break };
            widths[index] = None;
        }
        // The spare room goes, a column at a time, to those whose cells are still cut.
        let stretching: Vec<_> = (0..columns.len())
            .filter(|it| columns[*it].stretches && widths[*it].is_some())
            .collect();
        let wanted: Vec<_> = (0..columns.len()).map(content).collect();
        for _ in span(&widths)..room {
            let cut = stretching.iter().filter(|index| widths[**index] < Some(wanted[**index]));
            let neediest =
                cut.min_by_key(|index| widths[**index].map(|it| it - columns[**index].least));
            if let Some(width) =
                neediest.or(stretching.last()).and_then(|index| widths[*index].as_mut())
            {
                *width += 1;
            }
        }
        let excess = span(&widths).saturating_sub(room);
        if let Some(width) = stretching.last().and_then(|index| widths[*index].as_mut()) {
            *width = width.saturating_sub(excess);
        }
        Self { columns, widths }
    }

    pub fn header(&self) -> Line {
        self.row(self.columns.iter().map(|column| muted(&column.title)).collect())
    }

    pub fn row(&self, mut cells: Vec<Line>) -> Line {
        let running_on = (cells.len() < self.columns.len()).then(|| cells.pop()).flatten();
        let rest = span(&self.widths[cells.len().min(self.widths.len())..]);
        let cells = cells.into_iter().zip(&self.columns).zip(&self.widths).filter_map(
            |((cell, column), width)| {
                width.map(
                    |width| if column.is_right { cell.pad_left(width) } else { cell.pad(width) },
                )
            },
        );
        let cells = cells.chain(running_on.map(|cell| cell.pad(rest)));
        cells.reduce(|row, cell| row.then(blank(GAP)).then(cell)).unwrap_or_default()
    }

    /// Each shown column that sorts, with its offset and width.
    pub fn sort_spans(&self) -> Vec<(SortKey, usize, usize)> {
        let (mut spans, mut offset) = (Vec::new(), 0);
        for (column, width) in self.columns.iter().zip(&self.widths) {
            let Some(width) = *width else { continue };
            spans.extend(column.sorts_by.map(|key| (key, offset, width)));
            offset += width + GAP;
        }
        spans
    }
}

/// The width of columns side by side.
fn span(widths: &[Option<usize>]) -> usize {
    widths.iter().flatten().map(|it| it + GAP).sum::<usize>().saturating_sub(GAP)
}

/// Aligned rows without a header.
pub fn aligned(columns: Vec<Column>, rows: Vec<Vec<Line>>, room: usize) -> Vec<Line> {
    let table = Table::fit(columns, &rows, room);
    rows.into_iter().map(|cells| table.row(cells)).collect()
}

/// The same, but a cell that is too wide goes on in the next line.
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
        lines.extend((0..cells.iter().map(Vec::len).max().unwrap_or(0)).map(|index| {
            table.row(cells.iter().map(|it| it.get(index).cloned().unwrap_or_default()).collect())
        }));
    }
    lines
}
