//! When an event takes place.

use std::collections::BTreeSet;

use calcard::common::{DateTimeResult, PartialDateTime};
use calcard::icalendar::{
    ICalendarComponent, ICalendarDuration, ICalendarEntry, ICalendarParameterName, ICalendarPeriod,
    ICalendarProperty as Property, ICalendarRecurrenceRule, ICalendarValue,
};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::repeats::Repeat;
use super::zones::{FeedZone, Zones};
use crate::calendar::Zone;
use crate::text;
use crate::text::{Text, excerpt};

const DAY: TimeDelta = TimeDelta::days(1);
const MOST_DAYS: i64 = 366;

/// The error completes the sentence "The event X ...".
type EventResult<T> = Result<T, Text>;

/// When an event takes place. Its times are on the wall clock of its zone.
pub struct Timing {
    pub first: Occurrence,
    is_all_day: bool,
    /// An all-day event has no zone, and neither has one whose times float.
    pub zone: Option<FeedZone>,
    pub repeats: Vec<Repeat>,
    /// The occurrences that `RDATE` adds.
    extra: Vec<Occurrence>,
    skipped_days: BTreeSet<NaiveDate>,
    skipped_starts: BTreeSet<NaiveDateTime>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Occurrence {
    pub start: NaiveDateTime,
    pub length: Length,
}

/// How long an occurrence lasts: first some time on the wall clock, and then some real time. The
/// two differ when the clocks change, and a `DURATION` counts its days in one and its hours in the
/// other.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Length {
    pub wall: TimeDelta,
    pub elapsed: TimeDelta,
}

impl Length {
    fn on_the_wall(wall: TimeDelta) -> Self {
        Self { wall, elapsed: TimeDelta::zero() }
    }

    fn of(duration: &ICalendarDuration) -> EventResult<Self> {
        let days = ICalendarDuration { hours: 0, minutes: 0, seconds: 0, ..duration.clone() };
        let wall = days.to_time_delta().ok_or_else(bad_date)?;
        Ok(Self { wall, elapsed: duration.to_time_delta().ok_or_else(bad_date)? - wall })
    }

    pub fn total(self) -> TimeDelta {
        self.wall + self.elapsed
    }

    fn checked(self) -> EventResult<Self> {
        if self.total() < TimeDelta::zero() || self.total().num_days() > MOST_DAYS {
            return Err(text!(
                "ends before it starts, or lasts over {MOST_DAYS} days.",
                "endet vor seinem Beginn oder dauert über {MOST_DAYS} Tage."
            ));
        }
        Ok(self)
    }
}

impl Timing {
    /// Reads an event's times. `replaced` holds the `RECURRENCE-ID`s of the events that stand in
    /// for some of its occurrences.
    pub fn read(
        event: &ICalendarComponent,
        replaced: &[&ICalendarEntry],
        zones: &Zones,
    ) -> EventResult<Self> {
        let start = first_time(event, &Property::Dtstart, zones)?.ok_or_else(bad_date)?;
        let length = length(event, &start, zones)?;
        let whole_days = whole_days(start.time, length.total());
        if whole_days.is_none() && length.total().is_zero() {
            return Err(text!(
                "has a time of day but no end.",
                "hat eine Uhrzeit, aber kein Ende."
            ));
        }
        let is_all_day = whole_days.is_some();
        let mut timing = Self {
            first: Occurrence {
                start: start.time,
                length: whole_days.map_or(length, Length::on_the_wall),
            },
            is_all_day,
            zone: if is_all_day { None } else { start.known_zone()?.cloned() },
            repeats: repeats(event, &start, zones)?,
            extra: Vec::new(),
            skipped_days: BTreeSet::new(),
            skipped_starts: BTreeSet::new(),
        };
        for entry in event.properties(&Property::Rdate) {
            for value in filled_values(entry) {
                timing.extra.push(timing.extra_occurrence(value, entry, &start, zones)?);
            }
        }
        for entry in event.properties(&Property::Exdate).chain(replaced.iter().copied()) {
            if entry.has_parameter(&ICalendarParameterName::Range) {
                return Err(unsupported("RANGE=THISANDFUTURE"));
            }
            for value in filled_values(entry) {
                timing.skip(&FeedTime::of_value(value, entry, zones)?, &start)?;
            }
        }
        Ok(timing)
    }

