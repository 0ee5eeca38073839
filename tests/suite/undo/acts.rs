//! The log of acts, and undoing those on plain timers.

use serde_json::json;
use waitdeck::ErrorKind;
use waitdeck::calendar::DateInput;
use waitdeck::clock::Duration;
use waitdeck::model::{Operation, Page, State};

use super::{CONFIG, act, events, refusal, undo};
use crate::support::{TestStore, at, request};

fn hours(desk: &TestStore, hours: &[u32]) -> Vec<i64> {
    hours.iter().map(|hours| desk.add(json!({ "duration": format!("{hours}h") }))).collect()
}

fn moved_to(date: &str) -> Operation {
    Operation::Reschedule(DateInput::Exact(at(date)))
}

#[test]
fn a_cancel_is_logged_and_undone_as_new_events_on_the_same_ids() {
    let desk = TestStore::new("");
    let ids = hours(&desk, &[1, 2]);
    let report = desk.service.operate(Operation::Cancel, &[1, 2, 9], Some("tidy")).unwrap();
    assert_eq!(
        json!(desk.service.act(report.operation.unwrap()).unwrap()),
        json!({
            "id": 1, "at": desk.clock.now(), "actor": "ops", "reason": "tidy", "verb": "cancel",
            "target": "timer", "count": 2, "reversible": true,
            "undone": 0, "undone_at": null, "undone_by": null,
        })
    );
    desk.clock.advance(Duration::minutes(10));
    assert_eq!(desk.service.preview_undo(None).unwrap().restored.done, ids);
    assert_eq!(desk.state(1), State::Cancelled);

    desk.service.acting_as("lead").undo(Some(1), Some("a slip")).unwrap();
    assert_eq!((desk.state(1), desk.due(1)), (State::Waiting, "2027-03-01T11:00:00Z".into()));
    let last = events(&desk).pop().unwrap();
    assert_eq!((last.from, last.to), (Some(State::Cancelled), Some(State::Waiting)));
    assert_eq!((&*last.actor, &*last.reason.unwrap().en), ("lead", "operation 1 undone: a slip"));
    let timers = desk.service.summary().unwrap().timers;
    assert_eq!((timers.waiting, timers.cancelled), (2, 0));
    let logged = desk.service.act(1).unwrap();
    assert_eq!((logged.undone, logged.undone_by.as_deref()), (2, Some("lead")));
    assert!(desk.service.undo(Some(1), None).unwrap_err().to_string().contains("undone already"));
}

#[test]
fn an_act_that_changes_nothing_gets_no_id() {
    let desk = TestStore::new("");
    hours(&desk, &[1]);
    for operation in [Operation::Resume, Operation::Recalculate] {
        assert_eq!(desk.service.operate(operation, &[1], None).unwrap().operation, None);
    }
    assert_eq!(desk.service.acts(&Page::First, 10).unwrap(), []);
    assert_eq!(desk.service.undo(None, None).unwrap_err().kind, ErrorKind::NotFound);
}

#[test]
fn the_last_act_is_the_callers_own_and_never_an_older_one() {
    let desk = TestStore::new(CONFIG);
    hours(&desk, &[1, 2, 3]);
    let cancel = |actor, id| desk.service.acting_as(actor).operate(Operation::Cancel, &[id], None);
    cancel("ops (cli)", 1).unwrap();
    cancel("ops (console)", 2).unwrap();
    cancel("ops (api)", 3).unwrap();
    let person = desk.service.acting_as("ops (cli)");
    assert_eq!(person.undo(None, None).unwrap().restored.done, [2]);
    assert!(person.undo(None, None).unwrap_err().to_string().contains("undone already"));

    person.operate(Operation::Fire, &[2], None).unwrap();
    let refused = person.undo(None, None).unwrap_err().to_string();
    assert!(refused.starts_with("Your last operation, 4 (1 timer fired), cannot be undone."));
    assert_eq!(desk.state(1), State::Cancelled);

    let run = desk.start("fork", json!({}));
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(person.choose_with_id(run, None, "done", None).unwrap().1, 5);
    assert!(person.preview_undo(None).unwrap_err().to_string().contains("1 run decided"));
}

#[test]
fn undoing_a_pause_gives_the_old_due_time_and_undoing_a_resume_the_pause() {
    let desk = TestStore::new("");
    hours(&desk, &[1]);
    let pause = act(&desk, Operation::Pause, &[1]);
    desk.clock.advance(Duration::minutes(20));
    let resume = act(&desk, Operation::Resume, &[1]);
    assert_eq!(refusal(&desk, pause), "Timer 1 has changed since.");
    undo(&desk, resume);
    assert_eq!(
        desk.service.timer(1).unwrap().details.pauses.since(),
        Some(at("2027-03-01T10:00:00Z"))
    );
    undo(&desk, pause);
    assert_eq!((desk.state(1), desk.due(1)), (State::Waiting, "2027-03-01T11:00:00Z".into()));
    assert!(desk.service.timer(1).unwrap().details.pauses.is_empty());
}

