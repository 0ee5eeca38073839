//! Opens saved views, and saves the list as one.

use super::navigate;
use crate::Result;
use crate::model::{Order, SavedView, limits};
use crate::text::excerpt;
use crate::tr;
use crate::tui::command::Command;
use crate::tui::effect::{Effect, Job};
use crate::tui::entry::Entry;
use crate::tui::keys::{Key, Keymap};
use crate::tui::list::{Group, ListKind, Source};
use crate::tui::model::{Dialog, Model};
use crate::tui::picker::{Asking, Offer, Pick, Picker};
use crate::tui::theme::Role;

/// No command has one of these keys by default.
const KEYS_FOR_VIEWS: [&str; 13] =
    ["6", "7", "8", "9", "0", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9"];

pub fn pick(model: &mut Model) {
    let language = model.language();
    let mut offers = Vec::new();
    for (index, view) in model.config.views.iter().enumerate() {
        let key = model.settings.keymap.first_key_name(Command::View(index));
        let list = ListKind::of_view(view.list).title().get(language);
        let note = format!("{key:<4}{list:<11}{}", view.filter);
        offers.push(Offer::new(&view.name, note, Pick::Command(Command::View(index))));
    }
    if model.shows_list() && model.list().source.kind.viewed().is_some() {
        let save = language.pick("save this list…", "Liste speichern…");
        let saved = language.pick(
            "its filter, columns, order and groups",
            "mit Filter, Spalten, Reihenfolge und Gruppen",
        );
        let usual = language.pick("the usual list", "die übliche Liste");
        if !model.settings.read_only {
            offers.push(Offer::new(save, saved, Pick::SaveView));
        }
        offers.push(Offer::new(usual, "", Pick::UsualList));
    }
    if offers.is_empty() {
        return model.warn(
            "There are no views yet. Save one from Timers, Workflows or SLAs.",
            "Es gibt noch keine Ansichten. Speichern Sie eine unter Timer, Workflows oder SLAs.",
        );
    }
    let picker = Picker::new(language.pick("Views", "Ansichten"), offers, None);
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn open(model: &mut Model, index: usize) {
    let Some(view) = model.config.views.get(index).cloned() else { return };
    let source = match source_of(model, &view) {
        Ok(source) => source,
        Err(error) => return model.complain(&error),
    };
    navigate::show(model, source.kind);
    let list = model.list_mut();
    list.set_source(source);
    list.columns = view.columns;
    list.view = Some(view.name);
}

fn source_of(model: &Model, view: &SavedView) -> Result<Source> {
    let mut source =
        Source::all(ListKind::of_view(view.list)).filtered(&view.filter, model.zone())?;
    if let Some(sort) = &view.sort {
        source.order = Order::parse(sort, view.list.subject(), model.now)?;
    }
    Ok(source.grouped(view.group.clone().map(|path| Group { path, value: None })))
}

pub fn ask_for_name(model: &mut Model) {
    let language = model.language();
    let note = language.pick("is replaced", "wird ersetzt");
    let known = model.config.views.iter().map(|view| &view.name);
    let offers = known.map(|name| Offer::new(name, note, Pick::ViewName(name.clone())));
    let title = language.pick("Name of the view", "Name der Ansicht");
    let mut picker = Picker::new(title, offers.collect(), None).asking(Asking::ViewName);
    picker.entry = Entry::selected(model.list().view.as_deref().unwrap_or_default());
    model.dialog = Some(Dialog::Picker(picker));
}

/// The command that the view has, or will have once it is saved.
fn command_of(model: &Model, name: &str) -> Command {
    Command::View(model.config.view_index(name).unwrap_or(model.config.views.len()))
}

pub fn ask_for_key(model: &mut Model, name: &str) {
    if let Err(error) = limits::check("name", name.len(), limits::NAME) {
        return model.complain(&error);
    }
    let language = model.language();
    let keymap = &model.settings.keymap;
    let command = command_of(model, name);
    let is_free = |key: &&str| {
        Key::parse(key).is_ok_and(|key| keymap.rival(key, command).is_none())
            && *key != keymap.first_key_name(command)
    };
    let present = keymap.keys(command).map(|key| key.to_string());
    let keys = present.chain(KEYS_FOR_VIEWS.into_iter().filter(is_free).map(str::to_owned));
    let offer =
        |label: &str, key| Offer::new(label, "", Pick::ViewKey { name: name.to_owned(), key });
    let mut offers: Vec<_> = keys.map(|key| offer(&key, Some(key.clone()))).collect();
    offers.insert(offers.len().min(1), offer(language.pick("no key", "keine Taste"), None));
    let title = language.pick("Key that opens the view", "Taste, die die Ansicht öffnet");
    let picker = Picker::new(title, offers, None).asking(Asking::ViewKey(name.to_owned()));
    model.dialog = Some(Dialog::Picker(picker));
}

pub fn save(model: &mut Model, name: String, key: Option<String>) {
    let command = command_of(model, &name);
    let parsed = key.as_deref().map(Key::parse).transpose();
    let refusal = match parsed.map(|key| model.settings.keymap.rival(key?, command)) {
        Ok(None) => None,
        Ok(Some(other)) => Some(tr!(
            model.language(),
            "That key is bound to {}.",
            "Diese Taste gehört zu {}.",
            other.name_in(&model.config)
        )),
        Err(error) => Some(error.message.get(model.language()).to_owned()),
    };
    if let Some(refusal) = refusal {
        model.tell(Role::Warning, refusal);
        return ask_for_key(model, &name);
    }
    let Some(view) = model.list().as_view(name, key) else { return };
    model.in_flight.is_saving_view = true;
    model.emit(Effect::Do(Job::SaveView(model.settings.config_path.clone(), Box::new(view))));
}

/// The view works at once, before the changed file is noticed.
pub fn saved(model: &mut Model, view: SavedView) {
    let language = model.language();
    let name = excerpt(&view.name);
    let mut text = tr!(language, "Saved the view \"{name}\".", "Ansicht „{name}“ gespeichert.");
    if let Some(key) = &view.key {
        text += &tr!(language, " {key} opens it.", " {key} öffnet sie.");
    }
    model.tell(Role::Good, text);
    if model.list().source.kind == ListKind::of_view(view.list) {
        model.list_mut().view = Some(view.name.clone());
        if model.list().source.group.as_ref().is_some_and(|group| group.value.is_some())
            && let Ok(source) = source_of(model, &view)
        {
            model.list_mut().set_source(source);
        }
    }
    match model.config.view_index(&view.name) {
        Some(index) => model.config.views[index] = view,
        None => model.config.views.push(view),
    }
    if let Ok(keymap) = Keymap::new(&model.config) {
        model.settings.keymap = keymap;
    }
}
