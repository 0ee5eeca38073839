//! Sorts timers by the working time that they have left, or by the share that they have used.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::View;
use super::codes::WAITING;
use super::condition::Where;
use super::ranking::{Ranking, Walk};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Cursor, Fields, OrderKey, Progress, Setup, TimerId, billionths};

/// The last column is NULL for a timer that does not simply count from its start to its due time.
const COLUMNS: &str = const_format::formatcp!(
    "id, started, due, iif(state = {WAITING} AND (details IS NULL
        OR NOT (instr(details, 'pauses') OR instr(details, 'carried'))), plan, NULL)"
);
/// A calendar answers several times faster while it is in the processor's cache, so this many
/// timers are gathered by their setup.
const GATHERED: usize = 100_000;

/// Timers that count on one calendar, each with its id, its start and its due time.
struct Group {
    setup: Arc<Setup>,
    timers: Vec<(TimerId, Timestamp, Timestamp)>,
}

/// The groups, by the ids of their plans and setups. Those are hashes already.
#[derive(Default)]
struct Groups {
    all: Vec<Group>,
    by_plan: FxHashMap<i64, usize>,
    by_setup: FxHashMap<i64, usize>,
}

impl Groups {
    /// Gives None if the plan cannot be read. There may be thousands, so none is parsed.
    fn of_plan(&mut self, view: &View, plan: i64) -> Option<&mut Group> {
        if let Some(index) = self.by_plan.get(&plan) {
            return self.all.get_mut(*index);
        }
        let id = view.value("SELECT setup FROM plans WHERE id = ?", [plan]).ok()??;
        if !self.by_setup.contains_key(&id) {
            self.all.push(Group { setup: view.setup(id).ok()?, timers: Vec::new() });
            self.by_setup.insert(id, self.all.len() - 1);
        }
        self.by_plan.insert(plan, self.by_setup[&id]);
        self.all.get_mut(self.by_setup[&id])
    }

    fn empty_into(&mut self, ranking: &mut Ranking) {
        let order = ranking.walk().order;
        for Group { setup, timers } in &mut self.all {
            for (id, started, due) in timers.drain(..) {
                let until = order.as_of.max(started).min(due);
                let left = setup.calendar.between(until, due);
                let major = if order.key == OrderKey::Left {
                    left.as_millis()
                } else {
                    let counted = setup.calendar.between(started, until).max(Duration::ZERO);
                    billionths(Progress { counted, left, off_hours: false }.fraction())
                };
                ranking.offer(Cursor::at(major, 0, id));
            }
        }
    }
}

impl View<'_> {
    /// Reading a timer whole takes several times as long as its calendar does, so most are not.
    pub(super) fn timers_by_progress(&self, condition: &Where, walk: Walk) -> Result<Vec<TimerId>> {
        let mut ranking = Ranking::new(walk);
        let mut groups = Groups::default();
        let mut count = 0;
        let sql = format!("SELECT {COLUMNS} FROM timers WHERE {condition}");
        self.each(&sql, condition.params(), |row| {
            let (id, started, due, plan): (_, _, _, Option<i64>) = row.try_into()?;
            if let Some(group) = plan.and_then(|plan| groups.of_plan(self, plan)) {
                group.timers.push((id, started, due));
            } else {
                ranking.offer(walk.order.timer_cursor(&self.timer(id)?.timer, &Fields::default()));
            }
            count += 1;
            if count % GATHERED == 0 {
                groups.empty_into(&mut ranking);
            }
            Ok(true)
        })?;
        groups.empty_into(&mut ranking);
        Ok(ranking.into_ids())
    }
}
