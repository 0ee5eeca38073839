//! How values get into and out of the columns of a row.

use rusqlite::types::{FromSql, FromSqlResult, ToSql, ToSqlOutput, ValueRef};

use crate::clock::{Duration, Timestamp};

/// Defines the module `column` for a long row: `column::LIST` follows a SELECT, and `column::NAME`
/// is the position of that column in it. Asking SQLite by name would search the names for each row.
macro_rules! columns {
    ($($name:ident),+) => {
        pub(super) mod column {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Position { $($name),+ }

            $(pub const $name: usize = Position::$name as usize;)+
            pub const LIST: &str = stringify!($($name),+);
        }
    };
}
pub(super) use columns;

/// An instant is stored as milliseconds since 1970.
impl ToSql for Timestamp {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.as_millis().into())
    }
}

impl FromSql for Timestamp {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::from_millis)
    }
}

/// A duration is stored as milliseconds.
impl ToSql for Duration {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.as_millis().into())
    }
}

impl FromSql for Duration {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self::millis)
    }
}

/// Gives a count or a limit as an SQL integer. `usize::MAX`, for no limit, becomes the largest one.
pub fn sql_count(count: usize) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instants_and_durations_are_stored_as_whole_milliseconds() {
        let db = rusqlite::Connection::open_in_memory().unwrap();
        let values = (Timestamp::from_millis(-1500), Duration::seconds(2));
        let stored: (i64, i64, Timestamp, Duration) =
            db.query_row("SELECT ?1, ?2, ?1, ?2", values, |row| row.try_into()).unwrap();
        assert_eq!(stored, (-1500, 2000, values.0, values.1));
    }
}
