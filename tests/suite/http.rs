//! The HTTP API's routes, against the real binary on loopback.
#![cfg(unix)]

pub mod client;
mod lists;
mod refusals;
mod serving;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};
use waitdeck::model::{OPERATIONS, State};
use waitdeck::text::Language;

use self::client::Serve;
use crate::support::{BINARY, Sandbox, at, eventually};

const CONFIG: &str = r#"
[schedules.office]
zone = "Europe/Berlin"
hours = { mon-fri = ["08:00-17:00"] }
holidays = ["2027-03-02"]

[actions.fail]
command = ["false", "private-argument"]
attempts = 1

[[workflows.approval.steps]]
name = "decide"
manual = "Approve?"
on = { approved = [], rejected = [] }
"#;

fn hour(name: &str) -> Value {
    json!({"name": name, "duration": "1h"})
}

/// The code blocks in one language under the walk-through's heading.
fn walk_through(language: &str) -> Vec<&'static str> {
    let page = include_str!("../../docs/http.md");
    let section = page.split("\n## ").find(|it| it.starts_with("Walk-through")).unwrap();
    section.split("```").skip(1).step_by(2).filter_map(|it| it.strip_prefix(language)).collect()
}

#[test]
fn the_documented_walk_through_works() {
    let sandbox = Sandbox::new("");
    sandbox.write("walk.toml", walk_through("toml")[0]);
    let shell = |script: String| {
        let folder = Path::new(BINARY).parent().unwrap().display();
        let mut command = Command::new("bash");
        command.args(["-euc", &script]).current_dir(&sandbox.folder);
        command.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
        command.env("no_proxy", "*").env_remove("WAITDECK_TOKEN");
        command
    };
    let blocks = walk_through("sh");
    let start = format!("exec {}", blocks[0].trim().replace(":8080", ":0"));
    let mut serve = Serve::spawn(&sandbox, &mut shell(start));
    let script = blocks[1..].concat().replace("127.0.0.1:8080", &serve.address());
    let screen = File::options().append(true).create(true).open(sandbox.path("screen")).unwrap();
    assert!(shell(script).stdout(screen).status().unwrap().success());

    // The stream and the replies share the screen, so a reply may stand before an event's line.
    let screen = eventually("the last event", || {
        let screen = fs::read_to_string(sandbox.path("screen")).unwrap();
        screen
            .contains(r#""timer":2,"run":null,"from":"waiting","to":"cancelled""#)
            .then_some(screen)
    });
    assert!(!screen.contains("about:blank"), "{screen}");
    let events = screen.lines().filter_map(|line| line.strip_prefix("data: "));
    let events: Vec<Value> = events.map(|data| serde_json::from_str(data).unwrap()).collect();
    let find = |key: &str, value: &str| events.iter().find(|it| it[key] == value).unwrap();
    let due = |event: &Value| at(event["due"].as_str().unwrap());
    assert_eq!((due(find("kind", "moved")) - due(find("to", "waiting"))).as_millis(), 7_200_000);
    assert_eq!(find("kind", "run_cancelled")["reason"], "customer withdrew");
    assert_eq!(find("kind", "run_started")["actor"], "api");
    assert_eq!(find("to", "cancelled")["timer"], 1);
    assert!(serve.stop(Signal::TERM).success());
}

#[test]
fn a_timer_is_created_once_and_cancelled_once() {
    let sandbox = Sandbox::new(CONFIG);
    let (_serve, client) = Serve::listening(&sandbox);
    let request = json!({"name": "Call", "duration": "2h", "schedule": "office",
        "start": "2127-03-03 16:00", "key": "k"});
    let reply = client.post("/v1/timers", request.clone());
    let timer = reply.json(201);
    assert_eq!(timer["due"], "2127-03-04T08:00:00Z");
    assert_eq!(client.get(reply.headers["location"].to_str().unwrap()).json(200), timer);
    assert_eq!(client.post("/v1/timers", request).json(200), timer);
    client
        .post("/v1/timers", json!({"name": "Call", "duration": "3h", "key": "k"}))
        .problem(409, "key");

    assert_eq!(client.send("POST", "/v1/timers/1/cancel", "").json(200)["result"], "cancelled");
    client.send("POST", "/v1/timers/1/cancel", "").json(409);
    for path in ["/v1/timers/2", "/v1/timers/two", "/v1/timers/99999999999999999999"] {
        client.get(path).json(404);
        client.send("POST", &format!("{path}/cancel"), "").json(404);
    }
    assert_eq!(client.get("/v1/timers/1/inspect").json(200), sandbox.json(&["show", "1"])[0]);
}

#[test]
fn concurrent_creations_each_get_their_own_answer_and_survive_a_kill() {
    let sandbox = Sandbox::new("");
    let (mut serve, _) = Serve::listening(&sandbox);
    std::thread::scope(|scope| {
        for thread in 0..32 {
            let client = serve.client(client::TOKEN);
            scope.spawn(move || {
                for name in (0..10).map(|turn| format!("{thread}-{turn}")) {
                    assert_eq!(client.post("/v1/timers", hour(&name)).json(201)["name"], name);
                    let wrong = json!({"name": name, "duration": format!("x{name}")});
                    assert!(
                        client.post("/v1/timers", wrong).problem(400, "duration").contains(&name)
                    );
                }
            });
        }
    });
    serve.stop(Signal::KILL);
    let names: BTreeSet<_> =
        sandbox.json(&["list"]).iter().map(|it| it["name"].to_string()).collect();
    assert_eq!(names.len(), 320);
}

#[test]
fn scripts_are_source_text() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let request = json!({"script": "workflow.info('hi'); answer = 60", "start": "2027-03-01"});
    let preview = client.post("/v1/timers/preview", request).json(200);
    assert_eq!(preview["due"], "2027-03-01T00:01:00Z");
    assert_eq!(preview["log"][0]["message"], "hi");

    let path = sandbox.write("wait.js", "answer = 60");
    let timer = client.post("/v1/timers", json!({"name": "a", "script": path})).json(201);
    assert_eq!(timer["state"], "error");
    assert_eq!(client.get("/v1/stuck").json(200)["items"][0]["remedy"], "retry_timer");
}

