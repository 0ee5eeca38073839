//! `GlideSchedule` and `DurationCalculator`. The parent's calendar does their arithmetic.

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsString, JsValue, Source, js_string};
use chrono::NaiveTime;
use serde::de::DeserializeOwned;

use super::glide_time::{instant, length};
use super::moment::{DAY, Kind, Moment};
use super::native::{
    Method, class, data_of, global, instance, number_argument, object_with, replace_data,
    required_data, string, text_argument, text_of, to_i64,
};
use super::time_zone;
use super::tries::with_checked_tries;
use super::unsupported::{uncatchable, unsupported};
use crate::calendar::{BusinessDays, Zone};
use crate::clock::{Duration, Timestamp};
use crate::model::Relative;
use crate::script::host::{self, refuse};
use crate::script::protocol::{CalendarName, CalendarQuery, Question, ScheduleName};
use crate::text;

/// The id of the relative duration that ships with every instance.
const TWO_BUSINESS_DAYS: (&str, &str) =
    ("3bf802c20a0a0b52008e2859cd8abcf2", "2 business days by 4pm");

const SCHEDULE: &[Method] = &[
    ("add", |this, args, context| {
        let amount = length(args.get(1..).unwrap_or_default(), context)?;
        let query = CalendarQuery::Add(date_argument(args, 0, context)?, amount);
        Moment::at(ask_calendar(&calendar_in(this, args, 2, context)?, query)?).into_value(context)
    }),
    ("duration", |this, args, context| {
        let query = CalendarQuery::Between(
            date_argument(args, 0, context)?,
            date_argument(args, 1, context)?,
        );
        let between: Duration = ask_calendar(&calendar_in(this, args, 2, context)?, query)?;
        Moment::new(Kind::Duration, between.as_millis().max(0)).into_value(context)
    }),
    ("isInSchedule", |this, args, context| {
        let query = CalendarQuery::IsOpen(date_argument(args, 0, context)?);
        ask_calendar::<bool>(&calendar_in(this, args, 1, context)?, query).map(Into::into)
    }),
    ("whenNext", |this, args, context| {
        let from = if args.is_empty() { host::now() } else { date_argument(args, 0, context)? };
        let opens: Option<Timestamp> =
            ask_calendar(&calendar_in(this, args, 1, context)?, CalendarQuery::NextOpen(from))?;
        Ok(opens.map_or(-1.0, |opens| (opens - from).as_millis() as f64).into())
    }),
    ("getName", |this, _, _| {
        Ok(string(
            ask_calendar::<Option<String>>(&calendar(this)?, CalendarQuery::Name)?
                .unwrap_or_default(),
        ))
    }),
    ("isValid", |this, _, _| {
        let name =
            host::ask::<Option<String>>(Question::Calendar(calendar(this)?, CalendarQuery::Name));
        Ok(name.is_ok_and(|name| name.is_some()).into())
    }),
    ("load", load),
    ("setTimeZone", set_zone),
];

pub const CALCULATOR: &[Method] = &[
    ("setSchedule", load),
    ("setTimeZone", set_zone),
    ("setStartDateTime", |this, args, context| set_date(this, "startDateTime", args, context)),
    ("setEndDateTime", |this, args, context| set_date(this, "endDateTime", args, context)),
    ("calcDuration", |this, args, context| {
        let start = own_date(this, "startDateTime", context)?;
        let query =
            CalendarQuery::Add(start, Duration::from_seconds(number_argument(args, context)?));
        store_result(this, start, ask_calendar(&calendar(this)?, query)?, context)?;
        Ok(true.into())
    }),
    ("calcScheduleDuration", |this, args, context| {
        let start = given_or_own_date(this, args, 0, "startDateTime", context)?;
        let end = given_or_own_date(this, args, 1, "endDateTime", context)?;
        store_result(this, start, end, context)?;
        get_property(this, "seconds", context)
    }),
    ("calcRelativeDueDate", |this, args, context| {
        let start = date_argument(args, 0, context)?;
        let days = number_argument(args.get(1..).unwrap_or_default(), context)?;
        if days < 0.0 {
            return Err(unsupported(text!(
                "calcRelativeDueDate cannot count backwards, but the days are {days}.",
                "calcRelativeDueDate kann nicht rückwärts zählen, die Tage sind aber {days}."
            )));
        }
        let at = match text_argument(args, 2, context)? {
            Some(_) => Some(time_of_day(args.get_or_undefined(2), context)?),
            None => None,
        };
        let days = u32::try_from(to_i64(days)).unwrap_or(u32::MAX);
        let query = CalendarQuery::Target(start, BusinessDays { days, at, cutoff: None });
        store_result(this, start, ask_calendar(&calendar(this)?, query)?, context)?;
        Ok(true.into())
    }),
    ("calcRelativeDuration", relative_duration),
    ("isAfter", |this, args, context| {
        let local = calendar(this)?.zone.local(date_argument(args, 0, context)?);
        Ok((local.time() > time_of_day(args.get_or_undefined(1), context)?).into())
    }),
    ("getSeconds", |this, _, context| get_property(this, "seconds", context)),
    ("getTotalSeconds", |this, _, context| get_property(this, "totalSeconds", context)),
    ("getEndDateTime", |this, _, context| get_property(this, "endDateTime", context)),
];

