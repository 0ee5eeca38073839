//! Turns what a script threw into a message with its line.

use boa_engine::error::EngineError;
use boa_engine::{Context, JsError, JsNativeErrorKind};

use super::analysis::Analysis;
use super::syntax::fault_at_line;
use crate::model::Fault;
use crate::script::api::{self, ends_line};
use crate::script::host;
use crate::text;
use crate::text::{Text, excerpt};

/// The script's name in boa's backtraces.
pub const SCRIPT_PATH: &str = "script";

pub fn thrown(error: &JsError, analysis: &Analysis, context: &mut Context) -> Fault {
    // If the script caught the error for a missing API, that one is the cause.
    let caught = api::caught_missing_api(context);
    let error = caught.as_ref().unwrap_or(error);
    let position = position(error);
    let mut line = position.map(|(line, _)| line);
    if matches!(error.as_engine(), Some(EngineError::Panic(_)))
        && let Some(refusal) = host::with(|state| state.refusal.take())
    {
        return fault_at_line(refusal, line);
    }
    let Ok(native) = error.try_native(context) else {
        let words = match (error.as_engine(), error.as_opaque()) {
            (Some(limit), _) => limit.to_string(),
            (_, Some(value)) => api::text_of(value, context).unwrap_or_default(),
            _ => String::new(),
        };
        return fault_at_line(Text::verbatim(host::shortened(&words)), line);
    };
    let thrown_message = native.message();
    let undefined = thrown_message.strip_suffix(" is not defined");
    let own_refusal =
        host::with(|state| state.refusal.take_if(|refusal| refusal.en == thrown_message));
    let message = if let Some(refusal) = own_refusal {
        refusal
    } else if let (JsNativeErrorKind::Reference, Some(name)) = (native.kind(), undefined) {
        // boa knows the lines of calls and assignments, but not that of a plain variable.
        if let Some(lines) = analysis.reads.get(name)
            && let Some(next_read) = lines.range(line.unwrap_or(0)..).next()
        {
            line = Some(*next_read);
        }
        not_defined(&with_member(name, &analysis.text, line))
    } else if api::is_failed_call(thrown_message)
        && let Some(name) = position.and_then(|position| callee(&analysis.text, position))
    {
        text!(
            "TypeError: {name} is not a function, or is an API that waitdeck does not support.",
            "TypeError: {name} ist keine Funktion oder eine API, die waitdeck nicht unterstützt."
        )
    } else {
        Text::verbatim(host::shortened(&format!("{}: {thrown_message}", native.kind())))
    };
    fault_at_line(message, line)
}

/// A scope alone says little, so `sn_ws` becomes `sn_ws.RESTMessageV2`.
fn with_member(name: &str, text: &str, line: Option<u32>) -> String {
    let member = || {
        let line = text.split(ends_line).nth(line?.checked_sub(1)? as usize)?;
        let after = line.split_once(&format!("{name}."))?.1;
        after.split(|c: char| !is_in_name(c)).next()
    };
    let is_scope =
        matches!(name, "global" | "Packages") || name.starts_with("sn_") || name.starts_with("x_");
    match member() {
        Some(member) if is_scope => format!("{name}.{member}"),
        _ => name.to_owned(),
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_$.".contains(character)
}

fn not_defined(name: &str) -> Text {
    let name = excerpt(name);
    if name.starts_with("Glide") || name.contains('.') {
        return text!(
            "ReferenceError: {name} is not defined: waitdeck does not support this ServiceNow API. Put the data into the record instead.",
            "ReferenceError: {name} ist nicht definiert: waitdeck unterstützt diese ServiceNow-API nicht. Legen Sie die Daten stattdessen im Datensatz ab."
        );
    }
    text!("ReferenceError: {name} is not defined", "ReferenceError: {name} ist nicht definiert")
}

/// The innermost line and column in the script. boa gives its backtrace only as text.
fn position(error: &JsError) -> Option<(u32, usize)> {
    let marker = format!("({SCRIPT_PATH}:");
    error.to_string().split("\n    at ").skip(1).find_map(|frame| {
        let (line, column) = frame.split_once(&marker)?.1.strip_suffix(')')?.split_once(':')?;
        Some((line.parse().ok()?, column.parse().ok()?))
    })
}

/// The dotted name of what is called. boa places a call at its bracket, and a `new` at that word.
fn callee(text: &str, (line, column): (u32, usize)) -> Option<String> {
    let line = text.split(ends_line).nth(line.checked_sub(1)? as usize)?;
    let (before, after) = line.split_at(line.char_indices().nth(column.checked_sub(1)?)?.0);
    let name = match after.strip_prefix("new ") {
        Some(class) => class.trim_start().split(|c| !is_in_name(c)).next()?,
        None => before.trim_end().rsplit(|c| !is_in_name(c)).next()?,
    };
    match name.trim_start_matches('.') {
        "" => None,
        name => Some(excerpt(name)),
    }
}
