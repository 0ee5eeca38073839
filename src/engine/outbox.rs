//! Deliveries in the store: queued with the transition that causes them, and tried until they succeed.

use serde::Serialize;

use super::Actor;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    Action, AnyOperation, Attempt, ClockJson, Delivery, DeliveryId, DeliveryOperation,
    DeliveryState, EventKind, Fields, Percent, Run, RunId, SlaClock, Timer, typed_value,
};
use crate::store::{StoredRecord, Tx};
use crate::text::Text;
use crate::{Error, Result, text};

const ATTEMPTS_KEPT: usize = 20;
const LONGEST_BACKOFF: Duration = Duration::hours(1);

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
    record: Option<RecordPayload<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clock: Option<ClockJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alert: Option<AlertPayload>,
}

#[derive(Serialize)]
struct AlertPayload {
    percent: serde_json::Value,
    /// The working time that the clock has left. It is zero once the target is used up.
    left: Option<Duration>,
}

#[derive(Serialize)]
struct RunPayload<'a> {
    id: RunId,
    name: &'a str,
    step: Option<&'a str>,
}

#[derive(Serialize)]
struct RecordPayload<'a> {
    key: &'a str,
    fields: &'a Fields,
    updated: Timestamp,
}

/// An attempt that has ended and is not yet in the store.
#[derive(Clone, Debug)]
pub struct EndedAttempt {
    pub id: DeliveryId,
    /// The action's name as the delivery spells it, which may differ in letter case.
    pub action_name: String,
    pub action: std::sync::Arc<Action>,
    pub attempt: Attempt,
    /// The receiver has asked to be left alone until then.
    pub wait_until: Option<Timestamp>,
}

/// What a delivery tells of.
#[derive(Clone, Copy, Default)]
pub struct About<'a> {
    pub timer: Option<&'a Timer>,
    pub record: Option<&'a StoredRecord>,
    pub run: Option<&'a Run>,
    pub step: Option<&'a str>,
    /// The clock whose alert it is, and that alert's percentage.
    pub alert: Option<(&'a SlaClock, Percent)>,
}

pub fn enqueue(tx: &mut Tx, action: &str, about: About) -> Result<()> {
    let About { timer, record, run, step, alert } = about;
    // Random, so that a restored backup or another store never repeats an id with new content.
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(Error::of_system)?;
    let delivery = if tx.numbers_tokens { tx.numbered_token()? } else { hex::encode(random) };
    let record = record.filter(|record| record.exists());
    let payload = Payload {
        delivery: &delivery,
        action,
        at: tx.now,
        timer,
        run: run.map(|run| RunPayload { id: run.id, name: run.name(), step }),
        record: record.map(|record| RecordPayload {
            key: &record.key,
            fields: &record.fields,
            updated: record.updated,
        }),
        clock: alert.map(|(clock, _)| clock.json(tx.now)),
        alert: alert.map(|(clock, percent)| AlertPayload {
            percent: typed_value(&percent.to_string()),
            left: clock.allowed().map(|allowed| (allowed - clock.used(tx.now)).max(Duration::ZERO)),
        }),
    };
    let message = serde_json::to_string(&payload).unwrap_or_default();
    tx.enqueue(action, &delivery, &message, timer.map(|timer| timer.id), run.map(|run| run.id))
}

pub fn record_attempt(tx: &mut Tx, ended: &EndedAttempt) -> Result<()> {
    if let Some(until) = ended.wait_until {
        tx.let_action_wait(&ended.action_name, until)?;
    }
    // It may have been skipped, and even pruned, while it was under way.
    let Some(mut delivery) = tx.find_delivery(ended.id)? else { return Ok(()) };
    delivery.attempts.push(ended.attempt.clone());
    delivery.attempts.drain(..delivery.attempts.len().saturating_sub(ATTEMPTS_KEPT));
    let actor = Actor::system().because(Text::verbatim(ended.attempt.status.clone()));
    if ended.attempt.succeeded {
        return enter(tx, delivery, DeliveryState::Delivered, &actor);
    }
    if delivery.state == DeliveryState::Pending {
        delivery.failures += 1;
        if delivery.failures >= ended.action.attempts {
            return enter(tx, delivery, DeliveryState::Failed, &actor);
        }
        let next = tx.now + backoff(&ended.action, delivery.failures);
        delivery.next_attempt = Some(next).max(ended.wait_until);
    }
    tx.save_delivery(&delivery, delivery.state)
}

/// The pause before the next attempt doubles with each failure.
/// Up to a tenth is taken off at random, so that deliveries which
/// failed together do not all come back together.
fn backoff(action: &Action, failures: u32) -> Duration {
    let doubled = action.backoff.as_millis().max(1).saturating_mul(1 << (failures - 1).min(32));
    let pause = doubled.min(LONGEST_BACKOFF.max(action.backoff).as_millis());
    Duration::millis(pause - fastrand::i64(0..=pause / 10))
}

pub fn operate_on_delivery(
    tx: &mut Tx,
    operation: DeliveryOperation,
    id: DeliveryId,
    actor: &Actor,
) -> Result<()> {
    let mut delivery = tx.delivery(id)?;
    if !AnyOperation::from(operation).spec().applies_to_delivery(delivery.state) {
        return Err(Error::conflict(if delivery.state == DeliveryState::Skipped {
            text!("Delivery {id} was skipped already.", "Zustellung {id} wurde schon übersprungen.")
        } else {
            text!("Delivery {id} has succeeded already.", "Zustellung {id} ist schon gelungen.")
        }));
    }
    match operation {
        DeliveryOperation::Skip => enter(tx, delivery, DeliveryState::Skipped, actor),
        DeliveryOperation::Retry => {
            delivery.failures = 0;
            delivery.next_attempt = Some(tx.now);
            tx.end_action_wait(&delivery.action)?;
            enter(tx, delivery, DeliveryState::Pending, actor)
        }
    }
}

/// Saves the delivery in `state`, with an event in the history of its timer or else its run.
fn enter(tx: &mut Tx, mut delivery: Delivery, state: DeliveryState, actor: &Actor) -> Result<()> {
    let was = std::mem::replace(&mut delivery.state, state);
    tx.save_delivery(&delivery, was)?;
    let kind = match state {
        DeliveryState::Pending => EventKind::DeliveryRetried,
        DeliveryState::Delivered => EventKind::Delivered,
        DeliveryState::Failed => EventKind::DeliveryFailed,
        DeliveryState::Skipped => EventKind::DeliverySkipped,
    };
    let event = actor.doing(Text::verbatim(delivery.action)).event(kind);
    match delivery.timer.map(|id| tx.find_timer(id)).transpose()?.flatten() {
        Some(timer) => tx.log_unchanged(&event, timer),
        None => tx.log_general(&event, delivery.run),
    }
}
