//! What a script is given, and what comes of it.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::protocol::{Job, Outcome, Purpose, Reads, worker_failure};
use crate::calendar::{Schedule, Zone};
use crate::clock::Timestamp;
use crate::model::{Catalog, Fault, FieldSet, Fields, LogLevel, LogLine};

/// What a script sees.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// The script's clock stands still here.
    pub now: Timestamp,
    pub zone: Zone,
    /// The schedule of the timer or run.
    pub schedule: Option<&'a Arc<Schedule>>,
    pub record: &'a Fields,
    pub scratchpad: &'a Fields,
    pub inputs: &'a Fields,
    /// `activity.result`: how the step before ended.
    pub previous: Option<&'a str>,
    /// Properties, schedules by name, and the limits in `policy`.
    pub catalog: &'a Catalog,
}

/// One script to run.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub purpose: Purpose,
    pub source: &'a str,
    pub scope: Scope<'a>,
    /// The run and its count of visits, for a call that must be run even if another sees the same
    /// values. Calls without it share one evaluation.
    pub turn: Option<(i64, i64)>,
}

/// A hash that is equal for all calls that one evaluation can answer.
pub type CallId = [u8; 32];

/// A call that owns what it sees, so that it can wait for a worker.
#[derive(Debug)]
pub struct Request {
    pub id: CallId,
    job: Job<'static>,
    schedule: Option<Arc<Schedule>>,
    catalog: Arc<Catalog>,
    turn: Option<(i64, i64)>,
    /// The size of the call as JSON, by which a batch is bounded.
    pub bytes: usize,
}

/// What came of a script, with the answer as the type that its purpose gives.
#[derive(Clone, Debug)]
pub struct ScriptResult<T> {
    /// A fault's message names the line, where one is known.
    pub answer: Result<T, Fault>,
    /// After a fault, the last line is its message.
    pub log: Vec<LogLine>,
    /// The whole scratchpad, if the script changed it.
    pub scratchpad: Option<Fields>,
    /// What it assigned to `current`, by dotted path. Only a step's assignments are kept.
    pub assigned: Fields,
    /// The fields whose change could give another answer.
    pub depends_on: FieldSet,
}

/// What came of a script, with the answer still as JSON. Several calls may share it.
#[derive(Debug)]
pub struct Evaluation {
    pub ended: Result<Outcome, Fault>,
    pub log: Vec<(LogLevel, String)>,
    /// What the script read. That is not known if its worker stopped before the end.
    pub reads: Option<Reads>,
}

impl<'a> Call<'a> {
    pub(super) fn job(&self) -> Job<'a> {
        let scope = &self.scope;
        Job {
            purpose: self.purpose,
            source: Cow::Borrowed(self.source),
            now: scope.now,
            zone: scope.zone,
            record: Cow::Borrowed(scope.record),
            scratchpad: Cow::Borrowed(scope.scratchpad),
            inputs: Cow::Borrowed(scope.inputs),
            previous: scope.previous.map(Cow::Borrowed),
            seed: None,
        }
    }

    /// Gives the job with a seed that follows from what the call sees.
    pub(super) fn seeded_job(&self) -> Job<'a> {
        let (id, _) = self.identify();
        Job { seed: id.first_chunk().copied().map(u64::from_be_bytes), ..self.job() }
    }

    /// Gives the call's id, and its size as JSON.
    pub fn identify(&self) -> (CallId, usize) {
        let schedule = self.scope.schedule.map(|schedule| schedule.fingerprint());
        let seen = (self.job(), schedule, &self.scope.catalog.properties, self.turn);
        let json = serde_json::to_vec(&seen).unwrap_or_default();
        (Sha256::digest(&json).into(), json.len())
    }

    /// Copies what the call sees. `catalog` must be the one in its scope, and `identity` what
    /// [`Call::identify`] gave.
    pub fn to_request(self, identity: (CallId, usize), catalog: &Arc<Catalog>) -> Request {
        let scope = &self.scope;
        let job = Job {
            purpose: self.purpose,
            source: Cow::Owned(self.source.to_owned()),
            now: scope.now,
            zone: scope.zone,
            record: Cow::Owned(scope.record.clone()),
            scratchpad: Cow::Owned(scope.scratchpad.clone()),
            inputs: Cow::Owned(scope.inputs.clone()),
            previous: scope.previous.map(|previous| Cow::Owned(previous.to_owned())),
            seed: None,
        };
        let (id, bytes) = identity;
        let schedule = scope.schedule.cloned();
        Request { id, job, schedule, catalog: catalog.clone(), turn: self.turn, bytes }
    }
}

impl Request {
    pub(super) fn call(&self) -> Call<'_> {
        let job = &self.job;
        let scope = Scope {
            now: job.now,
            zone: job.zone,
            schedule: self.schedule.as_ref(),
            record: &job.record,
            scratchpad: &job.scratchpad,
            inputs: &job.inputs,
            previous: job.previous.as_deref(),
            catalog: &self.catalog,
        };
        Call { purpose: job.purpose, source: &job.source, scope, turn: self.turn }
    }
}

impl Evaluation {
    /// Gives the answer of a condition, without its log.
    pub fn verdict(&self) -> Result<bool, Fault> {
        let outcome = self.ended.as_ref().map_err(Fault::clone)?;
        serde::Deserialize::deserialize(&outcome.answer).map_err(worker_failure)
    }

    pub(super) fn failed(fault: Fault) -> Self {
        Self { ended: Err(fault), log: Vec::new(), reads: None }
    }

    /// Reads the answer as a `T`, and dates the log lines `now`.
    pub fn typed<T: DeserializeOwned>(&self, now: Timestamp) -> ScriptResult<T> {
        let line = |(level, message): &(LogLevel, String)| LogLine {
            at: now,
            level: *level,
            message: message.clone(),
        };
        let mut log: Vec<LogLine> = self.log.iter().map(line).collect();
        let depends_on = match &self.reads {
            Some(reads) if reads.is_repeatable && reads.properties.is_empty() => {
                reads.fields.clone()
            }
            // Its answer can change unseen, so each change of the record is a new occasion.
            _ => FieldSet::all(),
        };
        let ended = match &self.ended {
            Ok(outcome) => T::deserialize(&outcome.answer)
                .map(|answer| (answer, outcome))
                .map_err(worker_failure),
            Err(fault) => Err(fault.clone()),
        };
        match ended {
            Ok((answer, outcome)) => ScriptResult {
                answer: Ok(answer),
                log,
                scratchpad: outcome.scratchpad.clone(),
                assigned: outcome.assigned.clone(),
                depends_on,
            },
            Err(fault) => {
                log.push(line(&(LogLevel::Error, fault.message.en.clone())));
                let assigned = Fields::default();
                ScriptResult { answer: Err(fault), log, scratchpad: None, assigned, depends_on }
            }
        }
    }
}
