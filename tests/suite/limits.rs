//! The stated limits, on the real binary under a memory cap: far past each, and at ten times the
//! usual size below it.

use std::process::{Command, Output};

use serde_json::json;

use crate::support::{BINARY, Sandbox};

const CAP_KIB: u32 = 512 * 1024;
const MIB: usize = 1 << 20;

fn run_with_memory_cap(sandbox: &Sandbox, arguments: &str) -> Output {
    let mut command = Command::new("sh");
    let line = format!(
        "ulimit -d {CAP_KIB} && exec \"$0\" --db store.db --config config.toml {arguments}"
    );
    command
        .args(["-c", &line, BINARY])
        .current_dir(sandbox.folder.path())
        .env("LC_ALL", "C")
        .env("TZ", "UTC");
    command.output().unwrap()
}

/// A file of 2 GiB that takes no disk space.
fn endless(sandbox: &Sandbox, name: &str, start: &str) {
    let file = std::fs::File::options().write(true).open(sandbox.write(name, start)).unwrap();
    file.set_len(2048 * MIB as u64).unwrap();
}

fn assert_refused(sandbox: &Sandbox, arguments: &str, cause: &str) {
    let output = run_with_memory_cap(sandbox, arguments);
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{arguments}: {message}");
    assert!(message.contains(cause) && message.len() < 1000, "{arguments}: {message}");
}

#[test]
fn input_past_a_limit_is_refused_and_stores_nothing() {
    let sandbox = Sandbox::new("");
    let rows = [
        (json!({ "name": "n".repeat(MIB), "duration": "1h" }), "1024"),
        (
            json!({ "name": "a", "duration": "1h", "set": { "text": "x".repeat(3 * MIB) } }),
            "1048576",
        ),
        (
            json!({ "name": "a", "duration": "1h", "set": { "a.".repeat(400) + "a": 1 } }),
            "32 levels",
        ),
        (json!({ "name": "a", "script": ";".repeat(3 * MIB) }), "262144"),
        (json!({ "name": "a", "duration": "999999999999999999999d" }), "100 years"),
        (json!({ "name": "a", "at": "9999-01-01T00:00:00Z" }), "2399"),
    ];
    for (row, cause) in rows {
        sandbox.write("row.jsonl", row.to_string());
        assert_refused(&sandbox, "import row.jsonl", cause);
    }
    sandbox.write("deep.jsonl", format!("{{\"set\": {{\"a\": {}", "[".repeat(MIB)));
    assert_refused(&sandbox, "import deep.jsonl", "recursion");
    endless(&sandbox, "line.jsonl", "{\"name\": \"");
    assert_refused(&sandbox, "import line.jsonl", "4194304");
    endless(&sandbox, "line.csv", &format!("name,duration\n{}\"", "a,1h\n".repeat(MIB / 16)));
    assert_refused(&sandbox, "import line.csv", "4194304");
    endless(&sandbox, "script.js", "answer = 1;");
    assert_refused(&sandbox, "add a --script script.js", "limit");
    sandbox.write("greedy.js", "var s = 'x'; while (true) s += s;");
    assert_refused(&sandbox, "when --script greedy.js", "memory");
    assert_eq!(sandbox.json(&["list"]).len(), 0);

    endless(&sandbox, "feed.ics", "BEGIN:VCALENDAR\r\n");
    sandbox.write(
        "config.toml",
        "[schedules.a]\nhours = { mon = ['08:00-17:00'] }\nfeeds = [{ file = 'feed.ics' }]",
    );
    assert_refused(&sandbox, "config check", "32 MiB");
    endless(&sandbox, "config.toml", "# ");
    assert_refused(&sandbox, "config check", "32 MiB");
}

#[test]
fn ten_times_the_usual_size_works() {
    let schedules = (0..200).map(|n| {
        format!("[schedules.s{n}]\nhours = {{ mon-fri = ['08:00-17:00'] }}\nholidays = ['DE-BY']\n")
    });
    let event = |n: u32| {
        format!(
            "BEGIN:VEVENT\r\nUID:{n}\r\nDTSTART;VALUE=DATE:{}{:02}{:02}\r\nSUMMARY:Closed\r\nEND:VEVENT\r\n",
            2020 + n / 36,
            1 + n % 12,
            1 + n % 36 / 12
        )
    };
    let feed =
        "[schedules.fed]\nhours = { mon-fri = ['08:00-17:00'] }\nfeeds = [{ file = 'feed.ics' }]";
    let sandbox = Sandbox::new(&(schedules.collect::<String>() + feed));
    sandbox.write(
        "feed.ics",
        format!("BEGIN:VCALENDAR\r\n{}END:VCALENDAR\r\n", (0..2880).map(event).collect::<String>()),
    );

    let fields: serde_json::Map<_, _> =
        (0..2000).map(|n| (format!("field{n}"), json!("v".repeat(200)))).collect();
    let script =
        "answer = 0;\n".to_owned() + &"answer += 1; workflow.info('a line');\n".repeat(1000);
    let rows = [
        json!({ "name": "n".repeat(1000), "duration": "3650d", "schedule": "s199", "set": fields }),
        json!({ "name": "scripted", "script": script, "schedule": "fed", "start": "2027-03-01T10:00:00Z" }),
    ];
    sandbox.write("rows.jsonl", rows.map(|row| format!("{row}\n")).concat());
    let output = run_with_memory_cap(&sandbox, "import rows.jsonl --json");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(sandbox.json(&["show", "1"])[0]["state"], "waiting");
    // The feed closes the first three days of each month.
    assert_eq!(sandbox.json(&["show", "2"])[0]["due"], "2027-03-04T08:16:40Z");
}
