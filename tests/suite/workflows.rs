//! Runs, through the library.

use serde_json::json;
use waitdeck::calendar::{DateInput, Zone};
use waitdeck::clock::Duration;
use waitdeck::model::{Filter, Operation, Page, Remedy, RunOperation, RunState, State, Subject};

use crate::support::TestStore;

/// A workflow `w` with these keys and steps, each step an inline table's content.
pub fn workflow(keys: &str, steps: &[&str]) -> String {
    let steps: Vec<String> = steps.iter().map(|step| format!("{{ {step} }}")).collect();
    format!(
        "[actions.note]\ncommand = ['true']\n[workflows.w]\n{keys}\nsteps = [{}]",
        steps.join(",\n")
    )
}

/// Where each branch stands, or the run's state once it has ended.
pub fn position(desk: &TestStore, run: i64) -> String {
    let run = desk.service.run(run).unwrap();
    let branches = run.progress.branches.iter().map(|it| {
        format!("{}:{}", run.step_of(it).map_or("", |step| &step.name), it.status.name())
    });
    if run.state == RunState::Running {
        branches.collect::<Vec<_>>().join(" ")
    } else {
        run.state.into_str().to_owned()
    }
}

pub fn stuck_runs(desk: &TestStore) -> Vec<i64> {
    desk.service.select_runs(&Filter::parse("is:stuck", Subject::Runs, Zone::UTC).unwrap()).unwrap()
}

pub fn deliveries(desk: &TestStore) -> usize {
    desk.service.deliveries(None, &Page::First, 10_000).unwrap().len()
}

pub const TWO_TIMERS: &[&str] =
    &["name = 'a', timer = { duration = '1h' }", "name = 'b', timer = { duration = '2h' }"];

#[test]
fn a_finished_timer_starts_the_next_step_by_the_definition_that_the_run_began_with() {
    let desk = TestStore::new(&workflow("", TWO_TIMERS));
    let run = desk.start("w", json!({}));
    desk.reload("");
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(
        (position(&desk, run).as_str(), desk.due(2).as_str()),
        ("b:timer", "2027-03-01T13:00:00Z")
    );
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(position(&desk, run), "finished");
}

#[test]
fn cancelling_a_run_cancels_its_timers_and_its_last_timer_cancels_the_run() {
    let desk = TestStore::new(&workflow("", TWO_TIMERS));
    let [first, second] = [(); 2].map(|()| desk.start("w", json!({})));
    let attached = desk.add(json!({ "duration": "1d", "run": first }));
    assert_eq!(desk.service.cancel_consequences(&[], &[first]).unwrap().timers, 2);
    let of_timers = desk.service.cancel_consequences(&[1, 2], &[]).unwrap();
    assert_eq!((of_timers.runs, of_timers.runs_continuing), (1, 1));

    desk.service.operate_runs(RunOperation::Cancel, &[first], Some("withdrawn")).unwrap();
    desk.operate(Operation::Cancel, 2);
    assert_eq!(desk.matching("state:cancelled"), [1, 2, attached]);
    assert_eq!([first, second].map(|run| position(&desk, run)), ["cancelled"; 2]);
}

#[test]
fn a_cancelled_timer_takes_its_route() {
    let steps = [
        "name = 'a', timer = { duration = '1h' }, next = [], on = { cancelled = 'b' }",
        TWO_TIMERS[1],
    ];
    let desk = TestStore::new(&workflow("", &steps));
    let run = desk.start("w", json!({}));
    desk.operate(Operation::Cancel, 1);
    assert_eq!(position(&desk, run), "b:timer");
}

const MILESTONES: &[&str] = &[
    "name = 'half', timer = { field = 'by', percent = 50, from = 'run' }",
    "name = 'most', timer = { field = 'by', percent = 75, from = 'run' }",
];
pub const GUARDS: &str =
    "pause_when = \"current.state == 'hold'\"\ncancel_when = \"current.state == 'closed'\"";

