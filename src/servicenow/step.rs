//! A step of a converted workflow, and how the config spells it.

use toml_edit::{Array, Value};

use super::report::Notes;
use super::writer::{Toml, table};
use crate::model::outcome;

/// The outcome of a manual step that offers no choice.
pub const DONE: &str = "done";

pub struct Step {
    pub name: String,
    pub work: Work,
    pub routes: Routes,
    pub notes: Notes,
}

/// Each outcome, and the steps that follow it.
pub type Routes = Vec<(String, Vec<String>)>;

/// The keys that say what a step does.
pub struct Work {
    pub entries: Vec<(&'static str, Value)>,
    pub outcomes: Outcomes,
}

pub enum Outcomes {
    Fixed(Vec<&'static str>),
    /// Whatever the script puts into `activity.result`.
    OfScript,
    /// Whichever an operator picks.
    OfOperator,
}

impl Work {
    pub fn new(key: &'static str, value: impl Into<Value>, outcomes: &[&'static str]) -> Self {
        Self { entries: vec![(key, value.into())], outcomes: Outcomes::Fixed(outcomes.to_vec()) }
    }

    pub fn plain(key: &'static str, value: impl Into<Value>) -> Self {
        Self::new(key, value, &[outcome::COMPLETED])
    }

    /// Does nothing but lead on.
    pub fn fork() -> Self {
        Self { entries: Vec::new(), outcomes: Outcomes::Fixed(vec![outcome::COMPLETED]) }
    }

    /// False if it is no script step.
    pub fn append_to_script(&mut self, line: &str) -> bool {
        let [("script", code)] = self.entries.as_mut_slice() else { return false };
        *code = format!("{}\n{line}\n", code.as_str().unwrap_or_default().trim_end()).into();
        true
    }

    /// The JavaScript in it.
    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|(key, value)| match *key {
            "script" | "if" | "wait_for" => value.as_str(),
            "timer" => value.as_inline_table()?.get("script")?.as_str(),
            _ => None,
        })
    }

    pub fn manual(question: &str) -> Self {
        Self { outcomes: Outcomes::OfOperator, ..Self::plain("manual", question) }
    }
}

impl Step {
    pub fn new(name: String, work: Work) -> Self {
        Self { name, work, routes: Vec::new(), notes: Notes::default() }
    }

    pub fn leads_to(&self, other: &Self) -> bool {
        self.routes.iter().any(|(_, to)| to.contains(&other.name))
    }

    pub fn only_leads_to(&self, other: &Self) -> bool {
        self.work.entries.is_empty() && self.routes.iter().flat_map(|(_, to)| to).eq([&other.name])
    }

    /// Every route is written out, so that steps can be moved and added without changing the graph.
    pub fn write(&self, toml: &mut Toml) {
        let successors = |to: &Vec<String>| match to.as_slice() {
            [only] => Value::from(only),
            several => Array::from_iter(several).into(),
        };
        toml.entry("name", &self.name);
        for (key, value) in &self.work.entries {
            toml.entry(key, value.clone());
        }
        let kind = self.work.entries.first().map(|(key, _)| *key);
        match (kind, self.routes.as_slice()) {
            (_, []) => {}
            (None, [(_, to)]) if to.is_empty() => {
                toml.entry("log", &self.name);
                toml.entry("next", Array::new());
            }
            (None, [(_, to)]) => toml.entry("parallel", Array::from_iter(to)),
            (_, [(only, to)]) if [outcome::COMPLETED, DONE].contains(&only.as_str()) => {
                toml.entry("next", successors(to))
            }
            (Some("join"), [(_, to), (_, otherwise)]) if to == otherwise => {
                toml.entry("next", successors(to))
            }
            (_, routes) => {
                toml.entry(
                    "on",
                    table(routes.iter().map(|(outcome, to)| (outcome, successors(to)))),
                );
                if kind == Some("script")
                    && routes.iter().all(|(name, _)| name != outcome::COMPLETED)
                {
                    toml.entry("next", Array::new());
                }
            }
        }
    }
}
