//! The model of a step's timer.

use waitdeck::model::State;

use super::{Name, Values};
use crate::simulation::hours::{Hours, MINUTE};
use crate::simulation::workflows::{BAD, Source, Wait};
use crate::support::at;

/// The pauses of a timer or a run.
#[derive(Clone, Default)]
pub struct Pauses {
    pub ended: Vec<(i64, i64)>,
    pub since: Option<i64>,
}

impl Pauses {
    pub fn set(&mut self, is_paused: bool, now: i64) {
        if is_paused {
            self.since.get_or_insert(now);
        } else if let Some(since) = self.since.take() {
            self.ended.push((since, now));
        }
    }

    pub fn forget_before(&mut self, at: i64) {
        for (from, to) in &mut self.ended {
            *from = at.clamp(*from, *to);
        }
        self.since = self.since.map(|since| since.max(at));
    }
}

#[derive(Clone, Copy)]
enum Reading {
    Amount(i64),
    Date(i64),
}

#[derive(Clone)]
pub struct Timer {
    /// Its place among all timers, by creation.
    pub number: usize,
    pub step: Name,
    pub wait: Wait,
    /// What a migration has given its step, while it keeps its due time.
    pub revised: Option<Wait>,
    pub start: i64,
    /// When its copy of the schedule closes.
    pub closing: i64,
    pub pauses: Pauses,
    pub is_paused_by_operator: bool,
    pub end: Option<State>,
    /// None in error.
    reading: Option<Reading>,
}

impl Timer {
    pub fn new(number: usize, step: Name, wait: Wait, start: i64, closing: i64) -> Self {
        Self {
            number,
            step,
            wait,
            revised: None,
            start,
            closing,
            pauses: Pauses::default(),
            is_paused_by_operator: false,
            end: None,
            reading: None,
        }
    }

    pub fn read(&mut self, values: &Values) {
        let text = |field: &str| values.get(field).and_then(|it| it.as_str());
        let amount = |minutes: i64| Reading::Amount(minutes * MINUTE);
        self.reading = match self.wait.source {
            Source::Minutes(minutes) => Some(amount(minutes)),
            Source::Script(minutes) => (text("gate") != Some(BAD)).then(|| amount(minutes)),
            Source::Deadline => text("deadline").map(|date| Reading::Date(at(date).as_millis())),
            Source::Effort => {
                text("effort").map(|it| amount(it.trim_end_matches('m').parse().unwrap()))
            }
        };
    }

    pub fn state(&self) -> State {
        match (self.end, self.reading, self.pauses.since) {
            (Some(end), ..) => end,
            (_, None, _) => State::Error,
            (_, _, Some(_)) => State::Paused,
            _ => State::Waiting,
        }
    }

    /// Takes a schedule that closes at `closing`, and the wait of its migrated step. Editions
    /// differ only in waits of a fixed length.
    pub fn take_revision(&mut self, closing: i64) {
        self.closing = closing;
        if let Some(wait) = self.revised.take() {
            self.wait = wait;
            self.read(&Values::new());
        }
    }

    /// Whether a recalculation with a schedule that closes at `closing` would move it.
    pub fn is_outdated(&self, closing: i64) -> bool {
        let mut recalculated = self.clone();
        recalculated.take_revision(closing);
        self.end.is_none() && self.due() != recalculated.due()
    }

    pub fn due(&self) -> Option<i64> {
        let hours = if self.wait.at_desk { Hours::Until(self.closing) } else { Hours::Always };
        let unpaused = match self.reading? {
            Reading::Amount(amount) => hours.add(self.start, amount),
            Reading::Date(date) => date.max(self.start),
        };
        let paused = self.pauses.ended.iter().map(|(from, to)| hours.between(*from, *to));
        Some(hours.add(unpaused, paused.sum()))
    }
}
