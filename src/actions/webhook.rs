//! Posts the message as JSON, or the action's `body` filled from it.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Request, Response, Url};
use tokio::time::{Instant, timeout_at};

use super::body;
use super::environment::{required, variable};
use super::message::{Message, Reply, cut_to_limit};
use super::proxy::{self, Proxy};
use super::resolver::Resolver;
use super::secrets::{Secrets, sounds_secret};
use super::trust::Trust;
use crate::clock::Duration;
use crate::model::{Action, Setting, Target};

/// A connection is used again only after its reply was read. Past this, a new one is cheaper.
const LONGEST_REPLY: usize = 256 * 1024;

type Signer = Hmac<sha2::Sha256>;

/// All of an action's request that is the same for every delivery, and its connections.
#[derive(Debug)]
pub struct Webhook {
    pub action: Arc<Action>,
    connections: reqwest::Client,
    template: Request,
    signer: Option<Signer>,
    secrets: Secrets,
    proxy: Option<Proxy>,
    trust: Arc<Trust>,
    met_unknown_issuer: AtomicBool,
}

impl Webhook {
    pub fn new(action: Arc<Action>, trust: Arc<Trust>) -> Result<Self, String> {
        let Target::Webhook { url, headers, secret_env, .. } = &action.target else {
            return Err("not a webhook".to_owned());
        };
        let mut secrets = Secrets::default();
        let url = read_url(url, &mut secrets)?;
        let headers = read_headers(headers, &mut secrets)?;
        let key = secret_env.as_ref().map(|name| read_secret(name, &mut secrets)).transpose()?;
        let signer = key.and_then(|key| Signer::new_from_slice(key.as_bytes()).ok());
        let proxy = proxy::choose(&url, variable)?;
        if let Some(proxy) = &proxy {
            secrets.add_password_of(&proxy.url);
        }
        let connections = http_client(&action, &trust, proxy.as_ref()).map_err(describe)?;
        let template = connections.post(url).headers(headers).build().map_err(describe)?;
        let met_unknown_issuer = AtomicBool::new(false);
        Ok(Self {
            action,
            connections,
            template,
            signer,
            secrets,
            proxy,
            trust,
            met_unknown_issuer,
        })
    }

    /// Whether the certificates should be read again, because a missing authority may have been
    /// installed since.
    pub fn needs_new_trust(&self) -> bool {
        self.met_unknown_issuer.load(Ordering::Relaxed) && !self.trust.is_fresh()
    }

    pub async fn post(&self, message: Message) -> Reply {
        let request = match self.request(message) {
            Ok(request) => request,
            Err(error) => return Reply::failed(error.to_string()),
        };
        let deadline = Instant::now() + self.action.timeout.to_std();
        let mut response = match timeout_at(deadline, self.connections.execute(request)).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => return Reply::failed(self.explain(error)),
            Err(_) => return Reply::timed_out(&self.action),
        };
        // The status decides, whatever becomes of the body.
        let mut body = Vec::new();
        let _ = timeout_at(deadline, self.read_body(&mut response, &mut body)).await;
        let succeeded = response.status().is_success();
        Reply {
            succeeded,
            status: format!("HTTP {}", response.status().as_u16()),
            output: cut_to_limit(&self.secrets.mask(&body)),
            retry_after: if succeeded { None } else { retry_after(response.headers()) },
        }
    }

    fn request(&self, message: Message) -> Result<Request, Box<dyn Error + Send + Sync>> {
        let json = match &self.action.target {
            Target::Webhook { body: Some(template), .. } => body::render(template, &message.json)?,
            _ => message.json,
        };
        let mut request = self.template.try_clone().ok_or("the request cannot be repeated")?;
        let headers = request.headers_mut();
        headers.insert("idempotency-key", message.delivery.try_into()?);
        if let Some(signer) = &self.signer {
            headers.insert("waitdeck-signature", signature(signer, &json).try_into()?);
        }
        *request.body_mut() = Some(json.into());
        Ok(request)
    }

    /// Reads the reply's body, and keeps in `start` as much as masking needs.
    async fn read_body(&self, response: &mut Response, start: &mut Vec<u8>) {
        let mut length = 0;
        while length < LONGEST_REPLY
            && let Ok(Some(chunk)) = response.chunk().await
        {
            length += chunk.len();
            let room = self.secrets.bytes_to_read() - start.len();
            start.extend_from_slice(&chunk[..chunk.len().min(room)]);
        }
    }

    fn explain(&self, error: reqwest::Error) -> String {
        let mut words = self.secrets.mask(describe(error).as_bytes());
        if words.contains("UnknownIssuer") {
            self.met_unknown_issuer.store(true, Ordering::Relaxed);
            words = format!("{words}; {}", self.trust.advice);
        }
        match &self.proxy {
            Some(proxy) => format!("{words} (through the proxy in {})", proxy.variable),
            None => words,
        }
    }
}

