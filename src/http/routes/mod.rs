//! The routes. Each reads its input, calls the service once, and writes the result.

mod definitions;
mod events;
mod health;
mod operations;
mod overview;
mod records;
mod runs;
mod timers;

use axum::Router;
use axum::body::Bytes;
use axum::http::{Method, StatusCode, Uri, header};
use axum::routing::get;
use utoipa::OpenApi;

use super::api::{Api, App};
use super::input::nothing_at;
use super::problem::Problem;
use crate::model::{DeliveryState, Event, SortKey};

#[derive(OpenApi)]
#[openapi(info(title = "waitdeck"), components(schemas(Problem, Event, SortKey, DeliveryState)))]
struct Base;

pub fn router() -> Router<App> {
    let parts = [
        timers::add_to,
        operations::add_to,
        runs::add_to,
        records::add_to,
        events::add_to,
        definitions::add_to,
        overview::add_to,
        health::add_to,
    ];
    let api = parts.into_iter().fold(Api::new(Base::openapi()), |api, add_to| add_to(api));
    let description = Bytes::from(api.description.to_json().unwrap_or_default());
    api.router
        .route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], description)))
        .fallback(async |uri: Uri| nothing_at(uri.path()))
        .method_not_allowed_fallback(async |method: Method| {
            let detail = format!("This route does not take {method}. See the Allow header.");
            Problem::new(StatusCode::METHOD_NOT_ALLOWED, detail)
        })
}
