//! Which of a feed's events hold only in some regions.

use std::collections::BTreeSet;

use super::events::{Event, normalized, quoted_list};
use crate::calendar::is_country;
use crate::config::node::Table;
use crate::text::excerpt;
use crate::{Error, Result, text};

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

/// Keeps the events that hold everywhere or in the feed's `region`. `is_wanted` tells those that
/// no other key leaves out.
pub fn in_region(
    events: Vec<Event>,
    feed: &Table,
    is_wanted: impl Fn(&Event) -> bool,
) -> Result<Vec<Event>> {
    // A location may as well be a meeting room, unless the feed or its user speaks of regions.
    let locations_are_regions =
        feed.get("region").is_some() || events.iter().any(|event| is_everywhere(&event.location));
    let mut regions: Vec<_> =
        events.iter().map(|event| regions_of(event, locations_are_regions)).collect();
    let known: BTreeSet<_> = regions.iter().flatten().cloned().collect();
    // What every event says, such as "USA", sets none apart.
    if regions.len() > 1 && regions.windows(2).all(|pair| pair[0] == pair[1]) {
        regions.fill(Vec::new());
    }
    let nationwide_only = text!(
        "For the nationwide holidays alone, write region = [].",
        "Für die landesweiten Feiertage allein schreiben Sie region = []."
    );
    let mut chosen = Vec::new();
    for node in feed.items("region") {
        let region = region_key(&node.name()?);
        if !known.iter().any(|known| region_key(known) == region) {
            let shown = known.iter().map(|region| excerpt(region));
            let unknown = Error::unknown(&text!("region", "Region"), node.text()?, shown);
            return Err(node.error(unknown.message.then(&nationwide_only)));
        }
        chosen.push(region);
    }
    let wanted: Vec<_> =
        events.into_iter().zip(regions).filter(|(event, _)| is_wanted(event)).collect();
    if feed.get("region").is_none() && wanted.iter().any(|(_, regions)| !regions.is_empty()) {
        let choices = quoted_list(known);
        let message = text!(
            "This feed has regional holidays. Set region to one of: {choices}.",
            "Dieser Feed hat regionale Feiertage. Setzen Sie region auf eine von: {choices}."
        );
        return Err(feed.node.error(message.then(&nationwide_only)));
    }
    let applies = |regions: &[String]| {
        regions.is_empty() || regions.iter().any(|region| chosen.contains(&region_key(region)))
    };
    Ok(wanted.into_iter().filter(|(_, regions)| applies(regions)).map(|(event, _)| event).collect())
}

/// The regions that an event's description, name or location lists. There are none for an event
/// that holds everywhere.
fn regions_of(event: &Event, locations_are_regions: bool) -> Vec<String> {
    let described = described_regions(event.description.lines().next().unwrap_or_default());
    let list = if let Some(list) = described {
        list
    } else if let Some(codes) = codes_in_name(&event.name) {
        codes
    } else if locations_are_regions || are_codes(&event.location) {
        &event.location
    } else {
        return Vec::new();
    };
    if is_everywhere(list) {
        return Vec::new();
    }
    split(list).map(str::to_owned).collect()
}

/// The list in "Epiphany (BW, BY)".
fn codes_in_name(name: &str) -> Option<&str> {
    let (_, list) = name.strip_suffix([')', ']'])?.rsplit_once(['(', '['])?;
    are_codes(list).then_some(list)
}

/// The list in "Public holiday in Maryland, Virginia".
pub fn described_regions(line: &str) -> Option<&str> {
    ONLY_IN.iter().find_map(|start| {
        let (head, list) = line.split_at_checked(start.len())?;
        head.eq_ignore_ascii_case(start).then_some(list.trim_end_matches('.'))
    })
}

fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';', '/', ':']).map(str::trim).filter(|region| !region.is_empty())
}

/// Whether the list holds only codes, as `BW, BY` and `AU-NSW` do.
fn are_codes(list: &str) -> bool {
    let is_code = |code: &str| {
        (2..=3).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    split(list).flat_map(|region| region.split('-')).all(is_code)
}

fn is_everywhere(place: &str) -> bool {
    let first_word = normalized(place.split(' ').next().unwrap_or_default());
    // Georgia is also a state.
    EVERYWHERE.contains(&first_word.as_str())
        || place.len() > 3 && place != "Georgia" && is_country(place)
}

/// The form in which regions are compared, so that `DE-BY` and `by` are the same.
fn region_key(region: &str) -> String {
    let local = region.split_once('-').filter(|(country, _)| country.len() == 2);
    normalized(local.map_or(region, |(_, local)| local))
}
