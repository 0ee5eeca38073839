//! The panes about a list's selected row, and how they share the rows that they are given.

use ratatui::layout::Rect;

use super::canvas::{Canvas, padded, rows, take_top};
use super::line::Line;

/// The room that the panes of one list have together.
#[derive(Clone, Copy)]
pub struct Space {
    /// A line may be this wide.
    pub width: usize,
    /// This many lines fit below the first pane's title. Each further title takes one of them.
    pub rows: usize,
}

/// A pane is as tall as its lines, or is cut. Those that come first are served first.
#[derive(Default)]
pub struct Pane {
    pub title: Line,
    pub aside: Line,
    pub lines: Vec<Line>,
    /// With fewer lines than this, the pane is left out. The first pane never is.
    pub least: usize,
}

impl Pane {
    pub fn new(title: Line, lines: Vec<Line>) -> Self {
        Self { title, lines, least: 2, ..Self::default() }
    }

    pub fn with_aside(self, aside: Line) -> Self {
        Self { aside, ..self }
    }

    pub fn with_least(self, least: usize) -> Self {
        Self { least, ..self }
    }
}

/// Gives each pane its number of lines, out of `rows` that also hold a title for each.
/// A pane with none is left out.
pub fn heights(panes: &[Pane], mut rows: usize) -> Vec<usize> {
    let mut heights = Vec::new();
    for (index, pane) in panes.iter().enumerate() {
        let mut least = pane.least.min(pane.lines.len());
        if index == 0 {
            least = least.min(rows.saturating_sub(1));
        }
        let height = if least < rows { least } else { 0 };
        rows -= with_title(height);
        heights.push(height);
    }
    // The rest goes round, so that one long pane does not starve the others.
    while rows > 0 {
        let before = rows;
        for (height, pane) in heights.iter_mut().zip(panes) {
            if rows > 0 && *height > 0 && *height < pane.lines.len() {
                *height += 1;
                rows -= 1;
            }
        }
        if rows == before {
            break;
        }
    }
    heights
}

pub fn with_title(height: usize) -> usize {
    if height == 0 { 0 } else { height + 1 }
}

/// Draws the panes from the top of `area`. The first title stands on the line above it.
pub fn draw(canvas: &mut Canvas, panes: Vec<Pane>, heights: &[usize], mut area: Rect) {
    let shown = panes.into_iter().zip(heights).filter(|(_, height)| **height > 0);
    for (index, (pane, &height)) in shown.enumerate() {
        if index == 0 {
            canvas.titles(Rect { y: area.y.saturating_sub(1), ..area }, pane.title, pane.aside);
        } else {
            canvas.rule(take_top(&mut area, 1), pane.title, pane.aside);
        }
        let place = take_top(&mut area, height);
        let is_cut = pane.lines.len() > rows(place);
        canvas.lines(padded(place), pane.lines);
        canvas.more(place, false, is_cut);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn panes(lengths: &[usize]) -> Vec<Pane> {
        let pane = |&length| Pane::new(Line::default(), vec![Line::default(); length]);
        lengths.iter().map(pane).collect()
    }

    #[test]
    fn panes_shrink_to_their_content_and_share_what_is_short() {
        assert_eq!(heights(&panes(&[3, 0, 1]), 40), [3, 0, 1]);
        assert_eq!(heights(&panes(&[30, 3, 30]), 20), [7, 3, 7]);
        assert_eq!(heights(&panes(&[5, 5]), 5), [4, 0]);
        assert_eq!(heights(&panes(&[5, 5]), 2), [1, 0]);
        assert_eq!(heights(&panes(&[5, 5]), 1), [0, 0]);
    }
}
