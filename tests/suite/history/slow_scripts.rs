//! A script that takes long, or gets no processor time, harms nothing else.

use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use waitdeck::config::Config;
use waitdeck::model::{EventKind, State};
use waitdeck::service::{Options, Service};

use super::{count_runs, events, fields, log};
use crate::http::client::Serve;
use crate::support::{BINARY, Sandbox, TestStore, at, eventually};
use crate::workflows::{GUARDS, TWO_TIMERS, deliveries, position, stuck_runs, workflow};

/// A desk whose workers note their process ids, and start only while there is no file `shut`.
pub fn desk_with_gate(config: &str) -> TestStore {
    let mut desk = TestStore::new(config);
    let folder = desk.sandbox.folder.path().display();
    let script = format!(
        "#!/bin/sh\ncd '{folder}'\necho $$ >> workers\nwhile [ -e shut ]; do sleep 0.02; done\nexec '{BINARY}' \"$@\"\n"
    );
    // A file that this process has written may still be open in a fork, and could not be run.
    let mut install = Command::new("install");
    install.arg(desk.sandbox.write("worker.txt", script)).arg(desk.sandbox.path("worker"));
    assert!(install.status().unwrap().success());
    let options = Options {
        catalog: Config::load(&desk.sandbox.path("config.toml")).unwrap().catalog,
        clock: desk.clock.clone(),
        script_worker: Some(desk.sandbox.path("worker")),
        simulate_actions: false,
    };
    desk.service = Service::open(&desk.sandbox.path("store.db"), options).unwrap();
    desk
}

pub fn workers(desk: &TestStore) -> Vec<Pid> {
    let ids = std::fs::read_to_string(desk.sandbox.path("workers")).unwrap_or_default();
    ids.lines().map(|id| Pid::from_raw(id.parse().unwrap()).unwrap()).collect()
}

#[cfg(target_os = "linux")]
#[test]
fn a_worker_that_is_suspended_past_the_limit_has_not_timed_out() {
    let config = "[engine]\nscript_timeout = '1s'\n".to_owned() + &workflow(GUARDS, TWO_TIMERS);
    let desk = desk_with_gate(&config);
    desk.start("w", json!({}));
    let suspended = workers(&desk);
    let signal = |signal| suspended.iter().for_each(|id| kill_process(*id, signal).unwrap());
    signal(Signal::STOP);
    std::thread::scope(|threads| {
        let change = threads.spawn(|| desk.set(json!({ "state": "open" })));
        std::thread::sleep(Duration::from_secs(3));
        let was_held_up = !change.is_finished();
        signal(Signal::CONT);
        assert!(was_held_up);
    });
    assert_eq!((stuck_runs(&desk), events(&desk, EventKind::RunPaused)), (vec![], vec![]));
    assert_eq!((desk.state(1), desk.due(1).as_str()), (State::Waiting, "2027-03-01T11:00:00Z"));
}

#[test]
fn changes_during_a_script_step_neither_repeat_it_nor_get_lost() {
    let step = "name = 'think', script = 'workflow.info(\"ran\"); current.done = true'";
    let desk = desk_with_gate(&workflow("", &[step, TWO_TIMERS[0]]));
    let gate = desk.sandbox.write("shut", "");
    std::thread::scope(|threads| {
        threads.spawn(|| desk.start("w", json!({})));
        eventually("the worker", || workers(&desk).pop());
        for n in 0..40 {
            let desk = &desk;
            threads.spawn(move || desk.set(json!({ "n": n })));
            eventually("the change", || (fields(desk)["n"] == n).then_some(()));
        }
        std::fs::remove_file(gate).unwrap();
    });
    assert_eq!((workers(&desk).len(), log(&desk, 1)), (1, vec!["ran".to_owned()]));
    assert_eq!(fields(&desk), json!({ "done": true, "n": 39 }));
    assert_eq!(desk.service.record_history("R", None, 99).unwrap().len(), 42);
    assert_eq!(desk.due(1), "2027-03-01T11:00:00Z");
}

#[test]
fn a_change_to_an_unread_field_needs_no_worker_and_holds_no_timer_back() {
    let steps = [TWO_TIMERS[0], "name = 'page', action = 'note'"];
    let desk = desk_with_gate(&workflow(GUARDS, &steps));
    desk.sandbox
        .service(&desk.clock)
        .start_run(&super::run_request(json!({ "workflow": "w", "record": "R" })))
        .unwrap();
    for n in 0..20 {
        desk.set(json!({ "n": n }));
    }
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!((position(&desk, 1).as_str(), deliveries(&desk)), ("finished", 1));
    assert_eq!(workers(&desk), []);
}

#[test]
fn changes_that_wait_for_a_condition_keep_their_order_and_their_times() {
    let desk = desk_with_gate(&workflow(GUARDS, &["name = 'a', timer = '3h'"]));
    let gate = desk.sandbox.write("shut", "");
    std::thread::scope(|threads| {
        threads.spawn(|| desk.start("w", json!({})));
        eventually("the worker", || workers(&desk).pop());
        for (hour, state) in [(11, "hold"), (13, "open"), (16, "closed")] {
            let desk = &desk;
            desk.clock.set(at(&format!("2027-03-01T{hour}:00:00Z")));
            threads.spawn(move || desk.set(json!({ "state": state })));
            eventually("the change", || (fields(desk)["state"] == state).then_some(()));
        }
        std::fs::remove_file(gate).unwrap();
    });
    assert_eq!((desk.state(1), desk.due(1).as_str()), (State::Finished, "2027-03-01T15:00:00Z"));
    assert_eq!(count_runs(&desk, "state:finished"), 1);
}

const SPINNING: &str = r#"
[engine]
script_timeout = "5m"
[workflows.spins]
steps = [{ name = "a", timer = "1s" }, { name = "b", if = "while (true);" }]
[workflows.spins_at_once]
steps = [{ name = "b", if = "while (true);" }]
[workflows.healthy]
cancel_when = "current.state == 'closed'"
steps = [{ name = "a", timer = "1s" }, { name = "b", script = "current.done = true" }]
"#;

#[test]
fn others_go_on_while_runs_spin_in_a_condition() {
    let sandbox = Sandbox::new(SPINNING);
    let (_serve, client) = Serve::listening(&sandbox);
    let status = |id: usize| {
        let reply = client.get(&format!("/v1/runs/{id}"));
        (reply.status == 200).then(|| reply.json(200)["at"][0]["status"].clone())
    };
    let all_spin = |runs| (1..=runs).all(|id| status(id) == Some(json!("script")));
    for _ in 0..12 {
        client.post("/v1/runs", json!({ "workflow": "spins" })).json(201);
    }
    eventually("the spinning", || all_spin(12).then_some(()));
    std::thread::scope(|threads| {
        threads.spawn(|| client.post("/v1/runs", json!({ "workflow": "spins_at_once" })).json(201));
        eventually("the creation", || status(13));
        client.post("/v1/runs", json!({ "workflow": "healthy" })).json(201);
        let state = || client.get("/v1/runs/14").json(200)["state"].clone();
        eventually("the healthy run", || (state() == "finished").then_some(()));
        assert!(all_spin(13));
    });
}
