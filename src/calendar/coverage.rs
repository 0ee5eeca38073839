//! The days for which a schedule's holidays are known.

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::{Definition, LazyListing, Listing};
use crate::text;
use crate::text::Text;

/// The preset or feed of a schedule whose holidays end first. No due time may lie beyond it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// The preset's code or the feed's file.
    pub source: String,
    pub last_year: i32,
}

/// The preset or feed of a schedule whose holidays begin last.
pub(super) struct CoverageStart {
    source: String,
    pub first_day: NaiveDate,
}

impl Definition {
    pub(super) fn coverage(&self) -> Option<Coverage> {
        let own = self.sources().filter_map(|listing| {
            Some(Coverage { last_year: listing.last_year?, source: listing.source.clone() })
        });
        // A source that outlasts the schedule's validity misses nothing.
        let last_year_needed = self.until.map_or(i32::MAX, |until| until.year());
        own.chain(self.parts().filter_map(Self::coverage))
            .filter(|coverage| coverage.last_year < last_year_needed)
            .min_by_key(|coverage| coverage.last_year)
    }

    pub(super) fn coverage_start(&self) -> Option<CoverageStart> {
        let own = self.sources().filter_map(|listing| {
            Some(CoverageStart { first_day: listing.first_day?, source: listing.source.clone() })
        });
        let first_day_needed = self.from.unwrap_or(NaiveDate::MIN);
        own.chain(self.parts().filter_map(Self::coverage_start))
            .filter(|start| start.first_day > first_day_needed)
            .max_by_key(|start| start.first_day)
    }

    fn sources(&self) -> impl Iterator<Item = &Listing> {
        self.listings.iter().map(LazyListing::get)
    }
}

impl Coverage {
    pub(super) fn too_late(&self, name: &str) -> Text {
        let Self { source, last_year } = self;
        text!(
            "The holidays of {source} in the schedule \"{name}\" end with {last_year}, and this time lies later. Choose an earlier time or update the source. Or add the missing days to the schedule, and set last_year on a preset or open_ended = true on a feed.",
            "Die Feiertage aus {source} im Zeitplan „{name}“ enden mit {last_year}, und dieser Zeitpunkt liegt später. Wählen Sie einen früheren oder erneuern Sie die Quelle. Oder ergänzen Sie die fehlenden Tage im Zeitplan und setzen Sie last_year bei einer Vorlage oder open_ended = true bei einem Feed."
        )
    }
}

impl CoverageStart {
    pub fn too_early(&self, name: &str) -> Text {
        let Self { source, first_day } = self;
        text!(
            "The holidays of {source} in the schedule \"{name}\" begin on {first_day}, and this time lies earlier. Choose a later time. Or add the missing days to the schedule, and set first_year on a preset or open_ended = true on a feed.",
            "Die Feiertage aus {source} im Zeitplan „{name}“ beginnen am {first_day}, und dieser Zeitpunkt liegt früher. Wählen Sie einen späteren. Oder ergänzen Sie die fehlenden Tage im Zeitplan und setzen Sie first_year bei einer Vorlage oder open_ended = true bei einem Feed."
        )
    }
}
