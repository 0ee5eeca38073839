//! What the config defines. Of an action only the name shows, never its command or URL.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::calendar::{Calendar, Zone};
use crate::clock::{Duration, Timestamp};
use crate::http::app::Routes;
use crate::http::input::{self, Path, Query};
use crate::http::limits;
use crate::http::problem::Reply;
use crate::http::tokens::Caller;

use crate::service::Service;
use crate::views::{DayJson, ScheduleJson, WorkflowJson};
use crate::{Error, Result};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_catalog))
        .routes(routes!(list_schedules))
        .routes(routes!(get_schedule))
        .routes(routes!(measure_between))
        .routes(routes!(list_workflows))
}

#[derive(Serialize, ToSchema)]
struct Names {
    schedules: Vec<String>,
    relatives: Vec<String>,
    actions: Vec<String>,
    workflows: Vec<String>,
    slas: Vec<String>,
}

/// List the names that the config defines
#[utoipa::path(get, path = "/v1/catalog",
    responses((status = 200, body = Names, description = "In alphabetical order.")))]
async fn get_catalog(caller: Caller) -> Reply {
    caller.reply(|service| {
        let catalog = service.catalog();
        Ok(Names {
            schedules: catalog.schedules.names().map(String::from).collect(),
            relatives: catalog.relatives.names().map(String::from).collect(),
            actions: catalog.actions.names().map(String::from).collect(),
            workflows: catalog.workflows.names().map(String::from).collect(),
            slas: catalog.slas.names().map(String::from).collect(),
        })
    })
}

#[derive(Serialize, ToSchema)]
struct ScheduleList {
    items: Vec<ScheduleEntry>,
}

#[derive(Serialize, ToSchema)]
struct ScheduleEntry {
    #[serde(flatten)]
    schedule: ScheduleJson,
    /// Live timers that count in it.
    timers: u64,
}

/// List schedules
#[utoipa::path(get, path = "/v1/schedules",
    responses((status = 200, body = ScheduleList, description = "All of them.")))]
async fn list_schedules(caller: Caller) -> Reply {
    caller.reply(|service| {
        let usage = service.schedule_usage()?;
        let mut items = Vec::new();
        for (_, schedule) in service.catalog().schedules.iter() {
            let used = usage.iter().find(|(name, _)| name == schedule.name());
            let timers = used.map_or(0, |(_, timers)| *timers);
            items.push(ScheduleEntry { schedule: schedule.as_ref().into(), timers });
        }
        Ok(ScheduleList { items })
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct DaysQuery {
    /// The first day; today by default.
    from: Option<String>,
    #[param(minimum = 1, maximum = 1000, default = 14)]
    days: Option<usize>,
    /// For a schedule without its own, and for dates without an offset.
    zone: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct ScheduleDays {
    /// The zone of its hours.
    zone: &'static str,
    open_now: bool,
    days: Vec<DayJson>,
}

/// Read a schedule's working hours and holidays, day by day
#[utoipa::path(get, path = "/v1/schedules/{name}", params(("name" = String, Path), DaysQuery),
    responses((status = 200, body = ScheduleDays, description = "Its days.")))]
async fn get_schedule(
    caller: Caller,
    Path(name): Path<String>,
    Query(query): Query<DaysQuery>,
) -> Reply {
    caller.reply(|service| {
        let (calendar, zone) = calendar_of(service, &name, query.zone.as_deref())?;
        let count = input::count("days", query.days, 14, limits::STRETCHES)?;
        let from = match &query.from {
            Some(date) => input::date("from", date, zone)?,
            None => service.now(),
        };
        let later_days = Duration::days(i64::try_from(count - 1).unwrap_or_default());
        check_coverage(&calendar, from + later_days, "days")?;
        let dates = calendar.zone().local(from).date().iter_days().take(count);
        let days = dates.map(|date| DayJson::from(&calendar.day(date)));
        let open_now = calendar.is_open(service.now());
        Ok(ScheduleDays { zone: calendar.zone().name(), open_now, days: days.collect() })
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BetweenQuery {
    #[param(example = "2027-03-01T10:00:00Z")]
    from: String,
    #[param(example = "2027-03-03T16:00:00Z")]
    to: String,
    /// For a schedule without its own, and for dates without an offset.
    zone: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct WorkingTime {
    /// Negative if `to` is before `from`.
    seconds: Duration,
}

/// Measure the working time between two dates
#[utoipa::path(get, path = "/v1/schedules/{name}/between",
    params(("name" = String, Path), BetweenQuery),
    responses((status = 200, body = WorkingTime, description = "The working time.")))]
async fn measure_between(
    caller: Caller,
    Path(name): Path<String>,
    Query(query): Query<BetweenQuery>,
) -> Reply {
    caller.reply(|service| {
        let (calendar, zone) = calendar_of(service, &name, query.zone.as_deref())?;
        let from = input::date("from", &query.from, zone)?;
        let to = input::date("to", &query.to, zone)?;
        check_coverage(&calendar, from, "from")?;
        check_coverage(&calendar, to, "to")?;
        Ok(WorkingTime { seconds: calendar.between(from, to) })
    })
}

/// The schedule's calendar, and the zone in force: the given one, else its own, else GMT.
fn calendar_of(service: &Service, name: &str, zone: Option<&str>) -> Result<(Calendar, Zone)> {
    let catalog = service.catalog();
    let schedule = catalog.schedule(name).map_err(|error| Error::not_found(error.message))?;
    let zone = input::zone(zone.or(schedule.zone().map(Zone::name)))?;
    Ok((schedule.calendar(zone), zone))
}

fn check_coverage(calendar: &Calendar, at: Timestamp, field: &str) -> Result<()> {
    calendar.check_coverage(at).map_err(|error| error.at(field))
}

#[derive(Serialize, ToSchema)]
struct WorkflowList {
    items: Vec<WorkflowJson>,
}

/// List workflows with their steps
#[utoipa::path(get, path = "/v1/workflows",
    responses((status = 200, body = WorkflowList, description = "All of them.")))]
async fn list_workflows(caller: Caller) -> Reply {
    caller.reply(|service| {
        let catalog = service.catalog();
        let items =
            catalog.workflows.iter().map(|(_, workflow)| workflow.as_ref().into()).collect();
        Ok(WorkflowList { items })
    })
}
