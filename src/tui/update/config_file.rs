//! Opens the config in the operator's editor, and says what the edit would change.

use std::path::Path;

use super::loading;
use crate::clock::Duration;
use crate::model::ConfigPlan;
use crate::text::Language;
use crate::tui::effect::{ConfigFile, Effect};
use crate::tui::model::{Model, Toast};
use crate::tui::theme::Role;
use crate::{Result, tr, views};

const TIME_TO_READ_PLAN: Duration = Duration::seconds(30);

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
        // The plan of a large store takes a while, and this must not wait for it.
        model.tell(Role::Warning, how_to_apply(&file, model.language()));
        model.in_flight.config_to_plan = Some(file);
    }
    loading::forget(model);
}

/// Says what the edit of a file that the console does not watch would change.
pub fn planned(model: &mut Model, plan: &Result<ConfigPlan>) {
    let Some(file) = model.in_flight.config_to_plan.take() else { return };
    let language = model.language();
    let plan = match plan {
        // Nothing was edited, or a server has taken the edit already.
        Ok(plan) if plan.definitions.is_empty() => return,
        Ok(plan) => plan,
        Err(error) => return model.complain(error),
    };
    let summary = views::plan_summary(plan, language);
    let more = language.pick("`config plan` tells more.", "`config plan` sagt mehr.");
    let text = format!("{summary} {more} {}", how_to_apply(&file, language));
    let toast = model.toast(Role::Warning, text);
    model.notice = Some(Toast { until: model.now + TIME_TO_READ_PLAN, ..toast });
}

fn how_to_apply(file: &Path, language: Language) -> String {
    tr!(
        language,
        "Unless a server or another console runs with this file, apply your edit with `waitdeck --config {} config apply`.",
        "Falls kein Server und keine andere Konsole mit dieser Datei läuft, übernehmen Sie die Änderung mit `waitdeck --config {} config apply`.",
        file.display()
    )
}
