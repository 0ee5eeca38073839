//! Reads SLA clocks for the console. Calls block.

use super::ClockDetails;
use crate::Result;
use crate::model::{ClockCounts, ClockId, Filter, FilterKey, Page, ReportRequest, Test};
use crate::service::Service;

/// A timeline has room for fewer clocks than this.
const MOST_OF_RECORD: usize = 100;

pub fn details(service: &Service, id: ClockId) -> Result<ClockDetails> {
    let found = service.inspect_sla_clock(id)?;
    let key = &found.clock.record;
    let filter = Filter::of(Test::Name(FilterKey::Record, vec![key.clone()]));
    let mut of_record = service.sla_clocks(&filter, &Page::First, MOST_OF_RECORD)?;
    of_record.retain(|other| other.record == *key && other.id != id);
    of_record.push(found.clock.clone());
    of_record.sort_by_key(|clock| (clock.started(), clock.id));
    Ok(ClockDetails { found, of_record })
}

/// Adds up the counts of all SLAs.
pub fn counts(service: &Service) -> Result<ClockCounts> {
    let mut all = ClockCounts::default();
    for (_, counts) in service.sla_counts()? {
        all.running += counts.running;
        all.at_risk += counts.at_risk;
        all.breached += counts.breached;
        all.paused += counts.paused;
        all.stuck += counts.stuck;
    }
    Ok(all)
}

/// Counts the clocks of all SLAs that were met in the period, and those that were breached.
pub fn attainment(service: &Service, request: &ReportRequest) -> Result<(u64, u64)> {
    let rows = service.report(request)?.rows;
    Ok((rows.iter().map(|row| row.met).sum(), rows.iter().map(|row| row.breached).sum()))
}
