//! A clock's alerts. The next one is an ordinary timer, which the clock moves, pauses and cancels.

use super::actor::Actor;
use super::outbox::{self, About};
use super::work::Work;
use super::{recount, timers};
use crate::calendar::DateInput;
use crate::clock::Timestamp;
use crate::due::{self, Inputs, Resolution};
use crate::model::{
    Fields, NextAlert, PastAlert, PauseReason, Percent, Sla, SlaClock, Source, State, Timer,
    TimerSpec,
};
use crate::store::{StoredRecord, StoredTimer};
use crate::{Result, sla, text};

/// Brings the clock's timer in line with the clock as it is at `at`. The caller saves the clock.
pub fn plan(work: &mut Work, clock: &mut SlaClock, sla: &Sla, at: Timestamp) -> Result<()> {
    let timer = live_timer(work, clock)?;
    let next = match sla::held_back_alert(clock, &sla.alerts) {
        Some(percent) => Some((percent, Some(at))),
        None => sla::next_alert(clock, &sla.alerts, at),
    };
    match (timer, next) {
        (None, Some((percent, Some(due)))) => start_timer(work, clock, sla, percent, due, at),
        (None, _) => Ok(()),
        (Some(mut timer), Some((percent, Some(due)))) => {
            move_timer(work, clock, sla, &mut timer, (percent, due), at)
        }
        (Some(mut timer), Some((_, None))) => {
            if timer.details.pauses.has(&PauseReason::Clock) {
                return Ok(());
            }
            let why = match clock.fault {
                Some(_) => text!("its clock is stuck", "seine Uhr ist festgefahren"),
                None => text!("its clock is paused", "seine Uhr ist angehalten"),
            };
            timers::pause(
                work.tx,
                &mut timer,
                PauseReason::Clock,
                at,
                &Actor::system().because(why),
            )
        }
        (Some(_), None) => cancel(work, clock),
    }
}

/// Cancels the clock's timer, if it has one.
pub fn cancel(work: &mut Work, clock: &mut SlaClock) -> Result<()> {
    let Some(mut timer) = live_timer(work, clock)? else { return Ok(()) };
    clock.next_alert = None;
    let why = text!("its clock has ended", "seine Uhr ist beendet");
    timers::cancel(work.tx, &mut timer, &Actor::system().because(why))
}

/// Cancels the alert timers on a record whose time has come, and tells whether there were any. The
/// caller must have the clocks worked out again, which gives them their next timers.
pub fn hold_back_overdue(work: &mut Work, record: &str) -> Result<bool> {
    let mut has_held_back = false;
    for mut clock in work.tx.clocks_on(record, false)? {
        let Some(mut timer) = live_timer(work, &mut clock)? else { continue };
        if timer.state == State::Waiting && timer.due.is_some_and(|due| due <= work.tx.now) {
            let why = text!(
                "an import has held back past alerts",
                "ein Import hat vergangene Warnungen zurückgehalten"
            );
            timers::cancel(work.tx, &mut timer, &Actor::system().because(why))?;
            clock.next_alert = None;
            work.tx.save_clock(&clock)?;
            has_held_back = true;
        }
    }
    Ok(has_held_back)
}

/// Takes note of the alerts that have passed by `at`, so that none of them is ever sent.
pub fn pass_over(clock: &mut SlaClock, sla: &Sla, at: Timestamp) {
    if let Some((percent, _)) = sla::passed_alert(clock, &sla.alerts, at) {
        clock.past_alerts.push(PastAlert { percent, at, timer: None });
    }
}

/// The highest alert of this SLA that the record's timers have sent in the clock's time.
pub fn highest_sent_since_start(
    work: &Work,
    clock: &SlaClock,
    sla: &Sla,
) -> Result<Option<Percent>> {
    let mut highest = None;
    for alert in &sla.alerts {
        if work.tx.has_fired_on(&clock.record, &name(clock, alert.percent), clock.started())? {
            highest = highest.max(Some(alert.percent));
        }
    }
    Ok(highest)
}

/// A timer that cannot be read has failed by itself, and the clock goes on with a new one.
fn live_timer(work: &Work, clock: &mut SlaClock) -> Result<Option<StoredTimer>> {
    let Some(next) = clock.next_alert else { return Ok(None) };
    let timer = work.tx.find_timer(next.timer)?;
    let timer = timer.filter(|timer| !timer.state.has_ended() && timer.check_readable().is_ok());
    if timer.is_none() {
        clock.next_alert = None;
    }
    Ok(timer)
}

fn name(clock: &SlaClock, percent: Percent) -> String {
    format!("{} {percent}% {}", clock.sla, clock.record)
}

pub fn actions(sla: &Sla, percent: Percent) -> impl Iterator<Item = &String> {
    sla.alerts.iter().filter(move |alert| alert.percent == percent).map(|alert| &alert.action)
}

fn spec(sla: &Sla, percent: Percent, due: Timestamp) -> TimerSpec {
    let action = actions(sla, percent).next().cloned();
    TimerSpec { action, ..TimerSpec::of(Source::At(DateInput::Exact(due))) }
}

/// The store looks for missing actions when it takes a config, and this timer may be newer.
fn note_missing_actions(work: &mut Work, sla: &Sla, percent: Percent) -> Result<()> {
    if let Some(config) = work.config
        && actions(sla, percent).any(|action| work.catalog.action_name(action).is_err())
    {
        work.tx.note_that_an_action_is_missing(config)?;
    }
    Ok(())
}

