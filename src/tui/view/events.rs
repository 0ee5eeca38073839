//! Events as rows: in the Events tab, the dashboard's feed and histories.

use super::line::{Line, blank, line, muted, plain};
use super::parts::{Look, briefly, in_zone, stamp};
use super::table::{Column, aligned};
use crate::calendar::Zone;
use crate::model::{Event, EventKind, RunId, TimerId};
use crate::tui::list::NamedEvent;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::words;

const TO_THE_MILLISECOND: &str = "%H:%M:%S%.3f";

pub fn columns(model: &Model) -> Vec<Column> {
    let language = model.language();
    vec![
        Column::new(in_zone(model, language.pick("AT", "UM")), 8, 1).right(),
        Column::new(language.pick("OF", "VON"), 14, 0).stretching(),
        Column::new(language.pick("EVENT", "EREIGNIS"), 8, 0),
        Column::new("DETAIL", 16, 2).stretching(),
        Column::new(language.pick("ACTOR", "AKTEUR"), 6, 3),
    ]
}

pub fn cells(model: &Model, NamedEvent { event, name }: &NamedEvent) -> Vec<Line> {
    let [subject, what, detail, actor] = words_of(model, event, model.zone());
    let at = stamp(model, event.at, model.zone(), "%H:%M:%S");
    vec![at, Line::join([subject, plain(name)], " "), what, detail, actor]
}

pub fn feed(model: &Model, events: &[NamedEvent], room: usize) -> Vec<Line> {
    let mut columns = columns(model);
    columns.iter_mut().for_each(|column| column.title.clear());
    aligned(columns, events.iter().map(|event| cells(model, event)).collect(), room)
}

/// `of_several` tells apart the timers of a run.
pub fn history(
    model: &Model,
    events: &[Event],
    zone: Zone,
    of_several: bool,
    room: usize,
) -> Vec<Line> {
    let columns = vec![
        Column::new("", 8, 1).right(),
        Column::new("", 0, 3),
        Column::new("", 8, 0),
        Column::new("", 20, 0).stretching(),
        Column::new("", 6, 2),
    ];
    let rows = events.iter().map(|event| {
        let [subject, what, detail, actor] = words_of(model, event, zone);
        let subject = if of_several { subject } else { Line::default() };
        vec![stamp(model, event.at, zone, TO_THE_MILLISECOND), subject, what, detail, actor]
    });
    aligned(columns, rows.collect(), room)
}

/// One event whole, over as many lines as it needs.
pub fn in_full(model: &Model, event: &Event, zone: Zone, room: usize) -> Vec<Line> {
    let [subject, what, detail, actor] = words_of(model, event, zone);
    let mut lines = vec![Line::join(
        [stamp(model, event.at, zone, TO_THE_MILLISECOND), subject, what, actor],
        "  ",
    )];
    if detail.width() > 0 {
        lines.extend(blank(2).labelling(Role::Plain, &detail.text(), room));
    }
    lines
}

/// `#7`, or `run 3` for what has no timer.
pub fn owner(model: &Model, timer: Option<TimerId>, run: Option<RunId>) -> Line {
    match (timer, run) {
        (Some(id), _) => muted(format!("#{id}")),
        (None, Some(id)) => muted(format!("{} {id}", model.language().pick("run", "Lauf"))),
        (None, None) => Line::default(),
    }
}

fn words_of(model: &Model, event: &Event, zone: Zone) -> [Line; 4] {
    let (what, detail) = words::event(event, zone, model.language());
    let detail = briefly(model, &detail, event.due.as_slice(), zone);
    let role = match (event.kind, event.to) {
        (EventKind::StepFailed | EventKind::DeliveryFailed, _) => Role::Error,
        (_, Some(state)) => Look::of_state(state, model.language()).role,
        _ => Role::Plain,
    };
    [owner(model, event.timer, event.run), line(role, what), plain(detail), muted(&event.actor)]
}
