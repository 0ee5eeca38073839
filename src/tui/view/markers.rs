//! A line of labels that each belong at one cell, and must not run into each other.

use super::line::{Line, blank, first_fitting, line, width};
use crate::tui::theme::Role;

/// A label that would be cut to less than this is left out.
const LEAST_WIDTH: usize = 4;
/// A text joins the next one if it has less room than this.
const CROWDED: usize = 8;
const MOST_JOINED: usize = 4;

pub struct Markers {
    line: Line,
    taken: Vec<bool>,
}

/// A caret points at a cell, and a text says what happened there.
pub struct Pointer {
    pub cell: usize,
    pub role: Role,
    pub text: String,
}

impl Markers {
    pub fn new(cells: usize) -> Self {
        Self { line: blank(cells), taken: vec![false; cells] }
    }

    pub fn into_line(self) -> Line {
        self.line
    }

    /// Writes `text` from `cell` on, if it fits with a space on each side. Returns whether it did.
    pub fn put(&mut self, cell: usize, text: Line) -> bool {
        let is_clear_before = cell == 0 || self.taken.get(cell - 1) == Some(&false);
        let fits = is_clear_before && text.width() <= self.room_from(cell);
        if fits {
            self.write(cell, text);
        }
        fits
    }

    /// Sets every caret, and then as much of each text as fits. Carets that stand too close for
    /// their texts share one label.
    pub fn point(&mut self, mut pointers: Vec<Pointer>) {
        pointers.sort_by_key(|pointer| pointer.cell);
        for pointer in &pointers {
            self.write(pointer.cell, line(pointer.role, "^"));
        }
        let cells = self.taken.len();
        let is_crowded = |one: &Pointer, next: &Pointer| {
            let gap = next.cell - one.cell;
            // At the right edge the next text has to stand in the gap as well.
            if next.cell + width(&next.text) >= cells {
                return gap < width(&one.text) + width(&next.text) + 2;
            }
            gap < width(&one.text).min(CROWDED) + 2
        };
        for group in pointers.chunk_by(is_crowded) {
            let (first, last) = (group[0].cell, group[group.len() - 1].cell);
            let (before, after) = (self.room_before(first), self.room_from(last + 1));
            // The earliest texts give way first, since the latest says how things stand.
            let labels =
                (0..group.len()).skip(group.len().saturating_sub(MOST_JOINED)).map(|from| {
                    Line::join(group[from..].iter().map(|it| line(it.role, &it.text)), ", ")
                });
            let label = first_fitting(before.max(after), labels);
            if label.width() > after && label.width() <= before {
                self.write(first - label.width(), label);
            } else if after >= label.width().min(LEAST_WIDTH) {
                self.write(last + 1, label.cut(after));
            } else if before >= LEAST_WIDTH {
                self.write(first - before, label.pad_left(before));
            }
        }
    }

    /// Counts the free cells from `cell` on, less a space before the next label.
    fn room_from(&self, cell: usize) -> usize {
        let rest = self.taken.get(cell..).unwrap_or_default();
        rest.iter().position(|taken| *taken).map_or(rest.len(), |free| free.saturating_sub(1))
    }

    fn room_before(&self, cell: usize) -> usize {
        let free = self.taken[..cell].iter().rev().position(|taken| *taken);
        free.map_or(cell, |free| free.saturating_sub(1))
    }

    /// Writes `text` from `cell` on, whatever stands there.
    pub fn write(&mut self, cell: usize, text: Line) {
        self.taken.iter_mut().skip(cell).take(text.width()).for_each(|taken| *taken = true);
        self.line = std::mem::take(&mut self.line).overwrite(cell, text);
    }
}
