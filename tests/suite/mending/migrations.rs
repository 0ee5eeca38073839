//! Moving runs to today's definition.

use serde_json::json;
use waitdeck::calendar::DateInput;
use waitdeck::model::{EventKind, Operation, RunOperation, RunState, State};

use super::{migrate, workflow};
use crate::support::{TestStore, at};

const TYPO: &str =
    "{ name = 'route', script = 'current.team = tema' }, { name = 'ask', manual = '?' }";
const MENDED: &str = "{ name = 'route', script = 'current.team = 1' },
    { name = 'tell', action = 'mail' }, { name = 'ask', manual = '?' }";

fn timer(options: &str) -> String {
    workflow(
        "",
        &format!("{{ name = 'wait', timer = {options} }}, {{ name = 'ask', manual = '?' }}"),
    )
}

#[test]
fn a_retry_reports_the_typo_again_and_a_migration_mends_it() {
    let desk = TestStore::new(&workflow("", TYPO));
    let runs = [desk.start("w", json!({})), desk.start("w", json!({}))];
    assert!(desk.refusal_of(migrate(&[]), 1).contains("today's definition already"));
    desk.reload(&workflow("", MENDED));
    assert_eq!(desk.outdated_runs(), runs);

    let report = desk.service.operate(RunOperation::Retry, &runs, None).unwrap();
    assert_eq!((report.done.len(), report.failed.len()), (0, 2));
    assert!(report.failed[1].cause.en.contains("tema"), "{report:?}");

    let groups = desk.service.dry_run(migrate(&[]), &runs).unwrap();
    assert_eq!((groups.len(), &groups[0].ids[..]), (1, &runs[..]));
    let effects = groups[0].outcome.clone().unwrap();
    assert_eq!(
        [effects.from, effects.retried, effects.sent, effects.to],
        [["route"], ["route"], ["mail"], ["ask"]]
    );
    assert_eq!(desk.service.inspect_run(1).unwrap().deliveries, []);

    desk.mend(migrate(&[]), 1);
    assert_eq!(desk.steps_of(1), ["ask"]);
    assert_eq!(desk.service.inspect_run(1).unwrap().deliveries.len(), 1);
    assert_eq!(desk.told_of(EventKind::RunMigrated), ["ops: why"]);
    assert_eq!(desk.outdated_runs(), [2]);
}

#[test]
fn a_migration_that_fails_again_says_so_and_so_does_its_preview() {
    let desk = TestStore::new(&workflow("", TYPO));
    let run = desk.start("w", json!({}));
    desk.reload(&workflow("", &TYPO.replace("tema", "taem")));
    let foreseen = desk.foresee(migrate(&[]), run).failure.unwrap();
    let report = desk.try_to(migrate(&[]), run);
    assert!(report.done.is_empty() && foreseen.en.contains("taem"), "{report:?}");
    assert_eq!(report.failed[0].cause, foreseen);
}

#[test]
fn a_live_step_needs_a_match_of_its_kind() {
    let desk = TestStore::new(&timer("'2h'"));
    let run = desk.start("w", json!({}));
    desk.reload(&workflow("", "{ name = 'wait', manual = '?' }, { name = 'rest', timer = '2h' }"));
    assert!(desk.refusal_of(migrate(&[]), run).contains("of another kind: manual"));
    assert!(desk.refusal_of(migrate(&["wiat=rest"]), run).contains("Did you mean \"wait\""));
    assert!(desk.refusal_of(migrate(&["wait=rets"]), run).contains("Did you mean \"rest\""));
    desk.reload("");
    assert!(desk.refusal_of(migrate(&[]), run).contains("no longer has the workflow"));
    desk.reload(&workflow("", "{ name = 'ask', manual = '?' }, { name = 'rest', timer = '2h' }"));
    assert!(desk.refusal_of(migrate(&[]), run).contains("does not have"));

    desk.mend(migrate(&["wait=rest"]), run);
    assert_eq!(desk.service.timer(1).unwrap().name, "rest R");
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!(desk.service.run(run).unwrap().state, RunState::Finished);
}

