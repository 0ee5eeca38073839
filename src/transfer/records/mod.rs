//! Keeps records in step with a file's rows.

mod import;
mod outcome;
mod rows;
mod settings;

pub use import::import;
pub use outcome::{Example, Layout, Summary, Verdict};
pub use settings::Settings;
