//! A workflow's tree with its words: each step's name, its routes and what is going on there.

use super::line::{Line, blank, first_fitting, line, muted, paragraphs, strong, widest};
use super::tree::{Link, Tree};
use super::wires::Wires;
use crate::model::{Route, Step, StepKind, outcome};
use crate::text::Language;
use crate::tr;
use crate::tui::list::Zoom;
use crate::tui::model::Model;
use crate::tui::theme::Role;

const GAP: usize = 2;
/// Names give way to this much of a status.
const LEAST_STATUS: usize = 14;
/// What a step does is left out where it would have less room.
const LEAST_ABOUT: usize = 12;

/// What is going on at one step.
#[derive(Default)]
pub struct Mark {
    pub glyph: Line,
    pub name: Line,
    pub status: Line,
    /// A second column, which gives way before the status does.
    pub aside: Line,
    /// The step's kind, and what it does.
    pub about: Line,
    /// A short pane keeps the steps with the highest weights in view.
    pub weight: u64,
}

pub struct Diagram {
    pub lines: Vec<Line>,
    weights: Vec<u64>,
    language: Language,
}

/// A row before it is fitted into columns.
struct Entry {
    wires: Line,
    /// The outcomes that lead here.
    label: Line,
    /// The routes from here that the wires do not explain.
    exits: Line,
    mark: Mark,
}

impl Diagram {
    /// There is a mark for each step. Any further ones stand below the tree.
    pub fn new(
        model: &Model,
        steps: &[Step],
        mut marks: Vec<Mark>,
        is_taken: impl Fn(usize, usize) -> bool,
        room: usize,
    ) -> Self {
        let language = model.language();
        let tree = Tree::of(steps);
        let wires = Wires::of(&tree, is_taken);
        let further = marks.split_off(steps.len());
        let mut entries = Vec::new();
        for (index, row) in tree.rows.iter().enumerate() {
            let mark = std::mem::take(&mut marks[row.step]);
            entries.push(Entry {
                wires: wires.line(index, row.column, &mark.glyph, model.settings.ascii),
                label: label(&tree, steps, index, language),
                exits: exits(&tree, steps, index, language),
                mark,
            });
        }
        let indent = widest(entries.iter().map(|entry| &entry.wires)).max(2);
        for mark in further {
            let wires = mark.glyph.clone().pad(indent);
            entries.push(Entry { wires, label: Line::default(), exits: Line::default(), mark });
        }
        let weights = entries.iter().map(|entry| entry.mark.weight).collect();
        Self { lines: in_columns(entries, room), weights, language }
    }

    /// Fits a pane of `height` lines. A zoomed pane scrolls, and so has all steps.
    pub fn for_pane(self, model: &Model, height: usize) -> Vec<Line> {
        if is_zoomed(model) { self.for_scrolling(height) } else { self.around_current(height) }
    }

    /// Gives all lines. If the place lies below the first `height`, an excerpt around it comes first.
    pub fn for_scrolling(self, height: usize) -> Vec<Line> {
        let heaviest = self.weights.iter().max();
        let place = self.weights.iter().position(|weight| Some(weight) == heaviest);
        if place.is_none_or(|place| place < height) {
            return self.lines;
        }
        let title = strong(self.language.pick("All steps", "Alle Schritte"));
        paragraphs([self.around_current(height / 2), [vec![title], self.lines].concat()])
    }

    /// Gives at most `height` lines. Each stretch of steps that is left out becomes one line.
    pub fn around_current(&self, height: usize) -> Vec<Line> {
        if self.lines.len() <= height {
            return self.lines.clone();
        }
        let is_kept = rows_to_keep(&self.weights, height);
        let rows: Vec<_> = self.lines.iter().zip(is_kept).collect();
        let kept = rows.iter().filter(|row| row.1).count();
        let mut spare = height.saturating_sub(kept);
        let mut lines = Vec::new();
        for stretch in rows.chunk_by(|one, next| !one.1 && !next.1) {
            let (first, is_kept) = stretch[0];
            if !is_kept {
                let Some(left) = spare.checked_sub(1) else { continue };
                spare = left;
            }
            lines.push(match stretch.len() {
                1 => first.clone(),
                count => {
                    muted(tr!(self.language, "⋮ {count} more steps", "⋮ {count} weitere Schritte"))
                }
            });
        }
        lines.truncate(height);
        lines
    }
}

