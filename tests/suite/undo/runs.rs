//! What an act took along comes back, and a workflow that has moved on is refused.

use serde_json::{Value, json};
use waitdeck::clock::Duration;
use waitdeck::model::{EventKind, Operation, RunOperation, RunState, State};

use super::{CONFIG, act, events, refusal, undo};
use crate::slas::messages;
use crate::support::TestStore;

fn run(desk: &TestStore, id: i64) -> Value {
    json!(desk.service.run(id).unwrap())
}

#[test]
fn a_cancelled_run_comes_back_with_its_timers_its_join_and_its_pause() {
    let desk = TestStore::new(CONFIG);
    let id = desk.start("fork", json!({}));
    act(&desk, RunOperation::Pause, &[id]);
    let before = run(&desk, id);
    let cancel = act(&desk, RunOperation::Cancel, &[id]);
    desk.clock.advance(Duration::minutes(30));
    let undone = undo(&desk, cancel).restored;
    assert_eq!((undone.runs, undone.timers), (vec![id], vec![1, 2]));
    assert_eq!(run(&desk, id), before);
    assert!(events(&desk).iter().any(|it| it.kind == EventKind::RunRestored && it.run == Some(id)));

    act(&desk, RunOperation::Resume, &[id]);
    assert_eq!(desk.due(2), "2027-03-01T13:30:00Z");
    desk.tick_at("2027-03-01T13:30:00Z");
    assert_eq!(run(&desk, id)["at"][0]["step"], "ask");
}

#[test]
fn a_cancelled_timer_brings_back_its_branch_and_the_run_that_ended_with_it() {
    let desk = TestStore::new(CONFIG);
    for (workflow, timer) in [("fork", 1), ("chain", 3)] {
        let id = desk.start(workflow, json!({}));
        let before = desk.service.run(id).unwrap().progress;
        undo(&desk, act(&desk, Operation::Cancel, &[timer]));
        assert_eq!(desk.service.run(id).unwrap().progress, before);
        assert_eq!(run(&desk, id)["state"], "running");
    }
}

#[test]
fn the_timer_of_a_start_that_lies_ahead_brings_back_the_attached_ones() {
    let desk = TestStore::new(CONFIG);
    let start = json!({ "workflow": "chain", "start": "2027-03-02T10:00:00Z" });
    desk.service.start_run(&serde_json::from_value(start).unwrap()).unwrap();
    desk.add(json!({ "duration": "1h", "run": 1 }));
    let cancel = act(&desk, Operation::Cancel, &[1]);
    assert_eq!(desk.state(2), State::Cancelled);
    assert_eq!(undo(&desk, cancel).restored.timers, [1, 2]);
}

#[test]
fn the_timers_of_one_run_are_undone_together_or_not_at_all() {
    let desk = TestStore::new(CONFIG);
    desk.start("chain", json!({}));
    desk.add(json!({ "duration": "5h", "run": 1 }));
    let before = run(&desk, 1);
    undo(&desk, act(&desk, Operation::Cancel, &[1, 2]));
    assert_eq!(run(&desk, 1), before);

    let pause = act(&desk, Operation::Pause, &[1, 2]);
    desk.operate(Operation::Fire, 2);
    assert_eq!(refusal(&desk, pause), "Timer 2 has fired since.");
    assert_eq!(desk.state(1), State::Paused);
}

#[test]
fn a_workflow_that_has_moved_on_is_refused_with_what_it_has_sent() {
    let desk = TestStore::new(CONFIG);
    desk.start("routed", json!({}));
    let cancel = act(&desk, Operation::Cancel, &[1]);
    assert_eq!(refusal(&desk, cancel), "Run 1 has moved on or changed since.");
    let deliveries = json!(desk.service.preview_undo(None).unwrap().deliveries);
    assert_eq!(deliveries, json!([{ "id": 1, "action": "mail", "state": "pending" }]));

    desk.start("fork", json!({}));
    let cancel = act(&desk, Operation::Cancel, &[4]);
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(refusal(&desk, cancel), "Run 2 has moved on or changed since.");
}

#[test]
fn a_run_that_comes_back_late_goes_on_as_after_downtime() {
    let desk = TestStore::new(CONFIG);
    desk.start("chain", json!({}));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!(undo(&desk, cancel).restored.overdue, [1]);
    desk.service.tick().unwrap();
    assert_eq!((messages(&desk).len(), desk.due(2)), (1, "2027-03-01T13:00:00Z".into()));
}

#[test]
fn a_delivery_from_before_the_cancel_neither_blocks_the_undo_nor_is_repeated() {
    let desk = TestStore::new(CONFIG);
    desk.start("chain", json!({}));
    desk.tick_at("2027-03-01T11:00:00Z");
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.service.deliver().unwrap();
    undo(&desk, cancel);
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(desk.service.run(1).unwrap().state, RunState::Finished);
    assert_eq!(messages(&desk).len(), 1);
}

#[test]
fn undoing_a_recalculation_gives_the_run_its_old_schedule_back() {
    let config = |hours: &str| {
        format!(
            "schedules.desk.hours.mon-fri = '{hours}'
             [workflows.two]
             schedule = 'desk'
             steps = [{{ name = 'a', timer = {{ duration = '3h', schedule = 'workflow' }} }},
                      {{ name = 'b', timer = {{ duration = '3h', schedule = 'workflow' }} }}]"
        )
    };
    let desk = TestStore::new(&config("08:00-17:00"));
    desk.start("two", json!({}));
    desk.reload(&config("08:00-12:00"));
    let recalculated = act(&desk, Operation::Recalculate, &[1]);
    assert_eq!(desk.due(1), "2027-03-02T09:00:00Z");
    undo(&desk, recalculated);
    assert_eq!(desk.matching("is:outdated"), [1]);
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(desk.due(2), "2027-03-01T16:00:00Z");
}

#[test]
fn a_run_that_could_not_be_read_is_cancelled_for_good() {
    let desk = TestStore::new(CONFIG);
    desk.start("chain", json!({}));
    desk.sandbox.database().execute("UPDATE runs SET progress = 'x'", []).unwrap();
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    assert!(refusal(&desk, cancel).starts_with("Run 1: It could not be read"));
}
