//! A step of a converted workflow, and how the config spells it.

use std::collections::HashSet;
use std::hash::Hash;

use toml_edit::{Array, InlineTable, Value};

use super::report::{FindingKind, Notes};
use super::writer::{Toml, table, timer_table};
use crate::model::{TimerRequest, limits, outcome};
use crate::text;
use crate::text::{Text, excerpt};

/// The outcome of a manual step that offers no choice.
pub const DONE: &str = "done";

pub struct Step {
    pub name: String,
    pub body: Body,
    pub routes: Routes,
    pub notes: Notes,
}

/// Each outcome, and the steps that follow it.
pub type Routes = Vec<(String, Vec<String>)>;

/// What a step does, apart from its name and its routes.
pub struct Body {
    pub kind: Kind,
    pub outcomes: Outcomes,
    /// The export's script, for an operator to see. It is empty if the converter wrote the script.
    pub source: String,
    /// Text of the activity that the step has no key for. It becomes a comment.
    pub remark: String,
    pub sends: Sends,
}

/// The kinds of step that the config has, each with its settings.
pub enum Kind {
    /// The step does nothing but lead on.
    Fork,
    Join,
    End,
    Timer(Box<TimerRequest>),
    WaitFor {
        condition: String,
        timeout: Option<Box<TimerRequest>>,
    },
    If(String),
    Script(String),
    Set(InlineTable),
    Log(String),
    Action(String),
    Manual(String),
}

/// What a step leaves for the action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sends {
    Nothing,
    /// It puts one message into the record.
    Message,
    /// It puts any number of events into the scratchpad.
    Queue,
}

/// The ways in which a step can end.
pub enum Outcomes {
    Fixed(Vec<&'static str>),
    /// It ends with whatever the script puts into `activity.result`.
    OfScript,
    /// It ends with whichever outcome an operator picks.
    OfOperator,
}

impl Kind {
    fn usual_outcomes(&self) -> Outcomes {
        use outcome::{CANCELLED, COMPLETED, INCOMPLETE, NO, TIMEOUT, YES};
        Outcomes::Fixed(match self {
            Self::Manual(_) => return Outcomes::OfOperator,
            Self::End => vec![],
            Self::Join => vec![COMPLETED, INCOMPLETE],
            Self::Timer(_) => vec![COMPLETED, CANCELLED],
            Self::If(_) => vec![YES, NO],
            Self::WaitFor { timeout: Some(_), .. } => vec![COMPLETED, TIMEOUT],
            Self::WaitFor { timeout: None, .. }
            | Self::Fork
            | Self::Script(_)
            | Self::Set(_)
            | Self::Log(_)
            | Self::Action(_) => vec![COMPLETED],
        })
    }

    fn write(&self, toml: &mut Toml) {
        match self {
            // Its routes say all.
            Self::Fork => {}
            Self::Join => toml.entry("join", true),
            Self::End => toml.entry("end", true),
            Self::Timer(timer) => toml.entry("timer", timer_table(timer)),
            Self::WaitFor { condition, timeout } => {
                toml.entry("wait_for", condition);
                if let Some(timeout) = timeout {
                    toml.entry("timeout", timer_table(timeout));
                }
            }
            Self::If(condition) => toml.entry("if", condition),
            Self::Script(code) => toml.entry("script", code),
            Self::Set(fields) => toml.entry("set", fields.clone()),
            Self::Log(message) => toml.entry("log", message),
            Self::Action(name) => toml.entry("action", name),
            Self::Manual(question) => toml.entry("manual", question),
        }
    }
}

impl Body {
    pub fn new(kind: Kind) -> Self {
        Self {
            outcomes: kind.usual_outcomes(),
            kind,
            source: String::new(),
            remark: String::new(),
            sends: Sends::Nothing,
        }
    }

    pub fn with_outcomes(self, outcomes: Outcomes) -> Self {
        Self { outcomes, ..self }
    }

    /// Marks its script as the export's own, which an operator sees if the step becomes manual.
    pub fn with_script_as_source(self) -> Self {
        Self { source: self.script().unwrap_or_default().to_owned(), ..self }
    }

    pub fn is_end(&self) -> bool {
        matches!(self.kind, Kind::End)
    }

    pub fn is_manual(&self) -> bool {
        matches!(self.kind, Kind::Manual(_))
    }

    pub fn is_script_step(&self) -> bool {
        matches!(self.kind, Kind::Script(_))
    }

