//! Dates and lengths of time.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};

use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::text::Language;
use crate::tr;

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// Writes a date's weekday, as in `Thu` or `Do`.
pub fn weekday(date: NaiveDate, language: Language) -> &'static str {
    let names = language.pick(
        ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
        ["Mo", "Di", "Mi", "Do", "Fr", "Sa", "So"],
    );
    names[date.weekday().num_days_from_monday() as usize]
}

fn day_and_month(date: NaiveDate, language: Language) -> String {
    let names = language.pick(
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
        ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"],
    );
    tr!(language, "{} {}", "{}. {}", date.day(), names[date.month0() as usize])
}

/// Writes a date without its year, as in `Thu 25 Mar`.
pub fn day(date: NaiveDate, language: Language) -> String {
    format!("{} {}", weekday(date, language), day_and_month(date, language))
}

/// Writes a time as in `17:00`, with seconds unless they are zero.
pub(super) fn time_of_day(local: NaiveDateTime) -> String {
    match local.second() {
        0 => format!("{:02}:{:02}", local.hour(), local.minute()),
        second => format!("{:02}:{:02}:{second:02}", local.hour(), local.minute()),
    }
}

/// Writes an instant in full, as in `Tue 30 Mar 2027 09:00 CEST`.
pub fn instant(at: Timestamp, zone: Zone, language: Language) -> String {
    let local = zone.local(at);
    format!(
        "{} {} {} {}",
        day(local.date(), language),
        local.year(),
        time_of_day(local),
        zone.abbreviation(at)
    )
}

/// Writes an instant as briefly as `now` allows: `today 17:00`, `Tue 09:00` or `1 Apr 17:00`. It
/// adds the zone's abbreviation only if the clocks change in between.
pub fn instant_near(at: Timestamp, now: Timestamp, zone: Zone, language: Language) -> String {
    let local = zone.local(at);
    let today = zone.local(now).date();
    let minute = || time_of_day(local.with_second(0).unwrap_or(local));
    let text = match (local.date() - today).num_days() {
        0 => tr!(language, "today {}", "heute {}", time_of_day(local)),
        1..=6 => format!("{} {}", weekday(local.date(), language), minute()),
        -180..=180 => format!("{} {}", day_and_month(local.date(), language), minute()),
        _ => format!("{} {} {}", day_and_month(local.date(), language), local.year(), minute()),
    };
    if zone.offset(at) == zone.offset(now) {
        text
    } else {
        format!("{text} {}", zone.abbreviation(at))
    }
}

/// Writes the time left in its two largest units: `42s`, `29m 58s`, `1h 4m` or `4d 15h`. Seconds
/// round up, so `0s` means that the time has come.
pub fn countdown(left: Duration) -> String {
    let left = Duration::from_seconds(left.as_seconds().ceil());
    let unit = match left.as_millis().abs() {
        DAY.. => HOUR,
        HOUR.. => MINUTE,
        _ => SECOND,
    };
    in_days(Duration::millis(left.as_millis() / unit * unit))
}

/// Writes working time in hours and never in days, as in `27h 40m`. Seconds show only below a
/// minute.
pub fn working_time(amount: Duration) -> String {
    let unit = if amount.abs() < Duration::minutes(1) { SECOND } else { MINUTE };
    in_hours(Duration::millis(amount.as_millis() / unit * unit))
}

/// Writes a duration such as `3wd` in full.
pub fn in_working_days(days: u32, language: Language) -> String {
    match days {
        1 => tr!(language, "1 working day", "1 Arbeitstag"),
        _ => tr!(language, "{days} working days", "{days} Arbeitstage"),
    }
}

/// Rounds a minute or more to the second. Its milliseconds only tell when a timer happened to
/// start.
fn to_the_second(amount: Duration) -> Duration {
    if amount.abs() < Duration::minutes(1) {
        amount
    } else {
        Duration::from_seconds(amount.as_seconds().round())
    }
}

/// Writes a length in hours, minutes and seconds, so that an explanation adds up.
pub fn in_hours(amount: Duration) -> String {
    in_units(amount, &[(HOUR, "h"), (MINUTE, "m")])
}

/// Writes a length of elapsed time to the second, as in `1d 4h 30m`.
pub(super) fn in_days(amount: Duration) -> String {
    in_units(amount, &[(DAY, "d"), (HOUR, "h"), (MINUTE, "m")])
}

/// The one format of a length: `units` and then seconds, with no leading zeros. No unit is left out
/// between two others, because `11h 27s` would be taken for `11h 27m`.
fn in_units(amount: Duration, units: &[(i64, &str)]) -> String {
    let mut left = to_the_second(amount).abs().as_millis();
    let mut parts = Vec::new();
    for (unit, name) in units {
        if left >= *unit || (left > 0 && !parts.is_empty()) {
            parts.push(format!("{}{name}", left / unit));
            left %= unit;
        }
    }
    if left > 0 || parts.is_empty() {
        parts.push(format!("{}s", Duration::millis(left).as_seconds()));
    }
    let sign = if amount < Duration::ZERO { "-" } else { "" };
    format!("{sign}{}", parts.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_countdown_reaches_zero_only_when_the_time_has_come() {
        let shown = [1, 0, -999, -1000, 42_000, 2_400_000, 9_600_000, 399_600_000]
            .map(|ms| countdown(Duration::millis(ms)));
        assert_eq!(shown, ["1s", "0s", "0s", "-1s", "42s", "40m", "2h 40m", "4d 15h"]);
    }

    #[test]
    fn every_length_names_its_units_and_skips_none() {
        let shown = |write: fn(Duration) -> String| {
            [1798, 3840, 7199, 39_627, 88_200].map(|seconds| write(Duration::seconds(seconds)))
        };
        assert_eq!(shown(countdown), ["29m 58s", "1h 4m", "1h 59m", "11h", "1d"]);
        assert_eq!(shown(working_time), ["29m", "1h 4m", "1h 59m", "11h", "24h 30m"]);
        assert_eq!(shown(in_days), ["29m 58s", "1h 4m", "1h 59m 59s", "11h 0m 27s", "1d 0h 30m"]);
    }

    #[test]
    fn working_time_is_never_in_days() {
        assert_eq!(
            working_time(Duration::minutes(27 * 60 + 40) + Duration::millis(900)),
            "27h 40m"
        );
        assert_eq!(
            [-3_601_400, 539_898, 1500].map(|ms| in_hours(Duration::millis(ms))),
            ["-1h 0m 1s", "9m", "1.5s"]
        );
    }

    #[test]
    fn a_near_instant_names_its_zone_after_a_clock_change() {
        let berlin = Zone::parse("Europe/Berlin").unwrap();
        let now = "2027-03-25T15:20:00Z".parse().unwrap();
        let near = |at: &str| instant_near(at.parse().unwrap(), now, berlin, Language::English);
        assert_eq!(near("2027-03-25T16:00:00Z"), "today 17:00");
        assert_eq!(near("2027-03-30T07:00:00Z"), "Tue 09:00 CEST");
        assert_eq!(near("2027-04-01T15:00:00Z"), "1 Apr 17:00 CEST");
    }
}
