//! Turns messages into changes of the model, and into effects. No I/O and no clock.

mod answers;
mod commands;
mod config_file;
mod dialogs;
mod filter;
mod forms;
mod holds;
mod input;
mod leaving;
mod loading;
mod navigate;
mod picks;
mod slas;
mod tools;
mod undo;

use crossterm::event::Event;
pub use input::awaits_next_letter;

use super::effect::{Answer, Effect, Outcome, Query, Urgency};
use super::keys::Keymap;
use super::model::{Drawn, Model};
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
        Message::Done(outcome) => answers::done(model, outcome),
        Message::Config(config) => reconfigure(model, config),
        Message::Edited(Ok(Some(text))) => forms::edited(model, &text),
        Message::Edited(Ok(None)) => config_file::edited(model),
        Message::Edited(Err(error)) => {
            model.in_flight.unwatched_config = None;
            model.complain(&error);
        }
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
    if (now - model.in_flight.last_tick).abs() >= RELOAD_INTERVAL {
        model.in_flight.last_tick = now;
        loading::reload(model, Urgency::TimePassed);
    }
}

fn reconfigure(model: &mut Model, config: Result<Box<Config>>) {
    let loaded = config.and_then(|config| {
        Ok((Keymap::new(&config.console)?, Theme::new(&config.console)?, config))
    });
    let (keymap, theme, config) = match loaded {
        Ok(loaded) => loaded,
        Err(error) => return model.health.config_error = Some(error),
    };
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
    model.tell(Role::Good, model.language().pick("Config reloaded.", "Konfiguration neu geladen."));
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
