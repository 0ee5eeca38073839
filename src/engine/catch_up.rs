//! The one routine that moves runs. It works off a record's history in time order.
//!
//! What is next depends only on what is stored, so the routine may stop at any point and be taken
//! up by any process, with the same result.

use std::borrow::Cow;

use super::steps::{self, MoveOutcome};
use super::{
    Actor, Work, alerts, branches, changes, clocks, conditions, new_run, resolve, series, timers,
    triggers,
};
use crate::calendar::DateInput;
use crate::clock::{Duration, Timestamp};
use crate::due::Inputs;
use crate::model::{EventKind, FieldSet, Move, PauseReason, Run, RunId, RunState, State, TimerId};
use crate::script::Call;
use crate::store::{QueuedChange, StoredRecord, Task};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// The runs whose missing answers are asked for together.
const CHECKS_AT_ONCE: usize = 256;

/// One thing that happens to a record. Of those at one instant, an earlier variant goes first.
#[derive(Debug)]
enum Turn {
    /// Goes before all else, because every run must see a version before anything follows from it.
    Check(RunId),
    /// The record's clocks and the workflows' `start_when` see its latest version. Only checks go
    /// before it, so no alert fires for a clock that has stopped.
    Attach,
    Compute(TimerId),
    Step(RunId),
    Fire(TimerId),
    Change(Box<QueuedChange>),
}

/// Does all that happens to the record up to `until`, and tells whether it got that far. It stops
/// early if a script has yet to be run or the transaction is out of time. The caller saves the record.
pub fn catch_up(work: &mut Work, record: &mut StoredRecord, until: Timestamp) -> Result<bool> {
    let task = Task::Record(record.key.clone());
    let mut has_moved = false;
    loop {
        let has_task = work.is_behind(record);
        let unfinished = if has_task { next_unfinished(work, record)? } else { None };
        if has_task && unfinished.is_none() {
            work.tx.finish_task(&task, std::mem::take(&mut record.is_in_backlog))?;
        }
        let Some((at, turn)) = next_turn(work, record, unfinished)? else { return Ok(true) };
        if at > until {
            return Ok(true);
        }
        if (has_moved && work.is_out_of_time()) || !take_turn_alone(work, record, at, &turn)? {
            work.tx.add_task(task);
            return Ok(false);
        }
        has_moved = true;
    }
}

/// Does what has followed since the record was last up to date in this transaction. That is mostly
/// nothing, which this finds out without a query.
pub fn catch_up_again(work: &mut Work, record: &mut StoredRecord) -> Result<()> {
    if work.tx.has_made_a_timer_due() || work.tx.has_task(&Task::Record(record.key.clone())) {
        catch_up(work, record, work.tx.now)?;
    }
    Ok(())
}

/// Finds the earliest work that the record has left. Due timers do not count, because the engine
/// finds those by their due time.
fn next_unfinished(work: &Work, record: &StoredRecord) -> Result<Option<(Timestamp, Turn)>> {
    let run = work.tx.runs_to_move(&record.key, 1)?.pop();
    if let Some((at, Move::Check, id)) = run {
        return Ok(Some((at, Turn::Check(id))));
    }
    if record.unseen().is_some() || clocks::is_new_to_config(work, record) {
        return Ok(Some((Timestamp::MIN, Turn::Attach)));
    }
    let computing = work.tx.first_executing_timer(&record.key)?;
    let change = work.tx.queued_changes(&record.key, 1)?.pop();
    let turns = [
        computing.map(|timer| (timer.at, Turn::Compute(timer.id))),
        run.map(|(at, _, id)| (at, Turn::Step(id))),
        change.map(|change| (change.at, Turn::Change(Box::new(change)))),
    ];
    Ok(turns.into_iter().flatten().min_by_key(|(at, _)| *at))
}

