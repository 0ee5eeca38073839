//! Words for people, in each language that the product speaks.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::IntoStaticStr, strum::EnumString, strum::VariantArray)]
pub enum Language {
    #[default]
    #[serde(rename = "en")]
    #[strum(serialize = "en")]
    English,
    #[serde(rename = "de")]
    #[strum(serialize = "de")]
    German,
}

impl Language {
    pub fn of_locale() -> Self {
        match sys_locale::get_locale() {
            Some(locale) if locale.starts_with("de") => Self::German,
            _ => Self::English,
        }
    }

    /// Chooses between two fixed wordings. Both are arguments, so neither can be left out.
    pub fn pick<T>(self, english: T, german: T) -> T {
        match self {
            Self::English => english,
            Self::German => german,
        }
    }
}

/// Fixed words for tables of constants, in English and then in German.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wording(pub &'static str, pub &'static str);

impl Wording {
    pub fn get(self, language: Language) -> &'static str {
        language.pick(self.0, self.1)
    }
}

/// A message made before the reader's language is known. `Display` gives the English.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    pub en: String,
    pub de: String,
}

impl Text {
    /// Wraps what cannot be translated: users' words, and messages of scripts and the system.
    pub fn verbatim(words: impl Into<String>) -> Self {
        let en = words.into();
        Self { de: en.clone(), en }
    }

    pub fn get(&self, language: Language) -> &str {
        language.pick(&self.en, &self.de)
    }

    /// Appends a space and `more`.
    #[must_use]
    pub fn then(self, more: &Text) -> Self {
        Self { en: format!("{} {}", self.en, more.en), de: format!("{} {}", self.de, more.de) }
    }

    /// Builds the text once for each language.
    pub fn each(words: impl Fn(Language) -> String) -> Self {
        Self { en: words(Language::English), de: words(Language::German) }
    }

    /// Serializes the English alone, because JSON for scripts must not change with the language.
    pub fn english<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.en)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.en)
    }
}

/// Formats a [`Text`] from its English and German wording.
#[macro_export]
macro_rules! text {
    ($en:literal, $de:literal $(, $argument:expr)* $(,)?) => {
        $crate::text::Text { en: format!($en $(, $argument)*), de: format!($de $(, $argument)*) }
    };
}

/// Formats a `String` in one [`Language`] from its English and German wording.
#[macro_export]
macro_rules! tr {
    ($language:expr, $en:literal, $de:literal $(, $argument:expr)* $(,)?) => {
        match $language {
            $crate::text::Language::English => format!($en $(, $argument)*),
            $crate::text::Language::German => format!($de $(, $argument)*),
        }
    };
}

/// Whether a character would steer a terminal, or reorder the text around it.
pub(crate) fn steers(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Users' text on one line, without the characters that would steer a terminal or reorder it.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let kept = text.chars().filter_map(|c| match c {
        '\n' | '\t' => Some(' '),
        _ if steers(c) => None,
        _ => Some(c),
    });
    Cow::Owned(kept.collect())
}

/// Users' text, cut short enough to quote in a message.
pub fn excerpt(text: &str) -> String {
    const MOST: usize = 60;
    match text.char_indices().nth(MOST) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// The form in which names are compared and sorted, so that letter case counts in no alphabet.
pub fn fold_case(text: &str) -> String {
    text.to_lowercase()
}

/// The candidate that `typed` most likely meant.
pub fn nearest<S: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let typed = excerpt(typed).to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // People name a zone by its city.
        let tail = candidate.rsplit('/').next().unwrap_or_default();
        let spelling = strsim::normalized_damerau_levenshtein(&typed, &candidate)
            .max(strsim::normalized_damerau_levenshtein(&typed, tail));
        let is_part = typed.len() >= 3 && candidate.contains(&typed);
        if is_part { 0.5 + spelling / 2.0 } else { spelling }
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(candidate.as_ref()), candidate))
        .filter(|(likeness, _)| *likeness >= 0.5)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_lose_their_escape() {
        assert_eq!(printable("a\u{1b}[2J\nb\u{202e}"), "a[2J b");
    }

    #[test]
    fn suggestions_cover_typos_and_parts() {
        let zones = ["Europe/Berlin", "Europe/Dublin", "Asia/Tokyo"];
        assert_eq!(nearest("europe/berln", zones), Some("Europe/Berlin"));
        assert_eq!(nearest("Tokio", zones), Some("Asia/Tokyo"));
        assert_eq!(nearest("xyzzy", zones), None);
    }
}
