//! Starts a workflow run.

use std::sync::Arc;

use super::catch_up::catch_up_again;
use super::prepare::{ambiguous_date, key_conflict};
use super::{Actor, Work, records, steps};
use crate::Result;
use crate::calendar::{DateInput, Zone};
use crate::clock::Timestamp;
use crate::model::{
    Branch, BranchStatus, Catalog, EventKind, FieldSet, Pinned, Run, RunProgress, RunRequest,
    RunState, limits,
};
use crate::store::{KeyOwner, Task, run_fingerprint};
use crate::text::Text;

/// The result of a request to start a run.
#[derive(Clone, Debug)]
pub struct Started {
    pub run: Run,
    /// It is false if an earlier request with the same key started the run.
    pub is_new: bool,
}

/// Starts a run, or finds the one that has the request's key. `needs_zones` says that a start
/// without an offset could mean two instants.
pub fn start_run(
    work: &mut Work,
    request: &RunRequest,
    needs_zones: bool,
    actor: &Actor,
) -> Result<Started> {
    let fingerprint = run_fingerprint(request);
    if let Some(key) = &request.key {
        limits::check_name("key", key)?;
        match work.tx.key_use(KeyOwner::Run, key)? {
            Some(known) if known.fingerprint == fingerprint && !known.is_pruned => {
                return Ok(Started { run: work.tx.run(known.id)?, is_new: false });
            }
            Some(known) => return Err(key_conflict(KeyOwner::Run, key, known)),
            None => {}
        }
    }
    let now = work.tx.now;
    let mut run = new_run(work.catalog, request, needs_zones, now)?;
    let named = request.record.as_deref().map(|key| records::open(work.tx, key)).transpose()?;
    run.id = work.tx.new_run_id()?;
    let (mut record, is_queued) = match named {
        Some(mut record) => {
            let patches = std::slice::from_ref(&request.set);
            let change = records::change(work, &mut record, patches, actor, Some(run.id))?;
            let is_queued = change.pass_on(work, &mut record)?;
            (record, is_queued)
        }
        None => (records::unnamed(work, &format!("run{}", run.id), &request.set, actor)?, false),
    };
    run.record.clone_from(&record.key);
    let reason = Text::verbatim(format!("{} ({})", run.name(), run.record));
    work.tx.log_general(&actor.because(reason).event(EventKind::RunStarted), Some(run.id))?;
    if !is_queued {
        steps::begin(work, &mut record, &mut run)?;
        // Runs that its change has woken go first.
        if !work.tx.has_task(&Task::Record(run.record.clone())) {
            steps::advance(work, &mut record, &mut run)?;
        }
    }
    work.tx.insert_run(&mut run, fingerprint)?;
    let written = work.tx.written();
    if !is_queued {
        catch_up_again(work, &mut record)?;
    }
    if work.tx.written() != written {
        run = work.tx.run(run.id)?;
    }
    work.tx.save_record(&mut record)?;
    Ok(Started { run, is_new: true })
}

/// Makes a run that has no id and no record yet.
fn new_run(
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
        run.started = read_start(start, &run, needs_zones).map_err(|error| error.at("start"))?;
        run.clock = run.started.min(now);
        if run.started < now {
            run.progress.created = Some(now);
        }
    }
    run.progress.branches.push(Branch::new(Some(0), BranchStatus::Queued, run.clock));
    Ok(run)
}

fn read_start(text: &str, run: &Run, needs_zones: bool) -> Result<Timestamp> {
    let has_zone = run.zone.is_some()
        || run.schedule.as_ref().is_some_and(|schedule| schedule.zone().is_some());
    match DateInput::parse(text)? {
        DateInput::Local(local) if needs_zones && !has_zone => Err(ambiguous_date(local)),
        start => Ok(start.in_zone(run.zone_in_force())),
    }
}
