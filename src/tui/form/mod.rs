//! The forms for timers, runs and records.

mod edit;
mod field;
mod layout;
mod offers;
mod request;
mod state;
mod zone;

pub use field::{Choice, Control, Field};
pub use layout::{Part, Purpose};
pub use state::{Form, Then, neighbour};
