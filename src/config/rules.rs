//! A schedule's `rules`, and the dates and ranges that its other keys share with them.

use chrono::{Datelike, NaiveDate};

use super::node::{Node, Table};
use crate::calendar::{Effect, MonthDay, Period, Recurrence, Rule, Span, Weekdays, parse_day};
use crate::text::excerpt;
use crate::{Error, Result, text};

const EFFECT_KEYS: &[&str] = &["open", "closed"];
const DAY_KEYS: &[&str] =
    &["date", "weekdays", "nth", "day", "month", "easter", "every", "from", "until"];
/// The limit for one day, rule or special date.
const MOST_SPANS: usize = 96;
const LEAP_YEAR: i32 = 2000;

pub fn read(node: Node) -> Result<Rule> {
    let table = node.table(&[&["name", "days"], EFFECT_KEYS, DAY_KEYS].concat())?;
    let hours = table.one_of(EFFECT_KEYS)?;
    let spans = if hours.is_true() { vec![Span::WHOLE_DAY] } else { spans(hours)? };
    let effect = match hours.key {
        "open" => Effect::Open(spans),
        _ if hours.is_true() => Effect::Holiday,
        _ => Effect::Closed(spans),
    };
    if DAY_KEYS.iter().all(|key| table.get(key).is_none()) {
        // This fails, with the message that lists the keys.
        table.one_of(DAY_KEYS)?;
    }
    Ok(Rule { name: table.read("name", Node::name)?, effect, when: recurrence(&table)? })
}

pub fn spans(node: Node) -> Result<Vec<Span>> {
    let spans = node.each(|node| node.parse(Span::parse))?;
    if spans.len() > MOST_SPANS {
        return Err(node.blame(Error::too_large(text!(
            "A day may have {MOST_SPANS} spans.",
            "Ein Tag darf {MOST_SPANS} Zeitspannen haben."
        ))));
    }
    Ok(spans)
}

/// Reads the keys `from` and `until`.
pub fn validity(table: &Table) -> Result<(Option<NaiveDate>, Option<NaiveDate>)> {
    let from = table.read("from", |node| node.parse(parse_day))?;
    let until = table.read("until", |node| node.parse(parse_day))?;
    if let (Some(from), Some(until), Some(node)) = (from, until, table.get("until")) {
        in_order(from, until).map_err(|error| node.blame(error))?;
    }
    Ok((from, until))
}

/// Reads `2027-12-24`, the yearly `12-24`, or a range of either.
pub fn days(text: &str) -> Result<Recurrence> {
    let (first, last) = ends(text);
    match (yearly(first)?, yearly(last)?) {
        (Some(first), Some(last)) => {
            Ok(Recurrence { season: Some((first, last)), ..Recurrence::DAILY })
        }
        _ => date_range(text).map(|(first, last)| Recurrence::between(first, last)),
    }
}

/// Reads `2027-12-24` or `2027-12-24..2027-12-31`.
pub fn date_range(text: &str) -> Result<(NaiveDate, NaiveDate)> {
    let (first, last) = ends(text);
    in_order(parse_day(first)?, parse_day(last)?)
}

fn ends(range: &str) -> (&str, &str) {
    range.split_once("..").unwrap_or((range, range))
}

fn in_order(first: NaiveDate, last: NaiveDate) -> Result<(NaiveDate, NaiveDate)> {
    if first <= last {
        return Ok((first, last));
    }
    Err(Error::invalid(text!(
        "The end {last} lies before the start {first}. Swap or correct them.",
        "Das Ende {last} liegt vor dem Beginn {first}. Tauschen oder korrigieren Sie beide."
    )))
}

/// Reads `12-24` or `24.12.`. Text of another shape gives None.
fn yearly(text: &str) -> Result<Option<MonthDay>> {
    let text = text.trim();
    let day_first = || text.trim_end_matches('.').split_once('.').map(|(day, month)| (month, day));
    let numbers = text.split_once('-').or_else(day_first);
    let Some((Ok(month), Ok(day))) = numbers.map(|(month, day)| (month.parse(), day.parse()))
    else {
        return Ok(None);
    };
    if NaiveDate::from_ymd_opt(LEAP_YEAR, month, day).is_none() {
        return Err(Error::invalid(text!(
            "\"{}\" is not a yearly date. Write the month first, like 12-24.",
            "„{}“ ist kein jährliches Datum. Schreiben Sie etwa 12-24 oder 24.12.",
            excerpt(text)
        )));
    }
    Ok(Some(MonthDay { month, day }))
}

