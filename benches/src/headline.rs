//! The measures that have a target, each beside what it is compared with.

use std::cell::OnceCell;
use std::thread::sleep;
use std::time::Instant;

use serde_json::{Value, json};
use waitdeck::clock::{Duration, Timestamp};
use waitdeck::model::{Filter, Operation, Page, Sort, SortKey};

use crate::bare_sqlite::sqlite_rate;
use crate::client::{request, send_all};
use crate::console::{Console, row_of};
use crate::figures::{figure, medians, per_second, percentile};
use crate::lateness::{self, GAP, now, since};
use crate::peers::BullMq;
use crate::process::cpu_seconds;
use crate::product::Store;
use crate::table::{self, Target, row};
use crate::workload::plain;
use crate::{Options, Result, tickets, working_time};

type Measure = fn(&Bench) -> Result<()>;

const MEASURES: [(&str, Measure); 12] = [
    ("burst", burst),
    ("series", series_burst),
    ("import", import),
    ("http-single", |bench| create(bench, "Durable creation over HTTP, one client", 5000, 1)),
    ("http-32", |bench| create(bench, "Durable creation over HTTP, 32 clients", 30_000, 32)),
    ("tickets-rates", |bench| tickets::rates(bench.options)),
    ("tickets-growth", |bench| tickets::growth(bench.options)),
    ("lateness", steady_lateness),
    ("memory", memory),
    ("working-time", add_working_time),
    ("console", console),
    ("idle", idle),
];

struct Bench<'a> {
    options: &'a Options,
    runs: usize,
    million: OnceCell<Store>,
}

/// Returns how many measures failed. A missed target is a result, and no failure.
pub fn run(options: &Options) -> Result<usize> {
    options.check_names(&MEASURES.map(|(name, _)| name))?;
    println!("{}. Medians of {} runs.\n", BullMq::versions()?, options.runs);
    table::head();
    let bench = Bench { options, runs: options.runs.into(), million: OnceCell::new() };
    let wanted = MEASURES.iter().filter(|(name, _)| options.wants(name));
    let failures = wanted.filter_map(|(name, measure)| Some((name, measure(&bench).err()?)));
    Ok(failures.inspect(|(name, error)| eprintln!("{name} failed: {error}")).count())
}

impl Bench<'_> {
    fn store_of(&self, count: usize) -> Result<Store> {
        let store = Store::new(self.options, "")?;
        store.import((0..count).map(plain))?;
        Ok(store)
    }

    fn million(&self) -> Result<&Store> {
        if let Some(store) = self.million.get() {
            return Ok(store);
        }
        let store = self.store_of(self.options.size(1_000_000))?;
        Ok(self.million.get_or_init(|| store))
    }
}

/// From the due time until the stream's reader, or BullMQ's handler, has seen the last one.
fn burst(bench: &Bench) -> Result<()> {
    let (options, count) = (bench.options, bench.options.size(100_000));
    let ours = |lead| fire_at_once(options, count, lead, |due| json!({"at": due}));
    let theirs = |lead| Ok(BullMq::start(options)?.measure("burst", &[count, lead])?.pop());
    let mut leads = [1000 + count / 100, 1000 + count / 14];
    let figures = medians(bench.runs, || {
        Ok([with_lead(&mut leads[0], ours)?, with_lead(&mut leads[1], theirs)?])
    })?;
    let title = format!("Firing {} timers due at one instant", figure(count as f64));
    row(&title, "/s", "BullMQ", Target::AtLeast(10.0), &figures);
    Ok(())
}

/// Each firing of a series also creates its next timer. The rule is one on the business calendar.
fn series_burst(bench: &Bench) -> Result<()> {
    let (options, count) = (bench.options, bench.options.size(100_000));
    let daily = |due: Timestamp| {
        let time = due.to_utc().format("%H:%M:%S").to_string();
        json!({"every": "day", "time": time, "schedule": "24x7", "zone": "UTC"})
    };
    let series = |lead| fire_at_once(options, count, lead, daily);
    let plain = |lead| fire_at_once(options, count, lead, |due| json!({"at": due}));
    let mut leads = [2000 + count / 50; 2];
    let figures = medians(bench.runs, || {
        Ok([with_lead(&mut leads[0], series)?, with_lead(&mut leads[1], plain)?])
    })?;
    let title = format!("Firing {} series due at one instant", figure(count as f64));
    row(&title, "/s", "plain timers", Target::AtLeast(0.334), &figures);
    Ok(())
}