#[test]
fn refused_rows_can_be_tried_again_and_the_others_are_undone_once() {
    let desk = TestStore::new("");
    let ids = hours(&desk, &[1, 2]);
    let moved = act(&desk, moved_to("2027-03-02T10:00:00Z"), &ids);
    let cancel = act(&desk, Operation::Cancel, &[2]);
    let first = desk.service.undo(Some(moved), None).unwrap();
    assert_eq!(first.restored.done, [1]);
    assert_eq!(first.refused[0].error.to_string(), "Timer 2 was cancelled since.");
    undo(&desk, cancel);
    assert_eq!(undo(&desk, moved).restored.done, [2]);
    assert_eq!(desk.due(2), "2027-03-01T12:00:00Z");
}

#[test]
fn a_reschedule_into_the_past_is_undone_until_the_timer_has_fired() {
    let desk = TestStore::new(CONFIG);
    desk.add(json!({ "duration": "1h", "action": "mail", "record": "R" }));
    undo(&desk, act(&desk, moved_to("2027-02-01T10:00:00Z"), &[1]));
    desk.service.tick().unwrap();
    assert_eq!(desk.state(1), State::Waiting);

    let moved = act(&desk, moved_to("2027-02-01T10:00:00Z"), &[1]);
    desk.service.tick().unwrap();
    desk.service.deliver().unwrap();
    assert_eq!(refusal(&desk, moved), "Timer 1 has fired since.");
    assert_eq!(
        json!(desk.service.preview_undo(None).unwrap().deliveries),
        json!([{ "id": 1, "action": "mail", "state": "delivered" }])
    );
}

#[test]
fn timers_that_became_due_meanwhile_fire_once_and_in_due_order() {
    let desk = TestStore::new("");
    let ids = hours(&desk, &[3, 1, 9, 2]);
    let cancel = act(&desk, Operation::Cancel, &ids);
    desk.tick_at("2027-03-01T14:00:00Z");
    assert_eq!(desk.service.preview_undo(None).unwrap().restored.overdue, [2, 4, 1]);
    undo(&desk, cancel);
    desk.tick_at("2027-03-01T14:00:00Z");
    let fired = events(&desk).into_iter().filter_map(|event| Some((event.timer?, event.late?)));
    let expected = [(2, 3), (4, 2), (1, 1)].map(|(id, late)| (id, Duration::hours(late)));
    assert_eq!(fired.collect::<Vec<_>>(), expected);
}

#[test]
fn a_timer_in_error_comes_back_in_error() {
    let desk = TestStore::new("");
    desk.add(json!({ "field": "due", "record": "R", "set": { "other": 1 } }));
    for operation in [Operation::Cancel, moved_to("2027-03-02T10:00:00Z")] {
        undo(&desk, act(&desk, operation, &[1]));
        let timer = desk.service.timer(1).unwrap();
        assert!(timer.state == State::Error && timer.details.fault.is_some());
    }
}

#[test]
fn a_bulk_act_has_one_id_however_many_commits_it_takes() {
    let desk = TestStore::new("");
    let requests = vec![request(json!({ "name": "one of many", "duration": "1h" })); 4100];
    desk.service.create_all(&requests).unwrap();
    let ids: Vec<_> = (1..=4100).collect();
    let cancel = act(&desk, Operation::Cancel, &ids);
    let acts = desk.service.acts(&Page::First, 10).unwrap();
    assert_eq!(acts.iter().map(|act| act.count).collect::<Vec<_>>(), [4100]);
    assert_eq!(undo(&desk, cancel).restored.done, ids);
    assert_eq!(desk.service.summary().unwrap().timers.waiting, 4100);
}

#[test]
fn acts_are_pruned_with_the_history_and_their_ids_stay_taken() {
    let desk = TestStore::new("");
    hours(&desk, &[900, 900, 900]);
    let rows = || {
        let count = |row: &rusqlite::Row| row.get::<_, i64>(0);
        desk.sandbox.database().query_row("SELECT count(*) FROM act_rows", [], count).unwrap()
    };
    let old = act(&desk, Operation::Cancel, &[1]);
    desk.clock.advance(Duration::hours(48));
    let young = act(&desk, Operation::Pause, &[2]);
    desk.service.prune(Duration::hours(24)).unwrap();
    assert_eq!(desk.service.undo(Some(old), None).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(rows(), 1);
    desk.clock.advance(Duration::hours(48));
    desk.service.prune(Duration::hours(24)).unwrap();
    assert_eq!(rows(), 0);
    assert_eq!(act(&desk, Operation::Pause, &[3]), young + 1);
}

#[test]
fn read_only_access_previews_and_cannot_undo() {
    let desk = TestStore::new("");
    act(&desk, Operation::Cancel, &hours(&desk, &[1]));
    let reader = desk.service.read_only();
    assert_eq!(reader.preview_undo(None).unwrap().restored.done, [1]);
    assert_eq!(reader.undo(None, None).unwrap_err().kind, ErrorKind::ReadOnly);
}

#[test]
fn a_damaged_row_of_an_act_is_refused_alone() {
    let desk = TestStore::new("");
    act(&desk, Operation::Cancel, &hours(&desk, &[1, 2]));
    let sql = "UPDATE act_rows SET earlier = x'ff' WHERE target = 1";
    desk.sandbox.database().execute(sql, []).unwrap();
    let undo = desk.service.undo(None, None).unwrap();
    assert_eq!((undo.restored.done, undo.refused[0].error.kind), (vec![2], ErrorKind::Damaged));
}
