//! Finds the timers of series.

use std::collections::BTreeMap;

use const_format::formatcp;

use super::View;
use super::codes::{FINISHED, WAITING};
use super::columns::sql_count;
use super::timers::COLUMNS;
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{Timer, TimerId};

const PLANS: &str = "SELECT id FROM plans WHERE source IN ('every', 'cron')";

impl View<'_> {
    /// Gives the latest `limit` timers of a series, newest first.
    pub fn timers_of_series(&self, series: TimerId, limit: usize) -> Result<Vec<Timer>> {
        const SQL: &str =
            formatcp!("SELECT {COLUMNS} FROM timers WHERE series = ? ORDER BY id DESC LIMIT ?");
        let read = |row: &rusqlite::Row| Ok(self.read_timer(row)?.into_timer());
        let mut timers = self.all(SQL, [series, sql_count(limit)], read)?;
        if timers.len() < limit {
            timers.extend(self.find_timer(series)?.map(|first| first.into_timer()));
        }
        Ok(timers)
    }

    /// Counts the live series by the workflow that they start.
    pub fn series_by_workflow(&self) -> Result<BTreeMap<String, u64>> {
        const SQL: &str = formatcp!(
            "SELECT {COLUMNS} FROM timers WHERE state < {FINISHED} AND plan IN ({PLANS})"
        );
        let mut counts = BTreeMap::new();
        if self.exists(PLANS, [])? {
            self.each(SQL, [], |row| {
                let timer = self.read_timer(row)?;
                if let Some(workflow) = timer.spec.series().and_then(|it| it.workflow.clone()) {
                    *counts.entry(workflow).or_default() += 1;
                }
                Ok(true)
            })?;
        }
        Ok(counts)
    }

    /// Visits the waiting timers of series that are due before `end`.
    pub fn each_series_due(&self, end: Timestamp, mut visit: impl FnMut(Timer)) -> Result<()> {
        const SQL: &str = formatcp!(
            "SELECT {COLUMNS} FROM timers WHERE state = {WAITING} AND due < ? AND plan IN ({PLANS})"
        );
        if self.exists(PLANS, [])? {
            self.each(SQL, [end], |row| {
                visit(self.read_timer(row)?.into_timer());
                Ok(true)
            })?;
        }
        Ok(())
    }
}
