//! Converts the activities of one workflow into steps.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::activity;
use super::exits::{self, Condition, Exit};
use super::export::{Export, Index};
use super::message::Message;
use super::port::ScriptPorter;
use super::record::Record;
use super::report::{FindingKind, Notes};
use super::scratchpad::Scratchpad;
use super::sending;
use super::step::{DONE, Kind, Step};
use super::timer::TimerConverter;
use super::variables::Variables;
use super::writer::Names;
use crate::text;
use crate::text::excerpt;

/// The activities of an export, and what connects them.
pub struct Graph<'a> {
    export: &'a Export,
    pub activities: Index<'a>,
    pub variables: Index<'a>,
    conditions: Index<'a>,
    pub transitions: Index<'a>,
}

/// An activity's step before it has routes.
struct Draft<'a> {
    id: &'a str,
    activity: Option<&'a Record>,
    variables: Variables<'a>,
    message: Option<Message>,
    step: Step,
}

impl<'a> Graph<'a> {
    pub fn new(export: &'a Export) -> Self {
        Self {
            export,
            activities: export.index("wf_activity", "workflow_version"),
            variables: export.index("sys_variable_value", "document_key"),
            conditions: export.index("wf_condition", "activity"),
            transitions: export.index("wf_transition", "from"),
        }
    }

    /// Converts the workflow that begins at `start`. The first step is where a run starts.
    pub fn steps(
        &self,
        start: &'a Record,
        timers: &mut TimerConverter,
        porter: &mut ScriptPorter,
    ) -> Vec<Step> {
        let (order, reached) = self.order(timers.workflow, start);
        let mut names = Names::default();
        let mut drafts = Vec::new();
        for (id, label) in order {
            drafts.push(self.draft(id, names.claim(label), timers, porter));
        }
        let scratchpad = follow_scratchpad(&mut drafts[..reached]);
        let name_of = drafts.iter().map(|draft| (draft.id, draft.step.name.clone())).collect();
        let first_end = drafts.iter().position(|draft| draft.step.body.is_end());
        let is_end_unreachable = first_end.is_some_and(|index| index >= reached);
        let mut steps = Vec::new();
        for Draft { id, message, mut step, .. } in drafts {
            if let Some(message) = message {
                step.body = message.into_body(&step.name, porter, &scratchpad, &mut step.notes);
            }
            let mut exits = self.exits(id, &name_of, &mut step.notes);
            let mut gap = None;
            if self.transitions.of(id).is_empty() && !step.body.is_end() {
                gap = dead_end(&mut step, is_end_unreachable, &mut names);
            }
            if let Some(gap) = &gap {
                exits = vec![Exit {
                    name: "",
                    condition: Condition::Succeeded,
                    to: vec![gap.name.clone()],
                }];
            }
            let deciders = exits::route(&mut step, &exits, &mut names, porter, &scratchpad);
            let senders = match porter.action {
                Some(action) => sending::senders(&mut step, action, &mut names),
                None => Vec::new(),
            };
            steps.push(step);
            steps.extend(senders);
            steps.extend(deciders);
            steps.extend(gap);
        }
        // A run starts at the first step, so a Begin that only leads to the second says nothing.
        if let [begin, second, ..] = steps.as_slice()
            && begin.only_leads_to(second)
            && !steps.iter().any(|step| step.leads_to(begin))
        {
            steps.remove(0);
        }
        steps
    }

    /// The activities' ids and names, each after those that lead to it, and how many of them a
    /// run can reach. Those come first.
    fn order(&self, version: &Record, start: &'a Record) -> (Vec<(&'a str, &'a str)>, usize) {
        let mut seen = HashSet::new();
        let mut order = self.order_from(start, &mut seen);
        let reached = order.len();
        for activity in self.activities.of(version.id()) {
            order.extend(self.order_from(activity, &mut seen));
        }
        (order, reached)
    }

    /// Walks depth first from `root` through the activities not `seen` yet. An activity is finished
    /// after all that follow it, so the reverse of that order puts it before them.
    fn order_from(&self, root: &'a Record, seen: &mut HashSet<&'a str>) -> Vec<(&'a str, &'a str)> {
        let mut finished = Vec::new();
        let mut stack = vec![(root.id(), root.get("name"), false)];
        while let Some((id, label, is_finished)) = stack.pop() {
            if is_finished {
                finished.push((id, self.activity(id).map_or(label, activity::name)));
            } else if seen.insert(id) {
                stack.push((id, label, true));
                for transition in self.transitions.of(id) {
                    stack.push((transition.get("to"), transition.label("to"), false));
                }
            }
        }
        finished.reverse();
        finished
    }

