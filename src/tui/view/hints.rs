//! The bottom line: the keys that matter now.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded, take_left};
use super::line::{Line, line, muted};
use super::parts::{command_hint, key_hint, number};
use super::stuck;
use crate::model::{Filter, Remedy, Verb};
use crate::tr;
use crate::tui::command::Command;
use crate::tui::confirm::Focus;
use crate::tui::form::{Control, Form};
use crate::tui::list::{Item, ListKind};
use crate::tui::model::{Dialog, FilterPrompt, Model, Target};
use crate::tui::picker::{Asking, Picker};
use crate::tui::screen::Screen;
use crate::tui::targets::{acts_on_marks, applies, hint_place, skips_occurrence, skips_step};
use crate::tui::theme::Role;

const GAP: usize = 2;

/// A click on a hint runs its command, if it has one.
type Hint = (Line, Option<Command>);

pub fn draw(canvas: &mut Canvas, model: &Model, area: Rect) {
    let mut area = padded(area);
    let (mut hints, mut lasting) = hints(model);
    let room = columns(area) + GAP;
    if lasting.len() > 1 && width(&hints[..hints.len().min(1)]) + width(&lasting) > room {
        lasting.remove(0);
    }
    while !hints.is_empty() && width(&hints) + width(&lasting) > room {
        hints.pop();
    }
    for (text, command) in hints.into_iter().chain(lasting) {
        canvas.button(&mut area, text, command.map(Target::Command));
        take_left(&mut area, GAP);
    }
}

fn width(hints: &[Hint]) -> usize {
    hints.iter().map(|(text, _)| text.width() + GAP).sum()
}

/// Returns the hints that give way when the line is short, and those that stay.
fn hints(model: &Model) -> (Vec<Hint>, Vec<Hint>) {
    let language = model.language();
    let fixed = |key: &str, english, german| (key_hint(key, language.pick(english, german)), None);
    let close = || vec![fixed("esc", "close", "schließen")];
    if model.keys_are_stalled() {
        let waiting =
            line(Role::Warning, language.pick("Waiting for the store…", "Warte auf den Speicher…"));
        return (vec![(waiting, None)], vec![fixed("esc", "give up", "aufgeben")]);
    }
    match (&model.dialog, model.form()) {
        (Some(Dialog::Filter(prompt)), _) => (of_filter(model, prompt), Vec::new()),
        (Some(Dialog::Picker(picker)), _) => (of_picker(model, picker), close()),
        (Some(Dialog::Question(question)), _) => {
            let can_go_ahead = question.as_ref().is_some_and(|it| it.job.is_some());
            (can_go_ahead.then(|| hint(model, Command::Confirm)).into_iter().collect(), close())
        }
        (Some(Dialog::Confirm(confirm)), _) if confirm.focus != Focus::Answer => {
            (vec![fixed("enter", "done", "fertig")], close())
        }
        (Some(Dialog::Hold(dialog)), _) if dialog.is_at_reason => {
            (vec![fixed("enter", "done", "fertig")], close())
        }
        (Some(Dialog::Confirm(_) | Dialog::Hold(_)), _) => (
            vec![hint(model, Command::Confirm), fixed("tab", "give a reason", "Grund angeben")],
            close(),
        ),
        (Some(Dialog::Undo(preview)), _) => {
            let can_go_ahead = preview.as_ref().is_some_and(|it| !it.restored.done.is_empty());
            (can_go_ahead.then(|| hint(model, Command::Confirm)).into_iter().collect(), close())
        }
        (Some(Dialog::Discard | Dialog::Leave(_)), _) => {
            (vec![hint(model, Command::Confirm)], close())
        }
        (None, Some(form)) => {
            let mut hints = of_table(model);
            let mut own = vec![fixed("tab", "next", "weiter")];
            own.extend(of_field(form).map(|(key, english, german)| fixed(key, english, german)));
            let after_submit = hints.len().min(1);
            hints.splice(after_submit..after_submit, own);
            if model.drawn.most_scroll > 0 {
                hints.push(fixed("pagedown", "more preview", "mehr Vorschau"));
            }
            (hints, vec![hint(model, Command::Back)])
        }
        (None, None) => {
            let mut hints = match model.screen() {
                Screen::List(ListKind::Schedules) => vec![fixed("←→", "week", "Woche")],
                Screen::List(_) if model.list().source.group.is_some() => {
                    vec![fixed("←→", "group", "Gruppe")]
                }
                Screen::Forecast => {
                    vec![fixed("←→", "bar", "Säule"), fixed("↑↓", "chart", "Diagramm")]
                }
                Screen::Report => vec![fixed("←→", "figure", "Zahl")],
                Screen::Help | Screen::History => vec![fixed("↑↓", "scroll", "blättern")],
                _ => Vec::new(),
            };
            hints.extend(of_table(model));
            let list = model.list();
            let mut lasting = vec![hint(model, Command::Help)];
            let is_arranged =
                !list.source.is_default() || list.view.is_some() || list.source.group.is_some();
            if !model.pages.is_empty() || !list.marks.is_empty() || is_arranged {
                lasting.insert(0, hint(model, Command::Back));
            }
            (hints, lasting)
        }
    }
}

fn of_table(model: &Model) -> Vec<Hint> {
    let mut commands: Vec<_> = Command::all_with(&model.config)
        .filter(|command| command.is_hinted_on(model.screen()))
        .collect();
    commands.retain(|command| model.settings.keymap.is_bound(*command) && applies(model, *command));
    let takes_marks = |command| {
        acts_on_marks(model, command) || (command == Command::SetField && model.has_marks())
    };
    commands.sort_by_key(|command| (!takes_marks(*command), hint_place(model, *command)));
    commands.into_iter().map(|command| hint(model, command)).collect()
}

