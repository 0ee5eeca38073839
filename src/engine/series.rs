//! Fires the timers that are in no run. The transaction that fires a series' timer creates the next,
//! so no occurrence is lost or doubled.

use std::sync::Arc;

use super::{Actor, Work, new_run, records, steps, timers};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::due::{self, Following};
use crate::model::{
    EventKind, Fields, IfMissed, PauseReason, RunRequest, Series, SeriesPlace, State, Timer,
};
use crate::store::{Draft, StoredRecord, StoredTimer, View};
use crate::text::{Text, excerpt};
use crate::{Error, text, words};

/// With `missed = skip`, an occurrence that is later than this does not fire.
const GRACE: Duration = Duration::minutes(1);
/// With `missed = all`, this many fire in a row, and the rest are skipped.
const MOST_CAUGHT_UP: u32 = 1000;

/// Fires a timer that is in no run, and lets its series go on. `operator` is None when its time has
/// come. The caller saves the record.
pub fn fire(
    work: &mut Work,
    timer: &mut StoredTimer,
    record: Option<&mut StoredRecord>,
    operator: Option<&Actor>,
) -> Result<()> {
    let next = finish(work, timer, record, operator)?;
    insert(work, next.into_iter().collect())
}

/// Fires a timer as [`fire`] does, and returns the next of its series for [`insert`].
pub fn finish(
    work: &mut Work,
    timer: &mut StoredTimer,
    mut record: Option<&mut StoredRecord>,
    operator: Option<&Actor>,
) -> Result<Option<Draft>> {
    let Some(series) = timer.spec.series().cloned() else {
        timers::finish(work.tx, timer, record.as_deref(), None, operator)?;
        return Ok(None);
    };
    let now = work.tx.now;
    if operator.is_none() && series.missed == IfMissed::Skip && lateness(timer, now) > GRACE {
        let why = text!("over a minute late", "über eine Minute zu spät");
        let pass_until = now - GRACE - Duration::millis(1);
        skip(work, timer, record.as_deref(), pass_until, &Actor::system().because(why))?;
        return Ok(None);
    }
    if let Some(workflow) = &series.workflow {
        start_run(work, timer, workflow, record.as_deref_mut())?;
    }
    let fires_each = match series.missed {
        IfMissed::Once => false,
        IfMissed::All => timer.details.series.caught_up + 1 < MOST_CAUGHT_UP,
        IfMissed::Skip => true,
    };
    // Those that an operator has moved the timer past never fire.
    let pass_until = timer.due.filter(|_| fires_each && operator.is_none()).unwrap_or(now);
    let Following { passed, next } = following(work, timer, &series, record.as_deref(), pass_until);
    if passed > 0 {
        timer.details.series.missed = passed;
        let why = text!("passed before it fired", "vor dem Auslösen verstrichen");
        log_skip(work, timer, passed, &Actor::system().because(why))?;
    }
    let was_paused = timer.details.pauses.is_paused();
    timers::finish(work.tx, timer, record.as_deref(), None, operator)?;
    let Some(resolution) = next else { return Ok(None) };
    let at = timer.due.map_or(now, |due| due.min(now));
    let mut next = timers::executing(timer.name.clone(), timer.spec.clone(), &resolution, at);
    if was_paused {
        next.details.pauses.add(PauseReason::Operator, now);
    }
    next.state = timers::apply_resolution(&mut next, resolution, now);
    let place = timer.details.series;
    let is_overdue = next.due.is_some_and(|due| due <= now);
    next.details.series = SeriesPlace {
        first: timer.series(),
        earlier: place.earlier + 1 + passed,
        missed: 0,
        caught_up: if is_overdue { place.caught_up + 1 } else { 0 },
        run: place.run,
    };
    next.record.clone_from(&timer.record);
    // The key goes along, so that it always finds the series' latest timer.
    let fingerprint = timer.fingerprint;
    next.key = work.tx.take_key(timer)?;
    Ok(Some(Draft { timer: next, changes: Fields::default(), fingerprint, replaces: None }))
}

/// Stores the next timers of series.
pub fn insert(work: &mut Work, mut drafts: Vec<Draft>) -> Result<()> {
    // All creations are logged before all their outcomes, so that each kind shares its rows.
    let created = Actor::system().transition(None, State::Executing);
    for Draft { timer, .. } in &mut drafts {
        timer.id = work.tx.new_timer_id()?;
        work.tx.log(&created, timer)?;
    }
    for Draft { mut timer, fingerprint, .. } in drafts {
        work.tx.log(&timers::first_outcome(&timer), &mut timer)?;
        work.tx.insert_timer(timer, fingerprint)?;
    }
    Ok(())
}

/// A timer that an operator has moved into the past is late only from then.
fn lateness(timer: &Timer, now: Timestamp) -> Duration {
    let due = timer.due.unwrap_or(now);
    if timer.details.rescheduled.is_some() { now - due.max(timer.since) } else { now - due }
}

fn following(
    work: &Work,
    timer: &Timer,
    series: &Series,
    record: Option<&StoredRecord>,
    pass_until: Timestamp,
) -> Following {
    let nothing = Fields::default();
    let fields = record.map_or(&nothing, |record| &record.fields);
    due::following(timer, series, work.catalog, fields, pass_until)
}

