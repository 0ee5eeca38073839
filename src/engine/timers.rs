//! A timer's transitions. Each is logged and saved at once.
//!
//! `at` is always the instant in the timer's own history at which something happens. After
//! downtime it lies before the transaction's time, which is what the event records.

use std::sync::{Arc, LazyLock};

use super::outbox::About;
use super::{Actor, outbox};
use crate::Result;
use crate::clock::Timestamp;
use crate::due::{Resolution, after_pauses};
use crate::model::{
    Details, EventKind, Fault, LogLevel, LogLine, PauseReason, Run, State, Timer, TimerSpec, limits,
};
use crate::store::{NewEvent, StoredRecord, StoredTimer, Tx};
use crate::text::Text;

/// The event of a timer whose time has come.
pub static FIRING: LazyLock<NewEvent> = LazyLock::new(|| NewEvent {
    fired: true,
    ..Actor::system().transition(Some(State::Waiting), State::Finished)
});

/// Makes a timer that has no id, history or due time yet.
pub fn executing(
    name: String,
    spec: TimerSpec,
    resolution: &Resolution,
    at: Timestamp,
) -> Box<Timer> {
    Box::new(Timer {
        id: 0,
        name,
        state: State::Executing,
        started: resolution.start,
        due: None,
        since: at,
        key: None,
        record: None,
        run: None,
        spec,
        setup: resolution.setup.clone(),
        calculation: None,
        details: Details::default(),
        last_event: 0,
    })
}

/// The event that tells what came of a new timer's calculation.
pub fn first_outcome(timer: &Timer) -> NewEvent {
    let event = Actor::system().transition(Some(State::Executing), timer.state);
    NewEvent { reason: fault_reason(timer), ..event }
}

/// Stores new timers with the event of their first outcome. The caller has logged all their
/// creations before, so that each kind of event shares its rows.
pub fn insert_all(tx: &mut Tx, timers: &mut [StoredTimer]) -> Result<()> {
    let has_same_outcome = |one: &StoredTimer, next: &StoredTimer| {
        one.state == next.state && one.details.fault == next.details.fault
    };
    for alike in timers.chunk_by_mut(has_same_outcome) {
        let outcome = first_outcome(&alike[0]);
        for timer in alike {
            tx.log(&outcome, timer)?;
        }
    }
    tx.insert_timers(timers)
}

fn fault_reason(timer: &Timer) -> Option<Arc<Text>> {
    timer.details.fault.as_ref().map(|fault| Arc::new(fault.message.clone()))
}

pub fn append_log(log: &mut Vec<LogLine>, lines: impl IntoIterator<Item = LogLine>) {
    log.extend(lines);
    log.drain(..log.len().saturating_sub(limits::LOG_LINES));
}

/// Writes a fault to a log, unless the script that failed has just written it there.
pub fn log_fault(log: &mut Vec<LogLine>, fault: &Fault, at: Timestamp) {
    let message = &fault.message.en;
    if log.last().is_none_or(|line| line.message != *message) {
        append_log(log, [LogLine { at, level: LogLevel::Error, message: message.clone() }]);
    }
}

/// Takes over a resolution's figures, and tells the state that they call for.
pub fn apply_resolution(timer: &mut Timer, resolution: Resolution, at: Timestamp) -> State {
    timer.started = resolution.start;
    timer.setup = resolution.setup;
    match resolution.calculation {
        Ok(calculation) => {
            if timer.spec.series().is_some() && timer.due > Some(at) {
                timer.details.series.is_moved_back = calculation.due <= at;
            }
            timer.calculation = Some(calculation);
            update_due(timer, at)
        }
        Err(failure) => mark_failed(timer, failure.into(), at),
    }
}

/// Sets the due time from the calculation, the operator's choice and the pauses, and tells the
/// state that this calls for.
pub fn update_due(timer: &mut Timer, at: Timestamp) -> State {
    let Some(base) =
        timer.details.rescheduled.or(timer.calculation.map(|calculation| calculation.due))
    else {
        return timer.state;
    };
    match after_pauses(base, timer.details.pauses.spans(), &timer.setup.calendar) {
        Ok(due) => {
            timer.due = Some(due);
            timer.details.fault = None;
            if timer.details.pauses.is_paused() { State::Paused } else { State::Waiting }
        }
        Err(error) => mark_failed(timer, error.into(), at),
    }
}

pub fn mark_failed(timer: &mut Timer, fault: Fault, at: Timestamp) -> State {
    log_fault(&mut timer.details.log, &fault, at);
    timer.due = None;
    timer.details.fault = Some(fault);
    State::Error
}

