//! The routes for monitoring. They need no token, so they hold no text of users and no paths.

use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Serialize;
use tokio::task::block_in_place;
use utoipa::ToSchema;
use utoipa_axum::routes;

use crate::http::app::{App, Routes};
use crate::http::metrics::METRICS_TYPE;
use crate::http::problem::{Problem, Reply, json};
use crate::service::EngineStatus;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_health)).routes(routes!(get_metrics))
}

#[derive(Serialize, ToSchema)]
struct Health {
    /// Always `ok`.
    status: &'static str,
    /// `here`, or `elsewhere` while this process stands by.
    engine: &'static str,
    /// Whether an operator holds any action. That is no failure.
    held: bool,
}

/// Tell whether an engine is ticking on this store
#[utoipa::path(get, path = "/healthz",
    responses((status = 200, body = Health, description = "It is.")))]
async fn get_health(State(app): State<App>) -> Reply {
    let engine = block_in_place(|| ticking_engine(&app)).ok_or_else(|| {
        unavailable("Timers cannot fire, or changes cannot be committed. See the log, or run `waitdeck doctor`.")
    })?;
    let holds = block_in_place(|| app.service.holds()).map_err(|error| {
        tracing::error!(%error, "cannot read the holds");
        unavailable("The store cannot be read. See the log.")
    })?;
    Ok(json(StatusCode::OK, &Health { status: "ok", engine, held: !holds.is_empty() }))
}

/// Read the Prometheus metrics
#[utoipa::path(get, path = "/metrics", responses((status = 200, body = String,
    content_type = "application/openmetrics-text", description = "The metrics.")))]
async fn get_metrics(State(app): State<App>) -> Reply {
    let text = block_in_place(|| app.metrics.render(&app.service, ticking_engine(&app).is_some()));
    let text = text.map_err(|error| {
        tracing::error!(%error, "cannot read the metrics");
        unavailable("The store cannot be read. See the log.")
    })?;
    Ok(([(header::CONTENT_TYPE, METRICS_TYPE)], text).into_response())
}

fn unavailable(detail: &str) -> Problem {
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, detail)
}

/// Says where the engine ticks, unless it is failing or there is none.
fn ticking_engine(app: &App) -> Option<&'static str> {
    match app.engine.status() {
        EngineStatus::Running => Some("here"),
        EngineStatus::Standby => {
            let works = app.service.engine().is_some() && app.service.engine_failure().is_none();
            if works { Some("elsewhere") } else { None }
        }
        EngineStatus::Failing(_) => None,
    }
}
