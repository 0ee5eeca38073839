//! Finds which timers and runs have failed again after an operation set them going.

use std::time::{Duration, Instant};

use super::Service;
use crate::model::{
    AnyOperation, Event, EventId, EventKind, Mending, Run, State, TargetKind, Timer,
};
use crate::store::View;
use crate::text::Text;
use crate::{Result, text};

/// The targets that are read at a time.
const BATCH: usize = 1000;
/// A failure that follows an operation is looked for among this many of a run's latest events.
const RECENT_EVENTS: usize = 1000;

/// Results are waited for this long at most, and only while one comes at least every `LONGEST_GAP`.
const LONGEST_WAIT: Duration = Duration::from_mins(1);
const LONGEST_GAP: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(250);

/// A timer or run that an operation has set going, and that has failed again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relapse {
    pub id: i64,
    /// It does not name the timer or run, so it is the same for those that fail alike.
    pub cause: Text,
}

/// How a timer or run stands after an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Sound,
    /// A script has yet to answer.
    Pending,
    Failed(Text),
}

impl Service {
    /// Gives those of `ids` that have failed, and those of which that is not known yet.
    /// `last_event` is the one before the operation.
    pub(super) fn find_relapses(
        &self,
        operation: &AnyOperation,
        ids: &[i64],
        last_event: EventId,
    ) -> Result<(Vec<Relapse>, Vec<i64>)> {
        let (mut failed, mut pending) = self.look_for_relapses(operation, ids, last_event)?;
        // The operation has left its scripts to the engine. Unless they hang, their results are near.
        let makes_progress = pending.len() < ids.len() && self.engine().is_some();
        let began = Instant::now();
        let mut last_result = began;
        while makes_progress
            && !pending.is_empty()
            && last_result.elapsed() < LONGEST_GAP
            && began.elapsed() < LONGEST_WAIT
        {
            std::thread::sleep(POLL);
            let (more, left) = self.look_for_relapses(operation, &pending, last_event)?;
            if left.len() < pending.len() {
                last_result = Instant::now();
            }
            failed.extend(more);
            pending = left;
        }
        failed.sort_by_key(|relapse| relapse.id);
        Ok((failed, pending))
    }

    fn look_for_relapses(
        &self,
        operation: &AnyOperation,
        ids: &[i64],
        last_event: EventId,
    ) -> Result<(Vec<Relapse>, Vec<i64>)> {
        let (mut failed, mut pending) = (Vec::new(), Vec::new());
        for ids in ids.chunks(BATCH) {
            self.read(|view| {
                for &id in ids {
                    match standing(&view, operation, id, last_event)? {
                        Standing::Sound => {}
                        Standing::Pending => pending.push(id),
                        Standing::Failed(cause) => failed.push(Relapse { id, cause }),
                    }
                }
                Ok(())
            })?;
        }
        Ok((failed, pending))
    }
}

pub fn standing(
    view: &View,
    operation: &AnyOperation,
    id: i64,
    last_event: EventId,
) -> Result<Standing> {
    if operation.spec().kind() == TargetKind::Timer {
        return Ok(view.find_timer(id)?.map_or(Standing::Sound, |timer| of_timer(&timer)));
    }
    let Some(run) = view.find_run(id)? else { return Ok(Standing::Sound) };
    let timers = view.timers_by_id(&run.timers())?;
    // A skip or a goto moves one branch, and does not answer for what had failed on another.
    let tries_all =
        !matches!(operation, AnyOperation::Mend(Mending::Skip { .. } | Mending::Goto { .. }));
    let is_new_failure = |event: &Event| {
        event.id > last_event
            && (event.kind == EventKind::StepFailed || event.to == Some(State::Error))
    };
    // Mending tries only steps, and no timer that was attached to the run.
    let tries_attached = !matches!(operation, AnyOperation::Mend(_));
    if let Some(cause) = latest_failure(&run, &timers, tries_attached)
        && (tries_all || view.run_history(id, RECENT_EVENTS)?.iter().any(is_new_failure))
    {
        return Ok(Standing::Failed(cause));
    }
    let is_computing = timers.iter().any(|timer| timer.state == State::Executing);
    Ok(if is_computing || run.next_move().is_some() { Standing::Pending } else { Standing::Sound })
}

fn of_timer(timer: &Timer) -> Standing {
    match (timer.state, &timer.details.fault) {
        // A step's route for errors cancels the timer that has failed.
        (State::Error | State::Cancelled, Some(fault)) => Standing::Failed(fault.message.clone()),
        (State::Executing, _) => Standing::Pending,
        _ => Standing::Sound,
    }
}

/// Gives the cause of the run's failed condition, or else of its step that failed last.
fn latest_failure(run: &Run, timers: &[Timer], with_attached: bool) -> Option<Text> {
    if let Some(fault) = run.progress.pauses.fault().filter(|_| run.is_live()) {
        return Some(fault.message.clone());
    }
    let branches = run.progress.branches.iter().filter(|it| with_attached || it.step.is_some());
    let failures = branches.filter_map(|branch| {
        let timer = timers.iter().find(|timer| branch.timer() == Some(timer.id));
        let of_timer = timer.and_then(|timer| Some((timer.since, timer.details.fault.as_ref()?)));
        let (since, fault) = branch.fault().map(|fault| (branch.since, fault)).or(of_timer)?;
        let place = match run.step_name(branch) {
            "" => text!("An attached timer failed:", "Ein angehängter Timer schlug fehl:"),
            step => text!("Step {step} failed:", "Schritt {step} schlug fehl:"),
        };
        Some((since, place.then(&fault.message)))
    });
    failures.max_by_key(|(since, _)| *since).map(|(_, cause)| cause)
}
