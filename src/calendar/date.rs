//! Dates as people and spreadsheets write them.

use std::fmt;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use serde::{Deserialize, Serialize};

use super::date_error::DateError;
use super::near_date::NearDate;
use super::scan::Scanner;
use super::time_of_day::time_of_day;
use super::{Zone, duration, hours, months};
use crate::clock::{Duration, Timestamp};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// A date as someone wrote it, with or without a zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum DateInput {
    /// The text named an offset or a zone.
    Exact(Timestamp),
    /// The text gave a wall-clock time, which needs a zone to become an instant.
    Local(NaiveDateTime),
}

impl DateInput {
    /// Reads a date with an optional time, in the usual forms of many languages. It refuses a date
    /// whose day and month could be swapped, and one outside the years 1900 to 2399.
    ///
    /// ```
    /// use waitdeck::calendar::{DateInput, Zone};
    ///
    /// let date = DateInput::parse("1 March 2027 4:00 PM")?;
    /// let instant = date.in_zone(Zone::parse("Europe/Berlin")?);
    /// assert_eq!(instant.to_string(), "2027-03-01T15:00:00Z");
    /// assert!(DateInput::parse("03/04/2027").is_err());
    /// # Ok::<(), waitdeck::Error>(())
    /// ```
    pub fn parse(text: &str) -> Result<Self> {
        read(text).map_err(|error| {
            if NearDate::is_begun_by(text) { needs_full_date(text) } else { error.explain(text) }
        })
    }

    /// Also reads a date such as `tomorrow 9:00`, which someone typed when the clock showed `now`.
    pub fn parse_typed(text: &str, now: NaiveDateTime) -> Result<Self> {
        match NearDate::parse(text) {
            Some(near) => Ok(Self::Local(near.seen_from(now))),
            None => Self::parse(text),
        }
    }

    /// The instant that the date means. `zone` matters only if the text named no offset or zone.
    pub fn in_zone(self, zone: Zone) -> Timestamp {
        match self {
            Self::Exact(instant) => instant,
            Self::Local(local) => zone.instant(local),
        }
    }
}

fn needs_full_date(text: &str) -> Error {
    let shown = excerpt(text);
    Error::invalid(match NearDate::parse(text) {
        Some(_) => text!(
            "\"{shown}\" depends on the day on which it is read, so it cannot stand here. Write the full date, like 2027-03-01 16:00.",
            "„{shown}“ hängt vom Tag des Lesens ab und kann hier nicht stehen. Schreiben Sie das volle Datum, etwa 2027-03-01 16:00."
        ),
        None => text!(
            "\"{shown}\" needs a time of day and nothing else, as in \"tomorrow 9:00\". Files and fields need a full date.",
            "„{shown}“ braucht eine Uhrzeit und sonst nichts, etwa „morgen 9:00“. Dateien und Felder brauchen ein volles Datum."
        ),
    })
}

/// Writes text that `DateInput::parse` reads back.
impl fmt::Display for DateInput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(instant) => instant.fmt(f),
            Self::Local(local) => local.fmt(f),
        }
    }
}

/// Reads a date that must have no time of day.
pub fn parse_day(text: &str) -> Result<NaiveDate> {
    match DateInput::parse(text)? {
        DateInput::Local(local) if local.time() == NaiveTime::MIN => Ok(local.date()),
        _ => Err(Error::invalid(text!(
            "\"{}\" has a time or an offset. Give the day alone, like 2027-12-24.",
            "„{}“ enthält eine Uhrzeit oder einen Versatz. Geben Sie nur den Tag an, etwa 2027-12-24.",
            excerpt(text)
        ))),
    }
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
        let date_error = match read(text) {
            // ServiceNow stores a duration as the epoch plus its length.
            Ok(DateInput::Local(local)) if (1970..1980).contains(&local.year()) => {
                return Ok(Self::Duration(Duration::millis(local.and_utc().timestamp_millis())));
            }
            Ok(date) => return Ok(Self::Date(date)),
            Err(error) => error,
        };
        duration::read(text).map(Self::Duration).map_err(|error| match (date_error, error) {
            _ if NearDate::is_begun_by(text) => needs_full_date(text),
            (DateError::Unreadable, duration::DurationError::Unreadable) => Error::invalid(text!(
                "\"{}\" is neither a date nor a duration. Write it like 2027-03-01 16:00 or 1d 4h.",
                "„{}“ ist weder Datum noch Dauer. Schreiben Sie etwa 2027-03-01 16:00 oder 1d 4h.",
                excerpt(text)
            )),
            (DateError::Unreadable, _) => error.explain(text),
            _ => date_error.explain(text),
        })
    }

    /// Whether `text` is a date or a duration, or would be one if the order of its day and month
    /// were known.
    pub fn is_plausible(text: &str) -> bool {
        matches!(read(text), Ok(_) | Err(DateError::Ambiguous(..))) || duration::read(text).is_ok()
    }

    /// Whether `text` starts with a date in which the day or the month may come first.
    pub fn is_ambiguous(text: &str) -> bool {
        matches!(read(text), Err(DateError::Ambiguous(..)))
    }
}

