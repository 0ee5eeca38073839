//! Locks that the operating system drops when their holder dies. Each is a file beside the store.

use std::fs::{self, File, TryLockError};
use std::io::{Seek, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::files::{self, ENGINE, beside};
use super::{Store, failure};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::EngineInfo;
use crate::platform::{self, FileId};
use crate::text::Text;

/// Whoever locks the file with this suffix becomes the engine.
const ELECTION: &str = "-election";
/// A server locks the file with this suffix, and every other engine then gives way to it.
const SERVER: &str = "-server";
const IMPORT: &str = "-import";
/// A badge is always written at this length, so that no reader finds the end of an earlier one.
const BADGE_BYTES: usize = 4096;

/// Locks on files, which are held until this is dropped. A store in memory has no rivals, and so no
/// files.
#[derive(Debug, Default)]
pub struct Lock(Vec<(PathBuf, File)>);

/// What the engine tells other processes about itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Badge {
    #[serde(flatten)]
    pub info: EngineInfo,
    pub is_server: bool,
    /// The wall clock's time when the badge was written, which happens several times a second.
    pub heartbeat: Timestamp,
    /// Why the engine cannot work, if it cannot.
    pub failure: Option<Text>,
    /// Why deliveries that are due are not being sent, if they are not.
    pub not_delivering: Option<Text>,
}

impl Lock {
    /// Tells whether the lock still holds. A file that has been deleted locks out nobody.
    pub fn is_in_place(&self) -> bool {
        self.0.iter().all(|(path, file)| match (fs::metadata(path), file.metadata()) {
            (Ok(named), Ok(held)) => FileId::of(&named) == FileId::of(&held),
            _ => false,
        })
    }

    /// Writes the badge into the engine's lock file. On a full disk the engine runs without telling
    /// who it is.
    pub fn show(&self, badge: &Badge) {
        // The engine's own file is the last that it locks.
        let Some((_, file)) = self.0.last() else { return };
        let mut bytes = serde_json::to_vec(badge).unwrap_or_default();
        bytes.resize(bytes.len().max(BADGE_BYTES), b' ');
        let mut file: &File = file;
        let _ = file.rewind().and_then(|()| file.write_all(&bytes));
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is about to exec shares the file.
        for (_, file) in self.0.iter().rev() {
            let _ = file.unlock();
        }
    }
}

impl Store {
    /// Makes this process the engine, unless another is.
    pub fn try_become_engine(&self, badge: &Badge) -> Result<Option<Lock>> {
        let Some(mut lock) = self.try_election()? else { return Ok(None) };
        // Onlookers test a second lock, so that they never make a candidate lose, and never read
        // the badge of an engine that has died.
        let Some((path, file)) = self.lock_file(ENGINE)? else { return Ok(Some(lock)) };
        // An engine whose first file was deleted still holds the second, until it notices.
        if files::is_locked(&path) {
            return Ok(None);
        }
        lock.0.push((path, file));
        lock.show(badge);
        if let Some((path, file)) = lock.0.last() {
            file.lock().map_err(|error| failure::file(path, error))?;
        }
        Ok(Some(lock))
    }

    pub(super) fn try_election(&self) -> Result<Option<Lock>> {
        self.try_lock(ELECTION)
    }

    /// Lets another engine be elected although the present one, which is frozen, keeps its locks.
    /// Should it wake, it finds its files gone and stops.
    pub fn depose_engine(&self) {
        if let Some(store) = &self.path {
            for suffix in [ENGINE, ELECTION] {
                let _ = fs::remove_file(beside(store, suffix));
            }
        }
    }

    /// Reads what the engine tells about itself. It is None while no engine runs.
    pub fn engine_badge(&self) -> Option<Badge> {
        let path = beside(self.path.as_ref()?, ENGINE);
        if !files::is_locked(&path) {
            return None;
        }
        let read = || {
            let bytes = fs::read(&path).ok()?;
            serde_json::Deserializer::from_slice(&bytes).into_iter().next()?.ok()
        };
        // The first read may have met a write.
        Some(read().or_else(read).unwrap_or_else(|| Badge {
            info: EngineInfo { pid: 0, role: "unknown".to_owned(), since: self.clock.now() },
            is_server: true,
            heartbeat: Timestamp::default(),
            failure: None,
            not_delivering: None,
        }))
    }

    pub fn engine(&self) -> Option<EngineInfo> {
        self.engine_badge().map(|badge| badge.info)
    }

    /// Tells other engines that a server wants their place. It gives None if another server has
    /// done so already.
    pub fn try_claim_for_server(&self) -> Result<Option<Lock>> {
        self.try_lock(SERVER)
    }

    pub fn has_server(&self) -> bool {
        self.path.as_ref().is_some_and(|store| files::is_locked(&beside(store, SERVER)))
    }

    /// Takes the lock for a large import, and waits if another import has it.
    pub fn lock_imports(&self) -> Result<Lock> {
        let Some((path, file)) = self.lock_file(IMPORT)? else { return Ok(Lock::default()) };
        file.lock().map_err(|error| failure::file(&path, error))?;
        Ok(Lock(vec![(path, file)]))
    }

    pub fn try_lock_imports(&self) -> Result<Option<Lock>> {
        self.try_lock(IMPORT)
    }

    fn try_lock(&self, suffix: &str) -> Result<Option<Lock>> {
        let Some((path, file)) = self.lock_file(suffix)? else { return Ok(Some(Lock::default())) };
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(vec![(path, file)]))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failure::file(&path, error)),
        }
    }

    /// Opens the lock file with this suffix, without locking it. A store in memory has none.
    fn lock_file(&self, suffix: &str) -> Result<Option<(PathBuf, File)>> {
        let Some(store) = &self.path else { return Ok(None) };
        let path = beside(store, suffix);
        let file = platform::own_file().write(true).create(true).truncate(false).open(&path);
        let file = file.and_then(|file| platform::give_to_owner_of(store, &file).map(|()| file));
        let file = file.map_err(|error| failure::file(&path, error))?;
        Ok(Some((path, file)))
    }
}
