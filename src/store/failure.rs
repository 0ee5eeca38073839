//! Failures of SQLite and the file system, in words that name the way out.

use std::fmt::Display;
use std::path::Path;

use rusqlite::ErrorCode;

use crate::text::Text;
use crate::{Error, ErrorKind, text};

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::Error::{
            FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error,
        };
        if matches!(
            error,
            FromSqlConversionFailure(..)
                | IntegralValueOutOfRange(..)
                | InvalidColumnType(..)
                | Utf8Error(..)
        ) {
            return bad_row(error);
        }
        Self::unavailable(match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => return locked(),
            Some(ErrorCode::DiskFull) => return disk_full(),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                text!(
                    "The store is read-only or cannot be opened ({error}). Check the permissions of the file and its folder.",
                    "Der Speicher ist schreibgeschützt oder lässt sich nicht öffnen ({error}). Prüfen Sie die Rechte von Datei und Ordner."
                )
            }
            Some(ErrorCode::NotADatabase) => return foreign(),
            Some(ErrorCode::DatabaseCorrupt) => return damaged(error),
            Some(ErrorCode::SystemIoFailure) => text!(
                "Reading or writing the store failed ({error}). Check the disk's free space, quota and health.",
                "Lesen oder Schreiben des Speichers schlug fehl ({error}). Prüfen Sie Platz, Kontingent und Zustand des Datenträgers."
            ),
            _ => text!("The store failed: {error}.", "Der Speicher meldet einen Fehler: {error}."),
        })
    }
}

pub fn locked() -> Error {
    Error::unavailable(text!(
        "The store is locked by another process. Let it finish, or end it, and try again.",
        "Der Speicher ist von einem anderen Prozess gesperrt. Warten Sie auf ihn oder beenden Sie ihn."
    ))
}

pub fn disk_full() -> Error {
    Error::unavailable(text!(
        "The disk that holds the store is full. Free some space and try again.",
        "Der Datenträger des Speichers ist voll. Schaffen Sie Platz und versuchen Sie es erneut."
    ))
}

pub fn other_format(found: i64, known: usize) -> Error {
    Error::unavailable(text!(
        "The store was written by a newer waitdeck (format {found}; this one knows {known}). Upgrade waitdeck.",
        "Der Speicher stammt von einem neueren waitdeck (Format {found}; dieses kennt {known}). Aktualisieren Sie waitdeck."
    ))
}

pub fn panicked() -> Text {
    text!(
        "An internal error stopped the change; nothing of it was stored.",
        "Ein interner Fehler hat die Änderung abgebrochen; nichts davon wurde gespeichert."
    )
}

/// Gives the error for a row that cannot be read. Only what needs that row fails.
pub fn bad_row(detail: impl Display) -> Error {
    let message = text!(
        "Its row in the store is damaged ({detail}).",
        "Seine Zeile im Speicher ist beschädigt ({detail})."
    );
    Error::new(ErrorKind::Damaged, message)
}

/// Gives the error for a file that is not a store.
pub fn foreign() -> Error {
    Error::unavailable(text!(
        "The file is not a waitdeck store, and was left as it is. Name another with --db.",
        "Die Datei ist kein Speicher von waitdeck und bleibt unverändert. Nennen Sie mit --db eine andere."
    ))
}

/// Gives the error for a file that is damaged as a whole.
pub fn damaged(detail: impl Display) -> Error {
    Error::unavailable(text!(
        "The store is damaged or truncated ({detail}). Restore it from a backup.",
        "Der Speicher ist beschädigt oder abgeschnitten ({detail}). Stellen Sie eine Sicherung wieder her."
    ))
}

pub fn file(path: &Path, error: impl Display) -> Error {
    Error::unavailable(text!(
        "Cannot use {}: {error}.",
        "{} ist nicht nutzbar: {error}.",
        path.display()
    ))
}

/// Fails unless a statement that names the state of its rows has changed all of them.
pub fn check_changed(changed: usize, expected: usize) -> crate::Result<()> {
    if changed == expected {
        Ok(())
    } else {
        Err(bad_row("it is not in the state that it was read in"))
    }
}
