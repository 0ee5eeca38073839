//! Turns events into closed days, and works out how far they can be trusted.

use std::collections::{BTreeMap, BTreeSet};

use calcard::common::PartialDateTime;
use calcard::common::timezone::Tz;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarEntry, ICalendarFrequency,
    ICalendarProperty, ICalendarRecurrenceRule, ICalendarValue,
};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::events::{Event, bad_rule, flawed};
use crate::calendar::{Closure, Listing, Span, Zone};
use crate::text::Text;
use crate::{Error, Result, text};

/// Endless rules are expanded to the end of this year.
const HORIZON: i32 = 2099;
const MOST_CLOSURES: i64 = 500_000;

/// Finds bad rules and oversized feeds from each rule's first year, which is cheap to expand.
pub fn check(events: &[Event]) -> Result<()> {
    let mut closures = 0;
    for event in events {
        let first_year = event.start.year();
        let sample =
            starts(event, first_year + 1).ok_or_else(|| flawed(&event.name, &bad_rule()))?;
        let last_year = event.until.map_or(HORIZON, |until| until.year().min(HORIZON));
        let repeats = event.rule.as_ref().map_or(0, |rule| {
            let estimate =
                sample.len().div_ceil(2) as i64 * i64::from(last_year - first_year).max(0);
            rule.count.map_or(estimate, |count| estimate.min(count.into()))
        });
        closures += (sample.len() as i64 + repeats) * event.length.num_days().max(1);
        if closures > MOST_CLOSURES {
            return Err(Error::too_large(text!(
                "The events add up to over {MOST_CLOSURES} closed days by {HORIZON}. Choose fewer with only or except.",
                "Die Termine ergeben bis {HORIZON} über {MOST_CLOSURES} freie Tage. Wählen Sie mit only oder except weniger."
            )));
        }
    }
    Ok(())
}

/// Events with a zone are moved to `zone`. They have passed `check`.
pub fn listing(
    source: String,
    events: &[Event],
    zone: Option<Zone>,
    is_open_ended: bool,
) -> Listing {
    let mut listing = Listing { source, ..Listing::default() };
    let mut indexes = BTreeMap::new();
    let mut dated = Dated::default();
    for event in events {
        let name = *indexes.entry(&event.name).or_insert_with(|| {
            let unnamed = event.name.is_empty().then(|| text!("holiday", "Feiertag"));
            listing.names.push(unnamed.unwrap_or_else(|| Text::verbatim(&event.name)));
            listing.names.len() - 1
        });
        let dates = starts(event, HORIZON).unwrap_or_default();
        dated.add(event, &dates);
        let moved =
            |time| event.zone.zip(zone).map_or(time, |(own, to)| to.local(own.instant(time)));
        for start in dates.iter().map(|date| date.and_time(event.start.time())) {
            listing.closures.extend(closures(moved(start), moved(start + event.length), name));
        }
    }
    listing.closures.sort_unstable();
    listing.closures.dedup();
    listing.last_year = (!is_open_ended).then(|| dated.last_year().min(HORIZON));
    listing
}

/// `start..end`, cut at each midnight.
fn closures(
    start: NaiveDateTime,
    end: NaiveDateTime,
    name: usize,
) -> impl Iterator<Item = Closure> {
    start.date().iter_days().map_while(move |date| {
        let midnight = date.and_time(NaiveTime::MIN);
        let seconds = |time: NaiveDateTime| {
            (time - midnight).clamp(TimeDelta::zero(), TimeDelta::days(1)).num_seconds() as u32
        };
        let span = Span { start: seconds(start), end: seconds(end) };
        (span.start < span.end).then(|| Closure {
            date,
            name,
            hours: (span != Span::WHOLE_DAY).then_some(span),
        })
    })
}