/// Moves the timer past its occurrence, and past the others up to `pass_until`. If none is left, the
/// series ends.
fn skip(
    work: &mut Work,
    timer: &mut StoredTimer,
    record: Option<&StoredRecord>,
    pass_until: Timestamp,
    actor: &Actor,
) -> Result<()> {
    let Some(series) = timer.spec.series().cloned() else {
        let id = timer.id;
        return Err(Error::conflict(text!(
            "Timer {id} does not repeat, so it has no occurrence to skip. Cancel it instead.",
            "Timer {id} wiederholt sich nicht und hat keinen Termin zum Überspringen. Stornieren Sie ihn."
        )));
    };
    let now = work.tx.now;
    let Following { passed, next } = following(work, timer, &series, record, pass_until);
    let Some(resolution) = next else {
        log_skip(work, timer, passed + 1, actor)?;
        let why = text!("its series has no occurrence left", "seine Serie hat keinen Termin mehr");
        return timers::cancel(work.tx, timer, &actor.because(why));
    };
    timer.details.series.earlier += passed + 1;
    timer.details.rescheduled = None;
    timer.details.pauses.restart(now);
    timer.calculation = None;
    let state = timers::apply_resolution(timer, resolution, now);
    log_skip(work, timer, passed + 1, actor)?;
    if state != timer.state {
        return timers::enter(work.tx, timer, state, now, &Actor::system());
    }
    work.tx.save_timer(timer)
}

/// Passes over the timer's occurrence for an operator.
pub fn skip_one(work: &mut Work, timer: &mut StoredTimer, actor: &Actor) -> Result<()> {
    let record = timer.record.as_ref().map(|key| work.tx.stored_record(key)).transpose()?;
    // Those that the timer was moved past would not have fired either.
    let pass_until = timer.due.unwrap_or(work.tx.now);
    skip(work, timer, record.as_ref(), pass_until, actor)
}

/// An operator who names a timer that has fired most likely means its series.
pub fn naming_its_live_timer(view: &View, timer: &Timer, refusal: Error) -> Error {
    let latest = timer.series().and_then(|series| view.timers_of_series(series, 1).ok()?.pop());
    match latest.filter(|latest| latest.id != timer.id && !latest.state.has_ended()) {
        Some(live) => {
            Error { message: refusal.message.then(&words::goes_on_as(live.id)), ..refusal }
        }
        None => refusal,
    }
}

/// Skips the occurrences that have passed during a pause that has just ended.
pub fn skip_what_passed(work: &mut Work, timer: &mut StoredTimer, actor: &Actor) -> Result<()> {
    let now = work.tx.now;
    let is_overdue = timer.state == State::Waiting && timer.due.is_some_and(|due| due <= now);
    if timer.spec.series().is_none() || !is_overdue {
        return Ok(());
    }
    let record = timer.record.as_ref().map(|key| work.tx.stored_record(key)).transpose()?;
    let why = text!("passed while it was paused", "während der Pause verstrichen");
    skip(work, timer, record.as_ref(), now, &actor.because(why))
}

fn log_skip(work: &mut Work, timer: &mut Timer, count: u64, actor: &Actor) -> Result<()> {
    let what = match count {
        1 => text!("1 occurrence", "1 Termin"),
        _ => text!("{count} occurrences", "{count} Termine"),
    };
    work.tx.log(&actor.doing(what).event(EventKind::Skipped), timer)
}

/// Starts a run on the timer's record. Unless users named that, the run gets a copy of its own.
fn start_run(
    work: &mut Work,
    timer: &mut StoredTimer,
    workflow: &str,
    record: Option<&mut StoredRecord>,
) -> Result<()> {
    if let Some(id) = timer.details.series.run
        && work.tx.find_run(id)?.is_some_and(|run| run.is_live())
    {
        let why = text!(
            "no run was started, because run {id} is still live",
            "kein Lauf wurde gestartet, weil Lauf {id} noch läuft"
        );
        return work.tx.log(&Actor::system().because(why).event(EventKind::Skipped), timer);
    }
    let request = RunRequest { workflow: workflow.to_owned(), ..RunRequest::default() };
    let mut run = new_run::from_request(work.catalog, &request, false, work.tx.now)?;
    run.id = work.tx.new_run_id()?;
    let cause = Text::verbatim(format!("#{} {}", timer.id, excerpt(&timer.name)));
    let actor = Actor { reason: Some(Arc::new(cause)), ..Actor::system() };
    let mut own = None;
    let record = match record {
        Some(record) if record.is_named() => record,
        unnamed => {
            let fields = unnamed.map(|record| record.fields.clone()).unwrap_or_default();
            own.insert(records::unnamed(work, &format!("run{}", run.id), &fields, &actor)?)
        }
    };
    run.record.clone_from(&record.key);
    let started = actor.doing(new_run::title(&run)).event(EventKind::RunStarted);
    work.tx.log_general(&started, Some(run.id))?;
    new_run::begin(work, record, &mut run)?;
    if !work.is_behind(record) {
        steps::advance(work, record, &mut run)?;
    }
    work.tx.insert_run(&mut run, None)?;
    timer.details.series.run = Some(run.id);
    own.map_or(Ok(()), |mut record| work.tx.save_record(&mut record))
}
