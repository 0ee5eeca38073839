//! Which comes first: a timer, a change or an operator.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::clock::Duration;
use waitdeck::model::{EventKind, Operation, RunOperation, State};

use super::{count_runs, events, start};
use crate::support::{TestStore, at};
use crate::workflows::{GUARDS, deliveries, position, stuck_runs, workflow};

const BREACH: &[&str] = &[
    "name = 'limit', timer = { duration = '3h' }",
    "name = 'page', action = 'note'",
    "name = 'later', timer = { duration = '8h' }",
];

#[test]
fn an_overdue_timer_fires_before_its_record_is_closed_or_put_on_hold() {
    for (state, next_timer) in [("closed", State::Cancelled), ("hold", State::Paused)] {
        let desk = TestStore::new(&workflow(GUARDS, BREACH));
        desk.start("w", json!({}));
        desk.clock.set(at("2027-03-01T18:00:00Z"));
        desk.set(json!({ "state": state }));
        assert_eq!((desk.state(1), deliveries(&desk)), (State::Finished, 1), "{state}");
        assert_eq!(desk.state(2), next_timer);
        assert_eq!(desk.service.timer(2).unwrap().started, at("2027-03-01T13:00:00Z"));
        let fired = events(&desk, EventKind::Transition).into_iter().find_map(|it| it.late);
        assert_eq!(fired, Some(Duration::hours(5)));
    }
}

#[test]
fn an_overdue_timer_fires_first_whichever_request_changes_its_record() {
    let config = workflow(GUARDS, BREACH)
        + "\n[workflows.other]\nsteps = [{ name = 'a', manual = 'Go on?' }]";
    let changes: [fn(&TestStore) -> i64; 2] = [
        |desk| desk.add(json!({ "duration": "1h", "record": "R", "set": { "state": "closed" } })),
        |desk| desk.start("other", json!({ "state": "closed" })),
    ];
    for change in changes {
        let desk = TestStore::new(&config);
        let run = desk.start("w", json!({}));
        desk.clock.set(at("2027-03-01T18:00:00Z"));
        change(&desk);
        assert_eq!((desk.state(1), deliveries(&desk)), (State::Finished, 1));
        assert_eq!(position(&desk, run), "cancelled");
    }
}

#[test]
fn a_date_that_is_moved_after_it_has_passed_does_not_save_its_timer() {
    let desk = TestStore::new("");
    let timer = desk.add(json!({ "field": "by", "record": "R", "set": { "by": "3h" } }));
    desk.clock.set(at("2027-03-01T18:00:00Z"));
    desk.set(json!({ "by": "2027-03-09T12:00:00Z" }));
    assert_eq!(desk.state(timer), State::Finished);
    assert_eq!(desk.due(timer), "2027-03-01T13:00:00Z");
}

#[test]
fn an_operators_act_on_an_overdue_timer_stands() {
    let later = Operation::Reschedule(DateInput::parse("2027-03-09T12:00:00Z").unwrap());
    for (operation, state) in [
        (Operation::Cancel, State::Cancelled),
        (Operation::Pause, State::Paused),
        (later, State::Waiting),
    ] {
        let desk = TestStore::new(&workflow(GUARDS, BREACH));
        desk.start("w", json!({}));
        desk.clock.set(at("2027-03-01T18:00:00Z"));
        desk.operate(operation, 1);
        desk.service.tick().unwrap();
        assert_eq!((desk.state(1), deliveries(&desk)), (state, 0));
    }
}

#[test]
fn every_run_sees_a_state_that_lasts_only_a_moment() {
    let desk = TestStore::new(&workflow(GUARDS, BREACH));
    for _ in 0..1000 {
        desk.start("w", json!({}));
    }
    std::thread::scope(|threads| {
        threads.spawn(|| desk.set(json!({ "state": "closed" })));
        crate::support::eventually("the change", || super::fields(&desk).get("state").cloned());
        desk.set(json!({ "state": "open" }));
    });
    assert_eq!(count_runs(&desk, "state:cancelled"), 1000);
    assert_eq!(desk.matching("state:cancelled").len(), 1000);
}

