//! Reads a story into lines, each with its time and the words of its command.

use std::io::Read;

use super::words::{self, Word};
use crate::calendar::{DateInput, Zone, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::text::{Language, Text, excerpt};
use crate::{Error, Result, text};

const MOST_BYTES: usize = 1 << 20;
const MOST_LINES: usize = 10_000;
/// As in `Fri, 5 March 2027 at 10:00 AM +01:00`.
const MOST_WORDS_IN_TIME: usize = 8;

#[derive(Debug)]
pub struct Line {
    /// Counts from 1.
    pub number: usize,
    pub at: Timestamp,
    /// The command as it was typed, without a leading `waitdeck` and without a comment.
    pub typed: String,
    pub words: Vec<String>,
    /// It has `!` before its command.
    pub must_fail: bool,
}

pub fn place(line: usize) -> Text {
    text!("Line {line}:", "Zeile {line}:")
}

/// Reads UTF-8, or what a byte order mark says. It stops just past the limit on a story's size.
pub fn decode(source: impl Read) -> std::io::Result<Result<String>> {
    let decoded = encoding_rs_io::DecodeReaderBytes::new(source);
    let mut bytes = Vec::new();
    decoded.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(check_size(bytes.len()).and_then(|()| {
        String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            let message = text!(
                "The story is not in UTF-8. Save it as UTF-8.",
                "Der Ablauf ist nicht in UTF-8 kodiert. Speichern Sie ihn als UTF-8."
            );
            Error::invalid(message).within(place(line))
        })
    }))
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes <= MOST_BYTES {
        return Ok(());
    }
    Err(Error::too_large(text!(
        "The story is larger than the limit of {MOST_BYTES} bytes.",
        "Der Ablauf ist größer als die erlaubten {MOST_BYTES} Bytes."
    )))
}

/// `zone` is that of the times without an offset.
pub fn read(story: &str, zone: Zone) -> Result<Vec<Line>> {
    check_size(story.len())?;
    let story = story.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut typed_lines = (1..).zip(story.split(['\n', '\r']));
    let mut lines: Vec<Line> = Vec::new();
    while let Some((number, typed)) = typed_lines.next() {
        let mut typed = typed.to_owned();
        while goes_on(&typed)
            && let Some((_, more)) = typed_lines.next()
        {
            typed.pop();
            typed.push_str(more.trim_start());
        }
        let line = read_line(number, &typed, lines.last(), zone);
        lines.extend(line.map_err(|error| error.within(place(number)))?);
        if lines.len() > MOST_LINES {
            return Err(Error::too_large(text!(
                "The story has more than {MOST_LINES} commands. `record import` and `import` bring in many rows with one.",
                "Der Ablauf hat mehr als {MOST_LINES} Befehle. `record import` und `import` lesen viele Zeilen mit einem."
            )));
        }
    }
    Ok(lines)
}

fn goes_on(line: &str) -> bool {
    line.ends_with(" \\") && !line.trim_start().starts_with('#')
}

/// Gives None for a comment or a blank line.
fn read_line(
    number: usize,
    typed: &str,
    before: Option<&Line>,
    zone: Zone,
) -> Result<Option<Line>> {
    let words = words::split(typed)?;
    if words.is_empty() {
        return Ok(None);
    }
    let (time, mut command) = split_off_time(&words)?;
    let at = instant_of(time, before, zone)?;
    let must_fail = skip_word(&mut command, "!");
    skip_word(&mut command, "waitdeck");
    let (Some(first), Some(last)) = (command.first(), command.last()) else {
        return Err(Error::invalid(text!(
            "A command must follow the time, such as `list`. The console cannot be opened in a story.",
            "Auf die Zeit muss ein Befehl folgen, etwa `list`. Die Konsole lässt sich in einem Ablauf nicht öffnen."
        )));
    };
    Ok(Some(Line {
        number,
        at,
        typed: typed[first.place.start..last.place.end].to_owned(),
        words: command.iter().map(|word| word.text.clone()).collect(),
        must_fail,
    }))
}

fn skip_word(words: &mut &[Word], text: &str) -> bool {
    let is_there = words.first().is_some_and(|word| word.text == text);
    if is_there {
        *words = &words[1..];
    }
    is_there
}

#[derive(Clone, Copy)]
enum Time {
    Date(DateInput),
    /// This long after the line before.
    After(Duration),
}

fn parse_time(words: &[Word]) -> Result<Time> {
    let text = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
    match text.strip_prefix('+').map(str::trim) {
        Some("0") => Ok(Time::After(Duration::ZERO)),
        Some(duration) => parse_duration(duration).map(Time::After),
        None => DateInput::parse(&text).map(Time::Date),
    }
}

/// A time may have spaces in it, so it takes as many words as still read as one.
fn split_off_time(words: &[Word]) -> Result<(Time, &[Word])> {
    let is_part_of_time =
        |word: &Word| word.text.contains(|c: char| c.is_ascii_digit() || c == '/');
    let mut lengths = (1..=words.len().min(MOST_WORDS_IN_TIME)).rev();
    let length = lengths.find(|length| parse_time(&words[..*length]).is_ok()).unwrap_or(0);
    // A mistyped rest of the time must not be taken for the command.
    let rest = words[length..].iter().take_while(|word| !word.text.starts_with("--"));
    let length = length + rest.take_while(|word| is_part_of_time(word)).count();
    if length == 0 {
        let first = excerpt(&words[0].text);
        return Err(Error::invalid(text!(
            "\"{first}\" is no time. Start the line with a date such as 2027-03-05 10:00, or with +3h for that long after the line before.",
            "„{first}“ ist keine Zeit. Beginnen Sie die Zeile mit einem Datum wie 2027-03-05 10:00, oder mit +3h für so lange nach der Zeile davor."
        )));
    }
    Ok((parse_time(&words[..length])?, &words[length..]))
}

fn instant_of(time: Time, before: Option<&Line>, zone: Zone) -> Result<Timestamp> {
    let at = match (time, before) {
        (Time::Date(date), _) => date.in_zone(zone),
        (Time::After(duration), Some(before)) => before.at + duration,
        (Time::After(_), None) => {
            return Err(Error::invalid(text!(
                "The first line needs a date, such as 2027-03-05T10:00:00Z, so that the story is the same each time.",
                "Die erste Zeile braucht ein Datum wie 2027-03-05T10:00:00Z, damit der Ablauf jedes Mal derselbe ist."
            )));
        }
    };
    if at > Timestamp::MAX {
        return Err(Error::invalid(text!(
            "The time lies after the year 2399.",
            "Die Zeit liegt nach dem Jahr 2399."
        )));
    }
    match before {
        Some(before) if at < before.at => Err(goes_backwards(at, before, zone)),
        _ => Ok(at),
    }
}

fn goes_backwards(at: Timestamp, before: &Line, zone: Zone) -> Error {
    Error::invalid(Text::each(|language: Language| {
        let [this, earlier] = [at, before.at].map(|at| crate::words::instant(at, zone, language));
        let number = before.number;
        crate::tr!(
            language,
            "Time goes backwards: {this} is before line {number}, at {earlier}.",
            "Die Zeit läuft rückwärts: {this} liegt vor Zeile {number} mit {earlier}."
        )
    }))
}
