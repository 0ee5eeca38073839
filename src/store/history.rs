//! The events of one timer or run, found without reading the whole log.

mod record;

use super::View;
use super::columns::sql_count;
use super::event_row::{COLUMNS, EventRow};
use crate::Result;
use crate::model::{Event, RunId, Timer};

impl View<'_> {
    /// Gives the latest `limit` events of a timer, oldest first. Each event names the row of the
    /// one before it, and this follows that chain.
    pub fn history(&self, timer: &Timer, limit: usize) -> Result<Vec<Event>> {
        let mut history = Vec::new();
        let mut next = timer.last_event;
        while next != 0 && history.len() < limit {
            let Some(row) = self.event_row(next)? else { break };
            next = 0;
            for (index, member) in row.members.iter().enumerate().rev() {
                if member.timer != timer.id {
                    continue;
                }
                history.push(row.event(index));
                next = if member.previous < row.id { member.previous } else { 0 };
            }
        }
        history.reverse();
        Ok(history)
    }

    /// Gives the latest `limit` events of a run and its timers, oldest first.
    pub fn run_history(&self, run: RunId, limit: usize) -> Result<Vec<Event>> {
        let sql = format!("SELECT {COLUMNS} FROM events WHERE run = ? ORDER BY id DESC LIMIT ?");
        let mut history = Vec::new();
        let rows = self.all(&sql, [run, sql_count(limit)], |row| Ok(EventRow::read(row).ok()))?;
        for row in rows.into_iter().flatten() {
            history.extend((0..row.members.len()).map(|index| row.event(index)));
        }
        for timer in self.timers_of_run(run, limit)? {
            history.extend(self.history(&timer, limit)?);
        }
        history.sort_unstable_by_key(|event| event.id);
        history.drain(..history.len().saturating_sub(limit));
        Ok(history)
    }
}
