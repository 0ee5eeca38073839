//! Takes back what the operator did last, after a preview.

use crate::service::{Report, Undo};
use crate::tui::command::Command;
use crate::tui::confirm::Change;
use crate::tui::effect::{Effect, Job};
use crate::tui::model::{Dialog, Model};
use crate::tui::theme::Role;
use crate::{tr, views};

/// Notes the operations of a change, and returns its toast with the way back if there is one.
pub fn offer(
    model: &mut Model,
    reports: &[(Change, Report)],
    can_undo: bool,
    toast: String,
) -> String {
    model.has_set_field = false;
    let (mut reversible, mut others) = (Vec::new(), Vec::new());
    for (change, report) in reports {
        match change {
            Change::Operate(spec) if spec.is_reversible() => reversible.extend(report.operation),
            _ => others.extend(report.operation),
        }
    }
    if reversible.is_empty() && others.is_empty() {
        return toast;
    }
    let is_reversible = can_undo && others.is_empty();
    // One that cannot be undone is kept too, so that the key says so and takes nothing older.
    model.last_operations = if reversible.is_empty() { others } else { reversible };
    let keymap = &model.settings.keymap;
    if !is_reversible || !keymap.is_bound(Command::Undo) {
        return toast;
    }
    let key = keymap.first_key_name(Command::Undo);
    let toast = toast.trim_end_matches('.');
    tr!(model.language(), "{toast}. {key} undoes it.", "{toast}. {key} macht es rückgängig.")
}

/// Opens the dialog. In a console that has done nothing yet, it is about the user's last operation.
pub fn begin(model: &mut Model) {
    if std::mem::take(&mut model.has_set_field) {
        return model.warn(
            "A change of a record cannot be undone. Its history has the old value, to set again. The same key now goes on to your last operation.",
            "Eine Änderung eines Datensatzes lässt sich nicht zurücknehmen. Sein Verlauf nennt den alten Wert, den Sie wieder setzen können. Dieselbe Taste führt jetzt zu Ihrem letzten Vorgang.",
        );
    }
    model.dialog = Some(Dialog::Undo(None));
    model.emit(Effect::Do(Job::PreviewUndo(model.last_operations.last().copied())));
}

pub fn previewed(model: &mut Model, preview: Box<Undo>) {
    if preview.restored.done.is_empty() {
        pass_on(model);
    }
    if let Some(Dialog::Undo(shown)) = &mut model.dialog {
        *shown = Some(preview);
        // A toast would cover the dialog's last lines on a small screen.
        model.notice = None;
    }
}

/// Undoes the operation that was shown, whatever has been done since.
pub fn confirm(model: &mut Model, preview: &Undo) {
    if !preview.restored.done.is_empty() {
        model.tell(Role::Accent, model.language().pick("Undoing…", "Mache rückgängig…"));
        model.emit(Effect::Do(Job::Undo(preview.act.id)));
    }
}

/// A change of both timers and runs is two operations, which are undone one after the other.
fn pass_on(model: &mut Model) {
    if model.last_operations.len() > 1 {
        model.last_operations.pop();
    }
}

pub fn done(model: &mut Model, undo: &Undo) {
    let language = model.language();
    let mut sentences = vec![views::undo_summary(undo, language)];
    if !undo.ended_again.is_empty() {
        let count = undo.ended_again.len();
        sentences.push(tr!(
            language,
            "Runs cancelled again: {count}.",
            "Wieder storniert: {count}."
        ));
    }
    if let Some(first) = undo.refused.first() {
        sentences.push(views::undo_refused(undo, language));
        sentences.push(first.error.message.get(language).to_owned());
    }
    let role = if sentences.len() == 1 { Role::Good } else { Role::Warning };
    if model.last_operations.len() > 1 {
        let key = model.settings.keymap.first_key_name(Command::Undo);
        sentences.push(tr!(language, "{key} undoes the rest.", "{key} nimmt den Rest zurück."));
    }
    pass_on(model);
    model.tell(role, sentences.join(" "));
}
