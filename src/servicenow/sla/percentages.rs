//! Follows an SLA workflow, and finds the percentages at which it notifies.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::model::{Percent, limits};
use crate::servicenow::activity::{
    self, BEGIN, BRANCH, END, IF, JOIN, LOG, RUN_SCRIPT, SET_VALUES, SWITCH,
};
use crate::servicenow::exits::Condition;
use crate::servicenow::export::Export;
use crate::servicenow::graph::Graph;
use crate::servicenow::message::Message;
use crate::servicenow::record::Record;
use crate::servicenow::variables::Variables;
use crate::text;
use crate::text::{Text, excerpt};

const PERCENTAGE_TIMER: &str = "8e291a23ac1464262f4366bb3182d840";
const PERCENTAGE: &str = "c36369760a0a0ba973b49249d16250b3";
/// An SLA may have this many alerts.
const MOST_ALERTS: usize = 50;
/// A walk that passes more activities than this is taken to be endless.
const MOST_VISITS: usize = 10_000;

/// What an SLA workflow does while its clock runs.
#[derive(Default)]
pub struct Course<'a> {
    /// The percentages at which it notifies.
    pub alerts: BTreeSet<Percent>,
    /// The names of the activities that do more than notify, or that choose a way.
    pub other_work: BTreeSet<&'a str>,
    /// The names of those that decide whether what follows happens.
    pub choices: BTreeSet<&'a str>,
    /// The names of those that wait for something else, so that no percentage is known after them.
    pub waits: BTreeSet<&'a str>,
    /// The percentage at which an End cuts off later notifications.
    pub cut_off: Option<Percent>,
}

struct Walk<'a, 'graph> {
    export: &'a Export,
    graph: &'graph Graph<'a>,
    course: Course<'a>,
    /// The activities still to visit, each with the percentage that has passed by then.
    open: Vec<(&'a Record, f64)>,
    /// The joins that were reached, by id, each with the latest arrival so far.
    joins: BTreeMap<&'a str, (&'a Record, f64)>,
    first_end: Option<Percent>,
}

/// Follows the workflow from `start`. The error says why its percentages cannot be known.
pub fn follow<'a>(
    export: &'a Export,
    graph: &Graph<'a>,
    start: &'a Record,
) -> Result<Course<'a>, Text> {
    let mut walk = Walk {
        export,
        graph,
        course: Course::default(),
        open: vec![(start, 0.0)],
        joins: BTreeMap::new(),
        first_end: None,
    };
    let mut seen = HashSet::new();
    while let Some((activity, passed)) = walk.open.pop().or_else(|| walk.earliest_join()) {
        if seen.insert((activity.id(), Percent::new(passed))) {
            walk.visit(activity, passed)?;
        }
        if seen.len() > MOST_VISITS || walk.course.alerts.len() > MOST_ALERTS {
            return Err(too_many());
        }
    }
    let Walk { mut course, first_end, .. } = walk;
    // An End finishes every branch. After a choice, it is not known whether a run comes to it.
    if let Some(end) = first_end
        && course.choices.is_empty()
        && course.alerts.last().is_some_and(|last| *last > end)
    {
        course.alerts.retain(|percent| *percent <= end);
        course.cut_off = Some(end);
    }
    Ok(course)
}

