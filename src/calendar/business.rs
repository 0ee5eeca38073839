//! Relative durations that count working days.

use chrono::{Days, NaiveDate, NaiveTime};
use serde::{Deserialize, Serialize};

use super::schedule::OFFICE;
use super::working::in_range;
use super::{Calendar, Interval};
use crate::clock::{Duration, Timestamp};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// A relative duration: a number of working days, and a time of day on the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BusinessDays {
    pub days: u32,
    /// The time of day to reach. `None` stands for that day's closing time.
    pub at: Option<NaiveTime>,
    /// With a cutoff, the start's own working day is day 0, and a later start adds one day.
    pub cutoff: Option<NaiveTime>,
}

impl BusinessDays {
    /// The relative durations that need no config, with their names.
    pub fn built_in() -> Vec<(&'static str, Self)> {
        let hour = |hour| NaiveTime::from_hms_opt(hour, 0, 0);
        let by_four = |days| Self { days, at: hour(16), cutoff: hour(10) };
        vec![
            ("End of next business day", Self { days: 1, at: None, cutoff: None }),
            ("Next business day by 4pm", by_four(1)),
            ("2 business days by 4pm", by_four(2)),
            ("3 business days by 4pm", by_four(3)),
        ]
    }

    /// The instant that this relative duration reaches from `start`. Without a schedule, working
    /// days are Monday to Friday and close at 17:00.
    pub fn target(&self, start: Timestamp, calendar: &Calendar) -> Result<Timestamp> {
        let zone = calendar.zone();
        if calendar.is_elapsed() {
            return self.target(start, &OFFICE.calendar(zone));
        }
        let today = zone.local(in_range(start)?).date();
        let (mut day, steps) = match self.cutoff {
            None if self.days > 0 => (WorkingDay::after(today, calendar)?, self.days - 1),
            cutoff => {
                let day = WorkingDay::on_or_after(today, calendar)?;
                let is_late =
                    cutoff.is_some_and(|time| start > zone.instant(day.date.and_time(time)));
                (day, self.days.saturating_add(is_late.into()))
            }
        };
        for _ in 0..steps {
            day = WorkingDay::after(day.date, calendar)?;
        }
        let target = self.at.map_or(day.closes, |time| zone.instant(day.date.and_time(time)));
        calendar.check_coverage(target)?;
        in_range(target)
    }
}

/// Reads a number of working days, such as `3wd`. Returns None for any other kind of duration.
pub fn parse_working_days(text: &str) -> Result<Option<u32>> {
    const MOST: u32 = 2600;
    const UNITS: [&str; 6] =
        ["wd", "working day", "working days", "business day", "business days", "arbeitstage"];
    let lower = text.trim().to_lowercase();
    let Some(number) = UNITS.iter().find_map(|unit| lower.strip_suffix(unit)) else {
        return Ok(None);
    };
    match number.trim().parse() {
        Ok(days @ 1..=MOST) => Ok(Some(days)),
        _ => Err(Error::invalid(text!(
            "\"{}\" is not a whole number of working days from 1wd to {MOST}wd.",
            "„{}“ ist keine ganze Zahl von Arbeitstagen zwischen 1wd und {MOST}wd.",
            excerpt(text)
        ))),
    }
}

/// Gives the working time in `days` working days from `start`. They end at the start's time of day,
/// or with the last if the start is not on a working day. Without a schedule, they are Monday to Friday.
pub fn time_in_working_days(start: Timestamp, days: u32, calendar: &Calendar) -> Result<Duration> {
    Ok(calendar.between(start, working_days_after(start, days, calendar)?))
}

/// The end of `days` working days from `start`. It may lie outside the working hours.
pub fn working_days_after(start: Timestamp, days: u32, calendar: &Calendar) -> Result<Timestamp> {
    let of_days = calendar_of_days(calendar);
    let origin = ShiftTime::of(start, &of_days)?;
    let mut day = WorkingDay::first_from(origin.date, &of_days)?;
    let is_working_day = day.date == origin.date;
    let days_to_go = if is_working_day { days } else { days.saturating_sub(1) };
    for _ in 0..days_to_go {
        day = WorkingDay::first_from(day.date + Days::new(1), &of_days)?;
    }
    if is_working_day {
        Ok(origin.on(day.date, &of_days))
    } else {
        Ok(of_days.extent(day.date).end.max(day.closes))
    }
}

/// The beginning of the `days` working days before `end`, or `earliest` if that is later.
pub fn working_days_before(
    end: Timestamp,
    days: u32,
    earliest: Timestamp,
    calendar: &Calendar,
) -> Result<Timestamp> {
    let of_days = calendar_of_days(calendar);
    let origin = ShiftTime::of(end, &of_days)?;
    let mut date = origin.date;
    let mut left = days;
    while let Some(before) = date.pred_opt() {
        date = before;
        if of_days.extent(date).end + Duration::days(1) < earliest {
            break;
        }
        let Some(day) = WorkingDay::on(date, &of_days)? else { continue };
        if left > 1 {
            left -= 1;
        } else if WorkingDay::on(origin.date, &of_days)?.is_some() {
            return Ok(origin.on(date, &of_days).max(earliest));
        } else {
            let begins = if calendar.is_elapsed() { of_days.extent(date).start } else { day.opens };
            return Ok(begins.max(earliest));
        }
    }
    Ok(earliest)
}

