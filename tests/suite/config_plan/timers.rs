//! Definitions, stranded work and timers.

use std::collections::BTreeMap;

use serde_json::json;
use waitdeck::model::{Operation, PlanRequest, State};

use super::{deliveries, plan, try_plan};
use crate::support::{TestStore, at};

pub const SHOP: &str = r#"
[schedules.shop]
hours = { mon-fri = "10:00-12:00" }

[actions.mail]
command = ["true"]

[actions.chat]
command = ["true"]

[actions.page]
command = ["true"]

[workflows.order]
schedule = "shop"
steps = [
  { name = "wait", timer = { duration = "3h", schedule = "workflow" } },
  { name = "tell", action = "chat" },
  { name = "late", if = "current.vip", on = { yes = "page", no = "close" } },
  { name = "page", action = "page" },
  { name = "close", timer = "1d" },
]
"#;

fn longer_hours() -> String {
    SHOP.replace("10:00-12:00", "10:00-18:00")
}

#[test]
fn timers_move_and_fire_as_planned() {
    let store = TestStore::new(SHOP);
    let add = |duration: &str| {
        store.add(json!({ "duration": duration, "schedule": "shop", "action": "mail" }))
    };
    let [soon, later, paused, rescheduled] = ["3h", "20h", "3h", "3h"].map(add);
    store.add(json!({ "duration": "20h", "schedule": "office" }));
    store.start("order", json!({ "vip": false }));
    store.tick_at("2027-03-01T15:00:00Z");
    store.operate(Operation::Pause, paused);
    let date = waitdeck::calendar::DateInput::Exact(at("2027-04-01T00:00:00Z"));
    store.operate(Operation::Reschedule(date), rescheduled);

    let plan = plan(&store, &longer_hours()).recalculation;
    let ids: Vec<_> = plan.timers.iter().map(|timer| timer.id).collect();
    assert_eq!(ids, [soon, later, paused, 6]);
    let at_once: Vec<_> = plan.timers.iter().map(|timer| timer.fires_at_once).collect();
    assert_eq!(at_once, [true, false, false, true]);
    assert_eq!(plan.timer_totals.may_send, BTreeMap::from([("page".to_owned(), 1)]));
    for planned in &plan.timers {
        assert_eq!(store.service.timer(planned.id).unwrap().due, Some(planned.old));
    }

    store.reload(&longer_hours());
    assert_eq!(store.matching("is:outdated"), ids);
    assert_eq!(super::plan(&store, &longer_hours()).recalculation.timer_totals.outdated_already, 4);
    store.service.operate(Operation::Recalculate, &ids, None).unwrap();
    store.service.tick().unwrap();
    for planned in &plan.timers {
        let timer = store.service.timer(planned.id).unwrap();
        assert_eq!(timer.due, Some(planned.new));
        assert_eq!(timer.state == State::Finished, planned.fires_at_once);
    }
    assert_eq!(plan.timer_totals.sends, deliveries(&store));
    assert_eq!(deliveries(&store).len(), 2);
}

#[test]
fn a_timer_that_would_fail_is_listed_apart_with_the_cause_of_the_refusal() {
    let store = TestStore::new(SHOP);
    let id = store.add(json!({ "duration": "20h", "schedule": "shop" }));
    let closing = SHOP.replace("[schedules.shop]", "[schedules.shop]\nuntil = '2027-03-02'");
    let plan = plan(&store, &closing).recalculation;
    assert_eq!(
        (plan.timers.len(), plan.timer_totals.failing, plan.failing_timers[0].id),
        (0, 1, id)
    );

    store.reload(&closing);
    let refused = store.service.operate(Operation::Recalculate, &[id], None).unwrap().refused;
    assert!(refused[0].error.message.en.ends_with(&plan.failing_timers[0].error.en), "{refused:?}");
}

#[test]
fn a_limit_cuts_the_lists_of_each_kind_and_not_the_totals() {
    let store = TestStore::new(SHOP);
    for duration in ["20h", "20h", "20h", "3h", "3h", "3h"] {
        store.add(json!({ "duration": duration, "schedule": "shop" }));
    }
    store.tick_at("2027-03-01T15:00:00Z");
    let request = PlanRequest { limit: 2, ..PlanRequest::default() };
    let plan = try_plan(&store, &longer_hours(), &request).unwrap().recalculation;
    assert_eq!((plan.timer_totals.moving, plan.timer_totals.firing_at_once), (6, 3));
    assert_eq!(plan.timers.iter().filter(|timer| timer.fires_at_once).count(), 2);
    assert_eq!(plan.timers.len(), 4);
}

#[test]
fn definitions_are_compared_and_work_that_loses_one_is_named() {
    let sla =
        "[slas.reply]\nstart_when = 'true'\nstop_when = 'false'\ntargets = [{ duration = '1h' }]";
    let old = format!("{SHOP}{sla}\n[properties]\na = 1\nb = 2");
    let store = TestStore::new(&old);
    store.start("order", json!({}));
    assert_eq!(plan(&store, &old).definitions, []);
    assert_eq!(plan(&store, &old).commands, [""; 0]);

    let new = "[actions.mail]\ncommand = ['other']\n[properties]\na = 3\nA = 1\n[engine]\nstuck_waiting = '1d'";
    let plan = plan(&store, new);
    let changes: Vec<_> = plan
        .definitions
        .iter()
        .map(|it| format!("{:?} {:?} {}", it.change, it.kind, it.name))
        .collect();
    let expected = [
        "Removed Schedule shop",
        "Added Property A",
        "Changed Property a",
        "Removed Property b",
        "Removed Action chat",
        "Removed Action page",
        "Removed Workflow order",
        "Removed Sla reply",
        "Changed Engine engine",
    ];
    assert_eq!(changes, expected);
    let named = ["action chat", "action page", "schedule shop", "workflow order", "SLA reply"];
    assert_eq!(plan.warnings.len(), named.len(), "{plan:?}");
    for (warning, name) in plan.warnings.iter().zip(named) {
        assert!(warning.en.contains(name), "{warning}");
    }
}

#[test]
fn a_syntax_error_is_refused_with_its_place() {
    let store = TestStore::new(SHOP);
    let broken = SHOP.replace("current.vip", "current.vip ==");
    let error = try_plan(&store, &broken, &PlanRequest::default()).unwrap_err();
    assert!(error.message.en.starts_with("workflows.order.late:"), "{error}");
}
