//! A line of labels that each belong at one cell, and must not run into each other.

use super::line::{Line, blank, line, width};
use crate::tui::theme::Role;

/// A label that would be cut to less than this is left out.
const LEAST_WIDTH: usize = 4;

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

    /// Writes `text` from `cell` on, if it fits with a space on each side.
    pub fn put(&mut self, cell: usize, text: Line) {
        let is_clear_before = cell == 0 || self.taken.get(cell - 1) == Some(&false);
        if is_clear_before && text.width() <= self.room_from(cell) {
            self.write(cell, text);
        }
    }

    /// Sets every caret, and then as much of each text as fits. The last pointer at a cell wins.
    pub fn point(&mut self, pointers: Vec<Pointer>) {
        let mut placed = Vec::new();
        for pointer in pointers.into_iter().rev() {
            if self.taken.get(pointer.cell) == Some(&false) {
                self.write(pointer.cell, line(pointer.role, "^"));
                placed.push(pointer);
            }
        }
        for Pointer { cell, role, text } in placed.into_iter().rev() {
            let after = self.room_from(cell + 1);
            let length = width(&text);
            if length > after && length <= self.room_before(cell) {
                self.write(cell - length, line(role, text));
            } else if after >= length.min(LEAST_WIDTH) {
                self.write(cell + 1, line(role, text).cut(after));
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

    fn write(&mut self, cell: usize, text: Line) {
        self.taken.iter_mut().skip(cell).take(text.width()).for_each(|taken| *taken = true);
        self.line = std::mem::take(&mut self.line).overwrite(cell, text);
    }
}
