//! Weekdays, times of day and the spans between them.

use std::fmt;

use chrono::{NaiveTime, Weekday};
use serde::{Deserialize, Serialize};

use super::scan::{Scanner, is_among};
use crate::text::{Language, excerpt};
use crate::{Error, Result, text};

const DAY: u32 = 86_400;
const DASHES: [char; 2] = ['-', '–'];

/// How a day of the week is read and shown.
struct DayNames {
    day: Weekday,
    /// Its abbreviation in German. chrono supplies the English one.
    german: &'static str,
    /// All that a user may write for it. Messages offer the first.
    accepted: &'static [&'static str],
}

const fn names(day: Weekday, german: &'static str, accepted: &'static [&'static str]) -> DayNames {
    DayNames { day, german, accepted }
}

const WEEKDAYS: [DayNames; 7] = [
    names(Weekday::Mon, "Mo", &["mon", "monday", "mo", "montag"]),
    names(Weekday::Tue, "Di", &["tue", "tues", "tuesday", "tu", "di", "dienstag"]),
    names(Weekday::Wed, "Mi", &["wed", "wednesday", "we", "mi", "mittwoch"]),
    names(Weekday::Thu, "Do", &["thu", "thur", "thurs", "thursday", "th", "do", "donnerstag"]),
    names(Weekday::Fri, "Fr", &["fri", "friday", "fr", "freitag"]),
    names(Weekday::Sat, "Sa", &["sat", "saturday", "sa", "samstag"]),
    names(Weekday::Sun, "So", &["sun", "sunday", "su", "so", "sonntag"]),
];

pub(super) fn weekday(name: &str) -> Option<Weekday> {
    // Every date is tried for a leading weekday, and most have none.
    if name.is_empty() {
        return None;
    }
    WEEKDAYS.iter().find(|names| is_among(name, names.accepted)).map(|names| names.day)
}

/// A set of days of the week. Monday is the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weekdays(u8);

impl Weekdays {
    pub const ALL: Self = Self(0b111_1111);
    pub const MONDAY_TO_FRIDAY: Self = Self(0b001_1111);

    /// Reads `mon`, `mon-fri`, `fri-mon` and `mon,wed,fri`.
    pub fn parse(text: &str) -> Result<Self> {
        let named = |name: &str| {
            let known = WEEKDAYS.iter().map(|names| names.accepted[0]);
            let unknown = || Error::unknown(&text!("weekday", "Wochentag"), name, known);
            weekday(name.trim()).ok_or_else(unknown)
        };
        let mut set = 0;
        for range in text.split(',') {
            let (first, last) = range.split_once(DASHES).unwrap_or((range, range));
            let first = named(first)?;
            let last = named(last)?;
            for step in 0..=last.days_since(first) {
                set |= 1 << ((first.num_days_from_monday() + step) % 7);
            }
        }
        Ok(Self(set))
    }

    pub fn contains(self, day: Weekday) -> bool {
        self.0 & (1 << day.num_days_from_monday()) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Weekday> {
        WEEKDAYS.iter().map(|names| names.day).filter(move |day| self.contains(*day))
    }
}

impl From<Weekday> for Weekdays {
    fn from(day: Weekday) -> Self {
        Self(1 << day.num_days_from_monday())
    }
}

/// A stretch of wall-clock time that starts on some day, such as `08:00-17:00`. It excludes its
/// end, which may lie on a later day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) const WHOLE_DAY: Self = Self { start: 0, end: DAY };
    pub(super) const OFFICE_HOURS: Self = Self { start: 8 * 3600, end: 17 * 3600 };
    /// How many days after its start a span may end.
    pub(crate) const MOST_DAYS: u32 = 366;

    /// Takes seconds since the midnight of its day. It returns `None` unless the span starts on
    /// that day, is not empty, and ends within `MOST_DAYS`.
    pub(crate) fn new(start: u32, end: u32) -> Option<Self> {
        let span = Self { start, end };
        let is_valid = start < DAY && start < end && span.nights() <= Self::MOST_DAYS;
        is_valid.then_some(span)
    }

    /// The start, in seconds since the midnight of its day.
    pub(super) fn start(self) -> u32 {
        self.start
    }

    /// The end, in seconds since the same midnight as the start.
    pub(super) fn end(self) -> u32 {
        self.end
    }

    /// Reads `08:00-17:00`, the overnight `22:00-06:00`, and `18:00-06:00+3`, which ends 3 days later.
    pub fn parse(text: &str) -> Result<Self> {
        Self::read(&mut Scanner::new(text)).ok_or_else(|| {
            Error::invalid(text!(
                "\"{}\" is not a span of hours. Write it like 08:00-17:00, 22:00-06:00 or 18:00-06:00+3 (at most +{}).",
                "„{}“ ist keine Zeitspanne. Schreiben Sie etwa 08:00-17:00, 22:00-06:00 oder 18:00-06:00+3 (höchstens +{}).",
                excerpt(text),
                Self::MOST_DAYS
            ))
        })
    }

    fn read(scanner: &mut Scanner) -> Option<Self> {
        let start = seconds(scanner)?;
        scanner.spaces();
        scanner.eat_any(&DASHES)?;
        scanner.spaces();
        let end = seconds(scanner)?;
        // 23:59 and 23:59:59 are how most systems spell midnight.
        let end = if end == DAY - 60 || end == DAY - 1 { DAY } else { end };
        let days = if scanner.eat('+') { scanner.number(1..=3)? } else { u32::from(end <= start) };
        if !scanner.is_done() || days > Self::MOST_DAYS {
            return None;
        }
        Self::new(start, end + days * DAY)
    }

    /// The time of day at which it ends, if that is on the day after its start.
    pub(super) fn end_next_morning(self) -> Option<NaiveTime> {
        let seconds = self.end.checked_sub(DAY).filter(|seconds| *seconds > 0)?;
        NaiveTime::from_num_seconds_from_midnight_opt(seconds, 0)
    }

    /// How many midnights lie within it.
    pub(super) fn nights(self) -> u32 {
        self.end.saturating_sub(1) / DAY
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clock = |seconds: u32| match seconds % 60 {
            0 => format!("{:02}:{:02}", seconds / 3600, seconds / 60 % 60),
            rest => format!("{:02}:{:02}:{rest:02}", seconds / 3600, seconds / 60 % 60),
        };
        write!(f, "{}-{}", clock(self.start), clock(self.end - self.nights() * DAY))?;
        if self.end > self.start + DAY { write!(f, "+{}", self.nights()) } else { Ok(()) }
    }
}

/// Reads `16:00` or `16:00:30`.
pub fn parse_time(text: &str) -> Result<NaiveTime> {
    let mut scanner = Scanner::new(text);
    if let Some(seconds) = seconds(&mut scanner)
        && scanner.is_done()
        && let Some(time) = NaiveTime::from_num_seconds_from_midnight_opt(seconds, 0)
    {
        return Ok(time);
    }
    Err(Error::invalid(text!(
        "\"{}\" is not a time of day. Write it like 16:00, from 00:00 to 23:59.",
        "„{}“ ist keine Uhrzeit. Schreiben Sie etwa 16:00, von 00:00 bis 23:59.",
        excerpt(text)
    )))
}

/// Reads a time from `0:00` to `24:00` as the seconds since midnight.
fn seconds(scanner: &mut Scanner) -> Option<u32> {
    let hour = scanner.number(1..=2)?;
    let minute = scanner.two_digits_after(&[':'])?;
    let second = scanner.two_digits_after(&[':']).unwrap_or(0);
    let total = hour * 3600 + minute * 60 + second;
    (minute < 60 && second < 60 && total <= DAY).then_some(total)
}

/// The spans that start on each day of the week.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Week([Vec<Span>; 7]);

impl Week {
    pub fn on(&self, day: Weekday) -> &[Span] {
        &self.0[day.num_days_from_monday() as usize]
    }

    pub fn set(&mut self, days: Weekdays, spans: &[Span]) {
        for day in days.iter() {
            let own = &mut self.0[day.num_days_from_monday() as usize];
            *own = spans.to_vec();
            own.sort_unstable();
        }
    }

    pub(super) fn spans(&self) -> impl Iterator<Item = Span> {
        self.0.iter().flatten().copied()
    }

    /// One phrase, such as `Mon-Fri 08:00-17:00`, for each run of days with the same hours.
    pub(super) fn phrases(&self, language: Language) -> Vec<String> {
        let name = |names: &DayNames| language.pick(names.day.to_string(), names.german.to_owned());
        let mut phrases = Vec::new();
        for run in WEEKDAYS.chunk_by(|one, next| self.on(one.day) == self.on(next.day)) {
            let spans: Vec<_> = self.on(run[0].day).iter().map(Span::to_string).collect();
            if spans.is_empty() {
                continue;
            }
            let days = match run {
                [first, .., last] => format!("{}-{}", name(first), name(last)),
                _ => name(&run[0]),
            };
            phrases.push(format!("{days} {}", spans.join(", ")));
        }
        phrases
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_run_overnight_and_to_midnight() {
        let hours = |text| Span::parse(text).map(|span| (span.start / 3600, span.end / 3600)).ok();
        assert_eq!(hours("8:00 – 17:00"), Some((8, 17)));
        assert_eq!(hours("22:00-06:00"), Some((22, 30)));
        assert_eq!(hours("08:00-08:00"), Some((8, 32)));
        assert_eq!(hours("18:00-06:00+3"), Some((18, 78)));
        for midnight in ["16:00-24:00", "16:00-23:59", "16:00-23:59:59", "16:00-00:00"] {
            assert_eq!(hours(midnight), Some((16, 24)), "{midnight}");
        }
        for bad in ["8-17", "24:00-06:00", "08:00-24:01", "08:00", "09:00-08:00+0", "8:00-9:00+367"]
        {
            assert_eq!(hours(bad), None, "{bad}");
        }
    }

    #[test]
    fn weekday_ranges_wrap_around() {
        let days: Vec<_> = Weekdays::parse("Sat-Mon, mi").unwrap().iter().collect();
        assert_eq!(days, [Weekday::Mon, Weekday::Wed, Weekday::Sat, Weekday::Sun]);
        assert!(Weekdays::parse("mon-fir").unwrap_err().to_string().contains("\"fri\""));
    }
}
