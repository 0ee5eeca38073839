//! The prompt in which a list's filter is typed.

use crossterm::event::KeyCode;

use super::navigate;
use crate::model::{DeliveryState, Filter, TypedField, names};
use crate::tui::entry::Entry;
use crate::tui::keys::Key;
use crate::tui::list::ListKind;
use crate::tui::model::{Dialog, FilterPrompt, Model};

/// What is typed replaces the last search, but narrows a view.
pub fn open(model: &mut Model) {
    let list = model.list();
    let before = list.source.clone();
    let without_live = before.without_live();
    let keeps_live = without_live.is_some();
    let text = without_live.unwrap_or_else(|| before.text.clone());
    let entry = match &list.view {
        Some(_) if !text.is_empty() => Entry::new(format!("{text} ")),
        _ => Entry::selected(text),
    };
    let completions = completions(model, if entry.is_selected { "" } else { entry.text() });
    model.dialog = Some(Dialog::Filter(Box::new(FilterPrompt {
        entry,
        keeps_live,
        before,
        error: None,
        completions,
        completed: None,
        to_complete: None,
    })));
}

fn whole_text(model: &Model) -> String {
    let Some(Dialog::Filter(prompt)) = &model.dialog else { return String::new() };
    let live = if prompt.adds_live() { prompt.before.kind.default_filter() } else { "" };
    format!("{live} {}", prompt.entry.text().trim())
}

pub fn press(model: &mut Model, key: Key) {
    let Some(Dialog::Filter(prompt)) = &mut model.dialog else { return };
    match key.code {
        KeyCode::Esc => {
            let before = prompt.before.clone();
            model.list_mut().set_source(before);
            model.dialog = None;
        }
        KeyCode::Enter => {
            let text = whole_text(model);
            if navigate::set_filter(model, &text) {
                model.dialog = None;
                choose_fields(model);
            }
        }
        KeyCode::Tab | KeyCode::BackTab => {
            complete(prompt, key.code == KeyCode::Tab);
            let was_only_choice = prompt.completions.len() == 1;
            apply(model, was_only_choice);
        }
        KeyCode::Backspace if prompt.entry.text().is_empty() => {
            prompt.keeps_live = false;
            apply(model, true);
        }
        KeyCode::Down => navigate::step(model, 1),
        KeyCode::Up => navigate::step(model, -1),
        _ => {
            prompt.entry.press(key);
            apply(model, true);
        }
    }
}

fn complete(prompt: &mut FilterPrompt, forwards: bool) {
    let count = prompt.completions.len();
    let index = match prompt.completed {
        _ if count == 0 => return,
        None => 0,
        Some(index) if forwards => (index + 1) % count,
        Some(index) => (index + count - 1) % count,
    };
    prompt.completed = Some(index);
    prompt.entry = Entry::new(&prompt.completions[index]);
}

/// The list follows the text for as long as that is a filter.
pub fn apply(model: &mut Model, completes_anew: bool) {
    let Some(Dialog::Filter(prompt)) = &model.dialog else { return };
    let text = prompt.entry.text();
    let field = TypedField::at_end_of(text).filter(|_| has_fields(model));
    let to_complete = field.is_some().then(|| text.to_owned());
    let completions = completes_anew.then(|| completions(model, text));
    let source = model.list().source.filtered(&whole_text(model), model.zone());
    // On the way to `state:`, searching for "s" and "st" would scan the store for nothing.
    let begins_key = completions.iter().flatten().any(|completion| completion.ends_with(':'))
        && !text.is_empty()
        && !text.ends_with(' ');
    let begins_field = matches!(field, Some(TypedField::Path { .. }));
    let is_unfinished = begins_key || begins_field || text.ends_with([':', ',', '-']);
    let error = source.as_ref().err().cloned().filter(|_| !is_unfinished);
    if !is_unfinished && let Ok(source) = source {
        model.list_mut().set_source(source);
    }
    let Some(Dialog::Filter(prompt)) = &mut model.dialog else { return };
    prompt.error = error;
    if let Some(completions) = completions {
        prompt.completions = completions;
        prompt.completed = None;
        prompt.to_complete = to_complete;
    }
}

/// Takes the store's completions of a field term.
pub fn take_completions(model: &mut Model, mut completions: Vec<String>) {
    if let Some(Dialog::Filter(prompt)) = &mut model.dialog
        && prompt.completed.is_none()
    {
        completions.retain(|completion| completion != prompt.entry.text());
        prompt.completions = completions;
    }
}

/// The columns stand still while a filter is typed.
pub fn choose_fields(model: &mut Model) {
    if !matches!(model.dialog, Some(Dialog::Filter(_))) || model.list().fields.known.is_empty() {
        let catalog = model.data.catalog.clone();
        model.list_mut().choose_fields(&catalog);
    }
}

fn has_fields(model: &Model) -> bool {
    let kind = model.list().source.kind;
    kind.viewed().is_some() || kind == ListKind::Records
}

/// Gives the completions that need nothing from the store.
fn completions(model: &Model, text: &str) -> Vec<String> {
    let list = model.list();
    let kind = list.source.kind;
    let mut completions = Vec::new();
    if text.is_empty() || text.ends_with(' ') {
        let telling = list.fields.short.iter();
        completions.extend(telling.map(|path| format!("{text}.{}:", Filter::quote(path))));
    }
    match kind.subject() {
        Some(subject) => completions.extend(Filter::complete(text, subject, &model.data.catalog)),
        None if kind == ListKind::Deliveries => {
            let states = names::<DeliveryState>().into_iter().map(|name| format!("state:{name}"));
            completions.extend(states.filter(|state| state.contains(text)));
        }
        None => {}
    }
    completions.retain(|completion| completion != text);
    completions
}
