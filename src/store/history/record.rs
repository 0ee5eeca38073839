//! The timers, runs, clocks and deliveries of one record. Each read follows an index and stops at
//! its limit, however many the record has.

use const_format::formatcp;
use rusqlite::params;

use crate::Result;
use crate::model::{Delivery, DeliveryId, Run, RunId, RunState, SlaClock, State, Timer, TimerId};
use crate::store::View;
use crate::store::codes::Code;
use crate::store::columns::sql_count;

const TIMERS: &str = "SELECT id FROM timers INDEXED BY timers_by_record
                      WHERE record = ? AND state = ? ORDER BY max(due, since)";

impl View<'_> {
    /// Gives a record's timers in one state: the live ones that come first, or the latest ended ones.
    pub fn timers_of_record(&self, record: &str, state: State, limit: usize) -> Result<Vec<Timer>> {
        let sql = if state.has_ended() {
            formatcp!("{TIMERS} DESC LIMIT ?")
        } else {
            formatcp!("{TIMERS} LIMIT ?")
        };
        self.timers_by_id(&self.column(sql, params![record, state.code(), sql_count(limit)])?)
    }

    /// Gives a record's latest runs in one state, newest first.
    pub fn runs_of_record(&self, record: &str, state: RunState, limit: usize) -> Result<Vec<Run>> {
        let sql = "SELECT id FROM runs INDEXED BY runs_by_record
                   WHERE record = ? AND state = ? ORDER BY id DESC LIMIT ?";
        let ids = self.column(sql, params![record, state.code(), sql_count(limit)])?;
        ids.into_iter().map(|id| self.run(id)).collect()
    }

    /// Gives a record's latest clock of each SLA, and then its earlier ones, newest first.
    pub fn clocks_of_record(&self, record: &str, limit: usize) -> Result<Vec<SlaClock>> {
        let sql = "SELECT id FROM clocks INDEXED BY clocks_by_record
                   WHERE record = ? ORDER BY max(is_latest, stuck) DESC, id DESC LIMIT ?";
        let ids = self.column(sql, params![record, sql_count(limit)])?;
        ids.into_iter().map(|id| self.clock(id)).collect()
    }

    /// Gives the latest deliveries of these timers and runs, newest first.
    pub fn deliveries_of_all(
        &self,
        timers: &[TimerId],
        runs: &[RunId],
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        let mut ids: Vec<DeliveryId> = Vec::new();
        for (column, owners) in [("timer", timers), ("run", runs)] {
            let sql =
                format!("SELECT id FROM deliveries WHERE {column} = ? ORDER BY id DESC LIMIT ?");
            for owner in owners {
                ids.extend(self.column::<DeliveryId>(&sql, [*owner, sql_count(limit)])?);
            }
        }
        ids.sort_unstable();
        ids.dedup();
        let latest = ids.into_iter().rev().take(limit).map(|id| self.delivery(id));
        self.with_holds(latest.collect::<Result<_>>()?)
    }
}
