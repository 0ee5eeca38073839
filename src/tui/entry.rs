//! A line of text that is being typed.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};

use super::keys::Key;
use crate::text::printable;

#[derive(Clone, Debug, Default)]
pub struct Entry {
    input: Input,
    /// Its text is selected, so that typing replaces it.
    pub is_selected: bool,
}

impl Entry {
    pub fn new(text: impl Into<String>) -> Self {
        Self { input: Input::new(text.into()), is_selected: false }
    }

    pub fn selected(text: impl Into<String>) -> Self {
        Self { is_selected: true, ..Self::new(text) }
    }

    pub fn text(&self) -> &str {
        self.input.value()
    }

    pub fn before_cursor(&self) -> &str {
        let end = self.text().char_indices().nth(self.input.cursor());
        end.map_or(self.text(), |(end, _)| &self.text()[..end])
    }

    pub fn press(&mut self, key: Key) {
        let request = match (key.modifiers, key.code) {
            (KeyModifiers::ALT, KeyCode::Char('b')) => Some(InputRequest::GoToPrevWord),
            (KeyModifiers::ALT, KeyCode::Char('f')) => Some(InputRequest::GoToNextWord),
            _ => to_input_request(&Event::Key(key.into())),
        };
        let Some(request) = request else { return };
        if std::mem::take(&mut self.is_selected)
            && (key.letter().is_some() || key.code == KeyCode::Backspace)
        {
            self.input.reset();
        }
        self.input.handle(request);
    }

    pub fn paste(&mut self, text: &str) {
        if self.is_selected {
            *self = Self::default();
        }
        let (before, after) = self.text().split_at(self.before_cursor().len());
        let before = format!("{before}{}", printable(text.trim_end_matches('\n')));
        self.input = Input::new(format!("{before}{after}")).with_cursor(before.chars().count());
    }
}
