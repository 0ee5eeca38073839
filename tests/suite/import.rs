//! Files as people have them, into timers and out again.

mod formats;
mod options;
mod records;
mod tickets;
mod times;
mod updates;

use std::process::Output;

use serde_json::{Value, json};

use crate::cli::{failure, piped, stdout};
use crate::support::Sandbox;

const START: [&str; 2] = ["--start", "2097-03-01T10:00:00Z"];

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/import/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The sandbox after a successful import.
fn imported(file: &str, options: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new("");
    sandbox.json(&[&["import", file], &START[..], options].concat());
    sandbox
}

fn attempt(sandbox: &Sandbox, name: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Output {
    sandbox.write(name, content);
    sandbox.run(&[&["import", name], options].concat())
}

/// The message of an import that must store nothing.
fn refusal(name: &str, content: impl AsRef<[u8]>, options: &[&str]) -> String {
    let sandbox = Sandbox::new("");
    let message = failure(&attempt(&sandbox, name, content, options), 1);
    assert_eq!(sandbox.json(&["list"]), [] as [Value; 0], "{message}");
    message
}

fn column(sandbox: &Sandbox, key: &str) -> Vec<Value> {
    sandbox.json(&["list", "--sort", "id"]).iter().map(|timer| timer[key].clone()).collect()
}

fn fields(sandbox: &Sandbox, id: &str) -> Value {
    sandbox.json(&["show", id])[0]["fields"].clone()
}

#[test]
fn every_way_of_saving_gives_the_same_timers() {
    let files: [(&str, &[&str]); 9] = [
        ("plain.json", &[]),
        ("plain.xlsx", &[]),
        ("plain.ods", &[]),
        ("plain.csv", &[]),
        ("plain.jsonl", &[]),
        ("libreoffice.csv", &[]),
        ("excel-german.csv", &[]),
        ("excel-unicode.txt", &[]),
        ("excel-1252.csv", &["--encoding", "windows-1252"]),
    ];
    for (file, options) in files {
        let sandbox = imported(&fixture(file), options);
        assert_eq!(column(&sandbox, "name"), ["Invoice 17", "Müller, callback"], "{file}");
        assert_eq!(
            column(&sandbox, "due"),
            ["2097-03-03T00:30:00Z", "2097-03-04T09:48:45Z"],
            "{file}"
        );
        assert_eq!(fields(&sandbox, "2"), json!({ "team": "Sales\nNorth" }), "{file}");
    }
}

#[test]
fn a_ticket_export_becomes_timers_in_one_command() {
    let sandbox = imported(&fixture("servicenow.csv"), &["--field", "Due date", "--percent", "75"]);
    assert_eq!(column(&sandbox, "name"), ["INC0010001", "INC0010002"]);
    assert_eq!(column(&sandbox, "due"), ["2097-03-04T10:00:00Z", "2097-03-07T10:00:00Z"]);
    let expected = json!({
        "number": "INC0010001", "short_description": "Mail is slow", "state": "In Progress",
        "due_date": "2097-03-05 10:00:00", "duration": "1970-01-02 03:00:00",
        "caller_id": { "value": "desk", "department": "Finance" },
        "notes": "first", "notes_9": "second", "column_10": "loose",
    });
    assert_eq!(fields(&sandbox, "1"), expected);
}

#[test]
fn columns_can_be_mapped_and_servicenow_durations_read() {
    let options = ["--map", "name=Short description", "--map", "number=key"];
    let sandbox = imported(&fixture("servicenow.csv"), &options);
    assert_eq!(column(&sandbox, "name"), ["Mail is slow", "VPN \"drops\""]);
    assert_eq!(column(&sandbox, "key"), ["INC0010001", "INC0010002"]);
    assert_eq!(column(&sandbox, "due"), ["2097-03-02T13:00:00Z", "2097-03-01T14:00:00Z"]);
}

#[test]
fn totals_are_left_out_and_an_empty_due_date_is_never_silent() {
    let rows = "Ticket;Fällig;Betrag\nT-1;01.03.2097;1.234,5\nT-2;;7\nSumme;;1.241,5\n";
    let sandbox = Sandbox::new("");
    let output = attempt(&sandbox, "in.csv", rows, &[]);
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(notes.contains("line 4") && notes.contains("in error"), "{notes}");
    assert_eq!(column(&sandbox, "state"), ["waiting", "error"]);
    assert_eq!(fields(&sandbox, "1")["betrag"], 1234.5);
    let summary = sandbox.json(&["import", "in.csv", "--skip-empty"]).remove(0);
    assert_eq!([&summary["created"], &summary["skipped"]], [1, 2]);
}

#[test]
fn a_rows_own_option_wins_over_the_command_line() {
    let sandbox = Sandbox::new("");
    let rows = "name,at,zone\na,2097-07-01 12:00,Asia/Tokyo\nb,2097-07-01 12:00,\n";
    stdout(&attempt(&sandbox, "in.csv", rows, &["--zone", "Europe/Berlin"]));
    assert_eq!(column(&sandbox, "due"), ["2097-07-01T03:00:00Z", "2097-07-01T10:00:00Z"]);
}

#[test]
fn bad_rows_are_named_by_line_and_column() {
    let rows =
        "Name,Duration,Zone\r\n\"two\r\nlines\",1h,\r\n\r\nb,soon,\r\nc,1h,Berln\r\nd,1,5h,UTC\r\n";
    let message = refusal("in.csv", rows, &[]);
    for expected in
        ["Line 5, column \"Duration\"", "Line 6, column \"Zone\"", "Europe/Berlin", "Line 7:"]
    {
        assert!(message.contains(expected), "{expected}: {message}");
    }
    let rows =
        "{\"name\":\"a\",\"duration\":\"1h\"}\n\n{\"name\":\"b\",\"duraton\":\"1h\"}\n{\"name\":\n";
    let message = refusal("in.jsonl", rows, &[]);
    for expected in ["Line 3", "Did you mean \"duration\"", "Line 4"] {
        assert!(message.contains(expected), "{expected}: {message}");
    }
}

#[test]
fn what_cannot_be_read_for_sure_is_refused_with_its_cause() {
    let long = format!("name,duration\n{},1h\n", "x".repeat(5 << 20));
    let cases: [(&str, &[u8], &str); 13] = [
        ("a.csv", b"name,duration,shedule\na,1h,office\n", "\"schedule\""),
        ("a.csv", b"name,duration,Duration\na,1h,2h\n", "both give"),
        ("a.csv", b"name,duration\nM\xfcller,1h\n", "--encoding"),
        ("a.csv", b"n\0a\0m\0e\0,\0a\0t\0\n\0", "--encoding"),
        (
            "a.csv",
            b"name,duration,note\na,1h,ok\nb,1h,\"open\nc,1h,x\n",
            "Line 3: A quotation mark",
        ),
        ("a.csv", b"name,due\na,03/04/2097\n", "--date-order"),
        ("a.csv", b"name,duration,start\na,1h,morning shift\n", "set.start=start"),
        ("a.csv", b"name,at\na,1803916800\n", "--unit \"at=unix\""),
        ("a.csv", b"name,team\na,b\n", "--field"),
        ("a.csv", b"a,1h\nb,2h\n", "No header"),
        ("a.csv", long.as_bytes(), "longer than the limit"),
        ("a.json", b"[\n  [\"a\", \"1h\"]\n]\n", "array of objects"),
        ("a.xlsx", b"PK", "not a workbook"),
    ];
    for (name, content, cause) in cases {
        let message = refusal(name, content, &[]);
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn the_date_order_settles_slashes() {
    for (order, due) in [("dmy", "2097-04-03T16:00:00Z"), ("mdy", "2097-03-04T16:00:00Z")] {
        let sandbox = Sandbox::new("");
        stdout(&attempt(
            &sandbox,
            "in.csv",
            "Chore,Due date\na,3/4/2097 4:00 PM\n",
            &["--date-order", order],
        ));
        assert_eq!(column(&sandbox, "due"), [due]);
        assert_eq!(column(&sandbox, "name"), ["a"]);
    }
}

#[test]
fn away_from_utc_a_files_dates_need_a_zone() {
    let sandbox = Sandbox::new("");
    for rows in ["name,at\na,2097-03-01 16:00\n", "name,due\na,2097-03-01 16:00\n"] {
        sandbox.write("in.csv", rows);
        let output = sandbox.command(&["import", "in.csv"]).env("TZ", "Europe/Berlin").output();
        assert!(failure(&output.unwrap(), 1).contains("--zone"), "{rows}");
    }
}

#[test]
fn keys_make_an_import_repeatable() {
    let sandbox = Sandbox::new("");
    sandbox.write("in.csv", "name,key,at\na,k1,2097-03-01\nb,k2,2097-03-02\n");
    assert_eq!(sandbox.json(&["import", "in.csv", "--dry-run"])[0]["created"], 2);
    assert!(!sandbox.path("store.db").exists());
    assert_eq!(sandbox.json(&["import", "in.csv"])[0]["created"], 2);
    assert_eq!(sandbox.json(&["import", "in.csv"])[0]["unchanged"], 2);

    let changed = "name,key,at\nc,k3,2097-03-03\nb,k2,2097-04-02\n";
    assert!(failure(&attempt(&sandbox, "in.csv", changed, &[]), 1).contains("Line 3"));
    assert_eq!(column(&sandbox, "key"), ["k1", "k2"]);
    assert_eq!(sandbox.json(&["import", "in.csv", "--update"])[0]["updated"], 1);
    assert_eq!(column(&sandbox, "due")[1], "2097-04-02T00:00:00Z");
}

#[test]
fn rows_that_are_already_due_are_counted_and_their_actions_need_a_flag() {
    let sandbox = Sandbox::new("[actions.page]\ncommand = ['true']");
    let rows = "name,Opened,action\nnew,2097-01-01 09:00,page\nold,2020-01-01 09:00,page\n\
                quiet,2020-01-01 09:00,\n";
    sandbox.write("in.csv", rows);
    let import = ["import", "in.csv", "--duration", "4h", "--map", "start=Opened"];

    let dry_run = [&import[..], &["--dry-run"]].concat();
    let counts = sandbox.json(&dry_run).remove(0);
    assert_eq!([&counts["already_due"], &counts["already_due_with_actions"]], [2, 1]);
    let notes = String::from_utf8(sandbox.run(&dry_run).stderr).unwrap();
    assert!(notes.contains("line 3): 2. With an action: 1."), "{notes}");

    assert!(failure(&sandbox.run(&import), 2).contains("--fire-overdue"));
    assert_eq!(sandbox.json(&["list"]).len(), 0);
    for flag in ["--fire-overdue", "--yes"] {
        assert_eq!(sandbox.json(&[&import[..], &[flag]].concat())[0]["created"], 3);
    }
}

#[test]
fn no_flag_is_needed_without_an_action_or_for_a_duration_of_zero() {
    let sandbox = Sandbox::new("[actions.page]\ncommand = ['true']");
    sandbox.write("in.csv", "name,at,duration,action\npast,2020-01-01,,\nnow,,0s,page\n");
    let counts = sandbox.json(&["import", "in.csv"]).remove(0);
    assert_eq!([&counts["created"], &counts["already_due"]], [2, 2]);
}

#[test]
fn a_fault_that_one_option_mends_is_said_once() {
    let sandbox = Sandbox::new("");
    let rows = |cell: &str| format!("name,due\n{}", format!("a,{cell}\n").repeat(80));
    let cases: [(&str, &[&str], &str); 4] = [
        ("1.3.2097 16:00", &[], "\"1.3.2097 16:00\" could be"),
        ("03/04/2097", &[], "--date-order"),
        ("14400", &[], "--unit"),
        ("1h", &["--schedule", "ofice"], "--schedule: Unknown"),
    ];
    for (cell, options, cause) in cases {
        sandbox.write("in.csv", rows(cell));
        let mut command = sandbox.command(&[&["import", "in.csv"], options].concat());
        let message = failure(&command.env("TZ", "Europe/Berlin").output().unwrap(), 1);
        assert_eq!(message.matches(cause).count(), 1, "{message}");
        assert!(message.contains("same fault: 79") && message.contains("rows: 80"), "{message}");
    }
}

#[test]
fn an_empty_cell_is_called_empty() {
    let message = refusal("in.csv", "name,Duration\na,\n", &[]);
    assert!(message.contains("Line 2, column \"Duration\": The cell is empty"), "{message}");
}

#[test]
fn a_stray_quotation_mark_never_takes_rows_with_it() {
    let cases = [
        ("A,1h,\"5 inch\nB,1h,x\nC,1h,\"quoted\"\n", "on line 5"),
        ("A,1h,\"5 inch\nB,1h,x\nC,2h,7\"\n", "up to line 5"),
        ("A,1h,\"Big\" sale\n", "not at a cell's end"),
        ("A,1h,\"say \\\"hi\\\"\"\n", "not at a cell's end"),
        ("A,1h, \"b\nB,1h,c\"\n", "blank"),
    ];
    for (rows, cause) in cases {
        let message = refusal("in.csv", format!("name,duration,note\nok,1h,\n{rows}"), &[]);
        assert!(message.contains("Line 3: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn joined_rows_are_found_without_a_time_cell() {
    let files = [
        "name,note\nA,\"5 inch\nB,x\nC,7\"\n",
        "name,note\nA,\"5 inch\nC,wide\"\n",
        "name,note\nA,\"5 inch\nB\nC,7\"\n",
        "name,note\nA,\"\nB,\"\n",
        "name;Duration (min);note\nA;30;\"5 inch\nB;40;x\nC;50;7\"\n",
        "name,relative,note\nA,Next day,\"5 inch\nB,Next day,7\"\n",
        "name,note,team,size\nA,\"5 inch\nB,x,y\nC,7\",z\n",
    ];
    for rows in files {
        let message = refusal("in.csv", rows, &["--duration", "1h"]);
        assert!(message.contains("Line 2: A quotation mark"), "{rows}: {message}");
    }
}

#[test]
fn a_cell_of_several_lines_is_one_cell() {
    let notes = [
        "first\nsecond",
        "Hello,\n\nit is slow, again.\nRegards,",
        "Main Street 5\nSpringfield, 12345",
        "Price\n12,50",
        "Sizes\na,b,c\n1,2,3",
    ];
    for note in notes {
        let sandbox = Sandbox::new("");
        let rows = format!("name,note\nA,\"{note}\"\n");
        stdout(&attempt(&sandbox, "in.csv", rows, &["--duration", "1h"]));
        assert_eq!(fields(&sandbox, "1"), json!({ "note": note }));
    }
}

#[test]
fn quoted_cells_stay_whole_across_the_readers_buffers() {
    let sandbox = Sandbox::new("");
    let note = format!("5\" disk, {}\nsecond, third, fourth", "x".repeat(3000));
    let row = format!("a 7\" tablet,1h,\"{}\"\r\n", note.replace('"', "\"\""));
    sandbox.write("in.csv", format!("\"Open\" tickets\nname,duration,note\n{}", row.repeat(120)));
    assert_eq!(sandbox.json(&["import", "in.csv"])[0]["created"], 120);
    assert_eq!(fields(&sandbox, "120"), json!({ "note": note }));
    assert_eq!(column(&sandbox, "name")[119], "a 7\" tablet");
}

#[test]
fn standard_input_is_json_lines() {
    let sandbox = Sandbox::new("");
    stdout(&piped(
        sandbox.command(&["import", "-"]),
        "{\"name\":\"a\",\"script\":\"answer = 3600\"}",
    ));
    assert_eq!(column(&sandbox, "state"), ["waiting"]);
}

#[test]
fn an_export_keeps_formulas_as_text_and_imports_again() {
    let source = Sandbox::new("");
    for name in ["=HYPERLINK(\"x\")", "a;b, \"c\"", "cancelled"] {
        source.json(&[
            "add",
            name,
            "--duration",
            "30h",
            "--schedule",
            "office",
            "--zone",
            "Asia/Tokyo",
        ]);
    }
    source.json(&["cancel", "3", "--reason", "@all"]);
    assert!(stdout(&source.run(&["export", "timers"])).contains("\"'=HYPERLINK(\"\"x\"\")\""));
    assert!(stdout(&source.run(&["export", "events", "to:cancelled"])).contains(",'@all,"));

    for file in ["out.csv", "out.jsonl"] {
        stdout(&source.run(&["export", "timers", "--out", file, "--delimiter", ";", "--bom"]));
        assert!(failure(&source.run(&["export", "timers", "--out", file]), 1).contains("--force"));
        let copy = Sandbox::new("");
        assert_eq!(copy.json(&["import", source.path(file).to_str().unwrap()])[0]["skipped"], 1);
        for key in ["name", "started", "due", "schedule", "zone"] {
            assert_eq!(column(&copy, key), column(&source, key)[..2], "{file}: {key}");
        }
    }
}

#[test]
fn csv_has_a_column_for_each_key_of_the_json() {
    let sandbox = Sandbox::new("");
    sandbox.json(&["add", "a", "--every", "1h"]);
    for what in ["timers", "events"] {
        let csv = stdout(&sandbox.run(&["export", what]));
        let mut columns: Vec<&str> = csv.lines().next().unwrap().split(',').collect();
        let json = sandbox.json(&["export", what]).remove(0);
        let mut keys: Vec<&String> = json.as_object().unwrap().keys().collect();
        columns.sort_unstable();
        keys.sort_unstable();
        assert_eq!(columns, keys);
    }
}

#[test]
fn the_calendar_holds_the_waiting_timers() {
    let sandbox = Sandbox::new("");
    let name = format!("a;b,c\nEND:VEVENT {}", "ü".repeat(90));
    sandbox.json(&["add", &name, "--at", "2097-03-01T16:00:00+01:00"]);
    sandbox.json(&["add", "past", "--at", "2020-03-01T16:00:00Z"]);
    let text = stdout(&sandbox.run(&["export", "calendar"]));
    assert!(text.split("\r\n").all(|line| line.len() <= 75));
    assert!(text.contains("\r\nDTSTART:20970301T150000Z\r\n"));
    let parsed = calcard::icalendar::ICalendar::parse(&text).unwrap();
    let summary = calcard::icalendar::ICalendarProperty::Summary;
    let names: Vec<_> = parsed
        .components
        .iter()
        .filter_map(|entry| entry.property(&summary)?.values[0].as_text())
        .collect();
    assert_eq!(names, [name.replace('\n', " ")]);
}

#[test]
fn an_update_with_an_emptied_date_puts_the_timer_into_error() {
    let sandbox = Sandbox::new("");
    for (date, state) in [("2099-03-01T10:00:00Z", "waiting"), ("", "error")] {
        sandbox.write("tickets.csv", format!("name,key,deadline\nPrinter,T-1,{date}\n"));
        sandbox.json(&["import", "tickets.csv", "--field", "deadline", "--update"]);
        assert_eq!(sandbox.json(&["list"])[0]["state"], state);
    }
}

#[test]
fn skipping_empty_rows_keeps_those_with_a_dotted_column() {
    let sandbox = Sandbox::new("");
    sandbox.write("tickets.csv", "name,request.deadline\nPrinter,2099-03-01T10:00:00Z\nMouse,\n");
    sandbox.json(&["import", "tickets.csv", "--field", "request.deadline", "--skip-empty"]);
    assert_eq!(column(&sandbox, "name"), ["Printer"]);
}
