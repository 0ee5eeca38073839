//! Turns a definition into the instants at which it is open.

use chrono::{Datelike, NaiveDate, NaiveTime};

use super::rule::days_before;
use super::stretches::Stretches;
use super::{Definition, Effect, Interval, LazyListing, Rule, Span, Workday, Zone};
use crate::clock::{Duration, Timestamp};

/// The working time within `window`. A schedule that floats takes `zone`.
pub(super) fn working_time(definition: &Definition, zone: Zone, window: Interval) -> Stretches {
    let layer = Layer::whole(definition, zone, window);
    layer.open.without(&layer.closed)
}

/// Whether there are hours within `window`, and no closure takes any of them.
pub(super) fn keeps_its_hours(definition: &Definition, zone: Zone, window: Interval) -> bool {
    let Layer { open, closed } = Layer::whole(definition, zone, window);
    open.iter().next().is_some() && open.without(&closed).iter().eq(open.iter())
}

/// What a schedule opens and what it closes, kept apart because its closures also apply to the
/// schedules that include it.
#[derive(Default)]
struct Layer {
    open: Stretches,
    closed: Stretches,
}

impl Layer {
    /// The layer of a schedule with all that it includes and excludes.
    fn whole(definition: &Definition, zone: Zone, window: Interval) -> Self {
        // The hours and the holidays may stand in different parts, so all parts get these days.
        let (first, last) = local_days(window);
        let workdays = definition.workdays(days_before(first, Span::MOST_DAYS), last);
        Self::of(definition, zone, window, &workdays)
    }

    fn of(definition: &Definition, zone: Zone, window: Interval, workdays: &[Workday]) -> Self {
        let zone = definition.zone.unwrap_or(zone);
        let own = WallTimes::of(definition, window, workdays);
        let clock = WallClock::new(zone, window);
        let mut included = Self::default();
        for part in &definition.include {
            let layer = Self::of(part, zone, window, workdays);
            included.open = included.open.union(&layer.open);
            included.closed = included.closed.union(&layer.closed);
        }

        let special_days = clock.instants(&own.special_days);
        let special_hours = clock.instants(&own.special_hours);
        let open = included
            .open
            .without(&special_days)
            .union(&clock.instants(&own.open))
            .union(&special_hours);
        // Special hours beat a holiday on their own date, but not on the night after it.
        let after_their_date = special_hours.without(&special_days);
        let reopened = special_hours.without(&after_their_date);
        let holidays = included.closed.union(&clock.instants(&own.holidays)).without(&reopened);
        let closed_in_utc =
            own.closed_in_utc.iter().filter_map(|interval| interval.overlap(window));
        let mut closed = holidays
            .union(&special_days.without(&open))
            .union(&clock.instants(&own.closed))
            .union(&closed_in_utc.collect());
        for part in &definition.exclude {
            closed = closed.union(&working_time(part, zone, window));
        }

        let day_after = definition.until.and_then(|until| until.succ_opt());
        let valid = Interval {
            start: definition.from.map_or(window.start, |from| midnight(from, zone)),
            end: day_after.map_or(window.end, |after| midnight(after, zone)),
        };
        Self { open: open.within(valid), closed: closed.within(valid) }
    }
}

/// The first instant of a local day.
pub(super) fn midnight(date: NaiveDate, zone: Zone) -> Timestamp {
    zone.instant(date.and_time(NaiveTime::MIN))
}

/// A schedule's own entries in wall-clock time, which is written here as if it were UTC.
#[derive(Default)]
struct WallTimes {
    open: Vec<Interval>,
    closed: Vec<Interval>,
    closed_in_utc: Vec<Interval>,
    holidays: Vec<Interval>,
    special_days: Vec<Interval>,
    special_hours: Vec<Interval>,
}

