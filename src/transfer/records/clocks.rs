//! Counts what an import has done to the SLA clocks of its records.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::Result;
use crate::model::ClockId;
use crate::service::{ClockCensus, Service};
use crate::text::Text;

const KEYS_AT_ONCE: usize = 1000;

/// The SLA clocks of the file's records.
#[derive(Debug, Default, Serialize, ToSchema)]
#[schema(as = RecordImportClocks)]
pub struct ClockSummary {
    /// New clocks, those that are stuck or have ended already included.
    pub started: u64,
    /// The same for each SLA of the config.
    pub started_by_sla: BTreeMap<String, u64>,
    /// The store's earlier clocks that ended during the import. A dry run counts none.
    pub ended: u64,
    /// The same for those that were removed, because their history no longer has them.
    pub removed: u64,
    pub stuck: u64,
    /// Records that have never had a clock of any SLA.
    pub records_without_clock: u64,
    /// Records that are in no other count: an engine is still working on them, or a dry run has
    /// not tried them.
    pub records_unknown: u64,
    pub first_stuck: Option<ClockExample>,
    pub first_without_clock: Option<ClockExample>,
}

/// A record, with why its clock is stuck or does not start.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RecordImportClockExample)]
pub struct ClockExample {
    pub key: String,
    pub causes: Vec<ClockCause>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = RecordImportClockCause)]
pub struct ClockCause {
    pub sla: String,
    #[serde(serialize_with = "as_english")]
    #[schema(value_type = String)]
    pub why: Text,
}

fn as_english<S: serde::Serializer>(text: &Text, to: S) -> std::result::Result<S::Ok, S::Error> {
    text.en.serialize(to)
}

/// Adds the records of one store to a summary, some at a time.
pub(super) struct ClockTally<'a> {
    service: &'a Service,
    before: ClockCensus,
    keys: Vec<String>,
    /// A failure waits for `finish`, since the import must go on.
    summary: Result<ClockSummary>,
}

impl<'a> ClockTally<'a> {
    /// Call it before the import changes a record.
    pub fn begin(service: &'a Service, mut summary: ClockSummary) -> Result<Self> {
        for name in service.catalog().slas.names() {
            summary.started_by_sla.entry(name.to_owned()).or_default();
        }
        let before = service.clock_census()?;
        Ok(Self { service, before, keys: Vec::new(), summary: Ok(summary) })
    }

    /// Counts a record that the import is done with.
    pub fn add(&mut self, key: &str) {
        self.keys.push(key.to_owned());
        if self.keys.len() >= KEYS_AT_ONCE {
            self.count_or_fail();
        }
    }

    pub fn add_unknown(&mut self) {
        if let Ok(summary) = &mut self.summary {
            summary.records_unknown += 1;
        }
    }

    pub fn finish(mut self) -> Result<ClockSummary> {
        self.count_or_fail();
        let (ended, removed) = self.service.clocks_ended_and_removed(&self.before)?;
        Ok(ClockSummary { ended, removed, ..self.summary? })
    }

    fn count_or_fail(&mut self) {
        let keys = std::mem::take(&mut self.keys);
        if let Err(error) = self.count(&keys) {
            self.summary = Err(error);
        }
    }

    fn count(&mut self, keys: &[String]) -> Result<()> {
        let Ok(summary) = &mut self.summary else { return Ok(()) };
        for (key, listing) in keys.iter().zip(self.service.clock_listings(keys)?) {
            if listing.is_pending {
                summary.records_unknown += 1;
                continue;
            }
            if listing.never_had_a_clock() {
                summary.records_without_clock += 1;
                if summary.first_without_clock.is_none() {
                    summary.first_without_clock = why_none(self.service, key);
                }
            }
            for clock in listing.clocks {
                if clock.id > self.before.highest_id {
                    summary.started += 1;
                    *summary.started_by_sla.entry(clock.sla).or_default() += 1;
                }
                summary.stuck += u64::from(clock.is_stuck);
                if clock.is_stuck && summary.first_stuck.is_none() {
                    summary.first_stuck = why_stuck(self.service, clock.id);
                }
            }
        }
        Ok(())
    }
}

/// An example that cannot be read, perhaps because it was just deleted, is left to the next record.
fn why_none(service: &Service, key: &str) -> Option<ClockExample> {
    let idle = service.record_clocks(key).ok()?.idle;
    let causes = idle.into_iter().map(|(sla, why)| ClockCause { sla, why });
    Some(ClockExample { key: key.to_owned(), causes: causes.collect() })
}

fn why_stuck(service: &Service, id: ClockId) -> Option<ClockExample> {
    let clock = service.sla_clock(id).ok()?;
    let cause = ClockCause { sla: clock.sla, why: clock.fault?.message };
    Some(ClockExample { key: clock.record, causes: vec![cause] })
}
