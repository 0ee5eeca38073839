//! What sets the engine of a simulation apart. It sends nothing, and neither chance nor the speed
//! of the machine decides the order of its work.

use std::time::Instant;

use parking_lot::Mutex;

use crate::actions::render_body;
use crate::clock::Timestamp;
use crate::model::{Action, DeliveryId, EventId, Target};
use crate::store::Outgoing;
use crate::text::Text;

/// The limit at which a simulation has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitReached {
    Events,
    /// The time on the wall clock.
    Time,
}

/// A delivery that a simulation has counted as delivered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sent {
    pub delivery: DeliveryId,
    pub action: String,
    /// The JSON that the receiver would get, or why the action's `body` cannot be filled.
    pub body: Result<String, Text>,
}

#[derive(Debug)]
pub struct Simulated {
    pub started: Timestamp,
    pub most_events: EventId,
    pub deadline: Instant,
    sent: Mutex<Vec<Sent>>,
}

impl Simulated {
    pub fn new(started: Timestamp, most_events: EventId, deadline: Instant) -> Self {
        Self { started, most_events, deadline, sent: Mutex::default() }
    }

    /// Tells which limit is passed once the event with this id is logged.
    pub fn limit_at(&self, last_event: EventId) -> Option<LimitReached> {
        if Instant::now() > self.deadline {
            return Some(LimitReached::Time);
        }
        (last_event > self.most_events).then_some(LimitReached::Events)
    }

    pub fn note_sent(&self, action: &Action, outgoing: &Outgoing) {
        let body = match &action.target {
            Target::Webhook { body: Some(template), .. } => {
                render_body(template, &outgoing.message).map_err(Text::verbatim)
            }
            _ => Ok(outgoing.message.clone()),
        };
        self.sent.lock().push(Sent { delivery: outgoing.id, action: action.name.clone(), body });
    }

    /// Gives what was sent since the last call, in the order of its events.
    pub fn take_sent(&self) -> Vec<Sent> {
        std::mem::take(&mut self.sent.lock())
    }
}
