//! Converts SLA definitions. Each becomes one SLA.

mod alerts;
mod conditions;
mod draft;
mod percentages;
mod priorities;
mod section;
mod targets;

pub use section::Slas;
