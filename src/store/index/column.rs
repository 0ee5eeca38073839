//! One field of a part: its distinct values in lower case, each with the rows that have it.

use memchr::memmem::Finder;
use rusqlite::Row;

use crate::Result;
use crate::store::failure;

/// It stands for a list or an object, which only SQL can give as text.
pub const NESTED: &str = "\u{1}";
/// It follows each value, so that no word is found across two.
const END: u8 = 0;

/// The column for a record's field has its path after a dot. These are the others.
pub const NAME: &str = "name";
pub const RECORD: &str = "record";
/// It has the text that is only searched, such as keys and the items of lists.
pub const OTHER: &str = "other";

/// Gives a bit for each letter and digit in the text. Other bytes share the remaining bits.
/// A column that lacks one of a word's bits need not be read.
pub fn letters_in(text: &[u8]) -> i64 {
    let bit = |byte: u8| match byte {
        b'a'..=b'z' => byte - b'a',
        b'0'..=b'9' => byte - b'0' + 26,
        _ => byte % 27 + 36,
    };
    text.iter().fold(0, |bits, byte| bits | 1 << bit(*byte))
}

#[derive(Default)]
pub struct NewColumn {
    /// For each value, where its text and its rows end, as two numbers of four bytes.
    pub sizes: Vec<u8>,
    /// Each row's offset in the block, in two bytes.
    pub rows: Vec<u8>,
    pub text: Vec<u8>,
    pub letters: i64,
}

impl NewColumn {
    /// Values must come in the order of the list, and each one's rows in rising order.
    pub fn push(&mut self, value: &str, rows: &[u16]) {
        self.letters |= letters_in(value.as_bytes());
        self.text.extend(value.bytes().chain([END]));
        self.rows.extend(rows.iter().flat_map(|offset| offset.to_le_bytes()));
        for end in [self.text.len(), self.rows.len() / 2] {
            self.sizes.extend(u32::try_from(end).unwrap_or(u32::MAX).to_le_bytes());
        }
    }

    pub fn values(&self) -> impl Iterator<Item = &[u8]> {
        self.text.split(|byte| *byte == END)
    }
}

/// A column as it is stored. One that is damaged gives wrong values, but never panics.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    sizes: &'a [[[u8; 4]; 2]],
    rows: &'a [[u8; 2]],
    text: &'a [u8],
}

fn ends(sizes: [[u8; 4]; 2]) -> (usize, usize) {
    sizes.map(|bytes| u32::from_le_bytes(bytes) as usize).into()
}

impl<'a> Column<'a> {
    pub const SELECT: &'static str = "SELECT sizes, rows, text FROM search_columns";

    pub fn read(row: &'a Row) -> Result<Self> {
        let blob = |column| row.get_ref(column)?.as_blob().map_err(failure::bad_row);
        Ok(Self {
            sizes: blob(0)?.as_chunks().0.as_chunks().0,
            rows: blob(1)?.as_chunks().0,
            text: blob(2)?,
        })
    }

    pub fn count(self) -> usize {
        self.sizes.len()
    }

    fn starts(self, index: usize) -> (usize, usize) {
        index.checked_sub(1).map_or((0, 0), |before| ends(self.sizes[before]))
    }

    pub fn value(self, index: usize) -> &'a str {
        let text = self.starts(index).0..ends(self.sizes[index]).0.saturating_sub(1);
        self.text.get(text).and_then(|text| str::from_utf8(text).ok()).unwrap_or_default()
    }

    pub fn rows_of(self, index: usize) -> impl DoubleEndedIterator<Item = u16> {
        let rows = self.rows.get(self.starts(index).1..ends(self.sizes[index]).1);
        rows.unwrap_or_default().iter().map(|bytes| u16::from_le_bytes(*bytes))
    }

    pub fn all_rows(self) -> impl Iterator<Item = u16> {
        self.rows.iter().map(|bytes| u16::from_le_bytes(*bytes))
    }

    /// Visits the index of each value that contains the word.
    pub fn each_containing(self, word: &Finder, mut visit: impl FnMut(usize)) {
        let mut from = 0;
        while let Some(at) = self.text.get(from..).and_then(|rest| word.find(rest)) {
            let index = self.sizes.partition_point(|sizes| ends(*sizes).0 <= from + at);
            let Some(sizes) = self.sizes.get(index) else { return };
            visit(index);
            from = ends(*sizes).0.max(from + at + 1);
        }
    }

    /// Gives the number of values at the start for which `holds` does.
    pub fn partition_point(self, holds: impl Fn(&str) -> bool) -> usize {
        let (mut low, mut high) = (0, self.count());
        while low < high {
            let middle = low.midpoint(high);
            if holds(self.value(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}
