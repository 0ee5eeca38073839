//! Order and paging of lists.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{Timer, TimerId};
use crate::clock::Timestamp;
use crate::text::fold_case;
use crate::{Error, Result, text};

/// Stands for a missing due time in sort orders: before every real one.
pub const NO_DUE: Timestamp = Timestamp::from_millis(Timestamp::MIN.as_millis() - 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum SortKey {
    /// By state, problems first, and then by due time. The only order that needs no scan, with `Id`.
    Due,
    Id,
    Name,
    State,
    Started,
    /// Working time left.
    Left,
    Progress,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub key: SortKey,
    pub descending: bool,
    /// The instant that `Left` and `Progress` are measured at. Keep it the same from page to page.
    pub as_of: Timestamp,
}

impl Sort {
    pub fn by(key: SortKey) -> Self {
        Self { key, descending: false, as_of: Timestamp::default() }
    }
}

/// A place in a sorted list. It stays valid when its row changes or goes, and cursors
/// compare as the ascending list runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cursor {
    pub text: String,
    pub major: i64,
    pub minor: i64,
    pub id: TimerId,
}

impl Cursor {
    pub(crate) fn at(major: i64, minor: i64, id: i64) -> Self {
        Self { text: String::new(), major, minor, id }
    }

    pub(crate) fn at_text(text: &str, id: i64) -> Self {
        Self { text: fold_case(text), major: 0, minor: 0, id }
    }

    pub fn of(timer: &Timer, sort: Sort) -> Self {
        let mut cursor = Self { id: timer.id, ..Self::default() };
        let progress = || timer.progress(sort.as_of);
        match sort.key {
            SortKey::Due => {
                cursor.major = timer.state as i64;
                cursor.minor = timer.due.unwrap_or(NO_DUE).as_millis();
            }
            SortKey::Id => {}
            SortKey::Name => cursor.text = fold_case(&timer.name),
            SortKey::State => cursor.major = timer.state as i64,
            SortKey::Started => cursor.major = timer.started.as_millis(),
            SortKey::Left => {
                cursor.major = progress().map_or(i64::MAX, |progress| progress.left.as_millis());
            }
            SortKey::Progress => {
                cursor.major = progress().map_or(-1, |progress| billionths(progress.fraction()));
            }
        }
        cursor
    }

    /// Writes it as opaque text that is safe in a URL.
    pub fn encode(&self) -> String {
        hex::encode(postcard::to_stdvec(self).unwrap_or_default())
    }

    pub fn decode(text: &str) -> Result<Self> {
        let cursor = hex::decode(text).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        cursor.ok_or_else(|| {
            let message = text!(
                "The cursor is not one that a list returned.",
                "Der Cursor stammt aus keiner Liste."
            );
            Error::invalid(message).at("cursor")
        })
    }
}

#[expect(clippy::cast_possible_truncation, reason = "a share too large for it sorts last")]
pub(crate) fn billionths(fraction: f64) -> i64 {
    (fraction * 1e9) as i64
}

/// Which part of a list to read. Rows always come in the list's order. `K` is a [`Cursor`] for
/// a list that has an order to choose, and else an id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Page<K> {
    First,
    Last,
    After(K),
    Before(K),
}

impl<K> Page<K> {
    pub fn is_backwards(&self) -> bool {
        matches!(self, Self::Last | Self::Before(_))
    }

    pub fn bound(&self) -> Option<&K> {
        match self {
            Self::After(key) | Self::Before(key) => Some(key),
            Self::First | Self::Last => None,
        }
    }
}
