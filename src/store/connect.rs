//! Connections to SQLite, each set up the same way.

use std::cmp::Ordering;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::{index, words};
use crate::Result;

/// Connects to a file that exists. It never creates one.
pub fn to_file(path: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    configure(Connection::open_with_flags(path, flags)?)
}

/// Connects to a file that exists, and refuses every change.
pub fn reader(path: &Path) -> Result<Connection> {
    let db = to_file(path)?;
    db.execute_batch("PRAGMA query_only = ON")?;
    Ok(db)
}

/// Connects to a file that no process writes. It takes no locks, so it needs no files beside it.
pub fn to_unchanging_file(path: &Path) -> Result<Connection> {
    let path: String =
        form_urlencoded::byte_serialize(path.as_os_str().as_encoded_bytes()).collect();
    let address = format!("file:{}?immutable=1", path.replace('+', "%20"));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    configure(Connection::open_with_flags(address, flags)?)
}

pub fn in_memory() -> Result<Connection> {
    configure(Connection::open_in_memory()?)
}

/// Makes an empty database in a temporary file, which is deleted with the connection.
pub fn scratch() -> Result<Connection> {
    configure(Connection::open("")?)
}

fn configure(mut db: Connection) -> Result<Connection> {
    wait_when_busy(&mut db)?;
    db.set_prepared_statement_cache_capacity(128);
    // Without this, SQLite plans a statement anew whenever a parameter such as its LIMIT is bound.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    db.create_collation("folded", compare_folded)?;
    rusqlite::vtab::array::load_module(&db)?;
    index::add_sql_function(&db)?;
    words::add_sql_functions(&db)?;
    Ok(db)
}

pub fn wait_when_busy(db: &mut Connection) -> Result<()> {
    Ok(db.busy_handler(Some(keep_waiting))?)
}

/// Tries often, to fit into the short gaps that bulk writers leave, and gives up after about 10 s.
fn keep_waiting(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(if tries < 10_000 { 150 } else { 2000 }));
    tries < 14_000
}

/// Compares without regard to letter case. SQLite's own NOCASE knows the letters of ASCII only.
fn compare_folded(one: &str, other: &str) -> Ordering {
    if one.is_ascii() && other.is_ascii() {
        let lower = |byte: u8| byte.to_ascii_lowercase();
        return one.bytes().map(lower).cmp(other.bytes().map(lower));
    }
    crate::text::fold_case(one).cmp(&crate::text::fold_case(other))
}