pub fn schedule_class(context: &Context) -> JsObject {
    let new = |_: &_, args: &[JsValue], context: &mut _| {
        let none = CalendarName { schedule: ScheduleName::None, zone: host::zone() };
        let schedule = instance("GlideSchedule", none, context)?.into();
        if !args.is_empty() {
            load(&schedule, args, context)?;
        }
        Ok(schedule)
    };
    class("GlideSchedule", new, &object_with(SCHEDULE, context), context)
}

pub fn calculator_class(context: &Context) -> JsObject {
    let new =
        |_: &_, _: &_, context: &mut _| new_calculator(ScheduleName::None, context).map(Into::into);
    class("DurationCalculator", new, &object_with(CALCULATOR, context), context)
}

/// Builds the global `calculator`, which starts now, on the schedule in force.
pub fn calculator(context: &mut Context) -> JsResult<JsObject> {
    new_calculator(ScheduleName::InForce, context)
}

/// Where a scripted relative duration has left `calculator`.
pub fn calculator_end(context: &mut Context) -> JsResult<Timestamp> {
    let end = global("calculator", context)?.get(js_string!("endDateTime"), context)?;
    if end.is_null_or_undefined() {
        return Err(refuse(text!(
            "The script of a relative duration must call calculator.calcRelativeDueDate or calculator.calcDuration, or set calculator.endDateTime.",
            "Das Skript einer relativen Dauer muss calculator.calcRelativeDueDate oder calculator.calcDuration aufrufen oder calculator.endDateTime setzen."
        )));
    }
    instant(&end, Zone::UTC, context)
}

fn new_calculator(schedule: ScheduleName, context: &mut Context) -> JsResult<JsObject> {
    let calendar = CalendarName { schedule, zone: host::zone() };
    let calculator = instance("DurationCalculator", calendar, context)?;
    let start = Moment::at(host::now()).into_value(context)?;
    calculator.set(js_string!("startDateTime"), start, true, context)?;
    Ok(calculator)
}

fn calendar(this: &JsValue) -> JsResult<CalendarName> {
    required_data(this, "GlideSchedule")
}

/// The calendar of `this`, in the zone that the argument at `index` names, if any.
fn calendar_in(
    this: &JsValue,
    args: &[JsValue],
    index: usize,
    context: &mut Context,
) -> JsResult<CalendarName> {
    let mut calendar = calendar(this)?;
    if text_argument(args, index, context)?.is_some() {
        calendar.zone = time_zone::of(args.get_or_undefined(index), context)?;
    }
    Ok(calendar)
}

/// A schedule that the config lacks is as missing as an API, so the error cannot be caught.
fn ask_calendar<T: DeserializeOwned>(calendar: &CalendarName, query: CalendarQuery) -> JsResult<T> {
    host::ask(Question::Calendar(calendar.clone(), query)).map_err(|_| uncatchable())
}

