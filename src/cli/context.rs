//! What every command starts from: the paths, the config, the store and the reader.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::arguments::Globals;
use super::failure::Failure;
use super::output::Output;
use super::stage::Stage;
use super::style::Style;
use crate::calendar::Zone;
use crate::clock::{Clock, Timestamp};
use crate::config::Config;
use crate::model::{Filter, Subject};
use crate::service::{Options, Service};
use crate::text::{Language, Text};
use crate::{Error, Result, platform, text};

pub struct Context {
    pub globals: Globals,
    /// It holds the defaults until `load_config` is called.
    pub config: Config,
    /// It is set for a command in a story, which must see nothing of the machine or its store.
    pub stage: Option<Stage>,
}

impl Context {
    pub fn new(globals: Globals) -> Self {
        Self { globals, config: Config::default(), stage: None }
    }

    pub fn in_story(globals: Globals, config: Config, stage: Stage) -> Self {
        Self { globals, config, stage: Some(stage) }
    }

    pub fn load_config(&mut self) -> Result<()> {
        if self.stage.is_some() {
            return Ok(());
        }
        let path = self.config_path()?;
        self.config = Config::load(&path)?;
        if path_unless_empty(self.globals.config.as_deref()).is_some() && !path.exists() {
            self.note(&text!(
                "{} does not exist, so the store's config applies, or else the built-in defaults. `waitdeck config init` writes it.",
                "{} existiert nicht, daher gilt die Konfiguration des Speichers, sonst die Voreinstellungen. `waitdeck config init` legt die Datei an.",
                path.display()
            ));
        }
        Ok(())
    }

    pub fn config_path(&self) -> Result<PathBuf> {
        if self.stage.is_some() {
            return Ok("-".into());
        }
        config_path(self.globals.config.as_deref())
    }

    pub fn store_path(&self) -> Result<PathBuf> {
        if let Some(stage) = &self.stage {
            return Ok(stage.service.path().to_owned());
        }
        match path_unless_empty(self.globals.db.as_deref()) {
            Some(path) => Ok(path),
            None => Ok(platform_folders()?.data_dir().join("waitdeck").join("waitdeck.db")),
        }
    }

    pub fn language(&self) -> Language {
        self.globals.lang.or(self.config.language).unwrap_or_else(Language::of_locale)
    }

    /// The zone that times are shown in.
    pub fn viewer_zone(&self) -> Zone {
        match &self.stage {
            Some(stage) => stage.zone,
            None => self.config.console.zone.unwrap_or_else(platform::machine_zone),
        }
    }

    /// Unless this zone is UTC, a typed date without an offset is ambiguous.
    pub fn machine_zone(&self) -> Zone {
        self.stage.as_ref().map_or_else(platform::machine_zone, |stage| stage.zone)
    }

    /// The time, for a command that has no service to ask.
    pub fn now(&self) -> Timestamp {
        self.stage.as_ref().map_or_else(|| Clock::system().now(), |stage| stage.service.now())
    }

    /// Whether a person reads the output on a terminal.
    pub fn is_on_screen(&self) -> bool {
        self.stage.is_none() && !self.globals.json && io::stdout().is_terminal()
    }

    /// The service on the throwaway store, for a command in a story.
    pub fn story_service(&self) -> Option<Service> {
        let stage = self.stage.as_ref()?;
        Some(self.read_only_if_asked(stage.service.at_machine_in(stage.zone)))
    }

    pub fn ascii(&self) -> bool {
        self.globals.ascii || self.config.console.ascii
    }

    /// Opens or creates the store, with no actor and no machine zone: for serving others.
    pub fn open_store(&self) -> Result<Service> {
        if let Some(service) = self.story_service() {
            return Ok(service);
        }
        let path = self.store_path()?;
        if !self.globals.read_only {
            return Service::open(&path, self.options());
        }
        if !self.has_store()? {
            return Err(Error::not_found(self.no_store()?));
        }
        Service::open_read_only(&path, self.options())
    }

    /// Opens or creates the store for the person at this command line.
    pub fn service(&self) -> Result<Service> {
        if let Some(service) = self.story_service() {
            return Ok(service);
        }
        if self.globals.read_only && !self.has_store()? {
            return self.scratch_service();
        }
        let service = for_user(&self.open_store()?, "cli");
        service.offer_config();
        Ok(service)
    }

    /// For a command that needs only definitions, which are the store's if there is one. It writes
    /// nothing, so a config can be tried before the store takes it.
    pub fn definitions_service(&self) -> Result<Service> {
        if let Some(service) = self.story_service() {
            return Ok(service);
        }
        if !self.has_store()? {
            return self.scratch_service();
        }
        let service =
            for_user(&Service::open_read_only(&self.store_path()?, self.options())?, "cli");
        if let Some(file) = service.other_config_in_force()? {
            self.note(&text!(
                "This uses the store's config, {file}. To try another, name a new store with --db.",
                "Es gilt die Konfiguration des Speichers, {file}. Für eine andere nennen Sie mit --db einen neuen Speicher."
            ));
        }
        Ok(service)
    }

