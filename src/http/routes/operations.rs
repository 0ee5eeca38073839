//! The operator's tools, on one timer, run or delivery and on many.

use axum::Extension;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use crate::Result;
use crate::calendar::DateInput;
use crate::http::api::Api;
use crate::http::input::{self, Body, Path};
use crate::http::problem::{Problem, Reply};
use crate::http::tokens::Caller;
use crate::model::{
    DeliveryId, DeliveryOperation, Filter, Operation, Run, RunId, RunOperation, State, Subject,
    Timer, TimerId,
};
use crate::service::{Consequences, Report, Targets};

const ON_TIMERS: [(&str, Operation); 6] = [
    ("cancel", Operation::Cancel),
    ("pause", Operation::Pause),
    ("resume", Operation::Resume),
    ("fire", Operation::Fire),
    ("retry", Operation::Retry),
    ("recalculate", Operation::Recalculate),
];

pub fn add_to(api: Api) -> Api {
    let on_runs = || RunOperation::VARIANTS.iter().map(|it| (it.into_str(), *it));
    let on_deliveries = || DeliveryOperation::VARIANTS.iter().map(|it| (it.into_str(), *it));
    api.route_each(__path_operate_timer, operate_timer, ON_TIMERS)
        .route_each(__path_operate_timers, operate_timers, ON_TIMERS)
        .route(__path_reschedule_timer, reschedule_timer)
        .route(__path_reschedule_timers, reschedule_timers)
        .route_each(__path_operate_run, operate_run, on_runs())
        .route_each(__path_operate_runs, operate_runs, on_runs())
        .route_each(__path_operate_delivery, operate_delivery, on_deliveries())
        .route_each(__path_operate_deliveries, operate_deliveries, on_deliveries())
        .route(__path_cancel_consequences, cancel_consequences)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Order {
    /// Goes into the history.
    reason: Option<String>,
}

/// It needs either `ids` or `filter`.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkOrder {
    ids: Option<Vec<i64>>,
    /// Selects timers or runs, as in their lists.
    filter: Option<String>,
    /// For dates in the filter that have no offset. GMT by default.
    zone: Option<String>,
    /// Goes into the history.
    reason: Option<String>,
}

impl BulkOrder {
    /// The ids, and the filter if one selected them.
    fn select(
        &self,
        subject: Subject,
        select: impl FnOnce(&Filter) -> Result<Vec<i64>>,
    ) -> Reply<(Vec<i64>, Option<Filter>)> {
        let filter = input::filter(self.filter.as_deref(), subject, self.zone.as_deref())?;
        match (&self.ids, filter.is_empty()) {
            (Some(ids), true) => Ok((ids.clone(), None)),
            (None, false) => Ok((select(&filter)?, Some(filter))),
            (Some(_), false) => Err(Problem::invalid("filter", "Give ids or a filter, not both.")),
            // An empty variable in the caller's script must not select everything.
            (None, true) => Err(Problem::invalid(
                "filter",
                "Give ids, or a filter that is not empty. \"is:live\" selects all that have not ended.",
            )),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Move {
    /// The new due time. Without an offset it is in the timer's zone.
    #[schema(example = "2027-03-01T16:00:00Z")]
    at: String,
    /// Goes into the history.
    reason: Option<String>,
}

/// A `BulkOrder` with the new due time. Without an offset that is in each timer's zone.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct BulkMove {
    at: String,
    ids: Option<Vec<i64>>,
    filter: Option<String>,
    zone: Option<String>,
    reason: Option<String>,
}

fn move_to(date: &str) -> Result<Extension<Operation>> {
    let date = DateInput::parse(date).map_err(|error| error.at("at"))?;
    Ok(Extension(Operation::Reschedule(date)))
}

/// Each succeeds or is refused by itself.
#[derive(Serialize, ToSchema)]
struct Outcomes {
    done: Vec<i64>,
    refused: Vec<Refused>,
}

#[derive(Serialize, ToSchema)]
struct Refused {
    id: i64,
    /// The timer's state, where that is the obstacle.
    state: Option<State>,
    problem: Problem,
}

impl From<Report> for Outcomes {
    fn from(report: Report) -> Self {
        let refused = report.refused.into_iter();
        let refused =
            refused.map(|it| Refused { id: it.id, state: it.state, problem: it.error.into() });
        Self { done: report.done, refused: refused.collect() }
    }
}

/// The report on a single id, whose refusal is the reply.
fn sole(mut report: Report) -> Result<Outcomes> {
    match report.refused.pop() {
        Some(refusal) => Err(refusal.error),
        None => Ok(report.into()),
    }
}

/// Operate on a timer
#[utoipa::path(post, path = "/v1/timers/{id}/{operation}", params(("id" = i64, Path)),
    request_body = Option<Order>,
    responses((status = 200, body = Timer, description = "The timer afterwards.")))]
async fn operate_timer(
    caller: Caller,
    Extension(operation): Extension<Operation>,
    Path(id): Path<TimerId>,
    Body(order): Body<Order>,
) -> Reply {
    caller.reply(|service| {
        sole(service.operate(operation, &[id], order.reason.as_deref())?)?;
        Ok(service.timer(id)?)
    })
}

