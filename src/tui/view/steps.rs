//! A run's steps, the routes between them, and where it stands.

use super::future;
use super::line::{Line, line, muted, plain, strong};
use super::panes::{Pane, Space};
use super::parts::{StateStyle, countdown, short_time_in_zone};
use super::table::{Column, aligned};
use crate::model::{Branch, BranchStatus, Run, State, Step, Timer, outcome};
use crate::text::Language;
use crate::tr;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::{self, StepProgress, StepRow};

pub struct Diagram {
    pub lines: Vec<Line>,
    /// This is the line of the first step at which the run stands.
    current: usize,
}

impl Diagram {
    pub fn around_current(self, height: usize) -> Vec<Line> {
        let first =
            self.current.saturating_sub(height / 2).min(self.lines.len().saturating_sub(height));
        self.lines.into_iter().skip(first).take(height).collect()
    }
}

pub fn title(run: &Run, language: Language) -> String {
    tr!(language, "Run {} {}", "Lauf {} {}", run.id, run.name())
}

/// Gives the run's steps, and its future.
pub fn panes(model: &Model, run: &Run, space: Space) -> Vec<Pane> {
    let Diagram { lines, current } = diagram(model, run, model.timers_of_run(), None, space.width);
    let steps = Pane::new(strong(title(run, model.language())), lines).with_focus(current);
    [Some(steps), future::pane(model, run, space)].into_iter().flatten().collect()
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
    let language = model.language();
    let steps = &run.workflow.steps;
    let focused = focus.and_then(|timer| run.step_of_timer(timer));
    let mut rows = Vec::new();
    for (index, row) in views::step_rows(run, language).into_iter().enumerate() {
        let StepRow { step, summary, progress } = row;
        let (glyph, role, mut status) = match progress {
            StepProgress::Current(branch) => {
                let (style, status) = branch_status(model, branch, timers);
                (line(style.role, style.glyph), Role::Strong, status)
            }
            StepProgress::Ended(visit) => {
                let state = match visit.outcome.as_str() {
                    outcome::CANCELLED => State::Cancelled,
                    outcome::ERROR => State::Error,
                    _ => State::Finished,
                };
                let style = StateStyle::of_state(state, language);
                let mut parts = Vec::new();
                if visit.outcome != outcome::COMPLETED {
                    parts.push(plain(&visit.outcome));
                }
                parts.push(muted(short_time_in_zone(
                    model,
                    visit.at,
                    model.zone_for(run.zone_in_force()),
                )));
                if visit.count > 1 {
                    parts.push(muted(format!("{}×", visit.count)));
                }
                (line(style.role, style.glyph), Role::Plain, Line::join(parts, " "))
            }
            StepProgress::NotReached => (muted("○"), Role::Muted, Line::default()),
        };
        if focused == Some(index) {
            status = line(Role::Title, language.pick("this timer", "dieser Timer"));
        }
        let number =
            glyph.and(Role::Muted, format!(" {:>1$}", index + 1, steps.len().to_string().len()));
        let routes = routes(step, index, steps.len(), language);
        let what = Line::join([routes, muted(summary)], "  ");
        rows.push(vec![number, muted(step.kind.name()), line(role, &step.name), status, what]);
    }
    for branch in run.progress.branches.iter().filter(|branch| branch.step.is_none()) {
        let (style, status) = branch_status(model, branch, timers);
        let name = strong(timer_of(branch, timers).map_or("", |timer| &timer.name));
        let attached = muted(language.pick("attached", "angehängt"));
        rows.push(vec![line(style.role, style.glyph), muted("timer"), name, status, attached]);
    }
    let columns = vec![
        Column::new("", 3, 0),
        Column::new("", 4, 1),
        Column::new("", 12, 0).stretching(),
        Column::new("", 10, 0),
        Column::new("", 20, 2).stretching(),
    ];
    let current = focused.or(run.progress.branches.iter().filter_map(|branch| branch.step).min());
    Diagram { lines: aligned(columns, rows, room), current: current.unwrap_or(0) }
}

fn timer_of<'a>(branch: &Branch, timers: &'a [Timer]) -> Option<&'a Timer> {
    timers.iter().find(|timer| Some(timer.id) == branch.timer())
}

fn branch_status(model: &Model, branch: &Branch, timers: &[Timer]) -> (StateStyle, Line) {
    let language = model.language();
    let live = StateStyle::of_state(State::Waiting, language);
    let waits = |english, german| (live, line(Role::Good, language.pick(english, german)));
    match (&branch.status, timer_of(branch, timers)) {
        (BranchStatus::Failed { fault, .. }, _) => (
            StateStyle::of_state(State::Error, language),
            line(Role::Error, fault.message.get(language)),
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
            let status = match (timer.state, timer.due) {
                (State::Waiting, Some(due)) => muted("in ").then(countdown(due - model.now)),
                _ => line(style.role, style.word),
            };
            (style, muted(format!("#{} ", timer.id)).then(status))
        }
        (BranchStatus::Queued | BranchStatus::Ready | BranchStatus::Script, None) => {
            waits("running", "läuft")
        }
        (_, None) => waits("waiting", "wartet"),
    }
}

/// Shows the routes that do not simply lead to the next step.
fn routes(step: &Step, index: usize, count: usize, language: Language) -> Line {
    let next: &[usize] = if index + 1 < count { &[index + 1] } else { &[] };
    let routes = step.routes.iter().filter_map(|route| {
        let is_usual = route.outcome == outcome::COMPLETED;
        if (is_usual && route.to == next)
            || (route.outcome == outcome::CANCELLED && route.to.is_empty())
        {
            return None;
        }
        let label = if is_usual { String::new() } else { format!("{} ", route.outcome) };
        let arrow = if route.to.iter().any(|to| *to <= index) { "↑" } else { "→" };
        let numbers: Vec<_> = route.to.iter().map(|to| (to + 1).to_string()).collect();
        let targets = if numbers.is_empty() {
            language.pick("end", "Ende").to_owned()
        } else {
            numbers.join("+")
        };
        let role = if route.outcome == outcome::ERROR { Role::Warning } else { Role::Accent };
        Some(line(role, format!("{label}{arrow} {targets}")))
    });
    Line::join(routes, ", ")
}
