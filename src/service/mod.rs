//! Every command and query, once, each with an actor. Calls block; a [`Service`] is cheap to clone
//! and may be used from many threads, whose writes then share commits.

mod advice;
mod aftermath;
mod change_notes;
mod changes;
mod clock_advice;
mod clock_changes;
mod config_plan;
mod dry_run;
mod forecast;
mod future;
mod handle;
mod health;
mod holds;
mod listing;
mod obstacles;
mod operations;
mod overview;
mod queries;
mod relapses;
mod renamed_steps;
mod running;
mod simulation;
mod slas;
mod story;
mod stuck;
mod stuck_entries;
mod stuck_groups;
mod targets;
mod undo;
mod upkeep;
mod writes;

pub(crate) use crate::sla::pin_dates;
pub(crate) use crate::store::ClockCensus;
pub use aftermath::Aftermath;
pub use changes::Changes;
pub use clock_changes::{ClockChange, ClockEffect, RecordChange};
pub use dry_run::{DryRunGroup, Effects};
pub use handle::{Options, Service};
pub use operations::{Refusal, Report, Targets};
pub use queries::{Consequences, Inspection, RunInspection};
pub use relapses::Relapse;
pub use simulation::{Moment, Simulation, SimulationLimits};
pub use slas::{ClockInspection, RecordClocks};
pub(crate) use story::StoryPlayer;
pub use story::{PlayedStory, StoryFailure, StoryRequest};
pub use undo::Undo;
pub(crate) use writes::{Accepted, Write, Written};

pub(crate) use crate::due::ambiguous_date;
pub(crate) use crate::engine::typed_instant;

pub use crate::engine::{LimitReached, Sent};

pub use crate::engine::{
    AlreadyDue, Amendments, Created, Engine, EngineStatus, Import, ImportOptions, Imported,
    Preview, Pruned, RecordImport, RecordImportOptions, RecordOutcome, RecordRow, RecordsImported,
    Restored, Started,
};
