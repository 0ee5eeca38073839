//! Editing a timer's own options.

use serde_json::json;
use waitdeck::calendar::Zone;
use waitdeck::model::{EventKind, Operation, RunState, State, TimerEdit, TimerOption};

use super::{migrate, workflow};
use crate::support::{TestStore, at};

fn edit(changes: &[(&str, &str)]) -> TimerEdit {
    let mut edit = TimerEdit::default();
    for (key, value) in changes {
        edit.set(TimerOption::from_key(key).unwrap(), *value).unwrap();
    }
    edit
}

#[test]
fn a_failed_script_is_edited_and_the_timer_keeps_its_id_key_and_history() {
    let desk = TestStore::new("");
    let request = json!({ "script": "answer = eod", "key": "k" });
    let id = desk.add(request.clone());
    let report = desk.try_to(edit(&[("script", "answer = eow")]), id);
    assert!(report.done.is_empty() && report.failed[0].cause.en.contains("eow"), "{report:?}");

    desk.tick_at("2027-03-01T10:30:00Z");
    let mended = edit(&[("script", "answer = 3600")]);
    assert_eq!(desk.foresee(mended.clone(), id).due, Some(at("2027-03-01T11:00:00Z")));
    desk.mend(mended, id);
    assert_eq!((desk.due(id).as_str(), desk.add(request)), ("2027-03-01T11:00:00Z", id));
    assert_eq!(desk.service.inspect(id).unwrap().history[1].to, Some(State::Error));
    assert_eq!(desk.told_of(EventKind::Edited)[1], "ops: script answer = eow → answer = 3600: why");
}

#[test]
fn a_new_option_replaces_those_that_it_excludes_and_an_empty_one_goes() {
    let desk = TestStore::new("schedules.short.hours.mon-fri = ['08:00-12:00']");
    let id = desk.add(json!({ "at": "2027-03-01T12:00:00Z", "percent": 50, "schedule": "short" }));
    desk.mend(edit(&[("duration", "3h")]), id);
    assert_eq!(desk.due(id), "2027-03-02T09:00:00Z");
    desk.mend(edit(&[("schedule", "")]), id);
    assert_eq!(desk.due(id), "2027-03-01T13:00:00Z");
    desk.mend(edit(&[("start", "2027-03-01T11:00:00Z")]), id);
    assert_eq!(desk.due(id), "2027-03-01T14:00:00Z");
}

#[test]
fn a_bad_edit_changes_nothing() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "duration": "1h" }));
    for (key, value, cause) in [
        ("duration", "1h", "has these options already"),
        ("duration", "", "needs one of"),
        ("duration", "soon", "soon"),
        ("percent", "50", "A Wait adjustment needs"),
        ("schedule", "offce", "Unknown schedule"),
        ("action", "mail", "Unknown action"),
        ("from", "run", "Only a timer in a workflow run"),
        ("name", "", "name"),
    ] {
        let refusal = desk.refusal_of(edit(&[(key, value)]), id);
        assert!(refusal.contains(cause), "{key}: {refusal}");
    }
    let in_berlin = desk.service.at_machine_in(Zone::parse("Europe/Berlin").unwrap());
    let report = in_berlin.operate(edit(&[("at", "2027-03-02 09:00")]), &[id], None).unwrap();
    assert!(report.refused[0].error.to_string().contains("--zone"));
    desk.operate(Operation::Fire, id);
    assert!(desk.refusal_of(edit(&[("duration", "2h")]), id).contains("already fired"));
}

#[test]
fn a_paused_timer_stays_paused_and_only_a_new_date_forgets_its_pauses() {
    let desk = TestStore::new("");
    let id = desk.add(json!({ "duration": "1h" }));
    desk.operate(Operation::Pause, id);
    desk.tick_at("2027-03-01T10:30:00Z");
    desk.mend(edit(&[("duration", "2h")]), id);
    assert_eq!(desk.state(id), State::Paused);
    desk.operate(Operation::Resume, id);
    assert_eq!(desk.due(id), "2027-03-01T12:30:00Z");
    desk.mend(edit(&[("at", "2027-03-01T15:00:00Z")]), id);
    assert_eq!(desk.due(id), "2027-03-01T15:00:00Z");
}

#[test]
fn a_new_name_or_action_leaves_the_due_time_alone() {
    let desk = TestStore::new(&workflow("", "{ name = 'a', end = true }"));
    let id = desk.add(json!({ "script": "answer = 600 + Math.random() * 60000" }));
    let due = desk.due(id);
    desk.mend(edit(&[("name", "Call back"), ("action", "MAIL")]), id);
    let timer = desk.service.timer(id).unwrap();
    assert_eq!((timer.name.as_str(), timer.spec.action.as_deref()), ("Call back", Some("mail")));
    assert_eq!(desk.due(id), due);
    let foreseen = desk.foresee(edit(&[("duration", "0s")]), id);
    assert_eq!([foreseen.fired, foreseen.sent], [["Call back"], ["mail"]]);
}

