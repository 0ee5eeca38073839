//! The global `current`. The record stays in Rust, and scripts see each object in it through a
//! proxy, called a view here, which notes what they read.

use boa_engine::object::builtins::{JsArray, JsProxy};
use boa_engine::{
    Context, JsArgs, JsObject, JsResult, JsString, JsValue, NativeFunction, js_string,
};
use serde_json::Value;

use super::moment::{self, Kind, Moment};
use super::native::{
    Method, Native, add_methods, data_of, json_of, number_argument, object_with, string, text_of,
    to_i64, to_js_error,
};
use super::origin;
use crate::calendar::{DateInput, TimeValue};
use crate::model::{FieldSet, Fields, value_text};
use crate::script::host::{self, DateOrigin};

/// The key under which a view gives its dotted path. No field has a dot in its name.
const PATH_KEY: &str = ".";

pub const METHODS: &[Method] = &[
    ("getValue", |this, args, context| {
        let text = text_at(&path_in(this, args, context)?, &["sys_id", "value"]);
        Ok(if text.is_empty() { JsValue::null() } else { origin::field(&text) })
    }),
    ("getDisplayValue", |this, args, context| {
        let names = ["display_value", "name", "number", "sys_id", "value"];
        Ok(origin::local(&moment::displayed(&text_at(&path_in(this, args, context)?, &names))))
    }),
    ("getElement", |this, args, context| read(&path_in(this, args, context)?, context)),
    ("getUniqueValue", |this, _, context| {
        Ok(string(text_at(&join(&path_in(this, &[], context)?, "sys_id"), &[])))
    }),
    ("isValidField", |this, args, context| {
        Ok(stored(&path_in(this, args, context)?).is_some().into())
    }),
    ("setValue", |this, args, context| {
        write(&path_in(this, args, context)?, args.get_or_undefined(1), context)?;
        Ok(JsValue::undefined())
    }),
    ("setDisplayValue", |this, args, context| {
        write_displayed(&path_in(this, args, context)?, args.get_or_undefined(1), context)?;
        Ok(JsValue::undefined())
    }),
    ("hasValue", |this, _, context| Ok((!keys(&path_in(this, &[], context)?).is_empty()).into())),
    ("nil", |this, _, context| Ok(keys(&path_in(this, &[], context)?).is_empty().into())),
    ("toString", |this, _, context| {
        Ok(string(text_at(&path_in(this, &[], context)?, &["sys_id", "value"])))
    }),
    // A step's assignments are saved when it ends, and there are no business rules to switch off.
    ("update", |_, _, _| Ok(JsValue::undefined())),
    ("setWorkflow", |_, _, _| Ok(JsValue::undefined())),
    ("autoSysFields", |_, _, _| Ok(JsValue::undefined())),
];

/// The analysis rewrites `current.a.setValue(value)` and its kin into calls of these.
pub const SETTERS_OF: &[Method] = &[
    ("setValueOf", |_, args, context| setter(write, args, context)),
    ("setDisplayValueOf", |_, args, context| setter(write_displayed, args, context)),
    ("setDateNumericValueOf", |_, args, context| setter(write_millis, args, context)),
];

type Writer = fn(&str, &JsValue, &mut Context) -> JsResult<()>;

/// A function that writes to the field that the first argument names.
fn setter(writer: Writer, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let set = move |_: &JsValue, args: &[JsValue], path: &String, context: &mut Context| {
        writer(path, args.get_or_undefined(0), context).map(|()| JsValue::undefined())
    };
    let path = text_of(args.get_or_undefined(0), context)?;
    Ok(NativeFunction::from_copy_closure_with_captures(set, path)
        .to_js_function(context.realm())
        .into())
}

/// Writes a display value, in which a date with a time is in the zone in force.
fn write_displayed(path: &str, value: &JsValue, context: &mut Context) -> JsResult<()> {
    if let Some(DateOrigin::Field(_)) = origin::of(value) {
        return write(path, value, context);
    }
    match value.as_string().and_then(|text| date_in(&text.to_std_string_lossy())) {
        Some(FieldDate::WithTime(date)) => {
            write(path, &string(moment::utc_text(date.in_zone(host::zone()))), context)
        }
        _ => write(path, value, context),
    }
}

