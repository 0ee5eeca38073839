//! The example desk with its tickets. The figures follow from the rules and the calendar.

use std::path::Path;
use std::process::Command;
use std::sync::mpsc;

use serde_json::{Value, json};
use waitdeck::clock::Duration;
use waitdeck::model::{ClockStatus, Fields, ReportRequest};
use waitdeck::service::{RecordImportOptions, RecordRow, RecordsImported};

use super::receive_webhooks;
use crate::cli::stdout;
use crate::support::{BINARY, Sandbox, TestStore, assert_sound, at};

pub const DESK: &str = include_str!("../../../assets/examples/desk.toml");
const README: &str = include_str!("../../../README.md");
const HISTORY: &str = include_str!("../../../assets/examples/history.csv");
const OPEN: &str = include_str!("../../../assets/examples/open.csv");

fn import(desk: &TestStore, file: &str, options: RecordImportOptions) -> RecordsImported {
    let mut import = desk.service.import_records(options).unwrap();
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    let columns = reader.headers().unwrap().clone();
    for (number, cells) in (2..).zip(reader.records()) {
        let mut row = RecordRow { number, ..RecordRow::default() };
        for (column, cell) in columns.iter().zip(&cells.unwrap()) {
            match column {
                "number" => row.key = cell.into(),
                "updated" => row.at = Some(at(cell)),
                _ => drop(row.values.0.insert(column.into(), cell.into())),
            }
        }
        import.push(&row).unwrap();
    }
    import.commit(|_, _| {}).unwrap()
}

/// The desk with its history, on the first working day of 2027 at 09:00 in Munich.
fn desk(config: &str) -> TestStore {
    let desk = TestStore::new(config);
    desk.clock.set(at("2027-01-04T09:00:00+01:00"));
    let options = RecordImportOptions { is_history: true, ..RecordImportOptions::default() };
    assert_eq!(import(&desk, HISTORY, options).new, 12);
    desk
}

#[test]
fn each_ticket_has_used_the_working_time_of_its_team() {
    use ClockStatus::{Breached, Cancelled, Met, Paused, Running};
    let desk = desk(DESK);
    for (key, respond, resolve) in [
        ("INC-2201", (Met, 20), (Met, 6 * 60)),
        // A P1 on a Saturday night.
        ("INC-2202", (Breached, 45), (Met, 3 * 60)),
        // It waited from Monday noon to Tuesday noon.
        ("INC-2203", (Met, 30), (Met, 2 * 60 + 5 * 60 + 30)),
        ("INC-2204", (Breached, 5 * 60), (Breached, (7 + 3 * 8 + 2) * 60)),
        ("INC-2205", (Cancelled, 40), (Cancelled, 40)),
        // It was reopened.
        ("INC-2206", (Met, 10), (Breached, (4 + 5) * 60)),
        // Munich handed it to Chicago.
        ("INC-2207", (Met, 15), (Met, (3 + 4) * 60)),
        // It became a P1 after five hours.
        ("INC-2208", (Met, 30), (Breached, 6 * 60)),
        // Christmas lies in between.
        ("INC-2209", (Met, 60), (Met, (2 + 8) * 60)),
        ("INC-2210", (Met, 30), (Breached, (7 + 2 * 8) * 60)),
        ("INC-2211", (Met, 60), (Paused, 2 * 60)),
        ("INC-2212", (Met, 60), (Running, (3 + 8) * 60)),
    ] {
        let now = desk.clock.now();
        let clocks = desk.service.record_clocks(key).unwrap().clocks;
        assert_eq!(clocks.len(), 2, "{key}");
        for (sla, (status, minutes)) in [("respond", respond), ("resolve", resolve)] {
            let clock = clocks.iter().find(|clock| clock.sla == sla).unwrap();
            let expected = (status, Duration::minutes(minutes));
            assert_eq!((clock.status(now), clock.used(now)), expected, "{sla} {key}");
        }
    }
}

