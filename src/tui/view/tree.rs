//! Lays a workflow out as a tree, with one row for each step. Pure.
//!
//! A step hangs below the last step that every way to it passes. So branches are indented, and the
//! step where they meet again comes after all of them. Routes that the tree cannot show run in
//! lanes to its right. A route that leads upwards is a loop, and is only named.

use crate::model::{Step, outcome};

/// From this column on, the largest branch goes straight on, so that a chain of choices stays flat.
const DEEP: usize = 2;
/// No step is indented further. Its routes then take lanes.
pub const LAST_COLUMN: usize = 5;
/// A route that finds no lane is only named.
pub const MOST_LANES: usize = 3;

#[derive(Debug)]
pub struct Tree {
    pub rows: Vec<Row>,
    /// The row of each step.
    pub row_of: Vec<usize>,
}

#[derive(Debug)]
pub struct Row {
    pub step: usize,
    pub column: usize,
    /// The row from which a rail of the tree leads here.
    pub parent: Option<usize>,
    /// The other rows above that lead here, from the top.
    pub sources: Vec<usize>,
    /// The lane in which the `sources` come.
    pub lane: Option<usize>,
}

/// How a route from one row to another is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Rail,
    Lane,
    /// It leads down, and has no line.
    Jump,
    Loop,
}

impl Tree {
    pub fn of(steps: &[Step]) -> Self {
        let graph = Graph::of(steps);
        let mut tree = Self { rows: Vec::new(), row_of: vec![0; steps.len()] };
        let roots = graph.order.iter().filter(|step| graph.predecessors[**step].is_empty());
        let mut open: Vec<_> = roots.rev().map(|step| Row::new(*step, 0, None)).collect();
        while let Some(row) = open.pop() {
            let index = tree.add(row, &graph);
            let below = graph.rows_below(&tree.rows[index], index);
            open.extend(below.into_iter().rev());
        }
        tree.assign_lanes();
        tree
    }

    pub fn link(&self, from: usize, to: usize) -> Link {
        match &self.rows[to] {
            _ if to <= from => Link::Loop,
            row if row.parent == Some(from) => Link::Rail,
            row if row.lane.is_some() => Link::Lane,
            _ => Link::Jump,
        }
    }

    /// Adds a row whose predecessors all have theirs, and returns its index.
    fn add(&mut self, mut row: Row, graph: &Graph) -> usize {
        let sources = graph.predecessors[row.step].iter().map(|step| self.row_of[*step]);
        row.sources = sources.filter(|source| Some(*source) != row.parent).collect();
        row.sources.sort_unstable();
        let index = self.rows.len();
        // A step right below another reads as its successor, so one that is not steps aside.
        if let Some(above) = self.rows.last()
            && above.column == row.column
            && row.parent.is_none()
            && row.sources.last() != Some(&(index - 1))
        {
            row.column = (row.column + 1).min(LAST_COLUMN);
        }
        self.row_of[row.step] = index;
        self.rows.push(row);
        index
    }

    /// The lane that ends first lies innermost, so that nested branches do not cross.
    fn assign_lanes(&mut self) {
        let mut free_from = [0; MOST_LANES];
        for (index, row) in self.rows.iter_mut().enumerate() {
            let Some(first) = row.sources.first() else { continue };
            row.lane = free_from.iter().position(|free| free <= first);
            if let Some(lane) = row.lane {
                free_from[lane] = index + 1;
            }
        }
    }
}

impl Row {
    fn new(step: usize, column: usize, parent: Option<usize>) -> Self {
        Self { step, column, parent, sources: Vec::new(), lane: None }
    }
}

/// A workflow without its loops. All lists are indexed by step.
struct Graph<'a> {
    steps: &'a [Step],
    /// Each step comes after its predecessors.
    order: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
    /// The steps with several predecessors that hang below each step, in the order of `order`.
    meetings: Vec<Vec<usize>>,
    /// How many steps hang below each step, at any depth.
    weights: Vec<usize>,
}