#[test]
fn a_waiting_timer_keeps_its_time_until_it_is_recalculated() {
    for (options, due) in [
        ("'5h'", "15:00"),
        ("{ field = 'due', before = '1h' }", "17:00"),
        ("{ script = 'answer = 3 * 3600' }", "13:00"),
    ] {
        let desk = TestStore::new(&timer("'2h'"));
        let run = desk.start("w", json!({ "due": "2027-03-01T18:00:00Z" }));
        desk.reload(&timer(options));
        assert!(desk.matching("is:outdated").is_empty());
        assert_eq!(desk.foresee(migrate(&[]), run).outdated, ["wait"]);
        desk.mend(migrate(&[]), run);
        assert_eq!(
            (desk.due(1).as_str(), desk.matching("is:outdated")),
            ("2027-03-01T12:00:00Z", vec![1])
        );
        let due = format!("2027-03-01T{due}:00Z");
        assert_eq!(desk.service.inspect(1).unwrap().drift.unwrap().new.to_string(), due);

        desk.operate(Operation::Recalculate, 1);
        assert_eq!((desk.due(1), desk.matching("is:outdated")), (due, vec![]));
    }
}

#[test]
fn a_new_script_that_fails_leaves_a_waiting_timer_as_it_is() {
    let desk = TestStore::new(&timer("'2h'"));
    let run = desk.start("w", json!({}));
    desk.reload(&timer("{ script = 'answer = eod' }"));
    desk.mend(migrate(&[]), run);
    assert!(desk.matching("is:outdated").is_empty());
    assert!(desk.refusal_of(Operation::Recalculate, 1).contains("eod is not defined"));
    desk.reload(&timer("'2h'"));
    desk.mend(migrate(&[]), run);
    desk.operate(Operation::Recalculate, 1);
    assert_eq!(desk.due(1), "2027-03-01T12:00:00Z");
}

#[test]
fn a_timer_that_would_not_move_takes_its_new_field_and_action_at_once() {
    let desk = TestStore::new(&timer("'2h'"));
    let run = desk.start("w", json!({ "effort": "2h" }));
    desk.reload(&timer("{ field = 'effort', action = 'page' }"));
    desk.mend(migrate(&[]), run);
    desk.set(json!({ "effort": "3h" }));
    assert_eq!(desk.due(1), "2027-03-01T13:00:00Z");
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(desk.service.inspect(1).unwrap().deliveries[0].action, "page");
}

#[test]
fn a_timer_in_error_takes_its_new_script_and_is_tried_again() {
    let desk = TestStore::new(&timer("{ script = 'answer = eod' }"));
    let run = desk.start("w", json!({}));
    assert!(desk.try_to(Operation::Retry, 1).failed[0].cause.en.contains("eod"));
    assert!(desk.try_to(RunOperation::Retry, run).failed[0].cause.en.contains("eod"));
    desk.reload(&timer("{ script = 'answer = 600' }"));
    desk.tick_at("2027-03-01T11:00:00Z");
    let foreseen = desk.foresee(migrate(&[]), run);
    assert_eq!([foreseen.retried, foreseen.fired, foreseen.to], [["wait"], ["wait"], ["ask"]]);
    desk.mend(migrate(&[]), run);
    assert_eq!((desk.state(1), desk.due(1).as_str()), (State::Finished, "2027-03-01T10:10:00Z"));
}

#[test]
fn a_timer_that_now_counts_from_its_run_has_that_runs_pauses() {
    let steps = |from: &str| {
        let second = format!("{{ name = 'b', timer = {{ duration = '5h', from = '{from}' }} }}");
        workflow("", &format!("{{ name = 'a', timer = '1h' }}, {second}"))
    };
    let desk = TestStore::new(&steps("step"));
    let run = desk.start("w", json!({}));
    desk.mend(RunOperation::Pause, run);
    desk.tick_at("2027-03-01T10:30:00Z");
    desk.mend(RunOperation::Resume, run);
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!(desk.due(2), "2027-03-01T16:30:00Z");
    desk.reload(&steps("run"));
    desk.mend(migrate(&[]), run);
    desk.operate(Operation::Recalculate, 2);
    assert_eq!(desk.due(2), "2027-03-01T15:30:00Z");
}

#[test]
fn a_condition_gains_and_loses_its_timeout() {
    let plain = workflow("", "{ name = 'reply', wait_for = 'current.ok == 1' }");
    let limited = plain.replace("== 1'", "== 1', timeout = '2h', on = { timeout = [] }");
    let desk = TestStore::new(&plain);
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.reload(&limited);
    desk.mend(migrate(&[]), run);
    assert_eq!(desk.due(1), "2027-03-01T12:00:00Z");
    desk.reload(&plain.replace("current.ok", "current.fine"));
    assert_eq!(desk.foresee(migrate(&[]), run).cancelled, ["reply"]);
    desk.mend(migrate(&[]), run);
    assert_eq!(desk.state(1), State::Cancelled);
    desk.set(json!({ "fine": 1 }));
    assert_eq!(desk.service.run(run).unwrap().state, RunState::Finished);
}

