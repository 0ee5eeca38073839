//! What an operator is about to do, and the dialog that asks first.

use super::entry::Entry;
use super::trial::{Trial, TrialRequest};
use crate::calendar::{DateInput, NearDate, TimeValue, Zone};
use crate::clock::Timestamp;
use crate::model::{
    AnyOperation, Argument, ArgumentKind, ArgumentValues, Filter, NewTime, Operation,
    OperationSpec, TargetKind, Verb,
};
use crate::service::Consequences;
use crate::text::Wording;
use crate::text::{Language, excerpt};
use crate::{Error, Result, tr};

/// Above this many targets the operator types their number.
pub const MOST_WITHOUT_COUNT: usize = 10;
/// The dialog names this many of its targets.
pub const NAMED: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Operate(&'static OperationSpec),
    Choose { step: String, outcome: String },
    DeleteRecord { key: String },
}

/// A batch is one change and its targets, which are frozen when the dialog opens.
#[derive(Clone, Debug, PartialEq)]
pub struct Batch {
    pub change: Change,
    pub ids: Vec<i64>,
}

impl Change {
    pub fn is_destructive(&self) -> bool {
        match self {
            Self::Operate(operation) => operation.is_destructive,
            Self::Choose { .. } => false,
            Self::DeleteRecord { .. } => true,
        }
    }

    pub fn imperative(&self) -> Wording {
        match self {
            Self::Operate(operation) => operation.verb.imperative,
            Self::Choose { .. } => Wording("decide", "entscheiden"),
            Self::DeleteRecord { .. } => Wording("delete", "löschen"),
        }
    }

    pub fn done(&self) -> Wording {
        match self {
            Self::Operate(operation) => operation.verb.done,
            Self::Choose { .. } => Wording("decided", "entschieden"),
            Self::DeleteRecord { .. } => Wording("deleted", "gelöscht"),
        }
    }

    pub fn effect(&self) -> Option<Wording> {
        match self {
            Self::Operate(operation) => operation.effect,
            Self::Choose { .. } => None,
            Self::DeleteRecord { .. } => Some(Wording(
                "Its history and any SLA clocks go with it, and past reports no longer count them. This cannot be undone.",
                "Verlauf und SLA-Uhren werden mitgelöscht, auch aus früheren Berichten. Das ist endgültig.",
            )),
        }
    }

    /// Puts a form of the verb and the targets together, as in "Cancel timer #7".
    pub fn phrase(&self, verb: Wording, ids: &[i64], language: Language) -> String {
        let targets = match self {
            Self::Operate(operation)
                if *operation.verb == Verb::SKIP && operation.kind() == TargetKind::Run =>
            {
                let runs = name_targets(TargetKind::Run, ids, language);
                match ids {
                    [_] => tr!(language, "a step of {runs}", "Schritt von {runs}"),
                    _ => tr!(language, "a step of {runs}", "Schritt von {runs}n"),
                }
            }
            Self::Operate(operation)
                if *operation.verb == Verb::SKIP && operation.kind() == TargetKind::Timer =>
            {
                let timers = name_targets(TargetKind::Timer, ids, language);
                tr!(language, "one occurrence of {timers}", "einen Termin von {timers}")
            }
            Self::Operate(operation) => name_targets(operation.kind(), ids, language),
            Self::Choose { .. } => name_targets(TargetKind::Run, ids, language),
            Self::DeleteRecord { key } => tr!(language, "record {}", "Datensatz {}", excerpt(key)),
        };
        let verb = verb.get(language);
        let mut phrase = tr!(language, "{verb} {targets}", "{targets} {verb}");
        if let Some(first) = phrase.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        phrase
    }
}

