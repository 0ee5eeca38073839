//! `waitdeck serve` as a child process, and a client for it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use ureq::http::{HeaderMap, Request, Response};

use crate::support::{Running, Sandbox, eventually};

pub const TOKEN: &str = "main-token-for-tests";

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
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_idle_age(Duration::from_secs(2))
            .timeout_global(Some(Duration::from_secs(120)));
        Client { agent: config.build().into(), address: self.address(), token: token.to_owned() }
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
    agent: ureq::Agent,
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

impl Client {
    fn open(
        &self,
        request: ureq::http::request::Builder,
        path: &str,
        body: &str,
    ) -> Response<ureq::Body> {
        let request = request
            .uri(format!("http://{}{path}", self.address))
            .header("authorization", format!("Bearer {}", self.token));
        self.agent.run(request.body(body).unwrap()).unwrap()
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        let (head, mut body) =
            self.open(Request::builder().method(method), path, body).into_parts();
        let text = body.read_to_string().unwrap();
        Reply { status: head.status.as_u16(), headers: head.headers, text }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, &body.to_string())
    }

    /// The events of a stream, each checked against its message's id.
    pub fn stream(&self, query: &str, last_id: Option<i64>) -> impl Iterator<Item = Value> + use<> {
        let request =
            last_id.iter().fold(Request::builder(), |it, id| it.header("last-event-id", *id));
        let response = self.open(request, &format!("/v1/events/stream{query}"), "");
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        let lines = BufReader::new(response.into_body().into_reader()).lines().map(Result::unwrap);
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
        let (mut values, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.get(&format!("{path}&limit=3{cursor}")).json(200);
            values.extend(page["items"].as_array().unwrap().iter().map(|item| item[key].clone()));
            let Some(next) = page["next"].as_str() else { return values };
            cursor = format!("&cursor={next}");
        }
    }
}