#[test]
fn the_new_conditions_hold_at_once_and_an_operators_pause_stays() {
    let with = |settings| workflow(settings, "{ name = 'wait', timer = '2h' }");
    let desk = TestStore::new(&with("pause_when = 'current.held == 1'"));
    let run = desk.start("w", json!({}));
    desk.set(json!({ "held": 1 }));
    desk.reload(&with(""));
    desk.mend(migrate(&[]), run);
    assert_eq!(desk.state(1), State::Waiting);

    desk.mend(RunOperation::Pause, run);
    desk.reload(&with("cancel_when = 'current.gone == 1'"));
    assert!(desk.foresee(migrate(&[]), run).is_paused);
    desk.mend(migrate(&[]), run);
    assert_eq!(desk.state(1), State::Paused);
    desk.set(json!({ "gone": 1 }));
    assert_eq!(desk.service.run(run).unwrap().state, RunState::Cancelled);
}

#[test]
fn a_run_follows_its_workflows_schedule_unless_it_was_given_its_own() {
    let with = |name: &str| {
        let steps = "{ name = 'wait', timer = { duration = '4h', schedule = 'workflow' } }";
        let hours = "schedules.short.hours.mon-fri = ['08:00-12:00']
            schedules.long.hours.mon-fri = ['08:00-20:00']
            schedules.late.hours.mon-fri = ['14:00-22:00']";
        format!("{hours}\n{}", workflow(&format!("schedule = '{name}'"), steps))
    };
    let desk = TestStore::new(&with("short"));
    desk.start("w", json!({}));
    let own = json!({ "workflow": "w", "schedule": "late" });
    desk.service.start_run(&serde_json::from_value(own).unwrap()).unwrap();
    desk.reload(&with("long"));
    desk.mend(migrate(&[]), 1);
    desk.mend(migrate(&[]), 2);
    assert_eq!(desk.matching("is:outdated"), [1]);
    desk.operate(Operation::Recalculate, 1);
    assert_eq!([desk.due(1), desk.due(2)], ["2027-03-01T14:00:00Z", "2027-03-01T18:00:00Z"]);

    assert!(desk.outdated_runs().is_empty());
    desk.reload(&with("long").replace("20:00", "19:00"));
    assert_eq!(desk.outdated_runs(), [1]);
}

#[test]
fn a_description_outdates_no_run_and_a_run_that_has_not_started_takes_the_new_first_step() {
    let desk = TestStore::new(&timer("'2h'"));
    let later = json!({ "workflow": "w", "start": "2027-03-02T10:00:00Z" });
    let run = desk.service.start_run(&serde_json::from_value(later).unwrap()).unwrap().id;
    desk.reload(&timer("'2h'").replace("[workflows.w]", "[workflows.w]\ndescription = 'new'"));
    assert!(desk.outdated_runs().is_empty());
    desk.reload(&workflow("", "{ name = 'first', manual = '?' }"));
    desk.mend(migrate(&[]), run);
    desk.tick_at("2027-03-02T10:00:00Z");
    assert_eq!(desk.steps_of(run), ["first"]);
}

#[test]
fn a_preview_warns_of_a_join_that_has_gained_a_branch() {
    let with = |arms: &str, more: &str| {
        let fork = format!("{{ name = 'split', parallel = [{arms}] }}");
        let arms = "{ name = 'a', timer = '1h', next = 'meet' }, { name = 'b', timer = '2h', next = 'meet' }";
        workflow("", &format!("{fork}, {arms}, {more} {{ name = 'meet', join = true }}"))
    };
    let desk = TestStore::new(&with("'a', 'b'", ""));
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.reload(&with("'a', 'b', 'c'", "{ name = 'c', timer = '3h', next = 'meet' },"));
    assert_eq!(desk.foresee(migrate(&[]), run).incomplete_joins, ["meet"]);
    desk.mend(migrate(&[]), run);
    assert_eq!(desk.steps_of(run), ["meet", "b"]);
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!(desk.told_of(EventKind::Step).last().unwrap(), "system: meet → incomplete");
}

#[test]
fn the_options_that_a_timer_has_yet_to_take_keep_their_stored_form() {
    let desk = TestStore::new(&timer("'2h'"));
    let run = desk.start("w", json!({}));
    desk.reload(&timer("{ script = 'answer = 60' }"));
    desk.mend(migrate(&[]), run);
    let stored: String = desk
        .sandbox
        .database()
        .query_row("SELECT details FROM timers", [], |row| row.get(0))
        .unwrap();
    let spec = json!({ "source": { "script": "answer = 60" }, "wait": "whole", "schedule": "none",
        "zone": "none", "follow": true, "from_run": false, "action": null });
    let answer = json!({ "Ok": { "Duration": 60 } });
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&stored).unwrap(),
        json!({ "revision": { "spec": spec, "start": "2027-03-01T10:00:00Z", "answer": answer } })
    );
}

