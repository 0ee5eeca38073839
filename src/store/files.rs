//! The store's file, and those beside it.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::failure;
use crate::{Result, platform};

/// The suffix of SQLite's write-ahead log.
pub const LOG: &str = "-wal";
/// The suffix of the file that the engine locks, and writes its badge into.
pub const ENGINE: &str = "-engine";
const COPY_PAGES: i32 = 512;

/// Gives the path of the store's companion file with this suffix.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Creates an empty file that only its owner can read, unless there is one. It never opens a file
/// that exists: closing that handle would drop the locks that SQLite holds on it in this process.
pub fn create_private(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    platform::create_private_folder(folder).map_err(|error| failure::file(folder, error))?;
    match platform::private_file().write(true).create_new(true).open(path) {
        Ok(_) => Ok(()),
        Err(error) if error.kind() == ErrorKind::AlreadyExists || path.exists() => Ok(()),
        Err(error) => Err(failure::file(path, error)),
    }
}

/// Tells whether a process holds the lock on this file, without taking the lock from anyone.
pub fn is_locked(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let is_locked = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    // Closing is not enough while a child that is about to exec shares the file.
    let _ = file.unlock();
    is_locked
}

/// Copies one snapshot to `to`. It is written under a temporary name first, so that `to` is never
/// half a copy. The copy gets the owner of the file `like`.
pub fn copy(db: &Connection, to: &Path, like: Option<&Path>) -> Result<()> {
    let cannot_write = |error| failure::file(to, error);
    let folder = to.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let partial =
        tempfile::NamedTempFile::new_in(folder).map_err(|error| failure::file(folder, error))?;
    let mut target = Connection::open(partial.path())?;
    target.execute_batch("PRAGMA journal_mode = OFF")?;
    // Flushed bit by bit, because one large flush would stall the engine's own.
    copy_pages(db, &mut target, || partial.as_file().sync_data().map_err(cannot_write))?;
    target.close().map_err(|(_, error)| error)?;
    if let Some(like) = like {
        platform::give_to_owner_of(like, partial.as_file()).map_err(cannot_write)?;
    }
    partial.as_file().sync_all().map_err(cannot_write)?;
    partial.persist(to).map(drop).map_err(|error| cannot_write(error.error))
}

/// Replaces the content of `to` in one transaction. `between` is called while that holds the write
/// lock, at least once, and its error undoes the copy.
pub fn copy_pages(
    from: &Connection,
    to: &mut Connection,
    mut between: impl FnMut() -> Result<()>,
) -> Result<()> {
    // Starts the caller's snapshot, which then holds through every step.
    from.execute_batch("SELECT count(*) FROM sqlite_schema")?;
    let backup = Backup::new(from, to)?;
    let mut pages = 1;
    loop {
        match backup.step(pages)? {
            StepResult::Done => return Ok(()),
            StepResult::More => between()?,
            _ => return Err(failure::locked()),
        }
        pages = COPY_PAGES;
    }
}