/// Chooses between the `unfinished` work and the record's first due timer.
fn next_turn(
    work: &Work,
    record: &StoredRecord,
    unfinished: Option<(Timestamp, Turn)>,
) -> Result<Option<(Timestamp, Turn)>> {
    let now = work.tx.now;
    let timer = work.tx.first_due_timer(&record.key, now)?;
    let timer_is_first = match (&timer, &unfinished) {
        (None, _) | (_, Some((_, Turn::Check(_) | Turn::Attach))) => false,
        (Some(_), None) => true,
        (Some(timer), Some((at, Turn::Change(change)))) => {
            // A timer that was created after the change comes after it.
            let read_ahead = work.tx.timer(timer.id)?.details.read_ahead;
            timer.at <= *at && read_ahead < Some(change.id)
        }
        (Some(timer), Some((at, _))) => timer.at < *at,
    };
    let next = match timer {
        Some(timer) if timer_is_first => Some((timer.at, Turn::Fire(timer.id))),
        _ => unfinished,
    };
    // A time ahead of the clock was stored before the clock was set back.
    Ok(next.map(|(at, turn)| (at.min(now), turn)))
}

/// Takes a turn so that a failure hits only its own timer, run or change. Returns false if the
/// turn must wait for a script.
fn take_turn_alone(
    work: &mut Work,
    record: &mut StoredRecord,
    at: Timestamp,
    turn: &Turn,
) -> Result<bool> {
    match part_on(work, record, |work, record| take_turn(work, record, at, turn))? {
        Ok(is_taken) => Ok(is_taken),
        Err(error) => {
            set_aside(work, record, at, turn, error)?;
            Ok(true)
        }
    }
}

/// Does a part that fails by itself, and then leaves the record as it was.
fn part_on<T>(
    work: &mut Work,
    record: &mut StoredRecord,
    part: impl FnOnce(&mut Work, &mut StoredRecord) -> Result<T>,
) -> Result<Result<T>> {
    let before = work.has_savepoints().then(|| record.clone());
    let result = work.part(|work| part(work, record))?;
    if let Some(before) = before.filter(|_| result.is_err()) {
        *record = before;
    }
    Ok(result)
}

fn take_turn(
    work: &mut Work,
    record: &mut StoredRecord,
    at: Timestamp,
    turn: &Turn,
) -> Result<bool> {
    record.check_readable()?;
    match turn {
        Turn::Check(id) => check(work, record, *id),
        Turn::Attach => attach(work, record),
        Turn::Compute(id) => compute(work, Some(record), *id, at),
        Turn::Step(id) => take_steps(work, record, *id),
        Turn::Fire(id) => {
            fire(work, record, *id, at)?;
            Ok(true)
        }
        Turn::Change(change) => {
            apply_queued(work, record, change, at)?;
            Ok(true)
        }
    }
}

/// The clocks and each workflow fail by themselves, so that none takes another with it.
fn attach(work: &mut Work, record: &mut StoredRecord) -> Result<bool> {
    let unseen = record.unseen().cloned();
    let workflows = match &unseen {
        Some(unseen) => triggers::find(work, record, unseen),
        None => Some(Vec::new()),
    };
    let Some(workflows) = workflows else { return Ok(false) };
    match part_on(work, record, |work, record| clocks::update(work, record, unseen.as_ref()))? {
        Ok(true) => {}
        Ok(false) => return Ok(false),
        Err(error) => clocks::fail(work, record, &error)?,
    }
    if let Some(unseen) = &unseen {
        for workflow in workflows {
            let started = part_on(work, record, |work, record| {
                triggers::start(work, record, unseen, &workflow)
            })?;
            if let Err(error) = started {
                triggers::log_failure(work, record, &workflow, &error)?;
            }
        }
    }
    record.note_all_seen();
    Ok(true)
}

fn take_steps(work: &mut Work, record: &mut StoredRecord, id: RunId) -> Result<bool> {
    let mut run = readable_run(work, id)?;
    let clock_before = run.clock;
    let progress_before = run.progress.clone();
    let needs_script = steps::advance(work, record, &mut run)? == MoveOutcome::NeedsScript;
    let has_changed =
        run.clock != clock_before || run.progress != progress_before || run.needs_check;
    if has_changed || !needs_script {
        work.tx.save_run(&mut run)?;
    }
    Ok(!needs_script)
}

