//! Brings a store up to today's format: forward only, in one transaction, after a backup.

mod format_2;

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use super::columns::sql_count;
use super::files::{self, beside};
use super::{connect, failure};
use crate::{Error, Result, text};

type Migration = fn(&Connection) -> Result<()>;

/// The steps from an empty file to today's format. A store's `user_version` is the number of these
/// that it has had.
const MIGRATIONS: &[Migration] = &[format_1, format_2::migrate];
pub const FORMAT: usize = MIGRATIONS.len();
/// The letters "wdck", which mark a store in the file's header.
const APPLICATION_ID: i32 = 0x7764_636b;

fn format_1(db: &Connection) -> Result<()> {
    Ok(db.execute_batch(include_str!("001.sql"))?)
}

/// Gives the store's format, which is 0 for an empty file. A file that is foreign or too new is
/// refused.
pub fn format_of(db: &Connection) -> Result<usize> {
    format_up_to(db, FORMAT)
}

fn format_up_to(db: &Connection, known: usize) -> Result<usize> {
    let (application, version, tables): (i32, i64, i64) = db.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    if application != APPLICATION_ID && (application, version, tables) != (0, 0, 0) {
        return Err(failure::foreign());
    }
    let format = usize::try_from(version).ok().filter(|version| *version <= known);
    format.ok_or_else(|| failure::other_format(version, known))
}

/// Brings the store up to today's format. `path` is None for a store that nobody else can have
/// open, which needs no backup.
pub fn migrate(db: &mut Connection, path: Option<&Path>) -> Result<()> {
    migrate_with(db, path, MIGRATIONS)
}

fn migrate_with(db: &mut Connection, path: Option<&Path>, migrations: &[Migration]) -> Result<()> {
    let found = format_up_to(db, migrations.len())?;
    if path.is_some() {
        use_write_ahead_log(db)?;
    }
    if found == migrations.len() {
        return Ok(());
    }
    let tx = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have come first.
    let found = format_up_to(&tx, migrations.len())?;
    let is_upgrade = (1..migrations.len()).contains(&found);
    if is_upgrade && let Some(path) = path {
        if files::is_locked(&beside(path, files::ENGINE)) {
            return Err(Error::unavailable(text!(
                "An older waitdeck runs the engine on this store. Stop it, so that the store can be upgraded.",
                "Ein älteres waitdeck betreibt die Engine dieses Speichers. Beenden Sie es, damit er aktualisiert werden kann."
            )));
        }
        let backup = beside(path, &format!(".format-{found}.backup"));
        files::copy(&connect::reader(path)?, &backup, Some(path))?;
    }
    for migration in &migrations[found..] {
        migration(&tx)?;
    }
    tx.pragma_update(None, "application_id", APPLICATION_ID)?;
    tx.pragma_update(None, "user_version", sql_count(migrations.len()))?;
    Ok(tx.commit()?)
}

fn use_write_ahead_log(db: &Connection) -> Result<()> {
    // SQLite does not call the busy handler when two processes switch a new file at once.
    let mut tries = 0;
    while let Err(error) = db.pragma_update(None, "journal_mode", "WAL") {
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || tries > 200 {
            return Err(error.into());
        }
        tries += 1;
        std::thread::sleep(Duration::from_millis(fastrand::u64(1..10)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_with_a_record() -> (tempfile::TempDir, std::path::PathBuf, Connection) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store.db");
        let mut db = Connection::open(&path).unwrap();
        migrate(&mut db, Some(&path)).unwrap();
        db.execute("INSERT INTO records (key, updated, fields) VALUES ('kept', 0, '{}')", [])
            .unwrap();
        (folder, path, db)
    }

    fn records(db: &Connection) -> i64 {
        db.query_row("SELECT count(*) FROM records", [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn a_migration_backs_up_first() {
        let (_folder, path, mut db) = store_with_a_record();
        let delete: Migration = |db| Ok(db.execute_batch("DELETE FROM records")?);
        migrate_with(&mut db, Some(&path), &[MIGRATIONS, &[delete]].concat()).unwrap();

        let backup = Connection::open(beside(&path, &format!(".format-{FORMAT}.backup"))).unwrap();
        assert_eq!((records(&db), records(&backup)), (0, 1));
        assert!(format_of(&db).unwrap_err().to_string().contains("newer waitdeck"));
    }

    #[test]
    fn a_failed_migration_changes_nothing() {
        let (_folder, path, mut db) = store_with_a_record();
        let fail: Migration = |db| Ok(db.execute_batch("DELETE FROM records; SELECT nothing")?);
        assert!(migrate_with(&mut db, Some(&path), &[MIGRATIONS, &[fail]].concat()).is_err());
        assert_eq!((format_of(&db).unwrap(), records(&db)), (FORMAT, 1));
    }
}
