//! Adds clocks up to the rows of a report.

use std::collections::HashMap;

use chrono::{Datelike, Months, NaiveTime};
use serde_json::Value;

use crate::clock::{Duration, Timestamp};
use crate::model::{CountedClock, ReportFigure, ReportRequest, ReportRow, value_text};
use crate::text::fold_case;

pub struct ReportBuilder<'a> {
    request: &'a ReportRequest,
    /// By the SLA and each value in lower case, as a filter would match them.
    groups: HashMap<Vec<String>, Group>,
}

struct Group {
    row: ReportRow,
    used: Vec<Duration>,
    paused: Vec<Duration>,
}

impl<'a> ReportBuilder<'a> {
    pub fn new(request: &'a ReportRequest) -> Self {
        Self { request, groups: HashMap::new() }
    }

    pub fn add(&mut self, clock: CountedClock) {
        let request = self.request;
        let mut fields = clock.values.into_iter();
        let mut values = Vec::with_capacity(request.by.len());
        for by in &request.by {
            values.push(match ReportRequest::field(by) {
                Some(_) => fields.next().filter(|value| value != "").unwrap_or_default(),
                None => month_name(request, clock.at).into(),
            });
        }
        let names = values.iter().map(|value| fold_case(&value_text(value)));
        let key = std::iter::once(fold_case(&clock.sla)).chain(names).collect();
        let group = self
            .groups
            .entry(key)
            .or_insert_with(|| Group::new(request, clock.sla, values, clock.at));
        let row = &mut group.row;
        match clock.figure {
            ReportFigure::Met => row.met += 1,
            ReportFigure::Breached => row.breached += 1,
            ReportFigure::OpenBreaches => row.open_breaches += 1,
            ReportFigure::Cancelled => row.cancelled += 1,
            ReportFigure::Stuck => row.stuck += 1,
        }
        if matches!(clock.figure, ReportFigure::Met | ReportFigure::Breached) {
            group.used.push(clock.used);
            group.paused.push(clock.paused);
        }
    }

    pub fn finish(self) -> Vec<ReportRow> {
        let mut groups: Vec<_> = self.groups.into_iter().collect();
        groups.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        groups.into_iter().map(|(_, group)| group.into_row()).collect()
    }
}

impl Group {
    /// `at` is a time in the group's month.
    fn new(request: &ReportRequest, sla: String, values: Vec<Value>, at: Timestamp) -> Self {
        let is_by_month = request.by.iter().any(|by| ReportRequest::field(by).is_none());
        let row = ReportRow {
            sla,
            by: request.by.iter().cloned().zip(values).collect(),
            period: (request.from, request.to),
            month: is_by_month.then(|| month_around(request, at)),
            ..ReportRow::default()
        };
        Self { row, used: Vec::new(), paused: Vec::new() }
    }

    fn into_row(mut self) -> ReportRow {
        self.used.sort_unstable();
        self.paused.sort_unstable();
        let stopped = self.row.met + self.row.breached;
        ReportRow {
            attainment: (stopped > 0).then(|| self.row.met as f64 / stopped as f64),
            used_median: median(&self.used),
            used_p90: ninetieth_percentile(&self.used),
            paused_median: median(&self.paused),
            paused_p90: ninetieth_percentile(&self.paused),
            ..self.row
        }
    }
}

fn month_name(request: &ReportRequest, at: Timestamp) -> String {
    let date = request.zone.local(at).date();
    format!("{:04}-{:02}", date.year(), date.month())
}

fn month_around(request: &ReportRequest, at: Timestamp) -> (Timestamp, Timestamp) {
    let date = request.zone.local(at).date();
    let first = date.with_day(1).unwrap_or(date);
    let midnight = |date: chrono::NaiveDate| request.zone.instant(date.and_time(NaiveTime::MIN));
    (midnight(first), midnight(first + Months::new(1)))
}

/// Of an even number, it is halfway between the two in the middle.
fn median(sorted: &[Duration]) -> Option<Duration> {
    let upper = sorted.get(sorted.len() / 2)?;
    let lower = sorted[(sorted.len() - 1) / 2];
    Some(Duration::millis(lower.as_millis().midpoint(upper.as_millis())))
}

/// The least time that nine clocks in ten did not exceed.
fn ninetieth_percentile(sorted: &[Duration]) -> Option<Duration> {
    let rank = (sorted.len() * 9).div_ceil(10);
    sorted.get(rank.checked_sub(1)?).copied()
}
