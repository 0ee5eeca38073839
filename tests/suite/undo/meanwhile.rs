//! What has happened to records, clocks and the config between an act and its undo.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::clock::Duration;
use waitdeck::model::{Operation, Remedy, RunOperation, RunState, State};

use super::{CONFIG, act, refusal, undo};
use crate::slas::{self, DESK, OPEN, messages, only_clock, sent};
use crate::support::{TestStore, at};

const NOON: &str = "2027-03-01T12:00:00Z";
const LATER: &str = "2027-03-03T12:00:00Z";

#[test]
fn a_timer_follows_the_field_that_changed_while_it_was_cancelled_or_rescheduled() {
    let moved = Operation::Reschedule(DateInput::Exact(at("2027-04-01T00:00:00Z")));
    for operation in [Operation::Cancel, moved] {
        let desk = TestStore::new("");
        desk.add(json!({ "field": "due", "record": "R", "set": { "due": NOON } }));
        desk.add(json!({ "field": "due", "record": "R", "follow": false }));
        let slip = act(&desk, operation, &[1, 2]);
        desk.set(json!({ "due": LATER }));
        desk.tick_at("2027-03-01T13:00:00Z");
        assert_eq!(undo(&desk, slip).restored.overdue, [2]);
        assert_eq!([desk.due(1), desk.due(2)], [LATER, NOON]);
    }
}

#[test]
fn a_change_that_is_dated_before_the_act_is_followed_too() {
    let desk = TestStore::new("");
    slas::change(&desk, "Mon 10:00", &format!("due={NOON}"));
    desk.add(json!({ "field": "due", "record": "INC-1" }));
    desk.tick_at("2027-03-01T11:00:00Z");
    let cancel = act(&desk, Operation::Cancel, &[1]);
    slas::backdate(&desk, "Mon 10:30", &format!("due={LATER}"));
    undo(&desk, cancel);
    assert_eq!(desk.due(1), LATER);

    slas::change(&desk, "Mon 11:30", "owner=desk");
    let cancel = act(&desk, Operation::Cancel, &[1]);
    slas::backdate(&desk, "Mon 10:45", &format!("due={NOON}"));
    undo(&desk, cancel);
    assert_eq!(desk.due(1), NOON);
}

#[test]
fn a_field_that_was_emptied_puts_the_timer_into_error() {
    let desk = TestStore::new(CONFIG);
    desk.start("guarded", json!({ "due": NOON }));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.set(json!({ "due": null }));
    undo(&desk, cancel);
    assert_eq!(desk.state(1), State::Error);
}

#[test]
fn a_change_of_schedule_counts_from_its_own_time_for_this_step_and_later_ones() {
    let dues = |has_slip: bool| {
        let desk = TestStore::new(CONFIG);
        desk.start("teams", json!({ "team": "office" }));
        let cancel = has_slip.then(|| act(&desk, RunOperation::Cancel, &[1]));
        desk.tick_at("2027-03-01T11:00:00Z");
        desk.set(json!({ "team": "late" }));
        desk.tick_at(NOON);
        if let Some(cancel) = cancel {
            undo(&desk, cancel);
        }
        desk.tick_at("2027-03-01T19:00:00Z");
        [desk.due(1), desk.due(2)]
    };
    assert_eq!(dues(true), ["2027-03-01T18:00:00Z", "2027-03-01T22:00:00Z"]);
    assert_eq!(dues(true), dues(false));
}

#[test]
fn a_run_whose_record_was_closed_ends_again_before_its_overdue_timer_fires() {
    let desk = TestStore::new(CONFIG);
    desk.start("guarded", json!({ "due": NOON }));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.tick_at("2027-03-01T13:00:00Z");
    desk.set(json!({ "state": "closed" }));
    assert_eq!(desk.service.preview_undo(None).unwrap().restored.checked_again, [1]);
    assert_eq!(undo(&desk, cancel).ended_again, [1]);
    desk.service.tick().unwrap();
    assert_eq!((desk.state(1), messages(&desk).len()), (State::Cancelled, 0));
}

