//! Runs by their next move.

use std::collections::HashMap;

use rusqlite::Row;

use super::View;
use super::codes::{RUNNING, WAITING};
use super::condition::Where;
use super::fields::Table;
use super::filters::FilterContext;
use super::ranking::Walk;
use super::tx::array;
use crate::Result;
use crate::model::{Filter, NextMove, OrderKey, RunId};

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
    pub(super) fn sorted_run_ids(
        &self,
        filter: &Filter,
        context: &FilterContext,
        walk: Walk,
    ) -> Result<Vec<RunId>> {
        let condition = Where::for_runs(filter, context);
        if walk.order.key != OrderKey::Due {
            return self.sorted_by_column(Table::Runs, condition, walk);
        }
        self.ranked(Table::Runs, &next_move_columns(context), &condition, walk, |row| {
            read_next_move(row).map(|(id, next)| next.cursor(id))
        })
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
