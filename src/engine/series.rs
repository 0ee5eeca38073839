//! Fires the timers that are in no run. The transaction that fires a series' timer creates the next,
//! so no occurrence is lost or doubled.

use std::sync::Arc;

use super::{Actor, Work, new_run, records, steps, timers};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::due::{self, Following};
use crate::model::{
    EventKind, Fields, IfMissed, PauseReason, Run, RunRequest, Series, SeriesPlace, State, Timer,
};
use crate::store::{Draft, DueTimer, StoredRecord, StoredTimer, View};
use crate::text::{Text, excerpt};
use crate::{Error, text, words};

/// With `missed = skip`, an occurrence that is later than this does not fire.
pub(super) const GRACE: Duration = Duration::minutes(1);
/// With `missed = all`, this many fire in a row, and the rest are skipped.
pub(super) const MOST_CAUGHT_UP: u32 = 1000;

/// What is left to do once a timer has fired.
#[derive(Default)]
struct Sequel {
    next: Option<Draft>,
    run: Option<Box<NewRun>>,
}

/// A run that a firing starts, and the timer as its cause.
struct NewRun(Run, Actor);

/// Remembers what followed the last timer, because series that are due together are mostly alike.
#[derive(Default)]
struct LastFollowing(Option<(Timer, Timestamp, Following)>);

impl LastFollowing {
    fn after(
        &mut self,
        work: &Work,
        timer: &Timer,
        series: &Series,
        record: Option<&StoredRecord>,
        pass_until: Timestamp,
    ) -> Following {
        let is_alike = |last: &Timer| {
            let (place, last_place) = (&timer.details.series, &last.details.series);
            Arc::ptr_eq(&last.setup, &timer.setup)
                && last.spec == timer.spec
                && last.calculation.map(|it| it.due) == timer.calculation.map(|it| it.due)
                && last_place.served == place.served
                && series.left_after(last_place) == series.left_after(place)
        };
        match &self.0 {
            Some((last, until, found)) if *until == pass_until && is_alike(last) => found.clone(),
            _ => {
                let found = following(work, timer, series, record, pass_until);
                self.0 = Some((timer.clone(), pass_until, found.clone()));
                found
            }
        }
    }
}

/// Fires a timer that is in no run, and lets its series go on. `operator` is None when its time has
/// come. The caller saves the record.
pub fn fire(
    work: &mut Work,
    timer: &mut StoredTimer,
    record: Option<&mut StoredRecord>,
    operator: Option<&Actor>,
) -> Result<()> {
    let last = &mut LastFollowing::default();
    let Some(sequel) = finish(work, timer, record.as_deref(), operator, last)? else {
        return Ok(());
    };
    work.tx.save_timer(timer)?;
    insert(work, sequel.next.into_iter().collect())?;
    sequel.run.map_or(Ok(()), |run| start_run(work, *run, record))
}

/// Fires due timers that have no record. One that cannot fire goes to `error`.
pub fn fire_together(work: &mut Work, due: &[DueTimer]) -> Result<()> {
    let mut unchanged = Vec::with_capacity(due.len());
    let mut next = Vec::with_capacity(due.len());
    let mut runs = Vec::new();
    let last = &mut LastFollowing::default();
    for mut timer in work.tx.waiting_timers(due)? {
        let place = timer.details.series;
        let fired = work.part(|work| {
            timer.check_readable()?;
            finish(work, &mut timer, None, None, last)
        })?;
        let sequel = match fired {
            Ok(Some(sequel)) => sequel,
            Ok(None) => continue,
            Err(error) => {
                let mut timer = work.tx.timer(timer.id)?;
                timers::fail(work.tx, &mut timer, error.into(), work.tx.now)?;
                continue;
            }
        };
        next.extend(sequel.next);
        runs.extend(sequel.run);
        if timer.details.series == place {
            unchanged.push(timer);
        } else {
            work.tx.save_timer(&mut timer)?;
        }
    }
    work.tx.save_fired(&unchanged)?;
    insert(work, next)?;
    runs.into_iter().try_for_each(|run| start_run(work, *run, None))
}

