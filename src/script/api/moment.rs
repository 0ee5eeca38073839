//! The value inside a `GlideDateTime`, `GlideDate`, `GlideTime` or `GlideDuration`, and its text.

use boa_engine::object::builtins::JsDate;
use boa_engine::{Context, JsResult, JsValue};
use chrono::NaiveDateTime;

use super::{data_of, instance, text_of};
use crate::calendar::{DateInput, TimeValue, Zone, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::script::worker::host::{self, refuse};
use crate::text;
use crate::text::Text;

const DATE_TIME: &str = "%Y-%m-%d %H:%M:%S";
pub const DAY: i64 = Duration::days(1).0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    DateTime,
    Date,
    Time,
    Duration,
}

#[derive(Clone, Debug)]
pub struct Moment {
    pub kind: Kind,
    /// Since 1970 in UTC. Text that cannot be read fails on use, so that `isValid` can be asked.
    millis: Result<i64, Text>,
}

impl Moment {
    pub fn new(kind: Kind, millis: i64) -> Self {
        Self { kind, millis: Ok(millis) }
    }

    pub fn at(instant: Timestamp) -> Self {
        Self::new(Kind::DateTime, instant.0)
    }

    /// A date or a duration, whichever the text of a field is.
    pub fn of_field(text: &str) -> Self {
        match TimeValue::parse(text) {
            Ok(TimeValue::Duration(length)) => Self::new(Kind::Duration, length.0),
            _ => Self::of_text(Kind::DateTime, text, Zone::UTC),
        }
    }

    fn of_text(kind: Kind, text: &str, zone: Zone) -> Self {
        let millis = match kind {
            _ if text.is_empty() => Err(text!(
                "A date or duration is needed here, but the value is empty.",
                "Hier wird ein Datum oder eine Dauer gebraucht, der Wert ist aber leer."
            )),
            Kind::DateTime | Kind::Date => {
                DateInput::parse(text).map(|date| date.in_zone(zone).0).map_err(|it| it.message)
            }
            Kind::Time | Kind::Duration => match (internal_form(text), text.strip_prefix('-')) {
                (Some(instant), _) => Ok(instant.0),
                (_, Some(length)) => {
                    parse_duration(length).map(|it| -it.0).map_err(|it| it.message)
                }
                _ => parse_duration(text).map(|it| it.0).map_err(|it| it.message),
            },
        };
        Self { kind, millis }
    }

    /// Reads another moment, a `Date`, milliseconds, or text in which a date is in `zone`.
    pub fn of(kind: Kind, value: &JsValue, zone: Zone, context: &mut Context) -> JsResult<Self> {
        if let Some(other) = data_of::<Self>(value) {
            return Ok(Self { kind, ..other });
        }
        let number = match value.as_object().map(JsDate::from_object) {
            Some(Ok(date)) => date.get_time(context)?.as_number(),
            _ => value.as_number(),
        };
        Ok(match number.filter(|millis| millis.is_finite()) {
            Some(millis) => Self::new(kind, millis as i64),
            None if value.is_null_or_undefined() => Self::of_text(kind, "", zone),
            None => Self::of_text(kind, &text_of(value, context)?, zone),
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

    pub fn millis(&self) -> JsResult<i64> {
        self.millis.clone().map_err(refuse)
    }

    /// The instant, if it lies in the years that the calendar knows.
    pub fn instant(&self) -> JsResult<Timestamp> {
        let instant = Timestamp(self.millis()?);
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
        Ok(self.instant()?.to_utc().format(format).to_string())
    }

    pub fn display_value(&self) -> JsResult<String> {
        match self.kind {
            Kind::DateTime => Ok(local_text(self.instant()?)),
            Kind::Date => self.value(),
            Kind::Time => {
                let local = self.instant()? + host::zone().offset(host::now());
                Self::new(Kind::Time, local.0).value()
            }
            Kind::Duration => Ok(duration_text(Duration(self.millis()?))),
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
    let text = host::zone().local(instant).format(DATE_TIME).to_string();
    // From now on this text is local, even if a field gave the same for another instant.
    host::with(|state| state.dates_read.remove(&text));
    text
}

/// `1 03:00:00`, or `03:00:00` below a day.
pub fn duration_text(length: Duration) -> String {
    let sign = if length < Duration::ZERO { "-" } else { "" };
    let time = Timestamp(length.abs().0 % DAY).to_utc().format("%H:%M:%S");
    match length.abs().0 / DAY {
        0 => format!("{sign}{time}"),
        days => format!("{sign}{days} {time}"),
    }
}

fn internal_form(text: &str) -> Option<Timestamp> {
    NaiveDateTime::parse_from_str(text, DATE_TIME).ok().map(|utc| utc.and_utc().into())
}

/// Reads `yyyy-MM-dd HH:mm:ss` as the instant in UTC or the duration that it stands for.
pub fn read_internal(text: &str) -> Option<TimeValue> {
    let instant = internal_form(text)?;
    Some(match TimeValue::parse(text).ok()? {
        TimeValue::Date(_) => TimeValue::Date(DateInput::Exact(instant)),
        duration => duration,
    })
}

/// The text of a field as a person would see it.
pub fn displayed(text: &str) -> String {
    match read_internal(text) {
        Some(TimeValue::Date(date)) => local_text(date.in_zone(Zone::UTC)),
        Some(TimeValue::Duration(length)) => duration_text(length),
        None => text.to_owned(),
    }
}
