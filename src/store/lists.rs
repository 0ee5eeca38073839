//! Sorted lists of timers, paged by cursor.

use rusqlite::Row;

use super::codes::Code;
use super::columns::sql_count;
use super::condition::Where;
use super::fields::Table;
use super::filters::FilterContext;
use super::ranking::{Walk, direction};
use super::search::{Access, access, is_indexed, possible_states};
use super::timers::COLUMNS;
use super::{StoredTimer, View};
use crate::Result;
use crate::model::{Cursor, Fields, Filter, OrderKey, Page, Timer, TimerId};

/// How many timers are tried before a filter falls back on a scan.
const NEARBY: usize = 2000;

/// Takes the id of each timer that is found, and returns whether to go on.
type Visit<'a> = &'a mut dyn FnMut(TimerId) -> Result<bool>;

/// A part of one state's timers that a single search of the index finds.
enum Stretch<'a> {
    /// The timers after the cursor that have the cursor's own due time.
    AtCursor(&'a Cursor),
    /// The timers whose due time comes after the cursor's.
    AfterCursor(&'a Cursor),
    All,
}

impl View<'_> {
    /// Reads those of the timers that still exist, in the order of `ids`.
    pub fn timers_by_id(&self, ids: &[TimerId]) -> Result<Vec<Timer>> {
        let mut timers = Vec::with_capacity(ids.len());
        for id in ids {
            timers.extend(self.find_timer(*id)?.map(StoredTimer::into_timer));
        }
        Ok(timers)
    }

    pub(super) fn sorted_timer_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<TimerId>> {
        match (&walk.order.key, access(filter)) {
            (OrderKey::Due, Access::Indexed) => return self.next_ids(filter, context, walk),
            (OrderKey::Due, Access::Scan) if walk.limit < NEARBY => {
                let page = self.nearby(filter, context, walk)?;
                if page.len() == walk.limit {
                    return Ok(page);
                }
            }
            _ => {}
        }
        let needs_rows = !matches!(walk.order.key, OrderKey::Due | OrderKey::Id | OrderKey::State);
        self.sorted(self.narrowed(filter, context, needs_rows)?, walk)
    }

    /// Gives the matches among the next few timers. For a filter that many pass they fill the page,
    /// which spares the scan.
    fn nearby(&self, filter: &Filter, context: &FilterContext, walk: Walk) -> Result<Vec<TimerId>> {
        let by_index = Filter {
            terms: filter.terms.iter().filter(|term| is_indexed(term)).cloned().collect(),
        };
        let mut condition = self.timer_condition(filter, context)?;
        condition.among(self.next_ids(&by_index, context, Walk { limit: NEARBY, ..walk })?);
        self.sorted(condition, walk)
    }

    /// Sorts the timers that meet `condition`.
    fn sorted(&self, condition: Where, walk: Walk) -> Result<Vec<TimerId>> {
        match walk.order.key {
            OrderKey::Due => {
                self.ranked(Table::Timers, "id, state, due", &condition, walk, |row| {
                    Ok(Cursor::at(row.get(1)?, row.get(2)?, row.get(0)?))
                })
            }
            OrderKey::Left | OrderKey::Progress => {
                self.ranked(Table::Timers, COLUMNS, &condition, walk, |row| {
                    Ok(walk.order.timer_cursor(&self.read_timer(row)?.timer, &Fields::default()))
                })
            }
            _ => self.sorted_by_column(Table::Timers, condition, walk),
        }
    }

    /// Gives the ids of a walk in the default order, for a filter that the index answers.
    fn next_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<TimerId>> {
        let mut ids = Vec::new();
        self.walk_index(filter, context, walk, &mut |id| {
            ids.push(id);
            Ok(ids.len() < walk.limit)
        })?;
        Ok(ids)
    }

    /// Reads the default order straight from its index, one search for each state.
    fn walk_index(
        &self,
        filter: &Filter,
        context: &FilterContext,
        Walk { descending, bound, .. }: Walk,
        visit: Visit,
    ) -> Result<()> {
        let (beyond, order) = direction(descending);
        let mut states: Vec<i64> = possible_states(filter).into_iter().map(Code::code).collect();
        if descending {
            states.reverse();
        }
        for state in states {
            // The cursor's own due time is searched apart: a burst may have 100,000 timers at it.
            let stretches = match bound {
                Some(bound) if bound.major == state => {
                    vec![Stretch::AtCursor(bound), Stretch::AfterCursor(bound)]
                }
                // This state's timers all come before the cursor.
                Some(bound) if (state < bound.major) != descending => continue,
                _ => vec![Stretch::All],
            };
            for stretch in stretches {
                // SQLite seeks by the first bound that it finds, so the cursor's comes first.
                let mut condition = self.timer_condition(filter, context)?;
                let stretch = match stretch {
                    Stretch::AtCursor(cursor) => {
                        let due = condition.bind(cursor.minor);
                        format!("due = {due} AND id {beyond} {}", condition.bind(cursor.id))
                    }
                    Stretch::AfterCursor(cursor) => {
                        format!("due {beyond} {}", condition.bind(cursor.minor))
                    }
                    Stretch::All => "1".to_owned(),
                };
                let state = condition.bind(state);
                let sql = format!(
                    "SELECT id FROM timers INDEXED BY timers_by_state
                     WHERE state = {state} AND {stretch} AND {condition} ORDER BY due {order}, id {order}"
                );
                if !self.each(&sql, condition.params(), |row| visit(row.get(0)?))? {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Gives one page of `SELECT source`, as a list in the order of its ids.
    pub(super) fn page_by_id<T>(
        &self,
        source: &str,
        mut condition: Where,
        newest_first: bool,
        page: &Page<i64>,
        limit: usize,
        read: impl FnMut(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (beyond, order) = direction(newest_first != page.is_backwards());
        if let Some(bound) = page.bound() {
            let bound = condition.bind(*bound);
            condition.and(format!("id {beyond} {bound}"));
        }
        let limit = condition.bind(sql_count(limit));
        let sql = format!("SELECT {source} WHERE {condition} ORDER BY id {order} LIMIT {limit}");
        let mut rows = self.all(&sql, condition.params(), read)?;
        if page.is_backwards() {
            rows.reverse();
        }
        Ok(rows)
    }
}
