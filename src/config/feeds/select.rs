//! Decides which of a feed's events are days off.

use std::collections::BTreeSet;

use super::events::Event;
use crate::calendar::is_country;
use crate::config::node::{Node, Table};
use crate::text::{Text, excerpt};
use crate::{Error, Result, text};

/// A category, or the first line of a description, as Google's feeds have it.
const OBSERVANCE: &[&str] = &["observance", "observances", "gedenktag"];
const NOT_A_HOLIDAY: &[&str] = &["not a public holiday", "kein gesetzlicher feiertag"];
/// A feed that uses this mark puts it on every statutory holiday.
const STATUTORY: &str = "(§)";
/// How a description starts that goes on to list regions.
const ONLY_IN: &[&str] = &["public holiday in ", "gesetzlicher feiertag in ", "feiertag in "];
const EVERYWHERE: &[&str] = &[
    "all",
    "alle",
    "national",
    "nationwide",
    "bundesweit",
    "deutschland",
    "österreich",
    "schweiz",
];
/// Days that give away a feed with unmarked observances.
const NEVER_OFF: &[&str] = &[
    "valentin",
    "halloween",
    "groundhog",
    "april fool",
    "daylight saving",
    "sommerzeit",
    "muttertag",
];

pub fn days_off(
    mut events: Vec<Event>,
    feed: &Table,
    warnings: &mut Vec<Text>,
) -> Result<Vec<Event>> {
    let marks_statutory = events.iter().any(|event| event.name.contains(STATUTORY));
    events.retain(|event| {
        !event.is_workday
            && !is_observance(event)
            && (!marks_statutory || event.name.contains(STATUTORY))
    });
    for event in &mut events {
        event.name = event.name.replace(STATUTORY, "").trim().to_owned();
    }

    let names: BTreeSet<_> = events.iter().map(|event| event.name.clone()).collect();
    let mut parts = |list: Node| {
        list.each(|node| {
            let part = plain(&node.name()?);
            if !names.iter().any(|name| plain(name).contains(&part)) {
                let unknown = Error::unknown(&text!("day off", "Freier Tag"), node.text()?, &names);
                warnings.push(node.warning(&unknown.message));
            }
            Ok(part)
        })
    };
    let (only, except) = (feed.read("only", &mut parts)?, feed.read("except", &mut parts)?);
    let mut events = in_region(events, feed, warnings)?;
    events.retain(|event| {
        only.as_ref().is_none_or(|parts| is_named(event, parts))
            && !except.as_ref().is_some_and(|parts| is_named(event, parts))
    });

    if let Some(event) = events.iter().find(|event| only.is_none() && is_named(event, NEVER_OFF)) {
        warnings.push(feed.node.warning(&text!(
            "This feed does not mark its observances, so \"{}\" counts as a day off. Choose the days with only or except.",
            "Dieser Feed kennzeichnet Gedenktage nicht, daher gilt „{}“ als frei. Wählen Sie die Tage mit only oder except.",
            excerpt(&event.name)
        )));
    }
    Ok(events)
}

/// In lower case, and with the apostrophe that people type.
fn plain(text: &str) -> String {
    text.trim().to_lowercase().replace('’', "'")
}

fn is_named(event: &Event, parts: &[impl AsRef<str>]) -> bool {
    let name = plain(&event.name);
    parts.iter().any(|part| name.contains(part.as_ref()))
}

fn is_observance(event: &Event) -> bool {
    let mut labels =
        event.description.lines().take(1).chain(event.categories.iter().map(String::as_str));
    labels.any(|label| OBSERVANCE.contains(&plain(label).as_str()))
        || is_named(event, NOT_A_HOLIDAY)
}

/// Keeps the events that hold everywhere or in the feed's `region`.
fn in_region(events: Vec<Event>, feed: &Table, warnings: &mut Vec<Text>) -> Result<Vec<Event>> {
    // A location may as well be a meeting room, unless the feed or its user speaks of regions.
    let locations_are_regions =
        feed.get("region").is_some() || events.iter().any(|event| is_everywhere(&event.location));
    let mut regions: Vec<_> =
        events.iter().map(|it| regions_of(it, locations_are_regions)).collect();
    // What every event says, such as "USA", sets none apart.
    if regions.len() > 1 && regions.windows(2).all(|pair| pair[0] == pair[1]) {
        regions.iter_mut().for_each(Vec::clear);
    }
    let known: BTreeSet<_> = regions.iter().flatten().map(|region| excerpt(region)).collect();
    let mut wanted = Vec::new();
    for node in feed.items("region") {
        let region = region_key(&node.name()?);
        if !known.iter().any(|known| region_key(known) == region) {
            let unknown = Error::unknown(&text!("region", "Region"), node.text()?, &known);
            warnings.push(node.warning(&unknown.message));
        }
        wanted.push(region);
    }
    if let (None, Some(example)) = (feed.get("region"), known.first()) {
        warnings.push(feed.node.warning(&text!(
            "This feed has regional holidays, which are left out. Name yours, as in region = \"{example}\", or confirm with region = [].",
            "Dieser Feed hat regionale Feiertage, die ausgelassen werden. Nennen Sie Ihre Region wie in region = \"{example}\" oder bestätigen Sie mit region = []."
        )));
    }
    let applies = |regions: &[String]| {
        regions.is_empty() || regions.iter().any(|region| wanted.contains(&region_key(region)))
    };
    Ok(events.into_iter().zip(regions).filter(|it| applies(&it.1)).map(|it| it.0).collect())
}

/// Empty for an event that holds everywhere.
fn regions_of(event: &Event, locations_are_regions: bool) -> Vec<String> {
    let first_line = event.description.lines().next().unwrap_or_default();
    let described = ONLY_IN.iter().find_map(|start| {
        let (head, list) = first_line.split_at_checked(start.len())?;
        head.eq_ignore_ascii_case(start).then_some(list.trim_end_matches('.'))
    });
    let bracketed = event.name.strip_suffix([')', ']']).and_then(|it| it.rsplit_once(['(', '[']));
    let located = Some(event.location.as_str()).filter(|it| locations_are_regions || are_codes(it));
    let list =
        described.or(bracketed.map(|(_, list)| list).filter(|list| are_codes(list))).or(located);
    list.filter(|list| !is_everywhere(list))
        .into_iter()
        .flat_map(split)
        .map(str::to_owned)
        .collect()
}

fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';', '/', ':']).map(str::trim).filter(|region| !region.is_empty())
}

/// `BW, BY` or `AU-NSW`.
fn are_codes(list: &str) -> bool {
    let is_code = |code: &str| {
        (2..=3).contains(&code.len()) && code.bytes().all(|it| it.is_ascii_uppercase())
    };
    split(list).flat_map(|region| region.split('-')).all(is_code)
}

fn is_everywhere(place: &str) -> bool {
    let first_word = plain(place.split(' ').next().unwrap_or_default());
    // Georgia is also a state.
    EVERYWHERE.contains(&first_word.as_str())
        || place.len() > 3 && place != "Georgia" && is_country(place)
}

/// `DE-BY` and `by` are the same region.
fn region_key(region: &str) -> String {
    let local = region.split_once('-').filter(|(country, _)| country.len() == 2);
    plain(local.map_or(region, |(_, local)| local))
}
