//! Blocks of ids, and the two parts of each.

use const_format::formatcp;

use crate::Result;
use crate::store::View;
use crate::store::codes::{FINISHED, RUNNING};
use crate::store::fields::Table;

/// A block has this many ids.
pub const BLOCK: i64 = 4096;
pub const LISTS: [Table; 3] = [Table::Timers, Table::Runs, Table::Clocks];

/// A bit for each id of a block.
pub type Rows = [u8; 4096 / 8];
pub const NO_ROWS: Rows = [0; _];

/// The live or the ended rows of one block, as they were when it was built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub table: Table,
    pub is_ended: bool,
    pub block: i64,
}

/// A part with the rows that it holds, and those that it could not take.
pub struct StoredPart {
    pub part: Part,
    pub members: Rows,
    pub left_out: Rows,
}

impl Part {
    /// An index ends at this block, so that a set of all its ids stays small.
    pub const MOST_BLOCKS: i64 = 1 << 20;

    pub fn id(self) -> i64 {
        (self.table.list() * 2 + i64::from(self.is_ended)) * Self::MOST_BLOCKS + self.block
    }

    pub fn first_row(self) -> i64 {
        self.block * BLOCK
    }
}

impl Table {
    /// Gives its number in the index's tables.
    pub(super) fn list(self) -> i64 {
        match self {
            Self::Timers => 0,
            Self::Runs => 1,
            Self::Clocks => 2,
        }
    }

    /// Gives a clause that holds for its live rows, and that one of its indexes answers.
    pub(super) fn is_live(self) -> &'static str {
        match self {
            Self::Timers => formatcp!("state < {FINISHED}"),
            Self::Runs => formatcp!("state = {RUNNING}"),
            Self::Clocks => crate::store::clock_lists::IS_LIVE,
        }
    }
}

pub fn add(rows: &mut Rows, offset: u16) {
    rows[usize::from(offset / 8) % NO_ROWS.len()] |= 1 << (offset % 8);
}

pub fn has(rows: &Rows, offset: u16) -> bool {
    rows[usize::from(offset / 8) % rows.len()] & 1 << (offset % 8) != 0
}

/// Lists the offsets of the rows, in rising order.
pub fn offsets(rows: &Rows) -> impl DoubleEndedIterator<Item = u16> {
    let bytes = (0..u16::MAX / 8).zip(rows).filter(|(_, byte)| **byte != 0);
    bytes.flat_map(|(at, _)| at * 8..at * 8 + 8).filter(|offset| has(rows, *offset))
}

impl View<'_> {
    /// Lists a table's parts by their block.
    pub(super) fn parts(&self, table: Table, only_live: bool) -> Result<Vec<StoredPart>> {
        let first = Part { table, is_ended: false, block: 0 }.id();
        let end = first + Part::MOST_BLOCKS * if only_live { 1 } else { 2 };
        let sql = "SELECT id - ?1, members, left_out FROM search_parts WHERE id >= ?1 AND id < ?2";
        let mut parts = self.all(sql, [first, end], |row| {
            let (number, members, left_out): (i64, _, Option<Rows>) = row.try_into()?;
            let is_ended = number >= Part::MOST_BLOCKS;
            let part = Part { table, is_ended, block: number % Part::MOST_BLOCKS };
            Ok(StoredPart { part, members, left_out: left_out.unwrap_or(NO_ROWS) })
        })?;
        parts.sort_by_key(|stored| stored.part.block);
        Ok(parts)
    }
}
