//! `GlideDateTime`, `GlideDate`, `GlideTime` and `GlideDuration`.

use std::cmp::Ordering;

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue, NativeFunction};
use chrono::{Datelike, Months, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::moment::{DAY, Kind, Moment, out_of_range};
use super::{
    Method, add_function, add_methods, class, expected, number_argument, object_with, replace_data,
    string, text_of,
};
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::script::worker::host;

const COMMON: &[Method] = &[
    ("getValue", value),
    ("toString", value),
    ("toJSON", value),
    ("getDisplayValue", display_value),
    ("getDisplayValueInternal", display_value),
    ("getNumericValue", |this, _, _| Ok((moment(this)?.millis()? as f64).into())),
    ("isValid", |this, _, _| Ok(moment(this)?.is_valid().into())),
    ("setValue", |this, args, context| set(this, args, Zone::UTC, context)),
    ("setNumericValue", |this, args, context| put(this, number_argument(args, context)? as i64)),
    ("setDisplayValue", set_display_value),
    ("setDisplayValueInternal", set_display_value),
    ("compareTo", |this, args, context| Ok((compare(this, args, context)? as i32).into())),
    ("equals", |this, args, context| Ok(compare(this, args, context)?.is_eq().into())),
    ("before", |this, args, context| Ok(compare(this, args, context)?.is_lt().into())),
    ("after", |this, args, context| Ok(compare(this, args, context)?.is_gt().into())),
    ("onOrBefore", |this, args, context| Ok(compare(this, args, context)?.is_le().into())),
    ("onOrAfter", |this, args, context| Ok(compare(this, args, context)?.is_ge().into())),
    ("getByFormat", by_format),
];

const DATE_TIME: &[Method] = &[
    ("add", |this, args, context| shift(this, length(args, context)?)),
    ("subtract", |this, args, context| shift(this, -length(args, context)?)),
    ("addSeconds", |this, args, context| {
        shift(this, Duration::from_seconds(number_argument(args, context)?))
    }),
    ("getDate", |this, _, context| part(Kind::Date, wall(this, Zone::UTC)?, context)),
    ("getTime", |this, _, context| part(Kind::Time, wall(this, Zone::UTC)?, context)),
    ("getLocalDate", |this, _, context| part(Kind::Date, wall(this, host::zone())?, context)),
    ("getLocalTime", |this, _, context| part(Kind::Time, wall(this, host::zone())?, context)),
    ("getTZOffset", |this, _, _| {
        Ok((host::zone().offset(moment(this)?.instant()?).0 as f64).into())
    }),
    ("setGlideDateTime", |this, args, context| set(this, args, Zone::UTC, context)),
];

const DURATION: &[Method] = &[
    ("getDurationValue", display_value),
    ("getDayPart", |this, _, _| Ok(((moment(this)?.millis()? / DAY) as f64).into())),
    ("getRoundedDayPart", |this, _, _| {
        Ok((moment(this)?.millis()? as f64 / DAY as f64).round().into())
    }),
    ("add", |this, args, context| longer(this, length(args, context)?, context)),
    ("subtract", |this, args, context| longer(this, -length(args, context)?, context)),
];

type Getter = fn(NaiveDateTime) -> u32;
type Changer = fn(NaiveDateTime, i32) -> Option<NaiveDateTime>;

/// Each name of `GETTERS` and `CHANGERS` exists with each of these endings.
const ENDINGS: [(&str, bool); 4] =
    [("", true), ("LocalTime", true), ("UTC", false), ("NoTZ", false)];

const GETTERS: &[(&str, Getter)] = &[
    ("getYear", |at| at.year().unsigned_abs()),
    ("getMonth", |at| at.month()),
    ("getDayOfMonth", |at| at.day()),
    ("getDayOfWeek", |at| at.weekday().number_from_monday()),
    ("getDaysInMonth", |at| at.num_days_in_month().into()),
    ("getWeekOfYear", |at| at.iso_week().week()),
    ("getHourOfDay", |at| at.hour()),
    ("getMinutes", |at| at.minute()),
    ("getSeconds", |at| at.second()),
];

const CHANGERS: &[(&str, Changer)] = &[
    ("addDays", |at, count| at.checked_add_signed(TimeDelta::try_days(count.into())?)),
    ("addWeeks", |at, count| at.checked_add_signed(TimeDelta::try_weeks(count.into())?)),
    ("addMonths", add_months),
    ("addYears", |at, count| add_months(at, count.checked_mul(12)?)),
    ("setYear", |at, year| add_months(at, year.checked_sub(at.year())?.checked_mul(12)?)),
    ("setMonth", |at, month| add_months(at, month.checked_sub_unsigned(at.month())?)),
    ("setDayOfMonth", |at, day| {
        at.with_day(day.min(at.num_days_in_month().into()).try_into().ok()?)
    }),
];

pub fn date_time_class(context: &mut Context) -> JsResult<JsObject> {
    let prototype = calendar_prototype(context);
    let new = |_: &_, args: &_, context: &mut _| new(Moment::at(host::now()), args, context);
    Ok(moment_class("GlideDateTime", new, &prototype, context))
}

pub fn date_class(context: &mut Context) -> JsResult<JsObject> {
    let prototype = calendar_prototype(context);
    let new = |_: &_, args: &_, context: &mut _| {
        new(part_of(Kind::Date, host::zone().local(host::now())), args, context)
    };
    Ok(moment_class("GlideDate", new, &prototype, context))
}

pub fn time_class(context: &mut Context) -> JsResult<JsObject> {
    let prototype = calendar_prototype(context);
    let new = |_: &_, args: &_, context: &mut _| {
        new(part_of(Kind::Time, host::now().to_utc().naive_utc()), args, context)
    };
    Ok(moment_class("GlideTime", new, &prototype, context))
}

pub fn duration_class(context: &mut Context) -> JsResult<JsObject> {
    let prototype = object_with(COMMON, context);
    add_methods(&prototype, DURATION, context);
    let new = |_: &_, args: &_, context: &mut _| new(Moment::new(Kind::Duration, 0), args, context);
    Ok(moment_class("GlideDuration", new, &prototype, context))
}

fn moment_class(
    name: &str,
    new: boa_engine::native_function::NativeFunctionPointer,
    prototype: &JsObject,
    context: &Context,
) -> JsObject {
    let class = class(name, new, prototype, context);
    add_methods(&class, &[("subtract", difference)], context);
    class
}

fn calendar_prototype(context: &Context) -> JsObject {
    let prototype = object_with(COMMON, context);
    add_methods(&prototype, DATE_TIME, context);
    for (ending, is_local) in ENDINGS {
        for &(name, getter) in GETTERS {
            let get = NativeFunction::from_copy_closure(move |this, _, _| {
                Ok(getter(wall(this, zone_for(this, is_local)?)?).into())
            });
            add_function(&prototype, &format!("{name}{ending}"), get, context);
        }
        for &(name, changer) in CHANGERS {
            let change = NativeFunction::from_copy_closure(move |this, args, context| {
                let zone = zone_for(this, is_local)?;
                let before = wall(this, zone)?;
                let after = changer(before, number_argument(args, context)? as i32)
                    .ok_or_else(out_of_range)?;
                // An unchanged time in a repeated hour must not jump to its first occurrence.
                if after == before {
                    Ok(JsValue::undefined())
                } else {
                    put(this, zone.instant(after).0)
                }
            });
            add_function(&prototype, &format!("{name}{ending}"), change, context);
        }
    }
    prototype
}

/// A date alone is the same day in every zone.
fn zone_for(this: &JsValue, is_local: bool) -> JsResult<Zone> {
    Ok(if is_local && moment(this)?.kind != Kind::Date { host::zone() } else { Zone::UTC })
}

fn new(default: Moment, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    match args.first() {
        Some(given) => Moment::of(default.kind, given, Zone::UTC, context)?.into_value(context),
        None => default.into_value(context),
    }
}

fn moment(this: &JsValue) -> JsResult<Moment> {
    expected(this, "GlideDateTime")
}

fn wall(this: &JsValue, zone: Zone) -> JsResult<NaiveDateTime> {
    Ok(zone.local(moment(this)?.instant()?))
}

fn value(this: &JsValue, _: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    moment(this)?.value().map(string)
}

fn display_value(this: &JsValue, _: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    moment(this)?.display_value().map(string)
}

fn set(this: &JsValue, args: &[JsValue], zone: Zone, context: &mut Context) -> JsResult<JsValue> {
    replace_data(this, Moment::of(moment(this)?.kind, args.get_or_undefined(0), zone, context)?);
    Ok(JsValue::undefined())
}

fn set_display_value(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    set(this, args, zone_for(this, true)?, context)?;
    if moment(this)?.kind == Kind::Time {
        return shift(this, -host::zone().offset(host::now()));
    }
    Ok(JsValue::undefined())
}

fn put(this: &JsValue, millis: i64) -> JsResult<JsValue> {
    replace_data(this, Moment::new(moment(this)?.kind, millis));
    Ok(JsValue::undefined())
}

fn shift(this: &JsValue, by: Duration) -> JsResult<JsValue> {
    put(this, moment(this)?.millis()?.saturating_add(by.0))
}

fn longer(this: &JsValue, by: Duration, context: &mut Context) -> JsResult<JsValue> {
    Moment::new(Kind::Duration, moment(this)?.millis()?.saturating_add(by.0)).into_value(context)
}

/// The first argument as a length: a `GlideDuration`, a `GlideTime`, milliseconds or a field.
pub fn length(args: &[JsValue], context: &mut Context) -> JsResult<Duration> {
    Moment::of(Kind::Duration, args.get_or_undefined(0), Zone::UTC, context)?.millis().map(Duration)
}

/// A `GlideDateTime`, a `Date`, or text that is in `zone`.
pub fn instant(value: &JsValue, zone: Zone, context: &mut Context) -> JsResult<Timestamp> {
    Moment::of(Kind::DateTime, value, zone, context)?.instant()
}

fn compare(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<Ordering> {
    let own = moment(this)?;
    let other = Moment::of(own.kind, args.get_or_undefined(0), Zone::UTC, context)?;
    Ok(own.millis()?.cmp(&other.millis()?))
}

fn difference(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let from = instant(args.get_or_undefined(0), Zone::UTC, context)?;
    let to = instant(args.get_or_undefined(1), Zone::UTC, context)?;
    Moment::new(Kind::Duration, (to - from).0).into_value(context)
}

fn part_of(kind: Kind, at: NaiveDateTime) -> Moment {
    let midnight = at.date().and_time(NaiveTime::MIN);
    match kind {
        Kind::Time => Moment::new(kind, (at - midnight).num_milliseconds()),
        _ => Moment::new(kind, midnight.and_utc().timestamp_millis()),
    }
}

fn part(kind: Kind, at: NaiveDateTime, context: &mut Context) -> JsResult<JsValue> {
    part_of(kind, at).into_value(context)
}

fn add_months(at: NaiveDateTime, count: i32) -> Option<NaiveDateTime> {
    let months = Months::new(count.unsigned_abs());
    if count < 0 { at.checked_sub_months(months) } else { at.checked_add_months(months) }
}

/// Formats by the common letters of a Java date pattern.
fn by_format(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    const LETTERS: [(&str, &str); 17] = [
        ("yyyy", "%Y"),
        ("yy", "%y"),
        ("MMMM", "%B"),
        ("MMM", "%b"),
        ("MM", "%m"),
        ("M", "%-m"),
        ("dd", "%d"),
        ("d", "%-d"),
        ("EEEE", "%A"),
        ("EEE", "%a"),
        ("E", "%a"),
        ("HH", "%H"),
        ("H", "%-H"),
        ("hh", "%I"),
        ("mm", "%M"),
        ("ss", "%S"),
        ("a", "%p"),
    ];
    let at = wall(this, Zone::UTC)?;
    let pattern = text_of(args.get_or_undefined(0), context)?;
    let mut written = String::new();
    for (index, mut rest) in pattern.split('\'').enumerate() {
        let is_quoted = index % 2 == 1;
        while let Some(first) = rest.chars().next() {
            match LETTERS.iter().find(|(letters, _)| !is_quoted && rest.starts_with(letters)) {
                Some((letters, format)) => {
                    written += &at.format(format).to_string();
                    rest = &rest[letters.len()..];
                }
                None if first.is_ascii_alphabetic() && !is_quoted => {
                    return Err(host::refuse(crate::text!(
                        "getByFormat does not support the letter \"{first}\".",
                        "getByFormat unterstützt den Buchstaben „{first}“ nicht."
                    )));
                }
                None => {
                    written.push(first);
                    rest = &rest[first.len_utf8()..];
                }
            }
        }
    }
    Ok(string(written))
}
