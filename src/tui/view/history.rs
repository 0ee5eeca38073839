//! A record's timeline: in brief beside the list of records, and in full on a page.

use ratatui::layout::Rect;
use serde_json::Value;

use super::canvas::{Canvas, columns, padded, rows, take_top};
use super::line::{Line, blank, line, muted, plain, split_at_width, strong, width, wrap};
use super::panes::{Pane, Space};
use super::parts::{command_hint, time_of_day};
use super::story::{Entry, Story};
use super::{sections, story_picture};
use crate::model::{FieldChange, Record, SYSTEM, Version, value_text};
use crate::tui::command::Command;
use crate::tui::effect::History;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, words};

/// Only this much of a value is shown, since it can hold a megabyte.
const MOST_COLUMNS: usize = 2000;
/// More of what lies ahead would push the present off the page.
const MOST_AHEAD: usize = 8;
/// From this width on, an entry names its actor.
const ROOM_FOR_ACTORS: usize = 72;

/// The timeline comes before the fields, since the list has those too.
pub fn panes(model: &Model, record: &Record, space: Space) -> Vec<Pane> {
    let fields = sections::fields(&record.fields, space.width);
    let fields = Pane::new(strong(model.language().pick("Fields", "Felder")), fields).with_least(4);
    vec![pane(model, record, space, space.rows * 3 / 5), fields]
}

/// The picture above the entries takes up to `picture_rows`.
pub fn pane(model: &Model, record: &Record, space: Space, picture_rows: usize) -> Pane {
    let language = model.language();
    let hint = command_hint(model, Command::History, language.pick("in full", "vollständig"));
    let has_key = Command::History.works_on(model.screen());
    let hint = if has_key { hint } else { Line::default() };
    let pane = |lines| Pane::new(title(model, &record.key), lines).with_aside(hint);
    let Some(history) = model.history_of(&record.key) else {
        return pane(vec![muted("…")]);
    };
    let story = Story::of(model, history);
    let mut lines = match picture_rows {
        0 => Vec::new(),
        _ => story_picture::draw(model, history, &story, space.width, picture_rows),
    };
    if !lines.is_empty() && space.rows > lines.len() + 6 {
        lines.push(Line::default());
    }
    let left = space.rows.saturating_sub(lines.len());
    let least = lines.len() + left.min(6);
    let ahead = &story.ahead[..story.ahead.len().min(MOST_AHEAD).min(left.div_ceil(4))];
    let past = &story.past[..story.past.len().min(history.limit)];
    let layout = Layout::of(model, ahead.iter().chain(past), space.width);
    lines.extend(ahead.iter().rev().chain(past).map(|entry| layout.in_brief(entry)));
    pane(lines).with_least(least)
}

fn title(model: &Model, key: &str) -> Line {
    let key = words::record_label(key, model.language());
    strong(tr!(model.language(), "History of {key}", "Verlauf von {key}"))
}

pub fn draw(canvas: &mut Canvas, model: &Model, key: &str, scroll: usize, area: Rect) {
    let language = model.language();
    let zone = muted(model.zone().name());
    let mut inside = canvas.frame(area, Role::Border, title(model, key), zone);
    let Some(history) = model.history_of(key) else { return };
    let room = columns(padded(inside));
    let story = Story::of(model, history);
    let picture = story_picture::draw(model, history, &story, room, rows(inside) * 2 / 5);
    if !picture.is_empty() {
        canvas.lines(padded(take_top(&mut inside, picture.len())), picture);
        let order = muted(language.pick("newest first", "neueste zuerst"));
        canvas.rule(take_top(&mut inside, 1), order, story_picture::legend(model));
    }
    canvas.scrolling(padded(inside), whole_list(model, history, &story, room), scroll);
}

