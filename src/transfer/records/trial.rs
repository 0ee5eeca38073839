//! Finds out for a dry run which clocks would start, by importing a sample into a store in memory.
//!
//! Only records that have no clock yet are tried, since the clocks of others rest on their past.

use std::collections::HashSet;

use super::clocks::{ClockSummary, ClockTally};
use crate::Result;
use crate::model::Fields;
use crate::service::{RecordImport, RecordImportOptions, RecordOutcome, RecordRow, Service};

const MOST_RECORDS: usize = 1000;
/// A trial whose rows are larger than this in all is given up.
const MOST_BYTES: usize = 64 << 20;

pub(super) struct Trial<'a> {
    store: &'a Service,
    scratch: Service,
    import: RecordImport,
    is_history: bool,
    keys: HashSet<String>,
    bytes: usize,
}

impl<'a> Trial<'a> {
    pub fn begin(store: &'a Service, is_history: bool) -> Result<Self> {
        let scratch = store.empty_copy()?;
        let options = RecordImportOptions {
            is_history,
            skips_past_alerts: true,
            ..RecordImportOptions::default()
        };
        let import = scratch.import_records(options)?;
        Ok(Self { store, scratch, import, is_history, keys: HashSet::new(), bytes: 0 })
    }

    /// Takes a row that the dry run has accepted, if its record is in the sample.
    pub fn offer(&mut self, row: &RecordRow) -> Result<()> {
        if self.is_given_up() || !(self.keys.contains(&row.key) || self.admit(&row.key)?) {
            return Ok(());
        }
        self.bytes += row.values.rough_size();
        self.import.push(row)
    }

    /// Whether the trial speaks for this record.
    pub fn has(&self, key: &str) -> bool {
        !self.is_given_up() && self.keys.contains(key)
    }

    /// Imports the sample, and adds its clocks to `summary`.
    pub fn finish(self, summary: ClockSummary) -> Result<ClockSummary> {
        if self.is_given_up() {
            return Ok(summary);
        }
        let mut tally = ClockTally::begin(&self.scratch, summary)?;
        self.import.commit(|key, outcome| {
            if !matches!(outcome, RecordOutcome::Refused(_)) {
                tally.add(key);
            }
        })?;
        // What ends among a sample says nothing of the store.
        Ok(ClockSummary { ended: 0, removed: 0, ..tally.finish()? })
    }

    fn is_given_up(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    fn admit(&mut self, key: &str) -> Result<bool> {
        if self.keys.len() >= MOST_RECORDS {
            return Ok(false);
        }
        let listings = self.store.clock_listings(&[key.to_owned()])?;
        if !listings.iter().all(|listing| listing.never_had_a_clock() && !listing.is_pending) {
            return Ok(false);
        }
        let stored = self.store.record(key).ok();
        // A history's rows would have to be merged with the record's own past.
        if self.is_history && stored.is_some() {
            return Ok(false);
        }
        // The fields that the file has no column for stay.
        let fields: Fields = stored.map(|record| record.fields).unwrap_or_default();
        if !fields.is_empty() {
            self.bytes += fields.rough_size();
            if self.scratch.set_record(key, &fields).is_err() {
                return Ok(false);
            }
        }
        self.keys.insert(key.to_owned());
        Ok(true)
    }
}
