//! Keeps records in step with a file's rows.

mod clocks;
mod fields;
mod import;
mod outcome;
mod rows;
mod settings;
mod trial;

pub use clocks::{ClockExample, ClockSummary};
pub use fields::{clock_field, group_by_fields};
pub use import::import;
pub(crate) use import::likely_headings;
pub use outcome::{Example, Layout, Summary, Verdict};
pub use settings::Settings;
