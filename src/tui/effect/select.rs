//! Finds the marked rows that a deed applies to. Marks reach beyond the rows that are loaded.

use std::collections::HashSet;
use strum::VariantArray;

use super::{Selection, rows};
use crate::calendar::Zone;
use crate::model::{
    Cursor, Delivery, Filter, Operation, Page, RunId, RunOperation, State, Subject,
};
use crate::service::Service;
use crate::tui::confirm::{Deed, NAMED, run_name};
use crate::tui::list::{Marks, Source};
use crate::{ErrorKind, Result};

pub fn select(service: &Service, source: &Source, marks: &Marks, deed: &Deed) -> Result<Selection> {
    let mut marked = if marks.all {
        matches(service, source, deed)?
    } else {
        marks.ids.iter().copied().collect()
    };
    marked.retain(|id| marks.contains(*id));
    let mut ids = Vec::new();
    if let Deed::Timers(operation) = deed {
        let fitting = timers_that_fit(service, *operation, &marked)?;
        ids.extend(marked.iter().filter(|id| fitting.contains(id)));
    } else {
        for &id in &marked {
            if fits(service, deed, id)? {
                ids.push(id);
            }
        }
    }
    let names = ids.iter().take(NAMED).filter_map(|id| name_of(service, deed, *id)).collect();
    Ok(Selection { left_out: marked.len() - ids.len(), names, ids })
}

fn name_of(service: &Service, deed: &Deed, id: i64) -> Option<String> {
    Some(match deed {
        Deed::Timers(_) => service.timer(id).ok()?.name,
        Deed::Runs(_) | Deed::Choose { .. } => run_name(&service.run(id).ok()?),
        Deed::Deliveries(_) => delivery(service, id).ok()??.action,
        Deed::DeleteRecord { key } => key.clone(),
    })
}

fn delivery(service: &Service, id: i64) -> Result<Option<Delivery>> {
    Ok(service.deliveries(None, &Page::After(id - 1), 1)?.pop().filter(|found| found.id == id))
}

fn matches(service: &Service, source: &Source, deed: &Deed) -> Result<Vec<i64>> {
    match deed {
        Deed::Timers(operation) => service.select_timers(&source.filter, Some(*operation)),
        Deed::Runs(_) | Deed::Choose { .. } => service.select_runs(&source.filter),
        Deed::Deliveries(_) => {
            let newest = Cursor { id: i64::MAX, ..Cursor::default() };
            rows::ids_between(service, source, &newest, &Cursor::default())
        }
        // Records cannot be marked.
        Deed::DeleteRecord { .. } => Ok(Vec::new()),
    }
}

/// May hold others besides the `marked`: a filter has room for only so many ids.
fn timers_that_fit(
    service: &Service,
    operation: Operation,
    marked: &[i64],
) -> Result<HashSet<i64>> {
    let states = State::VARIANTS.iter().filter(|state| operation.applies_to(**state));
    let states: Vec<_> = states.map(|state| state.into_str()).collect();
    let mut terms = format!("state:{}", states.join(","));
    if (1..=rows::IDS_IN_A_FILTER).contains(&marked.len()) {
        let ids: Vec<_> = marked.iter().map(i64::to_string).collect();
        terms += &format!(" id:{}", ids.join(","));
    }
    let filter = Filter::parse(&terms, Subject::Timers, Zone::UTC)?;
    Ok(service.select_timers(&filter, None)?.into_iter().collect())
}

/// For a run or a delivery. One that has been pruned does not fit.
fn fits(service: &Service, deed: &Deed, id: i64) -> Result<bool> {
    if let Deed::Deliveries(_) = deed {
        return Ok(delivery(service, id)?.is_some_and(|it| deed.fits_delivery(it.state)));
    }
    match run_fits(service, deed, id) {
        Err(error) if error.kind == ErrorKind::NotFound => Ok(false),
        other => other,
    }
}

fn run_fits(service: &Service, deed: &Deed, id: RunId) -> Result<bool> {
    if *deed != Deed::Runs(RunOperation::Retry) {
        return Ok(deed.fits_run(&service.run(id)?, false));
    }
    let found = service.inspect_run(id)?;
    Ok(deed.fits_run(&found.run, found.timers.iter().any(|timer| timer.state == State::Error)))
}
