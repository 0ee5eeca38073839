//! Finds a word in text or in a record's values, for SQL. SQLite knows the cases of ASCII only.

use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use serde_json::Value;

use crate::Result;
use crate::model::value_text;
use crate::text::fold_case;

/// Gives the form in which the functions take their word.
pub fn searchable(text: &str) -> String {
    // A capital sigma has two lower cases, by its place in a word.
    fold_case(text).replace('ς', "σ")
}

fn contains(text: &str, word: &str) -> bool {
    if !text.is_ascii() {
        return searchable(text).contains(word);
    }
    let (text, word) = (text.as_bytes(), word.as_bytes());
    let Some(first) = word.first() else { return true };
    let mut starts = memchr::memchr2_iter(*first, first.to_ascii_uppercase(), text);
    starts.any(|at| text.get(at..at + word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word)))
}

/// Visits each value that is neither a list nor an object, as text.
pub fn each_text(value: &Value, visit: &mut impl FnMut(&str)) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| each_text(item, visit)),
        Value::Object(fields) => fields.values().for_each(|item| each_text(item, visit)),
        _ => visit(&value_text(value)),
    }
}

fn has_value_with(json: &str, word: &str) -> bool {
    // Searching the JSON as text is much faster, and rules out most records.
    let is_escaped_in_json = word.contains(|c: char| c.is_control() || "\"\\".contains(c));
    if !is_escaped_in_json && !contains(json, word) {
        return false;
    }
    let mut is_found = false;
    let fields = serde_json::from_str(json).unwrap_or_default();
    each_text(&fields, &mut |text: &str| is_found = is_found || contains(text, word));
    is_found
}

/// Adds `contains(text, word)` and `has_value_with(json, word)`. Neither holds for NULL.
pub fn add_sql_functions(db: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    let add = |name, test: fn(&str, &str) -> bool| {
        db.create_scalar_function(name, 2, flags, move |call| {
            let texts = call.get_raw(0).as_str().ok().zip(call.get_raw(1).as_str().ok());
            Ok(texts.is_some_and(|(text, word)| test(text, word)))
        })
    };
    add("contains", contains)?;
    Ok(add("has_value_with", has_value_with)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_in_any_letter_case_and_in_numbers_as_they_are_shown() {
        let json = r#"{"a":["ALİ","STRAẞE"],"b":{"c":"ΟΔΟΣΑ 24\""},"n":12345678901234567890,"x":0.00001234}"#;
        for word in ["ali", "straße", "ΟΔΟΣ", "24\"", "12345678901234567890", "0.00001234"] {
            assert!(has_value_with(json, &searchable(word)), "{word}");
        }
        assert!(!has_value_with(json, "x") && !has_value_with("{broken x", "x"));
    }
}
