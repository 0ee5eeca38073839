//! The lists and the preview in the dialog that mends runs.

use super::line::{Line, blank, line, muted, plain, strong, width, wrap};
use crate::model::{Argument, TargetKind};
use crate::text::Language;
use crate::tr;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::tui::trial::{Choice, MOST_TRIED, Question, Trial, Tried};
use crate::views::{self, Weight};

/// A list shows at most this many of its choices at once.
const MOST_CHOICES: usize = 7;

/// Gives at most `height` lines, and how far the preview can be scrolled. `size` is the number of
/// the targets.
pub fn lines(
    model: &Model,
    trial: &Trial,
    size: usize,
    (room, height): (usize, usize),
) -> (Vec<Line>, usize) {
    let language = model.language();
    let most_choices = (height / 3).clamp(1, MOST_CHOICES);
    let mut lines = questions(trial, most_choices, language);
    // A low window keeps its room for the preview, and shows one list at a time.
    if let Some(shown) = trial.shown.filter(|_| height < 6) {
        lines = Vec::from_iter(lines.into_iter().nth(shown));
    }
    if !lines.is_empty() && height > 8 {
        lines.push(Line::default());
    }
    let mut preview = match &trial.preview {
        Some(Ok(tried)) => preview(model, trial, tried, size, room),
        Some(Err(error)) => wrap(Role::Error, error.message.get(language), room),
        None if trial.open_question().is_some() => {
            let pick = language.pick(
                "Pick one with ↑↓ to see what happens.",
                "Wählen Sie mit ↑↓, um die Folgen zu sehen.",
            );
            vec![muted(pick)]
        }
        None => vec![muted(language.pick("Trying it out…", "Wird ausprobiert…"))],
    };
    let left = height.saturating_sub(lines.len()).max(2);
    // The warning that `y` overrides must not be out of sight.
    let tried = trial.preview.as_ref().and_then(|tried| tried.as_ref().ok());
    let forced = tried.filter(|it| it.values.get(&Argument::FORCE).is_some());
    if let Some(forced) = forced.filter(|_| preview.len() > left) {
        let mut effects = forced.groups.iter().filter_map(|group| group.outcome.as_ref().ok());
        let warning = if effects.any(|effects| !effects.incomplete_joins.is_empty()) {
            language.pick("A join can no longer complete.", "Ein Join bleibt unvollständig.")
        } else {
            language.pick("Steps may be done twice.", "Schritte können doppelt laufen.")
        };
        preview.insert(0, line(Role::Warning, warning));
    }
    let mut most_scroll = 0;
    if preview.len() > left {
        most_scroll = preview.len() - (left - 1);
        let first = trial.scroll.min(most_scroll);
        preview.drain(..first);
        preview.truncate(left - 1);
        preview.push(muted(match most_scroll - first {
            0 => tr!(language, "pageup goes back", "pageup blättert zurück"),
            more => tr!(
                language,
                "pagedown shows more lines: {more}",
                "pagedown zeigt weitere Zeilen: {more}"
            ),
        }));
    }
    lines.extend(preview);
    (lines, most_scroll)
}

fn label(question: &Question, language: Language) -> String {
    format!("{} {}", question.argument.label.get(language), question.step).trim_end().to_owned()
}

fn questions(trial: &Trial, most_choices: usize, language: Language) -> Vec<Line> {
    let labels = trial.questions.iter().map(|question| width(&label(question, language)));
    let indent = labels.max().unwrap_or(0).min(32) + 2;
    let mut lines = Vec::new();
    for (index, question) in trial.questions.iter().enumerate() {
        let is_shown = trial.shown == Some(index);
        let rows = if is_shown {
            list(question, most_choices, language)
        } else {
            let chosen =
                question.choice().map(|choice| choice_line(choice, Role::Plain, 0, language));
            vec![blank(2).then(chosen.unwrap_or_else(|| muted("-")))]
        };
        let role = if is_shown { Role::Title } else { Role::Plain };
        let mut label = line(role, label(question, language)).cut(indent - 1).pad(indent);
        for row in rows {
            lines.push(std::mem::replace(&mut label, blank(indent)).then(row));
        }
    }
    lines
}

/// Lists the choices around the one that is chosen.
fn list(question: &Question, most: usize, language: Language) -> Vec<Line> {
    let count = question.choices.len();
    let first =
        question.chosen.unwrap_or(0).saturating_sub(most / 2).min(count.saturating_sub(most));
    let names = question.choices.iter().filter_map(|choice| choice.value.as_deref());
    let column = names.map(width).max().unwrap_or(0).min(24);
    let mut rows = Vec::new();
    for (index, choice) in question.choices.iter().enumerate().skip(first).take(most) {
        let is_chosen = question.chosen == Some(index);
        let mark = match index {
            _ if is_chosen => line(Role::Title, "> "),
            _ if index == first && first > 0 => muted("↑ "),
            _ if index + 1 == first + most && index + 1 < count => muted("↓ "),
            _ => blank(2),
        };
        let role = if is_chosen { Role::Title } else { Role::Plain };
        rows.push(mark.then(choice_line(choice, role, column, language)));
    }
    rows
}

/// The name is padded to the width of `column`.
fn choice_line(choice: &Choice, role: Role, column: usize, language: Language) -> Line {
    let note = choice.note.get(language);
    match &choice.value {
        Some(name) => line(role, name).pad(column.max(width(name)) + 2).and(Role::Muted, note),
        None => line(role, format!("({note})")),
    }
}

fn preview(model: &Model, trial: &Trial, tried: &Tried, size: usize, room: usize) -> Vec<Line> {
    let language = model.language();
    let mut lines = Vec::new();
    if size > MOST_TRIED {
        lines.push(plain(tr!(
            language,
            "Of the first {MOST_TRIED}:",
            "Von den ersten {MOST_TRIED}:"
        )));
    }
    if size > 1 {
        lines.extend(wrap(
            Role::Plain,
            &views::dry_run_total(&tried.groups, trial.spec, language),
            room,
        ));
    }
    for group in &tried.groups {
        let targets = views::dry_run_targets(group, TargetKind::Run, language);
        let course = views::dry_run_course(group, model.zone(), language);
        let heading = strong(format!("{targets}: "));
        if heading.width() + width(&course) <= room {
            lines.push(heading.and(Role::Plain, course));
        } else {
            lines.push(heading);
            lines.extend(indented(Role::Plain, &course, room));
        }
        for (weight, note) in views::dry_run_notes(group, language) {
            let role = match weight {
                Weight::Plain => Role::Plain,
                Weight::Warning => Role::Warning,
                Weight::Failure => Role::Error,
            };
            lines.extend(indented(role, &note, room));
        }
    }
    lines
}

fn indented(role: Role, text: &str, room: usize) -> impl Iterator<Item = Line> + use<> {
    wrap(role, text, room.saturating_sub(2)).into_iter().map(|line| blank(2).then(line))
}
