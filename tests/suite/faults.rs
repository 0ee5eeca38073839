//! The real binary under faults. Each ends in recovery or a clear message, with nothing lost.

mod configs;
mod health;
mod kills;
mod outbox;
mod processes;
mod recovery;
mod slas;
mod stores;

use std::collections::HashMap;
use std::process::{Command, Stdio};

use serde_json::json;
use waitdeck::clock::Clock;
use waitdeck::model::{EventKind, Filter, Page, Sort, SortKey, State, StateCounts, Timer};
use waitdeck::service::Service;

use crate::cli::stdout;
use crate::support::{Running, Sandbox, eventually};

const CONFIG: &str = r#"
[actions.note]
command = ["sh", "-c", "cat >> fired.jsonl"]

[[workflows.chain.steps]]
name = "first"
timer = { duration = "0.05s" }

[[workflows.chain.steps]]
name = "second"
timer = { duration = "0.05s" }
"#;

/// A sandbox, and a service that only watches it.
fn store() -> (Sandbox, Service) {
    let sandbox = Sandbox::new(CONFIG);
    let service = sandbox.service(&Clock::system());
    (sandbox, service)
}

fn spawn(mut command: Command) -> Running {
    Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
}

/// JSON Lines for `count` timers with keys.
fn rows(count: u64, action: Option<&str>, mut seconds: impl FnMut(u64) -> f32) -> String {
    let row = |n| {
        let (name, duration) = (format!("t{n}"), format!("{:.3}s", seconds(n)));
        format!(
            "{}\n",
            json!({ "name": name, "key": name, "duration": duration, "action": action })
        )
    };
    (0..count).map(row).collect()
}

fn counts(service: &Service) -> StateCounts {
    service.summary().unwrap().timers
}

fn await_finished(service: &Service, count: u64) {
    eventually("the timers to fire", || (counts(service).finished >= count).then_some(()));
}

/// Every timer's history is one unbroken chain that leads to its state, ends at most once and
/// never early, and `doctor` finds nothing wrong. Returns the timers.
fn verify(sandbox: &Sandbox, service: &Service) -> Vec<Timer> {
    let all = Filter::default();
    let mut states: HashMap<i64, State> = HashMap::new();
    let mut page = Page::First;
    loop {
        let events = service.events(&all, &page, 5000).unwrap();
        let Some(last) = events.last() else { break };
        page = Page::After(last.id);
        for event in events.iter().filter(|event| event.kind == EventKind::Transition) {
            let before = states.insert(event.timer.unwrap(), event.to.unwrap());
            assert_eq!(event.from, before, "{event:?}");
            assert!(!before.is_some_and(State::has_ended), "ended twice: {event:?}");
        }
    }
    let mut timers = Vec::new();
    let keep = |timer| {
        timers.push(timer);
        true
    };
    service.each_timer(&all, Sort::by(SortKey::Id), keep).unwrap();
    assert_eq!(timers.len(), states.len());
    for timer in &timers {
        assert_eq!(states.get(&timer.id), Some(&timer.state), "timer {}", timer.id);
        if timer.state == State::Finished {
            assert!(timer.since >= timer.due.unwrap(), "timer {} fired early", timer.id);
        }
    }
    stdout(&sandbox.run(&["doctor"]));
    timers
}
