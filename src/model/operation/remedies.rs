//! Which operations apply to an entry of the stuck list.

use super::table::OperationSpec;
use super::terms::{TargetKind, Verb};
use crate::model::{Remedy, Stuck};

impl Remedy {
    /// Whether it needs an input that may differ from one member of a group to the next.
    pub(crate) fn is_for_one(self) -> bool {
        matches!(self, Self::ChooseOutcome | Self::EditRecord | Self::EditTimer)
    }

    /// The operation that it is. The other remedies need a choice or a change elsewhere.
    pub(crate) fn operation(self) -> Option<(TargetKind, &'static Verb)> {
        match self {
            Self::RetryTimer => Some((TargetKind::Timer, &Verb::RETRY)),
            Self::FireTimer => Some((TargetKind::Timer, &Verb::FIRE)),
            Self::CancelTimer => Some((TargetKind::Timer, &Verb::CANCEL)),
            Self::EditTimer => Some((TargetKind::Timer, &Verb::EDIT)),
            Self::MigrateClock => Some((TargetKind::Clock, &Verb::MIGRATE)),
            Self::RetryRun => Some((TargetKind::Run, &Verb::RETRY)),
            Self::CancelRun => Some((TargetKind::Run, &Verb::CANCEL)),
            Self::MigrateRun => Some((TargetKind::Run, &Verb::MIGRATE)),
            Self::SkipStep => Some((TargetKind::Run, &Verb::SKIP)),
            Self::RetryDelivery => Some((TargetKind::Delivery, &Verb::RETRY)),
            Self::ChooseOutcome
            | Self::EditRecord
            | Self::EditConfig
            | Self::EditWorkflow
            | Self::EditDefinition => None,
        }
    }
}

impl Stuck {
    /// The id of the timer, run, delivery or clock that it names.
    pub fn id(&self, kind: TargetKind) -> Option<i64> {
        match kind {
            TargetKind::Timer => self.timer,
            TargetKind::Run => self.run,
            TargetKind::Delivery => self.delivery,
            TargetKind::Clock => self.clock,
        }
    }

    /// The operation that its advice names, and its target.
    pub(crate) fn advised_operation(&self) -> Option<(&'static OperationSpec, i64)> {
        let (kind, verb) = self.advice.remedy.operation()?;
        self.operation_on(kind, verb)
    }

    /// Finds what a verb does to it, and to which id. An entry may be about a timer, a run and a
    /// delivery at once, and its remedy tells which is meant.
    pub(crate) fn operation(&self, verb: &Verb) -> Option<(&'static OperationSpec, i64)> {
        let kind = match (verb, self.remedy) {
            _ if self.clock.is_some() => TargetKind::Clock,
            (_, Remedy::RetryDelivery) => TargetKind::Delivery,
            (&Verb::FIRE, Remedy::CancelTimer) => return None,
            (&Verb::CANCEL, Remedy::RetryTimer | Remedy::FireTimer | Remedy::CancelTimer)
            | (&Verb::RETRY | &Verb::EDIT, Remedy::RetryTimer)
            | (&Verb::FIRE, _) => TargetKind::Timer,
            (&Verb::CANCEL | &Verb::MIGRATE, _) | (&Verb::RETRY, Remedy::RetryRun) => {
                TargetKind::Run
            }
            (&Verb::SKIP | &Verb::GOTO, _) if self.step.is_some() => TargetKind::Run,
            _ => return None,
        };
        self.operation_on(kind, verb)
    }

    /// Finds what a verb does to the timer, run or delivery that it names.
    pub(crate) fn operation_on(
        &self,
        kind: TargetKind,
        verb: &Verb,
    ) -> Option<(&'static OperationSpec, i64)> {
        Some((OperationSpec::find(kind, verb.name)?, self.id(kind)?))
    }
}
