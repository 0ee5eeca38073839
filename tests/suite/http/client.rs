//! `waitdeck serve` as a child process, and a client for it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{RequestBuilder, Response};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::support::{Running, Sandbox, eventually};

pub const TOKEN: &str = "main-token-for-tests";

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct Serve {
    process: Running,
    log: PathBuf,
}

impl Serve {
    pub fn spawn(sandbox: &Sandbox, command: &mut Command) -> Self {
        let (_, log) = tempfile::NamedTempFile::new_in(&sandbox.folder).unwrap().keep().unwrap();
        let child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        Self { process: Running(child), log }
    }

    pub fn listening(sandbox: &Sandbox) -> (Self, Client) {
        let serve = Self::spawn(sandbox, listen(sandbox).env("WAITDECK_TOKEN", TOKEN));
        let client = serve.client(TOKEN);
        (serve, client)
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Waits for the `nth` line that holds `words`, from 1.
    pub fn logged(&self, words: &str, nth: usize) -> String {
        eventually(words, || {
            let log = self.log();
            let mut lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
            lines.by_ref().filter(|line| line.contains(words)).nth(nth - 1).map(String::from)
        })
    }

    pub fn address(&self) -> String {
        let line = self.logged("listening on http://", 1);
        line.split("http://").nth(1).unwrap().split([' ', '"', '\n']).next().unwrap().to_owned()
    }

    pub fn client(&self, token: &str) -> Client {
        #[allow(deprecated, reason = "the provider that the product uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let agent = reqwest::Client::builder()
            .tls_certs_only([])
            .no_proxy()
            .pool_idle_timeout(Duration::from_secs(2))
            .timeout(Duration::from_mins(2));
        Client { agent: agent.build().unwrap(), address: self.address(), token: token.to_owned() }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process.0), signal).unwrap();
    }

    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        eventually("the exit", || self.process.0.try_wait().unwrap())
    }
}

pub fn listen(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.command(&["serve", "--listen", "127.0.0.1:0"]);
    command.env_remove("WAITDECK_TOKEN");
    command
}

pub struct Client {
    agent: reqwest::Client,
    pub address: String,
    token: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// The detail of a problem document with this status and field; "" stands for none.
    #[track_caller]
    pub fn problem(&self, status: u16, field: &str) -> String {
        let problem = self.json(status);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_eq!(problem["status"], status);
        assert_eq!(problem["field"].as_str().unwrap_or_default(), field, "{problem}");
        problem["detail"].as_str().unwrap().to_owned()
    }
}

fn open(request: RequestBuilder) -> Response {
    RUNTIME.block_on(async { request.send().await }).unwrap()
}

impl Client {
    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("http://{}{path}", self.address);
        self.agent.request(method.parse().unwrap(), url).bearer_auth(&self.token)
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        let response = open(self.request(method, path).body(body.to_owned()));
        Reply {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: RUNTIME.block_on(response.text()).unwrap(),
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    pub fn post(&self, path: &str, body: impl Into<Value>) -> Reply {
        self.send("POST", path, &body.into().to_string())
    }

    /// The lines of an event stream, as they come.
    pub fn stream_lines(
        &self,
        query: &str,
        last_id: Option<i64>,
    ) -> impl Iterator<Item = String> + use<> {
        let mut request = self.request("GET", &format!("/v1/events/stream{query}"));
        if let Some(id) = last_id {
            request = request.header("last-event-id", id);
        }
        let mut response = open(request);
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let mut bytes = std::iter::from_fn(move || RUNTIME.block_on(response.chunk()).unwrap())
            .flatten()
            .peekable();
        std::iter::from_fn(move || {
            bytes.peek()?;
            Some(
                String::from_utf8(bytes.by_ref().take_while(|byte| *byte != b'\n').collect())
                    .unwrap(),
            )
        })
    }

    /// The events of a stream, each checked against its message's id.
    pub fn stream(&self, query: &str, last_id: Option<i64>) -> impl Iterator<Item = Value> + use<> {
        let lines = self.stream_lines(query, last_id);
        let lines = lines.skip_while(|line| !line.is_empty());
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with(':'));
        std::iter::from_fn(move || {
            let (id, data) = (lines.next()?, lines.next().unwrap());
            let event: Value = serde_json::from_str(data.strip_prefix("data: ").unwrap()).unwrap();
            assert_eq!(id, format!("id: {}", event["id"]));
            Some(event)
        })
    }

    /// One key of every item of a list, read in pages of three. `path` has a query.
    pub fn column(&self, path: &str, key: &str) -> Vec<Value> {
        let mut values = Vec::new();
        let mut cursor = String::new();
        loop {
            let page = self.get(&format!("{path}&limit=3{cursor}")).json(200);
            values.extend(page["items"].as_array().unwrap().iter().map(|item| item[key].clone()));
            let Some(next) = page["next"].as_str() else { return values };
            cursor = format!("&cursor={next}");
        }
    }
}
