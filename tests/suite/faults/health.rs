//! Whenever timers cannot fire or changes cannot be kept, `doctor` and `/healthz` say so.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::processes::{signal, suspend};
use super::stores::on_full_disk;
use super::{await_finished, counts, rows, store, verify};
use crate::cli::{failure, serve, stdout};
use crate::http::client::{Client, Serve, TOKEN, listen};
use crate::support::{Sandbox, eventually};

fn await_health(client: &Client, status: u16) {
    eventually("the health check", || (client.get("/healthz").status == status).then_some(()));
}

#[test]
fn a_server_stops_writing_to_a_store_that_is_no_longer_its_own() {
    type Damage = fn(&Sandbox);
    let damages: [(Damage, &str); 5] = [
        (
            |it| _ = fs::copy(it.path("copy.db"), it.path("store.db")).unwrap(),
            "deleted or replaced",
        ),
        (|it| fs::rename(it.path("copy.db"), it.path("store.db")).unwrap(), "deleted or replaced"),
        (|it| fs::remove_file(it.path("store.db")).unwrap(), "deleted or replaced"),
        (|it| fs::remove_file(it.path("store.db-wal")).unwrap(), "deleted or replaced"),
        (|it| it.database().execute_batch("PRAGMA user_version = 99").unwrap(), "newer waitdeck"),
    ];
    for (damage, cause) in damages {
        let sandbox = Sandbox::new("");
        let (server, client) = Serve::listening(&sandbox);
        let add = || client.post("/v1/timers", json!({ "name": "a", "duration": "1h" }));
        add().json(201);
        sandbox.json(&["backup", "copy.db"]);
        damage(&sandbox);
        let detail = add().problem(503, "");
        assert!(detail.contains(cause), "{detail}");
        await_health(&client, 503);
        server.logged(cause, 1);
    }
}

#[test]
fn deleting_the_lock_files_leaves_one_engine() {
    let (sandbox, service) = store();
    let (first, first_client) = Serve::listening(&sandbox);
    let (_second, second_client) = Serve::listening(&sandbox);
    for name in ["store.db-engine", "store.db-election", "store.db-server"] {
        fs::remove_file(sandbox.path(name)).unwrap();
    }
    first.logged("lock files were deleted", 1);
    eventually("one engine", || {
        let mut replies = [&first_client, &second_client].map(|it| it.get("/healthz").text);
        replies.sort();
        (replies[0].contains("\"elsewhere\"") && replies[1].contains("\"here\"")).then_some(())
    });
    sandbox.write("in.jsonl", rows(20, None, |_| 0.05));
    sandbox.json(&["import", "in.jsonl"]);
    await_finished(&service, 20);
    verify(&sandbox, &service);
}

#[test]
fn a_full_disk_fails_both_checks() {
    let (sandbox, service) = store();
    sandbox.write("in.jsonl", rows(500, None, |_| 0.5));
    sandbox.json(&["import", "in.jsonl"]);
    let doctor = on_full_disk(80, &sandbox.command(&["doctor"])).output().unwrap();
    assert!(failure(&doctor, 1).contains("space"));

    let mut cramped = on_full_disk(80, &listen(&sandbox));
    let server = Serve::spawn(&sandbox, cramped.env("WAITDECK_TOKEN", TOKEN));
    await_health(&server.client(TOKEN), 503);
    // This process has room, and hears of the trouble from the engine.
    let doctor = eventually("a finding", || {
        Some(sandbox.run(&["doctor"])).filter(|it| !it.status.success())
    });
    assert!(failure(&doctor, 1).contains("space"));
    assert_eq!(counts(&service).finished, 0);
}

#[test]
fn an_idle_server_notices_that_the_store_is_locked() {
    let sandbox = Sandbox::new("");
    let (server, client) = Serve::listening(&sandbox);
    let holder = sandbox.database();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    await_health(&client, 503);
    server.logged("locked", 1);
    drop(holder);
    await_health(&client, 200);
}

#[test]
fn a_suspended_engine_fails_both_checks_until_it_goes_on() {
    let sandbox = Sandbox::new("");
    let engine = serve(&sandbox);
    let pid = engine.0.id();
    let (_standby, client) = Serve::listening(&sandbox);
    suspend(&sandbox, pid);
    let message = failure(&sandbox.run(&["doctor"]), 1);
    assert!(message.contains(&format!("Process {pid} holds the engine but does not answer")));
    await_health(&client, 503);

    signal(pid, Signal::CONT);
    await_health(&client, 200);
    stdout(&sandbox.run(&["doctor"]));
}
