//! Keys in dialogs, pickers and the filter prompt.

use crossterm::event::{Event, KeyCode};

use super::{commands, leaving, navigate, tools};
use crate::calendar::DateInput;
use crate::model::{DeliveryState, Filter, Operation};
use crate::tr;
use crate::tui::confirm::{Batch, Confirm, Deed, Focus};
use crate::tui::effect::Job;
use crate::tui::entry::Entry;
use crate::tui::form::neighbour;
use crate::tui::keys::Key;
use crate::tui::list::Kind;
use crate::tui::model::{Dialog, FilterPrompt, Model, Page};
use crate::tui::picker::Pick;
use crate::tui::theme::Role;

pub fn press(model: &mut Model, key: Key) {
    let Some(dialog) = &mut model.dialog else { return };
    match (dialog, key.code) {
        (Dialog::Filter(prompt), KeyCode::Esc) => {
            let before = prompt.before.clone();
            model.list_mut().set_source(before);
            model.dialog = None;
        }
        (Dialog::Filter(prompt), KeyCode::Enter) => {
            let text = prompt.entry.text().to_owned();
            if commands::set_filter(model, &text) {
                model.dialog = None;
            }
        }
        (Dialog::Filter(prompt), KeyCode::Tab | KeyCode::BackTab) => {
            complete(prompt, if key.code == KeyCode::Tab { 1 } else { -1 });
            let is_only = prompt.completions.len() == 1;
            apply_filter(model, is_only);
        }
        (Dialog::Filter(_), KeyCode::Down) => navigate::step(model, 1),
        (Dialog::Filter(_), KeyCode::Up) => navigate::step(model, -1),
        (Dialog::Filter(prompt), _) => {
            prompt.entry.press(key);
            apply_filter(model, true);
        }
        (Dialog::Discard | Dialog::Leave(_), _) => press_at_question(model, key),
        (_, KeyCode::Esc) => model.dialog = None,
        (Dialog::Picker(_), KeyCode::Enter) => choose(model, None),
        (Dialog::Picker(picker), KeyCode::Down | KeyCode::Tab) => picker.step(1),
        (Dialog::Picker(picker), KeyCode::Up | KeyCode::BackTab) => picker.step(-1),
        (Dialog::Picker(picker), KeyCode::PageDown) => picker.step(10),
        (Dialog::Picker(picker), KeyCode::PageUp) => picker.step(-10),
        (Dialog::Picker(picker), _) => {
            picker.entry.press(key);
            picker.cursor = 0;
        }
        (Dialog::Confirm(confirm), _) => press_in_confirm(confirm, key),
    }
}

/// Somebody who goes on typing has not seen the question, and a later `y` must not answer it.
fn press_at_question(model: &mut Model, key: Key) {
    let below = match &mut model.dialog {
        Some(Dialog::Leave(leaving)) => &mut leaving.below,
        _ => &mut None,
    };
    let is_over_text = below.is_some() || matches!(model.pages.last(), Some(Page::Form(_)));
    if key.code == KeyCode::Esc || key.letter() == Some('n') {
        model.dialog = below.take();
    } else if is_over_text && key.letter().is_some() {
        model.dialog = below.take();
        model.traffic.held.push_front(Event::Key(key.into()));
    }
}

fn press_in_confirm(confirm: &mut Confirm, key: Key) {
    let order = [Focus::Date, Focus::Answer, Focus::Reason];
    let order = &order[usize::from(!confirm.needs_date())..];
    let focus = confirm.focus;
    match key.code {
        KeyCode::Tab => confirm.focus = neighbour(order, focus, 1).unwrap_or(focus),
        KeyCode::BackTab => confirm.focus = neighbour(order, focus, -1).unwrap_or(focus),
        KeyCode::Enter => confirm.focus = Focus::Answer,
        KeyCode::Char(' ') if focus == Focus::Answer => {}
        _ => {
            if let Some(letter) = key.letter() {
                confirm.make_room_for(&letter.to_string());
            }
            confirm.entry().press(key);
        }
    }
}

pub fn paste(model: &mut Model, text: &str) {
    match &mut model.dialog {
        Some(Dialog::Confirm(confirm)) => {
            confirm.make_room_for(text);
            confirm.entry().paste(text);
        }
        Some(Dialog::Picker(picker)) => {
            picker.entry.paste(text);
            picker.cursor = 0;
        }
        Some(Dialog::Filter(prompt)) => {
            prompt.entry.paste(text);
            apply_filter(model, true);
        }
        Some(Dialog::Discard | Dialog::Leave(_)) | None => {}
    }
}