/// The calendar whose working days a duration such as `3wd` counts.
pub(super) fn calendar_of_days(calendar: &Calendar) -> Calendar {
    if calendar.is_elapsed() { OFFICE.calendar(calendar.zone()) } else { calendar.clone() }
}

/// A time of day, and the date whose shift it belongs to.
struct ShiftTime {
    date: NaiveDate,
    time: NaiveTime,
    /// The hours before a night shift closes belong to the day before.
    is_after_midnight: bool,
}

impl ShiftTime {
    fn of(at: Timestamp, calendar: &Calendar) -> Result<Self> {
        let zone = calendar.zone();
        let local = zone.local(in_range(at)?);
        let next = WorkingDay::first_from(local.date(), calendar)?;
        let closes = zone.local(next.closes);
        let is_after_midnight = closes.date() > next.date && local.time() < closes.time();
        let date = local.date() - Days::new(is_after_midnight.into());
        Ok(Self { date, time: local.time(), is_after_midnight })
    }

    /// The same time in the shift of another date.
    fn on(&self, date: NaiveDate, calendar: &Calendar) -> Timestamp {
        let date = date + Days::new(self.is_after_midnight.into());
        calendar.zone().instant(date.and_time(self.time))
    }
}

/// A day with working time of its own. A night shift belongs to the day on which it starts.
pub(super) struct WorkingDay {
    pub date: NaiveDate,
    pub opens: Timestamp,
    pub closes: Timestamp,
}

impl WorkingDay {
    /// Returns None for a closed day, and fails for one outside the holidays' coverage.
    pub fn on(date: NaiveDate, calendar: &Calendar) -> Result<Option<Self>> {
        let day = calendar.extent(date);
        calendar.check_coverage(in_range(day.end)?)?;
        calendar.check_coverage(day.start)?;
        // A holiday ends at midnight, but the rest of its night is no new shift.
        let last_night = date.pred_opt().and_then(|before| calendar.usual_night_end(before));
        let start = last_night.filter(|end| *end < day.end).unwrap_or(day.start);
        let Some(mut found) = Self::within(date, Interval { start, ..day }, calendar)? else {
            return Ok(None);
        };
        // Shifts that follow each other around the clock close with the night's.
        if let Some(end) = calendar.usual_night_end(date)
            && found.closes == day.end
            && calendar.is_open(day.end)
        {
            found.closes = calendar.open_until(day.end).map_or(end, |until| until.min(end));
        }
        Ok(Some(found))
    }

    /// The first day from `date` on for which [`Self::on`] gives one.
    fn first_from(mut date: NaiveDate, calendar: &Calendar) -> Result<Self> {
        loop {
            date = calendar.zone().local(calendar.next_open(calendar.extent(date).start)?).date();
            if let Some(day) = Self::on(date, calendar)? {
                return Ok(day);
            }
            date = date + Days::new(1);
        }
    }

    fn within(date: NaiveDate, day: Interval, calendar: &Calendar) -> Result<Option<Self>> {
        // The tail of last night's shift does not make this a working day.
        let midnight = calendar.extent(date).start;
        let from = night_shift_end(midnight, calendar).unwrap_or(midnight).max(day.start);
        let hours = calendar.between(from, day.end);
        if hours <= Duration::ZERO {
            return Ok(None);
        }
        // Spending all of the day's working time ends at its last closing.
        let closes = calendar.add(from, hours)?;
        let closes = night_shift_end(day.end, calendar).unwrap_or(closes);
        Ok(Some(Self { date, opens: calendar.next_open(from)?, closes }))
    }

    fn after(date: NaiveDate, calendar: &Calendar) -> Result<Self> {
        Self::on_or_after(date.succ_opt().unwrap_or(date), calendar)
    }

    /// For a relative duration, the rest of a night is a day of its own after a holiday, and after
    /// a day of work around the clock.
    fn on_or_after(date: NaiveDate, calendar: &Calendar) -> Result<Self> {
        let mut from = calendar.extent(date).start;
        loop {
            let date = calendar.zone().local(calendar.next_open(from)?).date();
            let day = calendar.extent(date);
            if let Some(found) = Self::within(date, day, calendar)? {
                return Ok(found);
            }
            from = day.end;
        }
    }
}

/// When the night shift that runs through `midnight` ends, if there is one. Work around the clock
/// on either day is no night shift.
fn night_shift_end(midnight: Timestamp, calendar: &Calendar) -> Option<Timestamp> {
    let just_before = midnight - Duration::millis(1);
    if calendar.between(just_before, midnight + Duration::millis(1)) < Duration::millis(2) {
        return None;
    }
    let day_of = |at| calendar.extent(calendar.zone().local(at).date());
    let is_full = |day: Interval| calendar.between(day.start, day.end) == day.length();
    if is_full(day_of(just_before)) || is_full(day_of(midnight)) {
        return None;
    }
    calendar.open_until(midnight)
}
