//! `[workflows.NAME]` and what each of its steps does.

use super::node::{Node, Table};
use super::{routes, timers};
use crate::calendar::Zone;
use crate::model::{Catalog, Fields, StepKey, StepKind, Workflow, limits, names};
use crate::text::Text;
use crate::{Result, text};

const KEYS: &[&str] =
    &["description", "schedule", "zone", "start_when", "pause_when", "cancel_when", "steps"];
const MOST_STEPS: usize = 2000;

pub fn read(node: Node, catalog: &Catalog, warnings: &mut Vec<Text>) -> Result<Workflow> {
    let table = node.table(KEYS)?;
    let steps = step_tables(table.require("steps")?)?;
    let kinds = steps.iter().map(|step| kind(step, catalog)).collect::<Result<_>>()?;
    let schedule = table.read("schedule", |node| node.parse(|name| catalog.schedule(name)))?;
    let workflow = Workflow {
        name: node.key.to_owned(),
        description: table.read("description", |node| node.filled(limits::REASON))?,
        schedule: schedule.map(|schedule| schedule.name().to_owned()),
        zone: table.read("zone", |node| node.parse(Zone::parse))?,
        start_when: table.read("start_when", Node::script)?,
        pause_when: table.read("pause_when", Node::script)?,
        cancel_when: table.read("cancel_when", Node::script)?,
        steps: routes::connect(&steps, kinds)?,
    };
    routes::check_fall_through(&workflow, &steps)?;
    let reachable = workflow.reachable(0, None);
    for ((step, table), is_reachable) in workflow.steps.iter().zip(&steps).zip(reachable) {
        if !is_reachable {
            let name = &step.name;
            warnings.push(table.require("name")?.warning(&text!(
                "The step \"{name}\" is unreachable. Name it in a next or an on, or remove it.",
                "Der Schritt „{name}“ ist unerreichbar. Nennen Sie ihn in next oder on oder entfernen Sie ihn."
            )));
        }
    }
    Ok(workflow)
}

fn step_tables(node: Node<'_>) -> Result<Vec<Table<'_>>> {
    let steps = node.list().filter(|steps| (1..=MOST_STEPS).contains(&steps.len()));
    let steps = steps.ok_or_else(|| {
        node.must_be(&text!(
            "a list of 1 to {MOST_STEPS} steps, each under [[workflows.NAME.steps]]",
            "eine Liste von 1 bis {MOST_STEPS} Schritten unter je [[workflows.NAME.steps]]"
        ))
    })?;
    let keys = [&["name", "next", "on", "timeout"], &names::<StepKey>()[..]].concat();
    steps.into_iter().map(|step| step.table(&keys)).collect()
}

fn kind(step: &Table, catalog: &Catalog) -> Result<StepKind> {
    let node = step.one_of(&names::<StepKey>())?;
    let key: StepKey = node.key.parse().map_err(crate::Error::of_system)?;
    if key != StepKey::WaitFor {
        step.refuse_beside(node, &["timeout"])?;
    }
    Ok(match key {
        StepKey::Timer => StepKind::Timer(timers::of_step(node, catalog)?),
        StepKey::WaitFor => StepKind::WaitFor {
            condition: node.script()?,
            timeout: step.read("timeout", |node| timers::of_step(node, catalog))?,
        },
        StepKey::Action => StepKind::Action(node.parse(|name| catalog.action(name))?.name.clone()),
        StepKey::Script => StepKind::Script(node.script()?),
        StepKey::Set => StepKind::Set(changes(node)?),
        StepKey::Log => StepKind::Log(node.filled(limits::REASON)?),
        StepKey::If => StepKind::If(node.script()?),
        StepKey::Manual => StepKind::Manual(node.filled(limits::REASON)?),
        StepKey::Parallel => StepKind::Parallel,
        StepKey::Join | StepKey::End if !node.is_true() => {
            return Err(node.must_be(&Text::verbatim("true")));
        }
        StepKey::Join => StepKind::Join,
        StepKey::End => StepKind::End,
    })
}

/// Reads a `set` step. Its values are tried on an empty record, so that a bad path fails now.
fn changes(node: Node) -> Result<Fields> {
    let changes = Fields(node.json_object()?);
    let mut record = Fields::default();
    record.apply(&changes).map_err(|error| node.blame(error))?;
    record.to_checked_json("set").map_err(|error| node.blame(error))?;
    Ok(changes)
}
