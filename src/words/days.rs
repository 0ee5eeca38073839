//! How working time was spent, day by day.

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::time::{day, in_hours, time_of_day};
use crate::calendar::{Calendar, Repeat, format_duration, parse_duration};
use crate::clock::{Duration, Timestamp};
use crate::model::{Explanation, Pause, TimerRequest};
use crate::text::Language;
use crate::tr;

/// How many days are shown at the start of a long wait, and again at its end.
const DAYS_AT_EACH_END: u64 = 6;

/// What one day, or a range of days, counted towards a due time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct AccountDay {
    /// `Thu 25 Mar`, or a range of days.
    pub days: String,
    /// `16:00-17:00`, `Good Friday` or `weekend`.
    pub hours: String,
    /// `1h`, `1h, fires` or `skipped`.
    pub counted: String,
}

/// The time from a timer's start to its due time, or to the pause that holds it now.
struct CountedPeriod<'a> {
    calendar: &'a Calendar,
    start: Timestamp,
    end: Timestamp,
    pauses: &'a [Pause],
}

impl CountedPeriod<'_> {
    /// The parts of `from..to` in which the timer counted, in order.
    fn unpaused(&self, from: Timestamp, to: Timestamp) -> Vec<(Timestamp, Timestamp)> {
        let mut from = from.max(self.start);
        let to = to.min(self.end);
        let mut parts = Vec::new();
        for pause in self.pauses {
            parts.push((from, pause.from.min(to)));
            from = from.max(pause.to.unwrap_or(to));
        }
        parts.push((from, to));
        parts.retain(|(from, to)| from < to);
        parts
    }

    fn counted(&self, from: Timestamp, to: Timestamp) -> Duration {
        let parts = self.unpaused(from, to).into_iter();
        parts.fold(Duration::ZERO, |sum, (from, to)| sum + self.calendar.between(from, to))
    }
}

/// An [`AccountDay`] whose range can still grow.
struct Row {
    first: NaiveDate,
    last: NaiveDate,
    hours: String,
    counted: String,
}

impl Row {
    fn into_words(self, language: Language) -> AccountDay {
        let Self { first, last, hours, counted } = self;
        let days = if first == last {
            day(first, language)
        } else {
            format!("{} - {}", day(first, language), day(last, language))
        };
        AccountDay { days, hours, counted }
    }
}

/// Lists how the working time was spent. The list is empty without a schedule, and for a timer that
/// had no time to count.
pub(super) fn day_by_day(explanation: &Explanation, language: Language) -> Vec<AccountDay> {
    let Explanation { setup, due, pauses, .. } = explanation;
    let start = explanation.counts_from();
    let calendar = &setup.calendar;
    let (end, ending) = match Pause::open(pauses) {
        Some(pause) => (pause.from.min(*due), language.pick("paused", "angehalten")),
        None => (*due, language.pick("fires", "löst aus")),
    };
    // A rule that names days counts no hours.
    let names_days =
        explanation.spec.series().is_some_and(|it| !matches!(it.repeat, Repeat::Interval(_)));
    if setup.schedule.is_none() || end <= start || names_days {
        return Vec::new();
    }
    let period = CountedPeriod { calendar, start, end, pauses };
    let first = calendar.zone().local(start).date();
    let last = calendar.zone().local(end).date();
    let skipped = language.pick("skipped", "übersprungen");
    let mut rows: Vec<Row> = Vec::new();
    let mut next = Some(first);
    while let Some(date) = next.filter(|date| *date <= last) {
        let tail = last - chrono::Days::new(DAYS_AT_EACH_END);
        if date == first + chrono::Days::new(DAYS_AT_EACH_END) && date < tail {
            let counted =
                period.counted(calendar.day(date).extent.start, calendar.day(tail).extent.end);
            let hours = tr!(language, "{} days", "{} Tage", (tail - date).num_days() + 1);
            rows.push(Row { first: date, last: tail, hours, counted: in_hours(counted) });
            next = tail.succ_opt();
            continue;
        }
        let (hours, counted) = hours_of_day(&period, date, language);
        let counted = match (counted, date == last) {
            (Duration::ZERO, false) => skipped.to_owned(),
            (Duration::ZERO, true) => ending.to_owned(),
            (_, false) => in_hours(counted),
            (_, true) => format!("{}, {ending}", in_hours(counted)),
        };
        match rows.last_mut() {
            // Days that are skipped for the same reason share a row.
            Some(row) if counted == skipped && row.counted == skipped && row.hours == hours => {
                row.last = date;
            }
            _ => rows.push(Row { first: date, last: date, hours, counted }),
        }
        next = date.succ_opt();
    }
    rows.into_iter().map(|row| row.into_words(language)).collect()
}

