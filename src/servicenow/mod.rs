//! Converts ServiceNow exports into a config file and a report.

mod activity;
mod convert;
mod exit_steps;
mod exits;
mod export;
mod files;
mod graph;
mod message;
mod port;
mod query;
mod record;
mod report;
mod schedule;
mod scratchpad;
mod sending;
mod sla;
mod span;
mod step;
mod timer;
mod variables;
mod workflow;
mod writer;
mod xml;

pub use convert::{Conversion, Options, convert};