/// Writes the date that the milliseconds give. A field that holds a date alone goes on holding one.
fn write_millis(path: &str, value: &JsValue, context: &mut Context) -> JsResult<()> {
    let millis = to_i64(number_argument(std::slice::from_ref(value), context)?);
    let moment = Moment::new(Kind::DateTime, millis);
    let Some(old_day) = stored(path).and_then(|old| moment::day_alone(&value_text(&old))) else {
        return write(path, &moment.into_value(context)?, context);
    };
    // Days of 24 hours that were added to the old date are whole days, even if the clocks change.
    let zone = host::zone();
    let instant = moment.instant()?;
    let old_offset = zone.offset(zone.instant(old_day.into()));
    let walls = [instant + old_offset, instant];
    let midnight = walls.into_iter().find(|wall| wall.as_millis() % moment::DAY == 0);
    let day = match midnight {
        Some(midnight) => midnight.to_utc().date_naive(),
        None => zone.local(instant).date(),
    };
    write(path, &string(day.to_string()), context)
}

enum FieldDate {
    Alone(DateInput),
    WithTime(DateInput),
}

fn date_in(text: &str) -> Option<FieldDate> {
    if !text.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let TimeValue::Date(date) = TimeValue::parse(text).ok()? else { return None };
    Some(if moment::has_time(text, date) {
        FieldDate::WithTime(date)
    } else {
        FieldDate::Alone(date)
    })
}

/// The prototype of all views in a realm.
struct Prototype(JsObject);

pub fn current(context: &mut Context) -> JsResult<JsObject> {
    let prototype = object_with(METHODS, context);
    add_methods(&prototype, SETTERS_OF, context);
    context.insert_data(Prototype(prototype));
    view(String::new(), context)
}

fn view(path: String, context: &mut Context) -> JsResult<JsObject> {
    let prototype = context.get_data::<Prototype>().map(|prototype| prototype.0.clone());
    let proxy = JsProxy::builder(JsObject::from_proto_and_data(prototype, Native(path)))
        .get(get)
        .set(|_, args, context| {
            if let Some(path) = trapped_path(args) {
                write(&path, args.get_or_undefined(2), context)?;
            }
            Ok(true.into())
        })
        .delete_property(|_, args, context| {
            if let Some(path) = trapped_path(args) {
                write(&path, &JsValue::null(), context)?;
            }
            Ok(true.into())
        })
        .has(|_, args, _| Ok(trapped_path(args).and_then(|path| stored(&path)).is_some().into()))
        .own_keys(|_, args, context| {
            let path: String = data_of(args.get_or_undefined(0)).unwrap_or_default();
            Ok(JsArray::from_iter(keys(&path).into_iter().map(string), context).into())
        })
        .get_own_property_descriptor(describe);
    Ok(proxy.build(context)?.into())
}

fn get(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let target = args.get_or_undefined(0);
    let key = args.get_or_undefined(1);
    let (Some(path), Some(name)) = (trapped_path(args), key.as_string()) else {
        return Ok(JsValue::undefined());
    };
    if name == PATH_KEY {
        return Ok(string(data_of::<String>(target).unwrap_or_default()));
    }
    let inherited = target.to_object(context)?.get(name.clone(), context)?;
    let is_no_field = !inherited.is_undefined() || name == "toJSON";
    if is_no_field && stored(&path).is_none() { Ok(inherited) } else { read(&path, context) }
}

fn describe(_: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let Some(path) = trapped_path(args).filter(|path| stored(path).is_some()) else {
        return Ok(JsValue::undefined());
    };
    let descriptor = JsObject::with_null_proto();
    descriptor.set(js_string!("value"), read(&path, context)?, true, context)?;
    for attribute in ["writable", "enumerable", "configurable"] {
        descriptor.set(JsString::from(attribute), true, true, context)?;
    }
    Ok(descriptor.into())
}

/// Gives the path of the field that a proxy trap was called for. A symbol names no field.
fn trapped_path(args: &[JsValue]) -> Option<String> {
    let parent: String = data_of(args.first()?)?;
    Some(join(&parent, &args.get(1)?.as_string()?.to_std_string_lossy()))
}

