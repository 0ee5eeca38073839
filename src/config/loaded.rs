//! A config once it is read.

use std::path::PathBuf;
use std::sync::Arc;

use super::files::Sources;
use super::settings::{ConsoleSettings, TokenSetting};
use crate::model::Catalog;
use crate::text::{Language, Text};

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub catalog: Arc<Catalog>,
    /// Without a language, the locale decides.
    pub language: Option<Language>,
    pub console: ConsoleSettings,
    /// The tokens with which the HTTP API may be called.
    pub tokens: Vec<TokenSetting>,
    /// What loads, but is probably a slip, such as an unreachable step.
    pub warnings: Vec<Text>,
    pub sources: Sources,
}

impl Config {
    /// The file and line that define a schedule. A built-in schedule has none.
    pub fn schedule_origin(&self, name: &str) -> Option<(PathBuf, usize)> {
        self.sources.schedules.get(name).cloned()
    }
}
