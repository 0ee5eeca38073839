//! Outdated runs, and their timers after a migration.

use std::collections::BTreeMap;

use serde_json::json;
use waitdeck::calendar::Zone;
use waitdeck::model::{
    AnyOperation, Filter, Mending, Operation, PlanRequest, RunState, State, StepMap, Subject,
};

use super::{deliveries, plan, try_plan};
use crate::support::TestStore;

const OLD: &str = r#"
[schedules.shop]
hours = { mon-fri = "10:00-12:00" }

[actions.chat]
command = ["true"]

[workflows.remind]
steps = [{ name = "wait", timer = "3d" }, { name = "done", end = true }]

[workflows.scripted]
steps = [{ name = "wait", timer = { script = "answer = 90000" } }]

[workflows.unreadable]
steps = [{ name = "wait", timer = "3d" }]

[workflows.typo]
steps = [{ name = "check", script = "curent.x" }, { name = "wait", timer = "1d" }]

[workflows.renamed]
steps = [{ name = "first", timer = "3d" }]

[workflows.same]
steps = [{ name = "wait", timer = "3d" }]

[workflows.in-shop]
steps = [{ name = "wait", timer = { duration = "20h", schedule = "shop" } }]

[workflows.gone]
steps = [{ name = "wait", timer = "3d" }]
"#;

const NEW: &str = r#"
[schedules.shop]
hours = { mon-fri = "10:00-18:00" }

[actions.chat]
command = ["true"]

[workflows.remind]
steps = [{ name = "wait", timer = "1h" }, { name = "tell", action = "chat" }]

[workflows.scripted]
steps = [{ name = "wait", timer = { script = "answer = 180000" } }]

[workflows.unreadable]
steps = [{ name = "wait", timer = { field = "missing" } }]

[workflows.typo]
steps = [{ name = "check", script = "current.x" }, { name = "wait", timer = "1d" }]

[workflows.renamed]
steps = [{ name = "second", timer = "3d" }]

[workflows.same]
description = "Only this is new."
steps = [{ name = "wait", timer = "3d" }]

[workflows.in-shop]
steps = [{ name = "wait", timer = { duration = "20h", schedule = "shop" } }]
"#;

fn busy_store() -> TestStore {
    let store = TestStore::new(OLD);
    let workflows =
        ["remind", "scripted", "unreadable", "typo", "renamed", "same", "in-shop", "gone"];
    for workflow in workflows.iter().chain(&["remind", "renamed"]) {
        let request = serde_json::from_value(json!({ "workflow": workflow })).unwrap();
        store.service.start_run(&request).unwrap();
    }
    store.tick_at("2027-03-01T15:00:00Z");
    store
}

fn migration() -> AnyOperation {
    Mending::Migrate(StepMap::default()).into()
}

fn outdated_runs(store: &TestStore) -> Vec<i64> {
    let filter = Filter::parse("is:outdated", Subject::Runs, Zone::GMT).unwrap();
    store.service.select_targets(&migration(), &filter).unwrap()
}

#[test]
fn runs_are_grouped_by_what_keeps_them_from_migrating() {
    let totals = plan(&busy_store(), NEW).run_totals;
    assert_eq!([totals.outdated, totals.can_migrate, totals.cannot_migrate], [9, 6, 3]);
    assert_eq!(totals.retried, 1);
    let refused: Vec<_> = totals.groups.iter().filter(|group| group.cause.is_some()).collect();
    assert_eq!([&refused[0].first[..], &refused[1].first[..]], [&[8][..], &[5, 10][..]]);
    assert_eq!(refused[1].map, ["first=second"]);
    assert!(refused[1].cause.as_ref().unwrap().en.contains("\"first\""), "{refused:?}");
}

