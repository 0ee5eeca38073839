//! `gs.daysAgoStart`, `gs.endOfThisMonth` and their kin. Each counts in the zone in force, and
//! gives its instant as text in UTC.

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue, NativeFunction};
use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Timelike, Weekday};

use super::moment::{Kind, Moment, View, add_months, local_text, out_of_range, utc_text};
use super::native::{
    Method, add_function, add_methods, data_of, number_argument, string, text_of, to_i32,
};
use super::origin;
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::script::host;

#[derive(Clone, Copy)]
enum Unit {
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

#[derive(Clone, Copy)]
enum Edge {
    Start,
    End,
}

#[derive(Clone, Copy)]
enum Function {
    /// The same time, as many units ago as the argument says.
    Ago(Unit),
    /// An edge of the period that lies so many units back, or as many as the argument says.
    Edge(Unit, Edge, Option<i32>),
    /// Whether the argument lies on the first or last day of its period.
    IsAtEdge(Unit, Edge),
}

const OTHERS: &[Method] = &[
    ("yesterday", |_, _, _| Ok(origin::utc(&utc_text(ago(Unit::Day, 1.0)?)))),
    ("lastWeek", |_, _, _| Ok(origin::utc(&utc_text(ago(Unit::Week, 1.0)?)))),
    ("daysAgoLocal", |_, args, context| {
        let back = to_i32(number_argument(args, context)?);
        Ok(origin::local(&local_text(edge(Unit::Day, Edge::Start, back)?)))
    }),
    ("dateGenerate", |_, args, context| {
        let time = match text_of(args.get_or_undefined(1), context)?.as_str() {
            "start" => "00:00:00".to_owned(),
            "end" => "23:59:59".to_owned(),
            time => time.to_owned(),
        };
        let local = string(format!("{} {time}", text_of(args.get_or_undefined(0), context)?));
        Moment::of(Kind::DateTime, &local, host::zone(), context)?.given_value()
    }),
];

/// Lists the functions whose names follow a scheme, each with what it computes.
fn functions() -> Vec<(String, Function)> {
    use Unit::{Day, Hour, Minute, Month, Quarter, Week, Year};
    let mut all = Vec::new();
    let counted = [
        ("minutes", Minute),
        ("hours", Hour),
        ("days", Day),
        ("months", Month),
        ("quarters", Quarter),
        ("years", Year),
    ];
    for (name, unit) in counted {
        all.push((format!("{name}Ago"), Function::Ago(unit)));
        all.push((format!("{name}AgoStart"), Function::Edge(unit, Edge::Start, None)));
        all.push((format!("{name}AgoEnd"), Function::Edge(unit, Edge::End, None)));
    }
    for (side, day, edge) in [("beginning", "First", Edge::Start), ("end", "Last", Edge::End)] {
        for (name, back) in [("Yesterday", 1), ("Today", 0), ("Tomorrow", -1)] {
            all.push((format!("{side}Of{name}"), Function::Edge(Day, edge, Some(back))));
        }
        for (name, unit) in [("Week", Week), ("Month", Month), ("Quarter", Quarter), ("Year", Year)]
        {
            all.push((format!("is{day}DayOf{name}"), Function::IsAtEdge(unit, edge)));
            for (which, back) in [("Last", 1), ("This", 0), ("Next", -1)] {
                all.push((
                    format!("{side}Of{which}{name}"),
                    Function::Edge(unit, edge, Some(back)),
                ));
            }
        }
    }
    all
}

pub fn add_to(gs: &JsObject, context: &Context) {
    add_methods(gs, OTHERS, context);
    for (name, function) in functions() {
        let call = move |_: &_, args: &_, context: &mut _| function.call(args, context);
        add_function(gs, &name, NativeFunction::from_copy_closure(call), context);
    }
}

impl Function {
    fn call(self, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
        let instant = match self {
            Self::Ago(unit) => ago(unit, number_argument(args, context)?)?,
            Self::Edge(unit, side, Some(back)) => edge(unit, side, back)?,
            Self::Edge(unit, side, None) => {
                edge(unit, side, to_i32(number_argument(args, context)?))?
            }
            Self::IsAtEdge(unit, side) => {
                let day = day_of(args.get_or_undefined(0), context)?;
                let first = if matches!(side, Edge::End) { day + TimeDelta::days(1) } else { day };
                return Ok((first_day(unit, first, 0) == Some(first)).into());
            }
        };
        Moment::at(instant).given_value()
    }
}

impl Unit {
    /// The unit's fixed length. Those that are counted in months have none.
    fn length(self) -> Option<Duration> {
        match self {
            Self::Minute => Some(Duration::minutes(1)),
            Self::Hour => Some(Duration::hours(1)),
            Self::Day => Some(Duration::days(1)),
            Self::Week => Some(Duration::days(7)),
            Self::Month | Self::Quarter | Self::Year => None,
        }
    }

