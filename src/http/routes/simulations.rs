//! What is played on a throwaway store: stories, and the future of a run.

use axum::extract::State;
use utoipa_axum::routes;

use crate::http::app::{App, Routes};
use crate::http::input::{Body, Path};
use crate::http::problem::Reply;
use crate::http::tokens::Caller;
use crate::model::{RunFuture, RunId};
use crate::service::{PlayedStory, StoryRequest};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(simulate)).routes(routes!(run_future))
}

/// Play a story on a throwaway store and clock
///
/// It uses the definitions in force, changes nothing and sends nothing, so a read-only token may
/// call it. A story that cannot be read is refused. One whose command fails has a `failure`.
#[utoipa::path(post, path = "/v1/simulate",
    request_body(content = StoryRequest,
        example = json!({"story": "2027-03-05T10:00:00Z add Tea --duration 10m\n+5m list"})),
    responses((status = 200, body = PlayedStory, description = "What happened.")))]
async fn simulate(
    State(app): State<App>,
    caller: Caller,
    Body(request): Body<StoryRequest>,
) -> Reply {
    let _turn = app.story_turns.acquire().await;
    caller.reply(|service| Ok((app.play_story)(service, &request)?))
}

/// Tell what a workflow run will do if nothing changes
#[utoipa::path(get, path = "/v1/runs/{id}/future", params(("id" = i64, Path)),
    responses((status = 200, body = RunFuture, description = "Its next steps, and how it ends.")))]
async fn run_future(State(app): State<App>, caller: Caller, Path(id): Path<RunId>) -> Reply {
    let _turn = app.future_turns.acquire().await;
    caller.reply(|service| Ok(service.run_future(id)?))
}
