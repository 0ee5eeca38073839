//! Durable workflow timers that count business hours.
//!
#![doc = include_str!("../docs/library.md")]

mod actions;
pub mod calendar;
pub mod cli;
pub mod clock;
pub mod config;
mod demo;
mod due;
mod engine;
pub mod error;
pub mod http;
pub mod model;
mod platform;
pub mod script;
pub mod service;
mod servicenow;
mod store;
pub mod text;
pub mod transfer;
pub mod tui;
mod views;
pub mod words;

pub use error::{Error, ErrorKind, Result};
