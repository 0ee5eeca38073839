//! What the commands say of the dates that they read, and of the clocks that they move.

use serde_json::{Value, json};

use super::cli::{assert_has, notes, printed, words};
use super::{DESK, OPEN};
use crate::support::Sandbox;

const HISTORY: &str = "\
Number,Updated,State,Priority,Team,Assignment group
A,2020-03-02 10:00,open,P2,office,North
A,2020-03-02 12:00,resolved,P2,office,North
B,2020-03-02 10:00,open,P2,ofice,South
C,2020-03-02 10:00,open,P9,office,South
C,2020-03-02 11:00,resolved,P9,office,South
";
const IMPORT: &str = "record import history.csv --key Number --at Updated";

fn desk_in_vienna() -> Sandbox {
    let desk = Sandbox::new(&format!("[console]\nzone = \"Europe/Vienna\"\n{DESK}"));
    desk.write("history.csv", HISTORY);
    desk
}

fn json_of(desk: &Sandbox, line: &str) -> Value {
    desk.json(&words(line)).remove(0)
}

#[test]
fn a_typed_date_is_echoed_and_never_silently_differs_from_the_reports_zone() {
    let desk = desk_in_vienna();
    let in_both = "Mon 2 Mar 2020 10:00 GMT = Mon 2 Mar 2020 11:00 CET";
    for line in ["record set X state=open --at 2020-03-02T10:00", IMPORT] {
        assert_has(&printed(&desk, line), &[in_both]);
        for line in [line.to_owned(), format!("{line} --json")] {
            assert_has(&notes(&desk, &line), &["read as GMT", "--zone Europe/Vienna"]);
        }
        let in_vienna = format!("{line} --zone Europe/Vienna");
        assert_has(&printed(&desk, &in_vienna), &["Mon 2 Mar 2020 10:00 CET"]);
        assert!(!notes(&desk, &in_vienna).contains("GMT"));
    }
    let exact = "record set X state=open --at 2020-03-02T10:00+01:00";
    assert_eq!(json_of(&desk, exact)["at"], "2020-03-02T09:00:00Z");
    assert_eq!(notes(&desk, exact), "");
    for format in ["--json", "--format csv"] {
        let line = format!("report --from 2020-03-02T10:00 {format}");
        assert_has(&notes(&desk, &line), &["From Mon 2 Mar 2020 10:00 CET", "Europe/Vienna"]);
    }
}

#[test]
fn an_import_counts_its_clocks_and_a_dry_run_foretells_them() {
    let desk = desk_in_vienna();
    let foretold = json_of(&desk, &format!("{IMPORT} --dry-run"))["clocks"].clone();
    assert!(!desk.path("store.db").exists());
    let clocks = json_of(&desk, IMPORT)["clocks"].clone();
    assert_eq!(foretold, clocks);
    let counts = ["started", "stuck", "records_without_clock", "records_unknown"];
    assert_eq!(counts.map(|count| &clocks[count]), [2, 1, 1, 0]);
    assert_eq!(clocks["started_by_sla"], json!({"resolve": 2}));
    assert_eq!([&clocks["first_stuck"]["key"], &clocks["first_without_clock"]["key"]], ["B", "C"]);

    assert_has(&printed(&desk, IMPORT), &["Clocks 0 started, 1 stuck; records without a clock: 1"]);
    assert_has(
        &notes(&desk, IMPORT),
        &[
            "note: Records without an SLA clock: 1. `waitdeck sla show --record C`",
            "(at its first version: No target matches",
            "B, resolve: ",
        ],
    );
}

#[test]
fn an_import_that_starts_no_clock_warns_and_a_dry_run_tries_the_cure() {
    let desk = Sandbox::new(DESK);
    desk.write("open.csv", "Number,State,Prio,Team\nA,open,P2,office\nB,open,P1,office\n");
    let import = "record import open.csv --key Number";
    for line in [&format!("{import} --dry-run"), import] {
        let expected =
            ["warning: Records without an SLA clock: 2.", "A, resolve: No target matches"];
        assert_has(&notes(&desk, line), &expected);
    }
    // The team is known only from the first import.
    let cure = format!("{import} --map set.priority=Prio --map skip=Team");
    let tried = printed(&desk, &format!("{cure} --dry-run"));
    assert_has(&tried, &["2 would start, 0 stuck; records without a clock: 0"]);
    assert_eq!(desk.json(&words("sla list")).len(), 0);
    assert_has(&printed(&desk, &cure), &["2 started, 0 stuck"]);

    desk.write("open.csv", "Number,State\nA,waiting\nB,open\n");
    assert_has(&printed(&desk, &format!("{import} --dry-run")), &["did not try: 1"]);
}

