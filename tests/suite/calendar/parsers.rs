//! Seeded fuzzing: the parsers never panic, and read back what they accept.

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use waitdeck::calendar::{DateInput, Span, TimeValue, Zone, format_duration, parse_duration};
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::config::Config;

use super::{date, seeded};
use crate::support::at;

const SEEDS: &[&str] = &[
    "1d 4h 30m",
    "1,5 Std.",
    "P1DT2H3.5S",
    "1 03:00:00.5",
    "2027-03-01T16:00:00.250+01:00",
    "Mo., 1. März 2027 um 16 Uhr",
    "March 1st, 2027 4:00 PM UTC-5",
    "25/03/27 23:59:60 Europe/Berlin",
    "1970-01-02 03:00:00",
    "18:00:30-06:00+3",
];
const SCHEDULE: &str = r#"[schedules.s]
zone = "Europe/Berlin"
hours = { mon-fri = ["08:00-12:00", "22:00-06:00+2"] }
holidays = ["12-24..01-06", "2027-08-09..2027-08-13"]
special = { 2027-12-31 = "08:00-12:00" }
until = 2031-12-31
exclude = "office"
rules = [
  { closed = true, easter = -48, days = 2 },
  { open = "17:00-21:00", weekdays = "mon-fri", nth = -1, month = 11 },
  { closed = "08:00-10:00", day = 31, every = "3 months", from = "2027-01-01" },
]"#;
const PIECES: &[&str] = &[
    "",
    "",
    "0",
    "1",
    "2",
    "9",
    "99",
    "366",
    "4294967295",
    "99999999999999999999",
    "-",
    "+",
    ":",
    ".",
    "..",
    ",",
    "/",
    " ",
    "\u{a0}",
    "−",
    "ä",
    "İ",
    "🕐",
    "T",
    "Z",
    "h",
    "d",
    "\"",
    "[",
    "\u{1b}",
];

/// `seed` with a few characters replaced, inserted or removed.
fn mutated(seed: impl Strategy<Value = &'static str>) -> impl Strategy<Value = String> {
    (seed, vec((any::<Index>(), 0..2_usize, select(PIECES)), 1..4)).prop_map(|(seed, edits)| {
        let mut text: Vec<char> = seed.chars().collect();
        for (place, removed, piece) in edits {
            let start = place.index(text.len());
            text.splice(start..start + removed, piece.chars());
        }
        text.into_iter().collect()
    })
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn what_is_accepted_is_in_range_and_reads_back(text in mutated(select(SEEDS))) {
        if let Ok(duration) = parse_duration(&text) {
            prop_assert!((Duration::ZERO..=Duration::MAX).contains(&duration));
            prop_assert_eq!(TimeValue::parse(&text), Ok(TimeValue::Duration(duration)));
        }
        if let Ok(date) = DateInput::parse(&text) {
            prop_assert!((Timestamp::MIN..=Timestamp::MAX).contains(&date.in_zone(Zone::UTC)));
            prop_assert_eq!(DateInput::parse(&date.to_string()), Ok(date));
        }
        if let Ok(span) = Span::parse(&text) {
            prop_assert_eq!(Span::parse(&span.to_string()), Ok(span));
        }
        if let Err(error) = TimeValue::parse(&text) {
            prop_assert!(!error.to_string().contains(char::is_control));
        }
    }

    #[test]
    fn every_duration_and_instant_reads_back(
        length in 0..=Duration::MAX.as_millis(), instant in Timestamp::MIN.as_millis()..=Timestamp::MAX.as_millis(),
    ) {
        prop_assert_eq!(parse_duration(&format_duration(Duration::millis(length))), Ok(Duration::millis(length)));
        let instant = Timestamp::from_millis(instant);
        for date in [DateInput::Exact(instant), DateInput::Local(Zone::UTC.local(instant))] {
            prop_assert_eq!(DateInput::parse(&date.to_string()), Ok(date));
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_mangled_schedule_works_or_names_its_line(text in mutated(Just(SCHEDULE))) {
        let catalog = match Config::parse(&text, Path::new("")) {
            Ok(config) => config.catalog,
            Err(error) => {
                prop_assert!(error.to_string().starts_with("config.toml, line "), "{}", error);
                prop_assert!(!error.to_string().contains(char::is_control), "{}", error);
                return Ok(());
            }
        };
        for (_, schedule) in catalog.schedules.iter() {
            let (calendar, start) = (schedule.calendar(Zone::GMT), at("2027-03-01T00:00:00Z"));
            if let Ok(due) = calendar.add(start, Duration::hours(40)) {
                prop_assert_eq!(calendar.between(start, due), Duration::hours(40));
            }
            let holidays = schedule.holidays(date("2027-01-01"), date("2027-12-31"));
            prop_assert!(holidays.is_sorted_by_key(|holiday| holiday.date));
        }
    }
}
