//! Opening a store, and copying one out and in.

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::files::{self, beside};
use super::handle::Sharing;
use super::in_place::OpenedFiles;
use super::migrations::{self, FORMAT};
use super::{Store, connect, failure};
use crate::clock::Clock;
use crate::{Error, Result, text};

impl Store {
    /// Opens a store. It creates the file, or brings it up to today's format, as needed.
    pub fn open(path: &Path, clock: Clock) -> Result<Self> {
        files::create_private(path)?;
        let path = canonical(path)?;
        let db = connect_to_write(&path).map_err(|error| naming_file(&path, error))?;
        let files = OpenedFiles::note(&path, &db)?;
        Ok(Self::new(Some(path), Sharing::Shared(files), db, clock))
    }

    /// Opens a store without ever writing to it. One of an older format is read through a temporary
    /// copy.
    pub fn open_read_only(path: &Path, clock: Clock) -> Result<Self> {
        Self::open_to_read(path, clock, 0)
    }

    /// Opens a backup for reading. An empty file is refused, since that is what a failed copy
    /// leaves.
    pub fn open_backup(path: &Path, clock: Clock) -> Result<Self> {
        Self::open_to_read(path, clock, 1)
    }

    fn open_to_read(path: &Path, clock: Clock, oldest_format: usize) -> Result<Self> {
        let path = canonical(path)?;
        let (db, sharing) =
            connect_to_read(&path, oldest_format).map_err(|error| naming_file(&path, error))?;
        db.execute_batch("PRAGMA query_only = ON")?;
        Ok(Self::new(Some(path), sharing, db, clock))
    }

    pub fn in_memory(clock: Clock) -> Result<Self> {
        let mut db = connect::in_memory()?;
        migrations::migrate(&mut db, None)?;
        Ok(Self::new(None, Sharing::Private, db, clock))
    }

    /// Copies one snapshot of the store to a file that does not exist yet.
    pub fn backup(&self, to: &Path) -> Result<()> {
        if to.exists() {
            return Err(Error::conflict(text!(
                "{} exists already. Choose another name, or remove it first.",
                "{} gibt es schon. Wählen Sie einen anderen Namen, oder löschen Sie die Datei zuerst.",
                to.display()
            )));
        }
        self.read(|view| files::copy(view.db, to, None))
    }

    /// Takes over the whole content of `backup`, or nothing. This store must be empty.
    pub fn restore(&self, backup: &Self) -> Result<()> {
        // No engine may start on it meanwhile.
        let Some(_election) = self.try_election()? else {
            return Err(Error::conflict(text!(
                "An engine runs on this store. Stop it, and restore again.",
                "Auf diesem Speicher läuft eine Engine. Beenden Sie sie, und versuchen Sie es erneut."
            )));
        };
        self.check_empty()?;
        backup.read(|source| {
            if let Some(fault) = source.file_damage()?.first() {
                return Err(naming_file(backup.path(), failure::damaged(fault)));
            }
            self.writer.borrow(|db| {
                // Asked again under the write lock, because anyone may have written since.
                let is_private = self.is_private();
                files::copy_pages(source.db, db, || {
                    if is_private { Ok(()) } else { self.check_empty() }
                })
            })
        })?;
        self.committed.raise();
        Ok(())
    }

    fn check_empty(&self) -> Result<()> {
        if self.read(|view| view.is_empty())? {
            return Ok(());
        }
        Err(Error::conflict(text!(
            "{} is not empty, and a restore replaces nothing. Name a new store with --db.",
            "{} ist nicht leer, und eine Wiederherstellung ersetzt nichts. Nennen Sie mit --db einen neuen Speicher.",
            self.path().display()
        )))
    }
}

/// Locks are files beside the store, so every process must come to the same name for it.
fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| failure::file(path, error))
}

fn naming_file(path: &Path, error: Error) -> Error {
    error.within(text!("{}:", "{}:", path.display()))
}

fn connect_to_write(path: &Path) -> Result<Connection> {
    let mut db = connect::to_file(path)?;
    // On macOS a plain fsync leaves the data in the drive's cache.
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    migrations::migrate(&mut db, Some(path))?;
    // The last statement opens the log, which then stays as long as this connection does.
    db.execute_batch(
        "PRAGMA cache_size = -12000; PRAGMA wal_autocheckpoint = 4000;
         PRAGMA journal_size_limit = 33554432; PRAGMA temp_store = MEMORY;
         SELECT count(*) FROM sqlite_schema;",
    )?;
    Ok(db)
}

fn connect_to_read(path: &Path, oldest_format: usize) -> Result<(Connection, Sharing)> {
    let has_log = beside(path, files::LOG).exists();
    let db = connect::reader(path)?;
    // Closing must not fold another process's log into the file.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log)?;
    let (db, format, files) = match migrations::format_of(&db) {
        Ok(format) => {
            let files = OpenedFiles::note(path, &db).ok();
            (db, format, files)
        }
        // Without a log, nobody writes it. In a read-only folder we cannot make one either.
        Err(_) if !has_log => {
            let db = connect::to_unchanging_file(path)?;
            let format = migrations::format_of(&db)?;
            (db, format, None)
        }
        Err(error) => return Err(error),
    };
    if format < oldest_format {
        return Err(failure::foreign());
    }
    if format == FORMAT {
        return Ok((db, files.map_or(Sharing::Private, Sharing::Shared)));
    }
    let mut copy = connect::scratch()?;
    db.execute_batch("BEGIN")?;
    files::copy_pages(&db, &mut copy, || Ok(()))?;
    migrations::migrate(&mut copy, None)?;
    Ok((copy, Sharing::Private))
}
