//! Runs one script at a time through a service, with real worker processes.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use waitdeck::clock::{Clock, Duration, Timestamp};
use waitdeck::config::Config;
use waitdeck::model::{Fault, Fields, LogLine, Reading};
use waitdeck::service::{Options, Service};

use crate::support::{BINARY, at, request};

const CONFIG: &str = r#"
[schedules.office]
hours = { mon-fri = ["08:00-17:00"] }
holidays = ["2027-03-03"]
aliases = ["0123456789abcdef0123456789abcdef"]

[relative.soon]
script = "calculator.calcDuration(2 * 3600)"

[properties]
"retry.wait" = "30"
"#;

/// A busy machine must not make a script time out.
const PATIENT: &str = "script_timeout = \"1m\"";

/// A service at Monday 2027-03-01 10:00 in UTC, and what its scripts are given.
pub struct Setting {
    service: Service,
    /// The keys of `[engine]`.
    limits: String,
    zone: String,
    pub record: Fields,
    /// A step's scratchpad, and also its inputs.
    pub data: Fields,
    /// Each script gets a record of its own, so that it sees nothing of the last.
    records_made: AtomicU32,
}

/// What came of a script.
pub struct Ran<T> {
    pub answer: Result<T, Fault>,
    pub log: Vec<LogLine>,
    /// The record afterwards.
    pub record: Fields,
    /// The scratchpad afterwards. A timer outside a run has none.
    pub scratchpad: Fields,
}

impl<T> Ran<T> {
    fn map<U>(self, convert: impl FnOnce(T) -> U) -> Ran<U> {
        let Self { answer, log, record, scratchpad } = self;
        Ran { answer: answer.map(convert), log, record, scratchpad }
    }
}

pub fn fields(json: Value) -> Fields {
    serde_json::from_value(json).unwrap()
}

fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

impl Setting {
    pub fn new(zone: &str) -> Self {
        Self::build(zone, PATIENT, BINARY)
    }

    pub fn with_limits(limits: &str) -> Self {
        Self::build("GMT", limits, BINARY)
    }

    pub fn with_worker(worker: &str) -> Self {
        Self::build("GMT", PATIENT, worker)
    }

    fn build(zone: &str, limits: &str, worker: &str) -> Self {
        let options = Options {
            clock: Clock::manual(at("2027-03-01T10:00:00Z")),
            script_worker: Some(worker.into()),
            ..Options::default()
        };
        let record = fields(json!({
            "state": "on hold", "priority": 2, "count": 0, "active": true, "flag": false,
            "blank": " ", "due": "2027-03-05T12:00:00+01:00", "typed": "05.03.2027 12:00",
            "day": "2027-03-05", "tag": "05.03.2027", "version": "10.1.20",
            "spelled": "March 5, 2027 12:00", "later": "2027-03-05 13:00", "soon": "2027-03-01 12:00",
            "either": "05/04/2027 12:00", "either_day": "05/04/2027", "clear": "25/04/2027 12:00",
            "wait": "1970-01-02 03:00:00", "short": "90m", "tags": ["a", "b"],
            "caller": { "sys_id": "abc", "name": "Desk", "vip": true },
            "variables": { "days": "3" },
        }));
        let setting = Self {
            service: Service::in_memory(options).unwrap(),
            limits: limits.to_owned(),
            zone: zone.to_owned(),
            record,
            data: fields(json!({ "n": 1 })),
            records_made: AtomicU32::new(0),
        };
        setting.configure("");
        setting
    }

    /// The record as it is after these assignments, by dotted path.
    pub fn record_after(&self, assignments: Value) -> Fields {
        let mut record = self.record.clone();
        record.apply(&fields(assignments)).unwrap();
        record
    }

    /// Runs a timer's script, on the schedule `office`.
    pub fn duration(&self, source: &str) -> Ran<Duration> {
        self.timer("script", source).map(|reading| match reading {
            Reading::Duration(duration) => duration,
            Reading::Date(date) => panic!("a timer script gave {date}"),
        })
    }

