//! Why a timer is due when it is, as data. `words` puts it into sentences.

use std::sync::Arc;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use super::{Pause, Relative, SeriesPlace, TimerSpec};
use crate::calendar::{Calendar, Schedule, Zone};
use crate::clock::{Duration, Timestamp};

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
        let calendar = schedule
            .as_ref()
            .map_or_else(|| Calendar::elapsed(zone), |schedule| schedule.calendar(zone));
        let tzdb = crate::calendar::tzdb_version().into();
        Self { schedule, zone, run_zone: None, relative, tzdb, calendar }
    }

    /// Whether it has the same schedule and zone.
    pub(crate) fn counts_like(&self, other: &Self) -> bool {
        let fingerprint = |setup: &Self| setup.schedule.as_deref().map(Schedule::fingerprint);
        self.zone == other.zone && fingerprint(self) == fingerprint(other)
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
    /// The working days that the source gave, as in `3wd`. A new schedule gives them a new length.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub working_days: Option<u32>,
    /// The reading as working time from the start.
    pub whole: Duration,
    /// The working time after the Wait adjustment.
    pub amount: Duration,
    /// The due time before pauses and operators move it.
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
    /// The due time, moved by the pauses that have ended.
    pub due: Timestamp,
    pub place: SeriesPlace,
}

impl Explanation {
    /// The due time, followed by the later occurrences of its series as far as they can be found.
    pub fn occurrences(&self) -> impl Iterator<Item = Timestamp> {
        let later = self.spec.series().into_iter().flat_map(|series| {
            let occurrences =
                series.occurrences(&self.setup.calendar, self.setup.zone, self.place.served);
            let left = series.left_after(&self.place);
            let (passed, from) = occurrences.count(self.calculation.due, self.due, left);
            let next = move |after: &Timestamp| occurrences.next(*after).ok().flatten();
            let left = usize::try_from(left - passed).unwrap_or(usize::MAX);
            std::iter::successors(next(&from), next).take(left)
        });
        std::iter::once(self.due).chain(later)
    }

    /// The instant from which its present schedule counts.
    pub fn counts_from(&self) -> Timestamp {
        self.carried.map_or(self.start, |carried| carried.at)
    }
}
