//! What a change of a record does to its SLA clocks.

use serde::Serialize;

use super::Service;
use crate::Result;
use crate::clock::Timestamp;
use crate::model::{ClockState, DatedChange, Fields, Record, SlaClock};
use crate::store::{ClockCensus, ClockListing};
use crate::text::Text;

/// A record after a change, with what that did to its clocks.
#[derive(Clone, Debug)]
pub struct RecordChange {
    pub record: Record,
    /// The clocks that differ from before.
    pub clocks: Vec<ClockChange>,
    /// Whether the record has any clock, changed or not.
    pub has_clocks: bool,
    /// An engine is still working on the record, so its clocks may yet change.
    pub is_pending: bool,
    /// Why the change has done less than it may seem, and what would help.
    pub notes: Vec<Text>,
}

#[derive(Clone, Debug)]
pub struct ClockChange {
    pub effect: ClockEffect,
    /// The clock afterwards. One that was removed is given as it was.
    pub clock: SlaClock,
    /// It is None for a new clock, and for one that was removed.
    pub before: Option<SlaClock>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ClockEffect {
    Started,
    Paused,
    Resumed,
    Reopened,
    Stopped,
    Cancelled,
    Stuck,
    Mended,
    /// Its state is the same, but its target, schedule or times are not.
    Recounted,
    /// It has ended, and the values by which reports group it have changed.
    Regrouped,
    /// The history no longer has it.
    Removed,
}

impl ClockEffect {
    fn between(before: Option<&SlaClock>, after: &SlaClock) -> Option<Self> {
        if after.fault.is_some() {
            return Some(Self::Stuck);
        }
        let Some(before) = before else { return Some(Self::Started) };
        if before.fault.is_some() {
            return Some(Self::Mended);
        }
        if before.state() == after.state() {
            let is_same = before.figures == after.figures
                && before.present().terms == after.present().terms
                && before.started() == after.started()
                && before.ended() == after.ended();
            if !is_same {
                return Some(Self::Recounted);
            }
            return (before.fields_at_end != after.fields_at_end).then_some(Self::Regrouped);
        }
        Some(match after.state() {
            ClockState::Stopped => Self::Stopped,
            ClockState::Cancelled => Self::Cancelled,
            _ if before.state().has_ended() => Self::Reopened,
            ClockState::Paused => Self::Paused,
            ClockState::Running => Self::Resumed,
        })
    }
}

impl Service {
    /// Sets fields of the record `key`, and compares the record's clocks before and after. A clock
    /// that is stuck afterwards is always listed. `actor` goes with `at`, the time of a late change.
    pub fn set_record_watching_clocks(
        &self,
        key: &str,
        values: &Fields,
        at: Option<Timestamp>,
        actor: Option<String>,
    ) -> Result<RecordChange> {
        let mut earlier = self.read(|view| view.clocks_on(key, true))?;
        let record = match at {
            Some(at) => {
                self.set_record_at(key, &DatedChange { at, values: values.clone(), actor })?
            }
            None => self.set_record(key, values)?,
        };
        let (mut later, listing) =
            self.read(|view| Ok((view.clocks_on(key, true)?, view.clock_listing(key)?)))?;
        later.sort_by_key(|clock| (clock.started(), clock.id));
        let mut clocks = Vec::new();
        for clock in later {
            let index = earlier.iter().position(|it| it.id == clock.id);
            let before = index.map(|index| earlier.remove(index));
            if let Some(effect) = ClockEffect::between(before.as_ref(), &clock) {
                clocks.push(ClockChange { effect, clock, before });
            }
        }
        for clock in earlier {
            clocks.push(ClockChange { effect: ClockEffect::Removed, clock, before: None });
        }
        let has_clocks = !listing.never_had_a_clock();
        let is_pending = listing.is_pending;
        let mut changed =
            RecordChange { record, clocks, has_clocks, is_pending, notes: Vec::new() };
        // The change is made, so a note that cannot be worked out must not fail it.
        changed.notes = self.notes_on_change(&changed, values, at).unwrap_or_default();
        Ok(changed)
    }

    /// Gives the clocks of each of the records in brief, in the order of `keys`.
    pub(crate) fn clock_listings(&self, keys: &[String]) -> Result<Vec<ClockListing>> {
        self.read(|view| keys.iter().map(|key| view.clock_listing(key)).collect())
    }

    pub(crate) fn clock_census(&self) -> Result<ClockCensus> {
        self.read(|view| view.clock_census())
    }

    /// How many of the census's clocks have ended since, and how many are gone.
    pub(crate) fn clocks_ended_and_removed(&self, census: &ClockCensus) -> Result<(u64, u64)> {
        self.read(|view| view.clocks_ended_and_removed(census))
    }
}
