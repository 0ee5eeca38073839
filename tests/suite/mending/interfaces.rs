//! Mending on the command line and over HTTP.

use serde_json::{Value, json};

use super::workflow;
use crate::support::Sandbox;

const TYPO: &str = "{ name = 'route', script = 'current.team = tema' },
    { name = 'wait', timer = '2h' }, { name = 'ask', manual = '?' }";

/// Three runs that are stuck on a typo, and a timer whose script fails.
fn stuck() -> Sandbox {
    let sandbox = Sandbox::new(&workflow("", TYPO));
    sandbox.run(&["add", "Vendor", "--script-text", "answer = eod"]);
    for _ in 0..3 {
        sandbox.json(&["workflow", "start", "w"]);
    }
    sandbox
}

fn mend_config(sandbox: &Sandbox) {
    sandbox
        .write("config.toml", workflow("", &TYPO.replace("tema", "1").replace("route", "assign")));
}

/// Runs a command that must end with `status`, and gives all that it printed.
#[track_caller]
fn said(sandbox: &Sandbox, command: &str, status: i32) -> String {
    let output = sandbox.run(&command.split(' ').collect::<Vec<_>>());
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{command}: {said}");
    said
}

#[test]
fn the_command_line_tells_done_failed_and_refused_apart() {
    let sandbox = stuck();
    let retried = said(&sandbox, "workflow retry --filter is:stuck --yes", 1);
    assert!(retried.starts_with("0 runs retried, 3 failed again."), "{retried}");
    assert!(retried.contains("3 runs (1, 2, 3) have failed again. Step route failed"), "{retried}");
    let report: Value =
        serde_json::from_slice(&sandbox.run(&["retry", "1", "--json"]).stdout).unwrap();
    assert_eq!((&report["done"], &report["failed"][0]["id"]), (&json!([]), &json!(1)));

    mend_config(&sandbox);
    assert!(said(&sandbox, "workflow migrate 1 --dry-run", 1).contains("does not have"));
    let all = "workflow migrate --filter is:outdated --map route=assign";
    assert!(said(&sandbox, all, 2).contains("--dry-run"));
    assert_eq!(
        said(&sandbox, &format!("{all} --dry-run"), 0),
        "3 runs of w (1, 2, 3): route → wait\n  Tried again: route\n\
         Nothing was changed. 3 runs would be migrated.\n"
    );
    assert!(said(&sandbox, "--read-only workflow skip 1 --dry-run", 1).contains("read-only"));
    assert_eq!(
        said(&sandbox, &format!("{all} --yes"), 0),
        "3 runs migrated.\nnote: This was operation 3.\n"
    );
    assert!(said(&sandbox, "workflow migrate 1 --map route", 1).contains("OLD=NEW"));
}

#[test]
fn goto_takes_its_step_after_the_ids_or_the_filter() {
    let sandbox = stuck();
    assert_eq!(
        said(&sandbox, "workflow goto 1 2 ask", 0),
        "2 runs moved.\nnote: This was operation 1.\n"
    );
    assert!(said(&sandbox, "workflow goto --filter is:stuck wait --yes", 0).contains("at wait"));
    assert!(said(&sandbox, "workflow skip 3 --step wait --as completed", 0).contains("at ask"));
    for wrong in ["workflow goto 1", "workflow goto ask 1", "workflow goto 1 ask --filter w"] {
        said(&sandbox, wrong, 2);
    }
}

#[test]
fn edit_takes_the_flags_of_add() {
    let sandbox = stuck();
    said(&sandbox, "edit 1", 2);
    said(&sandbox, "edit 1 --duration 1h --at 2127-01-01", 2);
    assert!(said(&sandbox, "edit 1 --script-text answer=eow", 1).contains("eow is not defined"));
    sandbox.write("wait.js", "answer = 3600");
    said(&sandbox, "edit 1 --script wait.js --name Supplier --action mail --no-follow", 0);
    said(&sandbox, "edit 1 --unset action", 0);
    let timer = &sandbox.json(&["list"])[0];
    assert_eq!(
        json!([timer["name"], timer["state"], timer["action"]]),
        json!(["Supplier", "waiting", null])
    );
}

