//! Every integration test, in one binary because each binary links boa.
#![allow(clippy::unwrap_used)]

mod calendar;
mod cli;
#[cfg(target_os = "linux")]
mod commands;
mod config;
mod config_plan;
#[cfg(unix)]
mod console;
mod deliveries;
mod downtime;
mod examples;
mod explanations;
#[cfg(target_os = "linux")]
mod faults;
mod fields;
mod format;
mod history;
mod holds;
mod http;
mod import;
#[cfg(target_os = "linux")]
mod limits;
mod lists;
mod mending;
mod script_calendar;
mod script_dates;
mod script_fields;
mod script_gaps;
mod script_setting;
mod script_workers;
mod scripts;
mod search_index;
mod series;
mod servicenow;
mod servicenow_scripts;
mod servicenow_slas;
mod servicenow_timers;
mod simulation;
mod slas;
mod staging;
mod stories;
mod stuck;
mod support;
mod timers;
mod undo;
#[cfg(target_os = "linux")]
mod webhooks;
mod workflows;
