//! Rules that open or close a schedule on recurring days.

use chrono::{Datelike, Days, NaiveDate, TimeDelta};
use serde::{Deserialize, Serialize};

use super::{Span, Weekdays, Workday};

/// Opens or closes a schedule on the days of a recurrence.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub name: Option<String>,
    pub effect: Effect,
    pub when: Recurrence,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effect {
    Open(Vec<Span>),
    /// Closes these hours, even on a special date.
    Closed(Vec<Span>),
    /// Closes the day from midnight to midnight, unless it is a special date.
    Holiday,
}

/// Chooses days. An occurrence starts on each day that passes all of these tests.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Recurrence {
    pub from: Option<NaiveDate>,
    /// The last day on which an occurrence may start.
    pub until: Option<NaiveDate>,
    /// Lets only every nth period pass, counted from the one that holds `from`.
    pub every: Option<(u32, Period)>,
    /// The first and last day within each year. It may wrap around New Year.
    pub season: Option<(MonthDay, MonthDay)>,
    pub month: Option<u32>,
    /// The day of the month; -1 is the last.
    pub day: Option<i32>,
    pub weekdays: Weekdays,
    /// Which of the month's days that are among `weekdays`. The last is -1.
    pub nth: Option<i32>,
    /// How many days after Western Easter Sunday it is.
    pub easter: Option<i32>,
    /// How many days in a row each occurrence covers.
    pub days: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Period {
    Day,
    /// A week runs from Monday to Sunday.
    Week,
    Month,
    Year,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MonthDay {
    pub month: u32,
    pub day: u32,
}

impl Period {
    /// Numbers the period that holds `date`, so that each period's number is one above the last.
    fn number(self, date: NaiveDate) -> i32 {
        match self {
            Self::Day => date.num_days_from_ce(),
            // Day 1 of the common era is a Monday.
            Self::Week => (date.num_days_from_ce() - 1).div_euclid(7),
            Self::Month => date.year() * 12 + date.month0().cast_signed(),
            Self::Year => date.year(),
        }
    }
}

impl Recurrence {
    pub const DAILY: Self = Self {
        from: None,
        until: None,
        every: None,
        season: None,
        month: None,
        day: None,
        weekdays: Weekdays::ALL,
        nth: None,
        easter: None,
        days: 1,
    };

    /// Each day in `from..=until`.
    pub fn between(from: NaiveDate, until: NaiveDate) -> Self {
        Self { from: Some(from), until: Some(until), ..Self::DAILY }
    }

    /// The covered days in `first..=last`, in order.
    pub fn dates(&self, first: NaiveDate, last: NaiveDate) -> Vec<NaiveDate> {
        let earliest = days_before(first, self.days.saturating_sub(1));
        let earliest = self.from.map_or(earliest, |from| from.max(earliest));
        let mut dates = Vec::new();
        // The days that the latest occurrence has yet to cover.
        let mut days_left = 0;
        for date in earliest.iter_days().take_while(|date| *date <= last) {
            let has_ended = self.until.is_some_and(|until| date > until);
            if !has_ended && self.starts_on(date) {
                days_left = self.days;
            }
            if days_left > 0 {
                days_left -= 1;
                if date >= first {
                    dates.push(date);
                }
            } else if has_ended {
                break;
            }
        }
        dates
    }

    /// Whether it covers a make-up working day, which counts as the weekday that it stands for.
    /// There is no answer if its days depend on more than the weekday and the date.
    pub(super) fn covers_workday(&self, workday: Workday) -> Option<bool> {
        if self.nth.is_some() || self.every.is_some() || self.days > 1 {
            return None;
        }
        let on_any_weekday = Self { weekdays: Weekdays::ALL, ..self.clone() };
        let covers_date = !on_any_weekday.dates(workday.date, workday.date).is_empty();
        Some(covers_date && self.weekdays.contains(workday.like))
    }

    fn starts_on(&self, date: NaiveDate) -> bool {
        self.weekdays.contains(date.weekday())
            && self.month.is_none_or(|month| month == date.month())
            && self.day.is_none_or(|day| is_day_of_month(date, day))
            && self.season.is_none_or(|season| is_in_season(date, season))
            && self.is_in_chosen_period(date)
            && self.nth.is_none_or(|nth| self.is_nth(date, nth))
            && self.easter.is_none_or(|offset| is_after_easter_by(date, offset))
    }

    fn is_in_chosen_period(&self, date: NaiveDate) -> bool {
        let (Some((interval, period)), Some(from)) = (self.every, self.from) else { return true };
        (period.number(date) - period.number(from)).unsigned_abs().is_multiple_of(interval)
    }

    fn is_nth(&self, date: NaiveDate, nth: i32) -> bool {
        let to_the_edge =
            if nth > 0 { 1..=date.day() } else { date.day()..=date.num_days_in_month().into() };
        let days = to_the_edge.filter_map(|day| date.with_day(day));
        let count = days.filter(|day| self.weekdays.contains(day.weekday())).count();
        u32::try_from(count) == Ok(nth.unsigned_abs())
    }
}

/// A negative `wanted` counts from the month's end.
fn is_day_of_month(date: NaiveDate, wanted: i32) -> bool {
    let from_start = date.day().cast_signed();
    let from_end = from_start - i32::from(date.num_days_in_month()) - 1;
    wanted == from_start || wanted == from_end
}

fn is_in_season(date: NaiveDate, (first, last): (MonthDay, MonthDay)) -> bool {
    let day = MonthDay { month: date.month(), day: date.day() };
    if first <= last { first <= day && day <= last } else { first <= day || day <= last }
}

fn is_after_easter_by(date: NaiveDate, days: i32) -> bool {
    let sunday = date.checked_sub_signed(TimeDelta::days(days.into()));
    sunday.is_some_and(|sunday| easter(sunday.year()) == Some(sunday))
}

pub(super) fn days_before(date: NaiveDate, days: u32) -> NaiveDate {
    date.checked_sub_days(Days::new(days.into())).unwrap_or(NaiveDate::MIN)
}

/// Western Easter Sunday, by the anonymous Gregorian algorithm.
fn easter(year: i32) -> Option<NaiveDate> {
    let golden = year % 19;
    let century = year / 100;
    let rest = year % 100;
    let lunar = (century - (century + 8) / 25 + 1) / 3;
    let to_full_moon = (19 * golden + century - century / 4 - lunar + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - to_full_moon - rest % 4) % 7;
    let correction = (golden + 11 * to_full_moon + 22 * to_sunday) / 451;
    let count = u32::try_from(to_full_moon + to_sunday - 7 * correction + 114).ok()?;
    NaiveDate::from_ymd_opt(year, count / 31, count % 31 + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn easter_falls_on_its_known_dates() {
        for known in ["1943-04-25", "1981-04-19", "2008-03-23", "2027-03-28", "2285-03-22"] {
            let known: NaiveDate = known.parse().unwrap();
            assert_eq!(easter(known.year()), Some(known));
        }
    }
}
