//! Keys, and the commands that they are bound to.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::command::Command;
use super::screen::Screen;
use crate::config::ConsoleSettings;
use crate::text::excerpt;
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

#[derive(Clone, Debug)]
pub struct Keymap(Vec<(Key, Command)>);

impl Keymap {
    /// Binds the default keys, with those of the config in place of them.
    pub fn new(settings: &ConsoleSettings) -> Result<Self> {
        Self::build(settings).map_err(|error| {
            error.at("console.keys").within(text!("In [console.keys]:", "In [console.keys]:"))
        })
    }

    fn build(settings: &ConsoleSettings) -> Result<Self> {
        let names = || Command::all().map(Command::name);
        if let Some(name) = settings.keys.keys().find(|name| !names().any(|known| known == *name)) {
            return Err(Error::unknown(&text!("command", "Befehl"), name, names()));
        }
        let mut keymap = Self(Vec::new());
        for command in Command::all() {
            let keys = match settings.keys.get(command.name()) {
                Some(keys) => keys.iter().map(String::as_str).collect(),
                None => command.default_keys(),
            };
            for key in keys {
                keymap.bind(Key::parse(key)?, command)?;
            }
        }
        Ok(keymap)
    }

    fn bind(&mut self, key: Key, command: Command) -> Result<()> {
        let screens = || Screen::all().filter(|screen| command.works_on(*screen));
        let mut bound = screens().filter_map(|screen| self.command(key, screen));
        if let Some(other) = bound.find(|other| *other != command) {
            return Err(Error::invalid(text!(
                "The key \"{key}\" is bound to both {} and {}. Give one of them another key, or [] for none.",
                "Die Taste „{key}“ gehört zu {} und zu {}. Geben Sie einem davon eine andere Taste oder [] für keine.",
                other.name(),
                command.name()
            )));
        }
        if screens().eq([Screen::Form]) && key.letter().is_some() {
            return Err(Error::invalid(text!(
                "In a form \"{key}\" is text. Give {} a key with ctrl or alt, or a function key.",
                "In Formularen ist „{key}“ Text. Geben Sie {} eine Taste mit ctrl oder alt oder eine Funktionstaste.",
                command.name()
            )));
        }
        self.0.push((key, command));
        Ok(())
    }

    pub fn command(&self, key: Key, screen: Screen) -> Option<Command> {
        let binding =
            self.0.iter().find(|(bound, command)| *bound == key && command.works_on(screen));
        binding.map(|(_, command)| *command)
    }

    pub fn keys(&self, command: Command) -> impl Iterator<Item = Key> {
        self.0.iter().filter(move |(_, bound)| *bound == command).map(|(key, _)| *key)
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
