//! `simulate`, and the future of a run.

mod future;
#[cfg(unix)]
mod http;
mod reading;
mod repeatable;

use std::process::Output;

use serde_json::Value;

use crate::cli::{failure, piped, stdout};
use crate::support::Sandbox;

const CONFIG: &str = r#"
[actions.chat]
webhook_env = "UNSET_CHAT_URL"
secret_env = "UNSET_CHAT_SECRET"
body = { text = "${record.key} is late", key = "for-the-receiver" }

[actions.touch]
command = ["touch", "touched"]

[workflows.chase]
steps = [
  { name = "grace", timer = "2d" },
  { name = "warn", action = "chat" },
  { name = "paid", wait_for = "current.paid" },
]

[workflows.nag]
steps = [{ name = "pause", timer = "1h" }, { name = "nag", action = "touch", next = "pause" }]

[workflows.typo]
steps = [{ name = "grace", timer = "1h" }, { name = "route", script = "tema.length" }]
"#;

const START: &str = "2027-03-01T10:00:00Z";

fn simulate(sandbox: &Sandbox, story: &str, options: &[&str]) -> Output {
    piped(sandbox.command(&[&["simulate", "-"], options].concat()), story)
}

fn transcript(sandbox: &Sandbox, story: &str) -> String {
    stdout(&simulate(sandbox, story, &[]))
}

fn events(output: &Output) -> Vec<Value> {
    stdout(output).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn files(sandbox: &Sandbox) -> Vec<String> {
    let entries = std::fs::read_dir(sandbox.folder.path()).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is missing from\n{text}");
}

#[test]
fn the_example_gives_its_expected_transcript() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/assets/examples");
    let (config, story) = (format!("{folder}/approval.toml"), format!("{folder}/approval.story"));
    let line = ["--config", &config, "simulate", &story, "--zone", "Europe/London"];
    let expected = include_str!("../../assets/examples/approval.expected");
    assert_eq!(stdout(&Sandbox::new("").run(&line)), expected.replace("\r\n", "\n"));
}