fn relative_duration(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let name = text_of(args.get_or_undefined(0), context)?;
    let name = if name == TWO_BUSINESS_DAYS.0 { TWO_BUSINESS_DAYS.1.to_owned() } else { name };
    let start = own_date(this, "startDateTime", context)?;
    let end = match host::ask(Question::Relative(name)).map_err(|_| uncatchable())? {
        Relative::Days(days) => ask_calendar(&calendar(this)?, CalendarQuery::Target(start, days))?,
        Relative::Script(source) => {
            let source = source.replace("\r\n", "\n").replace('\r', "\n");
            let source = with_checked_tries(&format!("(function (calculator) {{{source}\n}})"));
            let script = context.eval(Source::from_bytes(&source))?.to_object(context)?;
            set_property(this, "endDateTime", JsValue::undefined(), context)?;
            script.call(&JsValue::undefined(), std::slice::from_ref(this), context)?;
            own_date(this, "endDateTime", context)?
        }
    };
    store_result(this, start, end, context)?;
    Ok(true.into())
}

/// Sets the date property `name` of a calculator. An absent or empty date means now.
fn set_date(
    this: &JsValue,
    name: &str,
    args: &[JsValue],
    context: &mut Context,
) -> JsResult<JsValue> {
    let is_given = text_argument(args, 0, context)?.is_some();
    let instant = if is_given { date_argument(args, 0, context)? } else { host::now() };
    set_property(this, name, Moment::at(instant).into_value(context)?, context)
}

/// Gives `this` another schedule. An unknown or empty name fails on use, so that it never counts
/// as round the clock.
fn load(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    if text_argument(args, 2, context)?.is_some() {
        return Err(unsupported(text!(
            "A schedule cannot be loaded without one of its spans. Define a second schedule.",
            "Ein Zeitplan lässt sich nicht ohne eine seiner Spannen laden. Legen Sie einen zweiten an."
        )));
    }
    let schedule = match data_of::<CalendarName>(args.get_or_undefined(0)) {
        Some(other) => other.schedule,
        None => ScheduleName::Named(text_argument(args, 0, context)?.unwrap_or_default()),
    };
    replace_data(this, CalendarName { schedule, ..calendar_in(this, args, 1, context)? });
    Ok(JsValue::undefined())
}

fn set_zone(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    replace_data(this, calendar_in(this, args, 0, context)?);
    Ok(JsValue::undefined())
}

fn date_argument(args: &[JsValue], index: usize, context: &mut Context) -> JsResult<Timestamp> {
    instant(args.get_or_undefined(index), Zone::UTC, context)
}

fn time_of_day(value: &JsValue, context: &mut Context) -> JsResult<NaiveTime> {
    let millis = Moment::of(Kind::Time, value, Zone::UTC, context)?.millis()?;
    Ok(Timestamp::from_millis(millis.clamp(0, DAY - 1)).to_utc().time())
}

fn get_property(this: &JsValue, name: &str, context: &mut Context) -> JsResult<JsValue> {
    this.to_object(context)?.get(JsString::from(name), context)
}

fn set_property(
    this: &JsValue,
    name: &str,
    value: JsValue,
    context: &mut Context,
) -> JsResult<JsValue> {
    this.to_object(context)?.set(JsString::from(name), value, true, context)?;
    Ok(JsValue::undefined())
}

fn own_date(this: &JsValue, name: &str, context: &mut Context) -> JsResult<Timestamp> {
    instant(&get_property(this, name, context)?, Zone::UTC, context)
}

/// Reads the argument at `index`. Without one, it takes the calculator's property `name`, or else now.
fn given_or_own_date(
    this: &JsValue,
    args: &[JsValue],
    index: usize,
    name: &str,
    context: &mut Context,
) -> JsResult<Timestamp> {
    if args.get_or_undefined(index).to_boolean() {
        date_argument(args, index, context)
    } else if get_property(this, name, context)?.is_undefined() {
        Ok(host::now())
    } else {
        own_date(this, name, context)
    }
}

/// Notes a calculation's end, and the working and the whole elapsed seconds up to it.
fn store_result(
    this: &JsValue,
    start: Timestamp,
    end: Timestamp,
    context: &mut Context,
) -> JsResult<()> {
    let working: Duration = ask_calendar(&calendar(this)?, CalendarQuery::Between(start, end))?;
    set_property(this, "endDateTime", Moment::at(end).into_value(context)?, context)?;
    set_property(this, "seconds", working.as_seconds().max(0.0).into(), context)?;
    set_property(
        this,
        "totalSeconds",
        (end - start).as_seconds().max(0.0).trunc().into(),
        context,
    )?;
    Ok(())
}