fn read(text: &str) -> Result<DateInput, DateError> {
    let scanner = &mut Scanner::new(text);
    let weekday = scanner.attempt(|ahead| hours::weekday(ahead.word()));
    if weekday.is_some() {
        scanner.take(|c| c == '.' || c == ',' || c.is_whitespace());
    }
    let day = day(scanner)?;
    if weekday.is_some_and(|named| named != day.weekday()) {
        return Err(DateError::WrongWeekday);
    }
    let time = scanner.attempt(time_of_day).transpose()?;
    let wall = Timestamp::from(day.and_time(NaiveTime::MIN).and_utc()) + time.unwrap_or_default();
    scanner.spaces();
    let instant = if scanner.is_done() {
        None
    } else if time.is_none() && scanner.rest().starts_with(['+', '-']) {
        // An offset needs a time before it, or 2027-03-01-05 would pass.
        return Err(DateError::Unreadable);
    } else {
        Some(apply_zone(wall, *scanner)?)
    };
    if !(Timestamp::MIN..=Timestamp::MAX).contains(&instant.unwrap_or(wall)) {
        return Err(DateError::OutOfRange);
    }
    Ok(match instant {
        Some(instant) => DateInput::Exact(instant),
        None => DateInput::Local(wall.to_utc().naive_utc()),
    })
}

/// Reads the day in any of its forms. Only one with slashes or dashes can be ambiguous.
fn day(scanner: &mut Scanner) -> Result<NaiveDate, DateError> {
    let date =
        |(year, month, day): YearMonthDay| NaiveDate::from_ymd_opt(year.cast_signed(), month, day);
    let certain = scanner
        .attempt(year_first)
        .or_else(|| scanner.attempt(|ahead| year_last(ahead, &['.'])))
        .or_else(|| scanner.attempt(with_month_name))
        .or_else(|| scanner.attempt(east_asian));
    if let Some(parts) = certain {
        return date(parts).ok_or(DateError::NoSuchDay);
    }
    let (year, second, first) = year_last(scanner, &['/', '-']).ok_or(DateError::Unreadable)?;
    match (date((year, second, first)), date((year, first, second))) {
        (Some(one), Some(other)) if one != other => Err(DateError::Ambiguous(one, other)),
        (one, other) => one.or(other).ok_or(DateError::NoSuchDay),
    }
}

type YearMonthDay = (u32, u32, u32);

/// Reads `2027-03-01`, `2027/3/1`, and `20270301` before a `T`.
fn year_first(scanner: &mut Scanner) -> Option<YearMonthDay> {
    let Some(year) = scanner.number(4..=4) else {
        let packed = scanner.number(8..=8)?;
        if !scanner.rest().starts_with('T') {
            return None;
        }
        return Some((packed / 10_000, packed / 100 % 100, packed % 100));
    };
    let mark = scanner.eat_any(&['-', '/', '.'])?;
    let month = scanner.number_before(1..=2, &[mark])?;
    Some((year, month, scanner.number(1..=2)?))
}

/// Reads `1.3.2027` or `25/03/27`, with the day first.
fn year_last(scanner: &mut Scanner, marks: &[char]) -> Option<YearMonthDay> {
    let day = scanner.number(1..=2)?;
    let mark = scanner.eat_any(marks)?;
    scanner.spaces();
    let month = scanner.number_before(1..=2, &[mark])?;
    scanner.spaces();
    // 27-03-25 may as well start with the year.
    let year = if mark == '-' { scanner.number(4..=4) } else { year(scanner) };
    Some((year?, month, day))
}

