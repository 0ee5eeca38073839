//! Every integration test, in one binary because each binary links boa.
#![allow(clippy::unwrap_used)]

mod config;
mod deliveries;
mod http;
mod lists;
mod simulation;
mod staging;
mod script_workers;
mod scripts;
mod servicenow;
mod servicenow_timers;
mod support;
mod timers;
mod workflows;