    /// Runs the script of a relative duration.
    pub fn relative(&self, source: &str) -> Ran<Timestamp> {
        self.configure(&format!("[relative.tried]\nscript = {}", toml_string(source)));
        self.timer("relative", "tried").map(|reading| match reading {
            Reading::Date(date) => date,
            Reading::Duration(duration) => panic!("a relative duration gave {duration:?}"),
        })
    }

    pub fn condition(&self, source: &str) -> Ran<bool> {
        self.workflow_step("if", source, &["yes", "no"]).map(|outcome| outcome == "yes")
    }

    /// Runs a script step. The answer is its outcome: `done`, `approved` or else `completed`.
    pub fn step(&self, source: &str) -> Ran<String> {
        self.workflow_step("script", source, &["done", "approved", "completed"])
    }

    /// What `config check` says against a script, without running it.
    pub fn syntax_errors(&self, source: &str) -> Vec<String> {
        self.configure(&format!("[relative.tried]\nscript = {}", toml_string(source)));
        self.service.check_scripts().into_iter().map(|error| error.message.en).collect()
    }

    fn configure(&self, definitions: &str) {
        let text = format!("{CONFIG}\n[engine]\n{}\n{definitions}", self.limits);
        self.service.set_catalog(Config::parse(&text, ".".as_ref()).unwrap().catalog);
    }

    fn new_record_key(&self) -> String {
        format!("R{}", self.records_made.fetch_add(1, Ordering::Relaxed))
    }

    fn timer(&self, option: &str, value: &str) -> Ran<Reading> {
        let key = self.new_record_key();
        let options = json!({
            "name": "tried", option: value, "schedule": "office", "zone": self.zone,
            "record": key, "set": self.record,
        });
        let timer = self.service.create(&request(options)).unwrap().timer;
        let answer = match timer.details.fault {
            Some(fault) => Err(fault),
            None => Ok(timer.calculation.unwrap().reading),
        };
        let record = self.service.record(&key).unwrap().fields;
        Ran { answer, log: timer.details.log, record, scratchpad: Fields::default() }
    }

    /// Runs a step after one that fills the scratchpad and ends `approved`. Each of `outcomes`
    /// leads to a manual step of that name, at which the run stops.
    fn workflow_step(&self, kind: &str, source: &str, outcomes: &[&str]) -> Ran<String> {
        let before =
            "Object.assign(workflow.scratchpad, workflow.inputs); activity.result = 'approved';";
        let routes: serde_json::Map<_, _> =
            outcomes.iter().map(|name| ((*name).to_owned(), json!(name))).collect();
        let mut steps = vec![
            json!({ "name": "before", "script": before, "on": { "approved": "tried" }, "next": [] }),
            json!({ "name": "tried", kind: source, "on": routes }),
        ];
        steps
            .extend(outcomes.iter().map(|name| json!({ "name": name, "manual": "?", "next": [] })));
        self.configure(
            &toml::to_string(&json!({ "workflows": { "w": { "steps": steps } } })).unwrap(),
        );

        let key = self.new_record_key();
        let start = json!({
            "workflow": "w", "schedule": "office", "zone": self.zone,
            "record": key, "set": self.record, "inputs": self.data,
        });
        let id = self.service.start_run(&serde_json::from_value(start).unwrap()).unwrap().id;
        let run = self.service.run(id).unwrap();
        let step = run.step_name(&run.progress.branches[0]).to_owned();
        let answer = if let Some(fault) = run.fault() {
            assert_eq!(step, "tried", "{fault:?}");
            Err(fault.clone())
        } else {
            assert!(outcomes.contains(&step.as_str()), "the run stopped at {step}");
            Ok(step)
        };
        let record = self.service.record(&key).unwrap().fields;
        Ran { answer, log: run.progress.log, record, scratchpad: run.progress.scratchpad }
    }
}

/// Checks the value of each script's last statement, as text.
pub fn check(zone: &str, cases: &[(&str, &str)]) {
    let setting = Setting::new(zone);
    for (source, expected) in cases {
        let ran =
            setting.step(&format!("workflow.scratchpad.value = '' + eval({});", json!(source)));
        assert_eq!(ran.answer.err(), None, "{source}");
        assert_eq!(ran.scratchpad.get("value"), Some(&json!(expected)), "{source}");
    }
}
