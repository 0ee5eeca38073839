//! Ticket exports into records, and changes that carry their own time.

use std::process::Output;

use serde_json::{Value, json};
use waitdeck::clock::Clock;
use waitdeck::model::SlaClock;

use super::fixture;
use crate::cli::{failure, piped, stdout};
use crate::support::Sandbox;

const DESK: &str = r#"
[schedules.munich]
zone = "Europe/Berlin"
hours = { mon-fri = ["08:00-17:00"] }

[actions.chat]
command = ["true"]

[slas.resolve]
start_when = "current.state != 'resolved'"
stop_when = "current.state == 'resolved'"
start_field = "opened"
targets = [
  { when = "current.priority == 'P1'", duration = "4h" },
  { duration = "8h", schedule_field = "team" },
]
alerts = [{ percent = 100, action = "chat" }]
"#;

const HISTORY: &str = "\
Number,Updated,Updated by,Opened,State,Priority,Team
A,2025-03-03 13:00,second line,2025-03-03 10:00,resolved,P1,munich
A,2025-03-03 10:05,first line,2025-03-03 10:00,open,P1,
B,2025-03-03 10:05,first line,2025-03-03 10:00,open,P2,munich
";

fn attempt(sandbox: &Sandbox, content: &str, options: &[&str]) -> Output {
    sandbox.write("tickets", content);
    sandbox.run(&[&["record", "import", "tickets", "--key", "number"], options].concat())
}

fn import(sandbox: &Sandbox, content: &str, options: &[&str]) -> Value {
    let output = attempt(sandbox, content, &[options, &["--json"]].concat());
    serde_json::from_str(&stdout(&output)).unwrap()
}

/// How many records are new, changed, unchanged and gone.
fn counts(summary: &Value) -> [u64; 4] {
    ["new", "changed", "unchanged", "gone"].map(|key| summary[key].as_u64().unwrap())
}

fn fields(sandbox: &Sandbox, key: &str) -> Value {
    sandbox.json(&["record", "show", key])[0]["fields"].clone()
}

/// The time and the actor of each version.
fn versions(sandbox: &Sandbox, key: &str) -> Vec<String> {
    let describe = |version: &Value| {
        format!("{} {}", version["at"].as_str().unwrap(), version["actor"].as_str().unwrap())
    };
    sandbox.json(&["record", "history", key]).iter().map(describe).collect()
}

fn clock(sandbox: &Sandbox, key: &str) -> SlaClock {
    sandbox.service(&Clock::system()).record_clocks(key).unwrap().clocks.remove(0)
}

#[test]
fn every_way_of_saving_gives_the_same_records() {
    let files =
        ["plain.csv", "plain.xlsx", "plain.ods", "plain.json", "plain.jsonl", "excel-german.csv"];
    for file in files {
        let sandbox = Sandbox::new("");
        sandbox.json(&["record", "import", &fixture(file), "--key", "name"]);
        let keys: Vec<_> =
            sandbox.json(&["record", "list"]).iter().map(|it| it["key"].clone()).collect();
        assert_eq!(keys, ["Invoice 17", "Müller, callback"], "{file}");
    }
}

#[test]
fn a_spreadsheet_on_stdin_may_have_a_title_a_total_and_its_own_dates() {
    let sandbox = Sandbox::new(DESK);
    let file = "Open tickets\n\nNUMBER;Opened;Seen;Cost;Note\nA;45719,5;03/04/2025 09:00;1,5;x\n;;;;\nB;;25/03/2025;2;y\nTotal;;;3,5;\n";
    let command =
        sandbox.command(&["record", "import", "-", "--key", "number", "--map", "skip=note"]);
    let output = stdout(&piped(command, file));
    for words in ["2 new", "Opened → opened", "Seen: day first", "line 3"] {
        assert!(output.contains(words), "{output}");
    }
    let expected =
        json!({"opened": "2025-03-03T12:00:00Z", "seen": "2025-04-03T09:00:00Z", "cost": 1.5});
    assert_eq!(fields(&sandbox, "A"), expected);
    assert_eq!(fields(&sandbox, "B"), json!({"seen": "2025-03-25", "cost": 2}));
}

