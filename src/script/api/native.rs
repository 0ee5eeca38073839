//! Builds JavaScript objects from Rust functions and data, and reads their arguments.

use boa_engine::native_function::NativeFunctionPointer;
use boa_engine::object::FunctionObjectBuilder;
use boa_engine::property::PropertyDescriptor;
use boa_engine::{
    Context, JsArgs, JsData, JsError, JsObject, JsResult, JsString, JsValue, NativeFunction,
    js_string,
};
use boa_gc::{Finalize, Trace};
use serde_json::Value;

use crate::model::limits;
use crate::script::host::refuse;
use crate::text;

/// A method's name and its function, which takes `this`, the arguments and the context.
pub type Method = (&'static str, NativeFunctionPointer);

/// Rust data inside an object. It must hold no JavaScript values, as the collector cannot see them.
#[derive(Trace, Finalize)]
pub struct Native<T: 'static>(#[unsafe_ignore_trace] pub T);

impl<T> JsData for Native<T> {}

pub fn global(name: &str, context: &mut Context) -> JsResult<JsObject> {
    context.global_object().get(JsString::from(name), context)?.to_object(context)
}

/// Adds a property that `for ... in` does not list.
pub fn add_hidden(object: &JsObject, name: &str, value: impl Into<JsValue>) {
    let property = PropertyDescriptor::builder().value(value).writable(true).configurable(true);
    object.insert_property(JsString::from(name), property.enumerable(false));
}

pub fn add_function(object: &JsObject, name: &str, function: NativeFunction, context: &Context) {
    add_hidden(object, name, function.to_js_function(context.realm()));
}

pub fn add_methods(object: &JsObject, methods: &[Method], context: &Context) {
    for (name, method) in methods {
        add_function(object, name, NativeFunction::from_fn_ptr(*method), context);
    }
}

pub fn add_accessor(
    object: &JsObject,
    name: &str,
    get: NativeFunction,
    set: NativeFunction,
    context: &Context,
) {
    let property = PropertyDescriptor::builder()
        .get(get.to_js_function(context.realm()))
        .set(set.to_js_function(context.realm()));
    object.insert_property(JsString::from(name), property.enumerable(false).configurable(true));
}

pub fn object_with(methods: &[Method], context: &Context) -> JsObject {
    let object = JsObject::with_object_proto(context.intrinsics());
    add_methods(&object, methods, context);
    object
}

pub fn class(
    name: &str,
    new: NativeFunctionPointer,
    prototype: &JsObject,
    context: &Context,
) -> JsObject {
    let builder = FunctionObjectBuilder::new(context.realm(), NativeFunction::from_fn_ptr(new));
    let class = JsObject::from(builder.name(JsString::from(name)).constructor(true).build());
    add_hidden(&class, "prototype", prototype.clone());
    add_hidden(prototype, "constructor", class.clone());
    class
}

/// Makes an object of the global `class` that holds `data`.
pub fn instance<T: 'static>(class: &str, data: T, context: &mut Context) -> JsResult<JsObject> {
    let prototype = global(class, context)?.get(js_string!("prototype"), context)?;
    Ok(JsObject::from_proto_and_data(prototype.as_object(), Native(data)))
}

/// Copies the Rust data out of an object, if it holds a `T`.
pub fn data_of<T: Clone + 'static>(value: &JsValue) -> Option<T> {
    value.as_object()?.downcast_ref::<Native<T>>().map(|native| native.0.clone())
}

/// Copies the Rust data out of an object, and throws if that is no instance of `class`.
pub fn required_data<T: Clone + 'static>(value: &JsValue, class: &str) -> JsResult<T> {
    data_of(value).ok_or_else(|| {
        refuse(text!("A {class} is needed here.", "Hier wird ein {class} gebraucht."))
    })
}

pub fn replace_data<T: 'static>(value: &JsValue, data: T) {
    if let Some(object) = value.as_object()
        && let Some(mut native) = object.downcast_mut::<Native<T>>()
    {
        native.0 = data;
    }
}

pub fn string(text: impl AsRef<str>) -> JsValue {
    JsString::from(text.as_ref()).into()
}

pub fn text_of(value: &JsValue, context: &mut Context) -> JsResult<String> {
    Ok(value.to_string(context)?.to_std_string_lossy())
}

/// Reads an argument as text, unless it is absent or empty.
pub fn text_argument(
    args: &[JsValue],
    index: usize,
    context: &mut Context,
) -> JsResult<Option<String>> {
    let value = args.get_or_undefined(index);
    if value.is_null_or_undefined() {
        return Ok(None);
    }
    let text = text_of(value, context)?;
    Ok(if text.is_empty() { None } else { Some(text) })
}

/// Reads the first argument as a number. An empty field is refused, although JavaScript makes it zero.
pub fn number_argument(args: &[JsValue], context: &mut Context) -> JsResult<f64> {
    let number = args.get_or_undefined(0).to_number(context)?;
    match text_argument(args, 0, context)? {
        Some(_) if number.is_finite() => Ok(number),
        given => Err(refuse(text!(
            "A number is needed here, not \"{}\".",
            "Hier wird eine Zahl gebraucht, nicht „{}“.",
            text::excerpt(given.as_deref().unwrap_or_default())
        ))),
    }
}

/// Converts a value as `JSON.stringify` does.
pub fn json_of(value: &JsValue, context: &mut Context) -> JsResult<Value> {
    let stringify = context.intrinsics().objects().json().get(js_string!("stringify"), context)?;
    let arguments = std::slice::from_ref(value);
    let json = stringify.to_object(context)?.call(&JsValue::undefined(), arguments, context)?;
    let Some(json) = json.as_string() else { return Ok(Value::Null) };
    limits::check("value", json.len(), limits::RECORD).map_err(to_js_error)?;
    serde_json::from_str(&json.to_std_string_lossy()).map_err(JsError::from_rust)
}

pub fn to_js_error(error: crate::Error) -> JsError {
    refuse(error.message)
}

/// Drops a number's fraction. One that is too large becomes the largest that fits, and NaN zero.
#[expect(clippy::cast_possible_truncation, reason = "range checks follow where they matter")]
pub fn to_i64(number: f64) -> i64 {
    number as i64
}

/// Converts as [`to_i64`] does, for the counts that chrono takes.
#[expect(clippy::cast_possible_truncation, reason = "a count this large fails as out of range")]
pub fn to_i32(number: f64) -> i32 {
    number as i32
}
