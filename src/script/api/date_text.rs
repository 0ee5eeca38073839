//! The dates that `Date.parse` reads. The standard defines only ISO 8601; the rest is as in Node.

use chrono::{Days, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::locale::ENGLISH;
use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};

/// The abbreviations that Node knows, with their hours ahead of UTC.
const ZONES: [(&str, i64); 12] = [
    ("z", 0),
    ("ut", 0),
    ("utc", 0),
    ("gmt", 0),
    ("est", -5),
    ("edt", -4),
    ("cst", -6),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

#[derive(Debug, PartialEq, Eq)]
pub enum DateError {
    Unreadable,
    /// The text has no year, for which Node would take 2001.
    NoYear,
}

pub fn read(text: &str) -> Result<DateInput, DateError> {
    let after_day = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let may_start_with_day = text.len() - after_day.len() <= 2;
    let separator = if may_start_with_day { after_day.chars().next() } else { None };
    let by_own_parser = || DateInput::parse(text).map_err(|_| DateError::Unreadable);
    // Node reads `01.03.2027` with the month first, which nobody who writes it means.
    if separator == Some('.') {
        return by_own_parser();
    }
    match Parts::of(&text.to_lowercase()) {
        Some(parts) => parts.date(),
        // Our parser knows more zones and months. It is kept from slashes, where it may put the day first.
        None if separator != Some('/') && text.contains(char::is_alphabetic) => by_own_parser(),
        None => Err(DateError::Unreadable),
    }
}

#[derive(Default)]
struct Parts {
    /// The year, month and day, as far as they are numbers, in the order of the text.
    numbers: Vec<u32>,
    month: Option<u32>,
    time: Option<TimeDelta>,
    offset: Option<Duration>,
}

impl Parts {
    fn of(mut text: &str) -> Option<Self> {
        let mut parts = Self::default();
        while let Some(first) = text.chars().next() {
            let is_offset = parts.time.is_some() || parts.offset == Some(Duration::ZERO);
            match first {
                '0'..='9' => parts.number(&mut text)?,
                '+' | '-' if is_offset => parts.offset = Some(offset(&mut text)?),
                '(' => text = text.split_once(')').map_or("", |(_, after)| after),
                _ if first.is_alphabetic() => {
                    parts.word(take_while(&mut text, char::is_alphabetic))?;
                }
                _ if first.is_whitespace() || ",./-".contains(first) => {
                    text = &text[first.len_utf8()..];
                }
                _ => return None,
            }
        }
        Some(parts)
    }

    /// Reads a part of the date, or a time of day if a colon follows.
    fn number(&mut self, text: &mut &str) -> Option<()> {
        let first = number(text)?;
        if !skip_sign(text, ':') {
            self.numbers.push(first);
            return Some(());
        }
        let minute = number(text).filter(|minute| *minute < 60)?;
        let second =
            if skip_sign(text, ':') { number(text).filter(|second| *second < 60)? } else { 0 };
        let places =
            if skip_sign(text, '.') { take_while(text, |c| c.is_ascii_digit()) } else { "" };
        let millis: i64 = format!("{places:0<3.3}").parse().ok()?;
        let seconds = i64::from(first) * 3600 + i64::from(minute * 60 + second);
        let time = TimeDelta::milliseconds(seconds * 1000 + millis);
        if time > TimeDelta::days(1) || self.time.is_some() {
            return None;
        }
        self.time = Some(time);
        Some(())
    }

    fn word(&mut self, word: &str) -> Option<()> {
        let is_month = |name: &&str| word.starts_with(&name.to_lowercase());
        if let Some(index) = ENGLISH.short_months.iter().position(is_month) {
            self.month = Some(u32::try_from(index).ok()? + 1);
        } else if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == word) {
            self.offset = Some(Duration::hours(*hours));
        } else if word == "am" || word == "pm" {
            // In `4 pm` the hour was taken for a part of the date.
            let time = match self.time {
                Some(time) => time,
                None => TimeDelta::hours(self.numbers.pop()?.into()),
            };
            let hours_to_add = match (time.num_hours(), word) {
                (13.., _) => return None,
                (12, "am") => -12,
                (..12, "pm") => 12,
                _ => 0,
            };
            self.time = Some(time + TimeDelta::hours(hours_to_add));
        } else {
            let is_weekday = |name: &&str| word.starts_with(&name.to_lowercase());
            let starts_time = word == "t" && self.numbers.len() == 3;
            if !starts_time && !ENGLISH.short_weekdays.iter().any(is_weekday) {
                return None;
            }
        }
        Some(())
    }

    fn date(&self) -> Result<DateInput, DateError> {
        let is_day = |number: u32| (1..=31).contains(&number);
        let (year, month, day) = match (self.month, self.numbers.as_slice()) {
            (None, &[month, day, year]) if is_day(month) => (year, month, day),
            (Some(month), &[day, year]) if is_day(day) => (year, month, day),
            (None, &[year, month, day]) | (Some(month), &[year, day]) => (year, month, day),
            (Some(month), &[year]) | (None, &[year, month]) if !is_day(year) => (year, month, 1),
            (None, &[year]) if (32..10_000).contains(&year) => (year, 1, 1),
            (Some(_), &[_]) | (None, &[1..=12] | &[1..=12, 1..=31]) => {
                return Err(DateError::NoYear);
            }
            _ => return Err(DateError::Unreadable),
        };
        let year = match year {
            0..50 => year + 2000,
            50..100 => year + 1900,
            _ => year,
        };
        if !is_day(day) {
            return Err(DateError::Unreadable);
        }
        let wall = wall_time(year, month, day, self.time.unwrap_or_default())
            .ok_or(DateError::Unreadable)?;
        Ok(match self.offset {
            Some(offset) => DateInput::Exact(Timestamp::from(wall.and_utc()) - offset),
            None => DateInput::Local(wall),
        })
    }
}

/// Counts from the first of the month, so that the 30th of February runs on into March.
fn wall_time(year: u32, month: u32, day: u32, time: TimeDelta) -> Option<NaiveDateTime> {
    let first = NaiveDate::from_ymd_opt(year.try_into().ok()?, month, 1)?;
    let date = first.checked_add_days(Days::new(u64::from(day) - 1))?;
    date.and_time(NaiveTime::MIN).checked_add_signed(time)
}

/// Reads an offset such as `+1`, `-0500` or `+05:30`.
fn offset(text: &mut &str) -> Option<Duration> {
    let is_ahead = skip_sign(text, '+') || !skip_sign(text, '-');
    let digits = take_while(text, |c| c.is_ascii_digit());
    let first: u32 = digits.parse().ok()?;
    let (hours, minutes) = match digits.len() {
        1 | 2 => (first, if skip_sign(text, ':') { number(text)? } else { 0 }),
        3 | 4 => (first / 100, first % 100),
        _ => return None,
    };
    let length = Duration::hours(hours.into()) + Duration::minutes(minutes.into());
    Some(if is_ahead { length } else { -length })
}

fn number(text: &mut &str) -> Option<u32> {
    take_while(text, |c| c.is_ascii_digit()).parse().ok()
}

/// Moves past `sign` if the text starts with it, and tells whether it did.
fn skip_sign(text: &mut &str, sign: char) -> bool {
    let Some(rest) = text.strip_prefix(sign) else { return false };
    *text = rest;
    true
}

fn take_while<'a>(text: &mut &'a str, wanted: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()));
    *text = rest;
    taken
}
