//! The holidays that a preset or a feed lists.

use std::sync::{Arc, LazyLock};

use chrono::{NaiveDate, Weekday};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Span;
use super::digest::{Digest, digest};
use crate::text::Text;

/// The days that one preset or feed closes, and those that it has worked in exchange.
///
/// The fields with a serde default are left out while they are empty, so that a stored listing
/// without them keeps its fingerprint.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The preset's code or the feed's file.
    pub source: String,
    /// The last year that it covers, unless it is open-ended.
    pub last_year: Option<i32>,
    pub names: Vec<Text>,
    /// The closed days and hours, sorted by date.
    pub closures: Vec<Closure>,
    /// The first day that it covers, unless it is open-ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_day: Option<NaiveDate>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workdays: Vec<Workday>,
}

/// A day that is worked in exchange for a day off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workday {
    pub date: NaiveDate,
    /// The weekday whose hours it has.
    pub like: Weekday,
}

/// A closed day, or some closed hours of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Closure {
    pub date: NaiveDate,
    /// An index into the listing's names.
    pub name: usize,
    /// The closed hours within the day. `None` closes all of it.
    pub hours: Option<Span>,
    /// The date and the hours are in UTC, whichever zone the schedule takes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_utc: bool,
}

impl Listing {
    /// The closures in `first..=last`.
    pub fn between(&self, first: NaiveDate, last: NaiveDate) -> impl Iterator<Item = &Closure> {
        let skipped = self.closures.partition_point(|closure| closure.date < first);
        self.closures[skipped..].iter().take_while(move |closure| closure.date <= last)
    }
}

type Load = Box<dyn FnOnce() -> Listing + Send>;

/// A listing that is worked out when it is first read, so that an unused schedule costs nothing.
#[derive(Clone, Debug)]
pub struct LazyListing {
    listing: Arc<LazyLock<Listing, Load>>,
    /// A hash of what the listing is made from. A listing that was read from the store has none.
    inputs: Option<Digest>,
}

impl LazyListing {
    /// Keeps `load` for the first use. `inputs` must hold everything that decides what it returns.
    pub fn new(inputs: &impl Serialize, load: impl FnOnce() -> Listing + Send + 'static) -> Self {
        // Another release may read the same source differently.
        let inputs = digest(&(env!("CARGO_PKG_VERSION"), inputs));
        Self { listing: Arc::new(LazyLock::new(Box::new(load))), inputs: Some(inputs) }
    }

    pub fn get(&self) -> &Listing {
        &self.listing
    }

    /// A hash that tells listings apart without working them out.
    pub(super) fn source_hash(&self) -> Digest {
        self.inputs.unwrap_or_else(|| digest(self.get()))
    }
}

impl Serialize for LazyListing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for LazyListing {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let listing = Listing::deserialize(deserializer)?;
        Ok(Self { listing: Arc::new(LazyLock::new(Box::new(|| listing))), inputs: None })
    }
}
