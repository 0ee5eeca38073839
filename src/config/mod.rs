//! Reads `config.toml` and the files that it names.
#![allow(unused_variables)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Result;
use crate::calendar::Zone;
use crate::model::Catalog;
use crate::text::{Language, Text};

/// The commented example that `config init` writes.
pub const EXAMPLE: &str = "";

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
}

/// The `[console]` table. The console checks the names of commands, keys and colours.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConsoleSettings {
    /// The viewer's zone; None is the machine's.
    pub zone: Option<Zone>,
    pub ascii: bool,
    pub mouse: bool,
    pub bell: bool,
    pub theme: Option<String>,
    /// Colours by role, over the theme's.
    pub colors: BTreeMap<String, String>,
    /// Keys by command; an empty list unbinds it.
    pub keys: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TokenSetting {
    pub name: String,
    /// The environment variable that holds the token.
    pub env: String,
    pub read_only: bool,
}

impl Config {
    /// A file that does not exist gives the defaults.
    pub fn load(path: &Path) -> Result<Self> {
        todo!()
    }
    /// Paths in `text` are relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        todo!()
    }
    /// The file and line that define a schedule; None if it is built in.
    pub fn schedule_origin(&self, name: &str) -> Option<(PathBuf, usize)> {
        todo!()
    }
}

/// Notices changes to the config, its includes and its feeds.
#[derive(Debug)]
pub struct Watcher {}

impl Watcher {
    /// `config` is what was loaded from `path`.
    pub fn new(path: &Path, config: &Config) -> Self {
        todo!()
    }
    /// The config loaded anew, or why it is broken; None while nothing changed. A few `stat` calls.
    pub fn poll(&mut self) -> Option<Result<Config>> {
        todo!()
    }
}
