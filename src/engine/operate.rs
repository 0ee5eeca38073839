//! What operators do to one timer.

use super::flow::branch_of;
use super::pauses::{forget_pauses, note_new_reading};
use super::timers::{adopt, reckon_due};
use super::{By, Work};
use crate::due;
use crate::model::{Operation, State, Timer, outcome};
use crate::store::Held;
use crate::text::Text;
use crate::{Error, Result, text, tr, words};

fn refusal(timer: &Timer, operation: Operation) -> Error {
    let id = timer.id;
    Error::conflict(match (timer.state, operation) {
        (State::Finished, _) => {
            text!("Timer {id} has already fired.", "Timer {id} hat schon ausgelöst.")
        }
        (State::Cancelled, _) => {
            text!("Timer {id} was already cancelled.", "Timer {id} wurde schon abgebrochen.")
        }
        (state, _) => Text::each(|language| {
            let fitting = State::LIVE
                .iter()
                .filter(|it| operation.applies_to(**it))
                .map(|it| words::state(*it, language));
            let fitting = fitting.collect::<Vec<_>>().join(language.pick(" or ", " oder "));
            let state = words::state(state, language);
            tr!(
                language,
                "Timer {id} is in the state {state}, and this needs {fitting}.",
                "Timer {id} hat den Status {state}; nötig ist {fitting}."
            )
        }),
    })
}

impl Work<'_, '_> {
    /// Refuses before it writes anything.
    pub fn operate(&mut self, operation: Operation, timer: &mut Held, by: &By) -> Result<()> {
        if !operation.applies_to(timer.state) {
            return Err(refusal(timer, operation));
        }
        match operation {
            Operation::Cancel => self.cancel(timer, by),
            Operation::Pause => self.pause(timer, self.tx.now, false, by),
            Operation::Resume => self.resume(timer, self.tx.now, by),
            Operation::Fire => self.fire(timer, Some(by)),
            Operation::Retry => self.retry(timer, by),
            Operation::Recalculate => self.recalculate(timer, by),
            Operation::Reschedule(date) => {
                let was_in_error = timer.state == State::Error;
                self.retime(timer, &by.doing(text!("rescheduled", "verlegt")), |timer, now| {
                    timer.extras.rescheduled = Some(date.in_zone(timer.setup.zone));
                    forget_pauses(timer, now);
                    reckon_due(timer, now)
                })?;
                if was_in_error { self.proceed(timer) } else { Ok(()) }
            }
        }
    }

    fn cancel(&mut self, timer: &mut Held, by: &By) -> Result<()> {
        self.enter(timer, State::Cancelled, by)?;
        let Some(mut run) = timer.run.map(|run| self.tx.run(run)).transpose()? else {
            return Ok(());
        };
        if let Some(index) = branch_of(&run, timer) {
            (run.place.branches[index].timer, run.place.spins) = (None, 0);
            self.leave(&mut run, index, outcome::CANCELLED, by)?;
        }
        self.advance(&mut run)
    }

    /// It is resolved again after the commit, because that may take a script.
    pub(super) fn retry(&mut self, timer: &mut Held, by: &By) -> Result<()> {
        self.renew_schedule(timer.run)?;
        timer.extras.fault = None;
        self.enter(timer, State::Executing, by)
    }

    fn recalculate(&mut self, timer: &mut Held, by: &By) -> Result<()> {
        let mut resolution = due::recalculated(timer, self.catalog);
        // A rescheduled timer has not followed its record, and now does again.
        let rereads =
            timer.reckoning.is_none() || (timer.extras.rescheduled.is_some() && timer.spec.follow);
        if rereads && timer.spec.reads_record() {
            resolution = self.reread(&Timer { setup: resolution.setup, ..Timer::clone(timer) })?;
        }
        if let Err(failure) = resolution.reckoning {
            return Err(failure.error.within(text!(
                "Timer {} keeps its time.",
                "Timer {} behält seine Zeit.",
                timer.id
            )));
        }
        self.renew_schedule(timer.run)?;
        self.retime(timer, &by.doing(text!("recalculated", "neu berechnet")), |timer, now| {
            if timer.extras.rescheduled.take().is_some() {
                note_new_reading(timer, &resolution, now);
            }
            adopt(timer, resolution, now)
        })
    }
}
