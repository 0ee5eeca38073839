//! A checked-in store with every kind of row must open whole in every later version.

#[cfg(unix)]
mod clocks;
mod encodings;
mod live;

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};
use waitdeck::clock::{Clock, Duration};
use waitdeck::model::{DeliveryState, Filter, Page, RunState, Sort, SortKey, Verdict};
use waitdeck::service::Service;

use crate::support::{Sandbox, assert_sound, at, request};

/// Written by the first release, like its dump. Neither is ever made again.
pub const STORE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store/format-1.db");
const CONTENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store/format-1.txt");
const STAGED: u64 = 4096;

const CONFIG: &str = r#"
    [schedules.desk]
    zone = "Europe/Berlin"
    hours = { mon-fri = ["08:00-12:00", "13:00-17:00"], sat = ["22:00-02:00"] }
    holidays = ["DE-BY", "2027-03-03"]
    special = { "2027-03-02" = ["08:00-10:00"] }

    [relative.scripted]
    script = "calculator.calcDuration(7200)"

    [actions.works]
    command = ["true"]
    [actions.fails]
    command = ["false"]
    attempts = 1

    [workflows.all]
    schedule = "desk"
    pause_when = "current.state == 'hold'"
    steps = [
        { name = "prepare", script = "workflow.scratchpad.n = 1; workflow.info('ready')" },
        { name = "mark", set = { seen = true } },
        { name = "note", log = "for ${state}" },
        { name = "check", if = "true" },
        { name = "fork", parallel = ["wait", "ask", "until", "break", "tell"] },
        { name = "wait", timer = { duration = "9h", schedule = "workflow", from = "run" }, next = "meet" },
        { name = "ask", manual = "Go on?", next = "meet" },
        { name = "until", wait_for = "false", timeout = "30d", next = "meet", on = { timeout = "stop" } },
        { name = "break", script = "throw 'broken'", next = "meet" },
        { name = "tell", action = "works", next = "meet" },
        { name = "meet", join = true },
        { name = "stop", end = true },
    ]
    [workflows.short]
    steps = [{ name = "only", timer = { duration = "1m" } }]"#;

/// Everything that the store holds apart from the staged import, as its users see it.
fn content(service: &Service) -> String {
    let (mut text, all) = (String::new(), Filter::default());
    let mut line = |value: serde_json::Value| writeln!(text, "{value}").unwrap();
    let mut last_event = 0;
    for timer in service.timers(&all, Sort::by(SortKey::Id), &Page::First, 100).unwrap() {
        if timer.name != "staged" {
            let history = service.inspect(timer.id).unwrap().history;
            // Counted with the pinned schedule: the config is gone when the store is read.
            let week =
                timer.setup.calendar.between(timer.started, timer.started + Duration::days(40));
            let history: Vec<_> = history.iter().map(|event| event.id).collect();
            line(json!([
                timer,
                timer.spec,
                timer.calculation,
                details_in_format_1(json!(timer.details)),
                timer.setup.relative,
                week,
                history
            ]));
            last_event = last_event.max(timer.last_event);
        }
    }
    service
        .events(&all, &Page::Before(last_event + 1), 1000)
        .unwrap()
        .iter()
        .for_each(|event| line(json!(event)));
    service.runs(&all, &Page::First, 100).unwrap().iter().for_each(|run| {
        line(json!([run, run.workflow, progress_in_format_1(json!(run.progress))]));
    });
    service.records("", None, 100).unwrap().iter().for_each(|record| line(json!(record)));
    service
        .deliveries(None, &Page::First, 100)
        .unwrap()
        .iter()
        .for_each(|delivery| line(json!(delivery)));
    line(json!(service.activity(at("2027-03-01T00:00:00Z"), Duration::days(1), 1).unwrap()));
    text
}

/// A timer's details under the names that they had in format 1.
fn details_in_format_1(mut details: Value) -> Value {
    let reasons = details["pauses"]["reasons"].as_array().cloned().unwrap_or_default();
    details["paused_by_run"] = json!(reasons.contains(&json!("run")));
    details["pauses"] = details["pauses"]["spans"].take();
    details
}

