//! A run's steps, the routes between them, and where it stands.

use std::collections::{HashMap, HashSet};

use super::diagram::{Diagram, Mark, about, is_zoomed};
use super::line::{Line, line, muted, plain, strong};
use super::panes::{Pane, Space};
use super::parts::{StateStyle, countdown, number, short_time, short_time_in_zone};
use super::stuck::gist;
use super::{future, workflow};
use crate::model::{Branch, BranchStatus, Run, RunsByStep, State, Timer, Visit, outcome};
use crate::text::{Language, fold_case};
use crate::tr;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::{self, StepProgress, StepRow};

/// A long tree leaves the run's future a third of the rows, once there are this many.
const ROWS_FOR_FUTURE: usize = 9;

pub fn title(run: &Run, language: Language) -> String {
    tr!(language, "Run {} {}", "Lauf {} {}", run.id, run.name())
}

/// Shows the run's tree and its future. The workflow's live runs get a pane where there is room, and
/// else a column in the run's tree.
pub fn panes(model: &Model, run: &Run, space: Space) -> Vec<Pane> {
    let language = model.language();
    let steps = run.workflow.steps.len();
    let counts = workflow::counts(model, run.name());
    // The count of one run would only repeat its own tree.
    let counts = counts.filter(|counts| counts.runs > u64::from(run.is_live()));
    let has_pane = is_zoomed(model) || space.rows >= 2 * steps + ROWS_FOR_FUTURE;
    let in_column = counts.filter(|_| !has_pane);

    let mut marks = marks(model, run, model.timers_of_run());
    let mut aside = Line::default();
    if let Some(counts) = in_column {
        add_tallies(model, run, counts, &mut marks);
        let runs = number(counts.runs, language);
        aside = muted(tr!(language, "live runs: {runs}", "aktive Läufe: {runs}"));
    }
    let has_future = run.is_live() && space.rows >= ROWS_FOR_FUTURE;
    let most = if has_future && steps > space.rows { space.rows * 2 / 3 } else { space.rows };
    let lines = tree(model, run, marks, space.width).for_pane(model, most);
    let mut left = space.rows.saturating_sub(lines.len() + 1);
    let least = lines.len();
    let own = Pane::new(strong(title(run, language)), lines).with_aside(aside).with_least(least);

    let of_workflow = counts.filter(|_| has_pane).map(|counts| {
        let pane = workflow::pane(model, counts, Space { rows: steps.max(left / 2), ..space });
        left = left.saturating_sub(pane.lines.len() + 1);
        pane
    });
    let future = future::pane(model, run, Space { rows: left, ..space });
    [Some(own), future, of_workflow].into_iter().flatten().collect()
}

fn add_tallies(model: &Model, run: &Run, counts: &RunsByStep, marks: &mut [Mark]) {
    let occupied = counts.steps.iter().filter(|at| at.runs > 0);
    let by_name: HashMap<_, _> = occupied.map(|at| (fold_case(&at.step), at)).collect();
    for (step, mark) in run.workflow.steps.iter().zip(marks) {
        if let Some(at) = by_name.get(&fold_case(&step.name)) {
            mark.aside = workflow::tally(model, at);
        }
    }
}

/// Names the steps at which the run stands.
pub fn current_steps(run: &Run, language: Language) -> Line {
    let names = run.progress.branches.iter().map(|branch| {
        let role = match branch.status {
            BranchStatus::Starting(_) => {
                return muted(language.pick("not started", "vor dem Start"));
            }
            BranchStatus::Failed { .. } => Role::Error,
            BranchStatus::Manual => Role::Warning,
            _ => Role::Plain,
        };
        let attached = language.pick("attached timer", "angehängter Timer");
        line(role, run.step_of(branch).map_or(attached, |step| &step.name))
    });
    Line::join(names, ", ")
}

/// `timers` are those of the run that are known, and `focus` is the one being inspected.
pub fn diagram(
    model: &Model,
    run: &Run,
    timers: &[Timer],
    focus: Option<&Timer>,
    room: usize,
) -> Diagram {
    let mut marks = marks(model, run, timers);
    if let Some(mark) = focus.and_then(|timer| marks.get_mut(run.step_of_timer(timer)?)) {
        mark.status = line(Role::Title, model.language().pick("this timer", "dieser Timer"));
        mark.weight = u64::MAX;
    }
    tree(model, run, marks, room)
}

fn tree(model: &Model, run: &Run, marks: Vec<Mark>, room: usize) -> Diagram {
    let steps = &run.workflow.steps;
    let visits = &run.progress.visits;
    let current: HashSet<_> = run.progress.branches.iter().filter_map(|it| it.step).collect();
    let is_taken = |from: usize, to: usize| {
        let is_reached = visits.contains_key(&to) || current.contains(&to);
        visits.get(&from).is_some_and(|visit| {
            let step = &steps[from];
            let route = step.route(&visit.outcome).or(step.route(outcome::COMPLETED));
            // Only the latest outcome is known, and a loop may have taken others before.
            is_reached && (visit.count > 1 || route.is_some_and(|route| route.contains(&to)))
        })
    };
    Diagram::new(model, steps, marks, is_taken, room)
}

