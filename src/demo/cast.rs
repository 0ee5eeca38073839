//! Who acts in the demo, and their everyday moves.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::clock::Duration;
use crate::model::{Fields, Operation, RunRequest, TimerId, TimerRequest};
use crate::service::Service;
use crate::text::Text;
use crate::{Error, Result};

/// The kinds of short timers, with the prefix of what each is about and its action.
const ERRANDS: [(&str, &str, Option<&str>); 6] = [
    ("Payment hold", "ORD", Some("release-stock")),
    ("Callback", "INC", Some("notify-lead")),
    ("Retry sync", "JOB", None),
    ("Chat unanswered", "CHT", Some("notify-lead")),
    ("Quote expires", "QUO", None),
    ("Auto-close", "REQ", None),
];

pub const REASONS: [&str; 4] =
    ["customer replied", "payment received", "duplicate", "handled by phone"];

#[derive(Clone, Debug)]
pub struct Cast {
    /// A ticket system that calls the API.
    pub desk: Service,
    pub operator: Service,
}

impl Cast {
    pub fn of(service: &Service) -> Self {
        Self {
            desk: service.acting_as("desk (api)"),
            operator: service.acting_as("ops1 (console)"),
        }
    }

    pub fn add(&self, options: Value) -> Result<TimerId> {
        Ok(self.desk.create(&from_json(options)?)?.timer.id)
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
        let request =
            json!({ "workflow": workflow, "record": record, "schedule": schedule, "set": set });
        self.desk.start_run(&from_json::<RunRequest>(request)?).map(drop)
    }

    pub fn set(&self, record: &str, changes: Value) -> Result<()> {
        self.desk.set_record(record, &from_json::<Fields>(changes)?).map(drop)
    }

    /// A date on a full minute, this long from now.
    pub fn date_in(&self, time: Duration) -> String {
        let at = self.desk.now() + time;
        (at - Duration::millis(at.as_millis().rem_euclid(Duration::minutes(1).as_millis())))
            .to_string()
    }
}

pub fn errand(random: &mut Rng, seconds: i64) -> TimerRequest {
    let (what, prefix, action) = ERRANDS[random.usize(..ERRANDS.len())];
    TimerRequest {
        name: Some(format!("{what} {prefix}-{}", random.u32(1000..4000))),
        duration: Some(format!("{seconds}s")),
        action: action.map(str::to_owned),
        ..TimerRequest::default()
    }
}

fn from_json<T: serde::de::DeserializeOwned>(json: Value) -> Result<T> {
    serde_json::from_value(json).map_err(|error| Error::invalid(Text::verbatim(error.to_string())))
}
