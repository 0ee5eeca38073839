//! The store as the engine's queue: what is due, and what waits for a script.

use std::sync::Arc;

use rusqlite::params;

use super::definitions::Plan;
use super::events::Member;
use super::tx::{Agenda, array, sql_limit};
use super::{Note, Tx, View};
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{EventId, RunId, State, TimerId};

/// A timer holds while its run's conditions have a change to see, which may cancel or pause it.
const IS_FREE: &str = "(run IS NULL OR (SELECT agenda FROM runs WHERE runs.id = run) < 2)";

/// What waits for a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// A timer that is executing.
    Resolve,
    /// A run at a script step.
    Step,
    /// A run whose conditions have a change to see.
    Check,
}

/// Just enough of a timer to fire it.
#[derive(Debug)]
pub struct DueTimer {
    pub id: TimerId,
    pub due: Timestamp,
    run: Option<RunId>,
    last_event: EventId,
    plan: Arc<Plan>,
}

impl DueTimer {
    /// Whether nothing follows from its firing.
    pub fn is_plain(&self) -> bool {
        self.run.is_none() && self.plan.shape.action.is_none()
    }
}

impl View<'_> {
    pub fn next_due(&self, now: Timestamp) -> Result<Option<Timestamp>> {
        let sql = format!(
            "SELECT due FROM timers WHERE state = 2 AND (due > ? OR {IS_FREE}) ORDER BY due LIMIT 1"
        );
        Ok(self.value(&sql, [now.0])?.map(Timestamp))
    }

    /// In due order.
    pub fn due_timers(&self, now: Timestamp, limit: usize) -> Result<Vec<DueTimer>> {
        let sql = format!(
            "SELECT id, due, run, event, plan FROM timers
             WHERE state = 2 AND due <= ? AND {IS_FREE} ORDER BY due, id LIMIT ?"
        );
        self.all(&sql, [now.0, sql_limit(limit)], |row| {
            let plan = self.plan(row.get(4)?)?;
            Ok(DueTimer {
                id: row.get(0)?,
                due: Timestamp(row.get(1)?),
                run: row.get(2)?,
                last_event: row.get(3)?,
                plan,
            })
        })
    }

    /// The oldest `limit`.
    pub fn pending(&self, task: Task, limit: usize) -> Result<Vec<i64>> {
        let sql = match task {
            Task::Resolve => "SELECT id FROM timers WHERE state = 1 ORDER BY due, id LIMIT ?",
            Task::Step => {
                "SELECT id FROM runs WHERE agenda > 0 AND +agenda = 1 ORDER BY id LIMIT ?"
            }
            Task::Check => {
                "SELECT id FROM runs WHERE agenda > 0 AND +agenda = 2 ORDER BY id LIMIT ?"
            }
        };
        self.column(sql, [sql_limit(limit)])
    }

    pub fn pending_agenda(&self, limit: usize) -> Result<Agenda> {
        let runs = [self.pending(Task::Check, limit)?, self.pending(Task::Step, limit)?].concat();
        Ok(Agenda { timers: self.pending(Task::Resolve, limit)?, runs })
    }
}

impl Tx<'_> {
    /// Finishes timers that this transaction read as due, a row of events at a time.
    pub fn fire_plain(&mut self, timers: &[DueTimer], note: &Note) -> Result<()> {
        let mut rows = Vec::with_capacity(timers.len());
        for timer in timers {
            let member = Member {
                timer: timer.id,
                run: timer.run,
                previous: timer.last_event,
                due: Some(timer.due),
            };
            rows.push((self.append(note, None, member)?, timer.id));
            self.tally.count((timer.plan.setup_id, State::Waiting), -1);
            self.tally.count((timer.plan.setup_id, State::Finished), 1);
        }
        for row in rows.chunk_by(|one, next| one.0 == next.0) {
            self.execute(
                "UPDATE timers SET state = 4, since = ?, event = ? WHERE id IN rarray(?) AND +state = 2",
                params![self.now.0, row[0].0, array(row.iter().map(|(_, id)| *id))],
            )?;
        }
        Ok(())
    }
}
