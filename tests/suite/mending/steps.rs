//! Skipping a step, and sending a run to another.

use serde_json::json;
use waitdeck::ErrorKind;
use waitdeck::model::{EventKind, Mending, Operation, RunOperation, RunState, State};

use super::{goto, skip, workflow};
use crate::support::TestStore;

const LINE: &str = "{ name = 'wait', timer = { duration = '2h', action = 'page' } },
    { name = 'test', if = 'missing()', on = { no = 'ask' } },
    { name = 'tell', action = 'mail' },
    { name = 'ask', manual = '?', on = { again = 'wait', drop = [] } }";

const FORK: &str = "{ name = 'start', manual = '?' },
    { name = 'split', parallel = ['a', 'b'] },
    { name = 'a', timer = '1h', next = 'meet' },
    { name = 'b', timer = '2h', next = 'meet' },
    { name = 'meet', join = true },
    { name = 'after', manual = '?' }";

fn started(steps: &str) -> TestStore {
    let desk = TestStore::new(&workflow("", steps));
    desk.start("w", json!({}));
    desk
}

fn forked() -> TestStore {
    let desk = started(FORK);
    desk.mend(skip(None, None), 1);
    desk
}

#[test]
fn a_skipped_step_is_not_done_and_a_failure_that_follows_is_reported() {
    let desk = started(LINE);
    assert!(desk.refusal_of(skip(Some("tell"), None), 1).contains("but at: wait"));
    assert!(desk.refusal_of(skip(None, Some("maybe")), 1).contains("completed, cancelled"));
    assert_eq!(desk.foresee(skip(None, None), 1).cancelled, ["wait"]);
    let report = desk.try_to(skip(None, None), 1);
    assert!(report.failed[0].cause.en.starts_with("Step test failed"), "{report:?}");
    assert_eq!(desk.state(1), State::Cancelled);

    assert!(desk.refusal_of(skip(None, None), 1).contains("name its outcome: yes, no"));
    assert_eq!(desk.foresee(skip(None, Some("yes")), 1).sent, ["mail"]);
    desk.mend(skip(None, Some("NO")), 1);
    assert_eq!(desk.service.inspect_run(1).unwrap().deliveries, []);
    assert_eq!(desk.foresee(skip(None, Some("drop")), 1).ended, Some(RunState::Finished));
    assert_eq!(
        desk.told_of(EventKind::StepSkipped),
        ["ops: wait → completed: why", "ops: test → no: why"]
    );
}

#[test]
fn goto_ends_a_step_and_enters_another_or_the_same() {
    let desk = started(LINE);
    assert!(desk.refusal_of(goto(None, "tel"), 1).contains("Did you mean \"tell\""));
    desk.tick_at("2027-03-01T11:00:00Z");
    desk.mend(goto(None, "wait"), 1);
    assert_eq!((desk.state(1), desk.due(2).as_str()), (State::Cancelled, "2027-03-01T13:00:00Z"));
    desk.mend(goto(None, "tell"), 1);
    assert_eq!(desk.steps_of(1), ["ask"]);
    assert_eq!(desk.told_of(EventKind::RunMoved)[1], "ops: wait → tell: why");
    desk.mend(RunOperation::Cancel, 1);
    assert_eq!(desk.refusal_of(goto(None, "wait"), 1), "Run 1: It has already ended.");
}

#[test]
fn a_paused_run_stays_paused_and_does_nothing_until_it_is_resumed() {
    let desk = started(LINE);
    desk.mend(RunOperation::Pause, 1);
    desk.mend(skip(None, None), 1);
    desk.mend(goto(None, "tell"), 1);
    let found = desk.service.inspect_run(1).unwrap();
    assert!(found.run.is_paused() && found.deliveries.is_empty());
    desk.mend(RunOperation::Resume, 1);
    assert_eq!(desk.service.inspect_run(1).unwrap().deliveries.len(), 1);
}

#[test]
fn a_skipped_branch_still_arrives_at_its_join() {
    let desk = forked();
    assert!(desk.refusal_of(skip(None, None), 1).contains("Name the one to leave: a, b"));
    desk.mend(skip(Some("a"), None), 1);
    desk.mend(goto(None, "meet"), 1);
    assert_eq!(desk.steps_of(1), ["after"]);
    assert_eq!(desk.told_of(EventKind::Step).last().unwrap(), "system: meet");
}