#[test]
fn decembers_report_is_the_same_after_the_export_of_open_tickets() {
    let desk = desk(DESK);
    let request = ReportRequest {
        from: Some(at("2026-12-01T00:00:00Z")),
        to: Some(at("2027-01-01T00:00:00Z")),
        by: vec!["team".into()],
        ..ReportRequest::default()
    };
    let figures = || -> Vec<Value> {
        let rows = desk.service.report(&request).unwrap().rows.into_iter();
        rows.map(|row| {
            json!([
                row.sla,
                row.by["team"],
                row.met,
                row.breached,
                row.open_breaches,
                row.cancelled
            ])
        })
        .collect()
    };
    let expected = [
        json!(["resolve", "chicago", 2, 2, 1, 0]),
        json!(["resolve", "munich", 3, 1, 0, 1]),
        json!(["respond", "chicago", 3, 2, 0, 0]),
        json!(["respond", "munich", 6, 0, 0, 1]),
    ];
    assert_eq!(figures(), expected);

    let missing = Fields::from_assignments(["state=resolved"]).unwrap();
    let open = import(&desk, OPEN, RecordImportOptions { missing, ..Default::default() });
    assert_eq!([open.new, open.changed, open.unchanged], [1, 1, 1]);
    let gone = desk.service.record("INC-2212").unwrap();
    assert_eq!(gone.fields.text("state").as_deref(), Some("resolved"));
    assert_eq!(figures(), expected);
    assert_sound(&desk.service);
}

#[test]
fn the_alerts_can_be_read() {
    let (sender, bodies) = mpsc::channel();
    let desk = desk(&DESK.replace("127.0.0.1:9000", &receive_webhooks(sender)));
    for now in ["2027-01-04T09:00:00+01:00", "2027-01-04T16:00:00-06:00"] {
        desk.tick_at(now);
        desk.service.deliver().unwrap();
    }
    let texts = [
        "INC-2210 (P2, chicago): Invoices are sent twice\n\
         100% of the time to resolve is used. Due Wed 30 Dec 2026 10:00 CST, 0s left.",
        "INC-2212 (P3, chicago): Badge reader at the loading dock\n\
         75% of the time to resolve is used. Due Tue 5 Jan 2027 14:00 CST, 6h left.",
    ];
    assert_eq!(bodies.try_iter().collect::<Vec<_>>(), texts.map(|text| json!({ "text": text })));
}

/// The report's rows up to the column of cancelled clocks.
const DECEMBER: [&str; 11] = [
    "resolve chicago P1 1 0 100% 0 0",
    "resolve chicago P2 1 1 50.0% 1 0",
    "resolve chicago P3 0 1 0% 0 0",
    "resolve munich P1 0 1 0% 0 0",
    "resolve munich P2 2 0 100% 0 0",
    "resolve munich P3 1 0 100% 0 1",
    "respond chicago P1 0 1 0% 0 0",
    "respond chicago P2 2 0 100% 0 0",
    "respond chicago P3 1 1 50.0% 0 0",
    "respond munich P2 3 0 100% 0 0",
    "respond munich P3 3 0 100% 0 1",
];

/// Runs `commands` in a shell in `folder` of a copy of the examples, and gives what they print.
fn run_in_shell(commands: &str, folder: &str) -> String {
    let sandbox = Sandbox::new("");
    let (sender, _bodies) = mpsc::channel();
    let config = DESK.replace("127.0.0.1:9000", &receive_webhooks(sender));
    std::fs::create_dir_all(sandbox.path("assets/examples")).unwrap();
    for (name, text) in [("desk.toml", &*config), ("history.csv", HISTORY), ("open.csv", OPEN)] {
        sandbox.write(&format!("assets/examples/{name}"), text);
    }
    let mut shell = Command::new("/bin/sh");
    shell.args(["-e", "-c", &commands.replace("/tmp/", "./")]).current_dir(sandbox.path(folder));
    shell.env_clear().env("PATH", Path::new(BINARY).parent().unwrap());
    shell.env("HOME", sandbox.folder.path()).env("TZ", "UTC");
    stdout(&shell.output().unwrap())
}

/// The report is the last thing that is printed.
fn report_rows(printed: &str) -> Vec<String> {
    let (_, table) = printed.rsplit_once("ATTAINMENT").expect(printed);
    let first_cells = |row: &str| row.split_whitespace().take(8).collect::<Vec<_>>().join(" ");
    table.lines().skip(1).map(first_cells).collect()
}

#[test]
fn the_commands_in_the_readme_give_decembers_report() {
    let (_, section) = README.split_once("## A first SLA").unwrap();
    let (_, block) = section.split_once("```sh\n").unwrap();
    let (commands, _) = block.split_once("```").unwrap();
    assert_eq!(report_rows(&run_in_shell(commands, ".")), DECEMBER);
}

#[test]
fn the_commands_at_the_head_of_the_config_give_decembers_report() {
    let head = DESK.lines().take_while(|line| line.starts_with('#'));
    let commands: Vec<_> = head.filter_map(|line| line.strip_prefix("#   ")).collect();
    let printed = run_in_shell(&commands.join("\n"), "assets/examples");
    assert!(printed.contains("resolve INC-2207: met on"), "{printed}");
    assert_eq!(report_rows(&printed), DECEMBER);
}
