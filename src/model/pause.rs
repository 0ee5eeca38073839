//! When a timer or a run stood still, and why it does now.

use serde::{Deserialize, Serialize};

use super::Fault;
use crate::clock::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pause {
    pub from: Timestamp,
    /// None while it lasts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Timestamp>,
}

impl Pause {
    /// The one of `pauses` that still lasts.
    pub fn open(pauses: &[Self]) -> Option<&Self> {
        pauses.last().filter(|pause| pause.to.is_none())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PauseReason {
    Operator,
    /// The timer's run is paused.
    Run,
    /// The SLA clock whose alert the timer is, is paused or stuck.
    Clock,
    /// The run's `pause_when` holds.
    Condition,
    /// The run's `pause_when` or `cancel_when` failed, or the run could not be moved.
    Fault(Fault),
}

/// The last span is open exactly while there is a reason. So a pause ends with its last reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pauses {
    spans: Vec<Pause>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasons: Vec<PauseReason>,
}

impl Pauses {
    /// The parts after `from` of the pauses that have ended.
    #[must_use]
    pub fn ended_after(&self, from: Timestamp) -> Self {
        let later = self.spans.iter().filter(|pause| pause.to > Some(from));
        let spans = later.map(|pause| Pause { from: pause.from.max(from), to: pause.to });
        Self { spans: spans.collect(), reasons: Vec::new() }
    }

    /// Oldest first.
    pub fn spans(&self) -> &[Pause] {
        &self.spans
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn is_paused(&self) -> bool {
        !self.reasons.is_empty()
    }

    /// The start of the pause that lasts.
    pub fn since(&self) -> Option<Timestamp> {
        Pause::open(&self.spans).map(|pause| pause.from)
    }

    pub fn has(&self, reason: &PauseReason) -> bool {
        self.reasons.contains(reason)
    }

    pub fn fault(&self) -> Option<&Fault> {
        self.reasons.iter().find_map(|reason| match reason {
            PauseReason::Fault(fault) => Some(fault),
            _ => None,
        })
    }

    pub fn add(&mut self, reason: PauseReason, at: Timestamp) {
        if !self.has(&reason) {
            self.reasons.push(reason);
        }
        self.follow_reasons(at);
    }

    pub fn remove(&mut self, reason: &PauseReason, at: Timestamp) {
        self.reasons.retain(|other| other != reason);
        self.follow_reasons(at);
    }

    /// Replaces the reason that a run's conditions gave before. An operator's stays.
    pub fn set_by_conditions(&mut self, reason: Option<PauseReason>, at: Timestamp) {
        self.reasons.retain(|other| *other == PauseReason::Operator);
        self.reasons.extend(reason);
        self.follow_reasons(at);
    }

    /// Forgets the time paused before `at`. A pause that lasts counts from there.
    pub fn forget_before(&mut self, at: Timestamp) {
        self.spans.retain(|pause| pause.to.is_none_or(|to| to > at));
        for pause in &mut self.spans {
            pause.from = pause.from.max(at);
        }
    }

    /// Follows a timer's start from `old_start` to `start`. Before its old start, it was paused
    /// whenever its run was.
    pub fn count_from(&mut self, start: Timestamp, old_start: Timestamp, of_run: &Self) {
        if start > old_start {
            self.forget_before(start);
        } else if start < old_start {
            let mut earlier = of_run.ended_after(start).spans;
            earlier.retain(|pause| pause.from < old_start);
            for pause in &mut earlier {
                pause.to = pause.to.min(Some(old_start));
            }
            self.spans.splice(..0, earlier);
        }
    }

    /// Forgets all time paused so far. A pause that lasts starts again at `at`.
    pub fn restart(&mut self, at: Timestamp) {
        self.spans.clear();
        self.follow_reasons(at);
    }

    fn follow_reasons(&mut self, at: Timestamp) {
        let is_paused = self.is_paused();
        match self.spans.last_mut().filter(|pause| pause.to.is_none()) {
            None if is_paused => self.spans.push(Pause { from: at, to: None }),
            // The clock may have been set back meanwhile.
            Some(open) if !is_paused => open.to = Some(at.max(open.from)),
            _ => {}
        }
    }
}