    /// Opens the store if there is one, and else an empty one that leaves no file behind.
    pub fn existing_service(&self) -> Result<Service> {
        if self.has_store()? {
            return self.service();
        }
        self.note(&self.no_store()?);
        self.scratch_service()
    }

    /// An empty store in memory.
    pub fn scratch_service(&self) -> Result<Service> {
        Ok(for_user(&self.read_only_if_asked(Service::in_memory(self.options())?), "cli"))
    }

    /// A store that cannot even be looked for counts as present, so that opening it says why.
    pub fn has_store(&self) -> Result<bool> {
        Ok(self.stage.is_some() || self.store_path()?.try_exists().unwrap_or(true))
    }

    pub fn no_store(&self) -> Result<Text> {
        Ok(text!(
            "There is no store at {} yet. The first timer creates it; --db names another.",
            "Unter {} gibt es noch keinen Speicher. Der erste Timer legt ihn an; --db wählt einen anderen.",
            self.store_path()?.display()
        ))
    }

    pub fn filter(&self, terms: &[String], subject: Subject) -> Result<Filter> {
        Filter::parse(terms.join(" ").trim(), subject, self.viewer_zone())
    }

    pub fn output(&self) -> Output {
        match &self.stage {
            Some(stage) => Output::to(stage.printed.clone(), self.globals.json, self.style()),
            None => Output::new(self.globals.json, self.style()),
        }
    }

    pub fn style(&self) -> Style {
        Style { language: self.language(), zone: self.viewer_zone(), ascii: self.ascii() }
    }

    pub fn note(&self, message: &Text) {
        self.say(self.language().pick("note", "Hinweis"), message);
    }

    pub fn warn(&self, message: &Text) {
        self.say(self.language().pick("warning", "Warnung"), message);
    }

    pub fn complain(&self, message: &Text) {
        if let Some(stage) = &self.stage {
            stage.complaints.borrow_mut().push(message.clone());
        }
        self.say(self.language().pick("error", "Fehler"), message);
    }

    /// Says why a command has failed, unless it has done so itself.
    pub fn explain(&self, failure: &Failure) {
        match failure {
            Failure::Usage(message) => self.complain(message),
            Failure::Operation(error) => self.complain(&error.message),
            Failure::Output(error) => self.complain(&text!(
                "Cannot write the output: {error}.",
                "Die Ausgabe lässt sich nicht schreiben: {error}."
            )),
            Failure::Explained => {}
        }
    }

    /// Gives the errors that a command in a story has reported.
    pub fn take_complaints(&self) -> Vec<Text> {
        self.stage.as_ref().map(|stage| stage.complaints.take()).unwrap_or_default()
    }

    pub fn note_missing_engine(&self, service: &Service) {
        if service.engine().is_none() {
            self.note(&no_engine());
        }
    }

    fn say(&self, label: &str, message: &Text) {
        let style = self.style();
        let lines: Vec<_> =
            message.get(style.language).lines().map(|line| style.plain(line)).collect();
        let said = format!("{label}: {}\n", lines.join("\n"));
        // With stderr gone there is nobody left to tell.
        let _ = match &self.stage {
            Some(stage) => stage.printed.clone().write_all(said.as_bytes()),
            None => io::stderr().write_all(said.as_bytes()),
        };
    }

    fn options(&self) -> Options {
        Options { catalog: self.config.catalog.clone(), ..Options::default() }
    }

    pub fn read_only_if_asked(&self, service: Service) -> Service {
        if self.globals.read_only { service.read_only() } else { service }
    }
}

/// The service as the person at this machine, acting through `interface`.
pub fn for_user(service: &Service, interface: &str) -> Service {
    if service.is_simulated() {
        return service.clone();
    }
    let actor = format!("{} ({interface})", platform::user_name());
    service.acting_as(&actor).at_machine_in(platform::machine_zone())
}

pub fn no_engine() -> Text {
    text!(
        "No engine is running, so nothing fires. Start one with `waitdeck serve`, or open the console with `waitdeck`.",
        "Es läuft keine Engine, daher löst nichts aus. Starten Sie eine mit `waitdeck serve`, oder öffnen Sie die Konsole mit `waitdeck`."
    )
}

/// The config file: the one that was named, or else the usual one.
pub fn config_path(named: Option<&OsStr>) -> Result<PathBuf> {
    match path_unless_empty(named) {
        Some(path) => Ok(path),
        None => Ok(platform_folders()?.config_dir().join("waitdeck").join("config.toml")),
    }
}

/// An empty variable counts as unset.
fn path_unless_empty(path: Option<&OsStr>) -> Option<PathBuf> {
    path.filter(|path| !path.is_empty()).map(PathBuf::from)
}

fn platform_folders() -> Result<impl BaseStrategy> {
    etcetera::base_strategy::choose_native_strategy().map_err(|_| {
        Error::unavailable(text!(
            "The home folder is unknown. Pass --db and --config.",
            "Der Benutzerordner ist unbekannt. Geben Sie --db und --config an."
        ))
    })
}
