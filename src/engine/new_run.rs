//! Makes a new run, and lets it go.

use std::sync::Arc;

use super::work::Work;
use super::{branches, conditions};
use crate::Result;
use crate::calendar::{DateInput, Zone};
use crate::clock::{Duration, Timestamp};
use crate::due::ambiguous_date;
use crate::model::{
    Branch, BranchStatus, Catalog, FieldSet, Pinned, Run, RunProgress, RunRequest, RunState,
    Source, TimerSpec, UNNAMED,
};
use crate::store::StoredRecord;
use crate::text::Text;

/// Names a run in the event of its start.
pub fn title(run: &Run) -> Text {
    if run.record.starts_with(UNNAMED) {
        return Text::verbatim(run.name());
    }
    Text::verbatim(format!("{} ({})", run.name(), run.record))
}

/// Makes a run that has no id and no record yet.
pub fn from_request(
    catalog: &Catalog,
    request: &RunRequest,
    needs_zones: bool,
    now: Timestamp,
) -> Result<Run> {
    let workflow = catalog.workflow(&request.workflow).map_err(|error| error.at("workflow"))?;
    let schedule = request.schedule.as_ref().or(workflow.schedule.as_ref());
    let schedule = schedule.map(|name| catalog.schedule(name)).transpose();
    let zone = request.zone.as_deref().map(Zone::parse).transpose();
    let mut progress = RunProgress::default();
    progress.inputs.apply(&request.inputs)?;
    progress.inputs.to_checked_json("inputs")?;
    let mut run = Run {
        id: 0,
        state: RunState::Running,
        workflow: workflow.clone(),
        pinned: Arc::new(catalog.pin(workflow, &Pinned::default())),
        schedule: schedule.map_err(|error| error.at("schedule"))?.cloned(),
        zone: zone.map_err(|error| error.at("zone"))?.or(workflow.zone),
        record: String::new(),
        key: request.key.clone(),
        started: now,
        ended: None,
        clock: now,
        watched: FieldSet::default(),
        needs_check: false,
        revision: 0,
        is_damaged: false,
        progress,
    };
    if let Some(start) = &request.start {
        run.started =
            read_start(start, &run, needs_zones, now).map_err(|error| error.at("start"))?;
        run.clock = run.started.min(now);
        if run.started < now {
            run.progress.created = Some(now);
        }
    }
    run.progress.branches.push(Branch::new(Some(0), BranchStatus::Queued, run.clock));
    Ok(run)
}

fn read_start(text: &str, run: &Run, needs_zones: bool, now: Timestamp) -> Result<Timestamp> {
    let has_zone = run.zone.is_some()
        || run.schedule.as_ref().is_some_and(|schedule| schedule.zone().is_some());
    match DateInput::parse_typed(text, run.zone_in_force().local(now))? {
        DateInput::Local(local) if needs_zones && !has_zone => Err(ambiguous_date(local)),
        start => Ok(start.in_zone(run.zone_in_force())),
    }
}

/// Lets a new run go: to its first step, or to wait for a start that lies ahead.
pub fn begin(work: &mut Work, record: &mut StoredRecord, run: &mut Run) -> Result<()> {
    let Some(index) = run.branch_that_is(&BranchStatus::Queued) else { return Ok(()) };
    run.watched = conditions::fields_of_later_steps(run);
    record.watch(run.watched.paths());
    run.ask_for_check();
    if run.started <= run.clock {
        run.progress.branches[index].status = BranchStatus::Ready;
        return Ok(());
    }
    let wait = TimerSpec::of(Source::Duration(Duration::ZERO));
    run.progress.branches[index].since = run.started;
    branches::start_timer(work, record, run, index, &wait, BranchStatus::Starting)
}
