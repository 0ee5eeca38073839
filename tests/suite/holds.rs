//! Holds on actions, through the library, the command line and HTTP.
#![cfg(unix)]

use serde_json::json;
use waitdeck::ErrorKind;
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{
    DeliveryOperation, DeliveryState, Filter, HoldScope, Page, ReleaseOptions, RunOperation, State,
    Subject, Verdict,
};

use crate::deliveries::only_delivery;
use crate::http::client::Serve;
use crate::support::{Sandbox, TestStore, eventually};

const CONFIG: &str = r#"
[actions.chat]
command = ["true"]

[actions.mail]
command = ["true"]

[workflows.order]
steps = [{ name = "tell", action = "chat" }, { name = "wait", timer = "1d" }]
"#;

const SLA: &str = r#"
[slas.resolve]
start_when = "current.state == 'open'"
stop_when = "current.state == 'done'"
targets = [{ duration = "1h" }]
alerts = [{ percent = 50, action = "chat" }]
"#;

const KEEP_ALL: ReleaseOptions = ReleaseOptions { drop_cancelled: false, drop_ended_alerts: false };
const DROP_CANCELLED: ReleaseOptions = ReleaseOptions { drop_cancelled: true, ..KEEP_ALL };

fn action(name: &str) -> HoldScope {
    HoldScope::Action(name.to_owned())
}

fn ring(desk: &TestStore, action: &str) -> i64 {
    desk.add(json!({ "duration": "0s", "action": action }))
}

/// Gives the actor and the reason of each event of this kind.
fn events(desk: &TestStore, kind: &str) -> Vec<String> {
    let filter = Filter::parse(&format!("kind:{kind}"), Subject::Events, Zone::UTC).unwrap();
    let events = desk.service.events(&filter, &Page::First, usize::MAX).unwrap();
    events.iter().map(|it| format!("{} {}", it.actor, it.reason.as_ref().unwrap())).collect()
}

#[test]
fn a_held_delivery_waits_for_weeks_without_an_attempt_and_a_retry_does_not_pass() {
    let desk = TestStore::new(CONFIG);
    assert!(desk.service.hold(&action("CHAT"), Some("outage")).unwrap().is_new);
    assert!(!desk.service.hold(&action("chat"), None).unwrap().is_new);
    let timer = ring(&desk, "chat");
    assert_eq!(desk.state(timer), State::Finished);

    desk.clock.advance(Duration::days(30));
    desk.service.operate(DeliveryOperation::Retry, &[1], None).unwrap();
    let restarted = desk.sandbox.service(&desk.clock);
    assert_eq!(restarted.deliver(), Ok(0));
    let waiting = only_delivery(&desk);
    assert_eq!((waiting.state, waiting.attempts.len()), (DeliveryState::Pending, 0));
    assert_eq!(waiting.hold.unwrap().reason.as_deref(), Some("outage"));
    let finding = desk.service.doctor().unwrap().into_iter().find(|it| it.check == "holds");
    assert_eq!(finding.unwrap().verdict, Verdict::Warning);

    ring(&desk, "mail");
    assert_eq!(restarted.deliver(), Ok(1));
    desk.service.release(&action("chat"), KEEP_ALL, Some("mended")).unwrap();
    assert_eq!(restarted.deliver(), Ok(1));
    assert_eq!(events(&desk, "action_held"), ["ops chat: outage"]);
    assert_eq!(events(&desk, "action_released"), ["ops chat (1 released, 0 dropped): mended"]);
}

#[test]
fn a_hold_on_all_covers_later_actions_and_leaves_single_holds_standing() {
    let desk = TestStore::new(CONFIG);
    desk.service.hold(&HoldScope::All, None).unwrap();
    desk.service.hold(&action("chat"), None).unwrap();
    desk.reload(&format!("{CONFIG}\n[actions.later]\ncommand = ['true']"));
    ring(&desk, "later");
    ring(&desk, "chat");
    assert_eq!((desk.service.deliver(), desk.service.count_held()), (Ok(0), Ok(2)));

    let refusal = desk.service.release(&action("later"), KEEP_ALL, None).unwrap_err();
    assert!(refusal.message.en.contains("all actions are held"), "{refusal}");
    let released = desk.service.release(&HoldScope::All, KEEP_ALL, None).unwrap();
    assert_eq!((released.released, released.still_held.len()), (1, 1));
    assert_eq!((desk.service.deliver(), desk.service.count_held()), (Ok(1), Ok(1)));
}

#[test]
fn a_hold_needs_a_known_action_and_the_right_to_write() {
    let desk = TestStore::new(CONFIG);
    let unknown = desk.service.hold(&action("caht"), None).unwrap_err();
    assert!(unknown.message.en.contains("chat"), "{unknown}");
    assert!(desk.service.hold(&action(""), None).is_err());
    let viewer = desk.service.read_only();
    assert_eq!(viewer.hold(&HoldScope::All, None).unwrap_err().kind, ErrorKind::ReadOnly);
    assert_eq!(desk.service.holds(), Ok(Vec::new()));

    desk.service.hold(&HoldScope::All, None).unwrap();
    assert!(viewer.hold_backlog(&HoldScope::All).is_ok());
    let refusal = viewer.release(&HoldScope::All, KEEP_ALL, None).unwrap_err();
    assert_eq!(refusal.kind, ErrorKind::ReadOnly);
}

