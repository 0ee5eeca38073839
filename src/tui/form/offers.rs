//! What a field's picker offers.

use serde_json::{Map, Value};

use super::field::{Control, Field};
use super::layout::Purpose;
use super::state::Form;
use crate::calendar::{TimeValue, Zone};
use crate::clock::Timestamp;
use crate::model::{Catalog, NameOf, Target, ValueKind, value_text};
use crate::text::{Language, excerpt};
use crate::tui::picker::{Asking, Offer, Pick, Picker};

impl Form {
    /// The picker for the field in focus. Records and runs are added once the store has found them.
    pub fn picker(&self, catalog: &Catalog, now: Timestamp, language: Language) -> Picker {
        let field = self.focus;
        let text_offer =
            |name: &str, note: String| Offer::new(name, note, Pick::Text(field, name.to_owned()));
        let mut offers = Vec::new();
        if field == Field::Action || (field == Field::Schedule && self.purpose != Purpose::Run) {
            let none = language.pick("none", "ohne");
            offers.push(Offer::new(none, "", Pick::Text(field, String::new())));
        }
        match field.kind() {
            Some(ValueKind::Name(kind)) => {
                for (name, note) in Self::names_with_notes(kind, catalog, now, language) {
                    offers.push(text_offer(name, note));
                }
            }
            Some(ValueKind::FieldPath) => {
                offer_fields(&self.record_fields().0, "", 0, field, catalog, &mut offers);
            }
            _ => offers.extend(self.choices(field).into_iter().map(|choice| {
                Offer::new(field.choice_label(choice, language), "", Pick::Choice(field, choice))
            })),
        }
        let current = match field.control() {
            Control::Choice => Pick::Choice(field, self.choice(field)),
            _ => Pick::Text(field, self.text(field)),
        };
        Picker::new(field.label(language), offers, Some(&current)).asking(Asking::FormField(field))
    }

    /// The definitions of one kind, each with a few words on it.
    pub fn names_with_notes(
        kind: NameOf,
        catalog: &Catalog,
        now: Timestamp,
        language: Language,
    ) -> Vec<(&str, String)> {
        match kind {
            NameOf::Relative => {
                catalog.relatives.names().map(|name| (name, String::new())).collect()
            }
            NameOf::Schedule => catalog
                .schedules
                .iter()
                .map(|(name, schedule)| (name, schedule.summary(language)))
                .collect(),
            NameOf::Zone => Zone::names().map(|name| (name, time_in_zone(name, now))).collect(),
            NameOf::Workflow => catalog
                .workflows
                .iter()
                .map(|(name, workflow)| (name, workflow.description.clone().unwrap_or_default()))
                .collect(),
            NameOf::Action => catalog
                .action_names()
                .map(|name| (name, action_kind(name, catalog, language).to_owned()))
                .collect(),
        }
    }
}

fn time_in_zone(name: &str, now: Timestamp) -> String {
    let Ok(zone) = Zone::parse(name) else { return String::new() };
    format!("{} {}", zone.local(now).format("%H:%M"), zone.abbreviation(now))
}

fn action_kind(name: &str, catalog: &Catalog, language: Language) -> &'static str {
    match catalog.actions.get(name).map(|action| &action.target) {
        Some(Target::Command { .. }) => language.pick("command", "Befehl"),
        Some(Target::Webhook { .. }) => language.pick("webhook", "Webhook"),
        // The store knows only its name.
        None => "",
    }
}

/// Offers a record's fields as a tree, and marks those whose value suits `field`.
fn offer_fields(
    fields: &Map<String, Value>,
    prefix: &str,
    depth: usize,
    field: Field,
    catalog: &Catalog,
    offers: &mut Vec<Offer>,
) {
    for (name, value) in fields {
        let label = format!("{}{name}", "  ".repeat(depth));
        let path = format!("{prefix}{name}");
        if let Value::Object(inner) = value {
            offers.push(Offer::new(label, "", Pick::Nothing));
            offer_fields(inner, &format!("{path}."), depth + 1, field, catalog, offers);
            continue;
        }
        let text = value_text(value);
        let fits = match field {
            Field::SchedulePath => catalog.schedule(&text).is_ok(),
            Field::ZonePath => Zone::parse(&text).is_ok(),
            _ => TimeValue::parse(&text).is_ok(),
        };
        offers.push(Offer { fits, ..Offer::new(label, excerpt(&text), Pick::Text(field, path)) });
    }
}
