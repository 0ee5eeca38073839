//! The occurrences of rules against a model that walks the wall clock in quarters of an hour.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use chrono::{Datelike, Days, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use proptest::collection::{btree_set, vec};
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use waitdeck::calendar::{Calendar, Cron, Cycle, IfClosed, Occurrences, Repeat, TimeOfDay, Zone};
use waitdeck::clock::{Duration, Timestamp};

use super::{calendar, seeded};
use crate::support::at;

const QUARTER: Duration = Duration::minutes(15);
/// The model looks at this many days, and the middle ones are compared.
const DAYS: u64 = 130;
const MARGIN: u64 = 35;

/// In each, the clocks change within the days that are compared.
const SCENES: &[(&str, &str)] = &[
    ("Europe/Berlin", "2027-02-01"),
    ("Europe/Berlin", "2027-09-01"),
    ("America/New_York", "2028-01-15"),
    ("America/Santiago", "2027-02-01"),
    ("America/Santiago", "2027-07-10"),
    ("Australia/Lord_Howe", "2027-08-10"),
    ("Asia/Kathmandu", "2027-11-01"),
];

#[derive(Clone, Debug)]
struct Desk {
    zone: Zone,
    first: NaiveDate,
    /// The opening and closing of each weekday, in quarters of an hour.
    week: Vec<Option<(u32, u32)>>,
    holidays: BTreeSet<NaiveDate>,
}

#[derive(Clone, Debug)]
enum Rule {
    Quarters(usize),
    WorkingDays(u32, u32),
    Cycle(Cycle, i32, TimeOfDay),
    Cron { minutes: BTreeSet<u32>, hours: BTreeSet<u32>, days: CronDays, closed: IfClosed },
}

#[derive(Clone, Debug)]
enum CronDays {
    All,
    OfMonth(u32),
    Weekday(u32),
}

fn time(quarter: u32) -> NaiveTime {
    NaiveTime::from_hms_opt(quarter / 4, quarter % 4 * 15, 0).unwrap()
}

fn desks() -> impl Strategy<Value = Desk> {
    let span =
        || (prop_oneof![1..16_u32, 16..60_u32], 8..35_u32).prop_map(|(at, len)| (at, at + len));
    let week = (span(), vec(option::weighted(0.7, span()), 6));
    (select(SCENES), week, btree_set(0..DAYS, 0..25)).prop_map(
        |((zone, first), (monday, others), holidays)| {
            let first: NaiveDate = first.parse().unwrap();
            Desk {
                zone: Zone::parse(zone).unwrap(),
                first,
                week: std::iter::once(Some(monday)).chain(others).collect(),
                holidays: holidays.into_iter().map(|day| first + Days::new(day)).collect(),
            }
        },
    )
}

fn rules() -> impl Strategy<Value = Rule> {
    // Clocks change around midnight and in the small hours.
    let quarter = || prop_oneof![0..14_u32, 92..96_u32, 0..96_u32];
    let time_of_day = prop_oneof![
        Just(TimeOfDay::Open),
        Just(TimeOfDay::Close),
        quarter().prop_map(|quarter| TimeOfDay::At(time(quarter))),
    ];
    let cycle = prop_oneof![
        Just((Cycle::Day, 1)),
        select(&[1, 2, 4, -1, -3][..]).prop_map(|day| (Cycle::Week, day)),
        select(&[1, 3, 15, -1, -2][..]).prop_map(|day| (Cycle::Month, day)),
    ];
    let days = prop_oneof![
        Just(CronDays::All),
        (1..=31_u32).prop_map(CronDays::OfMonth),
        (0..7_u32).prop_map(CronDays::Weekday),
    ];
    let cron = (
        btree_set(select(&[0, 15, 30, 45][..]), 1..4),
        btree_set(prop_oneof![0..4_u32, 0..24_u32], 1..5),
        days,
        select(&[IfClosed::Skip, IfClosed::Next, IfClosed::Previous][..]),
    );
    prop_oneof![
        1 => (1..60_usize).prop_map(Rule::Quarters),
        1 => (1..5_u32, quarter()).prop_map(|(days, quarter)| Rule::WorkingDays(days, quarter)),
        2 => (cycle, time_of_day).prop_map(|((cycle, day), time)| Rule::Cycle(cycle, day, time)),
        3 => cron.prop_map(|(minutes, hours, days, closed)| Rule::Cron { minutes, hours, days, closed }),
    ]
}