#[test]
fn a_repeated_export_says_what_is_new_changed_and_gone() {
    let sandbox = Sandbox::new("");
    import(&sandbox, "number,state\nA,open\nB,open\nC,open\n", &[]);
    let next = "number,state\nA,waiting\nB,open\nD,open\n";
    let output = stdout(&attempt(&sandbox, next, &["--missing", "state=resolved", "--dry-run"]));
    for words in
        ["1 new, 1 changed, 1 unchanged, 1 gone", "A: state open → waiting", "C (→ state=resolved)"]
    {
        assert!(output.contains(words), "{output}");
    }
    assert_eq!(fields(&sandbox, "C"), json!({"state": "open"}));
    assert_eq!(counts(&import(&sandbox, next, &["--missing", "state=resolved"])), [1, 1, 1, 1]);
    assert_eq!(fields(&sandbox, "C"), json!({"state": "resolved"}));
    assert_eq!(counts(&import(&sandbox, next, &["--missing", "state=resolved"])), [0, 0, 3, 0]);
}

#[test]
fn a_dry_run_makes_no_store() {
    let sandbox = Sandbox::new("");
    assert_eq!(counts(&import(&sandbox, "number,state\nA,open\n", &["--dry-run"])), [1, 0, 0, 0]);
    assert!(!sandbox.path("store.db").exists());
}

#[test]
fn an_empty_or_foreign_file_does_not_close_every_ticket() {
    let sandbox = Sandbox::new("");
    let missing = ["--missing", "state=resolved"];
    import(&sandbox, "number,state\nA,open\n", &missing);
    for file in ["", "[]", "number,state\n", "number,state\nZ,open\n"] {
        let message = failure(&attempt(&sandbox, file, &missing), 1);
        assert!(message.contains("--allow-all-missing"), "{message}");
    }
    assert_eq!(sandbox.json(&["record", "list"]).len(), 1);
    let other = [&missing[..], &["--source", "other"]].concat();
    assert_eq!(counts(&import(&sandbox, "number,state\nZ,open\n", &other)), [1, 0, 0, 0]);
    assert_eq!(fields(&sandbox, "A")["state"], "open");
    let allowed = [&missing[..], &["--allow-all-missing"]].concat();
    assert_eq!(counts(&import(&sandbox, "number,state\n", &allowed)), [0, 0, 0, 1]);
    assert_eq!(fields(&sandbox, "A")["state"], "resolved");
    assert_eq!(fields(&sandbox, "Z")["state"], "open");
}

