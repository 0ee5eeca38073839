//! Reads a feed's events.

use std::collections::HashMap;

use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarEntry, ICalendarProperty as Property, ICalendarStatus,
    ICalendarTransparency,
};
use calcard::{Entry, Parser};

use super::lines;
use super::timing::Timing;
use super::zones::Zones;
use crate::text::{Text, excerpt, printable};
use crate::{Error, Result, text};

pub struct Event {
    pub name: String,
    pub description: String,
    pub location: String,
    /// Its categories, and whether it is `TRANSPARENT` or `TENTATIVE`.
    pub tags: Vec<String>,
    /// The value of `X-APPLE-SPECIAL-DAY`, in upper case.
    apple_mark: String,
    /// When it takes place, or why that cannot be read. The error matters only if the event is
    /// chosen.
    pub timing: Result<Timing, Text>,
}

impl Event {
    /// Whether it marks a day that is worked in exchange for another.
    pub fn is_workday(&self) -> bool {
        self.apple_mark == "ALTERNATE-WORKDAY"
    }

    pub fn is_work_holiday(&self) -> bool {
        self.apple_mark == "WORK-HOLIDAY"
    }

    /// Whether its name contains one of `parts`, which must be normalized.
    pub fn is_named(&self, parts: &[impl AsRef<str>]) -> bool {
        let name = normalized(&self.name);
        parts.iter().any(|part| name.contains(part.as_ref()))
    }
}

/// Prepares a text for comparing: trimmed, in lower case, and with the apostrophe that people type.
pub fn normalized(text: &str) -> String {
    text.trim().to_lowercase().replace('’', "'")
}

/// Quotes texts for a message, up to a screenful.
pub fn quoted_list(texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST: usize = 40;
    const LONGEST: usize = 200;
    let mut texts = texts.into_iter();
    let quoted = texts.by_ref().take(MOST).map(|text| {
        let start: String = printable(text.as_ref()).chars().take(LONGEST).collect();
        format!("\"{start}\"")
    });
    let list = quoted.collect::<Vec<_>>().join(", ");
    if texts.next().is_some() { list + ", …" } else { list }
}

/// Reads the events of a feed's text, without those that are cancelled.
pub fn read(text: &str) -> Result<Vec<Event>> {
    let text = lines::checked(text)?;
    let mut parser = Parser::new(&text);
    let mut calendar = ICalendar::default();
    // An event after the end of the calendar is an entry of its own.
    for entry in std::iter::repeat_with(|| parser.entry()).take_while(|entry| *entry != Entry::Eof)
    {
        if let Entry::ICalendar(part) = entry {
            calendar.components.extend(part.components);
        }
    }
    let zones = Zones::of(&calendar);
    let components = || calendar.components.iter().filter(|part| part.component_type.is_event());

    // An event with a RECURRENCE-ID replaces one occurrence of the event with the same UID.
    let mut replaced: HashMap<_, Vec<_>> = HashMap::new();
    for component in components() {
        if let Some(id) = component.property(&Property::RecurrenceId) {
            replaced.entry(component.uid()).or_default().push(id);
        }
    }
    let not_cancelled =
        components().filter(|event| event.status() != Some(&ICalendarStatus::Cancelled));
    let events = not_cancelled.map(|component| {
        let is_original = !component.has_property(&Property::RecurrenceId);
        let replaced = if is_original { replaced.get(&component.uid()) } else { None };
        let summary = text_of(component, &Property::Summary);
        let description = text_of(component, &Property::Description);
        Event {
            name: printable(&summary).into_owned(),
            // Some producers repeat the name here.
            description: if description == summary { String::new() } else { description },
            location: text_of(component, &Property::Location),
            tags: tags(component),
            apple_mark: extension(component, "X-APPLE-SPECIAL-DAY")
                .unwrap_or_default()
                .to_uppercase(),
            timing: Timing::read(component, replaced.map_or(&[], Vec::as_slice), &zones),
        }
    });
    Ok(events.collect())
}

/// The error for a chosen event. `problem` completes the sentence "The event X ...".
pub fn unusable_event(event: &str, problem: &Text) -> Error {
    let event = excerpt(event);
    let way_out = text!(
        "Correct it, or leave it out with except.",
        "Korrigieren Sie ihn oder lassen Sie ihn mit except aus."
    );
    Error::invalid(
        text!("The event \"{event}\"", "Der Termin „{event}“").then(problem).then(&way_out),
    )
}

fn tags(component: &ICalendarComponent) -> Vec<String> {
    let categories = component.properties(&Property::Categories).flat_map(|entry| &entry.values);
    let mut tags: Vec<_> = categories.filter_map(|value| value.as_text()).map(str::trim).collect();
    if component.transparency() == Some(&ICalendarTransparency::Transparent) {
        tags.push("TRANSPARENT");
    }
    if component.status() == Some(&ICalendarStatus::Tentative) {
        tags.push("TENTATIVE");
    }
    tags.into_iter().filter(|tag| !tag.is_empty()).map(str::to_owned).collect()
}

fn text_of(component: &ICalendarComponent, property: &Property) -> String {
    let value = component.property(property).and_then(|entry| entry.values.first()?.as_text());
    value.unwrap_or_default().trim().to_owned()
}

/// The text of a property that the standard does not define.
fn extension<'a>(component: &'a ICalendarComponent, name: &str) -> Option<&'a str> {
    let is_named = |entry: &&ICalendarEntry| match &entry.name {
        Property::Other(other) => other.eq_ignore_ascii_case(name),
        _ => false,
    };
    component.entries.iter().find(is_named)?.values.first()?.as_text()
}
