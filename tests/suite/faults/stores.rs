//! Stores that are full, locked, read-only, damaged or not ours, and their backups.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use waitdeck::clock::Clock;

use super::{CONFIG, await_finished, counts, rows, spawn, store, verify};
use crate::cli::{failure, serve, stdout};
use crate::support::{BINARY, Sandbox};

const ADD: [&str; 4] = ["add", "new", "--duration", "1h"];

/// A store that no process has open.
fn closed_store(timers: u64) -> Sandbox {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.write("in.jsonl", rows(timers, None, |_| 3600.0));
    sandbox.json(&["import", "in.jsonl"]);
    sandbox
}

/// `command` with its environment and folder, run by `program` after `leading` arguments.
fn through(program: impl AsRef<std::ffi::OsStr>, leading: &[&str], command: &Command) -> Command {
    let mut outer = Command::new(program);
    outer.args(leading).args(command.get_args()).current_dir(command.get_current_dir().unwrap());
    outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    outer
}

/// No file may grow past `blocks` of 512 bytes: to the store, that is a full disk.
fn on_full_disk(blocks: u32, command: &Command) -> Command {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
    through("sh", &["-c", &script, BINARY], command)
}

#[test]
fn a_full_disk_refuses_an_import_whole() {
    let sandbox = closed_store(10);
    sandbox.write("in.jsonl", rows(20_000, None, |_| 3600.0));
    let output = on_full_disk(600, &sandbox.command(&["import", "in.jsonl"])).output().unwrap();
    assert!(failure(&output, 1).contains("space"));

    let _engine = serve(&sandbox);
    stdout(&sandbox.run(&ADD));
    assert_eq!(verify(&sandbox, &sandbox.service(&Clock::system())).len(), 11);
}

#[test]
fn an_engine_on_a_full_disk_loses_nothing() {
    let (sandbox, service) = store();
    sandbox.write("in.jsonl", rows(2000, None, |_| 2.0));
    sandbox.json(&["import", "in.jsonl"]);
    let mut cramped = on_full_disk(80, &sandbox.command(&["serve"]));
    let log = sandbox.path("serve.log");
    let engine =
        crate::support::Running(cramped.stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
    crate::support::eventually("a complaint", || {
        fs::read_to_string(&log).unwrap().contains("space").then_some(())
    });
    drop(engine);
    assert!(counts(&service).finished < 2000);

    let _engine = spawn(sandbox.command(&["serve"]));
    await_finished(&service, 2000);
    verify(&sandbox, &service);
}

#[test]
fn a_locked_store_can_be_read_and_says_so_to_writers() {
    let sandbox = closed_store(1);
    let holder = rusqlite::Connection::open(sandbox.path("store.db")).unwrap();
    holder.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert!(failure(&sandbox.run(&ADD), 1).contains("locked"));
    assert_eq!(sandbox.json(&["list"]).len(), 1);
    drop(holder);
    stdout(&sandbox.run(&ADD));
}

#[test]
fn a_read_only_store_says_so() {
    const NOBODY: u32 = 65534;
    let sandbox = closed_store(1);
    let mut add = sandbox.command(&ADD);
    // Permissions do not bind root, and another user may not reach the build folder.
    if rustix::process::geteuid().is_root() {
        let binary = sandbox.path("waitdeck");
        fs::hard_link(BINARY, &binary).or_else(|_| fs::copy(BINARY, &binary).map(drop)).unwrap();
        add = through(binary, &[], &add);
        add.uid(NOBODY).gid(NOBODY);
    }
    let set_modes = |folder, file| {
        fs::set_permissions(sandbox.path("store.db"), Permissions::from_mode(file)).unwrap();
        fs::set_permissions(sandbox.folder.path(), Permissions::from_mode(folder)).unwrap();
    };
    set_modes(0o555, 0o444);
    let output = add.output().unwrap();
    set_modes(0o700, 0o600);
    assert!(failure(&output, 1).contains("read-only"));
    assert_eq!(sandbox.json(&["list"]).len(), 1);
}

#[test]
fn a_file_that_we_cannot_use_is_named_and_left_alone() {
    let sandbox = closed_store(3000);
    let path = sandbox.path("store.db");
    let healthy = fs::read(&path).unwrap();
    let after = |start: &[u8], sql: &str| {
        fs::write(&path, start).unwrap();
        rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
        fs::read(&path).unwrap()
    };
    let files = [
        (healthy[..healthy.len() / 2].to_vec(), "truncated"),
        (b"name,duration\na,1h\n".repeat(50), "not a waitdeck store"),
        (after(&[], "CREATE TABLE orders (id)"), "not a waitdeck store"),
        (after(&healthy, "PRAGMA user_version = 999"), "newer"),
    ];
    for (bytes, cause) in files {
        fs::write(&path, &bytes).unwrap();
        for command in [&ADD[..], &["list"], &["serve"], &["doctor"]] {
            let message = failure(&sandbox.run(command), 1);
            assert!(
                message.contains(cause) && message.contains("store.db"),
                "{command:?}: {message}"
            );
        }
        assert!(fs::read(&path).unwrap() == bytes, "{cause}: the file was changed");
    }
}

#[test]
fn a_backup_taken_amid_firing_restores_to_a_working_store() {
    const TIMERS: u64 = 2000;
    let (sandbox, service) = store();
    let mut random = fastrand::Rng::with_seed(1);
    sandbox.write("in.jsonl", rows(TIMERS, None, |_| random.f32() * 2.0));
    let _engine = serve(&sandbox);
    sandbox.json(&["import", "in.jsonl"]);
    await_finished(&service, 100);
    sandbox.json(&["backup", "copy.db"]);
    failure(&sandbox.run(&["backup", "copy.db"]), 1);

    let restored = Sandbox::new(CONFIG);
    fs::copy(sandbox.path("copy.db"), restored.path("store.db")).unwrap();
    let service = restored.service(&Clock::system());
    assert_eq!(verify(&restored, &service).len() as u64, TIMERS);
    let _engine = serve(&restored);
    await_finished(&service, TIMERS);
    verify(&restored, &service);
}
