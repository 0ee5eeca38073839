//! Processes that race, stop and die.

use std::fs;
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use waitdeck::model::State;
use waitdeck::service::Service;

use super::{await_finished, counts, rows, spawn, store, verify};
use crate::cli::serve;
use crate::support::{BINARY, Sandbox, eventually};

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let lists: String =
        threads.flat_map(|it| fs::read_to_string(it.path().join("children"))).collect();
    lists.split_whitespace().map(|child| child.parse().unwrap()).collect()
}

/// The field of `/proc/PID/stat` at `index`, counted from the state.
fn status(pid: u32, index: usize) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(status.rsplit_once(") ")?.1.split(' ').nth(index)?.to_owned())
}

pub fn suspend(sandbox: &Sandbox, pid: u32) {
    // Stopped in the middle of a write, it would hold the store's lock until it goes on.
    let no_writer = sandbox.database();
    no_writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    signal(pid, Signal::STOP);
    eventually("it to stop", || status(pid, 0).filter(|state| state == "T"));
}

fn await_exit(pid: u32) {
    eventually("the process to end", || {
        status(pid, 0).is_none_or(|state| state == "Z").then_some(())
    });
}

pub fn await_engine(service: &Service, is_wanted: impl Fn(u32) -> bool) -> u32 {
    eventually("an engine", || {
        service.engine().map(|engine| engine.pid).filter(|pid| is_wanted(*pid))
    })
}

pub struct Console {
    child: Box<dyn Child + Send + Sync>,
    terminal: Option<Box<dyn MasterPty + Send>>,
}

impl Console {
    pub fn open(sandbox: &Sandbox) -> Self {
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        for (name, value) in sandbox.command(&[]).get_envs() {
            command.env(name, value.unwrap_or_default());
        }
        Self { child: pair.slave.spawn_command(command).unwrap(), terminal: Some(pair.master) }
    }

    /// Takes what it draws, as a terminal would.
    pub fn watched(self) -> Self {
        let mut screen = self.terminal.as_ref().unwrap().try_clone_reader().unwrap();
        std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
        self
    }

    pub fn pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_cancel_racing_a_firing_has_exactly_one_winner() {
    const TIMERS: u64 = 600;
    const RACERS: u64 = 4;
    let (sandbox, service) = store();
    let _engine = serve(&sandbox);
    sandbox.write("in.jsonl", rows(TIMERS, None, |n| 0.5 + n as f32 * 0.003));
    sandbox.json(&["import", "in.jsonl"]);

    // Each racer goes for the timers that are next to fire.
    let race = || {
        let mut won = Vec::new();
        while counts(&service).waiting > 0 {
            let next = sandbox.json(&["list", "state:waiting", "due:<0.03s", "--limit", "20"]);
            let mut cancel = sandbox.command(&["cancel", "--json"]);
            if next.is_empty() {
                continue;
            }
            let output =
                cancel.args(next.iter().map(|timer| timer["id"].to_string())).output().unwrap();
            let report: Value = serde_json::from_slice(&output.stdout).unwrap();
            let done = report["done"].as_array().unwrap();
            assert_eq!(output.status.success(), done.len() == next.len(), "a loser is told so");
            won.extend(done.iter().map(|id| id.as_i64().unwrap()));
        }
        won
    };
    let mut won: Vec<i64> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..RACERS).map(|_| scope.spawn(race)).collect();
        racers.into_iter().flat_map(|racer| racer.join().unwrap()).collect()
    });
    won.sort_unstable();
    let timers = verify(&sandbox, &service);
    let cancelled = timers.iter().filter(|timer| timer.state == State::Cancelled);
    assert_eq!(won, cancelled.map(|timer| timer.id).collect::<Vec<_>>());
    assert_eq!(counts(&service).finished, TIMERS - won.len() as u64);
    println!("cancels won {} of {TIMERS} races", won.len());
}

#[test]
fn a_suspended_engine_catches_up_in_due_order() {
    let (sandbox, service) = store();
    let engine = serve(&sandbox);
    suspend(&sandbox, engine.0.id());
    sandbox.write("in.jsonl", rows(50, None, |n| 0.5 - n as f32 * 0.009));
    sandbox.json(&["import", "in.jsonl"]);
    std::thread::sleep(Duration::from_millis(800));
    assert_eq!(counts(&service).waiting, 50);

    signal(engine.0.id(), Signal::CONT);
    await_finished(&service, 50);
    let fired = sandbox.json(&["events", "to:finished"]);
    assert!(fired.iter().map(|event| event["due"].as_str().map(crate::support::at)).is_sorted());
    assert!(fired.iter().all(|event| event["late"].as_f64().unwrap() >= 0.3));
    verify(&sandbox, &service);
}