#[test]
fn a_timer_follows_the_field_that_an_edit_gave_it() {
    let desk = TestStore::new("");
    desk.set(json!({ "effort": "2h" }));
    let id = desk.add(json!({ "duration": "1h" }));
    assert_eq!(desk.try_to(edit(&[("field", "effort")]), id).failed.len(), 1);
    desk.mend(edit(&[("record", "R")]), id);
    desk.set(json!({ "effort": "4h" }));
    assert_eq!(desk.due(id), "2027-03-01T14:00:00Z");
}

#[test]
fn the_edit_of_a_steps_timer_moves_its_run_and_outlasts_a_migration_of_other_steps() {
    let config = workflow(
        "",
        "{ name = 'wait', timer = { script = 'eod' } }, { name = 'ask', manual = '?' }",
    );
    let desk = TestStore::new(&config);
    let run = desk.start("w", json!({}));
    assert!(desk.refusal_of(edit(&[("record", "other")]), 1).contains("the run's record"));
    desk.mend(edit(&[("duration", "1h")]), 1);
    desk.reload(&config.replace("'?'", "'Done?'"));
    desk.mend(migrate(&[]), run);
    assert!(desk.matching("is:outdated").is_empty());
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(desk.steps_of(run), ["ask"]);
}

#[test]
fn an_edit_that_sends_its_run_down_the_error_route_has_failed() {
    let steps =
        "{ name = 'a', timer = '1h', on = { error = 'x' } }, { name = 'x', action = 'page' }";
    let desk = TestStore::new(&workflow("", steps));
    desk.start("w", json!({}));
    let foreseen = desk.foresee(edit(&[("field", "nope")]), 1);
    assert_eq!((foreseen.ended, foreseen.sent), (Some(RunState::Finished), vec!["page".into()]));
    let report = desk.try_to(edit(&[("field", "nope")]), 1);
    assert!(report.done.is_empty() && report.failed[0].cause.en.contains("nope"), "{report:?}");
    assert_eq!(foreseen.failure.as_ref(), Some(&report.failed[0].cause));
}

#[test]
fn an_edit_of_the_timing_keeps_what_a_migration_has_given_the_timer() {
    let reading =
        |field| workflow("", &format!("{{ name = 'a', timer = {{ field = '{field}' }} }}"));
    let desk = TestStore::new(&reading("x"));
    desk.start("w", json!({ "x": "2027-03-05T10:00:00Z", "y": "2027-03-03T10:00:00Z" }));
    desk.reload(&reading("y"));
    desk.mend(migrate(&[]), 1);
    desk.mend(edit(&[("name", "other")]), 1);
    assert_eq!(desk.matching("is:outdated"), [1]);
    desk.mend(edit(&[("zone", "Europe/Berlin")]), 1);
    assert_eq!(desk.due(1), "2027-03-03T10:00:00Z");
    assert!(desk.told_of(EventKind::Edited)[1].contains("field x → y"));
}

#[test]
fn a_record_in_another_zone_leaves_the_day_its_one_occurrence() {
    for (time, now, zone, due) in [
        ("11:00", "2027-03-01T18:00:00Z", "America/New_York", "2027-03-02T16:00:00Z"),
        ("16:30", "2027-03-01T10:45:00Z", "Asia/Dhaka", "2027-03-02T10:30:00Z"),
    ] {
        let desk = TestStore::new("");
        desk.set(json!({ "tz": "UTC" }));
        let fields = serde_json::from_value(json!({ "tz": zone })).unwrap();
        desk.service.set_record("Q", &fields).unwrap();
        desk.add(json!({ "every": "day", "time": time, "record": "R", "zone_field": "tz" }));
        desk.tick_at(now);
        let live = desk.matching("is:live")[0];
        desk.mend(edit(&[("record", "Q")]), live);
        desk.service.tick().unwrap();
        assert_eq!(desk.matching("state:finished").len(), 1);
        assert_eq!(desk.due(desk.matching("is:live")[0]), due);
    }
}

#[test]
fn the_preview_of_an_overdue_series_sends_what_the_engine_will() {
    for (missed, count) in [("skip", 0), ("once", 1), ("all", 2)] {
        let desk = TestStore::new(&workflow("", "{ name = 'a', log = 'x' }"));
        let id = desk.add(json!({ "every": "1h", "missed": missed, "action": "page" }));
        desk.clock.set(at("2027-03-01T12:30:00Z"));
        assert_eq!(desk.foresee(edit(&[("times", "100")]), id).sent.len(), count, "{missed}");
        desk.mend(edit(&[("times", "100")]), id);
        desk.service.tick().unwrap();
        assert_eq!(desk.matching("state:finished").len(), count, "{missed}");
    }
}