impl Rule {
    fn repeat(&self) -> Repeat {
        let list = |values: &BTreeSet<u32>| {
            values.iter().map(u32::to_string).collect::<Vec<_>>().join(",")
        };
        match self {
            Self::Quarters(count) => {
                Repeat::Interval(Duration::minutes(15 * i64::try_from(*count).unwrap()))
            }
            Self::WorkingDays(days, quarter) => {
                Repeat::WorkingDays { days: *days, time: Some(TimeOfDay::At(time(*quarter))) }
            }
            Self::Cycle(cycle, day, time) => {
                Repeat::Cycle { cycle: *cycle, day: *day, time: *time }
            }
            Self::Cron { minutes, hours, days, closed } => {
                let days = match days {
                    CronDays::All => "* * *".to_owned(),
                    CronDays::OfMonth(day) => format!("{day} * *"),
                    CronDays::Weekday(day) => format!("* * {day}"),
                };
                let cron = Cron::parse(&format!("{} {} {days}", list(minutes), list(hours)));
                Repeat::Cron { cron: cron.unwrap(), closed: *closed }
            }
        }
    }
}

/// What the desk's clock shows in each quarter of an hour.
struct Walk {
    first_shown: BTreeMap<NaiveDateTime, Timestamp>,
    /// The starts of the open quarters, by their date.
    open: BTreeMap<NaiveDate, Vec<Timestamp>>,
}

impl Desk {
    fn compiled(&self) -> Calendar {
        let holidays: Vec<_> = self.holidays.iter().map(NaiveDate::to_string).collect();
        let mut toml = format!("zone = '{}'\nholidays = {holidays:?}\n", self.zone);
        let names = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
        for (day, span) in names.iter().zip(&self.week) {
            if let Some((opens, closes)) = span {
                let [opens, closes] = [*opens, *closes].map(|at| time(at).format("%H:%M"));
                writeln!(toml, "hours.{day} = '{opens}-{closes}'").unwrap();
            }
        }
        calendar(&toml)
    }

    fn day(&self, number: u64) -> Timestamp {
        at(&format!("{}T00:00:00Z", self.first + Days::new(number)))
    }

    fn walk(&self) -> Walk {
        let mut walk = Walk { first_shown: BTreeMap::new(), open: BTreeMap::new() };
        let mut instant = self.day(0);
        while instant < self.day(DAYS) {
            let local = self.zone.local(instant);
            walk.first_shown.entry(local).or_insert(instant);
            let quarter = local.num_seconds_from_midnight() / 900;
            let span = self.week[local.weekday().num_days_from_monday() as usize];
            let is_in_hours =
                span.is_some_and(|(opens, closes)| (opens..closes).contains(&quarter));
            if is_in_hours && !self.holidays.contains(&local.date()) {
                walk.open.entry(local.date()).or_default().push(instant);
            }
            instant = instant + QUARTER;
        }
        walk
    }
}

impl Walk {
    /// A time that the clock never shows is as far after the last one that it did.
    fn instant(&self, local: NaiveDateTime) -> Option<Timestamp> {
        let (shown, instant) = self.first_shown.range(..=local).next_back()?;
        Some(*instant + Duration::millis((local - *shown).num_milliseconds()))
    }

    fn on(&self, date: NaiveDate, time: TimeOfDay) -> Option<Timestamp> {
        match time {
            TimeOfDay::Open => self.open[&date].first().copied(),
            TimeOfDay::Close => self.open[&date].last().map(|last| *last + QUARTER),
            TimeOfDay::At(time) => self.instant(date.and_time(time)),
        }
    }

