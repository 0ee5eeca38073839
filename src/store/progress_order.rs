//! Sorts timers by the working time that they have left, or by the share that they have used.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::View;
use super::codes::WAITING;
use super::condition::Where;
use super::fields::Table;
use super::ranking::Walk;
use crate::Result;
use crate::clock::Duration;
use crate::model::{Cursor, Fields, OrderKey, Progress, Setup, TimerId, billionths};

/// The last column is NULL for a timer that does not simply count from its start to its due time.
const COLUMNS: &str = const_format::formatcp!(
    "id, started, due, iif(state = {WAITING} AND (details IS NULL
        OR NOT (instr(details, 'pauses') OR instr(details, 'carried'))), plan, NULL)"
);

impl View<'_> {
    /// Reading a timer whole takes several times as long as its calendar does, so most are not.
    pub(super) fn timers_by_progress(&self, condition: &Where, walk: Walk) -> Result<Vec<TimerId>> {
        let mut setups: HashMap<i64, Option<Arc<Setup>>> = HashMap::new();
        let order = walk.order;
        self.ranked(Table::Timers, COLUMNS, condition, walk, |row| {
            let (id, started, due, plan): (TimerId, _, _, Option<i64>) = row.try_into()?;
            let setup = match plan.map(|plan| setups.entry(plan)) {
                Some(Entry::Occupied(known)) => known.into_mut().as_ref(),
                Some(Entry::Vacant(new)) => {
                    let setup = self.plan(*new.key()).ok().map(|plan| plan.setup.clone());
                    new.insert(setup).as_ref()
                }
                None => None,
            };
            let Some(setup) = setup else {
                return Ok(order.timer_cursor(&self.timer(id)?.timer, &Fields::default()));
            };
            let until = order.as_of.max(started).min(due);
            let left = setup.calendar.between(until, due);
            if order.key == OrderKey::Left {
                return Ok(Cursor::at(left.as_millis(), 0, id));
            }
            let counted = setup.calendar.between(started, until).max(Duration::ZERO);
            let progress = Progress { counted, left, off_hours: false };
            Ok(Cursor::at(billionths(progress.fraction()), 0, id))
        })
    }
}
