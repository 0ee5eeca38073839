//! The configs in assets/examples, end to end on an injected clock, with real actions.
#![cfg(unix)]

mod desk;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use serde_json::Value;
use waitdeck::clock::Clock;
use waitdeck::model::{BranchStatus, Fields, Run, RunId, RunRequest, RunState, State};
use waitdeck::service::Service;

use crate::config::load;
use crate::support::{Sandbox, TestStore, at};

const INCIDENT: &str = include_str!("../../assets/examples/incident.toml");
const APPROVAL: &str = include_str!("../../assets/examples/approval.toml");
const DUNNING: &str = include_str!("../../assets/examples/dunning.toml");

/// Answers every request with 200, and passes on its body. Returns its address.
fn receive_webhooks(bodies: mpsc::Sender<Value>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let head = (&mut stream).lines().map(|line| line.unwrap().to_lowercase());
            let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            stream.read_exact(&mut body).unwrap();
            bodies.send(serde_json::from_slice(&body).unwrap()).unwrap();
            let reply = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
            stream.get_mut().write_all(reply).unwrap();
        }
    });
    address
}

struct Example {
    service: Service,
    clock: Clock,
    run: RunId,
    webhooks: mpsc::Receiver<Value>,
    sandbox: Sandbox,
}

impl Example {
    fn start(config: &str, workflow: &str, now: &str, fields: &[&str]) -> Self {
        let (sender, webhooks) = mpsc::channel();
        let sandbox = Sandbox::new(&config.replace("127.0.0.1:9000", &receive_webhooks(sender)));
        let clock = Clock::manual(at(now));
        let service = sandbox.service(&clock);
        let request = RunRequest {
            workflow: workflow.into(),
            record: Some("R-1".into()),
            set: Fields::from_assignments(fields).unwrap(),
            ..RunRequest::default()
        };
        let run = service.start_run(&request).unwrap().id;
        service.tick().unwrap();
        Self { service, clock, run, webhooks, sandbox }
    }

    fn incident() -> Self {
        let fields = ["state=open", "resolve_by=2027-03-05 12:00"];
        Self::start(INCIDENT, "incident", "2027-03-01T10:00:00+01:00", &fields)
    }

    /// Moves the clock from one due time to the next, as an engine would, up to `end`.
    fn run_until(&self, end: &str) {
        loop {
            self.service.tick().unwrap();
            self.service.deliver().unwrap();
            if self.clock.now() >= at(end) {
                return;
            }
            let timers = self.service.inspect_run(self.run).unwrap().timers;
            let waiting = timers.iter().filter(|timer| timer.state == State::Waiting);
            let next = waiting.filter_map(|timer| timer.due).fold(at(end), Ord::min);
            assert!(next > self.clock.now(), "a due timer did not fire");
            self.clock.set(next);
        }
    }

    fn set_at(&self, now: &str, assignment: &str) {
        self.run_until(now);
        self.service.set_record("R-1", &Fields::from_assignments([assignment]).unwrap()).unwrap();
        self.service.tick().unwrap();
    }

    fn run(&self) -> Run {
        self.service.run(self.run).unwrap()
    }

    fn field(&self, path: &str) -> Option<String> {
        self.service.record("R-1").unwrap().fields.text(path)
    }

    fn posted(&self) -> Vec<String> {
        self.webhooks.try_iter().map(|event| step_and_time(&event)).collect()
    }

    /// What a command wrote to `file`.
    fn written(&self, file: &str) -> Vec<String> {
        let lines = std::fs::read_to_string(self.sandbox.path(file)).unwrap_or_default();
        lines.lines().map(|line| step_and_time(&serde_json::from_str(line).unwrap())).collect()
    }
}

fn step_and_time(event: &Value) -> String {
    assert!(event["delivery"].is_string());
    assert_eq!(event["record"]["key"], "R-1");
    assert_eq!(event["timer"]["due"], event["at"]);
    format!("{} {}", event["run"]["step"].as_str().unwrap(), event["at"].as_str().unwrap())
}

#[test]
fn the_examples_load_together_without_warnings() {
    let all = [waitdeck::config::EXAMPLE, INCIDENT, APPROVAL, DUNNING, desk::DESK].join("\n");
    assert_eq!(load(&all).warnings, []);
    assert_eq!(Sandbox::new(&all).service(&Clock::system()).check_scripts(), []);
}

#[test]
fn an_incident_warns_twice_and_escalates() {
    let example = Example::incident();
    example.run_until("2027-03-31T00:00:00Z");
    let warnings = ["first warning 2027-03-03T10:00:00Z", "second warning 2027-03-04T10:30:00Z"];
    assert_eq!(example.posted(), warnings);
    assert_eq!(example.written("escalations.jsonl"), ["escalate 2027-03-05T11:00:00Z"]);
    assert_eq!(example.field("breached").as_deref(), Some("true"));
    assert_eq!(example.run().state, RunState::Finished);
}

