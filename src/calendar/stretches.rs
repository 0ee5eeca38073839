//! Sets of instants, as sorted intervals.

use serde::Serialize;

use crate::clock::{Duration, Timestamp};

/// The instants from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Interval {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Interval {
    pub fn length(self) -> Duration {
        self.end - self.start
    }

    /// The instants that lie in both, if there are any.
    pub(crate) fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self { start: self.start.max(other.start), end: self.end.min(other.end) };
        (shared.start < shared.end).then_some(shared)
    }
}

/// Sorted intervals that are not empty and do not touch.
#[derive(Clone, Debug, Default)]
pub(super) struct Stretches(Vec<Interval>);

impl FromIterator<Interval> for Stretches {
    fn from_iter<I: IntoIterator<Item = Interval>>(intervals: I) -> Self {
        let mut all: Vec<_> =
            intervals.into_iter().filter(|interval| interval.start < interval.end).collect();
        all.sort_by_key(|interval| interval.start);
        // An interval that touches the one before is merged into it.
        all.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(all)
    }
}

impl Stretches {
    pub fn iter(&self) -> impl Iterator<Item = Interval> {
        self.0.iter().copied()
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn within(&self, bounds: Interval) -> Self {
        Self(self.iter().filter_map(|interval| interval.overlap(bounds)).collect())
    }

    pub fn without(&self, holes: &Self) -> Self {
        let mut kept = Vec::with_capacity(self.0.len());
        for Interval { mut start, end } in self.iter() {
            let first = holes.0.partition_point(|hole| hole.end <= start);
            for hole in holes.0[first..].iter().take_while(|hole| hole.start < end) {
                if start < hole.start {
                    kept.push(Interval { start, end: hole.start });
                }
                start = hole.end;
            }
            if start < end {
                kept.push(Interval { start, end });
            }
        }
        Self(kept)
    }
}