#[test]
fn a_later_milestone_keeps_the_pauses_of_its_run_unless_the_date_moved() {
    for (moves_date, due) in [(false, "2027-03-01T17:00:00Z"), (true, "2027-03-01T19:00:00Z")] {
        let desk = TestStore::new(&workflow(GUARDS, MILESTONES));
        let run = desk.start("w", json!({ "by": "2027-03-01T18:00:00Z" }));
        desk.set(json!({ "state": "hold" }));
        desk.tick_at("2027-03-01T11:00:00Z");
        assert_eq!(desk.state(1), State::Paused);
        desk.set(json!({ "state": "open" }));
        assert_eq!(desk.due(1), "2027-03-01T15:00:00Z");
        if moves_date {
            desk.set(json!({ "by": "2027-03-01T22:00:00Z" }));
        }
        desk.tick_at("2027-03-01T16:00:00Z");
        assert_eq!(desk.due(2), due);
        desk.set(json!({ "state": "closed" }));
        assert_eq!((position(&desk, run).as_str(), desk.state(2)), ("cancelled", State::Cancelled));
    }
}

#[test]
fn a_condition_that_fails_holds_the_run_and_releases_nothing() {
    let desk = TestStore::new(&workflow("cancel_when = 'current.n > 0 && typo'", TWO_TIMERS));
    let run = desk.start("w", json!({ "n": 0 }));
    desk.set(json!({ "n": 1 }));
    desk.tick_at("2027-03-02T10:00:00Z");
    assert_eq!((desk.state(1), stuck_runs(&desk)), (State::Paused, vec![run]));
    assert!(desk.service.stuck(9).unwrap()[0].cause.en.contains("typo"));
    desk.set(json!({ "n": 0 }));
    assert_eq!((desk.state(1), stuck_runs(&desk)), (State::Waiting, vec![]));
}

#[test]
fn a_change_by_one_run_is_checked_before_the_overdue_timer_of_another_fires() {
    let closer = "[workflows.closer]\nsteps = [{ name = 'a', timer = { duration = '30m' } }, { name = 'b', set = { state = 'closed' } }]\n";
    let desk = TestStore::new(
        &(closer.to_owned()
            + &workflow(GUARDS, &[TWO_TIMERS[0], "name = 'page', action = 'note'"])),
    );
    let run = desk.start("w", json!({}));
    desk.start("closer", json!({}));
    desk.tick_at("2027-03-02T10:00:00Z");
    assert_eq!((position(&desk, run).as_str(), deliveries(&desk)), ("cancelled", 0));
}

#[test]
fn a_condition_is_checked_on_entry_and_on_change_and_may_time_out() {
    let config = workflow(
        "",
        &[
            "name = 'ok', wait_for = 'current.ok == true', timeout = '1h', next = [], on = { timeout = 'late' }",
            "name = 'late', manual = 'What now?'",
        ],
    );
    let desk = TestStore::new(&config);
    let at_once = desk.start("w", json!({ "ok": true }));
    assert_eq!((position(&desk, at_once).as_str(), desk.matching("")), ("finished", vec![]));

    let later = desk.start("w", json!({ "ok": false }));
    assert_eq!(position(&desk, later), "ok:condition");
    desk.set(json!({ "ok": true }));
    assert_eq!((position(&desk, later).as_str(), desk.state(1)), ("finished", State::Cancelled));

    let never = desk.start("w", json!({ "ok": false }));
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!((position(&desk, never).as_str(), stuck_runs(&desk)), ("late:manual", vec![]));
    desk.clock.advance(Duration::days(8));
    assert_eq!(desk.service.stuck(9).unwrap()[0].remedy, Remedy::ChooseOutcome);
    assert!(
        desk.service.choose(never, None, "don", None).unwrap_err().to_string().contains("\"done\"")
    );
    assert_eq!(desk.service.choose(never, None, "done", None).unwrap().state, RunState::Finished);
}

