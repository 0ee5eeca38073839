//! What every command starts from: the paths, the config, the store and the reader.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::arguments::Globals;
use super::output::Output;
use super::style::Style;
use crate::calendar::Zone;
use crate::config::Config;
use crate::model::{Filter, Subject};
use crate::service::{Options, Service};
use crate::text::{Language, Text};
use crate::{Error, Result, platform, text};

pub struct Context {
    pub globals: Globals,
    /// It holds the defaults until `load_config` is called.
    pub config: Config,
}

impl Context {
    pub fn new(globals: Globals) -> Self {
        Self { globals, config: Config::default() }
    }

    pub fn load_config(&mut self) -> Result<()> {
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
        match path_unless_empty(self.globals.config.as_deref()) {
            Some(path) => Ok(path),
            None => Ok(platform_folders()?.config_dir().join("waitdeck").join("config.toml")),
        }
    }

    pub fn store_path(&self) -> Result<PathBuf> {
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
        self.config.console.zone.unwrap_or_else(platform::machine_zone)
    }

    pub fn ascii(&self) -> bool {
        self.globals.ascii || self.config.console.ascii
    }

    /// Opens or creates the store, with no actor and no machine zone: for serving others.
    pub fn open_store(&self) -> Result<Service> {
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
        Ok(self.store_path()?.try_exists().unwrap_or(true))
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
        Output::new(self.globals.json, self.style())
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
        self.say(self.language().pick("error", "Fehler"), message);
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
        // With stderr gone there is nobody left to tell.
        let _ = io::stderr().write_all(format!("{label}: {}\n", lines.join("\n")).as_bytes());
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
    let actor = format!("{} ({interface})", platform::user_name());
    service.acting_as(&actor).at_machine_in(platform::machine_zone())
}

pub fn no_engine() -> Text {
    text!(
        "No engine is running, so nothing fires. Start one with `waitdeck serve`, or open the console with `waitdeck`.",
        "Es läuft keine Engine, daher löst nichts aus. Starten Sie eine mit `waitdeck serve`, oder öffnen Sie die Konsole mit `waitdeck`."
    )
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
