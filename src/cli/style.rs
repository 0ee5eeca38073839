//! How times and text are put for the reader.

use std::borrow::Cow;

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::text::{Language, printable};
use crate::words;

/// The reader's language, zone and character set.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub language: Language,
    pub zone: Zone,
    pub ascii: bool,
}

impl Style {
    pub fn instant(self, at: Timestamp) -> String {
        words::instant(at, self.zone, self.language)
    }

    /// An instant at a fixed width, for columns: `2027-03-01 16:00:00 CET`.
    pub fn stamp(self, at: Timestamp) -> String {
        let whole_second = Timestamp::from_millis(at.as_millis() - at.as_millis().rem_euclid(1000));
        format!("{} {}", self.zone.local(whole_second), self.zone.abbreviation(at))
    }

    /// Makes text one line that is safe in a terminal, with our own symbols in ASCII if asked.
    pub fn plain(self, text: &str) -> Cow<'_, str> {
        const SYMBOLS: [(char, &str); 7] = [
            ('→', "->"),
            ('…', "..."),
            ('·', "-"),
            ('█', "#"),
            ('„', "\""),
            ('“', "\""),
            ('–', "-"),
        ];
        let text = printable(text);
        if !self.ascii || text.is_ascii() {
            return text;
        }
        let mut text = text.into_owned();
        for (symbol, ascii) in SYMBOLS {
            text = text.replace(symbol, ascii);
        }
        text.into()
    }
}
