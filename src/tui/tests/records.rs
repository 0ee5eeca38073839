//! A record's history, and deleting it.

use serde_json::{Value, json};

use super::Console;
use crate::ErrorKind;
use crate::clock::Duration;
use crate::model::{Filter, HoldScope, Operation, Page};
use crate::text::Language;
use crate::tui::effect::History;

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
    console.shows("16:05:00 ● Version 2  team desk → network").shows("desk (http)");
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
    console.press("xentered twice<enter>y").shows("Deleted record A.").shows("No records yet.");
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

/// An invoice that was disputed for a day, and whose first reminder has gone out since.
fn with_an_invoice() -> Console {
    let mut console = Console::with_examples();
    console.start("dunning", "INV-1", &json!({ "status": "open", "due_date": "2027-03-24" }));
    console.pass(Duration::hours(2));
    set(&console, "INV-1", json!({ "status": "disputed" }));
    console.pass(Duration::days(1));
    set(&console, "INV-1", json!({ "status": "open" }));
    console.service.hold(&HoldScope::All, None).unwrap();
    console.pass(Duration::hours(40));
    console.pass(Duration::hours(3));
    console
}

#[test]
fn the_timeline_has_timers_pauses_changes_and_deliveries_and_what_comes_next() {
    let mut console = with_an_invoice();
    let brief = console.press("R").shows("14 days overdue").screen();
    console.resize(120, 35);
    console.press("H").shows("fires in").shows("paused").shows("→ send-letter");
    let page = console.screen();
    console.model.settings.language = Language::German;
    console.resize(80, 24);
    let german = console.screen();
    console.resize(40, 10);
    insta::assert_snapshot!("timeline", [brief, page, german, console.screen()].join("\n\n"));
}

#[test]
fn a_timer_that_an_operator_paused_and_cancelled_says_who_and_why() {
    let mut console = Console::empty();
    let id = console
        .add(json!({ "name": "Callback", "duration": "3h", "record": "A", "set": { "n": 1 } }));
    for (operation, reason) in [(Operation::Pause, None), (Operation::Cancel, Some("she replied"))]
    {
        console.clock.advance(Duration::minutes(10));
        console.service.operate(operation, &[id], reason).unwrap();
    }
    let screen = console.press("RH").hides("fires in").screen();
    let entries: Vec<_> = screen.lines().filter(|line| line.contains("#1 Callback")).collect();
    let expected = ["16:20:00 – #1 Callback  cancelled · she replied", "paused", "due today 19:00"];
    assert_eq!(entries.len(), expected.len(), "{screen}");
    for (entry, expected) in entries.iter().zip(expected) {
        assert!(entry.contains(expected) && entry.contains("ops1"), "{screen}");
    }
}

#[test]
fn a_record_with_many_timers_is_read_in_part_and_shows_no_older_changes() {
    let mut console = Console::empty();
    set(&console, "A", json!({ "state": "open" }));
    let request =
        |minutes| json!({ "name": "poll", "duration": format!("{minutes}m"), "record": "A" });
    let requests: Vec<_> =
        (1..=600).map(|minutes| serde_json::from_value(request(minutes)).unwrap()).collect();
    console.service.create_all(&requests).unwrap();
    for _ in 0..30 {
        console.clock.advance(Duration::minutes(10));
        console.service.tick().unwrap();
    }
    let history = History::read(&console.service, "A", 20).unwrap();
    let mut ids: Vec<_> = history.timers.iter().map(|(timer, _)| timer.id).collect();
    ids.sort_unstable();
    assert_eq!(ids, (281..=320).collect::<Vec<_>>());
    assert!(history.has_earlier && !history.covers(history.versions[0].at));

    console.press("RH").shows("#301 poll").shows("More follows later").shows("#300 poll");
    console.press("G").hides("state  - → open").press("GG").shows("state  - → open");
}
