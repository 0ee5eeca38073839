//! The dialog that asks before an action is held or released, with the backlog of a release.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, rows, take_bottom};
use super::line::{Line, line, muted, plain, strong, wrap};
use super::parts::{command_hint, key_hint, key_of, number, short_time};
use super::popup;
use super::table::{Column, aligned};
use crate::model::{HoldBacklog, ReleaseOptions};
use crate::tui::command::Command;
use crate::tui::hold::HoldDialog;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{tr, views, words};

/// The backlog names this many actions, and counts the rest.
const MOST_ACTIONS: usize = 5;

pub fn draw(canvas: &mut Canvas, model: &Model, dialog: &HoldDialog, body: Rect) {
    let language = model.language();
    let room = columns(body).saturating_sub(4).min(68);
    let name = dialog.scope.name();
    let name = name.get(language);
    let (title, text, choices) = match &dialog.backlog {
        _ if !dialog.is_release => (
            tr!(language, "Hold {name}?", "Sperren: {name}?"),
            wrap(Role::Plain, views::hold_effect(language), room),
            Vec::new(),
        ),
        None => (tr!(language, "Counting the backlog…", "Zähle den Rückstau…"), vec![], vec![]),
        Some(backlog) => (
            tr!(language, "Release {name}?", "Freigeben: {name}?"),
            backlog_lines(model, backlog, room),
            choices(model, backlog, dialog.options),
        ),
    };
    let gap = usize::from(rows(body) >= 14);
    let height = text.len() + choices.len() + 2 + 2 * gap;
    let mut inside = popup::open(canvas, body, (room, height), Role::Warning, &title);
    let yes = if dialog.is_at_reason {
        key_hint("enter", &tr!(language, "then {}", "dann {}", key_of(model, Command::Confirm)))
    } else {
        command_hint(model, Command::Confirm, language.pick("yes", "ja"))
    };
    let keys = Line::join([yes, key_hint("esc", language.pick("no", "nein"))], "   ");
    canvas.put(take_bottom(&mut inside, 1), keys);
    take_bottom(&mut inside, gap);
    let mut row = take_bottom(&mut inside, 1);
    let role = if dialog.is_at_reason { Role::Title } else { Role::Plain };
    canvas.append(&mut row, line(role, language.pick("Reason  ", "Grund  ")));
    if dialog.reason.text().is_empty() && !dialog.is_at_reason {
        canvas.put(row, muted(language.pick("optional; type it here", "optional; hier eintippen")));
    }
    canvas.entry(row, &dialog.reason, dialog.is_at_reason);
    take_bottom(&mut inside, gap);
    // In a short window the choices stay, and the backlog is cut.
    canvas.lines(take_bottom(&mut inside, choices.len()), choices);
    canvas.lines(inside, text);
}

fn backlog_lines(model: &Model, backlog: &HoldBacklog, room: usize) -> Vec<Line> {
    let language = model.language();
    let show_time = |at| short_time(model, at, model.zone());
    let mut lines =
        wrap(Role::Muted, &views::hold_sentence(&backlog.hold, show_time, language), room);
    let cells = backlog.actions.iter().take(MOST_ACTIONS).map(|waiting| {
        let count = number(waiting.deliveries, language);
        let age = words::countdown(model.now - waiting.oldest);
        vec![
            strong(&waiting.action),
            plain(tr!(language, "{count} waiting", "{count} wartend")),
            muted(tr!(language, "the oldest for {age}", "die älteste seit {age}")),
        ]
    });
    let columns = vec![Column::new("", 4, 0), Column::new("", 4, 0).right(), Column::new("", 4, 1)];
    lines.extend(aligned(columns, cells.collect(), room));
    let more = backlog.actions.len().saturating_sub(MOST_ACTIONS);
    if more > 0 {
        lines.push(muted(tr!(language, "and {more} more", "und {more} weitere")));
    }
    if let Some(rest) = views::still_held(&backlog.still_held, language) {
        lines.extend(wrap(Role::Warning, &rest, room));
    }
    lines
}

/// Shows what can be dropped, and what the release then comes to.
fn choices(model: &Model, backlog: &HoldBacklog, options: ReleaseOptions) -> Vec<Line> {
    let language = model.language();
    let of_runs = number(backlog.of_cancelled_runs(), language);
    let of_clocks = number(backlog.of_ended_clocks(), language);
    let choice = |key: char, is_on: bool, words: String| {
        key_hint(&key.to_string(), &format!("[{}] {words}", if is_on { 'x' } else { ' ' }))
    };
    let mut lines = Vec::new();
    if backlog.of_cancelled_runs() > 0 || options.drop_cancelled {
        let words = tr!(
            language,
            "drop {of_runs} of runs that were cancelled meanwhile",
            "{of_runs} aus inzwischen stornierten Läufen verwerfen"
        );
        lines.push(choice(HoldDialog::DROP_CANCELLED_KEY, options.drop_cancelled, words));
    }
    if backlog.of_ended_clocks() > 0 || options.drop_ended_alerts {
        let words = tr!(
            language,
            "drop {of_clocks} of SLA clocks that have ended meanwhile",
            "{of_clocks} von inzwischen beendeten SLA-Uhren verwerfen"
        );
        lines.push(choice(HoldDialog::DROP_ALERTS_KEY, options.drop_ended_alerts, words));
    }
    let dropped = backlog.dropped_by(options);
    let sent = number(backlog.deliveries() - dropped, language);
    let dropped = number(dropped, language);
    lines.push(strong(tr!(
        language,
        "{sent} will be sent, and {dropped} dropped.",
        "Gesendet werden {sent}, verworfen {dropped}."
    )));
    lines
}
