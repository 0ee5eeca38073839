//! The console. `update` changes the model and `view` draws it; neither does I/O or reads a clock.
//! `runtime` owns the terminal and carries out the effects that `update` asks for.

mod command;
mod confirm;
mod effect;
mod entry;
mod forecast;
mod form;
mod hold;
mod keys;
mod last_schedule;
mod launch;
mod list;
mod model;
mod picker;
mod report;
mod run_counts;
mod runtime;
mod screen;
mod targets;
#[cfg(test)]
mod tests;
mod theme;
mod trial;
mod update;
mod view;

pub use launch::{Launch, check_settings};
pub use runtime::run;
