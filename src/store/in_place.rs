//! Notices that the store's files were deleted or replaced. They would still take writes, and lose
//! them all at exit.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use rusqlite::Connection;

use super::files::{LOG, beside};
use super::{connect, failure};
use crate::platform::{self, FileId};
use crate::{Error, Result, text};

/// The files that a store was opened on.
#[derive(Debug)]
pub struct OpenedFiles {
    store: (PathBuf, FileId),
    log: (PathBuf, FileId),
    /// SQLite's count of changes to the schema, with those in the log. A backup starts its own at 1.
    schema_changes: i64,
    last_seen: Mutex<FileState>,
}

/// What is noted of the store's file to tell that another store was copied over it, which keeps the
/// file's id.
#[derive(Debug)]
struct FileState {
    /// A store never shrinks, so a smaller file is another store.
    size: u64,
    modified: Option<SystemTime>,
    /// The count in the file itself when it was opened, which may lag behind the log.
    schema_changes: Option<i64>,
}

impl OpenedFiles {
    pub fn note(path: &Path, db: &Connection) -> Result<Self> {
        let identify = |path: PathBuf| match fs::metadata(&path) {
            Ok(metadata) => Ok((path, FileId::of(&metadata))),
            Err(error) => Err(failure::file(&path, error)),
        };
        let state =
            FileState { size: 0, modified: None, schema_changes: schema_changes_in_file(path) };
        Ok(Self {
            store: identify(path.to_owned())?,
            log: identify(beside(path, LOG))?,
            schema_changes: schema_changes(db)?,
            last_seen: Mutex::new(state),
        })
    }

    /// Fails if the files were deleted or replaced. Otherwise it returns the size of the log.
    pub fn check(&self) -> Result<u64> {
        let path = &self.store.0;
        let mut last = self.last_seen.lock();
        let found = fs::metadata(path).map(|metadata| (FileId::of(&metadata), metadata));
        let metadata = in_place(&self.store, found)?;
        let modified = metadata.modified().ok();
        if metadata.len() != last.size || modified != last.modified {
            let found = schema_changes_in_file(path);
            let is_backup = found != last.schema_changes
                && found.is_some_and(|found| found < self.schema_changes);
            if is_backup || metadata.len() < last.size {
                return Err(replaced(path));
            }
            last.size = metadata.len();
            last.modified = modified;
        }
        in_place(&self.log, platform::id_and_size(&self.log.0))
    }
}

fn schema_changes(db: &Connection) -> Result<i64> {
    Ok(db.query_row("PRAGMA schema_version", [], |row| row.get(0))?)
}

/// Reads the count without the log. It goes through SQLite, because closing a handle of our own
/// would drop SQLite's locks on the file.
fn schema_changes_in_file(path: &Path) -> Option<i64> {
    schema_changes(&connect::to_unchanging_file(path).ok()?).ok()
}

/// Passes on what was `found` at the file's path, and fails unless that is still the same file.
fn in_place<T>((path, id): &(PathBuf, FileId), found: io::Result<(FileId, T)>) -> Result<T> {
    match found {
        Ok((found, value)) if found == *id => Ok(value),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(failure::file(path, error)),
        _ => Err(replaced(path)),
    }
}

fn replaced(path: &Path) -> Error {
    Error::unavailable(text!(
        "{} was deleted or replaced while in use, so this process writes nothing more. Start it again.",
        "{} wurde im Betrieb gelöscht oder ersetzt; dieser Prozess schreibt daher nichts mehr. Starten Sie ihn neu.",
        path.display()
    ))
}
