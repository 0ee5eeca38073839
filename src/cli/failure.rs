//! How a command ends when it does not succeed.

use std::io;
use std::path::Path;

use crate::text::Text;
use crate::{Error, text};

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The service refused, or failed.
    Operation(Error),
    /// The command line is wrong, which gives the exit status 2.
    Usage(Text),
    /// Standard output could not be written.
    Output(io::Error),
    /// The command has given the reason already.
    Explained,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Operation(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    Error::invalid(text!("Cannot read {path}: {error}.", "{path} lässt sich nicht lesen: {error}."))
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    if error.kind() == io::ErrorKind::AlreadyExists {
        return Error::conflict(text!(
            "{path} exists already. Pass --force to replace it.",
            "{path} existiert bereits. Mit --force wird die Datei ersetzt."
        ));
    }
    Error::unavailable(text!(
        "Cannot write {path}: {error}.",
        "{path} lässt sich nicht schreiben: {error}."
    ))
}
