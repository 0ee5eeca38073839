//! Fires what is due, in due order.

use std::collections::HashSet;

use super::catch_up::work_on_task;
use super::{Core, Work, series, timers};
use crate::Result;
use crate::clock::Timestamp;
use crate::store::{CommitMode, DueTimer, QueuePosition, Task};

/// Due timers are read a few at a time, and more while that pays.
const FEWEST_READ: usize = 32;
const MOST_READ: usize = 4096;
/// Timers without a record that are due at one instant fire together, so their events share rows.
const MOST_TOGETHER: usize = 256;

/// How far the firing of what is due has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firing {
    /// More is due after this position.
    At(QueuePosition),
    /// All that was due has fired, or is left to the backlog. This is the next due time.
    Done(Option<Timestamp>),
}

impl Core {
    /// Fires as many of the due timers after `position` as fit into one commit.
    pub(super) fn fire_due(&self, position: QueuePosition) -> Result<Firing> {
        let now = self.store.clock().now();
        // Most calls find nothing due, and a read does not wait for the write lock.
        let done = self.store.read(|view| {
            if view.due_timers(position, now, 1)?.is_empty() {
                return Ok(Some(Firing::Done(view.next_due(now)?)));
            }
            Ok(None)
        })?;
        if let Some(done) = done {
            return Ok(done);
        }
        let (firing, _) = self.commit(CommitMode::Alone, |work| fire_batch(work, position))?;
        Ok(firing)
    }

    /// Does all that is due now, on this thread, and returns the next due time.
    pub fn tick(&self) -> Result<Option<Timestamp>> {
        self.finish_abandoned_import(&|| false)?;
        let mut last_task = 0;
        loop {
            let mut firing = self.fire_due(QueuePosition::START)?;
            while let Firing::At(position) = firing {
                firing = self.fire_due(position)?;
            }
            let backlog = self.store.read(|view| view.backlog(last_task))?;
            if let Some((number, _)) = backlog.last() {
                last_task = *number;
            } else if let Firing::Done(next) = firing {
                return Ok(next);
            }
            self.finish_tasks(backlog.into_iter().map(|(_, task)| task).collect(), || false)?;
        }
    }
}

fn fire_batch(work: &mut Work, mut position: QueuePosition) -> Result<Firing> {
    let now = work.tx.now;
    let mut count = FEWEST_READ;
    loop {
        let due = work.tx.due_timers(position, now, count)?;
        if due.is_empty() {
            return work.tx.next_due(now).map(Firing::Done);
        }
        let mut rest = due.as_slice();
        // What a firing starts may be due before the rest, which are then read again.
        let mut horizon = Timestamp::MAX;
        // A record fires all its timers of one instant together, the plain ones too.
        let mut visited: HashSet<&String> = HashSet::new();
        while let Some(first) = rest.first().filter(|first| first.due <= horizon) {
            let is_plain = |timer: &DueTimer| {
                timer.is_plain() && timer.record.as_ref().is_none_or(|key| !visited.contains(key))
            };
            let plain =
                rest.iter().take_while(|timer| is_plain(timer) && timer.due <= horizon).count();
            if plain == 0 {
                visited.extend(&first.record);
            }
            position = rest[plain.saturating_sub(1)].position();
            let fired = work.part(|work| match (plain, &first.record) {
                (0, Some(key)) => fire_on_record(work, key, first),
                (0, None) => fire_with_others(work, first, &mut position),
                _ => work.tx.fire_plain(&rest[..plain], &timers::FIRING),
            })?;
            if let Err(error) = fired {
                tracing::error!(timer = first.id, %error, "a timer cannot be fired");
            }
            if work.is_out_of_time() {
                return Ok(Firing::At(position));
            }
            horizon = work.tx.take_earliest_new_due().map_or(horizon, |due| due.min(horizon));
            let passed = rest.iter().take_while(|timer| timer.position() <= position).count();
            rest = &rest[passed..];
        }
        count = match due.last() {
            // Timers that fire together are read whole, so only the first of them is needed here.
            Some(last) if last.position() < position => 1,
            _ if rest.is_empty() => (count * 4).min(MOST_READ),
            _ => FEWEST_READ,
        };
    }
}

/// Fires a timer that is not plain and has no record, and those like it that follow. `position`
/// moves past them even if they fail.
fn fire_with_others(work: &mut Work, first: &DueTimer, position: &mut QueuePosition) -> Result<()> {
    // After a failure, each timer must succeed or fail by itself.
    let most = if work.has_savepoints() { 1 } else { MOST_TOGETHER };
    let timers = work.tx.timers_due_with(first, most)?;
    if let Some(last) = timers.last() {
        *position = QueuePosition(first.due, last.id);
    }
    series::fire_together(work, timers)
}

/// A timer with a record fires as part of that record's history.
fn fire_on_record(work: &mut Work, key: &str, timer: &DueTimer) -> Result<()> {
    work_on_task(work, &Task::Record(key.to_owned()), timer.due.max(timer.since)).map(drop)
}
