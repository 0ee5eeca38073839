//! A step that fails takes its route for errors, or else holds the run.

use serde_json::{Value, json};
use waitdeck::config::Config;
use waitdeck::model::{EventKind, State};

use super::{events, fields};
use crate::support::{Sandbox, TestStore};
use crate::workflows::{position, stuck_runs, workflow};

const FAILING: [&str; 8] = [
    "timer = { field = 'missing' }",
    "timer = { duration = '1h', schedule_field = 'missing' }",
    "timer = { script = 'typo' }",
    "wait_for = 'typo'",
    "wait_for = 'false', timeout = { field = 'missing' }, on.timeout = 'done'",
    "script = 'current.half = 1; typo'",
    "if = 'typo'",
    "set = { half = 1, 'tags.7' = 'z' }",
];

fn with_route(step: &str) -> TestStore {
    let first = format!("name = 'try', {step}, on.error = 'mend'");
    let steps = [&first, "name = 'done', end = true", "name = 'mend', manual = 'Mend it.'"];
    TestStore::new(&workflow("", &steps))
}

fn tagged() -> Value {
    json!({ "tags": ["a"] })
}

#[test]
fn each_kind_of_step_takes_its_route_for_errors() {
    for step in FAILING {
        let desk = with_route(step);
        let run = desk.start("w", tagged());
        assert_eq!(position(&desk, run), "mend:manual", "{step}");
        assert_eq!((stuck_runs(&desk), desk.matching("is:live")), (vec![], vec![]), "{step}");
        assert_eq!(events(&desk, EventKind::StepFailed).len(), 1, "{step}");
        assert_eq!(fields(&desk), tagged(), "{step}");
    }
}

#[test]
fn without_a_route_each_kind_of_step_holds_its_run() {
    for step in FAILING {
        let first = format!("name = 'try', {step}");
        let desk = TestStore::new(&workflow("", &[&first, "name = 'done', end = true"]));
        let run = desk.start("w", tagged());
        assert!(position(&desk, run).starts_with("try:"), "{step}");
        assert_eq!(stuck_runs(&desk), [run], "{step}");
    }
}

#[test]
fn a_step_that_a_later_change_breaks_takes_its_route_and_ends_its_timer() {
    for step in [
        "timer = { field = 'by' }",
        "wait_for = \"current.by == 'never' && typo\", timeout = '1h', on.timeout = 'done'",
        "wait_for = 'false', timeout = { field = 'by' }, on.timeout = 'done'",
    ] {
        let desk = with_route(step);
        let run = desk.start("w", json!({ "by": "4h" }));
        assert_eq!(desk.state(1), State::Waiting, "{step}");
        desk.set(json!({ "by": "never" }));
        assert_eq!(position(&desk, run), "mend:manual", "{step}");
        assert_eq!(desk.state(1), State::Cancelled, "{step}");
    }
}

#[test]
fn a_route_for_errors_can_wait_and_try_again() {
    let steps = [
        "name = 'check', script = 'if (current.ok != true) typo', next = [], on = { error = 'later' }",
        "name = 'later', timer = '1h', next = 'check'",
    ];
    let desk = TestStore::new(&workflow("", &steps));
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-01T12:30:00Z");
    assert_eq!(events(&desk, EventKind::StepFailed).len(), 3);
    desk.set(json!({ "ok": true }));
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(position(&desk, run), "finished");
}

#[test]
fn a_route_for_errors_that_leads_straight_back_is_stopped() {
    for step in ["timer = { field = 'missing' }", "wait_for = 'typo'"] {
        let only = format!("name = 'try', {step}, on = {{ error = 'try' }}");
        let desk = TestStore::new(&workflow("", &[&only]));
        let run = desk.start("w", json!({}));
        assert_eq!(stuck_runs(&desk), [run], "{step}");
    }
}

#[test]
fn a_step_that_cannot_fail_is_refused_a_route_for_errors() {
    for step in ["action = 'note'", "log = 'x'", "join = true"] {
        let only = format!("name = 'a', {step}, on.error = []");
        let sandbox = Sandbox::new(&workflow("", &[&only]));
        let error = Config::load(&sandbox.path("config.toml")).err().unwrap().to_string();
        assert!(error.contains("Unknown outcome \"error\""), "{error}");
    }
}
