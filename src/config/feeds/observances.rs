//! Keeps observances, which are working days, from being taken for days off.
//!
//! Few marks are understood. But in any language it can be seen that a feed sorts its days into
//! kinds, lists more than an office would close, or mixes public holidays with days that nothing
//! shows to be free. Such a feed is refused until the config chooses.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate, Weekday};

use super::events::{Event, normalized, quoted_list};
use super::names::{self, NOT_A_HOLIDAY};
use super::regions::described_regions;
use crate::calendar::are_holidays_of_one_place;
use crate::text::{Text, excerpt, printable};
use crate::{Error, Result, text};

/// A category, or the first line of a description, as Google's feeds have it.
const OBSERVANCE: &[&str] = &["observance", "observances", "gedenktag"];
/// A category, or a whole description.
const DAY_OFF: &[&str] = &["public holiday", "bank holiday", "gesetzlicher feiertag", "feiertag"];
/// Producers put this label on observances too.
const VAGUE_LABEL: &str = "feiertag";
/// Fewer days than this fit the holidays of some country by chance.
const FEWEST_OF_A_PLACE: usize = 6;
/// Few countries have more holidays than this in a year.
const MOST_NAMES: usize = 18;
/// A longer description that only one occasion has is a remark.
const LONGEST_LABEL: usize = 24;

/// Whether the feed itself says that the event is no day off.
pub fn is_marked_as_observance(event: &Event) -> bool {
    has_observance_label(event) || event.is_named(NOT_A_HOLIDAY)
}

fn has_observance_label(event: &Event) -> bool {
    let mut labels = event.description.lines().take(1).chain(event.tags.iter().map(String::as_str));
    labels.any(|label| {
        let label = normalized(label);
        OBSERVANCE.contains(&label.split(" in ").next().unwrap_or_default())
    })
}

/// The label with which the feed says that the event is a day off.
fn day_off_label(event: &Event) -> Option<String> {
    // A further line may take half of the day back.
    if event.description.lines().count() > 1 {
        return None;
    }
    let texts = std::iter::once(&event.description).chain(&event.tags);
    texts.map(|text| normalized(text)).find(|label| DAY_OFF.contains(&label.as_str()))
}

fn is_regional_day_off(event: &Event) -> bool {
    event.description.lines().count() == 1 && described_regions(&event.description).is_some()
}

/// How a feed sorts its events.
pub struct Kinds {
    /// The tags that every event has, and that therefore set none apart.
    common_tags: BTreeSet<String>,
    /// Whether its descriptions are labels, and not remarks on one event each.
    has_labels: bool,
    /// Whether it marks some events as observances, which shows that it chose its labels for days
    /// off with care.
    marks_observances: bool,
}

impl Kinds {
    pub fn of(events: &[Event]) -> Self {
        let mut tags =
            events.iter().map(|event| event.tags.iter().cloned().collect::<BTreeSet<_>>());
        let first_tags = tags.next().unwrap_or_default();
        let mut names_by_label: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for event in events {
            if let Some(label) = event.description.lines().next() {
                names_by_label.entry(label).or_default().insert(&event.name);
            }
        }
        let is_label = |label: &str, names: &BTreeSet<_>| {
            names.len() > 1 || label.chars().count() <= LONGEST_LABEL
        };
        Self {
            common_tags: tags.fold(first_tags, |common, tags| &common & &tags),
            has_labels: names_by_label.iter().any(|(label, names)| is_label(label, names)),
            marks_observances: events.iter().any(is_marked_as_observance),
        }
    }

    /// The name of an event's kind. It is empty for an event without a label or a tag of its own.
    pub fn name(&self, event: &Event) -> String {
        let description = if self.has_labels { event.description.as_str() } else { "" };
        let tags = event.tags.iter().filter(|tag| !self.common_tags.contains(*tag));
        let parts = description.lines().chain(tags.map(String::as_str)).map(str::trim);
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        printable(&parts.join(" / ")).replace(['"', '\\'], "")
    }
}

