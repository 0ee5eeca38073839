//! Weekdays, times of day and the spans between them.

use std::fmt;

use chrono::{NaiveTime, Weekday};
use serde::{Deserialize, Serialize};

use super::scan::{Scanner, is_among};
use crate::text::{Language, excerpt};
use crate::{Error, Result, text};

const DAY: u32 = 86_400;
const DASHES: [char; 2] = ['-', '–'];
const WEEKDAYS: [(Weekday, &str, &[&str]); 7] = [
    (Weekday::Mon, "Mo", &["mon", "monday", "mo", "montag"]),
    (Weekday::Tue, "Di", &["tue", "tues", "tuesday", "tu", "di", "dienstag"]),
    (Weekday::Wed, "Mi", &["wed", "wednesday", "we", "mi", "mittwoch"]),
    (Weekday::Thu, "Do", &["thu", "thur", "thurs", "thursday", "th", "do", "donnerstag"]),
    (Weekday::Fri, "Fr", &["fri", "friday", "fr", "freitag"]),
    (Weekday::Sat, "Sa", &["sat", "saturday", "sa", "samstag"]),
    (Weekday::Sun, "So", &["sun", "sunday", "su", "so", "sonntag"]),
];

pub(super) fn weekday(name: &str) -> Option<Weekday> {
    let named = || WEEKDAYS.iter().find(|day| is_among(name, day.2)).map(|day| day.0);
    if name.is_empty() { None } else { named() }
}

/// A set of days of the week.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Weekdays(u8);

impl Weekdays {
    pub const ALL: Self = Self(0b111_1111);
    pub const MONDAY_TO_FRIDAY: Self = Self(0b001_1111);

    /// Reads `mon`, `mon-fri`, `fri-mon` and `mon,wed,fri`.
    pub fn parse(text: &str) -> Result<Self> {
        let named = |name: &str| {
            let known = WEEKDAYS.iter().map(|day| day.2[0]);
            let unknown = || Error::unknown(&text!("weekday", "Wochentag"), name, known);
            weekday(name.trim()).ok_or_else(unknown)
        };
        let mut set = 0;
        for range in text.split(',') {
            let (first, last) = range.split_once(DASHES).unwrap_or((range, range));
            let (first, last) = (named(first)?, named(last)?);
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
        WEEKDAYS.iter().map(|day| day.0).filter(move |day| self.contains(*day))
    }
}

impl From<Weekday> for Weekdays {
    fn from(day: Weekday) -> Self {
        Self(1 << day.num_days_from_monday())
    }
}

/// Wall-clock time in seconds from a day's midnight. Half open; the end may lie on a later day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const WHOLE_DAY: Self = Self { start: 0, end: DAY };
    /// How many days after its start a span may end.
    pub const MOST_DAYS: u32 = 366;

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
        let start = seconds(scanner).filter(|start| *start < DAY)?;
        scanner.spaces();
        scanner.eat_any(&DASHES)?;
        scanner.spaces();
        let end = seconds(scanner)?;
        // 23:59 and 23:59:59 are how most systems spell midnight.
        let end = if end == DAY - 60 || end == DAY - 1 { DAY } else { end };
        let days = if scanner.eat('+') { scanner.number(1..=3)? } else { u32::from(end <= start) };
        let end = end + days * DAY;
        (scanner.is_done() && start < end && days <= Self::MOST_DAYS).then_some(Self { start, end })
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
    let seconds = seconds(&mut scanner).filter(|_| scanner.is_done());
    seconds.and_then(|it| NaiveTime::from_num_seconds_from_midnight_opt(it, 0)).ok_or_else(|| {
        Error::invalid(text!(
            "\"{}\" is not a time of day. Write it like 16:00, from 00:00 to 23:59.",
            "„{}“ ist keine Uhrzeit. Schreiben Sie etwa 16:00, von 00:00 bis 23:59.",
            excerpt(text)
        ))
    })
}

fn seconds(scanner: &mut Scanner) -> Option<u32> {
    let hour = scanner.number(1..=2)?;
    let mut part = || scanner.attempt(|it| it.eat_any(&[':']).and(it.number(2..=2)));
    let (minute, second) = (part()?, part().unwrap_or(0));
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
        let name = |day: &(Weekday, &str, _)| language.pick(day.0.to_string(), day.1.to_owned());
        let runs = WEEKDAYS.chunk_by(|one, next| self.on(one.0) == self.on(next.0));
        runs.filter_map(|run| {
            let spans: Vec<_> = self.on(run.first()?.0).iter().map(Span::to_string).collect();
            let days = match run {
                [first, .., last] => format!("{}-{}", name(first), name(last)),
                _ => name(run.first()?),
            };
            (!spans.is_empty()).then(|| format!("{days} {}", spans.join(", ")))
        })
        .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_run_overnight_and_to_midnight() {
        let hours = |text| Span::parse(text).map(|it| (it.start / 3600, it.end / 3600)).ok();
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
