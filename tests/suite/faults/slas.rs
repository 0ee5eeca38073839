//! kill -9 while records are imported, and while their clocks send alerts.

use std::path::Path;
use std::process::Command;

use waitdeck::clock::{Clock, Duration};
use waitdeck::config::Config;
use waitdeck::service::{Options, RecordImportOptions, RecordRow, Service};

use super::kills::{play_rounds, run_until};
use super::{spawn, verify};
use crate::slas::{fields, filter};
use crate::support::{BINARY, Sandbox, at, eventually};

/// Names the folder of the store, and so tells a copy of this test program to be the importer.
const IMPORT_INTO: &str = "WAITDECK_TEST_IMPORT_INTO";
const TICKETS: u64 = 600;

fn config(target: &str) -> String {
    format!(
        r#"
        [actions.note]
        command = ["true"]
        [slas.resolve]
        start_when = "current.state != 'resolved'"
        pause_when = "current.state == 'waiting'"
        stop_when = "current.state == 'resolved'"
        targets = [{{ duration = "{target}" }}]
        alerts = [{{ percent = 50, action = "note" }}, {{ percent = 100, action = "note" }}]"#
    )
}

fn number(sandbox: &Sandbox, sql: &str) -> u64 {
    sandbox.database().query_row(sql, [], |row| row.get(0)).map(i64::unsigned_abs).unwrap()
}

/// Imports four versions of each ticket. Every second ticket is left open, long past its target.
fn import_history(folder: &Path) {
    let options = Options {
        catalog: Config::load(&folder.join("config.toml")).unwrap().catalog,
        clock: Clock::system(),
        script_worker: Some(BINARY.into()),
        simulate_actions: false,
    };
    let service = Service::open(&folder.join("store.db"), options).unwrap();
    let options = RecordImportOptions { is_history: true, ..RecordImportOptions::default() };
    let mut import = service.import_records(options).unwrap();
    for number in 0..TICKETS {
        let last = if number % 2 == 0 { "resolved" } else { "escalated" };
        for (hour, state) in (0..).zip(["open", "waiting", "open", last]) {
            let at = Some(at("2020-03-02T10:00:00Z") + Duration::hours(hour));
            let (key, values) = (format!("T{number}"), fields(&format!("state={state}")));
            import.push(&RecordRow { number, key, values, at, actor: None }).unwrap();
        }
    }
    assert_eq!(import.commit(|_, _| {}).unwrap().refused, 0);
}

#[test]
fn during_an_import_of_records() {
    if let Some(folder) = std::env::var_os(IMPORT_INTO) {
        return import_history(folder.as_ref());
    }
    play_rounds("an import of records", |random| {
        let sandbox = Sandbox::new(&config("4h"));
        let service = sandbox.service(&Clock::system());
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "faults::slas::during_an_import_of_records"]);
        command.env(IMPORT_INTO, sandbox.folder.path());
        let clocks = |text| service.count_sla_clocks(&filter(text)).unwrap();
        let importer = spawn(command);
        run_until(random, TICKETS, || clocks(""));
        drop(importer);
        let was_busy = clocks("") < TICKETS;

        import_history(sandbox.folder.path());
        service.tick().unwrap();
        assert_eq!(["", "is:met", "is:breached"].map(clocks), [TICKETS, TICKETS / 2, TICKETS / 2]);
        assert_eq!(number(&sandbox, "SELECT count(*) FROM versions"), 3 * TICKETS);
        assert_eq!(number(&sandbox, "SELECT count(*) FROM deliveries"), TICKETS / 2);
        verify(&sandbox, &service);
        was_busy
    });
}

#[test]
fn during_alerts() {
    const CLOCKS: u64 = 200;
    const BREACHES: &str =
        "SELECT count(*) FROM deliveries WHERE message ->> '$.alert.percent' = 100";
    const REPEATS: &str =
        "SELECT count(*) FROM deliveries later JOIN deliveries earlier ON earlier.id < later.id
        WHERE earlier.message ->> '$.clock.id' = later.message ->> '$.clock.id'
            AND earlier.message ->> '$.alert.percent' >= later.message ->> '$.alert.percent'";
    play_rounds("alerts", |random| {
        let sandbox = Sandbox::new(&config("0.4s"));
        let clock = Clock::manual(Clock::system().now());
        let service = sandbox.service(&clock);
        for number in 0..CLOCKS {
            clock.advance(Duration::from_seconds(0.008));
            service.set_record(&format!("T{number}"), &fields("state=open")).unwrap();
        }
        let service = sandbox.service(&Clock::system());
        let engine = spawn(sandbox.command(&["serve"]));
        run_until(random, CLOCKS, || number(&sandbox, BREACHES));
        drop(engine);
        let was_busy = number(&sandbox, BREACHES) < CLOCKS;

        let _engine = spawn(sandbox.command(&["serve"]));
        eventually("every alert", || (number(&sandbox, BREACHES) >= CLOCKS).then_some(()));
        assert_eq!([BREACHES, REPEATS].map(|sql| number(&sandbox, sql)), [CLOCKS, 0]);
        verify(&sandbox, &service);
        was_busy
    });
}
