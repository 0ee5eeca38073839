//! Opens the config in the operator's editor.

use super::loading;
use crate::tr;
use crate::tui::effect::{ConfigFile, Effect};
use crate::tui::model::Model;
use crate::tui::theme::Role;

pub fn open(model: &mut Model, file: ConfigFile) {
    let (path, line) = match file {
        ConfigFile::Own { schedule } => {
            match schedule.and_then(|name| model.config.schedule_origin(&name)) {
                Some((path, line)) => (path, Some(line)),
                None => (model.settings.config_path.clone(), None),
            }
        }
        ConfigFile::Other { main, path, line } => {
            model.in_flight.unwatched_config = Some(main);
            (path, line)
        }
    };
    model.emit(Effect::EditConfig { path, line });
}

pub fn edited(model: &mut Model) {
    model.in_flight.shows_outdated = true;
    if let Some(file) = model.in_flight.unwatched_config.take() {
        let text = tr!(
            model.language(),
            "Unless a server or another console runs with this file, apply your edit with `waitdeck --config {} config apply`.",
            "Falls kein Server und keine andere Konsole mit dieser Datei läuft, übernehmen Sie die Änderung mit `waitdeck --config {} config apply`.",
            file.display()
        );
        model.tell(Role::Warning, text);
    }
    loading::forget(model);
}
