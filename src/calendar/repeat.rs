//! The rules by which a timer repeats. `occurrences.rs` finds their instants.

use std::fmt;

use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime, Timelike};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::cron::Cron;
use super::scan::is_among;
use super::time_of_day::parse_time_of_day;
use crate::clock::Duration;
use crate::text::excerpt;
use crate::{Error, Result, text};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Repeat {
    /// Each time that this much more has been counted.
    Interval(Duration),
    /// On every so many working days. `time` is None only until the start has supplied it.
    WorkingDays {
        days: u32,
        time: Option<TimeOfDay>,
    },
    /// On one working day of each cycle. Day 1 is the first, and day -1 the last.
    Cycle {
        cycle: Cycle,
        day: i32,
        time: TimeOfDay,
    },
    Cron {
        cron: Cron,
        closed: IfClosed,
    },
}

/// A stretch of the calendar in which a rule occurs once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Cycle {
    Day,
    /// It begins on Monday.
    Week,
    Month,
    Quarter,
    Year,
}

impl Cycle {
    pub(crate) fn named(name: &str) -> Option<Self> {
        const NAMES: [(Cycle, &[&str]); 5] = [
            (
                Cycle::Day,
                &["day", "daily", "working day", "business day", "tag", "täglich", "arbeitstag"],
            ),
            (Cycle::Week, &["week", "weekly", "woche", "wöchentlich"]),
            (Cycle::Month, &["month", "monthly", "monat", "monatlich"]),
            (Cycle::Quarter, &["quarter", "quarterly", "quartal"]),
            (Cycle::Year, &["year", "yearly", "jahr", "jährlich"]),
        ];
        NAMES.iter().find(|(_, names)| is_among(name.trim(), names)).map(|(cycle, _)| *cycle)
    }

    pub(crate) fn most_days(self) -> u32 {
        match self {
            Self::Day => 1,
            Self::Week => 7,
            Self::Month => 31,
            Self::Quarter => 92,
            Self::Year => 366,
        }
    }

    /// The first and the last date of the one that holds `date`.
    pub(crate) fn around(self, date: NaiveDate) -> (NaiveDate, NaiveDate) {
        let months = match self {
            Self::Day => return (date, date),
            Self::Week => {
                let monday = date - Days::new(date.weekday().num_days_from_monday().into());
                return (monday, monday + Days::new(6));
            }
            Self::Month => 1,
            Self::Quarter => 3,
            Self::Year => 12,
        };
        let first = date - Days::new(date.day0().into()) - Months::new(date.month0() % months);
        (first, first + Months::new(months) - Days::new(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeOfDay {
    Open,
    Close,
    /// It stands even outside the working hours.
    At(NaiveTime),
}

impl TimeOfDay {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if is_among(text.trim(), &["open", "opening", "beginn", "öffnung"]) {
            return Ok(Self::Open);
        }
        if is_among(text.trim(), &["close", "closing", "ende", "schluss"]) {
            return Ok(Self::Close);
        }
        parse_time_of_day(text).map(Self::At).ok_or_else(|| {
            Error::invalid(text!(
                "\"{}\" is not a time of day. Write it like 16:30, from 00:00 to 23:59, or as open or close.",
                "„{}“ ist keine Uhrzeit. Schreiben Sie etwa 16:30, von 00:00 bis 23:59, oder open oder close.",
                excerpt(text)
            ))
        })
    }
}

/// Writes text that `TimeOfDay::parse` reads back.
impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Open => f.write_str("open"),
            Self::Close => f.write_str("close"),
            Self::At(time) if time.second() == 0 => time.format("%H:%M").fmt(f),
            Self::At(time) => time.format("%H:%M:%S").fmt(f),
        }
    }
}

/// What becomes of a cron expression's occurrence on a closed day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(IntoStaticStr, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum IfClosed {
    #[default]
    Skip,
    /// It moves to the next working day, at the same time of day.
    Next,
    Previous,
}
