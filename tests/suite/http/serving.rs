//! `serve` as a process: tokens, standing by, reloading and stopping.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{Serve, TOKEN, listen};
use super::hour;
use crate::support::{Sandbox, eventually};

const TOKENS: &str = "
[tokens.desk]
env = 'DESK'
[tokens.board]
env = 'BOARD'
read_only = true
";

/// Replaces the config in one step, so that the server never sees half of it.
fn replace_config(sandbox: &Sandbox, text: &str) {
    fs::rename(sandbox.write("next.toml", text), sandbox.path("config.toml")).unwrap();
}

#[test]
fn the_token_file_is_private_lasts_and_can_be_replaced() {
    let sandbox = Sandbox::new("");
    let file = sandbox.path("store.db.token");
    let read = || fs::read_to_string(&file).unwrap().trim().to_owned();
    let mut serve = Serve::spawn(&sandbox, listen(&sandbox).args(["--log", "debug"]));
    serve.address();
    let token = read();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    for wrong in ["", &token[1..], &format!("{token}0")] {
        let reply = serve.client(wrong).get("/v1/summary");
        reply.problem(401, "Authorization");
        assert_eq!(reply.headers["www-authenticate"], "Bearer");
    }
    serve.client(&token).get("/v1/summary").json(200);
    assert!(serve.stop(Signal::INT).success());
    assert!(serve.log().contains("status=200") && !serve.log().contains(&token[1..]));

    let serve = Serve::spawn(&sandbox, &mut listen(&sandbox));
    serve.client(&token).get("/v1/summary").json(200);
    fs::remove_file(&file).unwrap();
    serve.signal(Signal::HUP);
    serve.logged("reloaded", 1);
    serve.client(&token).get("/v1/summary").json(401);
    serve.client(&read()).get("/v1/summary").json(200);
}

#[test]
fn named_tokens_are_actors_and_can_be_revoked() {
    let sandbox = Sandbox::new(TOKENS);
    let serve = Serve::spawn(&sandbox, listen(&sandbox).env("DESK", "one").env("BOARD", "two"));
    let (desk, board) = (serve.client("one"), serve.client("two"));
    let mut stream = board.stream("?filter=to:cancelled", None);
    desk.post("/v1/timers", hour("a")).json(201);
    board.post("/v1/timers/preview", hour("b")).json(200);
    for (method, path, body) in [
        ("POST", "timers", hour("b")),
        ("POST", "timers/batch", json!([hour("b")])),
        ("POST", "timers/import", hour("b")),
        ("POST", "timers/1/fire", json!({})),
        ("POST", "bulk/timers/fire", json!({"ids": [1]})),
        ("POST", "prune", json!({"older_than": "1s"})),
        ("PATCH", "records/a", json!({"a": 1})),
    ] {
        board.send(method, &format!("/v1/{path}"), &body.to_string()).problem(403, "");
    }
    desk.post("/v1/timers/1/cancel", json!({})).json(200);
    assert_eq!(stream.next().unwrap()["actor"], "desk (api)");

    replace_config(&sandbox, TOKENS.split("[tokens.board]").next().unwrap());
    assert_eq!(stream.next(), None);
    board.get("/v1/summary").json(401);
    desk.get("/v1/summary").json(200);
}

#[test]
fn a_start_that_cannot_work_says_why() {
    let sandbox = Sandbox::new(TOKENS);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (address, main, board, cause) in [
        ("0", "", "two", "WAITDECK_TOKEN holds no usable token"),
        ("0", TOKEN, "", "BOARD holds no usable token"),
        ("0", TOKEN, "one", "the same token"),
        (&taken, TOKEN, "two", "Cannot listen"),
    ] {
        let mut command = sandbox.command(&["serve", "--listen", address]);
        command.envs([("WAITDECK_TOKEN", main), ("DESK", "one"), ("BOARD", board)]);
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

#[test]
fn a_broken_config_keeps_the_last_good_one() {
    let sandbox = Sandbox::new("");
    let (serve, client) = Serve::listening(&sandbox);
    let create = || client.post("/v1/timers", json!({"name": "a", "relative": "Tea time"}));
    create().problem(400, "relative");
    replace_config(&sandbox, "[relative.'Tea time']\ndays = 1\nat = '16:00'\n");
    serve.logged("reloaded", 1);
    create().json(201);

    replace_config(&sandbox, "[relativ]\n");
    assert!(serve.logged("keeping the last good config", 1).contains("relativ"));
    create().json(201);
    fs::remove_file(sandbox.path("config.toml")).unwrap();
    serve.logged("keeping the last good config", 2);
    serve.signal(Signal::HUP);
    serve.logged("reloaded", 2);
    create().json(201);
}

#[test]
fn a_second_server_stands_by_watches_and_takes_over() {
    let sandbox = Sandbox::new("[engine]\nstuck_overdue = '1s'\n");
    let mut first = Serve::spawn(&sandbox, &mut sandbox.command(&["serve", "--json"]));
    let line: Value = serde_json::from_str(&first.logged("running the engine", 1)).unwrap();
    assert_eq!(line["level"], "INFO");
    let (second, client) = Serve::listening(&sandbox);
    second.logged("standing by", 1);
    assert_eq!(client.get("/healthz").json(200)["engine"], "elsewhere");

    let mut firings = client.stream("?filter=to:finished", None);
    first.signal(Signal::STOP);
    client.post("/v1/timers", json!({"name": "a", "duration": "0.5s"})).json(201);
    eventually("bad health", || (client.get("/healthz").status == 503).then_some(()));
    assert!(client.get("/metrics").text.contains("waitdeck_engine_up 0"));

    first.stop(Signal::KILL);
    assert_eq!(firings.next().unwrap()["timer"], 1);
    second.logged("running the engine", 1);
    assert_eq!(client.get("/healthz").json(200)["engine"], "here");
}

#[test]
fn health_fails_while_the_engine_cannot_write() {
    let sandbox = Sandbox::new("");
    let (serve, client) = Serve::listening(&sandbox);
    client.post("/v1/timers", json!({"name": "a", "duration": "2s"})).json(201);
    let other = rusqlite::Connection::open(sandbox.path("store.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let health = |status| {
        eventually("health", || Some(client.get("/healthz")).filter(|it| it.status == status))
    };
    assert!(!health(503).text.contains("store.db"));
    serve.logged("the engine is failing", 1);
    drop(other);
    health(200);
}
