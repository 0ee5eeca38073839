//! Keys, starts and versions on the command line and over HTTP.

use serde_json::{Value, json};

use crate::cli::{failure, stdout};
use crate::http::client::Serve;
use crate::support::Sandbox;
use crate::workflows::{GUARDS, workflow};

fn sandbox() -> Sandbox {
    let steps = ["name = 'greet', action = 'note'", "name = 'a', timer = '1h'"];
    Sandbox::new(&workflow(GUARDS, &steps))
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn column(rows: &[Value], key: &str) -> Value {
    rows.iter().map(|row| row[key].clone()).collect()
}

#[test]
fn a_run_is_started_once_for_a_key_and_at_its_date_on_the_command_line() {
    let sandbox = sandbox();
    let past = words("workflow start w --key old --start 2020-03-02T10:00:00Z");
    let first = sandbox.json(&past);
    assert_eq!((&first[0]["state"], &first[0]["key"]), (&json!("finished"), &json!("old")));
    assert_eq!(sandbox.json(&past), first);
    let refusal = failure(&sandbox.run(&words("workflow start w --key old")), 1);
    assert!(refusal.contains("run 1"), "{refusal}");

    let ahead = sandbox.json(&words("workflow start w --start 2097-03-04T10:00:00Z"));
    assert_eq!(ahead[0]["started"], "2097-03-04T10:00:00Z");
    assert_eq!(sandbox.json(&words("workflow list")).len(), 2);
    let page = stdout(&sandbox.run(&words("workflow show 2")));
    assert!(page.contains("running from Mon 4 Mar 2097 10:00"), "{page}");
    assert!(page.contains("#2 start: waiting") && !page.contains("> greet"), "{page}");
}

#[test]
fn a_records_history_is_listed_and_deleted_on_the_command_line() {
    let sandbox = sandbox();
    for state in ["new", "open", "closed"] {
        sandbox.json(&["record", "set", "R", &format!("state={state}")]);
    }
    assert_eq!(column(&sandbox.json(&words("record history R")), "version"), json!([1, 2, 3]));
    assert_eq!(column(&sandbox.json(&words("record history R --limit 1")), "version"), json!([3]));
    let table = stdout(&sandbox.run(&words("record history R")));
    let last = table.lines().last().unwrap();
    assert!(last.contains("open") && last.contains("closed"), "{table}");

    sandbox.json(&words("workflow start w --record R --set state=open"));
    assert!(failure(&sandbox.run(&words("record delete R")), 1).contains("in use"));
    sandbox.json(&words("record set R state=closed"));
    assert_eq!(sandbox.json(&words("record delete R")), [json!({ "deleted": "R", "clocks": 0 })]);
    assert!(failure(&sandbox.run(&words("record history R")), 1).contains("no record"));
}

#[test]
fn retried_requests_with_a_key_start_one_run() {
    let sandbox = sandbox();
    let (_serve, client) = Serve::listening(&sandbox);
    let request = json!({ "workflow": "w", "record": "R", "key": "k" });
    let mut replies: Vec<_> = std::thread::scope(|threads| {
        let posts = [(); 6].map(|()| threads.spawn(|| client.post("/v1/runs", request.clone())));
        posts.map(|post| post.join().unwrap()).into()
    });
    replies.sort_by_key(|reply| reply.status);
    assert_eq!(replies.pop().unwrap().json(201)["id"], 1);
    assert!(replies.iter().all(|reply| reply.json(200)["id"] == 1));
    assert_eq!(client.column("/v1/deliveries?reverse=false", "id").len(), 1);
    client.post("/v1/runs", json!({ "workflow": "w", "key": "k" })).problem(409, "key");

    let past = json!({ "workflow": "w", "start": "2020-03-02T10:00:00Z" });
    assert_eq!(client.post("/v1/runs", past).json(201)["state"], "finished");
    let ahead = json!({ "workflow": "w", "start": "2097-03-04T10:00:00Z" });
    assert_eq!(client.post("/v1/runs", ahead).json(201)["started"], "2097-03-04T10:00:00Z");
    assert_eq!(client.get("/v1/runs/count").json(200)["count"], 3);
}

#[test]
fn a_records_history_is_paged_and_deleted_over_http() {
    let sandbox = sandbox();
    let (_serve, client) = Serve::listening(&sandbox);
    for n in 1..=7 {
        client.send("PATCH", "/v1/records/R", &json!({ "n": n }).to_string()).json(200);
    }
    let versions = client.column("/v1/records/R/history?", "version");
    assert_eq!(json!(versions), json!([7, 6, 5, 4, 3, 2, 1]));
    client.post("/v1/runs", json!({ "workflow": "w", "record": "R" })).json(201);
    client.send("DELETE", "/v1/records/R", "").problem(409, "");
    client.send("PATCH", "/v1/records/R", r#"{"state": "closed"}"#).json(200);
    assert_eq!(client.send("DELETE", "/v1/records/R", "").status, 204);
    client.get("/v1/records/R/history").problem(404, "");
}

#[test]
fn concurrent_requests_each_make_a_version_of_their_own() {
    let sandbox = sandbox();
    let (_serve, client) = Serve::listening(&sandbox);
    let write = |n: i64| {
        let set = json!({ "state": n });
        let timer = json!({ "name": "t", "duration": "1h", "record": "R", "set": set });
        match n % 4 {
            0 => client.send("PATCH", "/v1/records/R", &set.to_string()).json(200),
            1 => client
                .post("/v1/runs", json!({ "workflow": "w", "record": "R", "set": set }))
                .json(201),
            _ => client.post("/v1/timers", timer).json(201),
        }
    };
    std::thread::scope(|threads| {
        for n in 0..40 {
            threads.spawn(move || write(n));
        }
    });
    let changes = crate::support::eventually("the versions", || {
        let changes = client.column("/v1/records/R/history?", "changes");
        (changes.len() >= 40).then_some(changes)
    });
    assert!(changes.windows(2).all(|pair| pair[0][0]["old"] == pair[1][0]["new"]));
    let mut values: Vec<_> = changes.iter().map(|it| it[0]["new"].as_i64().unwrap()).collect();
    values.sort_unstable();
    assert_eq!(values, (0..40).collect::<Vec<_>>());
}

#[test]
fn a_retry_that_fails_again_fails_the_command_and_a_key_finds_the_run() {
    let sandbox = Sandbox::new("[workflows.w]\nsteps = [{ name = 'a', script = 'throw 1' }]");
    sandbox.json(&["workflow", "start", "w"]);
    sandbox.json(&["workflow", "start", "w", "--key", "second"]);
    let output = sandbox.run(&["workflow", "retry", "--filter", "key:second", "--yes"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Run 2 has failed again."));
}
