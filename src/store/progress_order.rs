//! Sorts timers by the working time that they have left, or by the share that they have used.

use std::collections::HashMap;

use super::View;
use super::codes::WAITING;
use super::condition::Where;
use super::ranking::{Ranking, Walk};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::{Cursor, Fields, OrderKey, Progress, TimerId, billionths};

/// The last column is NULL for a timer that does not simply count from its start to its due time.
const COLUMNS: &str = const_format::formatcp!(
    "id, started, due, iif(state = {WAITING} AND (details IS NULL
        OR NOT (instr(details, 'pauses') OR instr(details, 'carried'))), plan, NULL)"
);
/// A calendar answers several times faster while it is in the processor's cache, so this many
/// timers are gathered by their plan.
const GATHERED: usize = 100_000;

/// A timer's id, its start and its due time.
type Simple = (TimerId, Timestamp, Timestamp);

impl View<'_> {
    /// Reading a timer whole takes several times as long as its calendar does, so most are not.
    pub(super) fn timers_by_progress(&self, condition: &Where, walk: Walk) -> Result<Vec<TimerId>> {
        let mut ranking = Ranking::new(walk);
        let mut by_plan: HashMap<i64, Vec<Simple>> = HashMap::new();
        let mut count = 0;
        let sql = format!("SELECT {COLUMNS} FROM timers WHERE {condition}");
        self.each(&sql, condition.params(), |row| {
            let (id, started, due, plan): (_, _, _, Option<i64>) = row.try_into()?;
            match plan {
                Some(plan) => by_plan.entry(plan).or_default().push((id, started, due)),
                None => self.rank_whole_timer(id, &mut ranking)?,
            }
            count += 1;
            if count % GATHERED == 0 {
                self.rank_simple_timers(&mut by_plan, &mut ranking)?;
            }
            Ok(true)
        })?;
        self.rank_simple_timers(&mut by_plan, &mut ranking)?;
        Ok(ranking.into_ids())
    }

    fn rank_whole_timer(&self, id: TimerId, ranking: &mut Ranking) -> Result<()> {
        let order = ranking.walk().order;
        ranking.offer(order.timer_cursor(&self.timer(id)?.timer, &Fields::default()));
        Ok(())
    }

    fn rank_simple_timers(
        &self,
        by_plan: &mut HashMap<i64, Vec<Simple>>,
        ranking: &mut Ranking,
    ) -> Result<()> {
        let order = ranking.walk().order;
        for (plan, timers) in by_plan {
            let Ok(plan) = self.plan(*plan) else {
                timers.drain(..).try_for_each(|(id, ..)| self.rank_whole_timer(id, ranking))?;
                continue;
            };
            let calendar = &plan.setup.calendar;
            for (id, started, due) in timers.drain(..) {
                let until = order.as_of.max(started).min(due);
                let left = calendar.between(until, due);
                let major = if order.key == OrderKey::Left {
                    left.as_millis()
                } else {
                    let counted = calendar.between(started, until).max(Duration::ZERO);
                    billionths(Progress { counted, left, off_hours: false }.fraction())
                };
                ranking.offer(Cursor::at(major, 0, id));
            }
        }
        Ok(())
    }
}
