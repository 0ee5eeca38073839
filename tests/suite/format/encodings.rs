//! What format 2 writes. Once it is released, a key may be added if it has a default. Any other
//! change needs a new format and a migration.

use serde_json::json;
use sha2::{Digest, Sha256};
use waitdeck::calendar::{DateInput, tzdb_version};
use waitdeck::model::{Operation, RunOperation};

use crate::support::TestStore;

const CONFIG: &str = r#"
    [properties]
    limit = "3"

    [schedules.desk]
    zone = "Europe/Berlin"
    hours = { mon-fri = ["08:00-17:00"], sat = ["22:00-02:00"] }
    holidays = ["2027-03-03"]
    special = { "2027-03-02" = ["08:00-10:00"] }

    [relative.scripted]
    script = "calculator.calcDuration(7200)"

    [actions.note]
    command = ["true", "private-argument"]

    [workflows.all]
    schedule = "desk"
    zone = "Asia/Tokyo"
    pause_when = "current.state == 'hold'"
    steps = [
        { name = "prepare", script = "workflow.scratchpad.n = 1; workflow.info('ready')" },
        { name = "mark", set = { seen = true } },
        { name = "note", log = "for ${state}" },
        { name = "check", if = "true" },
        { name = "fork", parallel = ["wait", "ask", "until", "break", "tell"] },
        { name = "wait", timer = { relative = "scripted", schedule = "workflow" }, next = "meet" },
        { name = "ask", manual = "Go on?", next = "meet" },
        { name = "until", wait_for = "false", timeout = "30d", next = "meet", on = { timeout = "stop" } },
        { name = "break", script = "throw 'broken'", next = "meet" },
        { name = "tell", action = "note", next = "meet" },
        { name = "meet", join = true },
        { name = "stop", end = true },
    ]"#;

pub fn texts(desk: &TestStore, query: &str) -> Vec<String> {
    let db = desk.sandbox.database();
    let mut statement = db.prepare(query).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// Lists the values of each column, which is named with its table.
pub fn stored_json(desk: &TestStore, columns: &[(&str, &str)]) -> String {
    let mut lines = Vec::new();
    for (table, column) in columns {
        let query =
            format!("SELECT DISTINCT {column} FROM {table} WHERE {column} NOT NULL ORDER BY 1");
        lines.push(format!("# {table}.{column}"));
        lines.extend(texts(desk, &query));
    }
    lines.join("\n").replace(&format!("\"{}\"", tzdb_version()), "\"TZDB\"")
}

#[test]
fn the_stored_json_stays_as_it_is() {
    let desk = TestStore::new(CONFIG);
    let run = desk.start(
        "all",
        json!({ "state": "open", "due": "2027-03-05 12:00", "wait": "9h", "team": "desk" }),
    );
    desk.add(json!({ "at": "2027-03-04 09:00", "zone": "Europe/Berlin", "percent": 50 }));
    desk.add(json!({ "at": "2027-03-04T09:00:00Z", "after": "1h", "action": "note" }));
    desk.add(json!({ "field": "due", "before": "2h", "record": "R" }));
    desk.add(json!({ "field": "wait", "schedule_field": "team", "record": "R" }));
    desk.add(json!({ "relative": "2 business days by 4pm", "schedule": "desk" }));
    desk.add(json!({ "script": "workflow.debug('hi'); throw 'broken'" }));
    desk.operate(Operation::Pause, desk.add(json!({ "duration": "5h" })));
    let moved = desk.add(json!({ "duration": "5h" }));
    desk.operate(Operation::Reschedule(DateInput::parse("2027-03-09").unwrap()), moved);
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.set(json!({ "state": "hold", "due": "2027-03-08 12:00", "team": "office", "seen": null }));
    desk.service.operate_runs(RunOperation::Pause, &[run], None).unwrap();

    let columns = [
        ("configs", "body"),
        ("definitions", "body"),
        ("plans", "spec"),
        ("timers", "details"),
        ("runs", "watched"),
        ("runs", "progress"),
        ("records", "fields"),
        ("records", "watched"),
        ("versions", "changes"),
    ];
    let stored = stored_json(&desk, &columns);
    assert!(!stored.contains("private-argument"));
    insta::assert_snapshot!(stored);
}

#[test]
fn the_stored_json_of_series_stays_as_it_is() {
    let desk = TestStore::new(CONFIG);
    desk.add(json!({ "every": "2h", "times": 9, "missed": "skip" }));
    desk.add(json!({ "every": "day", "time": "16:30", "schedule": "desk", "action": "note" }));
    desk.add(json!({ "every": "3wd", "time": "close", "schedule": "desk", "until": "2027-06-30" }));
    desk.add(json!({ "every": "month", "day": -1, "schedule": "desk", "workflow": "all" }));
    desk.add(
        json!({ "cron": "0 9 3 * *", "closed": "previous", "schedule": "desk", "missed": "all" }),
    );
    desk.tick_at("2027-03-02T16:00:00Z");
    insta::assert_snapshot!(stored_json(&desk, &[("plans", "spec"), ("timers", "details")]));
}

/// The numbers are those that the first release stored.
#[test]
fn a_timers_fingerprint_stays_as_it_is() {
    let desk = TestStore::new(CONFIG);
    desk.add(json!({ "name": "duration", "key": "a", "duration": "90m", "schedule": "Desk", "action": "NOTE" }));
    desk.add(json!({ "name": "exact", "key": "b", "at": "2090-03-04T09:00:00Z", "before": "1h" }));
    desk.add(json!({ "name": "script", "key": "c", "script": "answer = 9000.5" }));
    assert_eq!(
        texts(&desk, "SELECT CAST(fingerprint AS TEXT) FROM timers ORDER BY id"),
        ["1277287746979156015", "-5987106420122276068", "-6214248796568158143"]
    );
}

#[test]
fn a_runs_fingerprint_is_the_hash_of_its_canonical_json() {
    let desk = TestStore::new("[workflows.w]\nsteps = [{ name = 'ask', manual = 'Go on?' }]");
    let cases = [
        (json!({ "workflow": "W", "key": "plain" }), r#"{"workflow":"w"}"#),
        (
            json!({
                "workflow": "w", "key": "full", "record": "R", "set": { "b": { "c": 1 }, "a": "x" },
                "inputs": { "n": 2 }, "schedule": "Office", "zone": "Asia/Tokyo", "start": "2027-03-01T09:00:00Z",
            }),
            r#"{"inputs":{"n":2},"record":"R","schedule":"office","set":{"a":"x","b.c":1},"start":{"Exact":1803891600000},"workflow":"w","zone":"asia/tokyo"}"#,
        ),
    ];
    for (request, canonical) in cases {
        let run = desk.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
        let hash = i64::from_be_bytes(*Sha256::digest(canonical).first_chunk().unwrap());
        let query = format!("SELECT CAST(fingerprint AS TEXT) FROM runs WHERE id = {}", run.id);
        assert_eq!(texts(&desk, &query), [hash.to_string()], "{canonical}");
    }
}