fn http_client(
    action: &Action,
    trust: &Trust,
    proxy: Option<&Proxy>,
) -> reqwest::Result<reqwest::Client> {
    let builder = reqwest::Client::builder()
        .tls_backend_preconfigured(trust.tls.clone())
        .dns_resolver(Resolver::default())
        // A redirect would send the message, and its secrets, where nobody configured.
        .redirect(reqwest::redirect::Policy::none())
        .pool_max_idle_per_host(action.concurrency);
    let builder = match proxy {
        Some(proxy) => builder.proxy(reqwest::Proxy::all(proxy.url.clone())?),
        None => builder.no_proxy(),
    };
    builder.user_agent(concat!("waitdeck/", env!("CARGO_PKG_VERSION"))).build()
}

fn read_secret(name: &str, secrets: &mut Secrets) -> Result<String, String> {
    let value = required(name)?;
    secrets.add(&value);
    Ok(value)
}

fn read_setting(setting: &Setting, secrets: &mut Secrets) -> Result<String, String> {
    match setting {
        Setting::Plain(value) => Ok(value.clone()),
        Setting::Env(name) => read_secret(name, secrets),
    }
}

fn read_url(setting: &Setting, secrets: &mut Secrets) -> Result<Url, String> {
    let url = Target::web_url(&read_setting(setting, secrets)?).ok_or_else(|| {
        let holder = setting.variable().unwrap_or("webhook");
        format!("{holder} does not hold a URL that starts with http:// or https://")
    })?;
    secrets.add_parts_of(&url);
    Ok(url)
}

fn read_headers(
    settings: &[(String, Setting)],
    secrets: &mut Secrets,
) -> Result<HeaderMap, String> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    for (name, setting) in settings {
        let text = read_setting(setting, secrets)?;
        // A secret that was read from a file often ends in a line break.
        let (Ok(header), Ok(value)) = (HeaderName::try_from(name), text.trim().parse()) else {
            return Err(format!("the header {name} is not one line of text"));
        };
        if sounds_secret(name) {
            secrets.add(&text);
        }
        headers.insert(header, value);
    }
    Ok(headers)
}

/// Words an error by its two innermost causes. The outer ones say only that a request failed.
fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let mut causes: Vec<String> = chain.map(ToString::to_string).collect();
    causes.dedup();
    causes[causes.len().saturating_sub(2)..]
        .join(": ")
        .replace("client error (Connect)", "cannot connect")
}

fn signature(signer: &Signer, body: &str) -> String {
    format!("sha256={}", hex::encode(signer.clone().chain_update(body).finalize().into_bytes()))
}

/// Reads `Retry-After`. A date is measured against the receiver's own clock, if the reply tells
/// that.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    if let Ok(seconds) = text("retry-after")?.parse::<u32>() {
        return Some(Duration::seconds(seconds.into()));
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
            signature(&Signer::new_from_slice(b"Jefe").unwrap(), "what do ya want for nothing?"),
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
