//! What a run's future depends on. It is worked out again only when one of these changes.

use crate::Result;
use crate::clock::Timestamp;
use crate::model::{Fields, Hold, RunFuture, RunId, State};
use crate::service::RunInspection;

/// A run, with its future or the reason why that is unknown.
pub type FutureOfRun = (RunId, Result<RunFuture>);

#[derive(Clone, Debug, PartialEq)]
pub struct FutureBasis {
    pub run: RunId,
    revision: i64,
    /// The state and the due time of each live timer.
    timers: Vec<(State, Option<Timestamp>)>,
    /// The record's time and values. Two changes may come at one instant.
    record: Option<(Timestamp, Fields)>,
    config_version: Option<i64>,
    holds: Vec<Hold>,
}

impl FutureBasis {
    pub fn of(details: &RunInspection, config_version: Option<i64>, holds: &[Hold]) -> Self {
        let live = details.timers.iter().filter(|timer| !timer.state.has_ended());
        Self {
            run: details.run.id,
            revision: details.run.revision,
            timers: live.map(|timer| (timer.state, timer.due)).collect(),
            record: details.record.as_ref().map(|record| (record.updated, record.fields.clone())),
            config_version,
            holds: holds.to_vec(),
        }
    }
}