#[test]
fn scripts_share_the_scratchpad_and_write_the_record() {
    let steps = [
        "name = 'count', script = 'workflow.scratchpad.n = (workflow.scratchpad.n || 0) + 1; current.rounds = workflow.scratchpad.n'",
        "name = 'wait', timer = { script = 'answer = workflow.scratchpad.n * 3600' }",
        "name = 'again', if = 'workflow.scratchpad.n < 2', on = { yes = 'count', no = 'tell' }",
        "name = 'tell', log = 'took ${rounds} rounds'",
    ];
    let desk = TestStore::new(&workflow("", &steps));
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(desk.due(2), "2027-03-01T13:00:00Z");
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(desk.service.run(run).unwrap().progress.log.pop().unwrap().message, "took 2 rounds");
}

#[test]
fn a_failed_step_waits_for_a_retry() {
    let desk = TestStore::new(&workflow(
        "",
        &["name = 'a', script = 'if (current.bad == true) throw new Error(\"no\")'"],
    ));
    let run = desk.start("w", json!({ "bad": true }));
    assert_eq!((position(&desk, run).as_str(), stuck_runs(&desk)), ("a:failed", vec![run]));
    desk.set(json!({ "bad": false }));
    desk.service.operate_runs(RunOperation::Retry, &[run], None).unwrap();
    assert_eq!(position(&desk, run), "finished");
}

const FORK: &[&str] = &[
    "name = 'fork', parallel = ['a', 'b']",
    "name = 'a', timer = { duration = '1h' }, next = 'meet'",
    "name = 'b', timer = { duration = '2h' }, next = 'meet'",
    "name = 'meet', join = true, on = { incomplete = 'partly' }",
    "name = 'whole', action = 'note', next = []",
    "name = 'partly', manual = 'One was cancelled.'",
];

#[test]
fn a_join_goes_on_once_when_no_branch_can_still_arrive() {
    let desk = TestStore::new(&workflow("", FORK));
    let [whole, partly] = [(); 2].map(|()| desk.start("w", json!({})));
    desk.tick_at("2027-03-01T11:00:00Z");
    assert_eq!(position(&desk, whole), "meet:join b:timer");
    desk.operate(Operation::Cancel, 4);
    assert_eq!(position(&desk, partly), "partly:manual");
    desk.tick_at("2027-03-01T12:00:00Z");
    assert_eq!((position(&desk, whole).as_str(), deliveries(&desk)), ("finished", 1));
}

#[test]
fn after_downtime_an_end_still_cancels_the_branch_that_was_due_later() {
    let steps = [
        "name = 'fork', parallel = ['a', 'late']",
        "name = 'a', timer = { duration = '1h' }",
        "name = 'b', timer = { duration = '2h', from = 'run' }",
        "name = 'stop', end = true",
        "name = 'late', timer = { duration = '3h' }",
        "name = 'page', action = 'note'",
    ];
    let desk = TestStore::new(&workflow("", &steps));
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-02T10:00:00Z");
    assert_eq!(
        (position(&desk, run).as_str(), desk.state(2), deliveries(&desk)),
        ("finished", State::Cancelled, 0)
    );
}

#[test]
fn a_loop_that_never_waits_is_stopped() {
    let bodies = [
        "log = 'round'",
        "timer = { duration = '0s' }",
        "parallel = ['a', 'b']",
        "wait_for = 'true'",
    ];
    for body in bodies {
        let desk = TestStore::new(&workflow(
            "",
            &[
                &format!(
                    "name = 'a', {body}{}",
                    if body.starts_with("par") { "" } else { ", next = 'b'" }
                ),
                "name = 'b', log = 'x', next = 'a'",
            ],
        ));
        let run = desk.start("w", json!({}));
        desk.service.tick().unwrap();
        assert_eq!(stuck_runs(&desk), [run], "{body}");
    }
}

