//! Zones, schedules and working-time arithmetic. Pure: no I/O and no clock.
#![allow(unused_variables, dead_code)]

use std::sync::Arc;

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::text::{Language, Text};

/// The version of the zone rules, such as `2026f`.
pub fn tzdb_version() -> &'static str {
    todo!()
}

/// A time zone. In JSON it is its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Zone(u16);

impl Zone {
    /// Named `GMT`: the zone in force when nothing names one.
    pub const GMT: Self = Self(0);
    pub const UTC: Self = Self(1);
    /// Ignores letter case; the error suggests the nearest name.
    pub fn parse(name: &str) -> Result<Self> {
        todo!()
    }
    pub fn names() -> impl Iterator<Item = &'static str> {
        std::iter::empty()
    }
    pub fn name(self) -> &'static str {
        todo!()
    }
    /// Whether the zone is UTC under any name.
    pub fn is_utc(self) -> bool {
        todo!()
    }
    pub fn offset(self, at: Timestamp) -> Duration {
        todo!()
    }
    /// `CET`, or `+07` where there is none.
    pub fn abbreviation(self, at: Timestamp) -> String {
        todo!()
    }
    pub fn local(self, at: Timestamp) -> NaiveDateTime {
        todo!()
    }
    /// A repeated local time means the first; a skipped one moves forward by the gap.
    pub fn instant(self, local: NaiveDateTime) -> Timestamp {
        todo!()
    }
    /// The changes of offset in `from..to`.
    pub fn shifts(self, from: Timestamp, to: Timestamp) -> Vec<ClockShift> {
        todo!()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockShift {
    pub at: Timestamp,
    /** Positive when clocks go forward. */
    pub by: Duration,
}

/// A date as someone wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DateInput {
    Exact(Timestamp),
    Local(NaiveDateTime),
}

impl DateInput {
    /// Refuses what lies outside `Timestamp::MIN..=Timestamp::MAX`.
    pub fn parse(text: &str) -> Result<Self> {
        todo!()
    }
    pub fn in_zone(self, zone: Zone) -> Timestamp {
        todo!()
    }
}

/// Text that `DateInput::parse` reads back.
impl std::fmt::Display for DateInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}

/// Refuses a negative duration and one above `Duration::MAX`.
pub fn parse_duration(text: &str) -> Result<Duration> {
    todo!()
}

/// Exact text, such as `1d 4h 30s`, that `parse_duration` reads back (a negative one starts with `-`).
pub fn format_duration(duration: Duration) -> String {
    todo!()
}

/// A length of time or a date: what a timer's source gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeValue {
    Duration(Duration),
    Date(DateInput),
}

impl TimeValue {
    /// Reads a record field, where `1970-01-02 03:00:00` is 27 hours.
    pub fn parse(text: &str) -> Result<Self> {
        todo!()
    }
}

/// Working hours and holidays. Its serialized form is whole (it holds the dates of presets and
/// feeds, and the schedules that it includes), because the store pins it for each timer.
#[derive(Debug, Serialize, Deserialize)]
pub struct Schedule {}

impl Schedule {
    pub fn built_in() -> Vec<Arc<Schedule>> {
        todo!()
    }
    pub fn name(&self) -> &str {
        todo!()
    }
    /// None if it floats.
    pub fn zone(&self) -> Option<Zone> {
        todo!()
    }
    /// Short, such as `Mon-Fri 08:00-17:00`.
    pub fn summary(&self, language: Language) -> String {
        todo!()
    }
    /// A stable hash of the serialized form, computed once.
    pub fn fingerprint(&self) -> [u8; 16] {
        todo!()
    }
    /// The holiday source that ends first.
    pub fn coverage(&self) -> Option<Coverage> {
        todo!()
    }
    /// The named closed or shortened days in `from..=to`.
    pub fn holidays(&self, from: NaiveDate, to: NaiveDate) -> Vec<Holiday> {
        todo!()
    }
    /// The schedule in its own zone, or in `zone` if it floats. Cheap: compiled years are shared.
    pub fn calendar(&self, zone: Zone) -> Calendar {
        todo!()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Coverage {
    pub source: String,
    pub last_year: i32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Holiday {
    pub date: NaiveDate,
    pub name: String,
    pub source: String,
}

/// Half open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Interval {
    pub start: Timestamp,
    pub end: Timestamp,
}

/// One local day of a calendar.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Day {
    pub date: NaiveDate,
    /// Midnight to midnight.
    pub extent: Interval,
    /// Working time within the day.
    pub open: Vec<Interval>,
    /// The holiday's name, or "special hours".
    pub note: Option<Text>,
}

/// Working time in one zone. Cheap to clone, `Send` and `Sync`.
#[derive(Clone, Debug)]
pub struct Calendar {}

impl Calendar {
    /// No schedule: every instant counts.
    pub fn elapsed(zone: Zone) -> Self {
        todo!()
    }
    pub fn zone(&self) -> Zone {
        todo!()
    }
    /// The earliest instant at which `amount` is used up. Zero changes nothing; a negative amount
    /// counts back. Fails without working time ahead, past the coverage, or past `Timestamp::MAX`.
    pub fn add(&self, from: Timestamp, amount: Duration) -> Result<Timestamp> {
        todo!()
    }
    /// Signed working time.
    pub fn between(&self, from: Timestamp, to: Timestamp) -> Duration {
        todo!()
    }
    /// Fails if `at` lies beyond the years that the holiday sources cover.
    pub fn check_coverage(&self, at: Timestamp) -> Result<()> {
        todo!()
    }
    pub fn is_open(&self, at: Timestamp) -> bool {
        todo!()
    }
    /// `at` itself if open then. Fails as `add` does.
    pub fn next_open(&self, at: Timestamp) -> Result<Timestamp> {
        todo!()
    }
    /// When the working time that holds `at` ends; None if closed then, or open for over a year.
    pub fn open_until(&self, at: Timestamp) -> Option<Timestamp> {
        todo!()
    }
    /// Working time in `from..to`, clipped and merged.
    pub fn intervals(&self, from: Timestamp, to: Timestamp) -> Vec<Interval> {
        todo!()
    }
    pub fn day(&self, date: NaiveDate) -> Day {
        todo!()
    }
}

/// A number of working days and a time of day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BusinessDays {
    pub days: u32,
    /// None is that day's closing time.
    pub at: Option<NaiveTime>,
    pub cutoff: Option<NaiveTime>,
}

impl BusinessDays {
    pub fn built_in() -> Vec<(&'static str, Self)> {
        todo!()
    }
    /// With an elapsed calendar, working days are Monday to Friday and close at 17:00.
    pub fn target(&self, start: Timestamp, calendar: &Calendar) -> Result<Timestamp> {
        todo!()
    }
}
