//! SLAs, their clocks, and the report.

use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::IntoResponse;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::Error;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::http::app::{App, Routes};
use crate::http::input::{self, Path, Query};
use crate::http::lists::RowQuery;
use crate::http::paging::{Count, CountQuery};
use crate::http::problem::{Reply, json};
use crate::http::tokens::Caller;
use crate::model::{
    ClockId, ReportQuery, ReportRequest, ReportRow, SlaReport, Subject, ViewedList,
};
use crate::text::Language;
use crate::transfer::{records, report_csv};
use crate::views::{self, ClockDetails, ListedClock, RecordClocksJson, SlaJson};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_slas))
        .routes(routes!(list_clocks))
        .routes(routes!(count_clocks))
        .routes(routes!(get_clock))
        .routes(routes!(list_record_clocks))
        .routes(routes!(get_report))
}

#[derive(Serialize, ToSchema)]
struct SlaList {
    items: Vec<SlaJson>,
}

/// List SLAs with the counts of their live clocks
#[utoipa::path(get, path = "/v1/slas",
    responses((status = 200, body = SlaList, description = "All of them, by name.")))]
async fn list_slas(caller: Caller) -> Reply {
    caller.reply(|service| {
        let catalog = service.catalog();
        let mut items = Vec::new();
        for (name, counts) in service.sla_counts()? {
            let sla = catalog.slas.get(&name).map(AsRef::as_ref);
            items.push(SlaJson::new(name, counts, sla));
        }
        Ok(SlaList { items })
    })
}

#[derive(Serialize, ToSchema)]
struct ClockPage<'a> {
    items: Vec<ListedClock<'a>>,
    /// The `cursor` of the next page; null on the last.
    next: Option<&'a str>,
}

/// List SLA clocks
///
/// The stuck come first, then the live by due time, then the paused, and then the ended from the
/// latest. The keys for `sort` are `due`, `id`, `sla`, `state`, `started`, `used` and `record`.
#[utoipa::path(get, path = "/v1/clocks", params(RowQuery),
    responses((status = 200, body = ClockPage, description = "One page.")))]
async fn list_clocks(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<RowQuery>,
) -> Reply {
    caller.call(|service| {
        let rows = query.read(ViewedList::Slas, &app, |filter, order, page, size| {
            service.list_clocks(filter, order, page, size)
        })?;
        let now = service.now();
        let items = rows.items(|clock, fields| ListedClock::new(clock, now, fields));
        Ok(json(StatusCode::OK, &ClockPage { items, next: rows.next.as_deref() }))
    })
}

/// Count SLA clocks
#[utoipa::path(get, path = "/v1/clocks/count", params(CountQuery),
    responses((status = 200, body = Count, description = "How many match.")))]
async fn count_clocks(caller: Caller, Query(query): Query<CountQuery>) -> Reply {
    caller.reply(|service| {
        Ok(Count { count: service.count_sla_clocks(&query.filter(Subject::Clocks)?)? })
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ClockQuery {
    /// For the times in the explanation's sentences. By default it is the clock's own.
    zone: Option<String>,
}

/// Read an SLA clock with its explanation
#[utoipa::path(get, path = "/v1/clocks/{id}", params(("id" = i64, Path), ClockQuery),
    responses((status = 200, body = ClockDetails, description = "The clock.")))]
async fn get_clock(
    caller: Caller,
    Path(id): Path<ClockId>,
    Query(query): Query<ClockQuery>,
) -> Reply {
    caller.call(|service| {
        let found = service.inspect_sla_clock(id)?;
        let zone = match (&query.zone, &found.clock.present().terms) {
            (Some(name), _) => input::zone(Some(name))?,
            (None, Some(terms)) => terms.setup.zone,
            (None, None) => Zone::GMT,
        };
        Ok(json(StatusCode::OK, &ClockDetails::new(&found, service.now(), zone)))
    })
}

/// List a record's SLA clocks, and say why it has no others
#[utoipa::path(get, path = "/v1/records/{key}/clocks", params(("key" = String, Path)),
    responses((status = 200, body = RecordClocksJson, description = "All of them.")))]
async fn list_record_clocks(caller: Caller, Path(key): Path<String>) -> Reply {
    caller.call(|service| {
        let found = service.record_clocks(&key)?;
        Ok(json(StatusCode::OK, &RecordClocksJson::new(&found, service.now())))
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ReportParameters {
    /// The period's start: a date, or a duration for that long ago. By default it has none.
    #[param(example = "2027-03-01")]
    from: Option<String>,
    /// The period's end, which is not included. By default it has none.
    #[param(example = "2027-04-01")]
    to: Option<String>,
    /// One whole month such as `2027-03`, in place of `from` and `to`.
    month: Option<String>,
    /// Up to eight record fields to group by, with commas between. `month` groups by the month.
    by: Option<String>,
    /// Only the clocks that match are counted.
    filter: Option<String>,
    /// For months, and for dates that have no offset. GMT by default.
    zone: Option<String>,
    /// JSON by default.
    #[param(inline)]
    format: Option<Format>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Json,
    Csv,
}

#[derive(Serialize, ToSchema)]
struct Report {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    zone: &'static str,
    /// A row for each SLA and group.
    items: Vec<ReportRow>,
    /// If it is set, clocks that ended before it may have been pruned, and are missing here.
    pruned_before: Option<Timestamp>,
    /// Sentences about pruning, a field of `by` or `filter` that no clock has, and why there are no rows.
    notes: Vec<String>,
}

/// Report the attainment of each SLA in a period
#[utoipa::path(get, path = "/v1/report", params(ReportParameters),
    responses((status = 200, description = "The report.",
        content((Report = "application/json"), (String = "text/csv")),
        headers(("Waitdeck-Pruned-Before" = String,
            description = "With CSV, it stands for `pruned_before`.")))))]
async fn get_report(caller: Caller, Query(parameters): Query<ReportParameters>) -> Reply {
    caller.call(|service| {
        let query = ReportQuery {
            from: parameters.from.as_deref(),
            to: parameters.to.as_deref(),
            month: parameters.month.as_deref(),
            by: parameters.by.as_deref(),
            filter: parameters.filter.as_deref(),
            zone: input::zone(parameters.zone.as_deref())?,
        };
        let mut request = query.read(service.now())?;
        records::group_by_fields(service, &mut request)?;
        let report = service.report(&request)?;
        if parameters.format == Some(Format::Csv) {
            return csv_reply(&report, &request);
        }
        let mut notes = views::report_notes(&report, &request, Language::English);
        if report.rows.is_empty() {
            let has_slas = !service.catalog().slas.is_empty();
            notes.push(views::report_is_empty(has_slas, &request, Language::English));
        }
        let SlaReport { rows: items, pruned_before, .. } = report;
        let ReportRequest { from, to, zone, .. } = request;
        let report = Report { from, to, zone: zone.name(), items, pruned_before, notes };
        Ok(json(StatusCode::OK, &report))
    })
}

fn csv_reply(report: &SlaReport, request: &ReportRequest) -> Reply {
    let csv = report_csv(report, request, b',').map_err(Error::of_system)?;
    let mut reply = ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], csv).into_response();
    if let Some(before) = report.pruned_before {
        let value = HeaderValue::try_from(before.to_string()).map_err(Error::of_system)?;
        reply.headers_mut().insert("waitdeck-pruned-before", value);
    }
    Ok(reply)
}
