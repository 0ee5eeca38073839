//! Instants, lengths of time, and the one source of "now".

use std::fmt;
use std::ops::{Add, AddAssign, Neg, Sub};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// An instant, to the millisecond. As text and in JSON it is RFC 3339.
///
/// ```
/// use waitdeck::clock::{Duration, Timestamp};
///
/// let opened: Timestamp = "2027-03-01T10:00:00+01:00".parse()?;
/// let due = opened + Duration::hours(4);
/// assert_eq!(due.to_string(), "2027-03-01T13:00:00Z");
/// assert_eq!(due - opened, Duration::minutes(240));
/// # Ok::<(), chrono::ParseError>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The first instant that a timer may start at: 1900-01-01.
    pub const MIN: Self = Self(-2_208_988_800_000);
    /// The last instant that a timer may be due at: the end of 2399.
    pub const MAX: Self = Self(13_569_465_599_999);

    pub const fn from_millis(since_1970: i64) -> Self {
        Self(since_1970)
    }

    pub const fn as_millis(self) -> i64 {
        self.0
    }

    pub fn to_utc(self) -> DateTime<Utc> {
        let beyond = if self.0 < 0 { DateTime::<Utc>::MIN_UTC } else { DateTime::<Utc>::MAX_UTC };
        DateTime::from_timestamp_millis(self.0).unwrap_or(beyond)
    }
}

impl<Z: chrono::TimeZone> From<DateTime<Z>> for Timestamp {
    fn from(instant: DateTime<Z>) -> Self {
        Self(instant.timestamp_millis())
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Reads RFC 3339 only. Dates as people type them are `calendar::DateInput`.
impl std::str::FromStr for Timestamp {
    type Err = chrono::ParseError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        DateTime::parse_from_rfc3339(text).map(Self::from)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

/// A signed number of milliseconds. A day is always 24 hours. In JSON it is seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, utoipa::ToSchema)]
#[schema(value_type = f64)]
pub struct Duration(i64);

impl Duration {
    pub const ZERO: Self = Self(0);
    /// The longest duration that a timer accepts: 100 years.
    pub const MAX: Self = Self::days(36_525);

    pub const fn millis(count: i64) -> Self {
        Self(count)
    }

    pub const fn seconds(count: i64) -> Self {
        Self(count.saturating_mul(1000))
    }

    pub const fn minutes(count: i64) -> Self {
        Self(count.saturating_mul(60_000))
    }

    pub const fn hours(count: i64) -> Self {
        Self(count.saturating_mul(3_600_000))
    }

    pub const fn days(count: i64) -> Self {
        Self(count.saturating_mul(86_400_000))
    }

    /// Makes a duration of `seconds`, rounded to the millisecond.
    #[expect(
        clippy::cast_possible_truncation,
        reason = "the cast saturates, as the arithmetic does"
    )]
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * 1000.0).round() as i64)
    }

    pub const fn as_millis(self) -> i64 {
        self.0
    }

    pub fn as_seconds(self) -> f64 {
        self.0 as f64 / 1000.0
    }

    #[must_use]
    pub fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// Converts it for sleeping and timeouts. A negative duration becomes zero.
    pub fn to_std(self) -> std::time::Duration {
        std::time::Duration::from_millis(self.0.max(0).unsigned_abs())
    }
}

impl Serialize for Duration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            self.0.serialize(serializer)
        } else if self.0 % 1000 == 0 {
            (self.0 / 1000).serialize(serializer)
        } else {
            self.as_seconds().serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            f64::deserialize(deserializer).map(Self::from_seconds)
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

// Arithmetic saturates, so that an absurd input fails a range check and never overflows.
macro_rules! saturating {
    ($($trait:ident $method:ident $inner:ident: $left:ident, $right:ident => $out:ident;)*) => {$(
        impl $trait<$right> for $left {
            type Output = $out;

            fn $method(self, other: $right) -> $out {
                $out(self.0.$inner(other.0))
            }
        }
    )*};
}

saturating! {
    Add add saturating_add: Timestamp, Duration => Timestamp;
    Sub sub saturating_sub: Timestamp, Duration => Timestamp;
    Sub sub saturating_sub: Timestamp, Timestamp => Duration;
    Add add saturating_add: Duration, Duration => Duration;
    Sub sub saturating_sub: Duration, Duration => Duration;
}

impl AddAssign for Duration {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Duration {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

/// The wall clock, or one that stands still until it is set. Clones share their time.
///
/// ```
/// use waitdeck::clock::{Clock, Duration};
///
/// let clock = Clock::manual("2027-03-01T10:00:00Z".parse()?);
/// let clone = clock.clone();
/// clock.advance(Duration::days(1));
/// assert_eq!(clone.now().to_string(), "2027-03-02T10:00:00Z");
/// # Ok::<(), chrono::ParseError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Clock(Option<Arc<AtomicI64>>);

impl Clock {
    pub fn system() -> Self {
        Self(None)
    }

    pub fn manual(now: Timestamp) -> Self {
        Self(Some(Arc::new(AtomicI64::new(now.0))))
    }

    pub fn now(&self) -> Timestamp {
        Timestamp(self.micros().div_euclid(1000))
    }

    /// How long to sleep until `instant`, finer than a millisecond so that no wake-up is late.
    pub fn until(&self, instant: Timestamp) -> std::time::Duration {
        let micros = instant.0.saturating_mul(1000).saturating_sub(self.micros());
        std::time::Duration::from_micros(micros.max(0).unsigned_abs())
    }

    /// Moves a manual clock. It does nothing to the wall clock.
    pub fn set(&self, now: Timestamp) {
        if let Some(time) = &self.0 {
            time.store(now.0, Ordering::SeqCst);
        }
    }

    pub fn advance(&self, by: Duration) {
        self.set(self.now() + by);
    }

    fn micros(&self) -> i64 {
        if let Some(time) = &self.0 {
            return time.load(Ordering::SeqCst).saturating_mul(1000);
        }
        let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        i64::try_from(since_1970.as_micros()).unwrap_or(i64::MAX)
    }
}