fn readable_run(work: &Work, id: RunId) -> Result<Run> {
    let run = work.tx.run(id)?;
    run.check_readable()?;
    Ok(run)
}

fn check(work: &mut Work, record: &mut StoredRecord, id: RunId) -> Result<bool> {
    let mut run = readable_run(work, id)?;
    conditions::check(work, record, &mut run)?;
    if !run.needs_check {
        work.tx.save_run(&mut run)?;
        return Ok(true);
    }
    // The runs after it will need their answers too.
    for (_, next, id) in work.tx.runs_to_move(&record.key, CHECKS_AT_ONCE)? {
        if next == Move::Check {
            let run = work.tx.run(id)?;
            conditions::request_answers(work, record, &run);
        }
    }
    Ok(false)
}

fn fire(work: &mut Work, record: &mut StoredRecord, id: TimerId, at: Timestamp) -> Result<()> {
    let mut timer = work.tx.timer(id)?;
    timer.check_readable()?;
    if timer.details.clock.is_some() {
        return alerts::fire(work, record, &mut timer, at, None);
    }
    let Some(run) = timer.run else {
        return series::fire(work, &mut timer, Some(record), None);
    };
    let mut run = readable_run(work, run)?;
    // A run that an operator has moved out of turn keeps its place in the order.
    let is_next = run.next_move().is_none();
    branches::fire(work.tx, record, &mut run, &mut timer, at, None)?;
    if is_next {
        steps::advance(work, record, &mut run)?;
    }
    work.tx.save_run(&mut run)
}

/// Gives an executing timer its due time. Returns false if its script has yet to be run.
fn compute(
    work: &mut Work,
    record: Option<&StoredRecord>,
    id: TimerId,
    at: Timestamp,
) -> Result<bool> {
    let mut timer = work.tx.timer(id)?;
    timer.check_readable()?;
    let mut run = timer.run.map(|run| readable_run(work, run)).transpose()?;
    let fields = match record {
        Some(record) => resolve::fields_for(work.tx, &timer, record)?,
        None => Cow::default(),
    };
    let inputs = Inputs::new(work.catalog, &fields, run.as_ref()).going_on_from(&timer);
    // The sign keeps a timer's calls apart from those of the run with the same id.
    let turn = Some((-timer.id, timer.last_event));
    let start = DateInput::Exact(timer.started);
    let (resolution, output) = resolve::with_script(&timer.spec, start, inputs, |call| {
        work.calls.answer(&Call { turn, ..call })
    });
    if output.is_missing {
        return Ok(false);
    }
    if run.as_ref().is_some_and(|run| branches::must_count_from_later(run, &timer, &resolution)) {
        timer.started = timer.started + Duration::millis(1);
        work.tx.save_timer(&mut timer)?;
        return Ok(true);
    }
    timers::append_log(&mut timer.details.log, output.log);
    let mut has_failed = false;
    timers::change_timing(work.tx, &mut timer, at, &Actor::system(), |timer| {
        let state = timers::apply_resolution(timer, resolution, at);
        has_failed = state == State::Error;
        run.as_mut().map_or(state, |run| branches::stop_spinning(run, timer, state))
    })?;
    let Some(mut run) = run else { return Ok(true) };
    run.keep_scratchpad(output.scratchpad);
    if has_failed {
        branches::timer_failed(work.tx, &mut run, &timer)?;
    }
    work.tx.save_run(&mut run)?;
    Ok(true)
}

fn apply_queued(
    work: &mut Work,
    record: &mut StoredRecord,
    change: &QueuedChange,
    at: Timestamp,
) -> Result<()> {
    let patches = change.patches.as_ref().map_err(Error::clone)?;
    let dated = change.dated.as_ref().map_err(Error::clone)?;
    let actor = Actor::named(change.actor.as_str());
    let version = if dated.is_empty() {
        changes::write(work, record, patches, at, &actor, None)?
    } else {
        changes::write_dated(work, record, dated, at, &actor)?
    };
    changes::pass_on(work, record, &version, None)?;
    if change.skips_past_alerts {
        record.skip_past_alerts();
    }
    if change.source.is_some() {
        record.set_source(change.source.as_deref(), change.is_from_history);
    }
    if let Some(mut run) = live_run_of(work, change)? {
        new_run::begin(work, record, &mut run)?;
        work.tx.save_run(&mut run)?;
    }
    work.tx.remove_queued_change(change.id)
}