#[test]
fn what_would_leave_a_join_incomplete_needs_force() {
    let desk = forked();
    for mending in [goto(Some("a"), "after"), skip(Some("a"), Some("cancelled"))] {
        assert!(desk.refusal_of(mending, 1).contains("\"meet\" could no longer complete"));
    }
    assert_eq!(desk.state(1), State::Waiting);
    desk.tick_at("2027-03-01T11:00:00Z");
    assert!(desk.refusal_of(skip(Some("meet"), None), 1).contains("could no longer complete"));

    let forced = Mending::Skip { step: None, outcome: Some("cancelled".into()), force: true };
    assert_eq!(desk.foresee(forced.clone(), 1).incomplete_joins, ["meet"]);
    desk.mend(forced, 1);
    assert_eq!(desk.told_of(EventKind::Step).last().unwrap(), "system: meet → incomplete");
}

#[test]
fn a_run_may_pass_a_whole_fork_by_but_not_enter_one_arm() {
    let desk = started(FORK);
    assert!(desk.refusal_of(goto(None, "a"), 1).contains("could no longer complete"));
    desk.mend(goto(None, "after"), 1);
    desk.mend(goto(None, "split"), 1);
    assert_eq!(desk.steps_of(1), ["a", "b"]);
}

#[test]
fn the_failed_step_is_meant_and_another_branchs_old_failure_is_not_reported() {
    let desk = started(
        "{ name = 'split', parallel = ['a', 'b', 'c'] }, { name = 'a', manual = '?', next = [] },
         { name = 'b', script = 'one()', next = [] }, { name = 'c', timer = { field = 'x' } }",
    );
    desk.mend(skip(Some("b"), None), 1);
    desk.mend(skip(None, None), 1);
    assert_eq!(desk.steps_of(1), ["a"]);
}

#[test]
fn a_read_only_handle_can_neither_mend_nor_preview() {
    let desk = started(LINE);
    let reader = desk.service.read_only();
    assert_eq!(reader.operate(skip(None, None), &[1], None).unwrap_err().kind, ErrorKind::ReadOnly);
    assert_eq!(reader.dry_run(skip(None, None), &[1]).unwrap_err().kind, ErrorKind::ReadOnly);
}

#[test]
fn a_preview_gives_up_on_a_long_loop_of_scripts_and_says_so() {
    let desk = started(
        "{ name = 'ask', manual = '?' },
         { name = 'count', script = 'current.n = Number(current.n || 0) + 1' },
         { name = 'more', if = 'Number(current.n) < 60', next = 'count' }",
    );
    assert!(desk.foresee(skip(None, None), 1).is_cut_short);
    desk.mend(skip(None, None), 1);
    assert_eq!(desk.service.run(1).unwrap().state, RunState::Finished);
}

#[test]
fn an_id_that_is_given_twice_counts_once() {
    let desk = started(
        "{ name = 'a', timer = '1h' }, { name = 'b', timer = '1h' }, { name = 'c', timer = '1h' }",
    );
    assert_eq!(desk.service.operate(skip(None, None), &[1, 1], None).unwrap().done, [1]);
    assert_eq!(desk.steps_of(1), ["b"]);
    let series = desk.add(json!({ "every": "1h" }));
    desk.service.operate(Operation::Skip, &[series, series], None).unwrap();
    assert_eq!(desk.due(series), "2027-03-01T12:00:00Z");
}

#[test]
fn a_goto_that_doubles_another_branch_needs_force() {
    let desk = started(
        "{ name = 'prep', manual = '?' }, { name = 'split', parallel = ['decide', 'cool'] },
         { name = 'decide', manual = '?', on = { ok = 'meet' } }, { name = 'cool', timer = '1h' },
         { name = 'tell', action = 'mail', next = 'meet' }, { name = 'meet', join = true },
         { name = 'again', manual = '?', next = 'prep' }",
    );
    desk.mend(skip(None, None), 1);
    assert!(desk.refusal_of(goto(Some("decide"), "prep"), 1).contains("there: cool, tell."));
    assert!(desk.refusal_of(goto(Some("decide"), "tell"), 1).contains("there: tell."));
    let forced = Mending::Goto { step: "prep".into(), from: Some("decide".into()), force: true };
    assert_eq!(desk.foresee(forced, 1).doubled, ["cool", "tell"]);
    for (from, to) in [("decide", "decide"), ("cool", "cool"), ("cool", "tell"), ("decide", "prep")]
    {
        desk.mend(goto(Some(from), to), 1);
    }
}
