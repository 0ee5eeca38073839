//! Records.

use crate::http::api::Api;
use crate::http::input::{Body, Path, Query};
use crate::http::paging::{cut, list_page, list_query};
use crate::http::problem::Reply;
use crate::http::tokens::Caller;
use crate::model::{Fields, Record};

pub fn add_to(api: Api) -> Api {
    api.route(__path_list_records, list_records)
        .route(__path_get_record, get_record)
        .route(__path_set_record, set_record)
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
        cut(query.limit, read, |record| record.key.clone()).map(RecordPage::from)
    })
}

/// Read a record
#[utoipa::path(get, path = "/v1/records/{key}", params(("key" = String, Path)),
    responses((status = 200, body = Record, description = "The record.")))]
async fn get_record(caller: Caller, Path(key): Path<String>) -> Reply {
    caller.reply(|service| Ok(service.record(&key)?))
}

/// Create or change a record
///
/// Keys may be dotted paths, objects merge, and null removes a field. Timers that follow a
/// changed field move, and the conditions of the record's runs are checked.
#[utoipa::path(patch, path = "/v1/records/{key}", params(("key" = String, Path)),
    request_body(content = Option<Fields>, example = json!({"state": "on hold"})),
    responses((status = 200, body = Record, description = "The record afterwards.")))]
async fn set_record(caller: Caller, Path(key): Path<String>, Body(changes): Body<Fields>) -> Reply {
    caller.reply(|service| Ok(service.set_record(&key, &changes)?))
}
