//! The stretches of time that the forecast counts in.

use crate::clock::Duration;

/// The sparklines cover the firings of this many minutes.
pub const RECENT_MINUTES: u8 = 60;

/// These are the length and the number of the bars for the next hour, day and week.
pub const CHARTS: [(Duration, usize); 3] =
    [(Duration::minutes(2), 30), (Duration::hours(1), 24), (Duration::hours(6), 28)];
