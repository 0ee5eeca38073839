//! The console.
#![allow(unused_variables)]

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
    todo!()
}

/// Unknown commands, keys and colours, and keys that are bound twice.
pub fn check_settings(settings: &ConsoleSettings) -> Result<()> {
    todo!()
}
