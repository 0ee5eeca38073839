//! Work that the first release left half done goes on after an upgrade.

use serde_json::{Value, json};
use waitdeck::ErrorKind;
use waitdeck::clock::{Clock, Duration};
use waitdeck::model::{DeliveryState, RunOperation, RunState, State};

use crate::support::{Sandbox, TestStore, at, request};

/// Written by the first release on 4 January 2027 at 15:33, and never made again.
const STORE: &[u8] = include_bytes!("../../fixtures/store/format-1-live.db");
const CONFIG: &str = include_str!("../../fixtures/store/format-1-live.toml");

// Its runs. The first four have the timer of their own id, which had two hours left.
const ON_HOLD: i64 = 1;
const PAUSED: i64 = 2;
const PAUSED_AND_ON_HOLD: i64 = 3;
const WAITING: i64 = 4;
const FAILED_STEP: i64 = 5;
const FAILED_CONDITION: i64 = 6;
const FORKED: i64 = 7;

fn upgraded() -> TestStore {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.write("store.db", STORE);
    let clock = Clock::manual(at("2027-01-04T16:00:00Z"));
    TestStore { service: sandbox.service(&clock), sandbox, clock }
}

fn set(desk: &TestStore, record: &str, changes: Value) {
    desk.service.set_record(record, &serde_json::from_value(changes).unwrap()).unwrap();
}

fn operate(desk: &TestStore, operation: RunOperation, run: i64) {
    assert_eq!(desk.service.operate_runs(operation, &[run], None).unwrap().refused, []);
}

#[test]
fn each_paused_run_keeps_its_reasons_and_its_time_left() {
    let desk = upgraded();
    let waiting = || desk.matching("state:waiting source:duration wait");
    set(&desk, "OPERATOR", json!({ "state": "still open" }));
    operate(&desk, RunOperation::Resume, PAUSED_AND_ON_HOLD);
    assert_eq!(waiting(), [WAITING]);

    set(&desk, "HOLD", json!({ "state": "open" }));
    set(&desk, "BOTH", json!({ "state": "open" }));
    set(&desk, "THROWING", json!({ "state": "open" }));
    operate(&desk, RunOperation::Resume, PAUSED);
    assert_eq!(waiting(), [ON_HOLD, PAUSED, PAUSED_AND_ON_HOLD, WAITING, 5]);
    for timer in [ON_HOLD, PAUSED, PAUSED_AND_ON_HOLD, 5] {
        assert!(desk.due(timer).starts_with("2027-01-04T17:59:5"), "{}", desk.due(timer));
    }

    desk.tick_at("2027-01-05T08:00:00Z");
    for run in [ON_HOLD, PAUSED, PAUSED_AND_ON_HOLD, WAITING, FAILED_CONDITION] {
        assert_eq!(desk.service.run(run).unwrap().state, RunState::Finished, "run {run}");
    }
}

#[test]
fn failed_steps_joins_conditions_and_followed_fields_go_on() {
    let desk = upgraded();
    let state = |run| desk.service.run(run).unwrap().state;
    let stuck: Vec<_> = desk.service.stuck(9).unwrap().iter().map(|it| it.run).collect();
    assert_eq!(stuck, [Some(FAILED_STEP), Some(FAILED_CONDITION)]);
    set(&desk, "BROKEN", json!({ "ready": true }));
    operate(&desk, RunOperation::Retry, FAILED_STEP);
    assert_eq!(state(FAILED_STEP), RunState::Finished);

    set(&desk, "CLOSING", json!({ "state": "closed" }));
    assert_eq!((state(WAITING), desk.state(WAITING)), (RunState::Cancelled, State::Cancelled));
    set(&desk, "DATED", json!({ "due": "2027-02-01 12:00" }));
    assert_eq!(desk.due(7), "2027-02-01T12:00:00Z");

    set(&desk, "FORKED", json!({ "state": "ready" }));
    assert_eq!((state(FORKED), desk.state(6)), (RunState::Running, State::Cancelled));
    desk.service.choose(FORKED, None, "done", None).unwrap();
    assert_eq!(state(FORKED), RunState::Finished);
    // The join's action, and the one that was pending.
    assert_eq!(desk.service.deliver(), Ok(2));
    assert_eq!(desk.service.count_deliveries(DeliveryState::Delivered), Ok(2));
}

#[test]
fn without_its_config_the_store_moves_no_run_that_needs_it() {
    let desk = upgraded();
    desk.clock.advance(Duration::days(1));
    let bare = desk.sandbox.service_with("none.toml", &desk.clock);
    assert!(bare.tick().unwrap_err().to_string().contains("config apply"));
    assert_eq!(desk.state(WAITING), State::Waiting);

    desk.service.apply_config(None).unwrap();
    bare.tick().unwrap();
    assert_eq!(desk.service.run(WAITING).unwrap().state, RunState::Finished);
}

#[test]
fn stored_keys_match_for_each_source() {
    let desk = upgraded();
    let fields = json!({ "due": "2090-03-05 12:00", "team": { "hours": "desk", "zone": "Asia/Tokyo" }, "share": 1.5, "count": 3 });
    let keyed = [
        ("duration", json!({ "duration": "1h 30m", "schedule": "desk", "action": "note" })),
        ("exact", json!({ "at": "2090-03-04T10:00:00+01:00", "before": "1h" })),
        (
            "local",
            json!({ "at": "2090-03-04 09:00", "zone": "Europe/Berlin", "percent": 50, "start": "2027-01-01 08:00" }),
        ),
        ("relative", json!({ "relative": "2 business days by 4pm" })),
        (
            "field",
            json!({ "field": "due", "after": "2h", "schedule_field": "team.hours", "zone_field": "team.zone", "record": "KEYED", "set": fields }),
        ),
        ("pending", json!({ "duration": "0s", "action": "note" })),
        ("script", json!({ "script": "answer = 9000.5" })),
    ];
    for (id, (key, mut options)) in (8..).zip(keyed) {
        options["key"] = json!(key);
        options["name"] = json!(key);
        let created = desk.service.create(&request(options.clone())).unwrap();
        assert_eq!((created.timer.id, created.is_new), (id, false), "{key}");
        options["name"] = json!("another");
        assert_eq!(desk.service.create(&request(options)).unwrap_err().kind, ErrorKind::Conflict);
    }
}
