//! What an operator is about to do, and the dialog that asks first.

use super::entry::Entry;
use crate::calendar::{DateInput, TimeValue, Zone};
use crate::clock::Timestamp;
use crate::model::{
    DeliveryOperation, DeliveryState, Filter, Operation, PauseReason, Run, RunOperation, RunState,
    State,
};
use crate::service::Consequences;
use crate::text::{Language, excerpt};
use crate::{Result, tr};

/// Above this many targets the operator types their number.
const MOST_WITHOUT_COUNT: usize = 10;
/// How many targets the dialog names.
pub const NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    Timers(Operation),
    Runs(RunOperation),
    Deliveries(DeliveryOperation),
    Choose { step: String, outcome: String },
    DeleteRecord { key: String },
}

/// One deed and its targets, which are frozen when the dialog opens.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub deed: Deed,
    pub ids: Vec<i64>,
}

impl Deed {
    /// Its date is filled in from the dialog.
    pub const RESCHEDULE: Self =
        Self::Timers(Operation::Reschedule(DateInput::Exact(Timestamp::from_millis(0))));

    pub fn is_destructive(&self) -> bool {
        matches!(
            self,
            Self::Timers(Operation::Cancel | Operation::Fire)
                | Self::Runs(RunOperation::Cancel)
                | Self::Deliveries(DeliveryOperation::Skip)
                | Self::DeleteRecord { .. }
        )
    }

    pub fn fits_timer(&self, state: State) -> bool {
        matches!(self, Self::Timers(operation) if operation.applies_to(state))
    }

    pub fn fits_run(&self, run: &Run, has_failed_timer: bool) -> bool {
        let Self::Runs(operation) = self else { return false };
        let fits = match operation {
            RunOperation::Cancel => true,
            RunOperation::Pause => !run.progress.pauses.has(&PauseReason::Operator),
            RunOperation::Resume => run.progress.pauses.has(&PauseReason::Operator),
            RunOperation::Retry => run.fault().is_some() || has_failed_timer,
        };
        fits && run.state == RunState::Running
    }

    pub fn fits_delivery(&self, state: DeliveryState) -> bool {
        match state {
            DeliveryState::Pending | DeliveryState::Failed => matches!(self, Self::Deliveries(_)),
            DeliveryState::Skipped => *self == Self::Deliveries(DeliveryOperation::Retry),
            DeliveryState::Delivered => false,
        }
    }

    /// The order, and the word for having carried it out.
    pub fn verb(&self, language: Language) -> (&'static str, &'static str) {
        use {DeliveryOperation as D, Operation as T, RunOperation as R};
        let (english, german) = match self {
            Self::Timers(T::Cancel) | Self::Runs(R::Cancel) => {
                (("Cancel", "cancelled"), ("abbrechen", "abgebrochen"))
            }
            Self::Timers(T::Pause) | Self::Runs(R::Pause) => {
                (("Pause", "paused"), ("anhalten", "angehalten"))
            }
            Self::Timers(T::Resume) | Self::Runs(R::Resume) => {
                (("Resume", "resumed"), ("fortsetzen", "fortgesetzt"))
            }
            Self::Timers(T::Retry) | Self::Runs(R::Retry) | Self::Deliveries(D::Retry) => {
                (("Retry", "retried"), ("wiederholen", "wiederholt"))
            }
            Self::Timers(T::Fire) => (("Fire", "fired"), ("auslösen", "ausgelöst")),
            Self::Timers(T::Reschedule(_)) => {
                (("Reschedule", "rescheduled"), ("verschieben", "verschoben"))
            }
            Self::Timers(T::Recalculate) => {
                (("Recalculate", "recalculated"), ("neu berechnen", "neu berechnet"))
            }
            Self::Deliveries(D::Skip) => (("Skip", "skipped"), ("überspringen", "übersprungen")),
            Self::Choose { .. } => (("Decide", "decided"), ("entscheiden", "entschieden")),
            Self::DeleteRecord { .. } => (("Delete", "deleted"), ("löschen", "gelöscht")),
        };
        language.pick(english, german)
    }

