//! Runs by their next move.

use std::collections::HashMap;

use rusqlite::Row;

use super::View;
use super::codes::{RUNNING, WAITING};
use super::columns::sql_count;
use super::condition::Where;
use super::fields::Table;
use super::filters::FilterContext;
use super::index::Found;
use super::ranking::{Ranking, Walk, direction};
use super::search::{Access, access};
use super::tx::array;
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{Cursor, Filter, NextMove, RunId};

/// Up to this many of the search index's runs are read at once, whatever their order.
const FEW: usize = 3000;
const MOST_TIMERS_TRIED: usize = 60_000;

/// Gives the id of a run, and the columns that [`read_next_move`] reads.
fn next_move_columns(context: &FilterContext) -> String {
    format!(
        "id, state = {RUNNING}, {}, iif(state = {RUNNING},
             (SELECT min(+due) FROM timers WHERE run = runs.id AND +timers.state = {WAITING}), NULL)",
        context.is_stuck_run()
    )
}

fn read_next_move(row: &Row) -> Result<(RunId, NextMove)> {
    let (id, is_live, is_stuck, due): (_, bool, bool, Option<_>) = row.try_into()?;
    let next = match due {
        _ if !is_live => NextMove::Ended,
        _ if is_stuck => NextMove::Problem,
        Some(due) => NextMove::At(due),
        None => NextMove::Unknown,
    };
    Ok((id, next))
}

impl View<'_> {
    /// A run's next move is its first timer's, so the page is mostly among the runs of the next few
    /// timers. That spares a search of every run's timers.
    pub(super) fn runs_by_next_move(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<RunId>> {
        let found = self.search(Table::Runs, filter, context)?;
        let condition = |most_listed| match &found {
            Some(Found { ids, rest }) => {
                let mut condition = Where::for_runs(rest, context);
                condition.within(ids.clone(), most_listed);
                condition
            }
            None => Where::for_runs(filter, context),
        };
        let has_few = access(filter) == Access::Named
            || found.as_ref().is_some_and(|found| found.ids.count() <= FEW);
        let mut timers = walk.limit.saturating_mul(2);
        while !has_few && timers <= MOST_TIMERS_TRIED {
            let Some((runs, edge)) = self.runs_of_next_timers(walk, timers)? else { break };
            let mut nearby = condition(0);
            let runs =
                runs.into_iter().filter(|id| found.as_ref().is_none_or(|it| it.ids.contains(*id)));
            let stuck =
                self.column(&format!("SELECT id FROM runs WHERE {}", context.is_stuck_run()), [])?;
            nearby.among(runs.chain(stuck));
            let page = self.ranked_runs(&nearby, context, walk)?.into_cursors();
            // No other run moves before the edge.
            let is_whole = page.len() == walk.limit
                && page.last().is_some_and(|last| walk.compare(last, &edge).is_lt());
            if is_whole {
                return Ok(page.iter().map(|cursor| cursor.id).collect());
            }
            timers *= 4;
        }
        Ok(self.ranked_runs(&condition(MOST_TIMERS_TRIED), context, walk)?.into_ids())
    }

    /// Gives the runs of the walk's next `count` waiting timers, and the first place that a later
    /// timer can give its run. It gives None if the timers end, or runs without one come first.
    fn runs_of_next_timers(
        &self,
        walk: Walk,
        count: usize,
    ) -> Result<Option<(Vec<RunId>, Cursor)>> {
        let timed = NextMove::At(Timestamp::MIN).cursor(0).major;
        let from = match walk.bound {
            Some(bound) if bound.major == timed => bound.minor,
            _ if walk.descending || walk.bound.is_some_and(|bound| bound.major > timed) => {
                return Ok(None);
            }
            _ => i64::MIN,
        };
        let (beyond, order) = direction(walk.descending);
        let sql = format!(
            "SELECT run, due FROM timers INDEXED BY timers_by_state
             WHERE state = {WAITING} AND due {beyond}= ? ORDER BY due {order} LIMIT ?"
        );
        let timers: Vec<(Option<RunId>, Timestamp)> =
            self.all(&sql, [from, sql_count(count)], |row| Ok(row.try_into()?))?;
        let Some((_, last_due)) = timers.get(count - 1) else { return Ok(None) };
        let edge =
            NextMove::At(*last_due).cursor(if walk.descending { i64::MAX } else { i64::MIN });
        Ok(Some((timers.iter().filter_map(|(run, _)| *run).collect(), edge)))
    }

    pub(super) fn ranked_runs<'a>(
        &self,
        condition: &Where,
        context: &FilterContext,
        walk: Walk<'a>,
    ) -> Result<Ranking<'a>> {
        let mut ranking = Ranking::new(walk);
        let sql = format!("SELECT {} FROM runs WHERE {condition}", next_move_columns(context));
        self.each(&sql, condition.params(), |row| {
            let (id, next) = read_next_move(row)?;
            ranking.offer(next.cursor(id));
            Ok(true)
        })?;
        Ok(ranking)
    }

    pub(super) fn next_moves(
        &self,
        ids: &[RunId],
        context: &FilterContext,
    ) -> Result<HashMap<RunId, NextMove>> {
        let sql = format!("SELECT {} FROM runs WHERE id IN rarray(?)", next_move_columns(context));
        Ok(self.all(&sql, [array(ids.iter().copied())], read_next_move)?.into_iter().collect())
    }
}
