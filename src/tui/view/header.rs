//! The top line: tabs, badges, who runs the engine, and the time.

use ratatui::layout::Rect;

use super::canvas::{Canvas, columns, padded};
use super::line::{Line, line, muted, plain, strong};
use crate::service::EngineStatus;
use crate::tui::model::{Model, TABS, Target};
use crate::tui::theme::Role;
use crate::{tr, words};

/// How much has been left out to fit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Squeeze {
    Nothing,
    Date,
    Name,
    Words,
    TabNames,
    OtherTabs,
    Clock,
}

pub fn draw(canvas: &mut Canvas, model: &Model, area: Rect) {
    use Squeeze::*;
    let mut area = padded(area);
    let fits = |squeeze: &Squeeze| {
        let tabs: usize = tabs(model, *squeeze).iter().map(|tab| tab.0.width()).sum();
        tabs + 1 + status(model, *squeeze).width() <= columns(area)
    };
    let squeeze =
        [Nothing, Date, Name, Words, TabNames, OtherTabs].into_iter().find(fits).unwrap_or(Clock);
    for (text, target) in tabs(model, squeeze) {
        let covered = canvas.append(&mut area, text);
        target.into_iter().for_each(|target| canvas.clickable(covered, target));
    }
    canvas.put(area, status(model, squeeze).pad_left(columns(area)));
}

fn tabs(model: &Model, squeeze: Squeeze) -> Vec<(Line, Option<Target>)> {
    let name = (squeeze < Squeeze::Name).then(|| (strong("waitdeck "), None));
    let tabs = TABS.iter().enumerate().filter_map(|(index, (kind, command))| {
        let key = model
            .settings
            .keymap
            .keys(*command)
            .next()
            .map(|key| key.to_string())
            .unwrap_or_default();
        let title = kind.title(model.language());
        let text = match squeeze {
            _ if index == model.tab => line(Role::Title, format!("[{key} {title}]")),
            Squeeze::OtherTabs | Squeeze::Clock => return None,
            Squeeze::TabNames => muted(format!(" {key} ")),
            _ => muted(format!(" {key} ")).and(Role::Plain, format!("{title} ")),
        };
        Some((text, Some(Target::Command(*command))))
    });
    name.into_iter().chain(tabs).collect()
}

fn status(model: &Model, squeeze: Squeeze) -> Line {
    let (language, zone) = (model.language(), model.zone());
    let badge = |is_on: bool, words: &str| line(Role::Warning, if is_on { words } else { "" });
    let local = zone.local(model.now);
    let time = format!("{} {}", local.format("%H:%M:%S"), zone.abbreviation(model.now));
    let clock = match squeeze {
        Squeeze::Nothing => {
            muted(words::day(local.date(), language)).and(Role::Plain, format!(" {time}"))
        }
        Squeeze::Clock => Line::default(),
        _ => plain(time),
    };
    let read_only = badge(model.settings.read_only, language.pick("READ-ONLY", "NUR LESEN"));
    let demo = badge(model.settings.is_demo && squeeze < Squeeze::OtherTabs, "demo");
    Line::join([demo, read_only, engine(model, squeeze), clock], "  ")
}

fn engine(model: &Model, squeeze: Squeeze) -> Line {
    let language = model.language();
    if model.health.store_error().is_some() {
        return line(Role::Error, language.pick("× STORE FAILING", "× SPEICHERFEHLER"));
    }
    let summary = model.data.summary.as_ref();
    let holder = match (&model.health.engine, summary.map(|summary| &summary.engine)) {
        (Some(EngineStatus::Running), _) => language.pick("here", "hier").to_owned(),
        (_, Some(Some(other))) if squeeze >= Squeeze::Words => other.role.clone(),
        (_, Some(Some(other))) => format!("{} {}", other.role, other.pid),
        (_, Some(None)) => {
            return line(Role::Warning, language.pick("○ no engine", "○ keine Engine"));
        }
        (_, None) => return muted("○ …"),
    };
    let words = if squeeze >= Squeeze::Words {
        holder
    } else {
        tr!(language, "engine: {holder}", "Engine: {holder}")
    };
    line(Role::Good, "● ").and(Role::Plain, words)
}
