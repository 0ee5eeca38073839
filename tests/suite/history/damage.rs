//! A row that cannot be read harms only itself.

use serde_json::json;
use waitdeck::model::{Operation, RunOperation, State, Verdict};

use super::{fields, start};
use crate::support::TestStore;
use crate::workflows::{TWO_TIMERS, deliveries, position, workflow};

#[test]
fn a_field_with_a_name_that_the_json_library_reserves_stops_no_timer() {
    let desk = TestStore::new(&workflow("", TWO_TIMERS));
    let set = json!({ "b.$serde_json::private::RawValue": "x" });
    let odd = desk.add(json!({ "duration": "1h", "action": "note", "record": "R", "set": set }));
    let other = desk.add(json!({ "duration": "2h", "action": "note" }));
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!([desk.state(odd), desk.state(other)], [State::Finished; 2]);
    assert_eq!(fields(&desk), json!({ "b": { "$serde_json::private::RawValue": "x" } }));
    assert_eq!((deliveries(&desk), desk.service.deliver().unwrap()), (2, 2));
}

#[test]
fn an_unreadable_row_fails_alone_and_is_named() {
    for (damage, name) in [
        ("UPDATE records SET fields = '{' WHERE key = 'R'", "\"R\""),
        ("UPDATE runs SET progress = '{' WHERE id = 1", "un 1"),
        ("UPDATE timers SET details = '{' WHERE id = 1", "imer 1"),
    ] {
        let desk =
            TestStore::new(&workflow("", &[TWO_TIMERS[0], "name = 'page', action = 'note'"]));
        let damaged = desk.start("w", json!({}));
        let healthy = start(&desk, json!({ "workflow": "w" }));
        let plain = desk.add(json!({ "duration": "2h" }));
        let store = rusqlite::Connection::open(desk.sandbox.path("store.db")).unwrap();
        assert_eq!(store.execute(damage, []).unwrap(), 1);
        let findings = desk.service.doctor().unwrap();
        assert!(findings.iter().any(|it| it.verdict == Verdict::Failed), "{damage}");

        desk.tick_at("2027-03-01T12:00:00Z");
        assert_eq!((position(&desk, healthy).as_str(), deliveries(&desk)), ("finished", 1));
        assert_eq!([desk.state(1), desk.state(plain)], [State::Error, State::Finished]);
        let cause = desk.service.timer(1).unwrap().details.fault.unwrap().message.en;
        assert!(cause.contains(name), "{cause}");

        let report = desk.service.operate_runs(RunOperation::Cancel, &[damaged], None).unwrap();
        assert_eq!((report.refused, desk.state(1)), (vec![], State::Cancelled));
        desk.service.delete_record("R", None).unwrap();
    }
}

#[test]
fn an_unreadable_record_can_be_set_anew_for_its_timers() {
    let desk = TestStore::new("");
    let timer = desk.add(json!({ "field": "by", "record": "R", "set": { "by": "1h" } }));
    let store = rusqlite::Connection::open(desk.sandbox.path("store.db")).unwrap();
    store.execute("UPDATE records SET fields = '{'", []).unwrap();
    assert!(desk.service.delete_record("R", None).unwrap_err().to_string().contains("in use"));
    assert!(desk.service.record("R").unwrap_err().to_string().contains("--repair"));
    desk.service.repair().unwrap();
    assert_eq!(desk.service.record("R").unwrap().fields.text("unreadable").unwrap(), "{");
    desk.set(json!({ "by": "3h" }));
    assert_eq!(desk.due(timer), "2027-03-01T13:00:00Z");
    desk.operate(Operation::Fire, timer);
}
