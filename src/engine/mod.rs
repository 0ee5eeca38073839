//! What happens to timers, runs and records. `docs/architecture.md` walks through it.
//!
//! A record with its runs and timers has one history, and `catch_up` works it off in time order.
//! Scripts run between transactions: where an answer is missing, the record stays behind until
//! a `Driver` brings it.

mod actor;
mod alerts;
mod branches;
mod calls;
mod catch_up;
mod changes;
mod clock_trial;
mod clocks;
mod conditions;
mod config;
mod core;
mod create;
mod dispatch;
mod driver;
mod duties;
mod edit;
mod election;
mod eras;
mod fire;
mod health;
mod history;
mod holds;
mod import;
mod in_force;
mod mend;
mod migrate;
mod migration_trial;
mod new_run;
mod operate;
mod outbox;
mod prepare;
mod record_import;
mod records;
mod recount;
mod rehearsal;
mod replace;
mod resolve;
mod revision;
mod series;
mod series_run;
mod simulated;
mod staged;
mod start;
mod steps;
mod timers;
mod triggers;
mod undo;
mod undo_missed;
mod undo_notes;
mod undo_plan;
mod upkeep;
mod work;

pub use self::core::Core;
pub use actor::Actor;
pub use catch_up::finish_own_tasks;
pub use clock_trial::{TriedClocks, try_slas};
pub use clocks::{condition_call, migrate_clock};
pub use config::{has_other_slas, have_same_lookups, reads_config};
pub use create::{Created, create_each};
pub use edit::edit_timer;
pub use election::Engine;
pub use health::{EngineStatus, SILENCE};
pub use holds::{Release, drop_deliveries, hold};
pub use import::{AlreadyDue, Amendments, Import, ImportOptions};
pub use in_force::ConfigRole;
pub use mend::mend_run;
pub use migrate::{NewAnswers, take_new_answer};
pub use migration_trial::{firings_once_recalculated, revised_due, try_migration};
pub use operate::{choose, do_what_is_due, operate_on_run, operate_on_timer};
pub use outbox::operate_on_delivery;
pub use prepare::{Draft, Preparer, Preview, has_zone, typed_instant};
pub use record_import::{
    RecordImport, RecordImportOptions, RecordOutcome, RecordRow, RecordsImported,
};
pub use records::{Update, delete_record, set_record};
pub use rehearsal::{fire_if_overdue, settle};
pub use revision::drift;
pub use simulated::{LimitReached, Sent, Simulated};
pub use staged::Imported;
pub use start::{Started, start_run};
pub use undo::{Restored, UndonePart, preview_undo, undo_part};
pub use undo_notes::{ActNotes, log_choice};
pub use upkeep::Pruned;
pub use work::Work;
