//! Holding actions, and releasing them.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::http::app::Routes;
use crate::http::input::{Body, Query};
use crate::http::problem::Reply;
use crate::http::tokens::Caller;
use crate::model::{Held, Hold, HoldBacklog, HoldScope, ReleaseOptions, Released};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_holds, hold))
        .routes(routes!(get_hold_backlog))
        .routes(routes!(release))
}

#[derive(Serialize, ToSchema)]
struct HoldList {
    items: Vec<Hold>,
    /// The deliveries that wait behind them.
    deliveries: u64,
}

/// List the holds on actions
#[utoipa::path(get, path = "/v1/holds",
    responses((status = 200, body = HoldList, description = "Every hold.")))]
async fn list_holds(caller: Caller) -> Reply {
    caller.reply(|service| {
        Ok(HoldList { items: service.holds()?, deliveries: service.count_held()? })
    })
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct HoldOrder {
    action: Option<String>,
    /// All actions, in place of `action`.
    all: bool,
    /// Goes into the history.
    reason: Option<String>,
}

/// Keep the deliveries of one action, or of all, waiting
#[utoipa::path(post, path = "/v1/holds", request_body = HoldOrder,
    responses((status = 200, body = Held, description = "The hold that now stands.")))]
async fn hold(caller: Caller, Body(order): Body<HoldOrder>) -> Reply {
    let scope = HoldScope::choose(order.action, order.all)?;
    caller.reply(|service| Ok(service.hold(&scope, order.reason.as_deref())?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BacklogQuery {
    /// Without it, the hold on all actions is meant.
    action: Option<String>,
}

/// Tell what releasing a hold would send, changing nothing
#[utoipa::path(get, path = "/v1/holds/backlog", params(BacklogQuery),
    responses((status = 200, body = HoldBacklog, description = "What waits, by action."),
        (status = 409, description = "There is no such hold.")))]
async fn get_hold_backlog(caller: Caller, Query(query): Query<BacklogQuery>) -> Reply {
    let scope = query.action.map_or(HoldScope::All, HoldScope::Action);
    caller.reply(|service| Ok(service.hold_backlog(&scope)?))
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct ReleaseOrder {
    action: Option<String>,
    /// The hold on all actions, in place of `action`.
    all: bool,
    /// First skip the deliveries of runs that were cancelled meanwhile.
    drop_cancelled: bool,
    /// First skip the alerts of SLA clocks that have ended meanwhile.
    drop_ended_alerts: bool,
    /// Goes into the history.
    reason: Option<String>,
}

/// Lift a hold, so that its deliveries are sent
#[utoipa::path(post, path = "/v1/holds/release", request_body = ReleaseOrder,
    responses((status = 200, body = Released, description = "How many were freed and dropped.")))]
async fn release(caller: Caller, Body(order): Body<ReleaseOrder>) -> Reply {
    let ReleaseOrder { action, all, drop_cancelled, drop_ended_alerts, reason } = order;
    let scope = HoldScope::choose(action, all)?;
    let options = ReleaseOptions { drop_cancelled, drop_ended_alerts };
    caller.reply(|service| Ok(service.release(&scope, options, reason.as_deref())?))
}