    fn activity(&self, id: &str) -> Option<&'a Record> {
        self.export.find("wf_activity", id)
    }

    fn draft(
        &self,
        id: &'a str,
        name: String,
        timers: &mut TimerConverter,
        porter: &mut ScriptPorter,
    ) -> Draft<'a> {
        let mut draft = Draft {
            id,
            activity: self.activity(id),
            variables: Variables::new(self.variables.of(id)),
            message: None,
            step: Step::new(name, Kind::Fork),
        };
        let Some(activity) = draft.activity else {
            let reason =
                text!("The export lacks this activity.", "Diese Aktivität fehlt im Export.");
            draft.step.make_manual(FindingKind::Missing, "", reason);
            return draft;
        };
        draft.message = Message::of(activity, &draft.variables, self.export);
        if draft.message.is_some() {
            return draft;
        }
        let Step { name, body, notes, .. } = &mut draft.step;
        let converted =
            activity::convert(activity, name, &draft.variables, self.export, timers, notes);
        let result = converted.and_then(|converted| {
            *body = converted;
            porter.port_body(body, name, notes).map_err(|reason| (FindingKind::Manual, reason))
        });
        if let Err((kind, reason)) = result {
            draft.step.make_manual(kind, activity.label("activity_definition"), reason);
        }
        draft
    }

    fn exits(&self, id: &str, name_of: &HashMap<&str, String>, notes: &mut Notes) -> Vec<Exit<'a>> {
        let mut by_condition = BTreeMap::<_, Vec<_>>::new();
        for transition in self.transitions.of(id) {
            by_condition.entry(transition.get("condition")).or_default().push(*transition);
        }
        let to = |transitions: &[&Record]| {
            transitions
                .iter()
                .filter_map(|transition| name_of.get(transition.get("to")).cloned())
                .collect()
        };
        let mut conditions = self.conditions.of(id).to_vec();
        conditions.sort_by_key(|condition| condition.get("order").parse().unwrap_or(0));
        let mut exits = Vec::new();
        for condition in conditions {
            let parsed = if condition.is_true("else_flag") {
                Condition::Else
            } else {
                Condition::of(condition.get("condition"))
            };
            let transitions = by_condition.remove(condition.id()).unwrap_or_default();
            exits.push(Exit {
                name: condition.get("name"),
                condition: parsed,
                to: to(&transitions),
            });
        }
        // The conditions of the remaining transitions are not in the export, but their names are.
        for transitions in by_condition.values() {
            let name = transitions.first().map_or("", |first| first.label("condition"));
            if name != "Always" {
                notes.add(
                    FindingKind::Missing,
                    text!(
                        "The export lacks the condition of its exit \"{}\".",
                        "Im Export fehlt die Bedingung seines Ausgangs „{}“.",
                        excerpt(name)
                    ),
                );
            }
            let parsed = if name == "Always" { Condition::Always } else { Condition::Unknown };
            exits.push(Exit { name, condition: parsed, to: to(transitions) });
        }
        exits
    }
}

/// Deals with a step that no transition leaves. If no way leads to the workflow's End, transitions
/// are missing and a run must not count as finished, so this gives a manual step at which it stops.
fn dead_end(step: &mut Step, is_end_unreachable: bool, names: &mut Names) -> Option<Step> {
    if !is_end_unreachable {
        let assumed = text!(
            "No transition leaves it, so its branch ends here.",
            "Kein Übergang führt von hier weiter, daher endet der Zweig."
        );
        step.notes.add(FindingKind::Assumed, assumed);
        return None;
    }
    let reason = text!(
        "The export lacks the transitions that lead from here to the End.",
        "Im Export fehlen die Übergänge, die von hier zum Ende führen."
    );
    let mut gap = Step::new(names.claim(&format!("{}: what follows?", step.name)), Kind::Fork);
    gap.make_manual(FindingKind::Missing, "", reason);
    gap.routes = vec![(DONE.to_owned(), Vec::new())];
    Some(gap)
}

/// Makes each step manual whose script reads what a manual step would have set, and so on from there.
fn follow_scratchpad(drafts: &mut [Draft]) -> Scratchpad {
    let mut scratchpad = Scratchpad::default();
    for Draft { step, variables, .. } in drafts.iter() {
        if step.body.is_manual() {
            scratchpad.add_manual_step(variables.all());
        } else if let Some(code) = step.body.script() {
            scratchpad.add_script(code);
        }
    }
    let mut has_changed = true;
    while has_changed {
        has_changed = false;
        for Draft { step, activity, .. } in drafts.iter_mut() {
            // The converter's own scripts allow for a value that is not there.
            if step.body.source.is_empty() {
                continue;
            }
            let Some(code) = step.body.script() else { continue };
            if let Err(reason) = scratchpad.check(code) {
                scratchpad.add_manual_step([code]);
                let kind = activity.map_or("", |activity| activity.label("activity_definition"));
                step.make_manual(FindingKind::Manual, kind, reason);
                has_changed = true;
            }
        }
    }
    scratchpad
}

/// For each step, whether a run can come to it.
pub fn reachable(steps: &[Step]) -> Vec<bool> {
    let index_of: HashMap<_, _> =
        steps.iter().enumerate().map(|(index, step)| (&step.name, index)).collect();
    let mut is_reached = vec![false; steps.len()];
    let mut open = vec![0];
    while let Some(index) = open.pop() {
        if is_reached.get(index) == Some(&false) {
            is_reached[index] = true;
            open.extend(steps[index].successors().filter_map(|name| index_of.get(name)));
        }
    }
    is_reached
}
