//! The top line: tabs, badges, who runs the engine, and the time.

use ratatui::layout::Rect;
use strum::VariantArray;

use super::canvas::{Canvas, columns, padded};
use super::line::{Line, line, muted, plain, strong};
use crate::model::{EngineInfo, HoldScope};
use crate::service::EngineStatus;
use crate::tui::command::Command;
use crate::tui::model::{Model, Target};
use crate::tui::theme::Role;
use crate::{tr, words};

/// The last thing that is left out so that the line fits. Those before it are left out as well,
/// but the time and the engine are back once the tabs have lost their names.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
enum Omitted {
    Nothing,
    EngineSentence,
    Date,
    Name,
    Words,
    Seconds,
    EngineState,
    Zone,
    TabNames,
    OtherTabs,
    Clock,
}

pub fn draw(canvas: &mut Canvas, model: &Model, area: Rect) {
    let mut area = padded(area);
    let fits = |omitted: &Omitted| {
        let tabs: usize = tabs(model, *omitted).iter().map(|tab| tab.0.width()).sum();
        tabs + 1 + status(model, *omitted).width() <= columns(area)
    };
    let omitted = Omitted::VARIANTS.iter().copied().find(fits).unwrap_or(Omitted::Clock);
    for (text, target) in tabs(model, omitted) {
        canvas.button(&mut area, text, target);
    }
    canvas.put(area, status(model, omitted).pad_left(columns(area)));
}

fn tabs(model: &Model, omitted: Omitted) -> Vec<(Line, Option<Target>)> {
    let mut tabs = Vec::new();
    if omitted < Omitted::Name {
        tabs.push((strong("waitdeck "), None));
    }
    for (index, list) in model.tabs.iter().enumerate() {
        let command = Command::Show(list.source.kind);
        let key = model.settings.keymap.first_key_name(command);
        let title = list.source.kind.title().get(model.language());
        let text = match omitted {
            _ if index == model.tab => line(Role::Title, format!("[{key} {title}]")),
            Omitted::OtherTabs | Omitted::Clock => continue,
            Omitted::TabNames => muted(format!(" {key} ")),
            _ => muted(format!(" {key} ")).and(Role::Plain, format!("{title} ")),
        };
        tabs.push((text, Some(Target::Command(command))));
    }
    tabs
}

fn status(model: &Model, omitted: Omitted) -> Line {
    let language = model.language();
    let zone = model.zone();
    let badge = |is_on: bool, words: &str| line(Role::Warning, if is_on { words } else { "" });
    let local = zone.local(model.now);
    let time = match omitted {
        Omitted::Seconds | Omitted::EngineState => {
            format!("{} {}", local.format("%H:%M"), zone.abbreviation(model.now))
        }
        Omitted::Zone => local.format("%H:%M").to_string(),
        _ => format!("{} {}", local.format("%H:%M:%S"), zone.abbreviation(model.now)),
    };
    let clock = match omitted {
        Omitted::Nothing | Omitted::EngineSentence => {
            muted(words::day(local.date(), language)).and(Role::Plain, format!(" {time}"))
        }
        Omitted::Clock => Line::default(),
        _ => plain(time),
    };
    let read_only = badge(model.settings.read_only, language.pick("READ-ONLY", "NUR LESEN"));
    let demo = badge(model.settings.is_demo && omitted < Omitted::OtherTabs, "demo");
    Line::join([demo, read_only, holds(model, omitted), engine(model, omitted), clock], "  ")
}

/// Names what is held, or else says only that something is.
fn holds(model: &Model, omitted: Omitted) -> Line {
    const LONGEST_NAME: usize = 16;
    let language = model.language();
    let badge = line(Role::Warning, language.pick("‖ HOLD", "‖ SPERRE"));
    let what = match model.data.holds() {
        [] => return Line::default(),
        _ if omitted >= Omitted::OtherTabs => return badge,
        [first, ..] if first.scope == HoldScope::All => language.pick("all", "alle").to_owned(),
        [only] => only.scope.name().en,
        several => tr!(language, "{} actions", "{} Aktionen", several.len()),
    };
    Line::join([badge, line(Role::Warning, what).cut(LONGEST_NAME)], " ")
}

fn engine(model: &Model, omitted: Omitted) -> Line {
    let language = model.language();
    if model.health.store_error().is_some() {
        return line(Role::Error, language.pick("× STORE FAILING", "× SPEICHERFEHLER"));
    }
    let summary = model.data.summary.as_ref();
    let [sentence, words, short] =
        match (&model.health.engine, summary.map(|summary| &summary.engine)) {
            (Some(EngineStatus::Running), _) => [
                tr!(language, "engine runs in this console", "Engine läuft in dieser Konsole"),
                tr!(language, "engine running", "Engine läuft"),
                tr!(language, "engine on", "Engine an"),
            ],
            (_, Some(Some(EngineInfo { role, pid, .. }))) => [
                tr!(
                    language,
                    "engine runs in {role} (pid {pid})",
                    "Engine läuft in {role} (PID {pid})"
                ),
                tr!(language, "engine in {role} {pid}", "Engine in {role} {pid}"),
                tr!(language, "via {role}", "über {role}"),
            ],
            (_, Some(None)) => {
                return line(Role::Warning, language.pick("○ no engine", "○ keine Engine"));
            }
            (_, None) => return muted("○ …"),
        };
    let words = match omitted {
        Omitted::Nothing => sentence,
        Omitted::EngineState | Omitted::Zone => tr!(language, "engine", "Engine"),
        _ if omitted < Omitted::Words => words,
        _ => short,
    };
    line(Role::Good, "● ").and(Role::Plain, words)
}
