//! The box that a dialog stands in.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;

use super::canvas::{Canvas, padded, to_cells};
use super::line::{Line, strong};
use crate::tui::theme::Role;

/// Draws a box with room for `width` by `height`, as far as the screen allows, and returns its
/// inside. What lies below it is dimmed and cannot be clicked.
pub fn open(
    canvas: &mut Canvas,
    body: Rect,
    (width, height): (usize, usize),
    role: Role,
    title: &str,
) -> Rect {
    let height = to_cells(height + 2).min(body.height);
    let rows = Rect { y: body.y + (body.height - height) / 3, height, ..body };
    let area = rows.centered_horizontally(Constraint::Length(to_cells(width + 4)));
    canvas.drawn.targets.clear();
    canvas.drawn.cursor = None;
    canvas.buffer.set_style(body, Style::new().dim().not_bold().not_reversed());
    padded(canvas.frame(area, role, strong(title), Line::default()))
}
