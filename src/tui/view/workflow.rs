//! A workflow's tree, with how many of its live runs stand at each step.

use super::diagram::{Diagram, Mark, about};
use super::line::{Line, line, muted, strong};
use super::panes::{Pane, Space};
use super::parts::{countdown, number, share_of};
use crate::model::{RunsAtStep, RunsByStep, StepKind};
use crate::text::fold_case;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, words};

/// From this width on, each count has a bar.
const ROOM_FOR_BARS: usize = 70;
const BAR_CELLS: usize = 6;

/// Returns the workflow's counts, once they have been loaded.
pub fn counts<'a>(model: &'a Model, workflow: &str) -> Option<&'a RunsByStep> {
    let counts = model.data.runs_by_step.as_ref();
    counts.filter(|counts| fold_case(&counts.workflow) == fold_case(workflow))
}

/// Takes at most `space`.
pub fn pane(model: &Model, counts: &RunsByStep, space: Space) -> Pane {
    let language = model.language();
    let name = &counts.workflow;
    let runs = number(counts.runs, language);
    let title = strong(match counts.runs {
        1 => tr!(language, "{name}: where its live run is", "{name}: wo sein aktiver Lauf steht"),
        _ => tr!(
            language,
            "{name}: where its {runs} live runs are",
            "{name}: wo seine {runs} aktiven Läufe stehen"
        ),
    });
    let lines = diagram(model, counts, space.width).for_pane(model, space.rows);
    Pane { least: lines.len(), ..Pane::new(title, lines) }
}

fn diagram(model: &Model, counts: &RunsByStep, room: usize) -> Diagram {
    let language = model.language();
    let steps = counts.today.as_ref().map_or(&[][..], |today| &today.steps);
    let most = counts.steps.iter().map(|step| step.runs).max().unwrap_or(0);
    let digits = number(most, language).len();
    let mut marks = Vec::new();
    for (index, at) in counts.steps.iter().enumerate() {
        let (glyph, role) = match (at.stuck, at.runs) {
            (0, 0) => ("○", Role::Muted),
            (0, _) => ("●", Role::Good),
            _ => ("×", Role::Error),
        };
        let mut mark = Mark {
            glyph: line(role, glyph),
            name: line(if at.runs == 0 { Role::Muted } else { Role::Strong }, &at.step),
            about: match steps.get(index) {
                Some(step) => about(&step.kind, &words::step(step, language)),
                None => muted(
                    language.pick("no longer in the config", "nicht mehr in der Konfiguration"),
                ),
            },
            // Stuck runs outweigh any number of others.
            weight: at.stuck.saturating_mul(most + 1).saturating_add(at.runs),
            ..Mark::default()
        };
        if at.runs > 0 {
            let count = strong(number(at.runs, language)).pad_left(digits);
            let bar = if room >= ROOM_FOR_BARS { bar(at, most) } else { Line::default() };
            let is_timeout =
                steps.get(index).is_some_and(|step| matches!(step.kind, StepKind::WaitFor { .. }));
            mark.status = Line::join([count, bar], " ");
            mark.aside = Line::join([stuck(model, at), next(model, at, is_timeout)], ", ");
        }
        marks.push(mark);
    }
    Diagram::new(model, steps, marks, |_, _| false, room)
}

/// Any run shows as one cell at least, and so does any stuck one.
fn bar(at: &RunsAtStep, most: u64) -> Line {
    let cells =
        |runs: u64| share_of(BAR_CELLS, runs as f64 / most as f64).max(usize::from(runs > 0));
    let stuck = cells(at.stuck);
    let others = cells(at.runs).saturating_sub(stuck);
    line(Role::Error, "■".repeat(stuck)).and(Role::Good, "■".repeat(others))
}

fn stuck(model: &Model, at: &RunsAtStep) -> Line {
    let count = number(at.stuck, model.language());
    match at.stuck {
        0 => Line::default(),
        _ => line(Role::Error, tr!(model.language(), "{count} stuck", "{count} blockiert")),
    }
}

fn next(model: &Model, at: &RunsAtStep, is_timeout: bool) -> Line {
    let language = model.language();
    let words = if is_timeout {
        language.pick("next timeout in ", "nächstes Zeitlimit in ")
    } else {
        language.pick("next in ", "nächster in ")
    };
    at.next_due.map(|due| muted(words).then(countdown(due - model.now))).unwrap_or_default()
}

/// Words the runs at a step for the tree of one of them, as in `12 runs, 3 stuck`.
pub fn tally(model: &Model, at: &RunsAtStep) -> Line {
    let language = model.language();
    let count = number(at.runs, language);
    let runs = match at.runs {
        0 => String::new(),
        1 => tr!(language, "1 run", "1 Lauf"),
        _ => tr!(language, "{count} runs", "{count} Läufe"),
    };
    let runs = if at.stuck == at.runs { Line::default() } else { line(Role::Accent, runs) };
    Line::join([runs, stuck(model, at)], ", ")
}
