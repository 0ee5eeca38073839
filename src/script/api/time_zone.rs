//! Time zones as scripts name them, and the session that has one.

use boa_engine::{Context, JsObject, JsResult, JsValue};

use super::native::{
    Method, add_methods, class, data_of, instance, object_with, required_data, string, text_of,
};
use super::unsupported::unsupported;
use crate::calendar::Zone;
use crate::script::host;

const TIME_ZONE: &[Method] = &[("getID", id), ("toString", id)];

const SESSION: &[Method] = &[
    ("getTimeZone", |_, _, context| object(host::zone(), context)),
    ("getTimeZoneName", |_, _, _| Ok(string(host::zone().name()))),
    ("isInteractive", |_, _, _| Ok(false.into())),
];

pub fn session_class(context: &Context) -> JsObject {
    let class = class("GlideSession", session, &object_with(SESSION, context), context);
    add_methods(&class, &[("get", session)], context);
    class
}

pub fn session(_: &JsValue, _: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    instance("GlideSession", (), context).map(Into::into)
}

/// Stands for `java.util.TimeZone`, under a name that no script has taken.
pub fn zone_class(context: &Context) -> JsObject {
    let new = |_: &_, _: &_, context: &mut _| object(host::zone(), context);
    class("$TimeZone", new, &object_with(TIME_ZONE, context), context)
}

pub fn object(zone: Zone, context: &mut Context) -> JsResult<JsValue> {
    instance("$TimeZone", zone, context).map(Into::into)
}

/// Reads a zone from an object that [`object`] made, or from its name.
pub fn of(value: &JsValue, context: &mut Context) -> JsResult<Zone> {
    match data_of(value) {
        Some(zone) => Ok(zone),
        None => {
            Zone::of_java(&text_of(value, context)?).map_err(|error| unsupported(error.message))
        }
    }
}

fn id(this: &JsValue, _: &[JsValue], _: &mut Context) -> JsResult<JsValue> {
    Ok(string(required_data::<Zone>(this, "TimeZone")?.name()))
}
