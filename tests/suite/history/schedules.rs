//! A timer's schedule, zone or date changes while it waits.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::model::{EventKind, Operation, State};

use super::events;
use crate::support::{TestStore, at};
use crate::workflows::{GUARDS, workflow};

/// In the first week of March, Munich works 07:00-16:00 GMT and Chicago 14:00-23:00.
const TEAMS: &str = "
[schedules.munich]
zone = 'Europe/Berlin'
hours = { mon-fri = ['08:00-17:00'] }
[schedules.chicago]
zone = 'America/Chicago'
hours = { mon-fri = ['08:00-17:00'] }
";

fn teams_at(rfc3339: &str, steps: &[&str]) -> TestStore {
    let desk = TestStore::new(&(TEAMS.to_owned() + &workflow(GUARDS, steps)));
    desk.clock.set(at(rfc3339));
    desk
}

const EIGHT_HOURS: &str = "name = 'limit', timer = { duration = '8h', schedule_field = 'team' }";

#[test]
fn a_new_schedule_spends_only_the_time_that_is_left() {
    let desk = teams_at("2027-03-01T08:00:00Z", &[EIGHT_HOURS]);
    desk.start("w", json!({ "team": "munich" }));
    let plain = desk.add(json!({ "duration": "8h", "schedule_field": "team", "record": "R" }));
    desk.tick_at("2027-03-01T15:00:00Z");
    desk.set(json!({ "team": "chicago" }));
    assert_eq!([desk.due(1), desk.due(plain)], ["2027-03-01T16:00:00Z"; 2]);
    let progress = desk.service.timer(1).unwrap().progress(desk.service.now()).unwrap();
    assert_eq!(
        (progress.counted.as_millis(), progress.left.as_millis()),
        (7 * 3_600_000, 3_600_000)
    );
}

#[test]
fn later_milestones_keep_the_time_used_in_each_schedule() {
    let steps = [50, 75, 100].map(|percent| {
        format!("name = 'at{percent}', timer = {{ field = 'limit', percent = {percent}, schedule_field = 'team', from = 'run' }}")
    });
    let desk = teams_at("2027-03-01T07:00:00Z", &steps.each_ref().map(String::as_str));
    desk.start("w", json!({ "team": "chicago", "limit": "8h" }));
    // One hour is used. Counted again in Munich it would be eight.
    desk.tick_at("2027-03-01T15:00:00Z");
    desk.set(json!({ "team": "munich" }));
    desk.service.tick().unwrap();
    assert_eq!((desk.state(1), desk.due(1).as_str()), (State::Waiting, "2027-03-02T09:00:00Z"));
    desk.tick_at("2027-03-02T10:00:00Z");
    assert_eq!(desk.due(2), "2027-03-02T11:00:00Z");
    desk.set(json!({ "team": "chicago" }));
    desk.tick_at("2027-03-02T15:00:00Z");
    assert_eq!([desk.due(2), desk.due(3)], ["2027-03-02T15:00:00Z", "2027-03-02T17:00:00Z"]);
}

#[test]
fn a_schedule_that_changes_during_a_hold_counts_no_paused_time() {
    let desk = teams_at("2027-03-01T08:00:00Z", &[EIGHT_HOURS]);
    desk.start("w", json!({ "team": "munich" }));
    for (time, changes) in [
        ("10", json!({ "state": "hold" })),
        ("12", json!({ "team": "chicago" })),
        ("16", json!({ "state": "open" })),
    ] {
        desk.tick_at(&format!("2027-03-01T{time}:00:00Z"));
        desk.set(changes);
    }
    assert_eq!(desk.due(1), "2027-03-01T22:00:00Z");
}

#[test]
fn a_mistyped_schedule_loses_none_of_the_time_used() {
    let desk = teams_at("2027-03-01T08:00:00Z", &[EIGHT_HOURS]);
    desk.start("w", json!({ "team": "munich" }));
    desk.tick_at("2027-03-01T15:00:00Z");
    desk.set(json!({ "team": "chicgao" }));
    assert_eq!(desk.state(1), State::Error);
    desk.set(json!({ "team": "chicago" }));
    desk.operate(Operation::Retry, 1);
    assert_eq!(desk.due(1), "2027-03-01T16:00:00Z");
}

