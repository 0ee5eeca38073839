//! The methods of dates and times that take a pattern, or a style and a language.

use boa_engine::{Context, JsArgs, JsResult, JsValue};

use super::locale::{self, ENGLISH, Locale};
use super::moment::{Kind, Moment, View};
use super::native::{Method, replace_data, string, text_argument, text_of};
use super::pattern::{Offset, Pattern};
use super::unsupported::unsupported;
use crate::calendar::{DateInput, Zone};
use crate::clock::Timestamp;
use crate::script::host::{self, refuse};
use crate::text;
use crate::text::{Text, excerpt};

pub const STYLED: &[Method] = &[
    ("getDisplayValueLang", get_styled),
    ("getDisplayValueEx", get_styled),
    ("setDisplayValueLang", set_styled),
    ("setDisplayValueEx", set_styled),
];

pub fn get_by_format(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let moment = Moment::of_this(this)?;
    let pattern = Pattern::new(&text_of(args.get_or_undefined(0), context)?, &ENGLISH);
    pattern.write(moment.wall(View::Utc)?, &Offset::of(Zone::UTC, moment.instant()?)).map(string)
}

/// Reads the first argument by `pattern`. Text that does not fit throws, and makes `this` invalid.
pub fn set_by_pattern(
    this: &JsValue,
    args: &[JsValue],
    pattern: &str,
    locale: &'static Locale,
    view: View,
    context: &mut Context,
) -> JsResult<JsValue> {
    let moment = Moment::of_this(this)?;
    let text = text_of(args.get_or_undefined(0), context)?;
    let changed = match Pattern::new(pattern, locale).read(&text, moment.zone())? {
        Some(DateInput::Local(wall)) => moment.with_wall(wall, view),
        Some(DateInput::Exact(instant)) => moment.with_millis(instant.as_millis()),
        None => moment.unreadable(&text, pattern_mismatch(&text, pattern)),
    };
    replace_data(this, changed.clone().without_time_if_date());
    changed.millis().map(|_| JsValue::undefined())
}

/// Implements `GlideDate.parseDate(text, language, country)`, which tries each style of the locale.
pub fn parse_date(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let text = text_of(args.get_or_undefined(0), context)?;
    let tag = [text_argument(args, 1, context)?, text_argument(args, 2, context)?];
    let locale = locale::of_tag(&tag.into_iter().flatten().collect::<Vec<_>>().join("-"))?;
    for pattern in locale.dates.into_iter().chain(["d MMM y"]) {
        if let Some(date) = Pattern::new(pattern, locale).read(&text, Zone::UTC)? {
            return Moment::new(Kind::Date, date.in_zone(Zone::UTC).as_millis())
                .into_value(context);
        }
    }
    Err(refuse(pattern_mismatch(&text, locale.dates[0])))
}

fn get_styled(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let moment = Moment::of_this(this)?;
    let (pattern, locale) = style(moment.kind, args, context)?;
    let at: Timestamp = if moment.kind == Kind::Time { host::now() } else { moment.instant()? };
    let offset = Offset::of(moment.zone(), at);
    Pattern::new(&pattern, locale).write(moment.wall(View::Local)?, &offset).map(string)
}

fn set_styled(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let kind = Moment::of_this(this)?.kind;
    let (pattern, locale) = style(kind, args.get(1..).unwrap_or_default(), context)?;
    set_by_pattern(this, args, &pattern, locale, View::Local, context)
}

/// The pattern for the arguments `style` and `language`. An unknown style is `medium`.
fn style(
    kind: Kind,
    args: &[JsValue],
    context: &mut Context,
) -> JsResult<(String, &'static Locale)> {
    let name = text_argument(args, 0, context)?.unwrap_or_default().to_lowercase();
    let index =
        ["short", "medium", "long", "full"].iter().position(|style| *style == name).unwrap_or(1);
    let locale = locale::of_tag(text_argument(args, 1, context)?.as_deref().unwrap_or("en"))?;
    let pattern = match (kind, locale.times.get(index)) {
        (Kind::Date, _) => locale.dates[index].to_owned(),
        (Kind::Time, Some(time)) => (*time).to_owned(),
        (Kind::Time, None) => {
            return Err(unsupported(text!(
                "The style \"full\" is not supported for a time. Use short, medium or long.",
                "Der Stil „full“ wird für eine Uhrzeit nicht unterstützt. Möglich sind short, medium und long."
            )));
        }
        _ => format!("{} HH:mm:ss", locale.dates[index]),
    };
    Ok((pattern, locale))
}

fn pattern_mismatch(text: &str, pattern: &str) -> Text {
    text!(
        "\"{}\" is no date of the pattern {}.",
        "„{}“ ist kein Datum nach dem Muster {}.",
        excerpt(text),
        excerpt(pattern)
    )
}
