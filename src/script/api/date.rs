//! `Date`, on a clock that stands still, in the zone in force.
//!
//! boa turns local time into UTC with the offset of the wrong instant, which is an hour off near a
//! change of the clocks. So whatever starts from local time is done in UTC and then converted here.

use boa_engine::object::builtins::{JsDate, JsProxy};
use boa_engine::value::PreferredType;
use boa_engine::{
    Context, JsArgs, JsObject, JsResult, JsString, JsValue, NativeFunction, js_string,
};
use chrono::DateTime;

use super::date_text::{self, DateError};
use super::moment::Moment;
use super::native::{
    Method, add_function, add_hidden, add_methods, data_of, string, text_of, to_i32, to_i64,
};
use super::no_intl::refuse_locale;
use super::origin;
use super::unsupported::unsupported;
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::script::host::{self, DateOrigin, refuse};
use crate::text;

const SETTERS: [&str; 7] =
    ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];

const FORMATTERS: &[Method] = &[
    ("toString", |this, _, context| format(this, "%a %b %d %Y %H:%M:%S GMT%z", context)),
    ("toTimeString", |this, _, context| format(this, "%H:%M:%S GMT%z", context)),
];

const LOCALE_FORMATS: [(&str, &str); 3] = [
    ("toLocaleString", "%Y-%m-%d %H:%M:%S"),
    ("toLocaleDateString", "%Y-%m-%d"),
    ("toLocaleTimeString", "%H:%M:%S"),
];

pub fn class(context: &mut Context) -> JsResult<JsObject> {
    let built_in = context.intrinsics().constructors().date().clone();
    let class = built_in.constructor();
    let prototype = built_in.prototype();
    for unit in SETTERS {
        let in_utc =
            prototype.get(JsString::from(format!("setUTC{unit}")), context)?.to_object(context)?;
        let setter = NativeFunction::from_copy_closure_with_captures(set_local, in_utc);
        add_function(&prototype, &format!("set{unit}"), setter, context);
    }
    add_methods(&prototype, FORMATTERS, context);
    for (name, pattern) in LOCALE_FORMATS {
        let write = NativeFunction::from_copy_closure(move |this, args, context| {
            refuse_locale(name, args)?;
            format(this, pattern, context)
        });
        add_function(&prototype, name, write, context);
    }
    let parse: Method =
        ("parse", |_, args, context| Ok(parse(args.get_or_undefined(0), context)?.into()));
    add_methods(&class, &[parse], context);
    let class = JsProxy::builder(class)
        .construct(construct)
        .apply(|_, _, context| Ok(JsValue::from(JsDate::new(context)).to_string(context)?.into()));
    let class = JsObject::from(class.build(context)?);
    add_hidden(&prototype, "constructor", class.clone());
    Ok(class)
}

/// How many milliseconds the zone in force is ahead of UTC at the instant `millis`.
pub fn offset(millis: f64) -> f64 {
    host::zone().offset(nearest_known_instant(millis)).as_millis() as f64
}

/// A `Date` reaches further than the calendar. Beyond its years, the offset at their edge applies.
fn nearest_known_instant(millis: f64) -> Timestamp {
    Timestamp::from_millis(to_i64(millis)).clamp(Timestamp::MIN, Timestamp::MAX)
}

/// Turns a local time, given in milliseconds as if it were UTC, into its instant.
fn from_wall(wall: f64) -> f64 {
    let known = nearest_known_instant(wall);
    wall + (host::zone().instant(known.to_utc().naive_utc()) - known).as_millis() as f64
}

/// The trap for `new Date(...)`. It gets the built-in class, the arguments and `new.target`.
fn construct(_: &JsValue, trap: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let list = trap.get_or_undefined(1).to_object(context)?;
    let count = list.get(js_string!("length"), context)?.to_u32(context)?;
    let args = (0..count).map(|index| list.get(index, context)).collect::<JsResult<Vec<_>>>()?;
    let args = match args.as_slice() {
        [] => args,
        [only] => vec![time_of(only, context)?],
        parts => vec![from_wall(JsDate::utc(parts, context)?.to_number(context)?).into()],
    };
    let class = trap.get_or_undefined(0).to_object(context)?;
    class.construct(&args, trap.get_or_undefined(2).as_object().as_ref(), context).map(Into::into)
}

/// Converts the only argument of `new Date` into one that the built-in class reads rightly.
fn time_of(value: &JsValue, context: &mut Context) -> JsResult<JsValue> {
    if let Some(moment) = data_of::<Moment>(value) {
        return Ok((moment.millis()? as f64).into());
    }
    if value.as_object().is_some_and(|object| JsDate::from_object(object).is_ok()) {
        return Ok(value.clone());
    }
    let plain = value.to_primitive(context, PreferredType::Default)?;
    if plain.is_string() { Ok(parse(&plain, context)?.into()) } else { Ok(plain) }
}

fn set_local(
    this: &JsValue,
    args: &[JsValue],
    in_utc: &JsObject,
    context: &mut Context,
) -> JsResult<JsValue> {
    let date = JsDate::from_object(this.to_object(context)?)?;
    let before = date.get_time(context)?.to_number(context)?;
    let scratch = JsDate::new(context);
    scratch.set_time(before + offset(before), context)?;
    let wall = in_utc.call(&scratch.into(), args, context)?.to_number(context)?;
    date.set_time(from_wall(wall), context)
}

fn parse(value: &JsValue, context: &mut Context) -> JsResult<f64> {
    // `new Date(current.due)` must be the field's instant, whatever its text would mean.
    if let Some(DateOrigin::Field(instant) | DateOrigin::Day(instant)) = origin::of(value) {
        return Ok(instant.as_millis() as f64);
    }
    let text = text_of(value, context)?;
    let text = text.trim();
    if let Some(reason) = origin::ambiguity(text) {
        return Err(refuse(reason));
    }
    let standard = JsDate::parse(string(text), context)?.to_number(context)?;
    // By the standard, a date alone is in UTC.
    if text.len() <= 10 && !standard.is_nan() {
        return Ok(standard);
    }
    match date_text::read(text) {
        Ok(DateInput::Exact(instant)) => Ok(instant.as_millis() as f64),
        Ok(DateInput::Local(local)) => Ok(from_wall(local.and_utc().timestamp_millis() as f64)),
        Err(DateError::Unreadable) => Ok(standard),
        Err(DateError::NoYear) => Err(unsupported(text!(
            "The date \"{}\" has no year. Write it like 2027-03-01 16:00.",
            "Dem Datum „{}“ fehlt das Jahr. Schreiben Sie etwa 2027-03-01 16:00.",
            text::excerpt(text)
        ))),
    }
}

fn format(this: &JsValue, format: &str, context: &mut Context) -> JsResult<JsValue> {
    let millis =
        JsDate::from_object(this.to_object(context)?)?.get_time(context)?.to_number(context)?;
    let zone = chrono::FixedOffset::east_opt(to_i32(offset(millis) / 1000.0));
    let instant = DateTime::from_timestamp_millis(to_i64(millis));
    Ok(match (instant, zone) {
        (Some(instant), Some(zone)) if millis.is_finite() => {
            string(instant.with_timezone(&zone).format(format).to_string())
        }
        _ => string("Invalid Date"),
    })
}
