//! The value inside a `GlideDateTime`, `GlideDate`, `GlideTime` or `GlideDuration`, and its text.

use boa_engine::object::builtins::JsDate;
use boa_engine::{Context, JsResult, JsValue};
use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, NaiveTime};

use super::native::{data_of, instance, required_data, text_of, to_i64};
use super::origin;
use crate::calendar::{DateInput, TimeValue, Zone, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::script::host::{self, DateOrigin, refuse};
use crate::text;
use crate::text::Text;

const DATE_TIME: &str = "%Y-%m-%d %H:%M:%S";
pub const DAY: i64 = Duration::days(1).as_millis();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    DateTime,
    Date,
    Time,
    Duration,
}

/// The clock on which a moment is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    Utc,
    Local,
}

#[derive(Clone, Debug)]
pub struct Moment {
    pub kind: Kind,
    /// The milliseconds since 1970 in UTC. Text that cannot be read fails only on use, so that a
    /// script can ask `isValid`.
    millis: Result<i64, Unreadable>,
    /// What `setTZ` has put in place of the zone in force.
    pub own_zone: Option<Zone>,
    /// It was made from a field that holds a date alone.
    is_from_day: bool,
}

#[derive(Clone, Debug)]
struct Unreadable {
    text: String,
    reason: Text,
}

impl Moment {
    pub fn new(kind: Kind, millis: i64) -> Self {
        Self { kind, millis: Ok(millis), own_zone: None, is_from_day: false }
    }

    pub fn at(instant: Timestamp) -> Self {
        Self::new(Kind::DateTime, instant.as_millis())
    }

    /// Makes a moment of a field's date alone. It starts at midnight in the zone in force, as it does for a timer.
    fn day(kind: Kind, start: Timestamp) -> Self {
        Self { is_from_day: true, ..Self::new(kind, start.as_millis()) }
    }

    /// Whether it is a field's date alone that has got no time of day since. Such a date reads the
    /// same on every clock.
    fn is_day(&self) -> bool {
        let Ok(millis) = self.millis else { return false };
        if !self.is_from_day || self.own_zone.is_some() {
            return false;
        }
        let at = Timestamp::from_millis(millis);
        let zone = host::zone();
        (Timestamp::MIN..=Timestamp::MAX).contains(&at)
            && zone.instant(zone.local(at).date().into()) == at
    }

    /// The time from it to `other`. Between two dates alone that is whole days.
    pub fn until(&self, other: &Self) -> JsResult<Duration> {
        let is_date = |moment: &Self| moment.is_day() || moment.kind == Kind::Date;
        if is_date(self) && is_date(other) {
            let length = other.wall(View::Utc)? - self.wall(View::Utc)?;
            return Ok(Duration::millis(length.num_milliseconds()));
        }
        Ok(Duration::millis(other.millis()?.saturating_sub(self.millis()?)))
    }

    pub fn of_this(this: &JsValue) -> JsResult<Self> {
        required_data(this, "GlideDateTime")
    }

    /// Reads the text of a field as a date, a date with a time, or a duration, whichever it is.
    pub fn of_field(text: &str) -> Self {
        match TimeValue::parse(text) {
            Ok(TimeValue::Duration(length)) => Self::new(Kind::Duration, length.as_millis()),
            Ok(TimeValue::Date(date)) if has_time(text, date) => Self::at(date.in_zone(Zone::UTC)),
            Ok(TimeValue::Date(date)) => Self::day(Kind::Date, date.in_zone(host::zone())),
            Err(_) if text.is_empty() => Self::of_text(Kind::DateTime, text, Zone::UTC),
            Err(error) => Self::new(Kind::DateTime, 0).unreadable(text, error.message),
        }
    }

    fn of_text(kind: Kind, text: &str, zone: Zone) -> Self {
        let millis = match kind {
            _ if text.is_empty() => Err(text!(
                "A date or duration is needed here, but the value is empty.",
                "Hier wird ein Datum oder eine Dauer gebraucht, der Wert ist aber leer."
            )),
            Kind::DateTime | Kind::Date => {
                read_date(text).map(|date| date.in_zone(zone).as_millis())
            }
            Kind::Time | Kind::Duration => read_length(text).map(Duration::as_millis),
        };
        match millis {
            Ok(millis) => Self::new(kind, millis),
            Err(reason) => Self::new(kind, 0).unreadable(text, reason),
        }
    }

