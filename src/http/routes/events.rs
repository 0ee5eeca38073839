//! The audit trail, as pages and as server-sent events.

use std::convert::Infallible;
use std::io::Write;
use std::time::Duration;

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use tokio::time::{Instant, sleep_until};
use utoipa::IntoParams;
use utoipa_axum::routes;

use crate::Result;
use crate::http::app::{App, Routes};
use crate::http::input::{self, Query};
use crate::http::paging::{FilteredList, list_page, read_page_by_id};
use crate::http::problem::{Problem, Reply};
use crate::http::tokens::Caller;
use crate::model::{Event, EventId, Filter, Page, Subject};
use crate::service::Changes;

const RESUME_HEADER: &str = "Last-Event-ID";
const EVENTS_PER_CHUNK: usize = 1024;
/// Proxies close a connection that stays silent, and only a write finds a dead reader.
const HEARTBEAT: Duration = Duration::from_secs(15);

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_events)).routes(routes!(stream_events))
}

list_page!(EventPage of Event);

/// List events, oldest first
#[utoipa::path(get, path = "/v1/events", params(FilteredList),
    responses((status = 200, body = EventPage, description = "One page.")))]
async fn list_events(caller: Caller, Query(query): Query<FilteredList>) -> Reply {
    caller.reply(|service| {
        let filter = query.filter(Subject::Events)?;
        let read = |page: &_, size| service.events(&filter, page, size);
        read_page_by_id(query.cursor.as_deref(), query.limit, query.reverse, read, |event| event.id)
            .map(EventPage::from)
    })
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct StreamQuery {
    /// Terms that must all hold, such as `to:finished`.
    filter: Option<String>,
    /// For dates in the filter that have no offset. GMT by default.
    zone: Option<String>,
    /// Starts after this event, unless `Last-Event-ID` is sent. 0 replays all.
    after: Option<u64>,
}

/// Follow events as they commit
///
/// Each message has an `id`, and an `Event` as its data. Without `Last-Event-ID` or `after`, the
/// stream starts now. It opens with the `id` that it starts after, and no data.
#[utoipa::path(get, path = "/v1/events/stream",
    params(StreamQuery, ("Last-Event-ID" = Option<u64>, Header, nullable = false)),
    responses(
        (status = 200, content_type = "text/event-stream", description = "Server-sent events."),
        (status = 409, body = Problem, content_type = "application/problem+json",
            description = "The store has not reached that event.")))]
async fn stream_events(
    State(app): State<App>,
    caller: Caller,
    headers: HeaderMap,
    Query(query): Query<StreamQuery>,
) -> Reply {
    let filter = input::filter(query.filter.as_deref(), Subject::Events, query.zone.as_deref())?;
    // Listening starts before the first read, so that no commit falls between the two.
    let changes = caller.service.changes();
    let newest = caller.call(|service| Ok(service.last_event()?))?;
    let sent = starting_point(&headers, query.after, newest)?;
    let follower = Follower { app, caller, filter, changes, sent, is_behind: true };
    let chunks = stream::unfold(follower, async |mut follower| {
        follower.next_chunk().await.map(|chunk| (chunk, follower))
    });
    // With this id, a client that reconnects before its first event resumes here, and not at "now".
    let greeting = stream::iter([format!(": after {sent}\nid: {sent}\n\n").into_bytes()]);
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-cache"),
        // Tells nginx to pass each event on at once.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, Body::from_stream(greeting.chain(chunks).map(Ok::<_, Infallible>)))
        .into_response())
}

/// The event that the stream starts after. The header counts before the query.
fn starting_point(headers: &HeaderMap, after: Option<u64>, newest: EventId) -> Reply<EventId> {
    let header = headers.get(RESUME_HEADER).filter(|value| !value.is_empty());
    let (field, id) = match (header, after) {
        (Some(value), _) => (RESUME_HEADER, value.to_str().ok().and_then(|id| id.parse().ok())),
        (None, Some(id)) => ("after", Some(id)),
        (None, None) => return Ok(newest),
    };
    let id = id.ok_or_else(|| Problem::invalid(field, "Give the id of an event, a number."))?;
    EventId::try_from(id).ok().filter(|id| *id <= newest).ok_or_else(|| {
        let detail = format!(
            "The newest event is {newest}, so {id} is from another store, or from before a restore. Connect without {field}."
        );
        Problem::new(StatusCode::CONFLICT, detail).at(field)
    })
}

/// Reads from the store when the socket has room, so a slow reader holds no events in memory.
struct Follower {
    app: App,
    caller: Caller,
    filter: Filter,
    changes: Changes,
    /// Every match up to this event has been handed on.
    sent: EventId,
    is_behind: bool,
}

impl Follower {
    /// Waits for the next events or a heartbeat. `None` ends the stream, and the client resumes.
    async fn next_chunk(&mut self) -> Option<Vec<u8>> {
        let heartbeat = Instant::now() + HEARTBEAT;
        let mut tokens = self.app.tokens.subscribe();
        loop {
            tokio::select! {
                biased;
                () = self.app.stopped() => return None,
                _ = tokens.wait_for(|tokens| !tokens.admits(&self.caller)) => return None,
                () = sleep_until(heartbeat) => return Some(b":\n\n".to_vec()),
                () = async {}, if self.is_behind => {}
                () = self.changes.next() => {}
            }
            match tokio::task::block_in_place(|| self.read()) {
                Ok(chunk) if chunk.is_empty() => {}
                Ok(chunk) => return Some(chunk),
                Err(error) => {
                    tracing::error!(%error, "an event stream ended");
                    return None;
                }
            }
        }
    }

    fn read(&mut self) -> Result<Vec<u8>> {
        let service = &self.caller.service;
        // What a filter has passed over once is not read again.
        let passed = if self.filter.is_empty() { self.sent } else { service.last_event()? };
        let events = service.events(&self.filter, &Page::After(self.sent), EVENTS_PER_CHUNK)?;
        self.is_behind = events.len() == EVENTS_PER_CHUNK;
        let last = events.last().map_or(self.sent, |event| event.id);
        self.sent = if self.is_behind { last } else { last.max(passed) };
        let mut chunk = Vec::new();
        for event in &events {
            // Writing to a Vec cannot fail, and compact JSON has no line break.
            let _ = write!(chunk, "id: {}\ndata: ", event.id);
            let _ = serde_json::to_writer(&mut chunk, event);
            chunk.extend_from_slice(b"\n\n");
        }
        Ok(chunk)
    }
}