#[test]
fn an_import_sends_overdue_actions_only_if_told_to() {
    let sandbox = Sandbox::new("[actions.page]\ncommand = ['true']");
    let (_serve, client) = Serve::listening(&sandbox);
    let line = json!({"name": "old", "at": "2020-01-01T09:00:00Z", "action": "page"}).to_string();
    let import = |query| client.send("POST", &format!("/v1/timers/import{query}"), &line);
    assert_eq!(import("?dry_run=true").json(200)["already_due_with_actions"], 1);
    import("").problem(409, "fire_overdue");
    assert_eq!(client.get("/v1/timers/count").json(200)["count"], 0);
    assert_eq!(import("?fire_overdue=true").json(200)["created"], 1);
}

#[test]
fn batches_and_imports_are_all_or_none() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let count = || client.get("/v1/timers/count").json(200)["count"].clone();
    let (good, bad) = (hour("a"), json!({"name": "b", "duration": "soon"}));
    client.post("/v1/timers/batch", json!([good, bad])).problem(400, "1.duration");
    client.post("/v1/timers/batch", json!([good, {"nme": "b"}])).problem(400, "1.nme");
    client
        .send("POST", "/v1/timers/import", &format!("{good}\n\n{bad}"))
        .problem(400, "3.duration");
    let detail =
        client.send("POST", "/v1/timers/import", &format!("{good}\n{{x")).problem(400, "2");
    assert!(detail.starts_with("Line 2: ") && detail.ends_with(" at column 2."), "{detail}");
    let lines = format!("\u{feff}{good}\r\n{good}\r\n");
    assert_eq!(
        client.send("POST", "/v1/timers/import?dry_run=true", &lines).json(200)["created"],
        2
    );
    assert_eq!(count(), 0);

    client.send("POST", "/v1/timers/import", &lines).json(200);
    let batch = client.post("/v1/timers/batch", json!([hour("c"), hour("d")])).json(201);
    assert_eq!(batch["items"][1]["name"], "d");
    assert_eq!(count(), 4);
}

