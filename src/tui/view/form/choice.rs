//! A choice, with all its options side by side or with only the chosen one.

use ratatui::layout::Rect;

use crate::text::Language;
use crate::tui::form::{Choice, Field, Form};
use crate::tui::model::Target;
use crate::tui::theme::Role;
use crate::tui::view::canvas::{Canvas, columns};
use crate::tui::view::line::{Line, blank, line, widest};

const GAP: usize = 2;

/// Each line holds some options, each with its words.
pub type Options = Vec<Vec<(Choice, Line)>>;

/// Puts all options on one line, or else in columns. Returns None if one is wider than `room`.
pub fn arrange(form: &Form, field: Field, language: Language, room: usize) -> Option<Options> {
    let chosen_role = if form.focus == field { Role::Title } else { Role::Plain };
    let option = |choice| {
        let words = field.choice_label(choice, language);
        if choice == form.choice(field) {
            (choice, line(Role::Accent, "● ").and(chosen_role, words))
        } else {
            (choice, line(Role::Muted, format!("○ {words}")))
        }
    };
    let options: Vec<_> = form.choices(field).into_iter().map(option).collect();
    if options.iter().map(|(_, words)| words.width() + GAP).sum::<usize>() <= room + GAP {
        return Some(vec![options]);
    }
    let width = widest(options.iter().map(|(_, words)| words));
    let per_line = (room + GAP) / (width + GAP);
    let aligned: Vec<_> =
        options.into_iter().map(|(choice, words)| (choice, words.pad(width))).collect();
    (per_line > 0).then(|| aligned.chunks(per_line).map(<[_]>::to_vec).collect())
}

pub fn draw_all(canvas: &mut Canvas, field: Field, options: Options, area: Rect) {
    for (mut row, options) in area.rows().zip(options) {
        for (choice, words) in options {
            canvas.button(&mut row, words, Some(Target::Choice(field, choice)));
            canvas.append(&mut row, blank(GAP));
        }
    }
}

pub fn draw_chosen(canvas: &mut Canvas, form: &Form, field: Field, language: Language, area: Rect) {
    let has_focus = form.focus == field;
    let words_role = if has_focus { Role::Strong } else { Role::Plain };
    let arrow_role = if has_focus { Role::Title } else { Role::Border };
    let words = line(words_role, field.choice_label(form.choice(field), language));
    let words = words.cut(columns(area).saturating_sub(4));
    canvas.put(area, line(arrow_role, "‹ ").then(words).and(arrow_role, " ›"));
}