/// Operate on timers, by ids or by filter
#[utoipa::path(post, path = "/v1/bulk/timers/{operation}", request_body = BulkOrder,
    responses((status = 200, body = Outcomes, description = "What became of each.")))]
async fn operate_timers(
    caller: Caller,
    Extension(operation): Extension<Operation>,
    Body(order): Body<BulkOrder>,
) -> Reply {
    caller.reply(|service| {
        let select = |filter: &_| service.select_timers(filter, Some(operation));
        let (ids, filter) = order.select(Subject::Timers, select)?;
        let targets = Targets { ids: &ids, filter: filter.as_ref() };
        Ok(Outcomes::from(service.operate(operation, targets, order.reason.as_deref())?))
    })
}

/// Move a timer to another time
#[utoipa::path(post, path = "/v1/timers/{id}/reschedule", params(("id" = i64, Path)),
    request_body = Move,
    responses((status = 200, body = Timer, description = "The timer afterwards.")))]
async fn reschedule_timer(caller: Caller, id: Path<TimerId>, Body(order): Body<Move>) -> Reply {
    operate_timer(caller, move_to(&order.at)?, id, Body(Order { reason: order.reason })).await
}

/// Move timers to another time, by ids or by filter
#[utoipa::path(post, path = "/v1/bulk/timers/reschedule", request_body = BulkMove,
    responses((status = 200, body = Outcomes, description = "What became of each.")))]
async fn reschedule_timers(caller: Caller, Body(order): Body<BulkMove>) -> Reply {
    let BulkMove { at, ids, filter, zone, reason } = order;
    operate_timers(caller, move_to(&at)?, Body(BulkOrder { ids, filter, zone, reason })).await
}

/// Operate on a workflow run
#[utoipa::path(post, path = "/v1/runs/{id}/{operation}", params(("id" = i64, Path)),
    request_body = Option<Order>,
    responses((status = 200, body = Run, description = "The run afterwards.")))]
async fn operate_run(
    caller: Caller,
    Extension(operation): Extension<RunOperation>,
    Path(id): Path<RunId>,
    Body(order): Body<Order>,
) -> Reply {
    caller.reply(|service| {
        sole(service.operate_runs(operation, &[id], order.reason.as_deref())?)?;
        Ok(service.run(id)?)
    })
}

/// Operate on workflow runs, by ids or by filter
#[utoipa::path(post, path = "/v1/bulk/runs/{operation}", request_body = BulkOrder,
    responses((status = 200, body = Outcomes, description = "What became of each.")))]
async fn operate_runs(
    caller: Caller,
    Extension(operation): Extension<RunOperation>,
    Body(order): Body<BulkOrder>,
) -> Reply {
    caller.reply(|service| {
        let (ids, filter) = order.select(Subject::Runs, |filter| service.select_runs(filter))?;
        let targets = Targets { ids: &ids, filter: filter.as_ref() };
        Ok(Outcomes::from(service.operate_runs(operation, targets, order.reason.as_deref())?))
    })
}

/// Operate on a delivery that has not succeeded
#[utoipa::path(post, path = "/v1/deliveries/{id}/{operation}", params(("id" = i64, Path)),
    request_body = Option<Order>,
    responses((status = 200, body = Outcomes, description = "It is among the done.")))]
async fn operate_delivery(
    caller: Caller,
    Extension(operation): Extension<DeliveryOperation>,
    Path(id): Path<DeliveryId>,
    Body(order): Body<Order>,
) -> Reply {
    let reason = order.reason.as_deref();
    caller.reply(|service| Ok(sole(service.operate_deliveries(operation, &[id], reason)?)?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct DeliveriesOrder {
    ids: Vec<i64>,
    /// Goes into the history.
    reason: Option<String>,
}

/// Operate on deliveries that have not succeeded
#[utoipa::path(post, path = "/v1/bulk/deliveries/{operation}", request_body = DeliveriesOrder,
    responses((status = 200, body = Outcomes, description = "What became of each.")))]
async fn operate_deliveries(
    caller: Caller,
    Extension(operation): Extension<DeliveryOperation>,
    Body(DeliveriesOrder { ids, reason }): Body<DeliveriesOrder>,
) -> Reply {
    caller.reply(|service| {
        Ok(Outcomes::from(service.operate_deliveries(operation, &ids, reason.as_deref())?))
    })
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Cancellation {
    timers: Vec<i64>,
    runs: Vec<i64>,
}

/// Tell what a cancellation would take with it, changing nothing
#[utoipa::path(post, path = "/v1/bulk/consequences", request_body = Option<Cancellation>,
    responses((status = 200, body = Consequences, description = "What else would end.")))]
async fn cancel_consequences(caller: Caller, Body(chosen): Body<Cancellation>) -> Reply {
    caller.reply(|service| Ok(service.cancel_consequences(&chosen.timers, &chosen.runs)?))
}
