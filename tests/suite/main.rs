//! Every integration test, in one binary because each binary links boa.
#![allow(clippy::unwrap_used)]

mod config;
mod http;
mod support;
