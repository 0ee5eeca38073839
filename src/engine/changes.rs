//! A new version of a record, and what it does to the timers and runs that read it.

use super::{Actor, Work, branches, conditions, history, recount, resolve, timers};
use crate::clock::Timestamp;
use crate::due::{self, Inputs};
use crate::model::{
    BranchStatus, DatedChange, EventKind, FieldChange, Fields, Run, RunId, ScheduleChange, State,
    TimerId, TimerSpec, UNNAMED, Unseen, UnseenHistory,
};
use crate::store::{StoredRecord, StoredTimer, Task};
use crate::text::{Text, excerpt};
use crate::{Result, text, words};

/// An event lists only this many changes. The record's history has them all.
const MOST_CHANGES_IN_EVENT: usize = 5;

/// A version that has been written, and that the record's readers have yet to hear of.
pub struct NewVersion {
    changes: Vec<FieldChange>,
    at: Timestamp,
    /// Who made it, with the list of changes as the reason.
    actor: Actor,
    is_first: bool,
    /// How the record's history has changed, if it has.
    history: Option<UnseenHistory>,
}

/// Makes a record for one timer or run. The caller saves it.
pub fn unnamed_record(
    work: &mut Work,
    name: &str,
    patch: &Fields,
    actor: &Actor,
) -> Result<StoredRecord> {
    let mut record = StoredRecord::missing(format!("{UNNAMED}{name}"));
    work.tx.add_version(&mut record, std::slice::from_ref(patch), work.tx.now, &actor.name)?;
    Ok(record)
}

/// Makes `patches` the record's next version. If it refuses, it has changed nothing. `author` is
/// the run whose step makes it.
pub fn write(
    work: &mut Work,
    record: &mut StoredRecord,
    patches: &[Fields],
    at: Timestamp,
    actor: &Actor,
    author: Option<RunId>,
) -> Result<NewVersion> {
    record.check_readable()?;
    let is_first = !record.exists();
    let changes = work.tx.add_version(record, patches, at, &actor.name)?;
    let history = if is_first || !changes.is_empty() { Some(UnseenHistory::Latest) } else { None };
    let actor = actor.because(describe(&record.key, &changes));
    if !is_first && !changes.is_empty() {
        log(work, record, &actor, author)?;
    }
    Ok(NewVersion { changes, at, actor, is_first, history })
}

/// Puts changes that carry their own time into the record's history. `at` is when they arrive,
/// which is when its timers and runs see what they do to its present values.
pub fn write_dated(
    work: &mut Work,
    record: &mut StoredRecord,
    dated: &[DatedChange],
    at: Timestamp,
    actor: &Actor,
) -> Result<NewVersion> {
    record.check_readable()?;
    let is_first = !record.exists();
    let (from, merged) = history::merge(work.tx, record, dated, &actor.name)?;
    let changes = record.fields.changes_to(&merged.fields);
    let history = match merged.entries.len() {
        0 => None,
        1 if from > record.version => Some(UnseenHistory::Latest),
        _ => Some(UnseenHistory::Whole),
    };
    let mut what = describe(&record.key, &changes);
    if history == Some(UnseenHistory::Whole) {
        let count = merged.added;
        what = what.then(&text!(
            "(versions added to its history: {count})",
            "(Versionen im Verlauf ergänzt: {count})"
        ));
    }
    let actor = actor.because(what);
    if history.is_some() {
        work.tx.rewrite_versions(record, from, merged)?;
    }
    if !is_first && (!changes.is_empty() || history == Some(UnseenHistory::Whole)) {
        log(work, record, &actor, None)?;
    }
    Ok(NewVersion { changes, at, actor, is_first, history })
}

fn describe(key: &str, changes: &[FieldChange]) -> Text {
    let listed = words::changes(&changes[..changes.len().min(MOST_CHANGES_IN_EVENT)]);
    let more = if changes.len() > MOST_CHANGES_IN_EVENT { ", …" } else { "" };
    Text::verbatim(format!("{}: {listed}{more}", excerpt(key)))
}

