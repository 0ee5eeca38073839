//! `sla` and `report`, on the real binary. Its clock is the machine's, so the desk lies in the past.

use serde_json::{Value, json};
use waitdeck::clock::Clock;

use super::{DESK, OPEN, fields};
use crate::cli::{failure, stdout};
use crate::support::{Sandbox, at};

/// A week from Monday, 2 March 2020. The clocks 1 to 5 belong to the records `INC-1` to `INC-5`,
/// and are met, breached, an open breach, stuck and cancelled. The record `77` has none.
pub fn past_desk() -> Sandbox {
    let sandbox = Sandbox::new(DESK);
    let clock = Clock::manual(at("2020-03-02T10:00:00Z"));
    let service = sandbox.service(&clock).acting_as("ops");
    for (time, key, assignments) in [
        ("02T10:00", "INC-1", OPEN),
        ("02T10:00", "INC-2", OPEN),
        ("02T10:00", "INC-3", "state=open priority=P3 team=late opened=2020-03-02T09:00Z"),
        ("02T10:00", "INC-4", "state=open priority=P2 team=ofice"),
        ("02T10:00", "INC-5", OPEN),
        ("02T10:00", "77", "state=open priority=P9"),
        ("02T11:00", "INC-5", "state=withdrawn"),
        ("02T12:00", "INC-1", "state=waiting"),
        ("02T14:00", "INC-2", "owner==SUM(A1)"),
        ("02T16:00", "INC-2", "priority=P1"),
        ("03T09:00", "INC-2", "state=resolved"),
        ("03T12:00", "INC-1", "state=open"),
        ("03T14:00", "INC-1", "state=resolved"),
    ] {
        clock.set(at(&format!("2020-03-{time}:00Z")));
        service.tick().unwrap();
        service.set_record(key, &fields(assignments)).unwrap();
    }
    sandbox
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

/// What a command prints, with the columns' padding taken out.
fn printed(sandbox: &Sandbox, line: &str) -> String {
    let text = stdout(&sandbox.run(&words(line)));
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    lines.collect::<Vec<_>>().join("\n")
}

fn notes(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.run(&words(line));
    stdout(&output);
    String::from_utf8(output.stderr).unwrap()
}

fn column(sandbox: &Sandbox, line: &str, key: &str) -> Value {
    sandbox.json(&words(line)).iter().map(|item| item[key].clone()).collect()
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
}

#[test]
fn clocks_are_listed_with_problems_first_and_with_the_fields_asked_for() {
    let desk = past_desk();
    assert_eq!(column(&desk, "sla list", "id"), json!([4, 3, 1, 2, 5]));
    assert_eq!(column(&desk, "sla list -is:stuck --limit 2", "id"), json!([3, 1]));
    let met = &desk.json(&words("sla list is:met"))[0];
    let expected = json!({
        "id": 1, "sla": "resolve", "record": "INC-1", "state": "stopped", "breached": false,
        "started": "2020-03-02T10:00:00Z", "ended": "2020-03-03T14:00:00Z",
        "target": 28_800, "used": 14_400, "paused": 32_400,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&met[key], value, "{key}");
    }
    desk.json(&words("record set INC-2 priority=P4"));
    assert_has(
        &printed(&desk, "sla list --show priority,.team"),
        &[
            "ID RECORD SLA STATUS DUE IN DUE AT USED PRIORITY TEAM NOTE",
            "2 INC-2 resolve breached, stopped - 2020-03-02 16:00:00 UTC 200% P1 office ended",
            "3 INC-3 resolve breached, running -",
            "4 INC-4 resolve stuck - - - P2 ofice ",
        ],
    );
    let shown = column(&desk, "sla list .priority:p1 --show priority,none", "fields");
    assert_eq!(shown, json!([{"priority": "P1", "none": null}]));
    assert_eq!(printed(&desk, "sla list sla:other"), "No clock matches.");
    assert_has(&failure(&desk.run(&words("sla list --show a..b")), 1), &["--show"]);
}

#[test]
fn a_list_longer_than_a_page_has_each_clock_once() {
    let desk = Sandbox::new(DESK);
    let service = desk.service(&Clock::manual(at("2020-03-02T10:00:00Z")));
    for number in 0..2010 {
        service.set_record(&format!("INC-{number}"), &fields(OPEN)).unwrap();
    }
    assert_eq!(column(&desk, "sla list", "id"), (1..=2010).collect::<Value>());
}

#[test]
fn a_clock_is_explained_stretch_by_stretch() {
    let desk = past_desk();
    assert_has(
        &printed(&desk, "sla show 1"),
        &[
            "#1 resolve INC-1: met on Tue 3 Mar 2020 14:00 UTC\n4h of 8h used (50%), paused for 9h.",
            "(all times in UTC)",
            "current.priority == 'P2' (priority = P2 at version 1)",
            ", from the field team",
            "Mon 2 Mar 2020 10:00 UTC counted 2h 2h 8h office",
            "Mon 2 Mar 2020 12:00 UTC paused 9h 2h 8h office",
            "Tue 3 Mar 2020 12:00 UTC counted 2h 4h 8h office",
            "v2 Mon 2 Mar 2020 12:00 UTC ops paused state open → waiting",
            "100% chat not sent; the clock has ended",
        ],
    );
    assert_has(
        &printed(&desk, "sla show #2"),
        &[
            "(priority = P1 at version 3)",
            "Mon 2 Mar 2020 16:00 UTC, when the target became 4h with 6h already used; 4h over",
            "ops new target priority P2 → P1",
            "50% chat sent on Mon 2 Mar 2020 14:00 UTC (timer #",
        ],
    );
    assert_has(
        &printed(&desk, "sla show INC-3"),
        &[
            "Mon 2 Mar 2020 09:00 UTC, from the field opened",
            "3 working days = 24h of work time",
            "50% chat next, due Tue 3 Mar 2020 19:00 UTC",
            "100% chat later",
        ],
    );
    assert_has(&printed(&desk, "sla show 2 --lang de"), &["verletzt am Mo 2. Mär 2020 16:00"]);
    let in_tokyo = desk.command(&words("sla show 1")).env("TZ", "Asia/Tokyo").output().unwrap();
    assert_has(&stdout(&in_tokyo), &["all times in Asia/Tokyo", "Mon 2 Mar 2020 19:00 JST"]);
    assert!(!stdout(&in_tokyo).contains("UTC"));
}

#[test]
fn a_record_says_why_it_has_no_clock_even_if_its_key_is_a_number() {
    let desk = past_desk();
    assert_has(&printed(&desk, "sla show 77"), &["77 has no clock.", "No target matches"]);
    assert_has(&failure(&desk.run(&words("sla show 77 --json")), 1), &["--record 77"]);
    desk.json(&words("record set 1 state=resolved"));
    assert_has(&notes(&desk, "sla show 1"), &["sla show --record 1"]);
    let found = &desk.json(&words("sla show --record 1"))[0];
    assert_eq!(found["clocks"], json!([]));
    assert_has(found["idle"][0]["why"].as_str().unwrap(), &["start_when does not hold"]);

    desk.json(&words("record set INC-1 state=open"));
    let both = printed(&desk, "sla show INC-1");
    assert_has(&both, &["#1 resolve INC-1: met", "#6 resolve INC-1: running, due"]);
    assert_has(&failure(&desk.run(&words("sla show INC-9")), 1), &["no record \"INC-9\""]);
}

#[test]
fn the_remedies_of_stuck_clocks_work() {
    let desk = past_desk();
    desk.json(&["record", "set", "it's 6", "state=open", "priority=P2", "team=nights"]);
    assert_has(
        &printed(&desk, "stuck"),
        &[
            "clock 4: resolve INC-4",
            "waitdeck record set INC-4 team=VALUE --at 20",
            r"waitdeck record set 'it'\''s 6' team=VALUE --at 20",
        ],
    );
    assert_has(&printed(&desk, "sla show 4"), &["! Stuck: ", "ofice", "record set INC-4"]);
    assert_has(&notes(&desk, "sla migrate 4"), &["still stuck: 2."]);
    desk.json(&words("record set INC-4 team=office"));
    assert_eq!(column(&desk, "sla list is:stuck", "id"), json!([6]));

    desk.write("config.toml", DESK.replace("\"8h\"", "\"9h\"").replace("late]", "nights]"));
    assert_has(&printed(&desk, "stuck"), &["waitdeck sla migrate 6"]);
    assert_has(&printed(&desk, "sla show 6"), &["! Outdated", "→ waitdeck sla migrate 6"]);
    assert_eq!(column(&desk, "sla migrate 6", "done"), json!([[6]]));
    assert_eq!(column(&desk, "sla list id:6", "target"), json!([32_400]));
    assert_eq!(column(&desk, "sla list is:stuck", "id"), json!([]));
}

#[test]
fn an_alert_that_is_overtaken_shows_as_passed_over() {
    let desk = Sandbox::new(DESK);
    desk.json(&words(&format!("record set INC-1 {OPEN} opened=2020-03-02T10:00Z")));
    assert_has(
        &printed(&desk, "sla show 1"),
        &[
            "Breached Tue 3 Mar 2020 09:00 UTC, when its time ran out",
            "50% chat passed over, because a higher one was reached",
            "100% chat sent on",
        ],
    );
}

#[test]
fn a_clock_without_figures_claims_none() {
    let desk = Sandbox::new(&DESK.replace("current.priority == 'P1'", "JSON.parse(current.vip)"));
    desk.json(&words("record set INC-1 state=open priority=P2 team=office"));
    let failing = printed(&desk, "sla show 1");
    assert_has(&failing, &["! Stuck: targets.1.when:", "if at all", "not counted - - - unknown"]);
    assert!(!failing.contains("Target"), "{failing}");
    desk.json(&words("record set INC-1 vip=true"));
    assert_has(&printed(&desk, "sla show 1"), &["4h of work time", "later vip = true"]);

    desk.json(&words("record set INC-2 state=open priority=P2 team=ofice vip=false"));
    desk.json(&words("record set INC-2 state=withdrawn"));
    assert_has(&printed(&desk, "sla show 2"), &["It ended before its target could be worked out."]);
}

#[test]
fn other_commands_tell_of_clocks() {
    let desk = past_desk();
    let counts = "resolve 1 running and 0 paused, of which 0 at risk and 1 breached; 1 stuck";
    assert_has(&printed(&desk, "status"), &[counts]);
    assert_eq!(desk.json(&["status"])[0]["clocks"]["resolve"]["breached"], 1);
    assert!(!printed(&Sandbox::new(""), "status").contains("SLA"));
    assert_has(&printed(&desk, "config check"), &["SLAs: 1."]);
    let timer = &column(&desk, "list record:INC-3 is:live", "id")[0];
    assert_has(&printed(&desk, &format!("show {timer}")), &["#3 (waitdeck sla show 3)"]);
    assert_eq!(column(&desk, &format!("show {timer}"), "clock"), json!([3]));
}

#[test]
fn the_report_is_the_same_as_a_table_as_csv_and_as_json() {
    let desk = past_desk();
    assert_has(
        &printed(&desk, "report --month 2020-03"),
        &[
            "From Sun 1 Mar 2020 00:00 UTC up to, and not including, Wed 1 Apr 2020 00:00 UTC, in the zone UTC.",
            "resolve 1 1 50.0% 1 1 1 6h / 8h 4h 30m / 9h",
        ],
    );
    let row = &desk.json(&words("report --by priority,month --filter .priority:P1"))[0];
    assert_eq!(row["by"], json!({"priority": "P1", "month": "2020-03"}));
    assert_eq!([&row["met"], &row["breached"]], [0, 1]);
    assert_eq!(row["attainment"], 0.0);
    assert_eq!(
        printed(&desk, "report --by owner,met --filter state:stopped --format csv --delimiter ;"),
        "sla;owner;by.met;met;breached;attainment;open_breaches;cancelled;stuck;used_median;used_p90;paused_median;paused_p90\n\
         resolve;;;1;0;1.0;0;0;0;14400;14400;32400;32400\n\
         resolve;'=SUM(A1);;0;1;0.0;0;0;0;28800;28800;0;0"
    );
}

#[test]
fn the_period_is_read_in_the_zone_and_leaves_out_its_end() {
    let desk = past_desk();
    assert_eq!(column(&desk, "report --to 2020-03-03T14:00", "met"), json!([0]));
    let in_the_west = "report --to 2020-03-03T14:00 --zone America/Chicago";
    assert_eq!(column(&desk, in_the_west, "met"), json!([1]));
    assert_eq!(column(&desk, "report --from 30d", "met"), json!([0]));
    assert_has(&printed(&desk, "report --to 2020-03-31"), &["write --to 2020-04-01"]);
    assert_eq!(notes(&desk, "report --to 2020-04-01 --by team --json"), "");
    assert_has(&notes(&desk, "report --by taem --json"), &["the field \"taem\""]);
    for (line, code, cause) in [
        ("report --month 2020-13", 1, "--month: \"2020-13\" is not a month"),
        ("report --month 20-03", 1, "is not a month"),
        ("report --from soon", 1, "--from:"),
        ("report --from 2020-03-02 --to 2020-03-02", 1, "--to:"),
        ("report --by team,", 1, "--by:"),
        ("report --zone Mars", 1, "--zone:"),
        ("report --month 2020-03 --to 2020-04-01", 2, "cannot be used with"),
        ("report --format csv --json", 2, "either"),
        ("report --bom", 2, "need --format csv"),
    ] {
        assert_has(&failure(&desk.run(&words(line)), code), &[cause]);
    }
}

#[test]
fn pruning_and_an_empty_report_are_told_in_every_format() {
    let desk = past_desk();
    assert_has(&printed(&desk, "report --month 2020-01"), &["No clock ended in this period"]);
    let bare = Sandbox::new("");
    assert_has(&printed(&bare, "report"), &["The config has no SLA"]);
    assert_has(&printed(&bare, "sla list"), &["The config has no SLA"]);
    assert_has(&notes(&bare, "report --format csv"), &["The config has no SLA"]);

    assert_has(&printed(&desk, "prune --older-than 30d"), &["SLA clocks: 3."]);
    assert_has(&printed(&desk, "report"), &["Pruning has cut"]);
    assert_has(&notes(&desk, "report --format csv"), &["Pruning has cut"]);
    assert_has(&notes(&desk, "report --json"), &["Pruning has cut"]);
    assert_eq!(notes(&desk, "report --from 1d --json"), "");
}

#[test]
fn deleting_a_record_says_how_many_clocks_went() {
    let desk = past_desk();
    desk.json(&words("record set INC-1 state=open"));
    assert_eq!(
        printed(&desk, "record delete INC-1"),
        "Deleted record INC-1. SLA clocks deleted with it: 2. Reports no longer count them."
    );
    assert_eq!(column(&desk, "record delete INC-2", "clocks"), json!([1]));
    assert_eq!(printed(&desk, "record delete 77"), "Deleted record 77.");
}

#[test]
fn a_pause_counts_from_its_beginning_although_target_and_team_change() {
    let desk = Sandbox::new(DESK);
    for (time, values) in [
        ("10:00", OPEN),
        ("10:30", "state=waiting"),
        ("11:00", "state=open"),
        ("12:00", "state=waiting"),
        ("13:00", "priority=P1"),
        ("14:00", "team=late"),
    ] {
        desk.json(&words(&format!("record set INC-1 {values} --at 2020-03-02T{time}Z")));
    }
    assert_has(
        &printed(&desk, "sla show INC-1"),
        &[
            "paused since Mon 2 Mar 2020 12:00 UTC",
            "Mon 2 Mar 2020 12:00 UTC, when pause_when held",
        ],
    );
}

#[test]
fn a_field_that_no_clock_has_gets_a_hint_at_the_one_that_exists() {
    let desk = past_desk();
    let hint = "No clock has the field \"Team\". Did you mean \"team\"?";
    for line in [
        "report --by Team --json",
        "report --by .Team --filter .Team:office --json",
        "sla list .Team:office",
        "sla list --show Team",
    ] {
        assert_eq!(notes(&desk, line).matches(hint).count(), 1, "{line}");
    }
    assert_has(&printed(&desk, "report --filter .Team:office"), &[hint]);
    assert_has(&notes(&desk, "sla list .xyz:1"), &["field \"xyz\". Check its spelling"]);
    assert_eq!(notes(&desk, "sla list .team:nobody .owner:nobody"), "");
    let empty_here = notes(&desk, "report --by owner --filter is:met --json");
    assert_has(&empty_here, &["No counted clock has a value in the field \"owner\"."]);
    assert_eq!(notes(&Sandbox::new(DESK), "sla list .team:office").matches("field").count(), 0);
}

#[test]
fn a_limit_of_zero_does_not_claim_that_there_is_nothing() {
    let desk = past_desk();
    for list in ["sla list", "list", "events", "stuck", "record list", "record history INC-1"] {
        assert_eq!(printed(&desk, &format!("{list} --limit 0")), "", "{list}");
    }
}