#[test]
fn an_operator_pauses_a_run_and_its_own_pause_of_a_timer_outlasts_that() {
    let desk = TestStore::new(&workflow("", FORK));
    let run = desk.start("w", json!({}));
    desk.operate(Operation::Pause, 1);
    desk.service.operate_runs(RunOperation::Pause, &[run], None).unwrap();
    desk.tick_at("2027-03-01T15:00:00Z");
    desk.service.operate_runs(RunOperation::Resume, &[run], None).unwrap();
    assert_eq!((desk.state(1), desk.due(2).as_str()), (State::Paused, "2027-03-01T17:00:00Z"));
}

#[test]
fn pruning_keeps_live_runs_and_undelivered_actions() {
    let desk = TestStore::new(&workflow("", &[TWO_TIMERS[0], "name = 'page', action = 'note'"]));
    let run = desk.start("w", json!({}));
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.clock.advance(Duration::days(2));
    assert_eq!(desk.service.prune(Duration::days(1)).unwrap().runs, 0);
    desk.service.deliver().unwrap();
    let pruned = desk.service.prune(Duration::days(1)).unwrap();
    assert_eq!((pruned.runs, pruned.timers, deliveries(&desk)), (1, 1, 0));
    assert_eq!(desk.start("w", json!({})), run + 1);
}

#[test]
fn joins_within_a_loop_each_go_on_once_a_round() {
    let steps = [
        "name = 'begin', parallel = ['aside', 'round']",
        "name = 'aside', timer = { duration = '30d' }, next = []",
        "name = 'round', parallel = ['a', 'b']",
        "name = 'a', timer = { duration = '2h' }",
        "name = 'outer', join = true",
        "name = 'tell', action = 'note'",
        "name = 'again', manual = 'Again?', on = { yes = 'round', no = [] }",
        "name = 'b', parallel = ['c', 'd']",
        "name = 'c', timer = { duration = '30m' }, next = 'inner'",
        "name = 'd', timer = { duration = '1h' }",
        "name = 'inner', join = true",
        "name = 'after', timer = { duration = '2h' }, next = 'outer'",
    ];
    let desk = TestStore::new(&workflow("", &steps));
    let run = desk.start("w", json!({}));
    for round in 1..=2 {
        for expected in ["a:timer after:timer", "outer:join after:timer", "again:manual"] {
            desk.clock.advance(Duration::hours(1));
            desk.service.tick().unwrap();
            assert_eq!(position(&desk, run), format!("aside:timer {expected}"));
        }
        assert_eq!(deliveries(&desk), round);
        desk.service.choose(run, None, "yes", None).unwrap();
    }
}

#[test]
fn a_hold_counts_from_change_to_change_however_late_it_is_checked() {
    let setter = |name, delay, set| {
        format!(
            "[workflows.{name}]\nsteps = [{{ name = 'a', timer = {{ duration = '{delay}' }} }}, {{ name = 'b', set = {set} }}]\n"
        )
    };
    let config = setter("lift", "1h", "{ state = 'open', by = '2027-03-05T17:00:00Z' }")
        + &workflow(GUARDS, &["name = 'due', timer = { field = 'by', schedule = 'office' }"]);
    let desk = TestStore::new(&config);
    let run = desk.start("w", json!({ "by": "2027-03-02T12:00:00Z" }));
    desk.set(json!({ "state": "hold" }));
    desk.start("lift", json!({}));
    // The process dies between the change and the check.
    let db = rusqlite::Connection::open(desk.sandbox.path("store.db")).unwrap();
    db.execute_batch("CREATE TRIGGER crash BEFORE UPDATE ON runs WHEN old.agenda = 2 AND old.id = 1 BEGIN SELECT raise(ABORT, 'crash'); END").unwrap();
    desk.clock.advance(Duration::hours(1));
    desk.service.tick().unwrap_err();
    db.execute_batch("DROP TRIGGER crash").unwrap();
    desk.tick_at("2027-03-01T11:05:00Z");
    assert_eq!(
        (position(&desk, run).as_str(), desk.due(1).as_str()),
        ("due:timer", "2027-03-05T17:00:00Z")
    );
}