/// Gives a mark for each step, and then one for each timer that was attached to the run.
fn marks(model: &Model, run: &Run, timers: &[Timer]) -> Vec<Mark> {
    let language = model.language();
    let at_branch = |branch: &Branch, name: &str| {
        let (style, status) = branch_status(model, run, branch, timers);
        let weight = if style.role == Role::Error { 3 } else { 2 };
        let glyph = line(style.role, style.glyph);
        Mark { glyph, name: strong(name), status, weight, ..Mark::default() }
    };
    let mut marks = Vec::new();
    for (index, row) in views::step_rows(run, language).into_iter().enumerate() {
        let StepRow { step, summary, progress } = row;
        let mark = match progress {
            StepProgress::Current(branch) => {
                let mark = at_branch(branch, &step.name);
                let round = run.progress.visits.get(&index).map(|it| u64::from(it.count) + 1);
                let round = round.map(|round| tr!(language, "round {round}", "Runde {round}"));
                let status = Line::join([mark.status, muted(round.unwrap_or_default())], ", ");
                Mark { status, ..mark }
            }
            StepProgress::Ended(visit) => {
                Mark { name: plain(&step.name), ..ended(model, run, visit) }
            }
            StepProgress::NotReached => {
                Mark { glyph: muted("○"), name: muted(&step.name), ..Mark::default() }
            }
        };
        marks.push(Mark { about: about(&step.kind, &summary), ..mark });
    }
    // A run that has ended has its place where it got to.
    let last = run.progress.visits.iter().max_by_key(|(_, visit)| visit.at);
    if let Some(mark) = last.filter(|_| !run.is_live()).and_then(|(step, _)| marks.get_mut(*step)) {
        mark.weight = 1;
    }
    for branch in run.progress.branches.iter().filter(|branch| branch.step.is_none()) {
        let name = timer_of(branch, timers).map_or("", |timer| &timer.name);
        let about = muted(language.pick("attached timer", "angehängter Timer"));
        marks.push(Mark { about, ..at_branch(branch, name) });
    }
    marks
}

/// Says when and how a step last ended.
fn ended(model: &Model, run: &Run, visit: &Visit) -> Mark {
    let state = match visit.outcome.as_str() {
        outcome::CANCELLED => State::Cancelled,
        outcome::ERROR => State::Error,
        _ => State::Finished,
    };
    let style = StateStyle::of_state(state, model.language());
    let time = match model.zone_for(run.zone_in_force()) {
        zone if zone == model.zone() => short_time(model, visit.at, zone),
        zone => short_time_in_zone(model, visit.at, zone),
    };
    let parts = [
        plain(if visit.outcome == outcome::COMPLETED { "" } else { &visit.outcome }),
        muted(time),
        muted(if visit.count > 1 { format!("{}×", visit.count) } else { String::new() }),
    ];
    let glyph = line(style.role, style.glyph);
    Mark { glyph, status: Line::join(parts, " "), ..Mark::default() }
}

fn timer_of<'a>(branch: &Branch, timers: &'a [Timer]) -> Option<&'a Timer> {
    timers.iter().find(|timer| Some(timer.id) == branch.timer())
}

fn branch_status(
    model: &Model,
    run: &Run,
    branch: &Branch,
    timers: &[Timer],
) -> (StateStyle, Line) {
    let language = model.language();
    let live = StateStyle::of_state(State::Waiting, language);
    let waits = |english, german| (live, line(Role::Good, language.pick(english, german)));
    match (&branch.status, timer_of(branch, timers)) {
        (BranchStatus::Failed { fault, .. }, _) => (
            StateStyle::of_state(State::Error, language),
            line(Role::Error, gist(fault.message.get(language))),
        ),
        (BranchStatus::Manual, _) => (
            StateStyle { role: Role::Warning, glyph: "?", ..live },
            line(Role::Warning, language.pick("needs an outcome", "braucht ein Ergebnis")),
        ),
        (BranchStatus::Starting(_), timer) => {
            let style = StateStyle { role: Role::Muted, glyph: "○", ..live };
            let status = match timer.map(|timer| (timer.state, timer.due)) {
                Some((State::Waiting, Some(due))) => {
                    muted(language.pick("starts in ", "startet in "))
                        .then(countdown(due - model.now))
                }
                Some((state, _)) => StateStyle::of_state(state, language).line(),
                None => muted(language.pick("not started", "vor dem Start")),
            };
            (style, status)
        }
        (_, Some(timer)) => {
            let style = StateStyle::of_state(timer.state, language);
            let label = match branch.status {
                BranchStatus::Condition { .. } => tr!(language, "timeout ", "Zeitlimit "),
                _ => format!("#{} ", timer.id),
            };
            let status = match (timer.state, timer.due, &timer.details.fault) {
                (State::Waiting, Some(due), _) => muted("in ").then(countdown(due - model.now)),
                (State::Error, _, Some(fault)) => {
                    line(style.role, gist(fault.message.get(language)))
                }
                _ => line(style.role, style.word),
            };
            (style, muted(label).then(status))
        }
        (_, None) if run.is_paused() => {
            let style = StateStyle::of_state(State::Paused, language);
            (style, line(style.role, style.word))
        }
        (BranchStatus::Join, None) => waits("awaits the others", "wartet auf die anderen"),
        (BranchStatus::Queued | BranchStatus::Ready | BranchStatus::Script, None) => {
            waits("running", "läuft")
        }
        (_, None) => waits("waiting", "wartet"),
    }
}
