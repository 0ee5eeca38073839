//! The real console in a pseudo-terminal that answers no queries.

use std::io::{Read, Write};
use std::num::NonZero;
use std::process::Stdio;
use std::sync::Arc;

use parking_lot::Mutex;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{BINARY, Running, Sandbox, eventually};

const COLUMNS: NonZero<u16> = NonZero::new(100).unwrap();
const ROWS: NonZero<u16> = NonZero::new(30).unwrap();
const SUBMIT: &str = "\x13";
const RIGHT: &str = "\x1b[C";
/// From the name to a script: opens "More options", and picks the script as the source.
const TO_SCRIPT: &str = "\t\t\t\t\r\t\rscript\r\t";

#[derive(Default)]
struct Clipboard(Option<Vec<u8>>);

impl vt100::Callbacks for Clipboard {
    fn copy_to_clipboard(&mut self, _: &mut vt100::Screen, _: &[u8], base64: &[u8]) {
        self.0 = Some(base64.to_vec());
    }
}

struct Console {
    child: Box<dyn Child + Send + Sync>,
    terminal: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    parser: Arc<Mutex<vt100::Parser<Clipboard>>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn spawn(
    sandbox: &Sandbox,
    arguments: &[&str],
    adjust: impl FnOnce(&mut CommandBuilder),
) -> (Box<dyn MasterPty + Send>, Box<dyn Child + Send + Sync>) {
    let pair = native_pty_system().openpty(size(COLUMNS.get(), ROWS.get())).unwrap();
    let mut command = CommandBuilder::new(BINARY);
    command.args(arguments);
    command.cwd(sandbox.folder.path());
    for (name, value) in sandbox.command(&[]).get_envs() {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        }
    }
    adjust(&mut command);
    let child = pair.slave.spawn_command(command).unwrap();
    (pair.master, child)
}

impl Console {
    fn open(sandbox: &Sandbox, arguments: &[&str]) -> Self {
        let (terminal, child) =
            spawn(sandbox, arguments, |command| command.env("VISUAL", "sh editor.sh"));
        let parser = Arc::new(Mutex::new(vt100::Parser::new_with_callbacks(
            ROWS,
            COLUMNS,
            0,
            Clipboard::default(),
        )));
        let mut output = terminal.try_clone_reader().unwrap();
        let screen = parser.clone();
        std::thread::spawn(move || {
            let mut bytes = [0; 8192];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                screen.lock().process(&bytes[..count]);
            }
        });
        let mut console = Self { child, keys: terminal.take_writer().unwrap(), terminal, parser };
        console.expect("? help");
        console
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn expect(&mut self, text: &str) -> &mut Self {
        eventually(text, || self.parser.lock().screen().contents().contains(text).then_some(()));
        self
    }

    /// Waits until it has ended well and has left the terminal as it found it.
    fn ends(&mut self) -> &mut Self {
        assert!(eventually("the exit", || self.child.try_wait().unwrap()).success());
        eventually("the main screen", || {
            let parser = self.parser.lock();
            (!parser.screen().alternate_screen() && !parser.screen().hide_cursor()).then_some(())
        });
        let modes = format!("{:?}", self.terminal.get_termios().unwrap().local_flags);
        assert!(modes.contains("ICANON"), "{modes}");
        self
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.parser.lock().screen().contents());
        }
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
        }
    }
}

fn timer(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.json(&["list", &format!("id:{id}")]).remove(0)
}

#[test]
fn from_the_form_to_a_firing_to_a_cancellation() {
    let sandbox = Sandbox::new("");
    let mut console = Console::open(&sandbox, &[]);
    console.expect("No timers yet.").expect("engine running");
    console.press("nSoon\t1s").expect("after 1s").press(SUBMIT);
    console
        .expect("#1 Soon fired")
        .press("\r")
        .expect("Why this time")
        .expect("waiting → finished");
    console.press(&format!("nLater{SUBMIT}")).expect("Created #2 Later.");
    console.press("c").expect("Cancel timer #2?").press("y").expect("Cancelled timer #2.");
    console.press("q").ends();
    assert_eq!(
        (&timer(&sandbox, "1")["result"], &timer(&sandbox, "2")["result"]),
        (&"completed".into(), &"cancelled".into())
    );
    assert_eq!(console.parser.lock().screen().contents(), "");
}

#[test]
fn one_long_burst_loses_no_key_and_quitting_warns() {
    let sandbox = Sandbox::new("");
    let name = "x".repeat(900);
    let burst = format!("n{name}{SUBMIT}n{name}{SUBMIT}cynthird{SUBMIT}\r\x1bqy");
    Console::open(&sandbox, &[])
        .press(&burst)
        .ends()
        .expect("2 timers are waiting, and no engine is running.");
    assert_eq!(timer(&sandbox, "1")["name"], name);
    assert_eq!(timer(&sandbox, "2")["state"], "cancelled");
}

