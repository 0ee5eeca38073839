//! Schedules from their config to their working time.

mod feed_marks;
mod feeds;
mod model;
mod occurrences;
mod parsers;
mod presets;
mod schedules;
mod source_hash;

use chrono::NaiveDate;
use proptest::test_runner::{Config, RngSeed};
use waitdeck::calendar::{Calendar, Zone};

use crate::config::load;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}

/// The schedule `s`, whose keys come first in `toml`.
fn calendar(toml: &str) -> Calendar {
    load(&format!("[schedules.s]\n{toml}")).catalog.schedule("s").unwrap().calendar(Zone::GMT)
}

fn date(text: &str) -> NaiveDate {
    text.parse().unwrap()
}

/// The working time of the days `first..=last`, in local time.
fn hours(calendar: &Calendar, first: &str, last: &str) -> Vec<String> {
    let (from, to) = (calendar.day(date(first)).extent.start, calendar.day(date(last)).extent.end);
    let local = |at| calendar.zone().local(at).to_string()[5..16].to_owned();
    let intervals = calendar.intervals(from, to).into_iter();
    intervals.map(|it| format!("{} to {}", local(it.start), local(it.end))).collect()
}
