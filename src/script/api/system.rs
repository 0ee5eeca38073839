//! `workflow`, `activity`, `gs` and their smaller relatives.

use boa_engine::{Context, JsArgs, JsObject, JsResult, JsValue, NativeFunction};
use serde_json::Value;

use super::glide_time::instant;
use super::moment::{Moment, duration_text, local_text, utc_text};
use super::native::{
    Method, add_accessor, add_methods, object_with, string, text_argument, text_of, to_js_error,
};
use super::unsupported::refuse_members;
use super::{origin, periods, time_zone};
use crate::calendar::Zone;
use crate::model::{LogLevel, limits};
use crate::script::host::{self, DateOrigin, LazyObject, State};
use crate::script::protocol::Question;

pub const LOGGING: &[Method] = &[
    ("debug", |_, args, context| log(LogLevel::Debug, args, context)),
    ("info", |_, args, context| log(LogLevel::Info, args, context)),
    ("log", |_, args, context| log(LogLevel::Info, args, context)),
    ("warn", |_, args, context| log(LogLevel::Warn, args, context)),
    ("error", |_, args, context| log(LogLevel::Error, args, context)),
];

pub const GS: &[Method] = &[
    ("print", |_, args, context| log(LogLevel::Info, args, context)),
    ("addInfoMessage", |_, args, context| log(LogLevel::Info, args, context)),
    ("addErrorMessage", |_, args, context| log(LogLevel::Error, args, context)),
    ("logWarning", |_, args, context| log(LogLevel::Warn, args, context)),
    ("logError", |_, args, context| log(LogLevel::Error, args, context)),
    ("getProperty", |_, args, context| {
        let name = text_of(args.get_or_undefined(0), context)?;
        let value: Option<String> = host::ask(Question::Property(name))?;
        Ok(value.map(string).or_else(|| args.get(1).cloned()).unwrap_or_else(JsValue::null))
    }),
    ("dateDiff", date_diff),
    ("now", |_, _, _| Ok(string(host::zone().local(host::now()).date().to_string()))),
    ("nowDateTime", |_, _, _| Ok(origin::local(&local_text(host::now())))),
    ("nowNoTZ", |_, _, _| Ok(origin::utc(&utc_text(host::now())))),
    ("nowGlideDateTime", |_, _, context| Moment::at(host::now()).into_value(context)),
    ("getDateFormat", |_, _, _| Ok(string("yyyy-MM-dd"))),
    ("getTimeFormat", |_, _, _| Ok(string("HH:mm:ss"))),
    ("getDateTimeFormat", |_, _, _| Ok(string("yyyy-MM-dd HH:mm:ss"))),
    ("getTimeZoneName", |_, _, _| Ok(string(host::zone().name()))),
    ("getSession", time_zone::session),
    ("isInteractive", |_, _, _| Ok(false.into())),
    ("nil", |_, args, context| Ok(text_argument(args, 0, context)?.is_none().into())),
    // Scripts run as the system user, who has every role.
    ("hasRole", |_, _, _| Ok(true.into())),
    ("getUserName", |_, _, _| Ok(string(crate::model::SYSTEM))),
    // What scripts include this way, `DurationCalculator`, is there already.
    ("include", |_, _, _| Ok(true.into())),
];

pub const JS_UTIL: &[Method] = &[
    ("nil", |_, args, context| Ok(text_argument(args, 0, context)?.is_none().into())),
    ("has", |_, args, _| Ok((!args.get_or_undefined(0).is_null_or_undefined()).into())),
    ("doesNotHave", |_, args, _| Ok(args.get_or_undefined(0).is_null_or_undefined().into())),
    ("toBoolean", |_, args, context| {
        let value = args.get_or_undefined(0);
        let is_true =
            if value.is_number() { value.to_boolean() } else { text_of(value, context)? == "true" };
        Ok(is_true.into())
    }),
    ("notNil", |_, args, context| Ok(text_argument(args, 0, context)?.is_some().into())),
];

pub fn gs(context: &mut Context) -> JsResult<JsObject> {
    let gs = object_with(GS, context);
    add_methods(&gs, LOGGING, context);
    periods::add_to(&gs, context);
    refuse_members(&gs, "gs", &["action"], context)?;
    Ok(gs)
}

