//! Cron expressions. croner reads them and tells which wall-clock times match. Zones are ours.

use std::fmt;
use std::hash::{Hash, Hasher};

use chrono::{NaiveDate, NaiveTime, Timelike};
use croner::parser::{CronParser, Seconds, Year};
use serde::{Deserialize, Serialize};

use crate::text::excerpt;
use crate::{Error, Result, text};

const LONGEST: usize = 512;
/// Dates and weekdays repeat after 28 years.
const DAYS_OF_EVERY_KIND: usize = 28 * 366;

/// An expression of five fields, or of six with the second first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cron {
    text: String,
    parsed: Box<croner::Cron>,
    hours: Vec<u32>,
    minutes: Vec<u32>,
    seconds: Vec<u32>,
}

impl Cron {
    /// Refuses an expression that no date matches, such as 30 February.
    pub fn parse(text: &str) -> Result<Self> {
        let shown = excerpt(text);
        let unreadable = |reason: &dyn fmt::Display| {
            let reason = excerpt(reason.to_string().trim_end_matches('.'));
            Error::invalid(text!(
                "\"{shown}\" is not a cron expression ({reason}). Give minute, hour, day, month and weekday, as in \"0 9 15 * *\".",
                "„{shown}“ ist kein Cron-Ausdruck ({reason}). Geben Sie Minute, Stunde, Tag, Monat und Wochentag an, etwa „0 9 15 * *“."
            ))
        };
        if text.len() > LONGEST {
            return Err(unreadable(&format!("over {LONGEST} bytes")));
        }
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let parser = CronParser::builder().seconds(Seconds::Optional).year(Year::Disallowed);
        let parsed = parser.sloppy_ranges(true).build().parse(&text);
        let parsed = Box::new(parsed.map_err(|error| unreadable(&error))?);
        let pattern = &parsed.pattern;
        let cron = Self {
            hours: (0..24).filter(|hour| pattern.hour_match(*hour) == Ok(true)).collect(),
            minutes: (0..60).filter(|minute| pattern.minute_match(*minute) == Ok(true)).collect(),
            seconds: (0..60).filter(|second| pattern.second_match(*second) == Ok(true)).collect(),
            text,
            parsed,
        };
        let mut dates = NaiveDate::default().iter_days().take(DAYS_OF_EVERY_KIND);
        if !dates.any(|date| cron.has_date(date)) {
            return Err(Error::invalid(text!(
                "\"{shown}\" can never occur: no date has that day in that month.",
                "„{shown}“ tritt nie ein: Diesen Tag gibt es in diesem Monat nicht."
            )));
        }
        Ok(cron)
    }

    pub(super) fn has_date(&self, date: NaiveDate) -> bool {
        let Some(time) = self.times_from(NaiveTime::MIN).next() else { return false };
        self.parsed.is_time_matching(&date.and_time(time)) == Ok(true)
    }

    pub(crate) fn has_time(&self, time: NaiveTime) -> bool {
        self.times_from(time).next() == Some(time)
    }

    pub(super) fn is_once_a_day(&self) -> bool {
        self.hours.len() * self.minutes.len() * self.seconds.len() == 1
    }

    /// How many of its times of day are no later than `last`.
    pub(super) fn count_up_to(&self, last: NaiveTime) -> usize {
        let below = |values: &[u32], limit| values.partition_point(|value| *value < limit);
        let in_minute = self.seconds.len();
        let mut count = below(&self.hours, last.hour()) * self.minutes.len() * in_minute;
        if self.hours.contains(&last.hour()) {
            count += below(&self.minutes, last.minute()) * in_minute;
            if self.minutes.contains(&last.minute()) {
                count += below(&self.seconds, last.second() + 1);
            }
        }
        count
    }

    /// The time of day that has `index` others before it.
    pub(super) fn time_at(&self, index: usize) -> Option<NaiveTime> {
        let minutes = index.checked_div(self.seconds.len())?;
        let hour = self.hours.get(minutes.checked_div(self.minutes.len())?)?;
        let minute = self.minutes[minutes % self.minutes.len()];
        NaiveTime::from_hms_opt(*hour, minute, self.seconds[index % self.seconds.len()])
    }

    /// Its times of day in rising order, from the second that holds `first`.
    pub(super) fn times_from(&self, first: NaiveTime) -> impl Iterator<Item = NaiveTime> {
        fn from(values: &[u32], least: u32) -> impl Iterator<Item = u32> {
            values[values.partition_point(|value| *value < least)..].iter().copied()
        }
        from(&self.hours, first.hour()).flat_map(move |hour| {
            let least_minute = if hour == first.hour() { first.minute() } else { 0 };
            from(&self.minutes, least_minute).flat_map(move |minute| {
                let is_first_minute = hour == first.hour() && minute == first.minute();
                let least_second = if is_first_minute { first.second() } else { 0 };
                from(&self.seconds, least_second)
                    .filter_map(move |second| NaiveTime::from_hms_opt(hour, minute, second))
            })
        })
    }
}

impl fmt::Display for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl PartialEq for Cron {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Cron {}

impl Hash for Cron {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl TryFrom<String> for Cron {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        Self::parse(&text)
    }
}

impl From<Cron> for String {
    fn from(cron: Cron) -> Self {
        cron.text
    }
}