#[test]
fn a_run_sees_each_state_that_another_run_passes_through() {
    let flicker = "\n[workflows.flicker]\nsteps = [{ name = 'a', set = { state = 'closed' } }, { name = 'b', set = { state = 'open' } }]";
    let desk = TestStore::new(&(workflow(GUARDS, BREACH) + flicker));
    let run = desk.start("w", json!({}));
    desk.start("flicker", json!({}));
    assert_eq!(position(&desk, run), "cancelled");
}

#[test]
fn resuming_the_timer_of_a_run_on_hold_leaves_it_paused() {
    let desk = TestStore::new(&workflow(GUARDS, BREACH));
    let run = desk.start("w", json!({}));
    desk.operate(Operation::Pause, 1);
    desk.set(json!({ "state": "hold" }));
    // The first takes back the operator's own pause, and the second has none left to take back.
    desk.operate(Operation::Resume, 1);
    assert_eq!(desk.service.operate(Operation::Resume, &[1], None).unwrap().refused.len(), 1);
    let of_run = desk.service.operate_runs(RunOperation::Resume, &[run], None).unwrap();
    assert_eq!(of_run.refused.len(), 1);
    desk.tick_at("2027-03-01T18:00:00Z");
    assert_eq!((desk.state(1), deliveries(&desk)), (State::Paused, 0));
    desk.set(json!({ "state": "open" }));
    assert_eq!((desk.state(1), desk.due(1).as_str()), (State::Waiting, "2027-03-01T21:00:00Z"));
}

fn daily_loop(relative: &str) -> TestStore {
    let steps = [
        "name = 'wait', timer = { relative = 'close' }",
        "name = 'tell', action = 'note', next = 'wait'",
    ];
    TestStore::new(&format!("[relative.close]\n{relative}\n{}", workflow("", &steps)))
}

#[test]
fn a_loop_until_a_time_of_day_goes_round_once_a_working_day() {
    let desk = daily_loop("days = 0\nat = '16:30'\ncutoff = '16:30'");
    let run = desk.start("w", json!({}));
    for day in 1..=3 {
        desk.tick_at(&format!("2027-03-0{day}T16:30:00Z"));
        assert_eq!(deliveries(&desk), day);
    }
    // After downtime: Thursday, Friday and Monday.
    desk.tick_at("2027-03-08T17:00:00Z");
    assert_eq!((deliveries(&desk), stuck_runs(&desk)), (6, vec![]));
    assert_eq!(position(&desk, run), "wait:timer");
    assert_eq!(desk.due(7), "2027-03-09T16:30:00Z");
}

#[test]
fn a_loop_whose_time_of_day_has_passed_sends_once_and_says_why_it_stops() {
    let desk = daily_loop("days = 0\nat = '16:30'");
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-01T16:30:00Z");
    desk.tick_at("2027-03-03T16:30:00Z");
    assert_eq!((deliveries(&desk), stuck_runs(&desk)), (1, vec![run]));
    let cause = &desk.service.stuck(9).unwrap()[0].cause.en;
    assert!(cause.contains("cutoff"), "{cause}");
}

#[test]
fn a_loop_whose_timer_never_waits_sends_once() {
    for timer in ["duration = '0s'", "script = 'answer = 0'", "field = 'by'"] {
        let wait = format!("name = 'wait', timer = {{ {timer} }}");
        let desk =
            TestStore::new(&workflow("", &[&wait, "name = 'b', action = 'note', next = 'wait'"]));
        let set = json!({ "by": "2027-03-01T11:00:00Z" });
        let run = start(&desk, json!({ "workflow": "w", "set": set }));
        desk.tick_at("2027-03-01T12:00:00Z");
        assert_eq!((deliveries(&desk), stuck_runs(&desk)), (1, vec![run]), "{timer}");
    }
}
