//! Stopping a timer's clock. A timer in error or executing keeps track of pauses too, so that it
//! counts them once it has a due time.

use super::timers::reckon_due;
use super::{By, Work};
use crate::Result;
use crate::clock::Timestamp;
use crate::due::Resolution;
use crate::model::{Pause, Reading, Run, State, Timer};
use crate::store::Held;

pub fn end_pause(pauses: &mut [Pause], at: Timestamp) {
    if let Some(pause) = pauses.last_mut() {
        // The clock may have been set back meanwhile.
        pause.to.get_or_insert(at.max(pause.from));
    }
}

/// Forgets the time paused so far. A pause that is under way counts from now.
pub fn forget_pauses(timer: &mut Timer, now: Timestamp) {
    timer.extras.pauses.retain(|pause| pause.to.is_none());
    for pause in &mut timer.extras.pauses {
        pause.from = now.max(timer.started);
    }
}

/// A new date supersedes the time paused before it; a new duration does not.
pub fn note_new_reading(timer: &mut Timer, resolution: &Resolution, now: Timestamp) {
    if let Ok(new) = &resolution.reckoning
        && matches!(new.reading, Reading::Date(_))
        && timer.reckoning.is_none_or(|old| old.reading != new.reading)
        && timer.extras.rescheduled.is_none()
    {
        forget_pauses(timer, now);
    }
}

/// A new timer that starts in the past was paused whenever its run was, since its date was last set.
pub fn inherit_pauses(timer: &mut Timer, run: &Run, resolution: &Resolution) {
    let has_date =
        resolution.reckoning.as_ref().is_ok_and(|it| matches!(it.reading, Reading::Date(_)));
    let date_set = timer
        .spec
        .source_field()
        .and_then(|path| run.place.field_changes.get(path))
        .filter(|_| has_date);
    let from = date_set.map_or(resolution.start, |set| resolution.start.max(*set));
    let later = run.place.pauses.iter().filter(|pause| pause.to > Some(from));
    timer.extras.pauses =
        later.map(|pause| Pause { from: pause.from.max(from), ..*pause }).collect();
}

impl Work<'_, '_> {
    pub(super) fn pause(
        &mut self,
        timer: &mut Held,
        at: Timestamp,
        by_run: bool,
        by: &By,
    ) -> Result<()> {
        let from = at.max(timer.started);
        timer.extras.pauses.push(Pause { from, to: None });
        timer.extras.paused_by_run = by_run;
        if timer.state == State::Waiting {
            self.enter(timer, State::Paused, by)
        } else {
            self.tx.save_timer(timer)
        }
    }

    pub(super) fn resume(&mut self, timer: &mut Held, at: Timestamp, by: &By) -> Result<()> {
        self.retime(timer, by, |timer, now| {
            end_pause(&mut timer.extras.pauses, at);
            timer.extras.paused_by_run = false;
            if timer.state == State::Paused { reckon_due(timer, now) } else { timer.state }
        })
    }
}