#[test]
fn an_incident_on_hold_moves_every_later_step_by_the_working_time_paused() {
    let example = Example::incident();
    example.set_at("2027-03-01T16:00:00+01:00", "state=on hold");
    example.set_at("2027-03-02T09:00:00+01:00", "state=open");
    example.run_until("2027-03-31T00:00:00Z");
    let warnings = ["first warning 2027-03-03T12:00:00Z", "second warning 2027-03-04T12:30:00Z"];
    assert_eq!(example.posted(), warnings);
    assert_eq!(example.written("escalations.jsonl"), ["escalate 2027-03-05T13:00:00Z"]);
}

#[test]
fn an_incident_follows_its_deadline_and_stops_when_it_is_closed() {
    let example = Example::incident();
    example.set_at("2027-03-02T09:00:00+01:00", "resolve_by=2027-03-08 12:00");
    example.set_at("2027-03-04T09:00:00+01:00", "state=closed");
    example.run_until("2027-03-31T00:00:00Z");
    assert_eq!(example.posted(), ["first warning 2027-03-03T14:30:00Z"]);
    assert_eq!(example.written("escalations.jsonl"), [""; 0]);
    assert_eq!(example.run().state, RunState::Cancelled);
    let timers = example.service.inspect_run(example.run).unwrap().timers;
    let mut states: Vec<_> = timers.iter().map(|timer| timer.state).collect();
    states.sort();
    assert_eq!(states, [State::Finished, State::Cancelled]);
}

#[test]
fn an_approval_reminds_three_times_around_easter_and_then_asks_an_operator() {
    let example =
        Example::start(APPROVAL, "approval", "2027-03-23T10:00:00Z", &["approval=requested"]);
    example.run_until("2027-04-30T00:00:00Z");
    let times = ["2027-03-24T17:00:00Z", "2027-03-25T17:00:00Z", "2027-03-30T16:00:00Z"];
    assert_eq!(example.posted(), times.map(|time| format!("remind {time}")));
    assert_eq!(example.run().progress.branches[0].status, BranchStatus::Manual);
    example.service.choose(example.run, None, "reject", None).unwrap();
    example.service.tick().unwrap();
    assert_eq!(example.run().state, RunState::Finished);
    assert_eq!(example.run().progress.log.last().unwrap().message, "The request was rejected.");
}

#[test]
fn a_request_starts_its_approval_by_itself() {
    let store = TestStore::new(APPROVAL);
    let request = Fields::from_assignments(["approval=requested"]).unwrap();
    store.service.set_record("REQ-1", &request).unwrap();
    assert_eq!(store.matching("is:live workflow:approval").len(), 1);
}

#[test]
fn an_approval_ends_its_reminders_when_it_is_given() {
    let example =
        Example::start(APPROVAL, "approval", "2027-03-23T10:00:00Z", &["approval=requested"]);
    example.set_at("2027-03-25T09:00:00Z", "approval=approved");
    example.run_until("2027-04-30T00:00:00Z");
    assert_eq!(example.posted(), ["remind 2027-03-24T17:00:00Z"]);
    assert_eq!(example.run().progress.log.last().unwrap().message, "The request was approved.");
}

#[test]
fn an_unpaid_invoice_gets_three_letters_and_goes_to_collection() {
    let fields = ["status=open", "due_date=2027-03-01"];
    let example = Example::start(DUNNING, "dunning", "2027-02-15T15:00:00Z", &fields);
    example.run_until("2027-06-01T00:00:00Z");
    let letters = [
        "reminder 2027-03-04T05:00:00Z",
        "first notice 2027-03-15T05:00:00Z",
        "final notice 2027-03-29T05:00:00Z",
    ];
    assert_eq!(example.posted(), letters);
    assert_eq!(example.written("collection.jsonl"), ["collection 2027-04-05T21:00:00Z"]);
    assert_eq!(example.field("status").as_deref(), Some("in collection"));
    assert_eq!(example.run().state, RunState::Finished);
}

#[test]
fn a_payment_stops_the_letters() {
    let fields = ["status=open", "due_date=2027-03-01"];
    let example = Example::start(DUNNING, "dunning", "2027-02-15T15:00:00Z", &fields);
    example.set_at("2027-03-10T12:00:00Z", "status=paid");
    example.run_until("2027-06-01T00:00:00Z");
    assert_eq!(example.posted(), ["reminder 2027-03-04T05:00:00Z"]);
    assert_eq!(example.run().state, RunState::Finished);
}