#[test]
fn it_follows_other_processes_and_takes_over_their_engine() {
    let sandbox = Sandbox::new("");
    let mut first = Console::open(&sandbox, &[]);
    first.expect("engine running");
    let mut second = Console::open(&sandbox, &[]);
    second.expect(&format!("engine in console {}", first.child.process_id().unwrap()));
    sandbox.json(&["add", "From outside", "--duration", "1h"]);
    second.expect("From outside");
    let pid = Pid::from_raw(first.child.process_id().unwrap().cast_signed()).unwrap();
    kill_process(pid, Signal::TERM).unwrap();
    first.ends();
    second.expect("engine running").terminal.resize(size(40, 10)).unwrap();
    second.parser.lock().set_size(NonZero::new(10).unwrap(), NonZero::new(40).unwrap());
    second.expect("● engine on");
}

#[test]
fn a_script_goes_through_the_editor_and_its_copied_command_gives_the_same_timer() {
    let sandbox = Sandbox::new("");
    let script = "// it's \"$HOME\"!\nanswer = current.hours * 3600;";
    sandbox.write("script.js", script);
    sandbox.write(
        "editor.sh",
        "printf 'editor> '; read key; [ \"$key\" = ok ] && cp script.js \"$1\"",
    );
    let mut console = Console::open(&sandbox, &[]);
    console.press(&format!("nScripted{TO_SCRIPT}\x0f")).expect("editor>").press("ok\r");
    console
        .expect("current.hours * 3600")
        .press("\tR-1\thours = 2")
        .expect("answer = 7200")
        .press(&format!("\t\t{RIGHT}\t2030-01-01 10:00\x07{SUBMIT}"))
        .expect("Created #1");
    sandbox.write("copied", console.parser.lock().callbacks().0.clone().unwrap());
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", "waitdeck() { \"$0\" \"$@\"; }; eval \"$(base64 -d < copied)\"", BINARY])
        .current_dir(sandbox.folder.path());
    shell.envs(sandbox.command(&[]).get_envs().filter_map(|(name, value)| Some((name, value?))));
    assert!(shell.output().unwrap().status.success());
    let service = sandbox.service(&waitdeck::clock::Clock::system());
    let [made, copied] = [1, 2].map(|id| service.timer(id).unwrap());
    assert_eq!(made.due.unwrap().to_string(), "2030-01-01T12:00:00Z");
    assert_eq!(
        (made.name, made.spec, made.due, made.record),
        (copied.name, copied.spec, copied.due, copied.record)
    );
}

#[test]
fn a_spinning_script_is_an_error_at_its_field_and_keys_go_on() {
    let sandbox = Sandbox::new("");
    let mut console = Console::open(&sandbox, &[]);
    console.press(&format!("nSpin{TO_SCRIPT}\x1b[200~for (;;) {{}}\x1b[201~\t"));
    console.expect("> Record").expect("│  × ");
}

#[test]
fn a_broken_config_is_shown_until_it_is_mended() {
    let sandbox = Sandbox::new("[schedules.shop]\nhours = { sat = [\"09:00-13:00\"] }\n");
    sandbox.write("editor.sh", "echo 'holydays = []' >> \"$1\"");
    let mut console = Console::open(&sandbox, &[]);
    console
        .press("3/shop\re")
        .expect("The config is broken")
        .expect("holydays")
        .expect("Sat 09:00-13:00");
    sandbox.write(
        "config.toml",
        "language = \"de\"\n[schedules.shop]\nhours = { sun = [\"10:00-12:00\"] }\n",
    );
    console.expect("So 10:00-12:00");
}

#[test]
fn without_a_config_it_edits_the_servers_file_and_follows_it() {
    let sandbox = Sandbox::new("[schedules.shop]\nhours = { sat = [\"09:00-13:00\"] }\n");
    sandbox.write("edited.toml", "[schedules.shop]\nhours = { sun = [\"10:00-12:00\"] }\n");
    sandbox.write("editor.sh", "cp edited.toml \"$1\"");
    let _server = Running(sandbox.command(&["serve"]).stderr(Stdio::null()).spawn().unwrap());
    let mut console = Console::open(&sandbox, &["--config", "none.toml"]);
    console.expect("in serve").press("3/shop\r").expect("Sat 09:00-13:00");
    console.press("e").expect("Sun 10:00-12:00");
    assert!(!sandbox.path("none.toml").exists());
}

