//! Processes whose config is not the store's.

use serde_json::json;
use waitdeck::ErrorKind;
use waitdeck::clock::{Clock, Duration};
use waitdeck::model::{DeliveryState, Page, Remedy, RunState, State};
use waitdeck::service::Service;

use super::processes::{Console, await_engine};
use crate::cli::{failure, serve, stdout};
use crate::deliveries::{only_delivery, receiver};
use crate::http::client::{Serve, TOKEN, listen};
use crate::support::{Sandbox, TestStore, eventually};

/// Without this config, a change cancels the run and the timer counts in the built-in `office`.
const REAL: &str = r#"
[properties]
keep = "yes"

[schedules.office]
hours = { thu = ["08:00-17:00"] }

[workflows.review]
cancel_when = "current.touched == true && gs.getProperty('keep') != 'yes'"
steps = [
    { name = "ask", manual = "Go on?" },
    { name = "wait", timer = { duration = "1h", schedule = "office" } },
]
"#;
const OTHER: &str = "[properties]\nkeep = 'no'";
const TOUCH: [&str; 4] = ["record", "set", "R", "touched=true"];

fn await_obstacle(service: &Service, words: &str) {
    eventually(words, || {
        let obstacles = service.summary().unwrap().obstacles;
        obstacles.iter().find(|it| it.message.en.contains(words)).map(drop)
    });
}

fn with_other<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [&["--config", "other.toml"], arguments].concat()
}

#[test]
fn a_caller_without_a_config_moves_runs_by_the_stores() {
    let desk = TestStore::new(REAL);
    let run = desk.start("review", json!({}));
    let bare = desk.sandbox.service_with("none.toml", &desk.clock);
    bare.set_record("R", &serde_json::from_value(json!({ "touched": true })).unwrap()).unwrap();
    assert_eq!(bare.choose(run, None, "done", None).unwrap().state, RunState::Running);
    assert_eq!(desk.due(1), "2027-03-04T09:00:00Z");
}

#[test]
fn another_config_changes_nothing_until_it_is_applied() {
    let sandbox = Sandbox::new(REAL);
    sandbox.write("other.toml", OTHER);
    sandbox.json(&["workflow", "start", "review", "--record", "R"]);
    let _engine = serve(&sandbox);
    let service = sandbox.service(&Clock::system());
    for change in
        [&TOUCH[..], &["workflow", "choose", "1", "done"], &["prune", "--older-than", "1s"]]
    {
        let message = failure(&sandbox.run(&with_other(change)), 1);
        let names = ["config.toml", "other.toml", "config apply"];
        assert!(names.iter().all(|name| message.contains(name)), "{message}");
    }
    assert_eq!(sandbox.json(&with_other(&["workflow", "list"])).len(), 1);
    let mut bare = sandbox.command(&TOUCH);
    bare.env_remove("WAITDECK_CONFIG").env("XDG_CONFIG_HOME", sandbox.path("empty"));
    stdout(&bare.output().unwrap());
    assert_eq!(service.run(1).unwrap().state, RunState::Running);

    for _ in 0..2 {
        let applied = sandbox.json(&with_other(&["config", "apply", "--reason", "moving"]));
        assert_eq!(applied[0]["version"], 2);
    }
    let event = sandbox.json(&["events"]).pop().unwrap();
    assert_eq!(event["kind"], "config_applied");
    assert!(event["reason"].as_str().unwrap().ends_with("other.toml: moving"), "{event}");
    assert!(failure(&sandbox.run(&TOUCH), 1).contains("config apply"));
    sandbox.json(&with_other(&["workflow", "choose", "1", "done"]));
}

#[test]
fn a_missing_or_broken_config_is_not_applied() {
    let sandbox = Sandbox::new(REAL);
    sandbox.json(&["config", "apply"]);
    let apply = || failure(&sandbox.run(&with_other(&["config", "apply"])), 1);
    assert!(apply().contains("no config to apply"));
    sandbox.write("other.toml", "[workflows.w]\nsteps = [{ name = 'a', script = 'if (' }]");
    assert!(apply().contains("not applied"));
    let config = sandbox.service(&Clock::system()).config_version().unwrap().unwrap();
    assert_eq!(config.version, 1);
}

#[test]
fn a_store_with_nothing_live_adopts_another_config() {
    let desk = TestStore::new(REAL);
    let timer = desk.add(json!({ "duration": "1h" }));
    desk.sandbox.write("other.toml", OTHER);
    let other = desk.sandbox.service_with("other.toml", &desk.clock);
    let change = || other.set_record("R", &serde_json::from_value(json!({ "a": 1 })).unwrap());
    assert_eq!(change().unwrap_err().kind, ErrorKind::Conflict);
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(desk.state(timer), State::Finished);
    change().unwrap();
    assert!(other.config_version().unwrap().unwrap().file.unwrap().ends_with("other.toml"));
}

