//! A timer's transitions. Each is logged and saved at once, so that no copy in hand is stale.

use std::sync::Arc;

use super::{By, Work};
use crate::Result;
use crate::clock::Timestamp;
use crate::due::{Resolution, after_pauses};
use crate::model::{
    EventKind, Extras, Fault, LogLevel, LogLine, Run, State, Timer, TimerSpec, limits,
};
use crate::store::{Held, Note};
use crate::text::Text;

pub fn transition(by: &By, from: Option<State>, to: State) -> Note {
    Note { from, to: Some(to), ..by.note(EventKind::Transition) }
}

pub fn firing() -> Note {
    Note { fired: true, ..transition(&By::system(), Some(State::Waiting), State::Finished) }
}

/// A timer that has no id, history or due time yet.
pub fn executing(
    name: String,
    spec: TimerSpec,
    resolution: &Resolution,
    now: Timestamp,
) -> Box<Timer> {
    Box::new(Timer {
        id: 0,
        name,
        state: State::Executing,
        started: resolution.start,
        due: None,
        since: now,
        key: None,
        record: None,
        run: None,
        spec,
        setup: resolution.setup.clone(),
        reckoning: None,
        extras: Extras::default(),
        last_event: 0,
    })
}

pub fn append_log(log: &mut Vec<LogLine>, lines: impl IntoIterator<Item = LogLine>) {
    log.extend(lines);
    log.drain(..log.len().saturating_sub(limits::LOG_LINES));
}

/// Writes a fault to a log, unless its script has.
pub fn log_fault(log: &mut Vec<LogLine>, fault: &Fault, now: Timestamp) {
    if log.last().is_none_or(|line| line.message != fault.message.en) {
        append_log(
            log,
            [LogLine { at: now, level: LogLevel::Error, message: fault.message.en.clone() }],
        );
    }
}

/// Takes over a resolution's figures, and tells the state that they call for.
pub fn adopt(timer: &mut Timer, resolution: Resolution, now: Timestamp) -> State {
    (timer.started, timer.setup) = (resolution.start, resolution.setup);
    match resolution.reckoning {
        Ok(reckoning) => {
            timer.reckoning = Some(reckoning);
            reckon_due(timer, now)
        }
        Err(failure) => mark_failed(timer, failure.into(), now),
    }
}

/// Sets the due time from the reckoning, the operator's choice and the pauses.
pub fn reckon_due(timer: &mut Timer, now: Timestamp) -> State {
    let Some(base) = timer.extras.rescheduled.or(timer.reckoning.map(|it| it.due)) else {
        return timer.state;
    };
    match after_pauses(base, &timer.extras.pauses, &timer.setup.calendar) {
        Ok(due) => {
            (timer.due, timer.extras.fault) = (Some(due), None);
            if timer.is_pausing() { State::Paused } else { State::Waiting }
        }
        Err(error) => mark_failed(timer, error.into(), now),
    }
}

fn mark_failed(timer: &mut Timer, fault: Fault, now: Timestamp) -> State {
    log_fault(&mut timer.extras.log, &fault, now);
    (timer.due, timer.extras.fault) = (None, Some(fault));
    State::Error
}

/// Whether its source left no time to wait.
pub fn completes_at_once(timer: &Timer, now: Timestamp) -> bool {
    timer.state == State::Waiting && timer.due == Some(timer.started) && timer.started <= now
}

/// The reason that a transition into error gives.
pub fn fault_reason(timer: &Timer) -> Option<Arc<Text>> {
    timer.extras.fault.as_ref().map(|fault| Arc::new(fault.message.clone()))
}

impl Work<'_, '_> {
    pub(super) fn enter(&mut self, timer: &mut Held, state: State, by: &By) -> Result<()> {
        let mut note = transition(by, Some(timer.state), state);
        if state == State::Error {
            note.reason = fault_reason(timer);
        }
        self.enter_noted(timer, &note)
    }

    fn enter_noted(&mut self, timer: &mut Held, note: &Note) -> Result<()> {
        (timer.state, timer.since) = (note.to.unwrap_or(timer.state), self.tx.now);
        self.tx.log(note, timer)?;
        self.tx.save_timer(timer)
    }

    /// Saves new figures: as a transition if the state changes, and as a move if only the time does.
    pub(super) fn retime(
        &mut self,
        timer: &mut Held,
        by: &By,
        change: impl FnOnce(&mut Timer, Timestamp) -> State,
    ) -> Result<()> {
        let before = timer.due;
        let state = change(timer, self.tx.now);
        if state != timer.state {
            return self.enter(timer, state, by);
        }
        if timer.due != before {
            // It has waited for this time only from now on, which is what makes a late timer stuck.
            if state == State::Waiting {
                timer.since = self.tx.now;
            }
            self.tx.log(&by.note(EventKind::Moved), timer)?;
        }
        self.tx.save_timer(timer)
    }

    /// Finishes a timer and queues its action. `by` is None when its time has come.
    pub(super) fn finish(
        &mut self,
        timer: &mut Held,
        run: Option<&Run>,
        by: Option<&By>,
    ) -> Result<()> {
        match by {
            Some(by) => self.enter(timer, State::Finished, by)?,
            None => self.enter_noted(timer, &firing())?,
        }
        match timer.spec.action.clone() {
            Some(action) => self.enqueue(&action, Some(timer), run, None),
            None => Ok(()),
        }
    }

    /// Finishes a timer, and moves its run on.
    pub(super) fn fire(&mut self, timer: &mut Held, by: Option<&By>) -> Result<()> {
        let Some(run) = timer.run else { return self.finish(timer, None, by) };
        let mut run = self.tx.run(run)?;
        self.fire_in(&mut run, timer, by)?;
        self.advance(&mut run)
    }

    /// What follows once a timer has a due time again, in its run or outside one.
    pub(super) fn proceed(&mut self, timer: &mut Held) -> Result<()> {
        match timer.run {
            Some(run) => {
                let mut run = self.tx.run(run)?;
                self.proceed_in(&mut run, timer)?;
                self.advance(&mut run)
            }
            None if completes_at_once(timer, self.tx.now) => self.finish(timer, None, None),
            None => Ok(()),
        }
    }
}
