//! Turns a `cmn_schedule_span` into weekly hours or a rule.

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};
use toml_edit::InlineTable;

use super::record::Record;
use super::report::{FindingKind, Notes};
use crate::calendar::Zone;
use crate::text;
use crate::text::{Text, excerpt, printable};

pub const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// A span that repeats, or has a time of day, may last this long.
const MOST_DAYS: i64 = 366;

pub enum Entry {
    /// The same hours in every week, on these days (Monday is 0).
    Hours(Vec<usize>, String),
    Rule(InlineTable),
    /// It ends when it starts.
    Empty,
}

/// What the instance's spans are read with.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub today: NaiveDate,
    /// The property `glide.schedules.fifth`: what a month without a fifth weekday does.
    pub fifth: &'a str,
}

struct Span<'a> {
    record: &'a Record,
    settings: Settings<'a>,
    start: NaiveDateTime,
    /// Just past the last instant.
    end: NaiveDateTime,
}

/// On which days a span repeats.
struct Repetition {
    /// The weekdays, if nothing else picks the days. Monday is 0.
    weekdays: Option<Vec<usize>>,
    /// The interval, such as `2 weeks`, if it is more than one period.
    every: Option<String>,
}

/// Converts a span of a schedule in `zone`. The error says which field could not be read.
pub fn convert(
    record: &Record,
    zone: Option<Zone>,
    settings: Settings,
    notes: &mut Notes,
) -> Result<Entry, Text> {
    let span = Span::read(record, zone, settings)?;
    if span.start == span.end {
        return Ok(Entry::Empty);
    }
    let closes = record.get("type") == "exclude";
    let days = (span.end - span.start).num_days();
    let is_whole_days = [span.start, span.end].iter().all(|edge| edge.time() == NaiveTime::MIN);
    let mut rule = InlineTable::new();
    if !record.get("name").is_empty() {
        rule.insert("name", printable(record.get("name")).as_ref().into());
    }
    let hours = if is_whole_days { true.into() } else { span.hours()?.into() };
    rule.insert(if closes { "closed" } else { "open" }, hours);

    if record.get("repeat_type").is_empty() {
        let first = span.start.date();
        let last = (span.end - TimeDelta::days(1)).date();
        let dates =
            if is_whole_days && days > 1 { format!("{first}..{last}") } else { first.to_string() };
        rule.insert("date", dates.into());
        return Ok(Entry::Rule(rule));
    }
    if is_whole_days && days > 1 {
        // This refuses a span that is too long.
        span.hours()?;
        rule.insert("days", days.into());
    }
    let Repetition { weekdays, every } = span.repeat(&mut rule, notes)?;
    let later_start = span.date("override_start_date")?.filter(|date| *date > span.start.date());
    if later_start.is_some() && every.is_some() {
        // One date cannot both anchor the interval and delay the start.
        return Err(span.unreadable("override_start_date"));
    }
    let from = later_start.unwrap_or(span.start.date());
    let until = span.date("repeat_until")?;
    if until.is_some_and(|until| until < from) {
        return Ok(Entry::Empty);
    }
    let holds_every_week = from <= settings.today && every.is_none() && until.is_none();
    if holds_every_week
        && !closes
        && let Some(weekdays) = weekdays
    {
        return Ok(Entry::Hours(weekdays, span.hours()?));
    }
    if let Some(every) = every {
        rule.insert("every", every.into());
    }
    rule.insert("from", from.to_string().into());
    if let Some(until) = until {
        rule.insert("until", until.to_string().into());
    }
    if closes && until.is_some_and(|until| until < settings.today) {
        notes.add(FindingKind::Assumed, text!(
            "Some of its closures stopped repeating in the past, and so close nothing now. Remove their \"until\" if they still apply.",
            "Einige Schließzeiten wiederholen sich nicht mehr und schließen daher nichts. Entfernen Sie ihr „until“, falls sie noch gelten."
        ));
    }
    Ok(Entry::Rule(rule))
}