fn waiting_for(timer: &str) -> String {
    workflow("", &format!("{{ name = 'a', timer = {timer} }}"))
}

#[test]
fn a_recalculation_runs_the_new_script_that_had_failed() {
    let desk = TestStore::new(&waiting_for("'5h'"));
    desk.start("w", json!({}));
    desk.reload(&waiting_for("{ script = 'answer = current.h * 3600' }"));
    assert!(desk.foresee(migrate(&[]), 1).outdated.is_empty());
    desk.mend(migrate(&[]), 1);
    assert!(desk.refusal_of(Operation::Recalculate, 1).contains("keeps its time"));
    desk.set(json!({ "h": 2 }));
    desk.mend(Operation::Recalculate, 1);
    assert_eq!(desk.due(1), "2027-03-01T12:00:00Z");
}

#[test]
fn undoing_a_recalculation_follows_the_old_field_to_its_present_value() {
    let desk = TestStore::new(&waiting_for("{ field = 'x' }"));
    desk.start("w", json!({ "x": "2027-03-05T10:00:00Z", "y": "2027-03-03T10:00:00Z" }));
    desk.reload(&waiting_for("{ field = 'y' }"));
    desk.mend(migrate(&[]), 1);
    desk.mend(Operation::Recalculate, 1);
    desk.set(json!({ "x": "2027-03-09T10:00:00Z" }));
    assert_eq!(desk.service.undo(None, None).unwrap().refused, []);
    assert_eq!(desk.due(1), "2027-03-09T10:00:00Z");
}

#[test]
fn a_run_that_is_held_before_its_first_step_enters_the_new_first_step() {
    let held = "start_when = 'tema == 1'";
    let desk = TestStore::new(&workflow(held, "{ name = 'a', timer = '1h' }"));
    desk.set(json!({ "z": 1 }));
    desk.reload(&workflow(
        held,
        "{ name = 'first', action = 'page' }, { name = 'b', timer = '1h' }",
    ));
    assert_eq!(desk.foresee(migrate(&[]), 1).retried, ["start_when"]);
    let sent = desk.try_to(migrate(&[]), 1).aftermath.sent;
    assert_eq!((sent["page"], desk.steps_of(1)), (1, vec!["b".to_owned()]));
}

#[test]
fn a_run_that_is_paused_before_its_first_step_enters_the_new_first_step() {
    let paused = "pause_when = 'current.hold == 1'";
    let desk = TestStore::new(&workflow(paused, "{ name = 'a', timer = '1h' }"));
    desk.start("w", json!({ "hold": 1 }));
    desk.reload(&workflow(
        paused,
        "{ name = 'first', manual = '?' }, { name = 'a', timer = '1h' }",
    ));
    desk.mend(migrate(&[]), 1);
    assert_eq!(desk.steps_of(1), ["first"]);
}

#[test]
fn a_migration_answers_for_no_attached_timer_and_calls_no_rescheduled_one_outdated() {
    let desk = TestStore::new(&waiting_for("'5h'"));
    desk.start("w", json!({}));
    desk.add(json!({ "run": 1, "field": "nope" }));
    desk.mend(Operation::Reschedule(DateInput::parse("2027-03-02T10:00:00Z").unwrap()), 1);
    desk.reload(&waiting_for("'6h'"));
    let foreseen = desk.foresee(migrate(&[]), 1);
    assert_eq!((foreseen.failure, foreseen.outdated), (None, Vec::new()));
    desk.mend(migrate(&[]), 1);
}

#[test]
fn a_preview_of_runs_on_one_record_plays_what_is_overdue_and_keeps_none_of_it() {
    let steps = |last| workflow("", &format!("{{ name = 'a', timer = '1h' }}, {last}"));
    let desk = TestStore::new(&steps("{ name = 'b', manual = '?' }"));
    let runs: Vec<_> = (0..20).map(|_| desk.start("w", json!({}))).collect();
    desk.clock.set(at("2027-03-01T12:00:00Z"));
    desk.reload(&steps("{ name = 'b', manual = '!' }"));
    let groups = desk.service.dry_run(migrate(&[]), &runs).unwrap();
    assert_eq!(
        (&groups[0].ids, &groups[0].outcome.as_ref().unwrap().from[0]),
        (&runs, &"b".into())
    );
    assert_eq!(desk.matching("state:waiting").len(), 20);
}