/// Gives the rate, or None if the timers were not created within `lead` milliseconds.
fn fire_at_once(
    options: &Options,
    count: usize,
    lead: usize,
    source: impl Fn(Timestamp) -> Value,
) -> Result<Option<f64>> {
    let store = Store::new(options, "")?;
    let server = store.serve()?;
    let mut stream = server.connect()?;
    stream.follow_firings()?;
    // A series' time of day has whole seconds.
    let due = Timestamp::from_millis((now().as_millis() + lead as i64) / 1000 * 1000 + 1000);
    store.import((0..count).map(|index| {
        let mut row = source(due);
        row["name"] = json!(format!("timer {index}"));
        row
    }))?;
    if now() >= due {
        return Ok(None);
    }
    (0..count).try_for_each(|_| stream.next_firing().map(drop))?;
    let rate = count as f64 * 1000.0 / since(due)?;
    server.expect_timers("finished", count).map(|()| Some(rate))
}

/// Lengthens the milliseconds until the burst, until all timers are created before it.
fn with_lead(lead: &mut usize, attempt: impl Fn(usize) -> Result<Option<f64>>) -> Result<f64> {
    for _ in 0..5 {
        match attempt(*lead)? {
            Some(rate) => return Ok(rate),
            None => *lead += *lead / 2,
        }
    }
    Err("the timers were never created before they were due".into())
}

/// Ours includes starting the process and reading the file; BullMQ's is `addBulk` alone.
fn import(bench: &Bench) -> Result<()> {
    let (options, count) = (bench.options, bench.options.size(100_000));
    let ours = || {
        let store = Store::new(options, "")?;
        let server = store.serve()?;
        store.write_rows("rows.jsonl", (0..count).map(plain))?;
        let rate = per_second(count, || store.cli(&["import", "rows.jsonl"]))?;
        server.expect_timers("waiting", count).map(|()| rate)
    };
    let theirs = || BullMq::start(options)?.rate("bulk", &[count]);
    let figures =
        medians(bench.runs, || Ok([ours()?, theirs()?, sqlite_rate(options, count, count)?]))?;
    row("Bulk creation through `import`", "/s", "BullMQ", Target::AtLeast(10.0), &figures);
    Ok(())
}

/// Both sides warm up on a fifth as many first.
fn create(bench: &Bench, title: &str, count: usize, in_flight: usize) -> Result<()> {
    let (options, count) = (bench.options, bench.options.size(count));
    let requests = (0..count).map(|index| request("POST /v1/timers", &plain(index).to_string()));
    let requests: Vec<_> = requests.collect();
    let ours = || {
        let store = Store::new(options, "")?;
        let server = store.serve()?;
        let mut clients = (0..in_flight).map(|_| server.connect()).collect::<Result<Vec<_>>>()?;
        send_all(&mut clients, &requests[..count / 5])?;
        let rate = per_second(count, || send_all(&mut clients, &requests))?;
        server.expect_timers("waiting", count + count / 5).map(|()| rate)
    };
    let theirs = || BullMq::start(options)?.rate("create", &[count, in_flight]);
    let limit = || sqlite_rate(options, count, in_flight);
    let figures = medians(bench.runs, || Ok([ours()?, theirs()?, limit()?]))?;
    row(title, "/s", "BullMQ", Target::AtLeast(2.0), &figures);
    Ok(())
}

fn steady_lateness(bench: &Bench) -> Result<()> {
    let (options, count) = (bench.options, bench.options.size(1000));
    let figures = medians(bench.runs, || {
        let ours = lateness::p99(&Store::new(options, "")?.serve()?, count, None)?;
        let theirs =
            BullMq::start(options)?.measure("lateness", &[count, GAP.as_millis() as usize])?;
        Ok([ours, percentile(theirs, 0.99)?])
    })?;
    row("p99 lateness at 100 timers a second", " ms", "BullMQ", Target::AtMost(0.5), &figures);
    Ok(())
}

