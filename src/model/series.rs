//! A series is a timer that repeats. It has one live timer, whose firing creates the next.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::{RunId, TimerId};
use crate::calendar::{Calendar, DateInput, Occurrences, Repeat, Zone};

/// The definition of a series.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Series {
    pub repeat: Repeat,
    pub missed: IfMissed,
    /// No occurrence is later than this.
    pub until: Option<DateInput>,
    /// It ends after this many occurrences, whether they fired or were skipped.
    pub times: Option<u32>,
    /// Each firing starts a run of it, unless the one before is still live.
    pub workflow: Option<String>,
}

/// What becomes of the occurrences that passed while no engine ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(IntoStaticStr, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum IfMissed {
    /// One timer fires for all of them.
    #[default]
    Once,
    All,
    /// None fires that is over a minute late.
    Skip,
}

/// A timer's place in its series. The first timer has the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SeriesPlace {
    /// The first timer of the series, whose id is the series' id too. It is stored in a column.
    #[serde(skip)]
    pub first: Option<TimerId>,
    /// How many occurrences came before this one, fired or skipped.
    #[serde(skip_serializing_if = "is_default")]
    pub earlier: u64,
    /// How many later occurrences had passed as well when it fired, and will not fire.
    #[serde(skip_serializing_if = "is_default")]
    pub missed: u64,
    /// How many timers in a row have fired with the next one overdue already.
    #[serde(skip_serializing_if = "is_default")]
    pub caught_up: u32,
    /// The last date that the occurrence before stood for. No change of the schedule brings it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served: Option<NaiveDate>,
    /// A change has moved it into the past, so it fires once and is not late.
    #[serde(skip_serializing_if = "is_default")]
    pub is_moved_back: bool,
    /// The latest run that the series has started.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Series {
    /// Its occurrences in a timer's calendar and zone in force. Those of the dates up to `served` are done.
    pub fn occurrences<'a>(
        &'a self,
        calendar: &'a Calendar,
        zone: Zone,
        served: Option<NaiveDate>,
    ) -> Occurrences<'a> {
        let until = self.until.map(|until| until.in_zone(zone));
        Occurrences { repeat: &self.repeat, calendar, zone, until, served }
    }

    /// How many occurrences may follow the one at `place`.
    pub fn left_after(&self, place: &SeriesPlace) -> u64 {
        self.times.map_or(u64::MAX, |times| u64::from(times).saturating_sub(place.earlier + 1))
    }
}
