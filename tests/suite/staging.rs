//! Imports through the library, large enough to be staged.

use serde_json::{Value, json};
use waitdeck::ErrorKind;
use waitdeck::clock::Duration;
use waitdeck::model::{EventKind, Filter, Operation, Page, State};
use waitdeck::service::{Import, ImportOptions, Imported};

use crate::support::{TestStore, request};

const MANY: u64 = 9000;

fn begin(
    desk: &TestStore,
    options: ImportOptions,
    rows: impl IntoIterator<Item = Value>,
) -> Import {
    let mut import = desk.service.import(options).unwrap();
    rows.into_iter().for_each(|row| import.push(&request(row)).unwrap());
    import
}

fn many_requests() -> impl Iterator<Item = Value> {
    (1..=MANY).map(
        |n| json!({ "name": "row", "field": "wait", "key": n, "set": { "wait": format!("{n}m") } }),
    )
}

#[test]
fn nothing_shows_before_the_commit_and_timers_fire_meanwhile() {
    let desk = TestStore::new("");
    let waiting = desk.add(json!({ "duration": "30s" }));
    let import = begin(&desk, ImportOptions::default(), many_requests());
    desk.clock.advance(Duration::seconds(30));
    desk.sandbox.service(&desk.clock).tick().unwrap();
    assert_eq!((desk.matching(""), desk.state(waiting)), (vec![waiting], State::Finished));

    assert_eq!(import.commit(drop).unwrap(), Imported { created: MANY, ..Imported::default() });
    assert_eq!(desk.due(desk.matching("key:60")[0]), "2027-03-01T11:00:00Z");
    let again = begin(&desk, ImportOptions::default(), many_requests()).commit(drop).unwrap();
    assert_eq!(again, Imported { unchanged: MANY, ..Imported::default() });
}

#[test]
fn a_bad_last_row_stores_nothing() {
    let desk = TestStore::new("");
    let mut import = begin(&desk, ImportOptions::default(), many_requests());
    let error =
        import.push(&request(json!({ "name": "row", "duration": "1h", "key": 1 }))).unwrap_err();
    assert_eq!((error.kind, import.commit(drop).is_err()), (ErrorKind::Conflict, true));
    assert_eq!(desk.sandbox.service(&desk.clock).summary().unwrap().timers.total(), 0);
    assert_eq!(desk.service.records("", None, 1).unwrap(), []);
}

#[test]
fn an_update_moves_live_timers_from_their_first_start_and_leaves_ended_ones() {
    let desk = TestStore::new("");
    let rows = |duration| {
        ["live", "ended"].map(|key| json!({ "name": key, "duration": duration, "key": key }))
    };
    begin(&desk, ImportOptions::default(), rows("1h")).commit(drop).unwrap();
    desk.operate(Operation::Cancel, 2);
    desk.clock.advance(Duration::minutes(10));
    let conflict = desk
        .service
        .import(ImportOptions::default())
        .unwrap()
        .push(&request(rows("2h")[0].clone()));
    assert_eq!(conflict.unwrap_err().kind, ErrorKind::Conflict);

    for (dry_run, due) in [(true, "2027-03-01T11:00:00Z"), (false, "2027-03-01T12:00:00Z")] {
        let imported =
            begin(&desk, ImportOptions { update: true, dry_run }, rows("2h")).commit(drop).unwrap();
        assert_eq!(imported, Imported { updated: 1, ended: 1, ..Imported::default() });
        assert_eq!(desk.due(1), due);
    }
}

#[test]
fn rows_on_one_record_all_see_its_last_value() {
    let desk = TestStore::new("");
    let reader = json!({ "name": "reads", "field": "wait", "record": "R" });
    let writer =
        |wait| json!({ "name": "writes", "field": "wait", "record": "R", "set": { "wait": wait } });
    let imported = begin(&desk, ImportOptions::default(), [reader, writer("1h"), writer("2h")])
        .commit(drop)
        .unwrap();
    assert_eq!(imported.failed, 0);
    assert_eq!([1, 2, 3].map(|id| desk.due(id)), ["2027-03-01T12:00:00Z"; 3]);
}

