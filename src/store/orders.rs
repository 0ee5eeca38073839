//! Sorts the rows of any list that match a filter.

use rusqlite::Row;

use super::View;
use super::columns::sql_count;
use super::condition::Where;
use super::fields::Table;
use super::filters::FilterContext;
use super::places::Places;
use super::ranking::{Ranking, Walk, direction};
use super::search::{Access, access, is_indexed, is_only_for_live};
use crate::Result;
use crate::model::{Cursor, Filter, OrderKey, Term, Test};

/// This many rows are tried for each row of a page, before an index or a scan is asked.
const NEARBY_PER_ROW: usize = 10;
const MOST_NEARBY: usize = 4000;

/// Reads text that may be missing or damaged as empty, as the rows themselves do.
pub fn text_in<'a>(row: &'a Row, column: usize) -> Result<&'a str> {
    Ok(row.get_ref(column)?.as_str().unwrap_or_default())
}

impl View<'_> {
    /// Gives the ids of a walk over the rows that match.
    pub(super) fn sorted_ids(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<i64>> {
        if let Some(page) = self.nearby(table, filter, context, walk)? {
            return Ok(page);
        }
        if access(filter) != Access::Named
            && let Some(page) = self.sorted_by_index(table, filter, context, walk)?
        {
            return Ok(page);
        }
        match (table, &walk.order.key) {
            (Table::Timers, OrderKey::Due) => self.timers_by_due(filter, context, walk),
            (Table::Timers, OrderKey::State) if access(filter) == Access::Indexed => {
                self.timers_by_state(filter, context, walk)
            }
            (Table::Timers, OrderKey::Started | OrderKey::Left | OrderKey::Progress) => {
                self.timers_by_place(filter, context, walk)
            }
            (Table::Runs, OrderKey::Due) => self.runs_by_next_move(filter, context, walk),
            (Table::Clocks, OrderKey::Due) => self.clocks_by_due(filter, context, walk),
            (_, key) => {
                let needs_rows = *key != OrderKey::State;
                self.sorted(
                    table,
                    self.matching(table, filter, context, needs_rows)?,
                    context,
                    walk,
                )
            }
        }
    }

    /// Reads all timers that match, unless those are many and the index can pass over ended ones.
    fn timers_by_place(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<i64>> {
        let found = self.search(Table::Timers, filter, context)?;
        let are_few = match &found {
            Some(found) if self.are_few(found.ids.count() as u64)? => true,
            _ => self.has_few_candidates(filter, context)?,
        };
        let reads_history =
            !are_few && !is_only_for_live(Table::Timers, filter) && access(filter) != Access::Named;
        if reads_history
            && let Some(page) = self.timers_by_ranges(filter, found.as_ref(), context, walk)?
        {
            return Ok(page);
        }
        let condition = match found {
            Some(found) => self.among_found(Table::Timers, found, context, true)?,
            None => self.narrowed(filter, context, true)?,
        };
        self.sorted(Table::Timers, condition, context, walk)
    }

    /// Tries only the next few rows, in an order that gives them without a scan. For a filter that
    /// many pass they fill the page.
    fn nearby(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Option<Vec<i64>>> {
        let is_cheap = |term: &&Term| match table {
            Table::Timers => is_indexed(term),
            _ => !matches!(term.test, Test::Word(_) | Test::Field(..)),
        };
        let cheap = Filter { terms: filter.terms.iter().filter(is_cheap).cloned().collect() };
        let is_worth_trying = matches!(walk.order.key, OrderKey::Due | OrderKey::Id)
            && cheap.terms.len() < filter.terms.len()
            && access(filter) != Access::Named
            && walk.limit <= MOST_NEARBY / 2;
        if !is_worth_trying {
            return Ok(None);
        }
        let mut limit = (walk.limit * NEARBY_PER_ROW).min(MOST_NEARBY);
        loop {
            let next = self.sorted_ids(table, &cheap, context, Walk { limit, ..walk })?;
            let condition = self.selection(table, filter, context, Some(&next))?;
            let page = self.sorted(table, condition, context, walk)?;
            if page.len() == walk.limit || next.len() < limit {
                return Ok(Some(page));
            }
            // If they have filled half of the page, three times as many will probably fill it.
            if page.len() * 2 < walk.limit || limit == MOST_NEARBY {
                return Ok(None);
            }
            limit = (limit * 3).min(MOST_NEARBY);
        }
    }

    /// Sorts the rows that meet `condition`, by reading them all.
    pub(super) fn sorted(
        &self,
        table: Table,
        condition: Where,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<i64>> {
        let by_number = |row: &Row| Ok(Cursor::at(row.get(1)?, 0, row.get(0)?));
        match (&walk.order.key, table) {
            (OrderKey::Id, _) => self.sorted_by_id(table, condition, walk),
            (OrderKey::State, _) => self.ranked(table, "id, state", &condition, walk, by_number),
            (
                OrderKey::Due | OrderKey::Started | OrderKey::Left | OrderKey::Progress,
                Table::Timers,
            ) => {
                let places = Places::new(*self).of("timers", &condition, walk)?;
                Ok(places.iter().map(|place| place.id).collect())
            }
            (OrderKey::Started, _) => {
                self.ranked(table, "id, started", &condition, walk, by_number)
            }
            (OrderKey::Name | OrderKey::Record | OrderKey::Field(_), _) => {
                let mut ranking = Ranking::new(walk);
                self.rank_by_text(table, condition, &mut ranking)?;
                Ok(ranking.into_ids())
            }
            (_, Table::Runs) => Ok(self.ranked_runs(&condition, context, walk)?.into_ids()),
            (OrderKey::Due, _) => self.clocks_by_position(condition, walk),
            (OrderKey::Left | OrderKey::Progress, _) => self.clocks_by_share(&condition, walk),
        }
    }

    /// Offers the rows that meet `condition` to a ranking by name, record or field.
    pub(super) fn rank_by_text(
        &self,
        table: Table,
        mut condition: Where,
        ranking: &mut Ranking,
    ) -> Result<()> {
        let order = ranking.walk().order;
        let text = match &order.key {
            OrderKey::Field(path) => table.on_fields(&condition.field_text(path)),
            OrderKey::Name if table == Table::Clocks => "sla".to_owned(),
            OrderKey::Name => "name".to_owned(),
            _ => "record".to_owned(),
        };
        let sql = format!("SELECT id, {text} FROM {} WHERE {condition}", table.name());
        self.each(&sql, condition.params(), |row| {
            ranking.offer(order.text_cursor(text_in(row, 1)?, row.get(0)?));
            Ok(true)
        })?;
        Ok(())
    }

    fn sorted_by_id(&self, table: Table, mut condition: Where, walk: Walk) -> Result<Vec<i64>> {
        let (beyond, order) = direction(walk.descending);
        if let Some(bound) = walk.bound {
            let bound = condition.bind(bound.id);
            condition.and(format!("id {beyond} {bound}"));
        }
        let (table, limit) = (table.name(), condition.bind(sql_count(walk.limit)));
        let sql =
            format!("SELECT id FROM {table} WHERE {condition} ORDER BY id {order} LIMIT {limit}");
        self.column(&sql, condition.params())
    }

    /// Reads `columns` of every row that meets `condition`, and gives the ids of the walk.
    pub(super) fn ranked(
        &self,
        table: Table,
        columns: &str,
        condition: &Where,
        walk: Walk,
        mut place: impl FnMut(&Row) -> Result<Cursor>,
    ) -> Result<Vec<i64>> {
        let mut ranking = Ranking::new(walk);
        let sql = format!("SELECT {columns} FROM {} WHERE {condition}", table.name());
        self.each(&sql, condition.params(), |row| {
            ranking.offer(place(row)?);
            Ok(true)
        })?;
        Ok(ranking.into_ids())
    }
}
