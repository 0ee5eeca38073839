//! Durations as people and spreadsheets write them.

use super::scan::{Scanner, fraction, is_among};
use crate::clock::Duration;
use crate::text::excerpt;
use crate::{Error, Result, text};

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const WEEK: i64 = 7 * DAY;

/// Each unit with its English and its German names.
const UNITS: [(i64, &[&str], &[&str]); 6] = [
    (HOUR, &["h", "hr", "hrs", "hour", "hours"], &["std", "stunde", "stunden"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"], &["sek", "sekunde", "sekunden"]),
    (MINUTE, &["m", "min", "mins", "minute", "minutes"], &["minuten"]),
    (DAY, &["d", "day", "days"], &["t", "tg", "tag", "tage", "tagen"]),
    (WEEK, &["w", "wk", "wks", "week", "weeks"], &["wo", "woche", "wochen"]),
    (1, &["ms", "msec", "millisecond", "milliseconds"], &["millisekunde", "millisekunden"]),
];
const UNEVEN_UNITS: &[&str] = &[
    "mo", "mon", "month", "months", "monat", "monate", "monaten", "y", "yr", "yrs", "year",
    "years", "jahr", "jahre", "jahren",
];
const WORKING_DAYS: &[&str] = &[
    "business",
    "working",
    "workday",
    "workdays",
    "werktag",
    "werktage",
    "arbeitstag",
    "arbeitstage",
];

/// Why a text is no duration. It is put into words only when it is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DurationError {
    Unreadable,
    NoUnit,
    Negative,
    TooLong,
    UnevenUnit,
    WorkingDays,
    Thousands,
    ShortClock,
}

/// Reads a duration in English, German or ISO 8601. A day is always 24 hours. It refuses a
/// negative duration, one above 100 years, and months and years, which differ in length.
///
/// ```
/// use waitdeck::calendar::parse_duration;
/// use waitdeck::clock::Duration;
///
/// assert_eq!(parse_duration("1d 4h")?, Duration::hours(28));
/// assert_eq!(parse_duration("PT90M")?, parse_duration("1,5 Stunden")?);
/// assert!(parse_duration("1 month").is_err());
/// # Ok::<(), waitdeck::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<Duration> {
    read(text).map_err(|error| error.explain(text))
}

/// Writes a duration exactly, as in `1d 4h 30s`, so that [`parse_duration`] reads it back. A
/// negative one starts with `-`.
pub fn format_duration(duration: Duration) -> String {
    let mut left = duration.abs().as_millis();
    let mut parts = Vec::new();
    for (unit, name) in [(DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s"), (1, "ms")] {
        if left >= unit {
            parts.push(format!("{}{name}", left / unit));
            left %= unit;
        }
    }
    match duration.as_millis().signum() {
        0 => "0s".to_owned(),
        1 => parts.join(" "),
        _ => format!("-{}", parts.join(" ")),
    }
}

pub(super) fn read(text: &str) -> Result<Duration, DurationError> {
    let mut scanner = Scanner::new(text);
    let is_negative = scanner.eat_any(&['+', '-', '−']).is_some_and(|sign| sign != '+');
    let is_iso = scanner.eat_any(&['P', 'p']).is_some();
    let total = if is_iso { iso(scanner)? } else { terms(scanner)? };
    if is_negative && total != Duration::ZERO {
        Err(DurationError::Negative)
    } else if total > Duration::MAX {
        Err(DurationError::TooLong)
    } else {
        Ok(total)
    }
}

/// A decimal number, kept as digits so that no precision is lost before it meets its unit.
struct Number<'a> {
    whole: &'a str,
    mark: Option<char>,
    places: &'a str,
}

impl<'a> Number<'a> {
    fn read(scanner: &mut Scanner<'a>) -> Result<Self, DurationError> {
        let whole = scanner.digits();
        let mark = scanner.eat_any(&['.', ',']);
        let places = scanner.digits();
        let is_complete = if mark.is_some() { !places.is_empty() } else { !whole.is_empty() };
        if !is_complete {
            return Err(DurationError::Unreadable);
        }
        Ok(Self { whole, mark, places })
    }

    /// The length of this many units, where `unit` is in milliseconds.
    fn times(&self, unit: i64) -> Duration {
        let append =
            |sum: i64, digit: u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
        Duration::millis(self.whole.bytes().fold(0, append).saturating_mul(unit))
            + Duration::millis(fraction(self.places, unit))
    }

    /// `1,500 h` and `1.500 Stunden` may be one and a half, or fifteen hundred.
    fn may_group_thousands(&self, is_german: bool) -> bool {
        self.places.len() == 3
            && (1..=3).contains(&self.whole.len())
            && !self.whole.starts_with('0')
            && (is_german || self.mark == Some(','))
    }
}

