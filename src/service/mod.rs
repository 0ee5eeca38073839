//! Every command and query, once, each with an actor. Calls block; a [`Service`] is cheap to clone
//! and may be used from many threads, whose writes then share commits.

mod advice;
mod changes;
mod dry_run;
mod handle;
mod health;
mod holds;
mod obstacles;
mod operations;
mod overview;
mod queries;
mod relapses;
mod running;
mod slas;
mod stuck;
mod stuck_entries;
mod stuck_groups;
mod targets;
mod upkeep;
mod writes;

pub use changes::Changes;
pub use dry_run::{DryRunGroup, Effects};
pub use handle::{Options, Service};
pub use operations::{Refusal, Report, Targets};
pub use queries::{Consequences, Inspection, RunInspection};
pub use relapses::Relapse;
pub use slas::{ClockInspection, RecordClocks};
pub(crate) use writes::{Accepted, Write, Written};

pub(crate) use crate::due::ambiguous_date;
pub(crate) use crate::engine::typed_instant;
pub use crate::engine::{
    AlreadyDue, Amendments, Created, Engine, EngineStatus, Import, ImportOptions, Imported,
    Preview, Pruned, RecordImport, RecordImportOptions, RecordOutcome, RecordRow, RecordsImported,
    Started,
};
