//! Finds the header, below whatever stands above it.

use std::cmp::Reverse;

use csv::StringRecord;

use crate::text::excerpt;
use crate::{Error, text};

/// How many rows may stand above the header.
pub const PREAMBLE_ROWS: usize = 30;

/// Recognises the headings that mark a row as the header.
pub type IsKnown<'a> = &'a dyn Fn(&str) -> bool;

/// How likely a row is to be the header. The fields are compared in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    known_headings: usize,
    /// A title is one cell, so it loses to a row of several.
    has_several_cells: bool,
    /// An earlier row wins.
    index: Reverse<usize>,
    filled_cells: usize,
}

/// Ranks the row at `index`. A row without a known heading cannot be the header.
pub fn rank(cells: &StringRecord, index: usize, is_known: IsKnown) -> Option<Rank> {
    let mut known: Vec<&str> = cells.iter().filter(|cell| is_known(cell)).collect();
    known.sort_unstable();
    known.dedup();
    let filled = cells.iter().filter(|cell| !cell.trim().is_empty()).count();
    if known.is_empty() {
        return None;
    }
    Some(Rank {
        known_headings: known.len(),
        has_several_cells: filled > 1,
        index: Reverse(index),
        filled_cells: filled,
    })
}

pub fn not_found(first_row: &str) -> Error {
    let first_row = excerpt(first_row);
    Error::invalid(text!(
        "No header was found; the file starts with \"{first_row}\". Head the columns with option names such as name, duration and at, or say which is which with --map name=COLUMN and --field COLUMN.",
        "Es wurde keine Kopfzeile gefunden; die Datei beginnt mit „{first_row}“. Überschreiben Sie die Spalten mit Optionsnamen wie name, duration und at, oder ordnen Sie sie mit --map name=SPALTE und --field SPALTE zu."
    ))
}
