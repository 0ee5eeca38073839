//! A series' options are English words. The form shows them in the reader's language.

use crate::model::TimerOption;
use crate::text::{Language, Wording};

/// The request takes both words of each pair.
const TYPED: [(TimerOption, Wording); 7] = [
    (TimerOption::Every, Wording("day", "täglich")),
    (TimerOption::Every, Wording("week", "wöchentlich")),
    (TimerOption::Every, Wording("month", "monatlich")),
    (TimerOption::Every, Wording("quarter", "Quartal")),
    (TimerOption::Every, Wording("year", "jährlich")),
    (TimerOption::Time, Wording("open", "Beginn")),
    (TimerOption::Time, Wording("close", "Ende")),
];

const CHOSEN: [(TimerOption, &str, Wording); 6] = [
    (TimerOption::Closed, "skip", Wording("Skip it", "Auslassen")),
    (TimerOption::Closed, "next", Wording("Next working day", "Arbeitstag danach")),
    (TimerOption::Closed, "previous", Wording("Previous working day", "Arbeitstag davor")),
    (TimerOption::Missed, "once", Wording("Fire once", "Einmal auslösen")),
    (TimerOption::Missed, "all", Wording("Fire all", "Alle auslösen")),
    (TimerOption::Missed, "skip", Wording("Skip them", "Auslassen")),
];

/// Returns what the reader would type for `value`. Any value without a translation stays.
pub fn as_typed(option: TimerOption, value: &str, language: Language) -> &str {
    let found = TYPED.iter().find(|(of, words)| *of == option && words.0 == value);
    found.map_or(value, |(_, words)| words.get(language))
}

/// Names one of the words that an option chooses from.
pub fn label(option: TimerOption, word: &'static str, language: Language) -> &'static str {
    let found = CHOSEN.iter().find(|(of, value, _)| *of == option && *value == word);
    found.map_or(word, |(.., label)| label.get(language))
}