    fn occurrences(&self, rule: &Rule, start: Timestamp) -> BTreeSet<Timestamp> {
        let mut found: BTreeSet<_> = match rule {
            Rule::Quarters(count) => {
                let quarters = self.open.values().flatten().filter(|quarter| **quarter >= start);
                quarters.skip(count - 1).step_by(*count).map(|last| *last + QUARTER).collect()
            }
            Rule::WorkingDays(days, quarter) => {
                let time = TimeOfDay::At(time(*quarter));
                let today =
                    self.first_shown.iter().rfind(|(_, at)| **at <= start).unwrap().0.date();
                let days = *days as usize;
                let dates = self.open.keys().filter(|date| **date > today).skip(days - 1);
                dates.step_by(days).filter_map(|date| self.on(*date, time)).collect()
            }
            Rule::Cycle(cycle, day, time) => {
                let dates = self.numbered_days(*cycle, *day).into_iter();
                dates.filter_map(|date| self.on(date, *time)).collect()
            }
            Rule::Cron { minutes, hours, days, closed } => {
                let mut found = BTreeSet::new();
                for date in self.cron_dates(days, *closed) {
                    for (hour, minute) in
                        hours.iter().flat_map(|h| minutes.iter().map(move |m| (h, m)))
                    {
                        found.extend(self.instant(date.and_hms_opt(*hour, *minute, 0).unwrap()));
                    }
                }
                found
            }
        };
        found.retain(|at| *at > start);
        found
    }

    fn numbered_days(&self, cycle: Cycle, day: i32) -> Vec<NaiveDate> {
        let mut cycles: BTreeMap<u32, Vec<NaiveDate>> = BTreeMap::new();
        for date in self.open.keys() {
            let number = match cycle {
                Cycle::Day => date.ordinal(),
                Cycle::Week => date.iso_week().week(),
                _ => date.month(),
            };
            cycles.entry(number).or_default().push(*date);
        }
        let skipped = day.unsigned_abs() as usize - 1;
        let pick = |dates: Vec<NaiveDate>| {
            if day > 0 {
                dates.into_iter().nth(skipped)
            } else {
                dates.into_iter().nth_back(skipped)
            }
        };
        cycles.into_values().filter_map(pick).collect()
    }

    fn cron_dates(&self, days: &CronDays, closed: IfClosed) -> BTreeSet<NaiveDate> {
        let named = self.first_shown.keys().map(NaiveDateTime::date).filter(|date| match days {
            CronDays::All => true,
            CronDays::OfMonth(day) => date.day() == *day,
            CronDays::Weekday(day) => date.weekday().num_days_from_sunday() == *day,
        });
        let moved = named.filter_map(|date| match closed {
            IfClosed::Skip => self.open.get_key_value(&date),
            IfClosed::Next => self.open.range(date..).next(),
            IfClosed::Previous => self.open.range(..=date).next_back(),
        });
        moved.map(|(date, _)| *date).collect()
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn occurrences_agree_with_the_wall_clock(desk in desks(), rule in rules(), quarters in 0..960_i64) {
        let start = desk.day(MARGIN) + Duration::minutes(15 * quarters);
        let end = desk.day(DAYS - MARGIN);
        let mut expected: Vec<_> = desk.walk().occurrences(&rule, start).into_iter().collect();
        expected.retain(|at| *at <= end);

        let (repeat, calendar) = (rule.repeat(), desk.compiled());
        let occurrences = Occurrences { repeat: &repeat, calendar: &calendar, zone: desk.zone, until: Some(end), served: None };
        let next = |after: &Timestamp| occurrences.next(*after).unwrap();
        let found: Vec<_> = std::iter::successors(next(&start), next).collect();
        prop_assert_eq!(&found, &expected);

        // Counting past some of them leads to the same next one.
        let middle = desk.day(DAYS / 2);
        let (count, last) = occurrences.count(start, middle, u64::MAX);
        let passed = expected.partition_point(|at| *at <= middle);
        prop_assert_eq!((count, next(&last)), (passed as u64, expected.get(passed).copied()));
    }
}