/// The hours that one day counted, or why there are none, and their sum.
fn hours_of_day(period: &CountedPeriod, date: NaiveDate, language: Language) -> (String, Duration) {
    let calendar = period.calendar;
    let whole_day = calendar.day(date);
    let from = period.start.max(whole_day.extent.start);
    let to = period.end.min(whole_day.extent.end);
    let clock = |at: Timestamp| {
        if at == whole_day.extent.end {
            "24:00".to_owned()
        } else {
            time_of_day(calendar.zone().local(at))
        }
    };
    let spans: Vec<String> = period
        .unpaused(from, to)
        .into_iter()
        .flat_map(|(from, to)| calendar.intervals(from, to))
        .map(|span| format!("{}-{}", clock(span.start), clock(span.end)))
        .collect();
    let counted = period.counted(from, to);
    let paused = calendar.between(from, to) - counted;
    let note = whole_day.note.as_ref().map(|note| note.get(language));
    let hours = match note {
        Some(note) if whole_day.open.is_empty() => note.to_owned(),
        _ if paused > Duration::ZERO && spans.is_empty() => tr!(language, "paused", "angehalten"),
        _ if paused > Duration::ZERO => {
            tr!(
                language,
                "{} (paused {})",
                "{} ({} angehalten)",
                spans.join(", "),
                in_hours(paused)
            )
        }
        Some(note) if !spans.is_empty() => format!("{} ({note})", spans.join(", ")),
        _ if !spans.is_empty() => spans.join(", "),
        _ if to < whole_day.extent.end && calendar.is_open(to) => {
            tr!(language, "opens {}", "öffnet {}", clock(to))
        }
        _ if !whole_day.open.is_empty() => tr!(language, "outside hours", "außerhalb der Zeiten"),
        _ if date.weekday().number_from_monday() > 5 => tr!(language, "weekend", "Wochenende"),
        _ => tr!(language, "closed", "geschlossen"),
    };
    (hours, counted)
}

/// Warns that a day is 24 hours. Somebody who writes `2d` for a schedule may mean working days, and
/// somebody who writes `48h` does not.
pub(super) fn day_warning(
    explanation: &Explanation,
    request: &TimerRequest,
    language: Language,
) -> Option<String> {
    let start = explanation.start;
    let due = explanation.calculation.due;
    if explanation.setup.calendar.between(start, due) == due - start {
        return None;
    }
    let in_field = request.field.as_ref().and_then(|path| request.set.text(path));
    let typed = [&request.before, &request.after, &request.duration, &request.every, &in_field];
    let mut in_days = typed.into_iter().flatten().filter(|text| names_days(text));
    let given = in_days.find_map(|text| parse_duration(text).ok())?;
    let days = (given.as_millis() / Duration::days(1).as_millis()).max(1);
    // Whole weeks have five working days each.
    let days = if days % 7 == 0 { days / 7 * 5 } else { days };
    Some(tr!(
        language,
        "A day is 24 hours, not a working day: {} is {} of work time. For working days, write {days}wd.",
        "Ein Tag hat 24 Stunden und ist kein Arbeitstag: {} sind {} Arbeitszeit. Arbeitstage schreiben Sie als {days}wd.",
        format_duration(given),
        in_hours(given)
    ))
}

/// Whether a duration is written with days or weeks: `1d`, `2 Tage`, `P1W` or `1 03:00:00`.
pub fn names_days(duration: &str) -> bool {
    let duration = duration.trim().to_lowercase();
    let mut units = duration.split(|c: char| !c.is_alphabetic());
    let has_days_before_clock = duration
        .split_once(' ')
        .is_some_and(|(days, clock)| days.parse::<u32>().is_ok() && clock.contains(':'));
    has_days_before_clock || units.any(|unit| unit.starts_with(['d', 't', 'w']))
}
