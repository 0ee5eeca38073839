//! Changes that queue behind a condition which is slow.

use std::path::PathBuf;

use serde_json::json;
use waitdeck::model::{ClockStatus, DatedChange, Operation};
use waitdeck::service::RecordImportOptions;

use super::imports::{history, import};
use super::{DESK, OPEN, fields, matching, minutes_used, only_clock, sent, week};
use crate::history::slow_scripts::{desk_with_gate, workers};
use crate::support::{TestStore, eventually, request};

/// Keeps new workers from starting until it is dropped, as it also is when a test fails.
struct Gate(PathBuf);

impl Gate {
    fn shut(desk: &TestStore) -> Self {
        Self(desk.sandbox.write("shut", ""))
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        std::fs::remove_file(&self.0).unwrap();
    }
}

fn count(desk: &TestStore, table: &str) -> i64 {
    let sql = format!("SELECT count(*) FROM {table}");
    desk.sandbox.database().query_row(&sql, [], |row| row.get(0)).unwrap()
}

fn await_queue(desk: &TestStore, length: i64) {
    eventually("the change", || (count(desk, "queued_changes") == length).then_some(()));
}

fn dated(time: &str, assignments: &str) -> DatedChange {
    DatedChange { at: week(time), values: fields(assignments), actor: None }
}

#[test]
fn queued_changes_count_at_their_own_times() {
    let desk = &desk_with_gate(&DESK.replace("== 'waiting'", "== 'waiting' && Date.now() > 0"));
    std::thread::scope(|threads| {
        let _gate = Gate::shut(desk);
        threads.spawn(|| desk.service.set_record("INC-1", &fields(OPEN)).unwrap());
        eventually("the worker", || workers(desk).pop());
        desk.clock.set(week("Mon 12:00"));
        threads.spawn(|| desk.service.set_record("INC-1", &fields("state=open note=a")).unwrap());
        await_queue(desk, 1);
        let waiting = dated("Mon 11:00", "state=waiting");
        threads.spawn(move || desk.service.set_record_at("INC-1", &waiting).unwrap());
        await_queue(desk, 2);
        desk.clock.set(week("Mon 16:00"));
        threads.spawn(|| desk.service.set_record("INC-1", &fields("state=resolved")).unwrap());
        await_queue(desk, 3);
        desk.clock.set(week("Fri 12:00"));
    });
    assert_eq!(only_clock(desk).status(week("Fri 12:00")), ClockStatus::Met);
    assert_eq!((minutes_used(desk), sent(desk)), (300, vec![50]));
}

#[test]
fn an_import_that_has_to_queue_still_skips_past_alerts() {
    let desk = &desk_with_gate(DESK);
    desk.clock.set(week("Fri 12:00"));
    std::thread::scope(|threads| {
        let _gate = Gate::shut(desk);
        threads.spawn(|| desk.service.set_record("A", &fields(OPEN)).unwrap());
        eventually("the worker", || workers(desk).pop());
        let quiet = RecordImportOptions { skips_past_alerts: true, ..history() };
        threads.spawn(|| import(desk, quiet, &[("A", "Mon 10:00", OPEN)]).unwrap());
        await_queue(desk, 1);
    });
    desk.service.tick().unwrap();
    assert_eq!((matching(desk, "is:breached").len(), sent(desk)), (1, vec![]));
}

#[test]
fn a_dated_change_may_queue_for_a_record_that_does_not_exist_yet() {
    let desk = &desk_with_gate(DESK);
    desk.clock.set(week("Mon 13:00"));
    let broken = request(json!({ "name": "broken", "script": "throw 'x'", "record": "A" }));
    let timer = desk.sandbox.service(&desk.clock).create(&broken).unwrap().timer.id;
    assert!(desk.service.record("A").is_err());
    std::thread::scope(|threads| {
        let _gate = Gate::shut(desk);
        threads.spawn(move || desk.operate(Operation::Retry, timer));
        eventually("the worker", || workers(desk).pop());
        threads.spawn(|| {
            desk.service.set_record_at("A", &dated("Mon 12:00", "state=resolved")).unwrap()
        });
        await_queue(desk, 1);
        threads.spawn(|| import(desk, history(), &[("A", "Mon 10:00", OPEN)]).unwrap());
        await_queue(desk, 2);
    });
    assert_eq!((minutes_used(desk), only_clock(desk).ended()), (120, Some(week("Mon 12:00"))));
    assert_eq!(count(desk, "records WHERE source = '' AND is_from_history"), 1);
}

#[test]
fn an_import_without_times_sees_the_dated_changes_that_are_queued() {
    let desk = &desk_with_gate(DESK);
    std::thread::scope(|threads| {
        let _gate = Gate::shut(desk);
        threads.spawn(|| desk.service.set_record("A", &fields(OPEN)).unwrap());
        eventually("the worker", || workers(desk).pop());
        desk.clock.set(week("Mon 12:00"));
        let waiting = dated("Mon 11:00", "state=waiting");
        threads.spawn(move || desk.service.set_record_at("A", &waiting).unwrap());
        await_queue(desk, 1);
        threads.spawn(|| import(desk, RecordImportOptions::default(), &[("A", "", OPEN)]).unwrap());
        await_queue(desk, 2);
    });
    assert_eq!(desk.service.record("A").unwrap().fields, fields(OPEN));
}
