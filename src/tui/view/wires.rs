//! Draws the lines between the steps of a tree.

use super::line::Line;
use super::tree::Tree;
use crate::tui::theme::Role;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Ink {
    #[default]
    None,
    Faint,
    /// The run has gone this way.
    Bright,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    up: Ink,
    down: Ink,
    /// The line to the next cell.
    right: Ink,
    /// A line across ends here. Elsewhere it passes behind a line that runs down.
    is_junction: bool,
}

pub struct Wires {
    cells: Vec<Vec<Cell>>,
}

impl Wires {
    /// `is_taken` is asked about the route from one step to another.
    pub fn of(tree: &Tree, is_taken: impl Fn(usize, usize) -> bool) -> Self {
        let rows = &tree.rows;
        let first_lane = rows.iter().map(|row| row.column + 1).max().unwrap_or(1);
        let lanes = rows.iter().filter_map(|row| row.lane).max().map_or(0, |last| last + 1);
        let mut wires = Self { cells: vec![vec![Cell::default(); first_lane + lanes]; rows.len()] };
        for (to, row) in rows.iter().enumerate() {
            let ink = |from: usize| {
                if is_taken(rows[from].step, row.step) { Ink::Bright } else { Ink::Faint }
            };
            if let Some(from) = row.parent {
                let rail = rows[from].column;
                wires.rail(rail, from, to, ink(from));
                wires.across(to, rail, row.column, ink(from));
            }
            let Some(lane) = row.lane.map(|lane| first_lane + lane) else { continue };
            let mut so_far = Ink::None;
            let ends = row.sources[1..].iter().chain([&to]);
            for (&from, &end) in row.sources.iter().zip(ends) {
                so_far = so_far.max(ink(from));
                wires.across(from, rows[from].column, lane, ink(from));
                wires.rail(lane, from, end, so_far);
            }
            wires.across(to, row.column, lane, so_far);
        }
        wires
    }

    /// Draws upwards from `to`, and stops where an earlier branch has drawn the rest.
    fn rail(&mut self, column: usize, from: usize, to: usize, ink: Ink) {
        for row in (from..to).rev() {
            if self.cells[row][column].down >= ink {
                return;
            }
            self.cells[row][column].down = ink;
            self.cells[row + 1][column].up = ink;
        }
    }

    fn across(&mut self, row: usize, left: usize, right: usize, ink: Ink) {
        let cells = &mut self.cells[row];
        for cell in &mut cells[left..right] {
            cell.right = cell.right.max(ink);
        }
        cells[left].is_junction = true;
        cells[right].is_junction = true;
    }

    /// Gives one row, with the step's `glyph` in its `column`. All rows are equally wide.
    pub fn line(&self, row: usize, column: usize, glyph: &Line, is_ascii: bool) -> Line {
        let role = |ink| if ink == Ink::Bright { Role::Accent } else { Role::Border };
        let mut line = Line::default();
        let mut left = Ink::None;
        for (index, cell) in self.cells[row].iter().enumerate() {
            let ink =
                if cell.up.max(cell.down) == Ink::None { left } else { cell.up.max(cell.down) };
            line = if index == column {
                line.then(glyph.clone())
            } else {
                line.and(role(ink), cell.symbol(left, is_ascii))
            };
            line = line.and(role(cell.right), if cell.right == Ink::None { " " } else { "─" });
            left = cell.right;
        }
        line
    }
}

impl Cell {
    /// In ASCII a corner is no `+`, since that marks a step that is done.
    fn symbol(self, left: Ink, is_ascii: bool) -> &'static str {
        let arms = [self.up, self.down, left, self.right].map(|ink| ink != Ink::None);
        let (symbol, ascii) = match arms {
            [true, true, ..] if !self.is_junction => ("│", "|"),
            [true, true, true, true] => ("┼", "|"),
            [true, true, true, false] => ("┤", "|"),
            [true, true, false, _] => ("├", "|"),
            [true, false, true, true] => ("┴", "'"),
            [true, false, true, false] => ("╯", "'"),
            [true, false, false, _] => ("╰", "`"),
            [false, true, _, true] => ("┬", "."),
            [false, true, _, false] => ("╮", "."),
            [false, false, true, _] => ("─", "-"),
            [false, false, false, _] => (" ", " "),
        };
        if is_ascii { ascii } else { symbol }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::view::line::plain;
    use crate::tui::view::tree::tests::steps_with;

    /// Draws each step as its number.
    fn drawn(routes: &[&[&[usize]]]) -> Vec<String> {
        let tree = Tree::of(&steps_with(routes));
        let wires = Wires::of(&tree, |_, _| false);
        let rows = tree.rows.iter().enumerate();
        rows.map(|(index, row)| wires.line(index, row.column, &plain(row.step.to_string()), false))
            .map(|line| line.text().trim_end().to_owned())
            .collect()
    }

    #[test]
    fn parallel_branches_meet_at_their_join() {
        let routes: &[&[&[usize]]] = &[&[&[1, 2, 4]], &[&[5]], &[&[3]], &[&[5]], &[&[5]], &[]];
        assert_eq!(drawn(routes), ["0", "├─1─╮", "├─2 │", "│ 3─┤", "╰─4─┤", "5───╯"]);
    }

    #[test]
    fn the_usual_route_goes_straight_on_past_a_detour() {
        assert_eq!(drawn(&[&[&[1], &[2]], &[], &[&[1]]]), ["0", "├─2─╮", "1───╯"]);
    }

    #[test]
    fn routes_to_one_error_step_share_a_lane() {
        let routes: &[&[&[usize]]] = &[&[&[1], &[3]], &[&[2], &[3]], &[], &[]];
        assert_eq!(drawn(routes), ["0───╮", "1───┤", "2   │", "  3─╯"]);
    }

    #[test]
    fn only_the_way_that_was_taken_is_bright() {
        let tree = Tree::of(&steps_with(&[&[&[1], &[2]], &[], &[&[1]]]));
        let wires = Wires::of(&tree, |from, to| (from, to) == (0, 2));
        let bright = |row: usize| -> String {
            let line = wires.line(row, tree.rows[row].column, &plain("o"), false);
            line.0.into_iter().filter(|part| part.0 == Role::Accent).map(|part| part.1).collect()
        };
        assert_eq!([bright(1), bright(2)], ["├─", ""]);
    }
}
