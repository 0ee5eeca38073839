//! What each kind of activity does, as a step without its routes.

use chrono::NaiveDateTime;
use serde_json::Value as Json;
use toml_edit::Value;

use super::export::Export;
use super::query::{self, CODE};
use super::record::Record;
use super::report::{FindingKind, Notes};
use super::step::{Body, Kind, Outcomes};
use super::timer::{self, TimerConverter};
use super::variables::Variables;
use super::writer::table;
use crate::calendar::format_duration;
use crate::model::{TimerRequest, limits, outcome, typed_value};
use crate::text::{Text, excerpt};
use crate::{script, text};

// An export names the kinds of activity, and their variables, by these ids.
pub const BEGIN: &str = "c7a5e32c0a0a0b3a002377c24ed8ea76";
pub const END: &str = "c7a66f7d0a0a0b3a004544a6d2f14076";
pub const BRANCH: &str = "a246173ac0a8016400a47421cd41e42c";
pub const JOIN: &str = "7c9a2ba9c0a801650021ada408de0ebd";
const TIMER: &str = "3961a1da0a0a0b5c00ecd84822f70d85";
pub const RUN_SCRIPT: &str = "db8c65aec0a8016501d00259bc7203a4";
const RUN_SCRIPT_SCRIPT: &str = "c35ddef20a0a0ba96248a7090eccd518";
pub const IF: &str = "98f621ca0a0a0b5900f7c291f5e45a0e";
const IF_QUERY: &str = "493cba6a0a6a803f07df24b118473551";
const IF_ADVANCED: &str = "493d2c1d0a6a803f3217a75738ea3289";
const IF_SCRIPT: &str = "c35e50810a0a0ba96248a709b450fc32";
pub const SET_VALUES: &str = "1ca8d7cf0a0a0b265e9a000c2c08248c";
const SET_VALUES_TEMPLATE: &str = "1cb38c8f0a0a0b266fb48e08de35f507";
const WAIT: &str = "d93a02ae0a0a0aa30077abad3fdac035";
const WAIT_QUERY: &str = "c35dc4cd0a0a0ba96248a70990c1ac54";
const WAIT_SCRIPT: &str = "c35debce0a0a0ba96248a709440cf31a";
pub const LOG: &str = "396807940a0a0b5c00afd9f67d9fd7a2";
const LOG_MESSAGE: &str = "c35dbd1a0a0a0ba96248a7092864142d";
pub const SWITCH: &str = "f84eda480a0a3c1800a6fa8c7badf346";
const SWITCH_TYPE: &str = "f85385830a0a3c18008599b17b971cbd";
const SWITCH_FIELD: &str = "f8575c7d0a0a3c1800b8f4d25403c852";
const APPROVAL_ACTION: &str = "50a78fa50a6a803f66d064255f7201a5";
const APPROVAL_ACTION_STATE: &str = "50ab35f70a6a803f76d36e1ebaf3639e";
const TURNSTILE: &str = "29bdded40a0a0b1d0062a5b4bdf81dd7";
const TURNSTILE_COUNT: &str = "c35db95c0a0a0ba96248a709389c5a86";

/// An activity's name, or else that of its kind.
pub fn name(activity: &Record) -> &str {
    activity.optional("name").unwrap_or(activity.label("activity_definition"))
}

