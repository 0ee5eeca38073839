//! Errors that a script cannot catch.
//!
//! A `catch` that was written for an instance expects the instance's failures. If it also took an
//! API that is missing here, the script would go on without its work and give a wrong answer.

use boa_engine::error::{EngineError, PanicError};
use boa_engine::object::builtins::JsProxy;
use boa_engine::{Context, JsArgs, JsError, JsNativeErrorKind, JsObject, JsResult, JsValue};

use super::native::{Native, data_of};
use crate::script::host;
use crate::text;
use crate::text::Text;

/// The error for a missing API, once a script has tried to catch it.
struct CaughtMissingApi(JsError);

/// An error for something that ServiceNow or Node can do, and waitdeck cannot.
pub fn unsupported(message: Text) -> JsError {
    host::refuse(message);
    uncatchable()
}

/// Ends the script with the last refusal as its fault. boa runs no `catch` for an engine's error.
pub fn uncatchable() -> JsError {
    EngineError::from(PanicError::new("The script was stopped.")).into()
}

/// Stops the script if what it threw says that a name, function or class does not exist.
pub fn stop_if_missing(thrown: &JsValue, context: &mut Context) -> JsResult<()> {
    let error = JsError::from_opaque(thrown.clone());
    let is_missing = error.try_native(context).is_ok_and(|native| match native.kind() {
        JsNativeErrorKind::Reference => native.message().ends_with(" is not defined"),
        JsNativeErrorKind::Type => is_failed_call(native.message()),
        _ => false,
    });
    if !is_missing {
        return Ok(());
    }
    if caught_missing_api(context).is_none() {
        context.insert_data(CaughtMissingApi(error));
    }
    Err(uncatchable())
}

/// Whether this is boa's message for calling what is no function or class.
pub fn is_failed_call(message: &str) -> bool {
    matches!(message, "not a callable function" | "not a constructor")
}

/// The first error for a missing API that a `try` or a promise took.
pub fn caught_missing_api(context: &Context) -> Option<JsError> {
    context.get_data::<CaughtMissingApi>().map(|caught| caught.0.clone())
}

/// Refuses the `members` of the global `name`, which are objects that only an instance has. If they
/// were undefined, their use would raise an error that has no name in it and can be caught.
pub fn refuse_members(
    object: &JsObject,
    name: &'static str,
    members: &'static [&'static str],
    context: &mut Context,
) -> JsResult<()> {
    let target = JsObject::from_proto_and_data(object.prototype(), Native((name, members)));
    object.set_prototype(Some(JsProxy::builder(target).get(get).build(context)?.into()));
    Ok(())
}

/// The trap for reading a property that the object itself lacks.
fn get(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let target = args.get_or_undefined(0);
    let key = args.get_or_undefined(1);
    let (name, members): (&str, &[&str]) = data_of(target).unwrap_or_default();
    match members.iter().find(|member| key.as_string().is_some_and(|key| key == **member)) {
        Some(member) => Err(unsupported(text!(
            "{name}.{member} is an API that waitdeck does not support.",
            "{name}.{member} ist eine API, die waitdeck nicht unterstützt."
        ))),
        None => target.to_object(context)?.get(key.to_property_key(context)?, context),
    }
}
