//! Takes in what a job has done.

use strum::VariantArray;

use super::{config_file, files, forms, holds, loading, navigate, set_field, slas, tools, undo};
use crate::model::{Fields, NextMove, Order, State};
use crate::service::{Report, Started};
use crate::text::{Language, excerpt};
use crate::tui::confirm::Change;
use crate::tui::effect::Outcome;
use crate::tui::form::{Field, Then};
use crate::tui::list::{Item, ListKind, Row};
use crate::tui::model::{Dialog, Model};
use crate::tui::theme::Role;
use crate::{Error, ErrorKind, Result, tr, views, words};

pub fn done(model: &mut Model, outcome: Result<Outcome>) {
    model.in_flight.jobs = model.in_flight.jobs.saturating_sub(1);
    let language = model.language();
    match outcome {
        Err(error) => return failed(model, error),
        Ok(Outcome::Selected(selection)) => return tools::selected(model, selection),
        Ok(Outcome::ConfigFound(file)) => return config_file::open(model, file),
        Ok(Outcome::UndoPreview(preview)) => return undo::previewed(model, preview),
        Ok(Outcome::MarkedRecords(setting, keys)) => return set_field::ask(model, setting, keys),
        Ok(Outcome::Exported { rows, file }) => return files::exported(model, rows, &file),
        Ok(Outcome::ViewSaved(view)) => return super::views::saved(model, *view),
        Ok(Outcome::RecordsSet { done, spared, refused }) => {
            set_field::done(model, done, spared, &refused);
        }
        Ok(Outcome::Imported(import, verdict)) => files::imported(model, import, &verdict),
        Ok(Outcome::Undone(undone)) => undo::done(model, &undone),
        Ok(Outcome::Range(ids)) => {
            for id in ids {
                model.list_mut().marks.set(id, true);
            }
            return;
        }
        Ok(Outcome::Created(timer)) => {
            forms::remember_schedule(model, &timer);
            let name = excerpt(&timer.name);
            let text = tr!(language, "Created #{} {name}.", "#{} {name} angelegt.", timer.id);
            model.tell(Role::Good, text);
            select_created(model, ListKind::Timers, |order| {
                Row::new(order.timer_cursor(&timer, &Fields::default()), Item::Timer(timer, None))
            });
        }
        Ok(Outcome::Started(started)) => {
            let Started { run, is_new } = *started;
            let id = run.id;
            if is_new {
                model.tell(Role::Good, tr!(language, "Started run {id}.", "Lauf {id} gestartet."));
            } else {
                let text = tr!(
                    language,
                    "Run {id} already has this key, so nothing was started.",
                    "Lauf {id} hat diesen Schlüssel schon; nichts wurde gestartet."
                );
                model.tell(Role::Warning, text);
            }
            select_created(model, ListKind::Runs, |order| {
                let key = order.run_cursor(&run, NextMove::Unknown, &Fields::default());
                Row::new(key, Item::Run(Box::new(run), NextMove::Unknown))
            });
        }
        Ok(Outcome::Held(held)) => holds::tell_held(model, &held),
        Ok(Outcome::Released(released)) => holds::tell_released(model, &released),
        Ok(Outcome::RecordSet(saved, changes)) => {
            if model.form().is_some_and(|form| form.submitting.is_some()) {
                model.pages.pop();
            }
            slas::tell_of_saved_record(model, &saved, &changes);
        }
        Ok(Outcome::Operated { reports, can_undo }) => {
            if model.form().is_some_and(|form| form.submitting.is_some()) {
                model.pages.pop();
            }
            let is_whole = reports.iter().all(|(_, report)| report.is_whole());
            let parts: Vec<_> =
                reports.iter().map(|(change, report)| describe(change, report, language)).collect();
            let mut toast = undo::offer(model, &reports, can_undo, parts.join("; "));
            for (_, report) in &reports {
                for sentence in views::aftermath(&report.aftermath, language) {
                    toast = format!("{}. {sentence}", toast.trim_end_matches('.'));
                }
            }
            model.tell(if is_whole { Role::Good } else { Role::Warning }, toast);
        }
    }
    model.health.failed_write = None;
    loading::forget(model);
}

/// Selects a new row in its tab, and goes there unless the form stays open.
fn select_created(model: &mut Model, kind: ListKind, row: impl FnOnce(&Order) -> Row) {
    let Some(form) = model.form_mut() else { return };
    match form.submitting.take() {
        None => return,
        Some(Then::Close) => navigate::show(model, kind),
        Some(Then::AddAnother) => {
            form.set(Field::Name, "");
            form.focus_on(Field::Name);
            form.mark_untouched();
        }
    }
    if let Some(tab) = model.tabs.iter_mut().find(|tab| tab.source.kind == kind) {
        tab.select_new(row(&tab.source.order));
    }
}

fn failed(model: &mut Model, error: Error) {
    if error.kind == ErrorKind::Unavailable {
        model.health.failed_write = Some(error.clone());
    }
    model
        .dialog
        .take_if(|dialog| matches!(dialog, Dialog::Confirm(confirm) if confirm.is_selecting));
    model.dialog.take_if(|dialog| matches!(dialog, Dialog::Undo(None) | Dialog::Question(None)));
    model.in_flight.is_saving_view = false;
    match model.form_mut().filter(|form| form.submitting.is_some()) {
        Some(form) => {
            form.submitting = None;
            forms::refuse(model, error);
        }
        None => model.complain(&error),
    }
    loading::forget(model);
}

/// Words a report, such as "41 cancelled, 2 had already fired".
fn describe(change: &Change, report: &Report, language: Language) -> String {
    if let Change::Operate(spec) = change
        && let Some(words) = views::relapses_in_short(report, spec, language)
    {
        return words;
    }
    match (report.done.as_slice(), report.refused.as_slice()) {
        ([], [only]) => return only.error.message.get(language).to_owned(),
        ([_], []) => return format!("{}.", change.phrase(change.done(), &report.done, language)),
        _ => {}
    }
    let mut parts = vec![format!("{} {}", report.done.len(), change.done().get(language))];
    for state in State::VARIANTS.iter().copied().map(Some).chain([None]) {
        let mut refused = report.refused.iter().filter(|refusal| refusal.state == state);
        let Some(first) = refused.next() else { continue };
        let count = 1 + refused.count();
        parts.push(match state {
            Some(State::Finished) => {
                tr!(language, "{count} had already fired", "{count} bereits ausgelöst")
            }
            Some(State::Cancelled) => {
                tr!(language, "{count} already cancelled", "{count} bereits storniert")
            }
            Some(state) => {
                let state = words::state(state, language);
                tr!(language, "{count} left as {state}", "{count} unverändert ({state})")
            }
            None => {
                let cause = first.error.message.get(language);
                tr!(language, "{count} refused: {cause}", "{count} abgelehnt: {cause}")
            }
        });
    }
    parts.join(", ")
}
