//! Durable workflow timers that count business hours.
//!
#![doc = include_str!("../docs/library.md")]

mod actions;
pub mod calendar;
mod cli;
pub mod clock;
pub mod config;
mod demo;
mod due;
mod engine;
pub mod error;
mod http;
pub mod model;
mod platform;
pub mod script;
pub mod service;
mod servicenow;
mod sla;
mod store;
#[cfg(test)]
mod testing;
pub mod text;
mod transfer;
mod tui;
mod views;
pub mod words;

// The binary starts here. It is not part of the library.
#[doc(hidden)]
pub use cli::main as run_command_line;
pub use cli::play_story;
pub use error::{Error, ErrorKind, Result};