/// Moves the timers that follow a changed field, and checks the runs that watch one. `author` is
/// the run whose step made the version; the caller holds it. Tells whether something else now has
/// its turn before that run goes on.
pub fn pass_on(
    work: &mut Work,
    record: &mut StoredRecord,
    version: &NewVersion,
    mut author: Option<&mut Run>,
) -> Result<bool> {
    let has_triggers = note_for_triggers(work, record, version, author.as_deref());
    if !version.is_first && !record.watched.is_touched_by(&version.changes) {
        return Ok(has_triggers);
    }
    // Timers may have named the record before it existed, and so are not in `watched` yet.
    let mut read_fields = Vec::new();
    let followers = work.tx.live_timers_on(&record.key, |spec| {
        if version.is_first {
            read_fields.extend(spec.fields().map(str::to_owned));
        }
        version.touches(spec.fields())
    })?;
    record.watch(read_fields.iter().map(String::as_str));
    let mut others_move = has_triggers;
    for id in followers {
        others_move |= move_timer(work, record, version, id, author.as_deref_mut())?;
    }
    if version.is_first {
        return Ok(others_move);
    }
    let author_id = author.as_ref().map(|run| run.id);
    if let Some(run) = author.filter(|run| run.watched.is_touched_by(&version.changes)) {
        tell_run(run, version);
    }
    for id in work.tx.runs_watching(&record.key, &version.changes)? {
        if Some(id) != author_id {
            others_move |= check_run(work, record, version, id, author_id.is_none())?;
        }
    }
    Ok(others_move)
}

/// Leaves the version for the record's clocks and the workflows' `start_when`, which see it in a
/// turn of their own. Tells whether there are any.
fn note_for_triggers(
    work: &mut Work,
    record: &mut StoredRecord,
    version: &NewVersion,
    author: Option<&Run>,
) -> bool {
    let Some(history) = version.history else { return false };
    let has_triggers = work.catalog.has_triggers() || record.clocks_config.is_some();
    if !has_triggers || !record.is_named() {
        return false;
    }
    record.note_unseen(Unseen {
        at: version.at,
        history,
        changes: version.changes.clone(),
        is_new_record: version.is_first,
        steps_without_waiting: author.map_or(0, |run| run.progress.steps_without_waiting),
        skips_past_alerts: false,
    });
    work.tx.add_task(Task::Record(record.key.clone()));
    true
}

impl NewVersion {
    fn touches<'a>(&self, mut paths: impl Iterator<Item = &'a str>) -> bool {
        paths.any(|path| self.changes.iter().any(|change| change.touches(path)))
    }
}

/// Logs one event for a version, however many read the record. It is in a run's history if that run
/// made it or is the record's only one.
fn log(work: &mut Work, record: &StoredRecord, actor: &Actor, author: Option<RunId>) -> Result<()> {
    let run = match author {
        Some(run) => Some(run),
        None => only_run(work, record)?,
    };
    work.tx.log_general(&actor.event(EventKind::RecordChanged), run)
}

/// Finds the record's only live run. Runs that are queued behind the version do not count; they
/// are always the newest.
fn only_run(work: &Work, record: &StoredRecord) -> Result<Option<RunId>> {
    let is_behind = work.is_behind(record);
    let mut begun = Vec::new();
    for id in work.tx.live_runs_on(&record.key, 2)? {
        if !is_behind || work.tx.run(id)?.branch_that_is(&BranchStatus::Queued).is_none() {
            begun.push(id);
        }
    }
    Ok(if begun.len() == 1 { begun.pop() } else { None })
}

/// Lets one timer follow the version, and tells whether that gave a run other than `author` a
/// move to make.
fn move_timer(
    work: &mut Work,
    record: &StoredRecord,
    version: &NewVersion,
    id: TimerId,
    author: Option<&mut Run>,
) -> Result<bool> {
    let mut timer = work.tx.timer(id)?;
    // One that cannot be read fails alone, when it is due. One that has ended went with its run.
    let is_out = timer.check_readable().is_err() || timer.state.has_ended();
    if is_out || timer.details.rescheduled.is_some() {
        return Ok(false);
    }
    if let Some(run) = author.filter(|run| timer.run == Some(run.id)) {
        if follow(work, record, version, &mut timer, Some(run))? {
            branches::timer_failed(work.tx, run, &timer)?;
        }
        return Ok(false);
    }
    if !follow(work, record, version, &mut timer, None)? {
        return Ok(false);
    }
    let Some(mut run) = work.tx.run_of(&timer)?.filter(|run| !run.is_damaged) else {
        return Ok(false);
    };
    run.clock = version.at;
    branches::timer_failed(work.tx, &mut run, &timer)?;
    work.tx.save_run(&mut run)?;
    Ok(run.next_move().is_some())
}