#[test]
fn pages_join_up_in_every_order() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    let hours = [5, 2, 7, 1, 6, 3, 4];
    let timers = hours.map(|it| json!({"name": format!("t{it}"), "duration": format!("{it}h"), "record": format!("R{it}"), "set": {"a": 1}}));
    client.post("/v1/timers/batch", json!(timers)).json(201);
    let (by_id, by_due) = ([1, 2, 3, 4, 5, 6, 7], [4, 2, 6, 7, 1, 5, 3]);
    for (sort, mut ids) in [("id", by_id), ("due", by_due), ("name", by_due), ("left", by_due)] {
        assert_eq!(client.column(&format!("/v1/timers?sort={sort}"), "id"), ids, "{sort}");
        ids.reverse();
        assert_eq!(client.column(&format!("/v1/timers?sort={sort}&reverse=true"), "id"), ids);
    }
    assert_eq!(client.column("/v1/timers?filter=due:%3C150m", "name"), ["t1", "t2"]);
    assert_eq!(client.column("/v1/records?", "key"), ["R1", "R2", "R3", "R4", "R5", "R6", "R7"]);
    let mut events: Vec<_> = sandbox.json(&["events"]).iter().map(|it| it["id"].clone()).collect();
    assert_eq!(client.column("/v1/events?", "id"), events);
    events.reverse();
    assert_eq!(client.column("/v1/events?reverse=true", "id"), events);

    let next = client.get("/v1/timers?limit=1").json(200)["next"].as_str().unwrap().to_owned();
    client.get(&format!("/v1/timers?sort=name&cursor={next}")).problem(400, "cursor");
}

#[test]
fn the_operators_tools_work_singly_and_in_bulk() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    client.post("/v1/timers/batch", json!([hour("a"), hour("b"), hour("c")])).json(201);
    for (operation, body, key, value) in [
        ("pause", json!({"reason": "why"}), "state", "paused"),
        ("resume", json!({}), "state", "waiting"),
        ("recalculate", json!({}), "state", "waiting"),
        ("reschedule", json!({"at": "2127-01-01"}), "due", "2127-01-01T00:00:00Z"),
        ("fire", json!({}), "result", "completed"),
    ] {
        assert_eq!(client.post(&format!("/v1/timers/1/{operation}"), body).json(200)[key], value);
    }
    assert_eq!(client.column("/v1/events?filter=to:paused", "reason"), ["why"]);
    client.post("/v1/timers/2/reschedule", json!({})).problem(400, "at");
    client.post("/v1/timers/2/fire", json!({"at": "2127-01-01"})).problem(400, "at");

    client.post("/v1/bulk/timers/cancel", json!({"filter": " "})).problem(400, "filter");
    let report = client.post("/v1/bulk/timers/pause", json!({"ids": [1, 2, 9]})).json(200);
    assert_eq!(report["done"], json!([2]));
    assert_eq!(report["refused"][0]["state"], "finished");
    assert_eq!(report["refused"][1]["problem"]["status"], 404);
    assert_eq!(report["refused"][1]["error"], report["refused"][1]["problem"]["detail"]);
    let report =
        client.post("/v1/bulk/timers/cancel", json!({"filter": "state:waiting"})).json(200);
    assert_eq!(report, json!({"done": [3], "refused": [], "operation": 6}));

    let order = json!({"ids": [2], "at": "2127-01-01"});
    assert_eq!(client.post("/v1/bulk/timers/reschedule", order).json(200)["done"], json!([2]));

    let sum = |path: &str, key: &str| -> u64 {
        let chart = client.get(path).json(200);
        chart["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it.pointer(key).unwrap().as_u64().unwrap())
            .sum()
    };
    assert_eq!(sum("/v1/activity", "/cancelled"), 1);
    client.post("/v1/timers/2/resume", json!({})).json(200);
    assert_eq!(sum("/v1/forecast?from=2126-12-31+12:00", ""), 1);
    eventually("the pruning", || {
        client.post("/v1/prune", json!({"older_than": "0s"})).json(200);
        (client.column("/v1/timers?", "id") == [2]).then_some(())
    });
}

