//! What each kind of activity does, as a step without its routes.

use std::collections::{BTreeSet, HashMap};

use chrono::NaiveDateTime;
use serde_json::Value as Json;
use toml_edit::Value;

use super::export::Record;
use super::query::{self, CODE};
use super::report::{FindingKind, Notes};
use super::step::{Outcomes, Work};
use super::timer::{self, Timers};
use super::writer::table;
use crate::calendar::format_duration;
use crate::model::{outcome, typed_value};
use crate::text::{Text, excerpt};
use crate::{script, text};

pub const BEGIN: &str = "c7a5e32c0a0a0b3a002377c24ed8ea76";
const END: &str = "c7a66f7d0a0a0b3a004544a6d2f14076";
const BRANCH: &str = "a246173ac0a8016400a47421cd41e42c";
const JOIN: &str = "7c9a2ba9c0a801650021ada408de0ebd";
const TIMER: &str = "3961a1da0a0a0b5c00ecd84822f70d85";
const RUN_SCRIPT: &str = "db8c65aec0a8016501d00259bc7203a4";
const RUN_SCRIPT_SCRIPT: &str = "c35ddef20a0a0ba96248a7090eccd518";
const IF: &str = "98f621ca0a0a0b5900f7c291f5e45a0e";
const IF_QUERY: &str = "493cba6a0a6a803f07df24b118473551";
const IF_ADVANCED: &str = "493d2c1d0a6a803f3217a75738ea3289";
const IF_SCRIPT: &str = "c35e50810a0a0ba96248a709b450fc32";
const SET_VALUES: &str = "1ca8d7cf0a0a0b265e9a000c2c08248c";
const SET_VALUES_TEMPLATE: &str = "1cb38c8f0a0a0b266fb48e08de35f507";
const WAIT: &str = "d93a02ae0a0a0aa30077abad3fdac035";
const WAIT_QUERY: &str = "c35dc4cd0a0a0ba96248a70990c1ac54";
const WAIT_SCRIPT: &str = "c35debce0a0a0ba96248a709440cf31a";
const LOG: &str = "396807940a0a0b5c00afd9f67d9fd7a2";
const LOG_MESSAGE: &str = "c35dbd1a0a0a0ba96248a7092864142d";
const SWITCH: &str = "f84eda480a0a3c1800a6fa8c7badf346";
const SWITCH_TYPE: &str = "f85385830a0a3c18008599b17b971cbd";
const SWITCH_FIELD: &str = "f8575c7d0a0a3c1800b8f4d25403c852";
const TURNSTILE: &str = "29bdded40a0a0b1d0062a5b4bdf81dd7";
const TURNSTILE_COUNT: &str = "c35db95c0a0a0ba96248a709389c5a86";

/// An activity's settings, by the id of each variable.
pub struct Variables<'a>(HashMap<&'a str, &'a Record>);

impl<'a> Variables<'a> {
    pub fn new(values: &[&'a Record]) -> Self {
        let mut values = values.to_vec();
        values.sort_by_key(|value| value.updated());
        Self(values.into_iter().map(|value| (value.get("variable"), value)).collect())
    }

    pub fn get(&self, variable: &str) -> &'a str {
        self.code(variable).trim_start()
    }

    pub fn code(&self, variable: &str) -> &'a str {
        self.0.get(variable).map_or("", |value| value.verbatim("value"))
    }

    /// A script, unless it is only the comments that the form starts with.
    fn script(&self, variable: &str) -> Option<&'a str> {
        Some(self.code(variable)).filter(|code| !script::is_blank(code))
    }
}

/// Notes what the scripts of an export need.
#[derive(Default)]
pub struct Needs {
    pub properties: BTreeSet<String>,
}

