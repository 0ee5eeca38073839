//! A throwaway store, and waitdeck's binary and library on it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

use crate::client::{Client, TOKEN};
use crate::figures::poll;
use crate::process::{Running, output};
use crate::{Options, Result};

pub struct Store {
    folder: tempfile::TempDir,
    pub binary: PathBuf,
}

pub struct Server {
    pub process: Running,
    address: String,
}

impl Store {
    pub fn new(options: &Options, config: &str) -> Result<Self> {
        let store = Self { folder: options.scratch()?, binary: options.binary.clone() };
        store.configure(config)?;
        Ok(store)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn configure(&self, config: &str) -> Result<()> {
        fs::write(self.path("next.toml"), config)?;
        Ok(fs::rename(self.path("next.toml"), self.path("config.toml"))?)
    }

    /// Writes JSON Lines, and waits for the disk so that no later fsync pays for them.
    pub fn write_rows(&self, name: &str, rows: impl IntoIterator<Item = Value>) -> Result<()> {
        let mut file = BufWriter::new(File::create(self.path(name))?);
        rows.into_iter().try_for_each(|row| writeln!(file, "{row}"))?;
        Ok(file.into_inner()?.sync_all()?)
    }

    pub fn import(&self, rows: impl IntoIterator<Item = Value>) -> Result<String> {
        self.write_rows("rows.jsonl", rows)?;
        self.cli(&["import", "rows.jsonl"])
    }

    pub fn environment(&self) -> [(&'static str, PathBuf); 5] {
        [
            ("WAITDECK_DB", self.path("store.db")),
            ("WAITDECK_CONFIG", self.path("config.toml")),
            ("WAITDECK_TOKEN", TOKEN.into()),
            ("TZ", "UTC".into()),
            ("LC_ALL", "C.UTF-8".into()),
        ]
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).envs(self.environment()).current_dir(&self.folder);
        command
    }

    pub fn cli(&self, arguments: &[&str]) -> Result<String> {
        output(&mut self.command(arguments))
    }

    #[cfg(feature = "library")]
    pub fn library(&self) -> Result<waitdeck::service::Service> {
        use waitdeck::config::Config;
        use waitdeck::service::{self, Service};

        let options = service::Options {
            catalog: Config::load(&self.path("config.toml"))?.catalog,
            script_worker: Some(self.binary.clone()),
            ..Default::default()
        };
        Ok(Service::open(&self.path("store.db"), options)?)
    }

    pub fn serve(&self) -> Result<Server> {
        let log = File::create(self.path("serve.log"))?;
        let mut process = Running(self.command(&["serve", "--listen", "0"]).stderr(log).spawn()?);
        let mut log = String::new();
        poll("the server", || {
            log = fs::read_to_string(self.path("serve.log"))?;
            match process.0.try_wait()? {
                Some(status) => Err(format!("serve ended, {status}: {log}").into()),
                None => Ok(log.contains("running the engine")),
            }
        })?;
        let address = log.split("http://").nth(1).and_then(|it| it.split_whitespace().next());
        Ok(Server { process, address: address.ok_or("no address in the log")?.to_owned() })
    }
}

impl Server {
    pub fn connect(&self) -> Result<Client> {
        Client::connect(&self.address)
    }

    /// On a new connection, because the server closes idle ones.
    pub fn call(&self, method_and_path: &str, body: &str) -> Result<Value> {
        self.connect()?.call(method_and_path, body)
    }

    /// Keeps a figure from standing for work that was not done.
    pub fn expect_timers(&self, state: &str, count: usize) -> Result<()> {
        let found = &self.call("GET /v1/summary", "")?["timers"][state];
        if found == count { Ok(()) } else { Err(format!("{found} {state}, not {count}").into()) }
    }
}
