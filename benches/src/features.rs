//! What the wide part times: each feature as the console, the CLI, HTTP and the library reach it.

use std::sync::atomic::Ordering;
use strum::VariantArray;

use serde_json::{Value, json};
use waitdeck::calendar::Zone;
use waitdeck::clock::Duration;
use waitdeck::model::{
    Filter, Operation, Page, RunRequest, Sort, SortKey, Subject, Timer, TimerRequest,
};
use waitdeck::service::{ImportOptions, Service};

use crate::client::request;
use crate::console::row_of;
use crate::figures::poll;
use crate::wide::World;
use crate::{Result, workload};

const PAGE: usize = 50;
const WEBHOOKS: usize = 200;

/// Keys, and the text that they bring to the screen. The last step is timed; with none, the first frame is.
type Steps = Vec<(String, String)>;
type With<T, R> = Box<dyn Fn(&T) -> Result<R>>;

pub struct Feature {
    pub name: String,
    pub cli: Vec<String>,
    pub http: String,
    pub library: With<Service, ()>,
    pub console: Option<With<World, Steps>>,
    /// Runs before each use, untimed.
    pub prepare: With<World, ()>,
    /// Waits for the engine's part of the work, timed.
    pub finish: fn(&World) -> Result<()>,
}

impl Feature {
    /// `cli` is split at spaces, and `+` in it stands for a space.
    fn new<T>(
        name: &str,
        cli: &str,
        (route, body): (&str, &str),
        library: impl Fn(&Service) -> Result<T> + 'static,
    ) -> Self {
        Self {
            name: name.to_owned(),
            cli: cli.split(' ').map(|word| word.replace('+', " ")).collect(),
            http: request(route, body),
            library: Box::new(move |service| library(service).map(drop)),
            console: None,
            prepare: Box::new(|_| Ok(())),
            finish: |_| Ok(()),
        }
    }

    fn console(self, steps: impl Fn(&World) -> Result<Steps> + 'static) -> Self {
        Self { console: Some(Box::new(steps)), ..self }
    }

    fn keys(self, fixed: &'static [(&str, &str)]) -> Self {
        self.console(|_| Ok(steps(fixed)))
    }
}

fn steps(pairs: &[(&str, &str)]) -> Steps {
    pairs.iter().map(|(keys, text)| (keys.to_string(), text.to_string())).collect()
}

/// The backspace takes `is:live` away. The text is pasted, so that only the whole filter is looked up.
fn filter_keys(text: &str) -> String {
    format!("/\x7f\x1b[200~{text}\x1b[201~\r")
}

fn filter(text: &str, subject: Subject) -> Result<Filter> {
    Ok(Filter::parse(text, subject, Zone::UTC)?)
}

fn list(service: &Service, text: &str, key: SortKey, descending: bool) -> Result<Vec<Timer>> {
    let sort = Sort { key, descending, as_of: service.now() };
    Ok(service.timers(&filter(text, Subject::Timers)?, sort, &Page::First, PAGE)?)
}

/// Those that only read come first.
pub fn all() -> Vec<Feature> {
    let mut features = queries();
    features.extend(SortKey::VARIANTS.iter().copied().map(sorting));
    features.extend(creations());
    features.extend([bulk_cancel(), recalculation()]);
    features
}

