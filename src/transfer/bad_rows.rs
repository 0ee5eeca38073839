//! Collects the rows that refuse a file.

use super::outcome::BadRow;
use crate::Error;

/// Reading stops at this many bad rows.
pub const BAD_ROWS: usize = 50;

/// Flags that hold for a whole column or file. A fault that one of them mends is reported once.
const FILE_WIDE_FLAGS: [&str; 4] = ["--zone", "--date-order", "--unit", "--skip-empty"];

#[derive(Default)]
pub struct BadRows(pub Vec<BadRow>);

impl BadRows {
    /// The error's field names the column.
    pub fn add(&mut self, line: u64, Error { field: column, message, .. }: Error) {
        let remedy = FILE_WIDE_FLAGS.into_iter().find(|option| message.en.contains(option));
        let is_same = |earlier: &&mut BadRow| match remedy {
            Some("--zone") => earlier.message.en.contains("--zone"),
            Some(option) => earlier.column == column && earlier.message.en.contains(option),
            // An option of the command line that is wrong for every row, such as `--schedule`.
            None => message.en.starts_with("--") && earlier.message == message,
        };
        match self.0.iter_mut().find(is_same) {
            Some(earlier) => earlier.more_rows += 1,
            None => self.0.push(BadRow { line, column, message, more_rows: 0 }),
        }
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= BAD_ROWS
    }
}
