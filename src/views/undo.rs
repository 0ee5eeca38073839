//! An undo and its preview, in words and as JSON.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::json::RefusalJson;
use crate::calendar::Zone;
use crate::model::{
    Act, ActId, DeliverySince, DeliveryState, RunId, State, TargetKind, Timer, TimerId,
};
use crate::service::Undo;
use crate::text::{Language, Wording, excerpt};
use crate::{tr, words};

/// A sentence names this many ids.
const MOST_NAMED: usize = 5;

/// A timer or run after an operation, with that operation's id as one more key.
#[derive(Serialize, ToSchema)]
pub struct Operated<T> {
    #[serde(flatten)]
    pub target: T,
    /// The id of the operation. Null if it changed nothing.
    #[schema(value_type = Option<i64>)]
    pub operation: Option<ActId>,
}

/// What an undo has done, or would do.
#[derive(Serialize, ToSchema)]
#[schema(as = Undo)]
pub struct UndoJson<'a> {
    /// The id of the operation.
    operation: i64,
    verb: &'a str,
    /// The kind of thing that `done` and `refused` name.
    target: &'a str,
    /// Nothing was changed.
    preview: bool,
    /// The targets for which the operation is undone.
    done: &'a [i64],
    /// The targets that stay as they are.
    refused: Vec<RefusalJson>,
    /// The timers that are as they were again.
    timers: &'a [TimerId],
    /// The runs that are live, paused or going again.
    runs: &'a [RunId],
    /// The timers that are overdue, and so fire at once.
    fires: &'a [TimerId],
    /// How many more occurrences fire after them, in series with `missed = all`.
    further_firings: u64,
    /// The overdue timers of series with `missed = skip`, which do not fire.
    skips: &'a [TimerId],
    /// The runs whose record has changed. They check their conditions first.
    checked_again: &'a [RunId],
    /// Those of them that were cancelled again. A preview does not know.
    ended_again: &'a [RunId],
    /// The runs that have gone on to their end. A preview does not know.
    finished: &'a [RunId],
    /// What has been sent, queued or skipped since the operation. An undo changes none.
    deliveries: &'a [DeliverySince],
    /// The actions that come back into use, and that the config no longer has.
    missing_actions: Vec<&'a str>,
}

impl<'a> From<&'a Undo> for UndoJson<'a> {
    fn from(undo: &'a Undo) -> Self {
        let restored = &undo.restored;
        Self {
            operation: undo.act.id,
            verb: &undo.act.verb,
            target: undo.act.target.noun(1, Language::English),
            preview: undo.is_preview,
            done: &restored.done,
            refused: undo.refused.iter().map(RefusalJson::from).collect(),
            timers: &restored.timers,
            runs: &restored.runs,
            fires: &restored.overdue,
            further_firings: restored.further_firings,
            skips: &restored.skipping,
            finished: &undo.finished,
            checked_again: &restored.checked_again,
            ended_again: &undo.ended_again,
            deliveries: &undo.deliveries,
            missing_actions: restored.missing_actions.iter().map(String::as_str).collect(),
        }
    }
}

/// Says what was done, by whom, when and why.
pub fn act_headline(act: &Act, zone: Zone, language: Language) -> String {
    let (summary, actor) = (act.summary(language), &act.actor);
    let at = words::instant(act.at, zone, language);
    let headline = tr!(language, "{summary} by {actor}, {at}", "{summary} von {actor}, {at}");
    match &act.reason {
        Some(reason) => format!("{headline}: {}", excerpt(reason)),
        None => format!("{headline}."),
    }
}

fn counted(kind: TargetKind, count: usize, language: Language) -> String {
    format!("{count} {}", kind.noun(count, language))
}

/// Says in one sentence what comes back.
pub fn undo_summary(undo: &Undo, language: Language) -> String {
    let restored = &undo.restored;
    if restored.done.is_empty() {
        let nothing = if undo.is_preview {
            Wording("Nothing can be undone.", "Nichts lässt sich rückgängig machen.")
        } else {
            Wording("Nothing was undone.", "Nichts wurde rückgängig gemacht.")
        };
        return nothing.get(language).to_owned();
    }
    let runs = match undo.act.target {
        TargetKind::Run => restored.done.len(),
        _ => restored.runs.len(),
    };
    let counts = [(TargetKind::Run, runs), (TargetKind::Timer, restored.timers.len())];
    let counts = counts.into_iter().filter(|(_, count)| *count > 0);
    let counts: Vec<_> = counts.map(|(kind, count)| counted(kind, count, language)).collect();
    let label = match (undo.act.is_cancel(), undo.is_preview) {
        (true, true) => Wording("To come back", "Zurückzuholen"),
        (true, false) => Wording("Brought back", "Zurückgeholt"),
        (false, true) => Wording("To be put back as before", "Zurückzusetzen"),
        (false, false) => Wording("Put back as before", "Zurückgesetzt"),
    };
    format!("{}: {}.", label.get(language), counts.join(language.pick(" and ", " und ")))
}