#[test]
fn a_server_applies_its_own_config_again_on_request() {
    let sandbox = Sandbox::new(REAL);
    sandbox.write("other.toml", OTHER);
    let (_server, client) = Serve::listening(&sandbox);
    sandbox.json(&with_other(&["config", "apply"]));
    let file = || client.get("/v1/config").json(200)["config"]["file"].as_str().unwrap().to_owned();
    assert!(file().ends_with("other.toml"));
    assert_ne!(client.post("/v1/runs", json!({ "workflow": "review" })).status, 201);

    assert_eq!(client.send("POST", "/v1/config/apply", "").json(200)["config"]["version"], 3);
    assert!(file().ends_with("config.toml"));
    client.post("/v1/runs", json!({ "workflow": "review" })).json(201);
}

#[test]
fn a_console_uses_up_no_attempt_and_hands_the_engine_back_to_a_server() {
    let (url, _requests) = receiver(&["200 OK"]);
    let sandbox = Sandbox::new("[actions.page]\nwebhook_env = 'PAGE_URL'\nattempts = 1");
    let service = sandbox.service(&Clock::system());
    let first = serve(&sandbox);
    let console = Console::open(&sandbox).watched();
    drop(first);
    await_engine(&service, |pid| pid == console.pid());
    sandbox.json(&["add", "ring", "--duration", "0s", "--action", "page"]);
    await_obstacle(&service, "PAGE_URL is not set");

    let mut command = listen(&sandbox);
    let server = Serve::spawn(&sandbox, command.env("WAITDECK_TOKEN", TOKEN).env("PAGE_URL", url));
    let delivery = eventually("the delivery", || {
        service.deliveries(Some(DeliveryState::Delivered), &Page::First, 1).unwrap().pop()
    });
    assert_eq!(delivery.attempts.len(), 1);
    assert_eq!(server.client(TOKEN).get("/healthz").json(200)["engine"], "here");
}

#[test]
fn an_engine_with_another_config_fires_but_neither_delivers_nor_prunes() {
    let desk = TestStore::new("[engine]\nprune_after = '1h'\n[actions.note]\ncommand = ['true']");
    let ended = desk.add(json!({ "duration": "0s" }));
    let due = desk.add(json!({ "duration": "1h", "action": "note" }));
    desk.clock.advance(Duration::days(9));
    let other = "[engine]\nprune_after = '1s'\n[actions.note]\ncommand = ['touch', 'leaked']";
    desk.sandbox.write("other.toml", other);
    for config in ["other.toml", "none.toml"] {
        let service = desk.sandbox.service_with(config, &desk.clock);
        let _engine = service.start_engine("console").unwrap();
        await_obstacle(&desk.service, "Deliveries wait");
    }
    assert_eq!(desk.matching("state:finished"), [ended, due]);
    assert_eq!(only_delivery(&desk).attempts.len(), 0);
    assert!(!desk.sandbox.path("leaked").exists());
}

#[test]
fn a_run_keeps_a_renamed_schedule_and_a_renamed_action_is_reported_at_once() {
    let config = "
        [schedules.desk]
        hours = { thu = ['08:00-17:00'] }
        [actions.page]
        command = ['true']
        [workflows.w]
        steps = [
            { name = 'ask', manual = 'Go on?' },
            { name = 'wait', timer = { duration = '1h', schedule = 'desk' } },
            { name = 'tell', action = 'page' },
        ]";
    let desk = TestStore::new(config);
    let run = desk.start("w", json!({}));
    desk.reload(&config.replace("desk", "front").replace("page", "ring"));
    let stuck = desk.service.stuck(9).unwrap();
    assert_eq!(
        (stuck.len(), stuck[0].name.as_str(), stuck[0].remedy),
        (1, "page", Remedy::EditConfig)
    );
    let findings = desk.service.doctor().unwrap();
    assert!(findings.iter().any(|it| it.message.en.contains("no action page")), "{findings:?}");
    assert!(
        failure(&desk.sandbox.run(&["config", "check", "--strict"]), 1).contains("no action page")
    );

    desk.service.choose(run, None, "done", None).unwrap();
    assert_eq!(desk.due(1), "2027-03-04T09:00:00Z");
    desk.tick_at("2027-03-04T09:00:00Z");
    assert_eq!(desk.service.deliver(), Ok(0));
    desk.reload(config);
    assert_eq!((desk.service.deliver(), desk.service.stuck(9).unwrap().len()), (Ok(1), 0));
    assert_eq!(only_delivery(&desk).state, DeliveryState::Delivered);
}