#[test]
fn runs_and_deliveries_can_be_steered() {
    let sandbox = Sandbox::new(CONFIG);
    let (_serve, client) = Serve::listening(&sandbox);
    for _ in 0..2 {
        let run = client.post("/v1/runs", json!({"workflow": "approval"})).json(201);
        assert_eq!(run["at"][0]["step"], "decide");
    }
    let workflows = client.get("/v1/workflows").json(200);
    assert_eq!(workflows["items"], json!(sandbox.json(&["workflow", "definitions"])));
    client.post("/v1/runs/1/choose", json!({"outcome": "aproved"})).problem(400, "outcome");
    let run = client.post("/v1/runs/1/choose", json!({"outcome": "approved"})).json(200);
    assert_eq!(run["state"], "finished");
    assert_eq!(client.post("/v1/runs/2/pause", json!({})).json(200)["paused"], true);
    client.post("/v1/timers", json!({"name": "a", "duration": "1h", "run": 2})).json(201);
    assert_eq!(client.post("/v1/bulk/consequences", json!({"runs": [2]})).json(200)["timers"], 1);
    client.post("/v1/bulk/runs/cancel", json!({"filter": "is:live"})).json(200);
    assert_eq!(client.column("/v1/runs?", "state"), ["cancelled", "finished"]);

    client.post("/v1/timers", json!({"name": "a", "duration": "0s", "action": "fail"})).json(201);
    eventually("the failure", || {
        (client.get("/v1/deliveries/count?state=failed").json(200)["count"] == 1).then_some(())
    });
    client.post("/v1/deliveries/1/skip", json!({})).json(200);
    assert_eq!(client.column("/v1/deliveries?", "state"), ["skipped"]);
    client.post("/v1/deliveries/2/retry", json!({})).json(404);
}

#[test]
fn schedules_are_read_in_their_own_zone() {
    let sandbox = Sandbox::new(CONFIG);
    let (_serve, client) = Serve::listening(&sandbox);
    let days = client.get("/v1/schedules/OFFICE?from=2027-03-01&days=2").json(200)["days"].clone();
    let monday = json!([{"start": "2027-03-01T07:00:00Z", "end": "2027-03-01T16:00:00Z"}]);
    assert_eq!((&days[0]["open"], &days[1]["open"]), (&monday, &json!([])));
    let between = "/v1/schedules/office/between?from=2027-03-03+09:00&to=2027-03-01+16:00";
    assert_eq!(client.get(between).json(200), json!({"seconds": -7200}));
    assert!(client.get("/v1/schedules/ofice").problem(404, "").contains("\"office\""));
}

#[test]
fn every_described_route_exists_and_guards_itself() {
    let sandbox = Sandbox::new(CONFIG);
    let (serve, client) = Serve::listening(&sandbox);
    client.post("/v1/runs", json!({"workflow": "approval", "record": "office"})).json(201);
    client.post("/v1/timers", json!({"name": "private-name", "duration": "1h"})).json(201);
    let stranger = serve.client("wrong");
    let reply = stranger.get("/openapi.json");
    let description = reply.json(200);
    for reference in reply.text.split("\"#/").skip(1) {
        let pointer = format!("/{}", reference.split('"').next().unwrap());
        assert!(description.pointer(&pointer).is_some(), "{pointer}");
    }
    assert_eq!(
        description["components"]["schemas"]["State"]["enum"],
        json!(waitdeck::model::names::<State>())
    );
    assert!(description["paths"]["/v1/timers/{id}/cancel"]["post"].is_object());
    let page = include_str!("../../docs/http.md");
    for spec in OPERATIONS {
        let things = spec.kind().noun(2, Language::English);
        let verb = spec.verb.name;
        for path in [format!("/v1/{things}/{{id}}/{verb}"), format!("/v1/bulk/{things}/{verb}")] {
            assert_eq!(description["paths"][&path]["post"]["summary"], spec.help.0);
        }
        let row =
            page.lines().find(|line| line.contains(&format!("/v1/{things}/{{id}}/OPERATION")));
        assert!(row.unwrap().contains(&format!("`{verb}`")), "docs/http.md lacks {verb}");
    }
    for (path, operations) in description["paths"].as_object().unwrap() {
        let path = path.replace("{id}", "1").replace("{key}", "office").replace("{name}", "office");
        for method in operations.as_object().unwrap().keys().map(|it| it.to_uppercase()) {
            let reply = stranger.send(&method, &path, "");
            assert_eq!(reply.status, if path.starts_with("/v1") { 401 } else { 200 }, "{path}");
            assert!(!reply.text.contains("private-"), "{path}");
            if !path.ends_with("/stream") {
                let reply = client.send(&method, &path, "");
                let is_routed = !reply.text.contains("There is nothing at") && reply.status != 405;
                assert!(is_routed && reply.status < 500, "{path}: {reply:?}");
                assert!(!reply.text.contains("private-argument"), "{path}");
            }
        }
    }
}

