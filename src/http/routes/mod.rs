//! The routes. Each reads its input, calls the service once, and writes the result.

mod config_plan;
mod definitions;
mod events;
mod fields;
mod health;
mod holds;
mod operation_keys;
mod operations;
mod overview;
mod record_import;
mod records;
mod runs;
mod simulations;
mod slas;
mod timers;
mod undo;

use axum::Router;
use axum::body::Bytes;
use axum::http::{Method, StatusCode, Uri, header};
use axum::routing::get;

use super::app::{App, Routes};
use super::input::nothing_at;
use super::openapi;
use super::problem::Problem;

pub fn router() -> Router<App> {
    let (router, mut description) = Routes::with_openapi(openapi::base())
        .merge(timers::routes())
        .merge(operations::routes())
        .merge(undo::routes())
        .merge(runs::routes())
        .merge(records::routes())
        .merge(slas::routes())
        .merge(fields::routes())
        .merge(events::routes())
        .merge(definitions::routes())
        .merge(config_plan::routes())
        .merge(overview::routes())
        .merge(simulations::routes())
        .merge(holds::routes())
        .merge(health::routes())
        .split_for_parts();
    openapi::complete(&mut description);
    let description = Bytes::from(description.to_json().unwrap_or_default());
    router
        .route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], description)))
        .fallback(async |uri: Uri| nothing_at(uri.path()))
        .method_not_allowed_fallback(async |method: Method| {
            let detail = format!("This route does not take {method}. See the Allow header.");
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, detail)
        })
}
