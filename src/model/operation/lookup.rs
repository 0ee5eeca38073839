//! Finds the rows of the table of operations, and tells what each applies to.

use super::table::{AnyOperation, OPERATIONS, Operation, OperationSpec};
use super::terms::{ArgumentValues, Scope, TargetKind, Verb};
use crate::Result;
use crate::model::{Catalog, DeliveryState, Run, State};
use crate::text::{Language, Text};

impl OperationSpec {
    /// The operations on one kind of thing.
    pub fn of_kind(kind: TargetKind) -> impl Iterator<Item = &'static Self> {
        OPERATIONS.iter().filter(move |spec| spec.kind() == kind)
    }

    pub fn find(kind: TargetKind, name: &str) -> Option<&'static Self> {
        Self::of_kind(kind).find(|spec| spec.verb.name == name)
    }

    pub fn kind(&self) -> TargetKind {
        match self.scope {
            Scope::Timers(_) => TargetKind::Timer,
            Scope::Runs(_) => TargetKind::Run,
            Scope::Deliveries(_) => TargetKind::Delivery,
            Scope::Clocks => TargetKind::Clock,
        }
    }

    /// The operation with these arguments. An error names the argument at fault.
    pub fn build(&self, values: &ArgumentValues) -> Result<AnyOperation> {
        (self.build)(values)
    }

    pub fn applies_to_timer(&self, state: State) -> bool {
        matches!(self.scope, Scope::Timers(states) if states.contains(&state))
    }

    pub fn applies_to_run(&self, run: &Run, has_failed_timer: bool) -> bool {
        self.kind() == TargetKind::Run
            && run.is_live()
            && self.run_refusal(run, has_failed_timer).is_none()
    }

    /// Why a live run does not permit this operation, if it does not.
    pub fn run_refusal(&self, run: &Run, has_failed_timer: bool) -> Option<Text> {
        let Scope::Runs(refusal) = self.scope else { return None };
        refusal(run, has_failed_timer)
    }

    /// Whether it would migrate a run that has today's definition already.
    pub(crate) fn is_needless_for(&self, run: &Run, catalog: &Catalog) -> bool {
        *self.verb == Verb::MIGRATE && !run.is_outdated(catalog)
    }

    /// Whether it can be tried beforehand, with nothing kept.
    pub fn has_preview(&self) -> bool {
        let mends = [Verb::MIGRATE, Verb::SKIP, Verb::GOTO].contains(self.verb);
        (mends && self.kind() == TargetKind::Run) || *self.verb == Verb::EDIT
    }

    /// Whether it sets timers or runs going again, so that they may fail again.
    pub fn may_fail_again(&self) -> bool {
        self.has_preview() || (*self.verb == Verb::RETRY && self.kind() != TargetKind::Delivery)
    }

    pub fn applies_to_delivery(&self, state: DeliveryState) -> bool {
        matches!(self.scope, Scope::Deliveries(states) if states.contains(&state))
    }

    /// Such as `3 timers cancelled`.
    pub fn count_done(&self, count: usize, language: Language) -> String {
        format!("{count} {} {}", self.noun(count, language), self.verb.done.get(language))
    }

    /// The noun for `count` of the things that its verb is done to. Of a run, a step is skipped.
    pub(crate) fn noun(&self, count: usize, language: Language) -> &'static str {
        match (self.verb, self.kind()) {
            (&Verb::SKIP, TargetKind::Run) if count == 1 => language.pick("step", "Schritt"),
            (&Verb::SKIP, TargetKind::Run) => language.pick("steps", "Schritte"),
            (_, kind) => kind.noun(count, language),
        }
    }
}

/// A kind and a name belong to one row alone.
impl PartialEq for OperationSpec {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.verb.name == other.verb.name
    }
}

impl AnyOperation {
    /// Its row of the table.
    pub(crate) fn spec(&self) -> &'static OperationSpec {
        let (kind, name) = match self {
            Self::Timer(operation) => (TargetKind::Timer, operation.into()),
            Self::Run(operation) => (TargetKind::Run, operation.into_str()),
            Self::Mend(mending) => (TargetKind::Run, mending.into()),
            Self::Edit(_) => (TargetKind::Timer, Verb::EDIT.name),
            Self::Delivery(operation) => (TargetKind::Delivery, operation.into_str()),
            Self::Clock(operation) => (TargetKind::Clock, operation.into_str()),
        };
        OperationSpec::find(kind, name).expect("every operation has a row")
    }
}

impl Operation {
    pub fn applies_to(self, state: State) -> bool {
        AnyOperation::from(self).spec().applies_to_timer(state)
    }
}
