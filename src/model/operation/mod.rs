//! What operators do to timers, runs, deliveries and SLA clocks.

mod lookup;
mod remedies;
mod table;
mod terms;

pub use table::*;
pub use terms::*;
