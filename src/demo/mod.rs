//! A throwaway store with a past, and a present that keeps moving.

mod actors;
mod desk;
mod past;
#[cfg(test)]
mod tests;
mod traffic;

use std::path::PathBuf;

use tempfile::TempDir;

use crate::clock::Clock;
use crate::config::Config;
use crate::service::{Options, Service};
use crate::{Error, Result, text};

const CONFIG: &str = "config.toml";
const FILES: [(&str, &str); 5] = [
    (CONFIG, include_str!("config.toml")),
    ("incident.toml", include_str!("../../assets/examples/incident.toml")),
    ("approval.toml", include_str!("../../assets/examples/approval.toml")),
    ("dunning.toml", include_str!("../../assets/examples/dunning.toml")),
    ("desk.toml", include_str!("../../assets/examples/desk.toml")),
];

/// A running demo. Dropping it stops the traffic and removes every file.
#[derive(Debug)]
pub struct Demo {
    _traffic: traffic::Traffic,
    /// The demo's service, which records actions and does not deliver them. Nothing fires until its
    /// engine is started.
    pub service: Service,
    pub config: Config,
    folder: TempDir,
}

impl Demo {
    /// Plays the past and starts the traffic. `options` gives the clock and the script worker.
    pub fn start(options: Options) -> Result<Self> {
        let folder = write_files().map_err(|error| {
            Error::unavailable(text!(
                "Cannot write the demo's files: {error}. TMPDIR names the folder for them.",
                "Die Dateien der Demo lassen sich nicht schreiben: {error}. TMPDIR bestimmt den Ordner dafür."
            ))
        })?;
        let config = Config::load(&folder.path().join(CONFIG))?;
        let options =
            Options { catalog: config.catalog.clone(), simulate_actions: true, ..options };
        let store = folder.path().join("demo.db");

        let clock = Clock::manual(options.clock.now());
        let in_the_past =
            Service::open(&store, Options { clock: clock.clone(), ..options.clone() })?;
        past::play(&in_the_past, &clock)?;
        desk::import_tickets(&in_the_past)?;

        let service = Service::open(&store, options)?;
        Ok(Self { _traffic: traffic::Traffic::start(&service)?, service, config, folder })
    }

    pub fn config_path(&self) -> PathBuf {
        self.folder.path().join(CONFIG)
    }
}

fn write_files() -> std::io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("waitdeck-demo-").tempdir()?;
    for (name, content) in FILES {
        std::fs::write(folder.path().join(name), content)?;
    }
    Ok(folder)
}
