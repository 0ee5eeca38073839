//! How working time was spent, day by day.

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::time::{day, in_hours, time_of_day};
use crate::calendar::Calendar;
use crate::clock::{Duration, Timestamp};
use crate::text::Language;
use crate::tr;

/// Days shown at the start, and again at the end, of a long stretch.
const EDGE: u64 = 6;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct AccountDay {
    /// `Thu 25 Mar`, or a range of days.
    pub days: String,
    /// `16:00-17:00`, `Good Friday` or `weekend`.
    pub hours: String,
    /// `1h`, `1h, fires` or `skipped`.
    pub counted: String,
}

pub(super) fn walk(
    calendar: &Calendar,
    from: Timestamp,
    to: Timestamp,
    language: Language,
) -> Vec<AccountDay> {
    let zone = calendar.zone();
    let (first, last) = (zone.local(from).date(), zone.local(to).date());
    let skipped = language.pick("skipped", "übersprungen");
    let mut rows: Vec<(NaiveDate, NaiveDate, String, String)> = Vec::new();
    let mut next = Some(first);
    while let Some(date) = next.filter(|date| *date <= last) {
        let tail = last - chrono::Days::new(EDGE);
        if date == first + chrono::Days::new(EDGE) && date < tail {
            let counted =
                calendar.between(calendar.day(date).extent.start, calendar.day(tail).extent.end);
            let hours = tr!(language, "{} days", "{} Tage", (tail - date).num_days() + 1);
            rows.push((date, tail, hours, in_hours(counted)));
            next = tail.succ_opt();
            continue;
        }
        let (hours, counted) = spent(calendar, date, from, to, language);
        let counted = match (counted, date == last) {
            (Duration::ZERO, false) => skipped.to_owned(),
            (Duration::ZERO, true) => tr!(language, "fires", "löst aus"),
            (_, false) => in_hours(counted),
            (_, true) => tr!(language, "{}, fires", "{}, löst aus", in_hours(counted)),
        };
        match rows.last_mut() {
            Some(row) if counted == skipped && row.3 == skipped && row.2 == hours => row.1 = date,
            _ => rows.push((date, date, hours, counted)),
        }
        next = date.succ_opt();
    }
    let row = |(first, last, hours, counted): (NaiveDate, NaiveDate, String, String)| {
        let days = if first == last {
            day(first, language)
        } else {
            format!("{} - {}", day(first, language), day(last, language))
        };
        AccountDay { days, hours, counted }
    };
    rows.into_iter().map(row).collect()
}

/// The hours of one day that lie in `from..to`, or why there are none, and their sum.
fn spent(
    calendar: &Calendar,
    date: NaiveDate,
    from: Timestamp,
    to: Timestamp,
    language: Language,
) -> (String, Duration) {
    let whole_day = calendar.day(date);
    let (from, to) = (from.max(whole_day.extent.start), to.min(whole_day.extent.end));
    let clock = |at: Timestamp| {
        if at == whole_day.extent.end {
            "24:00".to_owned()
        } else {
            time_of_day(calendar.zone().local(at))
        }
    };
    let spans: Vec<String> = calendar
        .intervals(from, to)
        .iter()
        .map(|span| format!("{}-{}", clock(span.start), clock(span.end)))
        .collect();
    let note = whole_day.note.as_ref().map(|note| note.get(language));
    let hours = match note {
        Some(note) if whole_day.open.is_empty() => note.to_owned(),
        Some(note) if !spans.is_empty() => format!("{} ({note})", spans.join(", ")),
        _ if !spans.is_empty() => spans.join(", "),
        _ if to < whole_day.extent.end && calendar.is_open(to) => {
            tr!(language, "opens {}", "öffnet {}", clock(to))
        }
        _ if !whole_day.open.is_empty() => tr!(language, "outside hours", "außerhalb der Zeiten"),
        _ if date.weekday().number_from_monday() > 5 => tr!(language, "weekend", "Wochenende"),
        _ => tr!(language, "closed", "geschlossen"),
    };
    (hours, calendar.between(from, to))
}
