//! One filter grammar for the console, the CLI and HTTP.
#![allow(unused_variables)]
use super::Catalog;
use crate::Result;
use crate::calendar::Zone;

/// What a filter selects from; it decides which keys are valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Timers,
    Runs,
    Events,
}

/// Terms that must all hold. The default matches everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {}

impl Filter {
    /// Dates without an offset are read in `zone`.
    ///
    /// Timers: words, `id:`, `state:`, `due:`, `started:`, `ended:`, `schedule:`, `zone:`, `source:`,
    /// `action:`, `key:`, `record:`, `run:`, `workflow:`, `is:stuck|overdue|outdated|off-hours|live|ended`.
    /// Runs: words, `id:`, `state:`, `workflow:`, `record:`, `started:`, `ended:`, `is:stuck|paused|live|ended`.
    /// Events: words, `timer:`, `run:`, `kind:`, `from:`, `to:`, `actor:`, `at:`.
    /// Times are `<2h`, `>1d`, `<DATE`, `>DATE` or `DATE..DATE` (half open). Commas mean or, `-` negates.
    pub fn parse(text: &str, subject: Subject, zone: Zone) -> Result<Self> {
        todo!()
    }
    /// Whole filter texts that complete the last term of `text`.
    pub fn complete(text: &str, subject: Subject, catalog: &Catalog) -> Vec<String> {
        todo!()
    }
    pub fn is_empty(&self) -> bool {
        todo!()
    }
}
