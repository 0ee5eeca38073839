//! Sets one field of the selected row's record, or of the marked rows' records.

use serde_json::{Map, Value};

use super::{picks, tools};
use crate::calendar::DateInput;
use crate::model::{Fields, value_text};
use crate::service::pin_dates;
use crate::text::{Language, Text, excerpt, nearest};
use crate::tui::command::Command;
use crate::tui::confirm::{MOST_WITHOUT_COUNT, NAMED};
use crate::tui::effect::{Effect, Job, Setting};
use crate::tui::entry::Entry;
use crate::tui::model::{Dialog, Model, Question};
use crate::tui::picker::{Asking, Offer, Pick, Picker};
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
        let first = |value, english: &str, german: &str| Offer {
            note: model.language().pick(english, german).to_owned(),
            ..Offer::assignment(&path, value)
        };
        match present {
            Some(value) => offers.push(first(value.clone(), "as it is now", "wie bisher")),
            None if record.is_some() => {
                offers.push(Offer {
                    pick: Pick::Nothing,
                    ..first(Value::Null, "not set", "nicht gesetzt")
                });
            }
            None => {}
        }
        let others = values.into_iter().filter(|value| Some(value) != present);
        offers.extend(others.map(|value| Offer::assignment(&path, value)));
    }
    picks::replace_offers(model, offers);
}

/// Says why a typed field or value is probably a slip. A wrong state can stop a clock for good.
fn doubt(model: &Model, path: &str, value: &Value, offers: &[Offer]) -> Option<String> {
    let language = model.language();
    let offered = offers.iter().filter_map(|offer| match &offer.pick {
        Pick::Set(path, value) => Some((path.as_str(), value_text(value))),
        _ => None,
    });
    let offered: Vec<_> = offered.collect();
    let listed = model.list().fields.known.iter().map(String::as_str);
    let paths: Vec<_> = offered.iter().map(|(path, _)| *path).chain(listed).collect();
    let is_in_record = model.record().is_some_and(|record| record.fields.get(path).is_some());
    if !is_in_record && !paths.contains(&path) {
        let meant = nearest(path, paths)?;
        return Some(tr!(
            language,
            "This is a new field. Did you mean {meant}?",
            "Das ist ein neues Feld. Meinten Sie {meant}?"
        ));
    }
    let text = value.as_str().filter(|text| !text.is_empty())?;
    let in_use = offered.iter().filter(|(other, _)| *other == path).map(|(_, value)| value);
    let meant = nearest(text, in_use.clone()).filter(|_| in_use.clone().all(|it| it != text))?;
    Some(tr!(
        language,
        "This is a new value. Did you mean \"{meant}\"?",
        "Das ist ein neuer Wert. Meinten Sie „{meant}“?"
    ))
}

/// `path =` with nothing after it removes the field.
pub fn chosen(model: &mut Model, path: String, value: Value, offers: &[Offer]) {
    let doubt = doubt(model, &path, &value, offers);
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
        model.emit(Effect::Do(Job::FindMarkedRecords(Box::new(Setting {
            source,
            marks,
            changes,
            doubt,
        }))));
        model.dialog = Some(Dialog::Question(None));
    } else if let Some(key) = model.in_flight.record_to_set.take() {
        let assignment = (Role::Strong, describe(&changes));
        let job = Job::SetRecord(key, changes, None);
        let Some(doubt) = doubt else { return model.emit(Effect::Do(job)) };
        model.dialog = Some(Dialog::Question(Some(Box::new(Question {
            title: tr!(model.language(), "Save it as typed?", "So speichern wie eingegeben?"),
            paragraphs: vec![assignment, (Role::Warning, doubt)],
            count: None,
            job: Some(job),
        }))));
    }
}

/// Words changes as `state = waiting`.
pub fn describe(changes: &Fields) -> String {
    let leaves = changes.leaves().into_iter();
    let pairs = leaves.map(|(path, value)| format!("{path} = {}", excerpt(&value_text(value))));
    pairs.collect::<Vec<_>>().join(", ")
}

/// Completes the question that was waiting for the marked rows' records.
pub fn ask(model: &mut Model, setting: Box<Setting>, keys: Vec<String>) {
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
    let (count, change) = (keys.len(), describe(&setting.changes));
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
    let mut paragraphs = vec![(Role::Strong, change), (Role::Plain, names), (Role::Plain, follows)];
    paragraphs.extend(setting.doubt.clone().map(|doubt| (Role::Warning, doubt)));
    model.dialog = Some(Dialog::Question(Some(Box::new(Question {
        title: match count {
            1 => tr!(language, "Set a field of 1 record?", "Feld in 1 Datensatz setzen?"),
            _ => tr!(
                language,
                "Set a field of {count} records?",
                "Feld in {count} Datensätzen setzen?"
            ),
        },
        paragraphs,
        count: (count > MOST_WITHOUT_COUNT).then(|| (count, Entry::default())),
        job: Some(Job::SetRecords(setting, keys)),
    }))));
}

pub fn done(model: &mut Model, done: usize, spared: usize, refused: &[(String, Error)]) {
    let language = model.language();
    model.has_set_field = true;
    let mut text = tr!(language, "Records saved: {done}.", "Gespeicherte Datensätze: {done}.");
    if spared > 0 {
        text += &tr!(language, " No longer matching: {spared}.", " Nicht mehr passend: {spared}.");
    }
    let Some((key, error)) = refused.first() else { return model.tell(Role::Good, text) };
    let refusals = describe_refusals(refused.len() as u64, key, &error.message, language);
    model.tell(Role::Error, format!("{text} {refusals}"));
}

/// Counts the records that were refused, and gives the first one's cause.
pub fn describe_refusals(count: u64, key: &str, cause: &Text, language: Language) -> String {
    let (key, cause) = (excerpt(key), cause.get(language));
    tr!(
        language,
        "Refused: {count}, such as {key}: {cause}",
        "Abgelehnt: {count}, etwa {key}: {cause}"
    )
}
