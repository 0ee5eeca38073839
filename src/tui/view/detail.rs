//! The panes of a list, most of them about its selected row.

use super::line::{Line, muted, plain, strong, wrap};
use super::panes::{Pane, Space};
use super::parts::{key_of, number, record_label, short_time_in_zone, sparkline};
use super::stuck::Shown;
use super::{clocks, events, history, schedules, sections, steps, strip};
use crate::model::{Drift, State, Timer, Verb};
use crate::tui::command::Command;
use crate::tui::list::{Item, ListKind};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, views};

/// With fewer rows than this, the panes leave out the record's fields, which the list has too.
const ROWS_FOR_RECORD: usize = 20;

pub fn panes(model: &Model, space: Space) -> Vec<Pane> {
    let mut panes = model.selected().map_or_else(Vec::new, |item| of_item(model, item, space));
    let list = model.list();
    if !list.window.rows.is_empty() {
        let title = strong(model.language().pick("Without a clock", "Ohne Uhr"));
        let at = panes.len().min(1);
        panes.insert(at, Pane::new(title, clocks::without_clock(model, space.width)).with_least(1));
    }
    if list.source.kind.hides_ended() && space.rows >= ROWS_FOR_RECORD {
        panes.extend(of_record(model, space));
    }
    if let Some(record) = model.record_beside_list() {
        // A clock's own pane has a picture of its record already.
        let picture_rows = if list.source.kind == ListKind::Clocks { 0 } else { space.rows / 5 };
        panes.push(history::pane(
            model,
            record,
            Space { rows: space.rows / 2, ..space },
            picture_rows,
        ));
    }
    if list.source.kind == ListKind::Timers {
        panes.push(transitions(model, space));
    }
    panes.retain(|pane| !pane.lines.is_empty());
    panes
}

fn of_item(model: &Model, item: &Item, space: Space) -> Vec<Pane> {
    let room = space.width;
    let (title, lines) = match item {
        Item::Timer(timer, drift) => {
            (timer_title(model, timer), of_timer(model, timer, drift.as_ref(), space))
        }
        Item::Run(run, _) => return steps::panes(model, run, space),
        Item::Schedule(schedule, _) => {
            (schedules::title(model, schedule), schedules::week(model, schedule, room))
        }
        Item::Event(named) => {
            (strong(&named.name), events::in_full(model, &named.event, model.zone(), room))
        }
        Item::Stuck(stuck) => return Shown::of_entry(model, stuck).panes(model, space),
        Item::StuckGroup(group) => return Shown::of_group(model, group).panes(model, space),
        Item::Clock(clock) => return clocks::panes(model, clock, space),
        Item::Record(record) => return history::panes(model, record, space),
        Item::Delivery(delivery) => {
            (strong(&delivery.action), sections::delivery(model, delivery, room))
        }
        Item::Drift(_) => return Vec::new(),
    };
    vec![Pane { least: lines.len(), ..Pane::new(title, lines) }]
}

fn of_record(model: &Model, space: Space) -> Option<Pane> {
    let record = model.record().filter(|record| !record.fields.0.is_empty())?;
    Some(Pane::new(
        strong(record_label(model, &record.key)),
        sections::fields(&record.fields, space.width),
    ))
}

fn transitions(model: &Model, space: Space) -> Pane {
    let feed = model.data.feed.as_deref().unwrap_or_default();
    let title = strong(model.language().pick("Transitions", "Übergänge"));
    let lines = events::feed(model, feed, space.width);
    Pane::new(title, lines).with_aside(recent_firings(model)).with_least(1)
}

/// Shows the recent firings as a sparkline.
fn recent_firings(model: &Model) -> Line {
    const MINUTES: usize = 20;
    let recent = &model.data.recent[model.data.recent.len().saturating_sub(MINUTES)..];
    let fired: Vec<_> = recent.iter().map(|minute| minute.completed).collect();
    let count = fired.iter().sum();
    let language = model.language();
    if count == 0 {
        return Line::default();
    }
    let count = number(count, language);
    let words =
        tr!(language, " {count} fired in {MINUTES} min", " {count} ausgelöst in {MINUTES} Min.");
    sparkline(&fired, Role::Accent).and(Role::Muted, words)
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

fn of_timer(model: &Model, timer: &Timer, drift: Option<&Drift>, space: Space) -> Vec<Line> {
    let room = space.width;
    let language = model.language();
    let zone = model.zone_for(timer.setup.zone);
    let Some(account) = views::timer_account_in(timer, model.run_of_timer(), zone, language) else {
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
    let mut picture = strip::across(model, timer, action, room);
    // Half a picture tells nothing.
    if picture.len() >= space.rows {
        picture.clear();
    }
    let text_height = (space.rows - picture.len()).max(1);
    if lines.len() > text_height {
        // What does not fit joins the last line, which then ends in an ellipsis.
        let overflow = lines.split_off(text_height - 1);
        lines.push(Line::join(overflow, " "));
    }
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
