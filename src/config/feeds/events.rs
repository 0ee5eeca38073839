//! Reads a feed's events. calcard parses them, but never converts a time: its zone rules are stale.

use std::collections::{BTreeSet, HashMap};

use calcard::common::timezone::Tz;
use calcard::common::{DateTimeResult, PartialDateTime};
use calcard::icalendar::{
    ICalendarComponent, ICalendarEntry, ICalendarParameterName, ICalendarProperty as Property,
    ICalendarRecurrenceRule, ICalendarStatus, ICalendarValue, timezone::TzResolver,
};
use calcard::{Entry, Parser};
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::text::{Text, excerpt, printable};
use crate::{Error, Result, text};

const DAY: TimeDelta = TimeDelta::days(1);
const MOST_DAYS: i64 = 366;

pub struct Feed {
    /// The zone that the feed names as its own.
    pub zone: Option<Zone>,
    pub events: Vec<Event>,
}

pub struct Event {
    pub name: String,
    pub description: String,
    pub location: String,
    pub categories: Vec<String>,
    /// It marks a day that is worked in exchange for another.
    pub is_workday: bool,
    pub start: NaiveDateTime,
    pub length: TimeDelta,
    /// None for an all-day or floating event.
    pub zone: Option<Zone>,
    pub rule: Option<ICalendarRecurrenceRule>,
    /// The last day on which the rule may start it.
    pub until: Option<NaiveDate>,
    pub extra_dates: Vec<NaiveDate>,
    pub skipped_dates: BTreeSet<NaiveDate>,
}

pub fn read(text: &str) -> Result<Feed> {
    let ends_with =
        |end| text.trim_end().lines().last().is_some_and(|it| it.trim().eq_ignore_ascii_case(end));
    let is_whole =
        ends_with("END:VCALENDAR") || text.contains("END:VCALENDAR") && ends_with("END:VEVENT");
    if !is_whole {
        return Err(Error::invalid(text!(
            "The file does not end with END:VCALENDAR, so it is cut off or is no iCalendar file. Download it again.",
            "Die Datei endet nicht mit END:VCALENDAR, ist also abgeschnitten oder keine iCalendar-Datei. Laden Sie sie neu herunter."
        )));
    }
    // Some producers append events after the end of the calendar; each is an entry of its own.
    let text = without_trailing_blanks(text);
    let mut parser = Parser::new(&text);
    let mut calendar = calcard::icalendar::ICalendar::default();
    for entry in std::iter::repeat_with(|| parser.entry()).take_while(|entry| *entry != Entry::Eof)
    {
        if let Entry::ICalendar(part) = entry {
            calendar.components.extend(part.components);
        }
    }
    let reader = Reader { zones: calendar.build_tz_resolver() };
    let components = || calendar.components.iter().filter(|it| it.component_type.is_event());

    let mut replaced: HashMap<_, Vec<_>> = HashMap::new();
    for component in components() {
        if let Some(id) = component.property(&Property::RecurrenceId) {
            replaced.entry(component.uid()).or_default().push(id);
        }
    }
    let mut events = Vec::new();
    for component in components().filter(|it| it.status() != Some(&ICalendarStatus::Cancelled)) {
        let is_original = !component.has_property(&Property::RecurrenceId);
        let replaced = replaced.get(&component.uid()).filter(|_| is_original);
        let event = reader.event(component, replaced.map_or(&[], Vec::as_slice));
        events.push(event.map_err(|flaw| flawed(&words(component, &Property::Summary), &flaw))?);
    }
    let zone = calendar.components.first().and_then(|it| extension(it, "X-WR-TIMEZONE"));
    Ok(Feed { zone: zone.and_then(Zone::named), events })
}

/// calcard would not know `BEGIN:VEVENT ` for an event. A blank before a fold is part of the text.
fn without_trailing_blanks(text: &str) -> String {
    let mut lines = text.lines().peekable();
    let mut trimmed = String::with_capacity(text.len());
    while let Some(line) = lines.next() {
        let is_folded = lines
            .peek()
            .is_some_and(|next| next.starts_with([' ', '\t']) && !next.trim().is_empty());
        trimmed.extend([if is_folded { line } else { line.trim_end() }, "\n"]);
    }
    trimmed
}

pub fn flawed(event: &str, flaw: &Text) -> Error {
    let event = excerpt(event);
    let way_out = text!("Correct or remove it.", "Korrigieren oder entfernen Sie ihn.");
    Error::invalid(text!("The event \"{event}\"", "Der Termin „{event}“").then(flaw).then(&way_out))
}

pub fn bad_rule() -> Text {
    text!("has a repeat rule that cannot be used.", "hat eine unbrauchbare Wiederholungsregel.")
}

fn words(component: &ICalendarComponent, property: &Property) -> String {
    let value = component.property(property).and_then(|entry| entry.values.first()?.as_text());
    value.unwrap_or_default().trim().to_owned()
}

fn extension<'a>(component: &'a ICalendarComponent, name: &str) -> Option<&'a str> {
    let is_named = |entry: &&ICalendarEntry| matches!(&entry.name, Property::Other(other) if other.eq_ignore_ascii_case(name));
    component.entries.iter().find(is_named)?.values.first()?.as_text()
}

/// A time as the feed wrote it.
#[derive(Clone, Copy)]
struct Written {
    time: NaiveDateTime,
    /// None floats.
    zone: Option<Zone>,
}

impl Written {
    /// As it is, unless both zones are known.
    fn seen_from(self, zone: Option<Zone>) -> NaiveDateTime {
        self.zone.zip(zone).map_or(self.time, |(own, other)| other.local(own.instant(self.time)))
    }
}

