//! Reads `config.toml` and the files that it names.

mod actions;
mod feeds;
mod files;
mod load;
mod node;
mod relatives;
mod routes;
mod rules;
mod schedules;
mod settings;
mod watcher;
mod workflows;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use files::Sources;
pub use settings::{ConsoleSettings, TokenSetting};
pub use watcher::Watcher;

use crate::Result;
use crate::model::Catalog;
use crate::text::{Language, Text};

/// The commented example that `config init` writes.
pub const EXAMPLE: &str = include_str!("../../config.toml");

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub catalog: Arc<Catalog>,
    /// None follows the locale.
    pub language: Option<Language>,
    pub console: ConsoleSettings,
    /// `[tokens.NAME]`: who may call the HTTP API.
    pub tokens: Vec<TokenSetting>,
    /// What loads, but is probably a slip, such as an unreachable step.
    pub warnings: Vec<Text>,
    pub sources: Sources,
}

impl Config {
    /// A file that does not exist gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        if matches!(path.try_exists(), Ok(false)) {
            return Ok(Self::default());
        }
        load::from_path(path, &mut Sources::default())
    }

    /// Paths in `text` are relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        let file = files::File::new(folder.join("config.toml"), text.to_owned());
        load::from_file(&file, &mut Sources::default())
    }

    /// The file and line that define a schedule; None if it is built in.
    pub fn schedule_origin(&self, name: &str) -> Option<(PathBuf, usize)> {
        self.sources.schedules.get(name).cloned()
    }
}