#[test]
fn it_shows_what_would_be_sent_and_leaves_no_trace() {
    let sandbox = Sandbox::new(CONFIG);
    let story = format!(
        "{START} workflow start chase --record INV-1\n+0 add ring --duration 1h --action touch"
    );
    let text = transcript(&sandbox, &story);
    assert_has(&text, "Mon 1 Mar 2027 11:00 UTC\n  * #2 ring: fired\n  * would send touch: {");
    assert_has(&text, r#"would send chat: {"key":"for-the-receiver","text":"INV-1 is late"}"#);
    assert_has(&text, "The story ends Wed 3 Mar 2027 10:00 UTC, as no timer is left to fire.");
    assert_has(&text, "run 1 chase INV-1: running at paid");
    assert!(!text.contains("No engine"), "{text}");
    assert_eq!(files(&sandbox), ["config.toml"]);
}

#[test]
fn json_is_what_events_prints() {
    let sandbox = Sandbox::new(CONFIG);
    let story = format!("{START} workflow start chase\n+3d events --json");
    let printed = events(&simulate(&sandbox, &story, &["--json"]));
    let text = transcript(&sandbox, &story);
    let listed = text.lines().filter_map(|line| serde_json::from_str(line).ok());
    assert_eq!(printed, listed.collect::<Vec<Value>>());
    assert_eq!(printed[0]["actor"], "story");
    let fired = printed.iter().find(|event| event["to"] == "finished").unwrap();
    assert_eq!((&fired["at"], &fired["late"]), (&"2027-03-03T10:00:00Z".into(), &0.into()));
    assert_eq!(printed.last().unwrap()["kind"], "delivered");
}

#[test]
fn without_a_config_it_has_the_stores_definitions_and_none_of_its_rows() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.json(&["add", "real", "--duration", "1h"]);
    std::fs::remove_file(sandbox.path("config.toml")).unwrap();
    let before = std::fs::read(sandbox.path("store.db")).unwrap();
    let text = transcript(&sandbox, &format!("{START} list\n+0 workflow start chase"));
    assert_has(&text, "No timer matches.");
    assert_has(&text, r#"would send chat: {"delivery":"#);
    assert_eq!(std::fs::read(sandbox.path("store.db")).unwrap(), before);
}

#[test]
fn the_given_config_counts_although_the_store_has_another() {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.json(&["workflow", "start", "chase"]);
    sandbox.write("new.toml", CONFIG.replace("2d", "3d"));
    let story = format!("{START} workflow start chase");
    let text = stdout(&simulate(&sandbox, &story, &["--config", "new.toml"]));
    assert_has(&text, "The story ends Thu 4 Mar 2027 10:00 UTC");
}

#[test]
fn a_timer_fires_before_a_line_of_the_same_instant() {
    let story = format!("{START} add tea --duration 1h\n+1h ! cancel 1");
    assert_has(&transcript(&Sandbox::new(""), &story), "  * #1 tea: fired\n  $ ! cancel 1\n");
}

#[test]
fn the_clock_stops_at_the_horizon_and_the_end_says_what_is_left() {
    let sandbox = Sandbox::new(CONFIG);
    let story = format!("{START} workflow start nag\n+0 workflow start typo");
    let text = stdout(&simulate(&sandbox, &story, &["--horizon", "150m"]));
    assert_eq!(text.matches("would send touch").count(), 2);
    let end = text.split("The story ends").nth(1).unwrap();
    assert_has(end, "Mon 1 Mar 2027 12:30 UTC at its horizon, 2h 30m after the last line.");
    assert_has(end, "Stuck: 1\n  run 2 typo: Step route failed:");
    assert_has(end, "pause: waiting, fires Mon 1 Mar 2027 13:00 UTC (in 30m)");
}

#[test]
fn an_endless_loop_ends_at_the_limit_on_events() {
    let sandbox = Sandbox::new(CONFIG);
    let limit = ["--max-events", "60", "--json"];
    let output = simulate(&sandbox, &format!("{START} workflow start nag"), &limit);
    assert_eq!(events(&output).len(), 60);
    assert_has(&String::from_utf8_lossy(&output.stderr), "limit of 60 events");

    let output = simulate(&sandbox, &format!("{START} workflow start nag\n+30d list"), &limit);
    assert_has(&failure(&output, 1), "Line 2: The story stops at its limit of 60 events.");
}

#[test]
fn workflows_that_start_each_other_at_one_instant_end_at_the_limit() {
    let sandbox = Sandbox::new(
        r#"
        [workflows.ping]
        start_when = "current.turn == 'ping'"
        steps = [{ name = "pass", set = { turn = "pong" } }]
        [workflows.pong]
        start_when = "current.turn == 'pong'"
        steps = [{ name = "pass", set = { turn = "ping" } }]
        "#,
    );
    let output =
        simulate(&sandbox, &format!("{START} record set R turn=ping"), &["--max-events", "50"]);
    assert_has(&failure(&output, 1), "Line 1: The story stops at its limit of 50 events.");
}

#[test]
fn a_story_that_outlasts_its_timeout_fails() {
    let output = simulate(&Sandbox::new(""), &format!("{START} list"), &["--timeout", "0"]);
    assert_has(&failure(&output, 1), "--timeout");
}

#[test]
fn a_command_that_fails_ends_the_story_with_its_line() {
    let sandbox = Sandbox::new("");
    let story =
        format!("{START} add tea --duration 2h\n\n+1h cancel 7\n+1h add later --duration 1h");
    let output = simulate(&sandbox, &story, &[]);
    assert_has(&failure(&output, 1), "Line 3: `cancel 7` failed. There is no timer 7.");
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.ends_with("error: There is no timer 7.\n"), "{text}");

    let output = simulate(&sandbox, &format!("{START} ! list"), &[]);
    assert_has(&failure(&output, 1), "Line 1: `list` succeeded");
}

#[test]
fn files_are_relative_to_the_story_and_another_config_can_be_applied() {
    let sandbox = Sandbox::new(CONFIG);
    std::fs::create_dir(sandbox.path("tests")).unwrap();
    sandbox.write("tests/new.toml", CONFIG.replace("2d", "5d"));
    sandbox.write("tests/broken.toml", CONFIG.replace("tema.length", "tema.("));
    sandbox.write("tests/rows.csv", "number,state\nINV-1,open\n");
    sandbox.write("tests/wait.js", "answer = 90");
    let story = format!(
        "{START} record import rows.csv --key number
         +0 add scripted --script wait.js
         +0 ! config apply --config broken.toml
         +0 workflow start chase --record INV-1
         +1d config apply --config new.toml --reason 'more patience'
         +0 workflow start chase --record INV-2"
    );
    sandbox.write("tests/a.story", story);
    let text = stdout(&sandbox.run(&["simulate", "tests/a.story"]));
    assert_has(&text, "Mon 1 Mar 2027 10:01:30 UTC\n  * #1 scripted: fired");
    assert_has(&text, "The store's config is new.toml, in version 2.");
    assert_has(&text, "config applied: new.toml: more patience");
    assert_has(&text, "Wed 3 Mar 2027 10:00 UTC\n  * #2 grace INV-1: fired");
    assert_has(&text, "Sun 7 Mar 2027 10:00 UTC\n  * #3 grace INV-2: fired");
    assert_eq!(text.matches("would send chat").count(), 2);
    assert!(!text.contains(sandbox.folder.path().to_str().unwrap()), "{text}");
}
