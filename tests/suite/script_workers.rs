//! What becomes of scripts and their workers when either misbehaves.

use waitdeck::clock::Duration;

use crate::script_setting::Setting;

fn fault_of(setting: &Setting, source: &str) -> String {
    setting.duration(source).answer.unwrap_err().message.en
}

fn assert_works(setting: &Setting) {
    assert_eq!(setting.duration("answer = 5").answer, Ok(Duration::seconds(5)));
}

#[test]
fn an_endless_script_times_out_and_keeps_its_log() {
    let setting = Setting::with_limits("script_timeout = \"1s\"");
    for endless in ["while (true);", "while (true) gs.getProperty('x');"] {
        let ran = setting.duration(&format!("gs.info('began'); {endless}"));
        assert!(ran.answer.unwrap_err().message.en.contains("timed out after 1s"));
        assert_eq!(ran.log[0].message, "began");
    }
    assert_works(&setting);
}

#[test]
fn deep_nesting_is_a_fault() {
    let setting = Setting::new("GMT");
    let source = format!("answer = {}1{}", "[".repeat(100_000), "]".repeat(100_000));
    assert!(fault_of(&setting, &source).contains("nests too deeply"));
    assert_works(&setting);
}

#[test]
fn a_missing_worker_is_named() {
    let setting = Setting::with_worker("no-such-waitdeck");
    assert!(fault_of(&setting, "answer = 1").contains("no-such-waitdeck"));
}

#[cfg(target_os = "linux")]
mod on_linux {
    use std::fs::read_to_string;

    use rustix::process::{Pid, Signal, getpgid, kill_process};

    use super::*;
    use crate::support::{Running, Sandbox, eventually};

    /// The processes that a thread has started.
    fn children(thread: &str) -> Vec<i32> {
        let list = read_to_string(format!("/proc/{thread}/children")).unwrap_or_default();
        list.split_whitespace().map(|pid| pid.parse().unwrap()).collect()
    }

    /// The fields of `/proc/PID/stat` after the name; None once the process has ended.
    fn status(pid: i32) -> Option<Vec<String>> {
        let stat = read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let fields: Vec<String> = stat.rsplit(") ").next()?.split(' ').map(Into::into).collect();
        (fields[0] != "Z").then_some(fields)
    }

    fn spins(pid: i32) -> bool {
        status(pid).is_some_and(|fields| fields[11].parse::<u32>().unwrap() > 30)
    }

    fn kill(pid: i32) {
        kill_process(Pid::from_raw(pid).unwrap(), Signal::KILL).unwrap();
    }

    #[test]
    fn a_greedy_script_runs_out_of_memory() {
        let setting = Setting::with_limits("script_timeout = \"1m\"\nscript_memory_mib = 64");
        for greedy in [
            "var s = 'x'; for (var i = 0; i < 40; i++) s += s;",
            "var all = [], s = 'x'.repeat(1e5); while (true) all.push(s + all.length);",
        ] {
            let fault = fault_of(&setting, greedy);
            assert!(fault.contains("64 MiB"), "{fault}");
        }
        assert_works(&setting);
    }

    #[test]
    fn a_worker_killed_while_idle_is_replaced() {
        let setting = Setting::new("GMT");
        assert_works(&setting);
        assert_works(&setting);
        let [worker] = children("thread-self")[..] else { panic!("one worker serves both") };
        kill(worker);
        assert_works(&setting);
        drop(setting);
        assert_eq!(children("thread-self"), [0; 0]);
    }

    #[test]
    fn a_worker_has_neither_the_environment_nor_the_terminal() {
        let setting = Setting::new("GMT");
        assert_works(&setting);
        let worker = children("thread-self")[0];
        let environment = read_to_string(format!("/proc/{worker}/environ")).unwrap();
        let names = environment.split_terminator('\0').filter_map(|it| it.split('=').next());
        assert_eq!(names.filter(|name| !name.ends_with("PATH")).count(), 0);
        assert_ne!(getpgid(Pid::from_raw(worker)).unwrap(), getpgid(None).unwrap());
    }

    #[test]
    fn a_spinning_script_blocks_no_other() {
        let setting = &Setting::new("GMT");
        std::thread::scope(|threads| {
            let (sender, thread) = std::sync::mpsc::channel();
            let spinner = threads.spawn(move || {
                sender.send(std::fs::read_link("/proc/thread-self").unwrap()).unwrap();
                fault_of(setting, "while (true);")
            });
            let thread = thread.recv().unwrap().display().to_string();
            let worker =
                eventually("the worker", || children(&thread).pop().filter(|it| spins(*it)));
            assert_works(setting);
            assert!(!spinner.is_finished());
            kill(worker);
            assert!(spinner.join().unwrap().contains("broke down"));
        });
    }

    #[test]
    fn a_spinning_worker_ends_with_its_parent() {
        let sandbox = Sandbox::new("[engine]\nscript_timeout = \"5m\"");
        sandbox.write("spin.js", "while (true);");
        let parent = Running(sandbox.command(&["when", "--script", "spin.js"]).spawn().unwrap());
        let worker = eventually("the worker", || {
            let threads = std::fs::read_dir(format!("/proc/{}/task", parent.0.id())).unwrap();
            let threads =
                threads.map(|it| it.unwrap().path().strip_prefix("/proc").unwrap().to_owned());
            threads.flat_map(|it| children(it.to_str().unwrap())).find(|it| spins(*it))
        });
        drop(parent);
        eventually("its end", || status(worker).is_none().then_some(()));
    }
}