pub fn confirm(model: &mut Model) {
    let mut confirm = match model.dialog.take() {
        Some(Dialog::Confirm(confirm)) => confirm,
        Some(Dialog::Discard) => return drop(model.pages.pop()),
        Some(Dialog::Leave(question)) => {
            model.dialog = question.below;
            return leaving::leave(model, question.command);
        }
        other => return model.dialog = other,
    };
    let new_due = confirm.needs_date().then(|| confirm.new_due(model.now)).transpose();
    match new_due {
        Err(_) => confirm.focus = Focus::Date,
        Ok(_) if confirm.is_selecting => {}
        Ok(_) if !confirm.is_counted() => {
            let size = confirm.size();
            confirm.count = Entry::default();
            model.tell(
                Role::Warning,
                tr!(model.language(), "Type {size} first.", "Geben Sie zuerst {size} ein."),
            );
        }
        Ok(new_due) => {
            if let (Some(due), Some(batch)) = (new_due, confirm.plan.first_mut()) {
                batch.deed = Deed::Timers(Operation::Reschedule(DateInput::Exact(due)));
            }
            let reason = Some(confirm.reason.text().trim().to_owned()).filter(|it| !it.is_empty());
            return tools::carry_out(
                model,
                Job::Operate { plan: confirm.plan, filter: confirm.filter, reason },
            );
        }
    }
    model.dialog = Some(Dialog::Confirm(confirm));
}

/// Takes the picker's offer at `index`, or at its cursor.
pub fn choose(model: &mut Model, index: Option<usize>) {
    let Some(Dialog::Picker(picker)) = &mut model.dialog else { return };
    picker.cursor = index.unwrap_or(picker.cursor);
    let Some(pick) = picker.chosen() else { return };
    model.dialog = None;
    match (pick, model.form_mut()) {
        // As its key, so that it waits for its row in the same way.
        (Pick::Command(command), _) => {
            let key = model.settings.keymap.keys(command).next();
            match key {
                Some(key) => model.traffic.held.push_front(Event::Key(key.into())),
                None => commands::run(model, command),
            }
        }
        (Pick::Sort(key), _) => navigate::sort(model, key),
        (Pick::Text(field, text), Some(form)) => {
            form.set(field, &text);
            form.refusal = None;
        }
        (Pick::Choice(field, choice), Some(form)) => {
            form.choose(field, choice);
            form.refusal = None;
        }
        (Pick::Outcome { run, step, outcome }, _) => {
            let names = vec![format!("{step} → {outcome}")];
            let plan = vec![Batch { deed: Deed::Choose { step, outcome }, ids: vec![run] }];
            model.dialog = Some(Dialog::Confirm(Box::new(Confirm::new(plan, names, model.zone()))));
        }
        _ => {}
    }
}

pub fn open_filter(model: &mut Model) {
    let before = model.list().source.clone();
    let entry = Entry::selected(&before.text);
    let completions = completions(model, "");
    let prompt = FilterPrompt { entry, before, error: None, completions, completed: None };
    model.dialog = Some(Dialog::Filter(Box::new(prompt)));
}

fn complete(prompt: &mut FilterPrompt, by: isize) {
    let indexes: Vec<_> = (0..prompt.completions.len()).collect();
    prompt.completed = prompt.completed.map_or(Some(0), |index| neighbour(&indexes, index, by));
    if let Some(text) = prompt.completed.and_then(|index| prompt.completions.get(index)) {
        prompt.entry = Entry::new(text);
    }
}

/// The list follows the text for as long as that is a filter.
fn apply_filter(model: &mut Model, completes_anew: bool) {
    let Some(Dialog::Filter(prompt)) = &model.dialog else { return };
    let text = prompt.entry.text();
    let completions = completes_anew.then(|| completions(model, text));
    let source = model.list().source.filtered(text, model.zone());
    // On the way to `state:`, searching for "s" and "st" would scan the store for nothing.
    let begins_key = completions.iter().flatten().any(|it| it.ends_with(':'))
        && !text.is_empty()
        && !text.ends_with(' ');
    let is_unfinished = begins_key || text.ends_with([':', ',', '-']);
    let error = source.as_ref().err().cloned();
    if let (Ok(source), false) = (source, is_unfinished) {
        model.list_mut().set_source(source);
    }
    let Some(Dialog::Filter(prompt)) = &mut model.dialog else { return };
    prompt.error = error;
    if let Some(completions) = completions {
        (prompt.completions, prompt.completed) = (completions, None);
    }
}

fn completions(model: &Model, text: &str) -> Vec<String> {
    let kind = model.list().source.kind;
    let mut completions = match kind.subject() {
        Some(subject) => Filter::complete(text, subject, &model.data.catalog),
        None if kind == Kind::Deliveries => {
            let states = crate::model::names::<DeliveryState>()
                .into_iter()
                .map(|name| format!("state:{name}"));
            states.filter(|state| state.contains(text)).collect()
        }
        None => Vec::new(),
    };
    completions.retain(|completion| completion != text);
    completions
}
