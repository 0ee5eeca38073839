//! The console. `update` changes the model and `view` draws it; neither does I/O or reads a clock.
//! `runtime` owns the terminal and carries out the effects that `update` asks for.

mod command;
mod confirm;
mod effect;
mod entry;
mod forecast;
mod form;
mod keys;
mod list;
mod model;
mod picker;
mod runtime;
#[cfg(test)]
mod tests;
mod theme;
mod update;
mod view;

use std::path::PathBuf;

use crate::Result;
use crate::calendar::Zone;
use crate::config::{Config, ConsoleSettings};
use crate::service::Service;
use crate::text::Language;

pub struct Launch {
    /// With its actor set, and read-only if the console is to be.
    pub service: Service,
    pub config: Config,
    /// Watched for changes, and opened in `$EDITOR`. It may not exist yet.
    pub config_path: PathBuf,
    pub language: Language,
    pub viewer_zone: Zone,
    pub ascii: bool,
    pub is_demo: bool,
}

/// Runs the console until the operator quits, and the engine unless another process does.
pub fn run(launch: Launch) -> Result<()> {
    runtime::run(launch)
}

/// Unknown commands, keys and colours, and keys that are bound twice.
pub fn check_settings(settings: &ConsoleSettings) -> Result<()> {
    keys::Keymap::new(settings)?;
    theme::Theme::new(settings).map(drop)
}
