//! A service desk's history, from its import to its report.

pub mod history;

use std::fs::{self, File};
use std::thread::sleep;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::Value;

use crate::client::{request, send_all};
use crate::figures::{figure, medians, per_second, timed};
use crate::process::Running;
use crate::product::{Server, Store};
use crate::table::{self, Target};
use crate::{Options, Result};

const IMPORT: &str = "record import history.csv --key number --at updated --actor updated_by --no-past-alerts --json";
/// How many tickets get a late change, for each number of requests in flight.
const LATE_CHANGES: u32 = 2000;

struct Import {
    seconds: f64,
    peak_mebibytes: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let tickets = options.desk_tickets;
    let title = |tickets: u32| {
        format!("{} versions", figure(f64::from(tickets) * f64::from(history::VERSIONS)))
    };
    let tenth = import(&desk(options, tickets / 10)?, "new", tickets / 10)?;
    table::row_alone(&format!("Import of {}", title(tickets / 10)), " s", tenth.seconds);
    let store = desk(options, tickets)?;
    let full = import(&store, "new", tickets)?;
    let name = format!("Import of {}", title(tickets));
    table::row(&name, " s", "a minute,", Target::Below(1.0), &[full.seconds, 60.0]);
    let peaks = [full.peak_mebibytes, tenth.peak_mebibytes];
    table::row("Its peak memory", " MiB", "a tenth of it,", Target::AtMost(2.0), &peaks);
    let size = fs::metadata(store.path("store.db"))?.len() as f64 / f64::from(1 << 20);
    table::row_alone("The store's size", " MiB", size);
    table::row_alone("The same import again", " s", import(&store, "unchanged", tickets)?.seconds);

    let runs = usize::from(options.runs);
    for command in ["report", "report --by team,priority,month"] {
        let [took] = medians(runs, || Ok([timed(|| report(&store, command, tickets))?]))?;
        table::row(
            &format!("`{command}`"),
            " ms",
            "a second,",
            Target::Below(1.0),
            &[took, 1000.0],
        );
    }
    for command in ["sla list --limit 50", "sla list is:live"] {
        let [took] = medians(runs, || Ok([timed(|| json_lines(&store, command))?]))?;
        table::row_alone(&format!("`{command}`"), " ms", took);
    }
    let server = store.serve()?;
    for in_flight in [1, 32] {
        let rate = late_changes(&server, tickets, in_flight)?;
        table::row_alone(&format!("Late changes over HTTP, {in_flight} in flight"), "/s", rate);
    }
    Ok(())
}

/// An empty store, with the history in a file beside it.
fn desk(options: &Options, tickets: u32) -> Result<Store> {
    let store = Store::new(options, history::CONFIG)?;
    history::write(&store.path("history.csv"), tickets)?;
    Ok(store)
}

/// Imports the history. Each of its `tickets` must be counted under `outcome`.
fn import(store: &Store, outcome: &str, tickets: u32) -> Result<Import> {
    let mut command = store.command(&IMPORT.split(' ').collect::<Vec<_>>());
    command.stdout(File::create(store.path("import.json"))?);
    command.stderr(File::create(store.path("import.log"))?);
    let start = Instant::now();
    let mut process = Running(command.spawn()?);
    let mut peak_mebibytes = 0.0;
    let status = loop {
        // A process that has just ended has no memory to tell of.
        peak_mebibytes = process.peak_mebibytes().unwrap_or(peak_mebibytes);
        if let Some(status) = process.0.try_wait()? {
            break status;
        }
        sleep(Duration::from_millis(5));
    };
    let seconds = start.elapsed().as_secs_f64();
    if !status.success() {
        let log = fs::read_to_string(store.path("import.log"))?;
        return Err(format!("the import ended, {status}: {log}").into());
    }
    let counts: Value = serde_json::from_slice(&fs::read(store.path("import.json"))?)?;
    if counts[outcome] != tickets || counts["stuck"] != 0 {
        return Err(format!("not {tickets} {outcome} and none stuck: {counts}").into());
    }
    Ok(Import { seconds, peak_mebibytes })
}

/// The rows of a command that must give some.
fn json_lines(store: &Store, command: &str) -> Result<Vec<Value>> {
    let arguments: Vec<_> = command.split(' ').chain(["--json"]).collect();
    let output = store.cli(&arguments)?;
    if output.is_empty() {
        return Err(format!("{command} gave no rows").into());
    }
    output.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

/// Every ticket has had its response, so the report must count at least as many stopped clocks.
fn report(store: &Store, command: &str, tickets: u32) -> Result<()> {
    let rows = json_lines(store, &format!("{command} --from 2026-01-01 --to 2027-01-01"))?;
    let counts = rows.iter().flat_map(|row| [&row["met"], &row["breached"]]);
    let stopped: u64 = counts.filter_map(Value::as_u64).sum();
    if stopped < u64::from(tickets) {
        return Err(format!("{command} counts {stopped} clocks for {tickets} tickets").into());
    }
    Ok(())
}

/// Changes per second. Each raises a ticket's priority just after it was opened, which is before
/// all its other versions.
fn late_changes(server: &Server, tickets: u32, in_flight: u8) -> Result<f64> {
    let count = LATE_CHANGES.min(tickets);
    let mut requests = Vec::new();
    for ticket in (0..count).map(|index| index * (tickets / count)) {
        // Each measure has its own second, so that none repeats the changes of another.
        let at = Timestamp::from_second(history::opened(ticket, tickets) + i64::from(in_flight))?;
        let route = format!("PATCH /v1/records/{}?at={at}", history::key(ticket));
        let priority = if in_flight == 1 { "P1" } else { "P2" };
        requests.push(request(&route, &format!(r#"{{"priority": "{priority}"}}"#)));
    }
    let mut clients = (0..in_flight).map(|_| server.connect()).collect::<Result<Vec<_>>>()?;
    per_second(requests.len(), || send_all(&mut clients, &requests))
}
