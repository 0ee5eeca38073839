//! How many timers fire in the time ahead.

use std::collections::HashMap;
use std::sync::Arc;

use super::Service;
use super::overview::stretches;
use crate::Result;
use crate::clock::{Duration, Timestamp};
use crate::model::Timer;

impl Service {
    /// Counts the firings that are due in each of `count` stretches of length `each`, starting at
    /// `from`. They are those of the waiting timers, and the later occurrences of series.
    pub fn forecast(&self, from: Timestamp, each: Duration, count: usize) -> Result<Vec<u64>> {
        let bars: Vec<_> = stretches(from, each, count).collect();
        let Some(&(_, end)) = bars.last() else { return Ok(Vec::new()) };
        let now = self.now();
        self.read(|view| {
            let counts = bars.iter().map(|(from, to)| view.count_due(*from, *to, usize::MAX));
            let mut counts = counts.collect::<Result<Vec<_>>>()?;
            // Series with the same rule and place share their occurrences.
            let mut alike: HashMap<_, (Timer, u64)> = HashMap::new();
            view.each_series_due(end, |timer| {
                let Some(series) = timer.spec.series().cloned() else { return };
                let left = series.left_after(&timer.details.series);
                let own = timer.calculation.map(|calculation| calculation.due);
                let key = (series, Arc::as_ptr(&timer.setup), own, timer.due, left);
                alike.entry(key).or_insert((timer, 0)).1 += 1;
            })?;
            for (timer, how_many) in alike.values() {
                for (count, later) in counts.iter_mut().zip(later_firings(timer, &bars, now)) {
                    *count += later * how_many;
                }
            }
            Ok(counts)
        })
    }
}

/// Counts the occurrences after the timer's own in each bar. Those that have passed are left out.
fn later_firings(timer: &Timer, bars: &[(Timestamp, Timestamp)], now: Timestamp) -> Vec<u64> {
    let (Some(series), Some(own), Some(due)) = (timer.spec.series(), timer.calculation, timer.due)
    else {
        return Vec::new();
    };
    let occurrences =
        series.occurrences(&timer.setup.calendar, timer.setup.zone, timer.details.series.served);
    let mut left = series.left_after(&timer.details.series);
    let mut after = own.due;
    let mut next = Some(after);
    let mut count_up_to = |end: Timestamp| {
        // Most bars hold no occurrence, and need no search.
        if next.is_none_or(|next| next > end) {
            return 0;
        }
        let (count, last) = occurrences.count(after, end, left);
        left -= count;
        after = last;
        next = occurrences.next(last).ok().flatten();
        count
    };
    let moment = Duration::millis(1);
    count_up_to(bars[0].0.max(now.max(due) + moment) - moment);
    bars.iter().map(|(_, end)| count_up_to(*end - moment)).collect()
}
