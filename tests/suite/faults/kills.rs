//! kill -9 at random moments. `WAITDECK_KILLS` is three times the kills of each test, and
//! `WAITDECK_SEED` picks the moments.

use std::collections::{HashMap, HashSet};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::clock::Timestamp;
use waitdeck::model::{DeliveryState, Filter, Page, RunRequest, RunState};

use super::{await_finished, counts, rows, spawn, store, verify};
use crate::support::{at, eventually};

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// Plays this test's share of the rounds. A round tells whether its kill left work half done.
pub fn play_rounds(during: &str, mut round: impl FnMut(&mut Rng) -> bool) {
    let (kills, seed) = (setting("WAITDECK_KILLS", 9).div_ceil(3), setting("WAITDECK_SEED", 1));
    let mut random = Rng::with_seed(seed);
    let interrupted = (0..kills).filter(|_| round(&mut random)).count();
    println!(
        "{during}: {kills} kills with seed {seed}, {interrupted} of them before the work was done"
    );
}

/// Goes by progress and not by time, so that kills land amid the work on any machine.
pub fn run_until(random: &mut Rng, total: u64, progress: impl Fn() -> u64) {
    let (goal, start) = (random.u64(1..total), Instant::now());
    while progress() < goal {
        assert!(start.elapsed().as_secs() < 60, "the engine makes no progress");
        sleep(Duration::from_micros(300));
    }
    sleep(Duration::from_micros(random.u64(0..3000)));
}

#[test]
fn during_firing() {
    const TIMERS: u64 = 2000;
    const RUNS: u64 = 10;
    const ALL: u64 = TIMERS + 2 * RUNS;
    play_rounds("firing", |random| {
        let (sandbox, service) = store();
        sandbox.write("in.jsonl", rows(TIMERS, None, |_| random.f32() * 0.9 + 0.1));
        sandbox.json(&["import", "in.jsonl"]);
        let run = RunRequest { workflow: "chain".into(), ..RunRequest::default() };
        (0..RUNS).for_each(|_| drop(service.start_run(&run).unwrap()));

        let engine = spawn(sandbox.command(&["serve"]));
        run_until(random, ALL, || counts(&service).finished);
        drop(engine);
        let was_busy = counts(&service).finished < ALL;

        let _engine = spawn(sandbox.command(&["serve"]));
        await_finished(&service, ALL);
        assert_eq!(verify(&sandbox, &service).len() as u64, ALL);
        let runs = service.runs(&Filter::default(), &Page::First, 100).unwrap();
        assert!(runs.iter().all(|run| run.state == RunState::Finished));
        was_busy
    });
}

#[test]
fn during_series() {
    const SERIES: u64 = 100;
    const TIMES: u64 = 20;
    play_rounds("series", |random| {
        let (sandbox, service) = store();
        // They start in the past, so all their occurrences are due one after the other.
        let row = |number| {
            let mut row = json!({ "name": "s", "every": "1m", "times": TIMES, "missed": "all" });
            row["start"] = json!("2020-01-01T00:00:00Z");
            row["key"] = json!(format!("s{number}"));
            if number % 4 == 0 {
                row["record"] = json!(format!("R{number}"));
            }
            format!("{row}\n")
        };
        sandbox.write("in.jsonl", (0..SERIES).map(row).collect::<String>());
        sandbox.json(&["import", "in.jsonl"]);

        let engine = spawn(sandbox.command(&["serve"]));
        run_until(random, SERIES * TIMES, || counts(&service).finished);
        drop(engine);
        let was_busy = counts(&service).finished < SERIES * TIMES;

        let _engine = spawn(sandbox.command(&["serve"]));
        await_finished(&service, SERIES * TIMES);
        let mut fired: HashMap<i64, Vec<Timestamp>> = HashMap::new();
        for timer in verify(&sandbox, &service) {
            fired.entry(timer.series().unwrap()).or_default().extend(timer.due);
        }
        let expected: Vec<_> =
            (1..=TIMES).map(|minute| at(&format!("2020-01-01T00:{minute:02}:00Z"))).collect();
        assert_eq!(fired.len() as u64, SERIES);
        assert!(fired.values().all(|dues| *dues == expected), "{fired:?}");
        was_busy
    });
}

#[test]
fn during_import() {
    const ROWS: u64 = 12_000;
    let file = rows(ROWS, None, |_| 3600.0);
    let (sandbox, _service) = store();
    sandbox.write("in.jsonl", &file);
    let start = Instant::now();
    sandbox.json(&["import", "in.jsonl"]);
    let usual_time = start.elapsed();

    play_rounds("import", |random| {
        let (sandbox, service) = store();
        sandbox.write("in.jsonl", &file);
        let earlier = sandbox.json(&["add", "earlier", "--duration", "1h"]).remove(0);
        let mut import = spawn(sandbox.command(&["import", "in.jsonl"]));
        sleep(usual_time.mul_f32(random.f32()));
        import.0.kill().unwrap();
        let was_acknowledged = import.0.wait().unwrap().success();

        // An import that was accepted before the kill is finished by the engine.
        let _engine = spawn(sandbox.command(&["serve"]));
        let stored = eventually("all or none", || {
            Some(counts(&service).total() - 1).filter(|stored| [0, ROWS].contains(stored))
        });
        assert!(stored == ROWS || !was_acknowledged);
        let again = sandbox.json(&["import", "in.jsonl"]).remove(0);
        assert!(again["created"] == ROWS || again["unchanged"] == ROWS, "{again}");
        assert_eq!(verify(&sandbox, &service).len() as u64, ROWS + 1);
        assert_eq!(sandbox.json(&["list", "earlier"]), [earlier]);
        !was_acknowledged
    });
}

#[test]
fn during_delivery() {
    const TIMERS: u64 = 80;
    play_rounds("delivery", |random| {
        let (sandbox, service) = store();
        sandbox.write("in.jsonl", rows(TIMERS, Some("note"), |_| 0.01));
        sandbox.json(&["import", "in.jsonl"]);
        let delivered = || service.count_deliveries(DeliveryState::Delivered).unwrap();

        let engine = spawn(sandbox.command(&["serve"]));
        run_until(random, TIMERS, delivered);
        drop(engine);
        let was_busy = delivered() < TIMERS;

        let _engine = spawn(sandbox.command(&["serve"]));
        eventually("every delivery", || (delivered() == TIMERS).then_some(()));
        let received = std::fs::read(sandbox.path("fired.jsonl")).unwrap();
        let mut ids: HashMap<i64, HashSet<String>> = HashMap::new();
        for payload in serde_json::Deserializer::from_slice(&received).into_iter::<Value>() {
            let payload = payload.unwrap();
            let timer = payload["timer"]["id"].as_i64().unwrap();
            ids.entry(timer).or_default().insert(payload["delivery"].to_string());
        }
        for timer in verify(&sandbox, &service) {
            assert_eq!(ids.get(&timer.id).map(HashSet::len), Some(1), "timer {}", timer.id);
        }
        was_busy
    });
}
