//! A stored timer.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{
    EventId, Explanation, Fault, LogLine, Pause, Reckoning, RunId, Setup, SourceKind, State,
    TimerId, TimerResult, TimerSpec,
};
use crate::clock::{Duration, Timestamp};

/// In JSON it is a [`TimerJson`].
#[derive(Clone, Debug)]
pub struct Timer {
    pub id: TimerId,
    pub name: String,
    pub state: State,
    pub started: Timestamp,
    /// None while executing or in error. While paused, the time that it was due before the pause.
    pub due: Option<Timestamp>,
    /// When it entered its state.
    pub since: Timestamp,
    pub key: Option<String>,
    pub record: Option<String>,
    pub run: Option<RunId>,
    pub spec: TimerSpec,
    pub setup: Arc<Setup>,
    pub reckoning: Option<Reckoning>,
    pub extras: Extras,
    /// The newest event of its history.
    pub last_event: EventId,
}

/// What most timers do without.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Extras {
    pub pauses: Vec<Pause>,
    /// Its run paused it, and so its run resumes it.
    pub paused_by_run: bool,
    pub rescheduled: Option<Timestamp>,
    pub fault: Option<Fault>,
    pub log: Vec<LogLine>,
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
    /// From 0 to 1.
    pub fn fraction(&self) -> f64 {
        match (self.counted + self.left).0 {
            0 => 1.0,
            total => self.counted.0 as f64 / total as f64,
        }
    }
}

impl Timer {
    pub fn ended(&self) -> Option<Timestamp> {
        self.state.has_ended().then_some(self.since)
    }

    /// Whether its clock is stopped, which it can also be while it is in error.
    pub fn is_pausing(&self) -> bool {
        Pause::open(&self.extras.pauses).is_some()
    }

    /// None until the due time has been computed.
    pub fn explanation(&self) -> Option<Explanation> {
        Some(Explanation {
            spec: self.spec.clone(),
            setup: self.setup.clone(),
            start: self.started,
            reckoning: self.reckoning?,
            pauses: self.extras.pauses.clone(),
            rescheduled: self.extras.rescheduled,
            due: self.due?,
        })
    }

    /// None without a due time.
    pub fn progress(&self, now: Timestamp) -> Option<Progress> {
        let (due, calendar) = (self.due?, &self.setup.calendar);
        let open_pause = Pause::open(&self.extras.pauses);
        let until = open_pause.map(|pause| pause.from).or(self.ended()).unwrap_or(now);
        let until = until.max(self.started).min(due);
        let mut counted = calendar.between(self.started, until);
        for pause in &self.extras.pauses {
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
}

impl Serialize for Timer {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        TimerJson {
            id: self.id,
            name: &self.name,
            state: self.state,
            result: self.state.result(),
            started: self.started,
            due: self.due.filter(|_| self.state != State::Paused),
            ended: self.ended(),
            source: self.spec.source.kind(),
            schedule: self.setup.schedule_name(),
            zone: self.setup.zone.name(),
            key: self.key.as_deref(),
            record: self.record.as_deref(),
            run: self.run,
            action: self.spec.action.as_deref(),
            error: self.extras.fault.as_ref().map(|fault| fault.message.en.as_str()),
        }
        .serialize(serializer)
    }
}
