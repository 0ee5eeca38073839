//! Timers that repeat.

mod changes;
mod firing;
mod interfaces;
mod rules;
mod working_days;

use serde_json::Value;
use waitdeck::model::{EventKind, State, Timer};
use waitdeck::text::Language;

use crate::support::{TestStore, request};

const CONFIG: &str = r#"
[schedules.desk]
zone = "America/New_York"
hours = { mon-fri = ["09:00-17:00"] }
holidays = ["US"]

[schedules.nights]
zone = "UTC"
hours = { mon-fri = ["22:00-06:00"] }
holidays = ["2027-03-26", "2027-03-29"]

[actions.note]
command = ["true"]

[workflows.closing]
steps = [{ name = "sign", manual = "Sign the books" }]

[workflows.quick]
steps = [{ name = "say", log = "done" }]
"#;

fn store() -> TestStore {
    TestStore::new(CONFIG)
}

/// The first occurrences of a request, as `MM-DDTHH:MM` in UTC.
fn first(store: &TestStore, options: Value, count: usize) -> Vec<String> {
    let explanation = store.service.preview(&request(options)).unwrap().explanation;
    explanation.occurrences().take(count).map(|at| at.to_string()[5..16].to_owned()).collect()
}

fn refusal(store: &TestStore, options: Value) -> String {
    store.service.preview(&request(options)).unwrap_err().to_string()
}

/// The timers of a series in one state, oldest first.
fn timers(store: &TestStore, series: i64, state: State) -> Vec<Timer> {
    let ids = store.matching(&format!("series:{series} state:{}", state.into_str()));
    ids.into_iter().map(|id| store.service.timer(id).unwrap()).collect()
}

fn live(store: &TestStore, series: i64) -> Timer {
    let ids = store.matching(&format!("series:{series} is:live"));
    assert_eq!(ids.len(), 1, "a series has one live timer");
    store.service.timer(ids[0]).unwrap()
}

fn due(timer: &Timer) -> String {
    timer.due.unwrap().to_string()[5..16].to_owned()
}

fn fired(store: &TestStore, series: i64) -> Vec<String> {
    timers(store, series, State::Finished).iter().map(due).collect()
}

/// The reasons of a timer's events of skipping.
fn skips(store: &TestStore, timer: i64) -> Vec<String> {
    let history = store.service.inspect(timer).unwrap().history;
    let skips = history.into_iter().filter(|event| event.kind == EventKind::Skipped);
    skips.map(|event| event.reason.unwrap().get(Language::English).to_owned()).collect()
}
