//! Sorts timers by their due time, their start, their work left or their progress.
//!
//! Reading a timer whole takes several times as long as its calendar does, so most are not. While
//! one thread reads rows, another asks the calendars.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::{mem, panic, thread};

use rusqlite::Row;
use rustc_hash::FxHashMap;

use super::View;
use super::codes::{FINISHED, WAITING};
use super::condition::Where;
use super::ranking::{Ranking, Walk};
use crate::clock::{Duration, Timestamp};
use crate::model::{Cursor, Fields, NO_DUE, OrderKey, Progress, Setup, TimerId, billionths};
use crate::{Error, Result};

/// Each column that is read adds a tenth to the time, so the first has both the id and the state.
/// The plan is NULL for a timer that has not simply counted from its start, or is damaged.
const COLUMNS: &str = "id * 8 + state, started, due, since,
    iif(details IS NULL OR (json_valid(details) AND NOT (instr(details, 'pauses') OR instr(details, 'carried'))),
        plan, NULL)";
/// A calendar answers several times faster while it is in the processor's cache, so this many
/// timers are gathered and taken by their setup.
const GATHERED: usize = 30_000;

/// A timer that has counted from `started` to `until`.
struct Simple {
    id: TimerId,
    /// An index into [`Batch::setups`].
    setup: usize,
    started: Timestamp,
    until: Timestamp,
    due: Timestamp,
}

struct Batch {
    setups: Vec<Arc<Setup>>,
    timers: Vec<Simple>,
}

/// It keeps what it has learnt about plans from one query to the next.
pub struct Places<'a> {
    view: View<'a>,
    setups: Vec<Arc<Setup>>,
    /// These two give an index into `setups`. Their keys are hashes already.
    by_plan: FxHashMap<i64, usize>,
    by_setup: FxHashMap<i64, usize>,
}

impl<'a> Places<'a> {
    pub fn new(view: View<'a>) -> Self {
        Self {
            view,
            setups: Vec::new(),
            by_plan: FxHashMap::default(),
            by_setup: FxHashMap::default(),
        }
    }

    /// Gives the places of a walk over the timers in `source` that meet `condition`.
    pub fn of(&mut self, source: &str, condition: &Where, walk: Walk) -> Result<Vec<Cursor>> {
        let sql = |columns| format!("SELECT {columns} FROM {source} WHERE {condition}");
        let mut ranking = Ranking::new(walk);
        match walk.order.key {
            OrderKey::Due => self.view.each(&sql("id, state, due"), condition.params(), |row| {
                ranking.offer(Cursor::at(row.get(1)?, row.get(2)?, row.get(0)?));
                Ok(true)
            })?,
            OrderKey::Started => {
                self.view.each(&sql("id, started"), condition.params(), |row| {
                    ranking.offer(Cursor::at(row.get(1)?, 0, row.get(0)?));
                    Ok(true)
                })?
            }
            _ => return self.by_calendars(&sql(COLUMNS), condition, walk),
        };
        Ok(ranking.into_cursors())
    }

    fn by_calendars(&mut self, sql: &str, condition: &Where, walk: Walk) -> Result<Vec<Cursor>> {
        let (view, mut ranking) = (self.view, Ranking::new(walk));
        thread::scope(|threads| {
            let (sender, batches) = sync_channel(1);
            let helper = thread::Builder::new().name("calendars".into());
            let helper = helper
                .spawn_scoped(threads, move || rank(&batches, walk))
                .map_err(Error::of_system)?;
            let mut timers = Vec::new();
            view.each(sql, condition.params(), |row| {
                let id_and_state: i64 = row.get(0)?;
                let (id, state) = (id_and_state / 8, id_and_state % 8);
                match self.read_simple(row, id, state, walk.order.as_of)? {
                    Some(timer) => timers.push(timer),
                    None => ranking
                        .offer(walk.order.timer_cursor(&view.timer(id)?.timer, &Fields::default())),
                }
                if timers.len() < GATHERED {
                    return Ok(true);
                }
                let timers = mem::replace(&mut timers, Vec::with_capacity(GATHERED));
                Ok(sender.send(Batch { setups: self.setups.clone(), timers }).is_ok())
            })?;
            // Sending fails only if the helper has panicked, which joining it tells.
            let _ = sender.send(Batch { setups: self.setups.clone(), timers });
            drop(sender);
            for place in helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)) {
                ranking.offer(place);
            }
            Ok(ranking.into_cursors())
        })
    }

    /// Gives None if the timer has to be read whole.
    fn read_simple(
        &mut self,
        row: &Row,
        id: TimerId,
        state: i64,
        now: Timestamp,
    ) -> Result<Option<Simple>> {
        let stopped: Timestamp = match state {
            WAITING => now,
            FINISHED.. => row.get(3)?,
            _ => return Ok(None),
        };
        let (started, due, plan): (_, _, Option<i64>) = (row.get(1)?, row.get(2)?, row.get(4)?);
        let setup = plan.filter(|_| due != NO_DUE).and_then(|plan| self.setup_of(plan));
        Ok(setup.map(|setup| Simple {
            id,
            setup,
            started,
            until: stopped.max(started).min(due),
            due,
        }))
    }

    /// Gives None if the plan is damaged. There may be thousands, so none is read whole.
    fn setup_of(&mut self, plan: i64) -> Option<usize> {
        if let Some(index) = self.by_plan.get(&plan) {
            return Some(*index);
        }
        let id = self
            .view
            .value("SELECT setup FROM plans WHERE id = ? AND json_valid(spec)", [plan])
            .ok()??;
        if !self.by_setup.contains_key(&id) {
            self.setups.push(self.view.setup(id).ok()?);
            self.by_setup.insert(id, self.setups.len() - 1);
        }
        self.by_plan.insert(plan, self.by_setup[&id]);
        Some(self.by_setup[&id])
    }
}

fn rank(batches: &Receiver<Batch>, walk: Walk) -> Vec<Cursor> {
    let mut ranking = Ranking::new(walk);
    for Batch { setups, mut timers } in batches {
        timers.sort_unstable_by_key(|timer| timer.setup);
        for Simple { id, setup, started, until, due } in timers {
            let calendar = &setups[setup].calendar;
            let left = calendar.between(until, due);
            let major = if walk.order.key == OrderKey::Left {
                left.as_millis()
            } else {
                let counted = calendar.between(started, until).max(Duration::ZERO);
                billionths(Progress { counted, left, off_hours: false }.fraction())
            };
            ranking.offer(Cursor::at(major, 0, id));
        }
    }
    ranking.into_cursors()
}