#[cfg(unix)]
#[test]
fn an_import_over_http_counts_its_clocks_and_its_headings_group_the_report() {
    let desk = Sandbox::new(DESK);
    let (_serve, client) = crate::http::client::Serve::listening(&desk);
    let rows = json!([
        {"id": "A", "state": "open", "priority": "P2", "team": "ofice", "Assignment group": "North"},
        {"id": "B", "state": "open"},
    ]);
    for dry_run in [true, false] {
        let request = json!({"key": "id", "rows": rows, "dry_run": dry_run});
        let clocks = client.post("/v1/records/import", request).json(200)["clocks"].clone();
        assert_eq!([&clocks["started"], &clocks["records_without_clock"]], [1, 1], "{dry_run}");
        assert_eq!(clocks["first_without_clock"]["key"], "B");
    }
    let report = client.get("/v1/report?by=Assignment%20group").json(200);
    assert_eq!(report["items"][0]["by"], json!({"assignment_group": "North"}));
}

#[test]
fn setting_a_record_says_what_became_of_its_clocks() {
    let desk = Sandbox::new(DESK);
    for (time, values, expected) in [
        ("02T09:00", "state=open", "It has no SLA clock.\n`waitdeck sla show --record A`"),
        ("02T10:00", OPEN, "#1 resolve started: breached, due Tue 3 Mar 2020 09:00 UTC, "),
        ("02T10:30", "owner=desk", "No SLA clock changed."),
        ("02T11:00", "priority=P1", "recounted: breached, due Mon 2 Mar 2020 14:00 UTC (was Tue 3"),
        ("02T12:00", "state=waiting", "#1 resolve paused: 2h of 4h used."),
        ("02T13:00", "state=open", "#1 resolve resumed: breached, due Mon 2 Mar 2020 15:00 UTC, "),
        ("02T13:10", "team=ofice", "#1 resolve is stuck: "),
        ("02T13:20", "team=office", "#1 resolve mended: "),
        ("02T14:00", "state=resolved", "#1 resolve stopped: met, 3h of 4h used."),
        ("03T08:00", "state=open", "#2 resolve started"),
        ("03T13:00", "state=resolved", "#2 resolve stopped: breached, 5h of 4h used."),
    ] {
        let line = format!("record set A {values} --at 2020-03-{time}Z");
        assert_has(&printed(&desk, &line), &[expected]);
    }
    let clocks = json_of(&desk, "record set A state=open")["clocks"].clone();
    assert_eq!([&clocks[0]["effect"], &clocks[0]["id"]], [&json!("started"), &json!(3)]);
    assert_has(&printed(&desk, "record set A state=withdrawn"), &["#3 resolve cancelled"]);
    assert!(!printed(&Sandbox::new(""), "record set A state=open").contains("SLA"));
}

#[test]
fn a_clock_names_the_holidays_in_the_time_that_it_ran() {
    let schedule = "[schedules.vienna]\nzone = \"Europe/Vienna\"\nholidays = [\"AT\"]\n\
                    hours = { mon-fri = \"08:00-17:00\" }\n";
    let desk = Sandbox::new(&format!("{schedule}{DESK}"));
    for (day, values) in [
        ("04-17", "state=open priority=P3 team=vienna"),
        ("04-23", "state=waiting"),
        ("05-05", "state=resolved"),
    ] {
        desk.json(&words(&format!("record set A {values} --at 2025-{day}T10:00Z")));
    }
    let explanation = printed(&desk, "sla show A");
    assert_has(&explanation, &["Holidays ", "Mon 21 Apr Easter Monday (skipped)"]);
    assert!(!explanation.contains("Thu 1 May"), "{explanation}");
}

#[test]
fn a_history_does_not_find_newer_tickets_gone() {
    let desk = desk_in_vienna();
    desk.write("open.csv", "Number,State,Priority,Team\nN,open,P2,office\n");
    desk.json(&words(IMPORT));
    desk.json(&words("record import open.csv --key Number"));
    assert_eq!(json_of(&desk, &format!("{IMPORT} --missing state=resolved"))["gone"], 0);
    assert_eq!(json_of(&desk, "record show N")["fields"]["state"], "open");
}

#[test]
fn a_heading_stands_for_its_field_in_reports_and_lists() {
    let desk = desk_in_vienna();
    desk.json(&words(IMPORT));
    let rows = desk.json(&["report", "--by", "Assignment group,Priority,priority"]);
    assert_eq!(rows[0]["by"], json!({"assignment_group": "North", "priority": "P2"}));
    let listed = desk.json(&["sla", "list", "is:met", "--show", "Assignment group"]);
    assert_eq!(listed[0]["fields"], json!({"assignment_group": "North"}));
    assert_has(
        &notes(&desk, "report --by Location --json"),
        &["No clock has the field \"Location\""],
    );
}