#[test]
fn a_console_takes_over_while_eight_writers_work() {
    const EACH: u64 = 12;
    let (sandbox, service) = store();
    let first = serve(&sandbox);
    let consoles = [Console::open(&sandbox).watched(), Console::open(&sandbox).watched()];
    let write = || {
        let add = |_| sandbox.json(&["add", "w", "--duration", "0.1s"])[0]["id"].as_i64().unwrap();
        (0..EACH).map(add).collect::<Vec<_>>()
    };
    let mut acknowledged: Vec<i64> = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|_| scope.spawn(write)).collect();
        await_finished(&service, 5);
        drop(first);
        let second = await_engine(&service, |pid| consoles.iter().any(|it| it.pid() == pid));
        signal(second, Signal::KILL);
        await_engine(&service, |pid| pid != second);
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    await_finished(&service, 8 * EACH);
    acknowledged.sort_unstable();
    assert_eq!(verify(&sandbox, &service).iter().map(|it| it.id).collect::<Vec<_>>(), acknowledged);
}

#[test]
fn a_console_ends_with_its_terminal() {
    let (sandbox, service) = store();
    let mut console = Console::open(&sandbox);
    await_engine(&service, |pid| pid == console.pid());
    console.terminal = None;
    await_exit(console.pid());
    assert_eq!(service.engine(), None);
}

/// The deadline is far off, so that it is not what ends a worker.
const SCRIPTED: &str = r#"
[engine]
script_timeout = "5m"

[[workflows.scripted.steps]]
name = "pause"
timer = { duration = "0.05s" }

[[workflows.scripted.steps]]
name = "computed"
timer = { script = "while (current.spin == true && gs.getProperty('mended') != 'yes') {} answer = 0.05" }
"#;

/// Has the engine run a script, and returns its workers once one of them is at work.
fn spinning_workers(sandbox: &Sandbox, engine: u32) -> Vec<u32> {
    const USER_TICKS: usize = 11;
    sandbox.json(&["workflow", "start", "scripted", "--set", "spin=true"]);
    let is_at_work =
        |pid: &u32| status(*pid, USER_TICKS).is_some_and(|it| it.parse::<u32>().unwrap() > 15);
    eventually("a worker", || {
        Some(children(engine)).filter(|workers| workers.iter().any(is_at_work))
    })
}

fn scripted_store() -> (Sandbox, Service) {
    let sandbox = Sandbox::new(SCRIPTED);
    let service = sandbox.service(&waitdeck::clock::Clock::system());
    (sandbox, service)
}

#[test]
fn a_dying_worker_fails_only_its_own_timer() {
    let (sandbox, service) = scripted_store();
    let engine = serve(&sandbox);
    for worker in spinning_workers(&sandbox, engine.0.id()) {
        signal(worker, Signal::KILL);
    }
    eventually("the failure", || (counts(&service).error == 1).then_some(()));

    sandbox.json(&["workflow", "start", "scripted", "--set", "spin=false"]);
    await_finished(&service, 3);
    assert_eq!(counts(&service).error, 1);
    verify(&sandbox, &service);
}

#[test]
fn no_worker_outlives_a_killed_engine_and_the_next_engine_recovers_the_timer() {
    let (sandbox, service) = scripted_store();
    let engine = serve(&sandbox);
    let workers = spinning_workers(&sandbox, engine.0.id());
    drop(engine);
    workers.into_iter().for_each(await_exit);
    assert_eq!(counts(&service).executing, 1);

    // A change of the record would wait its turn behind the script.
    sandbox.write("config.toml", format!("{SCRIPTED}[properties]\nmended = 'yes'"));
    let _engine = spawn(sandbox.command(&["serve"]));
    await_finished(&service, 2);
    verify(&sandbox, &service);
}

#[test]
fn an_engine_that_is_asked_to_stop_takes_its_workers_along() {
    let (sandbox, service) = scripted_store();
    let mut engine = serve(&sandbox);
    sandbox.json(&["workflow", "start", "scripted", "--set", "spin=false"]);
    await_finished(&service, 2);
    let workers = children(engine.0.id());
    assert!(!workers.is_empty());
    signal(engine.0.id(), Signal::TERM);
    assert!(engine.0.wait().unwrap().success());
    workers.into_iter().for_each(await_exit);
}