fn of_picker(model: &Model, picker: &Picker) -> Vec<Hint> {
    let language = model.language();
    let key = |key, english, german| key_hint(key, language.pick(english, german));
    let mut hints = vec![key("enter", "choose", "wählen"), key("↑↓", "move", "bewegen")];
    let mut typing = language.pick("type to narrow", "Tippen grenzt ein");
    match picker.asking {
        Some(Asking::Columns) => {
            hints = vec![
                key("enter", "show or hide", "ein- oder ausblenden"),
                key("←→", "move the column", "Spalte verschieben"),
            ];
        }
        Some(Asking::Assignment) => {
            typing = language.pick("type to narrow, or field=value", "tippen, auch Feld=Wert");
        }
        Some(Asking::ViewName | Asking::FileToExport) => {
            return vec![(key("enter", "done", "fertig"), None)];
        }
        _ => {}
    }
    hints.into_iter().chain([muted(typing)]).map(|hint| (hint, None)).collect()
}

fn of_field(form: &Form) -> Option<(&'static str, &'static str, &'static str)> {
    match form.focus.control() {
        Control::Choice => Some(("←→", "choose", "wählen")),
        Control::Lookup => Some(("enter", "pick from list", "aus Liste wählen")),
        Control::Area => Some(("enter", "new line", "neue Zeile")),
        Control::Button => Some(("enter", "press", "drücken")),
        Control::Text => None,
    }
}

fn of_filter(model: &Model, prompt: &FilterPrompt) -> Vec<Hint> {
    let language = model.language();
    let mut hints = vec![
        key_hint("enter", language.pick("keep", "übernehmen")),
        key_hint("esc", language.pick("undo", "verwerfen")),
    ];
    if !prompt.completions.is_empty() {
        hints.push(line(Role::Title, "tab"));
    }
    let shown =
        prompt.completions.iter().enumerate().skip(prompt.completed.unwrap_or(0).saturating_sub(1));
    hints.extend(shown.map(|(index, text)| {
        let term = Filter::last_term(text);
        // Values share their key, which the prompt shows already.
        let term = term
            .split_once(':')
            .map(|(_, value)| value)
            .filter(|it| !it.is_empty())
            .unwrap_or(term);
        line(if prompt.completed == Some(index) { Role::Strong } else { Role::Muted }, term)
    }));
    hints.into_iter().map(|hint| (hint, None)).collect()
}

fn hint(model: &Model, command: Command) -> Hint {
    (command_hint(model, command, &label(model, command)), Some(command))
}

/// Returns the table's words, made more exact for where the operator is.
fn label(model: &Model, command: Command) -> String {
    let language = model.language();
    let list = model.list();
    let words = match (command, model.screen(), model.selected()) {
        (
            Command::Operate(&Verb::CANCEL | &Verb::RECALCULATE | &Verb::MIGRATE) | Command::Mend,
            ..,
        ) if acts_on_marks(model, command) => {
            let count = list.marked_count().map(|count| number(count, language));
            let count = count.unwrap_or_else(|| language.pick("all", "alle").to_owned());
            let verb = command.hint(language);
            return tr!(language, "{verb} {count} marked", "{verb} ({count})");
        }
        (Command::Own(_), ..) => command.name_in(&model.config),
        (Command::New, Screen::List(ListKind::Schedules), _) => {
            language.pick("add in $EDITOR", "in $EDITOR anlegen")
        }
        (Command::Mend, ..) => stuck::remedy_label(model).unwrap_or(command.hint(language)),
        (Command::Open, _, Some(Item::StuckGroup(_))) => language.pick("list them", "auflisten"),
        (Command::Operate(&Verb::SKIP), ..) if skips_step(model) => {
            language.pick("skip step", "Schritt überspringen")
        }
        (Command::Operate(&Verb::SKIP), ..) if skips_occurrence(model) => {
            language.pick("skip one", "Termin auslassen")
        }
        (Command::Submit, ..) => {
            let label = model.form().map_or("", |form| form.submit_label(language));
            return language.pick(label.to_lowercase(), label.to_owned());
        }
        (Command::MarkAll, ..) if list.marks.all && list.marks.ids.is_empty() => {
            language.pick("unmark all", "alle abwählen")
        }
        (Command::New, Screen::List(ListKind::Runs), _) => Command::StartRun.hint(language),
        (Command::Open, Screen::List(ListKind::Schedules) | Screen::Forecast, _) => {
            language.pick("list its timers", "Timer auflisten")
        }
        (Command::Open, Screen::Report, _) => language.pick("clocks", "Uhren"),
        (Command::Open, _, Some(Item::Stuck(stuck))) if stuck.remedy == Remedy::EditConfig => {
            language.pick("list its timers", "Timer auflisten")
        }
        (Command::Open, Screen::List(ListKind::Records), _) => {
            language.pick("view and edit", "ansehen und ändern")
        }
        (Command::Edit, Screen::List(ListKind::Schedules), _) => {
            language.pick("edit in $EDITOR", "in $EDITOR ändern")
        }
        (Command::ShowEnded, ..) if list.source.without_live().is_none() => {
            language.pick("hide ended", "nur laufende")
        }
        (Command::Back, ..) if model.has_marks() && !model.shows(ListKind::Drift) => {
            language.pick("unmark", "abwählen")
        }
        (Command::Back, ..) if model.pages.is_empty() && list.view.is_some() => {
            language.pick("leave view", "Ansicht verlassen")
        }
        (Command::Back, ..) if model.pages.is_empty() && list.source.is_default() => {
            language.pick("no groups", "keine Gruppen")
        }
        (Command::Back, ..) if model.pages.is_empty() => {
            language.pick("reset filter", "Filter löschen")
        }
        _ => command.hint(language),
    };
    words.to_owned()
}
