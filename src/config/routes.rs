//! Makes every route between a workflow's steps explicit.

use std::collections::BTreeMap;

use super::node::{Node, Table, duplicate};
use crate::model::outcome::{CANCELLED, COMPLETED, ERROR, INCOMPLETE, NO, TIMEOUT, YES};
use crate::model::{Route, Step, StepKind, Workflow, limits};
use crate::text::excerpt;
use crate::{Error, Result, text};

/// The one outcome of a manual step that names none.
const DONE: &str = "done";

/// Makes steps of their tables and kinds, with each route leading to indexes of steps.
pub fn connect(tables: &[Table], kinds: Vec<StepKind>) -> Result<Vec<Step>> {
    let mut indexes = StepIndexes(BTreeMap::new());
    for (index, table) in tables.iter().enumerate() {
        let node = table.require("name")?;
        let name = node.name()?;
        if let Some(first) = indexes.0.insert(name.clone(), index) {
            return Err(duplicate(&name, tables[first].require("name")?, node));
        }
    }
    let steps = tables.iter().zip(kinds).enumerate().map(|(index, (table, kind))| {
        let following = (index + 1 < tables.len()).then_some(index + 1);
        let routes = routes(table, &kind, following, &indexes)?;
        Ok(Step { name: table.require("name")?.name()?, kind, routes })
    });
    steps.collect()
}

/// The outcome that `next` stands for, and the other outcomes. None means that any is allowed.
fn outcomes(kind: &StepKind) -> (&'static str, Option<&'static [&'static str]>) {
    match kind {
        StepKind::Timer(_) => (COMPLETED, Some(&[CANCELLED, ERROR])),
        StepKind::WaitFor { .. } => (COMPLETED, Some(&[TIMEOUT, CANCELLED, ERROR])),
        StepKind::If(_) => (YES, Some(&[NO, ERROR])),
        StepKind::Join => (COMPLETED, Some(&[INCOMPLETE])),
        StepKind::Set(_) => (COMPLETED, Some(&[ERROR])),
        StepKind::Script(_) => (COMPLETED, None),
        StepKind::Manual(_) => (DONE, None),
        StepKind::Action(_) | StepKind::Log(_) | StepKind::Parallel | StepKind::End => {
            (COMPLETED, Some(&[]))
        }
    }
}

fn routes(
    table: &Table,
    kind: &StepKind,
    following: Option<usize>,
    indexes: &StepIndexes,
) -> Result<Vec<Route>> {
    let route = |outcome: &str, to| Route { outcome: outcome.to_owned(), to };
    let own = table.require(kind.name())?;
    if matches!(kind, StepKind::Parallel | StepKind::End) {
        table.refuse_beside(own, &["next", "on"])?;
        return match kind {
            StepKind::End => Ok(Vec::new()),
            _ if own.items().is_empty() => {
                Err(own.must_be(&text!("a list of steps", "eine Liste von Schritten")))
            }
            _ => Ok(vec![route(COMPLETED, indexes.of(own)?)]),
        };
    }

    let (usual, others) = outcomes(kind);
    let is_manual = matches!(kind, StepKind::Manual(_));
    let mut routes = Vec::new();
    let mut takes_next = true;
    for entry in table.entries_of("on")? {
        let outcome = entry.key_name()?;
        if let Some(others) = others
            && outcome != usual
            && !others.contains(&outcome)
        {
            let known = [&[usual], others].concat();
            return Err(entry.blame_key(Error::unknown(
                &text!("outcome", "Ergebnis"),
                outcome,
                known,
            )));
        }
        if outcome == usual || is_manual {
            table.refuse_beside(entry, &["next"])?;
            takes_next = false;
        }
        routes.push(route(outcome, indexes.of(entry)?));
    }
    if takes_next {
        let next = table.read("next", |node| indexes.of(node))?;
        routes.insert(0, route(usual, next.unwrap_or_else(|| following.into_iter().collect())));
    }

    let has = |outcome| routes.iter().any(|route| route.outcome == outcome);
    match kind {
        StepKind::If(_) if !has(NO) => routes.push(route(NO, Vec::new())),
        StepKind::WaitFor { timeout, .. } if timeout.is_some() != has(TIMEOUT) => {
            return Err(own.key_error(text!(
                "A timeout needs both timeout = \"2d\" and on = {{ timeout = \"STEP\" }}. Add the missing one.",
                "Ein Zeitlimit braucht timeout = \"2d\" und on = {{ timeout = \"SCHRITT\" }}. Ergänzen Sie das Fehlende."
            )));
        }
        _ => {}
    }
    Ok(routes)
}

/// Each step's index by its name.
struct StepIndexes(BTreeMap<String, usize>);

impl StepIndexes {
    /// The indexes of the steps that `list` names.
    fn of(&self, list: Node) -> Result<Vec<usize>> {
        if list.items().len() > limits::BRANCHES {
            return Err(list.blame(Error::too_large(text!(
                "A step may start {} branches.",
                "Ein Schritt darf {} Zweige starten.",
                limits::BRANCHES
            ))));
        }
        let mut found = Vec::new();
        for node in list.items() {
            let name = node.text()?.trim();
            let unknown = || Error::unknown(&text!("step", "Schritt"), name, self.0.keys());
            let index = *self.0.get(name).ok_or_else(|| node.blame(unknown()))?;
            if found.contains(&index) {
                return Err(node.error(text!(
                    "The step \"{}\" is named twice, so it would run twice. Remove one.",
                    "Der Schritt „{}“ ist doppelt genannt und liefe zweimal. Entfernen Sie eine Nennung.",
                    excerpt(name)
                )));
            }
            found.push(index);
        }
        Ok(found)
    }
}

/// Refuses a branch that, for want of a `next`, runs on into the start of a sibling branch.
pub fn check_fall_through(workflow: &Workflow, tables: &[Table]) -> Result<()> {
    let falls_through = |index: usize| {
        let step = &workflow.steps[index];
        let table = &tables[index];
        let (usual, _) = outcomes(&step.kind);
        let is_named = table.get("next").is_some()
            || table.entries_of("on").is_ok_and(|on| on.iter().any(|entry| entry.key == usual));
        !is_named && step.kind != StepKind::Parallel && step.route(usual) == Some(&[index + 1])
    };
    for (fork, step) in workflow.steps.iter().enumerate() {
        for starts in step.routes.iter().map(|route| &route.to).filter(|to| to.len() > 1) {
            let suspects: Vec<_> = starts
                .iter()
                .filter(|start| workflow.steps[**start].kind != StepKind::Join)
                .filter_map(|start| start.checked_sub(1))
                .filter(|before| *before != fork && falls_through(*before))
                .collect();
            if suspects.is_empty() {
                continue;
            }
            for &sibling in starts {
                let reached = workflow.reachable(sibling, Some(fork));
                if let Some(&before) =
                    suspects.iter().find(|&&before| before + 1 != sibling && reached[before])
                {
                    let name = |index: usize| excerpt(&workflow.steps[index].name);
                    let from = name(before);
                    let into = name(before + 1);
                    let fork = name(fork);
                    return Err(tables[before].require("name")?.error(text!(
                        "The step \"{from}\" falls through into \"{into}\", which \"{fork}\" starts as another branch, so it would run twice. Give \"{from}\" a next: a join, or [] to end its branch.",
                        "Der Schritt „{from}“ läuft in „{into}“ weiter, den „{fork}“ als eigenen Zweig startet; er liefe zweimal. Geben Sie „{from}“ ein next: einen Join oder [] für das Ende des Zweigs."
                    )));
                }
            }
        }
    }
    Ok(())
}