/// Converts an activity into the body of the step `name`. The error says why it must be manual.
pub fn convert(
    activity: &Record,
    name: &str,
    variables: &Variables,
    export: &Export,
    timers: &mut TimerConverter,
    notes: &mut Notes,
) -> Result<Body, (FindingKind, Text)> {
    let body = match activity.get("activity_definition") {
        BEGIN | BRANCH => Ok(Body::new(Kind::Fork)),
        END => Ok(Body::new(Kind::End)),
        JOIN => Ok(Body::new(Kind::Join)),
        TIMER | RUN_SCRIPT | IF | SET_VALUES | WAIT | LOG | TURNSTILE if variables.is_empty() => {
            let reason = text!(
                "The export lacks its settings, which are sys_variable_value records.",
                "Im Export fehlen seine Einstellungen, also die sys_variable_value-Datensätze."
            );
            return Err((FindingKind::Missing, reason));
        }
        TIMER => {
            let timer = timers.convert(variables, notes)?;
            Ok(Body::new(Kind::Timer(Box::new(timer))).with_script_as_source())
        }
        RUN_SCRIPT => {
            Ok(run_script(variables.script(RUN_SCRIPT_SCRIPT).unwrap_or("// Nothing to do.")))
        }
        IF => condition(variables.get(IF_QUERY), export).map(|query| if_step(query, variables)),
        SET_VALUES => set_values(variables.get(SET_VALUES_TEMPLATE)),
        WAIT => condition(variables.get(WAIT_QUERY), export)
            .map(|query| wait_step(query, variables, notes)),
        LOG => Ok(log(variables.get(LOG_MESSAGE))),
        SWITCH if variables.get(SWITCH_TYPE) == "field" => {
            let field = query::literal(variables.get(SWITCH_FIELD));
            Ok(run_script(&format!("activity.result = current.getValue({field});")))
        }
        TURNSTILE => turnstile(name, variables.get(TURNSTILE_COUNT)),
        APPROVAL_ACTION
            if let state @ ("approved" | "rejected" | "requested") =
                variables.get(APPROVAL_ACTION_STATE) =>
        {
            Ok(run_script(&format!("current.approval = activity.result = '{state}';")))
        }
        _ => Err(text!(
            "\"{}\" needs the instance.",
            "„{}“ braucht die Instanz.",
            excerpt(activity.label("activity_definition"))
        )),
    };
    body.map_err(|reason| (FindingKind::Manual, reason))
}

fn run_script(code: &str) -> Body {
    Body::new(Kind::Script(code.to_owned()))
        .with_outcomes(Outcomes::OfScript)
        .with_script_as_source()
}

fn log(message: &str) -> Body {
    if !message.starts_with(CODE) {
        return log_template(message);
    }
    let code = format!("workflow.info{};", query::value(message));
    Body { source: message.to_owned(), ..Body::new(Kind::Script(code)) }
}

/// Makes a step that logs `message`, with each `${path}` in it filled in.
pub fn log_template(message: &str) -> Body {
    // A log step fills in only the record's fields, and its length is limited.
    if message.contains("${workflow.") || message.len() > limits::REASON {
        return Body::new(Kind::Script(format!("workflow.info({});", query::template(message))));
    }
    Body::new(if message.is_empty() { Kind::Fork } else { Kind::Log(message.to_owned()) })
}

/// Turns an encoded query into an expression. A query names a catalog variable by its id, and a
/// script by its name.
pub fn condition(encoded: &str, export: &Export) -> Result<Option<String>, Text> {
    let mut named = encoded.to_owned();
    for after in encoded.split("variables.").skip(1) {
        let is_id = |id: &&str| id.bytes().all(|digit| digit.is_ascii_hexdigit());
        let Some(id) = after.get(..32).filter(is_id) else { continue };
        let variable = export.find("item_option_new", id).ok_or_else(|| {
            text!(
                "The export lacks the catalog variable that it tests, the item_option_new record \"{id}\".",
                "Im Export fehlt die geprüfte Katalogvariable, der item_option_new-Datensatz „{id}“."
            )
        })?;
        named = named.replace(id, variable.get("name"));
    }
    query::to_script(&named)
}

fn if_step(query: Option<String>, variables: &Variables) -> Body {
    let advanced = if variables.is_on(IF_ADVANCED) { variables.script(IF_SCRIPT) } else { None };
    let Some(code) = advanced else {
        let condition = query.unwrap_or_else(|| "true".to_owned());
        return Body::new(Kind::If(condition)).with_script_as_source();
    };
    // Such scripts often assign to `current`, which only a script step may.
    let also = query.map(|query| format!(" && ({query})")).unwrap_or_default();
    let code = format!(
        "{code}\nactivity.result = (answer == 'yes' || answer === true){also} ? 'yes' : 'no';\n"
    );
    let outcomes = Outcomes::Fixed(vec![outcome::YES, outcome::NO]);
    Body::new(Kind::Script(code)).with_outcomes(outcomes).with_script_as_source()
}

