//! Definitions, states, events and filters. Pure: no I/O and no clock.

mod act;
mod action;
mod branch;
mod catalog;
mod config_plan;
mod definition_changes;
mod detour;
mod edit;
mod event;
mod explanation;
mod fault;
mod filter;
mod future;
mod hold;
mod joins;
pub mod limits;
mod list_view;
mod migration;
mod named_fields;
mod operation;
mod option;
#[cfg(test)]
pub(crate) mod option_examples;
mod option_flags;
mod option_row;
mod order;
mod overview;
mod pause;
mod query;
mod record;
mod report;
mod report_query;
mod request;
mod run;
mod series;
mod series_options;
mod sla;
mod sla_clock;
mod spec;
mod state;
mod stuck_group;
mod template;
mod timeline;
mod timer;
mod value_counts;
mod version;
mod workflow;

pub use act::*;
pub use action::*;
pub use branch::*;
pub use catalog::*;
pub use config_plan::*;
pub use definition_changes::*;
pub use edit::*;
pub use event::*;
pub use explanation::*;
pub use fault::*;
pub use filter::*;
pub use future::*;
pub use hold::*;
pub use list_view::*;
pub use migration::*;
pub use operation::*;
pub use option::*;
pub(crate) use option_flags::*;
pub use option_row::*;
pub use order::*;
pub use overview::*;
pub use pause::*;
pub use query::*;
pub use record::*;
pub(crate) use report::CountedClock;
pub use report::{ReportFigure, ReportRequest, ReportRow, SlaReport, UnknownField};
pub(crate) use report_query::ReportQuery;
pub use request::*;
pub use run::*;
pub use series::{IfMissed, Series, SeriesPlace};
pub use sla::*;
pub use sla_clock::*;
pub use spec::*;
pub use state::*;
pub(crate) use stuck_group::Grouping;
pub use stuck_group::{RunsAtStep, RunsByStep, StuckGroup};
pub use template::{BodyTemplate, PAYLOAD_PATHS};
pub(crate) use template::{Piece, Placeholder, ValueFormat, pieces};
pub use timeline::DatedChange;
pub(crate) use timeline::{Entry, Merged, Timeline, Unseen, UnseenHistory};
pub use timer::*;
pub use value_counts::*;
pub use version::*;
pub use workflow::*;

pub type TimerId = i64;
pub type RunId = i64;
pub type ClockId = i64;
pub type EventId = i64;
pub type DeliveryId = i64;

/// The actor of everything that the engine does.
pub const SYSTEM: &str = "system";

/// The words by which JSON, filters and flags name the variants of `T`.
pub fn names<T: strum::VariantArray + Copy + Into<&'static str>>() -> Vec<&'static str> {
    T::VARIANTS.iter().map(|variant| (*variant).into()).collect()
}
