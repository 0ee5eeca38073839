//! JSON Lines: one object a line, whose keys are the options.

use std::convert::identity;
use std::io::{BufRead, BufReader};

use serde_json::{Map, Value};

use super::exported::Exported;
use super::import::{Intake, Settings, complete};
use super::input::{BUFFER, Input, as_text, on_line, unreadable};
use crate::model::TimerRequest;
use crate::text::Text;
use crate::{Error, Result, text};

pub fn read(input: Input, settings: &Settings, intake: &mut Intake) -> Result<()> {
    let is_transcoded = input.is_transcoded;
    let mut reader = BufReader::with_capacity(BUFFER, input);
    let mut bytes = Vec::new();
    let mut line = 0;
    while intake.wants_more() {
        line += 1;
        bytes.clear();
        reader.get_mut().start_row();
        if reader.read_until(b'\n', &mut bytes).map_err(unreadable).map_err(on_line(line))? == 0 {
            break;
        }
        let text = as_text(&bytes, is_transcoded).map_err(on_line(line))?;
        // Files that were joined carry a byte order mark in the middle.
        let text = text.trim_start_matches('\u{feff}').trim_end();
        match text.trim_start() {
            "" => continue,
            object if object.starts_with('{') && object != "{" => {}
            _ => return Err(on_line(line)(not_json_lines())),
        }
        let row = request(text).map(|row| row.map(|row| finished(row, settings)));
        intake.take(row, || line, identity)?;
    }
    Ok(())
}

fn finished(mut row: TimerRequest, settings: &Settings) -> TimerRequest {
    if let Some(order) = settings.date_order {
        order.apply(&mut row);
    }
    complete(&mut row, &settings.defaults);
    row
}

fn request(text: &str) -> Result<Option<TimerRequest>> {
    let error = match serde_json::from_str(text) {
        Ok(request) => return Ok(Some(request)),
        Err(error) => error,
    };
    // Only a row that is not a plain request pays for a second look.
    let object: Map<String, Value> = serde_json::from_str(text).map_err(|error| {
        let (reason, column) = (reason(&error), error.column());
        Error::invalid(text!(
            "This is not valid JSON at character {column}: {reason}.",
            "Bei Zeichen {column} ist das JSON ungültig: {reason}."
        ))
    })?;
    if Exported::is_marked_by(|key| object.contains_key(key)) {
        let cell = |key: &str| object.get(key).and_then(Value::as_str);
        return Ok(Exported::request(cell));
    }
    let is_option = |key: &&String| TimerRequest::KEYS.contains(&key.replace('-', "_").as_str());
    if let Some(key) = object.keys().find(|key| !is_option(key)) {
        let error = Error::unknown(&text!("key", "Der Schlüssel"), key, TimerRequest::KEYS);
        let hint =
            text!("Record fields go under \"set\".", "Felder des Datensatzes gehören unter „set“.");
        return Err(Error::invalid(error.message.then(&hint)));
    }
    let at_fault = serde_path_to_error::deserialize::<_, TimerRequest>(Value::Object(object)).err();
    let field = at_fault.map(|error| error.path().to_string());
    Err(Error { field, ..Error::invalid(Text::verbatim(format!("{}.", reason(&error)))) })
}

/// Serde's message without its place, whose line is always 1.
fn reason(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let reason = message.rsplit_once(" at line ").map_or(message.as_str(), |(reason, _)| reason);
    reason.chars().take(200).collect()
}

fn not_json_lines() -> Error {
    Error::invalid(text!(
        "JSON Lines has one whole object on each line. For an array or indented JSON use `jq -c`; for CSV pass --format csv.",
        "JSON Lines hat in jeder Zeile ein ganzes Objekt. Für ein Array oder eingerücktes JSON nutzen Sie `jq -c`, für CSV --format csv."
    ))
}
