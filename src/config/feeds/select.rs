//! Chooses a feed's events by its marks and by the config.

use std::collections::BTreeSet;

use super::events::{Event, normalized};
use super::observances::{self, Kinds};
use super::regions;
use crate::config::node::Table;
use crate::{Error, Result, text};

/// A feed that uses this mark puts it on every statutory holiday.
const STATUTORY: &str = "(§)";

/// The events that the feed's keys and marks choose. It fails if they leave a day off in doubt.
pub fn days_off_and_workdays(events: Vec<Event>, feed: &Table) -> Result<Vec<Event>> {
    let except = name_parts(feed, "except", &events)?.unwrap_or_default();
    let (mut workdays, mut events): (Vec<_>, Vec<_>) =
        events.into_iter().partition(Event::is_workday);
    let has_mark = |event: &Event| event.is_work_holiday() || event.name.contains(STATUTORY);
    let marks_days_off = events.iter().any(has_mark);
    let kinds = Kinds::of(&events);
    events.retain(|event| {
        !observances::is_marked_as_observance(event) && (!marks_days_off || has_mark(event))
    });
    for event in &mut events {
        let without_mark = event.name.replace(STATUTORY, "");
        without_mark.trim().clone_into(&mut event.name);
    }

    let only = name_parts(feed, "only", &events)?;
    let chosen_kinds = chosen_kinds(feed, &events, &kinds)?;
    let passes_names = |event: &Event| {
        only.as_ref().is_none_or(|parts| event.is_named(parts)) && !event.is_named(&except)
    };
    let passes_kinds = |event: &Event| {
        chosen_kinds.as_ref().is_none_or(|chosen| chosen.contains(&normalized(&kinds.name(event))))
    };
    let mut days_off =
        regions::in_region(events, feed, |event| passes_names(event) && passes_kinds(event))?;

    let is_decided = feed.flag("all_days_off")? || only.is_some() || chosen_kinds.is_some();
    if !is_decided && !marks_days_off {
        observances::refuse_doubtful_days(&days_off, &kinds)
            .map_err(|error| feed.node.blame(error))?;
    }
    workdays.retain(passes_names);
    days_off.append(&mut workdays);
    Ok(days_off)
}

/// Reads `only` or `except`. A text that fits no event is refused, because a slip would close or
/// open the wrong days.
fn name_parts(feed: &Table, key: &str, events: &[Event]) -> Result<Option<Vec<String>>> {
    let names: BTreeSet<_> = events.iter().map(|event| event.name.as_str()).collect();
    let plain_names: Vec<_> = names.iter().map(|name| normalized(name)).collect();
    feed.read(key, |list| {
        list.each(|node| {
            let part = normalized(&node.name()?);
            if plain_names.iter().any(|name| name.contains(&part)) {
                return Ok(part);
            }
            Err(node.blame(Error::unknown(&text!("day off", "Freier Tag"), node.text()?, &names)))
        })
    })
}

fn chosen_kinds(feed: &Table, events: &[Event], kinds: &Kinds) -> Result<Option<Vec<String>>> {
    feed.read("kinds", |list| {
        let known: BTreeSet<_> = events.iter().map(|event| kinds.name(event)).collect();
        list.each(|node| {
            let kind = normalized(node.text()?);
            if known.iter().any(|known| normalized(known) == kind) {
                return Ok(kind);
            }
            Err(node.blame(Error::unknown(&text!("kind", "Art"), node.text()?, &known)))
        })
    })
}