impl<'a> Walk<'a, '_> {
    /// A join goes on once nothing else can still come to it.
    fn earliest_join(&mut self) -> Option<(&'a Record, f64)> {
        let (join, _) = self.joins.values().min_by_key(|(_, passed)| Percent::new(*passed))?;
        self.joins.remove(join.id())
    }

    fn visit(&mut self, activity: &'a Record, mut passed: f64) -> Result<(), Text> {
        let name = activity::name(activity);
        let variables = Variables::new(self.graph.variables.of(activity.id()));
        match activity.get("activity_definition") {
            BEGIN | BRANCH | JOIN => {}
            END => {
                let here = Percent::new(passed);
                self.first_end = Some(self.first_end.map_or(here, |first| first.min(here)));
                return Ok(());
            }
            PERCENTAGE_TIMER => passed += percentage(name, variables.get(PERCENTAGE))?,
            _ if Message::of(activity, &variables, self.export).is_some() => {
                self.course.alerts.insert(Percent::new(passed));
            }
            IF | SWITCH | RUN_SCRIPT | SET_VALUES | LOG => {
                if variables.all().any(|code| code.contains("gs.eventQueue")) {
                    self.course.alerts.insert(Percent::new(passed));
                }
                self.course.other_work.insert(name);
            }
            _ => {
                self.course.other_work.insert(name);
                self.course.waits.insert(name);
                return Ok(());
            }
        }
        if passed > limits::PERCENT {
            return Err(too_many());
        }
        self.leave(activity, passed)
    }

    fn leave(&mut self, activity: &'a Record, passed: f64) -> Result<(), Text> {
        let name = activity::name(activity);
        let transitions = self.graph.transitions.of(activity.id());
        if transitions.is_empty() && activity.get("activity_definition") == BEGIN {
            return Err(lacks_successor(name));
        }
        for transition in transitions {
            match self.exit_of(activity, transition) {
                Exit::Usual => {}
                Exit::Exceptional => continue,
                Exit::Chosen => {
                    self.course.other_work.insert(name);
                    self.course.choices.insert(name);
                }
            }
            let next = self.export.find("wf_activity", transition.get("to"));
            let next = next.ok_or_else(|| lacks_successor(name))?;
            if next.get("activity_definition") == JOIN {
                let (_, latest) = self.joins.entry(next.id()).or_insert((next, passed));
                *latest = latest.max(passed);
            } else {
                self.open.push((next, passed));
            }
        }
        Ok(())
    }

    fn exit_of(&self, activity: &Record, transition: &Record) -> Exit {
        let kind = activity.get("activity_definition");
        let is_timer = kind == PERCENTAGE_TIMER;
        if kind == JOIN {
            return Exit::Usual;
        }
        let Some(exit) = self.export.find("wf_condition", transition.get("condition")) else {
            return match transition.label("condition") {
                "Always" | "Normal" => Exit::Usual,
                "Repair" => Exit::Exceptional,
                _ => Exit::Chosen,
            };
        };
        match Condition::of(exit.get("condition")) {
            _ if exit.is_true("else_flag") => Exit::Chosen,
            Condition::Always | Condition::Succeeded => Exit::Usual,
            Condition::Results(results) if is_timer && results.contains(&"complete") => Exit::Usual,
            Condition::Results(_) if is_timer => Exit::Exceptional,
            Condition::Script(test) if test.replace(' ', "") == "activity.result!='repair'" => {
                Exit::Usual
            }
            _ => Exit::Chosen,
        }
    }
}

/// When a run takes an exit.
enum Exit {
    Usual,
    /// Only when the SLA is repaired or cancelled.
    Exceptional,
    /// It depends on the ticket.
    Chosen,
}

fn percentage(timer: &str, written: &str) -> Result<f64, Text> {
    match written.parse() {
        Ok(percent) if (0.0..=limits::PERCENT).contains(&percent) => Ok(percent),
        _ => Err(text!(
            "The percentage \"{}\" of \"{}\" cannot be read.",
            "Der Prozentsatz „{}“ von „{}“ ist nicht lesbar.",
            excerpt(written),
            excerpt(timer)
        )),
    }
}

fn lacks_successor(name: &str) -> Text {
    text!(
        "The export lacks what follows \"{}\".",
        "Im Export fehlt, was auf „{}“ folgt.",
        excerpt(name)
    )
}

fn too_many() -> Text {
    text!(
        "It loops, or notifies more than {MOST_ALERTS} times.",
        "Er läuft im Kreis oder benachrichtigt mehr als {MOST_ALERTS}-mal."
    )
}