#[cfg(unix)]
#[test]
fn http_previews_mends_and_tells_what_fails_again() {
    use crate::http::client::Serve;

    let sandbox = stuck();
    mend_config(&sandbox);
    let (_serve, client) = Serve::listening(&sandbox);
    let run = client.post("/v1/runs/1/retry", json!({})).json(200);
    assert!(run["failed"].as_str().unwrap().contains("tema"), "{run}");
    let report = client.post("/v1/bulk/runs/retry", json!({ "ids": [1, 9] })).json(200);
    assert_eq!(
        json!([report["done"], report["failed"][0]["id"], report["refused"][0]["id"]]),
        json!([[], 1, 9])
    );

    client.post("/v1/runs/1/migrate", json!({})).problem(409, "");
    client.post("/v1/runs/9/migrate", json!({ "dry_run": true })).problem(404, "");
    let order = json!({ "filter": "is:outdated", "map": { "route": "assign" }, "dry_run": true });
    let preview = client.post("/v1/bulk/runs/migrate", order).json(200);
    assert_eq!(json!([preview["done"], preview["groups"][0]["to"]]), json!([[1, 2, 3], ["wait"]]));
    let run = client.post("/v1/runs/1/migrate", json!({ "map": { "route": "assign" } })).json(200);
    assert_eq!((&run["at"][0]["step"], run.get("failed")), (&json!("wait"), None));

    client.post("/v1/runs/2/goto", json!({})).problem(400, "step");
    let run = client.post("/v1/runs/2/goto", json!({ "step": "ask" })).json(200);
    assert_eq!(run["at"][0]["step"], "ask");
    client.post("/v1/runs/2/skip", json!({ "as": "never" })).problem(400, "as");
    assert_eq!(
        client.post("/v1/runs/2/skip", json!({ "as": "done" })).json(200)["state"],
        "finished"
    );

    client.post("/v1/timers/1/edit", json!({ "key": "k" })).problem(400, "key");
    let timer =
        client.post("/v1/timers/1/edit", json!({ "duration": "1h", "action": "mail" })).json(200);
    assert_eq!(json!([timer["state"], timer["action"]]), json!(["waiting", "mail"]));
    assert_eq!(
        client.post("/v1/timers/1/edit", json!({ "action": null })).json(200)["action"],
        Value::Null
    );
}

#[test]
fn refusals_by_filter_share_a_line_that_names_the_flag_and_fail_the_command() {
    let sandbox = stuck();
    mend_config(&sandbox);
    let refused = said(&sandbox, "workflow migrate --filter is:stuck --yes", 1);
    assert_eq!(refused.lines().count(), 2, "{refused}");
    assert!(refused.contains("3 runs (1, 2, 3): ") && refused.contains("--map \"route=STEP\""));
    said(&sandbox, "workflow migrate --filter is:stuck --dry-run", 1);
}

#[test]
fn a_migration_says_which_runs_it_has_ended_and_what_it_has_sent() {
    let sandbox = stuck();
    sandbox.write("config.toml", workflow("cancel_when = 'true'", TYPO));
    let told = said(&sandbox, "workflow migrate 1 2", 0);
    assert!(
        told.starts_with("2 runs migrated.\nCancelled as a result: 2 runs (1, 2).\n"),
        "{told}"
    );
    let steps = "{ name = 'route', script = '1' }, { name = 'tell', action = 'mail' }";
    sandbox.write("config.toml", workflow("", steps));
    let report = &sandbox.json(&["workflow", "migrate", "3"])[0];
    assert_eq!(json!([report["finished"], report["sent"]]), json!([[3], { "mail": 1 }]));
}
