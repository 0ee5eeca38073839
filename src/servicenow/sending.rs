//! How a message gets from a step to the action.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::scratchpad::UNSENT;
use super::step::{Kind, Sends, Step};
use super::writer::Names;
use crate::model::outcome;
use crate::text;
use crate::text::Text;

/// An action receives the record, so the message travels in this field.
pub const FIELD: &str = "current.last_message";

/// What the report says of a notification or an event.
pub fn delivery_note(action: Option<&str>) -> Text {
    match action {
        Some(action) => text!(
            "It is logged, and goes to the action \"{action}\".",
            "Wird protokolliert und geht an die Aktion „{action}“."
        ),
        None => text!(
            "It is logged, and nobody is told. To send it, convert again with --action NAME.",
            "Wird nur protokolliert. Zum Senden wandeln Sie mit --action NAME erneut um."
        ),
    }
}

/// The function that takes the place of `gs.eventQueue`.
pub fn queue_function(has_action: bool) -> &'static str {
    static QUEUEING: LazyLock<String> = LazyLock::new(|| {
        format!(
            "function queueEvent(name, record, parm1, parm2) {{\n  \
               workflow.info('Event: ' + name);\n  \
               (workflow.scratchpad['{UNSENT}'] ??= []).push({{\n    \
                 event: String(name), parm1: String(parm1 ?? ''), parm2: String(parm2 ?? ''),\n  \
               }});\n}}"
        )
    });
    if has_action {
        &QUEUEING
    } else {
        "function queueEvent(name) { workflow.info('Event: ' + name); }"
    }
}

/// Leads each route of `step` through the steps that send its messages, and returns those. They get
/// no branch of their own, because an End could cancel that.
pub fn senders(step: &mut Step, action: &str, names: &mut Names) -> Vec<Step> {
    if step.body.sends == Sends::Nothing {
        return Vec::new();
    }
    let mut steps = Vec::new();
    // Routes that lead to the same steps share their senders.
    let mut first_sender_for = HashMap::new();
    for (outcome, to) in &mut step.routes {
        if outcome == outcome::ERROR {
            continue;
        }
        let first_sender = first_sender_for.entry(to.clone()).or_insert_with(|| {
            let senders = senders_before(to, &step.name, step.body.sends, action, names);
            let first = senders[0].name.clone();
            steps.extend(senders);
            first
        });
        *to = vec![first_sender.clone()];
    }
    steps
}

/// Makes the steps that send what the step `source` left, and then lead to `to`.
fn senders_before(
    to: &[String],
    source: &str,
    sends: Sends,
    action: &str,
    names: &mut Names,
) -> Vec<Step> {
    let name = names.claim(&format!("{source}: send"));
    let mut send = Step::new(name, Kind::Action(action.to_owned()));
    if sends != Sends::Queue {
        send.routes = vec![(outcome::COMPLETED.to_owned(), to.to_vec())];
        return vec![send];
    }
    let next = next_event(&names.claim(&format!("{source}: next event")), &send.name, to);
    send.routes = vec![(outcome::COMPLETED.to_owned(), vec![next.name.clone()])];
    vec![next, send]
}

/// Makes the step that moves one queued event into the record, until none is left.
fn next_event(name: &str, send: &str, when_done: &[String]) -> Step {
    let code = format!(
        "var event = workflow.scratchpad['{UNSENT}']?.shift();\n\
         if (event) {{\n  {FIELD} = null;\n  {FIELD} = event;\n  activity.result = 'send';\n}}\n"
    );
    let mut step = Step::new(name.to_owned(), Kind::Script(code));
    step.routes = vec![
        ("send".to_owned(), vec![send.to_owned()]),
        (outcome::COMPLETED.to_owned(), when_done.to_vec()),
    ];
    step
}