/// Peak resident memory, in one run. Ours has also served lists and fired timers; theirs is Redis
/// alone, without Node.
fn memory(bench: &Bench) -> Result<()> {
    let count = bench.options.size(1_000_000);
    let server = bench.million()?.serve()?;
    server.expect_timers("waiting", count)?;
    lateness::p99(&server, 100, None)?;
    server.call("GET /v1/timers?limit=1000", "")?;
    server.call("GET /v1/timers?filter=absent", "")?;
    let ours = server.process.peak_mebibytes()?;
    drop(server);
    let bullmq = BullMq::start(bench.options)?;
    bullmq.rate("bulk", &[count])?;
    let title = format!("Engine memory with {} waiting, one run", figure(count as f64));
    row(&title, " MiB", "Redis", Target::AtMost(0.05), &[ours, bullmq.redis.peak_mebibytes()?]);
    Ok(())
}

fn add_working_time(bench: &Bench) -> Result<()> {
    for (hours, additions, most) in [(2, 500_000, 0.5), (2000, 20_000, 0.01)] {
        let figures =
            medians(bench.runs, || working_time::add(hours, bench.options.size(additions)))?;
        let title = format!("Adding {hours} h of working time");
        row(&title, " µs", "ule-hours", Target::AtMost(most), &figures);
    }
    Ok(())
}

/// Five times the runs, because each is short. The console runs the engine itself.
fn console(bench: &Bench) -> Result<()> {
    let drive = |store: &Store| {
        let service = store.library()?;
        let read = |page| service.timers(&Filter::default(), Sort::by(SortKey::Due), &page, 100);
        let rows = read(Page::First)?;
        // Far down the list, so that only the jump and the filter bring them to the screen.
        let (last, paused) = (&rows[99], &rows[98]);
        service.operate(Operation::Pause, &[paused.id, last.id], None)?;
        let figures = medians(bench.runs * 5, || {
            let (mut console, first_frame) = Console::open(store, &row_of(&rows[0]))?;
            let screen = console.screen();
            let below = rows.iter().map(row_of).find(|it| !screen.contains(it)).ok_or("no row")?;
            let scroll = console.press("\x1b[6~", &below)?;
            let jump = console.press("G", &row_of(last))?;
            console.press("g", &row_of(&rows[0]))?;
            let inspect = console.press("\r", "Why this time")?;
            console.press("\x1b", &row_of(&rows[1]))?;
            let filter = console.press("/\x15state:paused\r", &row_of(paused))?;
            Ok([first_frame, scroll, jump, inspect, filter])
        });
        service.operate(Operation::Resume, &[paused.id, last.id], None)?;
        figures
    };
    let (large, small) = (drive(bench.million()?)?, drive(&bench.store_of(1000)?)?);
    let titles = ["first frame", "scroll a page", "jump to the end", "inspect", "filter by state"];
    let count = figure(bench.options.size(1_000_000) as f64);
    for (index, title) in titles.iter().enumerate() {
        let title = format!("Console at {count} timers: {title}");
        row(&title, " ms", "at 1,000:", Target::AtMost(2.0), &[large[index], small[index]]);
    }
    Ok(())
}

fn idle(bench: &Bench) -> Result<()> {
    let store = bench.million()?;
    let server = store.serve()?;
    let (console, _) = Console::open(store, "timer ")?;
    let pids = [server.process.0.id(), console.pid()?];
    let used = || -> Result<_> { Ok([cpu_seconds(pids[0])?, cpu_seconds(pids[1])?]) };
    sleep(Duration::seconds(1).to_std());
    let [engine, console] = medians(bench.runs, || {
        let (start, before) = (Instant::now(), used()?);
        sleep(Duration::seconds(5).to_std());
        let (after, seconds) = (used()?, start.elapsed().as_secs_f64());
        Ok([0, 1].map(|index| (after[index] - before[index]) * 100.0 / seconds))
    })?;
    let title = format!(
        "Idle CPU at {} timers: engine {engine:.1}% and console {console:.1}%",
        figure(bench.options.size(1_000_000) as f64)
    );
    row(&title, "%", "one core,", Target::AtMost(0.01), &[engine + console, 100.0]);
    Ok(())
}
