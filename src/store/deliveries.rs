//! The outbox: the deliveries of actions, from being queued until they end.

use const_format::formatcp;
use rusqlite::{Row, params};

use super::codes::{Code, FAILED, PENDING};
use super::columns::{columns, sql_count};
use super::condition::Where;
use super::tx::{array, from_json, to_json};
use super::{Tx, View};
use crate::clock::Timestamp;
use crate::model::{Delivery, DeliveryId, DeliveryState, Page, RunId, TimerId};
use crate::{Error, Result, text};

columns!(ID, STATE, ACTION, NEXT, TIMER, RUN, CREATED, TOKEN, ATTEMPTS, FAILURES);
const SOURCE: &str = formatcp!("{} FROM deliveries", column::LIST);

/// A pending delivery, as an attempt needs it.
#[derive(Debug)]
pub struct Outgoing {
    pub id: DeliveryId,
    pub next: Timestamp,
    pub token: String,
    pub message: String,
}

fn read(row: &Row) -> Result<Delivery> {
    let state = DeliveryState::from_code(row.get(column::STATE)?)?;
    let next = row.get(column::NEXT)?;
    Ok(Delivery {
        id: row.get(column::ID)?,
        state,
        action: row.get(column::ACTION)?,
        next_attempt: if state == DeliveryState::Pending { Some(next) } else { None },
        timer: row.get(column::TIMER)?,
        run: row.get(column::RUN)?,
        created: row.get(column::CREATED)?,
        delivery: row.get(column::TOKEN)?,
        // They are only a log, and no reason to hold back the delivery.
        attempts: from_json(row, column::ATTEMPTS).unwrap_or_default(),
        failures: row.get(column::FAILURES)?,
        hold: None,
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

    /// Gives one page of deliveries, oldest first.
    pub fn deliveries(
        &self,
        state: Option<DeliveryState>,
        page: &Page<DeliveryId>,
        limit: usize,
    ) -> Result<Vec<Delivery>> {
        // The state is written into the SQL, or SQLite would not use the partial indexes.
        let condition = Where::of(state.map(|state| format!("state = {}", state.code())));
        self.with_holds(self.page_by_id(SOURCE, condition, false, page, limit, read)?)
    }

    /// Lists the ids of the deliveries in `state`, or of all, in rising order.
    pub fn delivery_ids(&self, state: Option<DeliveryState>) -> Result<Vec<DeliveryId>> {
        let condition = Where::of(state.map(|state| format!("state = {}", state.code())));
        self.column(&format!("SELECT id FROM deliveries WHERE {condition} ORDER BY id"), [])
    }

    pub fn count_deliveries(&self, state: DeliveryState) -> Result<u64> {
        self.count(&format!("SELECT count(*) FROM deliveries WHERE state = {}", state.code()), [])
    }

    pub fn deliveries_of_timer(&self, timer: TimerId, limit: usize) -> Result<Vec<Delivery>> {
        let condition = Where::equal("timer", timer);
        self.with_holds(self.page_by_id(SOURCE, condition, false, &Page::Last, limit, read)?)
    }

    pub fn deliveries_of_run(&self, run: RunId, limit: usize) -> Result<Vec<Delivery>> {
        let condition = Where::equal("run", run);
        self.with_holds(self.page_by_id(SOURCE, condition, false, &Page::Last, limit, read)?)
    }

    /// Lists the actions that have pending deliveries, with one index search for each.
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

    /// Lists an action's pending deliveries in the order of their next attempt, due or not.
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
            params![action, array(except.iter().copied()), sql_count(limit)],
            |row| {
                let (id, next, token, message): (_, _, _, Vec<u8>) = row.try_into()?;
                let message = String::from_utf8_lossy(&message).into_owned();
                Ok(Outgoing { id, next, token, message })
            },
        )
    }

    /// Tells until when the action's receiver has asked to be left alone.
    pub fn action_waits_until(&self, action: &str) -> Result<Option<Timestamp>> {
        self.value("SELECT until FROM action_waits WHERE action = ?", [action])
    }

    /// Whether a pending delivery was put off by a clock that showed a time after `now`.
    pub fn has_deliveries_scheduled_after(&self, now: Timestamp) -> Result<bool> {
        const SQL: &str = formatcp!(
            "SELECT 1 FROM deliveries WHERE state = {PENDING} AND scheduled > ?1
             UNION ALL SELECT 1 FROM action_waits WHERE scheduled > ?1"
        );
        self.exists(SQL, [now])
    }
}

impl Tx<'_> {
    /// Adds a delivery that is due at once.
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
            params![action, self.now, timer, run, token, message],
        )?;
        self.is_urgent = true;
        Ok(())
    }

    /// Saves a delivery. It fails unless the row is still in `was`, the state that it was read in.
    pub fn save_delivery(&mut self, delivery: &Delivery, was: DeliveryState) -> Result<()> {
        let next = delivery.next_attempt.unwrap_or(self.now);
        let attempts = to_json(&delivery.attempts)?;
        self.update(
            1,
            "UPDATE deliveries SET state = ?, next = ?, scheduled = ?, failures = ?, attempts = ?
             WHERE id = ? AND state = ?",
            params![
                delivery.state.code(),
                next,
                self.now,
                delivery.failures,
                attempts,
                delivery.id,
                was.code()
            ],
        )?;
        self.is_urgent |= delivery.state == DeliveryState::Pending;
        Ok(())
    }

    /// Marks a delivery as failed whose row cannot be read, so that it is not sent again.
    pub fn give_up_delivery(&mut self, id: DeliveryId) -> Result<()> {
        const SQL: &str =
            formatcp!("UPDATE deliveries SET state = {FAILED} WHERE id = ? AND state = {PENDING}");
        self.execute(SQL, [id]).map(drop)
    }

    /// Holds back every delivery of this action until `until`.
    pub fn let_action_wait(&mut self, action: &str, until: Timestamp) -> Result<()> {
        let sql = "INSERT INTO action_waits VALUES (?1, ?2, ?3)
                   ON CONFLICT DO UPDATE SET until = max(until, ?2), scheduled = ?3";
        self.execute(sql, params![action, until, self.now]).map(drop)
    }

    pub fn end_action_wait(&mut self, action: &str) -> Result<()> {
        self.execute("DELETE FROM action_waits WHERE action = ?", [action]).map(drop)
    }

    /// Makes the deliveries due that were put off by a clock which has since been set back.
    pub fn bring_deliveries_forward(&mut self) -> Result<()> {
        const SQL: &str = formatcp!(
            "UPDATE deliveries SET next = ?1, scheduled = ?1 WHERE state = {PENDING} AND scheduled > ?1"
        );
        self.execute(SQL, [self.now])?;
        self.execute("DELETE FROM action_waits WHERE scheduled > ?", [self.now]).map(drop)
    }
}