/// Reads `1 Mar 2027`, `1. März 2027`, `01-Mar-27`, `March 1st, 2027`, `1 de marzo de 2027` and
/// `01/3月/27`.
fn with_month_name(scanner: &mut Scanner) -> Option<YearMonthDay> {
    let skip_separators = |scanner: &mut Scanner| {
        scanner.take(|c| ".,-/".contains(c) || c.is_whitespace());
    };
    let day = |scanner: &mut Scanner| {
        let day = scanner.number(1..=2)?;
        scanner.eat_word(&["st", "nd", "rd", "th"]);
        skip_separators(scanner);
        Some(day)
    };
    let leading_day = day(scanner);
    // Spanish and Portuguese put "de" before the month and the year.
    let skip_de = |scanner: &mut Scanner| {
        scanner.eat_word(&["de"]);
        scanner.spaces();
    };
    skip_de(scanner);
    let numbered = scanner.attempt(|ahead| ahead.number_before(1..=2, &['月', '월']));
    let month = numbered.or_else(|| months::month(scanner.word()))?;
    skip_separators(scanner);
    skip_de(scanner);
    let day = leading_day.or_else(|| day(scanner))?;
    Some((year(scanner)?, month, day))
}

/// Reads `2027年3月1日` and `2027년 3월 1일`.
fn east_asian(scanner: &mut Scanner) -> Option<YearMonthDay> {
    let mut part = |widths, signs: &[char]| {
        scanner.spaces();
        scanner.number_before(widths, signs)
    };
    Some((part(4..=4, &['年', '년'])?, part(1..=2, &['月', '월'])?, part(1..=2, &['日', '일'])?))
}

/// The year that two digits stand for.
pub fn full_year(short: u32) -> u32 {
    if short < 70 { 2000 + short } else { 1900 + short }
}

fn year(scanner: &mut Scanner) -> Option<u32> {
    let year = scanner.number(4..=4).or_else(|| scanner.number(2..=2).map(full_year))?;
    // In "1 Mar 16:00" and "1.3. 16 Uhr" the year is missing; it is not 2016.
    let mut ahead = *scanner;
    ahead.spaces();
    if ahead.eat(':') || ahead.eat_word(&["uhr", "am", "pm"]) {
        return None;
    }
    Some(year)
}

/// Reads `Z`, `+01:00`, `UTC+1` or `Europe/Berlin`, and returns the instant at which clocks there
/// show `wall`.
fn apply_zone(wall: Timestamp, mut scanner: Scanner) -> Result<Timestamp, DateError> {
    let names_utc = scanner.eat_word(&["z", "utc", "gmt"]);
    scanner.spaces();
    let mut offset = scanner.attempt(offset);
    if names_utc && offset.is_none() {
        offset = Some(Duration::ZERO);
    }
    scanner.spaces();
    let rest = scanner.rest();
    let is_enclosed = |open, close| rest.starts_with(open) && rest.ends_with(close);
    match offset {
        // JavaScript and Java add the zone's name, which the offset makes redundant.
        Some(offset) if rest.is_empty() || is_enclosed('(', ')') || is_enclosed('[', ']') => {
            Ok(wall - offset)
        }
        None if rest.contains('/') => {
            let zone = Zone::named(rest.trim_matches(['[', ']'])).ok_or(DateError::Unreadable)?;
            Ok(zone.instant(wall.to_utc().naive_utc()))
        }
        None if rest.len() <= 5 && rest.bytes().all(|byte| byte.is_ascii_uppercase()) => {
            Err(DateError::ZoneAbbreviation)
        }
        _ => Err(DateError::Unreadable),
    }
}