fn queries() -> Vec<Feature> {
    let preview = json!({"duration": "40h", "schedule": "team-3", "zone": "Asia/Tokyo"});
    let options: TimerRequest = serde_json::from_value(preview.clone()).unwrap_or_default();
    vec![
        Feature::new("start-up", "status", ("GET /v1/summary", ""), |it| Ok(it.summary()?))
            .keys(&[]),
        Feature::new(
            "preview",
            "when --duration 40h --schedule team-3 --zone Asia/Tokyo",
            ("POST /v1/timers/preview", &preview.to_string()),
            move |it| Ok(it.preview(&options)?),
        )
        .keys(&[("n", "Fires")]),
        Feature::new("inspect", "show 100", ("GET /v1/timers/100/inspect", ""), |it| {
            Ok(it.inspect(100)?)
        })
        .keys(&[("\r", "History")]),
        Feature::new(
            "search",
            "list --limit 50 absent",
            ("GET /v1/timers?limit=50&filter=absent", ""),
            |it| list(it, "absent", SortKey::Due, false),
        )
        .console(|_| Ok(steps(&[(&filter_keys("absent"), "Nothing matches")]))),
        Feature::new("stuck", "stuck", ("GET /v1/stuck", ""), |it| Ok(it.stuck(100)?))
            .keys(&[("!", "edit the timer")]),
        Feature::new(
            "forecast",
            "forecast week",
            ("GET /v1/forecast?each=6h&count=28", ""),
            |it| Ok(it.forecast(it.now(), Duration::hours(6), 28)?),
        )
        .keys(&[("F", " from ")]),
        Feature::new(
            "events",
            "events --limit 50",
            ("GET /v1/events?limit=50&reverse=true", ""),
            |it| Ok(it.events(&Filter::default(), &Page::Last, PAGE)?),
        )
        .keys(&[("3", "team-0"), ("4", " api")]),
        Feature::new("runs", "workflow list --limit 50", ("GET /v1/runs?limit=50", ""), |it| {
            Ok(it.runs(&Filter::default(), &Page::First, PAGE)?)
        })
        .keys(&[("2", "closed")]),
    ]
}

/// The first page of the live timers. Where problems come first, it is that of the reverse order.
fn sorting(key: SortKey) -> Feature {
    let (name, reverse) =
        (key.into_str(), !matches!(key, SortKey::Id | SortKey::Started | SortKey::Left));
    let cli =
        format!("list is:live --limit 50 --sort {name}{}", if reverse { " --reverse" } else { "" });
    let route = format!("GET /v1/timers?filter=is:live&limit=50&sort={name}&reverse={reverse}");
    let page = move |service: &Service| list(service, "is:live", key, reverse);
    Feature::new(&format!("sort-{name}"), &cli, (&route, ""), page).console(move |world| {
        let first = row_of(page(&world.service)?.first().ok_or("no timers")?);
        let label = match key {
            SortKey::Due => "fire time",
            SortKey::Started => "start",
            _ => name,
        };
        // Choosing the order in force reverses it.
        let choice = format!("{label}\r{}", if reverse && key != SortKey::Due { "S" } else { "" });
        Ok(steps(&[("s", "Sort by"), (&choice, &first)]))
    })
}

