//! The cells of the list of runs.

use super::line::{Line, muted, plain};
use super::parts::{StateStyle, countdown, short_time};
use super::steps;
use crate::model::{NextMove, OwnColumn, Run};
use crate::tui::model::Model;

pub fn cell(model: &Model, run: &Run, next: NextMove, column: OwnColumn) -> Option<Line> {
    let language = model.language();
    Some(match column {
        OwnColumn::Name if run.is_live() => plain(run.name()),
        OwnColumn::Name => muted(run.name()),
        OwnColumn::State => StateStyle::of_run(run, next == NextMove::Problem, language).line(),
        OwnColumn::Step if run.is_live() => steps::current_steps(run, language),
        OwnColumn::DueIn => countdown(next.due()? - model.now),
        OwnColumn::Due => plain(short_time(model, next.due()?, model.zone())),
        _ => return None,
    })
}
