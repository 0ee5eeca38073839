//! Sets one field of the selected row's record, or of the marked rows' records.

use serde_json::{Map, Value};

use super::tools;
use crate::calendar::DateInput;
use crate::model::{Fields, value_text};
use crate::service::pin_dates;
use crate::text::excerpt;
use crate::tui::command::Command;
use crate::tui::confirm::{MOST_WITHOUT_COUNT, NAMED};
use crate::tui::effect::{Effect, Job};
use crate::tui::entry::Entry;
use crate::tui::model::{Dialog, Model, Question};
use crate::tui::picker::{Asking, Offer, Picker};
use crate::tui::theme::Role;
use crate::{Error, tr, words};

pub fn begin(model: &mut Model) {
    let language = model.language();
    let title = match model.record() {
        _ if model.has_marks() => {
            tr!(language, "Set a field of the marked rows", "Feld der markierten Zeilen setzen")
        }
        Some(record) => {
            let key = excerpt(&words::record_label(&record.key, language));
            tr!(language, "Set a field of {key}", "Feld von {key} setzen")
        }
        None => return tools::not_here(model, Command::SetField),
    };
    // The cursor may be on another row by the time a value is chosen.
    model.in_flight.record_to_set = model.record().map(|record| record.key.clone());
    let picker = Picker::new(title, Vec::new(), None).asking(Asking::Assignment);
    model.dialog = Some(Dialog::Picker(picker));
}

/// The state comes first, and then the fields that have a column. Each field starts with its
/// present value, so that a stray enter changes nothing.
pub fn offer(model: &mut Model, mut fields: Vec<(String, Vec<Value>)>) {
    let chosen = &model.list().fields;
    let first: Vec<&str> =
        chosen.state().into_iter().chain(chosen.short.iter().map(|it| &**it)).collect();
    fields.sort_by_key(|(path, _)| first.iter().position(|it| it == path).unwrap_or(usize::MAX));
    let record = model.record().filter(|_| !model.has_marks());
    let mut offers = Vec::new();
    for (path, values) in fields {
        let present = record.and_then(|record| record.fields.get(&path));
        offers.extend(present.map(|value| Offer {
            note: model.language().pick("as it is now", "wie bisher").to_owned(),
            ..Offer::assignment(&path, value.clone())
        }));
        let others = values.into_iter().filter(|value| Some(value) != present);
        offers.extend(others.map(|value| Offer::assignment(&path, value)));
    }
    if let Some(Dialog::Picker(picker)) = &mut model.dialog {
        picker.offers = offers;
        picker.step(0);
    }
}

/// `path =` with nothing after it removes the field.
pub fn chosen(model: &mut Model, path: String, value: Value) {
    let value = if value == "" { Value::Null } else { value };
    let mut changes = Fields(Map::from_iter([(path, value)]));
    let zone = model.zone();
    let read_date = |text: &str| Ok(DateInput::parse(text)?.in_zone(zone));
    if let Err(error) = pin_dates(&mut changes, &model.data.catalog, read_date) {
        return model.complain(&error);
    }
    if model.has_marks() {
        let list = model.list();
        let (source, marks) = (list.source.clone(), list.marks.clone());
        model.emit(Effect::Do(Job::FindMarkedRecords { source, marks, changes }));
        model.dialog = Some(Dialog::Question(None));
    } else if let Some(key) = model.in_flight.record_to_set.take() {
        model.emit(Effect::Do(Job::SetRecord(key, changes, None)));
    }
}

/// Words changes as `state = waiting`.
pub fn describe(changes: &Fields) -> String {
    let leaves = changes.leaves().into_iter();
    let pairs = leaves.map(|(path, value)| format!("{path} = {}", excerpt(&value_text(value))));
    pairs.collect::<Vec<_>>().join(", ")
}

/// Completes the question that was waiting for the marked rows' records.
pub fn ask(model: &mut Model, keys: Vec<String>, changes: Fields) {
    if !matches!(model.dialog, Some(Dialog::Question(None))) {
        return;
    }
    if keys.is_empty() {
        model.dialog = None;
        return model.warn(
            "None of the marked rows has a record.",
            "Keine der markierten Zeilen hat einen Datensatz.",
        );
    }
    let language = model.language();
    let (count, change) = (keys.len(), describe(&changes));
    let first = keys.iter().take(NAMED).map(|key| excerpt(&words::record_label(key, language)));
    let mut names = first.collect::<Vec<_>>().join(", ");
    if let more @ 1.. = count.saturating_sub(NAMED) {
        names += &tr!(language, " and {more} more", " und {more} weitere");
    }
    let follows = tr!(
        language,
        "Their SLA clocks and workflows follow the change. It cannot be undone in one step.",
        "Ihre SLA-Uhren und Workflows folgen der Änderung. Sie lässt sich nicht in einem Schritt zurücknehmen."
    );
    model.dialog = Some(Dialog::Question(Some(Box::new(Question {
        title: match count {
            1 => tr!(language, "Set a field of 1 record?", "Feld in 1 Datensatz setzen?"),
            _ => tr!(
                language,
                "Set a field of {count} records?",
                "Feld in {count} Datensätzen setzen?"
            ),
        },
        paragraphs: vec![(Role::Strong, change), (Role::Plain, names), (Role::Plain, follows)],
        count: (count > MOST_WITHOUT_COUNT).then(|| (count, Entry::default())),
        job: Some(Job::SetRecords(keys, changes)),
    }))));
}

pub fn done(model: &mut Model, done: usize, refused: &[(String, Error)]) {
    let language = model.language();
    let saved = tr!(language, "Records saved: {done}.", "Gespeicherte Datensätze: {done}.");
    let Some((key, error)) = refused.first() else { return model.tell(Role::Good, saved) };
    let (count, key, cause) = (refused.len(), excerpt(key), error.message.get(language));
    let text = tr!(
        language,
        "{saved} Refused: {count}, such as {key}: {cause}",
        "{saved} Abgelehnt: {count}, etwa {key}: {cause}"
    );
    model.tell(Role::Error, text);
}