    fn extra_occurrence(
        &self,
        value: &ICalendarValue,
        entry: &ICalendarEntry,
        first: &FeedTime,
        zones: &Zones,
    ) -> EventResult<Occurrence> {
        let written = |time| FeedTime::of(time, entry.tz_id(), zones);
        let (start, length) = match value {
            ICalendarValue::Period(ICalendarPeriod::Range { start, end }) => {
                let start = written(start)?;
                let length = written(end)?.on_clock_of(first)? - start.on_clock_of(first)?;
                (start, Length::on_the_wall(length))
            }
            ICalendarValue::Period(ICalendarPeriod::Duration { start, duration }) => {
                (written(start)?, Length::of(duration)?)
            }
            _ => (FeedTime::of_value(value, entry, zones)?, self.first.length),
        };
        let start = if start.is_date {
            start.time.date().and_time(first.time.time())
        } else {
            start.on_clock_of(first)?
        };
        if self.is_all_day && start.time() != NaiveTime::MIN {
            return Err(time_on_whole_days("RDATE"));
        }
        Ok(Occurrence { start, length: length.checked()? })
    }

    /// Leaves out the occurrence that an `EXDATE` or a `RECURRENCE-ID` names.
    fn skip(&mut self, written: &FeedTime, first: &FeedTime) -> EventResult<()> {
        let start = written.on_clock_of(first)?;
        // Without the event's zone, 22:00 UTC may be either of two days.
        let is_unclear = written.zone.is_some() && first.zone.is_none();
        if self.is_all_day && is_unclear && start.time() != NaiveTime::MIN {
            return Err(time_on_whole_days("EXDATE, RECURRENCE-ID"));
        }
        if self.is_all_day || written.means_a_day() {
            self.skipped_days.insert(start.date());
        } else {
            self.skipped_starts.insert(start);
        }
        Ok(())
    }

    /// The occurrences that need no rule.
    pub fn listed(&self) -> impl Iterator<Item = Occurrence> {
        self.extra.iter().copied().chain([self.first])
    }

    /// All occurrences, with the rules followed through `last_year`. It is `None` if a rule cannot
    /// be followed.
    pub fn occurrences(&self, last_year: i32) -> Option<BTreeSet<Occurrence>> {
        let Occurrence { start, length } = self.first;
        let mut all: BTreeSet<_> = self.listed().collect();
        for repeat in &self.repeats {
            let days = repeat.days(start.date(), last_year)?.into_iter();
            all.extend(days.map(|day| Occurrence { start: day.and_time(start.time()), length }));
        }
        all.retain(|occurrence| {
            !self.skipped_days.contains(&occurrence.start.date())
                && !self.skipped_starts.contains(&occurrence.start)
        });
        Some(all)
    }
}

/// A time as the feed wrote it.
struct FeedTime {
    time: NaiveDateTime,
    is_date: bool,
    /// A floating time has no zone. The error holds the name of a zone that is unknown.
    zone: Option<Result<FeedZone, String>>,
}

impl FeedTime {
    fn of_value(
        value: &ICalendarValue,
        entry: &ICalendarEntry,
        zones: &Zones,
    ) -> EventResult<Self> {
        Self::of(value.as_partial_date_time().ok_or_else(bad_date)?, entry.tz_id(), zones)
    }

    fn of(value: &PartialDateTime, zone_name: Option<&str>, zones: &Zones) -> EventResult<Self> {
        let DateTimeResult { date_time: time, offset } =
            value.to_date_time().ok_or_else(bad_date)?;
        let is_date = value.hour.is_none();
        let (time, zone) = match offset {
            _ if is_date => (time, None),
            // Midnight under an offset is a civil date.
            Some(offset) if offset.local_minus_utc() != 0 && time.time() == NaiveTime::MIN => {
                (time, None)
            }
            Some(offset) => (time - offset, Some(Ok(FeedZone::Named(Zone::UTC)))),
            None => (time, zone_name.map(|name| zones.find(name).ok_or_else(|| excerpt(name)))),
        };
        Ok(Self { time, is_date, zone })
    }

    fn means_a_day(&self) -> bool {
        self.zone.is_none() && self.time.time() == NaiveTime::MIN
    }

    fn known_zone(&self) -> EventResult<Option<&FeedZone>> {
        self.zone.as_ref().map(Result::as_ref).transpose().map_err(|name| {
            text!(
                "is in the unknown time zone \"{name}\", for which the file has no usable VTIMEZONE.",
                "liegt in der unbekannten Zeitzone „{name}“, für die der Datei eine brauchbare VTIMEZONE fehlt."
            )
        })
    }

