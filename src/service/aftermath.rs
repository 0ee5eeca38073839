//! What has followed at once from mending some runs.

use std::collections::{BTreeMap, HashSet};

use super::Service;
use crate::Result;
use crate::model::{DeliveryId, Page, RunId, RunState};
use crate::store::View;

/// The deliveries that are read at a time.
const BATCH: usize = 1000;

/// What has become of the runs of a migration, skip or goto by the time that it reports.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Aftermath {
    pub finished: Vec<RunId>,
    pub cancelled: Vec<RunId>,
    /// How many deliveries they have queued, by action.
    pub sent: BTreeMap<String, usize>,
}

impl Service {
    /// `last_delivery` is the one before the operation.
    pub(super) fn aftermath(&self, runs: &[RunId], last_delivery: DeliveryId) -> Result<Aftermath> {
        self.read(|view| {
            let mut aftermath = Aftermath::default();
            for &id in runs {
                match view.find_run(id)?.map(|run| run.state) {
                    Some(RunState::Finished) => aftermath.finished.push(id),
                    Some(RunState::Cancelled) => aftermath.cancelled.push(id),
                    Some(RunState::Running) | None => {}
                }
            }
            let runs: HashSet<_> = runs.iter().collect();
            let mut after = last_delivery;
            loop {
                let deliveries = view.deliveries(None, &Page::After(after), BATCH)?;
                let Some(last) = deliveries.last() else { return Ok(aftermath) };
                after = last.id;
                for delivery in deliveries {
                    if delivery.run.is_some_and(|run| runs.contains(&run)) {
                        *aftermath.sent.entry(delivery.action).or_default() += 1;
                    }
                }
            }
        })
    }
}

pub fn last_delivery(view: &View) -> Result<DeliveryId> {
    Ok(view.deliveries(None, &Page::Last, 1)?.pop().map_or(0, |delivery| delivery.id))
}
