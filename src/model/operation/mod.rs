//! What operators do to timers, runs, deliveries and SLA clocks.

mod lookup;
mod mending;
mod new_time;
mod remedies;
mod table;
mod terms;

pub use mending::*;
pub use new_time::NewTime;
pub use table::*;
pub use terms::*;
