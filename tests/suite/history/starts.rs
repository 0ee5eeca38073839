//! A run's key, and a start that lies in the past or ahead.

use serde_json::json;
use waitdeck::ErrorKind;
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{Operation, State};

use super::{count_runs, fields, run_request, start};
use crate::support::{TestStore, at};
use crate::workflows::{GUARDS, TWO_TIMERS, deliveries, position, workflow};

const STEPS: &[&str] = &[
    "name = 'greet', action = 'note'",
    TWO_TIMERS[0],
    "name = 'mark', set = { late = true }",
    TWO_TIMERS[1],
];

#[test]
fn a_repeat_with_a_key_gives_the_first_run_and_changes_nothing() {
    let desk = TestStore::new(&workflow("", STEPS));
    let request =
        run_request(json!({ "workflow": "w", "record": "R", "key": "k", "set": { "n": 1 } }));
    let first = desk.service.start_or_find_run(&request).unwrap();
    desk.set(json!({ "n": 2 }));
    desk.clock.advance(Duration::minutes(5));
    desk.reload("[actions.note]\ncommand = ['true']");
    let second = desk.service.start_or_find_run(&request).unwrap();
    assert_eq!((first.is_new, second.is_new, second.run.id), (true, false, first.run.id));
    assert_eq!((count_runs(&desk, ""), deliveries(&desk)), (1, 1));
    assert_eq!(fields(&desk), json!({ "n": 2 }));
}

#[test]
fn a_key_is_refused_for_a_run_with_any_other_option() {
    let desk = TestStore::new(&workflow("", STEPS));
    start(&desk, json!({ "workflow": "w", "key": "k" }));
    for (option, value) in [
        ("record", json!("R")),
        ("set", json!({ "n": 1 })),
        ("inputs", json!({ "n": 1 })),
        ("schedule", json!("office")),
        ("zone", json!("Asia/Tokyo")),
        ("start", json!("2027-03-01T09:00:00Z")),
    ] {
        let other = run_request(json!({ "workflow": "w", "key": "k", option: value }));
        let error = desk.service.start_run(&other).unwrap_err();
        assert_eq!((error.kind, error.field.as_deref()), (ErrorKind::Conflict, Some("key")));
    }
    assert_eq!(count_runs(&desk, ""), 1);
}

#[test]
fn a_key_stays_taken_after_its_run_was_pruned() {
    let desk = TestStore::new(&workflow("", TWO_TIMERS));
    let request = run_request(json!({ "workflow": "w", "key": "k" }));
    desk.service.start_run(&request).unwrap();
    desk.tick_at("2027-03-02T10:00:00Z");
    desk.clock.advance(Duration::days(2));
    assert_eq!(desk.service.prune(Duration::days(1)).unwrap().runs, 1);
    let error = desk.service.start_run(&request).unwrap_err();
    assert!(error.to_string().contains("pruned"), "{error}");
    assert_eq!(count_runs(&desk, ""), 0);
}

#[test]
fn a_run_that_started_earlier_catches_up_at_once() {
    let desk = TestStore::new(&workflow(GUARDS, STEPS));
    let run =
        start(&desk, json!({ "workflow": "w", "record": "R", "start": "2027-03-01T08:30:00Z" }));
    assert_eq!((position(&desk, run).as_str(), deliveries(&desk)), ("b:timer", 1));
    assert_eq!([desk.due(1), desk.due(2)], ["2027-03-01T09:30:00Z", "2027-03-01T11:30:00Z"]);
    let history = desk.service.record_history("R", None, 9).unwrap();
    let times: Vec<_> = history.iter().map(|version| version.at).collect();
    assert_eq!(times, [at("2027-03-01T10:00:00Z"); 2]);
}

#[test]
fn a_run_that_starts_later_takes_no_step_until_then() {
    let desk = TestStore::new(&workflow(GUARDS, STEPS));
    let run = start(&desk, json!({ "workflow": "w", "start": "2027-03-02T10:00:00Z" }));
    desk.tick_at("2027-03-02T09:59:59Z");
    assert_eq!(deliveries(&desk), 0);
    desk.tick_at("2027-03-02T10:20:00Z");
    assert_eq!((position(&desk, run).as_str(), deliveries(&desk)), ("a:timer", 1));
    assert_eq!(desk.due(2), "2027-03-02T11:00:00Z");
}

#[test]
fn a_hold_that_ends_before_a_runs_start_does_not_delay_it() {
    let step = "name = 'a', timer = { duration = '1h', from = 'run' }";
    for (released, due) in [("12", "2027-03-01T15:00:00Z"), ("16", "2027-03-01T17:00:00Z")] {
        let desk = TestStore::new(&workflow(GUARDS, &[step]));
        start(&desk, json!({ "workflow": "w", "record": "R", "start": "2027-03-01T14:00:00Z" }));
        desk.set(json!({ "state": "hold" }));
        desk.tick_at(&format!("2027-03-01T{released}:00:00Z"));
        desk.set(json!({ "state": "open" }));
        desk.tick_at("2027-03-01T16:30:00Z");
        assert_eq!(desk.due(2), due);
    }
}

#[test]
fn a_run_can_be_called_off_before_its_start() {
    let desk = TestStore::new(&workflow(GUARDS, STEPS));
    let request = json!({ "workflow": "w", "record": "R", "start": "2027-03-02T10:00:00Z" });
    let runs = [(); 2].map(|()| start(&desk, request.clone()));
    desk.operate(Operation::Cancel, 1);
    assert_eq!(position(&desk, runs[0]), "cancelled");
    desk.set(json!({ "state": "closed" }));
    desk.tick_at("2027-03-03T10:00:00Z");
    assert_eq!(position(&desk, runs[1]), "cancelled");
    assert_eq!((desk.state(2), deliveries(&desk)), (State::Cancelled, 0));
}

#[test]
fn a_start_without_an_offset_is_read_in_the_runs_zone_and_needs_one_off_utc() {
    let desk = TestStore::new(&workflow("", TWO_TIMERS));
    let service = desk.service.at_machine_in(Zone::parse("Europe/Berlin").unwrap());
    for text in ["2027-03-02 09:00", "soon"] {
        let request = run_request(json!({ "workflow": "w", "record": "R", "start": text }));
        assert_eq!(service.start_run(&request).unwrap_err().field.as_deref(), Some("start"));
    }
    assert_eq!(service.record("R").unwrap_err().kind, ErrorKind::NotFound);
    let request = json!({ "workflow": "w", "start": "2027-03-02 09:00", "zone": "Asia/Tokyo" });
    let run = service.start_run(&run_request(request)).unwrap();
    assert_eq!(run.started, at("2027-03-02T00:00:00Z"));
}
