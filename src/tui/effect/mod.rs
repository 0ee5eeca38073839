//! What `update` asks the outside world for, and what comes back.

mod clocks;
mod config_file;
mod files;
mod future;
mod history;
mod jobs;
mod queries;
mod rows;
mod trial;
mod values;

use std::mem::Discriminant;
use std::path::PathBuf;
use std::sync::Arc;

pub use config_file::ConfigFile;
pub use files::{Export, Import, path_of};
pub use future::{FutureBasis, FutureOfRun};
pub use history::History;

use super::confirm::{Batch, Change};
use super::list::{Anchor, ListKind, Marks, NamedEvent, Source, Window};
use super::picker::Offer;
use super::run_counts::RunCounts;
use super::trial::{TrialAnswer, TrialRequest};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::config::OwnCommand;
use crate::model::{
    ActId, Activity, ArgumentValues, Catalog, ClockCounts, ClockId, ConfigPlan, Cursor, Fields,
    Filter, Held, HoldBacklog, HoldScope, OperationSpec, Record, ReleaseOptions, Released,
    ReportRequest, RunId, RunRequest, RunsByStep, SavedView, SlaClock, SlaReport, Subject, Summary,
    Timer, TimerEdit, TimerId, TimerRequest, ValueCounts,
};
use crate::service::{
    ClockInspection, Consequences, Inspection, Preview, RecordChange, RecordClocks, Report,
    RunInspection, Started, Undo,
};
use crate::text::Text;
use crate::transfer::records::Verdict;
use crate::views::Chart;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Replaces any earlier query in its slot.
    Load(Query, Urgency),
    /// Jobs run one after another, and none is dropped.
    Do(Job),
    Copy(String),
    EditText {
        text: String,
        suffix: &'static str,
    },
    EditConfig {
        path: PathBuf,
        line: Option<usize>,
    },
    Run(Program),
    Mouse(bool),
    Bell,
    Redraw,
    Suspend,
    Quit,
}

/// One of the user's own commands, with the row's values filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub command: OwnCommand,
    pub stdin: String,
}

/// The reason for loading something decides how soon it is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    TimePassed,
    StoreChanged,
    Asked,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Query {
    /// Reads `reach` rows on each side of the anchor.
    Rows {
        source: Source,
        anchor: Anchor,
        reach: usize,
    },
    Count(Source),
    /// Counts the rows that match by the field with this path.
    Groups(Subject, Filter, String),
    /// Completes the field term at the end of this filter.
    Completions(ListKind, String),
    /// Finds the values that the list's records have, and those that the SLAs look for.
    Values(ListKind),
    /// Lists the folder in which this path is being typed.
    Files(String),
    Headings(PathBuf),
    Timer(TimerId),
    Run(RunId),
    /// Plays a copy of a run, to find what it will do.
    Future(Box<FutureBasis>),
    Clock(ClockId),
    /// Finds why a record lacks the clocks that it does.
    RecordClocks(String),
    RunCounts,
    ClockCounts,
    /// Counts what was met and breached in the request's period, for the header.
    Attainment(Box<ReportRequest>),
    Report(Box<ReportRequest>),
    /// Finds the fields that a report can be grouped by.
    ClockFields,
    /// Reads a record's latest `limit` versions, and as many of its timers, runs and deliveries.
    History {
        key: String,
        limit: usize,
    },
    Summary,
    Activity {
        midnight: Timestamp,
        recent_from: Timestamp,
    },
    Feed,
    Outdated,
    /// Finds what this file would change. It is asked once, after an edit.
    ConfigPlan(PathBuf, Zone),
    /// The fields are there so that it is asked again when the day or the config changes.
    Coverage {
        midnight: Timestamp,
        config_version: Option<i64>,
    },
    /// Counts what fires from the start of each chart on.
    Forecast([Timestamp; 3]),
    Preview(Box<TimerRequest>),
    EditPreview(TimerId, TimerEdit),
    /// Tries a migration, skip or goto, and takes it back.
    Trial(TrialRequest),
    /// Finds the record that a form reads: its run's, or else the one named.
    FormRecord {
        key: String,
        run: Option<RunId>,
    },
    FindRecords(String),
    HoldBacklog(HoldScope),
    /// Counts the live runs of this workflow at each step.
    RunsByStep(String),
    FindRuns(String),
    Consequences {
        timers: Vec<TimerId>,
        runs: Vec<RunId>,
    },
}

/// The screen shows the answer to at most one query of each variant.
pub type Slot = Discriminant<Query>;

impl Query {
    pub fn slot(&self) -> Slot {
        std::mem::discriminant(self)
    }

    /// Whether its answer can change for this reason.
    pub fn is_affected_by(&self, urgency: Urgency) -> bool {
        match (self, urgency) {
            (_, Urgency::Asked) => true,
            // The last two take the write lock, so they are not repeated unasked.
            (
                Self::Coverage { .. }
                | Self::ClockFields
                | Self::Completions(..)
                | Self::Values(_)
                | Self::Files(_)
                | Self::Headings(_)
                | Self::Future(_)
                | Self::ConfigPlan(..)
                | Self::EditPreview(..)
                | Self::Trial(_),
                _,
            ) => false,
            (_, Urgency::StoreChanged) => true,
            (Self::Rows { source, .. } | Self::Count(source), _) => {
                source.kind == ListKind::Stuck
                    || (source.text.contains(':') && !source.is_default())
            }
            _ => matches!(
                self,
                Self::Summary
                    | Self::Groups(..)
                    | Self::Preview(_)
                    | Self::RunCounts
                    | Self::ClockCounts
                    | Self::Report(_)
            ),
        }
    }