#[test]
fn runs_migrate_and_their_timers_move_as_planned() {
    let store = busy_store();
    let planned = plan(&store, NEW);
    store.reload(NEW);
    let ids = outdated_runs(&store);
    assert_eq!(ids, planned.runs.iter().map(|run| run.id).collect::<Vec<_>>());

    let report = store.service.operate(migration(), &ids, None).unwrap();
    for run in &planned.runs {
        assert_eq!(report.done.contains(&run.id), run.can_migrate, "{run:?}");
        if let Some(cause) = &run.cause {
            let refusal = report.refused.iter().find(|refusal| refusal.id == run.id).unwrap();
            assert!(refusal.error.message.en.ends_with(&cause.en), "{refusal:?}");
        }
    }
    let mut moving: Vec<_> = planned.runs.iter().flat_map(|run| run.timers.clone()).collect();
    moving.sort_unstable();
    assert_eq!(store.matching("is:outdated"), moving);

    let (before, after) = (&planned.recalculation, &planned.after_migration);
    assert_eq!([before.timers.len(), after.timers.len(), after.failing_timers.len()], [1, 3, 1]);
    // The migrated timers are now among those that a plain recalculation moves or refuses.
    let again = plan(&store, NEW).recalculation;
    assert_eq!(again.timers.iter().map(|timer| timer.id).collect::<Vec<_>>(), moving);
    assert_eq!(again.failing_timers, after.failing_timers);

    let failing = [after.failing_timers[0].id];
    let refused = store.service.operate(Operation::Recalculate, &failing, None).unwrap().refused;
    assert!(
        refused[0].error.message.en.ends_with(&after.failing_timers[0].error.en),
        "{refused:?}"
    );
    assert_eq!(store.service.operate(Operation::Recalculate, &moving, None).unwrap().refused, []);
    store.service.tick().unwrap();
    for planned in before.timers.iter().chain(&after.timers) {
        let timer = store.service.timer(planned.id).unwrap();
        assert_eq!(timer.due, Some(planned.new));
        assert_eq!(timer.state == State::Finished, planned.fires_at_once);
    }
    assert_eq!(after.timer_totals.sends, BTreeMap::from([("chat".to_owned(), 2)]));
    assert_eq!(after.timer_totals.sends, deliveries(&store));
}

#[test]
fn a_new_script_that_never_ends_is_not_tried_on_every_run() {
    let store = TestStore::new(&format!("{OLD}[engine]\nscript_timeout = '200ms'"));
    for _ in 0..5 {
        store.start("scripted", json!({}));
    }
    let spinning = OLD.replace("answer = 90000", "while (true) /(a*)*b/.test('aaaaaaaaaaaaaaaa')");
    let error = try_plan(&store, &spinning, &PlanRequest::default()).unwrap_err();
    assert!(error.message.en.contains("gave no answer 3 times"), "{error}");
}

const WAITING: &str = r#"
[actions.chat]
command = ["true"]

[workflows.tell]
steps = [{ name = "wait", wait_for = "current.go == 'yes'" }, { name = "tell", action = "chat" }]

[workflows.watch]
cancel_when = "current.go == 'off'"
steps = [{ name = "wait", timer = "3d" }]

[workflows.typo]
steps = [{ name = "check", script = "curent.x" }, { name = "wait", timer = "1d" }]
"#;

#[test]
fn what_a_migration_would_end_send_or_fail_is_told_and_tried_first() {
    let store = TestStore::new(WAITING);
    for workflow in ["tell", "watch", "typo"] {
        for _ in 0..5 {
            store.start(workflow, json!({ "go": "no" }));
        }
    }
    let slip = WAITING.replace("==", "!=").replace("curent", "currnet");
    let planned = plan(&store, &slip);
    let effects = &planned.run_totals.at_once;
    let counts = [effects.finished, effects.cancelled, effects.failing, effects.untried];
    assert_eq!(counts, [5, 5, 5, 0]);
    assert!(effects.failure.as_ref().unwrap().en.contains("currnet is not defined"));
    assert!(
        planned.warnings[0].en.contains("cancelled: 5, finished: 5, failing: 5; deliveries: 5")
    );
    assert!(planned.commands[1].ends_with("--dry-run") && planned.commands[2].ends_with("--yes"));

    let mended = plan(&store, &WAITING.replace("curent", "current"));
    assert!(mended.run_totals.at_once.is_quiet() && mended.warnings.is_empty());
    assert_eq!(deliveries(&store), BTreeMap::new());

    store.reload(&slip);
    store.service.operate(migration(), &outdated_runs(&store), None).unwrap();
    assert_eq!(deliveries(&store), effects.sends);
    let states = [1, 6, 11].map(|id| store.service.run(id).unwrap().state);
    assert_eq!(states, [RunState::Finished, RunState::Cancelled, RunState::Running]);
    assert_eq!(store.service.stuck(100).unwrap().len(), 5);
}

#[test]
fn a_new_condition_that_never_ends_is_not_tried_on_every_run() {
    let config = format!("{WAITING}[engine]\nscript_timeout = '200ms'");
    let store = TestStore::new(&config);
    for _ in 0..10 {
        store.start("watch", json!({}));
    }
    let spinning =
        config.replace("current.go == 'off'", "while (true) /(a*)*b/.test('aaaaaaaaaaaaaaaa')");
    let effects = plan(&store, &spinning).run_totals.at_once;
    assert_eq!((effects.failing, effects.untried), (3, 7));
}
