//! The log of operations, and undoing them.

use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::http::app::Routes;
use crate::http::input::{Body, Path, Query};
use crate::http::paging::{list_page, list_query, read_page_by_id};
use crate::http::problem::{Reply, json};
use crate::http::tokens::Caller;
use crate::model::{Act, ActId};
use crate::views::UndoJson;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_operations))
        .routes(routes!(get_operation))
        .routes(routes!(preview_undo, undo_operation))
        .routes(routes!(preview_undo_of_last, undo_last))
}

list_query!(OperationQuery {
    /// Lists from the other end.
    reverse: bool,
});
list_page!(OperationPage of Act);

/// List what operators did, newest first
#[utoipa::path(get, path = "/v1/operations", params(OperationQuery),
    responses((status = 200, body = OperationPage, description = "One page.")))]
async fn list_operations(caller: Caller, Query(query): Query<OperationQuery>) -> Reply {
    caller.reply(|service| {
        let read = |page: &_, size| service.acts(page, size);
        read_page_by_id(query.cursor.as_deref(), query.limit, query.reverse, read, |act| act.id)
            .map(OperationPage::from)
    })
}

/// Read one operation
#[utoipa::path(get, path = "/v1/operations/{id}", params(("id" = i64, Path)),
    responses((status = 200, body = Act, description = "The operation.")))]
async fn get_operation(caller: Caller, Path(id): Path<ActId>) -> Reply {
    caller.reply(|service| Ok(service.act(id)?))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct UndoRequest {
    /// Goes into the history.
    reason: Option<String>,
}

/// Tell what undoing an operation would do, changing nothing
#[utoipa::path(get, path = "/v1/operations/{id}/undo", params(("id" = i64, Path)),
    responses((status = 200, body = UndoJson, description = "What would come back.")))]
async fn preview_undo(caller: Caller, Path(id): Path<ActId>) -> Reply {
    preview(&caller, Some(id))
}

/// Undo a cancel, pause, resume, reschedule or recalculation
#[utoipa::path(post, path = "/v1/operations/{id}/undo", params(("id" = i64, Path)),
    request_body = Option<UndoRequest>,
    responses((status = 200, body = UndoJson, description = "What became of each target.")))]
async fn undo_operation(
    caller: Caller,
    Path(id): Path<ActId>,
    Body(request): Body<UndoRequest>,
) -> Reply {
    undo(&caller, Some(id), &request)
}

/// Tell what undoing this token's last operation would do, changing nothing
#[utoipa::path(get, path = "/v1/operations/last/undo",
    responses((status = 200, body = UndoJson, description = "What would come back.")))]
async fn preview_undo_of_last(caller: Caller) -> Reply {
    preview(&caller, None)
}

/// Undo this token's last operation
#[utoipa::path(post, path = "/v1/operations/last/undo", request_body = Option<UndoRequest>,
    responses((status = 200, body = UndoJson, description = "What became of each target.")))]
async fn undo_last(caller: Caller, Body(request): Body<UndoRequest>) -> Reply {
    undo(&caller, None, &request)
}

fn preview(caller: &Caller, id: Option<ActId>) -> Reply {
    caller.call(|service| Ok(json(StatusCode::OK, &UndoJson::from(&service.preview_undo(id)?))))
}

fn undo(caller: &Caller, id: Option<ActId>, request: &UndoRequest) -> Reply {
    caller.call(|service| {
        let undo = service.undo(id, request.reason.as_deref())?;
        Ok(json(StatusCode::OK, &UndoJson::from(&undo)))
    })
}
