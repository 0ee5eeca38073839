//! Locks that the operating system drops when their holder dies. Each is a file beside the store.

use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::PathBuf;

use super::{Store, failure, open};
use crate::model::EngineInfo;
use crate::{Result, platform};

/// Held until dropped. A store in memory has no rivals, and so no files.
#[derive(Debug)]
pub struct Lock(Vec<File>);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that is about to exec shares the file.
        for file in self.0.iter().rev() {
            let _ = file.unlock();
        }
    }
}

impl Store {
    /// Makes this process the engine, unless another is.
    pub fn try_become_engine(&self, info: &EngineInfo) -> Result<Option<Lock>> {
        let Some(mut lock) = self.try_lock("-election")? else { return Ok(None) };
        // Onlookers test a second lock, so that they never make a candidate lose, and never read
        // the details of an engine that has died.
        if let Some((path, mut badge)) = self.lock_file("-engine")? {
            // On a full disk the engine runs without telling who it is.
            let _ = badge.set_len(0).and_then(|()| badge.write_all(&serde_json::to_vec(info)?));
            badge.lock().map_err(|error| failure::file(&path, error))?;
            lock.0.push(badge);
        }
        Ok(Some(lock))
    }

    pub fn engine(&self) -> Option<EngineInfo> {
        let badge = File::open(open::beside(self.path.as_ref()?, "-engine")).ok()?;
        if !matches!(badge.try_lock_shared(), Err(TryLockError::WouldBlock)) {
            drop(Lock(vec![badge]));
            return None;
        }
        let unknown =
            |_| EngineInfo { pid: 0, role: "unknown".to_owned(), since: self.clock.now() };
        Some(serde_json::from_reader(std::io::BufReader::new(badge)).unwrap_or_else(unknown))
    }

    /// Waits for the large import before it.
    pub fn lock_imports(&self) -> Result<Lock> {
        let Some((path, file)) = self.lock_file("-import")? else { return Ok(Lock(Vec::new())) };
        file.lock().map_err(|error| failure::file(&path, error))?;
        Ok(Lock(vec![file]))
    }

    pub fn try_lock_imports(&self) -> Result<Option<Lock>> {
        self.try_lock("-import")
    }

    fn try_lock(&self, suffix: &str) -> Result<Option<Lock>> {
        let Some((path, file)) = self.lock_file(suffix)? else { return Ok(Some(Lock(Vec::new()))) };
        match file.try_lock() {
            Ok(()) => Ok(Some(Lock(vec![file]))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(failure::file(&path, error)),
        }
    }

    fn lock_file(&self, suffix: &str) -> Result<Option<(PathBuf, File)>> {
        let Some(store) = &self.path else { return Ok(None) };
        let path = open::beside(store, suffix);
        let file = platform::private_file().write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(|error| failure::file(&path, error))?;
        Ok(Some((path, file)))
    }
}
