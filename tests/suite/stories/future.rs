//! What a run will do if nothing changes.

use serde_json::json;
use waitdeck::clock::Duration;
use waitdeck::model::{FutureEndKind, Operation, RunFuture, RunOperation};

use super::{CONFIG, assert_has};
use crate::cli::stdout;
use crate::support::{Sandbox, TestStore, at};

fn future(store: &TestStore, run: i64) -> RunFuture {
    store.service.run_future(run).unwrap()
}

fn steps(future: &RunFuture) -> Vec<String> {
    future.steps.iter().map(|step| format!("{} {}", step.at, step.text)).collect()
}

#[test]
fn it_tells_the_steps_that_the_run_then_takes_and_changes_nothing() {
    let store = TestStore::new(include_str!("../../../assets/examples/approval.toml"));
    store.set(json!({ "approval": "requested" }));
    let last_event = store.service.last_event().unwrap();
    let foreseen = future(&store, 1);
    assert_eq!(store.service.last_event().unwrap(), last_event);
    assert_eq!(steps(&foreseen)[0], "2027-03-02T17:00:00Z await decision times out");
    assert_eq!(foreseen.end.kind, FutureEndKind::Waiting);
    assert_has(&foreseen.end.text.en, r#"waits for an operator at "ask an operator""#);

    while let Some(due) = store.service.tick().unwrap() {
        store.clock.set(due);
    }
    let real = store.service.inspect_run(1).unwrap();
    let sending = foreseen.steps.iter().filter(|step| step.step.as_deref() == Some("remind"));
    let sent: Vec<_> = sending.map(|step| (step.at, step.sends.clone().unwrap())).collect();
    let queued: Vec<_> = real.deliveries.iter().map(|it| (it.created, it.action.clone())).collect();
    assert_eq!((sent.len(), &sent), (3, &queued));
    assert_eq!(foreseen.end.at, Some(real.run.progress.branches[0].since));
}

#[test]
fn it_says_where_a_run_waits_for_ever_finishes_gets_stuck_or_goes_on() {
    let store = TestStore::new(CONFIG);
    let chase = store.start("chase", json!({}));
    let end = future(&store, chase).end;
    assert_eq!((end.kind, end.at), (FutureEndKind::Waiting, Some(at("2027-03-03T10:00:00Z"))));
    assert_eq!(end.text.en, r#"waits for ever at "paid", unless current.paid"#);
    store.set(json!({ "paid": true }));
    assert_eq!(future(&store, chase).end.kind, FutureEndKind::Finished);

    let end = future(&store, store.start("typo", json!({}))).end;
    assert_eq!((end.kind, end.at), (FutureEndKind::Stuck, Some(at("2027-03-01T11:00:00Z"))));
    assert_has(&end.text.en, r#"is stuck at "route":"#);

    let endless = future(&store, store.start("nag", json!({})));
    assert_eq!((endless.steps.len(), endless.end.kind), (20, FutureEndKind::Continues));
    assert!(!store.sandbox.path("touched").exists());
}

#[test]
fn it_starts_from_the_run_as_it_stands() {
    let store = TestStore::new(CONFIG);
    let run = store.start("chase", json!({}));
    store.operate(Operation::Pause, 1);
    assert_has(&future(&store, run).end.text.en, "until its timer is resumed");
    store.clock.advance(Duration::hours(3));
    store.operate(Operation::Resume, 1);
    store.reload(&CONFIG.replace(r#"name = "warn""#, r#"name = "renamed""#));
    let expected = ["2027-03-03T13:00:00Z grace fires", "2027-03-03T13:00:00Z warn"];
    assert_eq!(steps(&future(&store, run)), expected);

    store.service.operate(RunOperation::Pause, &[run], None).unwrap();
    assert_eq!(future(&store, run).end.text.en, "stays paused");
    store.service.operate(RunOperation::Cancel, &[run], None).unwrap();
    let ended = future(&store, run);
    assert_eq!((ended.steps.len(), ended.end.kind), (0, FutureEndKind::Cancelled));
}

#[test]
fn another_run_of_the_record_counts() {
    let payer = r#"
        [workflows.pay]
        steps = [{ name = "later", timer = "5d" }, { name = "pay", set = { paid = true } }]"#;
    let store = TestStore::new(&format!("{CONFIG}{payer}"));
    let chase = store.start("chase", json!({}));
    store.start("pay", json!({}));
    let end = future(&store, chase).end;
    assert_eq!((end.kind, end.at), (FutureEndKind::Finished, Some(at("2027-03-06T10:00:00Z"))));
}

#[test]
fn workflow_show_has_it_and_its_json_only_when_asked() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.json(&["workflow", "start", "chase", "--start", "2097-03-01T10:00:00Z"]);
    let page = stdout(&sandbox.run(&["workflow", "show", "1", "--read-only"]));
    assert_has(&page, "If nothing changes\n  2097-03-01 10:00:00 UTC  starts\n");
    assert_has(&page, "warn · sends chat\n");
    assert!(sandbox.json(&["workflow", "show", "1"])[0].get("future").is_none());
    let shown = sandbox.json(&["workflow", "show", "1", "--future"]).remove(0);
    let warn =
        json!({ "at": "2097-03-03T10:00:00Z", "step": "warn", "sends": "chat", "text": "warn" });
    assert_eq!(shown["future"]["steps"][2], warn);
}

#[test]
fn a_step_that_fails_into_its_route_for_errors_is_no_end() {
    let store = TestStore::new(
        r#"
        [workflows.careful]
        steps = [
          { name = "grace", timer = "1h" },
          { name = "check", script = "tema.length", next = [], on = { error = "check again" } },
          { name = "check again", log = "gave up" },
        ]"#,
    );
    let foreseen = future(&store, store.start("careful", json!({})));
    let names: Vec<_> = foreseen.steps.iter().filter_map(|step| step.step.as_deref()).collect();
    assert_eq!(names, ["grace", "check", "check again"]);
    assert_has(&foreseen.steps[1].text.en, "error in check:");
    assert_eq!(foreseen.end.kind, FutureEndKind::Finished);
}

#[test]
fn a_series_on_the_record_counts() {
    let payer = "\n[workflows.pay]\nsteps = [{ name = 'pay', set = { paid = true } }]";
    let store = TestStore::new(&format!("{CONFIG}{payer}"));
    let chase = store.start("chase", json!({}));
    store.add(json!({ "every": "5d", "workflow": "pay", "record": "R" }));
    let end = future(&store, chase).end;
    assert_eq!((end.kind, end.at), (FutureEndKind::Finished, Some(at("2027-03-06T10:00:00Z"))));
}

#[test]
fn an_action_on_hold_is_only_queued() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.json(&["workflow", "start", "chase"]);
    sandbox.json(&["hold", "chat"]);
    assert_has(&stdout(&sandbox.run(&["workflow", "show", "1"])), "warn · queues chat (on hold)\n");
    let shown = sandbox.json(&["workflow", "show", "1", "--future"]).remove(0);
    assert_eq!(shown["future"]["steps"][1]["held"], true);
}