    /// Whether it may read every timer for a figure that can lag a little.
    pub fn is_aggregate(&self) -> bool {
        if let Self::Rows { source, .. } = self {
            return source.kind == ListKind::Stuck;
        }
        matches!(
            self,
            Self::Count(_)
                | Self::Groups(..)
                | Self::RunCounts
                | Self::ClockCounts
                | Self::Outdated
                | Self::HoldBacklog(_)
                | Self::RunsByStep(_)
                | Self::Forecast(_)
                | Self::Consequences { .. }
        )
    }

    /// Whether a picker waits for it.
    pub fn finds_offers(&self) -> bool {
        use Query::{Files, FindRecords, FindRuns, Headings, Values};
        matches!(self, FindRecords(_) | FindRuns(_) | Values(_) | Files(_) | Headings(_))
    }

    /// Whether it reads every clock of a period, which can take most of a second.
    pub fn is_report(&self) -> bool {
        matches!(self, Self::Attainment(_) | Self::Report(_))
    }
}

#[derive(Clone, Debug)]
pub enum Answer {
    Rows(Window),
    Count(Option<u64>),
    Groups(ValueCounts),
    Completions(Vec<String>),
    /// Each path comes with its values, the most used first.
    Values(Vec<(String, Vec<serde_json::Value>)>),
    Timer(Box<Inspection>),
    Run(Box<RunInspection>),
    Future(Box<FutureOfRun>),
    Clock(Box<ClockDetails>),
    RecordClocks(Option<Box<RecordClocks>>),
    RunCounts(RunCounts),
    ClockCounts {
        counts: ClockCounts,
        has_any: bool,
    },
    Attainment {
        met: u64,
        breached: u64,
    },
    Report(Box<ReportRequest>, SlaReport),
    ClockFields(Vec<String>),
    History(Box<History>),
    Summary {
        summary: Box<Summary>,
        has_pending_deliveries: bool,
        catalog: Arc<Catalog>,
        config_version: Option<i64>,
    },
    Activity {
        today: Activity,
        recent: Vec<Activity>,
    },
    Feed(Vec<NamedEvent>),
    Outdated(u64),
    ConfigPlan(Box<Result<ConfigPlan>>),
    HoldBacklog(Box<HoldBacklog>),
    RunsByStep(RunsByStep),
    Coverage(Vec<Text>),
    Forecast(Vec<Chart>),
    Preview(Box<Preview>),
    Trial(TrialAnswer),
    FormRecord {
        record: Option<Record>,
        run_schedule_zone: Option<Zone>,
    },
    Offers(Vec<Offer>),
    Consequences(Consequences),
}

#[derive(Clone, Debug)]
pub struct ClockDetails {
    pub found: ClockInspection,
    /// These are its record's clocks, itself included, in the order of their starts.
    pub of_record: Vec<SlaClock>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    Create(Box<TimerRequest>),
    EditTimer(TimerId, TimerEdit),
    StartRun(RunRequest),
    /// The time is that of a correction of the past.
    SetRecord(String, Fields, Option<Timestamp>),
    FindMarkedRecords(Box<Setting>),
    /// Sets the fields of the records with these keys.
    SetRecords(Box<Setting>, Vec<String>),
    Import(Import),
    Export(Box<Export>),
    /// Writes the view into this config file, or into the one of its includes that has it.
    SaveView(PathBuf, Box<SavedView>),
    Hold {
        scope: HoldScope,
        reason: String,
    },
    Release {
        scope: HoldScope,
        options: ReleaseOptions,
        reason: String,
    },
    Operate {
        plan: Vec<Batch>,
        values: ArgumentValues,
        /// A timer or run that no longer matches it is spared.
        filter: Option<Filter>,
        reason: Option<String>,
    },
    /// Finds what undoing this operation would do, or else the user's last.
    PreviewUndo(Option<ActId>),
    Undo(ActId),
    /// Finds the file to edit, in order to change this schedule or anything else.
    /// The store is asked, since its config may be another file than the console's.
    FindConfig {
        schedule: Option<String>,
    },
    /// Finds the marked rows that the operation applies to.
    Select {
        source: Source,
        marks: Marks,
        operation: &'static OperationSpec,
    },
    /// Finds the ids after one place in a list, up to and including another.
    Range {
        source: Source,
        after: Cursor,
        to: Cursor,
    },
}

/// The records of the marked rows are to get these changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub source: Source,
    pub marks: Marks,
    pub changes: Fields,
    /// It says why the changes may be a slip.
    pub doubt: Option<String>,
}

#[derive(Debug)]
pub enum Outcome {
    Created(Box<Timer>),
    Started(Box<Started>),
    ConfigFound(ConfigFile),
    RecordSet(RecordChange, Fields),
    MarkedRecords(Box<Setting>, Vec<String>),
    RecordsSet { done: usize, spared: usize, refused: Vec<(String, Error)> },
    Imported(Import, Verdict),
    Exported { rows: u64, file: PathBuf },
    ViewSaved(Box<SavedView>),
    Held(Held),
    Released(Released),
    Operated { reports: Vec<(Change, Report)>, can_undo: bool },
    Selected(Selection),
    Range(Vec<i64>),
    UndoPreview(Box<Undo>),
    Undone(Box<Undo>),
}

#[derive(Clone, Debug)]
pub struct Selection {
    pub ids: Vec<i64>,
    /// Only the first few rows are named.
    pub names: Vec<String>,
    /// The operation does not apply to this many of the marked rows.
    pub left_out: usize,
}
