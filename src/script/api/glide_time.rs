//! `GlideDateTime`, `GlideDate`, `GlideTime` and `GlideDuration`.

use std::cmp::Ordering;

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue, NativeFunction};
use chrono::{Datelike, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

use super::formats::{self, set_by_pattern};
use super::locale::ENGLISH;
use super::moment::{DAY, Kind, Moment, View, add_months, duration_text, out_of_range, utc_text};
use super::native::{
    Method, add_function, add_methods, class, data_of, number_argument, object_with, replace_data,
    string, text_argument, to_i32, to_i64,
};
use super::pattern::week_of_year;
use super::{origin, time_zone};
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::script::host::{self, refuse};
use crate::text;

const COMMON: &[Method] = &[
    ("getValue", value),
    ("toString", |this, _, _| match moment(this)? {
        time if time.kind == Kind::Time => Ok(string(utc_text(time.instant()?))),
        other => other.given_value(),
    }),
    ("toJSON", value),
    ("getDisplayValue", display_value),
    ("getDisplayValueInternal", display_value),
    ("getNumericValue", |this, _, _| Ok((moment(this)?.millis()? as f64).into())),
    ("isValid", |this, _, _| Ok(moment(this)?.is_valid().into())),
    ("getErrorMsg", |this, _, _| Ok(moment(this)?.error_message().map_or(JsValue::null(), string))),
    ("setValue", set_value),
    ("setNumericValue", |this, args, context| {
        set_millis(this, to_i64(number_argument(args, context)?))
    }),
    ("setDisplayValue", set_display_value),
    ("setDisplayValueInternal", set_display_value),
    ("compareTo", |this, args, context| Ok((compare(this, args, context)? as i32).into())),
    ("equals", |this, args, context| Ok(compare(this, args, context)?.is_eq().into())),
    ("before", |this, args, context| Ok(compare(this, args, context)?.is_lt().into())),
    ("after", |this, args, context| Ok(compare(this, args, context)?.is_gt().into())),
    ("onOrBefore", |this, args, context| Ok(compare(this, args, context)?.is_le().into())),
    ("onOrAfter", |this, args, context| Ok(compare(this, args, context)?.is_ge().into())),
    ("getByFormat", formats::get_by_format),
];

const DATE_TIME: &[Method] = &[
    ("add", |this, args, context| shift(this, length(args, context)?)),
    ("subtract", |this, args, context| match args {
        [_, _] => difference(this, args, context),
        _ => shift(this, -length(args, context)?),
    }),
    ("addSeconds", |this, args, context| {
        shift(this, Duration::from_seconds(number_argument(args, context)?))
    }),
    ("getDate", |this, _, context| part(Kind::Date, wall(this, View::Utc)?, context)),
    ("getTime", |this, _, context| part(Kind::Time, wall(this, View::Utc)?, context)),
    ("getLocalDate", |this, _, context| part(Kind::Date, wall(this, View::Local)?, context)),
    ("getLocalTime", |this, _, context| part(Kind::Time, wall(this, View::Local)?, context)),
    ("getInternalFormattedLocalTime", local_time_text),
    ("getUserFormattedLocalTime", local_time_text),
    ("hasDate", |this, _, _| Ok(moment(this)?.is_valid().into())),
    ("getTZOffset", |this, _, _| Ok((moment(this)?.offset()?.as_millis() as f64).into())),
    ("getDSTOffset", |this, _, _| Ok((daylight_saving(this)?.as_millis() as f64).into())),
    ("isDST", |this, _, _| Ok((daylight_saving(this)? != Duration::ZERO).into())),
    ("getUserTimeZone", |_, _, context| time_zone::object(host::zone(), context)),
    ("setTZ", |this, args, context| {
        let mut changed = moment(this)?;
        changed.own_zone = Some(time_zone::of(args.get_or_undefined(0), context)?);
        replace_data(this, changed);
        Ok(JsValue::undefined())
    }),
    ("setGlideDateTime", set_value),
    ("setInitialValue", set_value),
    ("setValueUTC", set_value),
    ("setDisplayValueInternalWithAlternates", set_display_value),
    ("getUTCMidnight", |this, args, context| {
        Moment::at(midnight(this, args, context)?).into_value(context)
    }),
    // ServiceNow's internal midnight is one second past it.
    ("getInternalMidnight", |this, args, context| {
        Moment::at(midnight(this, args, context)? + Duration::seconds(1)).into_value(context)
    }),
    ("getSpanTime", |this, args, context| {
        let since = moment(this)?.instant()? - midnight(this, args, context)?;
        Moment::new(Kind::Time, since.as_millis().rem_euclid(7 * DAY)).into_value(context)
    }),
];

const DURATION: &[Method] = &[
    ("getDurationValue", |this, _, _| {
        Ok(string(duration_text(Duration::millis(moment(this)?.millis()?))))
    }),
    ("getDayPart", |this, _, _| Ok(((moment(this)?.millis()? / DAY) as f64).into())),
    // Exactly half a day is rounded down.
    ("getRoundedDayPart", |this, _, _| {
        let millis = moment(this)?.millis()?;
        let rest = if (millis % DAY).abs() > DAY / 2 { millis.signum() } else { 0 };
        Ok(((millis / DAY + rest) as f64).into())
    }),
    ("add", |this, args, context| duration_plus(this, length(args, context)?, context)),
    ("subtract", |this, args, context| duration_plus(this, -length(args, context)?, context)),
];

type Getter = fn(NaiveDateTime) -> u32;
type Changer = fn(NaiveDateTime, i32) -> Option<NaiveDateTime>;

/// Each name of `GETTERS` and `CHANGERS` exists with each of these endings.
const ENDINGS: [(&str, View); 4] =
    [("", View::Local), ("LocalTime", View::Local), ("UTC", View::Utc), ("NoTZ", View::Utc)];

const GETTERS: &[(&str, Getter)] = &[
    ("getYear", |at| at.year().unsigned_abs()),
    ("getMonth", |at| at.month()),
    ("getDayOfMonth", |at| at.day()),
    ("getDayOfWeek", |at| at.weekday().number_from_monday()),
    ("getDaysInMonth", |at| at.num_days_in_month().into()),
    ("getWeekOfYear", week_of_year),
    ("getHour", |at| at.hour() % 12),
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

pub fn date_time_class(context: &Context) -> JsObject {
    let prototype = calendar_prototype(context);
    let new = |_: &_, args: &_, context: &mut _| construct(Moment::at(host::now()), args, context);
    moment_class("GlideDateTime", new, &prototype, context)
}

pub fn date_class(context: &Context) -> JsObject {
    let prototype = calendar_prototype(context);
    let new = |_: &_, args: &_, context: &mut _| {
        construct(part_of(Kind::Date, host::zone().local(host::now())), args, context)
    };
    let class = moment_class("GlideDate", new, &prototype, context);
    add_methods(&class, &[("parseDate", formats::parse_date)], context);
    class
}

pub fn time_class(context: &Context) -> JsObject {
    let prototype = calendar_prototype(context);
    let new = |_: &_, args: &_, context: &mut _| {
        construct(part_of(Kind::Time, host::now().to_utc().naive_utc()), args, context)
    };
    moment_class("GlideTime", new, &prototype, context)
}

pub fn duration_class(context: &Context) -> JsObject {
    let prototype = object_with(COMMON, context);
    add_methods(&prototype, DURATION, context);
    let new =
        |_: &_, args: &_, context: &mut _| construct(Moment::new(Kind::Duration, 0), args, context);
    moment_class("GlideDuration", new, &prototype, context)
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
    add_methods(&prototype, formats::STYLED, context);
    for (ending, view) in ENDINGS {
        for &(name, getter) in GETTERS {
            let get = NativeFunction::from_copy_closure(move |this, _, _| {
                Ok(getter(wall(this, view)?).into())
            });
            add_function(&prototype, &format!("{name}{ending}"), get, context);
        }
        for &(name, changer) in CHANGERS {
            let change = NativeFunction::from_copy_closure(move |this, args, context| {
                let before = wall(this, view)?;
                let after = changer(before, to_i32(number_argument(args, context)?))
                    .ok_or_else(out_of_range)?;
                // An unchanged time in a repeated hour must not jump to its first occurrence.
                if after != before {
                    replace_data(this, moment(this)?.with_wall(after, view));
                }
                Ok(JsValue::undefined())
            });
            add_function(&prototype, &format!("{name}{ending}"), change, context);
        }
    }
    prototype
}

fn construct(default: Moment, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let moment = match args.first() {
        Some(given) => Moment::of(default.kind, given, Zone::UTC, context)?,
        None => default,
    };
    moment.without_time_if_date().into_value(context)
}

fn moment(this: &JsValue) -> JsResult<Moment> {
    Moment::of_this(this)
}

fn wall(this: &JsValue, view: View) -> JsResult<NaiveDateTime> {
    moment(this)?.wall(view)
}

fn value(this: &JsValue, _: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    moment(this)?.given_value()
}

fn display_value(this: &JsValue, _: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    moment(this)?.display_value().map(|text| origin::local(&text))
}

fn local_time_text(this: &JsValue, _: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    Ok(string(wall(this, View::Local)?.format("%H:%M:%S").to_string()))
}

fn daylight_saving(this: &JsValue) -> JsResult<Duration> {
    let moment = moment(this)?;
    Ok(moment.zone().daylight_saving(moment.instant()?))
}

/// The start in UTC of the weekday that the argument names, in the same week. Monday is 1.
fn midnight(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<Timestamp> {
    let weekday = to_i64(number_argument(args, context)?);
    if !(1..=7).contains(&weekday) {
        return Err(refuse(text!(
            "A day of the week is 1 for Monday to 7 for Sunday, not {weekday}.",
            "Ein Wochentag ist 1 für Montag bis 7 für Sonntag, nicht {weekday}."
        )));
    }
    let at = wall(this, View::Utc)?;
    let ahead = Duration::days(weekday - i64::from(at.weekday().number_from_monday()));
    Ok(Timestamp::from(at.date().and_time(NaiveTime::MIN).and_utc()) + ahead)
}

/// Sets `this` from the first argument. A second argument is the pattern to read it by.
fn set(this: &JsValue, args: &[JsValue], view: View, context: &mut Context) -> JsResult<JsValue> {
    if let Some(pattern) = text_argument(args, 1, context)? {
        return set_by_pattern(this, args, &pattern, &ENGLISH, view, context);
    }
    let old = moment(this)?;
    let zone = if view == View::Local { old.zone() } else { Zone::UTC };
    let mut new =
        Moment::of(old.kind, args.get_or_undefined(0), zone, context)?.without_time_if_date();
    new.own_zone = old.own_zone;
    if new.kind == Kind::Time && new.is_valid() {
        new = new.with_wall(new.wall(View::Utc)?, view);
    }
    replace_data(this, new);
    Ok(JsValue::undefined())
}

fn set_value(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    set(this, args, View::Utc, context)
}

fn set_display_value(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    set(this, args, View::Local, context)
}

fn set_millis(this: &JsValue, millis: i64) -> JsResult<JsValue> {
    replace_data(this, moment(this)?.with_millis(millis));
    Ok(JsValue::undefined())
}

fn shift(this: &JsValue, by: Duration) -> JsResult<JsValue> {
    set_millis(this, moment(this)?.millis()?.saturating_add(by.as_millis()))
}

fn duration_plus(this: &JsValue, by: Duration, context: &mut Context) -> JsResult<JsValue> {
    Moment::new(Kind::Duration, moment(this)?.millis()?.saturating_add(by.as_millis()))
        .into_value(context)
}

/// Reads the first argument as a length: a `GlideDuration`, a `GlideTime`, milliseconds or a field.
pub fn length(args: &[JsValue], context: &mut Context) -> JsResult<Duration> {
    Moment::of(Kind::Duration, args.get_or_undefined(0), Zone::UTC, context)?
        .millis()
        .map(Duration::millis)
}

/// Reads the instant of a `GlideDateTime`, a `Date`, or text that is in `zone`.
pub fn instant(value: &JsValue, zone: Zone, context: &mut Context) -> JsResult<Timestamp> {
    Moment::of(Kind::DateTime, value, zone, context)?.instant()
}

/// A moment keeps its kind. Anything else is read as `kind`.
fn as_given(kind: Kind, value: &JsValue, context: &mut Context) -> JsResult<Moment> {
    match data_of(value) {
        Some(moment) => Ok(moment),
        None => Moment::of(kind, value, Zone::UTC, context),
    }
}

fn compare(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<Ordering> {
    let own = moment(this)?;
    let other = as_given(own.kind, args.get_or_undefined(0), context)?;
    Ok(Duration::ZERO.cmp(&own.until(&other)?))
}

fn difference(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let mut argument = |index| -> JsResult<Moment> {
        let moment = as_given(Kind::DateTime, args.get_or_undefined(index), context)?;
        // This refuses a date outside the calendar's years.
        moment.instant()?;
        Ok(moment)
    };
    let from = argument(0)?;
    let to = argument(1)?;
    let length = from.until(&to)?;
    Moment::new(Kind::Duration, length.as_millis()).into_value(context)
}

/// Takes the time of day or the date out of `at`, whichever `kind` is.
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
