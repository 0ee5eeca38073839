//! The columns and cells of each kind of list.

use super::line::{Line, line, muted, plain, strong};
use super::parts::{Look, in_zone, near, number};
use super::table::Column;
use super::{events, schedules, steps, timers};
use crate::calendar::format_duration;
use crate::model::{Stuck, value_text};
use crate::text::excerpt;
use crate::tui::list::{Item, Kind};
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::words;

pub fn columns(model: &Model, kind: Kind) -> Vec<Column> {
    let language = model.language();
    let column = |english, german, least, expendable| {
        Column::new(language.pick(english, german), least, expendable)
    };
    let time = |english, german, expendable| {
        Column::new(in_zone(model, language.pick(english, german)), 11, expendable)
    };
    let id = || Column::new("ID", 2, 1).right();
    let state = || column("STATE", "STATUS", 9, 0);
    match kind {
        Kind::Timers => timers::columns(model),
        Kind::Events => events::columns(model),
        Kind::Runs => vec![
            id(),
            column("WORKFLOW", "WORKFLOW", 12, 0).stretching(),
            column("RECORD", "DATENSATZ", 8, 2),
            state(),
            column("AT", "BEI", 14, 3).stretching(),
            time("STARTED", "GESTARTET", 4),
        ],
        Kind::Schedules => vec![
            column("SCHEDULE", "ZEITPLAN", 12, 0).stretching(),
            column("HOURS", "ZEITEN", 16, 2).stretching(),
            column("ZONE", "ZEITZONE", 8, 3),
            column("NOW", "JETZT", 8, 0),
            column("TIMERS", "TIMER", 5, 1).right(),
        ],
        Kind::Stuck => vec![
            column("WHAT", "WAS", 14, 0).stretching(),
            column("FOR", "SEIT", 7, 2).right(),
            column("CAUSE", "URSACHE", 34, 0).stretching(),
            column("REMEDY", "ABHILFE", 8, 1),
        ],
        Kind::Drift => vec![
            id(),
            column("TIMER", "TIMER", 12, 0).stretching(),
            column("SCHEDULE", "ZEITPLAN", 8, 4),
            time("OLD", "ALT", 2),
            time("NEW", "NEU", 0),
            column("MOVES BY", "DIFFERENZ", 8, 3).right(),
        ],
        Kind::Records => vec![
            column("KEY", "SCHLÜSSEL", 8, 0),
            column("FIELDS", "FELDER", 12, 0).stretching(),
            time("CHANGED", "GEÄNDERT", 1),
        ],
        Kind::Deliveries => vec![
            id(),
            column("ACTION", "AKTION", 10, 0).stretching(),
            state(),
            column("FOR", "FÜR", 6, 3),
            column("LAST ATTEMPT", "LETZTER VERSUCH", 16, 2).stretching(),
            time("CREATED", "ANGELEGT", 4),
        ],
    }
}

pub fn cells(model: &Model, item: &Item) -> Vec<Line> {
    let language = model.language();
    let (time, id) = (|at| near(model, at, model.zone()), |id: i64| muted(id.to_string()));
    match item {
        Item::Timer(timer, drift) => timers::cells(model, timer, drift.as_ref()),
        Item::Event(event) => events::cells(model, event),
        Item::Run(run, is_stuck) => vec![
            id(run.id),
            plain(run.name()),
            plain(&run.record),
            Look::of_run(run, *is_stuck, language).line(),
            steps::place(run, language),
            muted(time(run.started)),
        ],
        Item::Schedule(schedule, users) => vec![
            plain(schedule.name()),
            plain(schedule.summary(language)),
            schedule.zone().map_or(muted(language.pick("the timer's", "die des Timers")), |zone| {
                plain(zone.name())
            }),
            schedules::status(model, schedule),
            line(if *users == 0 { Role::Muted } else { Role::Plain }, number(*users, language)),
        ],
        Item::Stuck(stuck) => vec![
            stuck_name(model, stuck),
            muted(words::countdown(model.now - stuck.since)),
            line(Role::Warning, stuck.cause.get(language)),
            plain(words::remedy(stuck.remedy, language)),
        ],
        Item::Drift(drift) => {
            let sign = if drift.new < drift.old { '-' } else { '+' };
            vec![
                id(drift.timer),
                plain(&drift.name),
                muted(drift.schedule.as_deref().unwrap_or("-")),
                muted(time(drift.old)),
                strong(time(drift.new)),
                line(
                    Role::Warning,
                    format!("{sign}{}", format_duration((drift.new - drift.old).abs())),
                ),
            ]
        }
        Item::Record(record) => {
            let fields = record.fields.leaves().into_iter().take(12);
            let fields = fields.map(|(path, value)| {
                muted(format!("{path} ")).and(Role::Plain, excerpt(&value_text(value)))
            });
            vec![plain(&record.key), Line::join(fields, "  "), muted(time(record.updated))]
        }
        Item::Delivery(delivery) => vec![
            id(delivery.id),
            plain(&delivery.action),
            Look::of_delivery(delivery, language).line(),
            events::owner(model, delivery.timer, delivery.run),
            plain(delivery.attempts.last().map_or("-", |attempt| &attempt.status)),
            muted(time(delivery.created)),
        ],
    }
}

pub fn stuck_name(model: &Model, stuck: &Stuck) -> Line {
    Line::join([events::owner(model, stuck.timer, stuck.run), plain(&stuck.name)], " ")
}
