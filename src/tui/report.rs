//! The report screen's state: its period, its groups and its cursor.

use chrono::{Datelike, Months, NaiveDate, NaiveTime};

use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{ReportFigure, ReportRequest, ReportRow, SlaReport};
use crate::text::Language;
use crate::tr;

/// The cursor moves over these figures, which stand in this order.
pub const FIGURES: [ReportFigure; 5] = [
    ReportFigure::Met,
    ReportFigure::Breached,
    ReportFigure::OpenBreaches,
    ReportFigure::Cancelled,
    ReportFigure::Stuck,
];

const MOST_MONTHS_AGO: u32 = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    MonthsAgo(u32),
    Quarter,
    Year,
    All,
}

impl Period {
    pub const THIS_MONTH: Self = Self::MonthsAgo(0);

    /// Periods stand in one line: the months up to this one, and then the longer periods.
    pub fn previous(self) -> Self {
        match self {
            Self::MonthsAgo(months) => Self::MonthsAgo((months + 1).min(MOST_MONTHS_AGO)),
            Self::Quarter => Self::THIS_MONTH,
            Self::Year => Self::Quarter,
            Self::All => Self::Year,
        }
    }

    pub fn next(self) -> Self {
        match self {
            Self::MonthsAgo(0) => Self::Quarter,
            Self::MonthsAgo(months) => Self::MonthsAgo(months - 1),
            Self::Quarter => Self::Year,
            Self::Year | Self::All => Self::All,
        }
    }

    /// Returns its first day, and the day after its last.
    fn days(self, today: NaiveDate) -> Option<(NaiveDate, NaiveDate)> {
        let (months_ago, length) = match self {
            Self::MonthsAgo(months) => (months, 1),
            Self::Quarter => (today.month0() % 3, 3),
            Self::Year => (today.month0(), 12),
            Self::All => return None,
        };
        let first = today.with_day(1)?.checked_sub_months(Months::new(months_ago))?;
        Some((first, first.checked_add_months(Months::new(length))?))
    }

    pub fn request(self, now: Timestamp, zone: Zone) -> ReportRequest {
        let midnight = |day: NaiveDate| zone.instant(day.and_time(NaiveTime::MIN));
        let (from, to) = self.days(zone.local(now).date()).unzip();
        let (from, to) = (from.map(midnight), to.map(midnight));
        ReportRequest { from, to, zone, ..ReportRequest::default() }
    }

    pub fn name(self, today: NaiveDate, language: Language) -> String {
        let first = self.days(today).map_or(today, |(first, _)| first);
        let month = first.format("%Y-%m");
        let (year, quarter) = (first.year(), first.month0() / 3 + 1);
        match self {
            Self::MonthsAgo(0) => tr!(language, "This month, {month}", "Dieser Monat, {month}"),
            Self::MonthsAgo(1) => tr!(language, "Last month, {month}", "Letzter Monat, {month}"),
            Self::MonthsAgo(_) => month.to_string(),
            Self::Quarter => {
                tr!(
                    language,
                    "This quarter, Q{quarter} {year}",
                    "Dieses Quartal, Q{quarter} {year}"
                )
            }
            Self::Year => tr!(language, "This year, {year}", "Dieses Jahr, {year}"),
            Self::All => tr!(language, "All time", "Gesamte Zeit"),
        }
    }
}

pub struct ReportPage {
    pub period: Period,
    pub by: Vec<String>,
    pub row: usize,
    /// This is an index into `FIGURES`.
    pub figure: usize,
    /// The report can be grouped by these fields.
    pub fields: Vec<String>,
    loaded: Option<(ReportRequest, SlaReport)>,
}

impl ReportPage {
    pub fn new(by: Vec<String>) -> Self {
        Self { period: Period::THIS_MONTH, by, row: 0, figure: 0, fields: Vec::new(), loaded: None }
    }

    pub fn request(&self, now: Timestamp, zone: Zone) -> ReportRequest {
        ReportRequest { by: self.by.clone(), ..self.period.request(now, zone) }
    }

    /// The figures of another period or grouping are never shown under this one's title.
    pub fn report(&self, now: Timestamp, zone: Zone) -> Option<&SlaReport> {
        let (request, report) = self.loaded.as_ref()?;
        (*request == self.request(now, zone)).then_some(report)
    }

    /// The cursor stays with its group, if the new report has it.
    pub fn receive(&mut self, request: ReportRequest, report: SlaReport) {
        let old = self.loaded.as_ref().and_then(|(_, report)| report.rows.get(self.row));
        let is_same =
            |row: &ReportRow| old.is_some_and(|old| old.sla == row.sla && old.by == row.by);
        let last = report.rows.len().saturating_sub(1);
        self.row = report.rows.iter().position(is_same).unwrap_or(self.row.min(last));
        self.loaded = Some((request, report));
    }

    pub fn step_row(&mut self, by: isize) {
        let count = self.loaded.as_ref().map_or(0, |(_, report)| report.rows.len());
        self.row = self.row.saturating_add_signed(by).min(count.saturating_sub(1));
    }

    pub fn step_figure(&mut self, by: isize) {
        self.figure = self.figure.saturating_add_signed(by).min(FIGURES.len() - 1);
    }
}
