//! Fires the timers that are in no run. The transaction that fires a series' timer creates the next,
//! so no occurrence is lost or doubled.

use std::sync::Arc;

use chrono::NaiveDate;

use super::series_run::{self, NewRun};
use super::{Actor, Work, timers};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::due::{self, Following, Resolution};
use crate::model::{
    Catalog, EventKind, Fields, IfMissed, PauseReason, Series, SeriesPlace, State, Timer,
};
use crate::store::{StoredRecord, StoredTimer, View};
use crate::{Error, text, words};

/// With `missed = skip`, an occurrence that is later than this does not fire.
const GRACE: Duration = Duration::minutes(1);
/// With `missed = all`, this many fire in a row, and the rest are skipped.
const MOST_CAUGHT_UP: u32 = 1000;

/// What is left to do once a timer has fired.
#[derive(Default)]
struct Sequel {
    next: Option<Next>,
    run: Option<Box<NewRun>>,
}

/// What a series' next timer does not inherit from the one that has fired.
struct Next {
    resolution: Resolution,
    /// How many occurrences lie between the two.
    passed: u64,
    served: Option<NaiveDate>,
    key: Option<String>,
    fingerprint: Option<i64>,
}

impl Next {
    /// Gives None if the series ends.
    fn after(
        work: &mut Work,
        fired: &mut StoredTimer,
        following: Following,
    ) -> Result<Option<Self>> {
        let Following { passed, served, next } = following;
        let Some(resolution) = next else { return Ok(None) };
        // The key goes along, so that it always finds the series' latest timer.
        let fingerprint = fired.fingerprint;
        let key = work.tx.take_key(fired)?;
        Ok(Some(Self { resolution, passed, served, key, fingerprint }))
    }

    /// It uses up the fired timer, which spares copying its name and definition.
    fn into_timer(self, fired: Timer, now: Timestamp) -> StoredTimer {
        let Self { resolution, passed, served, key, fingerprint } = self;
        let first = fired.series();
        let at = fired.due.map_or(now, |due| due.min(now));
        let mut next = timers::executing(fired.name, fired.spec, &resolution, at);
        if fired.details.pauses.is_paused() {
            next.details.pauses.add(PauseReason::Operator, now);
        }
        next.state = timers::apply_resolution(&mut next, resolution, now);
        let place = fired.details.series;
        let is_overdue = next.due.is_some_and(|due| due <= now);
        next.details.series = SeriesPlace {
            first,
            earlier: place.earlier + 1 + passed,
            caught_up: if is_overdue { place.caught_up + 1 } else { 0 },
            served,
            run: place.run,
            ..SeriesPlace::default()
        };
        next.record = fired.record;
        next.key = key;
        StoredTimer::new(next, fingerprint)
    }
}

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
    let next = sequel.next.map(|next| next.into_timer(Timer::clone(timer), work.tx.now));
    insert(work, next.into_iter().collect())?;
    sequel.run.map_or(Ok(()), |run| series_run::start(work, *run, record))
}

/// Fires due timers that have no record. One that cannot fire goes to `error`.
pub fn fire_together(work: &mut Work, due: Vec<StoredTimer>) -> Result<()> {
    let mut unchanged = Vec::with_capacity(due.len());
    let mut next = Vec::with_capacity(due.len());
    let mut runs = Vec::new();
    let last = &mut LastFollowing::default();
    for mut timer in due {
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
        if timer.details.series == place {
            unchanged.push(timer.as_fired());
        } else {
            work.tx.save_timer(&mut timer)?;
        }
        next.extend(sequel.next.map(|next| next.into_timer(timer.into_timer(), work.tx.now)));
        runs.extend(sequel.run);
    }
    work.tx.save_fired(&unchanged)?;
    insert(work, next)?;
    runs.into_iter().try_for_each(|run| series_run::start(work, *run, None))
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
    let run = series
        .workflow
        .as_ref()
        .map(|name| series_run::prepare(work, timer, name))
        .transpose()?
        .flatten();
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
    Ok(Some(Sequel { next: Next::after(work, timer, following)?, run }))
}

/// When the timer was to fire. One that an operator has moved into the past counts from then, and
/// the occurrences in between never fire.
fn expected_at(timer: &Timer) -> Option<Timestamp> {
    let is_moved = timer.details.rescheduled.is_some() || timer.details.series.is_moved_back;
    timer.due.map(|due| if is_moved { due.max(timer.since) } else { due })
}

/// Stores the next timers of series.
fn insert(work: &mut Work, mut next: Vec<StoredTimer>) -> Result<()> {
    let created = Actor::system().transition(None, State::Executing);
    for timer in &mut next {
        timer.id = work.tx.new_timer_id()?;
        work.tx.log(&created, timer)?;
    }
    timers::insert_all(work.tx, &mut next)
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

/// Counts the firings that an overdue timer and the rest of its series make at once.
pub fn firings_at_once(timer: &Timer, catalog: &Catalog, record: &Fields, now: Timestamp) -> u64 {
    let Some(series) = timer.spec.series() else { return 1 };
    let following = |pass_until| due::following(timer, series, catalog, record, pass_until);
    match series.missed {
        IfMissed::All => {
            let expected = expected_at(timer).unwrap_or(now);
            let count = following(now).passed.saturating_sub(following(expected).passed) + 1;
            count.min(MOST_CAUGHT_UP.saturating_sub(timer.details.series.caught_up).max(1).into())
        }
        IfMissed::Skip if now - expected_at(timer).unwrap_or(now) > GRACE => {
            let skipped = following(now - GRACE - Duration::millis(1)).passed;
            following(now).passed.saturating_sub(skipped)
        }
        IfMissed::Once | IfMissed::Skip => 1,
    }
}
