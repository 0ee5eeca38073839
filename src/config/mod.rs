//! Reads `config.toml` and the files that it names.

mod actions;
mod bodies;
mod feeds;
mod files;
mod load;
mod loaded;
mod node;
mod own_commands;
mod relatives;
mod routes;
mod rules;
mod save_view;
mod schedules;
mod settings;
mod slas;
mod timers;
mod views;
mod watcher;
mod workflows;

pub use files::Sources;
pub use loaded::Config;
pub use own_commands::OwnCommand;
pub(crate) use save_view::save_view;
pub use settings::{ConsoleSettings, TokenSetting};
pub use watcher::Watcher;

/// The commented example that `config init` writes.
pub const EXAMPLE: &str = include_str!("../../config.toml");
