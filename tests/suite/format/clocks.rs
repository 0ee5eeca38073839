//! What format 2 writes for SLA clocks and dated changes, on the terms of `encodings.rs`.

use waitdeck::model::DatedChange;

use super::encodings::{stored_json, texts};
use crate::history::slow_scripts::{desk_with_gate, workers};
use crate::slas::{DESK, OPEN, backdate, change, fields, tick, week};
use crate::support::{TestStore, eventually};

const MORE: &str = r#"reopen = "continue"
at_risk = 80

[slas.broken]
start_when = "current.priority == 'P1' && missing"
stop_when = "false"
start_field = "opened"
targets = [
  { when = "current.due", field = "due", schedule = "late", zone_field = "zone" },
  { relative = "2 business days by 4pm", zone = "Asia/Tokyo" },
]

[workflows.approval]
start_when = "current.state == 'requested'"
steps = [{ name = "ask", manual = "Go on?" }]
"#;

#[test]
fn the_stored_json_of_clocks_stays_as_it_is() {
    let desk = TestStore::new(&format!("{DESK}{MORE}"));
    let emptied = serde_json::from_str(r#"{ "owner": null }"#).unwrap();
    desk.service.set_record("INC-1", &emptied).unwrap();
    change(&desk, "Mon 10:00", OPEN);
    tick(&desk, "Mon 14:00");
    backdate(&desk, "Mon 13:00", "state=open caller.name=a");
    change(&desk, "Mon 15:00", "state=waiting team=late");
    desk.service.set_record("INC-2", &fields("state=open priority=P1 team=nobody")).unwrap();
    desk.service.set_record("INC-2", &fields("state=resolved")).unwrap();
    desk.service.set_record("INC-3", &fields("state=open priority=P2 opened=junk")).unwrap();
    desk.service.set_record("INC-3", &fields("team=office")).unwrap();
    let columns = [
        ("configs", "body"),
        ("clocks", "course"),
        ("clocks", "fields"),
        ("records", "confirmed"),
        ("versions", "confirmed"),
        ("plans", "spec"),
        ("timers", "details"),
    ];
    let mut stored = stored_json(&desk, &columns);
    // The id of a setup follows from the version of the zone rules.
    for id in texts(&desk, "SELECT CAST(id AS TEXT) FROM definitions WHERE body LIKE '%tzdb%'") {
        stored = stored.replace(&id, "SETUP");
    }
    insta::assert_snapshot!(stored);
}

#[test]
fn the_stored_json_of_eras_stays_as_it_is() {
    let desk = TestStore::new(DESK);
    change(&desk, "Mon 10:00", OPEN);
    desk.reload(&DESK.replace("8h", "6h"));
    insta::assert_snapshot!(stored_json(&desk, &[("records", "eras")]));
}

#[test]
fn the_stored_json_of_waiting_changes_stays_as_it_is() {
    let desk = desk_with_gate(DESK);
    let gate = desk.sandbox.write("shut", "");
    let columns = [("records", "unseen"), ("queued_changes", "dated")];
    let change =
        DatedChange { at: week("Mon 09:00"), values: fields("a.b=1"), actor: Some("desk".into()) };
    let stored = std::thread::scope(|threads| {
        threads.spawn(|| desk.service.set_record("INC-1", &fields(OPEN)).unwrap());
        eventually("the worker", || workers(&desk).pop());
        threads.spawn(|| desk.service.set_record_at("INC-1", &change).unwrap());
        let has_change = |stored: &String| stored.contains("a.b");
        let stored =
            eventually("the change", || Some(stored_json(&desk, &columns)).filter(has_change));
        std::fs::remove_file(gate).unwrap();
        stored
    });
    insta::assert_snapshot!(stored);
}