    fn months(self) -> i32 {
        match self {
            Self::Quarter => 3,
            Self::Year => 12,
            _ => 1,
        }
    }
}

fn ago(unit: Unit, count: f64) -> JsResult<Timestamp> {
    if let Some(length) = unit.length() {
        return Ok(host::now() - Duration::from_seconds(length.as_seconds() * count));
    }
    let months = to_i32(-count).saturating_mul(unit.months());
    let then = add_months(host::zone().local(host::now()), months).ok_or_else(out_of_range)?;
    Ok(host::zone().instant(then))
}

/// The start or end of the period that lies `back` periods ago. A period ends one second before
/// the next starts.
fn edge(unit: Unit, side: Edge, back: i32) -> JsResult<Timestamp> {
    let ahead = back.saturating_neg();
    let instant = match side {
        Edge::Start => start(unit, ahead),
        Edge::End => start(unit, ahead.saturating_add(1)).map(|next| next - Duration::seconds(1)),
    };
    Moment::at(instant.ok_or_else(out_of_range)?).instant()
}

/// The start of the period that lies `ahead` periods after the present one.
fn start(unit: Unit, ahead: i32) -> Option<Timestamp> {
    let now = host::zone().local(host::now());
    if !matches!(unit, Unit::Minute | Unit::Hour) {
        let day = first_day(unit, now.date(), ahead)?;
        return Some(host::zone().instant(day.and_time(NaiveTime::MIN)));
    }
    // Elapsed time keeps the two halves of a repeated hour apart.
    let length = unit.length()?.as_millis();
    let millis = now.num_seconds_from_midnight() * 1000 + now.nanosecond() / 1_000_000;
    Some(host::now() + Duration::millis(i64::from(ahead) * length - i64::from(millis) % length))
}

fn first_day(unit: Unit, day: NaiveDate, ahead: i32) -> Option<NaiveDate> {
    match unit {
        Unit::Minute | Unit::Hour | Unit::Day => {
            day.checked_add_signed(TimeDelta::days(ahead.into()))
        }
        Unit::Week => {
            day.week(Weekday::Mon).first_day().checked_add_signed(TimeDelta::weeks(ahead.into()))
        }
        Unit::Month | Unit::Quarter | Unit::Year => {
            let into_period = day.month0().cast_signed() % unit.months();
            let months = ahead.checked_mul(unit.months())?.checked_sub(into_period)?;
            add_months(day.with_day(1)?.and_time(NaiveTime::MIN), months).map(|first| first.date())
        }
    }
}

/// The local date of an instant. A date alone is the same in every zone.
fn day_of(value: &JsValue, context: &mut Context) -> JsResult<NaiveDate> {
    let moment = match (data_of::<Moment>(value), value.as_string()) {
        (Some(moment), _) => moment,
        (_, Some(text)) => Moment::of_field(&text.to_std_string_lossy()),
        _ => Moment::of(Kind::DateTime, value, Zone::UTC, context)?,
    };
    Ok(moment.wall(View::Local)?.date())
}
