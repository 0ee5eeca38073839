//! Finds the file that the store's definitions come from, and what an edit of it would change.

use std::path::{Path, PathBuf};

use crate::calendar::Zone;
use crate::config::{self, Config};
use crate::model::{ConfigPlan, PlanRequest, SavedView};
use crate::service::Service;
use crate::{Error, Result, text};

#[derive(Clone, Debug)]
pub enum ConfigFile {
    /// The store has its config from the file that the console watches.
    Own { schedule: Option<String> },
    /// The store has its config from another process. `path` is `main`, or a file that it includes.
    Other { main: PathBuf, path: PathBuf, line: Option<usize> },
}

pub fn find(service: &Service, schedule: Option<&str>) -> Result<ConfigFile> {
    if service.follows_own_config()? {
        return Ok(ConfigFile::Own { schedule: schedule.map(str::to_owned) });
    }
    let Some(file) = service.config_version()?.and_then(|version| version.file) else {
        return Err(Error::conflict(text!(
            "A program gave the store its config, so there is no file to edit.",
            "Der Speicher hat seine Konfiguration von einem Programm; es gibt keine Datei dazu."
        )));
    };
    let main = PathBuf::from(&file);
    // The editor could take a relative path for an option.
    if !main.is_absolute() || !main.is_file() {
        return Err(Error::not_found(text!(
            "The store's config is {file}, which cannot be found here. Give it another with `waitdeck --config FILE config apply`.",
            "Die Konfiguration des Speichers ist {file}, die hier nicht zu finden ist. `waitdeck --config DATEI config apply` gibt ihm eine andere."
        )));
    }
    // A file that does not load is opened at its top, to be mended.
    let origin = schedule.and_then(|name| Config::load(&main).ok()?.schedule_origin(name));
    Ok(match origin {
        Some((path, line)) => ConfigFile::Other { main, path, line: Some(line) },
        None => ConfigFile::Other { path: main.clone(), main, line: None },
    })
}

/// The console shows only the totals, so no timer or run is listed.
pub fn plan(service: &Service, file: &Path, zone: Zone) -> Result<ConfigPlan> {
    let config = Config::load_existing(file)?;
    service.plan_config(&config.catalog, &PlanRequest { zone, limit: 0, ..PlanRequest::default() })
}

/// A new file at the place of the store's own would be taken for an edit that removes everything.
pub fn save_view(service: &Service, file: &Path, view: &SavedView) -> Result<()> {
    let of_store = service.config_version()?.and_then(|version| version.file);
    let is_same_name = |other: &String| Path::new(other).file_name() == file.file_name();
    let is_lost = |other: &String| is_same_name(other) && !Path::new(other).exists();
    if !file.exists()
        && let Some(lost) = of_store.filter(is_lost)
    {
        return Err(Error::conflict(text!(
            "The store's config {lost} is missing. Put it back, or start the console with --config and another name for your views.",
            "Die Konfiguration des Speichers, {lost}, fehlt. Stellen Sie sie wieder her, oder starten Sie die Konsole mit --config und einem anderen Namen für Ihre Ansichten."
        )));
    }
    config::save_view(file, view)
}
