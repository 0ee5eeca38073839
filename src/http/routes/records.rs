//! Reading, changing and deleting records.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::http::app::Routes;
use crate::http::input::{self, Body, Path, Query};
use crate::http::paging::{list_page, list_query, read_page, read_page_by_id};
use crate::http::problem::{Problem, Reply, json};
use crate::http::tokens::Caller;
use crate::model::{DatedChange, Fields, Page, Record, Version};
use crate::service::Write;

pub fn routes() -> Routes {
    // The route of the import would otherwise hide a record whose key is `import`.
    let key = || Path("import".to_owned());
    let record_named_import = get(move |caller| get_record(caller, key()))
        .patch(move |caller, query, body| set_record(caller, key(), query, body))
        .delete(move |caller, body| delete_record(caller, key(), body));
    Routes::new()
        .merge(super::record_import::routes())
        .route("/v1/records/import", record_named_import)
        .routes(routes!(list_records))
        .routes(routes!(get_record, set_record, delete_record))
        .routes(routes!(list_versions))
}

list_query!(RecordQuery {
    /// Text to search for.
    containing: String,
});
list_page!(RecordPage of Record);

/// List records, by key
#[utoipa::path(get, path = "/v1/records", params(RecordQuery),
    responses((status = 200, body = RecordPage, description = "One page.")))]
async fn list_records(caller: Caller, Query(query): Query<RecordQuery>) -> Reply {
    let containing = query.containing.unwrap_or_default();
    caller.reply(|service| {
        let read = |size| service.records(&containing, query.cursor.as_deref(), size);
        read_page(query.limit, read, |record| record.key.clone()).map(RecordPage::from)
    })
}

/// Read a record
#[utoipa::path(get, path = "/v1/records/{key}", params(("key" = String, Path)),
    responses((status = 200, body = Record, description = "The record.")))]
async fn get_record(caller: Caller, Path(key): Path<String>) -> Reply {
    caller.reply(|service| Ok(service.record(&key)?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ChangeQuery {
    /// When the change happened, if that was earlier. It takes that place in the history.
    at: Option<String>,
    /// For an `at` without an offset. GMT by default.
    zone: Option<String>,
    /// Who made the change at that time. By default it is the token's name.
    actor: Option<String>,
}

impl ChangeQuery {
    fn into_write(self, key: String, values: Fields) -> Reply<Write> {
        let Some(at) = &self.at else {
            if self.zone.is_some() || self.actor.is_some_and(|name| !name.trim().is_empty()) {
                return Err(Problem::invalid("at", "\"zone\" and \"actor\" need \"at\"."));
            }
            return Ok(Write::Record(key, values));
        };
        let at = input::date("at", at, input::zone(self.zone.as_deref())?)?;
        Ok(Write::DatedRecord(key, DatedChange { at, values, actor: self.actor }))
    }
}

/// Create or change a record
///
/// Keys may be dotted paths, objects merge, and null removes a field. Timers that follow a
/// changed field move, and the conditions of the record's runs and SLAs are checked.
#[utoipa::path(patch, path = "/v1/records/{key}", params(("key" = String, Path), ChangeQuery),
    request_body(content = Option<Fields>, example = json!({"state": "on hold"})),
    responses((status = 200, body = Record, description = "The record afterwards.")))]
async fn set_record(
    caller: Caller,
    Path(key): Path<String>,
    Query(query): Query<ChangeQuery>,
    Body(changes): Body<Fields>,
) -> Reply {
    let record = caller.write(query.into_write(key, changes)?).await?.into_record()?;
    Ok(json(StatusCode::OK, &record))
}

list_query!(HistoryQuery {});
list_page!(VersionPage of Version);

/// List a record's versions, newest first
#[utoipa::path(get, path = "/v1/records/{key}/history",
    params(("key" = String, Path), HistoryQuery),
    responses((status = 200, body = VersionPage, description = "One page.")))]
async fn list_versions(
    caller: Caller,
    Path(key): Path<String>,
    Query(query): Query<HistoryQuery>,
) -> Reply {
    caller.reply(|service| {
        let read =
            |page: &Page<i64>, size| service.record_history(&key, page.bound().copied(), size);
        let reverse = Some(true);
        read_page_by_id(query.cursor.as_deref(), query.limit, reverse, read, |row| row.version)
            .map(VersionPage::from)
    })
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Deletion {
    /// Goes into the events.
    reason: Option<String>,
}

/// Delete a record with its history and its SLA clocks
///
/// Past reports no longer count those clocks. It is refused while a live timer or run reads the
/// record.
#[utoipa::path(delete, path = "/v1/records/{key}", params(("key" = String, Path)),
    request_body = Option<Deletion>,
    responses((status = 204, description = "It is gone.")))]
async fn delete_record(
    caller: Caller,
    Path(key): Path<String>,
    Body(deletion): Body<Deletion>,
) -> Reply {
    caller.call(|service| Ok(service.delete_record(&key, deletion.reason.as_deref())?))?;
    Ok(StatusCode::NO_CONTENT.into_response())
}
