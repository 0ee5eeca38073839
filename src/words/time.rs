//! Dates and lengths of time.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};

use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::text::Language;
use crate::tr;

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

/// Writes the time left as in `0:42`, `40:00`, `2h 40m` or `4d 15h`. Seconds round up, so `0:00`
/// means that the time has come.
pub fn countdown(left: Duration) -> String {
    let sign = if left.as_millis() <= -1000 { "-" } else { "" };
    let seconds = (left + Duration::millis(999)).as_millis().div_euclid(1000).unsigned_abs();
    let minutes = seconds / 60;
    let hours = seconds / 3600;
    match hours {
        0 => format!("{sign}{minutes}:{:02}", seconds % 60),
        1..24 => format!("{sign}{hours}h {:02}m", minutes % 60),
        _ => format!("{sign}{}d {}h", hours / 24, hours % 24),
    }
}

/// Writes working time in hours and never in days, as in `27h 40m`. Seconds show only below a
/// minute.
pub fn working_time(amount: Duration) -> String {
    let unit = if amount.abs() < Duration::minutes(1) { 1000 } else { 60_000 };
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
pub(super) fn to_the_second(amount: Duration) -> Duration {
    if amount.abs() < Duration::minutes(1) {
        amount
    } else {
        Duration::from_seconds(amount.as_seconds().round())
    }
}

/// Writes a length in hours, minutes and seconds, so that an explanation adds up.
pub fn in_hours(amount: Duration) -> String {
    let millis = to_the_second(amount).as_millis().unsigned_abs();
    let hours = millis / 3_600_000;
    let minutes = millis / 60_000 % 60;
    let rest = millis % 60_000;
    let mut parts = Vec::new();
    if hours > 0 {
        parts.push(format!("{hours}h"));
    }
    if minutes > 0 {
        parts.push(format!("{minutes}m"));
    }
    if rest > 0 || millis == 0 {
        parts.push(format!("{}s", rest as f64 / 1000.0));
    }
    let sign = if amount.as_millis() < 0 { "-" } else { "" };
    format!("{sign}{}", parts.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_countdown_reaches_zero_only_when_the_time_has_come() {
        let shown = [1, 0, -999, -1000, 42_000, 2_400_000, 9_600_000, 399_600_000]
            .map(|ms| countdown(Duration::millis(ms)));
        assert_eq!(shown, ["0:01", "0:00", "0:00", "-0:01", "0:42", "40:00", "2h 40m", "4d 15h"]);
    }

    #[test]
    fn working_time_is_never_in_days() {
        assert_eq!(
            working_time(Duration::minutes(27 * 60 + 40) + Duration::millis(900)),
            "27h 40m"
        );
        assert_eq!(
            [-3_601_400, 539_898, 1500].map(|ms| in_hours(Duration::millis(ms))),
            ["-1h 1s", "9m", "1.5s"]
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