    /// Reads another moment, a `Date`, milliseconds, or text in which a date is in `zone`.
    pub fn of(kind: Kind, value: &JsValue, zone: Zone, context: &mut Context) -> JsResult<Self> {
        if let Some(other) = data_of::<Self>(value) {
            return Ok(Self { kind, ..other });
        }
        let is_date = matches!(kind, Kind::DateTime | Kind::Date);
        if is_date {
            match origin::of(value) {
                Some(DateOrigin::Field(instant)) => {
                    return Ok(Self::new(kind, instant.as_millis()));
                }
                Some(DateOrigin::Day(start)) if zone == Zone::UTC || zone == host::zone() => {
                    return Ok(Self::day(kind, start));
                }
                _ => {}
            }
        }
        let number = match value.as_object().map(JsDate::from_object) {
            Some(Ok(date)) => date.get_time(context)?.as_number(),
            _ => value.as_number(),
        };
        Ok(match number.filter(|millis| millis.is_finite()).map(to_i64) {
            Some(millis)
                if is_date && origin::starts_a_day_read(Timestamp::from_millis(millis)) =>
            {
                Self::day(kind, Timestamp::from_millis(millis))
            }
            Some(millis) => Self::new(kind, millis),
            None if value.is_null_or_undefined() => Self::of_text(kind, "", zone),
            None => Self::of_text(kind, &text_of(value, context)?, zone),
        })
    }

    pub fn with_millis(&self, millis: i64) -> Self {
        Self { millis: Ok(millis), ..*self }
    }

    pub fn unreadable(&self, text: &str, reason: Text) -> Self {
        Self { millis: Err(Unreadable { text: text::excerpt(text), reason }), ..*self }
    }

    /// Drops the time of day from a `GlideDate`, and leaves the other kinds as they are.
    pub fn without_time_if_date(self) -> Self {
        match self.millis {
            Ok(millis) if self.kind == Kind::Date && !self.is_day() => {
                Self::new(Kind::Date, millis.saturating_sub(millis.rem_euclid(DAY)))
            }
            _ => self,
        }
    }

    /// The zone of its local time. A date alone is the same day in every zone.
    pub fn zone(&self) -> Zone {
        match self.kind {
            Kind::Date if self.is_from_day => host::zone(),
            Kind::Date | Kind::Duration => Zone::UTC,
            Kind::DateTime | Kind::Time => self.own_zone.unwrap_or_else(host::zone),
        }
    }

    /// How far its local time is ahead of UTC. A time of day has today's offset, not that of 1970.
    pub fn offset(&self) -> JsResult<Duration> {
        let at = if self.kind == Kind::Time { host::now() } else { self.instant()? };
        Ok(self.zone().offset(at))
    }

    /// The date and time that a clock shows for it.
    pub fn wall(&self, view: View) -> JsResult<NaiveDateTime> {
        let is_local = view == View::Local || self.is_day();
        let offset = if is_local { self.offset()? } else { Duration::ZERO };
        Ok((self.instant()? + offset).to_utc().naive_utc())
    }

    pub fn with_wall(&self, wall: NaiveDateTime, view: View) -> Self {
        let as_utc = Timestamp::from(wall.and_utc());
        self.with_millis(match (view, self.kind) {
            (View::Utc, _) if self.is_day() => self.zone().instant(wall).as_millis(),
            (View::Utc, _) => as_utc.as_millis(),
            (View::Local, Kind::Time) => (as_utc - self.zone().offset(host::now())).as_millis(),
            (View::Local, _) => self.zone().instant(wall).as_millis(),
        })
    }

    pub fn into_value(self, context: &mut Context) -> JsResult<JsValue> {
        let class = match self.kind {
            Kind::DateTime => "GlideDateTime",
            Kind::Date => "GlideDate",
            Kind::Time => "GlideTime",
            Kind::Duration => "GlideDuration",
        };
        instance(class, self, context).map(Into::into)
    }

    pub fn is_valid(&self) -> bool {
        self.millis.is_ok()
    }

    /// What `getErrorMsg` gives.
    pub fn error_message(&self) -> Option<String> {
        self.millis
            .as_ref()
            .err()
            .map(|unreadable| format!("Could not parse DateTime: {}", unreadable.text))
    }

    pub fn millis(&self) -> JsResult<i64> {
        self.millis.clone().map_err(|unreadable| refuse(unreadable.reason))
    }

    /// The instant, if it lies in the years that the calendar knows.
    pub fn instant(&self) -> JsResult<Timestamp> {
        let instant = Timestamp::from_millis(self.millis()?);
        if (Timestamp::MIN..=Timestamp::MAX).contains(&instant) {
            return Ok(instant);
        }
        Err(out_of_range())
    }

    /// What `getValue` gives: UTC, and a duration as the epoch plus its length.
    pub fn value(&self) -> JsResult<String> {
        let format = match self.kind {
            Kind::DateTime | Kind::Duration => DATE_TIME,
            Kind::Date => "%Y-%m-%d",
            Kind::Time => "%H:%M:%S",
        };
        let is_local = self.is_day() || (self.kind == Kind::Date && self.is_from_day);
        Ok(self.wall(if is_local { View::Local } else { View::Utc })?.format(format).to_string())
    }

    /// Gives its `value` to a script, and notes the origin in case the script makes a date of it again.
    pub fn given_value(&self) -> JsResult<JsValue> {
        let from = if self.is_day() { DateOrigin::Day(self.instant()?) } else { DateOrigin::Utc };
        Ok(origin::given(&self.value()?, from))
    }

    pub fn display_value(&self) -> JsResult<String> {
        match self.kind {
            Kind::DateTime => Ok(wall_text(self.wall(View::Local)?)),
            Kind::Date => self.value(),
            Kind::Time => Ok(self.wall(View::Local)?.format("%H:%M:%S").to_string()),
            Kind::Duration => Ok(duration_words(Duration::millis(self.millis()?))),
        }
    }
}

