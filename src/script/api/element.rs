//! Lets plain strings, numbers and booleans stand in for ServiceNow's field objects.
//!
//! An object is always truthy and never `===` a plain value, which would break `if (current.flag)`
//! and `switch`. So fields are primitives, and the methods of elements sit on their prototypes.

use boa_engine::object::builtins::JsProxy;
use boa_engine::{Context, JsArgs, JsObject, JsResult, JsString, JsValue};

use super::moment::{self, Moment};
use super::native::{Method, add_methods, object_with, string, text_of};
use super::origin;
use super::record::SETTERS_OF;
use crate::script::host::refuse;
use crate::text;

const METHODS: &[Method] = &[
    ("nil", |this, _, context| Ok(text_of(this, context)?.is_empty().into())),
    ("hasValue", |this, _, context| Ok((!text_of(this, context)?.is_empty()).into())),
    ("getValue", |this, _, context| Ok(this.to_string(context)?.into())),
    ("getDisplayValue", |this, _, context| {
        Ok(origin::local(&moment::displayed(&text_of(this, context)?)))
    }),
    ("dateNumericValue", |this, _, context| match text_of(this, context)?.as_str() {
        "" => Ok(0.into()),
        text => Ok((Moment::of_field(text).millis()? as f64).into()),
    }),
    ("getGlideObject", |this, _, context| {
        Moment::of_field(&text_of(this, context)?).into_value(context)
    }),
];

/// Methods of strings that only make HTML, and whose names are likely names of fields.
const HTML_METHODS: [&str; 6] = ["anchor", "big", "fixed", "link", "small", "sub"];

pub fn install(context: &mut Context) -> JsResult<()> {
    let element = object_with(METHODS, context);
    add_methods(&element, SETTERS_OF, context);
    let classes = context.intrinsics().constructors();
    let strings = classes.string().prototype();
    classes.number().prototype().set_prototype(Some(element.clone()));
    classes.boolean().prototype().set_prototype(Some(element.clone()));
    for name in HTML_METHODS {
        strings.delete_property_or_throw(JsString::from(name), context)?;
    }
    let walker = JsProxy::builder(element).get(walk).set(assign).build(context)?;
    strings.set_prototype(Some(walker.into()));
    Ok(())
}

/// The trap for reading a property of a string. It makes `current.missing.name` as empty as
/// `current.missing`.
fn walk(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let target = args.get_or_undefined(0).to_object(context)?;
    let key = args.get_or_undefined(1);
    let receiver = args.get_or_undefined(2);
    let found = target.get(key.to_property_key(context)?, context)?;
    let Some(name) = key.as_string().map(|name| name.to_std_string_lossy()) else {
        return Ok(found);
    };
    let names_a_field = name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    if !(found.is_undefined() && names_a_field && receiver.is_string()) {
        return Ok(found);
    }
    // A reference that is held as text is the id of what it refers to.
    Ok(if name == "sys_id" { receiver.clone() } else { string("") })
}

/// The trap for setting a property of a string. It throws, where JavaScript would silently do nothing.
fn assign(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let key = args.get_or_undefined(1);
    let value = args.get_or_undefined(2);
    let receiver: Option<JsObject> = args.get_or_undefined(3).as_object();
    match receiver {
        Some(receiver) => {
            let key = key.to_property_key(context)?;
            Ok(receiver.create_data_property(key, value.clone(), context)?.into())
        }
        None => Err(refuse(text!(
            "\"{0}\" cannot be set on a text or a missing field. Write current.setValue('parent.{0}', value).",
            "„{0}“ lässt sich an einem Text oder fehlenden Feld nicht setzen. Schreiben Sie current.setValue('parent.{0}', wert).",
            text::excerpt(&key.display().to_string().replace('"', ""))
        ))),
    }
}
