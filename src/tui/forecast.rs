//! The stretches of time that the forecast counts in.

use crate::clock::{Duration, Timestamp};

/// The sparklines cover the firings of this many minutes.
pub const RECENT_MINUTES: u8 = 60;

/// These are the length and the number of the bars for the next hour, day and week.
pub const CHARTS: [(Duration, usize); 3] =
    [(Duration::minutes(2), 30), (Duration::hours(1), 24), (Duration::hours(6), 28)];

#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub from: Timestamp,
    pub each: Duration,
    pub counts: Vec<u64>,
}

impl Chart {
    /// Returns when the bar's stretch of time starts and ends.
    pub fn bar(&self, index: usize) -> (Timestamp, Timestamp) {
        let index = i64::try_from(index).unwrap_or_default();
        let start = self.from + Duration::millis(self.each.as_millis() * index);
        (start, start + self.each)
    }
}