#[test]
fn a_reader_that_reconnects_before_its_first_event_misses_nothing() {
    let sandbox = Sandbox::new("");
    let (_serve, client) = Serve::listening(&sandbox);
    for name in ["in an empty store", "after other events"] {
        let greeting = client.stream_lines("?filter=to:waiting", None);
        let mut greeting = greeting.take_while(|line| !line.is_empty());
        let id = greeting.find_map(|line| line.strip_prefix("id: ")?.parse().ok()).unwrap();
        let timer = client.post("/v1/timers", hour(name)).json(201);
        let event = client.stream("?filter=to:waiting", Some(id)).next().unwrap();
        assert_eq!(event["timer"], timer["id"]);
    }
}

#[test]
fn the_stream_starts_now_and_resumes_without_gap_or_repeat() {
    let sandbox = Sandbox::new("");
    let (mut serve, client) = Serve::listening(&sandbox);
    client.post("/v1/timers", hour("before")).json(201);
    let mut firings = client.stream("?filter=to:finished", None);
    let mut stream = client.stream("", None);
    // Another process commits this one.
    sandbox.json(&["add", "after", "--duration", "0.2s"]);
    let first = stream.next().unwrap();
    assert_eq!(first["timer"], 2);
    assert_eq!(firings.next().unwrap()["timer"], 2);
    assert!(serve.stop(Signal::TERM).success());
    assert_eq!(firings.next(), None);
    assert!(!serve.log().contains("dropping"), "{}", serve.log());

    let (_serve, client) = Serve::listening(&sandbox);
    let last_seen = first["id"].as_i64().unwrap();
    // This reader takes nothing while far more is committed than one chunk holds.
    let resumed = client.stream("?after=0", Some(last_seen));
    client.post("/v1/timers/batch", json!(vec![hour("many"); 5000])).json(201);
    let newest =
        client.get("/v1/events?reverse=true").json(200)["items"][0]["id"].as_i64().unwrap();
    let ids = resumed.map(|event| event["id"].as_i64().unwrap());
    assert!(ids.take(usize::try_from(newest - last_seen).unwrap()).eq(last_seen + 1..=newest));
    client.get(&format!("/v1/events/stream?after={}", newest + 1)).problem(409, "after");
}

#[test]
fn metrics_count_each_firing_and_delivery_once() {
    let sandbox = Sandbox::new("[actions.pass]\ncommand = ['true']");
    let (_serve, client) = Serve::listening(&sandbox);
    let mut deliveries = client.stream("?filter=kind:delivered", None);
    let soon = json!({"name": "soon", "duration": "0.1s", "action": "pass"});
    let broken = json!({"name": "broken", "script": "throw 1"});
    client.post("/v1/timers/batch", json!([soon, soon, hour("later")])).json(201);
    client.post("/v1/timers", broken).json(201);
    deliveries.nth(1).unwrap();
    for _ in 0..2 {
        let metrics = client.get("/metrics").text;
        for line in [
            "waitdeck_timers{state=\"waiting\"} 1",
            "waitdeck_timers{state=\"finished\"} 2",
            "waitdeck_deliveries{state=\"pending\"} 0",
            "waitdeck_delivered_total 2",
            "waitdeck_stuck 1",
            "waitdeck_engine_up 1",
            "waitdeck_lateness_seconds_count 2",
            "waitdeck_http_requests_total{status=\"201\"} 2",
        ] {
            assert!(metrics.lines().any(|it| it == line), "{line} in {metrics}");
        }
    }
}
