//! Opens connections, and brings an older store up to today's format.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{Store, failure};
use crate::{Error, Result, platform, text};

/// Forward only. A store's `user_version` is the number of these that it has had.
const MIGRATIONS: &[&str] = &[include_str!("migrations/001.sql")];
/// "wdck", in the file's header.
const APPLICATION_ID: i32 = 0x7764_636b;
const COPY_PAGES: i32 = 512;

pub fn writer(path: &Path) -> Result<(PathBuf, Connection)> {
    create_private(path)?;
    // Locks are files beside the store, so every process must come to the same name for it.
    let path = path.canonicalize().map_err(|error| failure::file(path, error))?;
    let opened = connect(&path).and_then(|mut db| {
        // On macOS a plain fsync leaves the data in the drive's cache.
        db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
        migrate(&mut db, Some(&path), MIGRATIONS)?;
        db.execute_batch(
            "PRAGMA cache_size = -12000; PRAGMA wal_autocheckpoint = 4000;
             PRAGMA journal_size_limit = 67108864; PRAGMA temp_store = MEMORY;",
        )?;
        Ok(db)
    });
    let db = opened.map_err(|error| error.within(text!("{}:", "{}:", path.display())))?;
    Ok((path, db))
}

pub fn reader(path: &Path) -> Result<Connection> {
    let db = connect(path)?;
    db.execute_batch("PRAGMA query_only = ON")?;
    Ok(db)
}

pub fn in_memory() -> Result<Connection> {
    let mut db = prepared(Connection::open_in_memory()?)?;
    migrate(&mut db, None, MIGRATIONS)?;
    Ok(db)
}

/// Whether it made the file. It never opens one that exists: closing that handle would drop the
/// locks that SQLite holds on it in this process.
fn create_private(path: &Path) -> Result<bool> {
    let folder = path.parent().unwrap_or(Path::new(""));
    platform::create_private_folder(folder).map_err(|error| failure::file(folder, error))?;
    match platform::private_file().write(true).create_new(true).open(path) {
        Ok(_) => Ok(true),
        Err(error) if error.kind() == ErrorKind::AlreadyExists || path.exists() => Ok(false),
        Err(error) => Err(failure::file(path, error)),
    }
}

fn connect(path: &Path) -> Result<Connection> {
    prepared(Connection::open_with_flags(
        path,
        OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )?)
}

fn prepared(mut db: Connection) -> Result<Connection> {
    db.busy_handler(Some(keep_waiting))?;
    db.set_prepared_statement_cache_capacity(96);
    // Or SQLite would plan a statement anew whenever a parameter such as its LIMIT is bound.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    rusqlite::vtab::array::load_module(&db)?;
    Ok(db)
}

/// Tries often, to fit into the short gaps that bulk writers leave, and gives up after about 10 s.
fn keep_waiting(tries: i32) -> bool {
    std::thread::sleep(Duration::from_micros(if tries < 10_000 { 150 } else { 2000 }));
    tries < 14_000
}

/// The store's format; 0 for an empty file.
fn format_of(db: &Connection, known: usize) -> Result<usize> {
    let (application, version, tables): (i32, i64, i64) = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && (application, version, tables) != (0, 0, 0) {
        return Err(failure::foreign());
    }
    usize::try_from(version).ok().filter(|version| *version <= known).ok_or_else(|| {
        Error::unavailable(text!(
            "The store was written by a newer waitdeck (format {version}; this one knows {known}). Upgrade waitdeck.",
            "Der Speicher stammt von einem neueren waitdeck (Format {version}; dieses kennt {known}). Aktualisieren Sie waitdeck."
        ))
    })
}

fn migrate(db: &mut Connection, path: Option<&Path>, migrations: &[&str]) -> Result<()> {
    let found = format_of(db, migrations.len())?;
    // SQLite does not call the busy handler when two processes switch a new file at once.
    let mut tries = 0..;
    while let Err(error) = db.pragma_update(None, "journal_mode", "WAL") {
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || tries.next() > Some(200) {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
    }
    if found == migrations.len() {
        return Ok(());
    }
    let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have come first.
    let found = format_of(&tx, migrations.len())?;
    if let Some(path) = path.filter(|_| (1..migrations.len()).contains(&found)) {
        copy(&reader(path)?, &beside(path, &format!(".format-{found}.backup")))?;
    }
    for migration in &migrations[found..] {
        tx.execute_batch(migration)?;
    }
    tx.pragma_update(None, "application_id", APPLICATION_ID)?;
    tx.pragma_update(None, "user_version", migrations.len() as i64)?;
    Ok(tx.commit()?)
}

pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Writes one snapshot under a temporary name first, so that `to` is never half a copy.
fn copy(db: &Connection, to: &Path) -> Result<()> {
    let folder = to.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let partial =
        tempfile::NamedTempFile::new_in(folder).map_err(|error| failure::file(folder, error))?;
    let mut target = Connection::open(partial.path())?;
    target.execute_batch("PRAGMA journal_mode = OFF")?;
    // Starts the caller's snapshot, which then holds through every step.
    db.execute_batch("SELECT count(*) FROM sqlite_schema")?;
    let backup = Backup::new(db, &mut target)?;
    // Flushed bit by bit, because one large flush would stall the engine's own.
    loop {
        match backup.step(COPY_PAGES)? {
            StepResult::Done => break,
            StepResult::More => {
                partial.as_file().sync_data().map_err(|error| failure::file(to, error))?
            }
            _ => return Err(failure::file(to, "the store is locked")),
        }
    }
    drop(backup);
    target.close().map_err(|(_, error)| error)?;
    partial.as_file().sync_all().map_err(|error| failure::file(to, error))?;
    partial.persist(to).map(drop).map_err(|error| failure::file(to, error.error))
}

impl Store {
    pub fn backup(&self, to: &Path) -> Result<()> {
        if to.exists() {
            return Err(Error::conflict(text!(
                "{} exists already. Choose another name, or remove it first.",
                "{} gibt es schon. Wählen Sie einen anderen Namen, oder löschen Sie die Datei zuerst.",
                to.display()
            )));
        }
        self.read(|view| copy(view.db, to))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_of_first_format() -> (tempfile::TempDir, PathBuf, Connection) {
        let folder = tempfile::tempdir().unwrap();
        let (path, db) = writer(&folder.path().join("store.db")).unwrap();
        db.execute("INSERT INTO records VALUES ('kept', 0, '{}')", []).unwrap();
        (folder, path, db)
    }

    #[test]
    fn a_migration_backs_up_first() {
        let (_folder, path, mut db) = store_of_first_format();
        let later = [MIGRATIONS, &["DELETE FROM records"]].concat();
        migrate(&mut db, Some(&path), &later).unwrap();
        assert_eq!(format_of(&db, later.len()).unwrap(), later.len());

        let (_, backup) =
            writer(&beside(&path, &format!(".format-{}.backup", MIGRATIONS.len()))).unwrap();
        assert_eq!(
            backup.query_row("SELECT key FROM records", [], |row| row.get::<_, String>(0)).unwrap(),
            "kept"
        );
        assert!(writer(&path).unwrap_err().to_string().contains("newer waitdeck"));
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let (_folder, path, mut db) = store_of_first_format();
        let later = [MIGRATIONS, &["DELETE FROM records; SELECT nothing"]].concat();
        assert!(migrate(&mut db, Some(&path), &later).is_err());
        assert_eq!(format_of(&db, later.len()).unwrap(), MIGRATIONS.len());
        assert_eq!(
            db.query_row("SELECT count(*) FROM records", [], |row| row.get::<_, i64>(0)).unwrap(),
            1
        );
    }
}
