//! Workflow runs, and the deliveries of actions.

use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use crate::http::api::Api;
use crate::http::input::{Body, Path, Query};
use crate::http::paging::{Count, CountQuery, FilteredList, cut_by_id, list_page, list_query};
use crate::http::problem::{Reply, created, json};
use crate::http::tokens::Caller;
use crate::model::{Delivery, DeliveryState, Run, RunId, RunRequest, Subject};
use crate::service::{Started, Write};
use crate::views::RunDetails;

pub fn add_to(api: Api) -> Api {
    api.route(__path_start_run, start_run)
        .route(__path_list_runs, list_runs)
        .route(__path_count_runs, count_runs)
        .route(__path_get_run, get_run)
        .route(__path_inspect_run, inspect_run)
        .route(__path_choose_outcome, choose_outcome)
        .route(__path_list_deliveries, list_deliveries)
        .route(__path_count_deliveries, count_deliveries)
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

list_page!(RunPage of Run);

/// List workflow runs, newest first
#[utoipa::path(get, path = "/v1/runs", params(FilteredList),
    responses((status = 200, body = RunPage, description = "One page.")))]
async fn list_runs(caller: Caller, Query(query): Query<FilteredList>) -> Reply {
    caller.reply(|service| {
        let filter = query.filter(Subject::Runs)?;
        let place = (query.cursor.as_deref(), query.limit, query.reverse);
        cut_by_id(place, |page, size| service.runs(&filter, page, size), |run| run.id)
            .map(RunPage::from)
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
    responses((status = 200, body = Run, description = "The run afterwards.")))]
async fn choose_outcome(
    caller: Caller,
    Path(id): Path<RunId>,
    Body(choice): Body<Choice>,
) -> Reply {
    let (step, reason) = (choice.step.as_deref(), choice.reason.as_deref());
    caller.reply(|service| Ok(service.choose(id, step, &choice.outcome, reason)?))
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
        let place = (query.cursor.as_deref(), query.limit, query.reverse);
        cut_by_id(place, |page, size| service.deliveries(query.state, page, size), |it| it.id)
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
