//! Posts the message as JSON.

use std::io::Read;
use std::time::SystemTime;

use hmac::{Hmac, KeyInit, Mac};
use ureq::http::{HeaderMap, Uri};

use super::{Message, OUTPUT_LIMIT, Reply};
use crate::clock::Duration;
use crate::model::{Action, Setting, Target};

/// Keeps connections open between deliveries.
#[derive(Clone, Debug)]
pub struct Client(ureq::Agent);

impl Default for Client {
    fn default() -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would send the message, and its secrets, where nobody configured.
            .max_redirects(0)
            .max_idle_connections(64)
            .max_idle_connections_per_host(16)
            .user_agent(concat!("waitdeck/", env!("CARGO_PKG_VERSION")));
        Self(config.build().into())
    }
}

impl Client {
    pub(super) fn post(&self, action: &Action, message: &Message) -> Reply {
        let mut secrets = Vec::new();
        let mut reply = self.send(action, message, &mut secrets).unwrap_or_else(|failure| failure);
        // Replies are stored, and a receiver or an error may quote what it was sent.
        for secret in secrets.iter().flat_map(|secret| secret.split_whitespace().last()) {
            reply.status = reply.status.replace(secret, "[secret]");
            reply.output = reply.output.replace(secret, "[secret]");
        }
        reply.output.truncate(reply.output.floor_char_boundary(OUTPUT_LIMIT));
        reply
    }

    fn send(
        &self,
        action: &Action,
        message: &Message,
        secrets: &mut Vec<String>,
    ) -> Result<Reply, Reply> {
        let Target::Webhook { url, headers, secret_env } = &action.target else {
            return Err(Reply::failed("not a webhook"));
        };
        let mut value_of = |setting: &Setting| match setting {
            Setting::Plain(value) => Ok(value.clone()),
            Setting::Env(name) => match std::env::var(name) {
                Ok(value) if !value.is_empty() => {
                    secrets.push(value.clone());
                    Ok(value)
                }
                _ => Err(Reply::failed(format!(
                    "the environment variable {name} is not set for the engine"
                ))),
            },
        };
        let url: Uri =
            value_of(url)?.parse().map_err(|error| Reply::failed(format!("bad URL: {error}")))?;
        let mut request = self.0.post(&url).header("Idempotency-Key", &message.delivery);
        request = request.content_type("application/json");
        for (name, setting) in headers {
            request = request.header(name, value_of(setting)?);
        }
        if let Some(name) = secret_env {
            let key = value_of(&Setting::Env(name.clone()))?;
            request = request.header("Waitdeck-Signature", signature(&key, &message.json));
        }
        let mut config = request.config().timeout_global(Some(action.timeout.to_std()));
        if url.host().is_some_and(|host| ["localhost", "[::1]", "127.0.0.1"].contains(&host)) {
            config = config.proxy(None);
        }
        let mut response = config.build().send(&message.json).map_err(|error| match error {
            ureq::Error::Timeout(_) => Reply::timed_out(action),
            other => Reply::failed(other.to_string()),
        })?;
        // More than is kept, so that a secret across the cut is still found. The status decides,
        // whatever becomes of the body.
        let mut body = Vec::new();
        let _ =
            response.body_mut().as_reader().take(4 * OUTPUT_LIMIT as u64).read_to_end(&mut body);
        Ok(Reply {
            succeeded: response.status().is_success(),
            status: format!("HTTP {}", response.status().as_u16()),
            output: String::from_utf8_lossy(&body).trim().to_owned(),
            retry_after: retry_after(response.headers()),
        })
    }
}

fn signature(key: &str, body: &str) -> String {
    let mac = Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes());
    let digest = mac.map(|mac| hex::encode(mac.chain_update(body).finalize().into_bytes()));
    format!("sha256={}", digest.unwrap_or_default())
}

/// A date is measured against the receiver's own clock where it tells us that.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    if let Ok(seconds) = text("retry-after")?.parse() {
        return Some(Duration::seconds(seconds));
    }
    let wait =
        date("retry-after")?.duration_since(date("date").unwrap_or_else(SystemTime::now)).ok()?;
    Some(Duration::from_seconds(wait.as_secs_f64()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_matches_the_second_case_of_rfc_4231() {
        assert_eq!(
            signature("Jefe", "what do ya want for nothing?"),
            "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"
        );
    }

    #[test]
    fn retry_after_may_be_a_date() {
        let mut headers = HeaderMap::new();
        headers.insert("date", "Mon, 01 Mar 2027 10:00:00 GMT".parse().unwrap());
        headers.insert("retry-after", "Mon, 01 Mar 2027 10:02:00 GMT".parse().unwrap());
        assert_eq!(retry_after(&headers), Some(Duration::minutes(2)));
    }
}
