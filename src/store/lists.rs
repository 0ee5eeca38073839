//! Sorted lists of timers, paged by cursor.

use rusqlite::Row;

use super::codes::{Code, FINISHED};
use super::columns::sql_count;
use super::condition::Where;
use super::fields::Table;
use super::filters::FilterContext;
use super::index::Found;
use super::ranking::{Walk, direction};
use super::search::{Access, access, possible_states};
use super::{StoredTimer, View};
use crate::Result;
use crate::model::{
    Cursor, Filter, FilterKey, Flag, Order, OrderKey, Page, Term, Test, Timer, TimerId,
};

/// Up to this many of the search index's timers are read at once, whatever their order.
const FEW: usize = 1000;
/// Reading a timer costs about as much as passing this many in the index on state and due time.
const PASSED_PER_READ: usize = 25;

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

    /// Gives the ids of a walk in the default order.
    pub(super) fn timers_by_due(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<TimerId>> {
        if access(filter) == Access::Indexed {
            return self.next_ids(filter, context, walk);
        }
        // The live timers mostly fill the page, which spares a search of the ended ones.
        let is_bound_live = walk.bound.map(|bound| bound.major < FINISHED);
        let stages: &[Flag] = match (walk.descending, is_bound_live) {
            (false, Some(false)) => &[Flag::Ended],
            (false, _) => &[Flag::Live, Flag::Ended],
            (true, Some(true)) => &[Flag::Live],
            (true, _) => &[Flag::Ended, Flag::Live],
        };
        let mut ids = Vec::new();
        for flag in stages {
            let mut narrower = filter.clone();
            narrower.terms.push(Term { negated: false, test: Test::Is(vec![*flag]) });
            if ids.len() == walk.limit || possible_states(&narrower).is_empty() {
                continue;
            }
            let Some(search) = self.begin_search(Table::Timers, &narrower, context)? else {
                return self.sorted(
                    Table::Timers,
                    self.narrowed(filter, context, false)?,
                    context,
                    walk,
                );
            };
            let rest = Walk { limit: walk.limit - ids.len(), ..walk };
            ids.extend(match flag {
                Flag::Ended => self.ended_by_due(search, context, rest)?,
                _ => self.found_by_due(search.finish()?, context, rest)?,
            });
        }
        Ok(ids)
    }

    /// Where many were found, the page is mostly near. It is looked for until that has cost as much
    /// as reading them all.
    pub(super) fn found_by_due(
        &self,
        found: Found,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<TimerId>> {
        let count = found.ids.count();
        if count > FEW && count > walk.limit && access(&found.rest) == Access::Indexed {
            let mut ids = Vec::new();
            let mut budget = count * PASSED_PER_READ;
            self.walk_index(&found.rest, context, walk, &mut |id| {
                ids.extend(found.ids.contains(id).then_some(id));
                budget -= 1;
                Ok(ids.len() < walk.limit && budget > 0)
            })?;
            if budget > 0 {
                return Ok(ids);
            }
        }
        self.sorted(
            Table::Timers,
            self.among_found(Table::Timers, found, context, false)?,
            context,
            walk,
        )
    }

    /// Gives the ids of a walk by state, one state after another, so that a long history is not read.
    pub(super) fn timers_by_state(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<TimerId>> {
        let mut states = possible_states(filter);
        if walk.descending {
            states.reverse();
        }
        let by_id = Order::by(OrderKey::Id);
        let mut ids = Vec::new();
        for state in states {
            let bound = walk.bound.filter(|bound| bound.major == state.code());
            let is_passed =
                walk.bound.is_some_and(|it| (state.code() < it.major) != walk.descending);
            if ids.len() == walk.limit || (is_passed && bound.is_none()) {
                continue;
            }
            let mut narrower = filter.clone();
            narrower
                .terms
                .push(Term { negated: false, test: Test::State(FilterKey::State, vec![state]) });
            let rest = Walk { order: &by_id, bound, limit: walk.limit - ids.len(), ..walk };
            ids.extend(self.sorted(
                Table::Timers,
                self.narrowed(&narrower, context, true)?,
                context,
                rest,
            )?);
        }
        Ok(ids)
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
