//! Undoes an act, as new events on the same timers and runs.

use std::collections::BTreeSet;

use super::actor::Actor;
use super::undo_plan::{Planner, ReturningAlert, ReturningRun, ReturningTimer, Reversal};
use super::work::Work;
use super::{branches, new_run, timers};
use crate::clock::Timestamp;
use crate::model::{Act, BranchStatus, Catalog, EventKind, RunId, Timer, TimerId};
use crate::store::{ActPlace, StoredRecord, View};
use crate::{Error, ErrorKind, Result, text};

/// This many of the timers that come back are kept whole, to be shown.
const MOST_EXAMPLES: usize = 20;

/// What an undo brings back, or would.
#[derive(Clone, Debug, Default)]
pub struct Restored {
    /// The act's targets for which it is undone.
    pub done: Vec<i64>,
    /// The timers that are as they were again, those of runs included.
    pub timers: Vec<TimerId>,
    /// The runs that are as they were again, also those that a timer's cancel had ended.
    pub runs: Vec<RunId>,
    /// The timers that fire at once, since their due time has passed.
    pub overdue: Vec<TimerId>,
    /// How many more occurrences fire after them, in series with `missed = all`.
    pub further_firings: u64,
    /// The overdue timers of series with `missed = skip`, which go on to their next occurrence.
    pub skipping: Vec<TimerId>,
    /// The runs whose record has changed. They check their conditions before their timers fire.
    pub checked_again: Vec<RunId>,
    /// The actions that they use and the config no longer has.
    pub missing_actions: BTreeSet<String>,
    /// The first few of the timers, as they come back.
    pub examples: Vec<Timer>,
}

impl Restored {
    fn of(reversal: &Reversal, now: Timestamp, examples: usize) -> Self {
        let timers = || reversal.timers.iter();
        let runs = |is_meant: fn(&ReturningRun) -> bool| {
            reversal.run.iter().filter(|it| is_meant(it)).map(|it| it.image.run.id).collect()
        };
        let overdue = || timers().filter(|it| it.is_overdue(now));
        Self {
            done: reversal.places.iter().map(|place| place.target).collect(),
            timers: timers().map(|it| it.timer.id).collect(),
            runs: runs(|it| it.had_ended || it.was_paused != it.image.run.is_paused()),
            overdue: overdue().filter(|it| it.firings > 0).map(|it| it.timer.id).collect(),
            further_firings: overdue().map(|it| it.firings.saturating_sub(1)).sum(),
            skipping: overdue().filter(|it| it.firings == 0).map(|it| it.timer.id).collect(),
            checked_again: runs(|it| it.is_checked_again),
            missing_actions: reversal.missing_actions.iter().cloned().collect(),
            examples: timers().take(examples).map(|it| Timer::clone(&it.timer)).collect(),
        }
    }

    pub(crate) fn append(&mut self, more: Self) {
        self.done.extend(more.done);
        self.timers.extend(more.timers);
        self.runs.extend(more.runs);
        self.overdue.extend(more.overdue);
        self.further_firings += more.further_firings;
        self.skipping.extend(more.skipping);
        self.checked_again.extend(more.checked_again);
        self.missing_actions.extend(more.missing_actions);
        self.examples.extend(more.examples);
        self.examples.truncate(MOST_EXAMPLES);
    }
}

/// What has become of the first rows that were handed over.
#[derive(Default)]
pub struct UndonePart {
    /// How many rows had their turn.
    pub rows: usize,
    pub restored: Restored,
    /// The targets that stay as they are, each with the cause.
    pub refused: Vec<(i64, Error)>,
}

impl UndonePart {
    fn examples_wanted(&self) -> usize {
        MOST_EXAMPLES - self.restored.examples.len()
    }

    fn add(&mut self, group: &[ActPlace], outcome: Result<Restored>) {
        self.rows += group.len();
        match outcome {
            Ok(restored) => self.restored.append(restored),
            Err(error) => self.refused.extend(group.iter().map(|it| (it.target, error.clone()))),
        }
    }
}

/// The rows of one run are undone together or not at all.
fn groups(places: &[ActPlace]) -> impl Iterator<Item = &[ActPlace]> {
    places.chunk_by(|one, next| one.run.is_some() && one.run == next.run)
}

/// Tells what undoing these rows would do, and changes nothing.
pub fn preview_undo(
    view: &View,
    catalog: &Catalog,
    act: &Act,
    places: &[ActPlace],
    now: Timestamp,
) -> Result<UndonePart> {
    let planner = Planner { view, catalog, act, now };
    let mut part = UndonePart::default();
    for group in groups(places) {
        let outcome = match planner.plan(group) {
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            reversal => reversal.map(|it| Restored::of(&it, now, part.examples_wanted())),
        };
        part.add(group, outcome);
    }
    Ok(part)
}

