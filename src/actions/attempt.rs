//! Makes one attempt at an action of either kind.

use std::sync::Arc;

use super::client::Client;
use super::command;
use super::message::{Message, Reply};
use crate::model::{Action, Target};

/// Runs the command or posts to the webhook. Every failure is a reply, so that it is stored.
pub async fn attempt(action: Arc<Action>, message: Message, client: Client) -> Reply {
    if let Target::Command { .. } = action.target {
        return command::run(&action, &message, &client).await;
    }
    match client.webhook(&action) {
        Ok(webhook) => webhook.post(message).await,
        Err(cause) => Reply::failed(cause),
    }
}
