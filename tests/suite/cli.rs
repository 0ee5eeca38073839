//! The commands and their conventions, on the real binary.

mod german;
pub mod lists;

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};
use waitdeck::model::{ArgumentKind, OPERATIONS, TargetKind};

use crate::support::{Running, Sandbox, eventually};

const CONFIG: &str = r#"
[schedules.shop]
zone = "Europe/Berlin"
hours = { mon-fri = ["08:00-17:00"] }
holidays = ["2097-03-05"]

[actions.broken]
command = ["false"]
attempts = 1

[[workflows.review.steps]]
name = "grace"
timer = { duration = "1h" }

[[workflows.review.steps]]
name = "closed"
wait_for = "current.state == 'closed'"
"#;

/// What a command printed; it must have succeeded.
pub fn stdout(output: &Output) -> String {
    assert!(output.status.success(), "{}", stderr(output));
    String::from_utf8(output.stdout.clone()).unwrap()
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The message of a command that must have ended with `code`.
pub fn failure(output: &Output, code: i32) -> String {
    assert_eq!(output.status.code(), Some(code), "{}", stderr(output));
    assert!(!output.stderr.is_empty());
    stderr(output)
}

pub fn piped(mut command: Command, input: &str) -> Output {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// An engine that holds the store's lock.
pub fn serve(sandbox: &Sandbox) -> Running {
    let mut command = sandbox.command(&["serve"]);
    let engine = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    eventually("the engine", || sandbox.json(&["status"])[0]["engine"].as_object().map(drop));
    engine
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn one(sandbox: &Sandbox, line: &str) -> Value {
    let mut objects = sandbox.json(&words(line));
    assert_eq!(objects.len(), 1, "{line}");
    objects.remove(0)
}

fn each(sandbox: &Sandbox, line: &str, key: &str) -> Vec<Value> {
    sandbox.json(&words(line)).iter().map(|object| object[key].clone()).collect()
}

#[test]
fn questions_leave_no_store_behind() {
    let sandbox = Sandbox::new(CONFIG);
    let answer =
        one(&sandbox, "when --duration 2h --schedule SHOP --start 2097-03-04T15:00:00Z --lang de");
    assert_eq!(
        (&answer["due"], &answer["zone"]),
        (&json!("2097-03-06T08:00:00Z"), &json!("Europe/Berlin"))
    );
    assert!(answer["steps"].is_array() && answer["warnings"].is_array());
    assert_eq!(one(&sandbox, "schedule between shop 2097-03-06 2097-03-04")["seconds"], -9 * 3600);
    assert_eq!(
        one(&sandbox, "schedule show shop --year 2097")["holidays"][0]["date"],
        "2097-03-05"
    );
    for line in ["schedule list", "schedule changes", "config check", "list", "events", "doctor"] {
        stdout(&sandbox.run(&words(line)));
    }
    assert!(!sandbox.path("store.db").exists());
}

#[test]
fn bad_usage_is_2_and_a_bad_value_is_1() {
    let sandbox = Sandbox::new(CONFIG);
    let usage =
        ["when", "add a", "add a --duration 1h --at 2097-01-01", "cancel", "show x", "list --jsno"];
    for line in usage {
        failure(&sandbox.run(&words(line)), 2);
    }
    let values = [
        ("add a --duration soon", "soon"),
        ("add a --duration -5m", "--duration"),
        ("add a --duration 1h --schedule shpo", "\"shop\""),
        ("add a --at 03/04/2097", "03/04/2097"),
        ("add a --script missing.js", "missing.js"),
        ("when --field due", "due"),
        ("when --script-text nothing()", "nothing"),
        ("list state:wating", "waiting"),
        ("show 7", "7"),
        ("workflow start reveiw", "\"review\""),
        ("--read-only add a --duration 1h", "read-only"),
    ];
    for (line, named) in values {
        let message = failure(&sandbox.run(&words(line)), 1);
        assert!(message.contains(named), "{line}: {message}");
    }
    assert!(sandbox.json(&["list"]).is_empty());
}

#[test]
fn away_from_utc_a_bare_date_needs_a_zone() {
    let sandbox = Sandbox::new("");
    for line in ["when --at 2097-03-01", "schedule between office 2097-03-01 2097-03-02"] {
        let output = sandbox.command(&words(line)).env("TZ", "Asia/Tokyo").output().unwrap();
        assert!(failure(&output, 1).contains("--zone"), "{line}");
    }
}

#[test]
fn a_key_returns_the_first_timer_or_conflicts() {
    let sandbox = Sandbox::new("");
    let first = one(&sandbox, "add a --duration 1h --key k");
    assert_eq!(one(&sandbox, "add a --duration 1h --key k"), first);
    failure(&sandbox.run(&words("add a --duration 2h --key k")), 1);
}

#[test]
fn a_timer_in_error_is_printed_listed_and_mended() {
    let sandbox = Sandbox::new("");
    let output = sandbox.run(&words("add a --field due --record r --set team=x --json"));
    assert!(failure(&output, 1).contains("waitdeck retry 1"));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["state"], "error");
    assert_eq!(each(&sandbox, "stuck", "remedy"), ["retry_timer"]);
    failure(&sandbox.run(&words("wait 1")), 1);
    failure(&sandbox.run(&words("retry 1")), 1);

    one(&sandbox, "record set r due=2097-03-01T10:00:00Z --unset team");
    assert_eq!(one(&sandbox, "record list")["fields"], json!({ "due": "2097-03-01T10:00:00Z" }));
    sandbox.run(&words("retry 1"));
    assert_eq!(one(&sandbox, "show 1")["due"], "2097-03-01T10:00:00Z");
}

#[test]
fn a_filter_changes_nothing_without_yes() {
    let sandbox = Sandbox::new("");
    for name in ["keep", "drop-b", "drop-a"] {
        one(&sandbox, &format!("add {name} --duration 1h"));
    }
    assert!(failure(&sandbox.run(&words("cancel --filter -keep")), 2).contains("2 timers"));
    failure(&sandbox.run(&["cancel", "--filter", "", "--yes"]), 2);
    assert_eq!(one(&sandbox, "status")["timers"]["waiting"], 3);

    assert_eq!(one(&sandbox, "cancel --filter -keep --yes --reason tidy")["done"], json!([2, 3]));
    assert_eq!(each(&sandbox, "list -state:waiting --sort name", "name"), ["drop-a", "drop-b"]);
    assert_eq!(each(&sandbox, "list --sort id --reverse --limit 1", "id"), [3]);
    let event = one(&sandbox, "events --limit 1");
    assert_eq!((&event["to"], &event["reason"]), (&json!("cancelled"), &json!("tidy")));
    assert!(event["actor"].as_str().unwrap().ends_with(" (cli)"));
    failure(&sandbox.run(&words("cancel 1 2")), 1);
    assert_eq!(one(&sandbox, "prune --older-than 1d")["timers"], 0);
}

#[test]
fn the_operators_tools_move_a_timer_through_its_states() {
    let sandbox = Sandbox::new("");
    one(&sandbox, "add a --duration 1h");
    let moved = one(&sandbox, "reschedule #1 --at 2097-03-01T09:00 --zone Asia/Tokyo");
    assert_eq!(moved["due"], "2097-03-01T00:00:00Z");
    for (command, state) in [("pause", "paused"), ("resume", "waiting"), ("fire", "finished")] {
        one(&sandbox, &format!("{command} 1"));
        assert_eq!(one(&sandbox, "show 1")["state"], state);
    }
    assert_eq!(one(&sandbox, "wait 1")["result"], "completed");
}

#[test]
fn a_changed_schedule_is_flagged_until_it_is_recalculated() {
    let sandbox = Sandbox::new(CONFIG);
    one(&sandbox, "add a --duration 2h --schedule shop --start 2097-03-04T15:00:00Z");
    sandbox.write("config.toml", CONFIG.replace("2097-03-05", "2097-04-05"));
    let drift = one(&sandbox, "schedule changes");
    assert_eq!([&drift["old"], &drift["new"]], ["2097-03-06T08:00:00Z", "2097-03-05T08:00:00Z"]);
    assert!(stdout(&sandbox.run(&["list"])).contains("outdated"));
    assert!(stdout(&sandbox.run(&["show", "1"])).contains("Outdated"));
    one(&sandbox, "recalculate --filter is:outdated --yes");
    assert_eq!(one(&sandbox, "list")["due"], drift["new"]);
}

#[test]
fn waiting_and_following_see_another_process_fire() {
    let sandbox = Sandbox::new(CONFIG);
    let added = sandbox.run(&words("add a --duration 0.2s --action broken"));
    assert!(stderr(&added).contains("waitdeck serve"));
    failure(&sandbox.run(&words("wait 1 --timeout 0.3s")), 1);
    let mut follow = sandbox.command(&words("events --follow --json"));
    let mut follower = Running(follow.stdout(Stdio::piped()).spawn().unwrap());

    let _engine = serve(&sandbox);
    assert_eq!(one(&sandbox, "wait 1")["result"], "completed");
    let lines = BufReader::new(follower.0.stdout.take().unwrap()).lines();
    let mut events = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(events.find(|event| event["to"] == "finished").unwrap()["actor"], "system");
    assert!(events.any(|event| event["kind"] == "delivery_failed"));
    one(&sandbox, "delivery skip --failed --yes");
    assert_eq!(each(&sandbox, "delivery list", "state"), ["skipped"]);
    assert!(stdout(&sandbox.run(&words("delivery list --lang de"))).contains("übersprungen"));
    assert_eq!(stderr(&sandbox.run(&words("add b --duration 1h"))), "");
}

#[test]
fn runs_start_pause_and_cancel() {
    let sandbox = Sandbox::new(CONFIG);
    let run = one(&sandbox, "workflow start review --record r --set state=open");
    assert_eq!([&run["name"], &run["state"]], ["review", "running"]);
    one(&sandbox, "workflow pause 1");
    assert_eq!(one(&sandbox, "workflow show 1")["timers"][0]["state"], "paused");
    assert!(stdout(&sandbox.run(&words("workflow show 1"))).contains("> grace"));
    one(&sandbox, "workflow cancel --filter workflow:review --yes");
    assert_eq!(each(&sandbox, "workflow list -state:running", "state"), ["cancelled"]);
    assert_eq!(
        one(&sandbox, "workflow definitions")["steps"][0]["next"]["completed"],
        json!(["closed"])
    );
}

#[test]
fn every_operation_is_a_documented_subcommand() {
    let sandbox = Sandbox::new("");
    let page = include_str!("../../docs/cli.md");
    for spec in OPERATIONS {
        let group = match spec.kind() {
            TargetKind::Timer => "",
            TargetKind::Run => "workflow ",
            TargetKind::Delivery => "delivery ",
            TargetKind::Clock => "sla ",
        };
        let command = format!("{group}{}", spec.verb.name);
        assert!(page.contains(&format!("`{command}")), "docs/cli.md lacks {command}");
        let help = stdout(&sandbox.run(&words(&format!("{command} --help"))));
        assert!(help.starts_with(spec.help.0) && help.contains("--reason"), "{help}");
        let mut line = format!("{command} 7");
        for argument in spec.arguments {
            line = match argument.kind {
                ArgumentKind::Switch => format!("{line} --{}", argument.name),
                ArgumentKind::Destination => format!("{line} {}", argument.example),
                ArgumentKind::TimerOptions => format!("{line} --duration 1h"),
                _ => format!("{line} --{} {}", argument.name, argument.example),
            };
        }
        assert!(failure(&sandbox.run(&words(&line)), 1).contains(" 7"), "{line}");
    }
}

#[test]
fn cancelling_the_last_timer_of_a_run_says_that_the_run_ended() {
    let sandbox = Sandbox::new(CONFIG);
    one(&sandbox, "workflow start review");
    one(&sandbox, "add extra --duration 1h --run 1");
    assert_eq!(stdout(&sandbox.run(&words("cancel 2"))), "1 timer cancelled.\n");
    assert_eq!(
        stdout(&sandbox.run(&words("cancel 1"))),
        "1 timer cancelled.\nRun 1 has ended too (cancelled).\n"
    );
}

#[test]
fn the_timer_for_a_start_that_lies_ahead_does_not_complete_at_once() {
    let sandbox = Sandbox::new(CONFIG);
    one(&sandbox, "workflow start review --start 2097-03-04T15:00:00Z");
    for command in ["show 1", "cancel 1"] {
        one(&sandbox, command);
        assert_eq!(one(&sandbox, "show 1")["explanation"]["warnings"], json!([]));
        let page = stdout(&sandbox.run(&words("show 1")));
        assert!(page.contains("due at the start of its run"), "{page}");
        assert!(!page.contains("at once") && !page.contains("0s left"), "{page}");
    }
}

#[test]
fn users_text_cannot_steer_the_terminal() {
    let sandbox = Sandbox::new("");
    let evil = "a\u{1b}[2J\u{9b}b";
    sandbox.json(&[
        "add",
        evil,
        "--duration",
        "1h",
        "--record",
        "r",
        "--set",
        &format!("note={evil}"),
    ]);
    sandbox.json(&["cancel", "1", "--reason", evil]);
    for line in ["list", "show 1", "events", "record show r", "record list"] {
        let text = stdout(&sandbox.run(&words(&format!("{line} --ascii"))));
        assert!(
            text.contains("a[2Jb") && text.is_ascii() && !text.contains('\u{1b}'),
            "{line}: {text}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new("");
    one(&sandbox, "add a --duration 1h");
    for line in
        ["list", "list --json", "events --follow", "export timers", "completions bash", "man"]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = sandbox.command(&words(line)).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), stderr(&output).as_str()), (Some(0), ""), "{line}");
    }
}