impl WallTimes {
    fn of(definition: &Definition, window: Interval, workdays: &[Workday]) -> Self {
        let (first, last) = local_days(window);
        let is_regular = |date: &NaiveDate| !definition.special.contains_key(date);
        let mut times = Self::default();

        let days = earliest_start(first, definition.hours.spans()).iter_days();
        for date in days.take_while(|date| *date <= last).filter(is_regular) {
            let mut spans = definition.hours.on(date.weekday());
            // A make-up working day takes the hours of the weekday that it stands for. A weekend
            // shift has no such hours, and keeps its own.
            if let Some(workday) = workdays.iter().find(|workday| workday.date == date)
                && !definition.hours.on(workday.like).is_empty()
            {
                spans = definition.hours.on(workday.like);
            }
            times.open.extend(wall_intervals(date, spans));
        }
        for (date, spans) in definition.special.range(days_before(first, Span::MOST_DAYS)..=last) {
            times.special_days.extend(wall_intervals(*date, &[Span::WHOLE_DAY]));
            times.special_hours.extend(wall_intervals(*date, spans));
        }
        for rule in &definition.rules {
            let (target, spans, yields_to_special) = match &rule.effect {
                Effect::Open(spans) => (&mut times.open, spans.as_slice(), true),
                Effect::Closed(spans) => (&mut times.closed, spans.as_slice(), false),
                Effect::Holiday => (&mut times.holidays, [Span::WHOLE_DAY].as_slice(), false),
            };
            let dates =
                rule_dates(rule, earliest_start(first, spans.iter().copied()), last, workdays);
            for date in dates.into_iter().filter(|date| !yields_to_special || is_regular(date)) {
                target.extend(wall_intervals(date, spans));
            }
        }
        let listings = definition.listings.iter().map(LazyListing::get);
        for closure in listings.flat_map(|listing| listing.between(first, last)) {
            match closure.hours {
                hours if closure.is_utc => {
                    let hours = hours.unwrap_or(Span::WHOLE_DAY);
                    times.closed_in_utc.extend(wall_intervals(closure.date, &[hours]));
                }
                Some(hours) => times.closed.extend(wall_intervals(closure.date, &[hours])),
                None => times.holidays.extend(wall_intervals(closure.date, &[Span::WHOLE_DAY])),
            }
        }
        times
    }
}

/// The first and last date that a window can touch in any zone. No zone is a whole day away from
/// UTC.
fn local_days(window: Interval) -> (NaiveDate, NaiveDate) {
    let first = (window.start - Duration::days(1)).to_utc().date_naive();
    let last = (window.end + Duration::days(1)).to_utc().date_naive();
    (first, last)
}

/// The first day on which one of `spans` can start and still reach into the day `first`.
fn earliest_start(first: NaiveDate, spans: impl Iterator<Item = Span>) -> NaiveDate {
    days_before(first, spans.map(Span::nights).max().unwrap_or(0))
}

/// The days in `first..=last` that a rule covers, with each make-up working day counted as the
/// weekday that it stands for.
fn rule_dates(
    rule: &Rule,
    first: NaiveDate,
    last: NaiveDate,
    workdays: &[Workday],
) -> Vec<NaiveDate> {
    let mut dates = rule.when.dates(first, last);
    for workday in workdays {
        match rule.when.covers_workday(*workday) {
            Some(true) => dates.push(workday.date),
            // What closes the weekend does not close this day.
            Some(false) if !matches!(rule.effect, Effect::Open(_)) => {
                dates.retain(|date| *date != workday.date);
            }
            _ => {}
        }
    }
    dates
}

/// Places spans on a date.
fn wall_intervals(date: NaiveDate, spans: &[Span]) -> impl Iterator<Item = Interval> {
    let midnight = Timestamp::from(date.and_time(NaiveTime::MIN).and_utc());
    let after = move |seconds: u32| midnight + Duration::seconds(seconds.into());
    spans.iter().map(move |span| Interval { start: after(span.start()), end: after(span.end()) })
}

/// A window, cut into the parts in which a zone's offset stays the same.
struct WallClock(Vec<(Interval, Duration)>);

impl WallClock {
    fn new(zone: Zone, window: Interval) -> Self {
        let mut parts = Vec::new();
        let mut start = window.start;
        let shifts = zone.shifts(window.start, window.end);
        for end in shifts.iter().map(|shift| shift.at).chain([window.end]) {
            parts.push((Interval { start, end }, zone.offset(start)));
            start = end;
        }
        Self(parts)
    }

    /// Every instant at which the clock shows one of `wall`: none in a gap, two in a repeated hour.
    fn instants(&self, wall: &[Interval]) -> Stretches {
        let in_part = |&(part, offset): &(Interval, Duration)| {
            wall.iter().filter_map(move |shown| {
                part.overlap(Interval { start: shown.start - offset, end: shown.end - offset })
            })
        };
        self.0.iter().flat_map(in_part).collect()
    }
}