#[test]
fn a_schedule_that_changes_while_the_duration_is_missing_keeps_the_time_used() {
    let step = "name = 'limit', timer = { field = 'limit', schedule_field = 'team' }";
    let desk = teams_at("2027-03-01T08:00:00Z", &[step]);
    desk.start("w", json!({ "team": "munich", "limit": "8h" }));
    desk.set(json!({ "limit": null }));
    desk.tick_at("2027-03-01T15:00:00Z");
    desk.set(json!({ "team": "chicago" }));
    desk.set(json!({ "limit": "8h" }));
    desk.operate(Operation::Retry, 1);
    assert_eq!(desk.due(1), "2027-03-01T16:00:00Z");
}

#[test]
fn each_schedule_counts_for_its_stretch_while_a_timer_awaits_its_retry() {
    let desk = teams_at("2027-03-01T08:00:00Z", &[EIGHT_HOURS]);
    desk.start("w", json!({ "team": "munich" }));
    // Munich counts 2 h. Chicago counts 1 h, since the typo's time is spent in it.
    for (time, team) in [("10", "chicgao"), ("12", "chicago"), ("15", "munich")] {
        desk.tick_at(&format!("2027-03-01T{time}:00:00Z"));
        desk.set(json!({ "team": team }));
    }
    desk.operate(Operation::Retry, 1);
    assert_eq!(desk.due(1), "2027-03-02T11:00:00Z");
}

#[test]
fn a_new_zone_spends_only_the_time_that_is_left() {
    let desk = TestStore::new("[schedules.day]\nhours = { mon-fri = ['08:00-17:00'] }");
    let set = json!({ "zone": "GMT" });
    let timer = desk.add(
        json!({ "duration": "6h", "schedule": "day", "zone_field": "zone", "record": "R", "set": set }),
    );
    desk.tick_at("2027-03-01T13:00:00Z");
    desk.set(json!({ "zone": "America/Chicago" }));
    assert_eq!(desk.due(timer), "2027-03-01T17:00:00Z");
}

#[test]
fn a_timer_that_counts_up_to_a_date_is_worked_out_again_in_a_new_schedule() {
    let step = "name = 'half', timer = { field = 'by', percent = 50, schedule_field = 'team' }";
    let desk = teams_at("2027-03-01T10:00:00Z", &[step]);
    desk.start("w", json!({ "team": "munich", "by": "2027-03-02T15:00:00Z" }));
    assert_eq!(desk.due(1), "2027-03-02T08:00:00Z");
    desk.tick_at("2027-03-01T12:00:00Z");
    desk.set(json!({ "team": "chicago" }));
    assert_eq!(desk.due(1), "2027-03-01T19:00:00Z");
}

#[test]
fn a_new_duration_keeps_the_pauses_and_a_new_date_supersedes_them() {
    for (by, due) in
        [("6h", "2027-03-01T18:00:00Z"), ("2027-03-08T12:00:00Z", "2027-03-08T12:00:00Z")]
    {
        let desk = TestStore::new("");
        let timer = desk.add(json!({ "field": "by", "record": "R", "set": { "by": "4h" } }));
        desk.operate(Operation::Pause, timer);
        desk.tick_at("2027-03-01T12:00:00Z");
        desk.operate(Operation::Resume, timer);
        desk.set(json!({ "by": by }));
        assert_eq!(desk.due(timer), due);
        assert_eq!(events(&desk, EventKind::Moved).pop().unwrap().due, Some(at(due)));
    }
}

#[test]
fn a_timer_that_opted_out_or_was_rescheduled_does_not_follow() {
    let desk = TestStore::new("");
    desk.set(json!({ "by": "4h" }));
    let opted_out = desk.add(json!({ "field": "by", "record": "R", "follow": false }));
    let rescheduled = desk.add(json!({ "field": "by", "record": "R" }));
    let date = DateInput::parse("2027-03-01T14:00:00Z").unwrap();
    desk.operate(Operation::Reschedule(date), rescheduled);
    desk.set(json!({ "by": "9h" }));
    assert_eq!([desk.due(opted_out), desk.due(rescheduled)], ["2027-03-01T14:00:00Z"; 2]);
    desk.operate(Operation::Recalculate, rescheduled);
    assert_eq!(desk.due(rescheduled), "2027-03-01T19:00:00Z");
}
