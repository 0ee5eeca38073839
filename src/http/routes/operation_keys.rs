//! The keys of a request's body that give the arguments of an operation.

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::openapi::schema::SchemaType;
use utoipa::openapi::{ObjectBuilder, Schema, Type};

use crate::http::input::Entries;
use crate::http::problem::{Problem, Reply};
use crate::model::{Argument, ArgumentKind, ArgumentValues, TimerOption, ValueKind};
use crate::text::Language;

/// A key that a route's body takes. The same list checks requests and describes them.
pub struct Key {
    pub name: &'static str,
    pub is_required: bool,
    pub schema: Schema,
}

impl Key {
    pub fn optional_text(name: &'static str, help: &str) -> Self {
        let text_or_null = SchemaType::from_iter([Type::String, Type::Null]);
        let schema = ObjectBuilder::new().schema_type(text_or_null).description(Some(help));
        Self { name, is_required: false, schema: schema.into() }
    }

    pub fn switch(name: &'static str, help: &str) -> Self {
        let schema = ObjectBuilder::new().schema_type(Type::Boolean).description(Some(help));
        Self { name, is_required: false, schema: schema.into() }
    }
}

pub fn of(argument: &Argument) -> Vec<Key> {
    let help = argument.help.get(Language::English);
    let text = || ObjectBuilder::new().schema_type(Type::String);
    let schema = match argument.kind {
        ArgumentKind::TimerOptions => return TimerOption::editable().map(of_option).collect(),
        ArgumentKind::Switch => return vec![Key::switch(argument.name, help)],
        ArgumentKind::StepMap => ObjectBuilder::new().additional_properties(Some(text())),
        _ => text().examples([argument.example]),
    };
    let schema = schema.description(Some(help)).into();
    vec![Key { name: argument.name, is_required: argument.is_required, schema }]
}

fn of_option(option: TimerOption) -> Key {
    let types = match option.kind() {
        ValueKind::Switch { .. } => vec![Type::Boolean, Type::Null],
        ValueKind::Duration | ValueKind::Percent => vec![Type::String, Type::Number, Type::Null],
        _ => vec![Type::String, Type::Null],
    };
    let schema = ObjectBuilder::new().schema_type(SchemaType::from_iter(types));
    let schema = schema.description(Some("As for a new timer. Null takes the option away."));
    Key { name: option.key(), is_required: false, schema: schema.into() }
}

/// Takes what the body gives for an argument out of it.
pub fn take(body: &mut Entries, argument: &Argument, values: &mut ArgumentValues) -> Reply<()> {
    match argument.kind {
        ArgumentKind::TimerOptions => take_options(body, values)?,
        ArgumentKind::Switch => {
            if body.take::<bool>(argument.name)? == Some(true) {
                values.set(argument, "true");
            }
        }
        ArgumentKind::StepMap => {
            let map = body.take::<BTreeMap<String, String>>(argument.name)?;
            for (old, new) in map.unwrap_or_default() {
                values.add(argument, &format!("{old}={new}"));
            }
        }
        _ => {
            if let Some(value) = body.take::<String>(argument.name)? {
                values.set(argument, value);
            }
        }
    }
    Ok(())
}

fn take_options(body: &mut Entries, values: &mut ArgumentValues) -> Reply<()> {
    for option in TimerOption::editable() {
        let key = option.key();
        if !body.has(key) {
            continue;
        }
        let text = match body.take::<Value>(key)? {
            None => String::new(),
            Some(Value::String(text)) => text,
            Some(value @ (Value::Number(_) | Value::Bool(_))) => value.to_string(),
            Some(_) => {
                return Err(Problem::invalid(key, format!("\"{key}\" must be a single value.")));
            }
        };
        values.set_option(option, text);
    }
    Ok(())
}
