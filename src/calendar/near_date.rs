//! Dates that people type and files may not hold, because they depend on the day of reading.

use chrono::{Datelike, Days, NaiveDateTime, NaiveTime, Weekday};

use super::hours;
use super::scan::{Scanner, is_among};
use super::time_of_day::parse_time_of_day;

/// A time of day on a day that is named from today, such as `tomorrow 9:00` or `Di 9 Uhr`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NearDate {
    day: NearDay,
    time: NaiveTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum NearDay {
    DaysAhead(u64),
    Weekday(Weekday),
}

impl NearDate {
    /// Returns None for any other kind of text.
    pub fn parse(text: &str) -> Option<Self> {
        let mut scanner = Scanner::new(text);
        let day = NearDay::named(scanner.word())?;
        scanner.eat('.');
        Some(Self { day, time: parse_time_of_day(scanner.rest())? })
    }

    /// A weekday means the next time that the clock shows it, which may be today.
    pub fn seen_from(self, now: NaiveDateTime) -> NaiveDateTime {
        let days = match self.day {
            NearDay::DaysAhead(days) => days,
            NearDay::Weekday(day) => match day.days_since(now.weekday()) {
                0 if self.time <= now.time() => 7,
                days => days.into(),
            },
        };
        (now.date() + Days::new(days)).and_time(self.time)
    }

    /// Whether `text` starts like one, and so needs a word on where it may stand.
    pub(super) fn is_begun_by(text: &str) -> bool {
        let mut scanner = Scanner::new(text);
        match NearDay::named(scanner.word()) {
            Some(NearDay::DaysAhead(_)) => true,
            Some(NearDay::Weekday(_)) => scanner.is_done() || Self::parse(text).is_some(),
            None => false,
        }
    }
}

impl NearDay {
    fn named(word: &str) -> Option<Self> {
        const AHEAD: [(u64, &[&str]); 3] =
            [(0, &["today", "heute"]), (1, &["tomorrow", "morgen"]), (2, &["übermorgen"])];
        let ahead = AHEAD.iter().find(|(_, names)| is_among(word, names));
        ahead.map(|(days, _)| Self::DaysAhead(*days)).or(hours::weekday(word).map(Self::Weekday))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_date_is_read_from_a_tuesday_at_ten() {
        let now = "2027-03-02T10:00:00".parse().unwrap();
        for (text, expected) in [
            ("tomorrow 9:00", "2027-03-03 09:00:00"),
            ("Morgen um 9 Uhr", "2027-03-03 09:00:00"),
            ("übermorgen 9:00", "2027-03-04 09:00:00"),
            ("today 5pm", "2027-03-02 17:00:00"),
            ("Tue 11:00", "2027-03-02 11:00:00"),
            ("Tue 10:00", "2027-03-09 10:00:00"),
            (" Mo., 09:00 ", "2027-03-08 09:00:00"),
            ("friday at 16:30", "2027-03-05 16:30:00"),
        ] {
            assert_eq!(NearDate::parse(text).unwrap().seen_from(now).to_string(), expected);
        }
        for text in ["tomorrow", "Tue 9", "Tue 2 Mar 2027 9:00", "Tue 25:00", "9:00"] {
            assert_eq!(NearDate::parse(text), None, "{text}");
        }
    }
}
