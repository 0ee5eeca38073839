//! A schedule's definition, as the config gives it.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{NaiveDate, NaiveTime, Weekday};
use serde::{Deserialize, Serialize};

use super::digest::{Digest, digest};
use super::{Effect, LazyListing, Rule, Span, Week, Workday, Zone};

/// Everything that decides when a schedule is open.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    /// The zone of its hours. Without one the schedule floats: it takes the zone of its user.
    pub zone: Option<Zone>,
    pub hours: Week,
    /// Dates with spans of their own, even on a holiday.
    pub special: BTreeMap<NaiveDate, Vec<Span>>,
    pub rules: Vec<Rule>,
    /// The holidays of its presets and feeds.
    pub listings: Vec<LazyListing>,
    /// Outside `from..=until` the schedule neither opens nor closes anything.
    pub from: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    /// Schedules whose hours and closures both apply.
    pub include: Vec<Arc<Definition>>,
    /// Schedules whose working time is closed.
    pub exclude: Vec<Arc<Definition>>,
    /// If this is set, no due time may be computed from the schedule, and the text says why.
    pub incomplete: Option<String>,
}

impl Definition {
    /// Whether anything in it, or in what it includes, adds working time.
    pub fn has_hours(&self) -> bool {
        self.hours.spans().next().is_some()
            || self.special.values().any(|spans| !spans.is_empty())
            || self.rules.iter().any(|rule| matches!(rule.effect, Effect::Open(_)))
            || self.include.iter().any(|part| part.has_hours())
    }

    /// The time at which the weekday's usual hours end on the next morning, if they do.
    pub(super) fn night_ends(&self, day: Weekday) -> Option<NaiveTime> {
        let own = self.hours.on(day).iter().filter_map(|span| span.end_next_morning());
        own.chain(self.include.iter().filter_map(|part| part.night_ends(day))).max()
    }

    /// Hashes the definition without unpacking its presets or expanding its feeds.
    pub(super) fn source_hash(&self) -> Digest {
        // Every field is named, so that a new one cannot be forgotten.
        let Self {
            name,
            zone,
            hours,
            special,
            rules,
            listings,
            from,
            until,
            include,
            exclude,
            incomplete,
        } = self;
        let own = (name, zone, hours, special, rules, from, until, incomplete);
        let listings: Vec<_> = listings.iter().map(LazyListing::source_hash).collect();
        let hashes = |parts: &[Arc<Self>]| -> Vec<_> {
            parts.iter().map(|part| part.source_hash()).collect()
        };
        digest(&(own, listings, hashes(include), hashes(exclude)))
    }

    /// The schedules that it includes or excludes.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        self.include.iter().chain(&self.exclude).map(Arc::as_ref)
    }

    /// The name of the first schedule within it that is marked incomplete, and the reason.
    pub(super) fn first_incomplete(&self) -> Option<(&str, &str)> {
        let own = self.incomplete.as_deref().map(|reason| (self.name.as_str(), reason));
        own.or_else(|| self.parts().find_map(Self::first_incomplete))
    }

    /// The days in `first..=last` that its own sources, or those that it includes, have worked in
    /// exchange for a day off.
    pub(super) fn workdays(&self, first: NaiveDate, last: NaiveDate) -> Vec<Workday> {
        let (first, last) = self.valid_within(first, last);
        let own = self.listings.iter().flat_map(|listing| &listing.get().workdays);
        let mut found: Vec<_> =
            own.copied().filter(|workday| (first..=last).contains(&workday.date)).collect();
        found.extend(self.include.iter().flat_map(|part| part.workdays(first, last)));
        found.retain(|workday| !self.special.contains_key(&workday.date));
        found.sort_by_key(|workday| workday.date);
        found.dedup_by_key(|workday| workday.date);
        found
    }

    /// Narrows `first..=last` to the days on which the schedule is valid. The result may be empty.
    pub(super) fn valid_within(&self, first: NaiveDate, last: NaiveDate) -> (NaiveDate, NaiveDate) {
        let first = self.from.map_or(first, |from| from.max(first));
        let last = self.until.map_or(last, |until| until.min(last));
        (first, last)
    }
}