pub fn out_of_range() -> boa_engine::JsError {
    refuse(text!(
        "The date does not exist or lies outside the years 1900 to 2399.",
        "Das Datum gibt es nicht, oder es liegt außerhalb der Jahre 1900 bis 2399."
    ))
}

pub fn utc_text(instant: Timestamp) -> String {
    instant.to_utc().format(DATE_TIME).to_string()
}

pub fn local_text(instant: Timestamp) -> String {
    wall_text(host::zone().local(instant))
}

fn wall_text(wall: NaiveDateTime) -> String {
    let text = wall.format(DATE_TIME).to_string();
    // From now on this text is local, even if a field gave the same for another instant.
    host::with(|state| state.dates_read.remove(&text));
    text
}

/// Writes a length as `1 03:00:00`, or as `03:00:00` below a day.
pub fn duration_text(length: Duration) -> String {
    let sign = if length < Duration::ZERO { "-" } else { "" };
    let time = Timestamp::from_millis(length.abs().as_millis() % DAY).to_utc().format("%H:%M:%S");
    match length.abs().as_millis() / DAY {
        0 => format!("{sign}{time}"),
        days => format!("{sign}{days} {time}"),
    }
}

/// Writes a length as `1 Day 3 Hours`. Seconds are shown only below a minute.
fn duration_words(length: Duration) -> String {
    let sign = if length <= Duration::seconds(-1) { "-" } else { "" };
    let seconds = length.abs().as_millis() / 1000;
    let word =
        |(count, unit): (i64, &str)| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    if seconds < 60 {
        return format!("{sign}{}", word((seconds, "Second")));
    }
    let parts =
        [(seconds / 86_400, "Day"), (seconds / 3600 % 24, "Hour"), (seconds / 60 % 60, "Minute")];
    let words: Vec<_> = parts.into_iter().filter(|(count, _)| *count > 0).map(word).collect();
    format!("{sign}{}", words.join(" "))
}

pub fn add_months(at: NaiveDateTime, count: i32) -> Option<NaiveDateTime> {
    let months = Months::new(count.unsigned_abs());
    if count < 0 { at.checked_sub_months(months) } else { at.checked_add_months(months) }
}

fn read_date(text: &str) -> Result<DateInput, Text> {
    if let Some(reason) = origin::ambiguity(text) {
        return Err(reason);
    }
    match month_first(text) {
        Some(date) => Ok(date),
        None => DateInput::parse(text).map_err(|error| error.message),
    }
}

/// Reads a duration as ServiceNow stores it, or as a person types it, perhaps after a minus.
fn read_length(text: &str) -> Result<Duration, Text> {
    if let Some(since_1970) = internal_form(text) {
        return Ok(Duration::millis(since_1970.as_millis()));
    }
    let length = match text.strip_prefix('-') {
        Some(positive) => parse_duration(positive).map(|length| -length),
        None => parse_duration(text),
    };
    length.map_err(|error| error.message)
}

/// ServiceNow tries `03/04/2027` and `03-04-2027` with the month first.
fn month_first(text: &str) -> Option<DateInput> {
    ["%m/%d/%Y", "%m-%d-%Y"].iter().find_map(|format| {
        let (day, time) = NaiveDate::parse_and_remainder(text, format).ok()?;
        DateInput::parse(&format!("{day}{time}")).ok()
    })
}

/// Whether `text`, which was read as `date`, names a time of day or an offset.
pub fn has_time(text: &str, date: DateInput) -> bool {
    text.contains(':') || !matches!(date, DateInput::Local(at) if at.time() == NaiveTime::MIN)
}

/// The day that `text` names, with its year in full and no time. `10.1.20` may well be a version.
pub fn day_alone(text: &str) -> Option<NaiveDate> {
    let date = DateInput::parse(text).ok().filter(|date| !has_time(text, *date))?;
    let day = date.in_zone(Zone::UTC).to_utc().date_naive();
    text.contains(&day.year().to_string()).then_some(day)
}

fn internal_form(text: &str) -> Option<Timestamp> {
    NaiveDateTime::parse_from_str(text, DATE_TIME).ok().map(|utc| utc.and_utc().into())
}

/// Reads `yyyy-MM-dd HH:mm:ss` as the instant in UTC or the duration that it stands for.
pub fn read_internal(text: &str) -> Option<TimeValue> {
    let instant = internal_form(text)?;
    Some(match TimeValue::parse(text).ok()? {
        TimeValue::Date(_) => TimeValue::Date(DateInput::Exact(instant)),
        duration @ TimeValue::Duration(_) => duration,
    })
}

/// The text of a field as a person would see it.
pub fn displayed(text: &str) -> String {
    match read_internal(text) {
        Some(TimeValue::Date(date)) => local_text(date.in_zone(Zone::UTC)),
        Some(TimeValue::Duration(length)) => duration_words(length),
        None => text.to_owned(),
    }
}
