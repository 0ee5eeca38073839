//! How much work a change makes, counted in evaluations, saves and events.

use std::collections::HashSet;

use serde_json::json;

use super::{count_runs, fields, log, start};
use crate::support::TestStore;
use crate::workflows::{GUARDS, TWO_TIMERS, position, workflow};

/// A `cancel_when` that logs `line` whenever it is evaluated.
fn logging_condition(line: &str, test: &str) -> String {
    format!("cancel_when = \"workflow.info('' + {line}); answer = {test}\"")
}

fn count_saves(desk: &TestStore, runs: &[i64]) -> i64 {
    runs.iter().map(|run| desk.service.run(*run).unwrap().revision).sum()
}

#[test]
fn a_condition_is_evaluated_only_when_a_field_that_it_read_has_changed() {
    let test = "current.state == 'done' && current.owner.team == 'day'";
    let desk = TestStore::new(&workflow(&logging_condition("1", test), TWO_TIMERS));
    let run = desk.start("w", json!({ "state": "new", "owner": { "team": "night" } }));
    for (changes, evaluations) in [
        (json!({ "note": "x" }), 1),
        (json!({ "owner.team": "early" }), 1),
        (json!({ "state": "new" }), 1),
        (json!({ "state": "done" }), 2),
        (json!({ "owner.name": "x" }), 2),
        (json!({ "owner.team": "late" }), 3),
        (json!({ "owner.team": "day" }), 4),
    ] {
        desk.set(changes.clone());
        assert_eq!(log(&desk, run).len(), evaluations, "{changes}");
    }
    assert_eq!(position(&desk, run), "cancelled");
}

#[test]
fn a_condition_hears_of_a_field_however_it_reads_it() {
    let mut deaf = Vec::new();
    for condition in [
        "current.a.b == 1",
        "current['a']['b'] == 1",
        "current.getValue('a.b') == '1'",
        "'b' in current.a",
        "Object.keys(current.a).length == 2",
        "JSON.stringify(current).includes('\\\"b\\\"')",
        "!gs.nil(current.fresh)",
        "'fresh' in current",
        "Object.keys(current).length == 3",
        "current.tags.length == 2",
        "current.tags[1] == 'y'",
    ] {
        let step = format!("name = 'a', wait_for = \"{condition}\"");
        let desk = TestStore::new(&workflow("", &[&step]));
        let before = json!({ "a": { "c": 1 }, "tags": ["x"] });
        let changes = json!({ "a.b": 1, "fresh": 1, "tags.1": "y" });
        let run = desk.start("w", before);
        let waited = position(&desk, run);
        desk.set(changes);
        if (waited.as_str(), position(&desk, run).as_str()) != ("a:condition", "finished") {
            deaf.push((condition, waited, position(&desk, run)));
        }
    }
    assert_eq!(deaf, []);
}

#[test]
fn a_condition_that_reads_the_clock_or_a_property_is_evaluated_at_any_change() {
    for condition in ["new Date().getUTCHours() > 11", "gs.getProperty('gate') == 'open'"] {
        let step = format!("name = 'a', wait_for = \"{condition}\"");
        let config = |gate| format!("[properties]\ngate = '{gate}'\n{}", workflow("", &[&step]));
        let desk = TestStore::new(&config("shut"));
        let run = desk.start("w", json!({}));
        desk.reload(&config("open"));
        desk.tick_at("2027-03-01T12:00:00Z");
        assert_eq!(position(&desk, run), "a:condition", "{condition}");
        desk.set(json!({ "note": "x" }));
        assert_eq!(position(&desk, run), "finished", "{condition}");
    }
}

#[test]
fn runs_share_an_answer_only_if_they_see_the_same() {
    for (condition, option, first, second) in [
        ("workflow.inputs.n == 2", "inputs", json!({ "n": 1 }), json!({ "n": 2 })),
        ("new Date(0).getHours() == 9", "zone", json!("GMT"), json!("Asia/Tokyo")),
        ("current.a.b == 2", "set", json!({ "a": 1 }), json!({ "a.b": 2 })),
        ("current.a.length == 2", "set", json!({ "a": [1] }), json!({ "a": [1, 2] })),
        ("current.hasOwnProperty('a')", "set", json!({}), json!({ "a": "" })),
    ] {
        let step = format!("name = 'a', wait_for = \"{condition}\"");
        let desk = TestStore::new(&workflow("", &[&step]));
        let runs = [first, second].map(|it| start(&desk, json!({ "workflow": "w", option: it })));
        assert_eq!(
            runs.map(|run| position(&desk, run)),
            ["a:condition", "finished"],
            "{condition}"
        );
    }
}

#[test]
fn a_version_is_evaluated_once_for_all_runs_of_its_record() {
    let desk = TestStore::new(&workflow(
        &logging_condition("Math.random()", "current.state == 'closed'"),
        TWO_TIMERS,
    ));
    let runs: Vec<_> = (0..20).map(|_| desk.start("w", json!({}))).collect();
    desk.set(json!({ "state": "closed" }));
    let numbers: HashSet<_> = runs.iter().map(|run| log(&desk, *run).pop().unwrap()).collect();
    assert_eq!((numbers.len(), count_runs(&desk, "state:cancelled")), (1, 20));
}

#[test]
fn a_field_that_nothing_reads_costs_one_event_and_saves_no_run() {
    let desk = TestStore::new(&workflow(GUARDS, TWO_TIMERS));
    let runs: Vec<_> = (0..20).map(|_| desk.start("w", json!({}))).collect();
    let (saved, last_event) = (count_saves(&desk, &runs), desk.service.last_event().unwrap());
    for n in 0..30 {
        desk.set(json!({ "n": n }));
    }
    assert_eq!(count_saves(&desk, &runs), saved);
    assert_eq!(desk.service.last_event().unwrap(), last_event + 30);
}

/// The events and the saves of runs that it takes for `count` runs to come due together.
fn cost_of_coming_due(steps: &[&str], count: i64, record: Option<&str>) -> (i64, i64) {
    let desk = TestStore::new(&workflow(GUARDS, steps));
    let request = |n| json!({ "workflow": "w", "record": record, "inputs": { "n": n } });
    let runs: Vec<_> = (1..=count).map(|n| start(&desk, request(n))).collect();
    let (saved, last_event) = (count_saves(&desk, &runs), desk.service.last_event().unwrap());
    desk.tick_at("2027-03-01T11:00:00Z");
    assert!(runs.iter().all(|run| position(&desk, *run) == "b:timer"));
    if record.is_some() {
        assert_eq!(fields(&desk), json!({ "last": count }));
    }
    (desk.service.last_event().unwrap() - last_event, count_saves(&desk, &runs) - saved)
}

#[test]
fn ten_times_the_runs_that_come_due_together_take_ten_times_the_work() {
    let (events, count_saves) = cost_of_coming_due(TWO_TIMERS, 40, None);
    assert_eq!((events, count_saves), (3 * 40, 40));
    assert_eq!(cost_of_coming_due(TWO_TIMERS, 400, None), (10 * events, 10 * count_saves));
}

#[test]
fn ten_times_the_runs_that_write_to_one_record_take_ten_times_the_work() {
    let write = "name = 'write', script = 'current.last = workflow.inputs.n'";
    let steps = [TWO_TIMERS[0], write, TWO_TIMERS[1]];
    let (events, count_saves) = cost_of_coming_due(&steps, 10, Some("R"));
    assert_eq!((events, count_saves), (5 * 10, 2 * 10));
    assert_eq!(cost_of_coming_due(&steps, 100, Some("R")), (10 * events, 10 * count_saves));
}
