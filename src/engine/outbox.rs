//! Deliveries in the store: queued with the transition that causes them, and tried until they succeed.

use serde::Serialize;

use super::{By, Work};
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Action, Attempt, Delivery, DeliveryId, DeliveryOperation, DeliveryState, EventKind, Record,
    Run, RunId, Timer,
};
use crate::text::Text;
use crate::{Error, Result, text};

const ATTEMPTS_KEPT: usize = 20;
const LONGEST_BACKOFF: Duration = Duration::hours(1);
const LONGEST_RETRY_AFTER: Duration = Duration::days(1);

/// What an action receives.
#[derive(Serialize)]
struct Payload<'a> {
    delivery: &'a str,
    action: &'a str,
    at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    timer: Option<&'a Timer>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<RunPayload<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    record: Option<Record>,
}

#[derive(Serialize)]
struct RunPayload<'a> {
    id: RunId,
    name: &'a str,
    step: Option<&'a str>,
}

/// An attempt that has ended and is not yet in the store.
#[derive(Clone, Debug)]
pub struct Tried {
    pub id: DeliveryId,
    pub attempt: Attempt,
    pub retry_after: Option<Duration>,
}

impl Work<'_, '_> {
    pub(super) fn enqueue(
        &mut self,
        action: &str,
        timer: Option<&Timer>,
        run: Option<&Run>,
        step: Option<&str>,
    ) -> Result<()> {
        // Random, so that a restored backup or another store never repeats an id with new content.
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(Error::of_system)?;
        let delivery = hex::encode(random);
        let record = run.map(|run| &run.record).or(timer.and_then(|timer| timer.record.as_ref()));
        let payload = Payload {
            delivery: &delivery,
            action,
            at: self.tx.now,
            timer,
            run: run.map(|run| RunPayload { id: run.id, name: run.name(), step }),
            record: record.map(|key| self.tx.record(key)).transpose()?.flatten(),
        };
        let message = serde_json::to_string(&payload).unwrap_or_default();
        self.tx.enqueue(
            action,
            &delivery,
            &message,
            timer.map(|timer| timer.id),
            run.map(|run| run.id),
        )
    }

    pub(super) fn record_attempt(&mut self, tried: &Tried) -> Result<()> {
        // It may have been skipped, and even pruned, while it was under way.
        let Ok(mut delivery) = super::refusable(self.tx.delivery(tried.id))? else { return Ok(()) };
        delivery.attempts.push(tried.attempt.clone());
        delivery.attempts.drain(..delivery.attempts.len().saturating_sub(ATTEMPTS_KEPT));
        let by = By::system().because(Text::verbatim(tried.attempt.status.clone()));
        if tried.attempt.succeeded {
            return self.conclude(delivery, DeliveryState::Delivered, EventKind::Delivered, &by);
        }
        if delivery.state == DeliveryState::Pending {
            delivery.failures += 1;
            // The engine's config may only be behind, so an unknown action is tried again too.
            let action = self.catalog.actions.get(&delivery.action);
            let (attempts, backoff) =
                action.map_or((Action::ATTEMPTS, Action::BACKOFF), |it| (it.attempts, it.backoff));
            if delivery.failures >= attempts {
                return self.conclude(
                    delivery,
                    DeliveryState::Failed,
                    EventKind::DeliveryFailed,
                    &by,
                );
            }
            let doubled =
                Duration(backoff.0.max(1).saturating_mul(1 << (delivery.failures - 1).min(32)));
            let asked = tried.retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER);
            delivery.next_attempt =
                Some(self.tx.now + doubled.min(LONGEST_BACKOFF.max(backoff)).max(asked));
        }
        self.tx.save_delivery(&delivery)
    }

    /// Refuses before it writes anything.
    pub fn operate_on_delivery(
        &mut self,
        operation: DeliveryOperation,
        id: DeliveryId,
        by: &By,
    ) -> Result<()> {
        let mut delivery = self.tx.delivery(id)?;
        match (operation, delivery.state) {
            (_, DeliveryState::Delivered) => Err(Error::conflict(text!(
                "Delivery {id} has succeeded already.",
                "Zustellung {id} ist schon gelungen."
            ))),
            (DeliveryOperation::Skip, DeliveryState::Skipped) => Err(Error::conflict(text!(
                "Delivery {id} was skipped already.",
                "Zustellung {id} wurde schon übersprungen."
            ))),
            (DeliveryOperation::Skip, _) => {
                self.conclude(delivery, DeliveryState::Skipped, EventKind::DeliverySkipped, by)
            }
            (DeliveryOperation::Retry, _) => {
                (delivery.failures, delivery.next_attempt) = (0, Some(self.tx.now));
                self.conclude(delivery, DeliveryState::Pending, EventKind::DeliveryRetried, by)
            }
        }
    }

    /// Saves the delivery in `state`, with an event in the history of its timer or else its run.
    fn conclude(
        &mut self,
        mut delivery: Delivery,
        state: DeliveryState,
        kind: EventKind,
        by: &By,
    ) -> Result<()> {
        delivery.state = state;
        self.tx.save_delivery(&delivery)?;
        let note = by.doing(Text::verbatim(delivery.action)).note(kind);
        let Some(id) = delivery.timer else { return self.tx.log_general(&note, delivery.run) };
        let mut timer = self.tx.timer(id)?;
        self.tx.log(&note, &mut timer)?;
        self.tx.save_timer(&mut timer)
    }
}