/// Undoes as many of the rows as the transaction has time for, and at least one.
pub fn undo_part(
    work: &mut Work,
    act: &Act,
    places: &[ActPlace],
    actor: &Actor,
) -> Result<UndonePart> {
    let id = act.id;
    let actor = actor.doing(text!("operation {id} undone", "Vorgang {id} rückgängig gemacht"));
    let now = work.tx.now;
    let mut part = UndonePart::default();
    for group in groups(places) {
        let outcome = work.part(|work| {
            let planner = Planner { view: work.tx, catalog: work.catalog, act, now };
            let reversal = planner.plan(group)?;
            let restored = Restored::of(&reversal, now, part.examples_wanted());
            for place in &reversal.places {
                work.tx.delete_act_row(id, place)?;
            }
            save(work, reversal, &actor)?;
            Ok(restored)
        })?;
        part.add(group, outcome);
        if work.is_out_of_time() {
            break;
        }
    }
    if !part.restored.done.is_empty() {
        work.tx.count_undone(id, part.restored.done.len(), &actor.name)?;
    }
    Ok(part)
}

fn save(work: &mut Work, reversal: Reversal, actor: &Actor) -> Result<()> {
    let Reversal { mut timers, run, alert, record, missing_actions, .. } = reversal;
    if let Some(config) = work.config.filter(|_| !missing_actions.is_empty()) {
        work.tx.note_that_an_action_is_missing(config)?;
    }
    if let Some(alert) = alert {
        save_alert(work, alert, actor)?;
    }
    if let Some(run) = &run {
        log_run(work, run, actor)?;
    }
    for timer in &mut timers {
        save_timer(work, timer, actor)?;
    }
    let Some(mut record) = record else { return Ok(()) };
    // A record that was made after the cancel has not heard of these timers.
    record.watch(timers.iter().flat_map(|it| it.timer.spec.fields()));
    if let Some(run) = run {
        save_run(work, &mut record, run, &timers)?;
    }
    work.tx.save_record(&mut record)
}

fn save_alert(work: &mut Work, alert: ReturningAlert, actor: &Actor) -> Result<()> {
    if let Some(mut successor) = alert.successor {
        let why = text!("the alert before it is back", "die Warnung davor ist zurück");
        timers::cancel(work.tx, &mut successor, &actor.doing(why))?;
    }
    work.tx.save_clock(&alert.clock)
}

fn log_run(work: &mut Work, returning: &ReturningRun, actor: &Actor) -> Result<()> {
    let run = &returning.image.run;
    let kind = match (returning.was_paused, run.is_paused()) {
        _ if returning.had_ended => EventKind::RunRestored,
        (false, true) => EventKind::RunPaused,
        (true, false) => EventKind::RunResumed,
        _ => return Ok(()),
    };
    work.tx.log_general(&actor.event(kind), Some(run.id))
}

/// The timer keeps the `since` that it had, so an overdue one fires as it would after downtime.
fn save_timer(work: &mut Work, returning: &mut ReturningTimer, actor: &Actor) -> Result<()> {
    let (state, due) = returning.stored;
    let timer = &mut returning.timer;
    if timer.state != state {
        let event = actor.transition(Some(state), timer.state);
        work.tx.log(&event, timer)?;
    } else if timer.due != due {
        work.tx.log(&actor.event(EventKind::Moved), timer)?;
    }
    work.tx.save_timer(timer)
}

fn save_run(
    work: &mut Work,
    record: &mut StoredRecord,
    returning: ReturningRun,
    timers: &[ReturningTimer],
) -> Result<()> {
    let now = work.tx.now;
    let mut run = returning.image.run;
    record.watch(run.watched.paths());
    if returning.is_put_back {
        work.tx.save_run_definitions(&run)?;
    }
    // The change that it was to start with may have had its turn without it.
    if run.branch_that_is(&BranchStatus::Queued).is_some() {
        let queue = work.tx.queued_changes(&run.record, usize::MAX)?;
        if !queue.iter().any(|change| change.run == Some(run.id)) {
            new_run::begin(work, record, &mut run)?;
        }
    }
    for failed in timers.iter().filter(|it| it.has_failed) {
        run.clock = run.clock.max(failed.timer.since);
        branches::timer_failed(work.tx, &mut run, &failed.timer)?;
    }
    // It makes up for lost time, and must not date its changes before what the record did meanwhile.
    if run.next_move().is_some() || timers.iter().any(|it| it.is_overdue(now)) {
        run.progress.created = Some(now);
    }
    work.tx.save_run(&mut run)
}
