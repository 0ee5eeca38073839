//! Events as rows: in the Events tab, the dashboard's feed and histories.

use super::line::{Line, blank, line, muted, plain};
use super::parts::{StateStyle, in_zone, time_of_day, without_this_year};
use super::table::{Column, aligned};
use crate::calendar::Zone;
use crate::model::{Event, EventKind, UNNAMED};
use crate::tui::list::{ClockEvent, NamedEvent};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::views::{self, EventRow};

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
    let [subject, what, detail, actor] = parts_of(model, event, model.zone());
    let at = time_of_day(model, event.at, model.zone(), "%H:%M:%S");
    vec![at, Line::join([subject, plain(name)], " "), what, detail, actor]
}

pub fn feed(model: &Model, events: &[NamedEvent], room: usize) -> Vec<Line> {
    // In a narrow pane, the timer's name matters more than the detail and the actor.
    let kept = if room < 76 { 3 } else { usize::MAX };
    let mut columns = columns(model);
    columns.truncate(kept);
    for column in &mut columns {
        column.title.clear();
    }
    let rows = events.iter().map(|event| cells(model, event).into_iter().take(kept).collect());
    aligned(columns, rows.collect(), room)
}

/// Shows one event a line. `of_several` names each event's timer, to tell apart those of a run.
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
        let [subject, what, detail, actor] = parts_of(model, event, zone);
        let subject = if of_several { subject } else { Line::default() };
        vec![time_of_day(model, event.at, zone, TO_THE_MILLISECOND), subject, what, detail, actor]
    });
    aligned(columns, rows.collect(), room)
}

/// Shows one event whole, over as many lines as it needs.
pub fn in_full(model: &Model, event: &Event, zone: Zone, room: usize) -> Vec<Line> {
    let [subject, what, detail, actor] = parts_of(model, event, zone);
    let at = time_of_day(model, event.at, zone, TO_THE_MILLISECOND);
    let mut lines = vec![Line::join([at, subject, what, actor], "  ")];
    if detail.width() > 0 {
        lines.extend(blank(2).labelling(Role::Plain, &detail.text(), room));
    }
    lines
}

fn parts_of(model: &Model, event: &Event, zone: Zone) -> [Line; 4] {
    let EventRow { subject, what, detail } = views::event_row(event, zone, model.language());
    // The event of a run's start names its record, which says nothing if that is the run's own.
    let own_record = format!(" ({UNNAMED}run{})", event.run.unwrap_or_default());
    let detail = detail.strip_suffix(&own_record).unwrap_or(&detail);
    let detail = without_this_year(model, detail, event.due.as_slice(), zone);
    let role = match (event.kind, event.to) {
        (
            EventKind::StepFailed
            | EventKind::DeliveryFailed
            | EventKind::ClockMissed
            | EventKind::ClockFailed,
            _,
        ) => Role::Error,
        (EventKind::ClockMet, _) => Role::Good,
        (EventKind::ClockPaused, _) => Role::Paused,
        (_, Some(state)) => StateStyle::of_state(state, model.language()).role,
        _ => Role::Plain,
    };
    if let Some(ClockEvent { name, rest, .. }) = ClockEvent::of(event, model.language()) {
        return [plain(name), line(role, what), plain(rest), muted(&event.actor)];
    }
    [muted(subject.unwrap_or_default()), line(role, what), plain(detail), muted(&event.actor)]
}
