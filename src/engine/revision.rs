//! What a waiting timer becomes with the options that a migration has given it.

use std::sync::Arc;

use super::{recount, timers};
use crate::calendar::DateInput;
use crate::due::{self, Inputs, Resolution};
use crate::model::{Catalog, Drift, Fields, Revision, Run, State, Timer};
use crate::store::View;
use crate::text::Text;
use crate::{ErrorKind, Result, text};

/// Gives the timer with its new options and the due time that they call for. If they give none,
/// it has a fault in its place.
pub fn applied(timer: &Timer, run: &Run, fields: &Fields, catalog: &Catalog) -> Timer {
    let mut revised = timer.clone();
    if let Some(resolution) = take_options(&mut revised, run, fields, catalog) {
        timers::apply_resolution(&mut revised, resolution, run.clock);
    }
    revised
}

/// Makes the new options the timer's own, and returns the figures that they give.
pub fn take_options(
    timer: &mut Timer,
    run: &Run,
    fields: &Fields,
    catalog: &Catalog,
) -> Option<Resolution> {
    let Revision { spec, start, answer } = *timer.details.revision.take()?;
    let counts_alike = (&spec.schedule, &spec.zone) == (&timer.spec.schedule, &timer.spec.zone);
    if !counts_alike || start != timer.started {
        timer.details.carried = None;
    }
    timer.details.pauses.count_from(start, timer.started, &run.progress.pauses);
    timer.details.rescheduled = None;
    timer.spec = spec;
    timer.started = start;
    let resolve = |timer: &Timer| {
        let inputs = Inputs::new(catalog, fields, Some(run)).going_on_from(timer);
        due::resolve(&timer.spec, DateInput::Exact(start), inputs, |_| {
            answer.clone().unwrap_or_else(|| Err(no_answer().into()))
        })
    };
    let resolution = resolve(timer);
    let inputs = Inputs::new(catalog, fields, Some(run));
    if timer.details.carried.is_none() && recount::inherit_time_used(timer, inputs, &resolution) {
        return Some(resolve(timer));
    }
    Some(resolution)
}

fn no_answer() -> Text {
    text!(
        "Its new script was not run when its run was migrated. Recalculate the timer to run it.",
        "Sein neues Skript lief bei der Migration nicht. Berechnen Sie den Timer neu, damit es läuft."
    )
}

/// The fields of the run's record. One that cannot be read has none.
pub fn fields_of(view: &View, run: &Run) -> Result<Fields> {
    match view.record_with_queue(&run.record) {
        Err(error) if error.kind == ErrorKind::Unavailable => Err(error),
        found => Ok(found.ok().flatten().map(|record| record.fields).unwrap_or_default()),
    }
}

/// The move that a recalculation would make, by new definitions or by new options.
pub fn drift(view: &View, timer: &Timer, catalog: &Catalog) -> Result<Option<Drift>> {
    if timer.details.revision.is_none() {
        return Ok(due::drift(timer, catalog));
    }
    let Some(run) = view.run_of(timer)? else { return Ok(None) };
    let Some(revised) = recalculated(view, timer, run, catalog)? else { return Ok(None) };
    Ok(timer.due.zip(revised.due).filter(|(old, new)| old != new).map(|(old, new)| Drift {
        timer: timer.id,
        name: timer.name.clone(),
        schedule: revised.setup.schedule_name().map(str::to_owned),
        old,
        new,
    }))
}

/// What a recalculation by filter makes of a timer with new options. It is None if that spares it.
pub fn recalculated(
    view: &View,
    timer: &Timer,
    mut run: Run,
    catalog: &Catalog,
) -> Result<Option<Timer>> {
    let is_counting = matches!(timer.state, State::Waiting | State::Paused);
    if !is_counting || timer.details.rescheduled.is_some() {
        return Ok(None);
    }
    renew_definitions(&mut run, catalog);
    Ok(Some(applied(timer, &run, &fields_of(view, &run)?, catalog)))
}

/// Has the run take its schedules and relative durations as the config has them now.
pub fn renew_definitions(run: &mut Run, catalog: &Catalog) {
    if let Some(pinned) = &mut run.schedule
        && let Ok(current) = catalog.schedule(pinned.name())
    {
        *pinned = current.clone();
    }
    run.pinned = Arc::new(catalog.pin(&run.workflow, &run.pinned));
}
