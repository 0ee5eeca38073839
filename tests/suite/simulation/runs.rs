//! Plays a history of runs beside the model, through callers of every kind and with an engine that
//! is often down, and compares the two as it goes.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use waitdeck::ErrorKind;
use waitdeck::clock::Timestamp;
use waitdeck::config::Config;
use waitdeck::service::{Options, Service};

use super::history::{self, RECORDS, perform};
use super::model::{Act, Model};
use super::outcome::RecordOutcome;
use super::workflows::config;
use crate::support::{TestStore, assert_sound};

const EPISODE: usize = 80;
const FEATURES: [&str; 27] = [
    "a condition met before its timeout",
    "a timeout",
    "pause_when",
    "cancel_when",
    "a guard that throws",
    "a complete join",
    "an incomplete join",
    "a manual choice",
    "a run paused and resumed",
    "a run wakes another",
    "a timer follows its field",
    "a timer's error with a route",
    "a timer's error without a route",
    "a step's error with a route",
    "a step's error without a route",
    "a step retried",
    "a timer mended by a retry",
    "a timer recalculated",
    "a step by an earlier config",
    "a run migrated",
    "a timer outdated by a migration",
    "a step skipped",
    "a run sent to another step",
    "a paused run mended",
    "a caller without a config finds overdue timers",
    "a caller with another config is refused",
    "an engine with another config fires",
];

/// A process whose config has the same names, and other hours and steps.
fn with_other_config(desk: &TestStore) -> Service {
    let text = config(0).replace("08:00-", "03:00-").replace("'90m'", "'1m'");
    let catalog = Config::load(&desk.sandbox.write("other.toml", text)).unwrap().catalog;
    let options = Options { catalog, ..history::options(&desk.clock) };
    Service::open(&desk.sandbox.path("store.db"), options).unwrap()
}

fn compare(desk: &TestStore, model: &Model, record: &str) {
    RecordOutcome::read(&desk.service, record).assert_is(&model.outcome(record), record);
}

/// Returns the features that it reached.
fn episode(seed: u64) -> BTreeSet<&'static str> {
    let random = &mut Rng::with_seed(seed);
    let (mut desk, mut model) = history::begin();
    // A store with nothing live would adopt the other config.
    desk.add(json!({ "duration": "1000d" }));
    let guest = history::without_config(&desk);
    let stranger = with_other_config(&desk);
    for _ in 0..EPISODE {
        let now = history::next_time(random, &model);
        let before = RECORDS.map(|record| model.outcome(record));
        model.advance(now);
        desk.clock.set(Timestamp::from_millis(now));
        let act = history::next_act(random, &model);
        println!("{} {act:?}", Timestamp::from_millis(now));

        if random.u32(0..20) == 0 {
            desk.service = desk.sandbox.service(&desk.clock);
        }
        let is_by_guest = random.bool();
        let caller = if is_by_guest { &guest } else { &desk.service };
        history::prepare(caller, &act);
        if random.u32(0..8) == 0 && !matches!(act, Act::Configure(_)) {
            let last_event = desk.service.last_event();
            assert_eq!(perform(&desk, &stranger, &act).unwrap_err().kind, ErrorKind::Conflict);
            assert_eq!(desk.service.last_event(), last_event);
            model.reached.insert("a caller with another config is refused");
        }
        perform(&desk, caller, &act).unwrap();
        let changed = match act {
            Act::Set(record, _) | Act::Start(_, record, _) => Some(record),
            _ => None,
        };
        if is_by_guest && changed == Some(RECORDS[0]) && model.outcome(RECORDS[0]) != before[0] {
            model.reached.insert("a caller without a config finds overdue timers");
        }
        model.apply(&act);
        // A caller sees what follows from its change, with or without an engine.
        if let Some(record) = changed {
            compare(&desk, &model, record);
        }

        if random.u32(0..4) == 0 {
            let last_event = desk.service.last_event();
            let engine = random.usize(0..3);
            [&desk.service, &guest, &stranger][engine].tick().unwrap();
            if engine == 2 && desk.service.last_event() != last_event {
                model.reached.insert("an engine with another config fires");
            }
            for record in RECORDS {
                compare(&desk, &model, record);
            }
            assert_sound(&desk.service);
        }
    }
    desk.service.tick().unwrap();
    for record in RECORDS {
        compare(&desk, &model, record);
    }
    model.reached
}

#[test]
fn runs_agree_with_the_model() {
    let reached: BTreeSet<_> = super::seeds(800, EPISODE).flat_map(episode).collect();
    let missed: Vec<_> = FEATURES.iter().filter(|it| !reached.contains(*it)).collect();
    assert!(missed.is_empty(), "no history reached {missed:?}");
}
