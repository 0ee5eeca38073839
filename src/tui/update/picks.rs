//! Acts on what is chosen in a picker.

use crossterm::event::Event;

use super::{arrange, commands, files, holds, set_field, slas, tools, views};
use crate::tui::model::{Dialog, Model};
use crate::tui::picker::{Offer, Pick};

/// Takes the picker's offer at `index`, or at its cursor.
pub fn choose(model: &mut Model, index: Option<usize>) {
    let Some(Dialog::Picker(picker)) = &mut model.dialog else { return };
    picker.cursor = index.unwrap_or(picker.cursor);
    let Some(pick) = picker.chosen() else { return };
    let offers = std::mem::take(&mut picker.offers);
    model.dialog = None;
    match (pick, model.form_mut()) {
        (Pick::Command(command), _) => {
            let key = model.settings.keymap.keys(command).next();
            match key.filter(|_| command.works_on(model.screen())) {
                // Sent as its key, the command waits for its row in the same way.
                Some(key) => model.in_flight.typed_ahead.push_front(Event::Key(key.into())),
                None => commands::run(model, command),
            }
        }
        (Pick::Hold(scope), _) => holds::ask(model, scope, false),
        (Pick::Release(scope), _) => holds::ask(model, scope, true),
        (Pick::Sort(key), _) => arrange::sort(model, key),
        (Pick::Column(column), _) => arrange::toggle_column(model, column),
        (Pick::UsualColumns, _) => model.list_mut().columns.clear(),
        (Pick::GroupRows(path), _) => arrange::group(model, path),
        (Pick::UsualList, _) => arrange::reset(model),
        (Pick::SaveView, _) => views::ask_for_name(model),
        (Pick::ViewName(name), _) => views::ask_for_key(model, &name),
        (Pick::ViewKey { name, key }, _) => views::save(model, name, key),
        (Pick::Set(path, value), _) => set_field::chosen(model, path, value, &offers),
        (Pick::Folder(folder), _) => files::pick_file(model, &folder),
        (Pick::FileToImport(file), _) => files::pick_key_column(model, &file),
        (Pick::KeyColumn { file, heading }, _) => files::try_import(model, file, heading),
        (Pick::FileToExport(file), _) => files::export(model, &file),
        (Pick::Period(period), _) => slas::change_period(model, |_| period),
        (Pick::Group(group), _) => slas::toggle_group(model, group),
        (Pick::Text(field, text), Some(form)) => {
            form.set(field, &text);
            form.refusal = None;
        }
        (Pick::Choice(field, choice), Some(form)) => {
            form.choose(field, choice);
            form.refusal = None;
        }
        (Pick::Outcome { run, step, outcome }, _) => {
            tools::confirm_outcome(model, run, step, outcome);
        }
        (Pick::Text(..) | Pick::Choice(..) | Pick::Nothing, _) => {}
    }
}

pub fn replace_offers(model: &mut Model, offers: Vec<Offer>) {
    if let Some(Dialog::Picker(picker)) = &mut model.dialog {
        picker.offers = offers;
        picker.step(0);
    }
}
