//! The forms for timers, runs and records.

mod edit;
mod field;
mod layout;
mod more;
mod offers;
mod problem;
mod request;
mod series;
mod state;
mod when;
mod zone;

pub use field::{Choice, Control, Field};
pub use layout::{Part, Purpose};
pub use state::{Form, Then, neighbour};
