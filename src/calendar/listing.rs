//! The holidays that a preset or a feed lists.

use std::sync::{Arc, LazyLock};

use chrono::NaiveDate;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Span;
use crate::text::Text;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listing {
    /// The preset's code or the feed's file.
    pub source: String,
    /// The last year that it covers; None if it is open-ended.
    pub last_year: Option<i32>,
    pub names: Vec<Text>,
    /// Sorted by date.
    pub closures: Vec<Closure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Closure {
    pub date: NaiveDate,
    /// An index into the listing's names.
    pub name: usize,
    /// Hours within the day; None closes all of it.
    pub hours: Option<Span>,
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
pub struct LazyListing(Arc<LazyLock<Listing, Load>>);

impl LazyListing {
    pub fn new(load: impl FnOnce() -> Listing + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(load))))
    }

    pub fn get(&self) -> &Listing {
        &self.0
    }
}

impl Serialize for LazyListing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for LazyListing {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Listing::deserialize(deserializer).map(|listing| Self::new(|| listing))
    }
}
