//! SLA clocks against a brute-force model, however their records' changes arrive.

mod compare;
mod model;
mod teams;
mod tickets;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use waitdeck::clock::Duration;
use waitdeck::model::DatedChange;
use waitdeck::service::{RecordImportOptions, RecordRow};

use self::compare::{assert_report, assert_ticket, whole_ticket};
use self::model::Change;
use self::teams::Minute;
use self::tickets::{Desk, add_early_change, fields, instant};
use super::seeds;
use crate::slas::messages;
use crate::support::TestStore;

/// The changes of one desk.
const EPISODE: usize = 60;

/// Plays each random desk on a store of its own, and compares all of it at the end.
fn play(deliver: impl Fn(&TestStore, &Desk, &mut Rng)) {
    for seed in seeds(3 * EPISODE, EPISODE) {
        let mut random = Rng::with_seed(seed);
        let desk = Desk::random(&mut random, EPISODE);
        let store = TestStore::new(&desk.config());
        deliver(&store, &desk, &mut random);
        store.clock.set(instant(desk.end));
        // Where the rules leave a figure open, it must still not depend on the way of arrival.
        let at_once = TestStore::new(&desk.config());
        at_once.clock.set(instant(desk.end));
        import(&at_once, &desk.in_order());
        for (key, changes) in &desk.tickets {
            assert_ticket(&store, &desk, key, changes, desk.end);
            assert_eq!(whole_ticket(&store, key), whole_ticket(&at_once, key), "{changes:?}");
        }
        for _ in 0..3 {
            assert_report(&store, &desk, &mut random);
        }
        store.service.tick().unwrap();
        assert_alerts_rise(&store);
    }
}

/// No clock has sent an alert twice, or a lower one after a higher.
fn assert_alerts_rise(store: &TestStore) {
    let mut highest = BTreeMap::new();
    for message in messages(store) {
        let percent = message["alert"]["percent"].as_i64().unwrap();
        let clock = &message["clock"];
        let before = highest.insert(clock["id"].as_i64().unwrap(), percent);
        assert!(before < Some(percent), "{percent} after {before:?} for {clock}");
    }
}

/// Moves the clock on to `minute`, unless it is there already, and now and then runs the engine.
fn reach(store: &TestStore, minute: Minute, random: &mut Rng) {
    store.clock.set(store.clock.now().max(instant(minute)));
    if random.usize(..4) == 0 {
        store.service.tick().unwrap();
    }
}

fn report_late(store: &TestStore, key: &str, change: &Change) {
    let dated = DatedChange { at: instant(change.at), values: fields(change), actor: None };
    store.service.set_record_at(key, &dated).unwrap();
}

fn import(store: &TestStore, changes: &[(&str, &Change)]) {
    let options = RecordImportOptions { is_history: true, ..RecordImportOptions::default() };
    let mut import = store.service.import_records(options).unwrap();
    for (number, (key, change)) in (1..).zip(changes) {
        let (values, at) = (fields(change), Some(instant(change.at)));
        import.push(&RecordRow { number, key: (*key).into(), values, at, actor: None }).unwrap();
    }
    import.commit(|_, _| {}).unwrap();
}

#[test]
fn live_changes_without_an_engine_give_the_models_clocks_at_each_step() {
    play(|store, desk, _| {
        let mut so_far = BTreeMap::<&str, Vec<Change>>::new();
        for (key, change) in desk.in_order() {
            store.clock.set(instant(change.at));
            store.service.set_record(key, &fields(change)).unwrap();
            so_far.entry(key).or_default().push(change.clone());
            assert_ticket(store, desk, key, &so_far[key], change.at);
        }
    });
}