#[test]
fn a_row_that_does_not_follow_keeps_its_own_value() {
    let desk = TestStore::new("");
    let row = |wait| json!({ "name": "a", "field": "wait", "follow": false, "record": "R", "set": { "wait": wait } });
    begin(&desk, ImportOptions::default(), [row("1h"), row("2h")]).commit(drop).unwrap();
    assert_eq!([1, 2].map(|id| desk.due(id)), ["2027-03-01T11:00:00Z", "2027-03-01T12:00:00Z"]);
}

#[test]
fn rows_that_change_one_record_add_few_events() {
    let desk = TestStore::new("");
    for round in 0..2 {
        let rows = (0..500).map(
            |n| json!({ "name": "a", "duration": "1h", "record": "R", "set": { "ticket": n + round } }),
        );
        begin(&desk, ImportOptions::default(), rows).commit(drop).unwrap();
    }
    // Two events for each timer, and one for the record's second version.
    let events = desk.service.events(&Filter::default(), &Page::First, 5000).unwrap();
    let changes = events.iter().filter(|event| event.kind == EventKind::RecordChanged);
    assert_eq!((events.len(), changes.count()), (2001, 1));
}

#[test]
fn an_update_that_drops_the_old_field_keeps_the_pause() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "field": "due", "key": "k", "set": { "due": "1h" } }));
    desk.operate(Operation::Pause, id);
    let row = json!({ "name": "timer", "duration": "5h", "key": "k", "set": { "due": null } });
    begin(&desk, ImportOptions { update: true, dry_run: false }, [row]).commit(drop).unwrap();
    assert_eq!((desk.state(id), desk.due(id).as_str()), (State::Paused, "2027-03-01T15:00:00Z"));
    assert!(
        desk.service
            .inspect(id)
            .unwrap()
            .history
            .iter()
            .all(|event| event.to != Some(State::Error))
    );
}

#[test]
fn an_update_writes_the_record_of_a_timer_that_has_fired() {
    let desk = TestStore::new("");
    let row = |owner| json!({ "name": "a", "duration": "1h", "key": "k", "record": "R", "set": { "owner": owner } });
    let update = ImportOptions { update: true, dry_run: false };
    begin(&desk, update, [row("first")]).commit(drop).unwrap();
    desk.tick_at("2027-03-01T11:00:00Z");

    let imported = begin(&desk, update, [row("second")]).commit(drop).unwrap();
    assert_eq!(imported, Imported { ended: 1, ..Imported::default() });
    assert_eq!(json!(desk.service.record("R").unwrap())["fields"], json!({ "owner": "second" }));
    assert_eq!((desk.matching(""), desk.state(1)), (vec![1], State::Finished));
    let again = begin(&desk, update, [row("second")]).commit(drop).unwrap();
    assert_eq!(again, Imported { unchanged: 1, ..Imported::default() });
}

#[test]
fn a_key_stays_taken_after_its_timer_or_run_was_pruned() {
    let desk = TestStore::new("[workflows.w]\nsteps = [{ name = 'only', log = 'done' }]");
    let row = |duration| json!({ "name": "a", "duration": duration, "key": "k" });
    let run = serde_json::from_value(json!({ "workflow": "w", "key": "k" })).unwrap();
    begin(&desk, ImportOptions::default(), [row("1h")]).commit(drop).unwrap();
    desk.service.start_run(&run).unwrap();
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.clock.advance(Duration::days(2));
    let pruned = desk.service.prune(Duration::days(1)).unwrap();
    assert_eq!((pruned.timers, pruned.runs), (1, 1));

    let same = begin(&desk, ImportOptions::default(), [row("1h")]).commit(drop).unwrap();
    assert_eq!(same, Imported { unchanged: 1, ..Imported::default() });
    let update = ImportOptions { update: true, dry_run: false };
    let changed = begin(&desk, update, [row("2h")]).commit(drop).unwrap();
    assert_eq!(changed, Imported { ended: 1, ..Imported::default() });
    assert_eq!(desk.service.create(&request(row("2h"))).unwrap_err().kind, ErrorKind::Conflict);
    assert_eq!(desk.service.start_run(&run).unwrap_err().kind, ErrorKind::Conflict);
    assert_eq!(desk.service.summary().unwrap().timers.total(), 0);
    assert_eq!(desk.service.count_runs(&Filter::default()), Ok(0));
}
