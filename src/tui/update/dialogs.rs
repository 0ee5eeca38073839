//! Keys and pastes in dialogs.

use crossterm::event::{Event, KeyCode};

use super::{arrange, filter, holds, leaving, undo};
use crate::tr;
use crate::tui::confirm::{Confirm, Focus};
use crate::tui::effect::{Effect, Job};
use crate::tui::entry::Entry;
use crate::tui::form::neighbour;
use crate::tui::keys::Key;
use crate::tui::list::Marks;
use crate::tui::model::{Dialog, Model, Page, Question};
use crate::tui::picker::Asking;
use crate::tui::theme::Role;

/// The lines by which the preview in a dialog scrolls.
const PREVIEW_PAGE: usize = 4;

pub fn press(model: &mut Model, key: Key) {
    let most_scroll = model.drawn.most_scroll;
    let Some(dialog) = &mut model.dialog else { return };
    match (dialog, key.code) {
        (Dialog::Filter(_), _) => filter::press(model, key),
        (Dialog::Discard | Dialog::Leave(_) | Dialog::Undo(_), _) => press_at_question(model, key),
        (_, KeyCode::Esc) | (Dialog::Question(_), KeyCode::Char('n')) => model.dialog = None,
        (Dialog::Hold(dialog), _) => holds::press(dialog, key),
        (Dialog::Question(question), _) => {
            if let Some((_, entry)) = question.as_mut().and_then(|it| it.count.as_mut()) {
                entry.press(key);
            }
        }
        (Dialog::Picker(picker), KeyCode::Left | KeyCode::Right)
            if picker.asking == Some(Asking::Columns) =>
        {
            arrange::move_column(model, if key.code == KeyCode::Left { -1 } else { 1 });
        }
        (Dialog::Picker(picker), KeyCode::Down | KeyCode::Tab) => picker.step(1),
        (Dialog::Picker(picker), KeyCode::Up | KeyCode::BackTab) => picker.step(-1),
        (Dialog::Picker(picker), KeyCode::PageDown) => picker.step(10),
        (Dialog::Picker(picker), KeyCode::PageUp) => picker.step(-10),
        (Dialog::Picker(picker), _) => {
            picker.entry.press(key);
            picker.cursor = 0;
        }
        (Dialog::Confirm(confirm), KeyCode::Up | KeyCode::Down) if confirm.has_series_choice => {
            confirm.switch_series_choice();
        }
        (Dialog::Confirm(confirm), _) => {
            let moves_in_text = confirm.focus != Focus::Answer;
            match (&mut confirm.trial, key.code) {
                (Some(trial), KeyCode::Down) => trial.step(1),
                (Some(trial), KeyCode::Up) => trial.step(-1),
                (Some(trial), KeyCode::Right) if !moves_in_text => trial.turn(1),
                (Some(trial), KeyCode::Left) if !moves_in_text => trial.turn(-1),
                (Some(trial), KeyCode::PageDown) => {
                    trial.scroll = (trial.scroll + PREVIEW_PAGE).min(most_scroll);
                }
                (Some(trial), KeyCode::PageUp) => {
                    trial.scroll = trial.scroll.min(most_scroll).saturating_sub(PREVIEW_PAGE);
                }
                _ => press_in_confirm(confirm, key),
            }
        }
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
        model.in_flight.typed_ahead.push_front(Event::Key(key.into()));
    }
}

fn press_in_confirm(confirm: &mut Confirm, key: Key) {
    let arguments = (0..confirm.arguments.len()).map(Focus::Argument);
    let order: Vec<_> = arguments.chain([Focus::Answer, Focus::Reason]).collect();
    let focus = confirm.focus;
    match key.code {
        KeyCode::Enter if !matches!(focus, Focus::Argument(_)) => confirm.focus = Focus::Answer,
        KeyCode::Tab | KeyCode::Enter => {
            confirm.focus = neighbour(&order, focus, 1).unwrap_or(focus);
        }
        KeyCode::BackTab => confirm.focus = neighbour(&order, focus, -1).unwrap_or(focus),
        KeyCode::Char(' ') if focus == Focus::Answer => {}
        _ => {
            if let Some(letter) = key.letter() {
                confirm.focus_for(&letter.to_string());
            }
            confirm.entry().press(key);
            confirm.error = None;
        }
    }
}