/// Fails if some of `events` may be no days off. An event with hours is always meant to close them.
pub fn refuse_doubtful_days(events: &[Event], kinds: &Kinds) -> Result<()> {
    let events: Vec<_> = events.iter().filter(|event| lasts_a_day(event)).collect();
    if let Some(event) = events.iter().find(|event| names::is_named_half_day(event)) {
        let name = excerpt(&event.name);
        return Err(Error::invalid(text!(
            "\"{name}\" is a half day, but the feed does not give its hours. Leave it out with except and close the hours with a rule, or set all_days_off = true.",
            "„{name}“ ist ein halber Tag, aber der Feed nennt keine Uhrzeit. Lassen Sie ihn mit except aus und schließen Sie die Stunden mit einer Regel, oder setzen Sie all_days_off = true."
        )));
    }
    let nationwide: Vec<_> =
        events.into_iter().filter(|event| !is_regional_day_off(event)).collect();
    let are_labelled = nationwide.iter().all(|event| day_off_label(event).is_some());
    let found: BTreeSet<_> = nationwide.iter().map(|event| kinds.name(event)).collect();
    if found.len() > 1 && !are_labelled {
        let found = quoted_list(found);
        return Err(Error::invalid(text!(
            "This feed sorts its days into kinds, and some may be working days. Name the days off in kinds = [...], or set all_days_off = true. The kinds are: {found}.",
            "Dieser Feed teilt seine Tage in Arten ein, und manche können Arbeitstage sein. Nennen Sie die freien in kinds = [...] oder setzen Sie all_days_off = true. Die Arten sind: {found}."
        )));
    }
    if let Some(event) = nationwide.iter().find(|event| names::is_doubted(event)) {
        let name = excerpt(&event.name);
        return Err(Error::invalid(text!(
            "By its description, \"{name}\" may be no whole day off. Leave it out with except, or set all_days_off = true.",
            "Laut Beschreibung ist „{name}“ womöglich kein ganzer freier Tag. Lassen Sie ihn mit except aus oder setzen Sie all_days_off = true."
        )));
    }
    if are_labelled && kinds.marks_observances {
        return Ok(());
    }
    let sign = sign_of_observances(&nationwide).or_else(|| unexplained_days(&nationwide));
    let Some(sign) = sign else { return Ok(()) };
    let names = quoted_names(&nationwide);
    Err(Error::invalid(sign.then(&text!(
        "It does not mark its observances. Name the days off in only = [...], or set all_days_off = true. Its events are: {names}.",
        "Er kennzeichnet Gedenktage nicht. Nennen Sie die freien Tage in only = [...] oder setzen Sie all_days_off = true. Seine Termine sind: {names}."
    ))))
}

fn quoted_names(events: &[&Event]) -> String {
    let names: BTreeSet<_> = events.iter().map(|event| &event.name).collect();
    quoted_list(names)
}

/// Some producers write a whole day in UTC, and it has 23 hours when the clocks go forward.
fn lasts_a_day(event: &Event) -> bool {
    event.timing.as_ref().is_ok_and(|timing| timing.first.length.total().num_hours() >= 23)
}

