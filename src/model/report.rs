//! SLA attainment over a period.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::{Filter, value_text};
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};

/// What to report on. Build it with `..ReportRequest::default()`, since it gains fields.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportRequest {
    /// The period runs from this instant, or else from the beginning.
    pub from: Option<Timestamp>,
    /// The period runs up to this instant and does not include it.
    pub to: Option<Timestamp>,
    /// Paths of record fields, and [`ReportRequest::MONTH`]. A field of that name is `.month`.
    pub by: Vec<String>,
    /// Only the clocks that match it are counted.
    pub filter: Filter,
    /// The zone whose calendar the months follow.
    pub zone: Zone,
}

impl Default for ReportRequest {
    fn default() -> Self {
        Self { from: None, to: None, by: Vec::new(), filter: Filter::default(), zone: Zone::GMT }
    }
}

impl ReportRequest {
    /// Groups by the month in which a clock ended, or in which an open one was breached.
    pub const MONTH: &str = "month";

    /// The path of the record field that an entry of `by` names. The month is none.
    pub fn field(by: &str) -> Option<&str> {
        if by.eq_ignore_ascii_case(Self::MONTH) { None } else { Some(by.trim_start_matches('.')) }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SlaReport {
    /// One for each SLA and group, in the order of their names.
    pub rows: Vec<ReportRow>,
    /// It is set if clocks that ended in the period before this instant may have been pruned.
    pub pruned_before: Option<Timestamp>,
    /// The fields that the request groups or filters by, and that no clock has.
    pub unknown_fields: Vec<UnknownField>,
}

/// A record field that was asked for, and that no clock has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownField {
    pub path: String,
    /// The field that was most likely meant.
    pub similar: Option<String>,
}

/// The clocks of one SLA whose records had the same values when they ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, ToSchema)]
pub struct ReportRow {
    pub sla: String,
    /// The value of each field that the report is grouped by. It is null where the field is empty.
    #[schema(value_type = Object)]
    pub by: BTreeMap<String, Value>,
    /// Clocks that stopped in the period, in time.
    pub met: u64,
    /// Clocks that stopped in the period, too late.
    pub breached: u64,
    /// `met / (met + breached)`, from 0 to 1. It is null if no clock stopped.
    pub attainment: Option<f64>,
    /// Clocks that were breached before the period's end, and have still not ended.
    pub open_breaches: u64,
    pub cancelled: u64,
    /// Clocks that are in no other figure until they are mended.
    pub stuck: u64,
    /// Seconds of working time, over the clocks that stopped.
    pub used_median: Option<Duration>,
    pub used_p90: Option<Duration>,
    pub paused_median: Option<Duration>,
    pub paused_p90: Option<Duration>,
    /// The request's period.
    #[serde(skip)]
    pub(crate) period: (Option<Timestamp>, Option<Timestamp>),
    /// The beginning and the end of its month, if the report is by month.
    #[serde(skip)]
    pub(crate) month: Option<(Timestamp, Timestamp)>,
}

/// One count of a report's row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReportFigure {
    Met,
    Breached,
    OpenBreaches,
    Cancelled,
    Stuck,
}

impl ReportRow {
    pub fn count(&self, figure: ReportFigure) -> u64 {
        match figure {
            ReportFigure::Met => self.met,
            ReportFigure::Breached => self.breached,
            ReportFigure::OpenBreaches => self.open_breaches,
            ReportFigure::Cancelled => self.cancelled,
            ReportFigure::Stuck => self.stuck,
        }
    }

    /// Writes the filter that finds the clocks behind one figure, apart from the request's own.
    pub fn filter_for(&self, figure: ReportFigure) -> String {
        let mut terms = vec![format!("sla:{}", Filter::quote(&self.sla))];
        for (by, value) in &self.by {
            if let Some(path) = ReportRequest::field(by) {
                terms.push(format!(
                    ".{}:{}",
                    Filter::quote(path),
                    Filter::quote(&value_text(value))
                ));
            }
        }
        let (test, key) = match figure {
            ReportFigure::Met => ("is:met", "ended"),
            ReportFigure::Breached => ("state:stopped is:breached", "ended"),
            ReportFigure::Cancelled => ("state:cancelled", "ended"),
            ReportFigure::OpenBreaches => ("is:live is:breached", "due"),
            ReportFigure::Stuck => ("is:stuck", "started"),
        };
        terms.push(test.to_owned());
        let (period_start, period_end) = self.period;
        let (month_start, month_end) = self.month.unzip();
        // What is open or stuck counts even if it began before the period.
        let from = if key == "ended" { period_start.max(month_start) } else { month_start };
        let to = period_end.into_iter().chain(month_end).min();
        terms.extend(from.map(|from| format!("{key}:>{from}")));
        terms.extend(to.map(|to| format!("{key}:<{to}")));
        terms.join(" ")
    }
}

/// As much of a clock as a report needs.
#[derive(Debug)]
pub struct CountedClock {
    pub sla: String,
    pub figure: ReportFigure,
    /// The time that decides its month.
    pub at: Timestamp,
    pub used: Duration,
    pub paused: Duration,
    /// One for each record field that the report is grouped by.
    pub values: Vec<Value>,
}