#[test]
fn a_release_counts_and_drops_what_was_cancelled_or_has_ended_meanwhile() {
    let desk = TestStore::new(&format!("{CONFIG}{SLA}"));
    desk.service.hold(&HoldScope::All, None).unwrap();
    let began = desk.clock.now();
    let cancelled = desk.start("order", json!({ "state": "open" }));
    desk.start("order", json!({}));
    desk.tick_at("2027-03-01T10:40:00Z");
    desk.service.operate(RunOperation::Cancel, &[cancelled], None).unwrap();
    assert_eq!(desk.service.hold_backlog(&HoldScope::All).unwrap().of_ended_clocks(), 0);
    desk.set(json!({ "state": "done" }));

    let backlog = desk.service.hold_backlog(&HoldScope::All).unwrap();
    let chat = &backlog.actions[0];
    assert_eq!((chat.deliveries, chat.of_cancelled_runs, chat.of_ended_clocks), (3, 1, 1));
    assert_eq!(chat.oldest, began);
    let options = ReleaseOptions { drop_ended_alerts: true, ..DROP_CANCELLED };
    let released = desk.service.release(&HoldScope::All, options, None).unwrap();
    assert_eq!((released.released, released.dropped, desk.service.deliver()), (1, 2, Ok(1)));
    assert_eq!(
        events(&desk, "delivery_skipped"),
        ["ops chat: its run was cancelled", "ops chat: its clock has ended"]
    );
}

#[test]
fn a_backlog_of_several_transactions_is_dropped_before_the_hold_ends() {
    let desk = TestStore::new(CONFIG);
    desk.service.hold(&action("chat"), None).unwrap();
    let run = desk.start("order", json!({}));
    let copies = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4499)
        INSERT INTO deliveries SELECT NULL, state, action, next, failures, timer, run, created,
            token, attempts, message, scheduled FROM deliveries, n";
    desk.sandbox.database().execute(copies, []).unwrap();
    desk.service.operate(RunOperation::Cancel, &[run], None).unwrap();

    let released = desk.service.release(&action("chat"), DROP_CANCELLED, None).unwrap();
    assert_eq!((released.released, released.dropped, desk.service.deliver()), (0, 4500, Ok(0)));
    assert_eq!(events(&desk, "delivery_skipped").len(), 4500);
}

#[test]
fn an_attempt_under_way_ends_and_no_other_starts() {
    let script = "touch began; while [ ! -e go ]; do sleep 0.05; done";
    let sandbox = Sandbox::new(&format!(
        "[actions.slow]\ncommand = ['sh', '-c', '{script}']\nconcurrency = 1"
    ));
    for name in ["first", "second"] {
        sandbox.json(&["add", name, "--duration", "0s", "--action", "slow"]);
    }
    let (_serve, client) = Serve::listening(&sandbox);
    eventually("the first attempt", || sandbox.path("began").exists().then_some(()));
    sandbox.json(&["hold", "slow"]);
    sandbox.write("go", "");
    let states = || client.column("/v1/deliveries?state=delivered", "id").len();
    eventually("its result", || (states() == 1).then_some(()));
    let waiting = &sandbox.json(&["delivery", "list", "--state", "pending"])[0];
    assert_eq!((&waiting["attempts"], &waiting["hold"]["action"]), (&json!([]), &json!("slow")));

    sandbox.json(&["release", "slow", "--yes"]);
    eventually("the second", || (states() == 2).then_some(()));
}

#[test]
fn the_command_line_shows_the_backlog_and_releases_only_with_yes() {
    let sandbox = Sandbox::new(CONFIG);
    assert_eq!(sandbox.run(&["hold"]).status.code(), Some(2));
    sandbox.json(&["workflow", "start", "order"]);
    sandbox.write("config.toml", "[broken");
    assert_eq!(sandbox.json(&["hold", "chat", "--reason", "outage"])[0]["new"], true);
    sandbox.write("config.toml", CONFIG);
    sandbox.json(&["workflow", "cancel", "1"]);
    let printed = |arguments: &[&str]| String::from_utf8(sandbox.run(arguments).stdout).unwrap();
    assert!(printed(&["status"]).contains("On hold (1 waiting)"));
    assert!(printed(&["workflow", "show", "1"]).contains("on hold since"));

    let preview = sandbox.run(&["release", "chat"]);
    assert_eq!(preview.status.code(), Some(2));
    assert!(String::from_utf8(preview.stdout).unwrap().contains("OF CANCELLED RUNS"));
    assert!(String::from_utf8(preview.stderr).unwrap().contains("--drop-cancelled drops 1."));
    assert_eq!(sandbox.json(&["status"])[0]["holds"][0]["reason"], "outage");

    assert_eq!(sandbox.json(&["release", "chat", "--drop-cancelled", "--yes"])[0]["dropped"], 1);
    assert_eq!(sandbox.run(&["release", "chat", "--yes"]).status.code(), Some(1));
}

#[test]
fn http_holds_and_releases_and_its_monitoring_shows_it() {
    let sandbox = Sandbox::new(CONFIG);
    let (_serve, client) = Serve::listening(&sandbox);
    client.post("/v1/holds", json!({})).problem(400, "action");
    assert_eq!(client.post("/v1/holds", json!({ "all": true })).json(200)["actor"], "api");
    sandbox.json(&["workflow", "start", "order"]);

    assert_eq!(client.get("/healthz").json(200)["held"], true);
    let metrics = client.get("/metrics").text;
    assert!(metrics.contains("waitdeck_holds 1") && metrics.contains("waitdeck_deliveries_held 1"));
    assert_eq!(client.get("/v1/holds").json(200)["deliveries"], 1);
    assert_eq!(client.get("/v1/holds/backlog").json(200)["actions"][0]["action"], "chat");
    client.get("/v1/holds/backlog?action=chat").problem(409, "");

    assert_eq!(client.post("/v1/holds/release", json!({ "all": true })).json(200)["released"], 1);
    assert_eq!(client.get("/healthz").json(200)["held"], false);
}
