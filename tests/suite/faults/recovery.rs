//! Rows that cannot be read, `doctor --repair` and `restore`.

use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::{Clock, Duration};
use waitdeck::model::{Filter, Operation, RunOperation, RunState, State, Subject, Verdict};
use waitdeck::service::Service;

use super::{CONFIG, await_finished, counts, store, verify};
use crate::cli::{failure, serve, stdout};
use crate::http::client::Serve;
use crate::support::{Sandbox, TestStore, assert_sound, at, request};

#[test]
fn no_key_of_a_record_keeps_a_timer_from_firing() {
    let desk = TestStore::new("[actions.note]\ncommand = ['true']");
    let other = desk.add(json!({ "duration": "2h" }));
    for key in ["RawValue", "Number"].map(|name| format!("b.$serde_json::private::{name}")) {
        desk.add(json!({ "duration": "1h", "action": "note", "set": { key: "x" } }));
    }
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!((desk.state(other), desk.matching("is:live")), (State::Finished, vec![]));
    assert_eq!(desk.service.deliver(), Ok(2));
}

/// Timer 1 is on the record `BAD`, and timer 2 belongs to run 1. Run 2 and timer 4 are bystanders.
fn damaged(sql: &str) -> (Sandbox, Service) {
    let sandbox = Sandbox::new(CONFIG);
    let clock = Clock::manual(at("2027-03-01T10:00:00Z"));
    let service = sandbox.service(&clock);
    let bad = json!({ "name": "bad", "duration": "0.01s", "action": "note", "record": "BAD", "set": { "a": 1 } });
    service.create(&request(bad)).unwrap();
    for _ in 0..2 {
        service
            .start_run(&serde_json::from_value(json!({ "workflow": "chain" })).unwrap())
            .unwrap();
    }
    service.create(&request(json!({ "name": "good", "duration": "1h" }))).unwrap();
    sandbox.database().execute_batch(sql).unwrap();
    clock.advance(Duration::hours(1));
    let service = sandbox.service(&clock);
    (sandbox, service)
}

#[test]
fn a_row_that_cannot_be_read_fails_alone_and_by_name() {
    let damages = [
        ("UPDATE timers SET details = '{' WHERE id = 1", "Timer 1"),
        ("UPDATE timers SET details = '{' WHERE id = 2", "Timer 2"),
        ("UPDATE timers SET key = CAST(x'ff' AS TEXT) WHERE id = 1", "Timer 1"),
        ("UPDATE timers SET record = CAST(x'ff' AS TEXT) WHERE id = 1", "Timer 1"),
        (
            "UPDATE plans SET spec = '{' WHERE id = (SELECT plan FROM timers WHERE id = 1)",
            "Timer 1",
        ),
        ("UPDATE timers SET plan = 7 WHERE id = 1", "Timer 1"),
        ("UPDATE records SET fields = '[' WHERE key = 'BAD'", "BAD"),
        ("UPDATE runs SET progress = '{' WHERE id = 1", "Run 1"),
        ("UPDATE runs SET workflow = 7 WHERE id = 1", "Run 1"),
        ("UPDATE runs SET zone = 'Nowhere' WHERE id = 1", "Run 1"),
    ];
    for (sql, name) in damages {
        let (_sandbox, service) = damaged(sql);
        let findings = service.doctor().unwrap();
        let mut failed = findings.iter().filter(|it| it.verdict == Verdict::Failed);
        assert!(failed.any(|it| it.message.en.contains(name)), "{sql}: {findings:?}");

        assert_eq!(service.tick(), Ok(None), "{sql}");
        assert_eq!(service.timer(4).unwrap().state, State::Finished, "{sql}");
        assert_eq!(service.run(2).unwrap().state, RunState::Finished, "{sql}");
        let waiting = Filter::parse("state:waiting", Subject::Timers, Zone::UTC).unwrap();
        assert_eq!(service.select_timers(&waiting, None), Ok(vec![]), "{sql}");
        assert_eq!(service.stuck(9).map(|stuck| stuck.len()), Ok(1), "{sql}");
    }
}

