//! JSON Lines whose keys are the options, as programs write it. Any other key is an error.

use std::cell::LazyCell;
use std::sync::LazyLock;

use serde_json::{Map, Value};

use super::intake::{Entry, Intake};
use super::requests::{proved_dates, rewrite_texts};
use super::settings::Settings;
use super::table::{
    Content, Objects, OrderEvidence, Table, check_paths, data_with_year_first,
    date_with_year_first, reason,
};
use super::{blame, exported};
use crate::model::{TimerOption, TimerRequest, ValueKind};
use crate::text::Text;
use crate::{Error, Result, text};

static DATE_OPTIONS: LazyLock<Vec<TimerOption>> =
    LazyLock::new(|| TimerOption::of_kind(ValueKind::Date));

/// `content` is the file that `objects` reads. It is read again only if a date needs an order.
pub fn read(
    mut objects: Objects,
    content: Content,
    settings: &Settings,
    intake: &mut Intake,
) -> Result<()> {
    let table = LazyCell::new(|| Table::open(content, &settings.reading, &|_| true).ok().flatten());
    let evidence = |key: &str| {
        let table = table.as_ref()?;
        Some(table.evidence(table.headings.iter().position(|heading| heading == key)?))
    };
    let in_set =
        |path: &str| table.as_ref().map(|table| table.evidence_in_set(path)).unwrap_or_default();
    let entry = |request| {
        let mut entry = Entry { request, ..Entry::default() };
        check_paths(&entry.request.set).map_err(|error| error.at("set"))?;
        put_years_first(&mut entry, settings, |key| evidence(key).unwrap_or_default(), in_set)?;
        entry.request.fill_from(&settings.defaults);
        Ok(entry)
    };
    while intake.wants_more()
        && let Some((line, text)) = objects.next_object()?
    {
        let row = request(text).and_then(|request| request.map(entry).transpose());
        intake.take(row, line, |error| explain(error, text, settings))?;
    }
    Ok(())
}

/// Rewrites the row's dates such as `03/04/2027`, in the order that the user or the file gives.
fn put_years_first(
    entry: &mut Entry,
    settings: &Settings,
    evidence: impl Fn(&str) -> OrderEvidence,
    in_set: impl Fn(&str) -> OrderEvidence,
) -> Result<()> {
    let row = &mut entry.request;
    let order = settings.reading.date_order;
    for &option in &*DATE_OPTIONS {
        let Some(text) = row.text(option) else { continue };
        let date = date_with_year_first(text.trim(), order, || evidence(option.key()));
        if let Some(date) = date.map_err(|error| error.at(option.key()))? {
            row.put(option, &date)?;
        }
    }
    let due_field = row.field.as_deref().or(settings.defaults.field.as_deref());
    if order.is_some() || due_field.is_some() {
        rewrite_texts(&mut row.set, |path, text| match order {
            _ if due_field == Some(path) => {
                date_with_year_first(text.trim(), order, || in_set(path))
            }
            Some(order) => data_with_year_first(text, order),
            None => Ok(None),
        })?;
    }
    if order.is_none() {
        entry.amendments.values = proved_dates(&row.set, in_set);
    }
    Ok(())
}

/// Blames the command line for what the row does not give, and quotes a date as it was typed.
fn explain(error: Error, text: &str, settings: &Settings) -> Error {
    let Some(key) = error.field.clone() else { return error };
    let object: Map<String, Value> = serde_json::from_str(text).unwrap_or_default();
    match object.get(&key) {
        None => match TimerOption::from_key(&key) {
            Some(option) if blame::is_from_flag(option, &settings.defaults) => {
                blame::on_command_line(error, option)
            }
            _ => error,
        },
        Some(Value::String(typed)) => {
            let read =
                date_with_year_first(typed, settings.reading.date_order, OrderEvidence::default);
            blame::as_typed(error, read.ok().flatten().as_ref().unwrap_or(typed), typed)
        }
        Some(_) => error,
    }
}

/// Reads one line. None stands for an exported timer that was not waiting.
fn request(text: &str) -> Result<Option<TimerRequest>> {
    let error = match serde_json::from_str(text) {
        Ok(request) => return Ok(Some(request)),
        Err(error) => error,
    };
    // Only a row that is not a plain request pays for a second look.
    let object: Map<String, Value> = serde_json::from_str(text).map_err(|error| {
        let reason = reason(&error);
        let column = error.column();
        Error::invalid(text!(
            "This is not valid JSON at character {column}: {reason}.",
            "Bei Zeichen {column} ist das JSON ungültig: {reason}."
        ))
    })?;
    if exported::is_export(|key| object.contains_key(key)) {
        let cell = |key: &str| object.get(key).and_then(Value::as_str);
        return exported::request(cell);
    }
    let is_option = |key: &&String| TimerOption::from_key(&key.replace('-', "_")).is_some();
    if let Some(key) = object.keys().find(|key| !is_option(key)) {
        let error = Error::unknown(&text!("key", "Der Schlüssel"), key, TimerOption::keys());
        let hint =
            text!("Record fields go under \"set\".", "Felder des Datensatzes gehören unter „set“.");
        return Err(Error::invalid(error.message.then(&hint)));
    }
    let at_fault = serde_path_to_error::deserialize::<_, TimerRequest>(Value::Object(object)).err();
    let field = at_fault.map(|error| error.path().to_string());
    Err(Error { field, ..Error::invalid(Text::verbatim(format!("{}.", reason(&error)))) })
}
