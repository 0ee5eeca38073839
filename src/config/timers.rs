//! Timer options in the config, read by the table of options.

use super::node::{Node, Table};
use crate::calendar::Zone;
use crate::model::{
    Catalog, NameOf, Source, TimerOption, TimerRequest, TimerSpec, ValueKind, WORKFLOW,
};
use crate::{Result, text};

/// Reads the timer of a step, which is a table of options or just a duration.
pub fn of_step(node: Node, catalog: &Catalog) -> Result<TimerSpec> {
    if !node.is_table() {
        return Ok(TimerSpec::of(node.parse(Source::parse_duration)?));
    }
    for entry in node.entries()? {
        if TimerOption::from_key(entry.key).is_some_and(|it| TimerOption::REPEATING.contains(&it)) {
            return Err(entry.key_error(text!(
                "A step's timer cannot repeat. Let a series start the workflow instead: waitdeck add NAME --every ... --workflow ...",
                "Der Timer eines Schritts kann sich nicht wiederholen. Lassen Sie eine Serie den Workflow starten: waitdeck add NAME --every ... --workflow ..."
            )));
        }
        if TimerOption::from_key(entry.key).is_some_and(|option| !option.row().in_steps) {
            return Err(entry.key_error(text!(
                "A step's timer cannot have \"{}\": it takes its name from the step, and its record and start from the run.",
                "Der Timer eines Schritts kann „{}“ nicht haben: Den Namen gibt der Schritt vor, Datensatz und Start der Lauf.",
                entry.key
            )));
        }
    }
    let options: Vec<_> = TimerOption::all().filter(|option| option.row().in_steps).collect();
    let keys: Vec<_> = options.iter().copied().map(TimerOption::key).collect();
    let table = node.table(&keys)?;
    spec(&table, &request(&table, &options, catalog)?)
}

/// Reads `options` from a table, and checks the names in them. The table's other keys are left to
/// the caller, so that a section can mix keys of its own with some of a timer's.
pub fn request(table: &Table, options: &[TimerOption], catalog: &Catalog) -> Result<TimerRequest> {
    let mut request = TimerRequest::default();
    for &option in options {
        let Some(node) = table.get(option.key()) else { continue };
        match option.kind() {
            // Other interfaces also take "yes" and "no", but TOML has truth values.
            ValueKind::Switch { .. } => node.boolean().map(drop)?,
            ValueKind::Name(kind) => node.parse(|name| check_name(kind, name, catalog))?,
            _ => {}
        }
        node.parse(|text| request.put(option, text))?;
    }
    Ok(request)
}

/// The definition that `request` gives. An error points at the key of `table` that is at fault.
pub fn spec(table: &Table, request: &TimerRequest) -> Result<TimerSpec> {
    request.spec().map_err(|error| {
        let at_fault = error.field.as_deref().and_then(|key| table.get(key));
        at_fault.unwrap_or(table.node).blame(error)
    })
}

fn check_name(kind: NameOf, name: &str, catalog: &Catalog) -> Result<()> {
    match kind {
        NameOf::Schedule | NameOf::Zone if name.trim().eq_ignore_ascii_case(WORKFLOW) => Ok(()),
        NameOf::Schedule => catalog.schedule(name.trim()).map(drop),
        NameOf::Zone => Zone::parse(name.trim()).map(drop),
        NameOf::Relative => catalog.relative(name).map(drop),
        NameOf::Action => catalog.action(name).map(drop),
        NameOf::Workflow => catalog.workflow(name).map(drop),
    }
}
