//! Small things that several panels show.

use chrono::Datelike;

use super::line::{Line, line, muted};
use crate::calendar::Zone;
use crate::clock::{Duration, Timestamp};
use crate::model::{
    ClockStatus, Delivery, DeliveryState, Origin, Run, RunState, Setup, Sla, SlaClock, State,
    Timer, TimerSpec,
};
use crate::text::Language;
use crate::tui::command::Command;
use crate::tui::model::Model;
use crate::tui::theme::Role;
use crate::{views, words};

/// A state shows as colour, glyph and word, so that it reads without any one of them.
#[derive(Clone, Copy)]
pub struct StateStyle {
    pub role: Role,
    pub glyph: &'static str,
    pub word: &'static str,
}

impl StateStyle {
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
        let language = model.language();
        let now = model.now;
        match (timer.state, timer.due) {
            (State::Waiting, Some(due)) if now - due > Duration::seconds(1) => {
                let word = language.pick("overdue", "überfällig");
                Self { role: Role::Warning, glyph: "!", word }
            }
            (State::Waiting, _) if !timer.setup.calendar.is_open(now) => {
                let word = language.pick("off-hours", "Ruhezeit");
                Self { role: Role::Muted, glyph: "○", word }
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

    pub fn of_clock(model: &Model, clock: &SlaClock) -> Self {
        Self::of_clock_status(model, clock.status(model.now))
    }

    pub fn of_clock_status(model: &Model, status: ClockStatus) -> Self {
        let role = match status {
            ClockStatus::Stuck | ClockStatus::Breached => Role::Error,
            ClockStatus::AtRisk => Role::Warning,
            ClockStatus::Running => Role::Accent,
            ClockStatus::Paused => Role::Paused,
            ClockStatus::Met => Role::Good,
            ClockStatus::Cancelled => Role::Muted,
        };
        let glyph = views::clock_glyph(status, model.settings.ascii);
        Self { role, glyph, word: views::clock_status(status, model.language()) }
    }

    pub fn of_delivery(delivery: &Delivery, language: Language) -> Self {
        let like = match delivery.state {
            DeliveryState::Pending => State::Waiting,
            DeliveryState::Delivered => State::Finished,
            DeliveryState::Failed => State::Error,
            DeliveryState::Skipped => State::Cancelled,
        };
        if delivery.hold.is_some() {
            let word = language.pick("on hold", "gesperrt");
            return Self { word, ..Self::of_state(State::Paused, language) };
        }
        let word = views::delivery_state(delivery.state, language);
        Self { word, ..Self::of_state(like, language) }
    }
}

/// Draws how much of some time is used. Near its end, a bar that would be green warns.
pub fn progress_bar(fraction: f64, cells: usize, role: Role) -> Line {
    let is_nearly_used = fraction * 100.0 >= Sla::AT_RISK;
    share_bar(
        fraction,
        cells,
        if role == Role::Good && is_nearly_used { Role::Warning } else { role },
    )
}

/// Draws a share of which more is not worse.
pub fn share_bar(fraction: f64, cells: usize, role: Role) -> Line {
    let full = share_of(cells, fraction);
    line(role, "■".repeat(full)).and(Role::Border, "·".repeat(cells - full))
}

/// Rounds down, so that nothing looks complete before it is.
#[expect(
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    reason = "it lies within `whole`"
)]
pub fn share_of(whole: usize, fraction: f64) -> usize {
    (fraction.clamp(0.0, 1.0) * whole as f64) as usize
}

/// Returns a block of one of eight heights, or a space for zero.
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
    let role = if left < Duration::minutes(1) { Role::Warning } else { Role::Strong };
    line(role, words::countdown(left))
}

/// Leaves this year out of the dates in `text` that stand for one of `instants`.
pub fn without_this_year(model: &Model, text: &str, instants: &[Timestamp], zone: Zone) -> String {
    let year = format!(" {} ", zone.local(model.now).year());
    instants.iter().fold(text.to_owned(), |text, at| {
        let whole = words::instant(*at, zone, model.language());
        text.replace(&whole, &whole.replacen(&year, " ", 1))
    })
}

/// Writes an instant briefly, for a column whose title names the zone.
pub fn short_time(model: &Model, at: Timestamp, zone: Zone) -> String {
    words::instant_near(at, model.now, zone, model.language())
}

/// Writes an instant briefly, followed by its zone.
pub fn short_time_in_zone(model: &Model, at: Timestamp, zone: Zone) -> String {
    let text = short_time(model, at, zone);
    let name = zone.abbreviation(at);
    if text.ends_with(&name) { text } else { format!("{text} {name}") }
}

/// Writes a time of day, after its day unless that is today, and with its zone if that is not
/// today's.
pub fn time_of_day(model: &Model, at: Timestamp, zone: Zone, format: &str) -> Line {
    let local = zone.local(at);
    let mut parts = vec![local.format(format).to_string()];
    if local.date() != zone.local(model.now).date() {
        parts.insert(0, words::day(local.date(), model.language()));
    }
    if zone.abbreviation(at) != zone.abbreviation(model.now) {
        parts.push(zone.abbreviation(at));
    }
    muted(parts.join(" "))
}

/// Words a record's key for people, as in `run 1` for a run's own record.
pub fn record_label(model: &Model, key: &str) -> String {
    words::record_label(key, model.language())
}

/// Gives the time of day in the timer's own zone, as in `09:00 in Asia/Tokyo`. It is empty if the
/// screen shows the same, or if that zone has no bearing on the timer.
pub fn own_time(model: &Model, at: Timestamp, spec: &TimerSpec, setup: &Setup) -> String {
    let own = setup.zone;
    let has_bearing = setup.schedule.is_some() || spec.zone != Origin::None;
    if !has_bearing || own.offset(at) == model.zone_for(own).offset(at) {
        return String::new();
    }
    format!("{} in {own}", own.local(at).format("%H:%M"))
}

/// Adds the zone of a column's times to its title.
pub fn in_zone(model: &Model, title: &str) -> String {
    format!("{title} ({})", model.zone().abbreviation(model.now))
}

pub fn key_hint(key: &str, words: &str) -> Line {
    line(Role::Title, key).and(Role::Plain, format!(" {words}"))
}

/// Shows the key that the command is bound to, followed by `words`.
pub fn command_hint(model: &Model, command: Command, words: &str) -> Line {
    key_hint(&key_of(model, command), words)
}

pub fn key_of(model: &Model, command: Command) -> String {
    model.settings.keymap.label(command)
}

/// Writes a count, with a separator between thousands from five digits on.
pub fn number(count: u64, language: Language) -> String {
    let digits = count.to_string();
    if count < 10_000 {
        return digits;
    }
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(language.pick(",", "."))
}
