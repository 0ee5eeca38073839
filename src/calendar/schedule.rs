//! A schedule as the rest of the program holds it: its definition, and what is cached about it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use chrono::NaiveDate;
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};

use super::compile::keeps_its_hours;
use super::digest::digest;
use super::{Calendar, Coverage, Definition, Effect, Holiday, Span, Weekdays, Workday, Zone};
use crate::text::Language;
use crate::tr;

/// Working hours and holidays. Its serialized form is whole (it holds the dates of presets and
/// feeds, and the schedules that it includes), because the store pins it for each timer.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Schedule {
    definition: Arc<Definition>,
    #[serde(skip)]
    calendars: RwLock<HashMap<Zone, Calendar>>,
    #[serde(skip)]
    fingerprint: OnceLock<[u8; 16]>,
    #[serde(skip)]
    source_hash: OnceLock<[u8; 16]>,
}

/// The built-in schedule `office`. It also gives the working days where a timer has no schedule.
pub(super) static OFFICE: LazyLock<Arc<Schedule>> =
    LazyLock::new(|| weekly("office", Weekdays::MONDAY_TO_FRIDAY, Span::OFFICE_HOURS));

fn weekly(name: &str, days: Weekdays, span: Span) -> Arc<Schedule> {
    let mut definition = Definition { name: name.to_owned(), ..Definition::default() };
    definition.hours.set(days, &[span]);
    Arc::new(Schedule::new(Arc::new(definition)))
}

impl Schedule {
    /// Whether it is a built-in one that the config has left as it is.
    pub(crate) fn is_built_in(&self) -> bool {
        // The name goes first, since a fingerprint works out every holiday.
        Schedule::built_in()
            .iter()
            .any(|known| known.name() == self.name() && known.fingerprint() == self.fingerprint())
    }

    pub(crate) fn new(definition: Arc<Definition>) -> Self {
        Self {
            definition,
            calendars: RwLock::default(),
            fingerprint: OnceLock::new(),
            source_hash: OnceLock::new(),
        }
    }

    pub(crate) fn built_in() -> Vec<Arc<Schedule>> {
        vec![weekly("24x7", Weekdays::ALL, Span::WHOLE_DAY), OFFICE.clone()]
    }

    pub(crate) fn definition(&self) -> &Arc<Definition> {
        &self.definition
    }

    pub fn name(&self) -> &str {
        &self.definition.name
    }

    /// The schedule's own zone, or `None` if it floats and takes the zone of each timer.
    pub fn zone(&self) -> Option<Zone> {
        self.definition.zone
    }

    /// Describes the hours in a few words, such as `Mon-Fri 08:00-17:00`.
    pub fn summary(&self, language: Language) -> String {
        let Definition { hours, rules, include, exclude, .. } = &*self.definition;
        let mut phrases = hours.phrases(language);
        if rules.iter().any(|rule| matches!(rule.effect, Effect::Open(_))) {
            phrases.push(tr!(language, "hours by rule", "Zeiten nach Regel"));
        }
        phrases.extend(include.iter().map(|part| tr!(language, "with {}", "mit {}", part.name)));
        phrases
            .extend(exclude.iter().map(|part| tr!(language, "without {}", "ohne {}", part.name)));
        if phrases.is_empty() {
            return tr!(language, "no regular hours", "keine festen Zeiten");
        }
        phrases.join("; ")
    }

    /// A stable hash of the serialized form, computed once.
    pub fn fingerprint(&self) -> [u8; 16] {
        *self.fingerprint.get_or_init(|| digest(self))
    }

    /// A hash of what it was loaded from, computed once. Unlike the fingerprint, it unpacks no
    /// preset and expands no feed. It does not survive serializing, so store it beside the schedule.
    pub fn source_hash(&self) -> [u8; 16] {
        *self.source_hash.get_or_init(|| self.definition.source_hash())
    }

    /// The preset or feed whose holidays end first, if any of them ends.
    pub fn coverage(&self) -> Option<Coverage> {
        self.definition.coverage()
    }

    /// The named closed or shortened days in `from..=to`.
    pub fn holidays(&self, from: NaiveDate, to: NaiveDate) -> Vec<Holiday> {
        let calendar = self.calendar(Zone::GMT);
        let is_as_usual =
            |date| keeps_its_hours(&self.definition, calendar.zone(), calendar.extent(date));
        let mut holidays = self.definition.holidays(from, to);
        holidays.retain(|holiday| !(holiday.is_partial && is_as_usual(holiday.date)));
        holidays
    }

    /// The days in `from..=to` that are worked in exchange for a day off.
    pub(crate) fn workdays(&self, from: NaiveDate, to: NaiveDate) -> Vec<Workday> {
        self.definition.workdays(from, to)
    }

    /// The schedule's working time in its own zone, or in `zone` if it floats. The call is cheap,
    /// because all calendars of one zone share what has been compiled.
    pub fn calendar(&self, zone: Zone) -> Calendar {
        let zone = self.zone().unwrap_or(zone);
        if let Some(calendar) = self.calendars.read().get(&zone) {
            return calendar.clone();
        }
        let new = || Calendar::of(self.definition.clone(), zone);
        self.calendars.write().entry(zone).or_insert_with(new).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calendar::LazyListing;

    #[test]
    fn a_source_hash_works_out_no_listing() {
        let hash = |inputs: &str| {
            let listings = vec![LazyListing::new(&inputs, || panic!("the listing was read"))];
            Schedule::new(Arc::new(Definition { listings, ..Definition::default() })).source_hash()
        };
        assert_eq!(hash("one"), hash("one"));
        assert_ne!(hash("one"), hash("other"));
    }
}