#[test]
fn a_run_is_paused_from_the_change_that_it_missed_and_hears_of_later_ones() {
    let desk = TestStore::new(CONFIG);
    desk.start("guarded", json!({ "due": NOON }));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.tick_at("2027-03-01T10:30:00Z");
    desk.set(json!({ "state": "hold" }));
    desk.tick_at("2027-03-01T11:00:00Z");
    undo(&desk, cancel);
    assert_eq!(desk.state(1), State::Paused);
    desk.set(json!({ "state": "open" }));
    assert_eq!(desk.due(1), "2027-03-01T12:30:00Z");
}

#[test]
fn a_timer_whose_pause_is_undone_keeps_the_time_for_which_its_run_was_on_hold() {
    let desk = TestStore::new(CONFIG);
    desk.start("guarded", json!({ "due": NOON }));
    let pause = act(&desk, Operation::Pause, &[1]);
    desk.tick_at("2027-03-01T10:10:00Z");
    desk.set(json!({ "state": "hold" }));
    desk.tick_at("2027-03-01T10:40:00Z");
    desk.set(json!({ "state": "open" }));
    desk.tick_at("2027-03-01T11:00:00Z");
    undo(&desk, pause);
    assert_eq!(desk.due(1), "2027-03-01T12:30:00Z");
}

#[test]
fn a_condition_that_was_met_while_the_run_was_paused_or_cancelled_moves_it_on() {
    for operation in [RunOperation::Pause, RunOperation::Cancel] {
        let desk = TestStore::new(CONFIG);
        desk.start("guarded", json!({ "due": NOON }));
        desk.tick_at(NOON);
        let slip = act(&desk, operation, &[1]);
        desk.tick_at("2027-03-01T12:10:00Z");
        desk.set(json!({ "reply": "yes" }));
        desk.tick_at("2027-03-01T12:20:00Z");
        undo(&desk, slip);
        assert_eq!(desk.due(2), "2027-03-01T13:10:00Z");
    }
}

#[test]
fn a_record_that_was_deleted_is_a_refusal_also_if_it_was_made_anew() {
    let desk = TestStore::new(CONFIG);
    desk.start("guarded", json!({ "due": NOON }));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.service.delete_record("R", None).unwrap();
    assert_eq!(refusal(&desk, cancel), "Run 1: Its record \"R\" was deleted since.");
    desk.clock.advance(Duration::minutes(1));
    desk.set(json!({ "due": LATER }));
    assert_eq!(refusal(&desk, cancel), "Run 1: Its record \"R\" was deleted since.");
}

#[test]
fn a_run_that_start_when_has_replaced_is_refused_while_the_other_counts() {
    let desk = TestStore::new(CONFIG);
    desk.set(json!({ "state": "requested" }));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.set(json!({ "state": "draft" }));
    desk.set(json!({ "state": "requested" }));
    assert!(refusal(&desk, cancel).starts_with("Run 2 has taken the place of run 1"));
    act(&desk, RunOperation::Cancel, &[2]);
    undo(&desk, cancel);
    assert_eq!(desk.service.run(1).unwrap().state, RunState::Running);
}

#[test]
fn an_action_that_has_left_the_config_is_named_and_listed_as_stuck() {
    let desk = TestStore::new(CONFIG);
    desk.add(json!({ "duration": "1h", "action": "mail" }));
    let cancel = act(&desk, Operation::Cancel, &[1]);
    desk.reload("actions.other.command = ['true']");
    assert_eq!(json!(undo(&desk, cancel).restored.missing_actions), json!(["mail"]));
    assert_eq!(desk.service.stuck(10).unwrap()[0].remedy, Remedy::EditConfig);
    desk.reload(CONFIG);
}