/// Describes up to `most` of the timers as they come back, and counts the rest.
pub fn undo_examples(undo: &Undo, most: usize, zone: Zone, language: Language) -> Vec<String> {
    let describe = |timer: &Timer| {
        let then = match timer.due.filter(|_| timer.state == State::Waiting) {
            Some(due) => tr!(language, "due {}", "fällig {}", words::instant(due, zone, language)),
            None => words::state(timer.state, language).to_owned(),
        };
        format!("#{} {}, {then}", timer.id, excerpt(&timer.name))
    };
    let examples = undo.restored.examples.iter().take(most).map(describe).collect();
    with_the_rest(examples, undo.restored.timers.len(), language)
}

/// Gives the causes of up to `most` refusals, and counts the rest. Timers of one run share a cause.
pub fn undo_refusals(undo: &Undo, most: usize, language: Language) -> Vec<String> {
    let shown = &undo.refused[..undo.refused.len().min(most)];
    let mut causes: Vec<_> =
        shown.iter().map(|refusal| refusal.error.message.get(language).to_owned()).collect();
    causes.dedup();
    let total = causes.len() + undo.refused.len() - shown.len();
    with_the_rest(causes, total, language)
}

/// Counts the refusals, as in `Refused: 2 timers.`
pub fn undo_refused(undo: &Undo, language: Language) -> String {
    let count = counted(undo.act.target, undo.refused.len(), language);
    tr!(language, "Refused: {count}.", "Abgelehnt: {count}.")
}

fn with_the_rest(mut lines: Vec<String>, total: usize, language: Language) -> Vec<String> {
    let more = total.saturating_sub(lines.len());
    if more > 0 {
        lines.push(tr!(language, "and {more} more", "und {more} weitere"));
    }
    lines
}

/// Says what follows at once and what stays as it is, in a sentence for each.
pub fn undo_warnings(undo: &Undo, language: Language) -> Vec<String> {
    let restored = &undo.restored;
    let mut warnings = Vec::new();
    let mut tell = |label: Wording, kind: TargetKind, count: usize, names: Vec<String>| {
        if count > 0 {
            let rest = if names.len() > MOST_NAMED { ", …" } else { "" };
            let names = names[..names.len().min(MOST_NAMED)].join(", ");
            let (label, count) = (label.get(language), counted(kind, count, language));
            warnings.push(format!("{label}: {count} ({names}{rest})."));
        }
    };
    let ids = |ids: &[i64]| ids.iter().take(MOST_NAMED + 1).map(|id| format!("#{id}")).collect();
    let overdue =
        Wording("Overdue, and so firing at once", "Überfällig, wird daher sofort ausgelöst");
    tell(overdue, TargetKind::Timer, restored.overdue.len(), ids(&restored.overdue));
    let skipping = Wording(
        "Overdue, and so going on to the next occurrence",
        "Überfällig, geht daher zum nächsten Termin weiter",
    );
    tell(skipping, TargetKind::Timer, restored.skipping.len(), ids(&restored.skipping));
    let (label, runs) = if undo.is_preview {
        let label = Wording(
            "Conditions are checked first, because the record has changed",
            "Bedingungen werden zuerst geprüft, weil sich der Datensatz geändert hat",
        );
        (label, &restored.checked_again)
    } else {
        let label = Wording(
            "Cancelled again, because the record has changed",
            "Wieder storniert, weil sich der Datensatz geändert hat",
        );
        (label, &undo.ended_again)
    };
    tell(label, TargetKind::Run, runs.len(), ids(runs));
    let finished = Wording("Gone on and finished", "Weitergelaufen und fertig");
    tell(finished, TargetKind::Run, undo.finished.len(), ids(&undo.finished));
    for (state, label) in DELIVERY_LABELS {
        let deliveries = || undo.deliveries.iter().filter(|delivery| delivery.state == state);
        let actions: BTreeSet<_> = deliveries().map(|it| excerpt(&it.action)).collect();
        tell(label, TargetKind::Delivery, deliveries().count(), actions.into_iter().collect());
    }
    let count = restored.further_firings;
    if count > 0 {
        warnings.push(tr!(
            language,
            "Further missed occurrences that fire at once: {count}.",
            "Weitere verpasste Termine, die sofort auslösen: {count}."
        ));
    }
    if !restored.missing_actions.is_empty() {
        let names: Vec<_> = restored.missing_actions.iter().map(|name| excerpt(name)).collect();
        warnings.push(tr!(
            language,
            "Deliveries will wait for actions that the config no longer has: {}.",
            "Zustellungen warten dann auf Aktionen, die der Konfiguration fehlen: {}.",
            names.join(", ")
        ));
    }
    warnings
}

const DELIVERY_LABELS: [(DeliveryState, Wording); 4] = [
    (
        DeliveryState::Delivered,
        Wording("Sent since, and cannot be recalled", "Inzwischen gesendet, nicht zurückzuholen"),
    ),
    (
        DeliveryState::Pending,
        Wording("Still to be sent, unless skipped", "Wird noch gesendet, falls nicht übersprungen"),
    ),
    (
        DeliveryState::Failed,
        Wording("Tried since, without success", "Inzwischen ohne Erfolg versucht"),
    ),
    (
        DeliveryState::Skipped,
        Wording(
            "Skipped since, and not sent unless retried",
            "Inzwischen übersprungen, nur durch Wiederholen zu senden",
        ),
    ),
];
