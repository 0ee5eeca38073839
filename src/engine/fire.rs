//! Fires what is due, in due order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::timers::firing;
use super::{Core, Work};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{State, TimerId};
use crate::store::{Agenda, Pace};

/// Large enough to make the flush to disk a small part of the cost.
const BATCH: usize = 16_384;
/// After this long a batch is committed as it is, so that other writers get their turn.
const TURN: std::time::Duration = std::time::Duration::from_millis(50);

/// Due timers that the batch itself started, earliest first.
type Successors = BinaryHeap<Reverse<(Timestamp, TimerId)>>;

impl Core {
    /// Fires one batch if anything is due. Returns the next due time, which has passed if there is more.
    pub(super) fn fire_due(&self) -> Result<(Option<Timestamp>, Agenda)> {
        let now = self.store.clock().now();
        let next = self.store.read(|view| view.next_due(now))?;
        if next.is_none_or(|due| due > now) {
            return Ok((next, Agenda::default()));
        }
        self.commit(Pace::Alone, |work| {
            work.fire_batch()?;
            work.tx.next_due(work.tx.now)
        })
    }

    /// Does all that is due now, on this thread, and returns the next due time.
    pub fn tick(&self) -> Result<Option<Timestamp>> {
        self.finish_abandoned_import(&|| false)?;
        loop {
            self.settle(self.store.read(|view| view.pending_agenda(usize::MAX))?)?;
            let (next, agenda) = self.fire_due()?;
            if agenda.is_empty() && next.is_none_or(|due| due > self.store.clock().now()) {
                return Ok(next);
            }
        }
    }
}

impl Work<'_, '_> {
    fn fire_batch(&mut self) -> Result<()> {
        let began = std::time::Instant::now();
        let due = self.tx.due_timers(self.tx.now, BATCH)?;
        let (note, mut successors) = (firing(), Successors::new());
        let mut rest = due.as_slice();
        while let Some(first) = rest.first().filter(|_| began.elapsed() < TURN) {
            let successor = successors.peek().map(|Reverse(next)| *next);
            if let Some((_, id)) = successor.filter(|(due, _)| *due < first.due) {
                successors.pop();
                self.fire_if_still_due(id, &mut successors)?;
                continue;
            }
            // What was read of a plain timer holds until a workflow step changes a record.
            let is_next =
                |due| !self.changed_records && successor.is_none_or(|(next, _)| due <= next);
            let plain =
                rest.iter().take_while(|timer| timer.is_plain() && is_next(timer.due)).count();
            if plain == 0 {
                self.fire_if_still_due(first.id, &mut successors)?;
            } else {
                self.tx.fire_plain(&rest[..plain], &note)?;
            }
            rest = &rest[plain.max(1)..];
        }
        Ok(())
    }

    /// A timer before it in the batch may have cancelled, moved or held it.
    fn fire_if_still_due(&mut self, id: TimerId, successors: &mut Successors) -> Result<()> {
        let now = self.tx.now;
        let mut timer = self.tx.timer(id)?;
        if timer.state != State::Waiting || timer.due > Some(now) {
            return Ok(());
        }
        let Some(run) = timer.run else { return self.finish(&mut timer, None, None) };
        let mut run = self.tx.run(run)?;
        if run.place.unchecked {
            return Ok(());
        }
        self.fire_in(&mut run, &mut timer, None)?;
        self.advance(&mut run)?;
        for started in run
            .place
            .branches
            .iter()
            .filter(|branch| branch.since == now)
            .filter_map(|branch| branch.timer)
        {
            successors.extend(
                self.tx
                    .timer(started)?
                    .due
                    .filter(|due| *due <= now)
                    .map(|due| Reverse((due, started))),
            );
        }
        Ok(())
    }
}
