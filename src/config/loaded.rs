//! A config once it is read.

use std::path::PathBuf;
use std::sync::Arc;

use super::files::Sources;
use super::settings::{ConsoleSettings, TokenSetting};
use crate::model::{Catalog, SavedView};
use crate::text::{Language, Text, fold_case};
use crate::{Error, Result, text};

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub catalog: Arc<Catalog>,
    /// Without a language, the locale decides.
    pub language: Option<Language>,
    pub console: ConsoleSettings,
    pub views: Vec<SavedView>,
    /// The tokens with which the HTTP API may be called.
    pub tokens: Vec<TokenSetting>,
    /// What loads, but is probably a slip, such as an unreachable step.
    pub warnings: Vec<Text>,
    pub sources: Sources,
}

impl Config {
    /// Finds a view by its name, in any letter case.
    pub fn view(&self, name: &str) -> Result<&SavedView> {
        let found = self.view_index(name).map(|index| &self.views[index]);
        let names = self.views.iter().map(|view| view.name.as_str());
        found.ok_or_else(|| Error::unknown(&text!("view", "Ansicht"), name, names))
    }

    pub(crate) fn view_index(&self, name: &str) -> Option<usize> {
        self.views.iter().position(|view| fold_case(&view.name) == fold_case(name))
    }

    /// The file and line that define a schedule. A built-in schedule has none.
    pub fn schedule_origin(&self, name: &str) -> Option<(PathBuf, usize)> {
        self.sources.schedules.get(name).cloned()
    }
}
