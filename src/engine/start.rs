//! Starts a workflow run.

use super::catch_up::catch_up_again;
use super::changes::unnamed_record;
use super::prepare::key_conflict;
use super::records::Update;
use super::{Actor, Work, new_run, records, steps};
use crate::Result;
use crate::model::{EventKind, Run, RunRequest, limits};
use crate::store::{KeyOwner, Task, run_fingerprint};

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
    let mut run = new_run::from_request(work.catalog, request, needs_zones, now)?;
    let named = request.record.as_deref().map(|key| records::open(work.tx, key)).transpose()?;
    run.id = work.tx.new_run_id()?;
    let (mut record, is_queued) = match named {
        Some(mut record) => {
            let update = Update::Now(std::slice::from_ref(&request.set));
            let change = records::change(work, &mut record, update, actor, Some(run.id))?;
            let is_queued = change.pass_on(work, &mut record)?;
            (record, is_queued)
        }
        None => (unnamed_record(work, &format!("run{}", run.id), &request.set, actor)?, false),
    };
    run.record.clone_from(&record.key);
    let reason = new_run::title(&run);
    work.tx.log_general(&actor.because(reason).event(EventKind::RunStarted), Some(run.id))?;
    if !is_queued {
        new_run::begin(work, &mut record, &mut run)?;
        // Runs that its change has woken go first, and so do the record's clocks.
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
