//! One history has one outcome, whoever moves its runs and whenever they do.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::clock::Timestamp;
use waitdeck::model::{Filter, Page};

use super::history::{self, RECORDS, perform, prepare, without_config};
use super::hours::HOUR;
use super::model::Act;
use super::outcome::{RecordOutcome, all_timers};
use crate::support::TestStore;

const ACTS: usize = 40;

struct History {
    acts: Vec<(Timestamp, Act)>,
    end: Timestamp,
}

/// The model only says which acts are possible. It is not asked for the outcome.
fn random_history(random: &mut Rng) -> History {
    let (_, mut model) = history::begin();
    let mut acts = Vec::new();
    for _ in 0..ACTS {
        model.advance(history::next_time(random, &model));
        let act = history::next_act(random, &model);
        model.apply(&act);
        println!("{} {act:?}", Timestamp::from_millis(model.now));
        acts.push((Timestamp::from_millis(model.now), act));
    }
    History { acts, end: Timestamp::from_millis(model.now + 24 * HOUR) }
}

/// An engine that wakes at each due time, until `to`.
fn keep_ticking(desk: &TestStore, to: Timestamp) {
    while let Some(due) = desk.service.tick().unwrap().filter(|due| *due <= to) {
        desk.clock.set(due);
    }
    desk.clock.set(to);
}

fn with_live_engine(history: &History) -> TestStore {
    let (desk, _) = history::begin();
    for (at, act) in &history.acts {
        keep_ticking(&desk, *at);
        perform(&desk, &desk.service, act).unwrap();
    }
    keep_ticking(&desk, history.end);
    desk
}

/// Each act has a process of its own, as on the command line.
fn through_callers(history: &History) -> TestStore {
    let (desk, _) = history::begin();
    for (at, act) in &history.acts {
        desk.clock.set(*at);
        let caller = without_config(&desk);
        prepare(&caller, act);
        perform(&desk, &caller, act).unwrap();
    }
    desk.clock.set(history.end);
    desk.service.tick().unwrap();
    desk
}

/// The engine stops somewhere between two acts, and a new one starts some time later.
fn with_restarts(history: &History, random: &mut Rng) -> TestStore {
    let (mut desk, _) = history::begin();
    for (at, act) in &history.acts {
        if random.bool() {
            keep_ticking(
                &desk,
                Timestamp::from_millis(random.i64(desk.clock.now().as_millis()..=at.as_millis())),
            );
            desk.clock.set(Timestamp::from_millis(
                random.i64(desk.clock.now().as_millis()..=at.as_millis()),
            ));
            desk.service = desk.sandbox.service(&desk.clock);
        }
        // Otherwise the act comes before the engine has caught up.
        if random.bool() {
            keep_ticking(&desk, *at);
        }
        desk.clock.set(*at);
        prepare(&desk.service, act);
        perform(&desk, &desk.service, act).unwrap();
    }
    keep_ticking(&desk, history.end);
    desk
}

/// What happened to each run and its timers, in order.
fn paths(desk: &TestStore) -> BTreeMap<i64, Vec<String>> {
    let timers = all_timers(&desk.service);
    let mut paths = BTreeMap::<_, Vec<_>>::new();
    for event in desk.service.events(&Filter::default(), &Page::After(0), usize::MAX).unwrap() {
        let timer = timers.iter().find(|timer| Some(timer.id) == event.timer);
        if let Some(run) = event.run.or(timer.and_then(|timer| timer.run)) {
            let name = timer.map(|timer| &timer.name);
            let line = format!("{:?} {name:?} {:?} {:?}", event.kind, event.to, event.reason);
            paths.entry(run).or_default().push(line);
        }
    }
    paths
}

/// What the receivers are told of the run, its timer and the record, for each run in order.
fn messages(desk: &TestStore) -> Vec<Value> {
    let store = rusqlite::Connection::open(desk.sandbox.path("store.db")).unwrap();
    let mut query = store.prepare("SELECT message FROM deliveries ORDER BY run, id").unwrap();
    let texts = query.query_map([], |row| row.get::<_, String>(0)).unwrap();
    let told = |message: Value| {
        let timer = &message["timer"];
        json!([message["run"], message["record"], timer["name"], timer["started"], timer["due"]])
    };
    texts.map(|text| told(serde_json::from_str(&text.unwrap()).unwrap())).collect()
}

#[test]
fn a_history_has_one_outcome_with_an_engine_with_callers_alone_and_with_restarts() {
    let mut fired_late = [0, 0];
    let mut deliveries = 0;
    for seed in super::seeds(160, ACTS) {
        let random = &mut Rng::with_seed(seed);
        let history = random_history(random);
        let live = with_live_engine(&history);
        let expected = RECORDS.map(|record| RecordOutcome::read(&live.service, record));
        let expected_paths = paths(&live);
        let expected_messages = messages(&live);
        deliveries += expected_messages.len();
        let others =
            [("callers", through_callers(&history)), ("restarts", with_restarts(&history, random))];
        for ((way, desk), late) in others.iter().zip(&mut fired_late) {
            for (record, expected) in RECORDS.iter().zip(&expected) {
                RecordOutcome::read(&desk.service, record).assert_is(expected, way);
            }
            let paths = paths(desk);
            for (run, expected) in &expected_paths {
                assert_eq!(&paths[run], expected, "{way}: run {run}");
            }
            assert_eq!(messages(desk), expected_messages, "{way}");
            *late += count_late(desk) - count_late(&live);
        }
    }
    assert!(deliveries > 0 && !fired_late.contains(&0), "{deliveries} {fired_late:?}");
}

fn count_late(desk: &TestStore) -> usize {
    let events = desk.service.events(&Filter::default(), &Page::After(0), usize::MAX).unwrap();
    events.iter().filter(|event| event.late.is_some_and(|late| late.as_millis() > 0)).count()
}
