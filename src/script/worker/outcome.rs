//! Reads what a script leaves behind, and refuses what is no answer.

use boa_engine::{Context, JsResult, JsValue, Source, js_string};
use serde_json::{Value, json};

use super::analysis::Analysis;
use crate::clock::Duration;
use crate::model::{Fields, LogLevel};
use crate::script::api;
use crate::script::host::{self, refuse};
use crate::script::protocol::{Outcome, Purpose};
use crate::text;
use crate::text::excerpt;

/// Collects the answer and the changes. `last` is the value of the script's last statement.
pub fn read(last: &JsValue, analysis: &Analysis, context: &mut Context) -> JsResult<Outcome> {
    // A promise may have taken the error for a missing API.
    if let Some(error) = api::caught_missing_api(context) {
        return Err(error);
    }
    let purpose = host::with(|state| state.purpose);
    let answer = match purpose {
        Purpose::Duration => json!(duration(analysis, context)?),
        Purpose::Relative => json!(api::calculator_end(context)?),
        Purpose::Condition => json!(condition(last, analysis, context)?),
        Purpose::Step => json!(host::with(|state| state.result.take())),
        Purpose::Syntax | Purpose::FindMissing => Value::Null,
    };
    let scratchpad = changed_scratchpad(context)?;
    let assigned = host::with(|state| std::mem::take(&mut state.assigned));
    assigned.to_checked_json("current").map_err(|error| refuse(error.message))?;
    let assigned = if purpose == Purpose::Step { assigned } else { Fields::default() };
    Ok(Outcome { answer, scratchpad, assigned })
}

fn answer(analysis: &Analysis, context: &mut Context) -> JsResult<JsValue> {
    let global = context.global_object().get(js_string!("answer"), context)?;
    if analysis.leaves_no_trace || !global.is_undefined() {
        return Ok(global);
    }
    // `let` and `const` make no property of the global object.
    context.eval(Source::from_bytes("answer"))
}

fn duration(analysis: &Analysis, context: &mut Context) -> JsResult<Duration> {
    let answer = answer(analysis, context)?;
    let spelled = || answer.as_string()?.to_std_string_lossy().trim().parse().ok();
    let seconds = answer.as_number().or_else(spelled).filter(|number: &f64| number.is_finite());
    let empty = host::with(|state| std::mem::take(&mut state.empty_fields));
    // `current.a.b` stops at `a` if that is missing.
    let is_empty = |path: &&String| {
        empty.iter().any(|field| *path == field || path.starts_with(&format!("{field}.")))
    };
    let untested = analysis.untested.iter().find(is_empty);
    let empty_field = untested.or(empty.first()).map(|path| {
        let path = excerpt(path);
        text!("The field \"{path}\" is missing or empty.", "Das Feld „{path}“ fehlt oder ist leer.")
    });
    let Some(seconds) = seconds else {
        let mut message = text!(
            "The script must set \"answer\" to a number of seconds, but it is {}.",
            "Das Skript muss „answer“ auf eine Anzahl Sekunden setzen, der Wert ist aber {}.",
            describe(&answer)
        );
        if let Some(cause) = &empty_field {
            message = message.then(cause);
        }
        return Err(refuse(message));
    };
    // An empty field counts as zero in arithmetic, so a misspelt name would fire the timer at once.
    if let Some(message) = empty_field
        && seconds <= 0.0
    {
        let may_be_meant = analysis.has_branches && untested.is_none();
        if !may_be_meant {
            return Err(refuse(message.then(&text!(
                "The script would fire the timer at once. Set the field, or test it with nil().",
                "Das Skript würde den Timer sofort auslösen. Setzen Sie das Feld oder prüfen Sie es mit nil()."
            ))));
        }
        host::log(LogLevel::Warn, &message.en);
    }
    Ok(Duration::from_seconds(seconds))
}

fn condition(last: &JsValue, analysis: &Analysis, context: &mut Context) -> JsResult<bool> {
    let answer = answer(analysis, context)?;
    let is_expression = answer.is_undefined() && analysis.ends_in_expression;
    let value = if is_expression { last } else { &answer };
    let word = value.as_string().map(|word| word.to_std_string_lossy().to_lowercase());
    match (value.as_boolean(), word.as_deref()) {
        (Some(value), _) => Ok(value),
        (_, Some("yes" | "true")) => Ok(true),
        // An empty field is a flag that nobody has set.
        (_, Some("no" | "false" | "")) => Ok(false),
        _ => Err(refuse(text!(
            "A condition must give true or false, or set \"answer\" so, but it gave {}. Compare with ==, or test a field with nil().",
            "Eine Bedingung muss true oder false ergeben oder „answer“ so setzen, ergab aber {}. Vergleichen Sie mit == oder prüfen Sie ein Feld mit nil().",
            describe(value)
        ))),
    }
}

fn describe(value: &JsValue) -> String {
    if value.is_object() {
        value.type_of().to_owned()
    } else {
        excerpt(&value.display().to_string())
    }
}

fn changed_scratchpad(context: &mut Context) -> JsResult<Option<Fields>> {
    let Some(object) = host::with(|state| state.scratchpad.object.clone()) else { return Ok(None) };
    let Value::Object(fields) = api::json_of(&object, context)? else {
        return Err(refuse(text!(
            "workflow.scratchpad must stay an object.",
            "workflow.scratchpad muss ein Objekt bleiben."
        )));
    };
    let fields = Fields(fields);
    fields.to_checked_json("scratchpad").map_err(|error| refuse(error.message))?;
    let is_changed = host::with(|state| state.scratchpad.fields != fields);
    Ok(is_changed.then_some(fields))
}
