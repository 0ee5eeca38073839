//! One transaction of the engine.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use super::calls::ScriptCalls;
use super::in_force::ConfigInForce;
use super::simulated::Simulated;
use crate::model::{Catalog, Fields, SlaClock};
use crate::sla::Definition;
use crate::store::{StoredRecord, Task, Tx};
use crate::{ErrorKind, Result};

/// After this long a transaction leaves the rest for the next, so that other writers get a turn.
const TIME_LIMIT: Duration = Duration::from_millis(25);

/// A write transaction, with the config and the answers of scripts that it works with.
pub struct Work<'w, 't> {
    pub tx: &'w mut Tx<'t>,
    /// The store's config in force.
    pub catalog: &'w Catalog,
    /// The version of that config, if the store has one.
    pub(super) config: Option<i64>,
    pub(super) in_force: &'w ConfigInForce,
    pub(super) calls: ScriptCalls<'w>,
    pub(super) isolation: Isolation,
    pub(super) began: Instant,
    pub(super) queued: Option<QueuedFields>,
    pub(super) simulated: Option<&'w Simulated>,
}

/// A record's fields with its queued changes up to `last_change`.
pub struct QueuedFields {
    pub key: String,
    pub version: i64,
    pub last_change: i64,
    pub fields: Fields,
}

/// How a part that fails is undone. Savepoints are costly, and nearly every failure comes before
/// the first write, so a transaction is tried without them first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    /// The first try, which sets no savepoints.
    Optimistic,
    /// A part has failed after writing. The transaction must be done again with savepoints.
    NeedsRetry,
    /// The second try, in which each part has a savepoint.
    Savepoints,
}

impl Work<'_, '_> {
    /// Does one of several things that succeed or fail each by itself. The inner error is that of
    /// `part`, and nothing of it is left. The outer one ends the transaction.
    pub fn part<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<Result<T>> {
        let savepoint = if self.has_savepoints() { Some(self.tx.savepoint()?) } else { None };
        let written = self.tx.written();
        let result = catch_unwind(AssertUnwindSafe(|| part(self)));
        match (result.unwrap_or_else(|_| Err(Tx::panicked())), savepoint) {
            (Ok(value), None) => Ok(Ok(value)),
            (Ok(value), Some(savepoint)) => {
                self.tx.release(savepoint)?;
                Ok(Ok(value))
            }
            (Err(error), _) if error.kind == ErrorKind::Unavailable => Err(error),
            (Err(error), Some(savepoint)) => {
                self.queued = None;
                self.tx.roll_back(savepoint)?;
                Ok(Err(error))
            }
            (Err(error), None) if self.tx.written() == written => Ok(Err(error)),
            (Err(error), None) => {
                self.isolation = Isolation::NeedsRetry;
                Err(error)
            }
        }
    }

    /// Gives an SLA as today's config has it, if it does.
    pub(super) fn sla_today(&self, name: &str) -> Option<Definition> {
        self.in_force.sla_today(name)
    }

    /// Gives an SLA as the clock keeps it.
    pub(super) fn sla_of(&self, clock: &SlaClock) -> Result<Definition> {
        self.in_force.sla_of(self.tx, clock)
    }

    /// Whether this or an earlier transaction has left work on the record.
    pub(super) fn is_behind(&self, record: &StoredRecord) -> bool {
        record.is_in_backlog || self.tx.has_task(&Task::Record(record.key.clone()))
    }

    pub(super) fn has_savepoints(&self) -> bool {
        self.isolation == Isolation::Savepoints
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        // A simulation has no other writers, and the order of its events must not depend on speed.
        if let Some(simulated) = self.simulated {
            let (_, next_event) = self.tx.written();
            return simulated.limit_at(next_event.map_or(0, |next| next - 1)).is_some();
        }
        self.began.elapsed() > TIME_LIMIT
    }
}
