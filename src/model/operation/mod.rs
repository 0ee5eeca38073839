//! What operators do to timers, runs, deliveries and SLA clocks.

mod lookup;
mod mending;
mod remedies;
mod table;
mod terms;

pub use mending::*;
pub use table::*;
pub use terms::*;
