//! `serve`: the engine without a screen, and the HTTP API.

use std::io;
use std::mem::{Discriminant, discriminant};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tracing::level_filters::LevelFilter;
use tracing::{error, info, warn};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::context::Context;
use super::help::say;
use crate::config::{Config, Watcher};
use crate::http::{self, Server, Tokens};
use crate::platform::{self, ServerSignal};
use crate::service::{Engine, EngineStatus, Service, StoryPlayer};
use crate::{Error, Result, text};

/// How often the config's files and the engine's status are checked.
const CHECK_EVERY: Duration = Duration::from_millis(500);

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(long, value_name = "ADDR")]
    #[arg(help = say(
        "Serve the HTTP API on this address, such as 127.0.0.1:8080",
        "Die HTTP-API unter dieser Adresse anbieten, etwa 127.0.0.1:8080"
    ))]
    listen: Option<String>,
    #[arg(long, env = "WAITDECK_LOG", value_name = "LEVEL", default_value = "info")]
    #[arg(help = say(
        "What to log: error, warn, info, or debug for each request too",
        "Was protokolliert wird: error, warn, info, oder debug für jede Anfrage dazu"
    ))]
    log: LevelFilter,
}

pub fn run(args: &Args, context: &Context, play_story: StoryPlayer) -> Result<()> {
    start_logging(args.log, context.globals.json);
    // Calls to the service leave the worker, so one carries all connections. Each may be in such
    // a call, and one more thread must then be free to take the worker's place.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(usize::from(http::CONNECTIONS) + 1)
        .enable_all()
        .build()
        .map_err(|error| cannot_start(&error))?;
    let outcome = runtime.block_on(serve(args.listen.as_deref(), context, play_story));
    // A request that outlasted the stop commits whole or not at all, as in a crash.
    runtime.shutdown_timeout(CHECK_EVERY);
    outcome.inspect(|()| info!("stopped"))
}

async fn serve(listen: Option<&str>, context: &Context, play_story: StoryPlayer) -> Result<()> {
    let mut next_signal = platform::server_signals().map_err(|error| cannot_start(&error))?;
    let mut process = Process::start(listen, context, play_story).await?;
    let mut checks = tokio::time::interval(CHECK_EVERY);
    checks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            _ = checks.tick() => process.check()?,
            signal = next_signal() => match signal {
                ServerSignal::Reload => process.reload(process.read_config()),
                ServerSignal::Stop => break,
            },
        }
    }
    info!("stopping");
    if let Some(server) = &process.server {
        server.stop().await;
    }
    Ok(())
}

struct Process {
    service: Service,
    engine: Arc<Engine>,
    logged_status: Option<Discriminant<EngineStatus>>,
    server: Option<Arc<Server>>,
    /// The last config that loaded.
    config: Config,
    config_path: PathBuf,
    watcher: Watcher,
}

impl Process {
    async fn start(
        listen: Option<&str>,
        context: &Context,
        play_story: StoryPlayer,
    ) -> Result<Self> {
        let config = context.config.clone();
        let config_path = context.config_path()?;
        let service =
            context.open_store()?.acting_as(&format!("{} (serve)", platform::user_name()));
        // What can fail comes before the engine, so that a failed start fires nothing.
        let api = match listen {
            Some(at) => Some((http::bind(at).await?, Tokens::load(&service, &config.tokens)?)),
            None => None,
        };
        let last_event = service.last_event()?;
        let engine = Arc::new(service.start_server("serve")?);
        info!(version = env!("CARGO_PKG_VERSION"), store = %service.path().display(), "started");
        let server = api.map(|(listener, tokens)| {
            Server::start(
                listener,
                service.clone(),
                engine.clone(),
                tokens,
                config.clone(),
                last_event,
                play_story,
            )
        });
        let watcher = Watcher::new(&config_path, &config);
        let process =
            Self { service, engine, logged_status: None, server, config, config_path, watcher };
        process.log_warnings();
        Ok(process)
    }

    /// Fails once the engine has ended for good, so that a supervisor starts the server again.
    fn check(&mut self) -> Result<()> {
        if let Some(crash) = self.engine.crash() {
            return Err(crash);
        }
        if let Some(loaded) = self.watcher.poll() {
            self.reload(loaded);
        }
        let status = self.engine.status();
        let kind = Some(discriminant(&status));
        if self.logged_status == kind {
            return Ok(());
        }
        self.logged_status = kind;
        match &status {
            EngineStatus::Running => info!("running the engine"),
            EngineStatus::Standby => {
                let (pid, role) =
                    self.service.engine().map(|other| (other.pid, other.role)).unzip();
                info!(pid, role, "standing by: another process runs the engine");
            }
            EngineStatus::Failing(error) => error!(%error, "the engine is failing"),
        }
        Ok(())
    }

    /// A file that has gone must not bring the defaults back.
    fn read_config(&self) -> Result<Config> {
        if self.config_path.exists() {
            Config::load(&self.config_path)
        } else {
            Ok(self.config.clone())
        }
    }

    fn reload(&mut self, loaded: Result<Config>) {
        match loaded.and_then(|config| self.load_tokens(&config).map(|()| config)) {
            Ok(config) => {
                self.service.set_catalog(config.catalog.clone());
                if let Some(server) = &self.server {
                    server.set_config(config.clone());
                }
                self.config = config;
                info!(config = %self.config_path.display(), "reloaded the config");
                self.log_warnings();
            }
            Err(error) => {
                error!(error = error.to_string(), "keeping the last good config");
                // A leaked token file must be replaceable even while the config is broken.
                if let Err(error) = self.load_tokens(&self.config) {
                    error!(%error, "keeping the last good tokens");
                }
            }
        }
    }

    fn load_tokens(&self, config: &Config) -> Result<()> {
        if let Some(server) = &self.server {
            server.set_tokens(Tokens::load(&self.service, &config.tokens)?);
        }
        Ok(())
    }

    fn log_warnings(&self) {
        let missing =
            self.service.definitions_missing_from(&self.service.catalog()).unwrap_or_default();
        for warning in self.config.warnings.iter().chain(&missing) {
            warn!(warning = warning.en, "check the config");
        }
    }
}

/// Logs only our own lines, because libraries may log URLs and headers, which hold secrets.
fn start_logging(level: LevelFilter, json: bool) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(false)
        .with_target(false)
        .log_internal_errors(false);
    let lines = if json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry().with(lines.with_filter(own)).init();
}

fn cannot_start(error: &io::Error) -> Error {
    Error::unavailable(text!(
        "Cannot start the server: {error}.",
        "Der Server lässt sich nicht starten: {error}."
    ))
}
