//! Holds on actions, and the deliveries that wait behind them.

use const_format::formatcp;
use rusqlite::params;

use super::codes::{CLOCK_STOPPED, PENDING, RUN_CANCELLED};
use super::{Tx, View};
use crate::Result;
use crate::model::{Delivery, DeliveryId, DeliveryState, HeldDeliveries, Hold, HoldScope};

/// The column `action` of the hold on all actions. No action has an empty name.
const ALL: &str = "";

const OF_CANCELLED_RUN: &str =
    formatcp!("EXISTS (SELECT 1 FROM runs WHERE id = deliveries.run AND state = {RUN_CANCELLED})");
/// A clock that was removed with its record has ended too.
const OF_ENDED_CLOCK: &str = formatcp!(
    "EXISTS (SELECT 1 FROM (SELECT iif(json_valid(details), details ->> 'clock', NULL) AS clock
                            FROM timers WHERE id = deliveries.timer AND deliveries.run IS NULL)
             WHERE clock IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM clocks WHERE id = clock AND state < {CLOCK_STOPPED}))"
);
const PENDING_OF_ACTION: &str = formatcp!("deliveries WHERE state = {PENDING} AND action = ?");

impl View<'_> {
    /// Lists the holds by name, after that on all actions.
    pub fn holds(&self) -> Result<Vec<Hold>> {
        self.all("SELECT action, since, actor, reason FROM holds ORDER BY action", [], |row| {
            let (action, since, actor, reason): (String, _, _, _) = row.try_into()?;
            let scope = if action == ALL { HoldScope::All } else { HoldScope::Action(action) };
            Ok(Hold { scope, since, actor, reason })
        })
    }

    /// Tells each pending delivery the hold that it waits behind.
    pub(super) fn with_holds(&self, mut deliveries: Vec<Delivery>) -> Result<Vec<Delivery>> {
        let holds = self.holds()?;
        for delivery in &mut deliveries {
            if delivery.state == DeliveryState::Pending {
                delivery.hold = Hold::covering(&holds, &delivery.action).cloned();
            }
        }
        Ok(deliveries)
    }

    pub fn count_pending(&self, action: &str) -> Result<u64> {
        self.count(formatcp!("SELECT count(*) FROM {PENDING_OF_ACTION}"), [action])
    }

    /// Sums up an action's pending deliveries, if it has any.
    pub fn held_deliveries(&self, action: &str) -> Result<Option<HeldDeliveries>> {
        const SQL: &str = formatcp!(
            "SELECT count(*), min(created), sum({OF_CANCELLED_RUN}), sum({OF_ENDED_CLOCK})
             FROM {PENDING_OF_ACTION} GROUP BY action"
        );
        self.first(SQL, [action], |row| {
            let count = |column| row.get(column).map(i64::unsigned_abs);
            Ok(HeldDeliveries {
                action: action.to_owned(),
                deliveries: count(0)?,
                oldest: row.get(1)?,
                of_cancelled_runs: count(2)?,
                of_ended_clocks: count(3)?,
            })
        })
    }

    pub fn pending_of_cancelled_runs(&self, action: &str) -> Result<Vec<DeliveryId>> {
        let sql = formatcp!("SELECT id FROM {PENDING_OF_ACTION} AND {OF_CANCELLED_RUN}");
        self.column(sql, [action])
    }

    pub fn pending_of_ended_clocks(&self, action: &str) -> Result<Vec<DeliveryId>> {
        self.column(formatcp!("SELECT id FROM {PENDING_OF_ACTION} AND {OF_ENDED_CLOCK}"), [action])
    }

    /// Tells whether a delivery is still pending, and its run still cancelled or its clock ended.
    pub fn is_pending_and_outlived(&self, id: DeliveryId) -> Result<bool> {
        const SQL: &str = formatcp!(
            "SELECT 1 FROM deliveries
             WHERE id = ? AND state = {PENDING} AND ({OF_CANCELLED_RUN} OR {OF_ENDED_CLOCK})"
        );
        self.exists(SQL, [id])
    }
}

impl Tx<'_> {
    pub fn insert_hold(&mut self, hold: &Hold) -> Result<()> {
        let action = hold.scope.action().unwrap_or(ALL);
        let values = params![action, hold.since, hold.actor, hold.reason];
        self.update(1, "INSERT INTO holds VALUES (?, ?, ?, ?)", values)
    }

    pub fn delete_hold(&mut self, hold: &Hold) -> Result<()> {
        self.is_urgent = true;
        self.update(1, "DELETE FROM holds WHERE action = ?", [hold.scope.action().unwrap_or(ALL)])
    }
}
