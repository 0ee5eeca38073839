//! Every feature through every interface, on stores of several sizes.

use std::cell::Cell;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;
use waitdeck::service::Service;

use crate::client::{request, send_all};
use crate::console::Console;
use crate::features::{self, Feature};
use crate::figures::{figure, percentile, poll, table_head, timed};
use crate::product::{Server, Store};
use crate::{Options, Result, lateness, workload};

/// A measure is not repeated once it has taken this long, preparation included.
const TIME_FOR_RUNS: Duration = Duration::from_secs(2);
const INTERFACES: [&str; 4] = ["console", "CLI", "HTTP", "library"];
/// The import comes last, because it grows the store.
const DISTURBANCES: [&str; 3] = ["lateness-script", "lateness-backup", "lateness-import"];

/// A filled store with a server on it.
pub struct World {
    pub size: usize,
    pub server: Server,
    pub service: Service,
    pub store: Store,
    pub webhook_port: u16,
    pub webhooks_received: Arc<AtomicUsize>,
    pub schedule_is_edited: Cell<bool>,
}

/// One row for each measure and interface, with a figure for each size.
#[derive(Default)]
struct Table {
    rows: Vec<(String, Vec<Option<f64>>)>,
}

/// Returns how many measures failed.
pub fn run(options: &Options) -> Result<usize> {
    let features = features::all();
    let names: Vec<_> = features.iter().map(|it| it.name.as_str()).chain(DISTURBANCES).collect();
    options.check_names(&names)?;
    let mut table = Table::default();
    for &size in &options.sizes {
        let mut note = |name: &str, through: &str, outcome: Result<f64>| {
            match &outcome {
                Ok(took) => eprintln!("{size} timers, {name}, {through}: {} ms", figure(*took)),
                Err(error) => eprintln!("{size} timers, {name}, {through} failed: {error}"),
            }
            table.add(format!("{name} | {through}"), outcome.ok());
        };
        let (world, import_took) = World::fill(options, size)?;
        note("filling the store with its waiting timers", "CLI", Ok(import_took));
        for feature in features.iter().filter(|feature| options.wants(&feature.name)) {
            for interface in INTERFACES.into_iter().skip(usize::from(feature.console.is_none())) {
                note(&feature.name, interface, repeat(options, || world.time(feature, interface)));
            }
        }
        for name in DISTURBANCES.into_iter().filter(|name| options.wants(name)) {
            note(name, "p99 on the stream", world.lateness_during(name, options));
        }
    }
    table.print(options);
    Ok(table.rows.iter().flat_map(|(_, figures)| figures).filter(|it| it.is_none()).count())
}

fn repeat(options: &Options, run: impl Fn() -> Result<f64>) -> Result<f64> {
    let start = Instant::now();
    let runs = (0..options.runs).take_while(|_| start.elapsed() < TIME_FOR_RUNS);
    percentile(runs.map(|_| run()).collect::<Result<_>>()?, 0.5)
}

