//! Sorted lists, paged by cursor.

use std::collections::BTreeSet;

use rusqlite::Row;
use rusqlite::types::Value;

use super::codes::Code;
use super::columns::sql_count;
use super::filters::{FilterContext, Where};
use super::search::{Access, access, is_indexed, possible_states};
use super::tx::array;
use super::{StoredTimer, View};
use crate::Result;
use crate::model::{Cursor, Filter, Page, Sort, SortKey, Timer, TimerId};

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

fn visit_all(ids: impl IntoIterator<Item = TimerId>, visit: Visit) -> Result<()> {
    for id in ids {
        if !visit(id)? {
            break;
        }
    }
    Ok(())
}

/// Gives the SQL operator for "comes after", and the keyword for the order.
fn direction(descending: bool) -> (&'static str, &'static str) {
    if descending { ("<", "DESC") } else { (">", "ASC") }
}

impl View<'_> {
    /// Gives one page of the timers that match.
    pub fn timers(
        &self,
        filter: &Filter,
        context: &FilterContext,
        sort: Sort,
        page: &Page<Cursor>,
        limit: usize,
    ) -> Result<Vec<Timer>> {
        let sort = Sort { descending: sort.descending != page.is_backwards(), ..sort };
        let ids = self.sorted_timer_ids(filter, context, sort, page.bound(), limit)?;
        let mut timers = self.timers_by_id(&ids)?;
        if page.is_backwards() {
            timers.reverse();
        }
        Ok(timers)
    }

    /// Reads those of the timers that still exist, in the order of `ids`.
    pub fn timers_by_id(&self, ids: &[TimerId]) -> Result<Vec<Timer>> {
        let mut timers = Vec::with_capacity(ids.len());
        for id in ids {
            timers.extend(self.find_timer(*id)?.map(StoredTimer::into_timer));
        }
        Ok(timers)
    }

    /// Gives the ids of up to `limit` timers that come after `bound`.
    pub fn sorted_timer_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        sort: Sort,
        bound: Option<&Cursor>,
        limit: usize,
    ) -> Result<Vec<TimerId>> {
        let mut ids = Vec::new();
        let mut visit = |id| {
            ids.push(id);
            Ok(ids.len() < limit)
        };
        match (sort.key, access(filter)) {
            _ if limit == 0 => {}
            (SortKey::Due, Access::Indexed) => {
                self.walk_index(filter, context, sort, bound, &mut visit)?;
            }
            (SortKey::Left | SortKey::Progress, _) => {
                self.rank(filter, context, sort, bound, limit, &mut visit)?;
            }
            (key, access) => {
                if key == SortKey::Due && access == Access::Scan && limit < NEARBY {
                    let page = self.nearby(filter, context, sort, bound, limit)?;
                    if page.len() == limit {
                        return Ok(page);
                    }
                }
                let needs_rows = matches!(key, SortKey::Name | SortKey::Started);
                let condition = self.narrowed(filter, context, needs_rows)?;
                self.sorted(condition, sort, bound, limit, &mut visit)?;
            }
        }
        Ok(ids)
    }

    /// Gives the matches among the next few timers. For a filter that many pass they fill the page,
    /// which spares the scan.
    fn nearby(
        &self,
        filter: &Filter,
        context: &FilterContext,
        sort: Sort,
        bound: Option<&Cursor>,
        limit: usize,
    ) -> Result<Vec<TimerId>> {
        let mut next = Vec::new();
        let by_index = Filter {
            terms: filter.terms.iter().filter(|term| is_indexed(term)).cloned().collect(),
        };
        self.walk_index(&by_index, context, sort, bound, &mut |id| {
            next.push(id);
            Ok(next.len() < NEARBY)
        })?;
        let mut condition = self.timer_condition(filter, context)?;
        let next = condition.bind(array(next));
        condition.and(format!("id IN rarray({next})"));
        let mut page = Vec::new();
        self.sorted(condition, sort, None, limit, &mut |id| {
            page.push(id);
            Ok(true)
        })?;
        Ok(page)
    }

    /// Has SQLite sort the timers that meet `condition`.
    fn sorted(
        &self,
        mut condition: Where,
        sort: Sort,
        bound: Option<&Cursor>,
        limit: usize,
        visit: Visit,
    ) -> Result<()> {
        // Each key with the cursor's value for it. The id follows, to break ties.
        let at = bound.cloned().unwrap_or_default();
        let mut keys: Vec<(&str, Value)> = match sort.key {
            SortKey::Due => vec![("+state", at.major.into()), ("+due", at.minor.into())],
            SortKey::State => vec![("+state", at.major.into())],
            SortKey::Name => vec![("name COLLATE folded", at.text.into())],
            SortKey::Started => vec![("started", at.major.into())],
            SortKey::Id | SortKey::Left | SortKey::Progress => vec![],
        };
        keys.push(("id", at.id.into()));
        let (keys, values): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
        let (beyond, order) = direction(sort.descending);
        if bound.is_some() {
            let values: Vec<String> =
                values.into_iter().map(|value| condition.bind(value)).collect();
            condition.and(format!("({}) {beyond} ({})", keys.join(", "), values.join(", ")));
        }
        let order = keys.iter().map(|key| format!("{key} {order}")).collect::<Vec<_>>().join(", ");
        let limit = condition.bind(sql_count(limit));
        // Only ids pass through the sorter, which keeps it small.
        let sql = format!("SELECT id FROM timers WHERE {condition} ORDER BY {order} LIMIT {limit}");
        self.each(&sql, condition.params(), |row| visit(row.get(0)?)).map(drop)
    }

    /// Reads the default order straight from its index, one search for each state.
    fn walk_index(
        &self,
        filter: &Filter,
        context: &FilterContext,
        sort: Sort,
        bound: Option<&Cursor>,
        visit: Visit,
    ) -> Result<()> {
        let (beyond, order) = direction(sort.descending);
        let mut states: Vec<i64> = possible_states(filter).into_iter().map(Code::code).collect();
        if sort.descending {
            states.reverse();
        }
        for state in states {
            // The cursor's own due time is searched apart: a burst may have 100,000 timers at it.
            let stretches = match bound {
                Some(bound) if bound.major == state => {
                    vec![Stretch::AtCursor(bound), Stretch::AfterCursor(bound)]
                }
                // This state's timers all come before the cursor.
                Some(bound) if (state < bound.major) != sort.descending => continue,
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

    /// Sorts by what only the calendar can tell, keeping no more than `limit` cursors.
    fn rank(
        &self,
        filter: &Filter,
        context: &FilterContext,
        sort: Sort,
        bound: Option<&Cursor>,
        limit: usize,
        visit: Visit,
    ) -> Result<()> {
        let sign = if sort.descending { -1 } else { 1 };
        let rank =
            |cursor: &Cursor| (cursor.major.saturating_mul(sign), cursor.id.saturating_mul(sign));
        let bound = bound.map(rank);
        let mut best = BTreeSet::new();
        self.scan(&self.narrowed(filter, context, true)?, |timer| {
            let rank = rank(&Cursor::of(&timer, sort));
            let is_after_bound = bound.is_none_or(|bound| rank > bound);
            let is_among_best = best.len() < limit || best.last().is_some_and(|last| rank < *last);
            if is_after_bound && is_among_best {
                best.insert(rank);
                if best.len() > limit {
                    best.pop_last();
                }
            }
        })?;
        visit_all(best.into_iter().map(|(_, id)| id * sign), visit)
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