impl<'a> Graph<'a> {
    fn of(steps: &'a [Step]) -> Self {
        let count = steps.len();
        let mut order = Vec::new();
        let mut ranks = vec![0; count];
        let mut predecessors = vec![Vec::new(); count];
        let mut is_seen = vec![false; count];
        // A step that no route reaches starts a tree of its own.
        for root in 0..count {
            let start = order.len();
            order.extend(in_route_order(steps, root, &mut is_seen));
            for (rank, step) in order.iter().enumerate().skip(start) {
                ranks[*step] = rank;
            }
            for &step in &order[start..] {
                for next in successors(steps, step).filter(|next| ranks[*next] > ranks[step]) {
                    if predecessors[next].last() != Some(&step) {
                        predecessors[next].push(step);
                    }
                }
            }
        }

        let mut hangs_below = vec![0; count];
        let mut meetings = vec![Vec::new(); count];
        for &step in &order {
            let common = |mut one: usize, mut other: usize| {
                while one != other {
                    let later = if ranks[one] > ranks[other] { &mut one } else { &mut other };
                    *later = hangs_below[*later];
                }
                one
            };
            // From the last one up, a long line of steps with one error route is walked only once.
            let above = predecessors[step].iter().copied().rev().reduce(common).unwrap_or(step);
            hangs_below[step] = above;
            if predecessors[step].len() > 1 {
                meetings[above].push(step);
            }
        }
        let mut weights = vec![0; count];
        for &step in order.iter().rev().filter(|step| hangs_below[**step] != **step) {
            weights[hangs_below[step]] += weights[step] + 1;
        }
        Self { steps, order, predecessors, meetings, weights }
    }

    /// Places the steps that hang directly below `row`, which has this `index`.
    fn rows_below(&self, row: &Row, index: usize) -> Vec<Row> {
        let Row { step, column, .. } = *row;
        let meetings = &self.meetings[step];
        let mut branches = Vec::new();
        for next in successors(self.steps, step) {
            if self.predecessors[next] == [step] && !branches.contains(&next) {
                branches.push(next);
            }
        }
        let straight_on = self.straight_on(row, &branches);
        branches.retain(|branch| Some(*branch) != straight_on);

        let attached = |step: &usize, column| Row::new(*step, column, Some(index));
        let detached = |step: &usize, column| Row::new(*step, column, None);
        let mut rows = Vec::new();
        if column == LAST_COLUMN {
            rows.extend(straight_on.iter().map(|step| attached(step, column)));
            rows.extend(branches.iter().chain(meetings).map(|step| detached(step, column)));
            return rows;
        }
        let on_the_way = meetings.iter().position(|step| Some(*step) == straight_on);
        let (before, after) = match on_the_way {
            Some(place) => (&meetings[..place], &meetings[place + 1..]),
            None => (&[][..], &meetings[..]),
        };
        rows.extend(branches.iter().map(|step| attached(step, column + 1)));
        rows.extend(before.iter().map(|step| detached(step, column + 1)));
        rows.extend(straight_on.iter().map(|step| attached(step, column)));
        rows.extend(after.iter().map(|step| detached(step, column)));
        rows
    }

    /// Chooses the successor that stays in the row's column. Only the row leads to its `branches`.
    fn straight_on(&self, row: &Row, branches: &[usize]) -> Option<usize> {
        let step = &self.steps[row.step];
        let usual = match step.route(outcome::COMPLETED).or(step.route(outcome::YES)) {
            Some(&[next]) => Some(next),
            _ => None,
        };
        let meets_there = usual.is_some_and(|next| self.meetings[row.step].contains(&next));
        if meets_there && row.column < LAST_COLUMN {
            return usual;
        }
        if row.column >= DEEP || branches.len() == 1 {
            let weight = |branch: &usize| (self.weights[*branch], Some(*branch) == usual);
            let heaviest = branches.iter().copied().max_by_key(weight);
            // Branches that are one step each look best side by side.
            if heaviest.is_some_and(|branch| branches.len() == 1 || self.weights[branch] > 0) {
                return heaviest;
            }
        }
        usual.filter(|next| branches.contains(next))
    }
}

/// A damaged definition may name a step that it lacks.
fn successors(steps: &[Step], step: usize) -> impl Iterator<Item = usize> {
    steps[step].successors().filter(|next| *next < steps.len())
}

/// Lists the unseen steps that `root` leads to, so that only loops lead backwards.
fn in_route_order(steps: &[Step], root: usize, is_seen: &mut [bool]) -> Vec<usize> {
    let mut finished = Vec::new();
    if std::mem::replace(&mut is_seen[root], true) {
        return finished;
    }
    let mut path = vec![(root, successors(steps, root))];
    while let Some((step, rest)) = path.last_mut() {
        if let Some(next) = rest.find(|next| !is_seen[*next]) {
            is_seen[next] = true;
            path.push((next, successors(steps, next)));
        } else {
            finished.push(*step);
            path.pop();
        }
    }
    finished.reverse();
    finished
}