struct Reader<'a> {
    zones: TzResolver<&'a str>,
}

impl Reader<'_> {
    fn event(
        &self,
        component: &ICalendarComponent,
        replaced: &[&ICalendarEntry],
    ) -> Result<Event, Text> {
        let bad_date = || {
            text!(
                "lacks a date, or has one that cannot be read.",
                "hat kein oder ein unlesbares Datum."
            )
        };
        let times = |entry| self.times(entry).ok_or_else(bad_date);
        let first = |property| match component.property(property) {
            Some(entry) => times(entry).map(|times| times.first().copied()),
            None => Ok(None),
        };
        let start = first(&Property::Dtstart)?.ok_or_else(bad_date)?;
        let length = match (first(&Property::Dtend)?, value(component, &Property::Duration)) {
            (Some(end), _) => end.seen_from(start.zone) - start.time,
            (None, Some(ICalendarValue::Duration(length))) => {
                length.to_time_delta().ok_or_else(bad_date)?
            }
            (None, Some(_)) => return Err(bad_date()),
            (None, None) => TimeDelta::zero(),
        };
        if length < TimeDelta::zero() || length.num_days() > MOST_DAYS {
            return Err(text!(
                "ends before it starts, or lasts over {MOST_DAYS} days.",
                "endet vor seinem Beginn oder dauert über {MOST_DAYS} Tage."
            ));
        }
        let rule = match value(component, &Property::Rrule) {
            Some(ICalendarValue::RecurrenceRule(rule)) => Some((**rule).clone()),
            Some(other) if other.as_text() != Some("") => return Err(bad_rule()),
            _ => None,
        };
        if replaced.iter().any(|id| id.has_parameter(&ICalendarParameterName::Range)) {
            return Err(bad_rule());
        }
        let dates = |entries: Vec<_>| -> Result<Vec<_>, Text> {
            let times = entries.into_iter().map(times).collect::<Result<Vec<_>, _>>()?.concat();
            Ok(times.into_iter().map(|time| time.seen_from(start.zone).date()).collect())
        };
        let skipped = component.properties(&Property::Exdate).chain(replaced.iter().copied());
        let until = rule.as_ref().and_then(|rule| self.time(rule.until.as_ref()?, None));
        let whole_days = whole_days(start.time, length);
        let categories = component.properties(&Property::Categories).flat_map(|it| &it.values);
        Ok(Event {
            name: printable(&words(component, &Property::Summary)).into_owned(),
            description: words(component, &Property::Description),
            location: words(component, &Property::Location),
            categories: categories.filter_map(|it| Some(it.as_text()?.to_owned())).collect(),
            is_workday: extension(component, "X-APPLE-SPECIAL-DAY") == Some("ALTERNATE-WORKDAY"),
            start: whole_days.map_or(start.time, |_| start.time.date().and_time(NaiveTime::MIN)),
            length: whole_days.unwrap_or(length),
            zone: start.zone.filter(|_| whole_days.is_none()),
            until: until.map(|until| last_start(until, start)),
            rule,
            extra_dates: dates(component.properties(&Property::Rdate).collect())?,
            skipped_dates: dates(skipped.collect())?.into_iter().collect(),
        })
    }

    /// None if one of them cannot be read.
    fn times(&self, entry: &ICalendarEntry) -> Option<Vec<Written>> {
        let values = entry.values.iter().filter(|value| value.as_text() != Some(""));
        values.map(|value| self.time(value.as_partial_date_time()?, entry.tz_id())).collect()
    }

    fn time(&self, value: &PartialDateTime, zone_name: Option<&str>) -> Option<Written> {
        let DateTimeResult { date_time: time, offset } = value.to_date_time()?;
        let in_utc = |offset: chrono::FixedOffset| {
            let instant = Timestamp::from(time.and_utc())
                - Duration::seconds(offset.local_minus_utc().into());
            Written { time: Zone::UTC.local(instant), zone: Some(Zone::UTC) }
        };
        let named =
            zone_name.filter(|_| value.hour.is_some()).and_then(|name| self.zones.resolve(name));
        Some(match (offset, named) {
            (Some(offset), _) if offset.local_minus_utc() == 0 => in_utc(offset),
            // Midnight under any offset is a civil date.
            (Some(offset), _) | (None, Some(Tz::Fixed(offset)))
                if time.time() != NaiveTime::MIN =>
            {
                in_utc(offset)
            }
            (None, Some(Tz::Tz(zone))) => Written { time, zone: Zone::named(zone.name()) },
            _ => Written { time, zone: None },
        })
    }
}

fn value<'a>(component: &'a ICalendarComponent, property: &Property) -> Option<&'a ICalendarValue> {
    component.property(property)?.values.first()
}

/// The length of an event that means whole days, whatever zone it is written in: one without any
/// length, or one from midnight to midnight or to 23:59.
fn whole_days(start: NaiveDateTime, length: TimeDelta) -> Option<TimeDelta> {
    let days = TimeDelta::days((length + TimeDelta::minutes(1)).num_days());
    let fills_days = start.time() == NaiveTime::MIN && days >= length;
    (length.is_zero() || fills_days).then_some(days.max(DAY))
}

/// The last day on which an event can start by `until`. A date alone includes its whole day.
fn last_start(until: Written, start: Written) -> NaiveDate {
    let is_date = until.zone.is_none() && until.time.time() == NaiveTime::MIN;
    let time_of_day = if is_date { TimeDelta::zero() } else { start.time.time() - NaiveTime::MIN };
    (until.seen_from(start.zone) - time_of_day).date()
}