/// A run's progress under the names that it had in format 1. No run of the fixture is paused.
fn progress_in_format_1(mut progress: Value) -> Value {
    progress["spins"] = progress["steps_without_waiting"].take();
    progress["field_changes"] = progress["date_changes"].take();
    assert_eq!(progress["pauses"]["reasons"], Value::Null);
    progress["pauses"] = progress["pauses"]["spans"].take();
    for branch in progress["branches"].as_array_mut().into_iter().flatten() {
        let status = branch["status"].clone();
        (branch["status"], branch["timer"]) = if let Some(timer) = status.get("timer") {
            (json!("timer"), timer.clone())
        } else if let Some(condition) = status.get("condition") {
            (json!("condition"), condition["timeout"].clone())
        } else if let Some(failed) = status.get("failed") {
            (json!({ "failed": failed["fault"] }), failed["timeout"].clone())
        } else {
            (status, Value::Null)
        };
    }
    progress
}

/// Collects the places at which `now` differs from `then`. A key that is left out counts as empty.
fn compare(place: &str, then: &Value, now: &Value, differences: &mut BTreeSet<String>) {
    let empty = [json!(null), json!([]), json!({}), json!(0), json!(false)];
    match (then, now) {
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys()) {
                compare(&format!("{place}.{key}"), &then[key], &now[key], differences);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| compare(place, old, new, differences));
        }
        _ if then == now || (now.is_null() && empty.contains(then)) => {}
        _ => _ = differences.insert(format!("{place}: {then} is now {now}")),
    }
}

#[test]
fn the_first_format_opens_whole_and_goes_on() {
    let (sandbox, clock) = (Sandbox::new(CONFIG), Clock::manual(at("2027-03-01T13:00:00Z")));
    sandbox.write("store.db", std::fs::read(STORE).unwrap());
    let service = sandbox.service_with("none.toml", &clock);
    let parse = |text: String| -> Value {
        text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect()
    };
    let mut expected = parse(std::fs::read_to_string(CONTENT).unwrap());
    // When a run's record last changed has gone into the run's clock.
    let runs = expected.as_array_mut().unwrap().iter_mut();
    for changed in runs.filter_map(|line| line.pointer_mut("/2/changed")) {
        changed.take();
    }
    let mut differences = BTreeSet::new();
    compare("", &expected, &parse(content(&service)), &mut differences);
    assert_eq!(differences, BTreeSet::new());

    let service = sandbox.service(&clock);
    let keyed = json!({ "name": "timer", "at": "2027-03-04 09:00", "zone": "Europe/Berlin", "percent": 50, "key": "k" });
    let repeated = service.create(&request(keyed)).unwrap();
    assert_eq!((repeated.timer.id, repeated.is_new), (9, false));
    assert_eq!(service.deliver(), Ok(1));
    assert_eq!(service.count_deliveries(DeliveryState::Delivered), Ok(3));

    let before = service.summary().unwrap().timers;
    assert!(before.waiting > STAGED && before.executing == 1);
    clock.advance(Duration::days(40));
    service.tick().unwrap();
    let after = service.summary().unwrap().timers;
    assert_eq!((after.waiting, after.executing), (0, 0));
    assert_eq!(service.run(1).unwrap().state, RunState::Finished);
    assert_sound(&service);
}

#[test]
fn the_doctor_finds_each_kind_of_damage() {
    let damages = [
        ("UPDATE counts SET timers = timers + 1", "totals differ"),
        ("UPDATE timers SET due = -2208988800001", "no due time"),
        ("UPDATE timers SET state = 4", "history"),
        ("UPDATE runs SET progress = '{}'", "no live step"),
        ("DELETE FROM timers", "nothing that is live"),
        ("UPDATE events SET fired = 1", "fired early"),
    ];
    for (sql, finding) in damages {
        let sandbox = Sandbox::new(CONFIG);
        let service = sandbox.service(&Clock::manual(at("2027-03-01T10:00:00Z")));
        service
            .start_run(&serde_json::from_value(json!({ "workflow": "short" })).unwrap())
            .unwrap();
        assert_sound(&service);
        rusqlite::Connection::open(sandbox.path("store.db")).unwrap().execute_batch(sql).unwrap();
        let findings = service.doctor().unwrap();
        assert!(
            findings
                .iter()
                .any(|it| it.verdict == Verdict::Failed && it.message.en.contains(finding)),
            "{sql}: {findings:?}"
        );
    }
}
