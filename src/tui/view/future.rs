//! What a run will do if nothing changes.

use super::diagram::is_zoomed;
use super::line::{Line, line, muted, strong, widest, wrap};
use super::panes::{Pane, Space};
use super::parts::short_time;
use crate::calendar::Zone;
use crate::model::{FutureEndKind, Run};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::{self, FutureRow};

/// One entry for each step and a last one for the end. An entry may take several lines.
fn entries(model: &Model, run: &Run, room: usize) -> Vec<Vec<Line>> {
    let language = model.language();
    let future = match model.data.future.as_deref() {
        Some((id, Ok(future))) if *id == run.id => future,
        Some((id, Err(error))) if *id == run.id => {
            return vec![wrap(Role::Warning, error.message.get(language), room)];
        }
        _ => return vec![vec![muted("…")]],
    };
    let rows = views::future_rows(future, language);
    let time = |row: &FutureRow| row.at.map(|at| short_time(model, at, zone_of(model, run)));
    let times: Vec<Line> = rows.iter().map(|row| muted(time(row).unwrap_or_default())).collect();
    let column = match widest(&times) {
        0 => 0,
        width => width + 2,
    };
    let entry = |(row, time): (FutureRow, Line)| {
        let time = time.pad(column);
        let role = match row.end {
            None if row.sends.is_empty() => return vec![time.and(Role::Plain, row.text).cut(room)],
            None => {
                let sends = line(Role::Accent, format!(" · {}", row.sends));
                let step = time.and(Role::Plain, row.text);
                return vec![step.cut(room.saturating_sub(sends.width())).then(sends)];
            }
            Some(FutureEndKind::Finished) => Role::Good,
            Some(FutureEndKind::Stuck) => Role::Error,
            Some(FutureEndKind::Waiting) => Role::Warning,
            Some(FutureEndKind::Cancelled | FutureEndKind::Continues) => Role::Muted,
        };
        time.labelling(role, &row.text, room)
    };
    rows.into_iter().zip(times).map(entry).collect()
}

fn zone_of(model: &Model, run: &Run) -> Zone {
    model.zone_for(run.zone_in_force())
}

fn title(model: &Model, run: &Run) -> Line {
    let zone = zone_of(model, run).abbreviation(model.now);
    strong(views::future_title(model.language())).and(Role::Muted, format!(" · {zone}"))
}

/// Gives all of it under its title, for a page that scrolls. A run that has ended has none.
pub fn paragraph(model: &Model, run: &Run, room: usize) -> Vec<Line> {
    if !run.is_live() {
        return Vec::new();
    }
    std::iter::once(title(model, run)).chain(entries(model, run, room).concat()).collect()
}

/// Takes at most `space`. A run that has ended has no future.
pub fn pane(model: &Model, run: &Run, space: Space) -> Option<Pane> {
    let height = if is_zoomed(model) { usize::MAX } else { space.rows.max(1) };
    let lines =
        run.is_live().then(|| shortened(model, entries(model, run, space.width), height))?;
    Some(Pane { least: lines.len(), ..Pane::new(title(model, run), lines) })
}

/// Keeps the first steps and the end, which matter most.
fn shortened(model: &Model, mut entries: Vec<Vec<Line>>, height: usize) -> Vec<Line> {
    let mut end = entries.pop().unwrap_or_default();
    let mut steps = entries.concat();
    if steps.len() + end.len() > height {
        if !steps.is_empty() {
            end.truncate((height / 2).max(1));
        }
        let kept = height.saturating_sub(end.len());
        let is_cut = steps.len() > kept;
        steps.truncate(kept);
        if let Some(last) = steps.last_mut().filter(|_| is_cut) {
            let note = model.language().pick(" … and more", " … und weitere");
            *last = std::mem::take(last).and(Role::Muted, note);
        }
    }
    steps.extend(end);
    steps
}