/// Finishes a timer without saving it. Returns None if it was skipped instead, and saved.
fn finish(
    work: &mut Work,
    timer: &mut StoredTimer,
    record: Option<&StoredRecord>,
    operator: Option<&Actor>,
    last: &mut LastFollowing,
) -> Result<Option<Sequel>> {
    let Some(series) = timer.spec.series().cloned() else {
        timers::finish_unsaved(work.tx, timer, record, None, operator)?;
        return Ok(Some(Sequel::default()));
    };
    let now = work.tx.now;
    let expected = expected_at(timer).unwrap_or(now);
    if operator.is_none() && series.missed == IfMissed::Skip && now - expected > GRACE {
        let why = text!("over a minute late", "über eine Minute zu spät");
        let pass_until = now - GRACE - Duration::millis(1);
        skip(work, timer, record, pass_until, &Actor::system().because(why))?;
        return Ok(None);
    }
    let run =
        series.workflow.as_ref().map(|name| new_run(work, timer, name)).transpose()?.flatten();
    let fires_each = match series.missed {
        IfMissed::Once => false,
        IfMissed::All => timer.details.series.caught_up + 1 < MOST_CAUGHT_UP,
        IfMissed::Skip => true,
    };
    let pass_until = if fires_each && operator.is_none() { expected } else { now };
    let following = last.after(work, timer, &series, record, pass_until);
    if following.passed > 0 {
        timer.details.series.missed = following.passed;
        let why = text!("passed before it fired", "vor dem Auslösen verstrichen");
        log_skip(work, timer, following.passed, &Actor::system().because(why))?;
    }
    timers::finish_unsaved(work.tx, timer, record, None, operator)?;
    Ok(Some(Sequel { next: next_timer(work, timer, following)?, run }))
}

/// When the timer was to fire. One that an operator has moved into the past counts from then, and
/// the occurrences in between never fire.
fn expected_at(timer: &Timer) -> Option<Timestamp> {
    let is_moved = timer.details.rescheduled.is_some() || timer.details.series.is_moved_back;
    timer.due.map(|due| if is_moved { due.max(timer.since) } else { due })
}

fn next_timer(
    work: &mut Work,
    timer: &mut StoredTimer,
    following: Following,
) -> Result<Option<Draft>> {
    let Following { passed, served, next } = following;
    let Some(resolution) = next else { return Ok(None) };
    let now = work.tx.now;
    let at = timer.due.map_or(now, |due| due.min(now));
    let mut next = timers::executing(timer.name.clone(), timer.spec.clone(), &resolution, at);
    if timer.details.pauses.is_paused() {
        next.details.pauses.add(PauseReason::Operator, now);
    }
    next.state = timers::apply_resolution(&mut next, resolution, now);
    let place = timer.details.series;
    let is_overdue = next.due.is_some_and(|due| due <= now);
    next.details.series = SeriesPlace {
        first: timer.series(),
        earlier: place.earlier + 1 + passed,
        caught_up: if is_overdue { place.caught_up + 1 } else { 0 },
        served,
        run: place.run,
        ..SeriesPlace::default()
    };
    next.record.clone_from(&timer.record);
    // The key goes along, so that it always finds the series' latest timer.
    let fingerprint = timer.fingerprint;
    next.key = work.tx.take_key(timer)?;
    Ok(Some(Draft { timer: next, changes: Fields::default(), fingerprint, replaces: None }))
}

/// Stores the next timers of series.
fn insert(work: &mut Work, mut drafts: Vec<Draft>) -> Result<()> {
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
    let Following { passed, served, next } = following(work, timer, &series, record, pass_until);
    let Some(resolution) = next else {
        log_skip(work, timer, passed + 1, actor)?;
        let why = text!("its series has no occurrence left", "seine Serie hat keinen Termin mehr");
        return timers::cancel(work.tx, timer, &actor.because(why));
    };
    let place = &mut timer.details.series;
    place.earlier += passed + 1;
    place.served = served;
    place.is_moved_back = false;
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

/// Makes the run that a firing starts, unless the one before is still live.
fn new_run(work: &mut Work, timer: &mut Timer, workflow: &str) -> Result<Option<Box<NewRun>>> {
    if let Some(id) = timer.details.series.run
        && work.tx.find_run(id)?.is_some_and(|run| run.is_live())
    {
        let why = text!(
            "no run was started, because run {id} is still live",
            "kein Lauf wurde gestartet, weil Lauf {id} noch läuft"
        );
        work.tx.log(&Actor::system().because(why).event(EventKind::Skipped), timer)?;
        return Ok(None);
    }
    let request = RunRequest { workflow: workflow.to_owned(), ..RunRequest::default() };
    let mut run = new_run::from_request(work.catalog, &request, false, work.tx.now)?;
    run.id = work.tx.new_run_id()?;
    timer.details.series.run = Some(run.id);
    let cause = Text::verbatim(format!("#{} {}", timer.id, excerpt(&timer.name)));
    Ok(Some(Box::new(NewRun(run, Actor::system().because(cause)))))
}

/// Starts the run on the timer's record. Unless users named that, the run gets a copy of its own.
/// The series' next timer exists by now, so that it follows what the run's steps change.
fn start_run(work: &mut Work, new: NewRun, record: Option<&mut StoredRecord>) -> Result<()> {
    let NewRun(mut run, actor) = new;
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
    own.map_or(Ok(()), |mut record| work.tx.save_record(&mut record))
}
