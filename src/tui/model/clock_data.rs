//! The latest answers from the store about SLA clocks.

use crate::model::ClockCounts;
use crate::service::RecordClocks;
use crate::tui::effect::ClockDetails;

#[derive(Default)]
pub struct ClockData {
    pub details: Option<Box<ClockDetails>>,
    pub of_record: Option<Box<RecordClocks>>,
    pub counts: Option<ClockCounts>,
    /// Whether the store has any clock, ended ones included.
    pub has_any: bool,
    /// This many clocks were met this month, and this many breached.
    pub month: Option<(u64, u64)>,
}