pub fn is_zoomed(model: &Model) -> bool {
    matches!(model.list().zoom, Zoom::Pane { .. })
}

/// Chooses the heaviest rows, and then those nearest to them. Each gap between them takes a line.
fn rows_to_keep(weights: &[u64], height: usize) -> Vec<bool> {
    let count = weights.len();
    let mut places: Vec<_> = (0..count).filter(|row| weights[*row] > 0).collect();
    places.sort_by_key(|row| std::cmp::Reverse(weights[*row]));
    if places.is_empty() {
        places.push(0);
    }
    let mut is_kept = vec![false; count];
    is_kept[places[0]] = true;
    let mut lines = 1 + usize::from(places[0] > 0) + usize::from(places[0] + 1 < count);
    // Returns whether the row is newly kept.
    let mut keep = |row: usize| {
        if is_kept.get(row) != Some(&false) {
            return false;
        }
        let neighbours = [row.wrapping_sub(1), row + 1];
        let gaps = neighbours.iter().filter(|other| is_kept.get(**other) == Some(&false)).count();
        is_kept[row] = lines + gaps <= height;
        lines += if is_kept[row] { gaps } else { 0 };
        is_kept[row]
    };
    let first = places[0];
    places.retain(|row| *row == first || keep(*row));
    let mut edge = std::collections::VecDeque::from(places);
    while let Some(row) = edge.pop_front() {
        // What comes next matters more than what has been.
        edge.extend([row + 1, row.wrapping_sub(1)].into_iter().filter(|row| keep(*row)));
    }
    is_kept
}

fn outcome_role(route: &Route) -> Role {
    if route.outcome == outcome::ERROR { Role::Warning } else { Role::Accent }
}

/// Names the outcomes whose rail leads to a row. The usual one needs no name, unless it has company.
fn label(tree: &Tree, steps: &[Step], index: usize, language: Language) -> Line {
    let row = &tree.rows[index];
    let Some(parent) = row.parent else {
        let is_unreachable = index > 0 && row.sources.is_empty();
        let words = language.pick("no route → ", "kein Weg → ");
        return muted(if is_unreachable { words } else { "" });
    };
    let routes = steps[tree.rows[parent].step].routes.iter();
    let routes: Vec<_> = routes.filter(|route| route.to.contains(&row.step)).collect();
    if routes.iter().all(|route| route.outcome == outcome::COMPLETED) {
        return Line::default();
    }
    let outcomes = routes.into_iter().map(|route| line(outcome_role(route), &route.outcome));
    Line::join(outcomes, ", ").and(Role::Muted, " → ")
}

/// Names the routes that loop, end the branch or have no line, and the outcomes that take a lane.
fn exits(tree: &Tree, steps: &[Step], index: usize, language: Language) -> Line {
    let step = &steps[tree.rows[index].step];
    let mut exits = Vec::new();
    for route in &step.routes {
        let is_usual = route.outcome == outcome::COMPLETED;
        let mut exit = |arrow: &str, target: &str| {
            let outcome = if is_usual { String::new() } else { format!("{} ", route.outcome) };
            exits.push(
                line(outcome_role(route), outcome + arrow).and(Role::Muted, format!(" {target}")),
            );
        };
        let is_last = index + 1 == tree.rows.len() && step.routes.len() == 1;
        if route.to.is_empty() && !(is_usual && is_last) {
            exit("→", language.pick("end", "Ende"));
        }
        for (target, row) in
            route.to.iter().filter_map(|to| steps.get(*to).zip(tree.row_of.get(*to)))
        {
            match tree.link(index, *row) {
                Link::Rail => {}
                Link::Lane if is_usual => {}
                Link::Lane | Link::Jump => exit("↓", &target.name),
                Link::Loop => exit("↺", &target.name),
            }
        }
    }
    Line::join(exits, ", ")
}

