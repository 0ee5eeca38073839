//! The zones of a feed's times. calcard names them, but never converts a time: its rules are stale.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::sync::Arc;

use calcard::common::PartialDateTime;
use calcard::common::timezone::Tz;
use calcard::icalendar::timezone::TzResolver;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarComponentType as Type, ICalendarFrequency,
    ICalendarProperty as Property, ICalendarValue,
};
use chrono::{NaiveDateTime, TimeDelta};

use super::repeats::{HORIZON, Repeat};
use crate::calendar::Zone;

/// The most changes of offset in all zones that a file defines. Outlook's zones start in 1601,
/// which makes 1,000 changes each.
const MOST_CHANGES: usize = 100_000;

#[derive(Clone)]
pub enum FeedZone {
    Named(Zone),
    /// A zone that the file's `VTIMEZONE` defines. The changes are sorted, and there is at least
    /// one.
    Defined(Arc<[OffsetChange]>),
}

/// A change of the offset from UTC.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct OffsetChange {
    utc: NaiveDateTime,
    from: TimeDelta,
    to: TimeDelta,
}

impl FeedZone {
    /// Converts a local time to UTC. A repeated time means the first, and a skipped one moves
    /// forward by the gap.
    pub fn utc(&self, local: NaiveDateTime) -> NaiveDateTime {
        match self {
            Self::Named(zone) => Zone::UTC.local(zone.instant(local)),
            Self::Defined(changes) => {
                local - offset(changes, |change| change.utc + change.from.max(change.to) <= local)
            }
        }
    }

    pub fn local(&self, utc: NaiveDateTime) -> NaiveDateTime {
        match self {
            Self::Named(zone) => zone.local(utc.and_utc().into()),
            Self::Defined(changes) => utc + offset(changes, |change| change.utc <= utc),
        }
    }
}

/// The offset after the last change that has happened.
fn offset(changes: &[OffsetChange], has_happened: impl Fn(&OffsetChange) -> bool) -> TimeDelta {
    match changes.partition_point(has_happened) {
        0 => changes[0].from,
        count => changes[count - 1].to,
    }
}

/// Finds the zones that a feed's `TZID`s name.
pub struct Zones<'a> {
    names: TzResolver<&'a str>,
    /// The STANDARD and DAYLIGHT parts of each VTIMEZONE, and the zone once it is worked out.
    defined: HashMap<&'a str, (&'a [ICalendarComponent], OnceCell<Option<FeedZone>>)>,
    changes_left: Cell<usize>,
}

impl<'a> Zones<'a> {
    pub fn of(calendar: &'a ICalendar) -> Self {
        let is_part = |component: &ICalendarComponent| {
            matches!(component.component_type, Type::Standard | Type::Daylight)
        };
        // Each component is followed by its parts.
        let groups = calendar.components.chunk_by(|_, next| is_part(next));
        let defined = groups.filter_map(|group| {
            let (head, parts) = group.split_first()?;
            let name = head.property(&Property::Tzid)?.values.first()?.as_text()?;
            Some((name, (parts, OnceCell::new())))
        });
        Self {
            names: calendar.build_tz_resolver(),
            defined: defined.collect(),
            changes_left: Cell::new(MOST_CHANGES),
        }
    }

    /// The zone that a `TZID` means. A known place wins over the file's rules, which are often
    /// those of one year.
    pub fn find(&self, name: &str) -> Option<FeedZone> {
        let resolved = match self.names.resolve(name) {
            Some(Tz::Tz(zone)) => Zone::named(zone.name()),
            _ => None,
        };
        // From "(UTC+05:30) Some place", calcard guesses whole hours without summer time.
        let is_guess = |zone: &Zone| name.starts_with('(') && zone.name().starts_with("Etc/");
        let known = Zone::named(name).or(resolved.filter(|zone| !is_guess(zone)));
        match self.defined.get(name).filter(|(parts, _)| !parts.is_empty()) {
            Some((parts, zone)) if !known.is_some_and(|zone| is_place(name, zone)) => {
                zone.get_or_init(|| self.by_rules(parts)).clone()
            }
            _ => known.map(FeedZone::Named),
        }
    }

    fn by_rules(&self, parts: &[ICalendarComponent]) -> Option<FeedZone> {
        let mut changes = Vec::new();
        for part in parts {
            let from = utc_offset(part, &Property::Tzoffsetfrom)?;
            let to = utc_offset(part, &Property::Tzoffsetto)?;
            let onsets = self.onsets(part, from)?;
            changes.extend(onsets.into_iter().map(|local| OffsetChange {
                utc: local - from,
                from,
                to,
            }));
        }
        changes.sort_unstable();
        if changes.is_empty() { None } else { Some(FeedZone::Defined(changes.into())) }
    }

    /// The local times at which a part takes effect. `before` is the offset until then.
    fn onsets(&self, part: &ICalendarComponent, before: TimeDelta) -> Option<Vec<NaiveDateTime>> {
        let values = |property| part.properties(property).flat_map(|entry| &entry.values);
        let time =
            |value: &ICalendarValue| Some(value.as_partial_date_time()?.to_date_time()?.date_time);
        let start = time(values(&Property::Dtstart).next()?)?;
        let mut onsets = values(&Property::Rdate).map(time).collect::<Option<Vec<_>>>()?;
        onsets.push(start);
        for value in values(&Property::Rrule) {
            let ICalendarValue::RecurrenceRule(rule) = value else { return None };
            if rule.freq != ICalendarFrequency::Yearly || self.changes_left.get() == 0 {
                return None;
            }
            let until = rule.until.as_ref().and_then(PartialDateTime::to_date_time);
            let until = until.map(|until| {
                if until.offset.is_some() { until.date_time + before } else { until.date_time }
            });
            let repeat = Repeat { rule: (**rule).clone(), until: until.map(|until| until.date()) };
            let days = repeat.days(start.date(), HORIZON)?;
            // Even a rule with few days takes time to follow, so each counts as at least 100.
            self.changes_left.set(self.changes_left.get().saturating_sub(days.len().max(100)));
            onsets.extend(days.into_iter().map(|day| day.and_time(start.time())));
        }
        Some(onsets)
    }
}

/// Whether a zone's name is that of a place. `GMT`, `EST` and `Etc/GMT+1` are not, and producers
/// give them rules of their own.
fn is_place(name: &str, zone: Zone) -> bool {
    const LONGEST_ABBREVIATION: usize = 4;
    let mut words = name.split(|c: char| !c.is_alphabetic());
    let is_spelled_out = name.contains('/') || words.any(|word| word.len() > LONGEST_ABBREVIATION);
    is_spelled_out && !zone.is_utc() && !zone.name().starts_with("Etc/")
}

fn utc_offset(part: &ICalendarComponent, property: &Property) -> Option<TimeDelta> {
    let value = part.property(property)?.values.first()?.as_partial_date_time()?;
    let minutes = i64::from(value.tz_hour?) * 60 + i64::from(value.tz_minute.unwrap_or(0));
    Some(TimeDelta::minutes(if value.tz_minus { -minutes } else { minutes }))
}