    /// `timer #7`, or `12 timers`.
    pub fn targets(&self, ids: &[i64], language: Language) -> String {
        let (one, many) = match self {
            Self::Timers(_) => language.pick(("timer #", "timers"), ("Timer #", "Timer")),
            Self::Runs(_) | Self::Choose { .. } => {
                language.pick(("run ", "runs"), ("Lauf ", "Läufe"))
            }
            Self::Deliveries(_) => {
                language.pick(("delivery ", "deliveries"), ("Zustellung ", "Zustellungen"))
            }
            Self::DeleteRecord { key } => {
                return tr!(language, "record {}", "Datensatz {}", excerpt(key));
            }
        };
        match ids {
            [id] => format!("{one}{id}"),
            _ => format!("{} {many}", ids.len()),
        }
    }
}

pub fn run_name(run: &Run) -> String {
    format!("{} · {}", run.name(), run.record)
}

impl Batch {
    pub fn question(&self, language: Language) -> String {
        let (verb, targets) = (self.deed.verb(language).0, self.deed.targets(&self.ids, language));
        tr!(language, "{verb} {targets}?", "{targets} {verb}?")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Date,
    /// Where `y` confirms. Any other text goes to the count or to the reason.
    Answer,
    Reason,
}

#[derive(Clone, Debug)]
pub struct Confirm {
    pub plan: Vec<Batch>,
    /// Set when all of its matches are marked. A target that stops matching it is spared.
    pub filter: Option<Filter>,
    /// The marked rows are still being looked up.
    pub is_selecting: bool,
    /// How many marked rows the deed does not apply to.
    pub left_out: usize,
    /// The names of the first few targets.
    pub names: Vec<String>,
    pub consequences: Option<Consequences>,
    pub focus: Focus,
    pub date: Entry,
    /// A date without an offset is read in this zone, which is the one on screen.
    pub zone: Zone,
    pub count: Entry,
    pub reason: Entry,
}

impl Confirm {
    pub fn new(plan: Vec<Batch>, names: Vec<String>, zone: Zone) -> Self {
        let mut confirm = Self {
            plan,
            filter: None,
            is_selecting: false,
            left_out: 0,
            names,
            consequences: None,
            focus: Focus::Answer,
            date: Entry::default(),
            zone,
            count: Entry::default(),
            reason: Entry::default(),
        };
        if confirm.needs_date() {
            confirm.focus = Focus::Date;
        }
        confirm
    }

    pub fn needs_date(&self) -> bool {
        self.plan.iter().any(|batch| batch.deed == Deed::RESCHEDULE)
    }

    pub fn size(&self) -> usize {
        self.plan.iter().map(|batch| batch.ids.len()).sum()
    }

    pub fn needs_count(&self) -> bool {
        self.size() > MOST_WITHOUT_COUNT
    }

    pub fn is_counted(&self) -> bool {
        !self.needs_count() || self.count.text() == self.size().to_string()
    }

    /// A duration counts from now.
    pub fn new_due(&self, now: Timestamp) -> Result<Timestamp> {
        Ok(match TimeValue::parse(self.date.text().trim().trim_start_matches('+'))? {
            TimeValue::Duration(duration) => now + duration,
            TimeValue::Date(date) => date.in_zone(self.zone),
        })
    }

    pub fn ids_of(&self, deed: &Deed) -> Vec<i64> {
        let batch = self.plan.iter().find(|batch| batch.deed == *deed);
        batch.map(|batch| batch.ids.clone()).unwrap_or_default()
    }

    /// Text that is typed at the question starts the reason, unless it is the count that was asked for.
    pub fn make_room_for(&mut self, text: &str) {
        let is_count = self.needs_count() && text.trim().bytes().all(|it| it.is_ascii_digit());
        if self.focus == Focus::Answer && !is_count {
            self.focus = Focus::Reason;
        }
    }

    pub fn entry(&mut self) -> &mut Entry {
        match self.focus {
            Focus::Date => &mut self.date,
            Focus::Answer => &mut self.count,
            Focus::Reason => &mut self.reason,
        }
    }
}
