//! A form: its fields, a preview beside them, and help below.

mod choice;
mod column;
mod field;
mod guide;

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, rows, take_top};
use super::line::{Line, line, muted, strong};
use super::preview;
use crate::model::command_line;
use crate::text::Language;
use crate::tui::form::{Form, Purpose};
use crate::tui::model::Model;
use crate::tui::theme::Role;

/// From this width on, the preview stands beside the fields.
const WIDE_COLUMNS: usize = 76;

pub fn draw(canvas: &mut Canvas, model: &Model, form: &Form, area: Rect) {
    let language = model.language();
    let busy = muted(if form.submitting.is_some() {
        language.pick("saving…", "speichert…")
    } else {
        ""
    });
    let mut inside = canvas.frame(area, Role::Border, strong(form.title(language)), busy);
    if rows(inside) >= 12 {
        let pane = padded(canvas.pane_below(&mut inside, 2, Line::default(), Line::default()));
        canvas.lines(pane, help(form, language, columns(pane)));
    }
    let mut fields = if columns(inside) >= WIDE_COLUMNS {
        let share = (columns(inside) * 54 / 100).clamp(44, 112);
        let title =
            [strong(language.pick("Preview", "Vorschau")), preview::other_start(form, language)];
        let fields = canvas.pane_left(&mut inside, share, Line::join(title, " "));
        let mut pane = padded(inside);
        let lines = preview::lines(model, form, columns(pane), rows(pane));
        take_top(&mut pane, usize::from(lines.len() < rows(inside)));
        canvas.scrolling(pane, lines, form.preview_scroll);
        fields
    } else {
        let foot = Rect { y: area.bottom().saturating_sub(1), ..padded(area) };
        canvas.titles(foot, preview::headline(model, form), Line::default());
        inside
    };
    // The last column is for the arrows that say where the fields go on.
    let used =
        column::draw(canvas, model, form, Rect { width: fields.width.saturating_sub(1), ..fields });
    take_top(&mut fields, used + 1);
    guide::draw(canvas, model, form, fields);
}

fn help(form: &Form, language: Language, room: usize) -> Vec<Line> {
    let label = line(Role::Accent, format!("{}: ", form.label(form.focus, language)));
    let mut lines = label.labelling(Role::Plain, form.focus.help(language), room);
    if let (Purpose::Timer, Ok(request)) = (&form.purpose, form.timer_request()) {
        lines.push(
            muted(language.pick("As a command: ", "Als Befehl: "))
                .and(Role::Muted, command_line(&request)),
        );
    }
    lines
}
