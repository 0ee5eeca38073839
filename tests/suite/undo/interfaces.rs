//! Undo on the command line and over HTTP, and kills of the binary amid the work.

use std::process::Stdio;

use serde_json::json;
use waitdeck::clock::Clock;
use waitdeck::model::{Page, RunRequest};

use super::CONFIG;
use crate::cli::{failure, stdout};
use crate::http::client::{Serve, TOKEN, listen};
use crate::support::{Running, Sandbox, assert_sound, eventually, request};

#[test]
fn the_command_line_names_the_operation_previews_and_undoes() {
    let sandbox = Sandbox::new(CONFIG);
    let run = |line: &str| sandbox.run(&line.split(' ').collect::<Vec<_>>());
    let one = |line: &str| sandbox.json(&line.split(' ').collect::<Vec<_>>()).remove(0);
    one("workflow start chain");
    one("add call --duration 1h");
    let cancelled = run("cancel 1 2 --reason tidy");
    assert!(String::from_utf8_lossy(&cancelled.stderr).contains("waitdeck undo 1"));

    let preview = stdout(&run("undo --read-only"));
    assert!(preview.starts_with("Operation 1: 2 timers cancelled by "), "{preview}");
    assert!(preview.contains("To come back: 1 run and 2 timers.\n"), "{preview}");
    assert!(preview.ends_with("To go ahead: waitdeck undo 1 --yes\n"), "{preview}");
    assert!(stdout(&run("undo --lang de")).contains("Zurückzuholen: 1 Lauf und 2 Timer."));
    assert!(failure(&run("undo --yes --read-only"), 1).contains("read-only"));
    assert_eq!(one("show 2")["state"], "cancelled");

    let undone = one("undo --yes");
    assert_eq!((&undone["done"], &undone["runs"]), (&json!([1, 2]), &json!([1])));
    assert!(failure(&run("undo 1 --yes"), 1).contains("undone already"));
    assert!(failure(&run("undo 9"), 1).contains("There is no operation 9"));

    assert_eq!(one("reschedule 2 --at 2097-01-01T00:00:00Z")["operation"], 2);
    assert_eq!(one("fire 2")["operation"], 3);
    assert!(failure(&run("undo --yes"), 1).contains("cannot be undone"));
    assert!(failure(&run("undo 2 --yes"), 1).contains("Timer 2 has fired since."));
    let verbs: Vec<_> = sandbox.json(&["operations"]).iter().map(|it| it["verb"].clone()).collect();
    assert_eq!(verbs, ["fire", "reschedule", "cancel"]);
    assert!(stdout(&run("operations")).contains("undone by"));
}

#[test]
fn http_gives_the_operations_id_and_a_read_only_token_only_previews() {
    let sandbox = Sandbox::new("tokens.board = { env = 'BOARD', read_only = true }");
    let mut command = listen(&sandbox);
    command.env("WAITDECK_TOKEN", TOKEN).env("BOARD", "token-of-the-board");
    let serve = Serve::spawn(&sandbox, &mut command);
    let (client, board) = (serve.client(TOKEN), serve.client("token-of-the-board"));
    client.post("/v1/timers", json!({ "name": "call", "duration": "1h" })).json(201);
    let paused = client.post("/v1/timers/1/pause", json!({})).json(200);
    assert_eq!((&paused["state"], &paused["operation"]), (&json!("paused"), &json!(1)));
    let cancelled = client.post("/v1/bulk/timers/cancel", json!({ "ids": [1] })).json(200);
    assert_eq!(cancelled["operation"], 2);
    assert_eq!(board.column("/v1/operations?reverse=false", "verb"), ["cancel", "pause"]);

    assert_eq!(board.get("/v1/operations/2/undo").json(200)["preview"], true);
    board.post("/v1/operations/2/undo", json!({})).problem(403, "");
    board.get("/v1/operations/last/undo").problem(404, "");
    assert_eq!(client.post("/v1/operations/last/undo", json!({})).json(200)["done"], json!([1]));
    client.post("/v1/operations/last/undo", json!({})).problem(409, "");
    client.post("/v1/operations/1/undo", json!({ "reason": "a slip" })).json(200);
    assert_eq!(client.get("/v1/operations/1").json(200)["undone_by"], "api");
    assert_eq!(client.get("/v1/timers/1").json(200)["state"], "waiting");

    let description = client.get("/openapi.json").json(200);
    for name in ["Operation", "Undo", "Operated_Timer", "Operated_Run"] {
        assert!(description["components"]["schemas"][name].is_object(), "{name}");
    }
}

#[test]
fn a_kill_amid_a_bulk_cancel_or_its_undo_leaves_the_rest_to_the_next_undo() {
    const TIMERS: usize = 12_000;
    const RUNS: usize = 100;
    let sandbox = Sandbox::new(CONFIG);
    let service = sandbox.service(&Clock::system());
    let chain = RunRequest { workflow: "chain".into(), ..RunRequest::default() };
    (0..RUNS).for_each(|_| drop(service.start_run(&chain).unwrap()));
    service.create_all(&vec![request(json!({ "name": "t", "duration": "2h" })); TIMERS]).unwrap();
    let last_act = || service.acts(&Page::First, 1).unwrap().pop();
    let cancelled = || usize::try_from(service.summary().unwrap().timers.cancelled).unwrap();
    let spawn = |arguments: &[&str]| {
        let mut command = sandbox.command(arguments);
        Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    };

    let cancel = spawn(&["cancel", "--filter", "is:live", "--yes"]);
    eventually("the first part of the cancel", last_act);
    drop(cancel);
    assert_eq!(last_act().unwrap().count, cancelled());

    let undo = spawn(&["undo", "--yes"]);
    eventually("the first part of the undo", || last_act().filter(|act| act.undone > 0));
    drop(undo);
    let act = last_act().unwrap();
    assert_eq!(act.count - act.undone, cancelled());
    assert_sound(&service);

    if act.undone < act.count {
        stdout(&sandbox.run(&["undo", "--yes"]));
    }
    assert_eq!(cancelled(), 0);
    assert_sound(&service);
}
