//! What clocks a record has, without reading them whole.

use super::View;
use crate::Result;
use crate::model::ClockId;

/// A record's clocks in brief.
#[derive(Debug)]
pub struct ClockListing {
    pub clocks: Vec<ListedClock>,
    /// It had clocks that were pruned.
    pub was_pruned: bool,
    /// It has work left, so its clocks may yet change.
    pub is_pending: bool,
}

#[derive(Debug)]
pub struct ListedClock {
    pub id: ClockId,
    pub sla: String,
    pub is_stuck: bool,
}

impl ClockListing {
    pub fn never_had_a_clock(&self) -> bool {
        self.clocks.is_empty() && !self.was_pruned
    }
}

impl View<'_> {
    pub fn clock_listing(&self, record: &str) -> Result<ClockListing> {
        let sql = "SELECT id, sla, stuck FROM clocks WHERE record = ?";
        let clocks = self.all(sql, [record], |row| {
            Ok(ListedClock { id: row.get(0)?, sla: row.get(1)?, is_stuck: row.get(2)? })
        })?;
        let sql = "SELECT 1 FROM records WHERE key = ? AND pruned_slas NOT IN ('', '[]')";
        let was_pruned = clocks.is_empty() && self.exists(sql, [record])?;
        Ok(ClockListing { clocks, was_pruned, is_pending: self.is_in_backlog(record)? })
    }

    /// Every clock that starts from now on has a higher id than this.
    pub fn highest_clock_id(&self) -> Result<ClockId> {
        Ok(self.value("SELECT ifnull(max(id), 0) FROM clocks", [])?.unwrap_or_default())
    }
}
