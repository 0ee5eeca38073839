//! Work that a transaction could not finish, because it needs a script or would take too long.

use rusqlite::params;

use super::{Task, Tx, View};
use crate::Result;

impl View<'_> {
    /// Lists the tasks that came after the one numbered `after`, each with its number.
    pub fn backlog(&self, after: i64) -> Result<Vec<(i64, Task)>> {
        self.all("SELECT id, record, timer FROM backlog WHERE id > ? ORDER BY id", [after], |row| {
            let task = match row.get(1)? {
                Some(record) => Task::Record(record),
                None => Task::Timer(row.get(2)?),
            };
            Ok((row.get(0)?, task))
        })
    }

    pub fn has_backlog(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM backlog", [])
    }

    /// Whether an earlier transaction left work on this record.
    pub(super) fn is_in_backlog(&self, record: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM backlog WHERE record = ?", [record])
    }
}

impl Tx<'_> {
    /// Notes a task, which goes into the backlog unless this transaction finishes it.
    pub fn add_task(&mut self, task: Task) {
        self.tasks.insert(task);
    }

    /// Lists the tasks that this transaction has added and not finished.
    pub fn tasks(&self) -> Vec<Task> {
        self.tasks.iter().cloned().collect()
    }

    pub fn has_task(&self, task: &Task) -> bool {
        self.tasks.contains(task)
    }

    /// Marks a task as done. `is_in_backlog` says that an earlier transaction left it.
    pub fn finish_task(&mut self, task: &Task, is_in_backlog: bool) -> Result<()> {
        self.finished_tasks.extend(self.tasks.take(task));
        if is_in_backlog {
            let (record, timer) = task.columns();
            self.execute(
                "DELETE FROM backlog WHERE record = ? OR timer = ?",
                params![record, timer],
            )?;
            // The record's overdue timers were passed over while it was behind.
            self.is_urgent = true;
        }
        Ok(())
    }
}