#[test]
fn repair_lists_unreadable_rows_as_stuck_and_cancelling_them_mends_the_store() {
    let (_sandbox, service) = damaged(
        "UPDATE timers SET details = '{' WHERE id = 1; UPDATE runs SET progress = '{' WHERE id = 1",
    );
    service.repair().unwrap();
    let stuck: Vec<_> = service.stuck(9).unwrap().iter().map(|it| (it.timer, it.run)).collect();
    assert_eq!(stuck, [(Some(1), None), (None, Some(1))]);
    assert_eq!(service.operate(Operation::Cancel, &[1], None).unwrap().refused, []);
    assert_eq!(service.operate_runs(RunOperation::Cancel, &[1], None).unwrap().refused, []);
    assert_eq!(service.timer(2).unwrap().state, State::Cancelled);
    assert_sound(&service);
}

#[test]
fn repair_rebuilds_the_totals_from_the_command_line_and_over_http() {
    let (sandbox, service) = store();
    sandbox.json(&["add", "a", "--duration", "1h"]);
    let miscount = || sandbox.database().execute_batch("UPDATE counts SET timers = 9").unwrap();
    miscount();
    assert!(failure(&sandbox.run(&["doctor"]), 1).contains("doctor --repair"));
    assert!(failure(&sandbox.run(&["--read-only", "doctor", "--repair"]), 1).contains("read-only"));
    assert_eq!(sandbox.json(&["doctor", "--repair"])[0]["ok"], true);
    assert_eq!(counts(&service).total(), 1);

    let (_server, client) = Serve::listening(&sandbox);
    let has_failed = |findings: Value| {
        findings["items"].as_array().unwrap().iter().any(|it| it["verdict"] == "failed")
    };
    miscount();
    assert!(has_failed(client.get("/v1/doctor").json(200)));
    assert!(!has_failed(client.send("POST", "/v1/doctor/repair", "").json(200)));
    assert_eq!(counts(&service).total(), 1);
}

#[test]
fn a_restored_store_goes_on_where_its_backup_was() {
    let (sandbox, service) = store();
    sandbox.json(&["workflow", "start", "chain"]);
    let keyed = ["add", "a", "--duration", "0.05s", "--key", "k", "--action", "note"];
    let id = sandbox.json(&keyed)[0]["id"].clone();
    sandbox.json(&["backup", "copy.db"]);
    drop(service);
    std::fs::remove_file(sandbox.path("store.db")).unwrap();

    assert_eq!(sandbox.json(&["restore", "copy.db"])[0]["timers"], 2);
    assert_eq!(sandbox.json(&keyed)[0]["id"], id);
    let service = sandbox.service(&Clock::system());
    let _engine = serve(&sandbox);
    await_finished(&service, 3);
    assert_eq!(verify(&sandbox, &service).len(), 3);
}

#[test]
fn a_backup_of_the_first_format_is_restored_and_left_as_it_is() {
    let sandbox = Sandbox::new("");
    let backup = include_bytes!("../../fixtures/store/format-1-live.db");
    sandbox.write("old.db", backup);
    assert_eq!(sandbox.json(&["restore", "old.db"])[0]["timers"], 14);
    stdout(&sandbox.run(&["doctor"]));
    assert!(std::fs::read(sandbox.path("old.db")).unwrap() == backup);
}

#[test]
fn a_restore_replaces_nothing_and_takes_no_bad_file() {
    let (source, _service) = store();
    source.json(&["add", "a", "--duration", "1h"]);
    source.json(&["backup", "copy.db"]);
    assert!(failure(&source.run(&["restore", "copy.db"]), 1).contains("not empty"));
    let backup = std::fs::read(source.path("copy.db")).unwrap();

    let sandbox = Sandbox::new(CONFIG);
    let refusal = || failure(&sandbox.run(&["restore", "copy.db"]), 1);
    assert!(refusal().contains("Cannot read copy.db"));
    let files: [(&[u8], &str); 3] = [
        (&backup[..backup.len() / 2], "truncated"),
        (&b"name,duration\n".repeat(50), "not a waitdeck store"),
        (b"", "not a waitdeck store"),
    ];
    for (bytes, cause) in files {
        sandbox.write("copy.db", bytes);
        let message = refusal();
        assert!(message.contains(cause) && message.contains("copy.db"), "{message}");
    }
    sandbox.write("copy.db", &backup);
    let _engine = serve(&sandbox);
    assert!(refusal().contains("An engine runs"));
    assert_eq!(sandbox.json(&["list"]).len(), 0);
}
