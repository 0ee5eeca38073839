//! What every request can reach.

use std::sync::Arc;

use tokio::sync::{Semaphore, watch};

use super::metrics::Metrics;
use super::tokens::Tokens;
use crate::config::Config;
use crate::service::{Engine, Service, StoryPlayer};

pub type App = Arc<AppState>;
/// Routes together with their part of `/openapi.json`, so that the two cannot differ.
pub type Routes = utoipa_axum::router::OpenApiRouter<App>;

pub struct AppState {
    pub service: Service,
    pub engine: Arc<Engine>,
    pub metrics: Metrics,
    pub tokens: watch::Sender<Tokens>,
    /// The last config that loaded, for its views.
    pub config: watch::Sender<Config>,
    pub is_stopping: watch::Sender<bool>,
    /// A story's lines are commands, so the command line hands in its player.
    pub play_story: StoryPlayer,
    /// Each simulation takes a core and a store in memory, so few run at once.
    pub story_turns: Semaphore,
    pub future_turns: Semaphore,
}

impl AppState {
    /// Returns once the server has been told to stop.
    pub async fn stopped(&self) {
        let _ = self.is_stopping.subscribe().wait_for(|is_stopping| *is_stopping).await;
    }
}