#[test]
fn a_cancelled_alert_comes_back_in_place_of_the_next_and_each_is_sent_once() {
    let desk = TestStore::new(DESK);
    slas::change(&desk, "Mon 10:00", OPEN);
    let before = only_clock(&desk);
    undo(&desk, act(&desk, Operation::Cancel, &[1]));
    assert_eq!((only_clock(&desk), desk.state(2)), (before, State::Cancelled));
    slas::tick(&desk, "Mon 14:00");
    slas::tick(&desk, "Tue 09:00");
    assert_eq!(sent(&desk), [50, 100]);
}

#[test]
fn an_alert_whose_clock_has_moved_on_is_refused() {
    for change in ["state=waiting", "state=resolved", "priority=P1"] {
        let desk = TestStore::new(DESK);
        slas::change(&desk, "Mon 10:00", OPEN);
        let cancel = act(&desk, Operation::Cancel, &[1]);
        let pause = act(&desk, Operation::Pause, &[2]);
        slas::change(&desk, "Mon 11:00", change);
        assert!(refusal(&desk, pause).starts_with("Timer 2"), "{change}");
        assert!(refusal(&desk, cancel).contains("SLA clock that has moved on"), "{change}");
    }
}

#[test]
fn the_result_counts_only_timers_that_fire_and_tells_cancelled_from_finished() {
    let config = "workflows.w = { cancel_when = 'current.closed == 1', steps = [{ name = 'a', timer = '1h' }] }";
    for (closed, fires, cancelled, finished) in [(1, 0, 1, 0), (2, 1, 0, 1)] {
        let desk = TestStore::new(config);
        desk.start("w", json!({ "closed": 0 }));
        let cancel = act(&desk, RunOperation::Cancel, &[1]);
        desk.set(json!({ "closed": closed }));
        desk.tick_at(NOON);
        let undone = undo(&desk, cancel);
        assert_eq!(
            (undone.restored.overdue.len(), undone.ended_again.len(), undone.finished.len()),
            (fires, cancelled, finished)
        );
    }
}

#[test]
fn an_overdue_series_is_announced_as_it_will_fire() {
    for (missed, now, count) in
        [("skip", "15:30", 0), ("skip", "15:00", 1), ("once", "15:30", 1), ("all", "15:30", 5)]
    {
        let desk = TestStore::new("");
        desk.add(json!({ "every": "1h", "missed": missed }));
        let pause = act(&desk, Operation::Pause, &[1]);
        desk.tick_at(&format!("2027-03-01T{now}:00Z"));
        let restored = undo(&desk, pause).restored;
        assert_eq!(restored.overdue.len() as u64 + restored.further_firings, count, "{missed}");
        assert_eq!(restored.skipping.is_empty(), count > 0);
        desk.service.tick().unwrap();
        assert_eq!(desk.matching("state:finished").len() as u64, count, "{missed}");
    }
}

#[test]
fn a_run_of_a_series_comes_back_only_until_the_series_starts_the_next() {
    let desk = TestStore::new(CONFIG);
    desk.add(json!({ "every": "1h", "workflow": "chain" }));
    desk.tick_at("2027-03-01T11:00:00Z");
    undo(&desk, act(&desk, RunOperation::Cancel, &[1]));
    let cancel = act(&desk, RunOperation::Cancel, &[1]);
    desk.tick_at(NOON);
    assert!(refusal(&desk, cancel).contains("Series 1 has started run 2 since"));
}

#[test]
fn a_timer_that_has_changed_is_refused_with_its_run_its_record_and_a_remedy() {
    let desk = TestStore::new(CONFIG);
    desk.start("guarded", json!({ "due": NOON }));
    let pause = act(&desk, RunOperation::Pause, &[1]);
    desk.set(json!({ "due": LATER }));
    let cause = refusal(&desk, pause);
    assert!(cause.contains("run 1 on the record \"R\""), "{cause}");
    assert!(cause.contains("`waitdeck workflow resume 1`"), "{cause}");
}