#[test]
fn an_export_cannot_steer_a_terminal_and_is_exact_elsewhere() {
    let sandbox = Sandbox::new(crate::slas::DESK);
    let name = "Grüße\x1b]0;title\x07\r\u{9b}2J\u{202e}\x7f end";
    sandbox.json(&["add", name, "--duration", "1h", "--set", &format!("note={name}")]);
    sandbox.json(&["pause", "1", "--reason", name]);
    sandbox.json(&["resume", "1"]);
    sandbox.json(&["record", "set", "INC-1", "priority=P1", &format!("team={name}")]);
    for command in [
        "report --by team --format csv",
        "export timers",
        "export timers --out /dev/stdout",
        "export timers --format jsonl",
        "export events",
        "export calendar",
        "show 1",
        "show 1 --json",
    ] {
        let (terminal, mut child) =
            spawn(&sandbox, &command.split(' ').collect::<Vec<_>>(), |_| {});
        let mut shown = Vec::new();
        // On Linux the end of a terminal's output is an error.
        let _ = terminal.try_clone_reader().unwrap().read_to_end(&mut shown);
        assert!(child.wait().unwrap().success());
        let shown = String::from_utf8(shown).unwrap().replace("\r\n", "");
        assert!(shown.contains("Grüße") && shown.contains(" end"), "{command}: {shown:?}");
        assert!(
            !shown.contains(|c: char| c.is_control() || c == '\u{202e}'),
            "{command}: {shown:?}"
        );
    }
    let piped = |arguments: &[&str]| String::from_utf8(sandbox.run(arguments).stdout).unwrap();
    assert!(piped(&["export", "timers"]).contains(name));
    assert!(piped(&["report", "--by", "team", "--format", "csv"]).contains(name));
    assert!(piped(&["list", "--json"]).contains(r"\u009b2J\u202e\u007f"));
    assert_eq!(timer(&sandbox, "1")["name"], name);
}

#[test]
fn it_ends_when_its_terminal_closes() {
    // Without a controlling terminal no SIGHUP comes, and only the reads and writes can tell.
    for gets_hangup in [true, false] {
        let sandbox = Sandbox::new("");
        let (terminal, mut child) =
            spawn(&sandbox, &[], |command| command.set_controlling_tty(gets_hangup));
        let mut output = terminal.try_clone_reader().unwrap();
        let mut parser = vt100::Parser::new(ROWS, COLUMNS, 0);
        while !parser.screen().contents().contains("engine running") {
            let mut bytes = [0; 8192];
            let count = output.read(&mut bytes).unwrap();
            assert!(count > 0);
            parser.process(&bytes[..count]);
        }
        drop((output, terminal));
        assert!(eventually("the exit", || child.try_wait().unwrap()).success());
    }
}

#[test]
fn a_ticket_goes_from_the_tab_of_slas_into_the_report() {
    let sandbox = Sandbox::new(
        r#"
        [slas.resolve]
        start_when = "current.state == 'open'"
        stop_when = "current.state == 'done'"
        targets = [{ duration = "4h" }]
        "#,
    );
    let mut console = Console::open(&sandbox, &[]);
    console.press("5").expect("No ticket has a clock yet.");
    let set = |value| assert!(sandbox.run(&["record", "set", "INC-1", value]).status.success());
    set("state=open");
    console.expect("▸ running").expect("Running 1").expect("^created");
    set("state=done");
    console.expect("✓ met").press("r...").expect("All time").expect("100% met (1 of 1)");
    console.press("\r").expect("sla:resolve .state:done is:met").expect("INC-1");
    console.press("q").ends();
}

#[test]
fn own_commands_get_the_row_on_stdin_and_their_arguments_untouched() {
    let sandbox = Sandbox::new(
        r#"
        [console.commands]
        keep = { key = "6", command = ["tee", "row ${record.key}.json"] }
        fail = { key = "7", command = ["cat", "absent"] }
        page = { key = "8", command = ["sh", "page.sh"], terminal = true }
        "#,
    );
    sandbox.write("page.sh", "printf 'page> '; read key < /dev/tty; cat > paged");
    sandbox.json(&["add", "Call", "--duration", "1h", "--record", "$(A; B)", "--set", "team=desk"]);
    let mut console = Console::open(&sandbox, &[]);
    console.expect("6 keep").press("6").expect("keep: {");
    let row: Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("row $(A; B).json")).unwrap()).unwrap();
    assert_eq!([&row["timer"]["name"], &row["record"]["fields"]["team"]], ["Call", "desk"]);
    console.press("7").expect("fail failed: Status 1. cat: absent");
    console.press("8").expect("page>").press("\r").expect("page is done.");
    assert!(std::fs::read_to_string(sandbox.path("paged")).unwrap().contains("Call"));
}
