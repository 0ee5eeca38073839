//! The teams' working time, worked out by hand for each minute from 24 March 2027, 00:00 UTC.
//!
//! Berlin and London put their clocks forward on 28 March, and Sydney puts them back on 4 April.

use std::sync::LazyLock;

pub type Minute = i64;

pub const HOUR: Minute = 60;
pub const DAY: Minute = 24 * HOUR;
/// The first minute of April.
pub const APRIL: Minute = 8 * DAY;
/// No history and no due time reaches this far.
const HORIZON: Minute = 70 * DAY;

pub const SCHEDULES: &str = r#"
[schedules.berlin]
zone = "Europe/Berlin"
hours = { mon-fri = ["08:00-12:00", "13:00-17:00"] }
holidays = ["2027-03-26", "2027-03-29"]

[schedules.night]
zone = "Europe/London"
hours = { mon-sun = "22:00-06:00" }
holidays = ["2027-03-31"]

[schedules.sydney]
zone = "Australia/Sydney"
hours = { mon-fri = "09:00-17:00", sun = "01:00-05:00" }
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Team {
    Berlin,
    Night,
    Sydney,
    Office,
    Always,
}

const TEAMS: [Team; 5] = [Team::Berlin, Team::Night, Team::Sydney, Team::Office, Team::Always];

static OPEN_MINUTES: LazyLock<[Vec<bool>; 5]> = LazyLock::new(|| {
    TEAMS.map(|team| (0..HORIZON).map(|minute| team.is_open_at_local(team.local(minute))).collect())
});

impl Team {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "berlin" => Some(Self::Berlin),
            "night" => Some(Self::Night),
            "sydney" => Some(Self::Sydney),
            "office" => Some(Self::Office),
            _ => None,
        }
    }

    pub fn works(self, minute: Minute) -> bool {
        OPEN_MINUTES[self as usize][usize::try_from(minute).unwrap()]
    }

    /// What the team's wall clock shows.
    fn local(self, minute: Minute) -> Minute {
        let is_european_summer = minute >= 4 * DAY + HOUR;
        let is_australian_summer = minute < 10 * DAY + 16 * HOUR;
        let hours_ahead = match self {
            Self::Berlin => 1 + i64::from(is_european_summer),
            Self::Night => i64::from(is_european_summer),
            Self::Sydney => 10 + i64::from(is_australian_summer),
            Self::Office | Self::Always => 0,
        };
        minute + hours_ahead * HOUR
    }

    fn is_open_at_local(self, local: Minute) -> bool {
        let (day, hour) = (local / DAY, local % DAY / HOUR);
        // Day 0 is a Wednesday, and Monday is weekday 0.
        let weekday = (day + 2) % 7;
        match self {
            Self::Berlin => weekday < 5 && day != 2 && day != 5 && matches!(hour, 8..=11 | 13..=16),
            Self::Night => day != 7 && !(6..22).contains(&hour),
            Self::Sydney => matches!((weekday, hour), (0..=4, 9..=16) | (6, 1..=4)),
            Self::Office => matches!((weekday, hour), (0..5, 8..17)),
            Self::Always => true,
        }
    }

    /// A night shift belongs to the day on which it starts, so that day lasts until it closes.
    fn first_hour(self) -> i64 {
        if matches!(self, Self::Night) { 6 } else { 0 }
    }

    fn is_working_day(self, day: i64) -> bool {
        (self.first_hour()..24).any(|hour| self.is_open_at_local(day * DAY + hour * HOUR))
    }

    /// The working minutes that `days` working days from `start` hold.
    pub fn minutes_in_working_days(self, start: Minute, days: usize) -> i64 {
        let day_begins = self.first_hour() * HOUR;
        let local = self.local(start) - day_begins;
        let (first_day, time_of_day) = (local.div_euclid(DAY), local.rem_euclid(DAY));
        let mut later_days = (first_day + 1..HORIZON / DAY).filter(|day| self.is_working_day(*day));
        let last_day = later_days.nth(days - 1).unwrap();
        let local_end = last_day * DAY
            + day_begins
            + if self.is_working_day(first_day) { time_of_day } else { DAY };
        let first_showing = |local| (local - DAY..=local).find(|utc| self.local(*utc) == local);
        // A time that the clocks skip moves forward by the gap.
        let end = first_showing(local_end).or_else(|| first_showing(local_end + HOUR)).unwrap();
        (start..end).map(|minute| i64::from(self.works(minute))).sum()
    }
}