/// Computes the timer again from its original start. Tells whether that put it into error.
/// `callers_run` is its run, if the caller has loaded that and will save it.
fn follow(
    work: &mut Work,
    record: &StoredRecord,
    version: &NewVersion,
    timer: &mut StoredTimer,
    callers_run: Option<&Run>,
) -> Result<bool> {
    let fields = resolve::fields_for(work.tx, timer, record)?;
    let at =
        if timer.details.read_ahead.is_some() { version.at.max(timer.since) } else { version.at };
    // Most changes only move a date. That needs neither the run nor a new look for the schedule.
    let changes_calendar = version.touches(timer.spec.calendar_fields());
    let is_simple = timer.due.is_some() && !changes_calendar;
    let simple = if is_simple { due::resolve_in_own_setup(timer, &fields) } else { None };
    let loaded =
        if simple.is_none() && callers_run.is_none() { work.tx.run_of(timer)? } else { None };
    let run = callers_run.or(loaded.as_ref());
    if timer.due.is_none() {
        // It reads the field again when it is retried, but a new date or schedule counts from now.
        let inputs = Inputs::new(work.catalog, &fields, run);
        recount::carry_time_used_in_error(timer, inputs, &version.changes, at);
        let resolution = resolve::with_pinned(timer, work.catalog, &fields, run);
        recount::note_new_reading(timer, &resolution, at);
        work.tx.log(&version.actor.event(EventKind::RecordChanged), timer)?;
        work.tx.save_timer(timer)?;
        return Ok(false);
    }
    if !timer.spec.follow {
        return Ok(false);
    }
    timers::change_timing(work.tx, timer, at, &version.actor, |timer| {
        if changes_calendar {
            recount::carry_time_used(timer, at);
        }
        let mut resolution =
            simple.unwrap_or_else(|| resolve::with_pinned(timer, work.catalog, &fields, run));
        let start = due::start_in_new_setup(timer, &resolution.setup, at);
        if start != timer.started && resolution.calculation.is_ok() {
            timer.started = start;
            resolution = resolve::with_pinned(timer, work.catalog, &fields, run);
        }
        recount::note_new_reading(timer, &resolution, at);
        timers::apply_resolution(timer, resolution, at)
    })?;
    Ok(timer.state == State::Error)
}

/// Has a run evaluate its conditions against the version, and tells whether it has a move to make.
fn check_run(
    work: &mut Work,
    record: &mut StoredRecord,
    version: &NewVersion,
    id: RunId,
    is_from_outside: bool,
) -> Result<bool> {
    let mut run = work.tx.run(id)?;
    if !run.is_damaged {
        // Runs that only wake each other have not waited.
        if is_from_outside || version.at > run.clock {
            run.wake_at(version.at);
        }
        tell_run(&mut run, version);
        if run.needs_check {
            conditions::check(work, record, &mut run)?;
        }
    }
    work.tx.save_run(&mut run)?;
    Ok(run.next_move().is_some())
}

/// Notes what the run's later steps must know of the version, and asks for a check.
fn tell_run(run: &mut Run, version: &NewVersion) {
    run.ask_for_check();
    note_for_later_steps(run, &version.changes, version.at);
}

/// Notes the changes that concern the steps which count from the run's start.
pub fn note_for_later_steps(run: &mut Run, changes: &[FieldChange], at: Timestamp) {
    let from_start = || run.workflow.timers().filter(|timer| timer.from_run);
    for path in from_start().filter_map(TimerSpec::source_field) {
        if changes.iter().any(|change| change.touches(path)) {
            run.progress.date_changes.insert(path.to_owned(), at);
        }
    }
    let names_calendar = |change: &&FieldChange| {
        from_start().flat_map(TimerSpec::calendar_fields).any(|path| change.touches(path))
    };
    let changes: Vec<_> = changes.iter().filter(names_calendar).cloned().collect();
    if !changes.is_empty() {
        run.progress.schedule_changes.push(ScheduleChange { at, changes });
    }
}
