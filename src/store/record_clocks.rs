//! What clocks a record has, without reading them whole.

use super::View;
use super::tx::to_json;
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

/// The store's clocks at one time, to compare with later.
#[derive(Debug)]
pub struct ClockCensus {
    /// Every clock that starts afterwards has a higher id than this.
    pub highest_id: ClockId,
    count: u64,
    live: Vec<ClockId>,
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

    pub fn clock_census(&self) -> Result<ClockCensus> {
        let highest_id =
            self.value("SELECT ifnull(max(id), 0) FROM clocks", [])?.unwrap_or_default();
        let sql = "SELECT id FROM clocks WHERE ended IS NULL";
        let live = self.all(sql, [], |row| Ok(row.get(0)?))?;
        Ok(ClockCensus { highest_id, count: self.clocks_up_to(highest_id)?, live })
    }

    /// How many of the census's clocks have ended since, and how many are gone.
    pub fn clocks_ended_and_removed(&self, census: &ClockCensus) -> Result<(u64, u64)> {
        let sql = "SELECT count(*) FROM json_each(?) AS live CROSS JOIN clocks
                   WHERE clocks.id = live.value AND ended IS NOT NULL";
        let ended: i64 = self.value(sql, [to_json(&census.live)?])?.unwrap_or_default();
        let removed = census.count.saturating_sub(self.clocks_up_to(census.highest_id)?);
        Ok((ended.unsigned_abs(), removed))
    }

    fn clocks_up_to(&self, id: ClockId) -> Result<u64> {
        let count: Option<i64> = self.value("SELECT count(*) FROM clocks WHERE id <= ?", [id])?;
        Ok(count.unwrap_or_default().unsigned_abs())
    }
}
