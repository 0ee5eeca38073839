//! Creating and reading timers.

use axum::extract::State;
use axum::http::StatusCode;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use crate::http::app::{App, Routes};
use crate::http::input::{Body, BulkBody, Path, Query, parse_json};
use crate::http::limits;
use crate::http::lists::RowQuery;
use crate::http::paging::{Count, CountQuery};
use crate::http::problem::{Problem, Reply, created, json};
use crate::http::tokens::Caller;
use crate::model::{
    Subject, Timer, TimerId, TimerRequest, ViewedList, limits::OCCURRENCES as MOST_OCCURRENCES,
};
use crate::service::{ImportOptions, Imported, Write};

use crate::views::{ListedTimer, PreviewJson, TimerDetails};
use crate::{Error, text};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(create_timer, list_timers))
        .routes(routes!(create_timers))
        .routes(routes!(import_timers))
        .routes(routes!(preview_timer))
        .routes(routes!(count_timers))
        .routes(routes!(get_timer))
        .routes(routes!(inspect_timer))
}

/// Create a timer
///
/// A timer whose script fails or whose field is empty is created in the state `error`.
#[utoipa::path(post, path = "/v1/timers",
    request_body(content = TimerRequest, example = json!({"name": "Call back", "duration": "2h"})),
    responses(
        (status = 201, body = Timer, description = "The new timer."),
        (status = 200, body = Timer, description = "The first timer with this key.")))]
async fn create_timer(caller: Caller, Body(request): Body<TimerRequest>) -> Reply {
    let outcome = caller.write(Write::Timer(Box::new(request))).await?.into_timer()?;
    if !outcome.is_new {
        return Ok(json(StatusCode::OK, &outcome.timer));
    }
    Ok(created(format!("/v1/timers/{}", outcome.timer.id), &outcome.timer))
}

#[derive(Serialize, ToSchema)]
struct Batch {
    /// In the order of the request.
    items: Vec<Timer>,
}

/// Create up to 10,000 timers, all or none
#[utoipa::path(post, path = "/v1/timers/batch",
    request_body(content = Vec<TimerRequest>, example = json!([{"name": "Call", "duration": "2h"}])),
    responses(
        (status = 201, body = Batch, description = "At least one timer is new."),
        (status = 200, body = Batch, description = "No timer is new.")))]
async fn create_timers(caller: Caller, BulkBody(bytes): BulkBody) -> Reply {
    caller.call(|service| {
        // Counting first takes no memory, however many there are.
        let count = parse_json::<Vec<IgnoredAny>>(&bytes)?.len();
        if count > limits::BATCH {
            let most = limits::BATCH;
            let detail = format!("The batch has {count} timers; the limit is {most}. Split it, or use /v1/timers/import.");
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
        }
        let requests = parse_json::<Vec<Body<TimerRequest>>>(&bytes)?;
        let requests: Vec<_> = requests.into_iter().map(|body| body.0).collect();
        let outcomes = service.create_all(&requests)?;
        let any_is_new = outcomes.iter().any(|outcome| outcome.is_new);
        let items = outcomes.into_iter().map(|outcome| outcome.timer).collect();
        Ok(json(if any_is_new { StatusCode::CREATED } else { StatusCode::OK }, &Batch { items }))
    })
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct ImportQuery {
    /// A changed line with a known key moves its timer, and is no conflict.
    update: bool,
    /// Checks every line and stores nothing.
    dry_run: bool,
    /// Accepts lines that are already due even though their actions go out at once.
    fire_overdue: bool,
}

#[derive(Serialize, ToSchema)]
struct ImportCounts {
    #[serde(flatten)]
    imported: Imported,
    /// Of the created and updated, those that fire at once.
    already_due: u64,
    /// Those of them that need `fire_overdue`.
    already_due_with_actions: u64,
}

/// Import timers from JSON Lines, all or none
///
/// Each line is what `POST /v1/timers` takes. A refusal's `field` starts with the line's number.
/// Lines that are already due and have an action are a 409 without `fire_overdue`.
#[utoipa::path(post, path = "/v1/timers/import", params(ImportQuery),
    request_body(content = Option<String>, content_type = "text/plain",
        example = json!("{\"name\": \"Call back\", \"duration\": \"2h\"}")),
    responses((status = 200, body = ImportCounts, description = "What became of the lines.")))]
