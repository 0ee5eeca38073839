//! Turns messages into changes of the model, and into effects. No I/O and no clock.

mod answers;
mod arrange;
mod commands;
mod config_file;
mod dialogs;
mod files;
mod filter;
mod forms;
mod holds;
mod input;
mod leaving;
mod loading;
mod navigate;
mod outcomes;
mod own_commands;
mod picks;
mod set_field;
mod slas;
mod tools;
mod undo;
mod views;

use crossterm::event::Event;
pub use input::awaits_next_letter;

use super::effect::{Answer, Effect, Outcome, Query, Urgency};
use super::keys::Keymap;
use super::model::{Dialog, Drawn, Model};
use super::theme::{Role, Theme};
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::config::Config;
use crate::service::EngineStatus;

pub enum Message {
    Input(Event),
    /// Time has passed: a second at most.
    Tick,
    StoreChanged,
    Answered(Query, Result<Answer>),
    Done(Result<Outcome>),
    /// The config was loaded anew, and its console settings were checked.
    Config(Result<Box<Config>>),
    /// The editor has closed, with the text if it was given one.
    Edited(Result<Option<String>>),
    /// The user's command with this name has ended, and printed this line first.
    Ran(String, Result<String>),
    Engine(Option<EngineStatus>),
    Drawn(Drawn),
}

/// What time alone can change is loaded again this often.
const RELOAD_INTERVAL: Duration = Duration::seconds(2);

pub fn update(model: &mut Model, now: Timestamp, message: Message) -> Vec<Effect> {
    model.now = now;
    match message {
        Message::Input(event) => input::receive(model, event),
        Message::Tick => tick(model),
        Message::StoreChanged => loading::reload(model, Urgency::StoreChanged),
        Message::Answered(query, answer) => answers::answered(model, &query, answer),
        Message::Done(outcome) => outcomes::done(model, outcome),
        Message::Config(config) => reconfigure(model, config),
        Message::Edited(Ok(Some(text))) => forms::edited(model, &text),
        Message::Edited(Ok(None)) => config_file::edited(model),
        Message::Edited(Err(error)) => {
            model.in_flight.unwatched_config = None;
            model.complain(&error);
        }
        Message::Ran(name, output) => own_commands::ended(model, &name, output),
        Message::Engine(status) => model.health.engine = status,
        Message::Drawn(drawn) => {
            if model.shows_rows() {
                let list = model.list_mut();
                list.top = list.top_for(drawn.page);
            }
            model.drawn = drawn;
        }
    }
    loop {
        forms::settle(model);
        loading::ask(model);
        if !input::release(model) {
            break;
        }
    }
    std::mem::take(&mut model.in_flight.effects)
}

fn tick(model: &mut Model) {
    let now = model.now;
    model.notice.take_if(|toast| toast.until <= now);
    model.alert.take_if(|toast| toast.until <= now);
    // A dialog may be about the selected row.
    if model.shows_list() && model.dialog.is_none() {
        model.list_mut().let_go_of_ended(now);
    }
    if (now - model.in_flight.last_tick).abs() >= RELOAD_INTERVAL {
        model.in_flight.last_tick = now;
        loading::reload(model, Urgency::TimePassed);
    }
}

fn reconfigure(model: &mut Model, config: Result<Box<Config>>) {
    let loaded =
        config.and_then(|config| Ok((Keymap::new(&config)?, Theme::new(&config.console)?, config)));
    let (keymap, theme, config) = match loaded {
        Ok(loaded) => loaded,
        Err(error) => return model.health.config_error = Some(error),
    };
    // Its offers go by their place in the config.
    let has_moved = config.views != model.config.views || config.console != model.config.console;
    if has_moved && !model.in_flight.is_saving_view {
        model.dialog.take_if(|it| matches!(it, Dialog::Picker(picker) if picker.asking.is_none()));
    }
    let old = std::mem::replace(&mut model.config, *config);
    let settings = &mut model.settings;
    let new = &model.config;
    settings.keymap = keymap;
    if !settings.no_color {
        settings.theme = theme;
    }
    follow(&mut settings.language, old.language, new.language);
    follow(&mut settings.viewer_zone, old.console.zone, new.console.zone);
    follow(&mut settings.ascii, Some(old.console.ascii), Some(new.console.ascii));
    follow(&mut settings.bell, Some(old.console.bell), Some(new.console.bell));
    follow(&mut settings.mouse, Some(old.console.mouse), Some(new.console.mouse));
    model.emit(Effect::Mouse(model.settings.mouse));
    model.health.config_error = None;
    if !std::mem::take(&mut model.in_flight.is_saving_view) {
        let text = model.language().pick("Config reloaded.", "Konfiguration neu geladen.");
        model.tell(Role::Good, text);
    }
    loading::forget(model);
}

/// Flags and toggles stand, unless the file now says something else than it did.
fn follow<T: PartialEq + Copy>(setting: &mut T, old: Option<T>, new: Option<T>) {
    if old != new
        && let Some(new) = new
    {
        *setting = new;
    }
}
