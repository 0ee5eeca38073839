//! Lists the days that a schedule closes or shortens, with their names.

use chrono::NaiveDate;
use serde::Serialize;

use super::{Definition, Effect, LazyListing};
use crate::text;
use crate::text::Text;

/// A day that a schedule closes or shortens.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Holiday {
    pub date: NaiveDate,
    /// The day's name. It is the English one if the source has several languages.
    pub name: String,
    /// The preset, feed or schedule that lists the day.
    pub source: String,
    /// The name in each language.
    #[serde(skip)]
    pub title: Text,
    /// Whether only some hours of this day are closed. They may all lie outside the schedule's
    /// hours, and then the day is as usual.
    #[serde(skip)]
    pub(super) is_partial: bool,
}

impl Definition {
    /// The holidays in `first..=last`, by date and then by name.
    pub(super) fn holidays(&self, first: NaiveDate, last: NaiveDate) -> Vec<Holiday> {
        let mut found = self.named_days(first, last, false);
        found.sort_by(|one, other| (one.date, &one.name).cmp(&(other.date, &other.name)));
        found.dedup_by(|one, other| one.date == other.date && one.name == other.name);
        found
    }

    /// Collects the holidays in any order. `is_excluded` says that another schedule excludes this
    /// one, so that its opening rules are what closes.
    fn named_days(&self, first: NaiveDate, last: NaiveDate, is_excluded: bool) -> Vec<Holiday> {
        let (first, last) = self.valid_within(first, last);
        if first > last {
            return Vec::new();
        }
        let holiday = |date, title: &Text, source: &str| Holiday {
            date,
            name: title.en.clone(),
            source: source.to_owned(),
            title: title.clone(),
            is_partial: false,
        };
        let mut found: Vec<_> = self
            .include
            .iter()
            .flat_map(|part| part.named_days(first, last, is_excluded))
            .collect();
        for rule in &self.rules {
            let closes = matches!(rule.effect, Effect::Open(_)) == is_excluded;
            if !closes || (rule.name.is_none() && rule.effect != Effect::Holiday) {
                continue;
            }
            let is_partial = match &rule.effect {
                Effect::Closed(spans) => spans.iter().all(|span| span.nights() == 0),
                Effect::Open(_) | Effect::Holiday => false,
            };
            for date in rule.when.dates(first, last) {
                let unnamed = || text!("holiday", "Feiertag");
                let title = rule.name.as_ref().map_or_else(unnamed, Text::verbatim);
                found.push(Holiday { is_partial, ..holiday(date, &title, &self.name) });
            }
        }
        if is_excluded {
            return found;
        }
        for listing in self.listings.iter().map(LazyListing::get) {
            for closure in listing.between(first, last) {
                let Some(title) = listing.names.get(closure.name) else { continue };
                let is_partial = closure.hours.is_some() && !closure.is_utc;
                found.push(Holiday { is_partial, ..holiday(closure.date, title, &listing.source) });
            }
        }
        found.retain(|day| !self.special.contains_key(&day.date));
        for (date, _) in self.special.range(first..=last) {
            found.push(holiday(*date, &text!("special hours", "Sonderzeiten"), &self.name));
        }
        found.extend(self.exclude.iter().flat_map(|part| part.named_days(first, last, true)));
        found
    }
}
