//! The dialog that says what an undo would do.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, rows, take_bottom};
use super::line::{Line, muted, wrap};
use super::parts::{command_hint, key_hint};
use super::popup;
use crate::service::Undo;
use crate::tui::command::Command;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, views};

/// The dialog names this many timers, and as many refusals.
const NAMED: usize = 3;

pub fn draw(canvas: &mut Canvas, model: &Model, preview: Option<&Undo>, body: Rect) {
    let language = model.language();
    let room = columns(body).saturating_sub(4).min(72);
    let Some(undo) = preview else {
        let title = language.pick("Undo", "Rückgängig");
        let inside = popup::open(canvas, body, (room, 1), Role::Accent, title);
        let working = language.pick("Working out what comes back…", "Prüfe, was zurückkommt…");
        canvas.put(inside, muted(working));
        return;
    };
    // The frame and the keys take three rows. What does not fit loses its examples first.
    let most_rows = rows(body).saturating_sub(3);
    let mut text = describe(model, undo, NAMED, room);
    if text.len() > most_rows {
        text = describe(model, undo, 0, room);
    }
    let id = undo.act.id;
    let (role, title, keys) = if undo.restored.done.is_empty() {
        let title = tr!(language, "Operation {id}", "Vorgang {id}");
        (Role::Warning, title, key_hint("esc", language.pick("close", "schließen")))
    } else {
        let yes = command_hint(model, Command::Confirm, language.pick("yes", "ja"));
        let title = tr!(language, "Undo operation {id}?", "Vorgang {id} rückgängig machen?");
        let no = key_hint("esc", language.pick("no", "nein"));
        (Role::Accent, title, Line::join([yes, no], "   "))
    };
    let mut inside = popup::open(canvas, body, (room, text.len() + 2), role, &title);
    canvas.put(take_bottom(&mut inside, 1), keys);
    canvas.more(inside, false, text.len() > rows(inside));
    canvas.lines(inside, text);
}

fn describe(model: &Model, undo: &Undo, examples: usize, room: usize) -> Vec<Line> {
    let (zone, language) = (model.zone(), model.language());
    let mut text = wrap(Role::Plain, &views::act_headline(&undo.act, zone, language), room);
    text.extend(wrap(Role::Strong, &views::undo_summary(undo, language), room));
    if examples > 0 {
        let timers = views::undo_examples(undo, examples, zone, language);
        text.extend(timers.iter().map(|timer| muted(format!("  {timer}"))));
    }
    for warning in views::undo_warnings(undo, language) {
        text.extend(wrap(Role::Warning, &warning, room));
    }
    if !undo.refused.is_empty() {
        text.extend(wrap(Role::Error, &views::undo_refused(undo, language), room));
        for cause in views::undo_refusals(undo, examples.max(1), language) {
            text.extend(muted("  ").labelling(Role::Plain, &cause, room));
        }
    }
    text
}