fn recurrence(table: &Table) -> Result<Recurrence> {
    for (key, others) in [
        ("easter", &["date", "day", "nth", "month"][..]),
        ("date", &["day", "month"]),
        ("day", &["nth"]),
    ] {
        if let Some(node) = table.get(key) {
            table.refuse_beside(node, others)?;
        }
    }
    let dated = table.read("date", |node| node.parse(days))?.unwrap_or(Recurrence::DAILY);
    let (from, until) = validity(table)?;
    if dated.from.is_some() {
        table.refuse_beside(table.require("date")?, &["from", "until"])?;
    }
    let weekdays = table.read("weekdays", |node| {
        let names = node.each(Node::text)?.join(",");
        Weekdays::parse(&names).map_err(|error| node.blame(error))
    })?;
    let mut when = Recurrence {
        from: dated.from.or(from),
        until: dated.until.or(until),
        month: table.read("month", |node| node.integer(1..=12))?,
        day: table.read("day", |node| ordinal(node, 31))?,
        weekdays: weekdays.unwrap_or(Weekdays::ALL),
        nth: table.read("nth", |node| table.require("weekdays").and_then(|_| ordinal(node, 31)))?,
        easter: table.read("easter", |node| node.integer(-366..=366))?,
        days: table.read("days", |node| node.integer(1..=Span::MOST_DAYS))?.unwrap_or(1),
        ..dated
    };
    if let Some((interval, period)) = table.read("every", |node| node.parse(every))? {
        repeat(&mut when, interval, period, table)?;
    }
    if let (Some(month), Some(day)) = (when.month, when.day)
        && NaiveDate::from_ymd_opt(LEAP_YEAR, month, day.unsigned_abs()).is_none()
    {
        return Err(table.node.error(text!(
            "Month {month} has no day {day}. Use day = -1 for its last.",
            "Monat {month} hat keinen Tag {day}. Mit day = -1 gilt sein letzter."
        )));
    }
    Ok(when)
}

/// Reads a position, which counts from the start of the month or, if negative, from its end.
fn ordinal(node: Node, most: i32) -> Result<i32> {
    match node.integer(-most..=most)? {
        0 => Err(node.must_be(&text!(
            "1 or more, or -1 for the last",
            "1 oder mehr oder -1 für den letzten"
        ))),
        number => Ok(number),
    }
}

/// Applies `every`. Where no key says which day of the period is meant, it is that of `from`.
fn repeat(when: &mut Recurrence, interval: u32, period: Period, table: &Table) -> Result<()> {
    let start = when.from;
    let start = || start.map_or_else(|| table.require("from")?.parse(parse_day), Ok);
    if interval > 1 {
        start()?;
        when.every = Some((interval, period));
    }
    if period == Period::Day || when.season.is_some() || when.easter.is_some() {
        return Ok(());
    }
    if when.day.is_none() && table.get("weekdays").is_none() {
        match period {
            Period::Week => when.weekdays = start()?.weekday().into(),
            _ => when.day = Some(start()?.day().cast_signed()),
        }
    }
    if period == Period::Year && when.month.is_none() {
        when.month = Some(start()?.month());
    }
    Ok(())
}

/// Reads a period such as `week` or `2 weeks`.
fn every(text: &str) -> Result<(u32, Period)> {
    let lower = text.trim().to_lowercase();
    let (count, unit) = lower.split_once(' ').unwrap_or(("1", &lower));
    let period = match unit.trim().trim_end_matches('s') {
        "day" => Some(Period::Day),
        "week" => Some(Period::Week),
        "month" => Some(Period::Month),
        "year" => Some(Period::Year),
        _ => None,
    };
    match (count.parse(), period) {
        (Ok(count @ 1..), Some(period)) => Ok((count, period)),
        _ => Err(Error::invalid(text!(
            "\"{}\" is not a period. Write day, week, month or year, or with a number, like \"2 weeks\".",
            "„{}“ ist kein Turnus. Schreiben Sie day, week, month oder year, auch mit Zahl wie „2 weeks“.",
            excerpt(text)
        ))),
    }
}
