//! An open store. Its operations are in the sibling modules.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::Connection;

use super::caches::Definitions;
use super::in_place::OpenedFiles;
use super::write_connection::Writer;
use super::{Signal, View};
use crate::Result;
use crate::clock::Clock;

#[derive(Debug)]
pub struct Store {
    /// The store's file. A store in memory has none.
    pub(super) path: Option<PathBuf>,
    sharing: Sharing,
    pub(super) clock: Clock,
    // Dropped before the writer, which can then fold the log into the file as the last connection.
    pub(super) readers: Mutex<Vec<Connection>>,
    pub(super) writer: Writer,
    definitions: Definitions,
    /// It is raised by each commit of this process.
    pub committed: Signal,
    /// It is raised by each commit of this process that gives the engine something to do soon.
    pub urgent: Signal,
}

/// Whether others can reach the store's content.
#[derive(Debug)]
pub(super) enum Sharing {
    /// Other connections and processes use the same files.
    Shared(OpenedFiles),
    /// One connection has it to itself: it is in memory, a copy, or a file that nobody writes.
    Private,
}

impl Store {
    pub(super) fn new(
        path: Option<PathBuf>,
        sharing: Sharing,
        db: Connection,
        clock: Clock,
    ) -> Self {
        Self {
            path,
            sharing,
            clock,
            readers: Mutex::default(),
            writer: Writer::new(db),
            definitions: Definitions::default(),
            committed: Signal::default(),
            urgent: Signal::default(),
        }
    }

    pub fn path(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(":memory:"))
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Tells whether nothing but this handle can change the store. Such a store has one connection,
    /// so its reads must not be nested.
    pub fn is_private(&self) -> bool {
        matches!(self.sharing, Sharing::Private)
    }

    /// Fails if the store's files were deleted or replaced.
    pub fn check_in_place(&self) -> Result<()> {
        self.log_size().map(drop)
    }

    /// Gives the size of the write-ahead log, and fails as [`Store::check_in_place`] does.
    pub(super) fn log_size(&self) -> Result<u64> {
        match &self.sharing {
            Sharing::Shared(files) => files.check(),
            Sharing::Private => Ok(0),
        }
    }

    pub(super) fn view<'a>(&'a self, db: &'a Connection) -> View<'a> {
        View { db, definitions: &self.definitions }
    }
}
