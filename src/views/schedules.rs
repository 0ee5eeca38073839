//! When a schedule is open, in words.

use crate::calendar::{Calendar, Day, Zone};
use crate::clock::Timestamp;
use crate::text::Language;
use crate::{tr, words};

/// Tells whether a schedule is open, and until when it stays as it is. Beyond the years that its
/// holidays cover, that is not known.
pub fn opening(calendar: &Calendar, now: Timestamp) -> Option<(bool, Option<Timestamp>)> {
    calendar.check_coverage(now).ok()?;
    let is_open = calendar.is_open(now);
    Some((is_open, if is_open { calendar.open_until(now) } else { calendar.next_open(now).ok() }))
}

/// Such as `open until Mon 1 Mar 2027 17:00 CET`.
pub fn open_or_closed(calendar: &Calendar, now: Timestamp, language: Language) -> String {
    let (state, until) = match opening(calendar, now) {
        Some((true, until)) => (language.pick("open", "geöffnet"), until),
        Some((false, until)) => (language.pick("closed", "geschlossen"), until),
        None => (language.pick("not known", "unbekannt"), None),
    };
    match until.map(|at| words::instant(at, calendar.zone(), language)) {
        Some(until) => tr!(language, "{state} until {until}", "{state} bis {until}"),
        None => state.to_owned(),
    }
}

/// Lists the hours in which a day is open, each such as `08:00-12:00`.
pub fn open_spans(day: &Day, zone: Zone) -> Vec<String> {
    let time = |at: Timestamp| {
        if at == day.extent.end {
            "24:00".to_owned()
        } else {
            zone.local(at).format("%H:%M").to_string()
        }
    };
    day.open.iter().map(|span| format!("{}-{}", time(span.start), time(span.end))).collect()
}

/// Such as `08:00-12:00, 13:00-17:00`, or `closed`.
pub fn day_hours(day: &Day, zone: Zone, language: Language) -> String {
    if day.open.is_empty() {
        language.pick("closed", "geschlossen").to_owned()
    } else {
        open_spans(day, zone).join(", ")
    }
}
