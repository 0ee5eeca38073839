//! The store as a whole, and housekeeping.

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::http::app::Routes;
use crate::http::input::{self, Body, Query};
use crate::http::limits;
use crate::http::paging::page_size;
use crate::http::problem::{Problem, Reply, json};
use crate::http::tokens::Caller;
use crate::model::{Activity, ConfigVersion, Drift, Finding, Stuck, Summary};
use crate::service::Pruned;
use crate::views::StuckGroupJson;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_summary))
        .routes(routes!(list_stuck))
        .routes(routes!(list_stuck_groups))
        .routes(routes!(list_drift))
        .routes(routes!(get_forecast))
        .routes(routes!(get_activity))
        .routes(routes!(list_warnings))
        .routes(routes!(run_doctor))
        .routes(routes!(repair))
        .routes(routes!(get_config))
        .routes(routes!(apply_config))
        .routes(routes!(prune))
}

/// Count timers by state, and tell who runs the engine
#[utoipa::path(get, path = "/v1/summary",
    responses((status = 200, body = Summary, description = "The counts.")))]
async fn get_summary(caller: Caller) -> Reply {
    caller.reply(|service| Ok(service.summary()?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct LimitQuery {
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StuckQuery {
    #[param(minimum = 1, maximum = 1000, default = 100)]
    limit: Option<usize>,
    /// Only the members of the group with this id.
    cause: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct StuckList {
    items: Vec<Stuck>,
}

/// List what needs an operator, with its cause and remedy
#[utoipa::path(get, path = "/v1/stuck", params(StuckQuery),
    responses((status = 200, body = StuckList, description = "The first entries.")))]
async fn list_stuck(caller: Caller, Query(query): Query<StuckQuery>) -> Reply {
    let limit = page_size(query.limit)?;
    caller.reply(|service| {
        let items = match &query.cause {
            Some(id) => service.stuck_with_cause(id, limit)?,
            None => service.stuck(limit)?,
        };
        Ok(StuckList { items })
    })
}

#[derive(Serialize, ToSchema)]
struct StuckGroups<'a> {
    /// How many groups there are, also beyond the limit.
    count: usize,
    items: Vec<StuckGroupJson<'a>>,
}

/// Group what needs an operator by its cause
///
/// It reads every entry of the stuck list.
#[utoipa::path(get, path = "/v1/stuck/groups", params(LimitQuery),
    responses((status = 200, body = StuckGroups, description = "The largest groups.")))]
async fn list_stuck_groups(caller: Caller, Query(query): Query<LimitQuery>) -> Reply {
    let limit = page_size(query.limit)?;
    caller.call(|service| {
        let groups = service.stuck_groups()?;
        let items = groups.iter().take(limit).map(StuckGroupJson::from).collect();
        Ok(json(StatusCode::OK, &StuckGroups { count: groups.len(), items }))
    })
}

#[derive(Serialize, ToSchema)]
struct DriftList {
    /// How many would move. The filter `is:outdated` selects them.
    count: u64,
    items: Vec<Drift>,
}

/// List the timers that a recalculation would move
#[utoipa::path(get, path = "/v1/drift", params(LimitQuery),
    responses((status = 200, body = DriftList, description = "The first of them.")))]
async fn list_drift(caller: Caller, Query(query): Query<LimitQuery>) -> Reply {
    caller.reply(|service| {
        let (count, items) = service.drift(page_size(query.limit)?)?;
        Ok(DriftList { count, items })
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ChartQuery {
    /// A date, in GMT if it has no offset. By default a forecast starts now, and activity ends now.
    from: Option<String>,
    /// The length of a stretch, in whole minutes.
    #[param(default = "1h")]
    each: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 24)]
    count: Option<usize>,
}

impl ChartQuery {
    /// The start, length and number of the stretches. `default_start` gets the length of the whole chart.
    fn stretches(
        &self,
        default_start: impl FnOnce(Duration) -> Timestamp,
    ) -> Reply<(Timestamp, Duration, usize)> {
        let each = input::duration("each", self.each.as_deref().unwrap_or("1h"))?;
        let count = input::count("count", self.count, 24, limits::STRETCHES)?;
        let length =
            Duration::millis(each.as_millis().saturating_mul(count.try_into().unwrap_or(i64::MAX)));
        if each == Duration::ZERO
            || each.as_millis() % Duration::minutes(1).as_millis() != 0
            || length > Duration::MAX
        {
            let detail = "\"each\" must be whole minutes, and the chart at most 100 years long.";
            return Err(Problem::invalid("each", detail));
        }
        let from = match &self.from {
            Some(date) => input::date("from", date, Zone::GMT)?,
            None => default_start(length),
        };
        Ok((from, each, count))
    }
}

#[derive(Serialize, ToSchema)]
struct Forecast {
    from: Timestamp,
    each: Duration,
    items: Vec<u64>,
}

/// Count the waiting timers that are due in each stretch of time
#[utoipa::path(get, path = "/v1/forecast", params(ChartQuery),
    responses((status = 200, body = Forecast, description = "One count for each stretch.")))]