/// Moves a timer to `state`, and logs and saves that.
pub fn enter(
    tx: &mut Tx,
    timer: &mut StoredTimer,
    state: State,
    at: Timestamp,
    actor: &Actor,
) -> Result<()> {
    let mut event = actor.transition(Some(timer.state), state);
    if state == State::Error {
        event.reason = fault_reason(timer);
    }
    timer.state = state;
    timer.since = if state.has_ended() { tx.now } else { at };
    tx.log(&event, timer)?;
    tx.save_timer(timer)
}

/// Saves new figures: as a transition if the state changes, and as a move if only the time does.
/// `change` tells the state that they call for.
pub fn change_timing(
    tx: &mut Tx,
    timer: &mut StoredTimer,
    at: Timestamp,
    actor: &Actor,
    change: impl FnOnce(&mut Timer) -> State,
) -> Result<()> {
    let before = timer.due;
    let state = change(timer);
    if state != timer.state {
        return enter(tx, timer, state, at, actor);
    }
    if timer.due != before {
        // A time in the past takes its turn now, and is not late until now has passed.
        if state == State::Waiting {
            timer.since = at;
        }
        tx.log(&actor.event(EventKind::Moved), timer)?;
    }
    tx.save_timer(timer)
}

pub fn cancel(tx: &mut Tx, timer: &mut StoredTimer, actor: &Actor) -> Result<()> {
    enter(tx, timer, State::Cancelled, tx.now, actor)
}

/// Puts a timer into `error`, where it waits for an operator.
pub fn fail(tx: &mut Tx, timer: &mut StoredTimer, fault: Fault, at: Timestamp) -> Result<()> {
    change_timing(tx, timer, at, &Actor::system(), |timer| mark_failed(timer, fault, at))
}

/// Finishes a timer and queues its action. `operator` is None when its time has come.
pub fn finish(
    tx: &mut Tx,
    timer: &mut StoredTimer,
    record: Option<&StoredRecord>,
    run: Option<&Run>,
    operator: Option<&Actor>,
) -> Result<()> {
    finish_unsaved(tx, timer, record, run, operator)?;
    tx.save_timer(timer)
}

/// Does what [`finish`] does, and leaves the saving to the caller.
pub fn finish_unsaved(
    tx: &mut Tx,
    timer: &mut Timer,
    record: Option<&StoredRecord>,
    run: Option<&Run>,
    operator: Option<&Actor>,
) -> Result<()> {
    log_finish(tx, timer, operator)?;
    let Some(action) = &timer.spec.action else { return Ok(()) };
    outbox::enqueue(tx, action, About { timer: Some(timer), record, run, ..About::default() })
}

/// Finishes a timer, and leaves its action to the caller.
pub fn mark_finished(tx: &mut Tx, timer: &mut StoredTimer, operator: Option<&Actor>) -> Result<()> {
    log_finish(tx, timer, operator)?;
    tx.save_timer(timer)
}

fn log_finish(tx: &mut Tx, timer: &mut Timer, operator: Option<&Actor>) -> Result<()> {
    let from = timer.state;
    timer.state = State::Finished;
    timer.since = tx.now;
    match operator {
        Some(operator) => tx.log(&operator.transition(Some(from), State::Finished), timer),
        None => tx.log(&FIRING, timer),
    }
}

/// A timer in error or executing keeps track of pauses too, and counts them once it has a due time.
pub fn pause(
    tx: &mut Tx,
    timer: &mut StoredTimer,
    reason: PauseReason,
    at: Timestamp,
    actor: &Actor,
) -> Result<()> {
    change_timing(tx, timer, at, actor, |timer| {
        let from = at.max(timer.counts_from());
        timer.details.pauses.add(reason, from);
        if timer.state == State::Waiting { State::Paused } else { timer.state }
    })
}

/// Takes away one reason to pause. The timer goes on if that was its last.
pub fn resume(
    tx: &mut Tx,
    timer: &mut StoredTimer,
    reason: &PauseReason,
    at: Timestamp,
    actor: &Actor,
) -> Result<()> {
    change_timing(tx, timer, at, actor, |timer| {
        timer.details.pauses.remove(reason, at);
        // A pause does not move the occurrences of a series.
        if timer.spec.series().is_some() {
            timer.details.pauses.restart(at);
        }
        if timer.state == State::Paused { update_due(timer, at) } else { timer.state }
    })
}