/// The days on which an event starts, with its rule followed through `last_year`.
fn starts(event: &Event, last_year: i32) -> Option<BTreeSet<NaiveDate>> {
    let first = event.start.date();
    let mut dates = BTreeSet::from_iter(event.extra_dates.iter().copied().chain([first]));
    if let Some(rule) = &event.rule {
        let year_end = NaiveDate::from_ymd_opt(last_year, 12, 31)?;
        let last = event.until.map_or(year_end, |until| until.min(year_end));
        dates.extend(repeats(rule, first, last.max(first))?);
    }
    Some(&dates - &event.skipped_dates)
}

/// Each rule is expanded alone: calcard's limit is a total, which one endless rule would use up.
fn repeats(
    rule: &ICalendarRecurrenceRule,
    first: NaiveDate,
    last: NaiveDate,
) -> Option<Vec<NaiveDate>> {
    use ICalendarFrequency::{Daily, Monthly, Weekly, Yearly};
    let is_gregorian = rule.rscale.as_ref().is_none_or(|scale| *scale == Default::default());
    if !matches!(rule.freq, Daily | Weekly | Monthly | Yearly)
        || !is_gregorian
        || rule.interval == Some(0)
    {
        return None;
    }
    let day = |date: NaiveDate| PartialDateTime {
        year: u16::try_from(date.year()).ok(),
        month: Some(date.month() as u8),
        day: Some(date.day() as u8),
        ..PartialDateTime::default()
    };
    let by_day = ICalendarRecurrenceRule {
        until: Some(day(last)),
        byhour: Vec::new(),
        byminute: Vec::new(),
        bysecond: Vec::new(),
        ..rule.clone()
    };
    let entry = |name, value| ICalendarEntry { name, params: Vec::new(), values: vec![value] };
    let event = ICalendarComponent {
        component_type: ICalendarComponentType::VEvent,
        entries: vec![
            entry(ICalendarProperty::Dtstart, ICalendarValue::PartialDateTime(day(first).into())),
            entry(ICalendarProperty::Rrule, ICalendarValue::RecurrenceRule(by_day.into())),
        ],
        component_ids: Vec::new(),
    };
    let expanded = ICalendar { components: vec![event] }.expand_dates(Tz::Floating, usize::MAX);
    let dates = expanded.events.iter().map(|event| event.start.date_naive());
    expanded.errors.is_empty().then(|| dates.collect())
}

/// The occurrences that come to an end.
#[derive(Default)]
struct Dated<'a> {
    has_endless_rules: bool,
    all: BTreeSet<NaiveDate>,
    /// The years of the events that have no rule, by name.
    listed: BTreeMap<&'a str, BTreeSet<i32>>,
}

impl<'a> Dated<'a> {
    fn add(&mut self, event: &'a Event, dates: &BTreeSet<NaiveDate>) {
        match &event.rule {
            Some(rule) if rule.count.is_none() && event.until.is_none() => {
                self.has_endless_rules = true
            }
            Some(_) => self.all.extend(dates),
            None => {
                self.all.extend(dates);
                self.listed
                    .entry(&event.name)
                    .or_default()
                    .extend(dates.iter().map(Datelike::year));
            }
        }
    }

    fn last_year(&self) -> i32 {
        if self.has_endless_rules {
            // The rules keep the feed looking alive after its list of Easters has run out.
            let series = self.listed.values().filter(|years| years.len() > 1).flatten().max();
            return series
                .or_else(|| self.listed.values().flatten().max())
                .map_or(HORIZON, |year| *year);
        }
        let mut years: BTreeMap<i32, Vec<u32>> = BTreeMap::new();
        for date in &self.all {
            years.entry(date.year()).or_default().push(date.month());
        }
        // A year that only spills over, such as a lone New Year's Day, is not covered.
        let spills_over = |months: &[u32], before: &[u32]| {
            2 * months.len() < before.len() && months.last() < before.last()
        };
        let mut latest = years.iter().rev();
        match (latest.next(), latest.next()) {
            (Some(last), Some(before)) if spills_over(last.1, before.1) => *before.0,
            (last, _) => last.map_or(HORIZON, |(year, _)| *year),
        }
    }
}
