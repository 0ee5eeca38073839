//! What a run and its timers would become under another config. Nothing is stored.

use super::migrate::{NewAnswers, revision_of};
use super::{revision, series, timers};
use crate::clock::Timestamp;
use crate::model::{Catalog, Run, StepMap, Timer};
use crate::store::View;
use crate::{Error, Result, due};

/// Gives the migrated run, and each timer of its steps as it is and as it would be. It fails with
/// the cause for which the migration would be refused.
pub fn try_migration(
    view: &View,
    old: &Run,
    catalog: &Catalog,
    answers: &NewAnswers,
) -> Result<(Run, Vec<(Timer, Timer)>)> {
    let run = old.migrated(catalog, &StepMap::default())?;
    view.stored_record(&run.record)?.check_readable()?;
    let mut timers = Vec::new();
    for (index, branch) in run.progress.branches.iter().enumerate() {
        let Some((id, step)) = branch.timer().zip(run.entered_step(branch)) else { continue };
        let stored = view.timer(id)?;
        stored.check_readable()?;
        // A timeout that its step no longer has is cancelled.
        if step.kind.timer().is_none() {
            continue;
        }
        let stored = stored.into_timer();
        let mut migrated = stored.clone();
        if let Some(mut revision) = revision_of(&stored, old, &run, index) {
            revision.answer = answers.get(&id).cloned().or(revision.answer);
            migrated.spec.action.clone_from(&revision.spec.action);
            migrated.details.revision = Some(Box::new(revision));
        }
        timers.push((stored, migrated));
    }
    Ok((run, timers))
}

/// The due time that a recalculation by filter would give, by new definitions or by new options,
/// or why there would be none. It is None if that spares the timer.
pub fn revised_due(
    view: &View,
    timer: &Timer,
    run: Option<&Run>,
    catalog: &Catalog,
) -> Result<Option<Result<Timestamp>>> {
    let Some(run) = run.filter(|_| timer.details.revision.is_some()) else {
        return Ok(due::revised_due(timer, catalog));
    };
    let Some(revised) = revision::recalculated(view, timer, run.clone(), catalog)? else {
        return Ok(None);
    };
    Ok(match revised.details.fault {
        Some(fault) => Some(Err(Error::conflict(fault.message))),
        None => revised.due.map(Ok),
    })
}

/// How often a timer fires at once, after a recalculation has made it due by `now`.
pub fn firings_once_recalculated(
    view: &View,
    timer: &Timer,
    catalog: &Catalog,
    now: Timestamp,
) -> Result<usize> {
    if timer.series().is_none() {
        return Ok(1);
    }
    let mut moved = timer.clone();
    timers::apply_resolution(&mut moved, due::recalculated(timer, catalog), now);
    if moved.due != timer.due {
        moved.since = now;
    }
    let record = timer.record.as_ref().map(|key| view.record(key)).transpose()?.flatten();
    let fields = record.map(|record| record.fields).unwrap_or_default();
    let firings = series::firings_at_once(&moved, catalog, &fields, now);
    Ok(usize::try_from(firings).unwrap_or(usize::MAX))
}
