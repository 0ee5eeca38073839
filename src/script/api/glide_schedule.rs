//! `GlideSchedule` and `DurationCalculator`. The parent's calendar does their arithmetic.

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsString, JsValue, js_string};
use chrono::NaiveTime;
use serde::de::DeserializeOwned;

use super::glide_time::{instant, length};
use super::moment::{DAY, Kind, Moment};
use super::{
    Method, class, data_of, expected, failed, global, instance, number_argument, object_with,
    replace_data, string, text_argument,
};
use crate::calendar::{BusinessDays, Zone};
use crate::clock::{Duration, Timestamp};
use crate::script::protocol::{CalendarName, Question, ScheduleName, Sum};
use crate::script::worker::host::{self, refuse};
use crate::text;

const SCHEDULE: &[Method] = &[
    ("add", |this, args, context| {
        let amount = length(args.get(1..).unwrap_or_default(), context)?;
        let sum = Sum::Add(date(args, 0, context)?, amount);
        Moment::at(reckon(&calendar_in(this, args, 2, context)?, sum)?).into_value(context)
    }),
    ("duration", |this, args, context| {
        let sum = Sum::Between(date(args, 0, context)?, date(args, 1, context)?);
        let between: Duration = reckon(&calendar_in(this, args, 2, context)?, sum)?;
        Moment::new(Kind::Duration, between.0.max(0)).into_value(context)
    }),
    ("isInSchedule", |this, args, context| {
        let sum = Sum::IsOpen(date(args, 0, context)?);
        reckon::<bool>(&calendar_in(this, args, 1, context)?, sum).map(Into::into)
    }),
    ("whenNext", |this, args, context| {
        let from = if args.is_empty() { host::now() } else { date(args, 0, context)? };
        let opens: Option<Timestamp> =
            reckon(&calendar_in(this, args, 1, context)?, Sum::NextOpen(from))?;
        Ok(opens.map_or(-1.0, |opens| (opens - from).0 as f64).into())
    }),
    ("getName", |this, _, _| Ok(string(name_of(&calendar(this)?)?.unwrap_or_default()))),
    ("isValid", |this, _, _| Ok(name_of(&calendar(this)?).is_ok_and(|it| it.is_some()).into())),
    ("load", load),
    ("setTimeZone", set_zone),
];

pub const CALCULATOR: &[Method] = &[
    ("setSchedule", load),
    ("setTimeZone", set_zone),
    ("setStartDateTime", |this, args, context| {
        let start = if args.is_empty() { host::now() } else { date(args, 0, context)? };
        put(this, "startDateTime", Moment::at(start).into_value(context)?, context)
    }),
    ("calcDuration", |this, args, context| {
        let start = own_date(this, "startDateTime", context)?;
        let sum = Sum::Add(start, Duration::from_seconds(number_argument(args, context)?));
        conclude(this, start, reckon(&calendar(this)?, sum)?, context)?;
        Ok(true.into())
    }),
    ("calcScheduleDuration", |this, args, context| {
        let mut bound = |index: usize, name| match args.get(index).filter(|it| it.to_boolean()) {
            Some(_) => date(args, index, context),
            None => own_date(this, name, context),
        };
        let (start, end) = (bound(0, "startDateTime")?, bound(1, "endDateTime")?);
        conclude(this, start, end, context)?;
        get(this, "seconds", context)
    }),
    ("calcRelativeDueDate", |this, args, context| {
        let start = date(args, 0, context)?;
        let days = number_argument(args.get(1..).unwrap_or_default(), context)? as u32;
        let at =
            text_argument(args, 2, context)?.map(|_| time_of_day(&args[2], context)).transpose()?;
        let sum = Sum::Target(start, BusinessDays { days, at, cutoff: None });
        conclude(this, start, reckon(&calendar(this)?, sum)?, context)?;
        Ok(true.into())
    }),
    ("isAfter", |this, args, context| {
        let local = calendar(this)?.zone.local(date(args, 0, context)?);
        Ok((local.time() > time_of_day(args.get_or_undefined(1), context)?).into())
    }),
    ("getSeconds", |this, _, context| get(this, "seconds", context)),
    ("getTotalSeconds", |this, _, context| get(this, "totalSeconds", context)),
    ("getEndDateTime", |this, _, context| get(this, "endDateTime", context)),
];

pub fn schedule_class(context: &mut Context) -> JsResult<JsObject> {
    let new = |_: &_, args: &[JsValue], context: &mut _| {
        let none = CalendarName { schedule: ScheduleName::None, zone: host::zone() };
        let schedule = instance("GlideSchedule", none, context)?.into();
        if !args.is_empty() {
            load(&schedule, args, context)?;
        }
        Ok(schedule)
    };
    Ok(class("GlideSchedule", new, &object_with(SCHEDULE, context), context))
}

pub fn calculator_class(context: &mut Context) -> JsResult<JsObject> {
    let new =
        |_: &_, _: &_, context: &mut _| new_calculator(ScheduleName::None, context).map(Into::into);
    Ok(class("DurationCalculator", new, &object_with(CALCULATOR, context), context))
}

/// `calculator`: starts now, on the schedule in force.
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
    expected(this, "GlideSchedule")
}

/// The calendar of `this`, in the zone that the argument at `index` names, if any.
fn calendar_in(
    this: &JsValue,
    args: &[JsValue],
    index: usize,
    context: &mut Context,
) -> JsResult<CalendarName> {
    let mut calendar = calendar(this)?;
    if let Some(name) = text_argument(args, index, context)? {
        calendar.zone = Zone::parse(&name).map_err(failed)?;
    }
    Ok(calendar)
}

fn reckon<T: DeserializeOwned>(calendar: &CalendarName, sum: Sum) -> JsResult<T> {
    host::ask(Question::Calendar(calendar.clone(), sum))
}

fn name_of(calendar: &CalendarName) -> JsResult<Option<String>> {
    reckon(calendar, Sum::Name)
}

/// An unknown or empty name fails on use: it must not count as round the clock.
fn load(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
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

fn date(args: &[JsValue], index: usize, context: &mut Context) -> JsResult<Timestamp> {
    instant(args.get_or_undefined(index), Zone::UTC, context)
}

fn time_of_day(value: &JsValue, context: &mut Context) -> JsResult<NaiveTime> {
    let millis = Moment::of(Kind::Time, value, Zone::UTC, context)?.millis()?;
    Ok(Timestamp(millis.clamp(0, DAY - 1)).to_utc().time())
}

fn get(this: &JsValue, name: &str, context: &mut Context) -> JsResult<JsValue> {
    this.to_object(context)?.get(JsString::from(name), context)
}

fn put(this: &JsValue, name: &str, value: JsValue, context: &mut Context) -> JsResult<JsValue> {
    this.to_object(context)?.set(JsString::from(name), value, true, context)?;
    Ok(JsValue::undefined())
}

fn own_date(this: &JsValue, name: &str, context: &mut Context) -> JsResult<Timestamp> {
    instant(&get(this, name, context)?, Zone::UTC, context)
}

/// Notes a calculation's end, and the working and elapsed seconds up to it.
fn conclude(
    this: &JsValue,
    start: Timestamp,
    end: Timestamp,
    context: &mut Context,
) -> JsResult<()> {
    let working: Duration = reckon(&calendar(this)?, Sum::Between(start, end))?;
    put(this, "endDateTime", Moment::at(end).into_value(context)?, context)?;
    put(this, "seconds", working.as_seconds().max(0.0).into(), context)?;
    put(this, "totalSeconds", (end - start).as_seconds().max(0.0).into(), context)?;
    Ok(())
}
