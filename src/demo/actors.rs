//! The ticket system and the operator who act in the demo.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::clock::Duration;
use crate::model::{Fields, Operation, RunRequest, TimerId, TimerRequest};
use crate::service::Service;
use crate::text::Text;
use crate::{Error, Result};

/// The kinds of short timers, with the prefix of what each is about and its action.
const SHORT_TIMERS: [(&str, &str, Option<&str>); 6] = [
    ("Payment hold", "ORD", Some("release-stock")),
    ("Callback", "INC", Some("notify-lead")),
    ("Retry sync", "JOB", None),
    ("Chat unanswered", "CHT", Some("notify-lead")),
    ("Quote expires", "QUO", None),
    ("Auto-close", "REQ", None),
];

pub const CANCEL_REASONS: [&str; 4] =
    ["customer replied", "payment received", "duplicate", "handled by phone"];

#[derive(Clone, Debug)]
pub struct Actors {
    /// A ticket system that calls the API.
    pub ticket_system: Service,
    pub operator: Service,
}

impl Actors {
    pub fn of(service: &Service) -> Self {
        Self {
            ticket_system: service.acting_as("desk (api)"),
            operator: service.acting_as("ops1 (console)"),
        }
    }

    pub fn add(&self, options: Value) -> Result<TimerId> {
        Ok(self.ticket_system.create(&from_json(options)?)?.timer.id)
    }

    pub fn operate(&self, operation: Operation, id: TimerId, reason: &str) -> Result<()> {
        self.operator.operate(operation, &[id], Some(reason)).map(drop)
    }

    pub fn start(
        &self,
        workflow: &str,
        record: &str,
        schedule: Option<&str>,
        set: Value,
    ) -> Result<()> {
        let mut request = json!({ "workflow": workflow, "record": record, "schedule": schedule });
        request["set"] = set;
        self.ticket_system.start_run(&from_json::<RunRequest>(request)?).map(drop)
    }

    pub fn set(&self, record: &str, changes: Value) -> Result<()> {
        self.ticket_system.set_record(record, &from_json::<Fields>(changes)?).map(drop)
    }

    /// The date that lies `time` ahead, rounded down to a minute.
    pub fn date_in(&self, time: Duration) -> String {
        let at = self.ticket_system.now() + time;
        let past_the_minute = at.as_millis().rem_euclid(Duration::minutes(1).as_millis());
        (at - Duration::millis(past_the_minute)).to_string()
    }
}

/// A request for a timer of a random kind that waits for `seconds`.
pub fn short_timer(random: &mut Rng, seconds: i64) -> TimerRequest {
    let (what, prefix, action) = SHORT_TIMERS[random.usize(..SHORT_TIMERS.len())];
    TimerRequest {
        name: Some(format!("{what} {prefix}-{}", random.u32(1000..4000))),
        duration: Some(format!("{seconds}s")),
        action: action.map(str::to_owned),
        ..TimerRequest::default()
    }
}

pub fn from_json<T: serde::de::DeserializeOwned>(json: Value) -> Result<T> {
    serde_json::from_value(json).map_err(|error| Error::invalid(Text::verbatim(error.to_string())))
}
