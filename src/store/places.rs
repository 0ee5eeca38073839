//! Finds the places of timers in an order by start, by work left or by progress.
//!
//! Reading a timer whole takes several times as long as its calendar does, so most are not.

use std::sync::Arc;

use rusqlite::Row;
use rustc_hash::FxHashMap;

use super::View;
use super::codes::{FINISHED, WAITING};
use super::condition::Where;
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Cursor, Fields, NO_DUE, Order, OrderKey, Progress, Setup, TimerId, billionths};

/// The fourth column is NULL for a timer that does not simply count from its start.
const COLUMNS: &str = const_format::formatcp!(
    "id, started, due,
     iif((state = {WAITING} OR state >= {FINISHED}) AND (details IS NULL
         OR NOT (instr(details, 'pauses') OR instr(details, 'carried'))), plan, NULL),
     iif(state >= {FINISHED}, since, NULL)"
);
/// A calendar answers several times faster while it is in the processor's cache, so this many
/// timers are gathered by their setup.
const GATHERED: usize = 100_000;

/// A timer that has counted from `started` to `until`.
struct Simple {
    id: TimerId,
    started: Timestamp,
    until: Timestamp,
    due: Timestamp,
}

/// Timers that count on one calendar.
struct Group {
    setup: Arc<Setup>,
    timers: Vec<Simple>,
}

pub struct Places<'a> {
    view: View<'a>,
    order: &'a Order,
    groups: Vec<Group>,
    /// These two give an index into `groups`. Their keys are hashes already.
    by_plan: FxHashMap<i64, usize>,
    by_setup: FxHashMap<i64, usize>,
}

impl<'a> Places<'a> {
    pub fn new(view: View<'a>, order: &'a Order) -> Self {
        let (by_plan, by_setup) = Default::default();
        Self { view, order, groups: Vec::new(), by_plan, by_setup }
    }

    /// Visits the place of each timer in `source` that meets `condition`, in any order.
    pub fn each(
        &mut self,
        source: &str,
        condition: &Where,
        mut visit: impl FnMut(Cursor),
    ) -> Result<()> {
        let (view, is_by_start) = (self.view, self.order.key == OrderKey::Started);
        let columns = if is_by_start { "id, started" } else { COLUMNS };
        let sql = format!("SELECT {columns} FROM {source} WHERE {condition}");
        let mut count = 0;
        view.each(&sql, condition.params(), |row| {
            if is_by_start {
                visit(Cursor::at(row.get(1)?, 0, row.get(0)?));
            } else if !self.gather(row)? {
                let timer = view.timer(row.get(0)?)?;
                visit(self.order.timer_cursor(&timer.timer, &Fields::default()));
            }
            count += 1;
            if count % GATHERED == 0 {
                self.empty_groups(&mut visit);
            }
            Ok(true)
        })?;
        self.empty_groups(&mut visit);
        Ok(())
    }

    /// Gives false if the timer has to be read whole.
    fn gather(&mut self, row: &Row) -> Result<bool> {
        let (id, started, due, plan, ended): (_, _, _, Option<i64>, Option<Timestamp>) =
            row.try_into()?;
        let group = plan.filter(|_| due != NO_DUE).and_then(|plan| self.group_of(plan));
        let Some(group) = group else { return Ok(false) };
        let until = ended.unwrap_or(self.order.as_of).max(started).min(due);
        self.groups[group].timers.push(Simple { id, started, until, due });
        Ok(true)
    }

    /// Gives None if the plan's setup cannot be read. There may be thousands of plans, so none is parsed.
    fn group_of(&mut self, plan: i64) -> Option<usize> {
        if let Some(group) = self.by_plan.get(&plan) {
            return Some(*group);
        }
        let id = self.view.value("SELECT setup FROM plans WHERE id = ?", [plan]).ok()??;
        if !self.by_setup.contains_key(&id) {
            self.groups.push(Group { setup: self.view.setup(id).ok()?, timers: Vec::new() });
            self.by_setup.insert(id, self.groups.len() - 1);
        }
        self.by_plan.insert(plan, self.by_setup[&id]);
        Some(self.by_setup[&id])
    }

    fn empty_groups(&mut self, visit: &mut impl FnMut(Cursor)) {
        for Group { setup, timers } in &mut self.groups {
            for Simple { id, started, until, due } in timers.drain(..) {
                let left = setup.calendar.between(until, due);
                let major = if self.order.key == OrderKey::Left {
                    left.as_millis()
                } else {
                    let counted = setup.calendar.between(started, until).max(Duration::ZERO);
                    billionths(Progress { counted, left, off_hours: false }.fraction())
                };
                visit(Cursor::at(major, 0, id));
            }
        }
    }
}