#[test]
fn the_config_is_written_once_and_checked() {
    let sandbox = Sandbox::new("# mine");
    assert!(failure(&sandbox.run(&words("config init")), 1).contains("--force"));
    assert_eq!(std::fs::read_to_string(sandbox.path("config.toml")).unwrap(), "# mine");
    assert!(
        stderr(&sandbox.run(&words("schedule list --config new/c.toml")))
            .contains("does not exist")
    );
    one(&sandbox, "--config new/c.toml config init");
    assert_eq!(one(&sandbox, "config check --config new/c.toml")["ok"], true);

    sandbox.write("config.toml", CONFIG.replace("== 'closed'", "== ("));
    assert!(failure(&sandbox.run(&words("config check")), 1).contains("closed"));
    sandbox.write("config.toml", CONFIG.replace("timer = { duration = \"1h\" }", "end = true"));
    assert!(failure(&sandbox.run(&words("config check")), 1).contains("unreachable"));
    sandbox.write("config.toml", CONFIG.replace("holidays", "incomplete = \"later\"\nholidays"));
    assert_eq!(one(&sandbox, "config check")["warnings"].as_array().unwrap().len(), 1);
    failure(&sandbox.run(&words("config check --strict")), 1);
    sandbox.write("config.toml", "[schedule.x]");
    let output = sandbox.run(&words("doctor"));
    failure(&output, 1);
    assert!(String::from_utf8_lossy(&output.stdout).contains("integrity"));
}