fn offset(scanner: &mut Scanner) -> Option<Duration> {
    let sign = if scanner.eat_any(&['+', '-', '−'])? == '+' { 1 } else { -1 };
    let (hours, minutes) = match scanner.number(4..=4) {
        Some(packed) => (packed / 100, packed % 100),
        None => (scanner.number(1..=2)?, if scanner.eat(':') { scanner.number(2..=2)? } else { 0 }),
    };
    // No place is further from UTC, and "09:00-17:00" is a span.
    if hours > 14 || minutes >= 60 {
        return None;
    }
    Some(Duration::minutes(sign * i64::from(hours * 60 + minutes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_write() {
        let cases: &[(&str, &[&str])] = &[
            ("2027-03-01 00:00:00", &["2027-03-01", "1.3.2027", "2027/03/01", "1 Mar 2027"]),
            ("2027-03-01 00:00:00", &["01-Mar-27", "Mo., 1. MÄRZ 2027", "2027-02-28 24:00"]),
            ("2027-03-01 00:00:00", &["1. 3. 2027", "Mar 1st, 2027 12:00 AM"]),
            ("2027-03-01 16:00:00", &["2027-03-01 16:00", "2027-03-01T16:00:00", "01.03.27 16:00"]),
            ("2027-03-01 16:00:00", &["March 1, 2027 4:00 PM", "1.3.2027, 16.00 Uhr"]),
            (
                "2027-03-01 16:00:00",
                &["Monday, March 1, 2027 at 4\u{202f}p.m.", "1.3.27 um 16 Uhr"],
            ),
            ("2027-08-04 15:45:00", &["04/ago/27 3:45 PM", "4 de agosto de 2027, 3:45 p. m."]),
            ("2027-08-04 15:45:00", &["04/août/27 15:45", "04/авг./27 15:45", "4 sie 2027 15:45"]),
            ("2027-08-04 15:45:00", &["04/八月/27 3:45 下午", "04/8월/27 3:45 오후"]),
            ("2027-08-04 15:45:00", &["2027年8月4日 15:45", "2027년 8월 4일 15:45"]),
            ("2027-03-25 00:00:00", &["25/03/2027", "3/25/2027", "3/25/27", "25-03-2027"]),
            ("2027-03-03 00:00:00", &["03/03/2027"]),
            ("2027-03-01T15:00:00Z", &["2027-03-01T16:00:00+01:00", "2027-03-01 15:00 UTC"]),
            ("2027-03-01T15:00:00Z", &["20270301T150000Z", "Mon, 01 Mar 2027 10:00:00 -0500"]),
            ("2027-03-01T15:00:00Z", &["1.3.2027 16:00 Europe/Berlin", "2027-03-01 16:00:00+01"]),
            ("2027-03-01T15:00:00Z", &["Mon Mar 01 2027 16:00:00 GMT+0100 (CET)"]),
            ("2027-03-01T15:00:00.250Z", &["2027-03-01t15:00:00.250000z"]),
        ];
        for (expected, texts) in cases {
            for text in *texts {
                assert_eq!(
                    read(text).map(|date| date.to_string()).as_deref(),
                    Ok(*expected),
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn refuses_with_the_reason() {
        let cases: &[(DateError, &[&str])] = &[
            (DateError::NoSuchDay, &["2027-02-29", "31.4.2027", "13/13/2027", "3.25.2027"]),
            (DateError::NoSuchTime, &["2027-03-01 24:01", "2027-03-01 16:60", "1.3.2027 13:00 PM"]),
            (DateError::WrongWeekday, &["Tue 2027-03-01"]),
            (DateError::ZoneAbbreviation, &["2027-03-01 16:00 CST"]),
            (DateError::OutOfRange, &["1899-12-31", "2400-01-01", "2399-12-31T23:30:00-01:00"]),
            (
                DateError::Unreadable,
                &["", "46447", "1 Mar 16:00", "1.3. 16 Uhr", "27-03-25", "16:00"],
            ),
            (DateError::Unreadable, &["2027-03-01 09:00-17:00", "2027-03-01 16", "2027-03-01-05"]),
        ];
        for (error, texts) in cases {
            for text in *texts {
                assert_eq!(read(text), Err(*error), "{text}");
            }
        }
        let message = DateInput::parse("03/04/2027").unwrap_err().to_string();
        assert!(message.contains("2027-04-03 or 2027-03-04"), "{message}");
    }

    #[test]
    fn a_field_holds_a_date_or_a_duration() {
        for text in ["1970-01-02 03:00:00", "27h", "1 03:00:00"] {
            assert_eq!(TimeValue::parse(text), Ok(TimeValue::Duration(Duration::hours(27))));
        }
        assert!(matches!(TimeValue::parse("1.3.2027"), Ok(TimeValue::Date(_))));
        for (text, reason) in [("03/04/2027", "ambiguous"), ("90", "unit"), ("soon", "neither")] {
            assert!(TimeValue::parse(text).unwrap_err().to_string().contains(reason), "{text}");
        }
    }
}