async fn get_forecast(caller: Caller, Query(query): Query<ChartQuery>) -> Reply {
    caller.reply(|service| {
        let (from, each, count) = query.stretches(|_| service.now())?;
        Ok(Forecast { from, each, items: service.forecast(from, each, count)? })
    })
}

#[derive(Serialize, ToSchema)]
struct ActivityChart {
    from: Timestamp,
    each: Duration,
    items: Vec<Activity>,
}

/// Count what ended in each stretch of time
#[utoipa::path(get, path = "/v1/activity", params(ChartQuery),
    responses((status = 200, body = ActivityChart, description = "One entry for each stretch.")))]
async fn get_activity(caller: Caller, Query(query): Query<ChartQuery>) -> Reply {
    caller.reply(|service| {
        // Activity is kept by the minute, so the chart runs to the end of this one.
        let now = service.now();
        let minute = Duration::minutes(1);
        let end = now - Duration::millis(now.as_millis().rem_euclid(minute.as_millis())) + minute;
        let (from, each, count) = query.stretches(|length| end - length)?;
        Ok(ActivityChart { from, each, items: service.activity(from, each, count)? })
    })
}

#[derive(Serialize, ToSchema)]
struct Warnings {
    items: Vec<String>,
}

/// List holiday sources that end soon, and syntax errors in the config's scripts
#[utoipa::path(get, path = "/v1/warnings",
    responses((status = 200, body = Warnings, description = "One message for each.")))]
async fn list_warnings(caller: Caller) -> Reply {
    caller.reply(|service| {
        let scripts = service.check_scripts().into_iter().map(|error| error.message);
        let warnings = service.coverage_warnings().into_iter().chain(scripts);
        Ok(Warnings { items: warnings.map(|text| text.en).collect() })
    })
}

#[derive(Serialize, ToSchema)]
struct Findings {
    items: Vec<Finding>,
}

/// Check the store, the engine, the zone rules and holiday coverage
///
/// It reads the whole store.
#[utoipa::path(get, path = "/v1/doctor",
    responses((status = 200, body = Findings, description = "One finding for each check.")))]
async fn run_doctor(caller: Caller) -> Reply {
    caller.reply(|service| Ok(Findings { items: service.doctor()? }))
}

/// Rebuild the totals and indexes, set unreadable rows aside, and check again
#[utoipa::path(post, path = "/v1/doctor/repair",
    responses((status = 200, body = Findings, description = "The findings afterwards.")))]
async fn repair(caller: Caller) -> Reply {
    caller.reply(|service| {
        service.repair()?;
        Ok(Findings { items: service.doctor()? })
    })
}

#[derive(Serialize, ToSchema)]
struct ConfigInForce {
    /// Null until the store has been given one.
    config: Option<ConfigVersion>,
}

/// Tell which config the store has
#[utoipa::path(get, path = "/v1/config",
    responses((status = 200, body = ConfigInForce, description = "Its version and file.")))]
async fn get_config(caller: Caller) -> Reply {
    caller.reply(|service| Ok(ConfigInForce { config: service.config_version()? }))
}

/// Make the server's own config the store's again
#[utoipa::path(post, path = "/v1/config/apply",
    responses((status = 200, body = ConfigInForce, description = "Its version and file.")))]
async fn apply_config(caller: Caller) -> Reply {
    caller.reply(|service| Ok(ConfigInForce { config: service.apply_config(None)? }))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PruneOrder {
    /// A duration.
    #[schema(example = "90d")]
    older_than: String,
}

/// Delete timers and runs that ended long ago, with their history
#[utoipa::path(post, path = "/v1/prune", request_body = PruneOrder,
    responses((status = 200, body = Pruned, description = "How many were deleted.")))]
async fn prune(caller: Caller, Body(order): Body<PruneOrder>) -> Reply {
    let older_than = input::duration("older_than", &order.older_than)?;
    caller.reply(|service| Ok(service.prune(older_than)?))
}