#[test]
fn a_servicenow_export_becomes_a_config_that_is_not_overwritten() {
    let sandbox = Sandbox::new("");
    let export = r#"<unload><cmn_relative_duration action="INSERT_OR_UPDATE"><sys_id>r1</sys_id>
        <name>One hour</name><script>calculator.calcDuration(3600);</script>
        </cmn_relative_duration></unload>"#;
    sandbox.write("export.xml", export);
    let convert = "servicenow import export.xml --out config.toml";
    assert!(failure(&sandbox.run(&words(convert)), 1).contains("--force"));
    assert_eq!(
        one(&sandbox, &format!("{convert} --force"))["relative_durations"],
        json!(["One hour"])
    );
    let when = ["when", "--relative", "One hour", "--start", "2097-03-04T15:00:00Z"];
    assert_eq!(sandbox.json(&when)[0]["due"], "2097-03-04T16:00:00Z");
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_store_is_in_the_data_folder() {
    let sandbox = Sandbox::new("");
    let mut command = sandbox.command(&words("add a --duration 1h"));
    command.env("WAITDECK_DB", "").env_remove("XDG_DATA_HOME").env("HOME", sandbox.path("home"));
    stdout(&command.output().unwrap());
    assert!(sandbox.path("home/.local/share/waitdeck/waitdeck.db").exists());
}