#[cfg(test)]
pub mod tests {
    use super::*;
    use crate::model::{Route, StepKind};

    /// Makes steps whose routes are `completed`, `error` and `timeout`, in that order.
    pub fn steps_with(routes: &[&[&[usize]]]) -> Vec<Step> {
        let step = |(index, routes): (usize, &&[&[usize]])| {
            step_with(index, routes.iter().map(|to| to.to_vec()).collect())
        };
        routes.iter().enumerate().map(step).collect()
    }

    fn step_with(index: usize, routes: Vec<Vec<usize>>) -> Step {
        let outcomes = [outcome::COMPLETED, outcome::ERROR, outcome::TIMEOUT].map(str::to_owned);
        let routes = outcomes.into_iter().zip(routes).map(|(outcome, to)| Route { outcome, to });
        Step { name: index.to_string(), kind: StepKind::Parallel, routes: routes.collect() }
    }

    fn random_steps(seed: u64) -> Vec<Step> {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(0..40);
        let reach = random.usize(2..12);
        let mut steps = Vec::new();
        for index in 0..count {
            let mut routes = vec![Vec::new(); random.usize(1..=3)];
            for to in &mut routes {
                for _ in 0..[0, 1, 1, 1, 1, 3][random.usize(..6)] {
                    let is_near = random.u8(..8) > 0;
                    let ahead = index + random.usize(1..reach);
                    to.push(if is_near { ahead } else { random.usize(..count) });
                }
            }
            steps.push(step_with(index, routes));
        }
        steps
    }

    #[test]
    fn any_graph_has_each_step_once_and_each_route_shown_for_what_it_is() {
        for seed in 0..2000 {
            let steps = random_steps(seed);
            let tree = Tree::of(&steps);
            let mut placed: Vec<_> = tree.rows.iter().map(|row| row.step).collect();
            placed.sort_unstable();
            assert_eq!(placed, (0..steps.len()).collect::<Vec<_>>(), "seed {seed}");

            for (index, row) in tree.rows.iter().enumerate() {
                assert_eq!(tree.row_of[row.step], index, "seed {seed}");
                assert!(row.column <= LAST_COLUMN, "seed {seed}");
                let leads_here = |above: &usize| {
                    steps[tree.rows[*above].step].successors().any(|next| next == row.step)
                };
                let mut drawn: Vec<_> = row.sources.iter().copied().chain(row.parent).collect();
                drawn.sort_unstable();
                assert_eq!(drawn, (0..index).filter(leads_here).collect::<Vec<_>>(), "seed {seed}");
            }
        }
    }

    #[test]
    fn in_any_graph_no_line_runs_through_a_step_or_along_another() {
        for seed in 0..2000 {
            let tree = Tree::of(&random_steps(seed));
            for (index, row) in tree.rows.iter().enumerate() {
                if let Some(parent) = row.parent {
                    let rail = tree.rows[parent].column;
                    let passed = &tree.rows[parent + 1..index];
                    assert!(passed.iter().all(|other| other.column > rail), "seed {seed}");
                    assert!([rail, rail + 1].contains(&row.column), "seed {seed}");
                }
                if row.lane.is_some() {
                    let passed = &tree.rows[row.sources[0]..index];
                    assert!(passed.iter().all(|other| other.lane != row.lane), "seed {seed}");
                }
            }
        }
    }

    #[test]
    fn a_chain_of_choices_stays_flat() {
        // Each even step leads to a last step, or else to the next choice.
        let routes = |index: usize| match index % 2 {
            0 => vec![vec![index + 1], vec![index + 2]],
            _ => Vec::new(),
        };
        let steps: Vec<_> = (0..2000).map(|index| step_with(index, routes(index))).collect();
        let tree = Tree::of(&steps);
        assert_eq!(tree.rows.iter().map(|row| row.column).max(), Some(DEEP + 1));
        assert!(tree.rows[1..].iter().all(|row| row.parent.is_some()));
    }

    #[test]
    fn a_route_to_an_earlier_step_of_the_config_is_no_loop() {
        let tree = Tree::of(&steps_with(&[&[&[2]], &[&[0]], &[&[1]]]));
        assert_eq!(tree.row_of, [0, 2, 1]);
        assert_eq!([tree.link(1, 2), tree.link(2, 0)], [Link::Rail, Link::Loop]);
    }
}
