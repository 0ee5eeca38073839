//! A record's history, and deleting it.

use serde_json::{Value, json};

use super::Console;
use crate::ErrorKind;
use crate::clock::Duration;
use crate::model::{Filter, Page};

fn set(console: &Console, key: &str, changes: Value) {
    let service = console.service.acting_as("desk (http)");
    service.set_record(key, &serde_json::from_value(changes).unwrap()).unwrap();
}

#[test]
fn the_history_follows_the_cursor_and_the_store() {
    let mut console = Console::empty();
    set(&console, "A", json!({ "state": "open" }));
    set(&console, "B", json!({ "team": "desk" }));
    console.press("R").shows("state - → open").press("j").shows("team - → desk").hides("→ open");
    console.clock.advance(Duration::minutes(5));
    set(&console, "B", json!({ "team": "network" }));
    console.refresh();
    console.shows("16:05:00  desk (http)  team desk → network");
}

#[test]
fn the_history_page_shows_long_values_whole_and_reaches_the_first_version() {
    let mut console = Console::empty();
    for count in 0..450 {
        set(&console, "A", json!({ "count": count }));
    }
    set(&console, "A", json!({ "note": format!("{}end of it", "word ".repeat(60)) }));
    console.press("RH").shows("Version 451").shows("desk (http)").shows("end of it");
    console.press("G").shows("count  250 → 251").press("GG").shows("count  - → 0");
    console.hides("earlier changes");
}

#[test]
fn the_history_is_in_reach_from_a_timer_and_closes_when_its_record_goes() {
    let mut console = Console::busy();
    console.press("<enter>H").shows("History of PO-7").shows("vendor  - → acme");
    set(&console, "A", json!({ "state": "open" }));
    console.press("1RH").shows("History of A");
    console.service.delete_record("A", None).unwrap();
    console.refresh();
    console.hides("History of A").shows("There is no record");
}

#[test]
fn deleting_asks_first_and_keeps_the_reason() {
    let mut console = Console::empty();
    set(&console, "A", json!({ "state": "open" }));
    console.press("Rx").shows("Delete record A?").shows("any SLA clocks go with it").press("<esc>");
    assert!(console.service.record("A").is_ok());
    console.press("xentered twice<enter>y").shows("Deleted record A.").shows("Nothing here yet.");
    assert_eq!(console.service.record("A").unwrap_err().kind, ErrorKind::NotFound);
    let event = console.service.events(&Filter::default(), &Page::Last, 1).unwrap().remove(0);
    assert!(event.reason.unwrap().en.contains("entered twice"));
}

#[test]
fn a_record_in_use_is_not_deleted() {
    let mut console = Console::busy();
    console.press("Rxy").shows("\"INC-2207\" is in use (live runs: 1");
    assert!(console.service.record("INC-2207").is_ok());
}