#[test]
fn an_engine_sends_each_alert_at_its_exact_time() {
    play(|store, desk, _| {
        let mut expected = Vec::new();
        for (key, changes) in &desk.tickets {
            for sla in desk.slas {
                for clock in sla.clocks(changes, desk.end) {
                    for (percent, at) in clock.alerts {
                        expected.push((at, key.clone(), sla.name().to_owned(), percent));
                    }
                }
            }
        }
        let changes = desk.in_order();
        let mut minutes: BTreeSet<_> = changes.iter().map(|(_, change)| change.at).collect();
        minutes.extend(expected.iter().map(|alert| alert.0).chain([desk.end]));

        let mut sent = Vec::new();
        for minute in minutes {
            store.clock.set(instant(minute) - Duration::from_seconds(0.001));
            store.service.tick().unwrap();
            let early = messages(store).split_off(sent.len());
            assert!(early.is_empty(), "before {minute}: {early:?} of {desk:?}");
            store.clock.set(instant(minute));
            store.service.tick().unwrap();
            for (key, change) in changes.iter().filter(|(_, change)| change.at == minute) {
                store.service.set_record(key, &fields(change)).unwrap();
            }
            for message in messages(store).split_off(sent.len()) {
                let text = |key: &str| message["clock"][key].as_str().unwrap().to_owned();
                let percent = message["alert"]["percent"].as_i64().unwrap();
                sent.push((minute, text("record"), text("sla"), percent));
            }
        }
        sent.sort();
        expected.sort();
        for (key, changes) in &desk.tickets {
            let [sent, expected] = [&sent, &expected]
                .map(|alerts| alerts.iter().filter(|alert| alert.1 == *key).collect::<Vec<_>>());
            assert_eq!(sent, expected, "{:?} after {changes:?}", desk.slas);
        }
    });
}

#[test]
fn changes_in_any_order_give_the_models_clocks_at_each_step() {
    play(|store, desk, random| {
        let mut so_far = BTreeMap::<&str, Vec<Change>>::new();
        let mut now = 0;
        for (key, change) in desk.shuffled(random) {
            now = change.at.max(now);
            reach(store, now, random);
            report_late(store, key, change);
            let changes = so_far.entry(key).or_default();
            changes.push(change.clone());
            changes.sort_by_key(|change| change.at);
            if changes[0] == desk.tickets[key][0] {
                assert_ticket(store, desk, key, changes, now);
            }
        }
    });
}

#[test]
fn a_change_before_the_first_export_gives_the_models_clocks() {
    for seed in seeds(3 * EPISODE, EPISODE) {
        let mut random = Rng::with_seed(seed);
        let mut desk = Desk::random(&mut random, EPISODE);
        for ticket in desk.tickets.values_mut() {
            add_early_change(&mut random, ticket);
        }
        let store = TestStore::new(&desk.config());
        store.clock.set(instant(desk.end));
        for (key, change) in desk.shuffled(&mut random) {
            report_late(&store, key, change);
        }
        for (key, changes) in &desk.tickets {
            assert_ticket(&store, &desk, key, changes, desk.end);
        }
    }
}

#[test]
fn imports_in_any_order_give_the_models_clocks() {
    play(|store, desk, random| {
        let mut changes = desk.shuffled(random);
        while !changes.is_empty() {
            let size = random.usize(1..30).min(changes.len());
            let batch: Vec<_> = changes.drain(..size).collect();
            reach(store, batch.iter().map(|(_, change)| change.at).max().unwrap(), random);
            import(store, &batch);
        }
    });
}

#[test]
fn repeats_change_nothing() {
    play(|store, desk, random| {
        let changes = desk.shuffled(random);
        for (index, (key, change)) in changes.iter().enumerate() {
            reach(store, change.at, random);
            report_late(store, key, change);
            let (key, change) = changes[random.usize(..=index)];
            match random.usize(..10) {
                0 => import(store, &changes[random.usize(..=index)..=index]),
                1..5 => report_late(store, key, change),
                _ => {}
            }
        }
        store.service.tick().unwrap();
        let sent = messages(store).len();
        import(store, &desk.in_order());
        assert_eq!(messages(store).len(), sent);
    });
}
