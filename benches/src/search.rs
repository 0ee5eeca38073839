//! Search, field filters and orders on a large store whose timers all have a ticket's record.

use fastrand::Rng;
use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{Filter, Order, Page, Subject};

use crate::figures::{figure, medians, poll, table_head, timed};
use crate::lateness::now;
use crate::product::Store;
use crate::{Options, Result, workload};

const PAGE: usize = 50;
/// The ended tickets were opened one after another in this time.
const HISTORY_SECONDS: f64 = 270.0 * 86400.0;
const THINGS: [&str; 12] = [
    "Printer",
    "VPN",
    "Laptop",
    "Mailbox",
    "Badge",
    "Payroll export",
    "Wi-Fi",
    "Drucker",
    "Calendar",
    "Phone",
    "Shared drive",
    "Invoice run",
];
const TROUBLES: [&str; 8] = [
    "is slow",
    "fails after update",
    "needs replacing",
    "gives wrong totals",
    "lässt sich nicht öffnen",
    "is locked",
    "asks for a password",
    "is down",
];

/// Each is a title, a filter and an order.
const QUERIES: [(&str, &str, &str); 25] = [
    ("A word in no ticket", "absent", "due"),
    ("A word in one ticket of 12", "printer", "due"),
    ("A word in one ticket of 1,000", "is:live site-417", "due"),
    ("Two words", "is:live site-417 vpn", "due"),
    ("The number of an ended ticket", "0000421", "due"),
    ("A value of one ticket in 20", "is:live .priority:P1", "due"),
    ("A value of one ticket in 400", "is:live .owner:agent-17", "due"),
    ("Two fields", "is:live .owner:agent-17 .priority:P1", "due"),
    ("A value of no ticket", ".priority:P9", "due"),
    ("A value among the ended", "is:ended .owner:agent-17", "due"),
    ("A rare word among the ended", "is:ended site-417", "due"),
    ("By a field with 4 values", "is:live", ".priority"),
    ("By a summary", "is:live", "-.summary"),
    ("By name", "is:live", "name"),
    ("By record", "is:live", "-record"),
    ("By start", "is:live", "started"),
    ("By state", "is:live", "-state"),
    ("By work left", "is:live", "left"),
    ("By progress", "is:live", "-progress"),
    ("By a field, with the ended", "", ".owner"),
    ("By start, with the ended", "", "started"),
    ("By work left, with the ended", "", "-left"),
    ("By progress, with the ended", "", "progress"),
    ("The ended by name", "is:ended", "name"),
    ("One in 20 by start, with the ended", ".priority:P1", "started"),
];

/// Gives each timer the record of a ticket, numbered from `first`.
fn with_tickets(timers: impl Iterator<Item = Value>, first: usize) -> impl Iterator<Item = Value> {
    let mut random = Rng::with_seed(first as u64);
    timers.zip(first..).map(move |(mut timer, number)| {
        let (thing, trouble) = (THINGS[random.usize(..12)], TROUBLES[random.usize(..8)]);
        timer["name"] = json!("Follow up");
        timer["record"] = json!(format!("INC-{number:07}"));
        timer["set"] = json!({
            "priority": format!("P{}", if random.u8(..20) == 0 { 1 } else { random.u8(2..=4) }),
            "owner": format!("agent-{}", random.u16(..400)),
            "team": format!("team-{}", random.u8(..24)),
            "state": "open",
            "summary": format!("{thing} {trouble} at site-{:03}", random.u16(..1000)),
        });
        timer
    })
}

pub fn run(options: &Options) -> Result<usize> {
    let size = options.sizes.last().copied().unwrap_or_default();
    let store = Store::new(options, &workload::config(0, false))?;
    let server = store.serve()?;
    let began = now() - Duration::days(300);
    for round in 0..options.history {
        let history = workload::ended(size).zip(round * size..).map(|(mut timer, number)| {
            if !options.shuffled {
                let share = number as f64 / (options.history * size) as f64;
                timer["start"] = json!(began + Duration::seconds((share * HISTORY_SECONDS) as i64));
            }
            timer
        });
        store.import(with_tickets(history, round * size))?;
        poll("the history", || Ok(server.expect_timers("finished", (round + 1) * size).is_ok()))?;
    }
    store.import(with_tickets(workload::scattered(size, 1), options.history * size))?;
    server.expect_timers("waiting", size)?;
    drop(server);
    let service = store.library()?;
    service.update_search_index()?;
    let server = store.serve()?;
    println!(
        "Milliseconds for the first {PAGE} rows, at {} waiting timers and {} times as many ended ones. \
         The store has {} MB. Medians of {} runs.\n",
        figure(size as f64),
        options.history,
        figure(store.path("store.db").metadata()?.len() as f64 / 1e6),
        options.runs
    );
    table_head(&["Query", "Filter", "Order", "Rows", "CLI", "HTTP", "Library"]);
    for (title, text, sort) in QUERIES {
        let filter = Filter::parse(text, Subject::Timers, Zone::UTC)?;
        let order = Order::parse(sort, Subject::Timers, service.now())?;
        let (key, limit) = (sort.trim_start_matches('-'), PAGE.to_string());
        let mut arguments = vec!["list", "--limit", &limit, "--sort", key, text];
        arguments.extend(order.descending.then_some("--reverse"));
        let route = format!(
            "GET /v1/timers?limit={PAGE}&filter={}&sort={key}&reverse={}",
            text.replace(' ', "+"),
            order.descending
        );
        let list = || Ok(service.list_timers(&filter, &order, &Page::First, PAGE)?);
        let rows = list()?.len();
        let took = medians(options.runs.into(), || {
            Ok([timed(|| store.cli(&arguments))?, timed(|| server.call(&route, ""))?, timed(list)?])
        })?;
        println!("| {title} | `{text}` | `{sort}` | {rows} | {} |", took.map(figure).join(" | "));
    }
    Ok(0)
}
