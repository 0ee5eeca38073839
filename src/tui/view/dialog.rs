//! What lies over the page: confirmations, pickers and toasts.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_bottom, take_left, take_top};
use super::line::{Line, line, plain, widest, wrap};
use super::popup::open;
use super::{confirm, hold, questions, undo};
use crate::model::ListColumn;
use crate::tui::form::Field;
use crate::tui::model::{Dialog, Model, Target};
use crate::tui::picker::{Asking, Offer, Pick, Picker};
use crate::tui::theme::Role;

pub fn draw(canvas: &mut Canvas, model: &Model, body: Rect) {
    match &model.dialog {
        Some(Dialog::Confirm(dialog)) => confirm::draw(canvas, model, dialog, body),
        Some(Dialog::Picker(dialog)) => picker(canvas, model, dialog, body),
        Some(Dialog::Hold(dialog)) => hold::draw(canvas, model, dialog, body),
        Some(Dialog::Discard) => questions::discard(canvas, model, body),
        Some(Dialog::Leave(leaving)) => questions::leave(canvas, model, leaving, body),
        Some(Dialog::Undo(preview)) => undo::draw(canvas, model, preview.as_deref(), body),
        Some(Dialog::Question(question)) => {
            questions::ask(canvas, model, question.as_deref(), body);
        }
        Some(Dialog::Filter(_)) | None => {}
    }
}

fn label(offer: &Offer) -> Line {
    if offer.fits { line(Role::Good, format!("{} ✓", offer.label)) } else { plain(&offer.label) }
}

fn why_empty(model: &Model, picker: &Picker) -> &'static str {
    let (english, german) = match &picker.asking {
        Some(Asking::FormField(Field::Source | Field::SchedulePath | Field::ZonePath))
            if picker.offers.is_empty() =>
        {
            (
                "There are no fields. Pick a record or enter values first.",
                "Es gibt keine Felder. Wählen Sie zuerst einen Datensatz oder geben Sie Werte ein.",
            )
        }
        Some(Asking::Assignment) => (
            "Type field=value, such as state=waiting.",
            "Geben Sie Feld=Wert ein, etwa state=waiting.",
        ),
        Some(Asking::Sort | Asking::Columns | Asking::Group) => (
            "Type a field with its dot, such as .priority.",
            "Geben Sie ein Feld mit Punkt ein, etwa .priority.",
        ),
        Some(Asking::ViewName) => ("Type a name.", "Geben Sie einen Namen ein."),
        Some(Asking::FileToImport | Asking::FileToExport) => {
            ("Type the path of a file.", "Geben Sie den Pfad einer Datei ein.")
        }
        _ => ("Nothing matches.", "Keine Treffer."),
    };
    model.language().pick(english, german)
}

/// A column that was picked may have given way in a narrow window.
fn note(model: &Model, offer: &Offer, drawn: &[ListColumn]) -> Line {
    match &offer.pick {
        Pick::Column(column) if offer.fits && !drawn.is_empty() && !drawn.contains(column) => {
            let words =
                model.language().pick("no room in this window", "kein Platz in diesem Fenster");
            line(Role::Warning, words)
        }
        _ => line(Role::Muted, &offer.note),
    }
}

fn picker(canvas: &mut Canvas, model: &Model, picker: &Picker, body: Rect) {
    let language = model.language();
    let matches = picker.matches(language);
    let height = picker.offers.len().clamp(3, 14) + 1;
    let is_wide = picker.offers.iter().any(|offer| !offer.note.is_empty())
        || matches!(
            picker.asking,
            Some(Asking::Assignment | Asking::FileToImport | Asking::FileToExport)
        );
    let width = if is_wide {
        columns(body).saturating_sub(10).clamp(44, 86)
    } else {
        (plain(&picker.title).width() + 2).max(44)
    };
    let mut inside = open(canvas, body, (width, height), Role::Accent, &picker.title);
    let mut prompt = take_top(&mut inside, 1);
    canvas.append(&mut prompt, line(Role::Title, "› "));
    canvas.entry(prompt, &picker.entry, true);
    if matches.is_empty() {
        canvas.lines(inside, wrap(Role::Muted, why_empty(model, picker), columns(inside)));
    }
    let last_top = matches.len().saturating_sub(rows(inside));
    let top = picker.cursor.saturating_sub(rows(inside) / 2).min(last_top);
    let shown = || matches.iter().enumerate().skip(top).take(rows(inside));
    let labels: Vec<_> = shown().map(|(_, offer)| label(offer)).collect();
    let column = (widest(&labels) + 2).max(17).min(columns(inside).saturating_sub(2));
    for (((index, offer), label), row) in shown().zip(labels).zip(inside.rows()) {
        let cursor = line(Role::Title, if index == picker.cursor { "> " } else { "  " });
        let note = note(model, offer, &canvas.drawn.columns);
        canvas.put(row, cursor.then(label.pad(column)).then(note));
        canvas.clickable(row, Target::Offer(index));
        if index == picker.cursor {
            canvas.select(row, Role::Accent);
        }
    }
    canvas.more(inside, top > 0, top + rows(inside) < matches.len());
}

/// Draws the toasts from the right of the bottom border, so that short ones cover nothing.
pub fn toasts(canvas: &mut Canvas, model: &Model, body: Rect) {
    let mut area = padded(padded(body));
    let mut taken = 0;
    for toast in [&model.notice, &model.alert].into_iter().flatten() {
        let lines = wrap(toast.role, &toast.text, columns(area).saturating_sub(2));
        let wide = (widest(&lines) + 2).min(columns(area));
        if taken + wide > columns(area) {
            take_bottom(&mut area, 1);
            taken = 0;
        }
        let mut place = area;
        take_left(&mut place, columns(area).saturating_sub(taken + wide));
        let place = take_bottom(&mut take_left(&mut place, wide), lines.len());
        take_bottom(&mut area, lines.len() - 1);
        canvas.lines(
            place,
            lines.iter().map(|text| {
                line(toast.role, format!(" {}", text.clone().pad(wide.saturating_sub(1)).text()))
            }),
        );
        canvas.reverse(place);
        taken = wide + 1;
    }
}
