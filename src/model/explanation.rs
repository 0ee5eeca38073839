//! Why a timer is due when it is, as data. `words` puts it into sentences.

use std::sync::Arc;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{Pause, Relative, TimerSpec};
use crate::calendar::{Calendar, Schedule, Zone};
use crate::clock::{Duration, Timestamp};
use crate::text::Text;

/// The definitions that a timer was resolved with. It keeps them when the config changes.
#[derive(Clone, Debug)]
pub struct Setup {
    pub schedule: Option<Arc<Schedule>>,
    /// The zone in force.
    pub zone: Zone,
    /// Its run's zone, which is in force unless the timer or its schedule has one.
    pub run_zone: Option<Zone>,
    pub relative: Option<Relative>,
    /// The version of the zone rules.
    pub tzdb: Arc<str>,
    pub calendar: Calendar,
}

impl Setup {
    pub fn new(schedule: Option<Arc<Schedule>>, zone: Zone, relative: Option<Relative>) -> Self {
        let calendar =
            schedule.as_ref().map_or_else(|| Calendar::elapsed(zone), |it| it.calendar(zone));
        let tzdb = crate::calendar::tzdb_version().into();
        Self { schedule, zone, run_zone: None, relative, tzdb, calendar }
    }

    pub fn schedule_name(&self) -> Option<&str> {
        self.schedule.as_deref().map(Schedule::name)
    }
}

/// The timer's own zone, else its schedule's, else its run's, else GMT; never the machine's.
pub fn zone_in_force(own: Option<Zone>, schedule: Option<&Schedule>, of_run: Option<Zone>) -> Zone {
    own.or(schedule.and_then(Schedule::zone)).or(of_run).unwrap_or(Zone::GMT)
}

/// What the source gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reading {
    Duration(Duration),
    Date(Timestamp),
}

/// The figures between a timer's start and its due time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Calculation {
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

/// The time that a timer had used when its schedule or zone last changed. The past is not
/// recounted: only the rest is spent in the new schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Carried {
    pub at: Timestamp,
    pub used: Duration,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub spec: TimerSpec,
    pub setup: Arc<Setup>,
    pub start: Timestamp,
    pub calculation: Calculation,
    pub carried: Option<Carried>,
    /// The pauses that count, or still will.
    pub pauses: Vec<Pause>,
    /// The time that an operator set in place of the calculated one.
    pub rescheduled: Option<Timestamp>,
    /// With the pauses that have ended.
    pub due: Timestamp,
}

impl Explanation {
    /// The instant from which its present schedule counts.
    pub fn counts_from(&self) -> Timestamp {
        self.carried.map_or(self.start, |carried| carried.at)
    }
}

/// Why a timer or a step is in error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    pub message: Text,
    /// The line of the script.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl From<Text> for Fault {
    fn from(message: Text) -> Self {
        Self { message, line: None }
    }
}

impl From<crate::Error> for Fault {
    fn from(error: crate::Error) -> Self {
        error.message.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum LogLevel {
    Debug,
    Info,
    Warn,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    pub at: Timestamp,
    pub level: LogLevel,
    pub message: String,
}
