//! The headings and cells of the lists whose columns can be picked.

use super::line::{Line, line, muted, plain, widest};
use super::parts::{in_zone, record_label, short_time};
use super::table::Column;
use super::{clocks, runs, timers};
use crate::model::{ListColumn, OwnColumn};
use crate::tui::list::columns::{Ranked, SPARE};
use crate::tui::list::{Item, List, ListKind, Row};
use crate::tui::model::Model;
use crate::tui::theme::Role;

/// A field with longer values than this gets the width that the list can give.
const SHORT_FIELD: usize = 20;
/// In a narrow list, a long name such as `assignment_group` must not crowd out its values.
const SHORT_TITLE: usize = 8;
/// From this width on, the column of records is never dropped.
const ROOM_FOR_RECORD: usize = 66;
/// A field with one of these names is headed with its dot, to tell it from the list's own column.
const OWN_TITLES: [&str; 6] = ["id", "state", "status", "record", "schedule", "action"];

/// `room` is the width of the whole list.
pub fn headings(model: &Model, list: &List, all: &[Ranked], room: usize) -> Vec<Column> {
    all.iter().map(|column| heading(model, list, column, all, room)).collect()
}

fn heading(
    model: &Model,
    list: &List,
    (column, rank): &Ranked,
    all: &[Ranked],
    room: usize,
) -> Column {
    let language = model.language();
    let kind = list.source.kind;
    let new = |title: &str, least| Column::new(title, least, *rank).spare(*rank >= SPARE);
    let measure = || {
        let cells = list.window.rows.iter().map(|row| cell(model, row, column, all, room));
        widest(&cells.collect::<Vec<_>>())
    };
    let own = match column {
        ListColumn::Own(own) => *own,
        ListColumn::Field(path) => {
            let width = measure();
            let column = if width > SHORT_FIELD || list.fields.summary.as_ref() == Some(path) {
                new(&field_title(path, width, room), (room / 6).clamp(10, 30).min(width))
                    .stretching()
            } else {
                new(&field_title(path, width, room), 2)
            };
            return column.measured(width);
        }
    };
    let title = own_title(model, kind, own, room);
    match own {
        OwnColumn::Id => new(&title, 2).right(),
        OwnColumn::Name if kind == ListKind::Clocks => new(&title, 3).measured(measure()),
        OwnColumn::Name | OwnColumn::Step => {
            let width = measure();
            let least = if room < 52 {
                10
            } else if room < 92 {
                13
            } else {
                16
            };
            new(&title, least.min(width.max(8))).stretching().measured(width)
        }
        OwnColumn::Record | OwnColumn::Schedule | OwnColumn::Action => {
            new(&title, 6).measured(measure())
        }
        OwnColumn::State => new(&title, if kind == ListKind::Clocks { 10 } else { 9 }),
        OwnColumn::DueIn => new(&title, 7).right(),
        OwnColumn::Due if kind == ListKind::Timers => new(&timers::due_title(model), 14),
        OwnColumn::Due | OwnColumn::Started => new(&in_zone(model, &title), 14),
        OwnColumn::Left => new(&title, 8).right(),
        OwnColumn::Progress => new(&title, bar_cells(room) + 5),
        OwnColumn::Used => new(language.pick("TIME USED", "VERBRAUCHTE ZEIT"), 16),
    }
}

