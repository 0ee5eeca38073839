//! A record is a log of versions.

use serde_json::{Value, json};
use waitdeck::ErrorKind;
use waitdeck::clock::Duration;
use waitdeck::model::{EventKind, Fields, Operation};

use super::{events, fields};
use crate::support::TestStore;
use crate::workflows::workflow;

fn history(desk: &TestStore) -> Value {
    json!(desk.service.record_history("R", None, 99).unwrap())
}

fn numbers(desk: &TestStore, before: Option<i64>, limit: usize) -> Vec<i64> {
    let versions = desk.service.record_history("R", before, limit).unwrap();
    versions.iter().map(|it| it.version).collect()
}

#[test]
fn each_change_is_a_version_with_its_time_actor_and_values() {
    let desk = TestStore::new(&workflow("", &["name = 'a', set = { 'owner.team' = 'night' }"]));
    desk.set(json!({ "state": "new", "tags": ["a"] }));
    desk.clock.advance(Duration::hours(1));
    desk.set(json!({ "state": "open", "tags": null }));
    desk.set(json!({ "state": "open" }));
    desk.start("w", json!({}));
    let expected = json!([
        { "version": 1, "at": "2027-03-01T10:00:00Z", "actor": "ops", "changes": [
            { "path": "state", "old": null, "new": "new" },
            { "path": "tags", "old": null, "new": ["a"] }] },
        { "version": 2, "at": "2027-03-01T11:00:00Z", "actor": "ops", "changes": [
            { "path": "state", "old": "new", "new": "open" },
            { "path": "tags", "old": ["a"], "new": null }] },
        { "version": 3, "at": "2027-03-01T11:00:00Z", "actor": "system", "changes": [
            { "path": "owner.team", "old": null, "new": "night" }] },
    ]);
    assert_eq!(history(&desk), expected);
    assert_eq!((numbers(&desk, None, 2), numbers(&desk, Some(2), 2)), (vec![2, 3], vec![1]));
}

#[test]
fn a_record_is_deleted_with_its_history_once_nothing_reads_it() {
    let desk = TestStore::new("");
    let timer = desk.add(json!({ "field": "by", "record": "R", "set": { "by": "1h" } }));
    desk.set(json!({ "by": "2h" }));
    assert_eq!(desk.service.delete_record("R", None).unwrap_err().kind, ErrorKind::Conflict);
    desk.operate(Operation::Cancel, timer);
    desk.service.delete_record("R", Some("asked for")).unwrap();
    assert_eq!(desk.service.record_history("R", None, 9).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(desk.service.delete_record("R", None).unwrap_err().kind, ErrorKind::NotFound);
    let deletion = events(&desk, EventKind::RecordDeleted).pop().unwrap();
    assert!(deletion.reason.unwrap().en.contains("asked for"));
    assert_eq!(desk.service.inspect(timer).unwrap().timer.id, timer);

    desk.set(json!({ "fresh": 1 }));
    assert_eq!((numbers(&desk, None, 9), fields(&desk)), (vec![1], json!({ "fresh": 1 })));
    desk.clock.advance(Duration::days(2));
    assert_eq!(desk.service.prune(Duration::days(1)).unwrap().versions, 0);
}

#[test]
fn pruning_drops_old_versions_and_keeps_the_values() {
    let desk = TestStore::new("");
    for n in 1..=5 {
        desk.set(json!({ "n": n }));
        desk.clock.advance(Duration::days(1));
    }
    assert_eq!(desk.service.prune(Duration::hours(60)).unwrap().versions, 2);
    assert_eq!(numbers(&desk, None, 9), [4, 5]);
    desk.service.prune(Duration::hours(1)).unwrap();
    assert_eq!((history(&desk), fields(&desk)), (json!([]), json!({ "n": 5 })));
    desk.set(json!({ "n": 6 }));
    assert_eq!(numbers(&desk, None, 9), [6]);
    assert_eq!(history(&desk)[0]["changes"], json!([{ "path": "n", "old": 5, "new": 6 }]));
}

#[test]
fn a_position_in_a_list_changes_only_that_item() {
    let desk = TestStore::new("");
    desk.set(json!({ "tags": ["a", "b"], "items": [{ "n": 1, "m": 2 }] }));
    let changes = Fields::from_assignments(["tags.0=z", "tags.2=c", "items.0.n=7"]).unwrap();
    desk.service.set_record("R", &changes).unwrap();
    let expected = json!({ "tags": ["z", "b", "c"], "items": [{ "n": 7, "m": 2 }] });
    assert_eq!(fields(&desk), expected);
    for path in ["tags.9=x", "tags.first=x"] {
        let changes = Fields::from_assignments(["also=1", path]).unwrap();
        assert_eq!(desk.service.set_record("R", &changes).unwrap_err().kind, ErrorKind::Invalid);
    }
    assert_eq!(fields(&desk), expected);
}

#[test]
fn a_number_keeps_every_digit_through_changes_and_scripts() {
    let desk = TestStore::new(&workflow("", &["name = 'a', script = 'current.seen = true'"]));
    let text = r#"{"big":9007199254740993,"price":110.85000000000001}"#;
    desk.set(serde_json::from_str(text).unwrap());
    desk.start("w", json!({}));
    assert_eq!(fields(&desk)["seen"], true);
    desk.set(json!({ "seen": null }));
    assert_eq!(fields(&desk).to_string(), text);
    assert_eq!(history(&desk)[0]["changes"][1]["new"].to_string(), "110.85000000000001");
}