#[test]
fn an_empty_cell_or_null_empties_its_field_and_an_absent_key_does_not() {
    let cases: [(&str, &[&str], Value); 4] = [
        ("number,a,b.c\nA,,3\n", &[], json!({"b": {"c": 3}})),
        ("number,a,b.c\nA,,3\n", &["--sparse"], json!({"a": 1, "b": {"c": 3}})),
        (
            r#"[{"number": "A", "b": null}, {"number": "B", "a": 1, "b": {"c": 2}}]"#,
            &[],
            json!({"a": 1}),
        ),
        (r#"{"number": "A", "a": null, "b": {"c": ""}}"#, &["--sparse"], json!({"b": {"c": 2}})),
    ];
    for (file, options, expected) in cases {
        let sandbox = Sandbox::new("");
        import(&sandbox, "number,a,b.c\nA,1,2\n", &[]);
        import(&sandbox, file, options);
        assert_eq!(fields(&sandbox, "A"), expected, "{file} {options:?}");
    }
}

#[test]
fn a_history_counts_from_the_same_instant_for_every_target() {
    let sandbox = Sandbox::new(DESK);
    let options = ["--at", "updated", "--actor", "updated by", "--zone", "Europe/Berlin"];
    assert_eq!(counts(&import(&sandbox, HISTORY, &options)), [2, 0, 0, 0]);
    let expected = ["2025-03-03T09:05:00Z first line", "2025-03-03T12:00:00Z second line"];
    assert_eq!(versions(&sandbox, "A"), expected);
    for key in ["A", "B"] {
        assert_eq!(clock(&sandbox, key).started().to_string(), "2025-03-03T09:00:00Z", "{key}");
    }
    assert_eq!(counts(&import(&sandbox, HISTORY, &options)), [0, 0, 2, 0]);
    assert_eq!(versions(&sandbox, "A"), expected);
}

#[test]
fn a_date_without_an_offset_needs_a_zone_away_from_utc() {
    let sandbox = Sandbox::new(DESK);
    sandbox.write("tickets.csv", HISTORY.replace("A,2025-03-03 13", "C,2025-03-03 13"));
    let import = ["record", "import", "tickets.csv", "--key", "number"];
    let set = ["record", "set", "A", "state=open", "--at", "2025-03-03 10:00"];
    for arguments in [&import[..], &set] {
        let output = sandbox.command(arguments).env("TZ", "Europe/Berlin").output().unwrap();
        assert_eq!(failure(&output, 1).matches("--zone").count(), 1);
    }
    assert_eq!(sandbox.json(&["record", "list"]).len(), 0);
    let in_utc = sandbox.run(&import);
    assert!(String::from_utf8_lossy(&in_utc.stderr).contains("read as GMT, in: Updated, Opened"));
    assert_eq!(fields(&sandbox, "A")["opened"], "2025-03-03T10:00:00Z");
}

#[test]
fn rows_that_cannot_be_placed_refuse_the_file() {
    let sandbox = Sandbox::new("");
    let file = "Number,Updated\nA,2025-03-03\n,2025-03-03\nB,soon\nC,\nD,2397-01-01\n1.23457E+15,2025-03-03\n";
    let message = failure(&attempt(&sandbox, file, &["--at", "updated"]), 1);
    for (line, column) in
        [(3, "Number"), (4, "Updated"), (5, "Updated"), (6, "Updated"), (7, "Number")]
    {
        assert!(message.contains(&format!("Line {line}, column \"{column}\"")), "{message}");
    }
    let message = failure(&attempt(&sandbox, HISTORY, &[]), 1);
    assert!(message.contains("Rows 2 and 3") && message.contains("--at"), "{message}");
    let message = failure(&attempt(&sandbox, "Numbers,State\nA,open\n", &[]), 1);
    assert!(message.contains("Did you mean \"Numbers\""), "{message}");
    assert_eq!(sandbox.json(&["record", "list"]).len(), 0);
}

#[test]
fn a_bad_value_affects_one_clock() {
    let sandbox = Sandbox::new(DESK);
    let file = "number,opened,team\nA,someday,munich\nB,2025-03-03,munchen\nC,2025-03-03,munich\nD,03/04/2025,munich\n";
    let output = attempt(&sandbox, file, &[]);
    assert!(stdout(&output).contains("4 new"));
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(
        notes.contains("stuck: 3. `waitdeck stuck`") && notes.contains("--date-order"),
        "{notes}"
    );
    assert_eq!(clock(&sandbox, "C").started().to_string(), "2025-03-03T00:00:00Z");
}

#[test]
fn a_record_that_cannot_take_its_row_fails_the_command_alone() {
    let sandbox = Sandbox::new("");
    import(&sandbox, r#"{"number": "A", "tags": ["x"]}"#, &[]);
    let message = failure(&attempt(&sandbox, "number,tags.5\nA,y\nB,y\n", &[]), 1);
    assert!(message.contains("Record \"A\":"), "{message}");
    assert_eq!(fields(&sandbox, "A"), json!({"tags": ["x"]}));
    assert_eq!(fields(&sandbox, "B"), json!({"tags": {"5": "y"}}));
}

#[test]
fn past_alerts_can_be_left_out() {
    for (options, alerts) in [(&[][..], 1), (&["--no-past-alerts"], 0)] {
        let sandbox = Sandbox::new(DESK);
        import(&sandbox, "number,opened,priority\nA,2025-03-03 10:00Z,P1\n", options);
        assert_eq!(sandbox.json(&["list"]).len(), alerts, "{options:?}");
    }
}

#[test]
fn a_late_change_takes_its_place_in_the_history() {
    let sandbox = Sandbox::new("");
    let set = |state, at| {
        let options = ["--at", at, "--zone", "Europe/Berlin", "--actor", "desk"];
        sandbox.json(&[&["record", "set", "A", state], &options[..]].concat())
    };
    set("state=resolved", "2025-03-03 12:00");
    assert_eq!(set("state=open", "2025-03-03 10:00")[0]["fields"]["state"], "resolved");
    assert_eq!(versions(&sandbox, "A"), ["2025-03-03T09:00:00Z desk", "2025-03-03T11:00:00Z desk"]);
}

#[cfg(unix)]
mod over_http {
    use super::*;
    use crate::http::client::Serve;

    #[test]
    fn a_change_takes_its_time_from_the_query() {
        let sandbox = Sandbox::new("");
        let (_serve, client) = Serve::listening(&sandbox);
        let patch =
            |query: &str| client.send("PATCH", &format!("/v1/records/A?{query}"), r#"{"at": 1}"#);
        patch("at=2025-03-03T10:00&zone=Europe/Berlin&actor=desk").json(200);
        patch("at=2025-03-03T10:00:00%2B01:00").json(200);
        patch("at=2025-03-03T10:00:00+01:00").problem(400, "at");
        patch("at=2397-01-01").problem(400, "at");
        patch("actor=desk").problem(400, "at");
        patch("time=2025-03-03").problem(400, "time");
        assert_eq!(versions(&sandbox, "A"), ["2025-03-03T09:00:00Z desk"]);
    }

    #[test]
    fn a_blank_actor_is_none() {
        let sandbox = Sandbox::new("");
        let (_serve, client) = Serve::listening(&sandbox);
        for path in ["A?at=2025-03-03", "B?at=2025-03-03&actor=", "C?at=2025-03-03&actor=%20"] {
            client.send("PATCH", &format!("/v1/records/{path}"), r#"{"n": 1}"#).json(200);
        }
        assert_eq!(versions(&sandbox, "B"), versions(&sandbox, "A"));
        assert_eq!(versions(&sandbox, "C"), versions(&sandbox, "A"));
        client.send("PATCH", "/v1/records/A?actor=", r#"{"n": 2}"#).json(200);

        sandbox.json(&["record", "set", "D", "n=1", "--at", "2025-03-03T10:00Z"]);
        sandbox.json(&["record", "set", "E", "n=1", "--at", "2025-03-03T10:00Z", "--actor", ""]);
        assert_eq!(versions(&sandbox, "E"), versions(&sandbox, "D"));
    }

    #[test]
    fn rows_are_imported_with_the_options_of_the_command() {
        let sandbox = Sandbox::new("");
        let (_serve, client) = Serve::listening(&sandbox);
        let post = |body: Value| client.post("/v1/records/import", body);
        let rows = json!([{"id": "A", "t": "2025-03-03 10:00", "by": "desk"}, {"id": 7, "t": "2025-03-04"}]);
        let history =
            json!({"key": "id", "at": "t", "actor": "by", "zone": "Europe/Berlin", "rows": rows});
        assert_eq!(counts(&post(history).json(200)), [2, 0, 0, 0]);
        assert_eq!(versions(&sandbox, "A"), ["2025-03-03T09:00:00Z desk"]);

        let with_rows =
            |rows: Value| post(json!({"key": "id", "missing": {"state": "gone"}, "rows": rows}));
        with_rows(json!([])).problem(409, "missing");
        with_rows(json!([{"id": "A"}, {"state": "open"}])).problem(400, "rows.1.id");
        with_rows(json!([{"number": "A"}])).problem(400, "key");
        with_rows(json!(vec![json!({}); 100_001])).problem(413, "rows");
        let all_gone = json!({"key": "id", "rows": []});
        client.post("/v1/records/import?dry_run=true", all_gone).problem(400, "dry_run");
        assert_eq!(counts(&with_rows(json!([{"id": "A"}])).json(200)), [0, 0, 1, 1]);
        assert_eq!(fields(&sandbox, "7")["state"], "gone");
    }

    #[test]
    fn a_record_may_have_the_key_import() {
        let sandbox = Sandbox::new("");
        let (_serve, client) = Serve::listening(&sandbox);
        let path = "/v1/records/import";
        client.send("PATCH", path, r#"{"state": "open"}"#).json(200);
        assert_eq!(client.get(path).json(200)["fields"]["state"], "open");
        assert_eq!(client.get("/v1/records/import/history").json(200)["items"][0]["version"], 1);
        assert_eq!(client.send("DELETE", path, "").status, 204);
    }
}