pub fn paste(model: &mut Model, text: &str) {
    match &mut model.dialog {
        Some(Dialog::Confirm(confirm)) => {
            confirm.focus_for(text);
            confirm.entry().paste(text);
            confirm.error = None;
        }
        Some(Dialog::Hold(dialog)) => {
            dialog.is_at_reason = true;
            dialog.reason.paste(text);
        }
        Some(Dialog::Picker(picker)) => {
            picker.entry.paste(text);
            picker.cursor = 0;
        }
        Some(Dialog::Filter(prompt)) => {
            prompt.entry.paste(text);
            filter::apply(model, true);
        }
        Some(Dialog::Discard | Dialog::Leave(_) | Dialog::Undo(_) | Dialog::Question(_)) | None => {
        }
    }
}

pub fn confirm(model: &mut Model) {
    let mut confirm = match model.dialog.take() {
        Some(Dialog::Confirm(confirm)) => confirm,
        Some(Dialog::Hold(dialog)) => return holds::confirm(model, dialog),
        Some(Dialog::Discard) => return drop(model.pages.pop()),
        Some(Dialog::Leave(question)) => {
            model.dialog = question.below;
            return leaving::leave(model, question.command);
        }
        Some(Dialog::Undo(Some(preview))) => return undo::confirm(model, &preview),
        Some(Dialog::Question(Some(question))) => return answer(model, question),
        other => return model.dialog = other,
    };
    if let Some(trial) = confirm.trial.as_mut().filter(|it| !matches!(it.preview, Some(Ok(_)))) {
        if let Some(open) = trial.open_question() {
            trial.shown = Some(open);
            model.warn("Pick one from the list first.", "Wählen Sie zuerst aus der Liste.");
        }
        return model.dialog = Some(Dialog::Confirm(confirm));
    }
    let values = confirm.values(model.now);
    confirm.error = values.as_ref().ok().and_then(|values| confirm.check(values).err());
    match values {
        Err(index) => confirm.focus = Focus::Argument(index),
        Ok(_) if confirm.error.is_some() => {
            if !confirm.arguments.is_empty() {
                confirm.focus = Focus::Argument(0);
            }
        }
        Ok(_) if confirm.is_selecting => {}
        Ok(_) if !confirm.is_counted() => {
            confirm.count = Entry::default();
            ask_for_count(model, confirm.size());
        }
        Ok(values) => {
            if model.shows_list() {
                model.list_mut().marks = Marks::default();
            }
            let reason = match confirm.reason.text().trim() {
                "" => None,
                reason => Some(reason.to_owned()),
            };
            let job = Job::Operate { plan: confirm.plan, values, filter: confirm.filter, reason };
            return model.emit(Effect::Do(job));
        }
    }
    model.dialog = Some(Dialog::Confirm(confirm));
}

fn ask_for_count(model: &mut Model, count: usize) {
    let text = tr!(model.language(), "Type {count} first.", "Geben Sie zuerst {count} ein.");
    model.tell(Role::Warning, text);
}

fn answer(model: &mut Model, mut question: Box<Question>) {
    if let Some((count, entry)) = &mut question.count
        && entry.text().trim() != count.to_string()
    {
        *entry = Entry::default();
        ask_for_count(model, *count);
        return model.dialog = Some(Dialog::Question(Some(question)));
    }
    let Some(job) = question.job else { return };
    if matches!(job, Job::SetRecords(..)) {
        model.list_mut().marks = Marks::default();
    }
    model.tell(Role::Accent, model.language().pick("Saving…", "Speichere…"));
    model.emit(Effect::Do(job));
}