/// Describes what suggests that the feed lists observances: a well-known one, or too many names.
fn sign_of_observances(events: &[&Event]) -> Option<Text> {
    let mut dates: BTreeMap<&str, Vec<NaiveDate>> = BTreeMap::new();
    let mut names: BTreeMap<i32, BTreeSet<&str>> = BTreeMap::new();
    let mut repeating = BTreeSet::new();
    for event in events {
        let Ok(timing) = &event.timing else { continue };
        let start = timing.first.start.date();
        if timing.first.length.total().num_days() == 1 {
            dates.entry(&event.name).or_default().push(start);
        }
        if timing.repeats.is_empty() {
            names.entry(start.year()).or_default().insert(&event.name);
        } else {
            repeating.insert(event.name.as_str());
        }
    }
    let by_name =
        events.iter().find(|event| names::is_never_off(event)).map(|event| event.name.as_str());
    let by_date =
        dates.iter().find(|(name, dates)| dates.iter().all(|date| is_observance_date(*date, name)));
    if let Some(name) = by_name.or(by_date.map(|(name, _)| *name)).map(excerpt) {
        return Some(text!(
            "This feed lists \"{name}\", which seems to be no day off.",
            "Dieser Feed nennt „{name}“, was kein freier Tag zu sein scheint."
        ));
    }
    let most_in_a_year = names.values().map(|names| names.difference(&repeating).count()).max();
    let count = repeating.len() + most_in_a_year.unwrap_or(0);
    if count <= MOST_NAMES {
        return None;
    }
    Some(text!(
        "This feed lists {count} occasions in a year, more than most offices close.",
        "Dieser Feed nennt {count} Anlässe im Jahr, mehr als die meisten Büros schließen."
    ))
}

/// Names the days that nothing shows to be free, if the feed looks like a public calendar. Such a
/// calendar lists its observances among its holidays, and names them no differently.
fn unexplained_days(events: &[&Event]) -> Option<Text> {
    let with_name = || events.iter().copied().filter(|event| !event.name.is_empty());
    let is_explained = |event: &Event| {
        names::is_closure(event)
            || names::is_common_holiday(event)
            || day_off_label(event).is_some_and(|label| label != VAGUE_LABEL)
            || first_days(event).all(is_holiday_nearly_everywhere)
    };
    let unexplained: Vec<_> = with_name().filter(|event| !is_explained(event)).collect();
    let holidays =
        with_name().filter(|event| names::is_common_holiday(event)).map(|event| &event.name);
    let has_holidays = holidays.collect::<BTreeSet<_>>().len() > 1
        || with_name().any(|event| first_days(event).all(is_holiday_nearly_everywhere));
    // An office has no reason to list a Sunday.
    let is_on_sunday = |event: &&Event| first_days(event).all(|day| day.weekday() == Weekday::Sun);
    if unexplained.is_empty() || !(has_holidays || unexplained.iter().any(is_on_sunday)) {
        return None;
    }
    let public = with_name().filter(|event| !names::is_closure(event));
    let days: BTreeSet<_> = public.flat_map(first_days).collect();
    let dates: BTreeSet<_> = days.iter().map(|day| (day.month(), day.day())).collect();
    if dates.len() >= FEWEST_OF_A_PLACE && are_holidays_of_one_place(&days) {
        return None;
    }
    let names = quoted_names(&unexplained);
    Some(text!(
        "Nothing in this feed shows that these are days off: {names}.",
        "Nichts in diesem Feed zeigt, dass dies freie Tage sind: {names}."
    ))
}

/// The days of its first occurrence.
fn first_days(event: &Event) -> impl Iterator<Item = NaiveDate> {
    event.timing.iter().flat_map(|timing| {
        let count = timing.first.length.total().num_days().clamp(1, 366);
        timing.first.start.date().iter_days().take(usize::try_from(count).unwrap_or(1))
    })
}

fn is_holiday_nearly_everywhere(date: NaiveDate) -> bool {
    [(1, 1), (5, 1), (12, 25)].contains(&(date.month(), date.day()))
}

/// Whether the date is that of Valentine's Day or Halloween, or the commonest one of Mother's or
/// Father's Day. Reformation Day shares its date with Halloween.
fn is_observance_date(date: NaiveDate, name: &str) -> bool {
    let is_sunday = date.weekday() == Weekday::Sun;
    match (date.month(), date.day()) {
        (2, 14) => true,
        (10, 31) => !normalized(name).contains("reforma"),
        (5, 8..=14) | (6, 15..=21) => is_sunday,
        _ => false,
    }
}
