//! Stores that are full, locked, read-only, damaged or not ours, and their backups.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};

use serde_json::json;
use waitdeck::clock::Clock;

use super::{CONFIG, await_finished, counts, rows, spawn, store, verify};
use crate::cli::{failure, serve, stdout};
use crate::http::client::{Serve, listen};
use crate::support::{BINARY, Running, Sandbox, eventually, request};

const NOBODY: u32 = 65534;
const ADD: [&str; 4] = ["add", "new", "--duration", "1h"];

/// A store that no process has open.
fn closed_store(timers: u64) -> Sandbox {
    let sandbox = Sandbox::new(CONFIG);
    sandbox.write("in.jsonl", rows(timers, None, |_| 3600.0));
    sandbox.json(&["import", "in.jsonl"]);
    sandbox
}

/// `command` with its environment and folder, run by `program` after `leading` arguments.
fn run_through(
    program: impl AsRef<std::ffi::OsStr>,
    leading: &[&str],
    command: &Command,
) -> Command {
    let mut outer = Command::new(program);
    outer.args(leading).args(command.get_args()).current_dir(command.get_current_dir().unwrap());
    outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    outer
}

/// No file may grow past `blocks` of 512 bytes: to the store, that is a full disk.
pub fn on_full_disk(blocks: u32, command: &Command) -> Command {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" \"$@\"");
    run_through("sh", &["-c", &script, BINARY], command)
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
    let engine = Running(cramped.stderr(fs::File::create(&log).unwrap()).spawn().unwrap());
    eventually("a complaint", || fs::read_to_string(&log).unwrap().contains("space").then_some(()));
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
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(failure(&sandbox.run(&["doctor"]), 1).contains("locked")));
        assert!(failure(&sandbox.run(&ADD), 1).contains("locked"));
    });
    assert_eq!(sandbox.json(&["list"]).len(), 1);
    drop(holder);
    stdout(&sandbox.run(&ADD));
}

/// Runs the command while the store and its folder are read-only.
fn in_read_only_folder(sandbox: &Sandbox, arguments: &[&str]) -> Output {
    let mut command = sandbox.command(arguments);
    // Permissions do not bind root, and another user may not reach the build folder.
    if rustix::process::geteuid().is_root() {
        let binary = sandbox.path("waitdeck");
        fs::hard_link(BINARY, &binary).or_else(|_| fs::copy(BINARY, &binary).map(drop)).unwrap();
        command = run_through(binary, &[], &command);
        command.uid(NOBODY).gid(NOBODY);
    }
    let set_modes = |folder, file| {
        fs::set_permissions(sandbox.path("store.db"), Permissions::from_mode(file)).unwrap();
        fs::set_permissions(sandbox.folder.path(), Permissions::from_mode(folder)).unwrap();
    };
    set_modes(0o555, 0o444);
    let output = command.output().unwrap();
    set_modes(0o700, 0o600);
    output
}

#[test]
fn a_read_only_store_says_so() {
    let sandbox = closed_store(1);
    assert!(failure(&in_read_only_folder(&sandbox, &ADD), 1).contains("read-only"));
    assert_eq!(sandbox.json(&["list"]).len(), 1);
}

#[test]
fn a_backup_in_a_read_only_folder_can_be_read() {
    let shelf = Sandbox::new(CONFIG);
    closed_store(3).json(&["backup", shelf.path("store.db").to_str().unwrap()]);
    let output = in_read_only_folder(&shelf, &["--read-only", "list", "--json"]);
    assert_eq!(stdout(&output).lines().count(), 3);
}

#[test]
fn read_only_access_leaves_an_interrupted_import_to_the_next_writer() {
    let (sandbox, service) = store();
    let db = sandbox.database();
    db.execute_batch(
        "CREATE TRIGGER crash BEFORE INSERT ON timers BEGIN SELECT raise(ABORT, 'crash'); END",
    )
    .unwrap();
    sandbox.write("in.jsonl", rows(5000, None, |_| 3600.0));
    assert!(failure(&sandbox.run(&["import", "in.jsonl"]), 1).contains("accepted"));
    db.execute_batch("DROP TRIGGER crash").unwrap();
    sandbox.write("config.toml", "[properties]\nedited = 'yes'");

    let files = || {
        ["store.db", "store.db-wal"]
            .map(|name| fs::metadata(sandbox.path(name)).unwrap().modified().unwrap())
    };
    let before = files();
    for command in ["status", "list", "stuck", "doctor"] {
        sandbox.json(&["--read-only", command]);
    }
    assert_eq!((files(), counts(&service).total()), (before, 0));
    sandbox.json(&["status"]);
    assert_eq!(counts(&service).waiting, 5000);
}

#[test]
fn output_that_nobody_reads_does_not_keep_the_log_from_starting_over() {
    let (sandbox, service) = store();
    sandbox.write("in.jsonl", rows(3000, None, |_| 3600.0));
    sandbox.json(&["import", "in.jsonl"]);
    let db = sandbox.database();
    for line in ["list", "list --json", "export timers", "export events", "export calendar"] {
        let mut command = sandbox.command(&line.split(' ').collect::<Vec<_>>());
        let mut reader =
            Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        reader.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        service.create(&request(json!({ "name": "more", "duration": "1h" }))).unwrap();
        eventually("an empty log", || {
            db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
            (fs::metadata(sandbox.path("store.db-wal")).unwrap().len() == 0).then_some(())
        });
        assert_eq!(reader.0.try_wait().unwrap(), None, "{line} has not filled its pipe");
    }
}

#[test]
fn what_root_creates_beside_a_store_belongs_to_the_stores_owner() {
    if !rustix::process::geteuid().is_root() {
        return eprintln!("skipped: only root can give a file away");
    }
    let sandbox = Sandbox::new("");
    let store = sandbox.write("store.db", fs::read(crate::format::STORE).unwrap());
    std::os::unix::fs::chown(store, Some(NOBODY), Some(NOBODY)).unwrap();
    let server = Serve::spawn(&sandbox, &mut listen(&sandbox));
    server.address();

    let files = fs::read_dir(&sandbox.folder).unwrap().map(Result::unwrap);
    let owners: BTreeMap<String, u32> = files
        .map(|file| (file.file_name().into_string().unwrap(), file.metadata().unwrap().uid()))
        .filter(|(name, _)| name.starts_with("store.db"))
        .collect();
    for suffix in ["-engine", "-election", "-server", "-import", "-wal", ".format-1.backup"] {
        assert!(owners.contains_key(&format!("store.db{suffix}")), "{suffix}: {owners:?}");
    }
    assert!(owners.values().all(|owner| *owner == NOBODY), "{owners:?}");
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
