//! The columns and cells of each kind of list.

use super::line::{Line, line, muted, plain, strong};
use super::parts::{StateStyle, in_zone, number, record_label, short_time};
use super::stuck::Shown;
use super::table::Column;
use super::{columns, events, schedules};
use crate::model::value_text;
use crate::text::excerpt;
use crate::tui::list::columns::{Ranked, of_fields};
use crate::tui::list::{Item, List, ListKind, Row};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{views, words};

/// `room` is the width of the whole list.
pub fn columns(model: &Model, list: &List, room: usize) -> Vec<Column> {
    let language = model.language();
    let column = |english, german, least, drop_order| {
        Column::new(language.pick(english, german), least, drop_order)
    };
    let time = |english, german, drop_order| {
        Column::new(in_zone(model, language.pick(english, german)), 11, drop_order)
    };
    let id = || Column::new("ID", 2, 1).right();
    let state = || column("STATE", "STATUS", 9, 0);
    let headings = |ranked: Vec<Ranked>| columns::headings(model, list, &ranked, room);
    match list.source.kind {
        ListKind::Timers | ListKind::Runs | ListKind::Clocks => headings(list.ranked_columns()),
        ListKind::Events => events::columns(model),
        ListKind::Schedules => vec![
            column("SCHEDULE", "ZEITPLAN", 12, 0).stretching(),
            column("HOURS", "ZEITEN", 16, 2).stretching(),
            column("ZONE", "ZEITZONE", 8, 3),
            column("NOW", "JETZT", 8, 0),
            column("TIMERS", "TIMER", 5, 1).right(),
        ],
        ListKind::Stuck => vec![
            column("WHAT", "WAS", room_for_stuck_names(model), 0).stretching(),
            column("FOR", "SEIT", 7, 2).right(),
            column("CAUSE", "URSACHE", 48 - room_for_stuck_names(model), 0).stretching(),
            column("REMEDY", "ABHILFE", 8, 1),
        ],
        ListKind::Drift => vec![
            id(),
            column("TIMER", "TIMER", 12, 0).stretching(),
            column("SCHEDULE", "ZEITPLAN", 8, 4),
            time("OLD", "ALT", 2),
            time("NEW", "NEU", 0),
            column("MOVES BY", "DIFFERENZ", 8, 3).right(),
        ],
        ListKind::Records => {
            let mut columns = vec![column("KEY", "SCHLÜSSEL", 8, 0)];
            columns.extend(headings(of_fields(&list.fields)));
            if columns.len() == 1 {
                columns.push(column("FIELDS", "FELDER", 12, 0).stretching());
            }
            columns.push(time("CHANGED", "GEÄNDERT", 10));
            columns
        }
        ListKind::Deliveries => vec![
            id(),
            column("ACTION", "AKTION", 10, 0).stretching(),
            state(),
            column("FOR", "FÜR", 6, 3),
            column("LAST ATTEMPT", "LETZTER VERSUCH", 16, 2).stretching(),
            time("CREATED", "ANGELEGT", 4),
        ],
    }
}

/// Gives the cells of each of these rows of the list.
pub fn cells(model: &Model, list: &List, rows: &[Row], room: usize) -> Vec<Vec<Line>> {
    let ranked = list.ranked_columns();
    let of_record = of_fields(&list.fields);
    let cells = rows.iter().map(|row| match &row.item {
        Item::Record(record) if !of_record.is_empty() => {
            let mut cells = vec![plain(record_label(model, &record.key))];
            cells.extend(columns::cells(model, row, &of_record, room));
            cells.push(muted(short_time(model, record.updated, model.zone())));
            cells
        }
        item if ranked.is_empty() => fixed_cells(model, item),
        _ => columns::cells(model, row, &ranked, room),
    });
    cells.collect()
}

/// Gives the cells of a row whose columns cannot be picked.
fn fixed_cells(model: &Model, item: &Item) -> Vec<Line> {
    let language = model.language();
    let time = |at| short_time(model, at, model.zone());
    let id = |id: i64| muted(id.to_string());
    match item {
        Item::Timer(..) | Item::Run(..) | Item::Clock(_) => Vec::new(),
        Item::Event(event) => events::cells(model, event),
        Item::Schedule(schedule, users) => vec![
            plain(schedule.name()),
            plain(schedule.summary(language)),
            schedule.zone().map_or(muted(language.pick("the timer's", "die des Timers")), |zone| {
                plain(zone.name())
            }),
            schedules::status(model, schedule),
            line(if *users == 0 { Role::Muted } else { Role::Plain }, number(*users, language)),
        ],
        Item::Stuck(stuck) => Shown::of_entry(model, stuck).cells(model),
        Item::StuckGroup(group) => Shown::of_group(model, group).cells(model),
        Item::Drift(drift) => {
            let sign = if drift.new < drift.old { '-' } else { '+' };
            let distance = words::countdown((drift.new - drift.old).abs());
            vec![
                id(drift.timer),
                plain(&drift.name),
                muted(drift.schedule.as_deref().unwrap_or("-")),
                muted(time(drift.old)),
                strong(time(drift.new)),
                line(Role::Warning, format!("{sign}{distance}")),
            ]
        }
        Item::Record(record) => {
            let fields = record.fields.leaves().into_iter().take(12);
            let fields = fields.map(|(path, value)| {
                muted(format!("{path} ")).and(Role::Plain, excerpt(&value_text(value)))
            });
            vec![
                plain(record_label(model, &record.key)),
                Line::join(fields, "  "),
                muted(time(record.updated)),
            ]
        }
        Item::Delivery(delivery) => vec![
            id(delivery.id),
            plain(&delivery.action),
            StateStyle::of_delivery(delivery, language).line(),
            muted(views::subject(delivery.timer, delivery.run, language).unwrap_or_default()),
            plain(delivery.attempts.last().map_or("-", |attempt| &attempt.status)),
            muted(time(delivery.created)),
        ],
    }
}

/// A clock's name ends in its ticket's key, which is of no use when it is cut.
fn room_for_stuck_names(model: &Model) -> usize {
    let widths = model.list().window.rows.iter().filter_map(|row| match &row.item {
        Item::Stuck(stuck) if stuck.clock.is_some() => Some(&row.item),
        Item::StuckGroup(group) if group.first.clock.is_some() => Some(&row.item),
        _ => None,
    });
    let widths = widths.filter_map(|item| fixed_cells(model, item).first().map(Line::width));
    widths.max().unwrap_or_default().clamp(14, 32)
}
