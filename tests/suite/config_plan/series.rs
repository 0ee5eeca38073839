//! Series that a recalculation would move into the past.

use std::collections::BTreeMap;

use serde_json::json;
use waitdeck::model::Operation;

use super::{deliveries, plan};
use crate::support::{TestStore, at};

const SHORT_DAYS: &str = r#"
[schedules.o]
hours = { mon-sun = "10:00-11:00" }

[actions.all]
command = ["true"]
[actions.skip]
command = ["true"]
[actions.once]
command = ["true"]
[actions.step]
command = ["true"]

[workflows.closing]
steps = [{ name = "tell", action = "step" }, { name = "wait", timer = "9d" }]
"#;

/// Gives what the plan says is sent, once it has been held against what then is.
fn sent_when_planned_at(now: &str) -> BTreeMap<String, u64> {
    let store = TestStore::new(SHORT_DAYS);
    let mut ids = Vec::new();
    for missed in ["all", "skip", "once"] {
        let options = json!({ "every": "2h", "schedule": "o", "missed": missed, "action": missed });
        ids.push(store.add(options));
    }
    ids.push(store.add(json!({ "every": "2h", "schedule": "o", "workflow": "closing" })));
    store.clock.set(at(now));
    let long_days = SHORT_DAYS.replace("10:00-11:00", "00:00-24:00");
    let planned = plan(&store, &long_days).recalculation.timer_totals;
    store.reload(&long_days);
    store.service.operate(Operation::Recalculate, &ids, None).unwrap();
    store.service.tick().unwrap();
    assert_eq!(planned.sends, deliveries(&store));
    planned.sends
}

fn counts(pairs: &[(&str, u64)]) -> BTreeMap<String, u64> {
    pairs.iter().map(|(action, count)| ((*action).to_owned(), *count)).collect()
}

#[test]
fn a_series_that_is_moved_into_the_past_fires_once() {
    let expected = counts(&[("all", 1), ("skip", 1), ("once", 1), ("step", 1)]);
    assert_eq!(sent_when_planned_at("2027-03-01T23:00:00Z"), expected);
}

#[test]
fn a_series_that_is_overdue_already_catches_up_as_it_is_told_to() {
    let expected = counts(&[("all", 24), ("once", 1), ("step", 1)]);
    assert_eq!(sent_when_planned_at("2027-03-03T11:00:00Z"), expected);
}
