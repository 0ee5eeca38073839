//! The headings, cells and notes of an SLA report.

use serde_json::Value;

use crate::clock::{Duration, Timestamp};
use crate::model::{ReportFigure, ReportRequest, ReportRow, SlaReport, UnknownField, value_text};
use crate::text::{Language, Text, excerpt};
use crate::{text, tr, words};

pub fn report_figure(figure: ReportFigure, language: Language) -> &'static str {
    match figure {
        ReportFigure::Met => language.pick("MET", "EINGEHALTEN"),
        ReportFigure::Breached => language.pick("BREACHED", "VERLETZT"),
        ReportFigure::OpenBreaches => language.pick("OPEN BREACHES", "OFFEN VERLETZT"),
        ReportFigure::Cancelled => language.pick("CANCELLED", "ABGEBROCHEN"),
        ReportFigure::Stuck => language.pick("STUCK", "FESTGEFAHREN"),
    }
}

/// The SLA, each entry of `by`, and then eight figures.
pub fn report_headings(request: &ReportRequest, language: Language) -> Vec<String> {
    let mut headings = vec!["SLA".to_owned()];
    for by in &request.by {
        let name = ReportRequest::field(by).unwrap_or(language.pick("month", "Monat"));
        headings.push(name.to_uppercase());
    }
    let figures = [
        report_figure(ReportFigure::Met, language),
        report_figure(ReportFigure::Breached, language),
        language.pick("ATTAINMENT", "QUOTE"),
        report_figure(ReportFigure::OpenBreaches, language),
        report_figure(ReportFigure::Cancelled, language),
        report_figure(ReportFigure::Stuck, language),
        language.pick("USED MEDIAN / P90", "VERBRAUCHT MEDIAN / P90"),
        language.pick("PAUSED MEDIAN / P90", "ANGEHALTEN MEDIAN / P90"),
    ];
    headings.extend(figures.map(str::to_owned));
    headings
}

/// One cell for each of [`report_headings`].
pub fn report_cells(row: &ReportRow, request: &ReportRequest, language: Language) -> Vec<String> {
    let times = |median: Option<Duration>, p90: Option<Duration>| match median.zip(p90) {
        Some((median, p90)) => {
            format!("{} / {}", words::working_time(median), words::working_time(p90))
        }
        None => "-".to_owned(),
    };
    let mut cells = vec![row.sla.clone()];
    cells.extend(report_group(row, request, language));
    cells.extend([
        row.met.to_string(),
        row.breached.to_string(),
        attainment(row.met, row.breached, language).unwrap_or_else(|| "-".to_owned()),
        row.open_breaches.to_string(),
        row.cancelled.to_string(),
        row.stuck.to_string(),
        times(row.used_median, row.used_p90),
        times(row.paused_median, row.paused_p90),
    ]);
    cells
}

/// The row's value for each entry of `by`, in that order.
pub fn report_group(row: &ReportRow, request: &ReportRequest, language: Language) -> Vec<String> {
    let cell = |by: &String| match row.by.get(by) {
        None | Some(Value::Null) => tr!(language, "(empty)", "(leer)"),
        Some(value) => value_text(value),
    };
    request.by.iter().map(cell).collect()
}

/// Such as `96.4%`. Only none breached gives `100%`, and only none met gives `0%`.
pub fn attainment(met: u64, breached: u64, language: Language) -> Option<String> {
    let stopped = met + breached;
    match (met, breached) {
        (0, 0) => None,
        (_, 0) => Some("100%".to_owned()),
        (0, _) => Some("0%".to_owned()),
        _ => {
            let tenths = ((met * 1000 + stopped / 2) / stopped).clamp(1, 999);
            Some(tr!(language, "{}.{}%", "{},{}%", tenths / 10, tenths % 10))
        }
    }
}

