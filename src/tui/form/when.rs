//! "When" takes a duration or a date. What is typed decides which option it gives.

use crate::calendar::{DateInput, NearDate, TimeValue, parse_working_days};
use crate::model::TimerOption;
use crate::text::excerpt;
use crate::{Error, Result, text};

/// Returns the option that `typed` stands for, with its value.
pub fn read(typed: &str) -> Result<(TimerOption, &str)> {
    if NearDate::parse(typed).is_some() || DateInput::parse(typed).is_ok() {
        return Ok((TimerOption::At, typed));
    }
    let length = typed.strip_prefix("in ").unwrap_or(typed).trim_start();
    if parse_working_days(length)?.is_some() {
        return Ok((TimerOption::Duration, length));
    }
    match TimeValue::parse(length) {
        Ok(_) => Ok((TimerOption::Duration, length)),
        Err(_) if is_time_of_day(typed) => Err(needs_a_day(typed)),
        Err(_) if sounds_repeating(typed) => Err(is_under_more_options()),
        Err(error) => Err(error),
    }
}

fn sounds_repeating(typed: &str) -> bool {
    let starts = ["each", "every", "daily", "weekly", "monthly", "jede", "alle ", "täglich"];
    starts.iter().any(|start| typed.to_lowercase().starts_with(start))
}

fn is_under_more_options() -> Error {
    Error::invalid(text!(
        "For a timer that repeats, open \"More options\" and choose \"A repeating rule\".",
        "Für einen Timer, der sich wiederholt, öffnen Sie „Weitere Optionen“ und wählen „Eine Wiederholung“."
    ))
}

/// A bare number is rather a duration that lacks its unit.
fn is_time_of_day(typed: &str) -> bool {
    typed.parse::<u32>().is_err() && NearDate::parse(&format!("today {typed}")).is_some()
}

/// No day is guessed, because `1:30` may as well mean an hour and a half.
fn needs_a_day(typed: &str) -> Error {
    let typed = excerpt(typed);
    Error::invalid(text!(
        "Name the day, as in \"today {typed}\", or write a duration, as in 1h 30m.",
        "Nennen Sie den Tag, etwa „heute {typed}“, oder eine Dauer, etwa 1h 30m."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_tells_durations_from_dates() {
        for typed in ["2h", "1d 4h", "3wd", "1,5 Stunden", "PT2H", "02:30:00"] {
            assert_eq!(read(typed), Ok((TimerOption::Duration, typed)));
        }
        for typed in ["tomorrow 9:00", "Di 9 Uhr", "30.03.2027 11:00", "1971-01-01T00:00:00Z"] {
            assert_eq!(read(typed), Ok((TimerOption::At, typed)));
        }
        assert_eq!(read("in 2 hours"), Ok((TimerOption::Duration, "2 hours")));
    }

    #[test]
    fn it_says_what_is_missing() {
        let refusals = [
            ("17:00", "\"today 17:00\""),
            ("17", "unit"),
            ("tomorrow", "needs a time of day"),
            ("03/04/2027", "ambiguous"),
            ("0wd", "working days"),
            ("each working day at 16:30", "A repeating rule"),
            ("soon", "neither a date nor a duration"),
        ];
        for (typed, cause) in refusals {
            let message = read(typed).unwrap_err().message.en;
            assert!(message.contains(cause), "{typed}: {message}");
        }
    }
}
