//! A group of the stuck list: its title, the command that mends it, and its JSON.

use serde::Serialize;
use utoipa::ToSchema;

use crate::clock::Timestamp;
use crate::model::{Remedy, Stuck, StuckGroup, TargetKind, Verb, flag_with_text};
use crate::text::Language;
use crate::tr;

/// Says where it is stuck: its workflow and step, its action or its SLA.
fn stuck_place(stuck: &Stuck, language: Language) -> Option<String> {
    match (&stuck.workflow, &stuck.step) {
        (Some(workflow), Some(step)) => {
            Some(tr!(language, "{workflow}, step \"{step}\"", "{workflow}, Schritt „{step}“"))
        }
        (Some(workflow), None) => Some(workflow.clone()),
        (None, _) => stuck.action.clone().or_else(|| stuck.sla.clone()),
    }
}

/// Says where a group is stuck. Timers of their own go by the name of the first.
pub fn group_place(group: &StuckGroup, language: Language) -> String {
    let name = &group.first.name;
    stuck_place(&group.first, language)
        .unwrap_or_else(|| tr!(language, "{name} and others", "{name} und weitere"))
}

/// The noun for the members of a group, such as `runs`.
pub fn group_noun(group: &StuckGroup, language: Language) -> &'static str {
    let count = usize::try_from(group.count).unwrap_or(usize::MAX);
    group.first.kind().map_or(language.pick("action", "Aktion"), |kind| kind.noun(count, language))
}

/// Gives the command that carries out an entry's advice on `targets`, or that follows the change
/// of the config which it asks for. Advice that differs from record to record has none.
pub fn advised_command(stuck: &Stuck, targets: impl Fn(TargetKind) -> String) -> Option<String> {
    let (kind, verb) = match stuck.advice.remedy {
        Remedy::EditWorkflow => (TargetKind::Run, &Verb::MIGRATE),
        Remedy::EditDefinition if stuck.clock.is_some() => (TargetKind::Clock, &Verb::MIGRATE),
        Remedy::EditDefinition => (TargetKind::Timer, &Verb::RETRY),
        remedy => remedy.operation()?,
    };
    let parent = match kind {
        TargetKind::Timer => "",
        TargetKind::Run => "workflow ",
        TargetKind::Delivery => "delivery ",
        TargetKind::Clock => "sla ",
    };
    let mut words = vec![format!("waitdeck {parent}{} {}", verb.name, targets(kind))];
    words.extend(stuck.advice.map.iter().map(|pair| flag_with_text("map", pair)));
    match (stuck.advice.remedy, &stuck.step) {
        (Remedy::SkipStep, Some(step)) => words.push(flag_with_text("step", step)),
        (Remedy::EditTimer, _) => words.push("--script FILE".to_owned()),
        _ => {}
    }
    if !stuck.advice.outcomes.is_empty() {
        words.push("--as OUTCOME".to_owned());
    }
    Some(words.join(" "))
}

/// Gives the command that mends all members of a group, or else the one that lists them.
pub fn group_command(group: &StuckGroup) -> String {
    let id = &group.id;
    let all_members = |kind| match kind {
        TargetKind::Delivery => format!("--cause {id} --yes"),
        _ => format!("--filter cause:{id} --yes"),
    };
    advised_command(&group.first, all_members)
        .unwrap_or_else(|| format!("waitdeck stuck --cause {id}"))
}

/// What is stuck for one cause.
#[derive(Serialize, ToSchema)]
#[schema(as = StuckGroup)]
pub struct StuckGroupJson<'a> {
    id: &'a str,
    /// `timer`, `run`, `delivery`, `clock` or `action`.
    kind: &'a str,
    count: u64,
    /// Since when its oldest member has been stuck.
    since: Timestamp,
    workflow: Option<&'a str>,
    step: Option<&'a str>,
    action: Option<&'a str>,
    sla: Option<&'a str>,
    cause: &'a str,
    /// What helps now.
    remedy: Remedy,
    advice: &'a str,
    /// Selects its members' timers, runs or clocks.
    filter: String,
    command: String,
}

impl<'a> From<&'a StuckGroup> for StuckGroupJson<'a> {
    fn from(group: &'a StuckGroup) -> Self {
        let first = &group.first;
        Self {
            id: &group.id,
            kind: first.kind().map_or("action", |kind| kind.noun(1, Language::English)),
            count: group.count,
            since: group.since,
            workflow: first.workflow.as_deref(),
            step: first.step.as_deref(),
            action: first.action.as_deref(),
            sla: first.sla.as_deref(),
            cause: &group.cause().en,
            remedy: first.advice.remedy,
            advice: &first.advice.message.en,
            filter: format!("cause:{}", group.id),
            command: group_command(group),
        }
    }
}
