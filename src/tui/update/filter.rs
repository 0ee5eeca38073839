//! The prompt in which a list's filter is typed.

use std::collections::BTreeSet;

use crossterm::event::KeyCode;

use super::navigate;
use crate::model::{DeliveryState, Filter, names};
use crate::tui::entry::Entry;
use crate::tui::keys::Key;
use crate::tui::list::{ListKind, Row, clock_rows, field_paths};
use crate::tui::model::{Dialog, FilterPrompt, Model};

pub fn open(model: &mut Model) {
    let before = model.list().source.clone();
    let entry = Entry::selected(&before.text);
    let completions = completions(model, "");
    let prompt = FilterPrompt { entry, before, error: None, completions, completed: None };
    model.dialog = Some(Dialog::Filter(Box::new(prompt)));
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
            let text = prompt.entry.text().to_owned();
            if navigate::set_filter(model, &text) {
                model.dialog = None;
            }
        }
        KeyCode::Tab | KeyCode::BackTab => {
            complete(prompt, key.code == KeyCode::Tab);
            let was_only_choice = prompt.completions.len() == 1;
            apply(model, was_only_choice);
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
    let completions = completes_anew.then(|| completions(model, text));
    let source = model.list().source.filtered(text, model.zone());
    // On the way to `state:`, searching for "s" and "st" would scan the store for nothing.
    let begins_key = completions.iter().flatten().any(|completion| completion.ends_with(':'))
        && !text.is_empty()
        && !text.ends_with(' ');
    let is_unfinished = begins_key || text.ends_with([':', ',', '-']);
    let error = source.as_ref().err().cloned();
    if !is_unfinished && let Ok(source) = source {
        model.list_mut().set_source(source);
    }
    let Some(Dialog::Filter(prompt)) = &mut model.dialog else { return };
    prompt.error = error;
    if let Some(completions) = completions {
        prompt.completions = completions;
        prompt.completed = None;
    }
}

fn completions(model: &Model, text: &str) -> Vec<String> {
    let kind = model.list().source.kind;
    let mut completions = match kind.subject() {
        Some(subject) => Filter::complete(text, subject, &model.data.catalog),
        None if kind == ListKind::Deliveries => {
            let states = names::<DeliveryState>().into_iter().map(|name| format!("state:{name}"));
            states.filter(|state| state.contains(text)).collect()
        }
        None => Vec::new(),
    };
    if kind == ListKind::Clocks {
        completions.extend(field_completions(text, &model.data.clocks.sample));
    }
    completions.retain(|completion| completion != text);
    completions
}

/// Completes `.field:value` from the records of the clocks that were listed.
fn field_completions(text: &str, rows: &[Row]) -> Vec<String> {
    let term = text.rsplit(char::is_whitespace).next().unwrap_or_default().trim_start_matches('-');
    let (typed, candidates): (&str, BTreeSet<String>) = match term.split_once(':') {
        None => (
            term,
            field_paths(rows)
                .into_iter()
                .map(|path| format!(".{}:", Filter::quote(path)))
                .collect(),
        ),
        Some((key, values)) => {
            let Some(path) = key.strip_prefix('.') else { return Vec::new() };
            let known = clock_rows(rows).filter_map(|row| row.fields.get(path));
            let typed = values.rsplit(',').next().unwrap_or_default();
            (typed, known.map(|value| Filter::quote(value)).collect())
        }
    };
    let kept = &text[..text.len() - typed.len()];
    let bare = |text: &str| text.trim_start_matches('"').to_lowercase();
    let fitting = candidates.into_iter().filter(|name| bare(name).starts_with(&bare(typed)));
    fitting.map(|name| format!("{kept}{name}")).collect()
}
