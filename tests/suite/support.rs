//! A store in a temporary folder, for tests through the library and through the binary.

use std::path::PathBuf;
use std::process::{Child, Command, Output};

use serde_json::Value;
use waitdeck::calendar::Zone;
use waitdeck::clock::{Clock, Timestamp};
use waitdeck::config::Config;
use waitdeck::model::{Filter, Operation, State, Subject, TimerRequest, Verdict};
use waitdeck::service::{Options, Service};

pub const BINARY: &str = env!("CARGO_BIN_EXE_waitdeck");

pub fn at(rfc3339: &str) -> Timestamp {
    rfc3339.parse().unwrap()
}

pub fn request(json: Value) -> TimerRequest {
    serde_json::from_value(json).unwrap()
}

pub struct Sandbox {
    pub folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn new(config: &str) -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        sandbox.write("config.toml", config);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// A direct connection to the store's tables, for what the product has no command for.
    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("store.db")).unwrap()
    }

    pub fn service(&self, clock: &Clock) -> Service {
        self.service_with("config.toml", clock)
    }

    /// A file that does not exist stands for no config.
    pub fn service_with(&self, config: &str, clock: &Clock) -> Service {
        let options = Options {
            catalog: Config::load(&self.path(config)).unwrap().catalog,
            clock: clock.clone(),
            script_worker: Some(BINARY.into()),
            simulate_actions: false,
        };
        Service::open(&self.path("store.db"), options).unwrap()
    }

    /// The binary on this store and config, in English, on a machine in UTC.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(self.folder.path());
        command.env("WAITDECK_DB", self.path("store.db"));
        command.env("WAITDECK_CONFIG", self.path("config.toml"));
        command.env("TZ", "UTC").env("LC_ALL", "C").env_remove("LANGUAGE");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The JSON lines of a command that must succeed.
    pub fn json(&self, arguments: &[&str]) -> Vec<Value> {
        let output = self.command(arguments).arg("--json").output().unwrap();
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        let lines = String::from_utf8(output.stdout).unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A process that is killed when the test ends, however it ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Polls until `probe` gives a value. The limit only keeps a broken build from hanging.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = std::time::Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed().as_secs() < 60, "gave up waiting for {what}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// A service on a clock that stands at Monday, 1 March 2027, 10:00 GMT until it is moved.
pub struct TestStore {
    pub sandbox: Sandbox,
    pub clock: Clock,
    pub service: Service,
}

impl TestStore {
    pub fn new(config: &str) -> Self {
        let sandbox = Sandbox::new(config);
        let clock = Clock::manual(at("2027-03-01T10:00:00Z"));
        Self { service: sandbox.service(&clock).acting_as("ops"), sandbox, clock }
    }

    /// Creates a timer, named `timer` unless `options` name it, and returns its id.
    pub fn add(&self, options: Value) -> i64 {
        let mut request = request(options);
        request.name.get_or_insert_with(|| "timer".to_owned());
        self.service.create(&request).unwrap().timer.id
    }

    pub fn start(&self, workflow: &str, set: Value) -> i64 {
        let mut request = serde_json::json!({ "workflow": workflow, "record": "R" });
        request["set"] = set;
        self.service.start_run(&serde_json::from_value(request).unwrap()).unwrap().id
    }

    /// Changes the record `R`.
    pub fn set(&self, changes: Value) {
        self.service.set_record("R", &serde_json::from_value(changes).unwrap()).unwrap();
    }

    pub fn tick_at(&self, rfc3339: &str) {
        self.clock.set(at(rfc3339));
        self.service.tick().unwrap();
    }

    pub fn operate(&self, operation: Operation, id: i64) {
        assert_eq!(self.service.operate(operation, &[id], None).unwrap().refused, []);
    }

    pub fn state(&self, id: i64) -> State {
        self.service.timer(id).unwrap().state
    }

    pub fn due(&self, id: i64) -> String {
        self.service.timer(id).unwrap().due.unwrap().to_string()
    }

    pub fn reload(&self, config: &str) {
        self.service
            .set_catalog(Config::load(&self.sandbox.write("config.toml", config)).unwrap().catalog);
    }

    pub fn matching(&self, filter: &str) -> Vec<i64> {
        let filter = Filter::parse(filter, Subject::Timers, Zone::UTC).unwrap();
        self.service.select_timers(&filter, None).unwrap()
    }
}

pub fn assert_sound(service: &Service) {
    let findings = service.doctor().unwrap();
    assert!(findings.iter().all(|finding| finding.verdict != Verdict::Failed), "{findings:#?}");
}

/// Every test that uses a desk also checks the store's invariants.
impl Drop for TestStore {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            assert_sound(&self.service);
        }
    }
}
