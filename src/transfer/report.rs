//! An SLA report as CSV, with the keys of its JSON as columns.

use std::io;

use serde_json::Value;

use super::cells::as_inert;
use crate::model::{ReportRequest, SlaReport};

const FIGURES: [&str; 10] = [
    "met",
    "breached",
    "attainment",
    "open_breaches",
    "cancelled",
    "stuck",
    "used_median",
    "used_p90",
    "paused_median",
    "paused_p90",
];

/// Writes the SLA, a column for each field that the report is grouped by, and the figures.
pub fn report_csv(
    report: &SlaReport,
    request: &ReportRequest,
    delimiter: u8,
) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    let mut headings = vec!["sla".to_owned()];
    headings.extend(request.by.iter().map(|by| heading(by)));
    headings.extend(FIGURES.map(str::to_owned));
    writer.write_record(headings)?;
    let cell = |value: &Value| cell(value, delimiter);
    for row in &report.rows {
        let row = serde_json::to_value(row)?;
        let mut cells = vec![cell(&row["sla"])];
        cells.extend(request.by.iter().map(|by| cell(&row["by"][by])));
        cells.extend(FIGURES.map(|figure| cell(&row[figure])));
        writer.write_record(cells)?;
    }
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

/// A field that is named like another column gets a prefix, so that no heading occurs twice.
fn heading(by: &str) -> String {
    if by == "sla" || FIGURES.contains(&by) { format!("by.{by}") } else { as_inert(by).into() }
}

/// A spreadsheet that expects semicolons has decimal commas, and would misread `0.875`.
fn cell(value: &Value, delimiter: u8) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => as_inert(text).into(),
        Value::Number(number) if delimiter == b';' => number.to_string().replace('.', ","),
        other => other.to_string(),
    }
}
