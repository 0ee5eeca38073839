//! The outbox.

use rusqlite::{Row, params};

use super::conditions::Condition;
use super::tx::{array, from_json, sql_limit, to_json, variant};
use super::{Tx, View};
use crate::clock::Timestamp;
use crate::model::{Delivery, DeliveryId, DeliveryState, Page, RunId, TimerId};
use crate::{Error, Result, text};

const SOURCE: &str =
    "id, state, action, next, timer, run, created, token, attempts, failures FROM deliveries";

/// A pending delivery, as an attempt needs it.
#[derive(Debug)]
pub struct Outgoing {
    pub id: DeliveryId,
    pub next: Timestamp,
    pub token: String,
    pub message: String,
}

fn read(row: &Row) -> Result<Delivery> {
    let state = variant(DeliveryState::ALL, row.get(1)?)?;
    Ok(Delivery {
        id: row.get(0)?,
        state,
        action: row.get(2)?,
        next_attempt: Some(Timestamp(row.get(3)?)).filter(|_| state == DeliveryState::Pending),
        timer: row.get(4)?,
        run: row.get(5)?,
        created: Timestamp(row.get(6)?),
        delivery: row.get(7)?,
        attempts: from_json(row, 8)?,
        failures: row.get(9)?,
    })
}

impl View<'_> {
    pub fn delivery(&self, id: DeliveryId) -> Result<Delivery> {
        let missing = || {
            Error::not_found(text!("There is no delivery {id}.", "Es gibt keine Zustellung {id}."))
        };
        self.first(&format!("SELECT {SOURCE} WHERE id = ?"), [id], read)?.ok_or_else(missing)
    }

    /// Oldest first.
    pub fn deliveries(
        &self,
        state: Option<DeliveryState>,
        page: &Page<DeliveryId>,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        // A literal, or SQLite would not use the partial indexes.
        let condition = Condition::of(state.map(|state| format!("state = {}", state as i64)));
        self.page_by_id(SOURCE, condition, false, page, limit, read)
    }

    pub fn count_deliveries(&self, state: DeliveryState) -> Result<u64> {
        self.count(&format!("SELECT count(*) FROM deliveries WHERE state = {}", state as i64), [])
    }

    pub fn deliveries_of_timer(&self, timer: TimerId, limit: usize) -> Result<Vec<Delivery>> {
        self.page_by_id(SOURCE, Condition::equal("timer", timer), false, &Page::Last, limit, read)
    }

    pub fn deliveries_of_run(&self, run: RunId, limit: usize) -> Result<Vec<Delivery>> {
        self.page_by_id(SOURCE, Condition::equal("run", run), false, &Page::Last, limit, read)
    }

    /// The actions that have pending deliveries: one index search for each.
    pub fn pending_actions(&self) -> Result<Vec<String>> {
        let mut actions: Vec<String> = Vec::new();
        let sql =
            "SELECT action FROM deliveries WHERE state = 0 AND action > ? ORDER BY action LIMIT 1";
        while let Some(action) = self.value(sql, [actions.last().map_or("", String::as_str)])? {
            actions.push(action);
        }
        Ok(actions)
    }

    /// An action's pending deliveries in the order of their next attempt, due or not.
    pub fn outgoing(
        &self,
        action: &str,
        except: &[DeliveryId],
        limit: usize,
    ) -> Result<Vec<Outgoing>> {
        self.all(
            "SELECT id, next, token, message FROM deliveries
             WHERE state = 0 AND action = ? AND id NOT IN rarray(?) ORDER BY next, id LIMIT ?",
            params![action, array(except.iter().copied()), sql_limit(limit)],
            |row| {
                Ok(Outgoing {
                    id: row.get(0)?,
                    next: Timestamp(row.get(1)?),
                    token: row.get(2)?,
                    message: row.get(3)?,
                })
            },
        )
    }
}

impl Tx<'_> {
    pub fn enqueue(
        &mut self,
        action: &str,
        token: &str,
        message: &str,
        timer: Option<TimerId>,
        run: Option<RunId>,
    ) -> Result<()> {
        self.execute(
            "INSERT INTO deliveries VALUES (NULL, 0, ?1, ?2, 0, ?3, ?4, ?2, ?5, '[]', ?6)",
            params![action, self.now.0, timer, run, token, message],
        )?;
        self.is_urgent = true;
        Ok(())
    }

    pub fn save_delivery(&mut self, delivery: &Delivery) -> Result<()> {
        let next = delivery.next_attempt.unwrap_or(self.now);
        self.execute(
            "UPDATE deliveries SET state = ?, next = ?, failures = ?, attempts = ? WHERE id = ?",
            params![
                delivery.state as i64,
                next.0,
                delivery.failures,
                to_json(&delivery.attempts)?,
                delivery.id
            ],
        )?;
        self.is_urgent |= delivery.state == DeliveryState::Pending;
        Ok(())
    }
}
