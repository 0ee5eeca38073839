//! Drives `update` and `view` against a real service on a clock that stands still.

mod configs;
mod crash;
mod desk;
mod files;
mod forms;
mod future;
mod holds;
mod keys;
mod leaving;
mod lists;
mod mending;
mod own_commands;
mod records;
mod report;
mod runs;
mod screens;
mod series;
mod slas;
mod stuck;
mod tools;
mod undo;
mod views;

use std::collections::VecDeque;
use std::path::Path;

use crossterm::event::{Event, KeyCode};
use ratatui::buffer::Buffer;
use ratatui::layout::Size;
use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::Launch;
use super::effect::Effect;
use super::keys::Key;
use super::model::Model;
use super::update::{Message, update};
use super::view::view;
use crate::calendar::Zone;
use crate::clock::{Clock, Duration};
use crate::config::Config;
use crate::model::{Operation, State, TimerId};
use crate::service::{EngineStatus, Options, Service};
use crate::testing::script_worker;
use crate::text::Language;

const CONFIG: &str = r#"
[schedules.office-de]
zone = "Europe/Berlin"
hours = { mon-fri = ["08:00-17:00"] }
holidays = ["DE-BY"]

[schedules.tokyo]
zone = "Asia/Tokyo"
hours = { mon-fri = ["09:00-12:00", "13:00-18:00"] }

[actions.notify-lead]
command = ["waitdeck-test-no-such-program"]
attempts = 1

[workflows.incident-sla]
description = "Warns halfway to the deadline"
schedule = "office-de"
steps = [
  { name = "acknowledge", set = { team = "network" } },
  { name = "SLA warning", timer = { field = "resolve_by", percent = 50, schedule = "workflow" } },
  { name = "notify", action = "notify-lead" },
  { name = "SLA breach", timer = { field = "resolve_by", schedule = "workflow" } },
]

[workflows.approval]
steps = [
  { name = "decide", manual = "Approve it?", on = { approve = "book", reject = "done" } },
  { name = "book", timer = { duration = "1h" } },
  { name = "done", end = true },
]
"#;

struct Console {
    model: Model,
    service: Service,
    clock: Clock,
    /// Queries and jobs that have not run yet.
    pending: VecDeque<Effect>,
    /// Every other effect so far.
    effects: Vec<Effect>,
}

fn config(text: &str) -> Config {
    Config::parse(text, Path::new(".")).unwrap()
}

fn launch(extra_config: &str, clock: &Clock) -> Launch {
    let config = config(&format!("{CONFIG}\n{extra_config}"));
    let options = Options {
        catalog: config.catalog.clone(),
        clock: clock.clone(),
        script_worker: Some(script_worker()),
        ..Options::default()
    };
    Launch {
        service: Service::in_memory(options).unwrap().acting_as("ops1 (console)"),
        config,
        config_path: "config.toml".into(),
        language: Language::English,
        viewer_zone: Zone::parse("Europe/Berlin").unwrap(),
        ascii: false,
        is_demo: false,
    }
}

impl Console {
    /// On an empty store, on Thursday 25 March 2027 at 16:00 in Berlin, before any query has run.
    fn with(extra_config: &str, adjust: impl FnOnce(&mut Launch)) -> Self {
        let clock = Clock::manual("2027-03-25T15:00:00Z".parse().unwrap());
        let mut launch = launch(extra_config, &clock);
        adjust(&mut launch);
        let model = Model::new(&launch, Size::new(100, 30), false).unwrap();
        let mut console = Self {
            model,
            service: launch.service,
            clock,
            pending: VecDeque::new(),
            effects: Vec::new(),
        };
        console.send(Message::Engine(Some(EngineStatus::Running)));
        console
    }

    /// With its own `config`, on a store that other services use as well.
    fn on_store(path: &Path, config: Config) -> Self {
        let mut console = Self::with("", |launch| {
            let clock = Clock::manual(launch.service.now());
            let options = Options { catalog: config.catalog.clone(), clock, ..Options::default() };
            launch.service = Service::open(path, options).unwrap();
            launch.config = config;
        });
        console.resize(80, 24);
        console
    }

    fn empty() -> Self {
        Self::with("", |_| {})
    }

    /// Timers named `timer 1` and so on, one minute apart.
    fn numbered(count: usize) -> Self {
        let mut console = Self::empty();
        let request =
            |number| json!({ "name": format!("timer {number}"), "duration": format!("{number}m") });
        let requests: Vec<_> =
            (1..=count).map(|number| serde_json::from_value(request(number)).unwrap()).collect();
        console.service.create_all(&requests).unwrap();
        console.refresh();
        console
    }