    pub fn can_fail(&self) -> bool {
        matches!(self.kind, Kind::Script(_) | Kind::If(_) | Kind::WaitFor { .. } | Kind::Timer(_))
    }

    /// The JavaScript in it, whether that is a step's script, a condition or a timer's script.
    pub fn script(&self) -> Option<&str> {
        match &self.kind {
            Kind::Script(code) | Kind::If(code) | Kind::WaitFor { condition: code, .. } => {
                Some(code)
            }
            Kind::Timer(timer) => timer.script.as_deref(),
            _ => None,
        }
    }

    /// Replaces what [`Body::script`] gives.
    pub fn set_script(&mut self, new_code: String) {
        match &mut self.kind {
            Kind::Script(code) | Kind::If(code) | Kind::WaitFor { condition: code, .. } => {
                *code = new_code;
            }
            Kind::Timer(timer) => timer.script = Some(new_code),
            _ => {}
        }
    }
}

impl Step {
    pub fn new(name: String, kind: Kind) -> Self {
        Self { name, body: Body::new(kind), routes: Vec::new(), notes: Notes::default() }
    }

    /// Makes it a manual step, whose question gives the reason and shows the script.
    /// `activity` is the kind of activity, or empty if that is not known.
    pub fn make_manual(&mut self, finding: FindingKind, activity: &str, reason: Text) {
        const CUT_NOTICE: &str = "\n… The config has the whole script, as a comment.";
        let title = match activity {
            "" => self.name.clone(),
            _ => format!("{}: {}", excerpt(activity), self.name),
        };
        let source = std::mem::take(&mut self.body.source);
        let mut question = format!("{title}\n{}\n\n{}", reason.en, source.trim()).trim().to_owned();
        let mut remark = String::new();
        if question.len() > limits::REASON {
            question.truncate(question.floor_char_boundary(limits::REASON - CUT_NOTICE.len()));
            question += CUT_NOTICE;
            remark = source;
        }
        self.body = Body { remark, ..Body::new(Kind::Manual(question)) };
        // What was noted about the step that it replaces no longer holds.
        self.notes = Notes::default();
        let operator = text!("An operator picks its outcome.", "Ein Bediener wählt das Ergebnis.");
        self.notes.add(finding, reason.then(&operator));
    }

    /// The names of the steps that follow it, on any route.
    pub fn successors(&self) -> impl Iterator<Item = &String> {
        self.routes.iter().flat_map(|(_, to)| to)
    }

    pub fn leads_to(&self, other: &Self) -> bool {
        self.successors().any(|name| *name == other.name)
    }

    /// Whether it does nothing but lead to `other`.
    pub fn only_leads_to(&self, other: &Self) -> bool {
        matches!(self.body.kind, Kind::Fork) && self.successors().eq([&other.name])
    }

    pub fn write(&self, toml: &mut Toml) {
        toml.entry("name", &self.name);
        self.body.kind.write(toml);
        toml.comment_out(&self.body.remark);
        self.write_routes(toml);
    }

    /// Every route is written out, so that steps can be moved and added without changing the graph.
    fn write_routes(&self, toml: &mut Toml) {
        match (&self.body.kind, self.routes.as_slice()) {
            (_, []) => {}
            // The config has no step that does nothing and leads nowhere.
            (Kind::Fork, [(_, to)]) if to.is_empty() => {
                toml.entry("log", &self.name);
                toml.entry("next", Array::new());
            }
            (Kind::Fork, [(_, to)]) => toml.entry("parallel", Array::from_iter(to)),
            (_, [(only, to)]) if only == outcome::COMPLETED || only == DONE => {
                toml.entry("next", one_or_many(to));
            }
            (Kind::Join, [(_, to), (_, otherwise)]) if to == otherwise => {
                toml.entry("next", one_or_many(to));
            }
            (_, routes) => {
                let entries = routes.iter().map(|(outcome, to)| (outcome, one_or_many(to)));
                toml.entry("on", table(entries));
                let routes_completed = routes.iter().any(|(name, _)| name == outcome::COMPLETED);
                if self.body.is_script_step() && !routes_completed {
                    toml.entry("next", Array::new());
                }
            }
        }
    }
}

fn one_or_many(names: &[String]) -> Value {
    match names {
        [only] => Value::from(only),
        several => Array::from_iter(several).into(),
    }
}

/// Keeps the first of equal items.
pub fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