/// The path of the view `this`, or of the field in it that the first argument names.
fn path_in(this: &JsValue, args: &[JsValue], context: &mut Context) -> JsResult<String> {
    let own = this.to_object(context)?.get(JsString::from(PATH_KEY), context)?;
    let own = text_of(&own, context)?;
    Ok(match args.first() {
        Some(name) => join(&own, &text_of(name, context)?),
        None => own,
    })
}

fn join(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}.{name}") }
}

/// Reads a field, and notes that. An object comes without its content, which may be large.
fn stored(path: &str) -> Option<Value> {
    host::with(|state| {
        let value = state.record.get(path);
        if value.is_some_and(Value::is_object) {
            state.reads.fields.add(&FieldSet::shape_of(path));
            return Some(Value::Object(serde_json::Map::new()));
        }
        state.reads.fields.add(path);
        value.filter(|value| !value.is_null()).cloned()
    })
}

fn keys(path: &str) -> Vec<String> {
    host::with(|state| {
        state.reads.fields.add(path);
        let record = &state.record;
        let fields = if path.is_empty() { Some(&record.0) } else { record.get(path)?.as_object() };
        Some(fields?.keys().cloned().collect())
    })
    .unwrap_or_default()
}

fn read(path: &str, context: &mut Context) -> JsResult<JsValue> {
    match stored(path) {
        Some(Value::Object(_)) => view(path.to_owned(), context).map(Into::into),
        // Scripts assign to `current.variables.x` without asking whether there are any.
        None if path == "variables" => view(path.to_owned(), context).map(Into::into),
        None | Some(Value::String(_)) => Ok(origin::field(&text_at(path, &[]))),
        Some(value) => JsValue::from_json(&value, context),
    }
}

/// Reads a field as text. An object is a reference, and stands for the first of `names` that it has.
fn text_at(path: &str, names: &[&str]) -> String {
    host::with(|state| {
        state.reads.fields.add(path);
        let value = state.record.get(path).unwrap_or(&Value::Null);
        let value = names.iter().find_map(|name| value.get(name)).unwrap_or(value);
        let text = if value.as_object().is_some_and(serde_json::Map::is_empty) {
            String::new()
        } else {
            value_text(value)
        };
        if text.trim().is_empty() {
            state.empty_fields.insert(path.to_owned());
            return String::new();
        }
        // Only a time of day is moved to UTC. A date alone has no zone, and may be a version.
        let (text, date) = match date_in(&text) {
            Some(FieldDate::WithTime(date)) => (moment::utc_text(date.in_zone(state.zone)), date),
            Some(FieldDate::Alone(date)) => (text, date),
            None => {
                if TimeValue::is_ambiguous(&text) {
                    state.ambiguous_dates.insert(text.trim().to_owned());
                }
                return text;
            }
        };
        state.dates_read.insert(text.clone(), date.in_zone(state.zone));
        text
    })
}

fn write(path: &str, value: &JsValue, context: &mut Context) -> JsResult<()> {
    let value = match (data_of::<Moment>(value), origin::of(value)) {
        (Some(moment), _) if moment.kind == Kind::DateTime => {
            Value::String(moment::utc_text(moment.instant()?))
        }
        (Some(moment), _) => Value::String(moment.value()?),
        (_, Some(DateOrigin::Day(start))) if text_of(value, context)?.contains(':') => {
            Value::String(moment::utc_text(start))
        }
        _ => json_of(value, context)?,
    };
    // Scripts hold dates in UTC, but a record reads one without an offset in the zone in force.
    let value = match value.as_str().and_then(moment::read_internal) {
        Some(TimeValue::Date(DateInput::Exact(instant))) => Value::String(instant.to_string()),
        _ => value,
    };
    let change = Fields([(path.to_owned(), value)].into_iter().collect());
    host::with(|state| {
        state.record.apply(&change)?;
        // What was assigned below this path is overwritten, and must not be applied after it.
        let replaces = change.0.values().any(|value| !value.is_object());
        let below = format!("{path}.");
        state.assigned.0.retain(|earlier, _| !(replaces && earlier.starts_with(&below)));
        state
            .assigned
            .0
            .extend(change.leaves().into_iter().map(|(path, leaf)| (path, leaf.clone())));
        Ok(())
    })
    .map_err(to_js_error)
}
