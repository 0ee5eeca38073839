//! One attempt at an action: a command or a webhook.

mod command;
mod webhook;

use std::sync::Arc;

use crate::clock::Duration;
use crate::model::{Action, Target};

pub use webhook::Client;

/// Bytes of output that an attempt keeps.
const OUTPUT_LIMIT: usize = 2048;

/// What an action receives.
#[derive(Clone, Debug)]
pub struct Message {
    /// The same in every attempt.
    pub delivery: String,
    pub json: String,
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub succeeded: bool,
    pub status: String,
    pub output: String,
    /// How long the receiver asked us to stay away.
    pub retry_after: Option<Duration>,
}

impl Reply {
    pub fn failed(status: impl Into<String>) -> Self {
        Self { status: status.into(), ..Self::default() }
    }

    fn timed_out(action: &Action) -> Self {
        Self::failed(format!(
            "timed out after {}",
            crate::calendar::format_duration(action.timeout)
        ))
    }
}

pub async fn attempt(action: Arc<Action>, message: Message, client: Client) -> Reply {
    if let Target::Command { arguments, folder } = &action.target {
        return command::run(&action, arguments, folder, &message).await;
    }
    let sent = tokio::task::spawn_blocking(move || client.post(&action, &message));
    sent.await.unwrap_or_else(|error| Reply::failed(error.to_string()))
}
