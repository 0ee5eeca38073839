//! Keys, and the commands that they are bound to.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::command::Command;
use super::screen::Screen;
use crate::config::Config;
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub code: KeyCode,
    pub modifiers: KeyModifiers,
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        let code = event.code;
        let mut modifiers = event.modifiers;
        // Enter becomes a line feed when it is typed before the console is up.
        if (code, modifiers) == (KeyCode::Char('j'), KeyModifiers::CONTROL) {
            return Self::plain(KeyCode::Enter);
        }
        if matches!(code, KeyCode::Char(_) | KeyCode::BackTab) {
            modifiers -= KeyModifiers::SHIFT;
            // Windows reports AltGr as control and alt.
            if modifiers == KeyModifiers::CONTROL | KeyModifiers::ALT {
                modifiers = KeyModifiers::NONE;
            }
        }
        Self { code, modifiers }
    }
}

impl From<Key> for KeyEvent {
    fn from(key: Key) -> Self {
        Self::new(key.code, key.modifiers)
    }
}

impl Key {
    pub const fn plain(code: KeyCode) -> Self {
        Self { code, modifiers: KeyModifiers::NONE }
    }

    pub fn parse(name: &str) -> Result<Self> {
        // crokey folds letter case and knows only ASCII.
        let mut letters = name.chars();
        if let (Some(letter), None) = (letters.next(), letters.next()) {
            return Ok(Self::plain(KeyCode::Char(letter)));
        }
        match crokey::parse(name) {
            Ok(key) if key.is_ansi_compatible() => {
                Ok(KeyEvent::new(*key.codes.first(), key.modifiers).into())
            }
            _ => Err(Error::invalid(text!(
                "\"{}\" is not a key. Write one such as x, X, ctrl-x, alt-x, space, enter or f5.",
                "„{}“ ist keine Taste. Schreiben Sie etwa x, X, ctrl-x, alt-x, space, enter oder f5.",
                excerpt(name)
            ))),
        }
    }

    /// Returns the character that the key types into a field.
    pub fn letter(self) -> Option<char> {
        if self.modifiers.is_empty() { self.code.as_char() } else { None }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.letter() {
            Some(letter) if letter != ' ' => letter.fmt(f),
            _ => {
                let key = crokey::KeyCombination::one_key(self.code, self.modifiers);
                key.to_string().to_lowercase().fmt(f)
            }
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Keymap {
    bindings: Vec<(Key, Command)>,
    /// Each tells of a default key that the config has given to another command.
    pub warnings: Vec<Text>,
}

impl Keymap {
    /// Binds the config's keys, and then the default ones that are still free. A new default key
    /// thus never breaks a config.
    pub fn new(config: &Config) -> Result<Self> {
        let chosen = &config.console.keys;
        let names = || Command::all().map(Command::name);
        if let Some(name) = chosen.keys().find(|name| !names().any(|known| known == *name)) {
            let error = Error::unknown(&text!("command", "Befehl"), name, names());
            return Err(in_table(error, "console.keys"));
        }
        let mut keymap = Self::default();
        for command in Command::all_with(config) {
            let (table, keys) = configured_keys(command, config);
            for key in keys {
                keymap.bind(key, command, config).map_err(|error| in_table(error, &table))?;
            }
        }
        for command in Command::all().filter(|command| !chosen.contains_key(command.name())) {
            for key in command.default_keys() {
                keymap.bind_if_free(Key::parse(key)?, command, config);
            }
        }
        Ok(keymap)
    }

    fn bind(&mut self, key: &str, command: Command, config: &Config) -> Result<()> {
        let key = Key::parse(key)?;
        if let Some(other) = self.rival(key, command) {
            return Err(Error::invalid(text!(
                "The key \"{key}\" is bound to both {} and {}. Give one of them another key.",
                "Die Taste „{key}“ gehört zu {} und zu {}. Geben Sie einem davon eine andere Taste.",
                other.name_in(config),
                command.name_in(config)
            )));
        }
        let screens = Screen::all().filter(|screen| command.works_on(*screen));
        if screens.eq([Screen::Form]) && key.letter().is_some() {
            return Err(Error::invalid(text!(
                "In a form \"{key}\" is text. Give {} a key with ctrl or alt, or a function key.",
                "In Formularen ist „{key}“ Text. Geben Sie {} eine Taste mit ctrl oder alt oder eine Funktionstaste.",
                command.name()
            )));
        }
        self.bindings.push((key, command));
        Ok(())
    }

    fn bind_if_free(&mut self, key: Key, command: Command, config: &Config) {
        let Some(other) = self.rival(key, command) else {
            return self.bindings.push((key, command));
        };
        let (other, name) = (other.name_in(config), command.name());
        self.warnings.push(text!(
            "The key \"{key}\" is bound to {other}, and so no longer to {name}. Give {name} another key in [console.keys], or [] for none.",
            "Die Taste „{key}“ gehört zu {other} und damit nicht mehr zu {name}. Geben Sie {name} in [console.keys] eine andere Taste oder [] für keine."
        ));
    }

    /// Finds another command that has the key on a screen where this one works.
    pub fn rival(&self, key: Key, command: Command) -> Option<Command> {
        let screens = Screen::all().filter(|screen| command.works_on(*screen));
        screens.filter_map(|screen| self.command(key, screen)).find(|other| *other != command)
    }

    pub fn command(&self, key: Key, screen: Screen) -> Option<Command> {
        let binding =
            self.bindings.iter().find(|(bound, command)| *bound == key && command.works_on(screen));
        binding.map(|(_, command)| *command)
    }

    pub fn keys(&self, command: Command) -> impl Iterator<Item = Key> {
        self.bindings.iter().filter(move |(_, bound)| *bound == command).map(|(key, _)| *key)
    }

    pub fn is_bound(&self, command: Command) -> bool {
        self.keys(command).next().is_some()
    }

    /// Returns the name of the command's first key, which is empty if it has none.
    pub fn first_key_name(&self, command: Command) -> String {
        self.keys(command).next().map(|key| key.to_string()).unwrap_or_default()
    }

    /// Says what to press for a command: its first key, or its name in the palette.
    pub fn label(&self, command: Command) -> String {
        if self.is_bound(command) {
            self.first_key_name(command)
        } else {
            format!(":{}", command.name())
        }
    }
}

/// Gives the keys that the config has for a command, and the table that they stand in.
fn configured_keys(command: Command, config: &Config) -> (String, &[String]) {
    let name = command.name_in(config);
    match command {
        Command::View(index) => (format!("views.{name}"), config.views[index].key.as_slice()),
        Command::Own(index) => {
            (format!("console.commands.{name}"), config.console.commands[index].key.as_slice())
        }
        _ => ("console.keys".to_owned(), config.console.keys.get(name).map_or(&[], |keys| keys)),
    }
}

fn in_table(error: Error, table: &str) -> Error {
    error.at(table).within(text!("In [{table}]:", "In [{table}]:"))
}
