//! The most that one timer, record or run may hold.

use crate::{Error, Result, text};

/// Names, keys, field paths and actors, in bytes.
pub const NAME: usize = 1024;
pub const REASON: usize = 4096;
pub const SCRIPT: usize = 256 * 1024;
/// A record, a run's inputs or its scratchpad, as JSON.
pub const RECORD: usize = 1024 * 1024;
pub const RECORD_DEPTH: usize = 32;
pub const PERCENT: f64 = 100_000.0;
pub const FILTER: usize = 4096;
pub const FILTER_TERMS: usize = 64;
/// Lines kept in the log of one timer or run; the oldest go first.
pub const LOG_LINES: usize = 200;
/// Steps that a run may take without waiting.
pub const STEPS_WITHOUT_WAITING: u32 = 1000;
pub const BRANCHES: usize = 256;
/// The rows of one record in one import.
pub const IMPORTED_VERSIONS: i64 = 10_000;
/// The occurrences after which a series may be told to end.
pub const TIMES: u32 = 100_000;
/// The occurrences of a series that one preview lists.
pub const OCCURRENCES: u16 = 10_000;
/// The fields that a report is grouped by.
pub const REPORT_FIELDS: usize = 8;

/// Refuses a name or key that is blank or too long.
pub fn check_name(field: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        let message = text!("\"{field}\" must not be empty.", "„{field}“ darf nicht leer sein.");
        return Err(Error::invalid(message).at(field));
    }
    check(field, name.len(), NAME)
}

/// Refuses `size` bytes in `field` above `limit`.
pub fn check(field: &str, size: usize, limit: usize) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let message = text!(
        "\"{field}\" has {size} bytes; the limit is {limit}.",
        "„{field}“ hat {size} Bytes; erlaubt sind {limit}."
    );
    Err(Error::too_large(message).at(field))
}
