//! What an act overwrote in a timer or run, and how that is put back.
//!
//! A mark is a hash of what the act left. While a row still has that mark, it has not changed since.

use std::collections::BTreeMap;

use serde::Serialize;
use sha2::{Digest, Sha256};

use super::codes::{CANCELLED, Code, FINISHED};
use super::figures::Figures;
use super::keys::first_bytes;
use super::timers::TimerRow;
use super::tx::to_json;
use super::{StoredTimer, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{
    Branch, FieldSet, NO_DUE, PauseReason, Pauses, Run, RunId, RunState, SlaClock, TimerId, Visit,
};

/// What it takes to undo an act for one target. It has no timer and no run if the target could not
/// be read.
#[derive(Debug, Default)]
pub struct Earlier {
    /// The number of its record's latest version, or 0 if there was none.
    pub record_version: i64,
    pub timers: Vec<EarlierTimer>,
    pub run: Option<EarlierRun>,
    /// The mark of the SLA clock whose alert was cancelled.
    pub clock_mark: Option<i64>,
}

#[derive(Debug)]
pub struct EarlierTimer {
    pub id: TimerId,
    pub(super) state: i64,
    pub(super) since: i64,
    /// An import may give the key of a cancelled timer another request.
    pub(super) fingerprint: Option<i64>,
    /// It is None if the act cancelled the timer, which leaves the rest of its row as it is.
    pub(super) timing: Option<EarlierTiming>,
}

#[derive(Debug)]
pub(super) struct EarlierTiming {
    pub mark: i64,
    pub due: i64,
    pub plan: i64,
    pub started: i64,
    pub figures: Figures,
    pub details: Option<String>,
}

/// A part that the act left as it was is None.
#[derive(Debug)]
pub struct EarlierRun {
    pub(super) mark: i64,
    pub(super) clock: Timestamp,
    pub(super) needs_check: bool,
    pub(super) steps_without_waiting: u32,
    pub(super) branches: Option<EarlierBranches>,
    pub(super) visits: Option<BTreeMap<usize, Visit>>,
    pub(super) pauses: Option<Pauses>,
    /// The ids of its pinned definitions and of its schedule.
    pub(super) definitions: Option<(Option<i64>, Option<i64>)>,
}

/// The act put `added` branches at the index `start`, in place of `removed`.
#[derive(Debug)]
pub(super) struct EarlierBranches {
    pub start: usize,
    pub added: usize,
    pub removed: Vec<Branch>,
    /// A run forgets the fields of a condition that it no longer waits for.
    pub watched: FieldSet,
}

/// A timer's row at one moment.
#[derive(Debug)]
pub struct TimerImage(TimerRow);

/// A run at one moment, with the ids of its definitions.
#[derive(Debug)]
pub struct RunImage {
    pub run: Run,
    workflow: i64,
    definitions: (Option<i64>, Option<i64>),
}

fn mark_of(value: &impl Serialize) -> Result<i64> {
    Ok(first_bytes(&Sha256::digest(to_json(value)?)))
}

/// Hashes all that decides which alerts a clock sends, and when.
pub fn clock_mark(clock: &SlaClock) -> Result<i64> {
    let present = clock.present();
    let course = (clock.config, clock.stretches.len(), present.from, present.state);
    let figures = (clock.figures.used.as_millis(), clock.figures.due, clock.fault.is_some());
    mark_of(&(course, figures, &clock.past_alerts, clock.next_alert))
}

impl EarlierTimer {
    /// What a cancel overwrites in a timer that has been read already.
    pub fn before_cancel(timer: &StoredTimer) -> Self {
        let (state, since) = (timer.state.code(), timer.since.as_millis());
        Self { id: timer.id, state, since, fingerprint: timer.fingerprint, timing: None }
    }
}

impl TimerImage {
    pub fn id(&self) -> TimerId {
        self.0.id
    }

    pub fn record(&self) -> Option<&str> {
        self.0.record.as_deref()
    }

    pub fn due(&self) -> Option<Timestamp> {
        Some(Timestamp::from_millis(self.0.due)).filter(|due| *due != NO_DUE)
    }

    pub fn is_live(&self) -> bool {
        self.0.state < FINISHED
    }

    /// What a cancel overwrites.
    pub fn before_cancel(&self) -> EarlierTimer {
        let TimerRow { id, state, since, fingerprint, .. } = self.0;
        EarlierTimer { id, state, since, fingerprint, timing: None }
    }

    /// What was overwritten on the way to `later`, if anything was.
    pub fn before_change_to(self, later: &Self) -> Result<Option<EarlierTimer>> {
        let mark = later.mark()?;
        if self.mark()? == mark {
            return Ok(None);
        }
        let earlier = self.before_cancel();
        let TimerRow { due, plan, started, figures, details, .. } = self.0;
        let timing = EarlierTiming { mark, due, plan, started, figures, details };
        Ok(Some(EarlierTimer { timing: Some(timing), ..earlier }))
    }

    /// It leaves out the last event, because a delivery adds one without changing the timer.
    fn mark(&self) -> Result<i64> {
        let TimerRow { state, due, since, plan, started, figures, record, details, .. } = &self.0;
        mark_of(&(state, due, since, plan, started, figures.columns(), record, details))
    }
}

impl RunImage {
    /// What was overwritten on the way to `later`, if the run has changed in more than its clock.
    pub fn before_change_to(self, later: &Self) -> Result<Option<EarlierRun>> {
        let mark = later.mark()?;
        if self.mark()? == mark {
            return Ok(None);
        }
        let Run { clock, needs_check, watched, progress: old, .. } = self.run;
        let new = &later.run.progress;
        Ok(Some(EarlierRun {
            mark,
            clock,
            needs_check,
            steps_without_waiting: old.steps_without_waiting,
            branches: replaced_branches(&old.branches, &new.branches, watched),
            visits: Some(old.visits).filter(|visits| *visits != new.visits),
            pauses: Some(old.pauses).filter(|pauses| *pauses != new.pauses),
            definitions: Some(self.definitions).filter(|ids| *ids != later.definitions),
        }))
    }

    /// It leaves out what changes when the run only checks its conditions and stays where it is.
    fn mark(&self) -> Result<i64> {
        let progress = &self.run.progress;
        let branches: Vec<_> =
            progress.branches.iter().map(|it| (it.step, &it.status, it.since)).collect();
        let pauses = &progress.pauses;
        let reasons = (
            pauses.has(&PauseReason::Operator),
            pauses.has(&PauseReason::Condition),
            pauses.fault().is_some(),
        );
        let definitions = (self.workflow, self.definitions);
        mark_of(&(self.run.state, branches, &progress.visits, pauses.spans(), reasons, definitions))
    }
}

/// Keeps only the branches that differ, since a run may have hundreds.
fn replaced_branches(old: &[Branch], new: &[Branch], watched: FieldSet) -> Option<EarlierBranches> {
    if old == new {
        return None;
    }
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let (old, new) = (&old[start..], &new[start..]);
    let same_at_end =
        old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let removed = old[..old.len() - same_at_end].to_vec();
    Some(EarlierBranches { start, added: new.len() - same_at_end, removed, watched })
}

impl View<'_> {
    pub fn timer_image(&self, id: TimerId) -> Result<Option<TimerImage>> {
        Ok(self.timer_row(id)?.map(TimerImage))
    }

    pub fn run_image(&self, id: RunId) -> Result<Option<RunImage>> {
        let Some(run) = self.find_run(id)? else { return Ok(None) };
        self.first("SELECT workflow, pinned, schedule FROM runs WHERE id = ?", [id], |row| {
            let (workflow, pinned, schedule) = row.try_into()?;
            Ok(RunImage { run, workflow, definitions: (pinned, schedule) })
        })
    }

    /// Gives the number of a record's latest version, or 0 if there is no such record.
    pub fn record_version(&self, key: &str) -> Result<i64> {
        Ok(self.value("SELECT version FROM records WHERE key = ?", [key])?.unwrap_or(0))
    }

    /// Makes `timer` what it was before the act, in memory. Returns false and leaves it as it is if
    /// it has changed since.
    pub fn put_timer_back(&self, timer: &mut StoredTimer, earlier: EarlierTimer) -> Result<bool> {
        let Some(image) = self.timer_image(timer.id)? else { return Ok(false) };
        let is_as_left = match &earlier.timing {
            Some(timing) => image.mark()? == timing.mark,
            None => image.0.state == CANCELLED && image.0.fingerprint == earlier.fingerprint,
        };
        if !is_as_left {
            return Ok(false);
        }
        let mut row = TimerRow { state: earlier.state, since: earlier.since, ..image.0 };
        if let Some(EarlierTiming { due, plan, started, figures, details, .. }) = earlier.timing {
            row = TimerRow { due, plan, started, figures, details, ..row };
        }
        let restored = self.unpack(row)?;
        restored.check_readable()?;
        timer.timer = restored.timer;
        Ok(true)
    }

    /// Makes the run what it was before the act, in memory. Returns false and leaves it as it is if
    /// it has changed since.
    pub fn put_run_back(&self, image: &mut RunImage, earlier: EarlierRun) -> Result<bool> {
        let count = image.run.progress.branches.len();
        let fits = earlier.branches.as_ref().is_none_or(|it| it.start + it.added <= count);
        if !fits || image.mark()? != earlier.mark {
            return Ok(false);
        }
        let run = &mut image.run;
        run.state = RunState::Running;
        run.ended = None;
        run.clock = earlier.clock;
        run.needs_check |= earlier.needs_check;
        run.progress.steps_without_waiting = earlier.steps_without_waiting;
        if let Some(EarlierBranches { start, added, removed, watched }) = earlier.branches {
            run.progress.branches.splice(start..start + added, removed);
            run.watched.add_each(watched.paths());
        }
        if let Some(visits) = earlier.visits {
            run.progress.visits = visits;
        }
        if let Some(pauses) = earlier.pauses {
            run.progress.pauses = pauses;
        }
        if let Some((pinned, schedule)) = earlier.definitions {
            run.pinned = pinned.map(|id| self.pinned(id)).transpose()?.unwrap_or_default();
            run.schedule = schedule.map(|id| self.schedule(id)).transpose()?;
            image.definitions = (pinned, schedule);
        }
        Ok(true)
    }
}