fn name_targets(kind: TargetKind, ids: &[i64], language: Language) -> String {
    let noun = kind.noun(ids.len(), language);
    match ids {
        [id] if kind == TargetKind::Timer => format!("{noun} #{id}"),
        [id] => format!("{noun} {id}"),
        _ => format!("{} {noun}", ids.len()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    Argument(usize),
    /// Here `y` confirms. Any other text goes to the count or to the reason.
    Answer,
    Reason,
}

#[derive(Clone, Debug)]
pub struct Confirm {
    pub plan: Vec<Batch>,
    /// All matches of this filter were marked. A target that stops matching it is spared.
    pub filter: Option<Filter>,
    /// The marked rows are still being looked up.
    pub is_selecting: bool,
    /// The change does not apply to this many of the marked rows.
    pub left_out: usize,
    /// These are the names of the first few targets.
    pub names: Vec<String>,
    pub consequences: Option<Consequences>,
    /// The preview of a migration, skip or goto, with the arguments that are picked from lists.
    pub trial: Option<Trial>,
    /// It asks whether to end a series or to skip one occurrence.
    pub has_series_choice: bool,
    pub focus: Focus,
    pub arguments: Vec<(&'static Argument, Entry)>,
    /// A date without an offset is read in this zone, which is the one on screen.
    pub zone: Zone,
    pub count: Entry,
    pub reason: Entry,
    /// An operation has refused the arguments as they are.
    pub error: Option<Error>,
}

impl Confirm {
    pub fn new(plan: Vec<Batch>, names: Vec<String>, zone: Zone) -> Self {
        let mut arguments = Vec::new();
        let mut trial = None;
        for batch in &plan {
            let Change::Operate(operation) = batch.change else { continue };
            if operation.has_preview() {
                trial = Some(Trial::new(operation));
            } else {
                arguments.extend(
                    operation.arguments.iter().map(|argument| (argument, Entry::default())),
                );
            }
        }
        let focus = if arguments.is_empty() { Focus::Answer } else { Focus::Argument(0) };
        Self {
            plan,
            filter: None,
            is_selecting: false,
            left_out: 0,
            names,
            consequences: None,
            trial,
            has_series_choice: false,
            focus,
            arguments,
            zone,
            count: Entry::default(),
            reason: Entry::default(),
            error: None,
        }
    }

    pub fn is_destructive(&self) -> bool {
        self.plan.iter().any(|batch| batch.change.is_destructive())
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

    /// What the preview is to try, once the targets are known.
    pub fn trial_request(&self) -> Option<TrialRequest> {
        let Trial { spec, picks, .. } = self.trial.as_ref().filter(|_| !self.is_selecting)?;
        let batch = self.plan.iter().find(|batch| batch.change == Change::Operate(spec))?;
        Some(TrialRequest { spec, ids: batch.ids.clone(), picks: picks.clone() })
    }

    /// Whether it has yet to learn what can be picked.
    pub fn lacks_lists(&self) -> bool {
        self.trial
            .as_ref()
            .is_some_and(|trial| trial.questions.is_empty() && trial.preview.is_none())
    }

    /// Reads a new due time. A duration without a sign counts from now.
    pub fn new_time(&self, entry: &Entry, now: Timestamp) -> Result<NewTime> {
        let text = entry.text().trim();
        if text.starts_with(['+', '-']) || NearDate::parse(text).is_some() {
            return NewTime::parse(text, Some(self.zone));
        }
        let instant = match TimeValue::parse(text)? {
            TimeValue::Duration(duration) => now + duration,
            TimeValue::Date(date) => date.in_zone(self.zone),
        };
        Ok(NewTime::Date(DateInput::Exact(instant)))
    }

    /// Changes between ending the series and skipping one occurrence.
    pub fn switch_series_choice(&mut self) {
        let other = if self.ids_of(Operation::Cancel).is_empty() {
            Operation::Cancel
        } else {
            Operation::Skip
        };
        if let [batch] = self.plan.as_mut_slice() {
            batch.change = Change::Operate(AnyOperation::from(other).spec());
        }
    }

    /// Reads what was typed for the arguments, or returns the index of one that is wrong or missing.
    pub fn values(&self, now: Timestamp) -> Result<ArgumentValues, usize> {
        let tried = self.trial.as_ref().and_then(|trial| trial.preview.as_ref()?.as_ref().ok());
        let mut values = tried.map(|tried| tried.values.clone()).unwrap_or_default();
        for (index, (argument, entry)) in self.arguments.iter().enumerate() {
            match (argument.kind, entry.text().trim()) {
                (_, "") if argument.is_required => return Err(index),
                (_, "") => {}
                (ArgumentKind::Date, text) => match self.new_time(entry, now).map_err(|_| index)? {
                    NewTime::Date(date) => values.set(argument, date.to_string()),
                    NewTime::Near(..) | NewTime::Shift(_) => {
                        values.set_zone(self.zone);
                        values.set(argument, text);
                    }
                },
                (_, text) => values.set(argument, text),
            }
        }
        Ok(values)
    }

    /// Checks that each operation takes these arguments, while they can still be corrected.
    pub fn check(&self, values: &ArgumentValues) -> Result<()> {
        for batch in &self.plan {
            if let Change::Operate(spec) = batch.change {
                spec.build(values)?;
            }
        }
        Ok(())
    }

    /// Returns the targets of one operation, which are none if the plan does not hold it.
    pub fn ids_of(&self, operation: impl Into<AnyOperation>) -> &[i64] {
        let change = Change::Operate(operation.into().spec());
        self.plan.iter().find(|batch| batch.change == change).map_or(&[], |batch| &batch.ids)
    }

    /// Text that is typed at the question starts the reason, unless it is the count that was asked for.
    pub fn focus_for(&mut self, text: &str) {
        let is_count = self.needs_count() && text.trim().bytes().all(|byte| byte.is_ascii_digit());
        if self.focus == Focus::Answer && !is_count {
            self.focus = Focus::Reason;
        }
    }

    pub fn entry(&mut self) -> &mut Entry {
        match self.focus {
            Focus::Argument(index) => &mut self.arguments[index].1,
            Focus::Answer => &mut self.count,
            Focus::Reason => &mut self.reason,
        }
    }
}
