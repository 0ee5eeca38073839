//! A panic while the console has the terminal. The test runs itself again in a pseudo-terminal.

use std::io::Read;
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use crate::clock::Clock;

/// Names the file whose appearance sets off the panic.
const TRIGGER: &str = "WAITDECK_TEST_PANIC_TRIGGER";

fn run_until_a_thread_panics(trigger: PathBuf) {
    let clock = Clock::manual("2027-03-25T15:00:00Z".parse().unwrap());
    let mut launch = super::launch("[console]\nmouse = true", &clock);
    launch.config_path = trigger.with_extension("toml");
    thread::spawn(move || {
        while !trigger.exists() {
            thread::sleep(Duration::from_millis(10));
        }
        panic!("a readable last word");
    });
    // A console that runs on must fail the test, not hang it.
    thread::spawn(|| {
        thread::sleep(Duration::from_secs(30));
        std::process::exit(1);
    });
    assert!(crate::tui::run(launch).is_err());
}

#[test]
fn a_panic_on_any_thread_restores_the_terminal_and_ends_the_console() {
    if let Some(trigger) = std::env::var_os(TRIGGER) {
        return run_until_a_thread_panics(trigger.into());
    }
    let folder = tempfile::tempdir().unwrap();
    let trigger = folder.path().join("now");
    let size = PtySize::default();
    let pair = native_pty_system().openpty(size).unwrap();
    let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["--nocapture", "a_panic_on_any_thread_restores"]);
    command.env(TRIGGER, &trigger);
    command.env("RUST_BACKTRACE", "0");
    let mut child = pair.slave.spawn_command(command).unwrap();
    drop(pair.slave);

    let [rows, columns] = [size.rows, size.cols].map(|count| NonZero::new(count).unwrap());
    let mut parser = vt100::Parser::new(rows, columns, 0);
    let mut output = pair.master.try_clone_reader().unwrap();
    let mut bytes = [0; 8192];
    while let Ok(count @ 1..) = output.read(&mut bytes) {
        parser.process(&bytes[..count]);
        if parser.screen().alternate_screen() && parser.screen().contents().contains("? help") {
            std::fs::write(&trigger, "").unwrap();
        }
    }
    let screen = parser.screen();
    assert!(child.wait().unwrap().success(), "{}", screen.contents());
    assert!(screen.contents().contains("\na readable last word\n"), "{}", screen.contents());
    assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
    assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    let modes = format!("{:?}", pair.master.get_termios().unwrap().local_flags);
    assert!(modes.contains("ICANON"), "{modes}");
}