impl World {
    /// With the milliseconds that importing the waiting timers took.
    fn fill(options: &Options, size: usize) -> Result<(Self, f64)> {
        let (webhook_port, webhooks_received) = receive_webhooks()?;
        let store = Store::new(options, &workload::config(webhook_port, false))?;
        let server = store.serve()?;
        store.write_rows("rows.jsonl", workload::ended(size))?;
        for _ in 0..options.history {
            store.cli(&["import", "rows.jsonl"])?;
        }
        poll("the history", || {
            Ok(server.expect_timers("finished", size * options.history).is_ok())
        })?;
        store.write_rows("rows.jsonl", workload::scattered(size, 1))?;
        let took = timed(|| store.cli(&["import", "rows.jsonl"]))?;
        server.expect_timers("waiting", size)?;
        store.import((0..40).map(|_| json!({"name": "broken", "script": "throw 'on purpose'"})))?;
        let runs = vec![request("POST /v1/runs", r#"{"workflow": "open"}"#); size / 100];
        send_all(&mut (0..8).map(|_| server.connect()).collect::<Result<Vec<_>>>()?, &runs)?;
        let (service, schedule_is_edited) = (store.library()?, Cell::new(false));
        service.update_search_index()?;
        let world = Self {
            size,
            server,
            service,
            store,
            webhook_port,
            webhooks_received,
            schedule_is_edited,
        };
        Ok((world, took))
    }

    /// Milliseconds for one use. Only the CLI's include starting a process.
    fn time(&self, feature: &Feature, interface: &str) -> Result<f64> {
        (feature.prepare)(self)?;
        let took = match (interface, &feature.console) {
            ("console", Some(steps)) => {
                let steps = steps(self)?;
                let (mut console, mut took) = Console::open(&self.store, "  broken ")?;
                for (keys, awaited) in steps {
                    took = console.press(&keys, &awaited)?;
                }
                return Ok(took + timed(|| (feature.finish)(self))?);
            }
            ("CLI", _) => {
                let arguments: Vec<_> = feature.cli.iter().map(String::as_str).collect();
                timed(|| self.store.cli(&arguments))?
            }
            ("HTTP", _) => {
                let mut client = self.server.connect()?;
                timed(|| client.send(&feature.http).and_then(|()| client.receive().map(drop)))?
            }
            _ => timed(|| (feature.library)(&self.service))?,
        };
        Ok(took + timed(|| (feature.finish)(self))?)
    }

    fn lateness_during(&self, name: &str, options: &Options) -> Result<f64> {
        let (store, server) = (&self.store, &self.server);
        let disturb = || match name {
            "lateness-script" => {
                let spinning =
                    json!({"name": "slow", "script": "for (;;) for (let i = 0; i < 9; i++);"});
                server.call("POST /v1/timers", &spinning.to_string()).map(drop)
            }
            "lateness-backup" => {
                store.cli(&["backup", "copy.db"])?;
                Ok(fs::remove_file(store.path("copy.db"))?)
            }
            _ => store.cli(&["import", "rows.jsonl"]).map(drop),
        };
        if name == "lateness-import" {
            store.write_rows("rows.jsonl", (0..self.size).map(workload::plain))?;
        }
        lateness::p99(server, if options.quick { 50 } else { 300 }, Some(&disturb))
    }
}

impl Table {
    fn add(&mut self, title: String, figure: Option<f64>) {
        match self.rows.iter_mut().find(|(known, _)| *known == title) {
            Some((_, figures)) => figures.push(figure),
            None => self.rows.push((title, vec![figure])),
        }
    }

    fn print(&self, options: &Options) {
        println!(
            "Milliseconds, by waiting timers, with {} times as many ended ones. Medians of up to {} runs.\n",
            options.history, options.runs
        );
        let sizes: Vec<_> = options.sizes.iter().map(|size| figure(*size as f64)).collect();
        table_head(
            &["Measure", "Through"]
                .into_iter()
                .chain(sizes.iter().map(String::as_str))
                .chain(["Last / first"])
                .collect::<Vec<_>>(),
        );
        for (title, figures) in &self.rows {
            let ends = figures.last().copied().flatten().zip(figures[0]);
            let cells = figures.iter().copied().chain([ends.map(|(last, first)| last / first)]);
            let cells: Vec<_> = cells.map(|it| it.map_or("failed".to_owned(), figure)).collect();
            println!("| {title} | {} |", cells.join(" | "));
        }
    }
}

/// A port on loopback that answers 204, and how often it has.
fn receive_webhooks() -> Result<(u16, Arc<AtomicUsize>)> {
    fn answer(socket: TcpStream, received: &AtomicUsize) -> Result<()> {
        let (mut socket, mut line, mut length) = (BufReader::new(socket), String::new(), 0);
        while socket.read_line(&mut line)? > 0 {
            if let Some(number) = line.to_lowercase().strip_prefix("content-length:") {
                length = number.trim().parse()?;
            } else if line.trim().is_empty() {
                socket.read_exact(&mut vec![0; length])?;
                socket.get_mut().write_all(b"HTTP/1.1 204 No Content\r\n\r\n")?;
                received.fetch_add(1, Ordering::Relaxed);
            }
            line.clear();
        }
        Ok(())
    }

    let listener = TcpListener::bind("127.0.0.1:0")?;
    let (port, received) = (listener.local_addr()?.port(), Arc::new(AtomicUsize::new(0)));
    let counter = received.clone();
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let counter = counter.clone();
            thread::spawn(move || answer(socket, &counter));
        }
    });
    Ok((port, received))
}
