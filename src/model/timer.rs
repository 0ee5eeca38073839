//! A stored timer.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    Calculation, Carried, ClockId, EventId, Explanation, Fault, LogLine, Origin, Pauses, Reading,
    RunId, Setup, SourceKind, State, TimerId, TimerRequest, TimerResult, TimerSpec,
};
use crate::clock::{Duration, Timestamp};

/// A timer with its definition and its figures. In JSON it is a [`TimerJson`].
#[derive(Clone, Debug)]
pub struct Timer {
    pub id: TimerId,
    pub name: String,
    pub state: State,
    pub started: Timestamp,
    /// It is None while executing or in error. While paused, it is the time from before the pause.
    pub due: Option<Timestamp>,
    /// When it entered its state, or a waiting timer last got its due time.
    pub since: Timestamp,
    pub key: Option<String>,
    pub record: Option<String>,
    pub run: Option<RunId>,
    pub spec: TimerSpec,
    pub setup: Arc<Setup>,
    pub calculation: Option<Calculation>,
    pub details: Details,
    /// The newest event of its history.
    pub last_event: EventId,
}

/// The parts of a timer that are mostly empty, and so are stored together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    #[serde(skip_serializing_if = "Pauses::is_empty")]
    pub pauses: Pauses,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub carried: Option<Carried>,
    /// The due time that an operator set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rescheduled: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<LogLine>,
    /// It was created while changes to its record were queued, and has read those up to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub read_ahead: Option<i64>,
    /// The SLA clock whose alert it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clock: Option<ClockId>,
    /// The options that its migrated step has, while it keeps the due time of its old ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<Box<Revision>>,
}

/// The options that a migration has given a waiting timer. They take effect when it is recalculated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub spec: TimerSpec,
    pub start: Timestamp,
    /// What its script gave at the migration, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Result<Reading, Fault>>,
}

/// How far a timer has come, in the time that it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub counted: Duration,
    pub left: Duration,
    /// It is waiting, and its schedule is closed.
    pub off_hours: bool,
}

impl Progress {
    /// The share of its time that is used, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        match (self.counted + self.left).as_millis() {
            0 => 1.0,
            total => self.counted.as_millis() as f64 / total as f64,
        }
    }
}

impl Timer {
    pub fn ended(&self) -> Option<Timestamp> {
        self.state.has_ended().then_some(self.since)
    }

    /// The instant from which its present schedule counts.
    pub fn counts_from(&self) -> Timestamp {
        self.details.carried.map_or(self.started, |carried| carried.at)
    }

    /// Whether its source left no time to wait.
    pub fn completes_at_once(&self) -> bool {
        self.state == State::Waiting && self.due == Some(self.started)
    }

    /// The options for another timer like this one, starting now and outside any run.
    pub fn duplicate_request(&self) -> TimerRequest {
        let mut spec = self.spec.clone();
        if spec.schedule == Origin::Workflow {
            let name = self.setup.schedule_name();
            spec.schedule = name.map_or(Origin::None, |name| Origin::Named(name.to_owned()));
        }
        if spec.zone == Origin::Workflow {
            spec.zone = Origin::Named(self.setup.zone);
        }
        spec.from_run = false;
        TimerRequest {
            name: Some(self.name.clone()),
            record: self.record.clone(),
            ..(&spec).into()
        }
    }

    /// Tells why it is due when it is, once the due time has been computed.
    pub fn explanation(&self) -> Option<Explanation> {
        Some(Explanation {
            spec: self.spec.clone(),
            setup: self.setup.clone(),
            start: self.started,
            calculation: self.calculation?,
            carried: self.details.carried,
            pauses: self.details.pauses.spans().to_vec(),
            rescheduled: self.details.rescheduled,
            due: self.due?,
        })
    }

    /// Tells how far it has come at `now`, if it has a due time.
    pub fn progress(&self, now: Timestamp) -> Option<Progress> {
        let due = self.due?;
        let calendar = &self.setup.calendar;
        let Details { pauses, carried, .. } = &self.details;
        let from = self.counts_from();
        let until = pauses.since().or(self.ended()).unwrap_or(now).max(from).min(due);
        let mut counted = calendar.between(from, until);
        counted += carried.map_or(Duration::ZERO, |carried| carried.used);
        for pause in pauses.spans() {
            counted = counted - calendar.between(pause.from, pause.to.unwrap_or(pause.from));
        }
        Some(Progress {
            counted: counted.max(Duration::ZERO),
            left: calendar.between(until, due),
            off_hours: self.state == State::Waiting && !calendar.is_open(now),
        })
    }
}

#[derive(Serialize, utoipa::ToSchema)]
#[schema(as = Timer)]
pub struct TimerJson<'a> {
    id: TimerId,
    name: &'a str,
    state: State,
    result: Option<TimerResult>,
    started: Timestamp,
    /// Null while executing, paused or in error.
    due: Option<Timestamp>,
    ended: Option<Timestamp>,
    source: SourceKind,
    schedule: Option<&'a str>,
    /// The zone in force.
    zone: &'a str,
    key: Option<&'a str>,
    record: Option<&'a str>,
    run: Option<RunId>,
    action: Option<&'a str>,
    error: Option<&'a str>,
    /// The SLA clock whose alert it is. Other timers do not have this key.
    #[serde(skip_serializing_if = "Option::is_none")]
    clock: Option<ClockId>,
}

impl Serialize for Timer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TimerJson {
            id: self.id,
            name: &self.name,
            state: self.state,
            result: self.state.result(),
            started: self.started,
            due: if self.state == State::Paused { None } else { self.due },
            ended: self.ended(),
            source: self.spec.source.kind(),
            schedule: self.setup.schedule_name(),
            zone: self.setup.zone.name(),
            key: self.key.as_deref(),
            record: self.record.as_deref(),
            run: self.run,
            action: self.spec.action.as_deref(),
            error: self.details.fault.as_ref().map(|fault| fault.message.en.as_str()),
            clock: self.details.clock,
        }
        .serialize(serializer)
    }
}