/// Reads `1d 4h`, `2 hours and 5 minutes`, `02:30:00` and `1 03:00:00`.
fn terms(mut scanner: Scanner) -> Result<Duration, DurationError> {
    let mut total = None;
    loop {
        let number = Number::read(&mut scanner)?;
        let so_far = total.unwrap_or(Duration::ZERO);
        if number.mark.is_none() && scanner.eat(':') {
            return Ok(so_far + number.times(HOUR) + clock(scanner, total.is_some())?);
        }
        scanner.spaces();
        let word = scanner.word();
        let term = if !word.is_empty() {
            let (unit, is_german) = unit(word)?;
            if number.may_group_thousands(is_german) {
                return Err(DurationError::Thousands);
            }
            number.times(unit)
        } else if scanner.is_done() {
            let is_zero = total.is_none() && number.times(WEEK) == Duration::ZERO;
            return if is_zero { Ok(Duration::ZERO) } else { Err(DurationError::NoUnit) };
        } else if total.is_none() && number.mark.is_none() && starts_with_clock(scanner) {
            number.times(DAY)
        } else {
            return Err(DurationError::Unreadable);
        };
        total = Some(so_far + term);
        // The full stop of "Std." is not the start of ".5h".
        let mut ahead = scanner;
        if ahead.eat('.') && (ahead.spaces() || ahead.is_done()) {
            scanner = ahead;
        }
        if scanner.is_done() {
            return Ok(so_far + term);
        }
        scanner.eat(',');
        scanner.spaces();
        scanner.eat_word(&["and", "und"]);
        scanner.spaces();
    }
}

fn starts_with_clock(mut scanner: Scanner) -> bool {
    scanner.number(1..=2).is_some() && scanner.eat(':')
}

/// Reads what follows the hours of `02:30:00`. A bare `2:30` is refused, because it may as well be
/// minutes and seconds.
fn clock(mut scanner: Scanner, after_days: bool) -> Result<Duration, DurationError> {
    let sixtieths = |scanner: &mut Scanner| {
        scanner.number(2..=2).filter(|n| *n < 60).ok_or(DurationError::Unreadable)
    };
    let mut total = Duration::minutes(sixtieths(&mut scanner)?.into());
    let has_seconds = scanner.eat(':');
    if has_seconds {
        total += Duration::seconds(sixtieths(&mut scanner)?.into());
        if scanner.eat_any(&['.', ',']).is_some() {
            total += Duration::millis(fraction(scanner.digits(), SECOND));
        }
    }
    scanner.spaces();
    let names_hours =
        scanner.attempt(|ahead| unit(ahead.word()).ok().filter(|(length, _)| *length == HOUR));
    scanner.eat('.');
    if !scanner.is_done() {
        Err(DurationError::Unreadable)
    } else if has_seconds || after_days || names_hours.is_some() {
        Ok(total)
    } else {
        Err(DurationError::ShortClock)
    }
}

/// The unit's length, and whether its name is German.
fn unit(word: &str) -> Result<(i64, bool), DurationError> {
    if let Some((length, ..)) = UNITS.iter().find(|(_, english, _)| is_among(word, english)) {
        Ok((*length, false))
    } else if let Some((length, ..)) = UNITS.iter().find(|(.., german)| is_among(word, german)) {
        Ok((*length, true))
    } else if is_among(word, UNEVEN_UNITS) {
        Err(DurationError::UnevenUnit)
    } else if is_among(word, WORKING_DAYS) {
        Err(DurationError::WorkingDays)
    } else {
        Err(DurationError::Unreadable)
    }
}

/// Reads what follows the `P` of ISO 8601.
fn iso(mut scanner: Scanner) -> Result<Duration, DurationError> {
    let mut total = Duration::ZERO;
    let mut in_time = false;
    loop {
        in_time = in_time || scanner.eat_any(&['T', 't']).is_some();
        let number = Number::read(&mut scanner)?;
        let letter = scanner.eat_any(&['Y', 'M', 'W', 'D', 'H', 'S', 'y', 'm', 'w', 'd', 'h', 's']);
        total += number.times(match (letter.map(|letter| letter.to_ascii_uppercase()), in_time) {
            (Some('Y' | 'M'), false) if number.times(WEEK) == Duration::ZERO => 0,
            (Some('Y' | 'M'), false) => return Err(DurationError::UnevenUnit),
            (Some('W'), false) => WEEK,
            (Some('D'), false) => DAY,
            (Some('H'), true) => HOUR,
            (Some('M'), true) => MINUTE,
            (Some('S'), true) => SECOND,
            _ => return Err(DurationError::Unreadable),
        });
        if scanner.is_done() {
            return Ok(total);
        }
    }
}

