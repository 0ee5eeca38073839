//! The questions that take a yes or a no.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, take_bottom};
use super::line::{Line, line, muted, wrap};
use super::parts::{command_hint, key_hint, number};
use super::popup::open;
use crate::tr;
use crate::tui::command::Command;
use crate::tui::model::{Leaving, Model, Question};
use crate::tui::theme::Role;

pub fn discard(canvas: &mut Canvas, model: &Model, body: Rect) {
    let language = model.language();
    let title = language.pick("Discard your changes?", "Änderungen verwerfen?");
    let inside = open(canvas, body, (48, 1), Role::Warning, title);
    let yes = language.pick("discard", "verwerfen");
    canvas.put(inside, answers(model, yes, language.pick("keep editing", "weiter ändern")));
}

pub fn leave(canvas: &mut Canvas, model: &Model, leaving: &Leaving, body: Rect) {
    let language = model.language();
    let title = match leaving.command {
        Command::Quit => language.pick("Quit?", "Beenden?"),
        _ => language.pick("Suspend?", "Unterbrechen?"),
    };
    let room = columns(body).saturating_sub(4).min(60);
    let text: Vec<_> =
        costs(model, leaving).iter().flat_map(|cost| wrap(Role::Plain, cost, room)).collect();
    let mut inside = open(canvas, body, (room, text.len() + 2), Role::Warning, title);
    let keys = answers(model, leaving.command.hint(language), language.pick("stay", "bleiben"));
    canvas.put(take_bottom(&mut inside, 1), keys);
    canvas.lines(inside, text);
}

pub fn ask(canvas: &mut Canvas, model: &Model, question: Option<&Question>, body: Rect) {
    let language = model.language();
    let room = columns(body).saturating_sub(4).min(72);
    let Some(question) = question else {
        let title = language.pick("One moment", "Einen Moment");
        let inside = open(canvas, body, (room, 1), Role::Accent, title);
        canvas.put(
            inside,
            muted(language.pick("Working out what changes…", "Prüfe, was sich ändert…")),
        );
        return;
    };
    let paragraphs = question.paragraphs.iter();
    let text: Vec<_> = paragraphs.flat_map(|(role, text)| wrap(*role, text, room)).collect();
    let height = text.len() + usize::from(question.count.is_some()) + 2;
    let (role, keys) = match question.job {
        Some(_) => {
            (Role::Accent, answers(model, language.pick("yes", "ja"), language.pick("no", "nein")))
        }
        None => (Role::Error, key_hint("esc", language.pick("close", "schließen"))),
    };
    let mut inside = open(canvas, body, (room, height), role, &question.title);
    canvas.put(take_bottom(&mut inside, 1), keys);
    if let Some((count, entry)) = &question.count {
        let mut row = take_bottom(&mut inside, 1);
        let label = tr!(language, "Type {count}  ", "{count} eingeben  ");
        canvas.append(&mut row, line(Role::Title, label));
        canvas.entry(row, entry, true);
    }
    canvas.lines(inside, text);
}

fn answers(model: &Model, yes: &str, no: &str) -> Line {
    Line::join([command_hint(model, Command::Confirm, yes), key_hint("esc", no)], "   ")
}

/// Says what leaving would cost, in a paragraph for each thing.
fn costs(model: &Model, leaving: &Leaving) -> Vec<String> {
    let language = model.language();
    let mut costs = Vec::new();
    if leaving.loses_input {
        costs.push(tr!(language, "What you typed will be lost.", "Ihre Eingaben gehen verloren."));
    }
    if model.is_needed_as_engine() {
        let work = match model.data.timers_to_fire() {
            0 => tr!(language, "Deliveries are pending", "Zustellungen stehen aus"),
            1 => tr!(language, "1 timer is waiting", "1 Timer wartet"),
            count => {
                tr!(language, "{} timers are waiting", "{} Timer warten", number(count, language))
            }
        };
        costs.push(tr!(
            language,
            "{work}, and this console runs the engine. Nothing fires or is sent until another console or \"waitdeck serve\" takes over.",
            "{work}, und diese Konsole betreibt die Engine. Nichts wird ausgelöst oder gesendet, bis eine andere Konsole oder „waitdeck serve“ übernimmt."
        ));
    }
    costs
}