#[test]
fn a_timer_in_error_keeps_its_runs_pauses_until_a_new_date() {
    for (mended, due) in
        [("8h", "2027-03-01T20:00:00Z"), ("2027-03-08T12:00:00Z", "2027-03-08T12:00:00Z")]
    {
        let desk = TestStore::new(&workflow(GUARDS, &["name = 'due', timer = { field = 'by' }"]));
        desk.start("w", json!({ "by": "8h" }));
        for changes in [json!({ "state": "hold" }), json!({ "by": "" }), json!({ "state": "open" })]
        {
            desk.set(changes);
            desk.clock.advance(Duration::hours(1));
        }
        desk.set(json!({ "by": mended }));
        desk.operate(Operation::Retry, 1);
        assert_eq!((desk.state(1), desk.due(1).as_str()), (State::Waiting, due));
    }
}

#[test]
fn a_paused_run_takes_no_step_and_a_timer_from_its_start_counts_the_pause() {
    let desk = TestStore::new(&workflow(
        GUARDS,
        &["name = 'ok', wait_for = 'current.ok == 1'", TWO_TIMERS[0]],
    ));
    let run = desk.start("w", json!({}));
    desk.set(json!({ "state": "hold", "ok": 1 }));
    assert_eq!(position(&desk, run), "ok:condition");
    desk.clock.advance(Duration::hours(1));
    desk.set(json!({ "state": "open" }));
    assert_eq!(position(&desk, run), "a:timer");
    assert_eq!(
        desk.due(desk.add(json!({ "duration": "2h", "run": run, "from": "run" }))),
        "2027-03-01T13:00:00Z"
    );
}

#[test]
fn loops_that_only_wake_each_other_and_forks_that_multiply_are_stopped() {
    let waking = [
        "name = 'fork', parallel = ['one', 'two']",
        "name = 'one', wait_for = 'current.x == 1'",
        "name = 'to two', set = { x = 2 }, next = 'one'",
        "name = 'two', wait_for = 'current.x == 2'",
        "name = 'to one', set = { x = 1 }, next = 'two'",
    ]
    .map(String::from);
    let multiplying = (0..60).map(|n| {
        let next: Vec<String> = (n + 1..60).take(2).map(|to| format!("'s{to}'")).collect();
        format!("name = 's{n}', log = 'x', next = [{}]", next.join(", "))
    });
    for steps in [waking.to_vec(), multiplying.collect()] {
        let desk =
            TestStore::new(&workflow("", &steps.iter().map(String::as_str).collect::<Vec<_>>()));
        let run = desk.start("w", json!({ "x": 1 }));
        assert_eq!(stuck_runs(&desk), [run]);
    }
}

#[test]
fn a_run_refuses_more_timers_than_it_has_branches() {
    let desk = TestStore::new(&workflow("", TWO_TIMERS));
    let run = desk.start("w", json!({}));
    let results = desk.service.create_each(&vec![
        crate::support::request(
            json!({ "name": "x", "duration": "2h", "run": run })
        );
        300
    ]);
    assert_eq!(results.iter().flatten().count(), 255);
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.tick_at("2027-03-01T13:00:00Z");
    assert_eq!(position(&desk, run), "finished");
}

#[test]
fn off_utc_a_local_date_for_a_reschedule_needs_a_run_that_has_a_zone() {
    let steps = ["name = 'a', timer = { duration = '1h', zone = 'workflow' }"];
    let date = Operation::Reschedule(DateInput::parse("2027-03-02 16:00").unwrap());
    for (keys, due) in
        [("", "2027-03-01T11:00:00Z"), ("zone = 'Asia/Tokyo'", "2027-03-02T07:00:00Z")]
    {
        let desk = TestStore::new(&workflow(keys, &steps));
        desk.start("w", json!({}));
        let service = desk.service.at_machine_in(Zone::parse("Europe/Berlin").unwrap());
        let refused = service.operate(date, &[1], None).unwrap().refused;
        assert_eq!((refused.len(), desk.due(1).as_str()), (usize::from(keys.is_empty()), due));
    }
}