fn resolve(work: &Work, spec: &TimerSpec, start: Timestamp) -> Resolution {
    let nothing = Fields::default();
    let inputs = Inputs::new(work.catalog, &nothing, None);
    due::resolve(spec, DateInput::Exact(start), inputs, due::earlier_answer(None))
}

fn start_timer(
    work: &mut Work,
    clock: &mut SlaClock,
    sla: &Sla,
    percent: Percent,
    due: Timestamp,
    at: Timestamp,
) -> Result<()> {
    note_missing_actions(work, sla, percent)?;
    let spec = spec(sla, percent, due);
    let resolution = resolve(work, &spec, at);
    let mut timer = timers::executing(name(clock, percent), spec, &resolution, at);
    timer.id = work.tx.new_timer_id()?;
    timer.record = Some(clock.record.clone());
    timer.details.clock = Some(clock.id);
    let why = text!("an alert of the SLA {}", "eine Warnung des SLA {}", clock.sla);
    work.tx.log(&Actor::system().because(why).transition(None, State::Executing), &mut timer)?;
    timer.state = timers::apply_resolution(&mut timer, resolution, at);
    work.tx.log(&timers::first_outcome(&timer), &mut timer)?;
    clock.next_alert = Some(NextAlert { percent, timer: timer.id });
    work.tx.insert_timer(timer, None)?;
    Ok(())
}

fn move_timer(
    work: &mut Work,
    clock: &mut SlaClock,
    sla: &Sla,
    timer: &mut StoredTimer,
    (percent, due): (Percent, Timestamp),
    at: Timestamp,
) -> Result<()> {
    let spec = spec(sla, percent, due);
    let name = name(clock, percent);
    clock.next_alert = Some(NextAlert { percent, timer: timer.id });
    if timer.spec == spec && timer.name == name && !timer.details.pauses.has(&PauseReason::Clock) {
        return Ok(());
    }
    note_missing_actions(work, sla, percent)?;
    let resolution = resolve(work, &spec, timer.started.min(due));
    let actor = Actor::system().because(text!("it follows its clock", "er folgt seiner Uhr"));
    timers::change_timing(work.tx, timer, at, &actor, |timer: &mut Timer| {
        timer.name = name;
        timer.spec = spec;
        timer.details.pauses.remove(&PauseReason::Clock, at);
        // The clock has counted its pauses into the new date.
        recount::restart_pauses(timer, at);
        timers::apply_resolution(timer, resolution, at)
    })
}

/// Sends the alert of a timer whose turn has come at `at`, and starts the timer of the next one.
/// `operator` is None when its time has come.
pub fn fire(
    work: &mut Work,
    record: &StoredRecord,
    timer: &mut StoredTimer,
    at: Timestamp,
    operator: Option<&Actor>,
) -> Result<()> {
    let Some((mut clock, percent)) = clock_of(work, timer)? else {
        return disown(work, timer);
    };
    let sla = work.sla_of(&clock)?.sla;
    let is_on_its_own_time = operator.is_none() && timer.details.rescheduled.is_none();
    match sla::passed_alert(&clock, &sla.alerts, work.tx.now) {
        // The higher one waits for its own turn, since the record may have changed before it.
        Some((higher, due)) if higher > percent && is_on_its_own_time => {
            move_timer(work, &mut clock, &sla, timer, (higher, due.max(at)), at)?;
        }
        _ => {
            timers::mark_finished(work.tx, timer, operator)?;
            clock.past_alerts.push(PastAlert { percent, at: work.tx.now, timer: Some(timer.id) });
            clock.next_alert = None;
            note_missing_actions(work, &sla, percent)?;
            for action in actions(&sla, percent) {
                let about = About {
                    timer: Some(timer),
                    record: Some(record),
                    alert: Some((&clock, percent)),
                    ..About::default()
                };
                outbox::enqueue(work.tx, action, about)?;
            }
            plan(work, &mut clock, &sla, at)?;
        }
    }
    work.tx.save_clock(&clock)
}

/// Cancels a timer that its clock has lost, because the clock's row was damaged. Saving the clock
/// puts it on the stuck list, and once it is worked out again it starts a timer of its own.
fn disown(work: &mut Work, timer: &mut StoredTimer) -> Result<()> {
    if let Some(id) = timer.details.clock
        && let Some(clock) = work.tx.find_clock(id)?
    {
        work.tx.save_clock(&clock)?;
    }
    let why = text!("its clock no longer waits for it", "seine Uhr wartet nicht mehr auf ihn");
    timers::cancel(work.tx, timer, &Actor::system().because(why))
}

/// After an operator has cancelled an alert's timer, its clock goes on to the next alert.
pub fn skip(work: &mut Work, timer: &Timer) -> Result<()> {
    let Some((mut clock, percent)) = clock_of(work, timer)? else { return Ok(()) };
    let now = work.tx.now;
    clock.past_alerts.push(PastAlert { percent, at: now, timer: None });
    let sla = work.sla_of(&clock)?.sla;
    plan(work, &mut clock, &sla, now)?;
    work.tx.save_clock(&clock)
}

/// The clock that waits for this timer, and the percentage of that alert.
fn clock_of(work: &Work, timer: &Timer) -> Result<Option<(SlaClock, Percent)>> {
    let Some(id) = timer.details.clock else { return Ok(None) };
    let Some(clock) = work.tx.find_clock(id)? else { return Ok(None) };
    let next = clock.next_alert.filter(|next| next.timer == timer.id);
    Ok(next.map(|next| (clock, next.percent)))
}
