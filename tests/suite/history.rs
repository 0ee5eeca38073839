//! A run's course depends on its history alone: not on downtime, load or who moved it.

mod damage;
mod definitions;
mod errors;
#[cfg(unix)]
mod interfaces;
mod order;
mod schedules;
#[cfg(unix)]
pub mod slow_scripts;
mod starts;
mod versions;
mod work;

use serde_json::Value;
use waitdeck::calendar::Zone;
use waitdeck::model::{Event, EventKind, Filter, Page, RunRequest, Subject};

use crate::support::TestStore;

fn run_request(json: Value) -> RunRequest {
    serde_json::from_value(json).unwrap()
}

fn start(desk: &TestStore, request: Value) -> i64 {
    desk.service.start_run(&run_request(request)).unwrap().id
}

fn events(desk: &TestStore, kind: EventKind) -> Vec<Event> {
    let all = Filter::parse("", Subject::Events, Zone::UTC).unwrap();
    let mut events = desk.service.events(&all, &Page::First, 1_000_000).unwrap();
    events.retain(|event| event.kind == kind);
    events
}

fn count_runs(desk: &TestStore, filter: &str) -> u64 {
    desk.service.count_runs(&Filter::parse(filter, Subject::Runs, Zone::UTC).unwrap()).unwrap()
}

fn log(desk: &TestStore, run: i64) -> Vec<String> {
    desk.service.run(run).unwrap().progress.log.into_iter().map(|line| line.message).collect()
}

/// The fields of the record `R`.
fn fields(desk: &TestStore) -> Value {
    Value::Object(desk.service.record("R").unwrap().fields.0)
}
