//! A record's history: in brief below the list of records, and in full on a page.

use ratatui::layout::Rect;
use serde_json::Value;

use super::canvas::{Canvas, columns, padded};
use super::line::{
    Line, blank, line, muted, paragraphs, plain, split_at_width, strong, width, wrap,
};
use super::panes::{Pane, Space};
use super::parts::{command_hint, time_of_day};
use super::sections;
use super::table::{Column, aligned};
use crate::model::{Record, Version, value_text};
use crate::tui::command::Command;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, words};

/// Only this much of a value is shown, since it can hold a megabyte.
const MOST_COLUMNS: usize = 2000;

/// Gives the record's fields, and its latest changes.
pub fn panes(model: &Model, record: &Record, space: Space) -> Vec<Pane> {
    let language = model.language();
    let title = strong(language.pick("History", "Verlauf"));
    let hint = command_hint(model, Command::History, language.pick("in full", "vollständig"));
    let versions = model.history_of(&record.key).map_or(&[][..], |history| &history.versions);
    vec![
        Pane::new(strong(&record.key), sections::fields(&record.fields, space.width)),
        Pane::new(title, in_brief(model, versions.iter(), space.width)).with_aside(hint),
    ]
}

fn in_brief<'a>(
    model: &Model,
    versions: impl Iterator<Item = &'a Version>,
    room: usize,
) -> Vec<Line> {
    let rows = versions.map(|version| {
        vec![
            time_of_day(model, version.at, model.zone(), "%H:%M:%S"),
            muted(&version.actor),
            plain(words::changes(&version.changes)),
        ]
    });
    let columns = vec![
        Column::new("", 8, 0).right(),
        Column::new("", 6, 1),
        Column::new("", 20, 0).stretching(),
    ];
    aligned(columns, rows.collect(), room)
}

pub fn draw(canvas: &mut Canvas, model: &Model, key: &str, scroll: usize, area: Rect) {
    let language = model.language();
    let title = strong(tr!(language, "History of {key}", "Verlauf von {key}"));
    let order = muted(language.pick("newest first", "neueste zuerst"));
    let inside = padded(canvas.frame(area, Role::Border, title, order));
    let Some(history) = model.history_of(key) else { return };
    let versions = history.versions.iter().map(|version| in_full(model, version, columns(inside)));
    let mut parts: Vec<_> = versions.collect();
    if history.has_earlier {
        let (english, german) =
            ("Scroll on for earlier changes.", "Weiterblättern zeigt frühere Änderungen.");
        parts.push(vec![muted(language.pick(english, german))]);
    } else if history.versions.last().is_none_or(|oldest| oldest.version != 1) {
        let (english, german) = (
            "The store holds no earlier changes.",
            "Frühere Änderungen enthält der Speicher nicht.",
        );
        parts.push(vec![muted(language.pick(english, german))]);
    }
    canvas.scrolling(inside, paragraphs(parts), scroll);
}

pub fn in_full(model: &Model, version: &Version, room: usize) -> Vec<Line> {
    let heading = [
        strong(format!("Version {}", version.version)),
        plain(words::instant(version.at, model.zone(), model.language())),
    ];
    let heading = Line::join(heading, "  ");
    let mut lines = if heading.width() + 2 + width(&version.actor) <= room {
        vec![Line::join([heading, muted(&version.actor)], "  ")]
    } else {
        [vec![heading], wrap(Role::Muted, &version.actor, room)].concat()
    };
    for change in &version.changes {
        let label = blank(2).then(line(Role::Accent, &change.path)).cut(room / 2).then(blank(2));
        let values = format!("{} → {}", shown(&change.old), shown(&change.new));
        lines.extend(label.labelling(Role::Plain, &values, room));
    }
    lines
}

fn shown(value: &Value) -> String {
    let text = value_text(value);
    match split_at_width(&text, MOST_COLUMNS) {
        _ if value.is_null() => "-".to_owned(),
        ("", "") => "\"\"".to_owned(),
        (head, "") => head.to_owned(),
        (head, _) => format!("{head}…"),
    }
}