    /// This time on the wall clock of `other`. It stays as it is if either of them floats.
    fn on_clock_of(&self, other: &Self) -> EventResult<NaiveDateTime> {
        match (&self.zone, &other.zone) {
            (None, _) | (_, None) => return Ok(self.time),
            (Some(Err(own)), Some(Err(others))) if own == others => return Ok(self.time),
            _ => {}
        }
        let zones = self.known_zone()?.zip(other.known_zone()?);
        Ok(zones.map_or(self.time, |(own, others)| others.local(own.utc(self.time))))
    }
}

fn filled_values(entry: &ICalendarEntry) -> impl Iterator<Item = &ICalendarValue> {
    entry.values.iter().filter(|value| value.as_text() != Some(""))
}

/// The first value of a property that holds times, such as `DTSTART`.
fn first_time(
    event: &ICalendarComponent,
    property: &Property,
    zones: &Zones,
) -> EventResult<Option<FeedTime>> {
    let Some(entry) = event.property(property) else { return Ok(None) };
    filled_values(entry).next().map(|value| FeedTime::of_value(value, entry, zones)).transpose()
}

fn length(event: &ICalendarComponent, start: &FeedTime, zones: &Zones) -> EventResult<Length> {
    let duration = event.property(&Property::Duration).and_then(|entry| entry.values.first());
    let length = match (first_time(event, &Property::Dtend, zones)?, duration) {
        (Some(end), _) => Length::on_the_wall(end.on_clock_of(start)? - start.time),
        (None, Some(ICalendarValue::Duration(duration))) => Length::of(duration)?,
        (None, Some(_)) => return Err(bad_date()),
        (None, None) => Length::default(),
    };
    length.checked()
}

/// The length of an event that means whole days, whatever zone it is written in: one that starts
/// at midnight, and ends at once, at a midnight or at 23:59.
fn whole_days(start: NaiveDateTime, length: TimeDelta) -> Option<TimeDelta> {
    let days = TimeDelta::days((length + TimeDelta::minutes(1)).num_days());
    if start.time() != NaiveTime::MIN || days < length {
        return None;
    }
    Some(days.max(DAY))
}

fn repeats(
    event: &ICalendarComponent,
    start: &FeedTime,
    zones: &Zones,
) -> EventResult<Vec<Repeat>> {
    if event.entries.iter().any(|entry| {
        entry.name.as_str().eq_ignore_ascii_case("EXRULE") && filled_values(entry).next().is_some()
    }) {
        return Err(unsupported("EXRULE"));
    }
    let mut repeats = Vec::new();
    for value in event.properties(&Property::Rrule).flat_map(filled_values) {
        let ICalendarValue::RecurrenceRule(rule) = value else { return Err(bad_rule()) };
        // RFC 5545 has these parts ignored for an event on a date.
        if !start.is_date
            && let Some(part) = other_times(rule, start.time)
        {
            return Err(unsupported(part));
        }
        let until = match &rule.until {
            Some(until) => Some(last_start(&FeedTime::of(until, None, zones)?, start)?),
            None => None,
        };
        repeats.push(Repeat { rule: (**rule).clone(), until });
    }
    Ok(repeats)
}

/// The part of a rule that names another time of day than the start's.
fn other_times(rule: &ICalendarRecurrenceRule, start: NaiveDateTime) -> Option<&'static str> {
    let parts = [
        ("BYHOUR", &rule.byhour, start.hour()),
        ("BYMINUTE", &rule.byminute, start.minute()),
        ("BYSECOND", &rule.bysecond, start.second()),
    ];
    let differs = |values: &[u8], own: u32| values.iter().any(|value| u32::from(*value) != own);
    parts.into_iter().find(|(_, values, own)| differs(values, *own)).map(|(name, ..)| name)
}

/// The last day on which an event can start by `until`. A date alone includes its whole day.
fn last_start(until: &FeedTime, start: &FeedTime) -> EventResult<NaiveDate> {
    let time_of_day = start.time.time() - NaiveTime::MIN;
    let last = until.on_clock_of(start)?;
    Ok(if until.means_a_day() { last.date() } else { (last - time_of_day).date() })
}

fn bad_date() -> Text {
    text!("lacks a date, or has one that cannot be read.", "hat kein oder ein unlesbares Datum.")
}

pub fn bad_rule() -> Text {
    text!("has a repeat rule that cannot be used.", "hat eine unbrauchbare Wiederholungsregel.")
}

fn unsupported(feature: &str) -> Text {
    text!(
        "uses {feature}, which is not supported.",
        "verwendet {feature}, was nicht unterstützt wird."
    )
}

fn time_on_whole_days(property: &str) -> Text {
    text!(
        "lasts whole days, but names a time of day ({property}).",
        "dauert ganze Tage, nennt aber eine Uhrzeit ({property})."
    )
}