/// Writes weekdays as the config names them, such as `mon-fri`, `sat` or `mon,wed`.
pub fn weekdays_key(days: &[usize]) -> String {
    match days {
        [first, _, .., last] if last - first + 1 == days.len() => {
            format!("{}-{}", WEEKDAYS[*first], WEEKDAYS[*last])
        }
        _ => days.iter().map(|day| WEEKDAYS[*day]).collect::<Vec<_>>().join(","),
    }
}

impl<'a> Span<'a> {
    fn read(record: &'a Record, zone: Option<Zone>, settings: Settings<'a>) -> Result<Self, Text> {
        let time = |field| {
            let text = record.get(field);
            let parsed = NaiveDateTime::parse_and_remainder(text, "%Y%m%dT%H%M%S").ok();
            let midnight = || Some(NaiveDate::parse_from_str(text, "%Y%m%d").ok()?.into());
            let time = match parsed {
                Some((time, "")) => Some(time),
                Some((utc, "Z")) => zone.map(|zone| zone.local(utc.and_utc().into())),
                _ => midnight(),
            };
            time.filter(|time| (1900..=9999).contains(&time.year()))
                .ok_or_else(|| unreadable(record, field))
        };
        let mut start = time("start_date_time")?;
        let mut end = time("end_date_time")?;
        if record.is_true("all_day") {
            start = start.date().into();
        }
        if record.is_true("all_day") || (end.hour(), end.minute()) == (23, 59) {
            end = NaiveDateTime::from(end.date()) + TimeDelta::days(1);
        }
        if end < start {
            Err(unreadable(record, "end_date_time"))
        } else {
            Ok(Self { record, settings, start, end })
        }
    }

    fn unreadable(&self, field: &str) -> Text {
        unreadable(self.record, field)
    }

    /// Writes its times as `08:00-17:00`. A `+2` after them says on which later day it ends.
    fn hours(&self) -> Result<String, Text> {
        let clock =
            |at: NaiveDateTime| at.format(if at.second() == 0 { "%H:%M" } else { "%H:%M:%S" });
        let start = clock(self.start);
        let end = clock(self.end);
        match (self.end.date() - self.start.date()).num_days() {
            0 => Ok(format!("{start}-{end}")),
            1 if self.end.time() == NaiveTime::MIN => Ok(format!("{start}-24:00")),
            1 if self.end.time() < self.start.time() => Ok(format!("{start}-{end}")),
            nights @ ..=MOST_DAYS => Ok(format!("{start}-{end}+{nights}")),
            _ => Err(self.unreadable("end_date_time")),
        }
    }

    fn date(&self, field: &str) -> Result<Option<NaiveDate>, Text> {
        match self.record.get(field) {
            "" | "00000000" => Ok(None),
            text => NaiveDate::parse_from_str(text, "%Y%m%d")
                .map(Some)
                .map_err(|_| self.unreadable(field)),
        }
    }

    fn number(&self, field: &str, most: u32) -> Result<u32, Text> {
        let number = self.record.get(field).parse().ok();
        number.filter(|number| (1..=most).contains(number)).ok_or_else(|| self.unreadable(field))
    }

    /// Adds the keys that pick the days to `rule`. Only the fields of the repeat type are read, as
    /// the others hold stale values.
    fn repeat(&self, rule: &mut InlineTable, notes: &mut Notes) -> Result<Repetition, Text> {
        let (weekdays, period) = match self.record.get("repeat_type") {
            "daily" => (Some((0..7).collect()), Some("days")),
            "weekly" => (Some(self.days_of_week()?), Some("weeks")),
            "weekdays" => (Some((0..5).collect()), None),
            "weekends" => (Some(vec![5, 6]), None),
            "weekMWF" => (Some(vec![0, 2, 4]), None),
            "weekTT" => (Some(vec![1, 3]), None),
            "monthly" => {
                self.day_in_month(rule, notes)?;
                (None, Some("months"))
            }
            "yearly" => {
                self.day_in_year(rule)?;
                (None, Some("years"))
            }
            _ => return Err(self.unreadable("repeat_type")),
        };
        if let Some(days) = &weekdays
            && (days.len() < 7 || period == Some("weeks"))
        {
            rule.insert("weekdays", weekdays_key(days).into());
        }
        let every = match (period, self.record.get("repeat_count")) {
            (None, _) | (_, "" | "0" | "1") => None,
            (Some(period), _) => Some(format!("{} {period}", self.number("repeat_count", 1000)?)),
        };
        Ok(Repetition { weekdays, every })
    }

