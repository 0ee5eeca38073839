//! A workflow's `start_when`.

use waitdeck::model::{Filter, Page, Run, RunOperation, RunRequest};

use super::{DESK, OPEN, backdate, change, fields, only_clock, tick};
use crate::support::{TestStore, assert_sound};

const APPROVAL: &str = r#"
[workflows.approval]
start_when = "current.state == 'requested'"
steps = [{ name = "wait", timer = "1h" }]
"#;

fn runs(desk: &TestStore) -> Vec<Run> {
    desk.service.runs(&Filter::default(), &Page::First, 2000).unwrap()
}

#[test]
fn a_run_starts_when_the_condition_becomes_true_unless_one_is_live() {
    let desk = TestStore::new(APPROVAL);
    change(&desk, "Mon 10:00", "state=requested");
    change(&desk, "Mon 10:10", "state=draft");
    change(&desk, "Mon 10:20", "state=requested");
    tick(&desk, "Mon 12:00");
    change(&desk, "Mon 12:00", "note=still");
    backdate(&desk, "Mon 10:15", "state=requested");
    assert_eq!(runs(&desk).len(), 1);
    change(&desk, "Mon 13:00", "state=draft");
    change(&desk, "Mon 13:10", "state=requested");
    assert_eq!(runs(&desk).len(), 2);
    assert_sound(&desk.service);
}

#[test]
fn a_start_by_hand_that_makes_it_true_gives_one_run() {
    let desk = TestStore::new(APPROVAL);
    let request = RunRequest {
        workflow: "approval".into(),
        record: Some("INC-1".into()),
        set: fields("state=requested"),
        ..RunRequest::default()
    };
    assert_eq!(desk.service.start_run(&request).unwrap().timers().len(), 1);
    assert_eq!(runs(&desk).len(), 1);
}

#[test]
fn a_condition_that_throws_holds_the_run_for_an_operator() {
    let desk = TestStore::new(&APPROVAL.replace("current.", "curent."));
    change(&desk, "Mon 10:00", "state=requested");
    let stuck = desk.service.stuck(10).unwrap();
    assert!(stuck[0].cause.en.contains("start_when"), "{stuck:?}");
    desk.service.operate(RunOperation::Retry, &[stuck[0].run.unwrap()], None).unwrap();
    assert_eq!(runs(&desk)[0].timers().len(), 1);
}

#[test]
fn workflows_that_start_each_other_come_to_the_limit_of_a_loop() {
    let desk = TestStore::new(
        r#"
        [workflows.ping]
        start_when = "current.ball == 'ping'"
        steps = [{ name = "hit", set = { ball = "pong" } }]
        [workflows.pong]
        start_when = "current.ball == 'pong'"
        steps = [{ name = "hit", set = { ball = "ping" } }]
        "#,
    );
    change(&desk, "Mon 10:00", "ball=ping");
    assert!(desk.service.stuck(10).unwrap()[0].cause.en.contains("without waiting"));
}

#[test]
fn a_run_starts_although_the_clocks_cannot_be_worked_out() {
    let desk = TestStore::new(&format!("{DESK}{APPROVAL}"));
    change(&desk, "Mon 10:00", OPEN);
    desk.sandbox.database().execute("UPDATE clocks SET config = 99", []).unwrap();
    change(&desk, "Mon 11:00", "state=requested");
    assert_eq!((runs(&desk).len(), desk.service.summary().unwrap().stuck), (1, 1));
    desk.sandbox.database().execute("UPDATE clocks SET config = 1", []).unwrap();
    change(&desk, "Mon 12:00", "state=open");
    assert_eq!(only_clock(&desk).fault, None);
}
