//! Logs an operator's act, and notes what it overwrites if it can be undone.

use super::actor::Actor;
use super::work::Work;
use crate::model::{Act, ActId, AnyOperation, ClockId, OperationSpec, TargetKind, Verb};
use crate::store::{ActRow, Earlier, NewAct, RunImage, TimerImage, View, clock_mark};
use crate::{ErrorKind, Result};

/// Gathers the part of an act that one transaction carries out.
pub struct ActNotes {
    spec: &'static OperationSpec,
    /// The target whose turn it is, and what it was like before, if that could be read.
    current: (i64, Option<Images>),
    rows: Vec<ActRow>,
    changed: usize,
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
        Self { spec: operation.spec(), current: (0, None), rows: Vec::new(), changed: 0 }
    }

    /// Call it before the operation has its turn on a target.
    pub fn before(&mut self, view: &View, id: i64) -> Result<()> {
        if !self.spec.is_reversible() {
            return Ok(());
        }
        let images = match self.read_images(view, id) {
            Err(error) if error.kind == ErrorKind::Unavailable => return Err(error),
            // A damaged row must still be open to a cancel.
            images => images.ok().flatten(),
        };
        self.current = (id, images);
        Ok(())
    }

    /// Call it once the operation has succeeded on that target.
    pub fn after(&mut self, view: &View) -> Result<()> {
        if !self.spec.is_reversible() {
            self.changed += 1;
            return Ok(());
        }
        let (target, images) = std::mem::take(&mut self.current);
        let row = if let Some(images) = images {
            self.compare(view, target, images)?
        } else {
            let run = (self.spec.kind() == TargetKind::Run).then_some(target);
            Some(ActRow { target, run, due: None, earlier: Earlier::default() })
        };
        self.changed += usize::from(row.is_some());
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
            is_reversible: self.spec.is_reversible(),
            ..new_act(actor, self.spec.verb.name, self.spec.kind())
        };
        let (id, first) = work.tx.count_for_act(begun, act, self.changed)?;
        work.tx.insert_act_rows(id, first, self.rows)?;
        Ok(Some(id))
    }

    fn is_cancel(&self) -> bool {
        *self.spec.verb == Verb::CANCEL
    }

    fn read_images(&self, view: &View, id: i64) -> Result<Option<Images>> {
        let mut images = Images::default();
        let is_on_run = self.spec.kind() == TargetKind::Run;
        let mut run = Some(id);
        if !is_on_run {
            let Some(timer) = view.timer_image(id)? else { return Ok(None) };
            run = timer.run();
            if self.is_cancel() && timer.has_details() {
                images.clock = waiting_clock(view, id)?;
            }
            images.timers.push(timer);
        }
        let Some(run) = run else { return Ok(Some(images)) };
        let Some(image) = view.run_image(run)?.filter(|image| !image.run.is_damaged) else {
            return Ok(None);
        };
        // Cancelling the timer that a run's start waits for ends the whole run.
        if is_on_run || (self.is_cancel() && image.run.start_timer() == Some(id)) {
            images.timers.clear();
            for timer in image.run.timers() {
                images.timers.extend(view.timer_image(timer)?.filter(TimerImage::is_live));
            }
        }
        images.run = Some(image);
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
            if self.is_cancel() {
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

/// Finds the SLA clock whose next alert the timer is.
fn waiting_clock(view: &View, timer: i64) -> Result<Option<ClockId>> {
    let Some(id) = view.timer(timer)?.details.clock else { return Ok(None) };
    let next = view.find_clock(id)?.and_then(|clock| clock.next_alert);
    Ok(next.filter(|next| next.timer == timer).map(|_| id))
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