async fn import_timers(
    caller: Caller,
    Query(ImportQuery { update, dry_run, fire_overdue }): Query<ImportQuery>,
    BulkBody(bytes): BulkBody,
) -> Reply {
    caller.reply(|service| {
        let mut import = service.import(ImportOptions { update, dry_run })?;
        let lines = (1..).zip(bytes.split(|byte| *byte == b'\n'));
        for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
            let pushed = parse_json(line).and_then(|Body(request)| Ok(import.push(&request)?));
            pushed.map_err(|problem| problem.on_line(number))?;
        }
        let due = import.already_due();
        if due.with_actions > 0 && !fire_overdue && !dry_run {
            let detail = format!("Nothing was imported. Lines that are already due and have an action: {}. To have those actions go out, pass fire_overdue=true.", due.with_actions);
            return Err(Problem::new(StatusCode::CONFLICT, detail).at("fire_overdue"));
        }
        Ok(ImportCounts {
            imported: import.commit(|_| {})?,
            already_due: due.rows,
            already_due_with_actions: due.with_actions,
        })
    })
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct PreviewQuery {
    /// How many occurrences to list. A series has ten without it.
    #[param(minimum = 1, maximum = 10_000)]
    count: Option<usize>,
}

/// Compute and explain a due time, storing nothing
#[utoipa::path(post, path = "/v1/timers/preview", params(PreviewQuery),
    request_body(content = TimerRequest, example = json!({"relative": "End of next business day"})),
    responses((status = 200, body = PreviewJson, description = "The due time and the way to it.")))]
async fn preview_timer(
    caller: Caller,
    Query(PreviewQuery { count }): Query<PreviewQuery>,
    Body(request): Body<TimerRequest>,
) -> Reply {
    caller.call(|service| {
        let most = usize::from(MOST_OCCURRENCES);
        if count.is_some_and(|count| !(1..=most).contains(&count)) {
            let message = text!("Give a count from 1 to {most}.", "Geben Sie 1 bis {most} an.");
            return Err(Error::invalid(message).at("count").into());
        }
        Ok(json(StatusCode::OK, &PreviewJson::new(&service.preview(&request)?, &request, count)))
    })
}

#[derive(Serialize, ToSchema)]
struct TimerPage<'a> {
    items: Vec<ListedTimer<'a>>,
    /// The `cursor` of the next page; null on the last.
    next: Option<&'a str>,
}

/// List timers
///
/// Problems come first, and then the rest by due time. The keys for `sort` are `due`, `id`, `name`,
/// `state`, `started`, `left`, `progress` and `record`.
#[utoipa::path(get, path = "/v1/timers", params(RowQuery),
    responses((status = 200, body = TimerPage, description = "One page.")))]
async fn list_timers(
    State(app): State<App>,
    caller: Caller,
    Query(query): Query<RowQuery>,
) -> Reply {
    caller.call(|service| {
        let rows = query.read(ViewedList::Timers, &app, |filter, order, page, size| {
            service.list_timers(filter, order, page, size)
        })?;
        let items = rows.items(|timer, fields| ListedTimer { timer, fields });
        Ok(json(StatusCode::OK, &TimerPage { items, next: rows.next.as_deref() }))
    })
}

/// Count timers
#[utoipa::path(get, path = "/v1/timers/count", params(CountQuery),
    responses((status = 200, body = Count, description = "How many match.")))]
async fn count_timers(caller: Caller, Query(query): Query<CountQuery>) -> Reply {
    caller.reply(|service| {
        Ok(Count { count: service.count_timers(&query.filter(Subject::Timers)?)? })
    })
}

/// Read a timer
#[utoipa::path(get, path = "/v1/timers/{id}", params(("id" = i64, Path)),
    responses((status = 200, body = Timer, description = "The timer.")))]
async fn get_timer(caller: Caller, Path(id): Path<TimerId>) -> Reply {
    caller.reply(|service| Ok(service.timer(id)?))
}

/// Read a timer with its explanation, history, log and deliveries
#[utoipa::path(get, path = "/v1/timers/{id}/inspect", params(("id" = i64, Path)),
    responses((status = 200, body = TimerDetails, description = "Everything around it.")))]
async fn inspect_timer(caller: Caller, Path(id): Path<TimerId>) -> Reply {
    caller.call(|service| Ok(json(StatusCode::OK, &TimerDetails::from(&service.inspect(id)?))))
}