    fn weekday(&self) -> usize {
        self.start.weekday().num_days_from_monday() as usize
    }

    /// Reads the digits of `days_of_week`, in which 1 is Monday.
    fn days_of_week(&self) -> Result<Vec<usize>, Text> {
        match self.record.get("days_of_week") {
            "" => Ok(vec![self.weekday()]),
            digits if digits.bytes().all(|digit| (b'1'..=b'7').contains(&digit)) => {
                Ok((0..7).filter(|day| digits.contains(&(day + 1).to_string())).collect())
            }
            _ => Err(self.unreadable("days_of_week")),
        }
    }

    fn day_in_month(&self, rule: &mut InlineTable, notes: &mut Notes) -> Result<(), Text> {
        let kind = self.record.get("monthly_type");
        let day = i64::from(self.start.day());
        let (key, number) = match kind {
            "" | "dom" => ("day", day),
            "ldom" => ("day", -1),
            "nth" => ("nth", self.nth((day - 1) / 7 + 1)?),
            "lwdom" => ("nth", -1),
            _ => return Err(self.unreadable("monthly_type")),
        };
        if key == "nth" {
            rule.insert("weekdays", WEEKDAYS[self.weekday()].into());
            notes.add(FindingKind::Assumed, text!(
                "A monthly span of the type \"{kind}\" is taken to repeat on the weekday of its start.",
                "Ein monatlicher Eintrag vom Typ „{kind}“ gilt als Wiederholung am Wochentag seines Beginns."
            ));
        }
        rule.insert(key, number.into());
        Ok(())
    }

    /// By default, a month without a fifth such weekday takes its last.
    fn nth(&self, week: i64) -> Result<i64, Text> {
        match (week, self.settings.fifth.to_lowercase().as_str()) {
            (..5, _) | (_, "strict") => Ok(week),
            (_, "" | "last") => Ok(-1),
            (_, other) => Err(text!(
                "The span \"{}\" repeats on a fifth weekday, and glide.schedules.fifth is \"{}\". Only \"last\" and \"strict\" can be converted.",
                "Der Eintrag „{}“ wiederholt sich an einem fünften Wochentag, und glide.schedules.fifth ist „{}“. Nur „last“ und „strict“ lassen sich umwandeln.",
                excerpt(self.record.get("name")),
                excerpt(other)
            )),
        }
    }

    fn day_in_year(&self, rule: &mut InlineTable) -> Result<(), Text> {
        match self.record.get("yearly_type") {
            "" | "doy" => {
                rule.insert("date", self.start.format("%m-%d").to_string().into());
            }
            "float" => {
                let is_last = self.record.get("float_week") == "last";
                let nth =
                    if is_last { -1 } else { self.nth(self.number("float_week", 5)?.into())? };
                rule.insert("month", i64::from(self.number("month", 12)?).into());
                // In `float_day` 1 is Sunday, so Monday is 2.
                let weekday = (self.number("float_day", 7)? as usize + 5) % 7;
                rule.insert("weekdays", WEEKDAYS[weekday].into());
                rule.insert("nth", nth.into());
            }
            _ => return Err(self.unreadable("yearly_type")),
        }
        Ok(())
    }
}

fn unreadable(span: &Record, field: &str) -> Text {
    text!(
        "The span \"{}\" cannot be converted, because its {field} is \"{}\".",
        "Der Eintrag „{}“ lässt sich nicht umwandeln, weil sein {field} „{}“ ist.",
        excerpt(span.get("name")),
        excerpt(span.get(field))
    )
}