fn creations() -> Vec<Feature> {
    let one = json!({"name": "one more", "duration": "1h"});
    let options: TimerRequest = serde_json::from_value(one.clone()).unwrap_or_default();
    let add = Feature::new(
        "add",
        "add one+more --duration 1h",
        ("POST /v1/timers", &one.to_string()),
        move |it| Ok(it.create(&options)?),
    );
    let unkeyed = workload::scattered(1100, 2).filter(|row| row.get("key").is_none()).take(900);
    let script = |index| json!({"name": "scripted", "script": format!("answer = 86400 + {index}")});
    let hook = json!({"name": "hooked", "duration": "0s", "action": "hook"});
    let run = ("POST /v1/runs", r#"{"workflow": "chain"}"#);
    let start_run = Feature::new("workflow-steps-4", "workflow start chain", run, |it| {
        Ok(it.start_run(&RunRequest { workflow: "chain".into(), ..RunRequest::default() })?)
    });
    vec![
        add.keys(&[("n", "Fires"), ("one more", "one more"), ("\x13", "Created #")]),
        importing("import-scattered-900", unkeyed.collect()),
        Feature {
            finish: |world| {
                poll("the scripts", || none_match(world, "scripted state:executing,error"))
            },
            ..importing("scripts-100", (0..100).map(script).collect())
        },
        Feature {
            finish: |world| {
                poll("the webhooks", || {
                    Ok(world.webhooks_received.load(Ordering::Relaxed) >= WEBHOOKS)
                })?;
                world.webhooks_received.store(0, Ordering::Relaxed);
                Ok(())
            },
            ..importing("webhooks-200", vec![hook; WEBHOOKS])
        },
        Feature {
            finish: |world| {
                let newest = || world.service.runs(&Filter::default(), &Page::First, 1);
                poll("the run", || Ok(newest()?.iter().all(|run| run.ended.is_some())))
            },
            ..start_run.keys(&[("w", "chain"), ("\x13", "Started run")])
        },
    ]
}

fn none_match(world: &World, text: &str) -> Result<bool> {
    Ok(world.service.count_timers(&filter(text, Subject::Timers)?)? == 0)
}

/// The console imports no timers.
fn importing(name: &str, rows: Vec<Value>) -> Feature {
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    let requests: Vec<TimerRequest> = serde_json::from_value(json!(rows)).unwrap_or_default();
    let feature =
        Feature::new(name, "import some.jsonl", ("POST /v1/timers/import", &lines), move |it| {
            let mut import = it.import(ImportOptions::default())?;
            requests.iter().try_for_each(|request| import.push(request))?;
            Ok(import.commit(|_| {})?)
        });
    Feature {
        prepare: Box::new(move |it| it.store.write_rows("some.jsonl", rows.clone())),
        ..feature
    }
}

fn operating(name: &str, verb: &str, operation: Operation, text: &'static str) -> Feature {
    let cli = format!("{verb} --yes --filter {}", text.replace(' ', "+"));
    let (route, body) =
        (format!("POST /v1/bulk/timers/{verb}"), json!({"filter": text}).to_string());
    Feature::new(name, &cli, (&route, &body), move |it| {
        let ids = it.select_timers(&filter(text, Subject::Timers)?, Some(operation))?;
        if ids.is_empty() {
            Err("nothing matches".into())
        } else {
            Ok(it.operate(operation, &ids, None)?)
        }
    })
}

fn bulk_cancel() -> Feature {
    const DOOMED: &str = "doomed is:live";
    let prepare = |world: &World| {
        let doomed = workload::scattered(world.size / 10, fastrand::u64(..)).map(|mut row| {
            row["name"] = json!("doomed one");
            row
        });
        world.store.import(doomed).map(drop)
    };
    Feature {
        prepare: Box::new(prepare),
        ..operating("cancel-a-tenth", "cancel", Operation::Cancel, DOOMED)
    }
    .console(|world| {
        let count = world.size / 10;
        let (question, report) = (format!("Cancel {count} timers?"), format!("{count} cancelled"));
        let confirm = format!("{count}y");
        Ok(steps(&[
            (&filter_keys(DOOMED), "  doomed one"),
            ("*", " marked"),
            ("c", &question),
            (&confirm, &report),
        ]))
    })
}

/// Each use follows an edit of one schedule in 24.
fn recalculation() -> Feature {
    let prepare = |world: &World| {
        // After a use that failed, another edit would undo the last and leave nothing to do.
        if !none_match(world, "is:outdated")? {
            return Ok(());
        }
        let is_edited = !world.schedule_is_edited.get();
        world.schedule_is_edited.set(is_edited);
        let hours = || world.server.call("GET /v1/schedules/team-0", "");
        let before = hours()?;
        world.store.configure(&workload::config(world.webhook_port, is_edited))?;
        world.service.set_catalog(world.store.library()?.catalog());
        poll("the reload", || Ok(hours()?["days"] != before["days"]))
    };
    let feature = operating("recalculate", "recalculate", Operation::Recalculate, "is:outdated");
    Feature { prepare: Box::new(prepare), ..feature }.console(|world| {
        let (count, _) = world.service.drift(1)?;
        let (confirm, report) = (format!("{count}y"), format!("{count} recalculated"));
        Ok(steps(&[("O", " marked"), ("=", "timers?"), (&confirm, &report)]))
    })
}
