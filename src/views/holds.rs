//! Sentences about holds.

use crate::clock::Timestamp;
use crate::model::{Hold, HoldScope, Released};
use crate::text::{Language, excerpt};
use crate::tr;

/// Such as `since 16:05 by ops1: maintenance`, with the time as `show_time` puts it.
pub fn hold_origin(
    hold: &Hold,
    show_time: impl Fn(Timestamp) -> String,
    language: Language,
) -> String {
    let since = show_time(hold.since);
    let origin = tr!(language, "since {since} by {}", "seit {since} von {}", hold.actor);
    match &hold.reason {
        Some(reason) => format!("{origin}: {}", excerpt(reason)),
        None => origin,
    }
}

/// Such as `The action chat is held since 16:05 by ops1: maintenance.`
pub fn hold_sentence(
    hold: &Hold,
    show_time: impl Fn(Timestamp) -> String,
    language: Language,
) -> String {
    let origin = hold_origin(hold, show_time, language);
    let origin = origin.trim_end_matches('.');
    match &hold.scope {
        HoldScope::All => {
            tr!(
                language,
                "All actions are on hold {origin}.",
                "Alle Aktionen sind gesperrt {origin}."
            )
        }
        HoldScope::Action(name) => tr!(
            language,
            "The action {name} is on hold {origin}.",
            "Die Aktion {name} ist gesperrt {origin}."
        ),
    }
}

/// Says what a hold does.
pub fn hold_effect(language: Language) -> &'static str {
    language.pick(
        "Timers still fire, and deliveries wait without using attempts. An attempt that is under way goes on to its end.",
        "Timer lösen weiter aus, und Zustellungen warten, ohne Versuche zu verbrauchen. Ein laufender Versuch wird noch beendet.",
    )
}

/// Names the holds that stay after a release, if any do.
pub fn still_held(holds: &[Hold], language: Language) -> Option<String> {
    if holds.is_empty() {
        return None;
    }
    let names: Vec<_> =
        holds.iter().map(|hold| hold.scope.name().get(language).to_owned()).collect();
    Some(tr!(language, "Still held: {}.", "Weiter gesperrt: {}.", names.join(", ")))
}

pub fn release_sentence(released: &Released, language: Language) -> String {
    let Released { hold, released, dropped, still_held: others } = released;
    let name = hold.scope.name();
    let name = name.get(language);
    let done = tr!(
        language,
        "Released {name}: {released} to be sent, {dropped} dropped.",
        "Freigegeben: {name}. {released} zu senden, {dropped} verworfen."
    );
    match still_held(others, language) {
        Some(rest) => format!("{done} {rest}"),
        None => done,
    }
}