/// Names the period and the zone in one sentence.
pub fn report_period(request: &ReportRequest, language: Language) -> String {
    let instant = |at: Timestamp| words::instant(at, request.zone, language);
    let period = match (request.from.map(instant), request.to.map(instant)) {
        (Some(from), Some(to)) => tr!(
            language,
            "From {from} up to, and not including, {to}",
            "Von {from} bis ausschließlich {to}"
        ),
        (Some(from), None) => tr!(language, "From {from} until now", "Von {from} bis jetzt"),
        (None, Some(to)) => tr!(language, "All time before {to}", "Alles vor {to}"),
        (None, None) => tr!(language, "All time until now", "Alles bis jetzt"),
    };
    tr!(language, "{period}, in the zone {}.", "{period}, in der Zeitzone {}.", request.zone)
}

/// What a reader must know to trust the figures: that pruning has cut into the period, and that a
/// field is unknown or empty throughout.
pub fn report_notes(
    report: &SlaReport,
    request: &ReportRequest,
    language: Language,
) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(before) = report.pruned_before {
        let before = words::instant(before, request.zone, language);
        notes.push(tr!(
            language,
            "Pruning has cut into this period: clocks that ended before {before} may be missing from the figures.",
            "In diesem Zeitraum wurde aufgeräumt: Uhren, die vor {before} endeten, können in den Zahlen fehlen."
        ));
    }
    notes.extend(report.unknown_fields.iter().map(|it| unknown_field(it).get(language).to_owned()));
    for by in &request.by {
        let path = ReportRequest::field(by);
        if report.unknown_fields.iter().any(|unknown| Some(unknown.path.as_str()) == path) {
            continue;
        }
        let lacks_it = |row: &ReportRow| row.by.get(by).is_none_or(Value::is_null);
        if !report.rows.is_empty() && report.rows.iter().all(lacks_it) {
            notes.push(tr!(
                language,
                "No counted clock has a value in the field \"{}\".",
                "Keine gezählte Uhr hat einen Wert im Feld „{}“.",
                excerpt(by)
            ));
        }
    }
    notes
}

pub fn unknown_field(field: &UnknownField) -> Text {
    let path = excerpt(&field.path);
    let missing = text!("No clock has the field \"{path}\".", "Keine Uhr hat das Feld „{path}“.");
    missing.then(&match field.similar.as_deref().map(excerpt) {
        Some(similar) => text!("Did you mean \"{similar}\"?", "Meinten Sie „{similar}“?"),
        None => text!("Check its spelling and letter case.", "Prüfen Sie die Schreibweise."),
    })
}

/// Says why a report has no rows.
pub fn report_is_empty(has_slas: bool, request: &ReportRequest, language: Language) -> String {
    if !has_slas {
        return no_slas(language).to_owned();
    }
    if request.filter.is_empty() {
        tr!(
            language,
            "No clock ended in this period, and none is an open breach or stuck.",
            "In diesem Zeitraum endete keine Uhr, und keine ist offen verletzt oder festgefahren."
        )
    } else {
        tr!(
            language,
            "No clock that matches the filter ended in this period, or is an open breach or stuck.",
            "Keine Uhr, die zum Filter passt, endete in diesem Zeitraum oder ist offen verletzt oder festgefahren."
        )
    }
}

pub fn no_slas(language: Language) -> &'static str {
    language.pick(
        "The config has no SLA. Add one as [slas.NAME], and records get their clocks.",
        "Die Konfiguration enthält kein SLA. Mit [slas.NAME] erhalten Datensätze ihre Uhren.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attainment_is_never_rounded_to_all_or_nothing() {
        let shown = [(99_999, 1), (1, 99_999), (2, 1), (5, 0), (0, 5)]
            .map(|(met, breached)| attainment(met, breached, Language::English).unwrap());
        assert_eq!(shown, ["99.9%", "0.1%", "66.7%", "100%", "0%"]);
        assert_eq!(attainment(1, 1, Language::German).unwrap(), "50,0%");
        assert_eq!(attainment(0, 0, Language::English), None);
    }
}
