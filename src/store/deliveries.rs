//! The outbox.

use const_format::formatcp;
use rusqlite::{Row, params};

use super::codes::{Code, FAILED, PENDING};
use super::filters::Where;
use super::tx::{array, from_json, sql_limit, to_json};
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
    let state = DeliveryState::from_code(row.get(1)?)?;
    Ok(Delivery {
        id: row.get(0)?,
        state,
        action: row.get(2)?,
        next_attempt: Some(Timestamp::from_millis(row.get(3)?))
            .filter(|_| state == DeliveryState::Pending),
        timer: row.get(4)?,
        run: row.get(5)?,
        created: Timestamp::from_millis(row.get(6)?),
        delivery: row.get(7)?,
        // They are only a log, and no reason to hold back the delivery.
        attempts: from_json(row, 8).unwrap_or_default(),
        failures: row.get(9)?,
    })
}

impl View<'_> {
    pub fn find_delivery(&self, id: DeliveryId) -> Result<Option<Delivery>> {
        self.first(formatcp!("SELECT {SOURCE} WHERE id = ?"), [id], read)
    }

    pub fn delivery(&self, id: DeliveryId) -> Result<Delivery> {
        self.find_delivery(id)?.ok_or_else(|| {
            Error::not_found(text!("There is no delivery {id}.", "Es gibt keine Zustellung {id}."))
        })
    }

    /// Oldest first.
    pub fn deliveries(
        &self,
        state: Option<DeliveryState>,
        page: &Page<DeliveryId>,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        // A literal, or SQLite would not use the partial indexes.
        let condition = Where::of(state.map(|state| format!("state = {}", state.code())));
        self.page_by_id(SOURCE, condition, false, page, limit, read)
    }

    pub fn count_deliveries(&self, state: DeliveryState) -> Result<u64> {
        self.count(&format!("SELECT count(*) FROM deliveries WHERE state = {}", state.code()), [])
    }

    pub fn deliveries_of_timer(&self, timer: TimerId, limit: usize) -> Result<Vec<Delivery>> {
        self.page_by_id(SOURCE, Where::equal("timer", timer), false, &Page::Last, limit, read)
    }

    pub fn deliveries_of_run(&self, run: RunId, limit: usize) -> Result<Vec<Delivery>> {
        self.page_by_id(SOURCE, Where::equal("run", run), false, &Page::Last, limit, read)
    }

    /// The actions that have pending deliveries: one index search for each.
    pub fn pending_actions(&self) -> Result<Vec<String>> {
        let mut actions: Vec<String> = Vec::new();
        let sql = formatcp!(
            "SELECT action FROM deliveries WHERE state = {PENDING} AND action > ? ORDER BY action LIMIT 1"
        );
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
            formatcp!(
                "SELECT id, next, token, CAST(message AS BLOB) FROM deliveries
                 WHERE state = {PENDING} AND action = ? AND id NOT IN rarray(?) ORDER BY next, id LIMIT ?"
            ),
            params![action, array(except.iter().copied()), sql_limit(limit)],
            |row| {
                Ok(Outgoing {
                    id: row.get(0)?,
                    next: Timestamp::from_millis(row.get(1)?),
                    token: row.get(2)?,
                    message: String::from_utf8_lossy(&row.get::<_, Vec<u8>>(3)?).into_owned(),
                })
            },
        )
    }

    /// Until when the action's receiver has asked to be left alone.
    pub fn action_waits_until(&self, action: &str) -> Result<Option<Timestamp>> {
        Ok(self
            .value("SELECT until FROM action_waits WHERE action = ?", [action])?
            .map(Timestamp::from_millis))
    }

    /// Whether a pending delivery was put off by a clock that showed a time after `now`.
    pub fn has_deliveries_scheduled_after(&self, now: Timestamp) -> Result<bool> {
        const SQL: &str = formatcp!(
            "SELECT 1 FROM deliveries WHERE state = {PENDING} AND scheduled > ?1
             UNION ALL SELECT 1 FROM action_waits WHERE scheduled > ?1"
        );
        self.exists(SQL, [now.as_millis()])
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
            formatcp!("INSERT INTO deliveries VALUES (NULL, {PENDING}, ?1, ?2, 0, ?3, ?4, ?2, ?5, '[]', ?6, ?2)"),
            params![action, self.now.as_millis(), timer, run, token, message],
        )?;
        self.is_urgent = true;
        Ok(())
    }

    /// `was` is the state that it was read in.
    pub fn save_delivery(&mut self, delivery: &Delivery, was: DeliveryState) -> Result<()> {
        let next = delivery.next_attempt.unwrap_or(self.now);
        let (id, failures, attempts) =
            (delivery.id, delivery.failures, to_json(&delivery.attempts)?);
        self.update(
            1,
            "UPDATE deliveries SET state = ?, next = ?, scheduled = ?, failures = ?, attempts = ?
             WHERE id = ? AND state = ?",
            params![
                delivery.state.code(),
                next.as_millis(),
                self.now.as_millis(),
                failures,
                attempts,
                id,
                was.code()
            ],
        )?;
        self.is_urgent |= delivery.state == DeliveryState::Pending;
        Ok(())
    }

    /// For a delivery whose row cannot be read: it is not sent again.
    pub fn give_up_delivery(&mut self, id: DeliveryId) -> Result<()> {
        const SQL: &str =
            formatcp!("UPDATE deliveries SET state = {FAILED} WHERE id = ? AND state = {PENDING}");
        self.execute(SQL, [id]).map(drop)
    }

    /// Sends nothing of this action before `until`.
    pub fn let_action_wait(&mut self, action: &str, until: Timestamp) -> Result<()> {
        let sql = "INSERT INTO action_waits VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET until = max(until, ?2), scheduled = ?3";
        self.execute(sql, params![action, until.as_millis(), self.now.as_millis()]).map(drop)
    }

    pub fn end_action_wait(&mut self, action: &str) -> Result<()> {
        self.execute("DELETE FROM action_waits WHERE action = ?", [action]).map(drop)
    }

    /// Makes the deliveries due that were put off by a clock which has since been set back.
    pub fn bring_deliveries_forward(&mut self) -> Result<()> {
        const SQL: &str = formatcp!(
            "UPDATE deliveries SET next = ?1, scheduled = ?1 WHERE state = {PENDING} AND scheduled > ?1"
        );
        self.execute(SQL, [self.now.as_millis()])?;
        self.execute("DELETE FROM action_waits WHERE scheduled > ?", [self.now.as_millis()])
            .map(drop)
    }
}
