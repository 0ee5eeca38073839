//! What a change of a record did to its clocks, in words and as JSON.

use serde::Serialize;

use super::clocks::{clock_state, clock_status, clock_usage};
use crate::calendar::Zone;
use crate::clock::Timestamp;
use crate::model::{ClockJson, ClockState, ClockStatus};
use crate::service::{ClockChange, ClockEffect, RecordChange};
use crate::text::Language;
use crate::{tr, words};

#[derive(Serialize)]
pub struct ClockChangeJson<'a> {
    effect: ClockEffect,
    #[serde(flatten)]
    clock: ClockJson<'a>,
}

impl<'a> ClockChangeJson<'a> {
    pub fn new(change: &'a ClockChange, now: Timestamp) -> Self {
        Self { effect: change.effect, clock: change.clock.json(now) }
    }
}

/// A sentence for each clock that has changed, or else one that says why there is none.
pub fn clock_changes(
    changed: &RecordChange,
    now: Timestamp,
    zone: Zone,
    language: Language,
) -> Vec<String> {
    let mut sentences: Vec<_> =
        changed.clocks.iter().map(|change| clock_change(change, now, zone, language)).collect();
    if changed.is_pending {
        sentences.push(tr!(
            language,
            "The engine is still working on the record, so its SLA clocks may yet change.",
            "Die Engine arbeitet noch am Datensatz; seine SLA-Uhren können sich noch ändern."
        ));
    } else if sentences.is_empty() && changed.has_clocks {
        sentences.push(tr!(language, "No SLA clock changed.", "Keine SLA-Uhr hat sich geändert."));
    } else if sentences.is_empty() {
        sentences.push(tr!(language, "It has no SLA clock.", "Er hat keine SLA-Uhr."));
    }
    sentences.extend(changed.notes.iter().map(|note| note.get(language).to_owned()));
    sentences
}

/// Such as `#7 resolve resumed: due Wed 3 Mar 2027 09:00 CET, 2h of 8h used.`
fn clock_change(change: &ClockChange, now: Timestamp, zone: Zone, language: Language) -> String {
    let clock = &change.clock;
    let head = format!("#{} {} {}", clock.id, clock.sla, effect(change.effect, language));
    if change.effect == ClockEffect::Removed {
        return format!("{head}.");
    }
    if let Some(fault) = &clock.fault {
        return format!("{head}: {}", fault.message.get(language));
    }
    if change.effect == ClockEffect::Regrouped {
        let before = change.before.as_ref().and_then(|before| before.fields_at_end.clone());
        let after = clock.fields_at_end.clone().unwrap_or_default();
        return format!(
            "{head}: {}.",
            words::changes(&before.unwrap_or_default().changes_to(&after))
        );
    }
    let details = details(change, now, zone, language);
    if details.is_empty() { format!("{head}.") } else { format!("{head}: {}.", details.join(", ")) }
}

fn effect(effect: ClockEffect, language: Language) -> &'static str {
    match effect {
        ClockEffect::Started => language.pick("started", "gestartet"),
        ClockEffect::Paused => language.pick("paused", "angehalten"),
        ClockEffect::Resumed => language.pick("resumed", "fortgesetzt"),
        ClockEffect::Reopened => language.pick("reopened", "wieder geöffnet"),
        ClockEffect::Stopped => language.pick("stopped", "gestoppt"),
        ClockEffect::Cancelled => language.pick("cancelled", "abgebrochen"),
        ClockEffect::Stuck => language.pick("is stuck", "ist festgefahren"),
        ClockEffect::Mended => language.pick("mended", "behoben"),
        ClockEffect::Recounted => language.pick("recounted", "neu gezählt"),
        ClockEffect::Regrouped => {
            language.pick("regrouped in reports", "in Berichten neu gruppiert")
        }
        ClockEffect::Removed => language.pick("removed", "entfernt"),
    }
}

fn details(change: &ClockChange, now: Timestamp, zone: Zone, language: Language) -> Vec<String> {
    let ClockChange { effect, clock, before } = change;
    let instant = |at| words::instant(at, zone, language);
    let mut details = Vec::new();
    let effect_names_state =
        matches!(effect, ClockEffect::Paused | ClockEffect::Stopped | ClockEffect::Cancelled);
    if clock.state() != ClockState::Running && !effect_names_state {
        details.push(clock_state(clock.state(), language).to_owned());
    }
    let status = clock.status(now);
    if matches!(status, ClockStatus::Met | ClockStatus::Breached | ClockStatus::AtRisk) {
        details.push(clock_status(status, language).to_owned());
    }
    if let Some(due) = clock.figures.due.filter(|_| clock.ended().is_none()) {
        let mut text = tr!(language, "due {}", "fällig am {}", instant(due));
        let live_before = before.as_ref().filter(|before| before.ended().is_none());
        let earlier = live_before.and_then(|before| before.figures.due);
        if let Some(earlier) = earlier.filter(|earlier| *earlier != due) {
            text += &tr!(language, " (was {})", " (bisher {})", instant(earlier));
        }
        details.push(text);
    }
    details.extend(clock_usage(clock, now, language));
    details
}
