//! Turns a filter on timers, runs or clocks into a condition, through the search index if it helps.

use super::View;
use super::clock_lists::for_clocks;
use super::condition::Where;
use super::fields::Table;
use super::filters::FilterContext;
use super::index::{Found, Search};
use crate::Result;
use crate::model::Filter;

/// The most rows of the search index that are looked up one by one, in place of a scan.
const MOST_LOOKED_UP: usize = 50_000;

impl View<'_> {
    /// Gives the condition that tests each row for all that the filter asks.
    pub(super) fn condition(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
    ) -> Result<Where> {
        match table {
            Table::Timers => self.timer_condition(filter, context),
            Table::Runs => Ok(Where::for_runs(filter, context)),
            Table::Clocks => Ok(for_clocks(filter, context)),
        }
    }

    /// Gives all that the search index finds, if it can tell.
    pub(super) fn search(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
    ) -> Result<Option<Found>> {
        self.begin_search(table, filter, context)?.map(Search::finish).transpose()
    }

    /// Gives the cheapest condition for a query that reads all rows that match. `needs_rows` says
    /// that it reads more of a timer than its id, state and due time.
    pub(super) fn matching(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
        needs_rows: bool,
    ) -> Result<Where> {
        match self.search(table, filter, context)? {
            Some(found) => self.among_found(table, found, context, needs_rows),
            None if table == Table::Timers => self.narrowed(filter, context, needs_rows),
            None => self.condition(table, filter, context),
        }
    }

    pub(super) fn among_found(
        &self,
        table: Table,
        Found { ids, rest }: Found,
        context: &FilterContext,
        needs_rows: bool,
    ) -> Result<Where> {
        let mut condition = if table == Table::Timers && ids.count() > MOST_LOOKED_UP {
            self.narrowed(&rest, context, needs_rows)?
        } else {
            self.condition(table, &rest, context)?
        };
        condition.within(ids, MOST_LOOKED_UP);
        Ok(condition)
    }

    /// Gives the condition for the rows that match. With `among`, it tests only those.
    pub(super) fn selection(
        &self,
        table: Table,
        filter: &Filter,
        context: &FilterContext,
        among: Option<&[i64]>,
    ) -> Result<Where> {
        let Some(ids) = among else { return self.matching(table, filter, context, true) };
        let mut condition = match table {
            Table::Timers => self.timer_condition(filter, &context.among(ids))?,
            _ => self.condition(table, filter, context)?,
        };
        condition.among(ids.iter().copied());
        Ok(condition)
    }
}
