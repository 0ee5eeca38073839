//! Prepares a feed's text for calcard, and finds the faults that calcard would pass over.

use std::path::Path;

use crate::config::files::File;
use crate::text::excerpt;
use crate::{Error, Result, text};

const RULE_PARTS: &[&str] = &[
    "FREQ",
    "UNTIL",
    "COUNT",
    "INTERVAL",
    "BYSECOND",
    "BYMINUTE",
    "BYHOUR",
    "BYDAY",
    "BYMONTHDAY",
    "BYYEARDAY",
    "BYWEEKNO",
    "BYMONTH",
    "BYSETPOS",
    "WKST",
    "RSCALE",
];

/// Decodes a feed. Its lines are folded by bytes, so a fold may lie within a character, and then it
/// is text only after unfolding.
pub fn decode(path: &Path, bytes: &[u8]) -> Result<File> {
    match File::decode(path, bytes) {
        Ok(file) => Ok(file),
        // The first error names the line as it stands in the file.
        Err(error) => File::decode(path, &unfolded(bytes)).or(Err(error)),
    }
}

/// Joins each line that starts with a blank or a tab to the one before.
fn unfolded(bytes: &[u8]) -> Vec<u8> {
    let mut joined = Vec::with_capacity(bytes.len());
    for line in bytes.split(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r").unwrap_or(line) {
            [b' ' | b'\t', rest @ ..] => joined.extend(rest),
            line => {
                if !joined.is_empty() {
                    joined.push(b'\n');
                }
                joined.extend(line);
            }
        }
    }
    joined
}

/// Refuses a damaged feed. It returns the text unfolded and without trailing blanks, since calcard
/// would not know `BEGIN:VEVENT `.
pub fn checked(text: &str) -> Result<String> {
    let bytes = unfolded(text.as_bytes());
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
    let count = |wanted| lines.iter().filter(|line| line.eq_ignore_ascii_case(wanted)).count();
    let ends_with = |end| lines.last().is_some_and(|line| line.eq_ignore_ascii_case(end));
    // Some producers append events after the end of the calendar.
    let has_end =
        ends_with("END:VCALENDAR") || count("END:VCALENDAR") > 0 && ends_with("END:VEVENT");
    if !has_end {
        return Err(Error::invalid(text!(
            "The file does not end with END:VCALENDAR, so it is cut off or is no iCalendar file. Download it again.",
            "Die Datei endet nicht mit END:VCALENDAR, ist also abgeschnitten oder keine iCalendar-Datei. Laden Sie sie neu herunter."
        )));
    }
    if count("BEGIN:VEVENT") != count("END:VEVENT") {
        return Err(Error::invalid(text!(
            "An event lacks its BEGIN:VEVENT or END:VEVENT. Correct the file, or download it again.",
            "Einem Termin fehlt BEGIN:VEVENT oder END:VEVENT. Korrigieren Sie die Datei oder laden Sie sie neu herunter."
        )));
    }
    if let Some(part) = lines.iter().find_map(|line| unknown_rule_part(line)) {
        let part = excerpt(part);
        return Err(Error::invalid(text!(
            "\"{part}\" in a repeat rule cannot be followed. Correct or remove that RRULE.",
            "„{part}“ in einer Wiederholungsregel ist nicht auswertbar. Korrigieren oder entfernen Sie diese RRULE."
        )));
    }
    Ok(lines.join("\n") + "\n")
}

/// The first part of an `RRULE` line that calcard would ignore or misread.
fn unknown_rule_part(line: &str) -> Option<&str> {
    let (property, rule) = line.split_once(':')?;
    if !property.split(';').next()?.eq_ignore_ascii_case("RRULE") {
        return None;
    }
    rule.split(';').filter(|part| !part.is_empty()).find(|part| {
        let (key, value) = part.split_once('=').unwrap_or((part, ""));
        match key.to_ascii_uppercase().as_str() {
            "COUNT" => value.parse::<std::num::NonZeroU32>().is_err(),
            "INTERVAL" => value.parse::<std::num::NonZeroU16>().is_err(),
            key => !RULE_PARTS.contains(&key),
        }
    })
}
