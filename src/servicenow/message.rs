//! Notifications and events. They never wait: they are logged, and go to an action if one is named.

use super::activity;
use super::export::Export;
use super::port::{ScriptPorter, ScriptSite};
use super::query::{bracketed, literal, template};
use super::record::Record;
use super::report::{FindingKind, Notes};
use super::scratchpad::Scratchpad;
use super::sending::{FIELD, delivery_note};
use super::step::{Body, Kind, Sends};
use super::variables::Variables;
use crate::text;

const NOTIFICATION: &str = "0a6c97790a0a0b2756919eb960284334";
const TO: &str = "c35daa890a0a0ba96248a709c32994d6";
const TO_GROUPS: &str = "ae2121c70a0a0b3459708c9a60cd7312";
const ADVANCED: &str = "6d6816cd0a6a803f0853a8df38007572";
const TO_SCRIPT: &str = "c35dae3d0a0a0ba96248a7098ed9b4aa";
const SUBJECT: &str = "c35db2180a0a0ba96248a709d1b6df20";
const BODY: &str = "c35db5a50a0a0ba96248a70938ae8de6";
const CREATE_EVENT: &str = "9f680b92c0a801640026553f665b429f";
const EVENT: &str = "c35dcc7a0a0a0ba96248a70926fa68b5";
const PARAMETERS: [(&str, &str); 2] =
    [("parm1", "c35dd0310a0a0ba96248a70936d276b3"), ("parm2", "c35dd3ef0a0a0ba96248a70947e35325")];

pub struct Message {
    /// The line for the log, in which `${field}` is still to be filled in.
    summary: String,
    /// Each key that the action gets, and the expression for its value.
    parts: Vec<(&'static str, String)>,
    /// The text of a notification, which stays as a comment if it is not sent.
    text: String,
}

impl Message {
    /// Reads a Notification or a Create Event, and gives None for any other activity.
    pub fn of(activity: &Record, variables: &Variables, export: &Export) -> Option<Self> {
        let kind = (activity.get("activity_definition"), activity.label("activity_definition"));
        let name = activity::name(activity);
        match kind {
            (NOTIFICATION, _) | (_, "Notification") => Some(Self::notification(name, variables)),
            (CREATE_EVENT, _) | (_, "Create Event") => Some(Self::event(name, variables, export)),
            _ => None,
        }
    }

    fn notification(name: &str, variables: &Variables) -> Self {
        let subject = match variables.get(SUBJECT) {
            "" => name,
            subject => subject,
        };
        let mut parts = vec![
            ("subject", template(subject)),
            ("text", template(variables.get(BODY))),
            ("to", template(variables.get(TO))),
            ("to_groups", template(variables.get(TO_GROUPS))),
        ];
        if variables.is_on(ADVANCED)
            && let Some(code) = variables.script(TO_SCRIPT)
        {
            let answer = format!("(function (answer) {{\n{code}\n;return answer;\n}})()");
            parts.push(("to_script", format!("String({answer} ?? '')")));
        }
        Self {
            summary: format!("Notification: {subject}"),
            parts,
            text: variables.get(BODY).into(),
        }
    }

    fn event(name: &str, variables: &Variables, export: &Export) -> Self {
        let id = variables.get(EVENT);
        let registered = export.find("sysevent_register", id).map(|event| event.get("event_name"));
        let mut parts = vec![("event", literal(registered.unwrap_or(id)))];
        for (key, variable) in PARAMETERS {
            let code = variables.script(variable).map_or_else(|| literal(""), bracketed);
            parts.push((key, format!("String({code} ?? '')")));
        }
        let summary = format!("Event: {}", registered.unwrap_or(name));
        Self { summary, parts, text: String::new() }
    }

    /// Makes the step that logs the message and, if there is an action, puts it into the record.
    pub fn into_body(
        self,
        activity: &str,
        porter: &mut ScriptPorter,
        scratchpad: &Scratchpad,
        notes: &mut Notes,
    ) -> Body {
        notes.add(FindingKind::Notification, delivery_note(porter.action));
        let logged = Body { remark: self.text, ..activity::log_template(&self.summary) };
        if porter.action.is_none() {
            return logged;
        }
        let site = ScriptSite { activity, may_queue_events: false };
        let mut members = Vec::new();
        for (key, code) in self.parts {
            // A text with a gap is still worth sending.
            let is_text = matches!(key, "subject" | "text");
            let checked = if is_text { Ok(()) } else { scratchpad.check(&code) };
            match checked.and_then(|()| porter.port(&code, site)) {
                Ok(_) => members.push(format!("  {key}: {code},\n")),
                Err(reason) => {
                    let left_out = text!(
                        "The action does not get its \"{key}\".",
                        "Die Aktion erhält sein „{key}“ nicht."
                    );
                    notes.add(FindingKind::LeftOut, left_out.then(&reason));
                }
            }
        }
        let members = members.concat();
        // An assignment merges objects, so the last message is removed first.
        let code = format!(
            "{FIELD} = null;\n{FIELD} = {{\n{members}}};\nworkflow.info({});\n",
            template(&self.summary)
        );
        match porter.port(&code, site) {
            Ok(script) => Body { sends: Sends::Message, ..Body::new(Kind::Script(script.code)) },
            Err(reason) => {
                notes.add(FindingKind::LeftOut, reason);
                logged
            }
        }
    }
}
