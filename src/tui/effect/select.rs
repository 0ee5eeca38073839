//! Finds the marked rows that an operation applies to. Marks reach beyond the rows that are loaded.

use std::collections::HashSet;

use super::{Selection, rows};
use crate::calendar::Zone;
use crate::model::{
    ArgumentValues, Cursor, Delivery, Filter, OperationSpec, Page, RunId, Scope, State, Subject,
    TargetKind,
};
use crate::service::Service;
use crate::tui::confirm::{NAMED, run_name};
use crate::tui::list::{Marks, Source};
use crate::{ErrorKind, Result};

pub fn select(
    service: &Service,
    source: &Source,
    marks: &Marks,
    operation: &OperationSpec,
) -> Result<Selection> {
    let mut marked = if marks.all {
        matches(service, source, operation)?
    } else {
        marks.ids.iter().copied().collect()
    };
    marked.retain(|id| marks.contains(*id));
    let timers = match operation.scope {
        Scope::Timers(states) => timers_in(service, states, &marked)?,
        _ => HashSet::new(),
    };
    let mut ids = Vec::new();
    for &id in &marked {
        let fits = match operation.scope {
            Scope::Timers(_) => timers.contains(&id),
            Scope::Runs(_) => match run_fits(service, operation, id) {
                // The run has been pruned since it was marked.
                Err(error) if error.kind == ErrorKind::NotFound => false,
                fits => fits?,
            },
            Scope::Clocks => service.sla_clock(id).is_ok(),
            Scope::Deliveries(states) => {
                delivery(service, id)?.is_some_and(|found| states.contains(&found.state))
            }
        };
        if fits {
            ids.push(id);
        }
    }
    let names = ids.iter().take(NAMED).filter_map(|id| name_of(service, operation.kind(), *id));
    Ok(Selection { left_out: marked.len() - ids.len(), names: names.collect(), ids })
}

fn name_of(service: &Service, kind: TargetKind, id: i64) -> Option<String> {
    Some(match kind {
        TargetKind::Timer => service.timer(id).ok()?.name,
        TargetKind::Run => run_name(&service.run(id).ok()?),
        TargetKind::Delivery => delivery(service, id).ok()??.action,
        TargetKind::Clock => service.sla_clock(id).ok()?.name(),
    })
}

fn delivery(service: &Service, id: i64) -> Result<Option<Delivery>> {
    Ok(service.deliveries(None, &Page::After(id - 1), 1)?.pop().filter(|found| found.id == id))
}

fn matches(service: &Service, source: &Source, operation: &OperationSpec) -> Result<Vec<i64>> {
    match operation.kind() {
        // Arguments have not been typed yet. If none is needed, the store can narrow the search.
        TargetKind::Timer => match operation.build(&ArgumentValues::default()) {
            Ok(operation) => service.select_targets(&operation, &source.filter),
            Err(_) => service.select_timers(&source.filter, None),
        },
        TargetKind::Run => service.select_runs(&source.filter),
        TargetKind::Clock => {
            service.select_targets(&operation.build(&ArgumentValues::default())?, &source.filter)
        }
        TargetKind::Delivery => {
            let newest = Cursor { id: i64::MAX, ..Cursor::default() };
            rows::ids_between(service, source, &newest, &Cursor::default())
        }
    }
}

/// The result may hold others besides the `marked`, since a filter has room for only so many ids.
fn timers_in(service: &Service, states: &[State], marked: &[i64]) -> Result<HashSet<i64>> {
    let states: Vec<_> = states.iter().map(State::into_str).collect();
    let mut terms = vec![format!("state:{}", states.join(","))];
    if (1..=rows::IDS_IN_A_FILTER).contains(&marked.len()) {
        let ids: Vec<_> = marked.iter().map(i64::to_string).collect();
        terms.push(format!("id:{}", ids.join(",")));
    }
    let filter = Filter::parse(&terms.join(" "), Subject::Timers, Zone::UTC)?;
    Ok(service.select_timers(&filter, None)?.into_iter().collect())
}

fn run_fits(service: &Service, operation: &OperationSpec, id: RunId) -> Result<bool> {
    let run = service.run(id)?;
    let fits = operation.applies_to_run(&run, false);
    // Loading the run's timers is costly, and few answers depend on them.
    if fits == operation.applies_to_run(&run, true) {
        return Ok(fits);
    }
    let timers = service.inspect_run(id)?.timers;
    Ok(operation.applies_to_run(&run, timers.iter().any(|timer| timer.state == State::Error)))
}
