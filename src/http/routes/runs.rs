//! Workflow runs, and the deliveries of actions.

use axum::extract::State;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::http::app::{App, Routes};
use crate::http::input::{Body, Path, Query};
use crate::http::lists::RowQuery;
use crate::http::paging::{Count, CountQuery, list_page, list_query, read_page_by_id};
use crate::http::problem::{Reply, created, json};
use crate::http::tokens::Caller;
use crate::model::{Delivery, DeliveryState, Run, RunId, RunRequest, Subject, ViewedList};
use crate::service::{Started, Write};
use crate::views::{ListedRun, Operated, RunDetails};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(start_run, list_runs))
        .routes(routes!(count_runs))
        .routes(routes!(get_run))
        .routes(routes!(inspect_run))
        .routes(routes!(choose_outcome))
        .routes(routes!(list_deliveries))
        .routes(routes!(count_deliveries))
}

/// Start a workflow run
#[utoipa::path(post, path = "/v1/runs",
    request_body(content = RunRequest, example = json!({"workflow": "incident", "record": "INC-1"})),
    responses(
        (status = 201, body = Run, description = "The new run."),
        (status = 200, body = Run, description = "The first run with this key.")))]
async fn start_run(caller: Caller, Body(request): Body<RunRequest>) -> Reply {
    let Started { run, is_new } = caller.write(Write::Run(Box::new(request))).await?.into_run()?;
    if !is_new {
        return Ok(json(StatusCode::OK, &run));
    }
    Ok(created(format!("/v1/runs/{}", run.id), &run))
}

#[derive(Serialize, ToSchema)]
struct RunPage<'a> {
    items: Vec<ListedRun<'a>>,
    /// The `cursor` of the next page; null on the last.
    next: Option<&'a str>,
}

/// List workflow runs, newest first
///
/// The keys for `sort` are `next`, `id`, `workflow`, `state`, `started` and `record`.
#[utoipa::path(get, path = "/v1/runs", params(RowQuery),
    responses((status = 200, body = RunPage, description = "One page.")))]
async fn list_runs(State(app): State<App>, caller: Caller, Query(query): Query<RowQuery>) -> Reply {
    caller.call(|service| {
        let rows = query.read(ViewedList::Workflows, &app, |filter, order, page, size| {
            service.list_runs(filter, order, page, size)
        })?;
        let items = rows.items(ListedRun::new);
        Ok(json(StatusCode::OK, &RunPage { items, next: rows.next.as_deref() }))
    })
}

/// Count workflow runs
#[utoipa::path(get, path = "/v1/runs/count", params(CountQuery),
    responses((status = 200, body = Count, description = "How many match.")))]
async fn count_runs(caller: Caller, Query(query): Query<CountQuery>) -> Reply {
    caller.reply(|service| Ok(Count { count: service.count_runs(&query.filter(Subject::Runs)?)? }))
}

/// Read a workflow run
#[utoipa::path(get, path = "/v1/runs/{id}", params(("id" = i64, Path)),
    responses((status = 200, body = Run, description = "The run.")))]
async fn get_run(caller: Caller, Path(id): Path<RunId>) -> Reply {
    caller.reply(|service| Ok(service.run(id)?))
}

/// Read a workflow run with its timers, history, log and record
#[utoipa::path(get, path = "/v1/runs/{id}/inspect", params(("id" = i64, Path)),
    responses((status = 200, body = RunDetails, description = "Everything around it.")))]
async fn inspect_run(caller: Caller, Path(id): Path<RunId>) -> Reply {
    caller.call(|service| Ok(json(StatusCode::OK, &RunDetails::from(&service.inspect_run(id)?))))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Choice {
    outcome: String,
    /// Needed only while the run waits at several manual steps.
    step: Option<String>,
    /// Goes into the history.
    reason: Option<String>,
}

/// End a manual step with an outcome
#[utoipa::path(post, path = "/v1/runs/{id}/choose", params(("id" = i64, Path)),
    request_body = Choice,
    responses((status = 200, body = Operated<Run>, description = "The run afterwards.")))]
async fn choose_outcome(
    caller: Caller,
    Path(id): Path<RunId>,
    Body(choice): Body<Choice>,
) -> Reply {
    let Choice { outcome, step, reason } = choice;
    caller.reply(|service| {
        let (run, act) =
            service.choose_with_id(id, step.as_deref(), &outcome, reason.as_deref())?;
        Ok(Operated { target: run, operation: Some(act) })
    })
}

list_query!(DeliveryQuery {
    state: DeliveryState,
    /// Lists from the other end.
    reverse: bool,
});
list_page!(DeliveryPage of Delivery);

/// List deliveries with their attempts, oldest first
#[utoipa::path(get, path = "/v1/deliveries", params(DeliveryQuery),
    responses((status = 200, body = DeliveryPage, description = "One page.")))]
async fn list_deliveries(caller: Caller, Query(query): Query<DeliveryQuery>) -> Reply {
    caller.reply(|service| {
        let read = |page: &_, size| service.deliveries(query.state, page, size);
        let cursor = query.cursor.as_deref();
        read_page_by_id(cursor, query.limit, query.reverse, read, |delivery| delivery.id)
            .map(DeliveryPage::from)
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StateQuery {
    state: DeliveryState,
}

/// Count the deliveries in a state
#[utoipa::path(get, path = "/v1/deliveries/count", params(StateQuery),
    responses((status = 200, body = Count, description = "How many there are.")))]
async fn count_deliveries(caller: Caller, Query(query): Query<StateQuery>) -> Reply {
    caller.reply(|service| Ok(Count { count: service.count_deliveries(query.state)? }))
}
