//! What the console is started with.

use std::path::PathBuf;

use super::keys::Keymap;
use super::last_schedule;
use super::list::ListKind;
use super::theme::Theme;
use crate::Result;
use crate::calendar::Zone;
use crate::config::Config;
use crate::service::Service;
use crate::text::{Language, Text};

pub struct Launch {
    /// The service has its actor set, and is read-only if the console is to be.
    pub service: Service,
    pub config: Config,
    /// This file is watched for changes, and opened in `$EDITOR`. It may not exist yet.
    pub config_path: PathBuf,
    pub language: Language,
    pub viewer_zone: Zone,
    pub ascii: bool,
    pub is_demo: bool,
}

impl Launch {
    /// A store that only a service desk uses opens on its clocks, and not on their alerts.
    pub(super) fn first_tab(&self) -> ListKind {
        if self.service.has_only_clocks() == Ok(true) { ListKind::Clocks } else { ListKind::Timers }
    }

    /// A store that cannot be read offers none. The console's first queries then tell of the failure.
    pub(super) fn last_schedule(&self) -> Option<String> {
        last_schedule::find(&self.service).unwrap_or_default()
    }
}

/// Refuses unknown commands, keys and colours, and keys that are bound twice. Warns of each default
/// key that the config gives to another command.
pub fn check_settings(config: &Config) -> Result<Vec<Text>> {
    let keymap = Keymap::new(config)?;
    Theme::new(&config.console)?;
    Ok(keymap.warnings)
}
