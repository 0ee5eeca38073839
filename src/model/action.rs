//! Actions, and their deliveries through the outbox.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::{BodyTemplate, DeliveryId, Hold, RunId, TimerId};
use crate::clock::{Duration, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    pub name: String,
    pub target: Target,
    /// How long one attempt may take.
    pub timeout: Duration,
    /// How often to try before the delivery counts as failed.
    pub attempts: u32,
    /// The pause after the first failure; it doubles after each further one.
    pub backoff: Duration,
    /// How many of its deliveries may be under way at once.
    pub concurrency: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// Runs in `folder`, with the event as JSON on stdin.
    Command {
        arguments: Vec<String>,
        folder: PathBuf,
        /// Variables that it gets, and whose values are masked in its output.
        own_secrets: Vec<String>,
        /// Variables that it does not get: the API's tokens, and the secrets of other actions.
        other_secrets: Vec<String>,
    },
    Webhook {
        url: Setting,
        headers: Vec<(String, Setting)>,
        /// The environment variable that holds the key for the HMAC signature.
        secret_env: Option<String>,
        /// Without one, the usual JSON is sent.
        body: Option<BodyTemplate>,
    },
}

impl Target {
    /// The environment variables that hold its secrets.
    pub fn secret_variables(&self) -> Vec<&str> {
        match self {
            Self::Command { own_secrets, .. } => own_secrets.iter().map(String::as_str).collect(),
            Self::Webhook { url, headers, secret_env, .. } => {
                let settings = headers.iter().map(|(_, value)| value).chain([url]);
                settings.filter_map(Setting::variable).chain(secret_env.as_deref()).collect()
            }
        }
    }

    /// `text` as a URL that a webhook can be sent to.
    pub(crate) fn web_url(text: &str) -> Option<reqwest::Url> {
        let text = text.trim();
        // The parser would also take `http:host` and `http:///host`, and drop line breaks.
        let (_, rest) = text.split_once("://")?;
        if rest.starts_with('/') || rest.contains(char::is_whitespace) {
            return None;
        }
        reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    }
}

/// A value from the config, or a secret that is read from the engine's environment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Plain(String),
    Env(String),
}

impl Setting {
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Plain(_) => None,
            Self::Env(name) => Some(name),
        }
    }
}

impl Action {
    /// With the default pauses, these last a little over three days.
    pub const ATTEMPTS: u32 = 90;
    pub const BACKOFF: Duration = Duration::seconds(1);

    /// An action with the default limits.
    pub fn new(name: String, target: Target) -> Self {
        Self {
            name,
            target,
            timeout: Duration::seconds(30),
            attempts: Self::ATTEMPTS,
            backoff: Self::BACKOFF,
            concurrency: 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[derive(ToSchema, IntoStaticStr, EnumString, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive, const_into_str)]
pub enum DeliveryState {
    Pending,
    Delivered,
    /// Its attempts are used up.
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Delivery {
    pub id: DeliveryId,
    /// What the receiver sees: unique across stores, and the same in every attempt.
    pub delivery: String,
    pub action: String,
    pub state: DeliveryState,
    pub timer: Option<TimerId>,
    pub run: Option<RunId>,
    pub created: Timestamp,
    pub next_attempt: Option<Timestamp>,
    /// Failed attempts since it was created or last retried.
    pub failures: u32,
    /// The latest attempts, oldest first.
    pub attempts: Vec<Attempt>,
    /// The hold that it waits behind, whatever `next_attempt` says. Others do not have this key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hold: Option<Hold>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    pub at: Timestamp,
    pub took: Duration,
    pub succeeded: bool,
    /// Such as `HTTP 503`, `exit 1` or `timed out`.
    pub status: String,
    /// The start of the reply or of the command's output.
    pub output: String,
}