/// The run that starts with a queued change, unless an operator has cancelled it meanwhile.
fn live_run_of(work: &Work, change: &QueuedChange) -> Result<Option<Run>> {
    let run = change.run.map(|id| work.tx.find_run(id)).transpose()?.flatten();
    Ok(run.filter(Run::is_live))
}

/// Takes what has failed out of the way, and shows it to operators with the cause.
fn set_aside(
    work: &mut Work,
    record: &mut StoredRecord,
    at: Timestamp,
    turn: &Turn,
    error: Error,
) -> Result<()> {
    match turn {
        Turn::Compute(id) | Turn::Fire(id) => {
            let mut timer = work.tx.timer(*id)?;
            timers::fail(work.tx, &mut timer, error.into(), at)
        }
        Turn::Attach => {
            record.note_all_seen();
            clocks::fail(work, record, &error)
        }
        Turn::Check(id) | Turn::Step(id) => {
            let mut run = work.tx.run(*id)?;
            run.needs_check = false;
            if !run.is_damaged {
                run.watched = FieldSet::all();
                conditions::pause_for(work.tx, &mut run, PauseReason::Fault(error.into()))?;
            }
            work.tx.save_run(&mut run)
        }
        Turn::Change(change) => {
            let key = excerpt(&record.key);
            let dropped: Text =
                text!("{key}: a change was dropped.", "{key}: Eine Änderung wurde verworfen.");
            let actor = Actor::named(change.actor.as_str()).because(dropped.then(&error.message));
            work.tx.log_general(&actor.event(EventKind::RecordChanged), None)?;
            if let Some(mut run) = live_run_of(work, change)? {
                branches::end_run(work.tx, &mut run, RunState::Cancelled, &actor)?;
                work.tx.save_run(&mut run)?;
            }
            work.tx.remove_queued_change(change.id)
        }
    }
}

/// Works on a task up to `until`, and tells whether it is finished.
pub fn work_on_task(work: &mut Work, task: &Task, until: Timestamp) -> Result<bool> {
    match task {
        Task::Record(key) => {
            let mut record = work.tx.stored_record(key)?;
            let is_up_to_date = catch_up(work, &mut record, until)?;
            work.tx.save_record(&mut record)?;
            Ok(is_up_to_date)
        }
        Task::Timer(id) => {
            let is_done = compute_alone(work, *id)?;
            if is_done {
                work.tx.finish_task(task, true)?;
            }
            Ok(is_done)
        }
    }
}

/// Computes a timer that has no record, and so no history to keep in order with.
fn compute_alone(work: &mut Work, id: TimerId) -> Result<bool> {
    let now = work.tx.now;
    if work.tx.find_timer(id)?.is_none_or(|timer| timer.state != State::Executing) {
        return Ok(true);
    }
    let computed = work.part(|work| compute(work, None, id, now))?;
    let mut timer = work.tx.timer(id)?;
    match computed {
        Err(error) => {
            timers::fail(work.tx, &mut timer, error.into(), now)?;
            Ok(true)
        }
        Ok(true) if timer.completes_at_once() && timer.started <= now => {
            timers::finish(work.tx, &mut timer, None, None, None)?;
            Ok(true)
        }
        Ok(is_done) => Ok(is_done),
    }
}

/// Works on the tasks that this transaction has added, as far as its time goes.
pub fn finish_own_tasks(work: &mut Work) -> Result<()> {
    for task in work.tx.tasks() {
        if work.is_out_of_time() {
            break;
        }
        // A task that fails stays in the backlog, where its failure is logged.
        work.part(|work| work_on_task(work, &task, work.tx.now))?.ok();
    }
    Ok(())
}
