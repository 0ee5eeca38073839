//! `list`, `workflow list` and `sla list`: their filter, order, columns, groups and views.

mod arguments;
mod cell;
mod clocks;
mod groups;
mod printer;
mod row;
mod runs;
mod sheet;
mod timers;
mod unknown_fields;

pub use arguments::{Args, describe};
pub use printer::print;