impl Needs {
    pub fn of(&mut self, code: &str, notes: &mut Notes) {
        self.properties.extend(script::properties_read(code));
        let apis = script::unsupported_apis(code);
        if !apis.is_empty() {
            let list = |line: &str| {
                let each = apis
                    .iter()
                    .map(|(name, number)| format!("{} ({line} {number})", excerpt(name)));
                each.collect::<Vec<_>>().join(", ")
            };
            let message = Text {
                en: format!("The script fails where it reaches {}.", list("line")),
                de: format!("Das Skript scheitert, sobald es {} erreicht.", list("Zeile")),
            };
            notes.add(FindingKind::UnsupportedApi, message);
        }
    }
}

/// An activity's name, or else that of its kind.
pub fn name(activity: &Record) -> &str {
    Some(activity.get("name"))
        .filter(|name| !name.is_empty())
        .unwrap_or(activity.label("activity_definition"))
}

/// `name` is the step's. What cannot be converted becomes a manual step.
pub fn convert(
    activity: &Record,
    name: &str,
    variables: &Variables,
    timers: &mut Timers,
    notes: &mut Notes,
) -> Work {
    let definition = activity.get("activity_definition");
    let timer_step = |timer| Work::new("timer", timer, &[outcome::COMPLETED, outcome::CANCELLED]);
    let work = match definition {
        BEGIN | BRANCH => Ok(Work::fork()),
        END => Ok(Work::new("end", true, &[])),
        JOIN => Ok(Work::new("join", true, &[outcome::COMPLETED, outcome::INCOMPLETE])),
        TIMER | RUN_SCRIPT | IF | SET_VALUES | WAIT | LOG | TURNSTILE if variables.0.is_empty() => {
            let lack = text!(
                "The export lacks its settings, which are sys_variable_value records.",
                "Im Export fehlen seine Einstellungen, also die sys_variable_value-Datensätze."
            );
            notes.add(FindingKind::Missing, lack.clone());
            if definition == TIMER { Ok(timer_step(timer::blocked(&lack))) } else { Err(lack) }
        }
        TIMER => Ok(timer_step(timers.convert(variables, notes))),
        RUN_SCRIPT => {
            Ok(Work { outcomes: Outcomes::OfScript, ..run(variables.script(RUN_SCRIPT_SCRIPT)) })
        }
        IF => decide(variables),
        SET_VALUES => set_values(variables.get(SET_VALUES_TEMPLATE)),
        WAIT => wait(variables, notes),
        LOG => Ok(log(variables.get(LOG_MESSAGE))),
        SWITCH if variables.get(SWITCH_TYPE) == "field" => {
            let code = format!(
                "activity.result = current.getValue({});",
                query::literal(variables.get(SWITCH_FIELD))
            );
            Ok(Work { outcomes: Outcomes::OfScript, ..run(Some(&code)) })
        }
        TURNSTILE => turnstile(name, variables.get(TURNSTILE_COUNT)),
        _ => Err(text!(
            "\"{}\" needs the instance.",
            "„{}“ braucht die Instanz.",
            excerpt(activity.label("activity_definition"))
        )),
    };
    work.unwrap_or_else(|reason| {
        notes.add(
            FindingKind::Manual,
            reason
                .then(&text!("An operator picks its outcome.", "Ein Bediener wählt das Ergebnis.")),
        );
        Work::manual(&format!("{}: {name}", excerpt(activity.label("activity_definition"))))
    })
}

fn run(code: Option<&str>) -> Work {
    Work::plain("script", code.unwrap_or("// Nothing to do."))
}

fn log(message: &str) -> Work {
    if message.starts_with(CODE) {
        return Work::plain("script", format!("workflow.info{};", query::value(message)));
    }
    if !message.contains("${workflow.") {
        return if message.is_empty() { Work::fork() } else { Work::plain("log", message) };
    }
    // A log step fills in only the record's fields.
    let mut pieces = message.split("${");
    let mut parts = vec![query::literal(pieces.next().unwrap_or_default())];
    for piece in pieces {
        let Some((path, rest)) = piece.split_once('}').filter(|(path, _)| query::is_path(path))
        else {
            parts.push(query::literal(&format!("${{{piece}")));
            continue;
        };
        parts.push(if path.starts_with("workflow.") {
            format!("({} ?? '')", path.replace('.', "?."))
        } else {
            query::field(path)
        });
        parts.extend((!rest.is_empty()).then(|| query::literal(rest)));
    }
    Work::plain("script", format!("workflow.info({});", parts.join(" + ")))
}