/// Words a step's kind and its `summary`.
pub fn about(kind: &StepKind, summary: &str) -> Line {
    muted(format!("{:<9}{summary}", kind.name()))
}

/// Names come first. Then come the statuses, the routes, the asides and what the steps do.
fn in_columns(entries: Vec<Entry>, room: usize) -> Vec<Line> {
    let with_gap = |width: usize| if width == 0 { 0 } else { width + GAP };
    let head = |entry: &Entry| entry.wires.width() + entry.label.width() + entry.mark.name.width();
    let heads = entries.iter().map(head).max().unwrap_or(0);
    let whole = entries.iter().map(|entry| head(entry) + with_gap(entry.exits.width()));
    let whole = whole.max().unwrap_or(0);
    let statuses = widest(entries.iter().map(|entry| &entry.mark.status)).min(room / 3);
    let asides = widest(entries.iter().map(|entry| &entry.mark.aside));

    let least = heads.min(room.saturating_sub(with_gap(statuses.min(LEAST_STATUS))));
    let left = whole.min(room.saturating_sub(with_gap(statuses) + with_gap(asides))).max(least);
    let mut rest = room.saturating_sub(left + with_gap(statuses));
    let asides = if with_gap(asides) <= rest { asides } else { 0 };
    rest -= with_gap(asides);

    let in_line = |Entry { wires, label, exits, mark }: Entry| {
        let wordings = [label.then(mark.name.clone()), mark.name];
        let name = first_fitting(left.saturating_sub(wires.width()), wordings);
        let mut cells = vec![(Line::join([wires.then(name), exits], "  "), left)];
        cells.push((mark.status, statuses));
        cells.extend((asides > 0).then_some((mark.aside, asides)));
        cells.extend((rest >= with_gap(LEAST_ABOUT)).then(|| (mark.about, rest - GAP)));
        row_of_cells(cells, room)
    };
    entries.into_iter().map(in_line).collect()
}

/// A cell that is too wide runs on over the empty ones after it, and over the last.
fn row_of_cells(cells: Vec<(Line, usize)>, room: usize) -> Line {
    let mut row = Line::default();
    let mut start = 0;
    let last = cells.len() - 1;
    for (index, (cell, width)) in cells.into_iter().enumerate().filter(|(_, cell)| cell.1 > 0) {
        let gives_way = index == last && index > 2 && row.width() + GAP > start;
        if cell.width() > 0 && !gives_way {
            row = match start {
                0 => cell,
                _ => row.pad(start - GAP).then(blank(GAP)).then(cell),
            };
        }
        start += width + GAP;
    }
    row.cut(room)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tui::view::line::plain;

    fn folded(count: usize, places: &[(usize, u64)], height: usize) -> Vec<String> {
        let mut weights = vec![0; count];
        for (row, weight) in places {
            weights[*row] = *weight;
        }
        let lines = (0..count).map(|row| plain(row.to_string())).collect();
        let diagram = Diagram { lines, weights, language: Language::English };
        diagram.around_current(height).iter().map(Line::text).collect()
    }

    #[test]
    fn a_short_pane_keeps_every_place_that_it_can_and_counts_the_rest() {
        assert_eq!(
            folded(200, &[(100, 1)], 5),
            ["⋮ 99 more steps", "99", "100", "101", "⋮ 98 more steps"]
        );
        assert_eq!(folded(200, &[(0, 1), (199, 1)], 4), ["0", "1", "⋮ 197 more steps", "199"]);
        assert_eq!(
            folded(200, &[(50, 1), (150, 2)], 3),
            ["⋮ 150 more steps", "150", "⋮ 49 more steps"]
        );
    }

    #[test]
    fn the_place_is_in_view_at_any_height() {
        for height in 1..12 {
            for place in 0..10 {
                let lines = folded(10, &[(place, 2), (7, 1 + u64::from(place == 7))], height);
                assert_eq!(lines.len(), height.min(10), "{lines:?}");
                assert!(lines.contains(&place.to_string()), "{lines:?}");
            }
        }
    }
}
