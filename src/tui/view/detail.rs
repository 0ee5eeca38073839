//! The pane below a list, about its selected row.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows};
use super::line::{Line, muted, plain, strong, wrap};
use super::parts::{key_of, short_time_in_zone};
use super::stuck::Shown;
use super::{clocks, events, history, schedules, sections, steps, strip};
use crate::model::{Drift, State, Timer, Verb};
use crate::tui::command::Command;
use crate::tui::list::Item;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, views};

/// Cuts the pane off the bottom of the list's `inside`, and draws it.
pub fn draw(canvas: &mut Canvas, model: &Model, inside: &mut Rect) {
    let Some(item) = model.selected() else { return };
    let room = columns(padded(*inside));
    let half = rows(*inside) / 2;
    let (title, height, lines) = match item {
        Item::Timer(timer, drift) => {
            let height = if half > 8 { 6 } else { 5 };
            let lines = of_timer(model, timer, drift.as_ref(), room, height);
            (timer_title(model, timer), height, lines)
        }
        Item::Run(run, _) => return steps::pane(canvas, model, run, inside, half),
        Item::Schedule(schedule, _) => {
            let height = (rows(*inside) - 7).min(11);
            (schedules::title(model, schedule), height, schedules::week(model, schedule, room))
        }
        Item::Event(named) => {
            (strong(&named.name), 3, events::in_full(model, &named.event, model.zone(), room))
        }
        Item::Stuck(stuck) => {
            return Shown::of_entry(model, stuck).draw_panes(canvas, model, inside);
        }
        Item::StuckGroup(group) => {
            return Shown::of_group(model, group).draw_panes(canvas, model, inside);
        }
        Item::Clock(row) => return clocks::pane(canvas, model, &row.clock, inside),
        Item::Record(record) => return history::panes(canvas, model, record, inside, half + 1),
        Item::Delivery(delivery) => {
            (strong(&delivery.action), half, sections::delivery(model, delivery, room))
        }
        Item::Drift(_) => return,
    };
    let pane = canvas.pane_below(inside, height, title, Line::default());
    canvas.lines(padded(pane), lines);
}

fn timer_title(model: &Model, timer: &Timer) -> Line {
    let title = strong(format!("#{} {}", timer.id, timer.name));
    let Some(run) = model.run_of_timer() else { return title };
    let language = model.language();
    let name = run.name();
    let count = run.workflow.steps.len();
    let position = match run.step_of_timer(timer).map(|index| index + 1) {
        Some(step) => tr!(
            language,
            "workflow {name}, step {step} of {count}",
            "Workflow {name}, Schritt {step} von {count}"
        ),
        None if views::start_timer(run) == Some(timer.id) => {
            tr!(language, "the start of workflow {name}", "der Start von Workflow {name}")
        }
        None => tr!(language, "workflow {name}", "Workflow {name}"),
    };
    Line::join([title, muted(position)], " · ")
}

fn of_timer(
    model: &Model,
    timer: &Timer,
    drift: Option<&Drift>,
    room: usize,
    height: usize,
) -> Vec<Line> {
    let language = model.language();
    let Some(account) = views::timer_account(timer, model.run_of_timer(), language) else {
        return sections::fault(model, timer, room);
    };
    let summary = account.summary;
    let mut lines = match drift {
        Some(drift) => wrap(Role::Warning, &drift_note(model, timer, drift), room),
        None => wrap(Role::Plain, &format!("{summary} {}", next_break(model, timer)), room),
    };
    let action = match &timer.spec.action {
        Some(action) => muted(language.pick("Then: ", "Danach: ")).then(plain(action)),
        None => Line::default(),
    };
    let picture = strip::across(model, timer, action, room);
    let text_height = height.saturating_sub(picture.len()).max(1);
    // What does not fit joins the last line, which then ends in an ellipsis.
    let overflow = lines.split_off((text_height - 1).min(lines.len()));
    lines.push(Line::join(overflow, " "));
    lines.resize(text_height, Line::default());
    lines.extend(picture);
    lines
}

pub fn drift_note(model: &Model, timer: &Timer, drift: &Drift) -> String {
    let time = |at| short_time_in_zone(model, at, model.zone_for(timer.setup.zone));
    tr!(
        model.language(),
        "Its schedule or zone rules changed. Press {} to move it from {} to {}.",
        "Zeitplan oder Zeitzonenregeln sind geändert. {} verschiebt ihn von {} auf {}.",
        key_of(model, Command::Operate(&Verb::RECALCULATE)),
        time(drift.old),
        time(drift.new)
    )
}

/// Says when a waiting timer's clock next stops and starts, if it does before it fires.
pub fn next_break(model: &Model, timer: &Timer) -> String {
    let language = model.language();
    let calendar = &timer.setup.calendar;
    let Some(due) = timer.due.filter(|due| timer.state == State::Waiting && *due > model.now)
    else {
        return String::new();
    };
    let time = |at| short_time_in_zone(model, at, model.zone_for(timer.setup.zone));
    let resumes = |from| calendar.next_open(from).ok().map(time);
    let words = match calendar.open_until(model.now) {
        Some(stop) if stop < due => resumes(stop).map(|again| {
            tr!(language, "Stops {}, resumes {again}.", "Stoppt {}, weiter {again}.", time(stop))
        }),
        None if !calendar.is_open(model.now) => resumes(model.now)
            .map(|again| tr!(language, "Resumes {again}.", "Zählt weiter {again}.")),
        _ => None,
    };
    words.unwrap_or_default()
}
