//! Why a timer is due when it is, as data. `words` puts it into sentences.

use std::sync::Arc;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use super::{Relative, TimerSpec, named_enum};
use crate::calendar::{Calendar, Schedule, Zone};
use crate::clock::{Duration, Timestamp};
use crate::text::Text;

/// The definitions that a timer was resolved with. It keeps them when the config changes.
#[derive(Clone, Debug)]
pub struct Setup {
    pub schedule: Option<Arc<Schedule>>,
    /// The zone in force.
    pub zone: Zone,
    pub relative: Option<Relative>,
    /// The version of the zone rules.
    pub tzdb: Arc<str>,
    pub calendar: Calendar,
}

impl Setup {
    pub fn new(schedule: Option<Arc<Schedule>>, zone: Zone, relative: Option<Relative>) -> Self {
        let calendar =
            schedule.as_ref().map_or_else(|| Calendar::elapsed(zone), |it| it.calendar(zone));
        Self { schedule, zone, relative, tzdb: crate::calendar::tzdb_version().into(), calendar }
    }

    pub fn schedule_name(&self) -> Option<&str> {
        self.schedule.as_deref().map(Schedule::name)
    }
}

/// The zone that is named, else the schedule's own, else GMT; never the machine's.
pub fn zone_in_force(named: Option<Zone>, schedule: Option<&Schedule>) -> Zone {
    named.or_else(|| schedule?.zone()).unwrap_or(Zone::GMT)
}

/// What the source gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reading {
    Duration(Duration),
    Date(Timestamp),
}

/// The figures between a timer's start and its due time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reckoning {
    pub reading: Reading,
    /// A field's date as it was written, if it had no offset. New zone rules give it a new instant.
    pub local: Option<NaiveDateTime>,
    /// The reading as working time from the start.
    pub whole: Duration,
    /// The same after the Wait adjustment.
    pub amount: Duration,
    /// Before pauses and operators move it.
    pub due: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub from: Timestamp,
    /// None while it lasts.
    pub to: Option<Timestamp>,
}

impl Pause {
    /// The one of `pauses` that still lasts.
    pub fn open(pauses: &[Self]) -> Option<&Self> {
        pauses.last().filter(|pause| pause.to.is_none())
    }
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub spec: TimerSpec,
    pub setup: Arc<Setup>,
    pub start: Timestamp,
    pub reckoning: Reckoning,
    /// The pauses that count, or still will.
    pub pauses: Vec<Pause>,
    /// The time that an operator set in place of the reckoned one.
    pub rescheduled: Option<Timestamp>,
    /// With the pauses that have ended.
    pub due: Timestamp,
}

/// Why a timer or a step is in error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub message: Text,
    /// The line of the script.
    pub line: Option<u32>,
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        Self { message: error.message, line: None }
    }
}

named_enum! {
    LogLevel {
        Debug = "debug",
        Info = "info",
        Warn = "warn",
        Error = "error",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct LogLine {
    pub at: Timestamp,
    pub level: LogLevel,
    pub message: String,
}
