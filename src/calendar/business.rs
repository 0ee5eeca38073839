//! Relative durations that count working days.

use chrono::{NaiveDate, NaiveTime};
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
    let lower = text.trim().to_lowercase();
    let Some(number) = lower.strip_suffix("wd") else { return Ok(None) };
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
    let zone = calendar.zone();
    let of_days = if calendar.is_elapsed() { OFFICE.calendar(zone) } else { calendar.clone() };
    let local = zone.local(in_range(start)?);
    // The hours before a night shift closes belong to the day before.
    let next = WorkingDay::on_or_after(local.date(), &of_days)?;
    let closes = zone.local(next.closes);
    let is_last_night = closes.date() > next.date && local.time() < closes.time();
    let shift = chrono::Days::new(is_last_night.into());
    let date = local.date() - shift;
    let mut day = WorkingDay::on_or_after(date, &of_days)?;
    let is_working_day = day.date == date;
    let days_to_go = if is_working_day { days } else { days.saturating_sub(1) };
    for _ in 0..days_to_go {
        day = WorkingDay::after(day.date, &of_days)?;
    }
    let end = if is_working_day {
        zone.instant((day.date + shift).and_time(local.time()))
    } else {
        of_days.extent(day.date).end.max(day.closes)
    };
    Ok(calendar.between(start, end))
}

/// A day with working time of its own. A night shift belongs to the day on which it starts.
struct WorkingDay {
    date: NaiveDate,
    closes: Timestamp,
}

impl WorkingDay {
    fn after(date: NaiveDate, calendar: &Calendar) -> Result<Self> {
        Self::on_or_after(date.succ_opt().unwrap_or(date), calendar)
    }

    fn on_or_after(date: NaiveDate, calendar: &Calendar) -> Result<Self> {
        let mut from = calendar.extent(date).start;
        loop {
            let opens = calendar.next_open(from)?;
            let date = calendar.zone().local(opens).date();
            let day = calendar.extent(date);
            // The tail of last night's shift does not make this a working day.
            if let Some(shift_end) = night_shift_end(day.start, calendar)
                && opens < shift_end
            {
                from = shift_end;
                continue;
            }
            // Spending all of the day's working time ends at its last closing.
            let closes = calendar.add(opens, calendar.between(opens, day.end))?;
            return Ok(Self { date, closes: night_shift_end(day.end, calendar).unwrap_or(closes) });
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