impl DurationError {
    pub(super) fn explain(self, typed: &str) -> Error {
        let typed = excerpt(typed.trim());
        Error::invalid(match self {
            Self::Unreadable => text!(
                "\"{typed}\" is not a duration. Write it like 90s, 1.5h, 1d 4h, PT2H or 02:30:00.",
                "„{typed}“ ist keine Dauer. Schreiben Sie etwa 90s, 1,5h, 1d 4h, PT2H oder 02:30:00."
            ),
            Self::NoUnit => text!(
                "The duration \"{typed}\" needs a unit: {typed}s, {typed}m, {typed}h or {typed}d.",
                "Der Dauer „{typed}“ fehlt die Einheit: {typed}s, {typed}m, {typed}h oder {typed}d."
            ),
            Self::Negative => text!(
                "The duration \"{typed}\" is negative. Give zero or more.",
                "Die Dauer „{typed}“ ist negativ. Geben Sie null oder mehr an."
            ),
            Self::TooLong => text!(
                "The duration \"{typed}\" is above the limit of 100 years.",
                "Die Dauer „{typed}“ liegt über der Grenze von 100 Jahren."
            ),
            Self::UnevenUnit => text!(
                "Months and years differ in length, so \"{typed}\" is not a duration. Give days, or a date.",
                "Monate und Jahre sind verschieden lang, daher ist „{typed}“ keine Dauer. Geben Sie Tage oder ein Datum an."
            ),
            Self::WorkingDays => text!(
                "\"{typed}\" counts business days. Use a relative duration, or hours with a schedule.",
                "„{typed}“ zählt Geschäftstage. Verwenden Sie eine relative Dauer oder Stunden mit einem Zeitplan."
            ),
            Self::Thousands => text!(
                "\"{typed}\" is ambiguous: the mark may separate thousands or decimals. Write it like 1500h or 1.5h.",
                "„{typed}“ ist mehrdeutig: Das Zeichen kann Tausender oder Dezimalstellen trennen. Schreiben Sie etwa 1500h oder 1,5h."
            ),
            Self::ShortClock => text!(
                "\"{typed}\" is ambiguous: it may be hours or minutes. Write {typed}:00 for hours, or use units as in 2h 30m.",
                "„{typed}“ ist mehrdeutig: Es können Stunden oder Minuten sein. Schreiben Sie {typed}:00 für Stunden oder Einheiten wie in 2h 30m."
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_people_write() {
        let cases: &[(i64, &[&str])] = &[
            (0, &["0", "0s", "PT0S", "00:00:00", "0,0"]),
            (90, &["90s", "90 Sek.", "1.5m", "1m30s", "PT1M30S", "00:01:30", "90000ms", "+90s"]),
            (5400, &["1.5h", "1,5h", "1,5 Std.", " 1h\u{a0}30m ", "1:30 h", "1 Std. 30 Min."]),
            (7200, &["2 hours", "2 Stunden", "PT2H", "pt2h", "2H", "P0Y0M0DT2H0M0S"]),
            (97_200, &["1d 3h", "1 03:00:00", "27:00:00", "1 day, 3:00:00", "P1DT3H", "1.125d"]),
            (97_200, &["1 Tag und 3 Stunden", "1 Day 3 Hours", "1 03:00"]),
            (1_209_600, &["2w", "P2W", "2 Wochen"]),
        ];
        for (seconds, texts) in cases {
            for text in *texts {
                assert_eq!(read(text), Ok(Duration::seconds(*seconds)), "{text}");
            }
        }
    }

    #[test]
    fn refuses_with_the_reason() {
        let cases: &[(DurationError, &[&str])] = &[
            (DurationError::NoUnit, &["90", "1.5", "1h30"]),
            (DurationError::Negative, &["-1h", "-PT1H"]),
            (DurationError::TooLong, &["36525d 1ms", "99999999999999999999999999h"]),
            (DurationError::UnevenUnit, &["1 month", "P1M", "2 Jahre"]),
            (DurationError::WorkingDays, &["2 business days", "3 Werktage"]),
            (DurationError::Thousands, &["1,500h", "1.000 Stunden"]),
            (DurationError::ShortClock, &["2:30"]),
            (
                DurationError::Unreadable,
                &["", "h", "P", "PT", "1h,", "1 2h", "00:61:00", "1e3s", "NaN"],
            ),
        ];
        for (error, texts) in cases {
            for text in *texts {
                assert_eq!(read(text), Err(*error), "{text}");
            }
        }
        assert_eq!(read("36525d"), Ok(Duration::MAX));
    }
}