/// Implements `gs.dateDiff`, which reads text as local time. A field keeps its own instant, though,
/// and so does text in UTC that stands beside a field.
fn date_diff(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let ends = [args.get_or_undefined(0), args.get_or_undefined(1)];
    let is_field = |end| matches!(origin::of(end), Some(DateOrigin::Field(_) | DateOrigin::Day(_)));
    let has_field = ends.into_iter().any(is_field);
    let [from, to] = ends.map(|end| {
        let is_utc = has_field && matches!(origin::of(end), Some(DateOrigin::Utc));
        // A `GlideDate` as text is a day, and has no zone.
        let is_utc = is_utc && text_of(end, context)?.contains(':');
        instant(end, if is_utc { Zone::UTC } else { host::zone() }, context)
    });
    let between = to? - from?;
    let in_seconds = args.get_or_undefined(2).to_boolean();
    Ok(string(if in_seconds {
        (between.as_millis() / 1000).to_string()
    } else {
        duration_text(between)
    }))
}

pub fn console(context: &Context) -> JsObject {
    let log: Method = ("log", |_, args, context| {
        let parts = args.iter().map(|part| text_of(part, context)).collect::<JsResult<Vec<_>>>()?;
        host::log(LogLevel::Info, &parts.join(" "));
        Ok(JsValue::undefined())
    });
    let console = object_with(LOGGING, context);
    add_methods(&console, &[log], context);
    console
}

pub fn js_util(context: &Context) -> JsObject {
    object_with(JS_UTIL, context)
}

pub fn workflow(context: &mut Context) -> JsResult<JsObject> {
    let workflow = object_with(LOGGING, context);
    add_data(&workflow, "scratchpad", |state| &mut state.scratchpad, context);
    add_data(&workflow, "inputs", |state| &mut state.inputs, context);
    add_data(&workflow, "variables", |state| &mut state.inputs, context);
    refuse_members(&workflow, "workflow", &["activity", "context"], context)?;
    Ok(workflow)
}

pub fn activity(context: &mut Context) -> JsResult<JsObject> {
    let activity = object_with(&[], context);
    let get = NativeFunction::from_fn_ptr(|_, _, _| {
        let result = host::with(|state| state.result.clone().or_else(|| state.previous.clone()));
        Ok(string(result.unwrap_or_default()))
    });
    let set = NativeFunction::from_fn_ptr(|_, args, context| {
        let result = text_argument(args, 0, context)?;
        let size = result.as_ref().map_or(0, String::len);
        limits::check("activity.result", size, limits::NAME).map_err(to_js_error)?;
        host::with(|state| state.result = result);
        Ok(JsValue::undefined())
    });
    add_accessor(&activity, "result", get, set, context);
    let of_an_instance = &["activity", "context", "scratchpad", "vars", "workflow_version"];
    refuse_members(&activity, "activity", of_an_instance, context)?;
    Ok(activity)
}

/// Adds a property for the scratchpad or the inputs, which become an object when first read.
fn add_data(
    object: &JsObject,
    name: &str,
    pick: fn(&mut State) -> &mut LazyObject,
    context: &Context,
) {
    let get = NativeFunction::from_copy_closure(move |_, _, context| {
        if let Some(object) = host::with(|state| pick(state).object.clone()) {
            return Ok(object);
        }
        let fields = Value::Object(host::with(|state| pick(state).fields.0.clone()));
        let object = JsValue::from_json(&fields, context)?;
        host::with(|state| pick(state).object = Some(object.clone()));
        Ok(object)
    });
    let set = NativeFunction::from_copy_closure(move |_, args, _| {
        host::with(|state| pick(state).object = args.first().cloned());
        Ok(JsValue::undefined())
    });
    add_accessor(object, name, get, set, context);
}

/// Logs the first argument. Further arguments fill `{0}` to `{4}` in it.
fn log(level: LogLevel, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let mut message = text_of(args.get_or_undefined(0), context)?;
    for (index, argument) in args.iter().skip(1).take(5).enumerate() {
        let filling = host::shortened(&text_of(argument, context)?);
        message = host::shortened(&message).replace(&format!("{{{index}}}"), &filling);
    }
    host::log(level, &message);
    Ok(JsValue::undefined())
}
