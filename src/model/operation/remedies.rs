//! Which operations apply to an entry of the stuck list.

use super::table::{
    AnyOperation, ClockOperation, DeliveryOperation, Operation, OperationSpec, RunOperation,
};
use super::terms::{TargetKind, Verb};
use crate::model::{Remedy, Stuck};

impl Stuck {
    /// The operation that mends what is stuck, and its target. Other remedies need more from the user.
    pub fn remedy_operation(&self) -> Option<(AnyOperation, i64)> {
        match self.remedy {
            Remedy::RetryTimer => Some((Operation::Retry.into(), self.timer?)),
            Remedy::FireTimer => Some((Operation::Fire.into(), self.timer?)),
            Remedy::CancelTimer => Some((Operation::Cancel.into(), self.timer?)),
            Remedy::MigrateClock => Some((ClockOperation::Migrate.into(), self.clock?)),
            Remedy::RetryRun => Some((RunOperation::Retry.into(), self.run?)),
            Remedy::CancelRun => Some((RunOperation::Cancel.into(), self.run?)),
            Remedy::RetryDelivery => Some((DeliveryOperation::Retry.into(), self.delivery?)),
            Remedy::ChooseOutcome | Remedy::EditRecord | Remedy::EditConfig => None,
        }
    }

    /// Finds what a verb does to it, and to which id. An entry may be about a timer, a run and a
    /// delivery at once, and its remedy tells which is meant.
    pub(crate) fn operation(&self, verb: &Verb) -> Option<(&'static OperationSpec, i64)> {
        let kind = match (verb, self.remedy) {
            _ if self.clock.is_some() => TargetKind::Clock,
            (_, Remedy::RetryDelivery) => TargetKind::Delivery,
            (&Verb::FIRE, Remedy::CancelTimer) => return None,
            (&Verb::CANCEL, Remedy::RetryTimer | Remedy::FireTimer | Remedy::CancelTimer)
            | (&Verb::RETRY, Remedy::RetryTimer)
            | (&Verb::FIRE, _) => TargetKind::Timer,
            (&Verb::CANCEL, _) | (&Verb::RETRY, Remedy::RetryRun) => TargetKind::Run,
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
        let id = match kind {
            TargetKind::Timer => self.timer,
            TargetKind::Run => self.run,
            TargetKind::Delivery => self.delivery,
            TargetKind::Clock => self.clock,
        };
        Some((OperationSpec::find(kind, verb.name)?, id?))
    }
}
