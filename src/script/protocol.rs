//! What a worker and its parent say to each other: one JSON value a line.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::calendar::{BusinessDays, Zone};
use crate::clock::{Duration, Timestamp};
use crate::model::{Fault, FieldSet, Fields, LogLevel};
use crate::text;
use crate::text::Text;

/// The first argument of a worker. The second is its memory cap in MiB.
pub const WORKER_FLAG: &str = "--script-worker";
pub const WORKER_NAME: &str = "waitdeck-script";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a script is run for. It decides the type of the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    /// A timer script gives the duration in `answer`, which may be negative.
    Duration,
    /// A scripted relative duration gives the instant at which `calculator` ends.
    Relative,
    /// A condition gives a boolean.
    Condition,
    /// A script step gives the `activity.result` that it set, if any.
    Step,
    /// The script is only parsed.
    Syntax,
    /// The script is not run. The answer is a list of [`MissingName`].
    FindMissing,
}

/// Something that a script uses, and that is neither built in nor defined by the script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingName {
    /// As in `GlideRecord`, `gs.sleep` or `new JSON`. A method of an unknown object is `changes()`.
    pub name: String,
    /// The first line that uses it.
    pub line: u32,
}

impl MissingName {
    pub fn is_method(&self) -> bool {
        self.name.ends_with("()")
    }
}

/// Jobs are sent as a list, and each is answered by a [`FromWorker::Done`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Job<'a> {
    pub purpose: Purpose,
    pub source: Cow<'a, str>,
    pub now: Timestamp,
    pub zone: Zone,
    pub record: Cow<'a, Fields>,
    pub scratchpad: Cow<'a, Fields>,
    pub inputs: Cow<'a, Fields>,
    pub previous: Option<Cow<'a, str>>,
    /// With a seed, `Math.random` gives the same numbers each time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromWorker {
    /// The first message, with the worker's version.
    Ready(String),
    /// Sent at once, so that the line outlives a script that is killed.
    Log(LogLevel, String),
    /// The worker waits for a [`Reply`].
    Ask(Question),
    Done(Result<Outcome, Fault>, Reads),
}

/// What a script looked at.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reads {
    pub fields: FieldSet,
    pub properties: BTreeSet<String>,
    /// It read the scratchpad or the inputs.
    pub run_data: bool,
    /// It used no clock, schedule or random number, so the same values give the same answer.
    pub is_repeatable: bool,
}

/// What a script that ran to its end leaves behind.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Its type depends on the job's purpose.
    pub answer: Value,
    pub scratchpad: Option<Fields>,
    pub assigned: Fields,
}

/// What a running script asks of the parent. The catalog stays there, as its schedules are
/// compiled already.
#[derive(Debug, Serialize, Deserialize)]
pub enum Question {
    Property(String),
    Relative(String),
    Calendar(CalendarName, CalendarQuery),
}

pub type Reply = Result<Value, Text>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CalendarName {
    pub schedule: ScheduleName,
    pub zone: Zone,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ScheduleName {
    None,
    /// The schedule of the timer or run, if it has one.
    InForce,
    Named(String),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum CalendarQuery {
    Name,
    Add(Timestamp, Duration),
    Between(Timestamp, Timestamp),
    IsOpen(Timestamp),
    /// The reply is null if the schedule never opens again.
    NextOpen(Timestamp),
    Target(Timestamp, BusinessDays),
}

/// Sends a message in one write.
pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}

pub fn worker_failure(cause: impl Display) -> Fault {
    Fault::from(text!(
        "The script's worker broke down ({cause}). Try again.",
        "Der Skriptprozess ist ausgefallen ({cause}). Versuchen Sie es erneut."
    ))
}

#[cfg(test)]
mod tests {
    use crate::model::FaultKind;

    #[test]
    fn a_worker_that_breaks_down_is_a_failure_that_may_pass() {
        assert_eq!(super::worker_failure("no answer").kind(), FaultKind::Passing);
    }
}
