//! Small things that several panels show.

use chrono::Datelike;

use super::line::{Line, line, muted};
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::model::{Delivery, DeliveryState, Run, RunState, State, Timer};
use crate::text::Language;
use crate::tui::command::Command;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::words;

/// A state as colour, glyph and word, so that it reads without any one of them.
#[derive(Clone, Copy)]
pub struct Look {
    pub role: Role,
    pub glyph: &'static str,
    pub word: &'static str,
}

impl Look {
    pub fn line(self) -> Line {
        line(self.role, format!("{} {}", self.glyph, self.word))
    }

    pub fn of_state(state: State, language: Language) -> Self {
        let (role, glyph) = match state {
            State::Error => (Role::Error, "×"),
            State::Executing => (Role::Accent, "◌"),
            State::Waiting => (Role::Good, "▸"),
            State::Paused => (Role::Paused, "‖"),
            State::Finished => (Role::Accent, "✓"),
            State::Cancelled => (Role::Muted, "–"),
        };
        Self { role, glyph, word: words::state(state, language) }
    }

    pub fn of_timer(model: &Model, timer: &Timer) -> Self {
        let (language, now) = (model.language(), model.now);
        match (timer.state, timer.due) {
            (State::Waiting, Some(due)) if now - due > Duration::seconds(1) => Self {
                role: Role::Warning,
                glyph: "!",
                word: language.pick("overdue", "überfällig"),
            },
            (State::Waiting, _) if !timer.setup.calendar.is_open(now) => {
                Self {
                    role: Role::Muted, glyph: "○", word: language.pick("off-hours", "Ruhezeit")
                }
            }
            (state, _) => Self::of_state(state, language),
        }
    }

    pub fn of_run(run: &Run, is_stuck: bool, language: Language) -> Self {
        let like = |state| Self::of_state(state, language);
        let word = words::run_state(run.state, language);
        match run.state {
            RunState::Running if run.fault().is_some() => like(State::Error),
            RunState::Running if is_stuck => {
                Self { role: Role::Warning, glyph: "!", word: language.pick("stuck", "blockiert") }
            }
            RunState::Running if run.is_paused() => like(State::Paused),
            RunState::Running => Self { word, ..like(State::Waiting) },
            RunState::Finished => Self { word, ..like(State::Finished) },
            RunState::Cancelled => Self { word, ..like(State::Cancelled) },
        }
    }

    pub fn of_delivery(delivery: &Delivery, language: Language) -> Self {
        let (like, word) = match delivery.state {
            DeliveryState::Pending => (State::Waiting, language.pick("pending", "ausstehend")),
            DeliveryState::Delivered => (State::Finished, language.pick("delivered", "zugestellt")),
            DeliveryState::Failed => (State::Error, language.pick("failed", "fehlgeschlagen")),
            DeliveryState::Skipped => (State::Cancelled, language.pick("skipped", "übersprungen")),
        };
        Self { word, ..Self::of_state(like, language) }
    }
}

pub fn progress_bar(fraction: f64, cells: usize, role: Role) -> Line {
    let full = ((fraction * cells as f64) as usize).min(cells);
    line(role, "■".repeat(full)).and(Role::Border, "·".repeat(cells - full))
}

/// One of eight heights, or nothing for zero.
pub fn bar_glyph(eighths: u64) -> &'static str {
    [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][eighths.min(8) as usize]
}

pub fn sparkline(values: &[u64], role: Role) -> Line {
    let most = values.iter().copied().max().unwrap_or(0).max(1);
    values.iter().fold(Line::default(), |line, value| match value {
        0 => line.and(Role::Border, "·"),
        _ => line.and(role, bar_glyph((value * 8).div_ceil(most))),
    })
}

pub fn countdown(left: Duration) -> Line {
    line(
        if left < Duration::minutes(1) { Role::Warning } else { Role::Strong },
        words::countdown(left),
    )
}

/// Leaves this year out of the dates in `text` that stand for one of `instants`.
pub fn briefly(model: &Model, text: &str, instants: &[Timestamp], zone: Zone) -> String {
    let year = format!(" {} ", zone.local(model.now).year());
    instants.iter().fold(text.to_owned(), |text, at| {
        let whole = words::instant(*at, zone, model.language());
        text.replace(&whole, &whole.replacen(&year, " ", 1))
    })
}

/// Short, for a column whose title names the zone.
pub fn near(model: &Model, at: Timestamp, zone: Zone) -> String {
    words::instant_near(at, model.now, zone, model.language())
}

/// Short, and with its zone.
pub fn near_in_zone(model: &Model, at: Timestamp, zone: Zone) -> String {
    let (text, name) = (near(model, at, zone), zone.abbreviation(at));
    if text.ends_with(&name) { text } else { format!("{text} {name}") }
}

/// `16:19:58`, after its day unless that is today, and with its zone if that is not today's.
pub fn stamp(model: &Model, at: Timestamp, zone: Zone, format: &str) -> Line {
    let local = zone.local(at);
    let is_today = local.date() == zone.local(model.now).date();
    let day = (!is_today).then(|| words::day(local.date(), model.language()));
    let name = Some(zone.abbreviation(at)).filter(|name| *name != zone.abbreviation(model.now));
    Line::join(
        [day, Some(local.format(format).to_string()), name].into_iter().flatten().map(muted),
        " ",
    )
}

/// A column's title with the zone of its times.
pub fn in_zone(model: &Model, title: &str) -> String {
    format!("{title} ({})", model.zone().abbreviation(model.now))
}

pub fn key_hint(key: &str, words: &str) -> Line {
    line(Role::Title, key).and(Role::Plain, format!(" {words}"))
}

pub fn key_of(model: &Model, command: Command) -> String {
    model.settings.keymap.label(command)
}

/// With a separator between thousands from five digits on.
pub fn number(count: u64, language: Language) -> String {
    let digits = count.to_string();
    if count < 10_000 {
        return digits;
    }
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(language.pick(",", "."))
}