fn whole_list(model: &Model, history: &History, story: &Story, room: usize) -> Vec<Line> {
    let language = model.language();
    let ahead = &story.ahead[..story.ahead.len().min(MOST_AHEAD)];
    let layout = Layout::of(model, ahead.iter().chain(&story.past), room);
    let mut lines = Vec::new();
    if ahead.len() < story.ahead.len() {
        lines.push(muted(language.pick("More follows later.", "Später folgt mehr.")));
    }
    lines.extend(ahead.iter().rev().flat_map(|entry| layout.in_full(entry)));
    if !ahead.is_empty() {
        let now = line(Role::Title, language.pick("now ", "jetzt ")).pad_left(layout.time + 1);
        lines.push(now.and(Role::Border, "─".repeat(room.saturating_sub(layout.time + 1))));
    }
    lines.extend(story.past.iter().flat_map(|entry| layout.in_full(entry)));
    if history.has_earlier {
        lines.push(muted(
            language
                .pick("Scroll on for earlier changes.", "Weiterblättern zeigt frühere Änderungen."),
        ));
    } else if history.versions.last().is_none_or(|oldest| oldest.version != 1) {
        lines.push(muted(language.pick(
            "The store holds no earlier changes.",
            "Frühere Änderungen enthält der Speicher nicht.",
        )));
    }
    lines
}

/// The widths of the columns of a list of entries.
struct Layout<'a> {
    model: &'a Model,
    time: usize,
    subject: usize,
    room: usize,
}

impl<'a> Layout<'a> {
    fn of<'e>(model: &'a Model, entries: impl Iterator<Item = &'e Entry<'e>>, room: usize) -> Self {
        let mut layout = Self { model, time: 0, subject: 0, room };
        for entry in entries {
            layout.time = layout.time.max(layout.time_of(entry).width());
            layout.subject = layout.subject.max(entry.subject.width().min(room / 3));
        }
        layout
    }

    fn time_of(&self, entry: &Entry) -> Line {
        let format = if self.room >= 90 { "%H:%M:%S" } else { "%H:%M" };
        time_of_day(self.model, entry.at, self.model.zone(), format)
    }

    fn head(&self, entry: &Entry) -> Line {
        let subject = entry.subject.clone().pad(self.subject).then(blank(2));
        Line::join([self.time_of(entry).pad_left(self.time), entry.glyph.clone(), subject], " ")
    }

    /// The engine's own doing goes without a name.
    fn actor(entry: &Entry) -> Line {
        muted(if entry.actor == SYSTEM && entry.version.is_none() { "" } else { entry.actor })
    }

    fn in_brief(&self, entry: &Entry) -> Line {
        let row = self.head(entry).then(entry.what.clone()).cut(self.room);
        if self.room < ROOM_FOR_ACTORS { row } else { row.beside(Self::actor(entry), self.room) }
    }

    /// Cuts nothing off. In a narrow window the text stands below its subject.
    fn in_full(&self, entry: &Entry) -> Vec<Line> {
        let head = self.head(entry);
        let is_narrow = head.width() > self.room * 3 / 5;
        let indent = if is_narrow { 2 } else { head.width() };
        let room = self.room.saturating_sub(indent);
        let mut body: Vec<_> = match entry.version {
            Some(version) => version.changes.iter().flat_map(|it| change(it, room)).collect(),
            None if entry.what.width() <= room => vec![entry.what.clone()],
            None => wrap(Role::Plain, &entry.what.text(), room),
        };
        let actor = Self::actor(entry);
        match body.first_mut() {
            Some(first) if first.width() + actor.width() + 2 <= room => {
                *first = std::mem::take(first).beside(actor, room);
            }
            _ if actor.width() > 0 => body.push(actor.pad_left(room)),
            _ => {}
        }
        if is_narrow || body.is_empty() {
            body.insert(0, Line::default());
        }
        let mut head = Some(head);
        body.into_iter()
            .map(|text| head.take().unwrap_or_else(|| blank(indent)).then(text))
            .collect()
    }
}

fn change(change: &FieldChange, room: usize) -> Vec<Line> {
    let label = line(Role::Accent, &change.path).cut(room / 2).then(blank(2));
    let values = format!("{} → {}", shown(&change.old), shown(&change.new));
    label.labelling(Role::Plain, &values, room)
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
    let changes = version.changes.iter().flat_map(|it| change(it, room.saturating_sub(2)));
    lines.extend(changes.map(|line| blank(2).then(line)));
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
