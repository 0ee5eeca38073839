//! What operators do to timers, runs and deliveries.

mod remedies;
mod table;
mod terms;

pub use table::*;
pub use terms::*;
