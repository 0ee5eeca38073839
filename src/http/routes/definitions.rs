//! What the config defines. Of an action only the name shows, never its command or URL.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::calendar::{Calendar, Schedule, Zone};
use crate::clock::{Duration, Timestamp};
use crate::http::api::Api;
use crate::http::input::{self, Path, Query};
use crate::http::limits;
use crate::http::problem::Reply;
use crate::http::tokens::Caller;
use crate::model::Workflow;
use crate::service::Service;
use crate::text::Language;
use crate::{Error, Result, words};

pub fn add_to(api: Api) -> Api {
    api.route(__path_get_catalog, get_catalog)
        .route(__path_list_schedules, list_schedules)
        .route(__path_get_schedule, get_schedule)
        .route(__path_measure_between, measure_between)
        .route(__path_list_workflows, list_workflows)
}

#[derive(Serialize, ToSchema)]
struct Names {
    schedules: Vec<String>,
    relatives: Vec<String>,
    actions: Vec<String>,
    workflows: Vec<String>,
}

/// List the names that a timer or a run may use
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
        })
    })
}

#[derive(Serialize, ToSchema)]
struct ScheduleList {
    items: Vec<ScheduleEntry>,
}

#[derive(Serialize, ToSchema)]
struct ScheduleEntry {
    name: String,
    /// Null if it takes the timer's zone.
    zone: Option<&'static str>,
    /// Such as `Mon-Fri 08:00-17:00`.
    summary: String,
    /// Live timers that count in it.
    timers: u64,
}

/// List schedules
#[utoipa::path(get, path = "/v1/schedules",
    responses((status = 200, body = ScheduleList, description = "All of them.")))]
async fn list_schedules(caller: Caller) -> Reply {
    caller.reply(|service| {
        let usage = service.schedule_usage()?;
        let entry = |schedule: &Schedule| ScheduleEntry {
            name: schedule.name().to_owned(),
            zone: schedule.zone().map(Zone::name),
            summary: schedule.summary(Language::English),
            timers: usage.iter().find(|(name, _)| name == schedule.name()).map_or(0, |it| it.1),
        };
        let items = service.catalog().schedules.iter().map(|(_, it)| entry(it)).collect();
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
    days: Vec<ScheduleDay>,
}

#[derive(Serialize, ToSchema)]
struct ScheduleDay {
    #[schema(format = Date)]
    date: String,
    open: Vec<OpenSpan>,
    /// The holiday's name, or "special hours".
    note: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct OpenSpan {
    start: Timestamp,
    end: Timestamp,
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
        let from = query.from.map_or(Ok(service.now()), |it| input::date("from", &it, zone))?;
        check_coverage(&calendar, from + Duration::days(count as i64 - 1), "days")?;
        let dates = calendar.zone().local(from).date().iter_days().take(count);
        let days = dates.map(|date| calendar.day(date)).map(|day| ScheduleDay {
            date: day.date.to_string(),
            open: day.open.iter().map(|it| OpenSpan { start: it.start, end: it.end }).collect(),
            note: day.note.map(|note| note.en),
        });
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
    items: Vec<WorkflowEntry>,
}

#[derive(Serialize, ToSchema)]
struct WorkflowEntry {
    name: String,
    description: Option<String>,
    schedule: Option<String>,
    zone: Option<&'static str>,
    steps: Vec<StepEntry>,
}

#[derive(Serialize, ToSchema)]
struct StepEntry {
    name: String,
    /// Its key in the config, such as `timer` or `manual`.
    kind: &'static str,
    summary: String,
    /// How it may end; a manual step offers exactly these.
    outcomes: Vec<String>,
}

impl From<&Workflow> for WorkflowEntry {
    fn from(workflow: &Workflow) -> Self {
        let steps = workflow.steps.iter().map(|step| StepEntry {
            name: step.name.clone(),
            kind: step.kind.name(),
            summary: words::step(step, Language::English),
            outcomes: step.routes.iter().map(|route| route.outcome.clone()).collect(),
        });
        Self {
            name: workflow.name.clone(),
            description: workflow.description.clone(),
            schedule: workflow.schedule.clone(),
            zone: workflow.zone.map(Zone::name),
            steps: steps.collect(),
        }
    }
}

/// List workflows with their steps
#[utoipa::path(get, path = "/v1/workflows",
    responses((status = 200, body = WorkflowList, description = "All of them.")))]
async fn list_workflows(caller: Caller) -> Reply {
    caller.reply(|service| {
        let items = service.catalog().workflows.iter().map(|(_, it)| it.as_ref().into()).collect();
        Ok(WorkflowList { items })
    })
}