fn wait_step(query: Option<String>, variables: &Variables, notes: &mut Notes) -> Body {
    let condition = match (query, variables.script(WAIT_SCRIPT)) {
        (query, None) => query.unwrap_or_else(|| "true".to_owned()),
        (Some(query), Some(code)) if always_answers_true(code) => query,
        // In ServiceNow a script that sets no answer goes on waiting.
        (query, Some(code)) => {
            let also = query.map(|query| format!(" && ({query})")).unwrap_or_default();
            format!("{code}\nanswer = String(answer) == 'true'{also};\n")
        }
    };
    let timeout = timeout(variables, notes).map(Box::new);
    Body::new(Kind::WaitFor { condition, timeout }).with_script_as_source()
}

fn always_answers_true(code: &str) -> bool {
    code.lines().filter(|line| !script::is_blank(line)).eq(["answer = true;"])
}

/// Finds the timeout of a wait, if it is switched on. The ids of its variables are not known, but
/// the form has no other switch or duration.
fn timeout(variables: &Variables, notes: &mut Notes) -> Option<TimerRequest> {
    let others: Vec<_> =
        variables.ids().filter(|id| ![WAIT_QUERY, WAIT_SCRIPT].contains(id)).collect();
    if !others.iter().any(|id| variables.is_on(id)) {
        return None;
    }
    let lengths = others.iter().filter_map(|id| timer::duration(variables.get(id)).ok());
    let length = format_duration(lengths.max().unwrap_or_default());
    let assumed = text!(
        "Its other settings are read as a timeout of {length}, in elapsed time.",
        "Seine weiteren Einstellungen gelten als Zeitlimit von {length}, in verstrichener Zeit."
    );
    notes.add(FindingKind::Assumed, assumed);
    Some(TimerRequest { duration: Some(length), ..TimerRequest::default() })
}

fn set_values(template: &str) -> Result<Body, Text> {
    let assignments = query::assignments(template)?;
    if assignments.is_empty() {
        return Ok(Body::new(Kind::Fork));
    }
    if assignments.iter().any(|(_, value)| value.starts_with(CODE)) {
        let line = |(path, value): &(String, String)| {
            format!("current.setValue('{path}', {});\n", query::value(value))
        };
        let code: String = assignments.iter().map(line).collect();
        return Ok(Body::new(Kind::Script(code)).with_script_as_source());
    }
    let fields = table(assignments.iter().map(|(path, text)| (path, field_value(text))));
    Ok(Body::new(Kind::Set(fields)))
}

/// Gives the text of a Set Values template the type that it would get in `record set`.
fn field_value(text: &str) -> Value {
    match typed_value(text) {
        Json::Bool(flag) => flag.into(),
        Json::Number(number) if let Some(number) = number.as_i64() => number.into(),
        // An export's dates are in UTC. Those of the seventies are durations.
        _ => match NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S") {
            Ok(utc) if !text.starts_with("197") => {
                utc.format("%Y-%m-%dT%H:%M:%SZ").to_string().into()
            }
            _ => text.into(),
        },
    }
}

/// Makes a step that lets a run pass `count` times. It counts in the scratchpad.
fn turnstile(name: &str, count: &str) -> Result<Body, Text> {
    let count: u32 = count.parse().map_err(|_| {
        text!(
            "Its count \"{}\" is not a number.",
            "Seine Anzahl „{}“ ist keine Zahl.",
            excerpt(count)
        )
    })?;
    let key = query::literal(&format!("passes of {name}"));
    let code = format!(
        "var key = {key};\n\
         workflow.scratchpad[key] = (workflow.scratchpad[key] || 0) + 1;\n\
         activity.result = workflow.scratchpad[key] <= {count} ? 'continue' : 'cancel';\n"
    );
    Ok(Body::new(Kind::Script(code)).with_outcomes(Outcomes::Fixed(vec!["continue", "cancel"])))
}