    /// At 16:20, with a timer in every state, two runs and a failed delivery.
    fn busy() -> Self {
        let mut console = Self::empty();
        let start =
            |request| console.service.start_run(&serde_json::from_value(request).unwrap()).unwrap();
        let fields = json!({ "priority": 3, "resolve_by": "2027-03-30T09:00:00Z" });
        start(json!({ "workflow": "incident-sla", "record": "INC-2207", "set": fields }));
        start(json!({ "workflow": "approval", "record": "REQ-1042" }));
        console.add(json!({ "name": "Payment hold ORD-881", "duration": "20m 42s", "action": "notify-lead" }));
        console
            .add(json!({ "name": "End-of-day report", "duration": "1h", "schedule": "office-de" }));
        console
            .add(json!({ "name": "Tokyo handover 東京", "duration": "3h", "schedule": "tokyo" }));
        console
            .add(json!({ "name": "Contract review", "duration": "28h", "schedule": "office-de" }));
        let paused = console.add(json!({ "name": "Dunning step 2", "duration": "40m" }));
        let cancelled = console.add(json!({ "name": "Callback INC-2190", "duration": "3h" }));
        console.add(
            json!({ "name": "Auto-close REQ-17", "duration": "19m 58s", "action": "notify-lead" }),
        );
        console.clock.advance(Duration::minutes(10));
        console.add(json!({ "name": "Vendor follow-up", "field": "due", "record": "PO-7", "set": { "vendor": "acme" } }));
        console.service.operate(Operation::Pause, &[paused], None).unwrap();
        console.service.operate(Operation::Cancel, &[cancelled], Some("customer replied")).unwrap();
        console.clock.advance(Duration::millis(598_012));
        console.service.tick().unwrap();
        console.service.deliver().unwrap();
        console.clock.advance(Duration::millis(1988));
        console.refresh();
        console
    }

    fn add(&self, options: Value) -> TimerId {
        self.service.create(&serde_json::from_value(options).unwrap()).unwrap().timer.id
    }

    fn send(&mut self, message: Message) {
        for effect in update(&mut self.model, self.clock.now(), message) {
            match effect {
                Effect::Load(..) | Effect::Do(_) => self.pending.push_back(effect),
                _ => self.effects.push(effect),
            }
        }
    }

    /// Runs queries and jobs until there are none, and draws.
    fn run_pending(&mut self) {
        while let Some(effect) = self.pending.pop_front() {
            match effect {
                Effect::Load(query, _) => {
                    let answer = query.answer(&self.service);
                    self.send(Message::Answered(query, answer));
                }
                Effect::Do(job) => self.send(Message::Done(job.perform(&self.service))),
                _ => unreachable!(),
            }
        }
        self.draw();
    }

    /// After a change from outside the console.
    fn refresh(&mut self) {
        self.send(Message::StoreChanged);
        self.run_pending();
    }

    fn pass(&mut self, time: Duration) {
        self.clock.advance(time);
        self.service.tick().unwrap();
        self.send(Message::Tick);
        self.refresh();
    }

    fn reload(&mut self, text: &str) {
        let config = config(text);
        self.service.set_catalog(config.catalog.clone());
        self.send(Message::Config(Ok(Box::new(config))));
        self.run_pending();
    }

    /// Letters, and names such as `<enter>`, with no answer from the store in between.
    fn type_ahead(&mut self, keys: &str) {
        for key in parse_keys(keys) {
            self.send(Message::Input(Event::Key(key.into())));
        }
    }

    /// The same, slowly.
    fn press(&mut self, keys: &str) -> &mut Self {
        self.run_pending();
        for key in parse_keys(keys) {
            self.send(Message::Input(Event::Key(key.into())));
            self.run_pending();
        }
        if super::update::awaits_next_letter(&self.model) {
            // The operator types no more. The clock stays, so that the screens do.
            self.model.in_flight.typed_ahead_since = self.model.now - Duration::millis(500);
            self.send(Message::Tick);
            self.run_pending();
        }
        self
    }

    fn resize(&mut self, width: u16, height: u16) {
        self.send(Message::Input(Event::Resize(width, height)));
        self.run_pending();
    }

    fn draw(&mut self) -> Buffer {
        let mut frame = Buffer::empty(self.model.size.into());
        let drawn = view(&self.model, &mut frame);
        self.send(Message::Drawn(drawn));
        frame
    }

    fn screen(&mut self) -> String {
        let frame = self.draw();
        let lines = frame.content.chunks(frame.area.width.into()).map(|cells| {
            let mut line = String::new();
            for (column, cell) in cells.iter().enumerate() {
                // A wide character covers the next cell.
                if line.width() <= column {
                    line += cell.symbol();
                }
            }
            line.trim_end().to_owned()
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(screen.contains(text), "{text:?} is missing from\n{screen}");
        self
    }

    #[track_caller]
    fn hides(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!screen.contains(text), "{text:?} is in\n{screen}");
        self
    }

    fn selected(&self) -> i64 {
        self.model.list().selected().unwrap().key.id
    }

    fn state(&self, id: TimerId) -> State {
        self.service.timer(id).unwrap().state
    }

    fn count(&self, state: State) -> u64 {
        self.service.summary().unwrap().timers.of(state)
    }
}

fn parse_keys(mut keys: &str) -> Vec<Key> {
    let mut parsed = Vec::new();
    while let Some(letter) = keys.chars().next() {
        let named = keys.strip_prefix('<').and_then(|rest| rest.split_once('>'));
        let (key, rest) = match named {
            Some((name, rest)) => (Key::parse(name).unwrap(), rest),
            None => (Key::plain(KeyCode::Char(letter)), &keys[letter.len_utf8()..]),
        };
        parsed.push(key);
        keys = rest;
    }
    parsed
}