fn decide(variables: &Variables) -> Result<Work, Text> {
    let outcomes = [outcome::YES, outcome::NO];
    let query = query::to_script(variables.get(IF_QUERY))?;
    let is_advanced = matches!(variables.get(IF_ADVANCED), "1" | "true");
    let Some(code) = variables.script(IF_SCRIPT).filter(|_| is_advanced) else {
        return Ok(Work::new("if", query.as_deref().unwrap_or("true"), &outcomes));
    };
    // Such scripts often assign to `current`, which only a script step may.
    let also = query.map(|query| format!(" && ({query})")).unwrap_or_default();
    let verdict =
        format!("activity.result = (answer == 'yes' || answer === true){also} ? 'yes' : 'no';");
    Ok(Work::new("script", format!("{code}\n{verdict}\n"), &outcomes))
}

fn wait(variables: &Variables, notes: &mut Notes) -> Result<Work, Text> {
    let condition =
        match (query::to_script(variables.get(WAIT_QUERY))?, variables.script(WAIT_SCRIPT)) {
            (query, None) => query.unwrap_or_else(|| "true".to_owned()),
            (Some(query), Some(code))
                if code.lines().filter(|line| !script::is_blank(line)).eq(["answer = true;"]) =>
            {
                query
            }
            // In ServiceNow a script that sets no answer goes on waiting.
            (query, Some(code)) => {
                let also = query.map(|query| format!(" && ({query})")).unwrap_or_default();
                format!("{code}\nanswer = String(answer) == 'true'{also};\n")
            }
        };
    let mut work = Work::plain("wait_for", condition);
    // The ids of the timeout's variables are not known, but the form has no other switch or duration.
    let others = || {
        variables
            .0
            .keys()
            .filter(|id| ![WAIT_QUERY, WAIT_SCRIPT].contains(id))
            .map(|id| variables.get(id))
    };
    if others().any(|value| matches!(value, "1" | "true")) {
        let length = others()
            .filter_map(|value| timer::duration(value).ok().filter(|_| !value.is_empty()))
            .max();
        let length = format_duration(length.unwrap_or_default());
        notes.add(FindingKind::Assumed, text!(
            "Its other settings are read as a timeout of {length}, in elapsed time.",
            "Seine weiteren Einstellungen gelten als Zeitlimit von {length}, in verstrichener Zeit."
        ));
        work.entries.push(("timeout", table([("duration", length.into())]).into()));
        work.outcomes = Outcomes::Fixed(vec![outcome::COMPLETED, outcome::TIMEOUT]);
    }
    Ok(work)
}

fn set_values(template: &str) -> Result<Work, Text> {
    let assignments = query::assignments(template)?;
    if assignments.is_empty() {
        return Ok(Work::fork());
    }
    if assignments.iter().any(|(_, value)| value.starts_with(CODE)) {
        let line = |(path, value): &(String, String)| {
            format!("current.setValue('{path}', {});\n", query::value(value))
        };
        return Ok(Work::plain("script", assignments.iter().map(line).collect::<String>()));
    }
    let typed = |text: &str| match typed_value(text) {
        Json::Bool(flag) => flag.into(),
        Json::Number(number) if let Some(number) = number.as_i64() => number.into(),
        // An export's dates are in UTC. Those of the seventies are durations.
        _ => match NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S") {
            Ok(utc) if !text.starts_with("197") => {
                utc.format("%Y-%m-%dT%H:%M:%SZ").to_string().into()
            }
            _ => Value::from(text),
        },
    };
    Ok(Work::plain("set", table(assignments.iter().map(|(path, text)| (path, typed(text))))))
}

fn turnstile(name: &str, count: &str) -> Result<Work, Text> {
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
    Ok(Work::new("script", code, &["continue", "cancel"]))
}
