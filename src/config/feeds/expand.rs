//! Turns events into closed days and make-up working days.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Weekday};

use super::coverage::EventYears;
use super::events::{Event, unusable_event};
use super::repeats::HORIZON;
use super::timing::{Occurrence, Timing, bad_rule};
use super::zones::FeedZone;
use crate::calendar::{Closure, Listing, Span, Workday, Zone};
use crate::text::Text;
use crate::{Error, Result, text};

const MOST_CLOSURES: i64 = 500_000;

/// An event that the config has chosen, and whose times could be read.
pub struct ChosenEvent {
    name: String,
    is_workday: bool,
    timing: Timing,
}

/// Refuses unreadable events, and a feed that would close too many days, without expanding it.
pub fn checked(events: Vec<Event>) -> Result<Vec<ChosenEvent>> {
    let mut entries = Vec::new();
    let mut closures = 0;
    for event in events {
        let is_workday = event.is_workday();
        let timing = event.timing.map_err(|problem| unusable_event(&event.name, &problem))?;
        closures +=
            estimated_days(&timing).ok_or_else(|| unusable_event(&event.name, &bad_rule()))?;
        if closures > MOST_CLOSURES {
            return Err(Error::too_large(text!(
                "The events add up to over {MOST_CLOSURES} closed days by {HORIZON}. Choose fewer with only or except.",
                "Die Termine ergeben bis {HORIZON} über {MOST_CLOSURES} freie Tage. Wählen Sie mit only oder except weniger."
            )));
        }
        entries.push(ChosenEvent { name: event.name, is_workday, timing });
    }
    Ok(entries)
}

/// Estimates how many days an event closes. Each rule is sampled for its first two years, which are
/// cheap to expand. It returns `None` if a rule cannot be followed.
fn estimated_days(timing: &Timing) -> Option<i64> {
    let days = |occurrence: &Occurrence| occurrence.length.total().num_days().max(1);
    let first = timing.first.start.date();
    let mut total = timing.listed().map(|occurrence| days(&occurrence)).sum();
    for repeat in &timing.repeats {
        let sample = i64::try_from(repeat.days(first, first.year() + 1)?.len()).ok()?;
        let last_year = repeat.until.map_or(HORIZON, |until| until.year().min(HORIZON));
        let estimate = sample + (sample + 1) / 2 * i64::from(last_year - first.year()).max(0);
        let count = repeat.rule.count.map_or(estimate, |count| estimate.min(count.into()));
        total += count * days(&timing.first);
    }
    Some(total)
}

/// Expands the events into the days that they close. `zone` is the schedule's own, if it has one.
pub fn listing(
    source: String,
    entries: &[ChosenEvent],
    zone: Option<Zone>,
    is_open_ended: bool,
) -> Listing {
    let mut listing = Listing { source, ..Listing::default() };
    let mut name_indexes = BTreeMap::new();
    let mut years = EventYears::default();
    for ChosenEvent { name, is_workday, timing } in entries {
        let occurrences = timing.occurrences(HORIZON).unwrap_or_default();
        let is_utc = timing.zone.is_some() && zone.is_none();
        let days = occurrences
            .iter()
            .flat_map(|occurrence| split_by_day(start_and_end(occurrence, timing, zone)));
        if *is_workday {
            // A feed does not say which day is made up for.
            listing.workdays.extend(days.map(|(date, _)| Workday { date, like: Weekday::Mon }));
            continue;
        }
        years.add(name, timing, occurrences.iter().map(|occurrence| occurrence.start.date()));
        let name = *name_indexes.entry(name).or_insert_with(|| {
            let title =
                if name.is_empty() { text!("holiday", "Feiertag") } else { Text::verbatim(name) };
            listing.names.push(title);
            listing.names.len() - 1
        });
        listing.closures.extend(days.map(|(date, hours)| Closure { date, name, hours, is_utc }));
    }
    listing.closures.sort_unstable();
    listing.closures.dedup();
    if !is_open_ended {
        listing.first_day = years.first_day();
        listing.last_year = Some(years.last_year().min(HORIZON));
    }
    listing
}

/// When an occurrence starts and ends. The times of an event with a zone are converted to the
/// schedule's zone, or to UTC if the schedule floats.
fn start_and_end(
    occurrence: &Occurrence,
    timing: &Timing,
    zone: Option<Zone>,
) -> [NaiveDateTime; 2] {
    let Occurrence { start, length } = *occurrence;
    let Some(own) = &timing.zone else { return [start, start + length.total()] };
    let target = FeedZone::Named(zone.unwrap_or(Zone::UTC));
    [own.utc(start), own.utc(start + length.wall) + length.elapsed].map(|utc| target.local(utc))
}

/// Cuts `start..end` at each midnight. A whole day comes without a span.
fn split_by_day(
    [start, end]: [NaiveDateTime; 2],
) -> impl Iterator<Item = (NaiveDate, Option<Span>)> {
    start.date().iter_days().map_while(move |date| {
        let midnight = date.and_time(NaiveTime::MIN);
        let seconds = |time: NaiveDateTime| {
            let within_day = (time - midnight).clamp(TimeDelta::zero(), TimeDelta::days(1));
            u32::try_from(within_day.num_seconds()).ok()
        };
        // The first day with nothing left of the event ends the list.
        let span = Span::new(seconds(start)?, seconds(end)?)?;
        let hours = if span == Span::WHOLE_DAY { None } else { Some(span) };
        Some((date, hours))
    })
}
