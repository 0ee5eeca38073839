//! Shares a list's frame between its rows and the panes about the selected one.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_bottom, take_top};
use super::detail;
use super::line::Line;
use super::panes::{self, Space};
use super::parts::command_hint;
use crate::tui::command::Command;
use crate::tui::list::{ListKind, Zoom};
use crate::tui::model::Model;

/// A list with fewer rows than this has no panes.
const LEAST_ROWS: usize = 11;

/// Draws the panes, and returns what is left for the rows. A zoomed pane leaves nothing.
pub fn draw_panes(canvas: &mut Canvas, model: &Model, inside: Rect) -> Option<Rect> {
    let all_rows = Space { width: columns(padded(inside)), rows: rows(inside) };
    match model.list().zoom {
        Zoom::Pane { index, scroll } => {
            let mut panes = detail::panes(model, all_rows);
            canvas.drawn.panes = panes.len();
            if panes.is_empty() {
                return Some(inside);
            }
            let pane = panes.swap_remove(index.min(panes.len() - 1));
            let hint = command_hint(model, Command::Zoom, model.language().pick("next", "weiter"));
            canvas.titles(line_above(inside), pane.title, Line::join([pane.aside, hint], "  "));
            canvas.scrolling(padded(inside), pane.lines, scroll);
            None
        }
        Zoom::Rows => {
            canvas.drawn.panes = detail::panes(model, all_rows).len();
            Some(inside)
        }
        Zoom::None if model.has_panes_beside() => Some(beside(canvas, model, inside)),
        Zoom::None => Some(below(canvas, model, inside)),
    }
}

pub fn line_above(area: Rect) -> Rect {
    Rect { y: area.y.saturating_sub(1), height: 1, ..area }
}

fn beside(canvas: &mut Canvas, model: &Model, mut inside: Rect) -> Rect {
    let width = (columns(inside) * 36 / 100).clamp(60, 100);
    let panes = detail::panes(model, Space { width: width - 2, rows: rows(inside) });
    canvas.drawn.panes = panes.len();
    if panes.is_empty() {
        return inside;
    }
    let for_rows = columns(inside).saturating_sub(width + 1);
    let list = canvas.pane_left(&mut inside, for_rows, Line::default());
    let heights = panes::heights(&panes, rows(inside) + 1);
    panes::draw(canvas, panes, &heights, inside);
    list
}

fn below(canvas: &mut Canvas, model: &Model, mut inside: Rect) -> Rect {
    if rows(inside) < LEAST_ROWS {
        return inside;
    }
    let free = rows(inside).saturating_sub(rows_kept(model, rows(inside)));
    let space = Space { width: columns(padded(inside)), rows: free.saturating_sub(1) };
    let panes = detail::panes(model, space);
    canvas.drawn.panes = panes.len();
    let heights = panes::heights(&panes, free);
    let height = heights.iter().copied().map(panes::with_title).sum();
    if height > 0 {
        let mut area = take_bottom(&mut inside, height);
        canvas.rule(take_top(&mut area, 1), Line::default(), Line::default());
        panes::draw(canvas, panes, &heights, area);
    }
    inside
}

/// The list keeps this many of the frame's rows, its heading included, as far as it can fill them.
fn rows_kept(model: &Model, all: usize) -> usize {
    let list = model.list();
    let share = match list.source.kind {
        // Fifteen timers show in a window of 24 lines.
        ListKind::Timers => (all * 60 / 100).max(16),
        ListKind::Clocks | ListKind::Events => all * 60 / 100,
        ListKind::Stuck | ListKind::Schedules => all / 3,
        _ => all / 2,
    };
    let is_whole = list.window.at_start && list.window.at_end;
    let headings = 1 + usize::from(list.source.group.is_some());
    if is_whole { share.min(list.window.rows.len().max(3) + headings) } else { share }
}
