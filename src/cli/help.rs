//! The language of the texts in `--help`.
//!
//! clap builds a parser from attributes, which can take no argument. So the language is set for the
//! thread while a parser is built.

use std::cell::Cell;

use crate::text::Language;

thread_local! {
    static LANGUAGE: Cell<Language> = const { Cell::new(Language::English) };
}

/// The language of the parser that is being built.
pub fn language() -> Language {
    LANGUAGE.get()
}

/// A text of the help. Both wordings are arguments, so neither can be left out.
pub fn say(english: &'static str, german: &'static str) -> &'static str {
    language().pick(english, german)
}

/// Builds a parser with its texts in `language`. Anywhere else they are English.
pub fn in_language(language: Language, build: impl FnOnce() -> clap::Command) -> clap::Command {
    let before = LANGUAGE.replace(language);
    let parser = build();
    LANGUAGE.set(before);
    parser
}