fn own_title(model: &Model, kind: ListKind, column: OwnColumn, room: usize) -> String {
    let language = model.language();
    let title = match (column, kind) {
        (OwnColumn::Id, _) => "ID",
        (OwnColumn::Name, ListKind::Runs) => "WORKFLOW",
        (OwnColumn::Name, ListKind::Clocks) => "SLA",
        (OwnColumn::Name, _) => "TIMER",
        (OwnColumn::Record, _) => language.pick("RECORD", "DATENSATZ"),
        (OwnColumn::Schedule, _) => language.pick("SCHEDULE", "ZEITPLAN"),
        (OwnColumn::Action, _) => language.pick("ACTION", "AKTION"),
        (OwnColumn::State, _) => language.pick("STATE", "STATUS"),
        (OwnColumn::Step, _) => language.pick("AT STEP", "BEI SCHRITT"),
        (OwnColumn::DueIn, ListKind::Clocks) => language.pick("DUE IN", "FÄLLIG"),
        (OwnColumn::DueIn, _) if room < 52 => "IN",
        (OwnColumn::DueIn, ListKind::Runs) => language.pick("MOVES IN", "WEITER IN"),
        (OwnColumn::DueIn, _) => language.pick("FIRES IN", "FÄLLIG IN"),
        (OwnColumn::Due, ListKind::Runs) => language.pick("MOVES AT", "WEITER AM"),
        (OwnColumn::Due, _) => language.pick("DUE AT", "FÄLLIG AM"),
        (OwnColumn::Left, _) => language.pick("WORK LEFT", "RESTZEIT"),
        (OwnColumn::Progress | OwnColumn::Used, ListKind::Clocks) => {
            language.pick("USED", "VERBRAUCH")
        }
        (OwnColumn::Progress | OwnColumn::Used, _) => language.pick("PROGRESS", "FORTSCHRITT"),
        (OwnColumn::Started, _) => language.pick("STARTED", "GESTARTET"),
    };
    title.to_owned()
}

/// `width` is that of the field's widest value.
fn field_title(path: &str, width: usize, room: usize) -> String {
    let title = path.to_uppercase();
    if OWN_TITLES.contains(&&*path.to_lowercase()) {
        return format!(".{title}");
    }
    // A priority's title is far wider than its values.
    if room < 140 && width <= 2 && title.starts_with("PRIO") {
        return "PRIO".to_owned();
    }
    let longest = if room < 116 { SHORT_TITLE } else { SHORT_FIELD };
    plain(title).cut(longest.max(width)).text()
}

pub fn bar_cells(room: usize) -> usize {
    match room {
        ..92 => 5,
        92..146 => 10,
        _ => 20,
    }
}

pub fn cells(model: &Model, row: &Row, columns: &[Ranked], room: usize) -> Vec<Line> {
    let mut cells: Vec<_> =
        columns.iter().map(|(it, _)| cell(model, row, it, columns, room)).collect();
    // A failed timer has no times, so its cause gets their columns.
    if let Item::Timer(timer, _) = &row.item
        && let Some(cause) = timers::cause(model, timer).filter(|_| room >= 52)
    {
        use OwnColumn::{Due, DueIn, Left, Progress};
        let is_time =
            |(it, _): &&Ranked| matches!(it, ListColumn::Own(DueIn | Due | Left | Progress));
        let times = columns.iter().rev().take_while(is_time).count();
        if times > 1 {
            cells.truncate(cells.len() - times);
            cells.push(cause);
        }
    }
    cells
}

fn cell(model: &Model, row: &Row, column: &ListColumn, all: &[Ranked], room: usize) -> Line {
    let role = if row.item.ended().is_some() { Role::Muted } else { Role::Plain };
    let own = match column {
        ListColumn::Field(path) => return line(role, row.fields.get(path).map_or("", |it| it)),
        ListColumn::Own(own) => *own,
    };
    let started = |at| Some(muted(short_time(model, at, model.zone())));
    let cell = match (own, &row.item) {
        (OwnColumn::Id, _) => Some(muted(row.key.id.to_string())),
        (OwnColumn::Record, item) => {
            let label = item.record_key().map(|key| record_label(model, key));
            label.map(|label| line(role, label).cut((room / 4).max(10)))
        }
        (OwnColumn::Started, Item::Timer(timer, _)) => started(timer.started),
        (OwnColumn::Started, Item::Run(run, _)) => started(run.started),
        (OwnColumn::Started, Item::Clock(clock)) => started(clock.started()),
        (OwnColumn::Name, Item::Timer(timer, drift)) => {
            let has_record = all.iter().any(|(it, _)| *it == ListColumn::Own(OwnColumn::Record));
            Some(timers::name(timer, drift.is_some(), has_record && room >= ROOM_FOR_RECORD))
        }
        (_, Item::Timer(timer, _)) => timers::cell(model, timer, own, bar_cells(room)),
        (_, Item::Run(run, next)) => runs::cell(model, run, *next, own),
        (_, Item::Clock(clock)) => clocks::cell(model, clock, own, bar_cells(room)),
        _ => None,
    };
    cell.unwrap_or_else(|| muted("-"))
}
