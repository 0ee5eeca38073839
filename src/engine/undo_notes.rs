//! Logs an operator's act, and notes what it overwrites if it can be undone.

use super::actor::Actor;
use super::work::Work;
use crate::model::{
    Act, ActId, AnyOperation, ClockId, OperationSpec, RunId, TargetKind, Timer, Verb,
};
use crate::store::{
    ActRow, Earlier, EarlierTimer, NewAct, RunImage, StoredTimer, TimerImage, View, clock_mark,
};
use crate::{ErrorKind, Result};

/// Gathers the part of an act that one transaction carries out.
pub struct ActNotes {
    spec: &'static OperationSpec,
    is_reversible: bool,
    is_cancel: bool,
    /// What was noted of the target whose turn it is.
    current: Option<Noted>,
    rows: Vec<ActRow>,
    changed: usize,
}

enum Noted {
    /// The row is known before the operation.
    Row(Box<ActRow>),
    /// The row follows from comparing these with what the operation leaves of this target.
    Images(i64, Box<Images>),
}

/// All that an operation on one target may change.
#[derive(Default)]
struct Images {
    timers: Vec<TimerImage>,
    run: Option<RunImage>,
    /// The SLA clock that waits for the timer.
    clock: Option<ClockId>,
}

impl ActNotes {
    pub fn new(operation: &AnyOperation) -> Self {
        let spec = operation.spec();
        Self {
            spec,
            is_reversible: spec.is_reversible(),
            is_cancel: *spec.verb == Verb::CANCEL,
            current: None,
            rows: Vec::new(),
            changed: 0,
        }
    }

    /// Call it just before the operation has its turn on a timer.
    pub fn before_timer(&mut self, view: &View, timer: &StoredTimer) -> Result<()> {
        if !self.is_reversible {
            return Ok(());
        }
        // A bulk cancel may have a million of these, so they are not read a second time.
        if self.is_cancel && timer.run.is_none() && timer.record.is_none() {
            let timers = vec![EarlierTimer::before_cancel(timer)];
            let earlier = Earlier { timers, ..Earlier::default() };
            let row = ActRow { target: timer.id, run: None, due: timer.due, earlier };
            self.current = Some(Noted::Row(Box::new(row)));
            return Ok(());
        }
        self.note(timer.id, timer.run, self.images_of_timer(view, timer))
    }

    /// Call it just before the operation has its turn on a run.
    pub fn before_run(&mut self, view: &View, id: RunId) -> Result<()> {
        if !self.is_reversible {
            return Ok(());
        }
        self.note(id, Some(id), images_of_run(view, id))
    }

    /// Call it once the operation has succeeded on a target.
    pub fn after(&mut self, view: &View) -> Result<()> {
        let row = match self.current.take() {
            Some(Noted::Row(row)) => Some(*row),
            Some(Noted::Images(target, images)) => self.compare(view, target, *images)?,
            None => None,
        };
        self.changed += usize::from(row.is_some() || !self.is_reversible);
        self.rows.extend(row);
        Ok(())
    }

    /// Adds this part to the act `begun`, or begins one. Returns None while nothing has changed.
    pub fn save(
        self,
        work: &mut Work,
        begun: Option<ActId>,
        actor: &Actor,
    ) -> Result<Option<ActId>> {
        if self.changed == 0 {
            return Ok(begun);
        }
        let act = NewAct {
            is_reversible: self.is_reversible,
            ..new_act(actor, self.spec.verb.name, self.spec.kind())
        };
        let (id, first) = work.tx.count_for_act(begun, act, self.changed)?;
        work.tx.insert_act_rows(id, first, self.rows)?;
        Ok(Some(id))
    }

    fn note(
        &mut self,
        target: i64,
        run: Option<RunId>,
        read: Result<Option<Images>>,
    ) -> Result<()> {
        self.current = Some(match read {
            Ok(Some(images)) => Noted::Images(target, Box::new(images)),
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            // A damaged row must still be open to a cancel, which then cannot be undone.
            _ => {
                Noted::Row(Box::new(ActRow { target, run, due: None, earlier: Earlier::default() }))
            }
        });
        Ok(())
    }

    fn images_of_timer(&self, view: &View, timer: &Timer) -> Result<Option<Images>> {
        let mut images = Images::default();
        if let Some(id) = timer.run {
            let Some(image) = readable_run(view, id)? else { return Ok(None) };
            // Cancelling the timer that a run's start waits for ends the whole run.
            if self.is_cancel && image.run.start_timer() == Some(timer.id) {
                return images_of_run(view, id);
            }
            images.run = Some(image);
        }
        if self.is_cancel {
            images.clock = waiting_clock(view, timer)?;
        }
        images.timers.extend(view.timer_image(timer.id)?);
        Ok(Some(images))
    }

    /// Returns None if the operation has changed nothing.
    fn compare(&self, view: &View, target: i64, images: Images) -> Result<Option<ActRow>> {
        let Images { timers, run, clock } = images;
        let run_id = run.as_ref().map(|image| image.run.id);
        let due = timers.iter().filter_map(TimerImage::due).min();
        let record = match &run {
            Some(image) => Some(image.run.record.as_str()),
            None => timers.first().and_then(TimerImage::record),
        };
        let mut earlier = Earlier::default();
        if let Some(key) = record {
            earlier.record_version = view.record_version(key)?;
        }
        for timer in timers {
            if self.is_cancel {
                earlier.timers.push(timer.before_cancel());
            } else if let Some(later) = view.timer_image(timer.id())? {
                earlier.timers.extend(timer.before_change_to(&later)?);
            }
        }
        if let Some(image) = run
            && let Some(later) = view.run_image(image.run.id)?
        {
            earlier.run = image.before_change_to(&later)?;
        }
        if let Some(id) = clock {
            earlier.clock_mark = Some(clock_mark(&view.clock(id)?)?);
        }
        let has_changed = !earlier.timers.is_empty() || earlier.run.is_some();
        Ok(has_changed.then_some(ActRow { target, run: run_id, due, earlier }))
    }
}

fn readable_run(view: &View, id: RunId) -> Result<Option<RunImage>> {
    Ok(view.run_image(id)?.filter(|image| !image.run.is_damaged))
}

fn images_of_run(view: &View, id: RunId) -> Result<Option<Images>> {
    let Some(image) = readable_run(view, id)? else { return Ok(None) };
    let mut timers = Vec::new();
    for timer in image.run.timers() {
        timers.extend(view.timer_image(timer)?.filter(TimerImage::is_live));
    }
    Ok(Some(Images { timers, run: Some(image), clock: None }))
}

/// Finds the SLA clock whose next alert the timer is.
fn waiting_clock(view: &View, timer: &Timer) -> Result<Option<ClockId>> {
    let Some(id) = timer.details.clock else { return Ok(None) };
    let next = view.find_clock(id)?.and_then(|clock| clock.next_alert);
    Ok(next.filter(|next| next.timer == timer.id).map(|_| id))
}

fn new_act<'a>(actor: &'a Actor, verb: &'a str, target: TargetKind) -> NewAct<'a> {
    let reason = actor.reason.as_ref().map(|reason| reason.en.as_str());
    NewAct { actor: &actor.name, reason, verb, target, is_reversible: false }
}

/// Logs that an operator has ended a manual step.
pub fn log_choice(work: &mut Work, actor: &Actor) -> Result<ActId> {
    let (id, _) = work.tx.count_for_act(None, new_act(actor, Act::CHOOSE, TargetKind::Run), 1)?;
    Ok(id)
}
