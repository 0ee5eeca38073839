//! Workflow definitions: steps, and the routes between them.

use serde::{Deserialize, Serialize};
use strum::{EnumDiscriminants, EnumString, IntoStaticStr, VariantArray};

use super::{Fields, Source, TimerSpec};
use crate::calendar::Zone;

/// The outcomes that steps end with. A manual step and a script step also have their own.
pub mod outcome {
    pub const COMPLETED: &str = "completed";
    pub const CANCELLED: &str = "cancelled";
    pub const TIMEOUT: &str = "timeout";
    pub const YES: &str = "yes";
    pub const NO: &str = "no";
    /// A step that failed. Without a route for it, the run holds there.
    pub const ERROR: &str = "error";
    /// A join that fewer branches reached than lead to it.
    pub const INCOMPLETE: &str = "incomplete";
}

/// The definition of a workflow. A run of it starts at the first step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Workflow {
    pub name: String,
    pub description: Option<String>,
    pub schedule: Option<String>,
    pub zone: Option<Zone>,
    /// A run starts on each record for which this becomes true, unless the record has a live one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_when: Option<String>,
    pub pause_when: Option<String>,
    pub cancel_when: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub name: String,
    pub kind: StepKind,
    /// Every route is explicit here. A manual step offers exactly these outcomes.
    pub routes: Vec<Route>,
}

/// Where an outcome leads. Several steps start parallel branches, and no step ends the branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    pub outcome: String,
    /// Indexes into the workflow's steps.
    pub to: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(EnumDiscriminants)]
#[strum_discriminants(
    name(StepKey),
    vis(pub(crate)),
    derive(EnumString, IntoStaticStr, VariantArray)
)]
#[strum_discriminants(strum(serialize_all = "snake_case"))]
pub enum StepKind {
    /// Ends `completed` or `cancelled`.
    Timer(TimerSpec),
    /// Ends `completed`, or `timeout` when its timer fires first.
    WaitFor {
        condition: String,
        timeout: Option<TimerSpec>,
    },
    /// Puts a delivery into the outbox and moves on without waiting for it.
    Action(String),
    /// Ends with the script's `activity.result` if a route has that name, else `completed`.
    Script(String),
    Set(Fields),
    /// `${path}` stands for a record field.
    Log(String),
    /// Ends `yes` or `no`.
    If(String),
    /// Shows this question until an operator picks an outcome.
    Manual(String),
    /// Does nothing but fork.
    Parallel,
    /// Waits until no other branch can still arrive. Without a route for `incomplete`, that
    /// outcome takes the route for `completed`.
    Join,
    /// Finishes the run and cancels its other branches.
    End,
}

impl StepKind {
    /// Its key in the config.
    pub fn name(&self) -> &'static str {
        StepKey::from(self).into()
    }

    /// The timer that the step starts.
    pub fn timer(&self) -> Option<&TimerSpec> {
        match self {
            Self::Timer(spec) => Some(spec),
            Self::WaitFor { timeout, .. } => timeout.as_ref(),
            _ => None,
        }
    }
}

impl Step {
    pub fn route(&self, outcome: &str) -> Option<&[usize]> {
        self.routes.iter().find(|route| route.outcome == outcome).map(|route| route.to.as_slice())
    }

    pub fn successors(&self) -> impl Iterator<Item = usize> {
        self.routes.iter().flat_map(|route| route.to.iter().copied())
    }
}

impl Workflow {
    /// Makes a workflow with no steps, which stands in for a workflow that cannot be read.
    pub fn empty(name: String) -> Self {
        Self {
            name,
            description: None,
            schedule: None,
            zone: None,
            start_when: None,
            pause_when: None,
            cancel_when: None,
            steps: Vec::new(),
        }
    }

    /// For each step, whether a branch at `from` can come to it without passing `barrier`.
    pub fn reachable(&self, from: usize, barrier: Option<usize>) -> Vec<bool> {
        self.reachable_until(from, |step| barrier == Some(step))
    }

    /// For each step, whether a branch at `from` can come to it without passing a step that
    /// `is_barrier`.
    pub fn reachable_until(&self, from: usize, is_barrier: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut seen = vec![false; self.steps.len()];
        let mut open = vec![from];
        while let Some(index) = open.pop() {
            if seen.get(index) == Some(&false) {
                seen[index] = true;
                if !is_barrier(index) {
                    open.extend(self.steps[index].successors());
                }
            }
        }
        seen
    }

    pub fn timers(&self) -> impl Iterator<Item = &TimerSpec> {
        self.steps.iter().filter_map(|step| step.kind.timer())
    }

    /// The names of the actions that its steps and their timers deliver.
    pub fn actions(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match &step.kind {
            StepKind::Action(name) => Some(name.as_str()),
            other => other.timer()?.action.as_deref(),
        })
    }

    /// Each script and condition, with the name of its step or its key.
    pub fn scripts(&self) -> Vec<(&str, &str)> {
        let mut scripts = Vec::new();
        scripts.extend(self.start_when.as_deref().map(|source| ("start_when", source)));
        scripts.extend(self.pause_when.as_deref().map(|source| ("pause_when", source)));
        scripts.extend(self.cancel_when.as_deref().map(|source| ("cancel_when", source)));
        for step in &self.steps {
            if let StepKind::WaitFor { condition: source, .. }
            | StepKind::Script(source)
            | StepKind::If(source) = &step.kind
            {
                scripts.push((&step.name, source));
            }
            if let Some(Source::Script(source)) = step.kind.timer().map(|spec| &spec.source) {
                scripts.push((&step.name, source));
            }
        }
        scripts
    }

    pub fn has_guards(&self) -> bool {
        self.pause_when.is_some() || self.cancel_when.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_docs_have_a_row_for_each_kind_of_step() {
        let page = include_str!("../../docs/workflows.md");
        for key in crate::model::names::<StepKey>() {
            assert!(page.contains(&format!("\n| `{key} = ")), "docs/workflows.md lacks {key}");
        }
    }
}
