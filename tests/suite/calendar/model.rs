//! The compiled arithmetic against a model that looks at the wall clock every quarter of an hour.

use std::collections::BTreeMap;
use std::fmt::Write;

use chrono::{Datelike, Days, NaiveDate, Timelike};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use waitdeck::calendar::{BusinessDays, Calendar, Zone};
use waitdeck::clock::{Duration, Timestamp};

use super::{calendar, seeded};
use crate::support::at;

const QUARTER: Duration = Duration::minutes(15);
const QUARTERS_A_DAY: u32 = 96;
const DAYS: u64 = 14;

/// Each starts a week before a change of the clocks, or before the seam of two compiled blocks.
const SCENES: &[(&str, &str)] = &[
    ("Europe/Berlin", "2027-03-21"),
    ("Europe/Berlin", "2027-10-24"),
    ("America/New_York", "2027-10-31"),
    ("America/Santiago", "2027-03-28"),
    ("America/Santiago", "2027-08-29"),
    ("Australia/Lord_Howe", "2027-03-28"),
    ("Pacific/Apia", "2011-12-23"),
    ("Asia/Kathmandu", "2027-05-18"),
    ("Pacific/Kiritimati", "2027-05-18"),
];

/// Start and end in quarters of an hour.
type Spans = Vec<(u32, u32)>;

#[derive(Clone, Debug)]
struct Model {
    zone: Zone,
    first: NaiveDate,
    week: Vec<Spans>,
    holidays: Vec<NaiveDate>,
    special: BTreeMap<NaiveDate, Spans>,
}

fn models() -> impl Strategy<Value = Model> {
    // Clocks change in the small hours, so spans start and end there more often.
    let time = || prop_oneof![0..16_u32, 0..QUARTERS_A_DAY];
    let spans = move || vec((time(), time()), 0..3);
    let parts =
        (select(SCENES), vec(spans(), 7), vec(0..DAYS, 0..4), btree_map(0..DAYS, spans(), 0..3));
    parts.prop_map(|((zone, first), week, holidays, special)| {
        let first: NaiveDate = first.parse().unwrap();
        Model {
            zone: Zone::parse(zone).unwrap(),
            first,
            week,
            holidays: holidays.into_iter().map(|day| first + Days::new(day)).collect(),
            special: special.into_iter().map(|(day, it)| (first + Days::new(day), it)).collect(),
        }
    })
}

impl Model {
    fn compiled(&self) -> Calendar {
        let clock = |quarter: &u32| format!("{:02}:{:02}", quarter / 4, quarter % 4 * 15);
        let list = |spans: &Spans| -> Vec<_> {
            spans.iter().map(|(start, end)| format!("{}-{}", clock(start), clock(end))).collect()
        };
        let holidays: Vec<_> = self.holidays.iter().map(NaiveDate::to_string).collect();
        let mut toml = format!("zone = '{}'\nholidays = {holidays:?}\n", self.zone);
        for (day, spans) in ["mon", "tue", "wed", "thu", "fri", "sat", "sun"].iter().zip(&self.week)
        {
            writeln!(toml, "hours.{day} = {:?}", list(spans)).unwrap();
        }
        for (date, spans) in &self.special {
            writeln!(toml, "special.{date} = {:?}", list(spans)).unwrap();
        }
        calendar(&toml)
    }

    fn is_open(&self, instant: Timestamp) -> bool {
        let local = self.zone.local(instant);
        let (today, now) = (local.date(), local.num_seconds_from_midnight() / 900);
        let yesterday = today.pred_opt().unwrap();
        let spans = |date: NaiveDate| {
            self.special
                .get(&date)
                .unwrap_or(&self.week[date.weekday().num_days_from_monday() as usize])
        };
        let by_today =
            spans(today).iter().any(|&(start, end)| start <= now && (now < end || end <= start));
        let by_last_night = spans(yesterday).iter().any(|&(start, end)| end <= start && now < end);
        let is_special = |date| self.special.contains_key(&date);
        if self.holidays.contains(&today) {
            is_special(today) && (by_today || by_last_night && is_special(yesterday))
        } else {
            by_today || by_last_night
        }
    }

    fn quarters(&self) -> Vec<Timestamp> {
        let start = at(&format!("{}T00:00:00Z", self.first));
        (0..DAYS.cast_signed() * i64::from(QUARTERS_A_DAY))
            .map(|n| start + Duration::millis(n * QUARTER.as_millis()))
            .collect()
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn arithmetic_agrees_with_the_wall_clock(model in models(), skipped in 0..600_usize) {
        let calendar = model.compiled();
        let quarters = &model.quarters()[skipped..];
        let from = quarters[0];
        let mut worked = Duration::ZERO;
        let mut first_opening = None;
        for &quarter in quarters {
            prop_assert_eq!(calendar.is_open(quarter), model.is_open(quarter), "at {}", quarter);
            prop_assert_eq!(calendar.between(quarter, from), -worked);
            if model.is_open(quarter) {
                let opening = *first_opening.get_or_insert(quarter);
                prop_assert_eq!(calendar.add(from, worked + Duration::millis(1)), Ok(quarter + Duration::millis(1)));
                worked += QUARTER;
                prop_assert_eq!(calendar.add(from, worked), Ok(quarter + QUARTER));
                prop_assert_eq!(calendar.add(quarter + QUARTER, -worked), Ok(opening));
                prop_assert_eq!(calendar.next_open(from), Ok(opening));
            }
        }
    }

    #[test]
    fn a_later_start_never_gives_an_earlier_business_day(
        model in models(), days in 0..4_u32, at in proptest::option::of(0..24_u32), cutoff in proptest::option::of(0..24_u32),
    ) {
        prop_assume!(model.week.iter().any(|spans| !spans.is_empty()));
        let time = |hour| chrono::NaiveTime::from_hms_opt(hour, 30, 0);
        let relative = BusinessDays { days, at: at.and_then(time), cutoff: cutoff.and_then(time) };
        let calendar = model.compiled();
        let starts = model.quarters().into_iter().step_by(7);
        let targets: Vec<_> = starts.map(|start| relative.target(start, &calendar).unwrap()).collect();
        prop_assert!(targets.is_sorted(), "{:?}", targets);
    }
}
