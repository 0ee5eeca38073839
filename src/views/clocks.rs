//! An SLA clock in a few words, for lists and headlines.

use super::timers::from_now;
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{ClockState, ClockStatus, Origin, SlaClock, SlaTarget, Source, Wait};
use crate::text::Language;
use crate::{tr, words};

pub fn clock_status(status: ClockStatus, language: Language) -> &'static str {
    match status {
        ClockStatus::Stuck => language.pick("stuck", "festgefahren"),
        ClockStatus::Breached => language.pick("breached", "verletzt"),
        ClockStatus::AtRisk => language.pick("at risk", "gefährdet"),
        ClockStatus::Running => language.pick("running", "läuft"),
        ClockStatus::Paused => language.pick("paused", "angehalten"),
        ClockStatus::Met => language.pick("met", "eingehalten"),
        ClockStatus::Cancelled => language.pick("cancelled", "abgebrochen"),
    }
}

/// Each status has its own glyph, one cell wide. Only a clock that was met gets the tick.
pub fn clock_glyph(status: ClockStatus, ascii: bool) -> &'static str {
    let (glyph, in_ascii) = match status {
        ClockStatus::Stuck => ("?", "?"),
        ClockStatus::Breached => ("×", "x"),
        ClockStatus::AtRisk => ("!", "!"),
        ClockStatus::Running => ("▸", ">"),
        ClockStatus::Paused => ("‖", "="),
        ClockStatus::Met => ("✓", "+"),
        ClockStatus::Cancelled => ("–", "-"),
    };
    if ascii { in_ascii } else { glyph }
}

pub fn clock_state(state: ClockState, language: Language) -> &'static str {
    let german = match state {
        ClockState::Running => "läuft",
        ClockState::Paused => "angehalten",
        ClockState::Stopped => "gestoppt",
        ClockState::Cancelled => "abgebrochen",
    };
    language.pick(state.into_str(), german)
}

/// The status, and for a breached clock also its state, as in `breached, running`.
pub fn clock_status_and_state(clock: &SlaClock, now: Timestamp, language: Language) -> String {
    let status = clock.status(now);
    let word = clock_status(status, language);
    if status == ClockStatus::Breached {
        format!("{word}, {}", clock_state(clock.state(), language))
    } else {
        word.to_owned()
    }
}

/// Such as `85%`. It is rounded down, so `100%` means that no time is left. A stuck clock has none.
pub fn clock_share(clock: &SlaClock, now: Timestamp) -> Option<String> {
    if clock.fault.is_some() {
        return None;
    }
    let allowed = i128::from(clock.allowed()?.as_millis());
    let used = i128::from(clock.used(now).as_millis());
    Some(format!("{}%", (used * 100).checked_div(allowed).unwrap_or(100)))
}

/// The elapsed time to a live clock's due time, such as `1h 10m`, or `-42m` once it has passed.
pub fn clock_due_in(clock: &SlaClock, now: Timestamp) -> Option<String> {
    let due = clock.figures.due.filter(|_| clock.ended().is_none())?;
    let sign = if due < now { "-" } else { "" };
    Some(format!("{sign}{}", words::countdown((due - now).abs())))
}

/// Such as `6h 50m of 8h used`. A stuck clock has none.
pub fn clock_usage(clock: &SlaClock, now: Timestamp, language: Language) -> Option<String> {
    let allowed = words::in_hours(clock.allowed().filter(|_| clock.fault.is_none())?);
    let used = words::working_time(clock.used(now));
    Some(tr!(language, "{used} of {allowed} used", "{used} von {allowed} verbraucht"))
}

/// A clock on one line: `#7 resolve INC-1: at risk, due Tue 2 Mar 2027 09:00 CET (in 1h 10m)`.
pub fn clock_headline(clock: &SlaClock, now: Timestamp, zone: Zone, language: Language) -> String {
    let instant = |at| words::instant(at, zone, language);
    let since = instant(clock.state_since());
    let detail = match (clock.status(now), clock.figures.due) {
        (ClockStatus::Stuck, _) => String::new(),
        (ClockStatus::Running | ClockStatus::AtRisk, Some(due)) => {
            let left = from_now(due, now, language);
            tr!(language, ", due {} ({left})", ", fällig am {} ({left})", instant(due))
        }
        (ClockStatus::Breached, Some(due)) => {
            let state = match clock.state() {
                ClockState::Running => tr!(language, "still running", "läuft weiter"),
                ClockState::Paused => tr!(language, "now paused", "jetzt angehalten"),
                _ => tr!(language, "stopped on {since}", "gestoppt am {since}"),
            };
            tr!(language, " on {}, {state}", " am {}, {state}", instant(due))
        }
        _ if clock.ended().is_some() => tr!(language, " on {since}", " am {since}"),
        _ => tr!(language, " since {since}", " seit {since}"),
    };
    let status = clock_status(clock.status(now), language);
    format!("#{} {}: {status}{detail}", clock.id, clock.name())
}

/// A target as the config gives it, such as `3 working days in the schedule that the field team names`.
pub fn sla_target(target: &SlaTarget, language: Language) -> String {
    let length = target_length(target, language);
    match &target.spec.schedule {
        Origin::Named(name) => format!("{length} in {name}"),
        Origin::Field(path) => tr!(
            language,
            "{length} in the schedule that the field {path} names",
            "{length} im Zeitplan aus dem Feld {path}"
        ),
        Origin::None | Origin::Workflow => {
            tr!(language, "{length}, around the clock", "{length}, rund um die Uhr")
        }
    }
}

/// The time that a target gives, such as `8h`, `3 working days` or `the field resolve_by`.
pub(super) fn target_length(target: &SlaTarget, language: Language) -> String {
    let length = match &target.spec.source {
        &Source::WorkingDays(days) => words::in_working_days(days, language),
        Source::Series(_) => words::repeat(&target.spec, language).unwrap_or_default(),
        Source::Duration(duration) => words::in_hours(*duration),
        Source::At(date) => tr!(language, "until {date}", "bis {date}"),
        Source::Relative(name) => tr!(language, "until \"{name}\"", "bis „{name}“"),
        Source::Field(path) => {
            tr!(language, "the time in the field {path}", "die Zeit im Feld {path}")
        }
        Source::Script(_) => {
            tr!(language, "a script's answer", "die Antwort eines Skripts")
        }
    };
    match target.spec.wait {
        Wait::Whole => length,
        Wait::Percent(percent) => format!("{length} ({percent}%)"),
        Wait::Before(time) => format!("{length} - {}", words::in_hours(time)),
        Wait::After(time) => format!("{length} + {}", words::in_hours(time)),
        Wait::DaysBefore(days) => format!("{length} - {days}wd"),
        Wait::DaysAfter(days) => format!("{length} + {days}wd"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use strum::VariantArray;
    use unicode_width::UnicodeWidthStr;

    use super::*;

    #[test]
    fn no_two_statuses_look_alike() {
        for ascii in [false, true] {
            let glyphs: HashSet<_> =
                ClockStatus::VARIANTS.iter().map(|status| clock_glyph(*status, ascii)).collect();
            assert_eq!(glyphs.len(), ClockStatus::VARIANTS.len());
            assert!(glyphs.iter().all(|glyph| glyph.width() == 1 && (glyph.is_ascii() || !ascii)));
        }
    }
}
