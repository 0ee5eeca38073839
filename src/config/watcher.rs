//! Reloads the config when one of its files changes.

use std::path::{Path, PathBuf};

use super::files::{Sources, Stamp, Stamps};
use super::load;
use super::loaded::Config;
use crate::Result;

/// Notices changes to the config, its includes and its feeds.
#[derive(Debug)]
pub struct Watcher {
    path: PathBuf,
    stamps: Stamps,
}

impl Watcher {
    /// `config` is what was loaded from `path`.
    pub fn new(path: &Path, config: &Config) -> Self {
        let mut stamps = config.sources.stamps.clone();
        stamps.entry(path.to_owned()).or_insert(None);
        Self { path: path.to_owned(), stamps }
    }

    /// Loads the config again if a file has changed. Otherwise it costs one `stat` call a file.
    ///
    /// A config file that disappears counts as broken and not as empty, since editors remove it
    /// for a moment while they save.
    pub fn poll(&mut self) -> Option<Result<Config>> {
        if self.stamps.iter().all(|(path, stamp)| Stamp::of(path) == *stamp) {
            return None;
        }
        let mut sources = Sources::default();
        let loaded = load::from_path(&self.path, &mut sources);
        self.stamps = sources.stamps;
        Some(loaded)
    }
}
