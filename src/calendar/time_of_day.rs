//! The time of day in a date, as people and spreadsheets write it.

use chrono::NaiveTime;

use super::date_error::DateError;
use super::months;
use super::scan::{Scanner, fraction, is_among};
use crate::clock::Duration;

/// Reads a text that is only a time of day, to the second.
pub(super) fn parse_time_of_day(text: &str) -> Option<NaiveTime> {
    let mut scanner = Scanner::new(text);
    let time = time_of_day(&mut scanner)?.ok()?;
    scanner.spaces();
    let seconds = u32::try_from(time.as_millis() / 1000).ok()?;
    NaiveTime::from_num_seconds_from_midnight_opt(seconds, 0).filter(|_| scanner.is_done())
}

/// Reads `T16:00:00.250`, `, 4:00 PM`, ` um 16 Uhr` or `T160000` as the time since midnight. It
/// returns `None` if no time follows, and an error if one does that cannot exist.
pub(super) fn time_of_day(scanner: &mut Scanner) -> Option<Result<Duration, DateError>> {
    let after_t = scanner.eat_any(&['T', 't']).is_some();
    if !after_t {
        scanner.eat(',');
        scanner.spaces();
        scanner.eat_word(&["at", "um"]);
        scanner.spaces();
    }
    let packed = if after_t { scanner.number(6..=6) } else { None };
    let (mut hour, minute, second) = if let Some(packed) = packed {
        (packed / 10_000, Some(packed / 100 % 100), Some(packed % 100))
    } else {
        let hour = scanner.number(1..=2)?;
        let minute = scanner.two_digits_after(&[':', '.']);
        (hour, minute, scanner.two_digits_after(&[':', '.']))
    };
    let has_places = second.is_some() && scanner.eat_any(&['.', ',']).is_some();
    let millis = if has_places { fraction(scanner.digits(), 1000) } else { 0 };
    scanner.spaces();
    match scanner.attempt(half_of_day) {
        Some(_) if !(1..=12).contains(&hour) => return Some(Err(DateError::NoSuchTime)),
        Some(half) => hour = hour % 12 + half,
        None if scanner.eat_word(&["uhr"]) || minute.is_some() => {}
        None => return None,
    }
    let minute = minute.unwrap_or(0);
    let second = second.unwrap_or(0);
    let time =
        Duration::seconds((hour * 3600 + minute * 60 + second).into()) + Duration::millis(millis);
    // RFC 3339 allows a leap second, and ISO 8601 allows 24:00.
    let exists = minute < 60 && second <= 60 && (hour < 24 || time == Duration::days(1));
    Some(if exists { Ok(time) } else { Err(DateError::NoSuchTime) })
}

/// The hours that `AM`, `p.m.`, `p. m.` or `午後` adds.
fn half_of_day(scanner: &mut Scanner) -> Option<u32> {
    let word = scanner.take(|c| c.is_alphabetic() || c == '.');
    let says = |names| is_among(word, names);
    if says(&["a.", "p."]) {
        scanner.spaces();
        if !(scanner.eat_word(&["m"]) && scanner.eat('.')) {
            return None;
        }
    }
    if says(&["am", "a.m.", "a."]) {
        Some(0)
    } else if says(&["pm", "p.m.", "p."]) {
        Some(12)
    } else {
        months::half_of_day(word)
    }
}
